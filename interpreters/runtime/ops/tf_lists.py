"""TensorFlow's tensor lists, which its loops read and fill. NumPy cannot hold their handles."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ....dialects.ir.literals import as_ints
from ....dialects.ir.node import NodeOp, Tensor
from ....dialects.ir.types import shape_from_ints
from ...kernels import Call
from ..arrays import Array, numpy_dtype
from ..environment import runs_on_values
from .tf_arrays import split_rows, zeros

_Dims = Sequence[int]
"""With -1 for an unknown dim."""


@dataclass(frozen=True, eq=False)
class _TensorList:
    """A value: each write makes a new one."""

    elements: tuple[Array | None, ...]
    element_shape: Array
    """With -1 for an unknown dim, and a scalar for an unknown rank."""
    capacity: int = -1

    def checked(self, index: int) -> int:
        if not 0 <= index < len(self.elements):
            raise InterpretationError(f"index {index} is outside a list of {len(self.elements)}")
        return index

    def resized(self, size: int) -> "_TensorList":
        if size < 0:
            raise InterpretationError(f"a list cannot have {size} elements")
        return replace(self, elements=self.elements[:size] + (None,) * (size - len(self.elements)))

    def with_items(self, indices: Iterable[int], items: Iterable[Array]) -> "_TensorList":
        elements = list(self.elements)
        for index, item in zip(indices, items, strict=True):
            elements[self.checked(index)] = item
        return replace(self, elements=tuple(elements))

    def promised_shapes(self, element_shape: Array) -> list[_Dims]:
        return [shape.tolist() for shape in (self.element_shape, element_shape) if shape.ndim]

    def seen_shapes(self) -> list[_Dims]:
        return [element.shape for element in self.elements if element is not None]

    def zeros(self, element_shape: Array, like: Tensor) -> Array:
        """What an unset element reads as."""
        promised = self.promised_shapes(element_shape)
        is_open = _common_dims(promised) is None
        return _zeros(promised + self.seen_shapes() if is_open else promised, like)

    def get(self, index: int, element_shape: Array, like: Tensor) -> Array:
        element = self.elements[self.checked(index)]
        return self.zeros(element_shape, like) if element is None else element


def _common_dims(shapes: Sequence[_Dims]) -> list[int] | None:
    """None unless the shapes agree, and together tell each dim."""
    dims = [set(sizes) - {-1} for sizes in zip(*shapes, strict=False)]
    if len(set(map(len, shapes))) != 1 or any(len(sizes) != 1 for sizes in dims):
        return None
    return [sizes.pop() for sizes in dims]


def _zeros(shapes: Sequence[_Dims], like: Tensor) -> Array:
    if (dims := _common_dims(shapes)) is None:
        raise InterpretationError("the shape of an unset element is not known")
    return zeros(dims, like.type.dtype)


def _rows(x: Array) -> tuple[Array, ...]:
    return tuple([np.asarray(row, x.dtype) for row in x])


@runs_on_values("EmptyTensorList")
def _empty(node: NodeOp, element_shape: Array, capacity: Array) -> Sequence[Any]:
    return [_TensorList((), element_shape, capacity.item())]


@runs_on_values("TensorListFromTensor")
def _from_tensor(node: NodeOp, x: Array, element_shape: Array) -> Sequence[Any]:
    return [_TensorList(_rows(x), element_shape)]


@runs_on_values("TensorListSplit")
def _split(node: NodeOp, x: Array, element_shape: Array, lengths: Array) -> Sequence[Any]:
    return [_TensorList(tuple(split_rows(x, lengths)), element_shape)]


@runs_on_values("TensorListReserve")
def _reserve(node: NodeOp, element_shape: Array, count: Array) -> Sequence[Any]:
    return [_TensorList((), element_shape).resized(count.item())]


@runs_on_values("TensorListResize")
def _resize(node: NodeOp, items: _TensorList, size: Array) -> Sequence[Any]:
    return [items.resized(size.item())]


@runs_on_values("TensorListGetItem")
def _get_item(node: NodeOp, items: _TensorList, index: Array, shape: Array) -> Sequence[Any]:
    return [items.get(index.item(), shape, node.outputs[0])]


@runs_on_values("TensorListSetItem")
def _set_item(node: NodeOp, items: _TensorList, index: Array, item: Array) -> Sequence[Any]:
    if Call.of(node).get("resize_if_index_out_of_bounds", False):
        items = items.resized(max(len(items.elements), index.item() + 1))
    return [items.with_items([index.item()], [item])]


@runs_on_values("TensorListPushBack")
def _push_back(node: NodeOp, items: _TensorList, item: Array) -> Sequence[Any]:
    if 0 <= items.capacity <= len(items.elements):
        raise InterpretationError(f"the list is full at {items.capacity} elements")
    return [replace(items, elements=(*items.elements, item))]


@runs_on_values("TensorListPopBack")
def _pop_back(node: NodeOp, items: _TensorList, shape: Array) -> Sequence[Any]:
    if not items.elements:
        raise InterpretationError("the list is empty")
    last = len(items.elements) - 1
    return [items.resized(last), items.get(last, shape, node.outputs[1])]


@runs_on_values("TensorListScatterIntoExistingList")
def _scatter_into(node: NodeOp, items: _TensorList, x: Array, indices: Array) -> Sequence[Any]:
    size = max(len(items.elements), int(indices.max(initial=-1)) + 1)
    return [items.resized(size).with_items(indices.tolist(), _rows(x))]


@runs_on_values("TensorListScatter", "TensorListScatterV2")
def _scatter(
    node: NodeOp, x: Array, indices: Array, element_shape: Array, count: Array | None = None
) -> Sequence[Any]:
    items = _TensorList((), element_shape)
    if count is None or count == -1:
        return _scatter_into(node, items, x, indices)
    return [items.resized(count.item()).with_items(indices.tolist(), _rows(x))]


@runs_on_values("TensorListStack")
def _stack(node: NodeOp, items: _TensorList, shape: Array) -> Sequence[Any]:
    rows = [element for element in items.elements if element is not None]
    if rows and len(rows) == len(items.elements):
        return [np.stack(rows)]
    unset = items.zeros(shape, node.outputs[0])
    return [np.stack([unset, *[unset if row is None else row for row in items.elements]])[1:]]


@runs_on_values("TensorListGather")
def _gather(node: NodeOp, items: _TensorList, indices: Array, shape: Array) -> Sequence[Any]:
    picked = tuple([items.elements[items.checked(index)] for index in indices.tolist()])
    return _stack(node, replace(items, elements=picked), shape)


@runs_on_values("TensorListConcatV2")
def _concat(node: NodeOp, items: _TensorList, shape: Array, lengths: Array) -> Sequence[Any]:
    """An unset element has its length from `lengths`, or else that of all others."""
    shapes = items.promised_shapes(shape) + items.seen_shapes()
    length = _common_dims([each[:1] for each in shapes])
    row = _zeros([each[1:] for each in shapes], node.outputs[0])[np.newaxis]

    def unset(index: int) -> Array:
        if (count := lengths[index] if index < len(lengths) else length) is None:
            raise InterpretationError("the length of an unset element is not known")
        return row.repeat(count, axis=0)

    pieces = [unset(index) if each is None else each for index, each in enumerate(items.elements)]
    return [np.concatenate([row[:0], *pieces]), np.array([*map(len, pieces)], np.int64)]


@runs_on_values("TensorListConcat")
def _concat_by_attribute(node: NodeOp, items: _TensorList) -> Sequence[Any]:
    listed = as_ints(node.attributes.get("element_shape"))
    shape = None if listed is None else shape_from_ints(listed)
    return _concat(node, items, np.array(-1 if shape is None else shape), np.zeros(0, np.int64))


@runs_on_values("TensorListLength")
def _length(node: NodeOp, items: _TensorList) -> Sequence[Any]:
    return [np.array(len(items.elements), np.int32)]


@runs_on_values("TensorListElementShape")
def _element_shape(node: NodeOp, items: _TensorList) -> Sequence[Any]:
    return [items.element_shape.astype(numpy_dtype(node.outputs[0].type.dtype))]
