"""Arithmetic, logic and activations."""

import math
from contextlib import suppress
from typing import Any

from .....dialects.definitions import Expr
from .....dialects.definitions.dims import at_least
from .....dialects.dtypes import ALL_FLOATS, INTEGER_RANGES, INTEGERS, DType
from .....dialects.ops.arithmetic import Abs, Floor, Minimum, Mod
from .....dialects.ops.channels import slopes_for
from .....dialects.ops.elementwise import cast
from .....dialects.ops.functions import Atan, Erf, Exp, Log, Tanh
from .....dialects.ops.logic import Equal, IsInf, NotEqual, SelectV2
from .....dialects.ops.shapes import reshaped
from ..drafts import NoExport
from ..emitter import Emitter, exports, require
from .aliases import as_alias
from .fused_ops import fused


def _register_renamed(op_type: str, onnx_type: str) -> None:
    @exports(op_type)
    def _(out: Emitter, *operands: Expr) -> Expr:
        return out.node(onnx_type, *operands)


_register_renamed("NaturalExp", "Exp")
_register_renamed("NaturalLog", "Log")
_register_renamed("IsInf", "IsInf")
_register_renamed("Selu", "Selu")


@exports("Cast")
def _cast(out: Emitter, x: Expr, *, dst_type: DType) -> Expr:
    return out.cast(x, dst_type)


@exports("Add")
def _add(out: Emitter, x1: Expr, x2: Expr) -> Expr:
    return out.node("StringConcat" if x1.dtype is DType.STRING else "Add", x1, x2)


@exports("Mul")
def _mul(out: Emitter, x1: Expr, x2: Expr) -> Expr:
    return out.node("And" if x1.dtype is DType.BOOL else "Mul", x1, x2)


@exports("Pow")
def _pow(out: Emitter, x1: Expr, x2: Expr) -> Expr:
    """onnxruntime raises integers in f64, which neither keeps all digits nor wraps."""
    if x1.dtype in INTEGERS and x2.shape == () and x2.is_constant and x2.number() > 0:
        power = x1
        for bit in f"{x2.number():b}"[1:]:
            power = power * power * x1 if bit == "1" else power * power
        return power
    return out.node("Pow", x1, x2)


@exports("ThresholdV2")
def _threshold(out: Emitter, x: Expr, threshold: Expr, value: Expr | None) -> Expr:
    require(threshold.shape == () and threshold.is_constant)
    require(value is None or (value.shape == () and value.is_constant and value.number() == 0))
    return as_alias(out, "ThresholdedRelu", x, alpha=float(threshold.number()))


@exports("AddN")
def _add_n(out: Emitter, *x: Expr, N: int) -> Expr:
    require(N > 2 and x[0].dtype in ALL_FLOATS and out.opset >= 8)
    return out.node("Sum", *x)


def _is_unsigned(x: Expr) -> bool:
    return x.dtype in INTEGERS and INTEGER_RANGES[x.dtype].start == 0


@exports("Neg")
def _neg(out: Emitter, x: Expr) -> Expr:
    return 0 - x if _is_unsigned(x) else out.node("Neg", x)


def _register_rounding(op_type: str, onnx_type: str) -> None:
    @exports(op_type)
    def _(out: Emitter, x: Expr) -> Expr:
        return x if x.dtype in INTEGERS else out.node(onnx_type, x)


_register_rounding("Floor", "Floor")
_register_rounding("Ceil", "Ceil")
_register_rounding("Rint", "Round")


@exports("Maximum")
def _maximum(out: Emitter, x1: Expr, x2: Expr) -> Expr:
    if x1.dtype in INTEGERS and out.opset < 12:
        return SelectV2(x1 < x2, x2, x1)
    return out.node("Max", x1, x2)


@exports("Minimum")
def _minimum(out: Emitter, x1: Expr, x2: Expr) -> Expr:
    if x1.dtype in INTEGERS and out.opset < 12:
        return SelectV2(x1 < x2, x1, x2)
    return out.node("Min", x1, x2)


@exports("ClipByValue")
def _clip(out: Emitter, x: Expr, low: Expr, high: Expr) -> Expr:
    """Where the limits cross, ONNX lets the upper one win."""
    require(low.size == high.size == 1 and max(low.rank, high.rank) <= len(x.shape or ()))
    require(out.opset >= 11 or x.dtype is DType.FLOAT)  # GE's parser would give f32.
    require(out.numbers(low, "min") <= out.numbers(high, "max"))
    return out.node("Clip", x, reshaped(low, []), reshaped(high, []))


@exports("Mod")
def _mod(out: Emitter, x1: Expr, x2: Expr) -> Expr:
    if x1.dtype is DType.INT64 and not (_are_sizes(x1) and _are_sizes(x2)):
        return x1 - x1 / x2 * x2  # onnxruntime's fmod goes through f64.
    return out.node("Mod", x1, x2, fmod=1)


def _are_sizes(x: Expr) -> bool:
    """Whether the elements are known to be no less than 0, and exact in f64."""
    return x.elements is not None and all(
        at_least(each, 0) and not at_least(each, 2**53) for each in x.elements
    )


@exports("FloorMod")
def _floor_mod(out: Emitter, x1: Expr, x2: Expr) -> Expr:
    """ONNX's Mod has this meaning with `fmod=0`, but GE's parser takes it for the other."""
    rest = Mod(x1, x2)
    if x1.dtype in INTEGERS and (_is_unsigned(x1) or (_are_sizes(x1) and _are_sizes(x2))):
        return rest
    if x2.dtype in INTEGERS and _are_sizes(x2):
        return SelectV2(rest < 0, rest + x2, rest)
    return SelectV2(((rest < 0) & (x2 > 0)) | ((rest > 0) & (x2 < 0)), rest + x2, rest)


@exports("FloorDiv")
def _floor_div(out: Emitter, x1: Expr, x2: Expr) -> Expr:
    if x1.dtype not in INTEGERS:
        return Floor(x1 / x2)
    quotient = x1 / x2
    if _is_unsigned(x1):
        return quotient
    is_rounded_up = ~Equal(quotient * x2, x1) & NotEqual(x1 < 0, x2 < 0)
    return quotient - cast(is_rounded_up, x1.dtype)


@exports("LessEqual")
def _less_equal(out: Emitter, x1: Expr, x2: Expr) -> Expr:
    if out.opset >= 12:
        return out.node("LessOrEqual", x1, x2)
    return ~(x2 < x1) if x1.dtype in INTEGERS else (x1 < x2) | Equal(x1, x2)


@exports("Equal")
def _equal(out: Emitter, x1: Expr, x2: Expr) -> Expr:
    if x1.dtype in ALL_FLOATS and out.opset < 11:
        is_number = ((x1 < math.inf) | (x1 > 0)) & ((x2 < math.inf) | (x2 > 0))
        return is_number & ~((x1 < x2) | (x2 < x1))
    return out.node("Equal", x1, x2)


@exports("NotEqual")
def _not_equal(out: Emitter, x1: Expr, x2: Expr) -> Expr:
    require(x1.dtype is DType.BOOL)
    return out.node("Xor", x1, x2)


def _register_infinite(op_type: str, infinity: float) -> None:
    """GE's parser refuses an IsInf for one sign."""

    @exports(op_type)
    def _(out: Emitter, x: Expr) -> Expr:
        return Equal(x, infinity)


_register_infinite("IsPosInf", math.inf)
_register_infinite("IsNegInf", -math.inf)


def _register_shift(op_type: str, direction: str) -> None:
    @exports(op_type)
    def _(out: Emitter, x: Expr, y: Expr) -> Expr:
        require(_is_unsigned(x))
        return out.node("BitShift", x, Minimum(y, (x.dtype.bits or 0) - 1), direction=direction)


_register_shift("LeftShift", "LEFT")
_register_shift("RightShift", "RIGHT")


@exports("Expm1")
def _expm1(out: Emitter, x: Expr) -> Expr:
    """Near zero, `exp(x) - 1` would lose all its digits."""
    return Tanh(x * 0.5) * (Exp(x) + 1)


@exports("Log1p")
def _log1p(out: Emitter, x: Expr) -> Expr:
    """The quotient makes up for what the sum rounds away."""
    total = x + 1
    return SelectV2(Equal(total, 1) | Equal(x, math.inf), x, Log(total) * (x / (total - 1)))


@exports("Erfc")
def _erfc(out: Emitter, x: Expr) -> Expr:
    return 1 - Erf(x)


@exports("Atan2")
def _atan2(out: Emitter, x1: Expr, x2: Expr) -> Expr:
    def is_negative(x: Expr) -> Expr:
        return x + 1 / x < 0  # Also for -0.

    ratio = SelectV2(Equal(x1, 0) & Equal(x2, 0), 0, Abs(x1 / x2))
    angle = Atan(SelectV2(IsInf(x1) & IsInf(x2), 1, ratio))
    angle = SelectV2(is_negative(x2), math.pi - angle, angle)
    return SelectV2(is_negative(x1), -angle, angle)


@exports("Elu")
def _elu(out: Emitter, x: Expr, *, alpha: float, scale: float, input_scale: float) -> Expr:
    """GE's parser refuses a Selu with other factors than the usual ones."""
    require(input_scale == 1)
    y = out.node("Elu", x, alpha=alpha)
    return y if scale == 1 else y * scale


@exports("Celu")
def _celu(out: Emitter, x: Expr, *, alpha1: float, alpha2: float, alpha3: float) -> Expr:
    require(alpha1 == alpha2 > 0 and alpha3 == 1)
    return out.node("Celu", x, alpha=alpha1)


@exports("CeluV2")
def _celu_v2(out: Emitter, x: Expr, *, alpha: float) -> Expr:
    return _celu(out, x, alpha1=alpha, alpha2=alpha, alpha3=1)


@exports("Shrink")
def _shrink(out: Emitter, x: Expr, **attributes: Any) -> Expr:
    require(attributes["lambd"] >= 0)
    return as_alias(out, "Shrink", x, **attributes)


@exports("GeluV2")
def _gelu(out: Emitter, x: Expr, *, approximate: str) -> Expr:
    with suppress(NoExport):
        return fused(out, "GeluV2", [x], [x.dtype], approximate=approximate)[0]
    if approximate == "none" or (out.opset >= 20 and x.dtype is not DType.DOUBLE):
        return as_alias(out, "GeluV2", x, approximate=approximate)
    # The exporters' spelling, which onnxruntime fuses again.
    return x * 0.5 * (Tanh((x + x**3 * 0.044715) * math.sqrt(2 / math.pi)) + 1)


@exports("PRelu")
def _prelu(out: Emitter, x: Expr, weight: Expr, *, result: Expr) -> Expr:
    require(x.dtype in ALL_FLOATS and result.dims == x.dims)
    slopes = slopes_for(x, weight)
    if slopes.rank == 1 and slopes.size != 1 and x.rank > 2:
        slopes = reshaped(slopes, [1, slopes.size])  # GE's parser may take a vector for channels.
    return out.node("PRelu", x, slopes)
