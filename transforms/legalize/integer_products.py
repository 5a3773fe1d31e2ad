"""Quantized arithmetic in GE's ops, which take only i8, and know no zero points.

GE's compiler takes the `offset` of an AscendQuant out of the bias of the product behind it. So that
a graph means the same before and after that, no AscendQuant in front of a product has an offset.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...dialects import ops
from ...dialects.definitions import Expr, constant, expect
from ...dialects.definitions.expressions import Literal
from ...dialects.definitions.facts import static
from ...dialects.dtypes import DType
from ...dialects.ops.elementwise import cast
from ...dialects.ops.shapes import reshaped
from ...dialects.ops.windows import IMAGE_LAYOUTS, Window
from ...interpreters.runtime.arrays import Array
from ..rules.constants import value_of, with_constants_folded

UNSIGNED_SHIFT = 128
"""A ui8 tensor is held as i8, with so much taken from it and from its zero point."""

_SCALE_ROUNDING = 2**-21


class Quantized(NamedTuple):
    """The floats `(integers - zero) * scale`. The f32 scale and the i32 zero point broadcast."""

    integers: Expr
    scale: Expr
    zero: Expr

    def moved(self, move: Callable[[Expr], Expr]) -> "Quantized":
        """After a Transpose or an Unsqueeze."""
        rank = self.integers.rank
        return Quantized(
            move(self.integers),
            *(
                move(reshaped(x, [*[1] * (rank - x.rank), *x.dims])) if x.rank else x
                for x in self[1:]
            ),
        )


def known(x: Expr) -> Array | None:
    (folded,), _ = with_constants_folded([x])
    return value_of(folded) if isinstance(folded, Literal) else None


def _is_zero(x: Expr) -> bool:
    return (array := known(x)) is not None and not array.any()


def _number(x: Expr) -> float | None:
    """The value of a constant scalar, if f32 has both it and its reciprocal to all digits."""
    if x.rank or (array := known(x)) is None:
        return None
    return float(array) if array == 0 or 2**-126 <= abs(array) <= 2**126 else None


def shifted(x: Expr, amount: int, dtype: DType) -> Expr:
    return cast(cast(x, DType.INT32) + amount, dtype)


def quantized(x: Expr, scale: Expr, zero: Expr) -> Expr:
    """`x / scale + zero` as i8."""
    step = _number(scale)
    if isinstance(x, Literal):  # Weights must not differ even in their ties.
        x, step = ops.Rint(x / scale), 1.0
    elif not step or step > 2**100:  # Its multiples may overflow.
        # ONNX rounds before it adds the zero point, and a scale from the data often makes ties.
        x, step = x / scale if _is_zero(zero) else ops.Round(x / scale), 1.0
    if not _is_zero(zero):
        x += cast(zero, DType.FLOAT) * step
    return ops.AscendQuant(x, scale=float(np.float32(1 / step)), offset=0.0)


def dequantized(x: Quantized) -> Expr:
    scale, zero = _number(x.scale), _number(x.zero)
    if x.integers.dtype is DType.INT8 and scale is not None and zero is not None:
        return ops.AscendAntiQuant(x.integers, scale=scale, offset=0.0 - zero)
    floats = cast(x.integers, DType.FLOAT)
    return (floats if _is_zero(x.zero) else floats - cast(x.zero, DType.FLOAT)) * x.scale


class Sums(NamedTuple):
    """An integer product. Its scale is one number, or a vector along `axis`."""

    integers: Expr
    scale: Expr
    axis: int

    def floats(self) -> Expr:
        x, scale = self.integers, known(self.scale)
        # GE's parser calls every AscendDequant NCHW, which moves the channels of four axes.
        is_along_channels = self.axis == (1 if x.rank == 4 else x.rank - 1)
        if scale is None or not (is_along_channels or scale.size == 1):
            return cast(x, DType.FLOAT) * _along(self.scale, self.axis, x.rank)
        if is_along_channels and isinstance(channels := x.dims[self.axis], int):
            scale = np.broadcast_to(scale, [channels])
        bits = np.array(scale, np.float32, ndmin=1).view(np.uint32).astype(np.uint64)
        return ops.AscendDequant(x, constant(bits, layout="NCHW" if x.rank == 4 else "ND"))


def _along(values: Expr, axis: int, rank: int) -> Expr:
    return reshaped(values, [values.size, *[1] * (rank - 1 - axis)]) if values.rank else values


def _by_channel(values: Expr, x: Expr, axis: int) -> Expr:
    """The scale or zero point of `x`, as a scalar or as a vector along that axis."""
    if values.size == 1:
        return reshaped(values, [])
    is_along = values.rank >= x.rank - axis and values.dims[axis - x.rank] == values.size
    expect(is_along, "its scales differ along an axis that is summed")
    return reshaped(values, [values.size])


def integer_bias(bias: Quantized, x: Quantized, w: Quantized) -> Expr | None:
    """The i32 that can be added to the sums of a product, if the bias is in their steps."""
    own, sums = known(bias.scale), known(x.scale * w.scale)
    if bias.integers.dtype is not DType.INT32 or own is None or sums is None:
        return None
    is_alike = 1 in (own.size, sums.size) or own.size == sums.size
    is_alike = is_alike and np.allclose(own.ravel(), sums.ravel(), _SCALE_ROUNDING, 0)
    return bias.integers if is_alike and _is_zero(bias.zero) else None


def _expect_factors(x: Quantized, w: Quantized) -> None:
    expect(x.integers.dtype is w.integers.dtype is DType.INT8, "its factors are not of 8 bits")
    expect(x.scale.size == x.zero.size == 1, "its input has several scales or zero points")


def _with_zero_point(bias: Expr | None, zero: Expr, weight_sums: Expr) -> Expr | None:
    """`(x - zero) @ w` is `x @ w - zero * sum(w)`."""
    if _is_zero(zero):
        return bias
    return -zero * weight_sums if bias is None else bias - zero * weight_sums


def matrix_product(x: Quantized, w: Quantized, bias: Expr | None = None) -> Sums:
    _expect_factors(x, w)
    rows, columns = x.integers, w.integers
    expect(min(rows.rank, columns.rank) >= 2, "a factor is a vector")
    scale, zero = (_by_channel(each, columns, columns.rank - 1) for each in w[1:])
    wide = cast(columns, DType.INT32)
    centered = wide if _is_zero(zero) else wide - zero
    weight_sums = ops.ReduceSum(centered, [-2], keep_dims=columns.rank > 2)
    bias = _with_zero_point(bias, reshaped(x.zero, []), weight_sums)
    product = ops.MatMulV2 if rows.rank == columns.rank == 2 else ops.BatchMatMulV2
    if bias is None or bias.shape == columns.dims[-1:]:
        sums = product(rows, columns, bias)
    else:
        sums = product(rows, columns) + bias
    if not _is_zero(zero):
        sums -= ops.ReduceSum(cast(rows, DType.INT32), [-1], keep_dims=True) * zero
    return Sums(sums, reshaped(x.scale, []) * scale, sums.rank - 1)


def convolution(x: Quantized, w: Quantized, bias: Expr | None, window: Window, groups: int) -> Sums:
    """Of images with their channels first, and two axes or three."""
    _expect_factors(x, w)
    images, filter, rank = x.integers, w.integers, w.integers.rank
    expect(images.rank == rank and rank - 2 in IMAGE_LAYOUTS, "GE has no op for such images")
    pads = static([pad for pair in window.explicit(images.dims[2:]).pad_pairs for pad in pair])
    image_zero = reshaped(x.zero, [])
    if any(pads) and not _is_zero(image_zero):
        images = ops.PadV3(images, [0, 0, 0, 0, *pads], cast(image_zero, DType.INT8))
        pads = [0] * len(pads)

    def convolved(filter: Expr, bias: Expr | None) -> Expr:
        return (ops.Conv2D if rank == 4 else ops.Conv3D)(
            *(images, filter, bias),
            strides=[1, 1, *window.strides],
            dilations=[1, 1, *window.dilations],
            pads=pads,
            groups=groups,
            data_format=IMAGE_LAYOUTS[rank - 2][0],
        )

    scale, zero = (_by_channel(each, filter, 0) for each in w[1:])
    centered = cast(filter, DType.INT32) - _along(zero, 0, rank)
    bias = _with_zero_point(bias, image_zero, ops.ReduceSum(centered, [*range(1, rank)]))
    sums = convolved(filter, bias)
    if not _is_zero(zero):  # Without groups, all channels have the same sum of their window.
        ones = np.ones(static([1 if groups == 1 else filter.dims[0], *filter.dims[1:]]), np.int8)
        sums -= convolved(constant(ones), None) * _along(zero, 1, rank)
    return Sums(sums, reshaped(x.scale, []) * scale, 1)
