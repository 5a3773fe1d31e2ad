"""Transposed convolutions. Their layouts are those of convolutions.py."""

from __future__ import annotations

from typing import Literal

from ..definitions import Definition, Expr, Integers, Ints, composite, expect
from ..definitions.dims import differ
from ..definitions.facts import unknown_dims
from ..dtypes import F16_AND_F32
from .convolutions import (
    CONVOLUTION_NOTES,
    ConvolutionPadding,
    OnnxPadding,
    filter_window,
    group_count,
    input_gradient,
    plain_filter,
    spread_back,
    spread_size,
)
from .products import ON_THE_CUBE, without_offsets
from .shapes import Identity
from .windows import (
    IMAGE_LAYOUTS,
    along_image,
    asked_dims,
    back_in,
    channels_first,
    dims_channels_first,
    image_layout,
)


def _transposed_convolutions(name: str, count: int) -> tuple[Definition[Expr], Definition[Expr]]:
    ones, zeros, usual_format = (1,) * (count + 2), (0,) * (count + 2), IMAGE_LAYOUTS[count][1]

    @composite(*ON_THE_CUBE, name=name, notes=CONVOLUTION_NOTES, element_types=F16_AND_F32)
    def convolution(
        input_size: Integers,
        x: Expr,
        filter: Expr,
        bias: Expr | None = None,
        offset_w: Expr | None = None,
        *,
        strides: Ints,
        pads: Ints,
        dilations: Ints = ones,
        groups: int = 1,
        data_format: str = usual_format,
        output_padding: Ints = zeros,
        offset_x: int = 0,
        padding: ConvolutionPadding | None = None,
        auto_pad: OnnxPadding | None = None,
        fixed_shift_value: Literal[0] | None = None,
        output_shape: Ints | None = None,
    ) -> Expr:
        """`input_size` is the result's shape. If it is all zeros, that follows as in ONNX."""
        without_offsets(offset_w, offset_x)
        layout = image_layout(x, count, data_format)
        filter = plain_filter(filter, layout)
        window = filter_window(filter.dims, layout, strides, dilations, pads, padding, auto_pad)
        extras = along_image(output_padding, layout, "output_padding", neutral=0)
        dims = asked_dims(input_size, layout, "input_size")
        if dims != zeros:
            # GE fills `input_size` in, and leaves the attributes that it came from.
            is_same = not any(output_shape or ()) or not any(
                map(differ, output_shape or (), dims[2:])
            )
            expect(is_same, "output_shape and input_size differ")
            expect(
                window.auto_pad == "NOTSET" or not any(extras),
                "SAME padding to an input_size takes no output_padding",
            )
            found = group_count(groups, dims[1], filter.dims[1])
            return input_gradient(dims, filter, x, layout, window, found, bias)
        if x.shape is None:  # The result's dims must come from the same unknowns as the pads.
            x = Identity(x)
            x.shape = unknown_dims(len(layout))
        image = dims_channels_first(x, layout)[2:]
        if output_shape and any(output_shape):
            expect(len(output_shape) == count, f"output_shape must have {count} entries")
            image = tuple(output_shape)
        elif window.auto_pad == "NOTSET":
            image = spread_size(window, image, extras)
        else:
            image = tuple([dim * step for dim, step in zip(image, window.strides, strict=True)])
        x = channels_first(x, layout)
        return back_in(spread_back(x, filter, window, image, groups, bias, extras), layout)

    @composite(*ON_THE_CUBE, name=f"{name}D", notes=CONVOLUTION_NOTES, element_types=F16_AND_F32)
    def alias(
        x: Expr,
        filter: Expr,
        bias: Expr | None = None,
        offset_w: Expr | None = None,
        *,
        input_size: Ints,
        strides: Ints,
        pads: Ints,
        dilations: Ints = ones,
        groups: int = 1,
        data_format: str = usual_format,
        output_padding: Ints = zeros,
        offset_x: int = 0,
        padding: ConvolutionPadding | None = None,
        auto_pad: OnnxPadding | None = None,
        fixed_shift_value: Literal[0] | None = None,
        output_shape: Ints | None = None,
    ) -> Expr:
        return convolution(
            input_size, x, filter, bias, offset_w, strides=strides, pads=pads, dilations=dilations,
            groups=groups, data_format=data_format, output_padding=output_padding,
            offset_x=offset_x, padding=padding, auto_pad=auto_pad, output_shape=output_shape,
        )  # fmt: skip

    return convolution, alias


Conv2DTranspose, Conv2DTransposeD = _transposed_convolutions("Conv2DTranspose", 2)
Conv3DTranspose, Conv3DTransposeD = _transposed_convolutions("Conv3DTranspose", 3)


@composite(*ON_THE_CUBE, notes=CONVOLUTION_NOTES)
def Deconvolution(
    x: Expr,
    filter: Expr,
    bias: Expr | None = None,
    offset_w: Expr | None = None,
    *,
    strides: Ints = (1, 1),
    pads: Ints = (0, 0, 0, 0),
    dilations: Ints = (1, 1, 1, 1),
    groups: int = 1,
    data_format: Literal["NCHW"] = "NCHW",
    offset_x: int = 0,
) -> Expr:
    """Caffe's transposed convolution."""
    expect(image_layout(x, 2, data_format) == "NCHW", f"its images must be NCHW, not {x.layout}")
    expect(len(strides) == 2, f"strides must have 2 entries, not {len(strides)}")
    return Conv2DTranspose(
        [0, 0, 0, 0], x, filter, bias, offset_w, strides=(1, 1, *strides), pads=pads,
        dilations=dilations, groups=groups, data_format=data_format, offset_x=offset_x,
    )  # fmt: skip
