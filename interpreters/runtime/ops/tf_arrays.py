"""TensorFlow 1's tensor arrays, which its loops read and fill in place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ....dialects.dtypes import DType
from ....dialects.ir.attributes import DTypeAttr
from ....dialects.ir.literals import as_ints, as_text
from ....dialects.ir.node import NodeOp
from ....dialects.ir.types import shape_from_ints
from ...kernels import Call
from ..arrays import Array, numpy_dtype
from ..environment import runs_on_values

_FLOW = np.zeros((), np.float32)
"""Orders the ops on a TensorArray. Its value means nothing."""


@dataclass(eq=False)
class _TensorArray:
    size: int
    grows: bool = False
    unset: Array | None = None
    """What an element is until it is written, if the shape of all is known."""
    shapes_are_equal: bool = False
    gradient_of: _TensorArray | None = None
    """A gradient sums what is written to it, and is zero elsewhere."""
    leading_dims: tuple[int, ...] = ()
    """What a gradient's elements have in front of those dims."""
    elements: dict[int, Array] = field(default_factory=dict[int, Array])
    gradients: dict[str | None, _TensorArray] = field(default_factory=lambda: {})

    def write(self, index: int, value: Array) -> None:
        if index < 0 or (index >= self.size and not self.grows):
            raise InterpretationError(f"index {index} is outside an array of {self.size}")
        if index in self.elements:
            if self.gradient_of is None:
                raise InterpretationError(f"element {index} is written twice")
            value = np.asarray(self.elements[index] + value)
        self.elements[index], self.size = value, max(self.size, index + 1)
        if self.shapes_are_equal and self.unset is None:
            self.unset = np.zeros_like(value)

    def read(self, index: int) -> Array:
        if index in self.elements:
            return self.elements[index]
        if self.gradient_of is not None:
            like = self.gradient_of.read(index)
            return np.zeros((*self.leading_dims, *like.shape), like.dtype)
        if self.unset is None or self.unset.dtype == object or not 0 <= index < self.size:
            raise InterpretationError(f"element {index} is read before it has a value")
        return self.unset


def _unset_element(node: NodeOp, shape_attribute: str) -> Array | None:
    """An element of the node's `dtype`, if the attribute has all its dims."""
    listed = as_ints(node.attributes.get(shape_attribute))
    shape = None if listed is None else shape_from_ints(listed)
    if shape is None or min(shape, default=0) < 0:
        return None
    dtype = node.attributes.get("dtype")
    return zeros(shape, dtype.data if isinstance(dtype, DTypeAttr) else node.outputs[0].type.dtype)


def zeros(shape: Sequence[int], dtype: DType) -> Array:
    """A view of one element, so it takes no memory."""
    return np.broadcast_to(np.array(b"" if dtype is DType.STRING else 0, numpy_dtype(dtype)), shape)


def _no_elements(node: NodeOp, shape_attribute: str) -> Array:
    if (element := _unset_element(node, shape_attribute)) is None:
        raise InterpretationError(f"joining no elements needs a static {shape_attribute}")
    return element[np.newaxis][:0]


@runs_on_values("TensorArray", "TensorArrayV3")
def _new(node: NodeOp, size: Array) -> Sequence[Any]:
    call = Call.of(node)
    grows, are_equal = call.get("dynamic_size", False), call.get("identical_element_shapes", False)
    unset = _unset_element(node, "element_shape")
    return [_TensorArray(size.item(), grows, unset, are_equal), _FLOW]


@runs_on_values("TensorArrayGrad", "TensorArrayGradV3", "TensorArrayGradWithShape")
def _gradient(
    node: NodeOp, array: _TensorArray, flow: Array, leading_dims: Array | None = None
) -> Sequence[Any]:
    source = as_text(node.attributes.get("source"))
    dims = () if leading_dims is None else tuple(leading_dims.tolist())
    new = _TensorArray(array.size, gradient_of=array, leading_dims=dims)
    return [array.gradients.setdefault(source, new), _FLOW]


@runs_on_values("TensorArrayRead", "TensorArrayReadV3")
def _read(node: NodeOp, array: _TensorArray, index: Array, flow: Array) -> Sequence[Any]:
    return [array.read(index.item())]


@runs_on_values("TensorArrayWrite", "TensorArrayWriteV3")
def _write(
    node: NodeOp, array: _TensorArray, index: Array, value: Array, flow: Array
) -> Sequence[Any]:
    array.write(index.item(), value)
    return [_FLOW]


@runs_on_values("TensorArrayGather", "TensorArrayGatherV3")
def _gather(node: NodeOp, array: _TensorArray, indices: Array, flow: Array) -> Sequence[Any]:
    if indices.size:
        return [np.stack([array.read(index) for index in indices.tolist()])]
    return [_no_elements(node, "element_shape")]


@runs_on_values("TensorArrayConcat", "TensorArrayConcatV3")
def _concat(node: NodeOp, array: _TensorArray, flow: Array) -> Sequence[Any]:
    pieces = [array.read(index) for index in range(array.size)]
    joined = np.concatenate(pieces) if pieces else _no_elements(node, "element_shape_except0")
    return [joined, np.array([len(piece) for piece in pieces], np.int64)]


@runs_on_values("TensorArraySplit", "TensorArraySplitV3")
def _split(
    node: NodeOp, array: _TensorArray, value: Array, lengths: Array, flow: Array
) -> Sequence[Any]:
    if len(lengths) < array.size:
        raise InterpretationError(f"{len(lengths)} pieces do not fill an array of {array.size}")
    for index, piece in enumerate(split_rows(value, lengths)):
        array.write(index, piece)
    return [_FLOW]


def split_rows(value: Array, lengths: Array) -> list[Array]:
    if (lengths < 0).any() or value.shape[:1] != (lengths.sum(),):
        raise InterpretationError(f"the lengths do not add up to the rows of {list(value.shape)}")
    return np.split(value, np.cumsum(lengths))[:-1]


@runs_on_values("TensorArrayScatter", "TensorArrayScatterV3")
def _scatter(
    node: NodeOp, array: _TensorArray, indices: Array, values: Array, flow: Array
) -> Sequence[Any]:
    for index, value in zip(indices.tolist(), values, strict=True):
        array.write(index, np.asarray(value, values.dtype))
    return [_FLOW]


@runs_on_values("TensorArraySize", "TensorArraySizeV3")
def _size(node: NodeOp, array: _TensorArray, flow: Array) -> Sequence[Any]:
    return [np.array(array.size, np.int32)]
