"""Which nodes of a cluster move, and to which layout."""

from __future__ import annotations

from typing import NamedTuple

from ...dialects.analysis.conversions import crops, pads
from ...dialects.ir.node import NodeOp
from ...dialects.targets.conversions import DeviceKernels
from ..rewriting.convert import moved_bytes
from ..rewriting.cut import FORBIDDEN, Charge, cheapest_moves
from ..rewriting.editor import GraphEditor
from ..rewriting.views import has_plain_layout
from .clusters import LayoutCluster
from .demands import Crossing, Demands, Layout, find_crossings, find_demands
from .padding import dirty_after_move, dirty_now
from .pricing import Pricing, charge_to_current, growth

# These two keep the time for a cluster linear.
_MAX_LAYOUTS = 4
_MAX_CUTS = 8


class Choice(NamedTuple):
    layout: Layout
    demands: Demands
    moved: list[NodeOp]
    saving: int


def best_choice(
    cluster: LayoutCluster, table: DeviceKernels, editor: GraphEditor
) -> Choice | str | None:
    """The move that saves most, or why none saves anything. None if there is no conversion."""
    offers: dict[object, list[Crossing]] = {}
    for crossing in find_crossings(cluster, editor):
        offers.setdefault(_offer_key(crossing.layout, editor), []).append(crossing)
    heaviest = sorted(offers.values(), key=_weight, reverse=True)[:_MAX_LAYOUTS]
    choices = [_choose(cluster, crossings, table, editor) for crossings in heaviest]
    if found := [choice for choice in choices if isinstance(choice, Choice)]:
        return max(found, key=lambda choice: choice.saving)
    return choices[0] if choices else None


def _offer_key(layout: Layout, editor: GraphEditor) -> object:
    """Without views, equal bytes are not enough: no Reshape may give or take a packed tensor."""
    if editor.allows_views:
        return layout.key
    packed = [
        (t.shape, t.layout) for t in (layout.current, layout.proposed) if not has_plain_layout(t)
    ]
    return layout.key, *packed


def _weight(crossings: list[Crossing]) -> int:
    return sum(moved_bytes(each.layout.current, each.layout.proposed) for each in crossings)


def _choose(
    cluster: LayoutCluster, crossings: list[Crossing], table: DeviceKernels, editor: GraphEditor
) -> Choice | str:
    # An outgoing conversion's type is best: its users then need no view.
    layout = min(crossings, key=lambda crossing: crossing.is_incoming).layout
    nodes, demands = cluster.nodes, find_demands(cluster, crossings)
    pricing, reason = Pricing(layout, table, editor), "no other layout saves bytes"
    forbidden = [Charge(FORBIDDEN, [node], True) for node in nodes if not pricing.can_move(node)]
    if crops(layout.steps):
        # Packing again gives zeros, so padding that holds anything else must not be needed.
        forbidden += [
            charge_to_current(demand, FORBIDDEN) for demand in dirty_now(nodes, demands, editor)
        ]
    broadcasts, everything = pricing.of_broadcasts(nodes), set(nodes)
    for _ in range(_MAX_CUTS):
        conversions = [
            *broadcasts,
            *(c for demand in demands.values() for c in pricing.of_demand(demand)),
        ]
        charges = [*forbidden, *(conversion.charge for conversion in conversions)]
        is_free = not any(charge.is_due(everything) for charge in charges)
        moved = nodes if is_free else cheapest_moves(nodes, charges)
        dirty = dirty_after_move(moved, demands, layout, editor) if pads(layout.steps) else []
        if exposed := [demand for demand in dirty if demand.outgoing]:
            reason = f"in {layout.name}, the padding would not stay zero"
            for demand in exposed:  # Its conversions stay, to clear the padding.
                demand.outgoing, demand.is_needed_as_it_is = [], True
            continue
        added = growth(conversions, set(moved))
        saving = -added.bytes_read - added.bytes_written
        if saving <= 0:
            return reason
        if max(added) > 0:
            return f"{layout.name} needs more conversions, or more bytes read or written"
        return Choice(layout, demands, moved, saving)
    return reason
