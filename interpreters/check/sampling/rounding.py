"""Tell results that differ by rounding from wrong ones, by computing both sides in f64.

There they must agree, and the second must not be much less accurate in its own types. A constant
that an optimizer has folded was rounded for good, so there they agree only as far as a change in
the last digit of such constants would let them.
"""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ....dialects.attributes import DenseAttr
from ....dialects.definitions import Trait
from ....dialects.dtypes import ALL_FLOATS
from ...arrays import Array, epsilon
from ...kernels import Call
from ..cones import Cone, constant_value
from ..terms import Term, has_trait, is_elementwise
from .samples import first_wrong, mismatch, unequal

_ERROR_IN_F64 = 2.0**-40
"""Relative to the largest element of a result."""
_SHARE_OF_OWN_ERROR = 2.0**-20
"""Where sums cancel, the error in f64 is far below this share of that in a narrower type."""
_ERROR_GROWTH = 16
"""How many times less accurate the second side may be."""
_LAST_DIGITS = 4
_NUDGES = 3
_FEW_CONSTANTS = 32


class Tolerance(NamedTuple):
    """A user's own: `abs(after - before) <= atol + rtol * abs(before)`."""

    rtol: float
    atol: float

    def mismatch(self, first: Array, second: Array) -> str | None:
        how = mismatch(first, second, is_exact=False)
        if not _are_floats_alike(first, second):
            return how
        ours, theirs = _wide(first), _wide(second)
        with np.errstate(all="ignore"):
            return first_wrong(
                first, second, _apart(ours, theirs, self.atol + self.rtol * abs(ours))
            )


class Rounding:
    def __init__(self, first: Cone, second: Cone) -> None:
        self._cones = first, second
        self._is_exact = first.only_moves_data and second.only_moves_data

    def mismatch(
        self, first: Array, second: Array, given: Mapping[Term, Array], is_costly: bool
    ) -> str | None:
        """In words, how the results of the two cones on the given values differ."""
        how = mismatch(first, second, self._is_exact)
        if how is None or self._is_exact or not _are_floats_alike(first, second):
            return how
        with np.errstate(all="ignore"), suppress(InterpretationError):
            if is_costly and self.folded and first.itemsize >= 4:
                # Results this close would pass both tests below.
                margin = _LAST_DIGITS**2 * epsilon(first.dtype) * _largest(first)
                if not _apart(first, second, margin).any():
                    return None
            return self._mismatch_in_f64(first, second, given, how)
        return how

    def _mismatch_in_f64(
        self, first: Array, second: Array, given: Mapping[Term, Array], how: str
    ) -> str | None:
        ours, theirs = (cone.compute_wide(given) for cone in self._cones)
        if not ours.shape == theirs.shape == first.shape:
            return how
        step, scale = epsilon(first.dtype), _largest(ours)
        our_error, their_error = _largest(_wide(first) - ours), _largest(_wide(second) - theirs)
        margin = _ERROR_IN_F64 * scale + _SHARE_OF_OWN_ERROR * max(our_error, their_error)
        if first.itemsize == 8:
            margin += _ERROR_IN_F64 * max(map(_largest, _floats(given)), default=0)
        if first.itemsize == 2 and self._has_few_constants_in_each_element:
            # The last digit of the largest element would hide an approximation of the others.
            effects = self._effects_of_each_constant(given, (ours, theirs))
            bound = margin + _LAST_DIGITS * (step * abs(ours) + effects)
            if (wrong := _apart(ours, theirs, bound) & np.isfinite(bound)).any():
                return first_wrong(first, second, wrong & unequal(first, second)) or how
        if self.folded:
            margin += _LAST_DIGITS * step * scale
            for seed in range(_NUDGES):
                if _apart(ours, theirs, margin).any():
                    margin += _LAST_DIGITS * self._effect_of_last_digits(
                        given, (ours, theirs), seed
                    )
        if (wrong := _apart(ours, theirs, margin)).any():
            return first_wrong(first, second, wrong & unequal(first, second)) or how
        # Where sums cancel, the first side may be exact by luck.
        allowed = _ERROR_GROWTH * (our_error + step * scale) + margin
        is_sound = np.isfinite(_wide(first)) & np.isfinite(ours)
        wrong = _apart(theirs, _wide(second), allowed) & is_sound & unequal(first, second)
        if wrong.any() and np.isfinite(_wide(second)[wrong]).all():
            allowed += _ERROR_GROWTH * self._effect_of_rounded_inputs(given, ours, step)
            wrong &= _apart(theirs, _wide(second), allowed)
        how_far = first_wrong(first, second, wrong)
        return how_far and f"{how_far}, since the second is much less accurate"

    @cached_property
    def folded(self) -> list[Term]:
        """The float constants that only one side has, if arithmetic may have gone into them."""
        first, second = self._cones
        if _arithmetic(first) == _arithmetic(second):
            return []
        ours, theirs = (dict.fromkeys(filter(_is_float_literal, c.computed)) for c in self._cones)
        return [term for term in ours | theirs if term not in ours or term not in theirs]

    @cached_property
    def _has_few_constants_in_each_element(self) -> bool:
        """Whether an element of the result rests on just one element of each folded constant."""
        computed = (term for cone in self._cones for term in cone.computed)
        calls = (t for t in computed if isinstance(t.source, Call) and not t.is_shape_code)
        is_by_element = all(is_elementwise(t) or has_trait(t, Trait.MOVES_DATA) for t in calls)
        return is_by_element and 0 < len(self.folded) <= _FEW_CONSTANTS

    def _effects_of_each_constant(
        self, given: Mapping[Term, Array], results: tuple[Array, Array]
    ) -> Array:
        """For each element of the result, the sum of what their last digits do to it."""
        total = np.zeros(results[0].shape)
        for term in self.folded:
            array = constant_value(term)
            value, step = _wide(array), epsilon(array.dtype)
            is_exact = (value % 1 == 0) & (abs(value) * step < 2**-4)
            nudged = {**given, term: np.where(is_exact, value, value * (1 + step))}
            for cone, result in zip(self._cones, results, strict=True):
                if term in cone.computed:
                    total += abs(cone.compute_wide(nudged) - result)
        return total

    def _effect_of_last_digits(
        self, given: Mapping[Term, Array], results: tuple[Array, Array], seed: int
    ) -> float:
        rng, nudged = np.random.default_rng(seed), dict(given)
        for term in self.folded:
            array = constant_value(term)
            value = _wide(array)
            # A whole number may be an exponent, and was hardly rounded.
            nudged[term] = np.where(
                value % 1 == 0, value, _nudged(value, epsilon(array.dtype), rng)
            )
        pairs = zip(self._cones, results, strict=True)
        return max(_largest(cone.compute_wide(nudged) - result) for cone, result in pairs)

    def _effect_of_rounded_inputs(
        self, given: Mapping[Term, Array], result: Array, step: float
    ) -> float:
        rng, first = np.random.default_rng(0), self._cones[0]
        floats = [leaf for leaf in first.leaves if given[leaf].dtype.kind in "fV"]
        nudges = (
            {**given, **{leaf: _nudged(_wide(given[leaf]), step, rng) for leaf in floats}}
            for _ in range(_NUDGES)
        )
        return max(_largest(first.compute_wide(nudged) - result) for nudged in nudges)


def _nudged(array: Array, step: float, rng: np.random.Generator) -> Array:
    return np.asarray(array * (1 + step * rng.uniform(-1, 1, array.shape)))


def _arithmetic(cone: Cone) -> Counter[str]:
    return Counter(
        call.kind
        for term in cone.computed
        if isinstance(call := term.source, Call)
        and call.output_types[0].dtype in ALL_FLOATS
        and not has_trait(term, Trait.MOVES_DATA)
    )


def _is_float_literal(term: Term) -> bool:
    return isinstance(term.source, DenseAttr) and term.source.type.dtype in ALL_FLOATS


def _floats(given: Mapping[Term, Array]) -> list[Array]:
    return [array for array in given.values() if array.dtype.kind in "fc"]


def _are_floats_alike(first: Array, second: Array) -> bool:
    is_alike = first.shape == second.shape and first.dtype == second.dtype
    return is_alike and first.dtype.kind not in "iubO"


def _wide(array: Array) -> Array:
    return array.astype(complex if array.dtype.kind == "c" else float)


def _largest(array: Array) -> float:
    """Of the finite elements."""
    sizes = np.asarray(abs(array))
    return float(sizes.max(initial=0, where=np.isfinite(sizes)))


def _apart(first: Array, second: Array, margin: float | Array) -> Array:
    distance = abs(first - second)
    return unequal(first, second) & ~((distance <= margin) & np.isfinite(distance))
