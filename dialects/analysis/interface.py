"""What users feed a graph and fetch from it, and the names by which they do."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from xdsl.ir import Operation

from ..frameworks.onnx_model_info import ModelInfo
from ..ir.declared import VariableOp
from ..ir.graph import GraphOp
from ..ir.literals import TRUE, as_text, new_string
from ..ir.node import NodeOp, Tensor, producer
from ..ir.ports import Port, PortsAttr
from ..ir.types import TensorType
from ..support.names import UniqueNames

FED_BY_NAME = "fed_by_name"
"""On a graph from ONNX or TensorFlow, whose users know inputs and outputs by name, not by place."""
DEFAULT_VALUE = "default_value"
"""On a Data node, the tensor that it gives unless it is fed."""
OUTPUT_NAME = "output_name"
"""On a port that takes or gives an output, the output's name where no other name says it."""


class Output(NamedTuple):
    name: str
    value: Tensor
    type: TensorType
    """As the graph hands it out, which in a compiled graph can be a view of the value."""


def is_fed_by_name(graph: GraphOp) -> bool:
    return graph.attributes.get(FED_BY_NAME) == TRUE


def value_name(value: Tensor) -> str:
    """`node` for a node's first output, and `node:index` for the others."""
    return producer(value).node_name + (f":{value.index}" if value.index else "")


def output_name(value: Tensor) -> str:
    """What a value is called as an output of its graph, unless NetOutput's port says otherwise."""
    port = producer(value).output_ports[value.index]
    return as_text(port.attrs.get(OUTPUT_NAME)) or value_name(value)


def file_dim_names(node: NodeOp) -> tuple[str, ...]:
    """What the source file calls each dim of an input, or "". These names make no dims equal."""
    type = node.outputs[0].type
    if not type.dim_names:
        return ("",) * len(type.shape or ())
    in_file = ModelInfo.of(node.graph).input_dims
    return tuple([in_file.get(name, name) for name in type.dim_names])


def outputs_of(graph: GraphOp) -> list[Output]:
    """What NetOutput takes, or else what is returned, or else all outputs of the end nodes."""
    if named := [output for end in graph.net_outputs() for output in _net_outputs(end)]:
        return named
    values = graph.returned
    if not graph.has_outputs():
        values = [value for node in end_nodes(graph) for value in node.outputs]
    return [Output(output_name(value), value, value.type) for value in values]


def is_variable_ref(node: NodeOp) -> bool:
    return type(node) is VariableOp and bool(node.source_name and node.inputs)


def is_end_node(node: NodeOp) -> bool:
    """Whether nothing uses a node, but for the variable refs and push-to-pop edges that GE adds."""
    users = (
        use.operation
        for result in node.results
        for use in result.uses
        if not (result is node.token and _is_stack_pair(node, use.operation))
    )
    return all(map(_only_marks, users)) and not _only_marks(node)


def _is_stack_pair(push: NodeOp, user: Operation) -> bool:
    return push.op_type == "StackPush" and cast(NodeOp, user).op_type == "StackPop"


def _only_marks(op: Operation) -> bool:
    is_ref = type(op) is VariableOp and is_variable_ref(op)
    return is_ref and all(map(is_variable_ref, cast(NodeOp, op).users()))


def end_nodes(graph: GraphOp) -> list[NodeOp]:
    return list(filter(is_end_node, graph.nodes()))


def named_ports(names: Sequence[str]) -> PortsAttr:
    """The ports of a NetOutput whose outputs have exactly these names."""
    port_names, ports = UniqueNames(), list[Port]()
    for index, name in enumerate(names):
        port = Port(port_names.take(name))
        is_clear = port.name == name and name != f"x{index}" and not name.startswith("__input")
        ports.append(port if is_clear else port.with_attr(OUTPUT_NAME, new_string(name)))
    return PortsAttr.of(ports, ())


def net_output_name(end: NodeOp, operand: int) -> str:
    """A port's name counts if someone chose it."""
    index = end.ports.connected[operand]
    port = end.input_ports[index]
    is_chosen = port.name not in ("", f"x{index}") and not port.name.startswith("__input")
    name = port.name if is_chosen else output_name(end.all_inputs[operand])
    return as_text(port.attrs.get(OUTPUT_NAME)) or name


def _net_outputs(end: NodeOp) -> list[Output]:
    return [
        Output(net_output_name(end, operand), value, end.input_type(operand))
        for operand, value in enumerate(end.inputs)
    ]
