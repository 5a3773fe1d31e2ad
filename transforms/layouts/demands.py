"""The layouts that a cluster's conversions offer, and who needs each tensor in which."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ...dialects.analysis.conversions import Movement, normal_form, squeezed, steps_of
from ...dialects.ir.declared import TransDataOp
from ...dialects.ir.layouts import Shape, conversion_steps, inverse, perm_between
from ...dialects.ir.node import NodeOp, Tensor, consumers, is_returned, producer
from ...dialects.ir.types import TensorType
from ..rewriting.editor import GraphEditor, is_cheap_to_copy
from ..rewriting.views import has_plain_layout
from .clusters import LayoutCluster, is_free_to_convert


class Layout(NamedTuple):
    """Another way to store a cluster's tensors."""

    current: TensorType
    """A tensor of the cluster, with the unit dims that the conversion gives it."""
    proposed: TensorType
    """The same tensor at the far side of the conversion."""
    steps: Movement
    perm: Shape | None
    """The transpose between the two, if the names of the two layouts do not imply it."""

    @property
    def key(self) -> Movement | str:
        """Equal for layouts that store the same bytes. Those that move nothing go by name."""
        return normal_form(self.steps) or self.proposed.layout

    @property
    def name(self) -> str:
        return self.proposed.layout if self.perm is None else f"axis order {list(self.perm)}"

    def types_like(self, type: TensorType) -> tuple[TensorType, TensorType]:
        return self.current.replace(dtype=type.dtype), self.proposed.replace(dtype=type.dtype)


class Crossing(NamedTuple):
    """A conversion at the edge of a cluster, which a move could remove."""

    node: NodeOp
    is_incoming: bool
    layout: Layout


@dataclass(slots=True)
class Demand:
    """A full-size tensor of the cluster, and who needs it in which layout."""

    value: Tensor
    owner: NodeOp | None
    """The node of the cluster that gives it."""
    incoming: NodeOp | None
    """The conversion from the other layout that gives it."""
    is_needed_as_it_is: bool
    """Whether something outside the cluster takes it as it is."""
    inside: list[tuple[NodeOp, int]] = field(default_factory=lambda: [])
    outgoing: list[NodeOp] = field(default_factory=lambda: [])
    """Its conversions to the other layout."""


Demands = dict[Tensor, Demand]


def find_crossings(cluster: LayoutCluster, editor: GraphEditor) -> list[Crossing]:
    values, members = cluster.values(), set(cluster.nodes)
    ends = [(producer(value), True) for value in values]
    ends += [(user, False) for v in values for user, i in consumers(v) if i == 0]
    return [
        Crossing(node, is_incoming, layout)
        for node, is_incoming in ends
        if node not in members
        and (layout := _layout_across(node, is_incoming, editor)) is not None
        and squeezed(layout.current.shape) == cluster.shape
        # A transpose from the cluster back into it has no far side.
        and (node.inputs[0] if is_incoming else node.outputs[0]) not in values
    ]


def _layout_across(node: NodeOp, is_incoming: bool, editor: GraphEditor) -> Layout | None:
    """The layout at the far side of a conversion that could be removed."""
    steps = steps_of(node)
    if steps is None or not is_free_to_convert(node, editor):
        return None
    if node.control_inputs and not _can_keep_order(node, is_incoming):
        return None
    source, target, given = node.input_type(0), node.outputs[0].type, node.inputs[0].type
    if (source.size, source.dtype) != (given.size, given.dtype):
        return None
    if type(node) is TransDataOp:
        if node.groups > 1 or conversion_steps(target, source) is None:
            return None
        is_implied = True
    else:
        waits_for_perm = any(producer(value).all_inputs for value in node.inputs[1:])
        if waits_for_perm or not (has_plain_layout(source) and has_plain_layout(target)):
            return None
        is_implied = steps[0].perm == perm_between(source.layout, target.layout)
    if is_incoming:
        source, target, steps = target, source, inverse(steps)
    return Layout(source, target, steps, None if is_implied else steps[0].perm)


def _can_keep_order(conversion: NodeOp, is_incoming: bool) -> bool:
    if is_incoming:  # The nodes that bypass it inherit its control inputs.
        users = len(consumers(conversion.outputs[0]))
        return is_cheap_to_copy(len(conversion.control_inputs), users)
    # Another reader of its input might read its output instead, and so wait for more than it did.
    return conversion.inputs[0].has_one_use()


def find_demands(cluster: LayoutCluster, crossings: list[Crossing]) -> Demands:
    """The cluster's tensors, given its conversions from and to one layout."""
    members, crossing = set(cluster.nodes), {each.node for each in crossings}
    demands: Demands = {}
    for value in cluster.values():
        source = producer(value)
        owner = source if source in members else None
        incoming = source if source in crossing else None
        demand = demands[value] = Demand(value, owner, incoming, is_returned(value))
        for user, operand in consumers(value):
            if user in members:
                demand.inside.append((user, operand))
            elif operand == 0 and user in crossing:
                demand.outgoing.append(user)
            else:
                demand.is_needed_as_it_is = True
    return demands
