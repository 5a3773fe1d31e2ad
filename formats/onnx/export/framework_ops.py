"""FrameworkOps from ONNX are written back as they came."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, cast

from ....dialects.definitions import Expr
from ....dialects.frameworks.onnx_conventions import CAPTURED_INPUTS, SUBGRAPH_ATTRIBUTES, OnnxKind
from ....dialects.frameworks.onnx_package import defs
from ....dialects.frameworks.onnx_protos import to_node_proto
from ....dialects.ir.graph import inputs_of
from ....dialects.ir.literals import as_int, to_python
from ....dialects.ir.node import NodeOp
from ..ge_parser.plugins import plain_value
from ..signatures import signature_of
from .drafts import DraftGraph, DraftNode, DraftValue, Port
from .emitter import GraphWalker, leaf, require
from .respellings import RESPELLINGS
from .schemas import schema_of


def write_framework_op(
    walker: GraphWalker, node: NodeOp, kind: OnnxKind, operands: Sequence[Expr]
) -> list[Expr]:
    out = walker.out
    out.is_ascend_quantized |= kind.op_type == "AscendQuant"
    if kind.is_standard:
        opsets, respell = RESPELLINGS.get(kind.op_type, ((), None))
        if out.target and respell and kind.opset in opsets:
            return _respelled(walker, node, kind, operands, respell)
        lacks_op = signature_of(kind) and not defs.has(kind.op_type, out.opset)
        require(not (out.target and lacks_op), f"GE's parser has no {kind.op_type}")
        is_same = _means_the_same(kind.op_type, kind.opset, out.opset)
        require(
            is_same, f"{kind.op_type} is not the same op at opsets {kind.opset} and {out.opset}"
        )
    else:
        other = walker.domains.setdefault(kind.domain, kind.opset)
        require(other == kind.opset, f"another node needs opset {other} of {kind.domain}")
    by_port = dict(zip(node.ports.connected, map(out.value, operands), strict=True))
    inputs = list(map(by_port.get, range(len(node.input_ports))))
    captured_count = as_int(node.attributes.get(CAPTURED_INPUTS)) or 0
    own_count = len(inputs) - captured_count
    proto = to_node_proto(kind, node.attributes, (), len(node.outputs))
    attributes: dict[str, Any] = {attribute.name: attribute for attribute in proto.attribute}
    names = cast(Sequence[str], to_python(node.attributes.get(SUBGRAPH_ATTRIBUTES)) or ())
    require(len(names) == len(node.subgraphs), f"{SUBGRAPH_ATTRIBUTES} must name each subgraph")
    for name, subgraph in zip(names, node.subgraphs, strict=True):
        graph = attributes[name] = DraftGraph(subgraph.graph_name)
        data = inputs_of(subgraph)
        require(len(data) >= captured_count, f"{name} lacks some of the {CAPTURED_INPUTS}")
        values = [walker.add_input(graph, each) for each in data[: len(data) - captured_count]]
        if kind.is_op("Loop"):
            graph.inputs[1:2] = map(_with_a_shape, graph.inputs[1:2], inputs[1:2])
        captured = filter(None, inputs[own_count:])
        with out.inside(graph):
            arguments = dict(zip(data, [*values, *captured], strict=False))
            graph.outputs = walker.results(subgraph, arguments)
    draft = DraftNode(
        node.node_name, kind.op_type, inputs[:own_count], attributes, is_verbatim=True
    )
    draft.domain = kind.proto_domain
    facts = list(map(walker.shapes.facts, node.outputs))
    out.add(draft, [each.dtype for each in facts], 0 if kind.is_standard else kind.opset)
    outputs = cast(list[DraftValue], draft.outputs)
    draft.outputs = [
        value if name else None for value, name in zip(outputs, proto.output, strict=True)
    ]
    return list(map(leaf, outputs, facts))


def _respelled(
    walker: GraphWalker,
    node: NodeOp,
    kind: OnnxKind,
    operands: Sequence[Expr],
    respell: Callable[..., Sequence[Expr]],
) -> list[Expr]:
    out, inputs = walker.out, node.ports.by_port(operands)
    own_count = len(inputs) - (as_int(node.attributes.get(CAPTURED_INPUTS)) or 0)

    def body(arguments: Sequence[Expr]) -> list[Expr]:
        values = [out.value(x) for x in (*arguments, *inputs[own_count:]) if x is not None]
        (subgraph,) = node.subgraphs
        ports = walker.results(subgraph, dict(zip(inputs_of(subgraph), values, strict=True)))
        out.start(node.node_name, operands)
        return [leaf(port.value, port.facts) for port in ports]

    proto, signature = (
        to_node_proto(kind, node.attributes, (), 0),
        schema_of(kind.op_type, kind.opset),
    )
    attributes = {each.name: plain_value(each) for each in proto.attribute}
    attributes |= {"body": body} if node.subgraphs else {}
    is_valid = signature.required <= attributes.keys() <= signature.attribute_kinds.keys()
    require(is_valid, f"it has not the attributes of {kind}")
    return list(respell(out, *inputs[:own_count], **attributes))


def _with_a_shape(condition: Port, first: DraftValue | None) -> Port:
    """onnxruntime must know the rank of a loop's condition, and ONNX holds it to the first."""
    rank = len(first.shape or ()) if first else 0
    return condition._replace(facts=condition.facts.with_shape([1] * rank))


@cache
def _means_the_same(op_type: str, source: int, target: int) -> bool:
    """Most new versions of an op only take more element types."""
    if source == target:
        return True
    if not (defs.has(op_type, source) and defs.has(op_type, target)):
        return False
    old, new = defs.get_schema(op_type, source), defs.get_schema(op_type, target)
    return not new.deprecated and _specification(old) == _specification(new)


def _specification(schema: defs.OpSchema) -> object:
    attributes = {
        name: (each.description, each.required, each.default_value.SerializeToString())
        for name, each in schema.attributes.items()
    }
    ports = [(port.name, port.option) for port in (*schema.inputs, *schema.outputs)]
    return schema.doc, ports, attributes
