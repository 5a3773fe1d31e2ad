"""Kernels of the convolutions. Each is one matrix product for a group."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...dialects import ops
from ...dialects.definitions import Ints
from ...dialects.definitions.facts import static
from ...dialects.ops.windows import Window
from ..runtime.arrays import Array
from .evaluation import computes
from .windows import image_within, padded, taps


def _as_floats(x: Array) -> Array:
    """BLAS has no integers, and f64 holds the sums of i8 exactly."""
    return x.astype(np.float64) if x.dtype == np.int8 else x


def _with_bias(sums: Array, bias: Array | None) -> Array:
    if bias is not None:
        sums += bias.reshape(-1, *[1] * (sums.ndim - 2))
    return sums


@computes(ops.Convolve)
def convolve(
    x: Array,
    filter: Array,
    bias: Array | None,
    *,
    groups: int,
    result_shape: tuple[int, ...],
    **steps: Any,
) -> Array:
    window = Window(filter.shape[2:], **steps).explicit(x.shape[2:])
    x, filter = padded(_as_floats(x), window), _as_floats(filter)
    (batch, channels, *counts), depth = result_shape, math.prod(filter.shape[1:])
    weights = filter.reshape(groups, channels // groups, depth)
    if filter.shape[1] == 1 and groups > 1:  # Tiny products are slower than whole images.
        sums = np.zeros((batch, *weights.shape[:2], *counts), x.dtype)
        for place, tap in enumerate(taps(x, window, counts)):
            sums += tap[:, :, None] * weights[(..., place, *[None] * len(counts))]
    else:
        sums = weights @ _columns(x, window).reshape(batch, groups, depth, math.prod(counts))
    return _with_bias(sums.reshape(result_shape), bias)


def _columns(x: Array, window: Window) -> Array:
    """A view by batch, channel, place in the window, and window."""
    axes = tuple(range(2, x.ndim))
    views = sliding_window_view(x, static(window.spans), axes)  # pyright: ignore
    steps = [slice(None, None, step) for step in (*window.strides, *window.dilations)]
    return views[(..., *steps)].transpose(0, 1, *range(x.ndim, views.ndim), *axes)


@computes(ops.ConvolveTransposed)
def convolve_transposed(
    x: Array,
    filter: Array,
    bias: Array | None,
    *,
    groups: int,
    output_padding: Ints,
    result_shape: tuple[int, ...],
    **steps: Any,
) -> Array:
    window, counts = Window(filter.shape[2:], **steps), x.shape[2:]
    x, filter, taken = _as_floats(x), _as_floats(filter), x.shape[1] // groups
    weights = filter.reshape(groups, taken, math.prod(filter.shape[1:]))
    columns = weights.mT @ x.reshape(len(x), groups, taken, math.prod(counts))
    columns = columns.reshape(*result_shape[:2], math.prod(filter.shape[2:]), *counts)
    sums = padded(np.zeros(result_shape, x.dtype), window)
    for place, tap in enumerate(taps(sums, window, counts)):
        tap += columns[:, :, place]
    return _with_bias(sums[image_within(window, result_shape[2:])], bias)
