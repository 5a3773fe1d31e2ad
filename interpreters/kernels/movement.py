"""Kernels of the ops that only move data, or read shapes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...dialects import ops
from ...dialects.ir.layouts import Step
from ..runtime.arrays import Array
from .evaluation import computes


@computes(ops.Identity, ops.InLayout)
def identity(x: Array, **_: Any) -> Array:
    return x


@computes(ops.Assign)
def assign(ref: Array, value: Array, **_: Any) -> Array:
    return value


@computes(ops.Shape)
def shape_of(x: Array, **_: Any) -> Array:
    return np.array(x.shape, np.int64)


@computes(ops.Size)
def size_of(x: Array, **_: Any) -> Array:
    return np.array(x.size)


@computes(ops.Reshape)
def reshape(x: Array, shape: Array, *, result_shape: Sequence[int], **_: Any) -> Array:
    return x.reshape(result_shape)


@computes(ops.Transpose)
def transpose(x: Array, perm: Array) -> Array:
    return x.transpose(perm.ravel().tolist())


def _pad_or_crop(x: Array, *, shape: Sequence[int]) -> Array:
    kept = tuple(slice(min(pair)) for pair in zip(x.shape, shape, strict=True))
    resized = np.zeros(shape, x.dtype)
    resized[kept] = x[kept]
    return resized


def run_steps(steps: Iterable[Step], array: Array) -> Array:
    for step in steps:
        if step.kind == "reshape":
            array = array.reshape(step.after)
        elif step.kind == "transpose":
            array = array.transpose(step.perm)
        else:
            array = _pad_or_crop(array, shape=step.after)
    return array


@computes(ops.BroadcastTo, ops.Expand)
def broadcast_to(x: Array, shape: Array, *, result_shape: Sequence[int]) -> Array:
    return np.broadcast_to(x, result_shape)


@computes(ops.Slice)
def slice_of(x: Array, offsets: Array, size: Array, *, result_shape: Sequence[int]) -> Array:
    pairs = zip(offsets.ravel().tolist(), result_shape, strict=True)
    return x[tuple(slice(start, start + count) for start, count in pairs)]


@computes(ops.StridedSliceV3)
def strided_slice(
    x: Array, begin: Array, end: Array, axes: Array | None, strides: Array | None
) -> Array:
    window = [slice(None)] * x.ndim
    chosen = range(begin.size) if axes is None else axes.flat
    steps = [1] * begin.size if strides is None else strides.flat
    for axis, *bounds in zip(chosen, begin.flat, end.flat, steps, strict=True):
        window[axis] = slice(*map(int, bounds))
    return x[tuple(window)]


@computes(ops.ConcatD)
def concat(*x: Array, concat_dim: int, **_: Any) -> Array:
    return np.concatenate([part for part in x if part.shape != (0,)] or x, concat_dim)


@computes(ops.SplitV)
def split(x: Array, size_splits: Array, split_dim: Array, **_: Any) -> Sequence[Array]:
    axis, sizes = split_dim.item(), size_splits.ravel()
    sizes = np.where(sizes == -1, x.shape[axis] - sizes.sum() - 1, sizes)
    return np.split(x, np.cumsum(sizes[:-1], dtype=int), axis)
