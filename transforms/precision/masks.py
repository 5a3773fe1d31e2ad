"""Find the huge constants that only hide positions from a softmax, and can be clamped."""

from collections.abc import Collection, Mapping
from math import inf

import numpy as np

from ...dialects.analysis.order import reachable
from ...dialects.definitions import Trait
from ...dialects.dtypes import DType
from ...dialects.ir.node import NodeOp, Tensor, consumers, is_returned, producer
from ...dialects.ops.attention import HIDING
from ...interpreters.runtime.arrays import Array, float_info, numpy_dtype
from .candidates import SELECTIONS, Candidate, is_f32
from .flows import SUMS, moves_or, peak_of, users_of

_MAX_TERMS = 3
"""So many clamped masks can be added to a score."""
_BIAS_PORT = 4
_COMPARISONS = ("Equal", "NotEqual")

carries_mask = moves_or(*SUMS, *SELECTIONS, "Maximum", "Minimum", "Mul", "RealDiv", "Div")


def mask_limit(dtype: DType) -> float:
    """What a mask is clamped to: a quarter of the range, so that sums of masks stay finite."""
    return 2.0 ** (float_info(numpy_dtype(dtype)).maxexp - 2)


def is_attention_bias(node: NodeOp, operand: int) -> bool:
    return node.kind == "Attention" and node.ports.connected[operand] == _BIAS_PORT


def reads_scores(node: NodeOp, operand: int) -> bool:
    return is_attention_bias(node, operand) or node.kind == "SoftmaxV2"


class Masks:
    def __init__(
        self,
        candidates: Mapping[NodeOp, Candidate],
        constants: Mapping[Tensor, Array],
        peaks: Mapping[Tensor, float],
    ) -> None:
        self._candidates, self._constants = candidates, constants
        terms = {value: 1.0 for value in constants if peaks[value] >= HIDING}
        for node in candidates:
            if any(x in terms for x in node.inputs) and carries_mask(node):
                terms |= dict.fromkeys(filter(is_f32, node.outputs), self._terms_of(node, terms))

        def neighbours(value: Tensor) -> list[Tensor]:
            nodes = [producer(value), *users_of([value])]
            return [x for n in nodes for x in (*n.inputs, *n.outputs) if x in terms]

        misused = (value for value in terms if not self._only_hides(value, terms))
        spoilt = reachable(misused, neighbours)
        self.values = {value: None for value in terms if value not in spoilt}
        """The constants, and what is made of them on the way to a softmax."""
        self.nodes = {node: None for node in users_of(self.values) if node.kind != "Attention"}

    def _terms_of(self, node: NodeOp, terms: Mapping[Tensor, float]) -> float:
        """How many times the constant its result may be."""
        counts = [terms.get(x, 0.0) for x in node.inputs]
        if node.kind not in ("Mul", "RealDiv", "Div"):
            return sum(counts) if node.kind in SUMS else max(counts)
        if all(counts) or (node.kind != "Mul" and counts[1]):
            return inf
        factor = self._constants.get(node.inputs[counts.index(0.0)])
        if factor is None:  # It must be a switch, and the sample has to bear that out.
            return max(counts) if node.kind == "Mul" else inf
        sizes = np.abs(factor[factor != 0]) ** (1 if node.kind == "Mul" else -1)
        still_hides = (sizes >= HIDING**-0.5).all()
        return max(counts) * peak_of(sizes) if still_hides else inf

    def _only_hides(self, value: Tensor, terms: Mapping[Tensor, float]) -> bool:
        def is_harmless(user: NodeOp, operand: int) -> bool:
            if user.kind in _COMPARISONS:  # They are as equal as they were.
                other = user.inputs[1 - operand]
                data = self._constants.get(other)
                return other in terms or (data is not None and peak_of(data) == 0)
            return reads_scores(user, operand) or carries_mask(user)

        uses = [use for use in consumers(value) if not use[0].has(Trait.READS_ONLY_SHAPES)]
        is_known = all(user in self._candidates and is_harmless(user, i) for user, i in uses)
        return is_known and terms[value] <= _MAX_TERMS and not is_returned(value)

    def switches(self) -> list[Tensor]:
        """The values that masks are multiplied by, as in `(1 - m) * lowest`."""
        factors = (x for node in self.nodes if node.kind == "Mul" for x in node.inputs)
        return [x for x in factors if x not in self.values and x not in self._constants]

    def kept_with(self, kept: Collection[NodeOp]) -> Collection[NodeOp]:
        """A mask that stays f32 is not clamped, so no Cast may narrow it later."""
        found = reachable(
            (node for node in self.nodes if node in kept),
            lambda node: users_of(y for y in node.outputs if y in self.values),
        )
        is_compared = any(node.kind in _COMPARISONS for node in found)
        return [node for node in self.nodes if is_compared or node in found]
