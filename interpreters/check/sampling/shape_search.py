"""Choose sizes for the unknown dims, and ranks, of the values that are sampled.

Dims that meet in an elementwise op get one size. What other ops demand is found by trying: a
choice counts only if the first graph runs on it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, combinations, count, cycle, islice, zip_longest
from math import prod

from ....dialects.layouts import Shape
from ....dialects.types import UNKNOWN_DIM, TensorType
from ..classes import Classes
from ..cones import Cone
from ..terms import Term, is_elementwise
from .bounds import lengths_above

Shapes = dict[Term, Shape]
TypeOf = Callable[[Term], TensorType | None]
"""What is known of a term's type. Dims of one name have one size."""
_Dim = int | tuple[Term, int]
"""A size, or the axis of a term where it is unknown."""
_Sizes = dict[_Dim, int]

_RANKS = (2, 1, 3, 4, 0)
_MAX_TRIES, _MIN_TRIES = 48, 12
_TERMS_IN_ALL_TRIES = 2**9
"""Each step of the search makes fewer tries on a larger cone."""
_MAX_SIZES = 8
_MAX_GROWTH = 2**16
_MAX_LONG_ELEMENTS = 2**21


def shape_choices(
    cone: Cone,
    leaders: Mapping[Term, Term],
    type_of: TypeOf,
    runs: Callable[[Shapes], bool],
    numbers: Iterable[float],
) -> list[Shapes]:
    """Shapes for the leaders of all leaves. If the cone runs on none, one on which it fails.

    Each whole one of `numbers` may be a bound, as of a slice, that shows only on a longer dim.
    """
    declared = {leader: declared_shape(type_of(leader)) for leader in leaders.values()}
    static = {t: s for t, s in declared.items() if s is not None and UNKNOWN_DIM not in s}
    if len(static) == len(declared):
        return [static]
    types = map(type_of, (*declared, *cone.computed))
    known = [shape for shape in map(declared_shape, types) if shape is not None]
    starts = [*dict.fromkeys([2, 1, *(dim for shape in known for dim in shape if dim > 0)])]
    whole = [*dict.fromkeys(shape for shape in known if UNKNOWN_DIM not in shape)]
    ranks = dict.fromkeys([*_RANKS, *map(len, known)]) if None in declared.values() else [0]
    unknowns = [_Unknowns(cone, leaders, type_of, rank) for rank in ranks]
    lengths = lengths_above(numbers, _MAX_LONG_ELEMENTS)
    answers: dict[tuple[Shape, ...], bool] = {}

    def runs_once(shapes: Shapes) -> bool:
        if (key := (*shapes.values(),)) not in answers:
            answers[key] = runs(shapes)
        return answers[key]

    found = [[*each.choices(starts, whole, lengths, runs_once)] for each in unknowns]
    in_turn = [shapes for row in zip_longest(*found) for shapes in row if shapes is not None]
    return in_turn or [unknowns[0].shapes(dict.fromkeys(unknowns[0].free, 2))]


def declared_shape(type: TensorType | None) -> Shape | None:
    return None if type is None else type.shape


class _Unknowns:
    """The dims of the leaves, if those of unknown rank have `rank`."""

    def __init__(
        self, cone: Cone, leaders: Mapping[Term, Term], type_of: TypeOf, rank: int
    ) -> None:
        self._equal, self._type_of = Classes[_Dim](), type_of
        steps = sum(not term.is_constant for term in cone.computed)
        self._tries = min(max(_TERMS_IN_ALL_TRIES // max(steps, 1), _MIN_TRIES), _MAX_TRIES)
        self._leaves = {t: self._declared(t, rank) for t in leaders.values()}
        self._named: set[_Dim] = set()
        first_named: dict[str, _Dim] = {}
        for leaf in self._leaves:
            for axis, name in enumerate(type.dim_names if (type := type_of(leaf)) else ()):
                if name and (first := first_named.setdefault(name, (leaf, axis))) != (leaf, axis):
                    self._equal.join(first, (leaf, axis))
                    self._named |= {first, (leaf, axis)}
        dims = {leaf: self._leaves[leader] for leaf, leader in leaders.items()}
        for term, args in cone.computed.items():
            dims[term] = self._declared(term, rank)
            if is_elementwise(term):
                met = self._broadcast([dims[arg] for arg in args])
                has_rank = declared_shape(type_of(term)) is not None
                dims[term] = self._broadcast([met, dims[term]]) if has_rank else met
        found = (self._equal.find(dim) for dims in self._leaves.values() for dim in dims)
        self.free: list[_Dim] = [dim for dim in dict.fromkeys(found) if not isinstance(dim, int)]

    def _declared(self, term: Term, rank: int) -> list[_Dim]:
        shape = (
            (UNKNOWN_DIM,) * rank
            if (given := declared_shape(self._type_of(term))) is None
            else given
        )
        return [(term, axis) if dim == UNKNOWN_DIM else dim for axis, dim in enumerate(shape)]

    def _broadcast(self, operands: list[list[_Dim]]) -> list[_Dim]:
        result: list[_Dim] = []
        for column in zip_longest(*map(reversed, operands), fillvalue=1):
            wide = [dim for dim in map(self._equal.find, column) if dim != 1]
            leader = next((dim for dim in wide if isinstance(dim, int)), wide[0] if wide else 1)
            for dim in wide:
                if not isinstance(dim, int):
                    self._equal.join(leader, dim)
            result.append(leader)
        return result[::-1]

    def shapes(self, sizes: _Sizes) -> Shapes:
        def size(dim: _Dim) -> int:
            leader = self._equal.find(dim)
            return leader if isinstance(leader, int) else sizes[leader]

        return {leaf: tuple(map(size, dims)) for leaf, dims in self._leaves.items()}

    def choices(
        self,
        starts: list[int],
        whole: list[Shape],
        lengths: list[int],
        runs: Callable[[Shapes], bool],
    ) -> Iterator[Shapes]:
        """Sizes that are all different, then all alike, then with long dims or a broadcast one."""
        alike = (dict.fromkeys(self.free, start) for start in islice(starts, self._tries))
        copied = map(self._sizes_from, whole[: self._tries])
        small = (sizes for sizes in chain(alike, copied) if self._is_small(sizes))
        if (first := next((sizes for sizes in small if runs(self.shapes(sizes))), None)) is None:
            return
        rising, falling = (self._spread(first, dims, runs) for dims in (self.free, self.free[::-1]))
        tried = [*map(self.shapes, (rising, falling, first, dict.fromkeys(self.free, 1)))]
        for length in lengths:
            for dims in (*([dim] for dim in self.free), self.free):
                long = self.shapes(first | dict.fromkeys(dims, length))
                if max(map(prod, long.values())) <= _MAX_LONG_ELEMENTS:
                    tried.append(long)
        for leaf, shape in tried[0].items():
            for axis, dim in enumerate(self._leaves[leaf]):
                if not isinstance(dim, int) and dim not in self._named:
                    tried.append(tried[0] | {leaf: (*shape[:axis], 1, *shape[axis + 1 :])})
        seen: list[Shapes] = []
        for shapes in tried[: self._tries]:
            if shapes not in seen and runs(shapes):
                seen.append(shapes)
                yield shapes

    def _sizes_from(self, shape: Shape) -> _Sizes:
        """Leaves of its rank take a shape that the cone has, as the operand of a Reshape can."""
        sizes = dict.fromkeys(self.free, 2)
        for dims in self._leaves.values():
            if len(dims) == len(shape):
                pairs = zip(map(self._equal.find, dims), shape, strict=True)
                sizes |= {dim: size for dim, size in pairs if dim in sizes}
        return sizes

    def _is_small(self, sizes: _Sizes) -> bool:
        """A long dim of a constant, tried for all axes at once, would fill the memory."""
        growth = (
            prod(shape) // max(prod(map(abs, declared_shape(self._type_of(t)) or ())), 1)
            for t, shape in self.shapes(sizes).items()
        )
        return max(growth) <= _MAX_GROWTH

    def _spread(self, sizes: _Sizes, dims: list[_Dim], runs: Callable[[Shapes], bool]) -> _Sizes:
        """Give each dim a size of its own, or else each pair, as the inner dims of a product."""
        taken = {dim for dims in self._leaves.values() for dim in dims} | {*sizes.values()}
        # Sizes come round again, since their product must stay small.
        unused = cycle(islice((size for size in count(3) if size not in taken), _MAX_SIZES))
        size, spread = next(unused), set[_Dim]()
        groups = (group for length in (1, 2) for group in combinations(dims, length))
        for group in islice(groups, max(self._tries, min(len(dims), _MAX_TRIES))):
            tried = sizes | dict.fromkeys(group, size)
            if spread.isdisjoint(group) and runs(self.shapes(tried)):
                sizes, size = tried, next(unused)
                spread.update(group)
        return sizes
