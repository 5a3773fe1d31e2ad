"""Sets of small numbers, as the bits of an int."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

_Key = TypeVar("_Key")

_SMALL = 1 << 1024
_MAX_BOUNDS = 6


def bit_set(numbers: Iterable[int]) -> int:
    bits = 0
    for number in numbers:
        bits |= 1 << number
    return bits


def members(bits: int) -> Iterator[int]:
    while bits:
        yield (bit := bits.bit_length() - 1)
        bits ^= 1 << bit


class BitSets(Generic[_Key]):
    """A set for each key. A wide set of a few runs is kept as their bounds.

    In a chain of writes each follows all earlier ones, which as ints takes quadratic memory.
    """

    def __init__(self) -> None:
        self._sets: dict[_Key, int | tuple[int, ...]] = {}

    def __contains__(self, key: _Key) -> bool:
        return key in self._sets

    def __setitem__(self, key: _Key, bits: int) -> None:
        bounds = () if bits < _SMALL else tuple(islice(members(bits ^ bits << 1), _MAX_BOUNDS + 1))
        self._sets[key] = bounds[::-1] if 0 < len(bounds) <= _MAX_BOUNDS else bits

    def __getitem__(self, key: _Key) -> int:
        if isinstance(stored := self._sets[key], int):
            return stored
        bits = 0
        for bound in stored:
            bits ^= (1 << bound) - 1
        return bits
