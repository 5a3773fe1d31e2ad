"""Kernels of the pools. Each takes one step for a place in the window, on whole images."""

from typing import Any

import numpy as np

from ...dialects import ops
from ...dialects.definitions.facts import static
from ...dialects.ops.windows import Window
from ..runtime.arrays import Array
from .evaluation import computes
from .reductions import limits
from .windows import image_within, padded, taps


def _combined(combine: np.ufunc, x: Array, window: Window, neutral: Any) -> Array:
    counts, explicit = static(window.counts(x.shape[2:])), window.explicit(x.shape[2:])
    first, *others = taps(padded(x, explicit, neutral), explicit, counts)
    result = first.copy()
    for tap in others:
        combine(result, tap, out=result)
    return result


@computes(ops.PoolMaximum)
def pool_maximum(x: Array, **window: Any) -> Array:
    return _combined(np.maximum, x, Window(**window), limits(x)[0])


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
