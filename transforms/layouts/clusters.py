"""Connected elementwise nodes."""

from __future__ import annotations

from dataclasses import dataclass

from ...dialects.analysis.conversions import squeezed
from ...dialects.analysis.order import producers_first, reachable
from ...dialects.definitions.traits import Trait
from ...dialects.ir.declared import GenericOp
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.layouts import Shape
from ...dialects.ir.literals import as_text
from ...dialects.ir.node import NodeOp, Tensor, is_returned
from ...dialects.ops.channels import channel_position
from ...interpreters import kernels
from ..rewriting.editor import GraphEditor
from ..rewriting.views import has_plain_layout


@dataclass
class LayoutCluster:
    nodes: list[NodeOp]
    """Producers first."""
    shape: Shape
    """The shape of all their outputs, without unit dims."""

    def values(self) -> dict[Tensor, None]:
        """The full-size inputs and outputs, in order. Another cluster's move may change them."""
        return dict.fromkeys(value for node in self.nodes for value in _full_values(node))


def is_full(node: NodeOp, operand: int) -> bool:
    """Whether an operand is as large as the output. Any other is broadcast."""
    return node.input_type(operand).size == node.outputs[0].type.size


def _full_values(node: NodeOp) -> list[Tensor]:
    output = node.outputs[0]
    return [value for value in (*node.inputs, output) if value.type.size == output.type.size]


def operand_shape(node: NodeOp, operand: int) -> Shape:
    """The shape with which an operand broadcasts, at the rank of the output."""
    shape, rank = node.input_type(operand).shape or (), len(node.outputs[0].type.shape or ())
    if operand == 1 and node.kind == "BiasAdd":
        # While its cluster moves, the node does not fit its definition.
        axis = channel_position(as_text(node.attributes.get("data_format")))
        shape += (1,) * (rank - 2 if axis == 1 else 0)
    return (1,) * (rank - len(shape)) + shape


def is_free_to_convert(node: NodeOp, editor: GraphEditor) -> bool:
    """Whether a node's output may change its type, and its inputs be read at another time."""
    output = node.outputs[0]
    if not node.is_pure or output.first_use is None:
        return False
    return not any(map(editor.is_mutable, (*node.inputs, output)))


def _is_elementwise(node: NodeOp) -> bool:
    if node.kind != "BiasAdd":
        return node.has(Trait.ELEMENTWISE)
    if node.fit is None or len(node.input_type(1).shape or ()) != 1:
        return False
    return has_plain_layout(node.input_type(0)) and len(node.input_type(0).shape or ()) >= 2


def _is_movable(node: NodeOp, editor: GraphEditor) -> bool:
    if type(node) is not GenericOp or not _is_elementwise(node):
        return False
    if len(node.outputs) != 1 or not node.inputs or not kernels.has_kernel(node):
        return False
    output = node.outputs[0].type
    if (output.size or 0) <= 1:
        return False
    for operand, value in enumerate(node.inputs):
        view = node.input_type(operand)
        if view is value.type and view.shape == output.shape:
            continue
        if not view.size or (view.size, view.dtype) != (value.type.size, value.type.dtype):
            return False
        own, full = operand_shape(node, operand), output.shape or ()
        if len(own) != len(full) or any(a not in (1, b) for a, b in zip(own, full, strict=True)):
            return False
    # The mark of a subgraph's result belongs on the node that `ge.return` reads.
    is_marked_result = bool(node.output_ports[0].attrs) and is_returned(node.outputs[0])
    return not is_marked_result and is_free_to_convert(node, editor)


def find_clusters(graph: GraphOp, editor: GraphEditor) -> list[LayoutCluster]:
    """Nodes of one shape are connected if one feeds the other, or if they share a full input."""
    movable = producers_first(node for node in graph.nodes() if _is_movable(node, editor))
    shapes = {node: squeezed(node.outputs[0].type.shape) for node in movable}
    touched = {node: [(v, shapes[node]) for v in _full_values(node)] for node in movable}
    sharing: dict[tuple[Tensor, Shape], list[NodeOp]] = {}
    for node, keys in touched.items():
        for key in keys:
            sharing.setdefault(key, []).append(node)

    def neighbours(node: NodeOp) -> list[NodeOp]:
        return [other for key in touched[node] for other in sharing.pop(key, ())]

    clusters: list[LayoutCluster] = []
    cluster_of: dict[NodeOp, LayoutCluster] = {}
    for node in movable:
        if node not in cluster_of:
            clusters.append(LayoutCluster([], shapes[node]))
            cluster_of.update(dict.fromkeys(reachable([node], neighbours), clusters[-1]))
        cluster_of[node].nodes.append(node)
    return clusters
