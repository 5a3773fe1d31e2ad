"""Tell results that differ by rounding from wrong ones, element by element.

Both sides are computed again in f64. There they must agree, and in its own types the second must
not be much less accurate. How far an element may be off is measured, by nudging the last digits of
the values that it is computed from.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ....dialects.definitions import Trait
from ....dialects.dtypes import ALL_FLOATS, DType
from ...runtime.arrays import Array, epsilon, float_info, numpy_dtype
from ..slices import BackwardSlice, Values
from ..terms import Term, has_trait, is_jump

_STEP_OF_F32, _STEP_OF_F64 = 2.0**-23, 2.0**-44
"""The second has room for long sums."""
_LAST_DIGITS = 4
_ERROR_GROWTH = 16
"""How many times less accurate the second side may be."""
_MAX_NUDGES = 8
MASKS = 1e4
"""Elements of this size may be those of a mask, and excuse no others."""


class Tolerance(NamedTuple):
    """A user's own: `abs(after - before) <= atol + rtol * abs(before)`."""

    rtol: float
    atol: float

    def mismatch(self, first: Array, second: Array) -> str | None:
        if not is_float(first) or other_type(first, second):
            return mismatch(first, second)
        with np.errstate(all="ignore"):
            ours, theirs = wide(first), wide(second)
            wrong = apart(ours, theirs, self.atol + self.rtol * abs(ours))
        return first_wrong(first, second, wrong)


class Rounding:
    def __init__(
        self, first: BackwardSlice, second: BackwardSlice, rounded: Mapping[Term, DType]
    ) -> None:
        """`rounded` has the constants that were held in a short type."""
        self._slices = first, second
        own = (term for term in second.literals if term not in first.literals)
        self._rounded = {term: rounded[term] for term in own if term in rounded}
        self._is_exact = not any(term.kind for each in self._slices for term in each.steps)

    def mismatch(self, first: Array, second: Array, given: Values, is_extreme: bool) -> str | None:
        """In words, how the results of the two slices on the given values differ.

        On extreme values, products overflow by chance wherever they are regrouped.
        """
        how = mismatch(first, second, counts_signs=self._is_exact)
        if how is None or self._is_exact or other_type(first, second) or first.dtype.kind == "O":
            return how
        with np.errstate(all="ignore"), suppress(InterpretationError):
            wrong = unequal(first, second)
            if is_float(first) and first.itemsize >= 4:  # Results this close would pass below.
                size = abs(first) + typical_size(first)
                wrong &= apart(first, second, _LAST_DIGITS**2 * epsilon(first.dtype) * size)
            # A weight that was rounded to 0 makes NaN of an infinity.
            if (is_extreme or self._rounded) and is_float(first):
                wrong &= np.isfinite(first)
            return self._in_f64(first, second, given, wrong, is_extreme) if wrong.any() else None
        return how

    def _in_f64(
        self, first: Array, second: Array, given: Values, wrong: Array, is_extreme: bool
    ) -> str | None:
        ours, theirs = (_Nudged(each, given) for each in self._slices)
        if not ours.exact.shape == theirs.exact.shape == first.shape:
            return first_wrong(first, second, wrong)
        if not is_float(first):
            return first_wrong(first, second, wrong & unequal(ours.exact, theirs.exact))
        # The numbers inside a kernel are rounded too. Nudging its operands stands in for them.
        step = _STEP_OF_F32 if self.is_regrouped and first.itemsize < 8 else _STEP_OF_F64
        own, exact, other = epsilon(first.dtype), ours.exact[wrong], theirs.exact[wrong]
        size = abs(exact) + typical_size(ours.exact)

        def step_of(term: Term, value: Array) -> float:
            if term in self._folded:
                return epsilon(value.dtype)
            return step if term in given else _STEP_OF_F64

        def effects() -> Iterator[Array]:
            yield _LAST_DIGITS * (effect := ours.effect(step_of)[wrong])
            # The second side is not excused for being ill-conditioned where the first is not.
            limit = _ERROR_GROWTH**2 * (effect + own * (size + operand))
            if self._rounded:
                yield _LAST_DIGITS * theirs.effect_of_rounding(self._rounded)[wrong]
            yield _LAST_DIGITS * np.fmin(theirs.effect(step_of)[wrong], limit)

        def effects_in_own_type() -> Iterator[Array]:
            yield _ERROR_GROWTH * ours.effect(lambda term, value: own)[wrong]
            yield from effects()

        def first_of(far: Array) -> str | None:
            places = np.zeros(first.shape, bool)
            places[wrong] = far
            return first_wrong(first, second, places)

        # A function that cancels, as 1 + erf(x) does, is only as accurate as its operand.
        floats = (x for term, x in given.items() if is_float(x) and not term.is_shape_code)
        sizes = [abs(wide(x[wrong])) if x.shape == first.shape else typical_size(x) for x in floats]
        operand = np.nan_to_num(reduce(np.fmin, sizes, np.inf), posinf=0)
        margin = _LAST_DIGITS * (step * size + epsilon(exact.dtype) * operand)
        far, margin = _beyond(exact, other, np.ones(exact.shape, bool), margin, effects)
        if far.any():
            return first_of(far)
        if is_extreme and not self._is_narrowed:
            return None
        floor = own * (size + operand) + float(float_info(first.dtype).tiny)
        margin = margin + _ERROR_GROWTH * (abs(wide(first[wrong]) - exact) + floor)
        is_finite = np.isfinite(first[wrong]) & np.isfinite(exact)
        far, _ = _beyond(other, wide(second[wrong]), is_finite, margin, effects_in_own_type)
        how = first_of(far)
        return how and f"{how}, since the second is much less accurate"

    @cached_property
    def is_regrouped(self) -> bool:
        first, second = self._slices
        return _arithmetic(first) != _arithmetic(second)

    @cached_property
    def _folded(self) -> set[Term]:
        """If arithmetic may have gone into constants, those that only one side has."""
        first, second = self._slices
        return {*first.literals} ^ {*second.literals} if self.is_regrouped else set()

    @cached_property
    def _is_narrowed(self) -> bool:
        ours, theirs = (max(_float_bits([*s.leaves, *s.steps]), default=0) for s in self._slices)
        return theirs < ours


class _Nudged:
    """A slice in f64, and what nudging its values does to its result."""

    def __init__(self, computed: BackwardSlice, given: Values) -> None:
        self._slice, self._given = computed, {**given}
        self._rng = np.random.default_rng(0)
        self.exact = computed.compute(given, self._hold_jumps, in_f64=True)

    def _hold_jumps(self, term: Term, value: Array) -> Array:
        """A Floor that a nudge tips over would excuse any difference."""
        if is_jump(term):
            self._given[term] = value
        return value

    def effect(self, step_of: Callable[[Term, Array], float]) -> Array:
        wholes = set[Term]()

        def nudged(term: Term, value: Array) -> Array:
            if not is_float(value):
                wholes.add(term)
                return value
            step = step_of(term, value)
            # A small whole number may be an exponent or a threshold, and was hardly rounded. Nor
            # was one that comes from such: a mask's nudge times the lowest number excuses anything.
            is_exact = np.asarray(wholes.issuperset(self._slice.steps.get(term, ())))
            if is_exact:
                exact = value if value.itemsize >= 4 else wide(value)
                is_exact = np.asarray((exact == exact.round()) & (abs(exact) < 2**-4 / step))
                wholes.update([term] if is_exact.all() else [])
            if is_jump(term) or (term in self._slice.steps and not _computes(term)):
                return value
            noise = self._rng.random(value.shape, np.float32)  # Weights are large: all in place.
            noise -= 0.5
            noise *= 2 * step
            np.copyto(noise, 0, where=is_exact)
            return np.asarray(np.add(noise, 1, dtype=float) * value)

        return self._effect_of(nudged)

    def effect_of_rounding(self, constants: Mapping[Term, DType]) -> Array:
        """Each element moves up or down, by as much as rounding to its type does on average."""

        def nudged(term: Term, value: Array) -> Array:
            if term not in constants:
                return value
            info = float_info(numpy_dtype(constants[term]))
            most = np.clip(abs(value), float(info.tiny), float(info.max)) * (float(info.eps) / 2)
            return np.asarray(
                value + np.where(self._rng.random(value.shape) < 0.5, most, -most) / 2
            )

        return self._effect_of(nudged)

    def _effect_of(self, nudged: Callable[[Term, Array], Array]) -> Array:
        effect = abs(self._slice.compute(self._given, nudged, in_f64=True) - self.exact)
        return np.where(np.isfinite(effect), effect, 0)


def _beyond(
    first: Array, second: Array, among: Array, margin: Array, more: Callable[[], Iterable[Array]]
) -> tuple[Array, Array]:
    """The elements that stay apart as the margin grows. One nudge may cancel out by chance.

    `more` gives the parts of one more nudge. Each takes a run, and the first is often enough.
    """
    counts: list[int] = []
    while (among := among & apart(first, second, margin)).any() and len(counts) < _MAX_NUDGES:
        counts.append(int(np.count_nonzero(among)))
        if len(counts) > 2 and counts[-1] > max(counts[-3] / 2, _MAX_NUDGES):
            break
        for part in more():
            margin = margin + part
            if not (among & apart(first, second, margin)).any():
                break
    return among, margin


def _computes(term: Term) -> bool:
    return bool(term.kind) and not has_trait(term, Trait.MOVES_DATA)


def _arithmetic(computed: BackwardSlice) -> Counter[str]:
    floats = (term for term in computed.steps if term.type and term.type.dtype in ALL_FLOATS)
    return Counter(term.kind for term in floats if _computes(term))


def _float_bits(terms: Iterable[Term]) -> list[int]:
    return [t.type.dtype.bits or 0 for t in terms if t.type and t.type.dtype in ALL_FLOATS]


def typical_size(array: Array) -> float:
    """A size that most elements exceed. Huge ones, as a mask leaves them, do not count."""
    sizes = abs(wide(array.flat[:: 1 + array.size // 2**13]))
    sizes = np.sort(sizes[(sizes > 0) & (sizes < np.inf)])
    if not sizes.size:
        return 0
    return float(sizes[np.searchsorted(sizes, sizes[sizes.size >> 10] * 2**12) // 8])


def mismatch(first: Array, second: Array, counts_signs: bool = False) -> str | None:
    """In words, how two results differ. With `counts_signs`, 0.0 is not -0.0."""
    if how := other_type(first, second):
        return how
    with np.errstate(all="ignore"):
        wrong = unequal(first, second)
        if counts_signs and first.dtype.kind in "fV":
            wrong = wrong | ((first == second) & (np.signbit(first) != np.signbit(second)))
    return first_wrong(first, second, wrong)


def other_type(first: Array, second: Array) -> str | None:
    if first.shape == second.shape and first.dtype == second.dtype:
        return None
    return f"{first.dtype}{list(first.shape)} against {second.dtype}{list(second.shape)}"


def unequal(first: Array, second: Array) -> Array:
    """Element by element. NaN equals NaN."""
    return np.asarray((first != second) & ((first == first) | (second == second)))


def apart(first: Array, second: Array, margin: float | Array) -> Array:
    distance = abs(first - second)
    return unequal(first, second) & ~((distance <= margin) & np.isfinite(distance))


def first_wrong(first: Array, second: Array, wrong: Array) -> str | None:
    if not wrong.any():
        return None
    place = np.unravel_index(wrong.argmax(), wrong.shape)
    return f"{first[place]} against {second[place]} at {[int(index) for index in place]}"


def is_float(array: Array) -> bool:
    return array.dtype.kind in "fVc"


def wide(array: Array) -> Array:
    return array.astype(complex if array.dtype.kind == "c" else float)
