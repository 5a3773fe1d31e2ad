"""Arithmetic, logic, activations and casts, as far as they are not aliases."""

import math
from functools import reduce

from ....dialects import ops
from ....dialects.definitions import Expr, constant, expect
from ....dialects.dtypes import ALL_FLOATS, INTEGER_RANGES, PLAIN, UP_TO_F32, DType, is_exact_cast
from ....dialects.frameworks.onnx_conventions import DTYPE_BY_ONNX
from ....dialects.ops.elementwise import cast
from ....dialects.ops.normalizations import widened
from .registry import ImportContext, imports

_HALVES = range(-256, 256)
"""Each float type holds half of these exactly."""


def element_type(number: int) -> DType:
    dtype = DTYPE_BY_ONNX.get(number, DType.UNDEFINED)
    expect(dtype in PLAIN or dtype is DType.BF16, "GE's ops do not compute in this type")
    return dtype


@imports("Cast", since=6)
def _cast(
    context: ImportContext, x: Expr, *, to: int, saturate: int = 1, round_mode: str = ""
) -> Expr:
    """The last two attributes only bear on 8-bit floats."""
    return ops.Cast(x, dst_type=element_type(to))


@imports("CastLike")
def _cast_like(
    context: ImportContext, x: Expr, like: Expr, *, saturate: int = 1, round_mode: str = ""
) -> Expr:
    return cast(x, like.dtype)


@imports("Pow", since=12)
def _power(context: ImportContext, x: Expr, y: Expr) -> Expr:
    """The exponent may be of another type."""
    if x.dtype is y.dtype:
        return x**y
    if x.dtype in ALL_FLOATS and y.shape == () and y.is_constant and y.number() * 2 in _HALVES:
        return x ** y.number()
    is_narrow = x.dtype in UP_TO_F32 and (
        y.dtype in UP_TO_F32 or is_exact_cast(y.dtype, DType.FLOAT)
    )
    dtype = DType.FLOAT if is_narrow else DType.DOUBLE  # No chip has a Pow of f64.
    return cast(cast(x, dtype) ** cast(y, dtype), x.dtype)


@imports("ThresholdedRelu", since=10)
def _thresholded_relu(context: ImportContext, x: Expr, *, alpha: float) -> Expr:
    """No chip has this op. The plug-in's `x * Threshold(x)` would make NaN of -inf."""
    threshold = constant(constant(alpha, x.dtype).dense())
    expect(threshold.number() <= alpha, "rounded up, the threshold would hide itself")
    return ops.ThresholdV2(x, threshold, 0)


@imports("Mod")
def _remainder(context: ImportContext, x: Expr, y: Expr, *, fmod: int) -> Expr:
    return ops.Mod(x, y) if fmod else x % y


@imports("Max")
def _maximum(context: ImportContext, *x: Expr) -> Expr:
    return reduce(ops.Maximum, x)


@imports("Min")
def _minimum(context: ImportContext, *x: Expr) -> Expr:
    return reduce(ops.Minimum, x)


@imports("Sum")
def _sum(context: ImportContext, *x: Expr) -> Expr:
    return ops.AccumulateNV2(*x)


@imports("Mean")
def _mean(context: ImportContext, *x: Expr) -> Expr:
    """The plug-in's Muls would hold its factor as f32, whatever the element type."""
    return cast(ops.AccumulateNV2(*map(widened, x)) / len(x), x[0].dtype)


@imports("Clip", since=6)
def _clip(
    context: ImportContext,
    x: Expr,
    low: Expr | None = None,
    high: Expr | None = None,
    *,
    min: float | None = None,
    max: float | None = None,
) -> Expr:
    """Where the limits cross, ONNX's upper one wins, and ClipByValue's lower one."""
    if min is not None and max is not None:
        expect(x.dtype is not DType.FLOAT16 or -65504 <= min <= max <= 65504, "f16 lacks a limit")
        low, high = constant(min, x.dtype), constant(max, x.dtype)
    are_known = low is not None and high is not None and low.is_constant and high.is_constant
    if low is not None and high is not None and are_known and low.number() <= high.number():
        return ops.ClipByValue(x, low, high)
    raised = x if low is None else ops.Maximum(x, low)
    return raised if high is None else ops.Minimum(raised, high)


@imports("Xor")
def _xor(context: ImportContext, x: Expr, y: Expr) -> Expr:
    return ops.NotEqual(x, y)


@imports("BitShift")
def _shift(context: ImportContext, x: Expr, count: Expr, *, direction: str) -> Expr:
    """ONNX shifts all bits out where GE cuts the count down."""
    expect(direction in ("LEFT", "RIGHT"), "it has no direction")
    expect(x.dtype in INTEGER_RANGES and -1 not in INTEGER_RANGES[x.dtype], "x has a sign")
    shifted, bits = (
        (ops.LeftShift if direction == "LEFT" else ops.RightShift)(x, count),
        x.dtype.bits,
    )
    if count.is_constant and all(each < bits for each in count.numbers()):
        return shifted
    return ops.SelectV2(ops.Less(count, bits), shifted, 0)


@imports("IsInf")
def _is_infinite(
    context: ImportContext, x: Expr, *, detect_negative: int, detect_positive: int
) -> Expr:
    if detect_negative:
        return ops.IsInf(x) if detect_positive else ops.IsNegInf(x)
    expect(detect_positive, "it detects nothing")
    return ops.IsPosInf(x)


@imports("Selu", since=6)
def _selu(context: ImportContext, x: Expr, *, alpha: float, gamma: float) -> Expr:
    pairs = (alpha, 1.67326324), (gamma, 1.05070099)
    is_usual = all(math.isclose(given, usual, rel_tol=1e-7) for given, usual in pairs)
    if is_usual and x.dtype is not DType.DOUBLE:  # GE's constants have more digits than ONNX's.
        return ops.Selu(x)
    return ops.Elu(x, alpha=alpha, scale=gamma)


@imports("Celu")
def _celu(context: ImportContext, x: Expr, *, alpha: float) -> Expr:
    expect(alpha > 0, "ONNX's maximum and minimum pick other sides")
    return ops.Celu(x, alpha1=alpha, alpha2=alpha)


@imports("Shrink", since=9)
def _shrink(context: ImportContext, x: Expr, *, lambd: float, bias: float) -> Expr:
    """Where both of ONNX's cases hold, as they can with a negative `lambd`, the lower one wins."""
    expect(lambd < 0, "it is its alias")
    real = x if x.dtype in ALL_FLOATS else cast(x, DType.DOUBLE)
    upper = ops.SelectV2(real > lambd, real - bias, 0)
    return cast(ops.SelectV2(real < -lambd, real + bias, upper), x.dtype)


@imports("PRelu", since=7)
def _prelu(context: ImportContext, x: Expr, slope: Expr) -> Expr:
    """A vector of slopes is for the last axis in ONNX, and may be for the channels in GE."""
    is_unclear = slope.rank == 1 and slope.size != 1 and (x.shape is None or x.rank > 2)
    if is_unclear and x.shape is None:
        return ops.SelectV2(x < 0, x * slope, x)
    return ops.PRelu(x, ops.Unsqueeze(slope, axes=[0]) if is_unclear else slope)


@imports("Dropout", since=7)
def _dropout(
    context: ImportContext,
    x: Expr,
    rate: Expr | None = None,
    training: Expr | None = None,
    *,
    ratio: float = 0.0,
    seed: int = 0,
) -> list[Expr]:
    expect(training is None or not training.number(), "it is random")
    if context.opset < 12 or not context.uses(1):
        return [x]
    return [x, ops.Fill(ops.Shape(x, dtype=DType.INT64), True)]
