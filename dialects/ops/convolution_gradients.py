"""The gradients of the convolutions, with respect to their inputs and their filters."""

from __future__ import annotations

from ..definitions import Declared, Definition, Dim, Expr, Integers, Ints, NotKnown, composite
from ..definitions.facts import Dims, same_dim, unknown_dims
from ..ir.types import TensorType
from .convolutions import (
    CONVOLUTION_NOTES,
    ConvolutionPadding,
    Convolve,
    depthwise_filter,
    depthwise_groups,
    expect_depthwise,
    expect_gradient,
    filter_channels,
    filter_layout,
    filter_window,
    group_count,
    input_gradient,
    plain_filter,
)
from .products import ON_THE_CUBE
from .shapes import in_layout, reshaped, sizes_in, transposed
from .slices import Slice
from .windows import (
    IMAGE_LAYOUTS,
    Window,
    asked_dims,
    back_in,
    channels_first,
    dims_channels_first,
    image_layout,
)


def _input_gradients(name: str, count: int) -> tuple[Definition[Expr], Definition[Expr]]:
    ones, usual_format = (1,) * (count + 2), IMAGE_LAYOUTS[count][1]

    @composite(*ON_THE_CUBE, name=name, notes=CONVOLUTION_NOTES)
    def gradient(
        input_size: Integers,
        filter: Expr,
        out_backprop: Expr,
        *,
        strides: Ints,
        pads: Ints,
        dilations: Ints = ones,
        groups: int = 1,
        data_format: str = usual_format,
        padding: ConvolutionPadding | None = None,
    ) -> Expr:
        """The gradient of a convolution's input, whose shape is `input_size`."""
        layout = image_layout(out_backprop, count, data_format)
        dims, filter = asked_dims(input_size, layout, "input_size"), plain_filter(filter, layout)
        window = filter_window(filter.dims, layout, strides, dilations, pads, padding)
        found = group_count(groups, dims[1], filter.dims[1])
        return input_gradient(dims, filter, out_backprop, layout, window, found)

    @composite(*ON_THE_CUBE, name=f"{name}D", notes=CONVOLUTION_NOTES)
    def alias(
        filter: Expr,
        out_backprop: Expr,
        *,
        input_size: Ints,
        strides: Ints,
        pads: Ints,
        dilations: Ints = ones,
        groups: int = 1,
        data_format: str = usual_format,
        padding: ConvolutionPadding | None = None,
    ) -> Expr:
        return gradient(
            input_size, filter, out_backprop, strides=strides, pads=pads, dilations=dilations,
            groups=groups, data_format=data_format, padding=padding,
        )  # fmt: skip

    return gradient, alias


Conv2DBackpropInput, Conv2DBackpropInputD = _input_gradients("Conv2DBackpropInput", 2)
Conv3DBackpropInput, Conv3DBackpropInputD = _input_gradients("Conv3DBackpropInput", 3)


@composite(*ON_THE_CUBE, outputs="input_grad", notes=CONVOLUTION_NOTES)
def DepthwiseConv2DBackpropInput(
    input_size: Integers,
    filter: Expr,
    out_backprop: Expr,
    *,
    strides: Ints,
    dilations: Ints = (1, 1, 1, 1),
    pads: Ints,
    data_format: str = "NHWC",
    padding: ConvolutionPadding | None = None,
    groups: int | None = None,
) -> Expr:
    layout = image_layout(out_backprop, 2, data_format)
    dims = asked_dims(input_size, layout, "input_size")
    channels = depthwise_groups(dims[1], filter_channels(filter, layout), groups)
    filter = depthwise_filter(filter, layout)
    window = filter_window(filter.dims, layout, strides, dilations, pads, padding)
    return input_gradient(dims, filter, out_backprop, layout, window, channels)


@composite(*ON_THE_CUBE, outputs="input_grad", notes=CONVOLUTION_NOTES)
def DepthwiseConv2DBackpropInputD(
    filter: Expr,
    out_backprop: Expr,
    *,
    input_size: Ints,
    strides: Ints,
    dilations: Ints = (1, 1, 1, 1),
    pads: Ints,
    data_format: str = "NHWC",
    padding: ConvolutionPadding | None = None,
    groups: int | None = None,
) -> Expr:
    return DepthwiseConv2DBackpropInput(
        input_size, filter, out_backprop, strides=strides, dilations=dilations, pads=pads,
        data_format=data_format, padding=padding, groups=groups,
    )  # fmt: skip


def _filter_gradient(
    x: Expr, dims: Dims, gradient: Expr, layout: str, window: Window, groups: Dim
) -> Expr:
    """A convolution of the input with the gradient, in which batch and channels change places."""
    own = batch, channels, *image = dims_channels_first(x, layout)
    given, taken, *size = dims
    expect_gradient(dims_channels_first(gradient, layout), own, given, window)
    same_dim(
        channels, taken * groups, f"the filter takes {taken * groups} channels, not {channels}"
    )
    explicit = window.explicit(tuple(image))
    window.expect_pads(explicit)
    swap = [1, 0, *range(2, len(layout))]
    grouped = reshaped(channels_first(x, layout), [batch, groups, taken, *image])
    moved = transposed(grouped, [2, 1, 0, *range(3, len(layout) + 1)])
    sums = Convolve(
        reshaped(moved, [taken, groups * batch, *image]),
        transposed(channels_first(gradient, layout), swap),
        strides=window.dilations,
        dilations=window.strides,
        pads=explicit.pads,
        groups=groups,
    )
    wanted = (taken, given, *size)
    return transposed(sums if sums.shape == wanted else Slice(sums, [0] * len(dims), wanted), swap)


def _result_layout(result: TensorType | None, images: str) -> str:
    return filter_layout("ND" if result is None else result.layout, images)


def _filter_gradients(name: str, count: int) -> tuple[Definition[Expr], Definition[Expr]]:
    ones, usual_format = (1,) * (count + 2), IMAGE_LAYOUTS[count][1]

    @composite(*ON_THE_CUBE, name=name, notes=CONVOLUTION_NOTES)
    def gradient(
        x: Expr,
        filter_size: Integers,
        out_backprop: Expr,
        *,
        strides: Ints,
        pads: Ints,
        dilations: Ints = ones,
        groups: int = 1,
        data_format: str = usual_format,
        padding: ConvolutionPadding | None = None,
        result: Declared | None = None,
    ) -> Expr:
        """The gradient of a convolution's filter. `filter_size` is in the result's layout."""
        layout = image_layout(x, count, data_format)
        own = _result_layout(result, layout)
        dims = asked_dims(filter_size, own, "filter_size")
        window = filter_window(dims, layout, strides, dilations, pads, padding)
        if groups == 1 and not isinstance(dims[1], int):
            raise NotKnown("the filter's channels decide how many groups there are")
        found = group_count(groups, dims_channels_first(x, layout)[1], dims[1])
        sums = _filter_gradient(x, dims, out_backprop, layout, window, found)
        return in_layout(back_in(sums, own), own)

    @composite(*ON_THE_CUBE, name=f"{name}D", notes=CONVOLUTION_NOTES)
    def alias(
        x: Expr,
        out_backprop: Expr,
        *,
        filter_size: Ints,
        strides: Ints,
        pads: Ints,
        dilations: Ints = ones,
        groups: int = 1,
        data_format: str = usual_format,
        padding: ConvolutionPadding | None = None,
        result: Declared | None = None,
    ) -> Expr:
        return gradient(
            x, filter_size, out_backprop, strides=strides, pads=pads, dilations=dilations,
            groups=groups, data_format=data_format, padding=padding, result=result,
        )  # fmt: skip

    return gradient, alias


Conv2DBackpropFilter, Conv2DBackpropFilterD = _filter_gradients("Conv2DBackpropFilter", 2)
Conv3DBackpropFilter, Conv3DBackpropFilterD = _filter_gradients("Conv3DBackpropFilter", 3)


@composite(*ON_THE_CUBE, outputs="filter_grad", notes=CONVOLUTION_NOTES)
def DepthwiseConv2DBackpropFilter(
    input: Expr,
    filter_size: Integers,
    out_backprop: Expr,
    *,
    strides: Ints,
    dilations: Ints = (1, 1, 1, 1),
    pads: Ints,
    data_format: str = "NHWC",
    padding: ConvolutionPadding | None = None,
    groups: int | None = None,
    result: Declared | None = None,
) -> Expr:
    layout = image_layout(input, 2, data_format)
    own = _result_layout(result, layout)
    first, second, *size = asked_dims(filter_size, own, "filter_size")
    expect_depthwise(own, first, second)
    dims = (first * second, 1, *size)
    channels = depthwise_groups(dims_channels_first(input, layout)[1], second, groups)
    window = filter_window(dims, layout, strides, dilations, pads, padding)
    sums = back_in(_filter_gradient(input, dims, out_backprop, layout, window, channels), own)
    return in_layout(reshaped(sums, sizes_in(filter_size) or unknown_dims(4)), own)


@composite(*ON_THE_CUBE, outputs="filter_grad", notes=CONVOLUTION_NOTES)
def DepthwiseConv2DBackpropFilterD(
    input: Expr,
    out_backprop: Expr,
    *,
    filter_size: Ints,
    strides: Ints,
    dilations: Ints = (1, 1, 1, 1),
    pads: Ints,
    data_format: str = "NHWC",
    padding: ConvolutionPadding | None = None,
    groups: int | None = None,
    result: Declared | None = None,
) -> Expr:
    return DepthwiseConv2DBackpropFilter(
        input, filter_size, out_backprop, strides=strides, dilations=dilations, pads=pads,
        data_format=data_format, padding=padding, groups=groups, result=result,
    )  # fmt: skip
