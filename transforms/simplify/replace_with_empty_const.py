"""Replace nodes that give only empty tensors by constants."""

from dataclasses import dataclass
from itertools import count

from ...dialects.definitions import definition_of
from ...dialects.definitions.traits import Role, Trait
from ...dialects.ir.attributes import Dense, DenseAttr, Descriptor
from ...dialects.ir.declared import new_node
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp, Tensor, is_returned, producer
from ...dialects.ir.ports import Entries, MetaAttr, Port, PortsAttr
from ...dialects.ir.types import TensorType
from ...dialects.ir.wiring import item_of, type_of
from ...dialects.support.identity_cache import cached_by_identity
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from ..rewriting.inherited_order import InheritedOrder
from ..rewriting.streams import stream_label_of


@dataclass(frozen=True)
class ReplaceWithEmptyConst(GraphPass):
    """Give the users of a node whose outputs are all empty a Const instead.

        x -> Slice: 0x4xf32 -> use    =>    Const: 0x4xf32 -> use

    The Const stays behind each branch, loop entry and effect that the node followed. A node that is
    not known to be pure stays as well, and the Const runs after it. It leaves constants, inputs,
    variables, writes, stack ops, control flow, anchors, Hcom ops, end nodes, outputs with unknown
    dims, and nodes with subgraphs or `_do_not_constant_folding`.
    """

    name = "replace-with-empty-const"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        names = (f"dynamic_const_{number}" for number in count())
        order = InheritedOrder(editor)
        constants: list[NodeOp] = []
        for node in graph.nodes():
            first = type_of(item_of(node.results, 0))
            may_be_empty = type(first) is TensorType and 0 in (first.data.shape or ())
            if not may_be_empty or node.role is Role.CONSTANT:
                continue
            # GE's pass goes by the declared result, even where inputs are left out.
            is_pure = node.is_pure or _is_pure_op_without_inputs(node)
            if reason := _why_not(node, editor) or (None if is_pure else node.misfit):
                self.decline(node, reason)
                continue
            used = [output for output in node.outputs if output.first_use is not None]
            after = order.before(node) if is_pure and used else [node]
            shared: dict[object, NodeOp] = {}
            for output in used:
                # A Const can hold the name of one output of the graph.
                own = output.index if is_returned(output) else None
                key = output.type, node.output_ports[output.index].attrs, own
                if key not in shared:
                    constant = _empty_const(next(names), output, after)
                    shared[key] = editor.insert(constant, node)
                    self.remark(node, f"its users now read {quote(shared[key].node_name)}")
                editor.replace_uses(output, shared[key].outputs[0])
            constants += shared.values()
            if is_pure:
                self.remark(node, "removed")
                editor.remove(node)
        for constant in reversed(constants):  # In a chain of empty nodes, only the last is needed.
            if not constant.is_used:
                editor.erase(constant)


def _is_pure_op_without_inputs(node: NodeOp) -> bool:
    """A node that lacks one cannot run, so its declared types are all that tells what it gives."""
    definition = definition_of(node.op_type)
    if definition is None or Trait.PURE not in definition.traits or not node.is_genuine:
        return False
    required = sum(port.kind == "required" for port in definition.signature.inputs)
    return len(node.input_ports) < required


def _why_not(node: NodeOp, editor: GraphEditor) -> str | None:
    sizes = {output.type.size for output in node.outputs}
    if None in sizes:
        return "an output has unknown dims"
    if sizes != {0}:
        return "not all its outputs are empty"
    if node.role or node.forwards_ref or node.kind.startswith("Hcom") or node.regions:
        return f"a {node.kind} does more than compute its outputs"
    if node.ports.touches_variable or node.written_operands():
        return "it writes a variable"
    if "_do_not_constant_folding" in node.attributes:
        return "it is marked _do_not_constant_folding"
    if editor.is_end(node):
        return "it is an output of the graph"
    if _only_stands_for_branch(node):
        return "other nodes wait for its branch through it"
    return None


def _only_stands_for_branch(node: NodeOp) -> bool:
    """Removing such a node would only put another Identity behind the Switch."""
    return (
        node.only_forwards
        and node.outputs[0].first_use is None
        and node.token.first_use is not None
        and any(producer(value).role is Role.SWITCH for value in node.inputs)
    )


def _empty_const(name: str, output: Tensor, after: list[NodeOp]) -> NodeOp:
    node = producer(output)
    port = node.output_ports[output.index]
    value, ports = _value_and_ports(output.type, port.attrs, port.meta)
    return new_node(
        "Const",
        name,
        output_types=[output.type],
        after=[other.token for other in after],
        attributes={"value": value, **stream_label_of(node)},
        ports=ports,
    )


@cached_by_identity  # The writers encode what nodes share only once.
def _value_and_ports(
    type: TensorType, attrs: Entries, meta: MetaAttr | None
) -> tuple[DenseAttr, PortsAttr]:
    value = DenseAttr(Dense(Descriptor(type, Port(meta=meta)), b""))
    return value, PortsAttr.of([], [Port("y", None, attrs, meta)])
