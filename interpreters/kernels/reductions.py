"""Kernels of the ops that combine or search elements: reductions, scans, products and ranges."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects import ops
from ..runtime.arrays import Array, max_elements
from .elementwise import divide
from .evaluation import computes

Axes = tuple[int, ...]


def lowest(dtype: np.dtype[Any]) -> float:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min
    return False if dtype.kind == "b" else -math.inf


def _mean(x: Array, axes: Axes) -> Array:
    total = np.asarray(x.sum(axes))
    return divide(total, np.array(math.prod(x.shape[axis] for axis in axes), total.dtype))


_REDUCTIONS: dict[Any, Callable[[Array, Axes], Any]] = {
    ops.ReduceSum: np.sum,
    ops.ReduceProd: np.prod,
    ops.ReduceMean: _mean,
    ops.ReduceMax: lambda x, axes: x.max(axes, initial=lowest(x.dtype)),
}


def _reduction(combine: Callable[[Array, Axes], Any]) -> Callable[..., Array]:
    def kernel(x: Array, axes: Array, *, keep_dims: bool, noop_with_empty_axes: bool) -> Array:
        chosen = ops.reduced_axes(x.ndim, axes.ravel().tolist(), noop_with_empty_axes)
        result = combine(x, chosen)
        return np.expand_dims(result, chosen) if keep_dims else result

    return kernel


for _definition, _combine in _REDUCTIONS.items():
    computes(_definition)(_reduction(_combine))


@computes(ops.ArgMaxV2)
def arg_max(x: Array, dimension: Array, **_: Any) -> Any:
    return x.argmax(dimension.item())


@computes(ops.BatchMatMul)
def mat_mul(x1: Array, x2: Array, *, adj_x1: bool, adj_x2: bool) -> Array:
    if x1.dtype == np.int8:
        x1, x2 = x1.astype(np.int32), x2.astype(np.int32)
    x1, x2 = (x.mT.conj() if adj and x.ndim > 1 else x for x, adj in ((x1, adj_x1), (x2, adj_x2)))
    if x1.ndim > 2 and x2.ndim == 2:  # One large product is faster than many small ones.
        rows = x1.reshape(math.prod(x1.shape[:-1]), x1.shape[-1])
        return (rows @ x2).reshape(*x1.shape[:-1], x2.shape[1])
    return x1 @ x2


@computes(ops.Range)
def range_of(start: Array, limit: Array, delta: Array) -> Array:
    first, last, step = start.item(), limit.item(), delta.item()
    if not (step and (last - first) / step <= max_elements()):
        raise InterpretationError(f"the range from {first} to {last} by {step} is too long")
    if not isinstance(step, float):
        return int(first) + np.arange(int(max(-((first - last) // step), 0))) * int(step)
    # As in onnxruntime, the length is found in f64, and each element from the one before it.
    steps = np.full(math.ceil(max((last - first) / step, 0)), step, start.dtype)
    steps[:1] = first
    return np.cumsum(steps)


@computes(ops.TopKV2)
def top_k(x: Array, k: Array, *, dim: int, largest: bool, **_: Any) -> Sequence[Array]:
    if largest:  # Negating would overflow. Mirroring twice also keeps equal elements in order.
        order = x.shape[dim] - 1 - np.flip(np.argsort(np.flip(x, dim), dim, kind="stable"), dim)
    else:
        order = np.argsort(x, dim, kind="stable")
    chosen = np.take(order, range(int(k.item())), dim)
    return np.take_along_axis(x, chosen, dim), chosen


@computes(ops.NonZero)
def non_zero(x: Array, *, transpose: bool, **_: Any) -> Array:
    return np.argwhere(x).T if transpose else np.argwhere(x)


@computes(ops.Unique)
def unique(x: Array, **_: Any) -> Sequence[Array]:
    found = np.unique(x, return_index=True, return_inverse=True, equal_nan=False)
    firsts, places = found[1:]
    return x[np.sort(firsts)], np.argsort(np.argsort(firsts))[places]


def _scan(combine: np.ufunc, x: Array, axis: Array, *, exclusive: bool, reverse: bool) -> Array:
    step = -1 if reverse else 1
    rows = np.moveaxis(x, axis.item(), 0)[::step]
    if exclusive:
        rows = np.concatenate([np.full_like(rows[:1], combine.identity), rows[:-1]])
    return np.moveaxis(combine.accumulate(rows)[::step], 0, axis.item())


computes(ops.Cumsum)(partial(_scan, np.add))
computes(ops.Cumprod)(partial(_scan, np.multiply))
