"""Tell when two slices repeat an earlier pair, as those of a network's later layers do."""

from collections.abc import Hashable, Iterable, Mapping, Sequence

from ...runtime.arrays import Array
from ..slices import BackwardSlice
from ..terms import ShapeOf, Term
from .runner import Seen
from .runs import Runs
from .samples import MAX_NUMBERS_OF_A_LITERAL


def is_weight(constant: Array) -> bool:
    return constant.dtype.kind in "fV" and constant.size > MAX_NUMBERS_OF_A_LITERAL


def pattern_of(
    slices: Sequence[BackwardSlice],
    leaders: Mapping[Term, Term],
    settings: Iterable[Mapping[Term, Seen]],
    runs: Runs,
) -> Hashable:
    """The same for pairs that differ only in where they stand, and in their weights' values."""
    places: dict[Term, int] = {}

    def place(term: Term) -> int:
        return places.setdefault(term, len(places))

    def leaf(term: Term, seen: Seen) -> Hashable:
        value = term if term in runs.given else term.is_shape_code and seen.some.tobytes()
        is_shape = type(term.head) is ShapeOf
        return place(term), term.type, is_shape or term.kind, seen.shape, seen.some.dtype, value

    parts: list[Hashable] = [frozenset(runs.telling_kinds)]
    parts += (tuple([leaf(*entry) for entry in setting.items()]) for setting in settings)
    for each in slices:
        parts += ((place(term), place(leaders[term])) for term in each.leaves)
        for term, value in each.constants.items():
            held = (value.shape, value.dtype, runs.rounded.get(term)) if is_weight(value) else term
            parts.append((place(term), held))
        parts += ((place(t), t.head, t.type, *map(place, args)) for t, args in each.steps.items())
        parts.append(place(each.root))
    return tuple(parts)
