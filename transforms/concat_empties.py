"""Drop the operands of a Concat that add nothing."""

from dataclasses import dataclass

from ..dialects.builder import new_node
from ..dialects.graph import GraphOp
from ..dialects.literals import to_attribute
from ..dialects.node import NodeOp, producer
from ..dialects.ops import GenericOp
from ..dialects.ports import PortsAttr
from . import stale
from .editor import GraphEditor
from .graph_pass import GraphPass
from .order_that_matters import OrderThatMatters

# Which operands are joined. The other one is the axis.
_JOINED = {
    "ConcatD": slice(None),
    "ConcatV2D": slice(None),
    "Concat": slice(1, None),
    "ConcatV2": slice(None, -1),
}


@dataclass(frozen=True)
class DropEmptyConcatOperands(GraphPass):
    """Remove the empty operands of a Concat. With one operand left, it becomes an Identity.

    Concat(a: 2x4, b: 0x4, c: 3x4)    =>    Concat(a, c)
    """

    name = "drop-empty-concat-operands"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        order = OrderThatMatters(editor)
        for node in graph.nodes():
            if type(node) is not GenericOp or node.kind not in _JOINED or node.parent is None:
                continue
            operands = range(len(node.inputs))
            joined = operands[_JOINED[node.kind]]
            empty = {operand for operand in joined if node.input_type(operand).size == 0}
            if not empty:
                continue
            types = [*map(node.input_type, joined), *(output.type for output in node.outputs)]
            if not node.is_pure or len(node.outputs) != 1 or len(node.input_ports) > len(operands):
                self.decline(node, "it is not a plain op")
            elif any(type.size is None for type in types):
                self.decline(node, "a shape is unknown")
            elif not types[-1].size or len(empty) == len(joined):
                self.decline(node, "its output is empty")
            elif editor.is_mutable(node.outputs[0]):
                self.decline(node, "its output is written in place")
            else:
                self.remark(node, f"dropped {len(empty)} empty operands")
                left = [operand for operand in joined if operand not in empty]
                kept = left if len(left) == 1 else [i for i in operands if i not in empty]
                editor.replace(node, _with_operands(node, kept, len(left), order))


def _with_operands(node: NodeOp, kept: list[int], count: int, order: OrderThatMatters) -> NodeOp:
    inputs = node.inputs
    dropped = [inputs[operand] for operand in sorted(set(range(len(inputs))) - set(kept))]
    sources = {producer(inputs[operand]) for operand in kept}
    after = [other.token for other in order.before(node, dropped) if other not in sources]
    ports = [node.input_ports[operand] for operand in kept]
    if count == 1:
        op_type, attributes, names = "Identity", {}, ["x"]
    else:
        op_type, attributes = node.kind, {**node.attributes, "N": to_attribute(count)}
        numbers = iter(range(count))
        joined = set(range(len(inputs))[_JOINED[node.kind]])
        names = [
            f"x{next(numbers)}" if port.name and operand in joined else port.name
            for operand, port in zip(kept, ports, strict=True)
        ]
    ports = [port._replace(name=name) for port, name in zip(ports, names, strict=True)]
    new = new_node(
        op_type,
        node.node_name,
        [inputs[operand] for operand in kept],
        [node.outputs[0].type],
        after=after,
        attributes=attributes,
        ports=PortsAttr.of(ports, node.output_ports),
    )
    if count > 1 and node.meta is not None:
        new.meta = node.meta
        stale.forget_kernel(new)
    return new
