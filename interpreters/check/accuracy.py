"""What is asked of whole runs of a model that was narrowed to f16 or bf16."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...dialects.analysis.interface import outputs_of
from ...dialects.definitions import Trait
from ...dialects.dtypes import INEXACT, DType
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import Tensor, producer
from ..runtime.arrays import Array, epsilon, float_info, numpy_dtype
from .sampling.rounding import (
    MASKS,
    Tolerance,
    apart,
    first_wrong,
    is_float,
    mismatch,
    other_type,
    wide,
)

_EPSILONS = 20.48
"""The error that a deep model may gather: 2% in f16, and 16% in bf16."""


class Accuracy:
    """Judges outputs, and remembers the largest error that it has met."""

    def __init__(self, source: GraphOp, dtype: DType, tolerance: Tolerance | None) -> None:
        self.dtype, self._tolerance = dtype, tolerance
        self._bound = _EPSILONS * epsilon(numpy_dtype(dtype))
        self._decided = {output for output, _, _ in deciding_floats(source)}
        self.error = 0.0

    def __str__(self) -> str:
        allowed = "the given tolerance" if self._tolerance else f"{self._bound:.0%}"
        return f"{self.dtype.spelling} is off by {self.error:.2%} at most, within {allowed}"

    def mismatch(
        self, name: str, expected: Array, found: Array, all_expected: Sequence[Array]
    ) -> str | None:
        """`all_expected` has the output of each run, since one number may be near 0 by chance."""
        if not (is_float(expected) and is_float(found)):
            return None if name in self._decided else mismatch(expected, found)
        if how := self.lost_number(expected, found) or other_type(wide(expected), wide(found)):
            return how
        with np.errstate(all="ignore"):
            exact, rounded = wide(expected), wide(found)
            is_masked = np.real(exact) < -float(float_info(numpy_dtype(self.dtype)).max)
            is_judged = ~np.isnan(exact) & ~(is_masked & (np.real(rounded) <= -MASKS))
            largest = max(abs(x).max(initial=0, where=abs(x) < MASKS) for x in all_expected)
            size = np.maximum(abs(exact), float(largest))
            errors = abs(rounded - exact) / size
            error = float(errors.max(initial=0, where=is_judged & np.isfinite(errors)))
            self.error = max(self.error, error)
            own = self._tolerance
            margin = own.atol + own.rtol * abs(exact) if own else self._bound * size
            how = first_wrong(expected, found, is_judged & apart(exact, rounded, margin))
        return how and f"{how}, and {self.dtype.spelling} is off by up to {error:.1%}"

    def lost_number(self, expected: Array, found: Array) -> str | None:
        if not (is_float(expected) and is_float(found)) or expected.shape != found.shape:
            return None
        return first_wrong(expected, found, np.isfinite(expected) & ~np.isfinite(found))


def deciding_floats(graph: GraphOp) -> Iterator[tuple[str, str, Tensor]]:
    """For each integer output, the floats that decide it, with a label for each.

    A near tie in an ArgMax may go either way, so these are compared in the output's place.
    """
    for name, output, _ in outputs_of(graph):
        pending = [producer(output)] if output.type.dtype not in INEXACT else []
        seen = {*pending}
        while pending:
            node = pending.pop()
            for place, x in enumerate(() if node.has(Trait.READS_ONLY_SHAPES) else node.inputs):
                if x.type.dtype in INEXACT:
                    yield name, f"{name}, at input {place} of {node.node_name}", x
                elif producer(x) not in seen:
                    seen.add(producer(x))
                    pending.append(producer(x))
