"""Convolutions, pools and resizing. Their primitives have ONNX's attributes."""

import math
from collections.abc import Sequence
from typing import Any

from .....dialects.definitions import Expr, Ints, constant
from .....dialects.definitions.dims import differ
from .....dialects.definitions.facts import static
from .....dialects.dtypes import ALL_FLOATS, INTEGER_RANGES, DType
from .....dialects.ops.elementwise import cast
from .....dialects.ops.pads import PadV3
from .....dialects.ops.products import along_axis
from .....dialects.ops.shapes import Squeeze
from .....dialects.ops.windows import Window, back_in, channels_first, image_layout
from ...ge_parser.plugins import is_large_window
from ..drafts import NoExport
from ..emitter import Emitter, exports, require
from .resizing import resized_by_gathers
from .shapes import already_in_shape

_NEUTRAL = {"kernel_shape": 1, "strides": 1, "dilations": 1, "output_padding": 0, "pads": 0}


def _added_axis(out: Emitter, x: Expr, attributes: dict[str, Any]) -> tuple[int, Expr] | None:
    """GE's ops need two axes or three, so an image got another, along which nothing happens."""
    count = len(attributes["kernel_shape"] or ()) if x.shape else 0
    for axis in range(2, count + 2) if count > 1 else ():
        lists = [(attributes.get(name, ()), neutral) for name, neutral in _NEUTRAL.items()]
        is_idle = all(set(values[axis - 2 :: count]) <= {neutral} for values, neutral in lists)
        if is_idle and x.dims[axis] == 1:
            before = already_in_shape(out, x, (*x.dims[:axis], *x.dims[axis + 1 :]))
            if before is not None:
                return axis, before
    return None


def _needs_three_axes(op_type: str, attributes: dict[str, Any]) -> bool:
    """With fewer, GE's parser drops a maximum's dilations, and may give an average more windows."""
    if op_type == "AveragePool":
        return attributes["ceil_mode"] and len(attributes["strides"]) == 3
    return op_type == "MaxPool" and set(attributes["dilations"]) != {1}


def _with_padding_for_parser(op_type: str, x: Expr, attributes: dict[str, Any]) -> Expr:
    """GE's parser takes no SAME padding for three axes, and no pads for a large maximum."""
    size, padding = attributes["kernel_shape"] or (), attributes.get("auto_pad", "NOTSET")
    strides, pads = attributes["strides"], attributes["pads"]
    if len(size) == 3 and padding != "NOTSET" and op_type != "MaxPool":
        window = Window(tuple(size), strides, attributes["dilations"], pads, padding, False)
        attributes |= {"pads": tuple(window.explicit(x.dims[2:]).pads), "auto_pad": "NOTSET"}
    elif op_type == "MaxPool" and is_large_window(size, strides) and padding == "NOTSET":
        window = Window(
            size, strides, attributes["dilations"], pads, padding, attributes["ceil_mode"]
        )
        pairs = window.explicit(x.dims[2:]).pad_pairs
        lowest = constant(
            -math.inf if x.dtype in ALL_FLOATS else INTEGER_RANGES[x.dtype][0], x.dtype
        )
        attributes |= {"auto_pad": "VALID", "ceil_mode": False}
        return PadV3(x, [0, 0, 0, 0, *[pad for pair in pairs for pad in pair]], lowest)
    return x


def _windows(
    out: Emitter, op_type: str, x: Expr, *weights: Expr | None, result: Expr, **attributes: Any
) -> Expr:
    # With one axis, GE's parser puts some attributes of a ConvTranspose on the Squeeze behind it.
    keeps_axes = _needs_three_axes(op_type, attributes) or (
        out.target and op_type == "ConvTranspose"
    )
    added = None if keeps_axes else _added_axis(out, x, attributes)
    if added is not None:
        axis, x = added
        count = len(attributes["strides"])
        for name in _NEUTRAL.keys() & attributes.keys():
            listed = enumerate(attributes[name])
            attributes[name] = tuple([each for at, each in listed if at % count != axis - 2])
        if weights and weights[0] is not None:
            weights = Squeeze(weights[0], axis=[axis]), *weights[1:]
    if out.target:
        x = _with_padding_for_parser(op_type, x, attributes)
    if attributes.get("auto_pad", "NOTSET") != "NOTSET":
        attributes["pads"] = None
    if set(attributes["dilations"]) == {1}:
        attributes["dilations"] = None
    else:
        require(attributes["pads"] is not None, "dilated SAME padding needs known image dims")
    y = out.node(op_type, x, *weights, **attributes)
    if added is None:
        return y
    axis, _ = added
    out.value(y).shape = (*result.dims[:axis], *result.dims[axis + 1 :])  # For the next Squeeze.
    return out.node("Unsqueeze", y, [axis])


def _kernel_shape(filter: Expr) -> Sequence[int] | None:
    is_static = filter.shape is not None and all(isinstance(dim, int) for dim in filter.dims[2:])
    return static(filter.dims[2:]) if is_static else None


@exports("Convolve")
def _convolve(
    out: Emitter,
    x: Expr,
    filter: Expr,
    bias: Expr | None,
    *,
    groups: int,
    result: Expr,
    **window: Any,
) -> Expr:
    window |= {"kernel_shape": _kernel_shape(filter), "group": groups, "result": result}
    if x.dtype is not DType.INT8 or out.is_ascend_quantized:
        return _windows(out, "Conv", x, filter, bias, **window)
    y = _windows(out, "ConvInteger", x, filter, **window)
    return y if bias is None else y + along_axis(bias, 1, len(window["strides"]) + 2)


@exports("ConvolveTransposed")
def _convolve_transposed(
    out: Emitter,
    x: Expr,
    filter: Expr,
    bias: Expr | None,
    *,
    groups: int,
    result: Expr,
    **window: Any,
) -> Expr:
    require(x.dtype is not DType.INT8 or out.is_ascend_quantized, "ConvTranspose takes no i8")
    window |= {"kernel_shape": _kernel_shape(filter), "group": groups, "result": result}
    return _windows(out, "ConvTranspose", x, filter, bias, **window)


@exports("PoolMaximum")
def _pool_maximum(out: Emitter, x: Expr, *, size: Ints, result: Expr, **window: Any) -> Expr:
    return _windows(out, "MaxPool", x, kernel_shape=size, result=result, **window)


@exports("PoolAverage")
def _pool_average(out: Emitter, x: Expr, *, size: Ints, result: Expr, **window: Any) -> Expr:
    return _windows(out, "AveragePool", x, kernel_shape=size, result=result, **window)


@exports("GlobalAveragePool")
def _global_average_pool(out: Emitter, x: Expr) -> Expr:
    require(x.layout not in ("NHWC", "NDHWC") and x.dtype in ALL_FLOATS)
    return out.node("GlobalAveragePool", x)


@exports("GlobalLpPool")
def _global_lp_pool(out: Emitter, x: Expr, *, p: float) -> Expr:
    require(x.layout not in ("NHWC", "NDHWC") and p % 1 == 0 and out.opset < 22)
    return out.node("GlobalLpPool", x, p=p)


@exports("LRN")
def _lrn(
    out: Emitter, x: Expr, *, depth_radius: int, alpha: float, beta: float, bias: float, **_: Any
) -> Expr:
    require(alpha > 0 and beta > 0)
    layout, size = image_layout(x, 2), 2 * depth_radius + 1
    factors = {"alpha": alpha * size, "beta": beta, "bias": bias}
    return back_in(out.node("LRN", channels_first(x, layout), size=size, **factors), layout)


@exports("Resize")
def _resize(
    out: Emitter,
    x: Expr,
    roi: Expr | None,
    scales: Expr | None,
    sizes: Expr | None,
    *,
    result: Expr,
    **how: Any,
) -> Expr:
    scales, sizes = (
        None if each is None or each.shape == (0,) else each for each in (scales, sizes)
    )
    if sizes is not None and sizes.shape is not None and differ(sizes.size, 0):
        scales = None  # GE's parser gives both, which ONNX forbids.
    scales = None if scales is None else cast(scales, DType.FLOAT)
    if out.target and sizes is not None:
        out.value(sizes).elements = sizes.elements
    try:
        return _resize_node(out, x, roi, scales, sizes, **how)
    except NoExport:
        given = [each for each in (scales, sizes) if each is not None]
        if out.target is None or len(given) != 1:
            raise
        return resized_by_gathers(x, roi, given[0], sizes is None, result, **how)


def _resize_node(
    out: Emitter, x: Expr, roi: Expr | None, scales: Expr | None, sizes: Expr | None, **how: Any
) -> Expr:
    transformation = how["coordinate_transformation_mode"]
    if out.opset < 11:
        is_old = transformation == "asymmetric" and sizes is None and out.opset >= 9
        rounds_alike = how["mode"] == "linear" or (
            how["mode"] == "nearest"
            and how["nearest_mode"] == "floor"
            and scales is not None
            and (out.opset == 9 or min(out.numbers(scales, "scales")) >= 1)
        )
        require(is_old and rounds_alike, "this Resize needs opset 11")
        return out.node("Upsample" if out.opset == 9 else "Resize", x, scales, mode=how["mode"])
    require(
        transformation != "tf_half_pixel_for_nn" or out.opset < 13,
        "tf_half_pixel_for_nn needs opset 11 or 12",
    )
    if out.opset < 13:  # These inputs were not yet optional.
        empty = constant([], DType.FLOAT)
        roi, scales = (empty if each is None else each for each in (roi, scales))
    return out.node("Resize", x, roi, scales, sizes, **how)


@exports("GridSampler2D")
def _grid_sample(out: Emitter, x: Expr, grid: Expr, *, interpolation_mode: str, **how: Any) -> Expr:
    is_renamed = interpolation_mode == "bilinear" and out.opset >= 20
    mode = "linear" if is_renamed else interpolation_mode
    return out.node("GridSample", x, grid, mode=mode, **how)
