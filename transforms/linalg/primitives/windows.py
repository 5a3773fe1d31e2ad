"""Lowerings of the primitives that slide a window over images: convolutions and pools."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.ir.affine import AffineExpr

from ....dialects import ops
from ....dialects.definitions import Ints
from ....dialects.definitions.facts import static
from ....dialects.ops.windows import Window
from ....interpreters.kernels.reductions import lowest
from .. import scalars, tensors
from ..expressions import lowers
from ..positions import clamped, for_each_position, read, write
from ..scalars import I64, Scalar, beats, compare, where
from ..values import (
    Access,
    Constant,
    Formula,
    Lowered,
    Stored,
    cast,
    generic,
    itself,
    loops,
    stored,
)


def _padded(x: Lowered, window: Window, filler: float = 0) -> Lowered:
    pairs = [static(pair) for pair in window.pad_pairs]
    image = [dim + sum(pair) for dim, pair in zip(x.shape[2:], pairs, strict=True)]
    return tensors.pad(x, [0, 0, *[pair[0] for pair in pairs]], [*x.shape[:2], *image], filler)


def _image_indices(
    window: Window, windows: Sequence[AffineExpr], places: Sequence[AffineExpr]
) -> list[AffineExpr]:
    """Where a place of a window lies in the padded image."""
    axes = zip(windows, window.strides, places, window.dilations, strict=True)
    return [at * stride + place * dilation for at, stride, place, dilation in axes]


def _convolution(
    x: Lowered,
    filter: Lowered,
    bias: Lowered | None,
    window: Window,
    groups: int,
    result: Lowered,
    is_transposed: bool = False,
) -> Lowered:
    """The images are padded already. With groups, each axis of channels is split into two."""
    grouping, count = [groups] * (groups > 1), x.rank - 2
    every = loops(3 + len(grouping) + 2 * count)
    batch, *group, out_channel = every[: 2 + len(grouping)]
    windows, places = every[-2 * count - 1 : -count - 1], every[-count:]
    in_channel = every[-count - 1]

    def grouped(y: Lowered, axis: int) -> Lowered:
        dims = [*y.shape[:axis], *grouping, y.shape[axis] // groups, *y.shape[axis + 1 :]]
        return tensors.reshape(cast(y, result.dtype), dims)

    channels, read_at = [out_channel, in_channel], places
    if is_transposed:
        sizes = zip(places, filter.shape[2:], strict=True)
        channels = [in_channel, out_channel]
        read_at = [-place + (size - 1) for place, size in sizes]
    shape = (result.shape[0], *grouping, result.shape[1] // groups, *result.shape[2:])
    if bias is None:
        start = tensors.filled(shape, 0, result.dtype)
    else:
        column = tensors.reshape(bias, [*shape[1:-count], *[1] * count])
        start = Formula(itself, [column], result.dtype, shape)
    sums = tensors.add_products(
        Access(
            grouped(x, 1), [batch, *group, in_channel, *_image_indices(window, windows, read_at)]
        ),
        Access(grouped(filter, 0), [*group, *channels, *places]),
        Access(start, [batch, *group, out_channel, *windows]),
        len(every),
    )
    return tensors.reshape(sums, result.shape)


@lowers(ops.Convolve)
def convolve(
    x: Lowered, filter: Lowered, bias: Lowered | None, *, groups: int, result: Lowered, **steps: Any
) -> Lowered:
    window = Window(filter.shape[2:], **steps).explicit(x.shape[2:])
    return _convolution(_padded(x, window), filter, bias, window, groups, result)


@lowers(ops.ConvolveTransposed)
def convolve_transposed(
    x: Lowered,
    filter: Lowered,
    bias: Lowered | None,
    *,
    groups: int,
    output_padding: Ints,
    result: Lowered,
    **steps: Any,
) -> Lowered:
    """A convolution with the mirrored filter, of images whose pixels are a stride apart."""
    window = Window(filter.shape[2:], **steps)
    apart = [(dim - 1) * step + 1 for dim, step in zip(x.shape[2:], window.strides, strict=True)]
    if tuple(apart) != x.shape[2:]:
        zeros = tensors.filled([*x.shape[:2], *apart], 0, x.dtype)
        x = tensors.insert(x, zeros, [0] * x.rank, [1, 1, *window.strides])
    reaches = [span - 1 for span in static(window.spans)]
    before = [reach - pad for reach, pad in zip(reaches, static(window.pads), strict=False)]
    image = [dim + reach for dim, reach in zip(result.shape[2:], reaches, strict=True)]
    x = tensors.pad(x, [0, 0, *before], [*x.shape[:2], *image])
    dense = window._replace(strides=(1,) * len(image))
    return _convolution(x, filter, bias, dense, groups, result, is_transposed=True)


def _pool_loops(window: Window) -> tuple[list[AffineExpr], list[AffineExpr], Access]:
    """The indices of the result and of the padded images, and a tensor that sizes the window."""
    count = len(window.size)
    every = loops(2 + 2 * count)
    at, places = every[:-count], every[-count:]
    blank = Access(Lowered(static(window.size), I64), places)
    return at, [*at[:2], *_image_indices(window, at[2:], places)], blank


def _pool(
    combine: Callable[[Scalar, Scalar], Scalar], neutral: float, x: Lowered, window: Window
) -> Lowered:
    at, under, blank = _pool_loops(window)
    images = Access(_padded(x, window.explicit(x.shape[2:]), neutral), under)
    start = tensors.filled([*x.shape[:2], *static(window.counts(x.shape[2:]))], neutral, x.dtype)
    return tensors.fold(combine, [images, blank], Access(start, at), 2 * x.rank - 2)


@lowers(ops.PoolMaximum)
def pool_maximum(x: Lowered, **window: Any) -> Lowered:
    return _pool(scalars.maximum, lowest(x.dtype), x, Window(**window))


@lowers(ops.PoolAverage)
def pool_average(x: Lowered, *, count_include_pad: bool, **attributes: Any) -> Lowered:
    window, image = Window(**attributes).settled(x.shape[2:]), x.shape[2:]
    explicit = window.explicit(image)
    counted = _padded(tensors.filled([1, 1, *image], 1, x.dtype), window, int(count_include_pad))
    overhang = [whole - own for whole, own in zip(explicit.pads, window.pads, strict=True)]
    areas = _pool(Scalar.__add__, 0, counted, explicit._replace(pads=overhang))
    return Formula(Scalar.__truediv__, [_pool(Scalar.__add__, 0, x, window), areas], x.dtype)


@lowers(ops.RouteToMaximum)
def route_to_maximum(x: Lowered, gradient: Lowered, **attributes: Any) -> Lowered:
    window, pixels = Window(**attributes), math.prod(x.shape[2:])
    at, under, blank = _pool_loops(window)
    numbers = _padded(Constant(np.arange(pixels).reshape(1, 1, *x.shape[2:])), window, -1)

    def body(pixel: Scalar, number: Scalar, _: Scalar, best: Scalar, won: Scalar) -> list[Scalar]:
        wins = compare("ge", number, 0) & (compare("lt", won, 0) | beats("gt", pixel, best))
        return [where(wins, pixel, best), where(wins, number, won)]

    inputs = [
        Access(_padded(x, window), under),
        Access(tensors.reshape(numbers, numbers.shape[2:]), under[2:]),
        blank,
    ]
    starts = [Access(tensors.filled(gradient.shape, -1, dtype), at) for dtype in (x.dtype, I64)]
    winners, given = stored(generic(body, inputs, starts, 2 * x.rank - 2)[1]), stored(gradient)

    def step(sums: Stored, at: list[Scalar]) -> Stored:
        winner = read(winners, at)
        target = [*at[:2], clamped(winner, pixels)]
        share = where(compare("lt", winner, 0), 0, read(given, at))
        return write(sums, target, read(sums, target) + share)

    zeros = tensors.filled([*x.shape[:2], pixels], 0, x.dtype)
    return tensors.reshape(for_each_position(zeros, gradient.shape, step), x.shape)
