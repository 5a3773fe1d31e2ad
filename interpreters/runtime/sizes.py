"""Find sizes for the unknown dims of a graph's inputs, by trying them.

Dims that a file names alike, or that lie on one axis, are tried as one *group* first. One group or
dim may be the sum of two others, as the mask of a decoder with a cache is. All sizes stay within
the inputs' ranges and gears.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations_with_replacement, product
from math import prod
from typing import NamedTuple, TypeVar

from ...dialects.analysis.dynamic_shapes import DimRange, Limits
from ...dialects.ir.layouts import Shape
from ...dialects.ir.types import UNKNOWN_DIM, TensorType

_Run = TypeVar("_Run")

_SMALL, _OTHERS = (2, 5, 3, 7, 4, 6), (3, 2, 5, 4)
"""The sizes of groups, in turn."""
_PIXELS = 32
"""Images are so many times larger, or their last feature maps would have one pixel."""
_LENGTHS = (32, 224, 256, 512, 4096)
"""For networks that need whole patches, or a long enough signal."""
_RANKS = (2, 1, 4, 3, 0)
_MAX_SINGLED_OUT = 8


class InputDims(NamedTuple):
    name: str
    type: TensorType
    hints: tuple[str, ...]
    """The names that its file gave its dims. Those of one name are likely to be equal."""
    limits: Limits = Limits()


class _Dim(NamedTuple):
    group: int
    axis: int
    """0 for all dims of a group that some input has on that axis."""
    is_pixels: bool


@dataclass(frozen=True)
class Sizes:
    """One choice of sizes. It also holds for the made-up results of ops that cannot run."""

    of_groups: Sequence[int]
    """Groups take these in turn."""
    of_first_axis: int | None = None
    rank: int = _RANKS[0]
    total: tuple[frozenset[Hashable], int, int] | None = None
    """Dims that are the sum of two groups. Group -1 stands for the number 1."""
    exceptions: Mapping[Hashable, int] = field(default_factory=dict[Hashable, int])
    has_images: bool = False
    gear: int = 0
    end: int | None = None
    """0 or 1, for that end of each range."""

    def of_group(self, group: int) -> int:
        return self.of_groups[group % len(self.of_groups)]

    def with_group(self, group: int, size: int, count: int) -> "Sizes":
        sizes = [size if each == group else self.of_group(each) for each in range(count)]
        return replace(self, of_groups=sizes)

    def of(self, key: Hashable, dim: _Dim) -> int:
        if key in self.exceptions:
            return self.exceptions[key]
        if self.total is not None and key in self.total[0]:
            return sum(1 if group < 0 else self.of_group(group) for group in self.total[1:])
        if dim.axis == 0 and self.of_first_axis:
            return self.of_first_axis
        return self.of_group(dim.group) * (_PIXELS if dim.is_pixels and self.has_images else 1)


class FreeDims:
    """The unknown dims of the inputs. Dims of one name are one dim."""

    def __init__(self, inputs: Sequence[InputDims], given: Mapping[str, Shape]) -> None:
        self._dims: dict[Hashable, _Dim] = {}
        self._groups: dict[str | int, int] = {}
        self._given: dict[Hashable, int] = {}
        self._given_groups: dict[int, int] = {}
        self._numbers: dict[int, None] = {}
        self._tried: set[Hashable] = set()
        self.has_unknown_ranks = any(each.type.shape is None for each in inputs)
        self._ranges: dict[Hashable, DimRange] = {}
        self._gears: dict[Hashable, list[int]] = {}
        gears = _possible_gears(inputs, given)
        self._gear_count = len(gears)
        for name, type, hints, limits in inputs:
            shape = given.get(name) or type.shape or ()
            is_image = len(shape) >= 4 and (type.shape or ())[1:].count(UNKNOWN_DIM) >= 2
            self._numbers |= dict.fromkeys(dim for dim in shape if dim > 1)
            for axis, key in _unknown_dims(name, type, len(shape)):
                hint = hints[axis] if axis < len(hints) else ""
                group = self._group(hint if hint and hints.count(hint) == 1 else axis)
                if name in given:
                    self._given[key] = self._given_groups[group] = shape[axis]
                else:
                    self._dims.setdefault(key, _Dim(group, axis, is_image and axis > 0))
                if axis in limits.ranges:
                    self._ranges[key] = limits.ranges[axis]
                if limits.gears and gears:
                    self._gears[key] = [limits.gears[gear][axis] for gear in gears]
        batches = {dim.group for dim in self._dims.values() if dim.axis == 0}
        self._dims = {
            k: d._replace(axis=0) if d.group in batches else d for k, d in self._dims.items()
        }

    def _group(self, hint: str | int) -> int:
        return self._groups.setdefault(hint, len(self._groups))

    def shape(self, name: str, type: TensorType, sizes: Sizes) -> Shape:
        shape = [*(type.shape if type.shape is not None else [UNKNOWN_DIM] * sizes.rank)]
        self.has_unknown_ranks |= type.shape is None
        for axis, key in _unknown_dims(name, type, len(shape)):
            if (dim := self._dims.get(key)) is None:
                dim = self._dims[key] = _Dim(self._group(axis), axis, False)
            shape[axis] = self._size(key, dim, sizes)
        return tuple(shape)

    def _size(self, key: Hashable, dim: _Dim, sizes: Sizes) -> int:
        if key in self._given:
            return self._given[key]
        if key in self._gears:
            return self._gears[key][sizes.gear]
        size = self._given_groups.get(dim.group, sizes.of(key, dim))
        if (ends := self._ranges.get(key)) is None:
            return size
        return min(max(size, ends.low), ends.high) if sizes.end is None else ends[sizes.end]

    def rules_out(self, length: int) -> bool:
        """Whether the ranges and gears leave no dim free to be so long."""
        limited = {*self._gears, *(key for key, ends in self._ranges.items() if ends.high < length)}
        return bool(limited) and self._dims.keys() <= limited

    def try_once(self, sizes: Sizes, attempt: Callable[[Sizes], _Run]) -> _Run | None:
        """None if sizes that give the same shapes were tried before."""
        if self._key(sizes) in self._tried:
            return None
        run = attempt(sizes)
        self._tried.add(self._key(sizes))  # A run may have met more unknown dims.
        return run

    def first_valid(self, attempt: Callable[[Sizes], _Run | None]) -> tuple[Sizes, _Run] | None:
        tries = (replace(sizes, rank=rank) for sizes in self._first_tries() for rank in _RANKS)
        for sizes in tries:
            is_possible = sizes.rank == _RANKS[0] or self.has_unknown_ranks
            if is_possible and (run := self.try_once(sizes, attempt)):
                return sizes, run
        return None

    def _first_tries(self) -> Iterator[Sizes]:
        yield (small := Sizes(_SMALL, has_images=True))
        yield from (replace(small, gear=gear) for gear in range(1, self._gear_count))
        yield from (replace(small, total=total) for total in self._totals())
        yield Sizes([3])
        for length in _LENGTHS:
            yield Sizes([length], of_first_axis=2)
        for number, first in product([*self._numbers][:_MAX_SINGLED_OUT], (2, None)):
            yield Sizes([number], of_first_axis=first)
        yield Sizes([1])
        yield from (replace(small, end=end) for end in (0, 1))

    def _totals(self) -> Iterator[tuple[frozenset[Hashable], int, int]]:
        """Those first whose names suggest a sum."""
        hints = [(str(hint), group) for hint, group in self._groups.items()][:_MAX_SINGLED_OUT]
        hints.sort(key=lambda each: not suggests_a_sum(each[0]))
        inner = {key: dim.group for key, dim in self._dims.items() if dim.axis}
        groups = [frozenset(key for key in inner if inner[key] == group) for _, group in hints]
        singles = [frozenset([key]) for key in inner][:_MAX_SINGLED_OUT]
        for keys in dict.fromkeys(filter(None, [*groups, *singles])):
            parts = sorted({group for key, group in inner.items() if key not in keys})[:3]
            for first, second in combinations_with_replacement([*parts, -1], 2):
                yield keys, first, second

    def fallbacks(self) -> list[Sizes]:
        """For a graph that takes none. Equal sizes fit the most ops, and 1 broadcasts."""
        return [Sizes([3]), Sizes(_SMALL), Sizes([1])]

    def variations(self, valid: Sizes) -> Iterator[Sizes]:
        """Other sizes that may be valid too, the most telling first."""
        yield from (replace(valid, gear=gear) for gear in reversed(range(self._gear_count)))
        yield replace(valid, of_groups=[1], of_first_axis=None)
        own = {key: valid.of(key, dim) for key, dim in self._dims.items()}
        yield replace(valid, exceptions={k: own[k] + 1 + i % 5 for i, k in enumerate(own)})
        yield replace(valid, of_groups=_OTHERS, of_first_axis=None)
        yield replace(valid, of_first_axis=3)
        yield replace(valid, of_groups=[2 * size for size in valid.of_groups])
        yield from (replace(valid, end=end) for end in (0, 1) if self._ranges)
        if self.has_unknown_ranks:
            yield from (replace(valid, rank=rank) for rank in _RANKS)
        for key in [*own][:_MAX_SINGLED_OUT]:  # A dim of 1 broadcasts.
            yield from (replace(valid, exceptions={key: size}) for size in (1, own[key] + 1))

    def with_length(self, valid: Sizes, length: int) -> Iterator[list[Sizes]]:
        """For each group, the ways in which it may get a long size. It may need others to be so."""
        groups = {dim.group for dim in self._dims.values()}
        plain = replace(valid, of_first_axis=None, has_images=False)
        for long in sorted(groups)[:_MAX_SINGLED_OUT]:
            rests = [replace(plain, of_groups=each) for each in ([1], valid.of_groups, [length])]
            ways = [rest.with_group(long, length, len(self._groups)) for rest in rests]
            own = {key: length for key, dim in self._dims.items() if dim.group == long}
            yield [*ways, replace(valid, exceptions=own)]  # Images may need to stay large.

    def _key(self, sizes: Sizes) -> Hashable:
        """The same for choices that give the same shapes."""
        rank = sizes.rank if self.has_unknown_ranks else None
        return rank, *(self._size(*entry, sizes) for entry in self._dims.items())


def _possible_gears(inputs: Sequence[InputDims], given: Mapping[str, Shape]) -> list[int]:
    """Those that have the given shapes, from the smallest to the largest."""
    geared = {each.name: each.limits.gears for each in inputs if each.limits.gears}
    gears = [
        dict(zip(geared, shapes, strict=True)) for shapes in zip(*geared.values(), strict=True)
    ]
    possible = [
        i for i, gear in enumerate(gears) if all(given.get(n, s) == s for n, s in gear.items())
    ]
    return sorted(possible, key=lambda index: sum(map(prod, gears[index].values())))


def suggests_a_sum(dim_name: str) -> bool:
    return "+" in dim_name or "total" in dim_name


def _unknown_dims(name: str, type: TensorType, rank: int) -> Iterator[tuple[int, Hashable]]:
    for axis, dim in enumerate([UNKNOWN_DIM] * rank if type.dims is None else type.dims):
        if isinstance(dim, str) or dim == UNKNOWN_DIM:
            yield axis, dim if isinstance(dim, str) else (name, axis)
