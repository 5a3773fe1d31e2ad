"""Connected elementwise nodes, and the layouts that their conversions offer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ...dialects import op_facts
from ...dialects.conversions import Movement, inverse, normal_form, squeezed, steps_of
from ...dialects.graph import GraphOp
from ...dialects.layouts import conversion_steps, perm_between
from ...dialects.node import NodeOp, Tensor, consumers, producer
from ...dialects.ops import GenericOp, TransDataOp
from ...dialects.topology import reachable, topological_order
from ...dialects.types import TensorType
from ...dialects.wiring import uses_of
from ...interpreters import kernels
from ..editor import GraphEditor


class Layout(NamedTuple):
    """Another way to store a region's tensors."""

    here: TensorType
    """A tensor of the region, with the unit dims that the conversion gives it."""
    there: TensorType
    steps: Movement

    @property
    def key(self) -> Movement:
        return normal_form(self.steps)

    def types_like(self, type: TensorType) -> tuple[TensorType, TensorType]:
        return self.here.but(dtype=type.dtype), self.there.but(dtype=type.dtype)


@dataclass
class Region:
    nodes: list[NodeOp]
    """Producers first."""
    shape: tuple[int, ...]
    """The shape of all their outputs, without unit dims."""

    def is_full(self, node: NodeOp, operand: int) -> bool:
        """Whether an operand is as large as the output. Any other is broadcast."""
        return node.input_type(operand).size == node.outputs[0].type.size

    def values(self) -> list[Tensor]:
        """The full-size inputs and outputs."""
        inputs = [v for n in self.nodes for i, v in enumerate(n.inputs) if self.is_full(n, i)]
        return list({id(v): v for v in (*inputs, *(n.outputs[0] for n in self.nodes))}.values())


def is_returned(value: Tensor) -> bool:
    return len(consumers(value)) < len(uses_of(value))


def _is_steady(node: NodeOp, editor: GraphEditor) -> bool:
    """Whether a node's output may change its type, and its inputs be read at another time."""
    output = node.outputs[0]
    if not node.is_pure or output.first_use is None or is_returned(output):
        return False
    return not any(map(editor.is_mutable, (*node.inputs, output)))


def _is_movable(node: NodeOp, editor: GraphEditor) -> bool:
    if type(node) is not GenericOp or node.kind not in op_facts.ELEMENTWISE:
        return False
    if len(node.outputs) != 1 or not node.inputs or not kernels.has_kernel(node):
        return False
    shape = node.outputs[0].type.shape or ()
    for operand, value in enumerate(node.inputs):
        view = node.input_type(operand)
        dims = zip(reversed(view.shape or ()), reversed(shape), strict=False)
        fits = len(view.shape or ()) <= len(shape) and all(a in (1, b) for a, b in dims)
        if (
            not view.size
            or not fits
            or (view.size, view.dtype) != (value.type.size, value.type.dtype)
        ):
            return False
    return (node.outputs[0].type.size or 0) > 1 and _is_steady(node, editor)


def find_regions(graph: GraphOp, editor: GraphEditor) -> Iterator[Region]:
    """Nodes of one shape are connected if one feeds the other, or if they share a full input."""
    movable = [node for node in topological_order(graph.nodes()) if _is_movable(node, editor)]
    positions = {node: position for position, node in enumerate(movable)}
    sharing: dict[tuple[int, tuple[int, ...]], list[NodeOp]] = {}
    touched: dict[NodeOp, list[tuple[int, tuple[int, ...]]]] = {}
    for node in movable:
        alone = Region([node], squeezed(node.outputs[0].type.shape))
        touched[node] = [(id(value), alone.shape) for value in alone.values()]
        for key in touched[node]:
            sharing.setdefault(key, []).append(node)

    def neighbours(node: NodeOp) -> list[NodeOp]:
        return [other for key in touched[node] for other in sharing.pop(key, ())]

    placed: set[NodeOp] = set()
    for node in movable:
        if node not in placed:
            members = reachable([node], neighbours)
            placed.update(members)
            shape = squeezed(node.outputs[0].type.shape)
            yield Region(sorted(members, key=positions.__getitem__), shape)


def layout_across(
    node: NodeOp, is_incoming: bool, region: Region, editor: GraphEditor
) -> Layout | None:
    """The layout at the far side of a conversion that could be removed."""
    steps = steps_of(node)
    if steps is None or node.control_inputs or not _is_steady(node, editor):
        return None
    source, target = node.input_type(0), node.outputs[0].type
    if type(node) is not TransDataOp:
        has_plain_perm = all(not producer(value).all_inputs for value in node.inputs[1:])
        if not has_plain_perm or steps[0].perm != perm_between(source.layout, target.layout):
            return None
    elif node.groups > 1 or conversion_steps(target, source) is None:
        return None
    if (source.size, source.dtype) != (node.inputs[0].type.size, node.inputs[0].type.dtype):
        return None
    layout = (
        Layout(target, source, inverse(steps)) if is_incoming else Layout(source, target, steps)
    )
    return layout if squeezed(layout.here.shape) == region.shape and layout.key else None
