"""Kernels of the ops that find elements, and of running sums and products."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ...dialects import ops
from ..runtime.arrays import Array
from .evaluation import computes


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


@computes(ops.BroadcastGradientArgs)
def broadcast_gradient_axes(x1: Array, x2: Array) -> Sequence[Array]:
    return [np.array(axes, int) for axes in ops.broadcast_axes(x1.tolist(), x2.tolist())]
