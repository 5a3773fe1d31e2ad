"""Kernels of the convolutions and the pools, which slide a window over a padded batch of images."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...dialects import ops
from ...dialects.definitions import Ints
from ...dialects.definitions.facts import static
from ...dialects.ops.windows import Window
from ..runtime.arrays import Array
from .evaluation import computes
from .reductions import lowest


def image_within(window: Window, image: Sequence[int]) -> tuple[Any, ...]:
    """The index of the images in their padded batch."""
    pairs = zip(static(window.pads), image, strict=False)
    return (..., *[slice(before, before + dim) for before, dim in pairs])


def padded(x: Array, window: Window, fill: Any = 0) -> Array:
    if not any(window.pads):
        return x
    pairs = zip(x.shape[2:], window.pad_pairs, strict=True)
    image = static(dim + before + behind for dim, (before, behind) in pairs)
    result = np.full((*x.shape[:2], *image), fill, x.dtype)
    result[image_within(window, x.shape[2:])] = x
    return result


def taps(x: Array, window: Window, counts: Sequence[int]) -> Iterator[Array]:
    """For each place in a window, row by row, a view of that element of all the windows."""
    for place in np.ndindex(static(window.size)):
        parts = zip(place, window.dilations, window.strides, counts, strict=True)
        slices = [slice(at * gap, at * gap + count * step, step) for at, gap, step, count in parts]
        yield x[(..., *slices)]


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


def _combined(combine: np.ufunc, x: Array, window: Window, neutral: Any) -> Array:
    counts, explicit = static(window.counts(x.shape[2:])), window.explicit(x.shape[2:])
    first, *others = taps(padded(x, explicit, neutral), explicit, counts)
    result = first.copy()
    for tap in others:
        combine(result, tap, out=result)
    return result


@computes(ops.PoolMaximum)
def pool_maximum(x: Array, **window: Any) -> Array:
    return _combined(np.maximum, x, Window(**window), lowest(x.dtype))


@computes(ops.PoolAverage)
def pool_average(x: Array, *, count_include_pad: bool, **attributes: Any) -> Array:
    window = Window(**attributes).settled(x.shape[2:])
    explicit, counts = window.explicit(x.shape[2:]), static(window.counts(x.shape[2:]))
    counted = padded(np.ones((1, 1, *x.shape[2:]), x.dtype), window, count_include_pad)
    overhang = [whole - own for whole, own in zip(explicit.pads, window.pads, strict=True)]
    areas = sum(taps(padded(counted, explicit._replace(pads=overhang)), explicit, counts))
    return _combined(np.add, x, window, 0) / areas


@computes(ops.RouteToMaximum)
def route_to_maximum(x: Array, gradient: Array, **attributes: Any) -> Array:
    window, counts = Window(**attributes), gradient.shape[2:]
    largest, is_open = pool_maximum(x, **attributes), np.ones(gradient.shape, bool)
    sums, is_inside = padded(np.zeros_like(x), window), padded(np.ones(x.shape, bool), window)
    views = [taps(each, window, counts) for each in (padded(x, window), is_inside, sums)]
    for values, inside, targets in zip(*views, strict=True):
        is_chosen = is_open & inside & ((values == largest) | (values != values))
        targets += np.where(is_chosen, gradient, 0)
        is_open &= ~is_chosen
    return sums[image_within(window, x.shape[2:])]
