"""Guess from the values of a run which terms of the first graph a term of the second equals."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ....dialects.dtypes import DType
from ...runtime.arrays import Array, epsilon, numpy_dtype
from ..terms import Term
from .runner import Seen
from .runs import Run

_SLACK = 2.0**-10
_MAX_NEIGHBOURS = 16
_MAX_GUESSES = 2


class Lookalikes:
    def __init__(self, run: Run, short: Iterable[DType]) -> None:
        """The second graph has constants that were rounded to the `short` types."""
        self._run = run
        self._slack = max([_SLACK, *(8 * epsilon(numpy_dtype(each)) for each in short)])
        self._sorted = defaultdict[object, list[tuple[float, int, Array, Term]]](list)
        """By type, then by a weighted sum of the elements, and then in the order of the run."""
        for place, (term, seen) in enumerate(run.before.items()):
            if (some := _numbers(seen)) is not None:
                self._sorted[seen.some.dtype, seen.shape].append((_weight(some), place, some, term))
        for entries in self._sorted.values():
            entries.sort()

    def of(self, term: Term) -> list[Term]:
        """The closest first, and of equal ones the earliest."""
        if (seen := self._run.after.get(term)) is None or (some := _numbers(seen)) is None:
            return []
        dtype, weight = seen.some.dtype, _weight(some)
        entries = self._sorted[dtype, seen.shape]
        slack = 0 if dtype.kind in "iub" else max(self._slack, 8 * epsilon(dtype))
        start = bisect_left(entries, weight, key=lambda entry: entry[0])
        near = entries[max(start - _MAX_NEIGHBOURS, 0) : start + _MAX_NEIGHBOURS]
        distances = sorted(
            (_weight(numbers - some), place, other)
            for other_weight, place, numbers, other in near
            if abs(other_weight - weight) <= slack * weight
        )
        return [other for far, _, other in distances[:_MAX_GUESSES] if far <= slack * weight]


def _numbers(seen: Seen) -> Array | None:
    """None if it would look like many. Huge elements, as of a mask, must not outweigh others."""
    if seen.some.dtype.kind in "Oc" or (seen.some.size > 1 and (seen.some == seen.some[0]).all()):
        return None
    some = np.nan_to_num(seen.some[:: 1 + seen.some.size // 256].astype(float), nan=1)
    return np.arcsinh(some.clip(-1e300, 1e300))


def _weight(array: Array) -> float:
    return float(abs(array) @ np.linspace(1, 2, array.size))
