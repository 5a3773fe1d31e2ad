"""Nodes that do the job of a view.

GE's shape inference overwrites each input's type from its producer. So only a graph that GE has
compiled can have a node see a value as another type.
"""

from collections.abc import Sequence
from operator import attrgetter

from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.builder import new_node
from ...dialects.ir.layouts import is_plain
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ir.ports import Port, PortsAttr
from ...dialects.ir.types import TensorType, tensor

View = tuple[TensorType, TensorType]
"""The type of a value, and the type as which a node sees it."""

_RESHAPE_PORTS = PortsAttr.of([Port("x"), Port("shape")], [Port("y")])
_own_type = attrgetter("type")


def has_plain_layout(type: TensorType) -> bool:
    return is_plain(type.layout)


def viewed_operands(node: NodeOp) -> Sequence[int]:
    inputs = node.input_ports
    if not any(map(_own_type, inputs)):
        return ()
    return [i for i, port in enumerate(node.ports.connected) if inputs[port].type is not None]


def view_at(node: NodeOp, operand: int) -> View:
    return node.all_inputs[operand].type.unnamed, node.input_type(operand).unnamed


def only_hides_the_shape(given: TensorType, seen: TensorType) -> bool:
    """Whether a view says nothing that shape inference could contradict."""
    return seen.shape is None and (seen.dtype, seen.layout) == (given.dtype, given.layout)


def can_reshape(given: TensorType, wanted: TensorType) -> bool:
    is_same_size = given.shape == wanted.shape or (bool(given.size) and given.size == wanted.size)
    return is_same_size and given.dtype is wanted.dtype


def new_reshape(value: Tensor, type: TensorType, after: NodeOp | None) -> list[NodeOp]:
    """The nodes, last of them the result, that give a value as another type.

    `after` keeps the constant shape in the loop frame of the value.
    """
    name = f"{producer(value).node_name}_reshaped"
    if value.type.shape == type.shape:
        return [new_node("Identity", name, [value], [type])]
    dims = type.shape or ()
    dims_type = tensor([len(dims)], "i64")
    shape = new_node(
        "Const",
        f"{name}_shape",
        output_types=[dims_type],
        after=[after.token] if after else [],
        attributes={"value": DenseAttr.of(dims_type, dims)},
    )
    inputs = [value, shape.outputs[0]]
    return [shape, new_node("Reshape", name, inputs, [type], ports=_RESHAPE_PORTS)]
