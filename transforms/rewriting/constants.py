"""Read and make constants."""

from collections.abc import Iterable

from ...dialects.ir.declared import ConstantLikeOp, new_node
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ir.types import TensorType
from ...interpreters.runtime.arrays import (
    Array,
    as_type,
    has_numpy_dtype,
    to_array,
    to_dense,
    viewed_as,
)
from .editor import GraphEditor


def constant_input(node: NodeOp, operand: int, editor: GraphEditor) -> Array | None:
    """An input as the node sees it, if it is a constant with its data, and nothing writes it."""
    return None if editor.is_mutable(node.all_inputs[operand]) else stored_input(node, operand)


def stored_input(node: NodeOp, operand: int) -> Array | None:
    """The data that a constant input starts with, as the node sees it."""
    value: Tensor = node.all_inputs[operand]
    source, view = producer(value), node.input_type(operand)
    dense = source.value if isinstance(source, ConstantLikeOp) and source.is_pure else None
    if dense is None or dense.type.size is None or not has_numpy_dtype(dense.type.dtype):
        return None
    types = (value.type, view)
    if any(t.dtype is not dense.type.dtype or t.size not in (None, dense.type.size) for t in types):
        return None
    return viewed_as(as_type(to_array(dense), value.type), view)


def new_const(name: str, array: Array, type: TensorType, after: Iterable[NodeOp]) -> NodeOp:
    tokens = [node.token for node in dict.fromkeys(after)]
    return new_node(
        "Const", name, [], [type], after=tokens, attributes={"value": to_dense(array, type)}
    )


def insert_converted(value: Tensor, array: Array, type: TensorType, editor: GraphEditor) -> Tensor:
    """Put a constant's data, in another layout, beside it. It waits for what the constant does."""
    source = producer(value)
    constant = new_const(f"{source.node_name}_{type.layout}", array, type, source.predecessors())
    return editor.insert(constant, source).outputs[0]
