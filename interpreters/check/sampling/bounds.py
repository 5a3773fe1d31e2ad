"""The numbers of a slice that small sizes do not reach, as the end of a long cut.

A number is not reached if one less would give the same result.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ....dialects.analysis.order import reachable
from ....dialects.definitions import Trait
from ...kernels import Call
from ...runtime.arrays import Array
from ..slices import BackwardSlice, Values, apply
from ..terms import Term, has_trait, is_elementwise
from .rounding import MASKS, mismatch

_NUMBERS = range(3, 2**31 - 1)
"""Runs reach those below, and those above stand for "to the end"."""
_MAX_LISTED = 16


class Bound(NamedTuple):
    number: int
    sizes: tuple[int, ...] = ()
    """Those that it meets in each run. Empty in a test, which may hold for just one size."""


class Place(NamedTuple):
    """A number that a step takes, in an operand or in an attribute."""

    computed: BackwardSlice
    step: Term
    holder: Term | str
    number: int

    def bound(self, runs: Sequence[Values]) -> Bound | None:
        if self._is_in_arithmetic:
            return Bound(self.number) if self._is_in_unmet_test(runs) else None
        if not self._is_like(runs[0], self.number - 1):
            return None
        least = tuple(map(self._least_like, runs))
        return Bound(self.number, least) if len({*least}) > 1 else None

    def _is_in_unmet_test(self, runs: Sequence[Values]) -> bool:
        """Whether one less changes nothing, though one of the sizes that it meets would."""
        steps = self.computed.steps
        others = [arg for arg in steps[self.step] if arg is not self.holder]
        sources = reachable(
            others, lambda term: steps.get(term, ()) if is_elementwise(term) else ()
        )
        if all(len({np.unique(run[term]).tobytes() for run in runs}) == 1 for term in sources):
            return False
        met = [
            (run, int(run[arg].max())) for run in runs for arg in others if _holds_sizes(run[arg])
        ]
        is_idle = any(self._is_like(run, self.number - 1) for run in runs)
        return is_idle and not all(
            self._is_like(run, n - less) for run, n in met for less in (0, 1)
        )

    def share_reached(self, given: Values) -> float:
        """How large the size that it meets is, as a share of what would show it."""
        values = _values_of(self.computed, given)
        if not self._is_in_arithmetic:
            return self._least_like(values) / self.number
        args = (arg for arg in self.computed.steps[self.step] if arg is not self.holder)
        return max(float(values[arg].max(initial=0)) for arg in args) / (self.number + 1)

    def _least_like(self, values: Values) -> int:
        return bisect_left(range(self.number), True, key=partial(self._is_like, values))

    @property
    def _is_in_arithmetic(self) -> bool:
        """Arithmetic on sizes may end in a test. Any other step is judged by its own result."""
        return self.step.is_shape_code and is_elementwise(self.step)

    def _is_like(self, values: Values, number: int) -> bool:
        computed, last = self.computed, self.step
        try:
            result = self._result_with(number, values)
            if self._is_in_arithmetic:
                given = {leaf: values[leaf] for leaf in computed.leaves}
                last, result = computed.root, computed.compute(given | {self.step: result})
        except InterpretationError:
            return False
        return mismatch(values[last], result) is None

    def _result_with(self, number: int, values: Values) -> Array:
        def replaced(value: Any) -> Array:
            old = np.asarray(value)
            return np.where(abs(old) == self.number, np.sign(old) * number, old).astype(old.dtype)

        step, holder, args = self.step, self.holder, self.computed.steps[self.step]
        if isinstance(holder, str):
            call = cast(Call, step.source)
            fit: Any = copy(call.fit)
            new = replaced(fit.attributes[holder])
            fit.attributes = {**fit.attributes, holder: (*new.tolist(),) if new.ndim else int(new)}
            step = Term(step.head, step.args, step.type, step.origin, call._replace(fit=fit))
        return apply(step, [replaced(values[t]) if t is holder else values[t] for t in args])


def unreached(computed: BackwardSlice, givens: Sequence[Values]) -> dict[Bound, Place]:
    """`givens` are the leaves in runs at several sizes."""
    runs: list[Values] = []
    for given in givens:
        with suppress(InterpretationError):
            runs.append(_values_of(computed, given))
    places = _places(computed, runs) if len(runs) > 1 else ()
    return {bound: place for place in places if (bound := place.bound(runs))}


def _values_of(computed: BackwardSlice, given: Values) -> dict[Term, Array]:
    values: dict[Term, Array] = {}
    computed.compute(given, values.setdefault)
    return values


def _places(computed: BackwardSlice, runs: Sequence[Values]) -> Iterator[Place]:
    for step, args in computed.steps.items():
        if step.fit is None or has_trait(step, Trait.ONLY_RESHAPES):
            continue
        for name, value in step.fit.attributes.items():
            listed = cast(Sequence[object], value if isinstance(value, tuple) else [value])
            if all(type(each) is int for each in listed):
                yield from (
                    Place(computed, step, name, n) for n in _whole_numbers(np.array(listed))
                )
        if has_trait(step, Trait.MOVES_DATA) and all(arg.is_constant for arg in args[1:]):
            args = args[1:]  # What it leaves out, as a Gather does other dims, no size brings in.
        for arg in args if step.is_shape_code or not is_elementwise(step) else ():
            if arg.is_shape_code and (step.is_shape_code or runs[0][arg].dtype.kind in "iu"):
                numbers = set[int].intersection(*(_whole_numbers(run[arg]) for run in runs))
                yield from (Place(computed, step, arg, number) for number in numbers)


def _holds_sizes(array: Array) -> bool:
    return bool(array.size and abs(float(array.max())) < _NUMBERS.stop)


def _whole_numbers(array: Array) -> set[int]:
    is_list = array.size <= _MAX_LISTED and array.dtype.kind in "iuf"
    listed = array.ravel().tolist() if is_list else ()
    numbers = (abs(each) for each in listed if array.dtype.kind != "f" or each > -MASKS)
    return {int(each) for each in numbers if each % 1 == 0 and int(each) in _NUMBERS}
