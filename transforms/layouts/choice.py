"""What each way of storing a region's tensors would cost."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from ...dialects.conversions import Movement, crops, normal_form, pads, steps_of
from ...dialects.layouts import PLAIN_LAYOUTS
from ...dialects.node import NodeOp, Tensor, consumers, producer
from ...dialects.types import TensorType
from ...interpreters.arrays import has_numpy_dtype, numpy_dtype
from ..constants import constant_input
from ..convert import moved_bytes
from ..editor import GraphEditor
from ..kernel_table import KernelTable
from .cut import FORBIDDEN, Charge, cheapest_moves
from .operands import Padding, Unknown, broadcast_types, can_repack, is_zero, output_padding
from .regions import Layout, Region, is_returned, layout_across

_MAX_LAYOUTS = 4
_MAX_ROUNDS = 8
_DIVISIONS = ("Div", "RealDiv", "FloorDiv", "FloorMod", "Reciprocal")


@dataclass
class Link:
    """A full-size tensor of the region, and who needs it in which layout."""

    value: Tensor
    owner: NodeOp | None
    """The node of the region that gives it."""
    inside: list[tuple[NodeOp, int]] = field(default_factory=lambda: [])
    incoming: NodeOp | None = None
    """The conversion from the other layout that gives it."""
    outgoing: list[NodeOp] = field(default_factory=lambda: [])
    """Its conversions to the other layout."""
    is_needed_here: bool = False
    """Whether something outside the region takes it as it is."""


@dataclass
class Choice:
    region: Region
    layout: Layout
    links: dict[int, Link]
    moved: list[NodeOp]
    saving: int


def best_choice(region: Region, table: KernelTable, editor: GraphEditor) -> Choice | str | None:
    """The move that saves most, or why none saves anything. None if there is no conversion."""
    offers: dict[NodeOp, list[tuple[bool, Layout]]] = {}
    weights: dict[Movement, tuple[int, Layout]] = {}
    for value in region.values():
        ends = [(producer(value), True), *((user, False) for user, i in consumers(value) if i == 0)]
        for node, is_incoming in ends:
            if (layout := layout_across(node, is_incoming, region, editor)) is not None:
                offers.setdefault(node, []).append((is_incoming, layout))
                weight, first = weights.get(layout.key, (0, layout))
                # An outgoing conversion's type is best: its users then need no view.
                weights[layout.key] = (
                    weight + moved_bytes(*layout[:2]),
                    first if is_incoming else layout,
                )
    if not weights:
        return None
    layouts = sorted(weights.values(), key=lambda pair: -pair[0])[:_MAX_LAYOUTS]
    choices = [_Pricing(region, layout, offers, table, editor).choose() for _, layout in layouts]
    found = [choice for choice in choices if isinstance(choice, Choice)]
    return max(found, key=lambda choice: choice.saving) if found else choices[0]


class _Pricing:
    def __init__(
        self,
        region: Region,
        layout: Layout,
        offers: dict[NodeOp, list[tuple[bool, Layout]]],
        table: KernelTable,
        editor: GraphEditor,
    ) -> None:
        self.region, self.layout, self.table, self.editor = region, layout, table, editor
        members = set(region.nodes)

        def crosses(node: NodeOp, is_incoming: bool) -> bool:
            found = offers.get(node, ())
            return any(side == is_incoming and other.key == layout.key for side, other in found)

        self.links: dict[int, Link] = {}
        for value in region.values():
            source = producer(value)
            link = self.links[id(value)] = Link(value, source if source in members else None)
            link.incoming = source if crosses(source, True) else None
            link.is_needed_here = is_returned(value)
            for user, operand in consumers(value):
                if user in members:
                    link.inside.append((user, operand))
                elif operand == 0 and crosses(user, False):
                    link.outgoing.append(user)
                else:
                    link.is_needed_here = True

    def choose(self) -> Choice | str:
        nodes, reason = self.region.nodes, "no other layout saves bytes"
        fixed = [Charge(FORBIDDEN, [node], True) for node in nodes if not self._can_move(node)]
        if crops(self.layout.steps):
            # Packing again gives zeros, so padding that held anything else must not be needed.
            for node, padding in self._paddings(nodes, is_moved=False).items():
                link = self.links[id(node.outputs[0])]
                if not is_zero(padding):
                    fixed.append(self._charge(link, FORBIDDEN, on_move=False))
        fixed += [charge for node in nodes for charge in self._broadcast_charges(node)]
        everything = set(nodes)
        for _ in range(_MAX_ROUNDS):
            charges = [*fixed, *(c for link in self.links.values() for c in self._charges(link))]
            is_free = not any(charge.is_due(everything) for charge in charges)
            moved = nodes if is_free else cheapest_moves(nodes, charges)
            dirty = self._dirty_links(moved)
            if not dirty:
                saving = self._saving(set(moved), charges) if moved else 0
                choice = Choice(self.region, self.layout, self.links, moved, saving)
                return choice if saving > 0 else reason
            reason = f"in {self.layout.there.layout}, the padding would not stay zero"
            for link in dirty:  # Its conversions stay, to clear the padding.
                link.outgoing, link.is_needed_here = [], True
        return reason

    def _can_move(self, node: NodeOp) -> bool:
        layout = self.layout
        types = [node.outputs[0].type, *map(node.input_type, range(len(node.inputs)))]
        if not all(has_numpy_dtype(type.dtype) and type.dtype.bits for type in types):
            return False
        is_plain = {layout.here.layout, layout.there.layout} <= PLAIN_LAYOUTS
        # Blocks of 8-bit elements are twice as wide.
        if not is_plain and {t.dtype.bits == 8 for t in (*types, layout.here)} == {True, False}:
            return False
        is_integer = numpy_dtype(types[0].dtype).kind in "iu"
        if pads(layout.steps) and is_integer and node.kind in _DIVISIONS:
            return False
        for operand, view in enumerate(types[1:]):
            if view.size == 1:
                continue
            if constant_input(node, operand, self.editor) is not None:
                if not can_repack(node, operand, layout):
                    return False
            elif not self.region.is_full(node, operand):
                small = broadcast_types(node, operand, layout)
                if small is None or not self.table.converts(*small):
                    return False
        return True

    def _broadcast_charges(self, node: NodeOp) -> list[Charge]:
        operands = [i for i in range(len(node.inputs)) if not self.region.is_full(node, i)]
        return [
            Charge(moved_bytes(*small), [node], True)
            for operand in operands
            if node.input_type(operand).size != 1
            and constant_input(node, operand, self.editor) is None
            and (small := broadcast_types(node, operand, self.layout)) is not None
        ]

    def _charge(self, link: Link, cost: int, on_move: bool) -> Charge:
        is_forced = bool(link.outgoing) if on_move else link.is_needed_here
        return Charge(cost, [node for node, _ in link.inside], on_move, link.owner, is_forced)

    def _price(self, source: TensorType, target: TensorType, exists: object) -> int:
        return (
            moved_bytes(source, target)
            if exists or self.table.converts(source, target)
            else FORBIDDEN
        )

    def _charges(self, link: Link) -> list[Charge]:
        here, there = self.layout.types_like(link.value.type)
        forth = self._charge(link, self._price(here, there, link.outgoing), on_move=True)
        back = self._charge(link, self._price(there, here, link.incoming), on_move=False)
        if link.owner is not None:
            return [forth, back]
        if link.incoming is not None:
            # What converts it back again is not the region's to remove.
            return [back._replace(is_forced=back.is_forced or bool(link.outgoing))]
        is_constant = constant_input(*link.inside[0], self.editor) is not None
        return [] if is_constant else [forth]

    def _saving(self, moved: Collection[NodeOp], charges: list[Charge]) -> int:
        """What a move saves. Neither the bytes read nor the bytes written may grow."""
        if any(c.cost == FORBIDDEN and c.is_due(moved) and not c.is_due(()) for c in charges):
            return 0
        change = {True: 0, False: 0}
        for charge in charges:
            if charge.cost != FORBIDDEN:
                change[charge.on_move] += charge.cost * (charge.is_due(moved) - charge.is_due(()))
        sizes = self.layout.here.size or 0, self.layout.there.size or 0
        # A conversion there reads the first size and writes the second; one back, the reverse.
        growths = [change[True] * a + change[False] * b for a, b in (sizes, sizes[::-1])]
        return -sum(change.values()) if max(growths) <= 0 else 0

    def _dirty_links(self, moved: list[NodeOp]) -> list[Link]:
        """Where a conversion would go whose users got zeros in the padding, and would no more."""
        if not pads(self.layout.steps):
            return []
        paddings = self._paddings(moved, is_moved=True)
        links = [self.links[id(node.outputs[0])] for node in moved if not is_zero(paddings[node])]
        return [link for link in links if link.outgoing]

    def _paddings(self, nodes: list[NodeOp], is_moved: bool) -> dict[NodeOp, Padding]:
        """The padding of these nodes' outputs, in the other layout or as they are."""
        found: dict[NodeOp, Padding] = {}
        for node in nodes:
            inputs = [
                found[producer(value)]
                if producer(value) in found
                else self._given_padding(node, operand, is_moved)
                for operand, value in enumerate(node.inputs)
            ]
            found[node] = output_padding(node, inputs)
        return found

    def _given_padding(self, node: NodeOp, operand: int, is_moved: bool) -> Padding:
        view, link = node.input_type(operand), self.links.get(id(node.inputs[operand]))
        if not has_numpy_dtype(view.dtype):
            return Unknown.ANY
        zero = np.zeros((), numpy_dtype(view.dtype))
        if view.size == 1:
            scalar = constant_input(node, operand, self.editor)
            return Unknown.ANY if scalar is None else scalar.reshape(())
        if not is_moved:
            return zero if link and link.incoming else Unknown.ANY
        if link is None or link.incoming is None:
            return zero  # It is repacked or converted.
        packing = steps_of(producer(link.incoming.inputs[0]))
        is_fresh = packing is not None and normal_form(packing) == self.layout.key
        return zero if is_fresh else Unknown.FINITE
