"""Pooling, its gradients, and the normalization over neighbouring channels."""

from __future__ import annotations

from typing import Any, Literal

from ..definitions import (
    Definition,
    Expr,
    Facts,
    Integers,
    Ints,
    composite,
    constant,
    expect,
    primitive,
)
from ..definitions.dims import at_least, ceil_divide, differ
from ..definitions.facts import (
    Dims,
    expect_dtype,
    expect_rank,
    same_dtype,
    same_shape,
    size_of,
    static,
)
from ..dtypes import ALL_FLOATS, INTEGERS
from .arithmetic import scaled
from .convolutions import Convolve, spread_back
from .reductions import ReduceMax, ReduceMean, ReduceSum
from .shapes import Fill, in_layout, reshaped
from .windows import (
    AutoPad,
    Window,
    along_image,
    asked_dims,
    back_in,
    channels_first,
    dims_channels_first,
    ge_window,
    image_layout,
)

_Padding = Literal["SAME", "VALID"]
_PaddingMode = Literal["CALCULATED", "SAME", "VALID"]


def _pooled(x: Expr, window: Window) -> Facts:
    batch, channels, *image = expect_rank(x, len(window.size) + 2, "x")
    counts = window.counts(tuple(image))
    is_outside = any(map(at_least, window.pads, window.spans * 2))
    expect(not is_outside, "the pads must be smaller than the window")
    return x.with_shape([batch, channels, *counts])


@primitive(internal=True)
def PoolMaximum(
    x: Expr,
    *,
    size: Ints,
    strides: Ints,
    dilations: Ints,
    pads: Ints,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: bool = False,
) -> Facts:
    """ONNX's MaxPool."""
    expect_dtype(x, ALL_FLOATS | INTEGERS, "real numbers")
    return _pooled(x, Window(tuple(size), strides, dilations, pads, auto_pad, ceil_mode))


@primitive(internal=True)
def PoolAverage(
    x: Expr,
    *,
    size: Ints,
    strides: Ints,
    dilations: Ints,
    pads: Ints,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: bool = False,
    count_include_pad: bool = False,
) -> Facts:
    """ONNX's AveragePool. What hangs over the pads never counts."""
    expect_dtype(x, ALL_FLOATS, "floats")
    return _pooled(x, Window(tuple(size), strides, dilations, pads, auto_pad, ceil_mode))


@primitive(internal=True)
def RouteToMaximum(
    x: Expr, gradient: Expr, *, size: Ints, strides: Ints, dilations: Ints, pads: Ints
) -> Facts:
    """The gradient of `PoolMaximum`. Each window's goes to the first of its largest elements."""
    same_shape(gradient, _pooled(x, Window(tuple(size), strides, dilations, pads)))
    return Facts(same_dtype(x, gradient), x.shape, x.layout)


def _layout(x: Expr, count: int, data_format: str) -> str:
    """Some of GE's pools go by the layout and some by the attribute, so the two must agree."""
    layout = image_layout(x, count, data_format)
    expect(layout == data_format, f"its images are {layout}, but data_format is {data_format}")
    return layout


def _along_image(values: Ints, layout: str, name: str) -> Ints:
    """3-D pools also take one entry for all of the image's axes, or one for each."""
    if len(layout) == 5 and len(values) in (1, 3):
        return tuple(values) * (3 // len(values))
    return along_image(values, layout, name)


def _window(
    layout: str,
    ksize: Ints,
    strides: Ints,
    padding: str | None,
    pads: Ints = (0, 0, 0, 0),
    ceil_mode: bool = False,
    dilation: Ints | None = None,
) -> Window:
    size = tuple(_along_image(ksize, layout, "ksize"))
    dilations = (1,) * len(size) if dilation is None else _along_image(dilation, layout, "dilation")
    steps = _along_image(strides, layout, "strides")
    return ge_window(size, steps, dilations, pads, padding, ceil_mode)


def _image(x: Expr, layout: str) -> Dims:
    return dims_channels_first(x, layout)[2:]


def _image_axes(layout: str) -> list[int]:
    return [index for index, axis in enumerate(layout) if axis not in "NC"]


def _pool(op: Definition[Expr], x: Expr, layout: str, window: Window, **more: Any) -> Expr:
    attributes = window.settled(_image(x, layout))._asdict()
    return back_in(op(channels_first(x, layout), **attributes, **more), layout)


def _average(x: Expr, layout: str, window: Window, counts_pads: bool, divisor: int = 0) -> Expr:
    expect(divisor >= 0, "divisor_override must not be negative")
    if not divisor:
        return _pool(PoolAverage, x, layout, window, count_include_pad=counts_pads)
    whole = window.explicit(_image(x, layout)) if window.ceil_mode else window
    (area,) = static([size_of(window.size)])
    return scaled(_pool(PoolAverage, x, layout, whole, count_include_pad=True), area / divisor)


def _expect_no_empty_window(window: Window, image: Dims) -> None:
    """For the ops that keep a last window behind the image, of which GE gives no value."""
    if not window.ceil_mode or window.auto_pad != "NOTSET":
        return
    parts = zip(image, window.pad_pairs, window.spans, window.strides, strict=True)
    kept = [ceil_divide(dim + a + b - span, stride) + 1 for dim, (a, b), span, stride in parts]
    expect(not any(map(differ, kept, window.counts(image))), "its last window is behind the image")


@composite(notes="explicit_paddings", pools_by=PoolMaximum)
def MaxPool(
    x: Expr, *, ksize: Ints, strides: Ints, padding: _Padding, data_format: str = "NHWC"
) -> Expr:
    layout = _layout(x, 2, data_format)
    return _pool(PoolMaximum, x, layout, _window(layout, ksize, strides, padding))


@composite(pools_by=PoolMaximum)
def MaxPoolV2(
    x: Expr, ksize: Integers, strides: Integers, *, padding: _Padding, data_format: str = "NHWC"
) -> Expr:
    return MaxPool(
        x,
        ksize=ksize.numbers(),
        strides=strides.numbers(),
        padding=padding,
        data_format=data_format,
    )


@composite(pools_by=PoolMaximum)
def MaxPoolV3(
    x: Expr,
    *,
    ksize: Ints,
    strides: Ints,
    padding_mode: _PaddingMode = "CALCULATED",
    pads: Ints = (0, 0, 0, 0),
    data_format: str = "NCHW",
    global_pooling: bool = False,
    ceil_mode: bool = False,
) -> Expr:
    """`ceil_mode` is for CALCULATED padding. With `global_pooling`, the window is the image."""
    layout = image_layout(x, 2, data_format)
    if global_pooling:
        return ReduceMax(x, _image_axes(layout), keep_dims=True)
    rounds_up = ceil_mode and padding_mode == "CALCULATED"
    window = _window(layout, ksize, strides, padding_mode, pads, rounds_up)
    return _pool(PoolMaximum, x, layout, window)


@composite(pools_by=PoolMaximum)
def MaxPool3D(
    x: Expr,
    *,
    ksize: Ints,
    strides: Ints,
    padding: _PaddingMode,
    pads: Ints = (0, 0, 0, 0, 0, 0),
    dilation: Ints = (1, 1, 1, 1, 1),
    ceil_mode: Literal[0, 1] = 0,
    data_format: str = "NDHWC",
) -> Expr:
    expect(padding == "CALCULATED" or not ceil_mode, "ceil_mode needs CALCULATED padding")
    layout = _layout(x, 3, data_format)
    window = _window(layout, ksize, strides, padding, pads, bool(ceil_mode), dilation)
    return _pool(PoolMaximum, x, layout, window)


@composite(pools_by=PoolAverage)
def AvgPool(
    x: Expr, *, ksize: Ints, strides: Ints, padding: _Padding, data_format: str = "NHWC"
) -> Expr:
    """The pads do not count."""
    layout = _layout(x, 2, data_format)
    return _average(x, layout, _window(layout, ksize, strides, padding), counts_pads=False)


@composite(pools_by=PoolAverage)
def AvgPoolV2(
    x: Expr,
    *,
    ksize: Ints,
    strides: Ints,
    padding_mode: _PaddingMode = "CALCULATED",
    pads: Ints = (0, 0, 0, 0),
    data_format: str = "NCHW",
    global_pooling: bool = False,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: int = 0,
) -> Expr:
    """The pads count unless it is `exclusive`. With `global_pooling`, the window is the image."""
    layout = _layout(x, 2, data_format)
    if global_pooling and divisor_override:
        return ReduceSum(x, _image_axes(layout), keep_dims=True) / divisor_override
    if global_pooling:
        return ReduceMean(x, _image_axes(layout), keep_dims=True)
    window = _window(layout, ksize, strides, padding_mode, pads, ceil_mode)
    _expect_no_empty_window(window, _image(x, layout))
    return _average(x, layout, window, not exclusive, divisor_override)


@composite(pools_by=PoolAverage)
def AvgPool3D(
    x: Expr,
    *,
    ksize: Ints,
    strides: Ints,
    pads: Ints,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int = 0,
    data_format: str = "NDHWC",
    padding: _Padding | None = None,
) -> Expr:
    layout = _layout(x, 3, data_format)
    window = _window(layout, ksize, strides, padding, pads, ceil_mode)
    return _average(x, layout, window, count_include_pad, divisor_override)


@composite
def Pooling(
    x: Expr,
    *,
    mode: Literal[0, 1] = 0,
    global_pooling: bool = False,
    window: Ints = (1, 1),
    stride: Ints = (1, 1),
    pad: Ints = (0, 0, 0, 0),
    dilation: Ints = (1, 1, 1, 1),
    ceil_mode: Literal[0, 1] = 0,
    data_format: str = "NCHW",
) -> Expr:
    """Caffe's. Mode 0 is the maximum, and 1 the mean with the pads. `ceil_mode` 0 rounds up."""
    layout = image_layout(x, 2, data_format)
    expect(set(dilation) == {1}, "dilation is not supported")
    if global_pooling:
        expect(not any(pad), "global pooling takes no pads")
        return (ReduceMean if mode else ReduceMax)(x, _image_axes(layout), keep_dims=True)
    expect(len(window) == 2, f"window must have 2 entries, not {len(window)}")
    sliding = ge_window(tuple(window), stride, (1, 1), pad, "CALCULATED", ceil_mode == 0)
    if not any(pad):
        _expect_no_empty_window(sliding, _image(x, layout))
    return _average(x, layout, sliding, True) if mode else _pool(PoolMaximum, x, layout, sliding)


@composite(notes="explicit_paddings")
def MaxPoolGrad(
    x1: Expr,
    x2: Expr,
    grad: Expr,
    *,
    ksize: Ints,
    strides: Ints,
    padding: _Padding,
    data_format: str = "NHWC",
) -> Expr:
    """`x2` is the MaxPool of `x1`. A window's gradient goes to its first largest element."""
    layout = _layout(x1, 2, data_format)
    same_shape(x2, grad)
    window = _window(layout, ksize, strides, padding).explicit(_image(x1, layout))
    routed = RouteToMaximum(
        channels_first(x1, layout), channels_first(grad, layout),
        size=window.size, strides=window.strides, dilations=window.dilations, pads=window.pads,
    )  # fmt: skip
    return back_in(routed, layout)


@composite(outputs="out_grad")
def AvgPoolGrad(
    orig_input_shape: Integers,
    input_grad: Expr,
    *,
    ksize: Ints,
    strides: Ints,
    padding: _Padding,
    data_format: str = "NHWC",
) -> Expr:
    """Shares each window's gradient evenly among the elements that it has in the image."""
    layout = _layout(input_grad, 2, data_format)
    dims = asked_dims(orig_input_shape, layout, "orig_input_shape")
    window = _window(layout, ksize, strides, padding).explicit(dims[2:])
    gradient, counts = channels_first(input_grad, layout), window.counts(dims[2:])
    expected = gradient.with_shape([*dims[:2], *counts])
    batch, channels, *own = same_shape(gradient, expected) or expected.dims
    one = constant(1, gradient.dtype)
    ones = Fill([1, 1, *window.size], one)
    areas = Convolve(
        Fill([1, 1, *dims[2:]], one), ones,
        strides=window.strides, dilations=window.dilations, pads=window.pads,
    )  # fmt: skip
    shares = reshaped(gradient, [batch * channels, 1, *own]) / areas
    spread = reshaped(spread_back(shares, ones, window, dims[2:]), [batch, channels, *dims[2:]])
    return in_layout(back_in(spread, layout), input_grad.layout)


@composite
def LRN(
    x: Expr,
    *,
    depth_radius: int = 5,
    bias: float = 1.0,
    alpha: float = 1.0,
    beta: float = 0.5,
    norm_region: Literal["ACROSS_CHANNELS"] = "ACROSS_CHANNELS",
) -> Expr:
    """`x / (bias + alpha * s) ** beta`, where s sums the squares of the channels in the radius."""
    axis, length = image_layout(x, 2).index("C"), 2 * depth_radius + 1
    rows = [size_of(x.dims[:axis]), 1, x.dims[axis], size_of(x.dims[axis + 1 :])]
    window = Window((length, 1), (1, 1), (1, 1), (depth_radius, 0, depth_radius, 0))
    means = reshaped(_average(reshaped(x * x, rows), "NCHW", window, counts_pads=True), x.dims)
    return x / scaled(means, alpha * length, bias) ** beta
