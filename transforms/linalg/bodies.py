"""What each elementwise op does to one element. The NumPy kernels are the reference."""

from collections.abc import Callable
from functools import partial, reduce
from math import log

from xdsl.dialects import math

from ...interpreters.kernels import Call
from .scalars import (
    F64,
    Scalar,
    cast,
    compare,
    constant,
    divide,
    floating,
    maximum,
    minimum,
    power,
    promoted,
    real_function,
    where,
)

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772

_exp, _expm1, _ln, _log1p = map(real_function, (math.ExpOp, math.ExpM1Op, math.LogOp, math.Log1pOp))
_erf, _sqrt, _tanh = map(real_function, (math.ErfOp, math.SqrtOp, math.TanhOp))


def _rounding(
    op: type[math.CeilOp | math.FloorOp | math.RoundEvenOp],
) -> Callable[[Scalar], Scalar]:
    return lambda x: real_function(op)(x) if x.is_float else x


def _abs(x: Scalar) -> Scalar:
    if x.is_float:
        return x.apply(math.AbsFOp)
    return maximum(x, -x) if x.is_signed else x


def _sign(x: Scalar) -> Scalar:
    others = where(compare("lt", x, 0), -1, x) if x.is_float or x.is_signed else x
    return where(compare("gt", x, 0), 1, others)


def _softplus(x: Scalar) -> Scalar:
    x = floating(x)
    return maximum(x, 0) + _log1p(_exp(-_abs(x)))


def _elu(x: Scalar, alpha: float) -> Scalar:
    return where(compare("lt", x, 0), _expm1(x) * alpha, x)


def _square(x: Scalar) -> Scalar:
    return x * x


def _was_rounded_up(rest: Scalar, y: Scalar) -> Scalar:
    """Whether a division by y that left this rest gave more than the floor."""
    signs_differ = compare("ne", compare("lt", rest, 0), compare("lt", y, 0))
    return compare("ne", rest, 0) & signs_differ


def _floor_divide(left: Scalar, right: Scalar) -> Scalar:
    x, y = promoted(left, right)
    quotient = divide(x, y)
    if x.is_float:
        return _rounding(math.FloorOp)(quotient)
    is_high = _was_rounded_up(x - quotient * y, y) & compare("ne", y, 0)
    return where(is_high, quotient - 1, quotient)


def _floor_mod(left: Scalar, right: Scalar) -> Scalar:
    x, y = promoted(left, right)
    if not x.is_float:
        return where(compare("eq", y, 0), 0, x - _floor_divide(x, y) * y)
    # xDSL has no arith.remf. A fused multiply-add is as exact while the quotient is below 2^53.
    dtype, x, y = x.dtype, cast(x, F64), cast(y, F64)
    quotient = (x / y).apply(math.TruncOp)
    rest = where(compare("eq", quotient, 0), x, (-quotient).apply(math.FmaOp, y, x))
    return cast(where(_was_rounded_up(rest, y), rest + y, rest), dtype)


def _scaled(call: Call, x: Scalar) -> Scalar:
    return x * call.get("scale", 1.0) + call.get("shift", 0.0)


def _log_of_base(call: Call) -> float:
    return 1.0 if (base := call.get("base", -1.0)) == -1 else log(base)


UNARY: dict[str, Callable[[Scalar], Scalar]] = {
    "Abs": _abs,
    "Atan": real_function(math.AtanOp),
    "Cast": lambda x: x,  # Every result is cast to its declared type.
    "Ceil": _rounding(math.CeilOp),
    "Cos": real_function(math.CosOp),
    "Cosh": real_function(math.CoshOp),
    "Erf": _erf,
    "Erfc": lambda x: -_erf(cast(x, F64)) + 1,
    "Expm1": _expm1,
    "Floor": _rounding(math.FloorOp),
    "Log1p": _log1p,
    "LogicalNot": lambda x: compare("eq", x, 0),
    "Mish": lambda x: x * _tanh(_softplus(x)),
    "Neg": lambda x: -x,
    "OnesLike": lambda x: constant(1, x.dtype),
    "Reciprocal": lambda x: divide(1, x),
    "Relu": lambda x: maximum(x, 0),
    "Relu6": lambda x: minimum(maximum(x, 0), 6),
    "Rint": _rounding(math.RoundEvenOp),
    "Round": _rounding(math.RoundEvenOp),
    "Rsqrt": lambda x: divide(1, _sqrt(x)),
    "Selu": lambda x: _elu(x, _SELU_ALPHA) * _SELU_SCALE,
    "Sigmoid": lambda x: divide(1, _exp(-x) + 1),
    "Sign": _sign,
    "Sin": real_function(math.SinOp),
    "Sinh": real_function(math.SinhOp),
    "Softplus": _softplus,
    "Softsign": lambda x: x / (_abs(x) + 1),
    "Sqrt": _sqrt,
    "Square": _square,
    "Tan": real_function(math.TanOp),
    "Tanh": _tanh,
    "ZerosLike": lambda x: constant(0, x.dtype),
}

BINARY: dict[str, Callable[[Scalar, Scalar], Scalar]] = {
    "Add": lambda x, y: x + y,
    "AddV2": lambda x, y: x + y,
    "Div": divide,
    "Equal": lambda x, y: compare("eq", x, y),
    "FloorDiv": _floor_divide,
    "FloorMod": _floor_mod,
    "Greater": lambda x, y: compare("gt", x, y),
    "GreaterEqual": lambda x, y: compare("ge", x, y),
    "Less": lambda x, y: compare("lt", x, y),
    "LessEqual": lambda x, y: compare("le", x, y),
    "LogicalAnd": lambda x, y: x & y,
    "LogicalOr": lambda x, y: x | y,
    "Maximum": maximum,
    "Minimum": minimum,
    "Mul": lambda x, y: x * y,
    "NotEqual": lambda x, y: compare("ne", x, y),
    "Pow": power,
    "RealDiv": divide,
    "SquaredDifference": lambda x, y: _square(x - y),
    "Sub": lambda x, y: x - y,
}

WITH_ATTRIBUTES: dict[str, Callable[[Call, Scalar], Scalar]] = {
    "Adds": lambda call, x: x + call.require("value"),
    "Elu": lambda call, x: _elu(x, call.get("alpha", 1.0)),
    "Exp": lambda call, x: _exp(_scaled(call, x) * _log_of_base(call)),
    "HardSigmoid": lambda call, x: minimum(
        maximum(x * call.get("alpha", 0.16666666) + call.get("beta", 0.5), 0), 1
    ),
    "LeakyRelu": lambda call, x: where(compare("lt", x, 0), x * call.get("negative_slope", 0.0), x),
    "Log": lambda call, x: _ln(_scaled(call, x)) / _log_of_base(call),
    "Muls": lambda call, x: x * call.require("value"),
    "Power": lambda call, x: power(_scaled(call, x), call.get("power", 1.0)),
}


def _add_n(*terms: Scalar) -> Scalar:
    return reduce(Scalar.__add__, terms)


def _clip_by_value(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
    return maximum(minimum(x, high), low)


def body_of(call: Call) -> Callable[..., Scalar] | None:
    """The function of one element of each input, if the op is elementwise on so many inputs."""
    match call.kind, len(call.input_types):
        case kind, 1 if kind in WITH_ATTRIBUTES:
            return partial(WITH_ATTRIBUTES[kind], call)
        case "AddN", count if count:
            return _add_n
        case "ClipByValue", 3:
            return _clip_by_value
        case kind, 1:
            return UNARY.get(kind)
        case kind, 2:
            return BINARY.get(kind)
        case _:
            return None
