"""Ops that GE's compiler adds for the chip."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..definitions import Declared, Expr, Misfit, Trait, composite, constant, expect
from ..definitions.facts import expect_rank
from ..dtypes import DType
from ..ir.attributes import NamedAttr
from ..ir.literals import to_python
from .arithmetic import ClipByValue, Floor
from .elementwise import cast
from .indexing import GatherV2
from .joins import ConcatD
from .pads import PadV2
from .products import BatchMatMul
from .shapes import BroadcastTo, in_layout, reshaped, transposed
from .slices import sliced

_STATIC = 1
_YUV420SP, _XRGB8888, _RGB888, _YUV400 = 1, 2, 3, 4


@composite(Trait.IDENTITY, outputs="x")
def CacheUpdate(x: Expr) -> Expr:
    """Flushes a tensor from the cache, between two kinds of core."""
    return x


@composite(outputs="features")
def Aipp(
    images: Expr,
    params: Expr | None = None,
    *,
    aipp_config_path: str = "./aipp.cfg",
    aipp: NamedAttr | None = None,
    result: Declared | None = None,
) -> Expr:
    """Static image preprocessing, by the settings that the compiler has recorded in `aipp`.

    It swaps channels, crops, converts colours, subtracts, scales and pads, in this order.
    """
    if aipp is None or result is None or result.size is None or result.shape is None:
        raise Misfit("it needs the settings and the result type that the compiler records")
    own: dict[str, Any] = {key: to_python(value) for key, value in aipp.data.attrs.items()}
    expect(own.get("aipp_mode") == _STATIC and params is None, "dynamic AIPP is not supported")
    for name in ("resize", "single_line_mode", "support_rotation", "cpadding_value"):
        expect(not own.get(name), f"its setting {name} is not supported")
    expect(result.dtype is DType.FLOAT16, f"it gives f16, not {result.dtype.spelling}")
    expect(result.layout in ("NCHW", "NHWC"), f"it gives NCHW or NHWC, not {result.layout}")
    wanted = dict(zip(result.layout, result.shape, strict=False))

    x = _pixels(cast(images, DType.FLOAT), own)
    for axis, name in ((1, "h"), (2, "w")) if own.get("crop") else ():
        start = own.get(f"load_start_pos_{name}", 0)
        x = sliced(x, axis, start, start + (own.get(f"crop_size_{name}") or wanted[name.upper()]))
    x = sliced(_in_other_colours(x, own) if own.get("csc_switch") else x, 3, 0, wanted.get("C", 0))
    count = min(wanted.get("C", 0), 4)
    x = x - _numbered(own, "mean_chn_", count) - _numbered(own, "min_chn_", count)
    x = x * _numbered(own, "var_reci_chn_", count, 1.0)
    if own.get("padding"):
        sides = (("top", "bottom"), ("left", "right"))
        amounts = [[own.get(f"{side}_padding_size", 0) for side in pair] for pair in sides]
        x = PadV2(x, [[0, 0], *amounts, [0, 0]], float(own.get("padding_value", 0)))
    x = transposed(x, ["NHWC".index(axis) for axis in result.layout])
    return in_layout(cast(x, result.dtype), result.layout)


def _pixels(x: Expr, own: Mapping[str, Any]) -> Expr:
    """The images as NHWC, with their channels swapped."""
    form, swaps = own.get("input_format"), own.get("rbuv_swap_switch")
    batch, height, width, channels = expect_rank(x, 4, "images")
    if form == _YUV420SP:  # A plane of Y, then one with U and V for each square of four pixels.
        height, width = own.get("src_image_size_h", 0), own.get("src_image_size_w", 0)
        expect(x.size == batch * (height * width * 3 // 2), "its input is no YUV420SP_U8 image")
        planes = reshaped(x, [batch, height * 3 // 2, width, 1])
        squares = reshaped(sliced(planes, 1, height), [batch, height // 2, 1, width // 2, 1, 2])
        spread = BroadcastTo(squares, [batch, height // 2, 2, width // 2, 2, 2])
        parts = sliced(planes, 1, 0, height), reshaped(spread, [batch, height, width, 2])
        x = ConcatD(*parts, concat_dim=3)
        return GatherV2(x, [0, 2, 1], 3) if swaps else x
    count = {_XRGB8888: 4, _RGB888: 3, _YUV400: 1}.get(form or 0)
    expect(count, f"its input_format {form} is not supported")
    expect(channels == count, f"its input_format has {count} channels, not {channels}")
    order = [1, 2, 3, 0] if count == 4 and own.get("ax_swap_switch") else [*range(count or 0)]
    if swaps:
        order[:3] = order[2::-1]
    return x if order == sorted(order) else GatherV2(x, order, 3)


def _in_other_colours(x: Expr, own: Mapping[str, Any]) -> Expr:
    """The matrix counts in 256ths. YUV has its bias on the way in, and RGB on the way out."""
    expect(own["input_format"] != _YUV400, "it converts no colours of YUV400_U8")
    rows = [[own.get(f"matrix_r{row}c{column}", 0) for row in range(3)] for column in range(3)]
    is_yuv, x = own["input_format"] == _YUV420SP, sliced(x, 3, 0, 3)
    x = x - _numbered(own, "input_bias_", 3) if is_yuv else x
    x = Floor(BatchMatMul(x, constant(rows, DType.FLOAT)) / 256)
    return ClipByValue(x if is_yuv else x + _numbered(own, "output_bias_", 3), 0, 255)


def _numbered(own: Mapping[str, Any], stem: str, count: int, default: float = 0.0) -> Expr:
    return constant([own.get(f"{stem}{index}", default) for index in range(count)], DType.FLOAT)
