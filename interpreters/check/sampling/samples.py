"""The values that stand for a tensor in trials, and how two results are compared."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto

import numpy as np

from ....dialects.types import TensorType
from ...arrays import Array, epsilon, random_array

_ULPS = 2
"""NumPy's exp and its kin may round differently in different places of an array."""
_MAX_NUMBERS_OF_A_LITERAL = 16
_TINY, _TINY_IN_F16 = 2.0**-14, 2.0**-8
"""Their squares are as small as the epsilon of a normalization, and the type still holds them."""
_HUGE = 2.0**10
"""Its square overflows f16."""


class Kind(Enum):
    """Trials take turns in their kind of values."""

    NEAR_ZERO = auto()
    POSITIVE = auto()
    NEGATIVE = auto()
    WIDE = auto()
    MIRRORED = auto()
    TIES = auto()
    ZEROS = auto()
    LITERALS = auto()
    NOT_FINITE = auto()
    TINY = auto()
    HUGE = auto()


KINDS = tuple(Kind)
EXACT_KINDS = frozenset({Kind.TIES, Kind.ZEROS, Kind.LITERALS})
"""These hit single values, which an op in between maps to others."""


def kind_of(trial: int) -> Kind:
    return KINDS[trial % len(KINDS)]


def numbers_in(literals: Iterable[Array]) -> list[float]:
    """The numbers at which a graph is likely to behave otherwise. Of weights, only a few."""
    found: dict[float, None] = {}
    for array in literals:
        if array.dtype.kind in "iufV":
            some = array.flat[:_MAX_NUMBERS_OF_A_LITERAL]
            found |= dict.fromkeys(
                (some if some.dtype.kind in "iu" else some.astype(float)).tolist()
            )
    return list(found)


def sample(type: TensorType, seed: int, trial: int, numbers: Sequence[float]) -> Array:
    """Random values of a static type. `numbers` are those that the graphs hold."""
    kind = kind_of(trial)
    # A reduction hides all but whole tensors of zeros or negatives. Later, only some are such.
    is_exempt = trial >= len(KINDS) and np.random.default_rng([trial, seed]).random() < 0.5
    if kind is Kind.NEGATIVE:
        positive = sample(type, seed, trial - 1, numbers)
        return positive if is_exempt else _negated(positive)
    if kind is Kind.MIRRORED:  # Each element then lies once on either side of a small threshold.
        return _negated(sample(type, seed, trial - 1, numbers))
    # In the first trial of ties, all values of one type are the same.
    rng = np.random.default_rng([trial] if trial == KINDS.index(Kind.TIES) else [seed, trial])
    array = random_array(type, rng)
    shape, dtype = array.shape, array.dtype
    if kind is Kind.ZEROS:
        return array if is_exempt or dtype.kind == "O" else np.zeros(shape, dtype)
    if kind is Kind.POSITIVE and dtype.kind == "b":
        return np.ones(shape, dtype)
    if dtype.kind in "bO" or kind is Kind.NEAR_ZERO:
        return array
    if kind is Kind.TIES:
        return np.asarray(rng.integers(-2, 3, shape)).astype(dtype)
    if kind is Kind.LITERALS:
        # In turn rather than by chance, so that few elements still meet many numbers.
        pool = _with_neighbours(numbers or [0], dtype)
        start = array.size * (trial // len(KINDS)) + seed
        places = rng.permutation(np.arange(start, start + array.size)) % len(pool)
        return pool[places].reshape(shape)
    if kind in (Kind.TINY, Kind.HUGE):
        tiny = _TINY_IN_F16 if dtype == np.float16 else _TINY
        factor = 1 if dtype.kind in "iu" else tiny if kind is Kind.TINY else _HUGE
        return np.asarray(array * factor).astype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        low, high = (1, 100) if kind is Kind.POSITIVE else (limits.min, limits.max)
        return np.asarray(rng.integers(low, high, shape, dtype, endpoint=True))
    if kind is Kind.NOT_FINITE:
        odd = np.array([np.nan, np.inf, -np.inf])[rng.integers(0, 3, shape)]
        # The first such trial misses no element, and the later ones mix.
        is_odd = rng.random(shape) < (1 if trial < len(KINDS) else 0.5)
        return np.where(is_odd, odd, array.astype(complex if dtype.kind == "c" else float)).astype(
            dtype
        )
    # Fresh digits, which a cast to a narrower float would lose.
    fine = rng.uniform(0.5, 2.0, shape)
    return np.asarray(fine if kind is Kind.POSITIVE else fine * array * 30).astype(dtype)


def _negated(array: Array) -> Array:
    if array.dtype.kind == "O":
        return array
    return np.asarray(~array if array.dtype == bool else -array)


def _with_neighbours(numbers: Sequence[float], dtype: np.dtype[np.generic]) -> Array:
    """The numbers, and then those just above and below them, as far as a type holds them."""
    if dtype.kind in "iu":
        limits = np.iinfo(dtype.name)
        whole = [int(number) for number in numbers if np.isfinite(float(number))] or [0]
        near = [number + step for step in (0, 1, -1) for number in whole]
        return np.array([min(max(number, limits.min), limits.max) for number in near], dtype)
    exact, step = np.array(numbers, float), epsilon(dtype)
    with np.errstate(all="ignore"):
        rows = [exact, exact * (1 + step), exact * (1 - step), exact + 1, exact - 1, exact * 2]
        pool = np.concatenate([*rows, -exact]).astype(dtype)
    return pool[np.isfinite(pool)] if np.isfinite(pool).any() else np.zeros(1, dtype)


def mismatch(first: Array, second: Array, is_exact: bool) -> str | None:
    """In words, how two results differ."""
    if first.shape != second.shape or first.dtype != second.dtype:
        return f"{first.dtype}{list(first.shape)} against {second.dtype}{list(second.shape)}"
    if first.dtype.kind != "O" and first.tobytes() == second.tobytes():
        return None
    with np.errstate(all="ignore"):
        wrong = unequal(first, second)
        if is_exact and first.dtype.kind in "fV":
            wrong = wrong | ((first == second) & (np.signbit(first) != np.signbit(second)))
        elif not is_exact and wrong.any() and first.dtype.kind not in "iubO":
            margin = _ULPS * epsilon(first.dtype) * np.minimum(abs(first), abs(second))
            wrong = wrong & ~((abs(first - second) <= margin) & np.isfinite(margin))
    return first_wrong(first, second, wrong)


def unequal(first: Array, second: Array) -> Array:
    """Element by element. NaN equals NaN."""
    return np.asarray((first != second) & ((first == first) | (second == second)))


def first_wrong(first: Array, second: Array, wrong: Array) -> str | None:
    if not wrong.any():
        return None
    place = np.unravel_index(wrong.argmax(), wrong.shape)
    return f"{first[place]} against {second[place]} at {[int(index) for index in place]}"


def is_all_nan(array: Array) -> bool:
    return bool(array.size) and bool(np.all(array != array))
