"""What each elementwise primitive does to one element."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects import arith, math
from xdsl.ir import Operation

from ....dialects import ops
from ....dialects.dtypes import DType
from ....interpreters.kernels import elementwise as kernels
from ..expressions import element_of, lowers
from ..scalars import (
    BF16,
    F32,
    F64,
    I64,
    Scalar,
    cast,
    compare,
    divide,
    maximum,
    minimum,
    where,
)
from ..values import Constant, Formula, Lowered, itself

_Op = type[Operation]

_DIGIT_BITS = 52

_ERFC_TAIL, _ERFC_TERMS = 2, 48
"""From there on, so many terms of the continued fraction have the precision of an f64."""


def _one_op(op: _Op) -> Callable[..., Scalar]:
    def function(x: Scalar, *others: Scalar) -> Scalar:
        return x.apply(op, *others)

    return function


def _rounding(op: _Op) -> Callable[[Scalar], Scalar]:
    return lambda x: x.apply(op) if x.is_float else x


def _abs(x: Scalar) -> Scalar:
    if x.is_float:
        return x.apply(math.AbsFOp)
    return maximum(x, -x) if x.is_signed else x


def _sign(x: Scalar) -> Scalar:
    others = where(compare("lt", x, 0), -1, x) if x.is_float or x.is_signed else x
    return where(compare("gt", x, 0), 1, others)


def _mod(x: Scalar, y: Scalar) -> Scalar:
    if not x.is_float:
        return where(compare("eq", y, 0), 0, x - divide(x, y) * y)
    # xDSL has no arith.remf, so this is a long division, with digits that an f64 holds.
    dtype, x, y = x.dtype, cast(x, F64), cast(y, F64)
    limits, rest, steps = np.finfo(F32 if dtype == BF16 else dtype), _abs(x), [_abs(y)]
    for _ in range((limits.maxexp - limits.minexp + limits.nmant) // _DIGIT_BITS):
        steps.append(steps[-1] * 2.0**_DIGIT_BITS)
    for step in reversed(steps):
        rest = _short_rest(rest, step)
    return cast(rest.apply(math.CopySignOp, x), dtype)


def _short_rest(size: Scalar, step: Scalar) -> Scalar:
    """Of positive numbers. The fused multiply-add is exact while the quotient is below 2^53."""
    quotient = (size / step).apply(math.TruncOp)
    rest = where(compare("eq", quotient, 0), size, (-quotient).apply(math.FmaOp, step, size))
    return where(compare("lt", rest, 0), rest + step, rest)  # The quotient was rounded up.


def _power(x: Scalar, y: Scalar) -> Scalar:
    if x.is_float:
        return x.apply(math.PowFOp, y)
    # math.ipowi divides by zero for a negative power of 0.
    is_undefined = compare("eq", x, 0) & compare("lt", y, 0)
    return cast(x, I64).apply(math.IPowIOp, cast(where(is_undefined, 1, y), I64))


def _erfc(x: Scalar) -> Scalar:
    """xDSL has no math.erfc, and 1 - erf loses all digits of a small result."""
    x = denominator = cast(x, F64)
    for term in range(_ERFC_TERMS, 0, -1):
        denominator = x + divide(term / 2, denominator)
    tail = (-x * x).apply(math.ExpOp) / (denominator * float(np.sqrt(np.pi)))
    return where(compare("gt", x, _ERFC_TAIL), tail, -x.apply(math.ErfOp) + 1)


def _logical_not(x: Scalar) -> Scalar:
    return compare("eq", x, False)


_ON_ONE_ELEMENT: dict[Any, Callable[..., Scalar]] = {
    ops.Abs: _abs,
    ops.Acos: _one_op(math.AcosOp),
    ops.Acosh: _one_op(math.AcoshOp),
    ops.Add: Scalar.__add__,
    ops.Asin: _one_op(math.AsinOp),
    ops.Asinh: _one_op(math.AsinhOp),
    ops.Atan: _one_op(math.AtanOp),
    ops.Atan2: _one_op(math.Atan2Op),
    ops.Atanh: _one_op(math.AtanhOp),
    ops.BitwiseAnd: _one_op(arith.AndIOp),
    ops.Cos: _one_op(math.CosOp),
    ops.Cosh: _one_op(math.CoshOp),
    ops.Equal: partial(compare, "eq"),
    ops.Erf: _one_op(math.ErfOp),
    ops.Erfc: _erfc,
    ops.Expm1: _one_op(math.ExpM1Op),
    ops.Floor: _rounding(math.FloorOp),
    ops.Less: partial(compare, "lt"),
    ops.LessEqual: partial(compare, "le"),
    ops.Log1p: _one_op(math.Log1pOp),
    ops.LogicalAnd: Scalar.__and__,
    ops.LogicalNot: _logical_not,
    ops.Maximum: maximum,
    ops.Minimum: minimum,
    ops.Mod: _mod,
    ops.Mul: Scalar.__mul__,
    ops.NaturalExp: _one_op(math.ExpOp),
    ops.NaturalLog: _one_op(math.LogOp),
    ops.Neg: Scalar.__neg__,
    ops.Pow: _power,
    ops.RealDiv: divide,
    ops.Rint: _rounding(math.RoundEvenOp),
    ops.SelectV2: where,
    ops.Sign: _sign,
    ops.Sin: _one_op(math.SinOp),
    ops.Sinh: _one_op(math.SinhOp),
    ops.Sqrt: _one_op(math.SqrtOp),
    ops.Sub: Scalar.__sub__,
    ops.Tan: _one_op(math.TanOp),
    ops.Tanh: _one_op(math.TanhOp),
}


def _elementwise(function: Callable[..., Scalar]) -> Callable[..., Lowered]:
    def lowering(*operands: Lowered, result: Lowered) -> Lowered:
        return Formula(function, operands, result.dtype)

    return lowering


for _definition, _function in _ON_ONE_ELEMENT.items():
    lowers(_definition)(_elementwise(_function))


@lowers(ops.Cast)
def convert(x: Lowered, *, dst_type: DType) -> Lowered:
    return Formula(itself, [x], element_of(dst_type))


@lowers(ops.UnpackScale)
def unpack_scale(x: Lowered) -> Lowered:
    """Only of a constant, as compiled code could not refuse a scale with a shift."""
    return Constant(kernels.unpack_scale(np.array(x.numbers(), x.dtype).reshape(x.shape)))
