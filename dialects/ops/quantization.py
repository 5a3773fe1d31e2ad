"""Between floats and the small integers that stand for them.

None is marked elementwise: the two sides of such an op are packed in blocks of different widths.
"""

from __future__ import annotations

from typing import Literal

from ..definitions import Expr, Facts, ResultTypeNumber, composite, expect, primitive
from ..definitions.dims import differ
from ..definitions.facts import expect_dtype
from ..dtypes import ALL_FLOATS, INTEGER_RANGES, DType
from .activations import Relu
from .arithmetic import Ceil, ClipByValue, Floor, Rint, scaled
from .elementwise import cast
from .logic import SelectV2
from .products import along_axis
from .shapes import reshaped


def _saturated(whole: Expr, dtype: DType) -> Expr:
    allowed = INTEGER_RANGES[dtype]
    exact = cast(whole, DType.DOUBLE) if dtype is DType.INT32 else whole  # f32 lacks 2**31 - 1.
    return cast(ClipByValue(exact, allowed[0], allowed[-1]), dtype)


def _as_floats(x: Expr, dtype: DType) -> Expr:
    expect(dtype in ALL_FLOATS, f"it gives floats, not {dtype.spelling}")
    return cast(x, dtype)


def _for_each_slice(values: Expr, x: Expr, axis: int) -> Expr:
    """One value for all of `x`, or one for each slice along an axis."""
    if values.size == 1:
        return reshaped(values, [])
    length = x.dims[x.axis(axis)]
    expect(not differ(values.size, length), f"{values.size} values do not fit a dim of {length}")
    return along_axis(values, axis, x.rank)


@composite
def AscendQuant(
    x: Expr,
    *,
    scale: float,
    offset: float,
    sqrt_mode: bool = False,
    round_mode: Literal["Round", "Floor", "Ceil", "Trunc"] = "Round",
    dst_type: ResultTypeNumber = DType.INT8,
) -> Expr:
    """`x * scale + offset`, rounded and saturated. In `sqrt_mode`, the scale counts twice."""
    expect_dtype(x, ALL_FLOATS, "floats")
    expect(dst_type is DType.INT8, f"it gives i8, not {dst_type.spelling}")
    exact = scaled(cast(x, DType.FLOAT), scale * scale if sqrt_mode else scale, offset)
    if round_mode == "Trunc":
        return _saturated(SelectV2(exact < 0, Ceil(exact), Floor(exact)), dst_type)
    return _saturated({"Round": Rint, "Floor": Floor, "Ceil": Ceil}[round_mode](exact), dst_type)


@composite
def AscendAntiQuant(
    x: Expr,
    *,
    scale: float,
    offset: float,
    dtype: ResultTypeNumber = DType.FLOAT,
    sqrt_mode: bool = False,
) -> Expr:
    """`(x + offset) * scale`. In `sqrt_mode`, the scale counts twice."""
    expect_dtype(x, frozenset({DType.INT8}), "i8")
    shifted = scaled(cast(x, DType.FLOAT), shift=offset)
    return _as_floats(scaled(shifted, scale * scale if sqrt_mode else scale), dtype)


@primitive(internal=True)
def UnpackScale(x: Expr) -> Facts:
    """The f32 in the low half of each u64. A shift or an offset in the high half is an error."""
    return x.with_dtype(DType.FLOAT)


def dequantized_axis(x: Expr, deq_scale: Expr) -> int:
    """The channels or else the last axis. GE hands the layout of the scale on to an ND tensor."""
    layout = deq_scale.layout if x.layout == "ND" and deq_scale.layout == "NCHW" else x.layout
    return layout.find("C") if len(layout) == x.rank else -1


@composite
def AscendDequant(
    x: Expr,
    deq_scale: Expr,
    *,
    sqrt_mode: bool = False,
    relu_flag: bool = False,
    dtype: ResultTypeNumber = DType.FLOAT,
) -> Expr:
    """`x * deq_scale`, along the channels or else the last axis. `sqrt_mode` scales twice."""
    expect_dtype(x, frozenset({DType.INT32}), "i32")
    expect_dtype(deq_scale, ALL_FLOATS | {DType.UINT64}, "a scale of floats or u64")
    is_packed = deq_scale.dtype is DType.UINT64
    scale = UnpackScale(deq_scale) if is_packed else cast(deq_scale, DType.FLOAT)
    scale = _for_each_slice(scale, x, dequantized_axis(x, deq_scale))
    product = cast(x, DType.FLOAT) * (scale * scale if sqrt_mode else scale)
    return _as_floats(Relu(product) if relu_flag else product, dtype)


_TORCH_TYPES = {"torch.qint8": DType.INT8, "torch.quint8": DType.UINT8, "torch.qint32": DType.INT32}


@composite
def Quantize(
    x: Expr,
    scales: Expr,
    zero_points: Expr | None = None,
    *,
    dtype: Literal["torch.qint8", "torch.quint8", "torch.qint32"],
    axis: int = 1,
) -> Expr:
    """`x / scales + zero_points`, rounded and saturated. ONNX rounds before it adds."""
    expect_dtype(x, ALL_FLOATS, "floats")
    exact = cast(x, DType.FLOAT) / _for_each_slice(cast(scales, DType.FLOAT), x, axis)
    if zero_points is not None:
        exact += _for_each_slice(cast(zero_points, DType.FLOAT), x, axis)
    return _saturated(Rint(exact), _TORCH_TYPES[dtype])
