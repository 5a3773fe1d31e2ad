"""Compute ahead of time what depends on constants alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar, cast

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects.analysis.manager import AnalysisManager
from ...dialects.definitions import Expr, Facts, Role, Trait, constant
from ...dialects.definitions.facts import MAX_KNOWN_ELEMENTS
from ...dialects.definitions.fitting import Fit
from ...dialects.dtypes import DType
from ...dialects.ir.declared import TransDataOp
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...interpreters import kernels
from ...interpreters.runtime.arrays import Array, has_numpy_dtype, to_dense
from ..rewriting.constants import stored_input
from ..rules import RulePass, require
from ..rules.base import AsExpression, LocalRewrite, MatchFailure, Replacement
from ..rules.constants import FREE_BYTES, MAX_FOLDED_BYTES
from ..rules.jumps import FloatChange, is_computed_alike
from ..rules.matching import Match

_GROWTH = 1.25
"""A large result may be this many times the size of the constants that it makes needless."""

MAX_READERS = 64
_QUANTIZED = (DType.INT8, DType.UINT8)


class Evaluation(LocalRewrite):
    name = "fold-constants"
    evaluates = True

    def changes_in(self, match: Match, results: Sequence[Expr]) -> Sequence[FloatChange]:
        definition = cast(Fit, match.nodes[0].fit).definition
        is_exact = all(is_computed_alike(definition, y) for y in results)
        return () if is_exact else (FloatChange.LAST_DIGIT,)

    def may_match(self, fit: Fit) -> bool:
        traits = fit.definition.traits
        return Trait.PURE in traits and Trait.IDENTITY not in traits

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        if node.outputs and _reads_only_constants(node):
            yield Match({}, (node,), node.outputs)

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        (node,) = match.nodes
        given = [stored_input(node, operand) for operand in range(len(node.inputs))]
        inputs = [array for array in given if array is not None]
        require(len(inputs) == len(given), "a constant has no data that it could read")
        dtypes = [expression(value).dtype for value in node.outputs]
        require(all(map(has_numpy_dtype, dtypes)), "a constant cannot hold what it gives")
        allowed = min(_allowed_bytes(node), MAX_FOLDED_BYTES)
        expected = sum(facts.type.byte_size or 0 for facts in _expected(node, expression))
        require(expected <= allowed, "the model would grow")
        try:
            arrays = kernels.evaluate(kernels.Call.of(node), inputs)
        except InterpretationError as error:
            raise MatchFailure(str(error)) from None
        require(sum(array.nbytes for array in arrays) <= allowed, "the model would grow")
        require(_runtimes_agree(node, inputs, arrays), "runtimes differ on these operands")
        return list(map(_constant_for, arrays, node.outputs, dtypes))


def _reads_only_constants(node: NodeOp) -> bool:
    inputs = node.inputs
    return bool(inputs) and all(producer(value).role is Role.CONSTANT for value in inputs)


def _runtimes_agree(node: NodeOp, inputs: Sequence[Array], results: Sequence[Array]) -> bool:
    """Where they do not, a constant would replace the runtime's answer by ours."""
    if node.op_type == "Resize" and results[0].shape == inputs[0].shape:
        # onnxruntime copies the input then, even if a scale such as 1.2 moves its samples.
        return np.array_equal(results[0], inputs[0])
    if node.has(Trait.MOVES_DATA) or node.has(Trait.ELEMENTWISE) or type(node) is TransDataOp:
        return True
    # Nothing says whether NaN is the largest element, or what the mean of nothing is.
    floats = [x for x in (*inputs, *results) if x.dtype.kind in "fV"]  # bf16 is of kind V.
    return not any(np.isnan(x).any() for x in floats)


def _expected(node: NodeOp, expression: AsExpression) -> Sequence[Facts]:
    """What is known of the results, so that a huge one is never computed."""
    return [
        Facts.of(value.type) if value.type.byte_size is not None else expression(value)
        for value in node.outputs
    ]


def _allowed_bytes(node: NodeOp) -> float:
    if type(node) is TransDataOp:  # The chip needs the packed form anyway.
        return MAX_FOLDED_BYTES
    large = [v for v in dict.fromkeys(node.inputs) if (v.type.size or 0) > MAX_KNOWN_ELEMENTS]
    # Quantized weights stay so, however small each tensor is.
    free = 0 if any(value.type.dtype in _QUANTIZED for value in large) else FREE_BYTES
    return max(free, _GROWTH * sum(map(_share_freed, large)))


def _share_freed(value: Tensor) -> float:
    """A constant goes with its last reader, so each has a share if all of them can be folded."""
    readers = {use.operation for use in islice(value.uses, MAX_READERS + 1)}
    are_folded = (isinstance(r, NodeOp) and r.is_pure and _reads_only_constants(r) for r in readers)
    if len(readers) > MAX_READERS or not all(are_folded):
        return 0
    return (value.type.byte_size or 0) / len(readers)


def _constant_for(array: Array, value: Tensor, dtype: DType) -> Expr:
    shape = array.shape if value.type.size is None else value.type.shape
    return constant(to_dense(array, value.type.replace(shape, dtype)))


@dataclass(frozen=True)
class FoldConstants(RulePass):
    """Replace a pure op on constants by a constant of the same name, unless the model would grow.

        Const: HWCN -> TransData "w": FRACTAL_Z    =>    Const "w": FRACTAL_Z

    A result may take 64 KiB, or 1.25 times the constants that it frees. A TransData may give up to
    1 GiB. Weights of over 128 8-bit integers get only the second allowance, and so stay quantized.

    A node with a stripped or written input, or with `_do_not_constant_folding`, stays. So does one
    on which runtimes differ: a function such as Log where its last digit counts, NaN in an op that
    neither is elementwise nor moves data, and a Resize that keeps the shape but not the values.
    """

    name = "fold-constants"

    rules: ClassVar = (Evaluation(),)
