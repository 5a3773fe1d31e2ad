"""An ONNX node that stays what it is, as a FrameworkOp."""

from collections.abc import Sequence

from xdsl.ir import Attribute

from ...dialects.frameworks.onnx_conventions import (
    CAPTURED_INPUTS,
    OMITTED_OUTPUTS,
    RANDOM_OPS,
    SUBGRAPH_ATTRIBUTES,
)
from ...dialects.ir.declared import new_node
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import TRUE, to_attribute
from ...dialects.ir.node import STATELESS, NodeOp, Tensor
from ...dialects.ir.ports import UNSET_TYPE, Port, PortsAttr
from ...dialects.ir.types import TensorType
from .attributes import attribute_key, read_attribute
from .scopes import Node
from .signatures import signature_of
from .tensors import TensorReader


def framework_op(
    node: Node,
    name: str,
    inputs: Sequence[Tensor],
    types: Sequence[TensorType],
    subgraphs: Sequence[GraphOp],
    tensors: TensorReader,
) -> NodeOp:
    own = [each for each in node.proto.attribute if each.name not in node.subgraphs]
    values = {each.name: read_attribute(each, tensors) for each in own}
    attributes: dict[str, Attribute] = {attribute_key(k, v): v for k, v in values.items()}
    attributes["original_type"] = to_attribute(str(node.kind))
    if _is_stateless(node):
        attributes[STATELESS] = TRUE
    if omitted := [index for index, value in enumerate(node.outputs) if value is None]:
        attributes[OMITTED_OUTPUTS] = to_attribute(omitted)
    if subgraphs:
        attributes[CAPTURED_INPUTS] = to_attribute(len(node.captured))
        attributes[SUBGRAPH_ATTRIBUTES] = to_attribute(list(node.subgraphs))
    input_ports = [
        Port(f"x{index}") if value else Port(f"x{index}", UNSET_TYPE, is_set=False)
        for index, value in enumerate([*node.inputs, *node.captured])
    ]
    ports = PortsAttr.of(input_ports, [Port(f"y{index}") for index in range(len(types))])
    return new_node(
        "FrameworkOp", name, inputs, types, attributes=attributes, ports=ports, subgraphs=subgraphs
    )


def _is_stateless(node: Node) -> bool:
    kind = node.kind
    if not kind.is_standard or node.subgraphs or signature_of(kind) is None:
        return False
    if kind.op_type == "Dropout":  # It trains by default before opset 7, and later by input 2.
        return kind.opset >= 7 and not any(node.inputs[2:])
    return kind.op_type not in RANDOM_OPS
