"""Write what shape inference finds into the types."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.utils.exceptions import PassFailedException

from ...dialects.analysis.shapes import Shapes
from ...dialects.definitions.facts import Facts
from ...dialects.ir import wiring
from ...dialects.ir.graph import GraphOp, all_nodes_in
from ...dialects.ir.layouts import is_plain
from ...dialects.ir.node import NodeOp, Tensor
from ...dialects.ir.ports import Port, PortsAttr
from ...dialects.ir.types import TensorType
from ...dialects.origins import logical_type, with_logical_type
from ..rewriting import stale
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass

_Signature = tuple[PortsAttr, list[TensorType]]


@dataclass(frozen=True)
class InferShapes(GraphPass):
    """Fill in the dims and element types that the graph leaves open, in its subgraphs too.

        x: {n}x3xf32 -> ConcatD(x, x) : *xundefined    =>    ConcatD(x, x) : {"2*n"}x3xf32

    A declared name stays unless a number replaces it. A packed tensor gets its origin.
    """

    name = "infer-shapes"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        if graph.owner is None:
            shapes = Shapes(graph)
            expect_no_failure(shapes)
            ports = {node: node.ports for node in all_nodes_in(graph)}
            for node in write_types(graph, shapes):
                types = ", ".join(str(value.type) for value in node.outputs)
                self.remark(node, f"now gives {types}")
                editor.notify_retyped(node)
            for node, earlier in ports.items():
                if node.ports is not earlier and node.ports != earlier:
                    editor.notify_changed(node)


def awaits_inference(graph: GraphOp) -> bool:
    """Whether it is fresh from GE's parser, which gives no computed tensor a type."""
    return any(port.had_placeholder for node in graph.nodes() for port in node.output_ports)


def expect_no_failure(shapes: Shapes) -> None:
    if shapes.failure is not None:
        node, cause = shapes.failure
        raise PassFailedException(f"{node.describe()}: {node.kind} cannot take its inputs: {cause}")


def write_types(graph: GraphOp, shapes: Shapes) -> list[NodeOp]:
    """Returns the nodes that got other output types."""
    nodes = all_nodes_in(graph)
    signatures: dict[object, tuple[_Signature, object]] = {}
    found: list[_Signature] = []
    for node in nodes:
        # Equal nodes share their ports, and the writers and the printer rely on that for speed.
        values = (*node.inputs, *node.outputs)
        parts = node.ports, *map(shapes.facts, values), *map(wiring.type_of, values)
        if (key := tuple(map(id, parts))) not in signatures:
            signatures[key] = (_ports(node, shapes), _types(node.outputs, shapes)), parts
        found.append(signatures[key][0])
    retyped: list[NodeOp] = []
    for node, (ports, types) in zip(nodes, found, strict=True):
        node.ports_attr = ports
        if types != [*map(wiring.type_of, node.outputs)]:
            retyped.append(node)
            for value, type in zip(node.outputs, types, strict=True):
                wiring.set_type(value, type)
    return retyped


def _types(values: Sequence[Tensor], shapes: Shapes) -> list[TensorType]:
    return [_declarable(shapes.facts(value), value.type) for value in values]


def _declarable(facts: Facts, declared: TensorType) -> TensorType:
    found = facts.type
    if not declared.dim_names or found.dims is None:
        return found
    dims = zip(facts.dims, found.dims, declared.dim_names, strict=True)
    return found.replace([dim if isinstance(dim, int) else name or own for dim, own, name in dims])


def _ports(node: NodeOp, shapes: Shapes) -> PortsAttr:
    inputs = list(node.input_ports)
    for operand, (index, value) in enumerate(zip(node.ports.connected, node.inputs, strict=True)):
        port, seen = inputs[index], shapes.input_facts(node, operand)
        if port.type is not None:
            view = _declarable(seen, port.type)
            port = port._replace(type=None if view.is_like(shapes.facts(value).type) else view)
        inputs[index] = _with_origin(port, seen)
    pairs = zip(node.output_ports, node.outputs, strict=True)
    outputs = [_with_origin(port, shapes.facts(value)) for port, value in pairs]
    inputs, outputs = ([*map(stale.for_inferred_type, side)] for side in (inputs, outputs))
    is_same = (tuple(inputs), tuple(outputs)) == node.ports.data
    return node.ports if is_same else PortsAttr.of(inputs, outputs)


def _with_origin(port: Port, known: Facts) -> Port:
    """A port whose origin says all that is known. A plain tensor needs none, if it has none."""
    type, logical = known.type, (known.logical or known).type
    declared = logical_type(type, port)
    if declared is type or logical.shape is None or not is_plain(logical.layout):
        return port
    if declared is not None and declared.shape == logical.shape:
        return port
    layout = declared.layout if declared and known.logical is None else logical.layout
    return with_logical_type(stale.for_new_type(port), logical.replace(layout=layout))
