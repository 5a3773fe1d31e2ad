"""The values that stand for a tensor in trials."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import permutations
from typing import Any

import numpy as np

from ....dialects.ir.layouts import Shape
from ...runtime.arrays import Array, epsilon, float_info

MAX_NUMBERS_OF_A_LITERAL = 16
_MAX_COMBINED = 6


class Kind(Enum):
    """The most telling kinds come first, since a large slice gets only some."""

    ORDINARY = auto()
    NAMED = auto()
    """The numbers that the graphs hold, and their neighbours."""
    WIDE = auto()
    NOT_FINITE = auto()
    TINY = auto()
    """Their squares are as small as the epsilon of a normalization."""
    NEGATIVE = auto()
    """In the tail of an activation, where approximations are far off."""
    POSITIVE = auto()
    ZEROS = auto()
    TIES = auto()
    WHOLE_RANGE = auto()


def sample(
    kind: Kind, dtype: np.dtype[Any], shape: Shape, seed: int, round: int, numbers: Sequence[float]
) -> Array:
    """`seed` tells the tensors of a trial apart. `numbers` are those that the graphs hold."""
    # In the first round of ties, all tensors of one type are the same.
    rng = np.random.default_rng([kind.value, round, seed * (kind is not Kind.TIES or round > 0)])
    # A reduction hides all but whole tensors of one kind. In later rounds, only some are such.
    if round and kind in (Kind.NEGATIVE, Kind.ZEROS, Kind.TINY) and rng.random() < 0.5:
        kind = Kind.ORDINARY
    with np.errstate(all="ignore"):
        if dtype.kind == "O":
            return np.asarray(np.char.encode(rng.integers(0, 100, shape).astype(str)), object)
        if dtype.kind == "b":
            share = {Kind.POSITIVE: 1, Kind.ZEROS: 0}.get(kind, 0.5)
            return np.asarray(rng.random(shape) < share)
        if kind is Kind.NAMED:
            # In turn rather than by chance, so that few elements still meet every number.
            pool, size = named_values(numbers, dtype), int(np.prod(shape))
            places = rng.permutation(np.arange(size) + size * round + seed) % len(pool)
            return pool[places].reshape(shape)
        draw = _integers if dtype.kind in "iu" else _floats
        values = draw(kind, dtype, shape, rng, round)
        if dtype.kind == "c":
            values = values + 1j * draw(kind, dtype, shape, rng, round)
        return np.asarray(values).astype(dtype)


def _integers(
    kind: Kind, dtype: np.dtype[Any], shape: Shape, rng: np.random.Generator, round: int
) -> Array:
    limits = np.iinfo(dtype)
    if kind in (Kind.WHOLE_RANGE, Kind.NOT_FINITE):
        values = np.asarray(rng.integers(limits.min, limits.max, shape, dtype, endpoint=True))
        if kind is Kind.WHOLE_RANGE:  # Of every magnitude.
            return values >> rng.integers(0, limits.bits, shape, dtype)
        ends = np.array([limits.min, limits.max], dtype)[rng.integers(0, 2, shape)]
        return np.where(rng.random(shape) < 0.5, ends, values)
    bounds = {
        Kind.WIDE: (-100, 100),
        Kind.NEGATIVE: (-100, 0),
        Kind.POSITIVE: (1, 100),
        Kind.ZEROS: (0, 1),
        Kind.TIES: (-2, 3),
    }
    return np.asarray(rng.integers(*bounds.get(kind, (0, 4)), shape))


def _floats(
    kind: Kind, dtype: np.dtype[Any], shape: Shape, rng: np.random.Generator, round: int
) -> Array:
    normal = np.asarray(rng.standard_normal(shape))
    match kind:
        case Kind.WIDE:
            return normal * 30
        case Kind.NOT_FINITE:  # The first round misses no element, and the later ones mix.
            odd = np.array([np.nan, np.inf, -np.inf])[rng.integers(0, 3, shape)]
            return np.where(rng.random(shape) < (0.3 if round else 1), odd, normal)
        case Kind.TINY:
            return normal * 2.0 ** (-8 if dtype == np.float16 else -14)
        case Kind.NEGATIVE:
            return -rng.uniform(*((0.5, 2) if round % 2 else (3, 4.5)), shape)
        case Kind.POSITIVE:
            return rng.uniform(0.5, 2, shape)
        case Kind.ZEROS:
            return normal * 0
        case Kind.TIES:
            return rng.integers(-5, 6, shape) / 2
        case Kind.WHOLE_RANGE:  # Wider values would overflow in f64, where rounding is judged.
            info = float_info(dtype if dtype.itemsize <= 4 else np.dtype(np.float32))
            return np.sign(normal) * 2 ** rng.uniform(info.minexp, info.maxexp - 0.1, shape)
        case _:
            return normal


def numbers_in(literals: Iterable[Array]) -> list[float]:
    """The numbers at which a graph is likely to behave otherwise. Weights hold none."""
    found: dict[float, None] = {}
    for array in literals:
        if array.dtype.kind in "iufV" and array.size <= MAX_NUMBERS_OF_A_LITERAL:
            numbers = array if array.dtype.kind in "iu" else array.astype(float)
            found |= dict.fromkeys(numbers.ravel().tolist())
    return list(found)


def named_values(numbers: Sequence[float], dtype: np.dtype[Any]) -> Array:
    """The numbers, their neighbours, and the values that one of them takes to another."""
    numbers = [each for each in numbers if abs(each) < np.inf] or [0]
    pairs = [*permutations(numbers[:_MAX_COMBINED], 2)]
    if dtype.kind in "iu":
        near = [int(each) + step for step in (0, 1, -1) for each in numbers]
        near += [int(x) for a, b in pairs for x in (a - b, a + b, a * b, a // (b or 1))]
        limits = np.iinfo(dtype)
        return np.array([*{min(max(x, limits.min), limits.max): 0 for x in near}], dtype)
    step = epsilon(dtype)
    near = [each * factor for factor in (1, 1 + step, 1 - step, -1, 2) for each in numbers]
    near += [each + offset for offset in (1, -1) for each in numbers]
    near += [x for a, b in pairs for x in (a - b, a + b, a * b, a / (b or 1))]
    with np.errstate(all="ignore"):
        pool = np.array([*dict.fromkeys(near)], float).astype(dtype)
    return pool[np.isfinite(pool)] if np.isfinite(pool).any() else np.zeros(1, dtype)
