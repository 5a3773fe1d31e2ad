"""The arrows between the boxes of a picture, no more of them than Graphviz lays out quickly."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from xdsl.ir import SSAValue

from ....dialects.ir.types import TensorType
from .scene import Edge
from .scopes import Box

_ARROWS_PER_BOX = 3
_RANKS_PER_BOX = 8
"""dot makes a hidden node in each rank that an arrow crosses, and its time goes with those."""
_MIN_BOXES = 300


@dataclass(eq=False)
class Arrow:
    tail: Box
    head: Box
    is_control: bool
    is_removed: bool
    values: dict[SSAValue, TensorType] = field(default_factory=dict[SSAValue, TensorType])
    """The types of the tensors that it carries."""


def arrows_between(edges: Iterable[Edge], boxes: Sequence[Box]) -> tuple[list[Arrow], list[Arrow]]:
    """The arrows to draw, and the longest ones, which are left out."""
    box_of = {node: box for box in boxes for node in box.nodes}
    found: dict[tuple[Box, Box, bool, bool], Arrow] = {}
    for source, user, value, is_removed in edges:
        tail, head = box_of[source], box_of[user]
        if tail is not head:
            is_control = type(value.type) is not TensorType
            key = tail, head, is_control, is_removed
            arrow = found.get(key) or found.setdefault(key, Arrow(*key))
            if not is_control:
                arrow.values[value] = value.type
    arrows = list(found.values())
    ranks = _ranks(boxes, arrows)

    def length(arrow: Arrow) -> int:
        return max(abs(ranks[arrow.head] - ranks[arrow.tail]), 1)

    size = max(len(boxes), _MIN_BOXES)
    drawn: set[Arrow] = set()
    room = _RANKS_PER_BOX * size
    for arrow in sorted(arrows, key=lambda a: (length(a), a.is_control))[: _ARROWS_PER_BOX * size]:
        if (room := room - length(arrow)) >= 0:
            drawn.add(arrow)
    return [a for a in arrows if a in drawn], [a for a in arrows if a not in drawn]


def _ranks(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> dict[Box, int]:
    """About where dot puts each box: below what feeds it, and a source right above its user."""
    position = {box: index for index, box in enumerate(boxes)}
    pairs = sorted(sorted((position[a.tail], position[a.head])) for a in arrows)
    ranks = [0] * len(boxes)
    for upper, lower in pairs:
        ranks[lower] = max(ranks[lower], ranks[upper] + 1)
    lowest: dict[int, int] = {}
    for upper, lower in pairs:
        if ranks[upper] == 0:
            lowest[upper] = min(lowest.get(upper, ranks[lower]), ranks[lower] - 1)
    return {box: lowest.get(index, ranks[index]) for box, index in position.items()}
