"""Resizing images. GE's Resize is ONNX's, and the other ops are cases of it."""

from __future__ import annotations

from array import array
from typing import Any, Literal

from ..definitions import (
    Dim,
    Expr,
    Facts,
    Floats,
    Integers,
    Ints,
    ResultType,
    composite,
    constant,
    expect,
    primitive,
    unknown_dim,
)
from ..definitions.dims import differ
from ..definitions.facts import expect_dtype, expect_rank, unknown_dims
from ..dtypes import ALL_FLOATS, DType
from .arithmetic import scaled
from .elementwise import cast
from .joins import ConcatD
from .shapes import Reshape, in_layout, sizes_in
from .windows import back_in, channels_first, image_layout


@primitive(notes="resize_original_type")
def Resize(
    x: Expr,
    roi: Floats | None = None,
    scales: Floats | None = None,
    sizes: Integers | None = None,
    *,
    coordinate_transformation_mode: Literal[
        "half_pixel",
        "pytorch_half_pixel",
        "align_corners",
        "asymmetric",
        "tf_half_pixel_for_nn",
        "tf_crop_and_resize",
    ] = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: Literal[0, 1] = 0,
    extrapolation_value: float = 0.0,
    mode: Literal["nearest", "linear", "cubic"] = "nearest",
    nearest_mode: Literal[
        "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"
    ] = "round_prefer_floor",
) -> Facts:
    """ONNX's. `scales` or `sizes` has an entry for each axis. Given both, GE goes by `sizes`."""
    if mode != "nearest":
        expect_dtype(x, ALL_FLOATS, "floats")
    given = [each for each in (sizes, scales) if each is not None and each.shape != (0,)]
    filled = [each for each in given[:1] if each.shape is not None and differ(each.size, 0)]
    expect(given, "it takes scales or sizes")
    if x.shape is None or not filled:
        return x.with_shape(None if x.shape is None else unknown_dims(x.rank))
    expect(
        not differ(filled[0].size, x.rank), f"it takes a scale or size for each of {x.rank} dims"
    )
    if coordinate_transformation_mode == "tf_crop_and_resize":
        has_roi = roi is not None and (roi.shape is None or not differ(roi.size, 2 * x.rank))
        expect(has_roi and filled[0] is sizes, "a crop takes sizes, and a roi for each axis")
    if filled[0] is sizes:
        return x.with_shape(sizes_in(filled[0]) or unknown_dims(x.rank))
    if not filled[0].is_constant:
        return x.with_shape(unknown_dims(x.rank))
    return x.with_shape(map(_scaled_dim, x.dims, filled[0].numbers()))


def _scaled_dim(dim: Dim, scale: float) -> Dim:
    expect(0 < scale < 2**31, f"it cannot scale by {scale}")
    if isinstance(dim, int):
        return int(array("f", [dim * array("f", [scale])[0]])[0])  # GE multiplies in f32.
    numerator, denominator = float(scale).as_integer_ratio()
    return dim * numerator // denominator if denominator <= 16 else unknown_dim()


def _resized(
    x: Expr, size: Expr, align_corners: bool, half_pixel_centers: bool, **how: Any
) -> Expr:
    expect(not (align_corners and half_pixel_centers), "align_corners excludes half_pixel_centers")
    expect(not differ(expect_rank(size, 1, "size")[0], 2), "size must be a height and a width")
    layout = image_layout(x, 2)
    x = channels_first(x, layout)
    kept = expect_rank(x, 4, "x")[:2]
    sizes = (
        constant([*kept, *size.numbers()])
        if size.is_constant
        else ConcatD(constant(kept), cast(size, DType.INT64), concat_dim=0)
    )
    mode = (
        "align_corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"
    )
    y = Resize(x, sizes=sizes, coordinate_transformation_mode=mode, **how)
    if not size.is_constant:  # Inference sees no sizes then, not even those that stay.
        y = in_layout(Reshape(y, [*kept, *y.dims[2:]], allowzero=1), x.layout)
    return back_in(y, layout)


_NO_SCALES = {"scales": [(0, 0)]}


@composite(idle=_NO_SCALES)
def ResizeBilinearV2(
    x: Expr,
    size: Integers,
    *,
    align_corners: bool = False,
    half_pixel_centers: bool = False,
    dtype: ResultType = DType.FLOAT,
) -> Expr:
    """TensorFlow's. The layout of `x` must be NCHW or NHWC."""
    expect(dtype in ALL_FLOATS, f"it gives floats, not {dtype.spelling}")
    return _resized(cast(x, dtype), size, align_corners, half_pixel_centers, mode="linear")


@composite
def ResizeBilinearV2D(
    x: Expr, *, align_corners: bool = False, half_pixel_centers: bool = False, size: Ints
) -> Expr:
    return ResizeBilinearV2(
        x, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers
    )


@composite(idle=_NO_SCALES)
def ResizeNearestNeighborV2(
    x: Expr, size: Integers, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> Expr:
    """TensorFlow's. The layout of `x` must be NCHW or NHWC."""
    rounding = "round_prefer_ceil" if align_corners or half_pixel_centers else "floor"
    return _resized(x, size, align_corners, half_pixel_centers, nearest_mode=rounding)


@composite
def ResizeNearestNeighborV2D(
    x: Expr, *, size: Ints, align_corners: bool = False, half_pixel_centers: bool = False
) -> Expr:
    return ResizeNearestNeighborV2(
        x, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers
    )


@composite
def Upsample(x: Expr, *, scale: float = 1.0, stride_h: int = 2, stride_w: int = 2) -> Expr:
    """Repeats each pixel by the strides, and multiplies its value by `scale`."""
    scales = [{"H": stride_h, "W": stride_w}.get(axis, 1) for axis in image_layout(x, 2, "NCHW")]
    repeated = Resize(
        x, scales=scales, coordinate_transformation_mode="asymmetric", nearest_mode="floor"
    )
    return scaled(repeated, scale)
