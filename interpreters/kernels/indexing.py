"""Kernels of the ops that read or write the elements at given positions, and of pads."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects import ops
from ..runtime.arrays import Array, expect_room_for
from .elementwise import divide
from .evaluation import computes


def expect_in_range(indices: Array, length: int, may_be_negative: bool = False) -> None:
    outside = indices[(indices >= length) | (indices < (-length if may_be_negative else 0))]
    if outside.size:
        raise InterpretationError(f"index {outside.flat[0]} is outside a dim of {length}")


@computes(ops.GatherV2)
def gather(
    x: Array,
    indices: Array,
    axis: Array,
    *,
    batch_dims: int,
    negative_index_support: bool,
    result_shape: Sequence[int],
    **_: Any,
) -> Array:
    at, batch = axis.item() % x.ndim, batch_dims + indices.ndim * (batch_dims < 0)
    expect_in_range(indices, x.shape[at], negative_index_support)
    if not batch:
        return np.take(x, indices, at)
    result = np.empty(result_shape, x.dtype)
    for each in np.ndindex(x.shape[:batch]):
        result[each] = np.take(x[each], indices[each], at - batch)
    return result


def _slices_at(x: Array, indices: Array, may_be_negative: bool = False) -> tuple[Array, ...]:
    """The index into `x[None]` of the slices that the last axis of `indices` names."""
    columns = [indices[..., axis] for axis in range(indices.shape[-1])]
    for column, length in zip(columns, x.shape, strict=False):
        expect_in_range(column, length, may_be_negative)
    # The added axis makes positions without any index select all of `x`, once each.
    return np.zeros(indices.shape[:-1], int), *columns


def _elements_at(x: Array, indices: Array, axis: int) -> tuple[Array, ...]:
    expect_in_range(indices, x.shape[axis], may_be_negative=True)
    position: list[Any] = list(np.indices(indices.shape, sparse=True))
    position[axis] = indices
    return tuple(position)


@computes(ops.GatherNd)
def gather_slices(x: Array, indices: Array, *, negative_index_support: bool) -> Array:
    return np.asarray(x[None][_slices_at(x, indices, negative_index_support)], x.dtype)


@computes(ops.GatherElements)
def gather_elements(x: Array, index: Array, *, dim: int) -> Array:
    return x[_elements_at(x, index, dim)]


_COMBINATIONS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
}


def _scattered(x: Array, position: tuple[Array, ...], updates: Array, combine: str) -> Array:
    result = x.copy()
    if combine in _COMBINATIONS:
        _COMBINATIONS[combine].at(result, position, updates)
    elif combine == "div":  # NumPy has no ufunc that rounds quotients towards zero.
        updates = np.broadcast_to(updates, result[position].shape)
        for each in np.ndindex(position[0].shape):
            at = tuple(column[each] for column in position)
            result[at] = divide(result[at], updates[each])
    else:
        result[position] = updates
    return result


@computes(ops.ScatterSlices)
def scatter_slices(x: Array, indices: Array, updates: Array, *, combine: str) -> Array:
    return _scattered(x[None], _slices_at(x, indices), updates, combine)[0, ...]


@computes(ops.ScatterElements)
def scatter_elements(
    data: Array, indices: Array, updates: Array, *, axis: int, reduction: str
) -> Array:
    return _scattered(data, _elements_at(data, indices, axis), updates, reduction)


@computes(ops.DynamicStitch)
def stitch(*indices: Array, x: Sequence[Array], **_: Any) -> Array:
    length = max(int(places.max(initial=-1)) for places in indices) + 1
    shape = (length, *x[0].shape[indices[0].ndim :])
    expect_room_for(shape)
    result = np.full(shape, _zero_of(x[0]), x[0].dtype)
    for places, part in zip(indices, x, strict=True):
        expect_in_range(places, length)
        result[places] = part
    return result


def _zero_of(x: Array) -> Any:
    return b"" if x.dtype == object else 0


@computes(ops.PadV3)
def pad(
    x: Array,
    paddings: Array,
    constant_values: Array | None,
    *,
    mode: str,
    paddings_contiguous: bool,
) -> Array:
    pairs = ops.pad_pairs(paddings.ravel().tolist(), paddings_contiguous)
    added = [(max(before, 0), max(after, 0)) for before, after in pairs]
    if any(map(any, added)):
        filling = _zero_of(x) if constant_values is None else constant_values.reshape(())
        options: dict[str, Any] = {"constant_values": filling} if mode == "constant" else {}
        x = np.pad(x, added, cast(Any, "wrap" if mode == "circular" else mode), **options)
    kept = zip(pairs, x.shape, strict=True)
    return x[(*[slice(max(-first, 0), dim + min(last, 0)) for (first, last), dim in kept], ...)]
