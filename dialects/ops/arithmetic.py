"""Arithmetic on each element. Operands broadcast as in NumPy."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from ..definitions import Dim, Expr, Facts, InputCount, Trait, composite, expect, primitive
from ..definitions.dims import at_least, maximum, minimum
from ..definitions.facts import expect_dtype, same_dtype
from ..dtypes import ARITHMETIC, COMPLEX, INTEGER_RANGES, INTEGERS, DType
from .elementwise import broadcast, cast, with_floats

_WITH_STRINGS = ARITHMETIC | {DType.STRING}
_WITH_BOOLEANS = ARITHMETIC | {DType.BOOL}


def _of_numbers(
    element: Callable[..., Any] | None, *operands: Expr, allowed: frozenset[DType] = ARITHMETIC
) -> Facts:
    dtype = same_dtype(*operands)
    expect_dtype(operands[0], allowed, "numbers")
    return broadcast(dtype, operands, None if dtype is DType.BOOL else element)


def of_reals(element: Callable[..., Any] | None, *operands: Expr) -> Facts:
    expect(same_dtype(*operands) not in COMPLEX, "it takes real numbers")
    return _of_numbers(element, *operands)


@primitive(
    Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.COMMUTATIVE, Trait.SKIPS_ZERO, Trait.AFFINE
)
def Add(x1: Expr, x2: Expr) -> Facts:
    return with_floats(
        _of_numbers(operator.add, x1, x2, allowed=_WITH_STRINGS), operator.add, x1, x2
    )


@primitive(Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.SKIPS_ZERO, Trait.AFFINE)
def Sub(x1: Expr, x2: Expr) -> Facts:
    return with_floats(_of_numbers(operator.sub, x1, x2), operator.sub, x1, x2)


@primitive(
    Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.COMMUTATIVE, Trait.ABSORBS_ZERO, Trait.AFFINE
)
def Mul(x1: Expr, x2: Expr) -> Facts:
    return with_floats(
        _of_numbers(operator.mul, x1, x2, allowed=_WITH_BOOLEANS), operator.mul, x1, x2
    )


def _quotient(dividend: float, divisor: float) -> float:
    return dividend / divisor


def _towards_zero(dividend: Dim, divisor: Dim) -> Dim | None:
    if isinstance(dividend, int) and isinstance(divisor, int):
        return abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)
    quotient = dividend // divisor
    are_sizes = at_least(dividend, 0) and at_least(divisor, 0)
    return quotient if are_sizes or quotient * divisor == dividend else None


@primitive(
    Trait.ELEMENTWISE,
    Trait.BROADCASTS_ON_CHIP,
    Trait.MAY_WIDEN,
    Trait.PARTIAL_ON_INTEGERS,
    Trait.AFFINE,
)
def RealDiv(x1: Expr, x2: Expr) -> Facts:
    """With a result of integers, it rounds towards zero, and a division by zero gives 0."""
    return with_floats(_of_numbers(_towards_zero, x1, x2), _quotient, x1, x2)


@primitive(Trait.ELEMENTWISE, Trait.PARTIAL_ON_INTEGERS)
def Mod(x1: Expr, x2: Expr) -> Facts:
    """The remainder with the sign of the dividend."""

    def element(a: Dim, b: Dim) -> Dim | None:
        if at_least(a, 0) and at_least(b, 0):
            return a % b
        return None if (quotient := _towards_zero(a, b)) is None else a - quotient * b

    return of_reals(element, x1, x2)


@primitive(Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.MAY_WIDEN, Trait.PARTIAL_ON_INTEGERS)
def Pow(x1: Expr, x2: Expr) -> Facts:
    return _of_numbers(None, x1, x2)


@primitive(
    Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.COMMUTATIVE, Trait.KEEPS_FINITE, Trait.CLAMPS
)
def Maximum(x1: Expr, x2: Expr) -> Facts:
    """NaN if either is."""
    return of_reals(maximum, x1, x2)


@primitive(
    Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.COMMUTATIVE, Trait.KEEPS_FINITE, Trait.CLAMPS
)
def Minimum(x1: Expr, x2: Expr) -> Facts:
    """NaN if either is."""
    return of_reals(minimum, x1, x2)


def _negative(number: Any) -> Any:
    return -number


@primitive(Trait.ELEMENTWISE, Trait.KEEPS_FINITE)
def Neg(x: Expr) -> Facts:
    return with_floats(_of_numbers(_negative, x), _negative, x)


@primitive(Trait.ELEMENTWISE, Trait.KEEPS_FINITE)
def Abs(x: Expr) -> Facts:
    def element(a: Dim) -> Dim | None:
        return a if at_least(a, 0) else -a if at_least(0, a) else None

    return of_reals(element, x)


@primitive(Trait.ELEMENTWISE, Trait.KEEPS_FINITE)
def Sign(x: Expr) -> Facts:
    return _of_numbers(None, x)


@primitive(Trait.ELEMENTWISE, Trait.KEEPS_FINITE)
def Floor(x: Expr) -> Facts:
    return with_floats(of_reals(None, x), math.floor, x)


@composite(Trait.ELEMENTWISE, Trait.KEEPS_FINITE)
def Ceil(x: Expr) -> Expr:
    return x if x.dtype in INTEGERS else -Floor(-x)


def is_above_floor(rest: Expr, divisor: Expr) -> Expr:
    """Whether a division towards zero that left this rest gave more than the floor."""
    return ((rest < 0) & (divisor > 0)) | ((rest > 0) & (divisor < 0))


def _floor_quotient(dividend: Dim, divisor: Dim) -> Dim:
    return dividend // divisor


@composite(Trait.ELEMENTWISE, types=partial(of_reals, _floor_quotient))
def FloorDiv(x1: Expr, x2: Expr) -> Expr:
    if x1.dtype not in INTEGERS:
        return Floor(x1 / x2)
    return x1 / x2 - cast(is_above_floor(Mod(x1, x2), x2), x1.dtype)


@primitive(Trait.ELEMENTWISE, Trait.KEEPS_FINITE)
def Rint(x: Expr) -> Facts:
    """The nearest integer, and of two the even one."""
    return _of_numbers(None, x)


@composite(Trait.ELEMENTWISE)
def Round(x: Expr, *, decimals: int = 0) -> Expr:
    """Halves go to the even digit."""
    expect(abs(decimals) < 300, f"{decimals} decimals are too many")
    if x.dtype in INTEGERS and decimals:
        return x if decimals > 0 else cast(Round(cast(x, DType.DOUBLE), decimals=decimals), x.dtype)
    if decimals > 0:
        return Rint(x * 10.0**decimals) / 10.0**decimals
    return Rint(x / 10.0**-decimals) * 10.0**-decimals if decimals else Rint(x)


@composite(
    Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.COMMUTATIVE, Trait.SKIPS_ZERO, Trait.AFFINE
)
def AddV2(x1: Expr, x2: Expr) -> Expr:
    return x1 + x2


@composite(Trait.ELEMENTWISE)
def AddN(*x: Expr, N: InputCount) -> Expr:
    expect(x, "it needs an input")
    return reduce(operator.add, x)


@composite(Trait.ELEMENTWISE)
def AccumulateNV2(*x: Expr, N: InputCount) -> Expr:
    return AddN(*x)


def _with_number(x: Expr, combine: Callable[[Expr, float], Expr], number: float) -> Expr:
    """Integers meet a number that their type cannot hold in f32, and then round towards zero."""
    held = INTEGER_RANGES.get(x.dtype)
    if held is None or (number % 1 == 0 and int(number) in held):
        return combine(x, number)
    return cast(combine(cast(x, DType.FLOAT), number), x.dtype)


@composite(Trait.ELEMENTWISE, Trait.AFFINE)
def Adds(x: Expr, *, value: float) -> Expr:
    return _with_number(x, operator.add, value)


@composite(Trait.ELEMENTWISE, Trait.AFFINE)
def Muls(x: Expr, *, value: float) -> Expr:
    return _with_number(x, operator.mul, value)


@composite(Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.MAY_WIDEN, Trait.AFFINE)
def Div(x1: Expr, x2: Expr) -> Expr:
    """Integers round towards zero."""
    return x1 / x2


@composite(Trait.ELEMENTWISE, Trait.MAY_WIDEN)
def Reciprocal(x: Expr) -> Expr:
    return 1 / x


@composite(Trait.ELEMENTWISE)
def Square(x: Expr) -> Expr:
    return x * x


@composite(Trait.ELEMENTWISE, Trait.COMMUTATIVE)
def SquaredDifference(x1: Expr, x2: Expr) -> Expr:
    expect(x1.dtype not in COMPLEX, "it takes real numbers")
    return Square(x1 - x2)


@composite(Trait.ELEMENTWISE, Trait.KEEPS_FINITE, Trait.CLAMPS)
def ClipByValue(x: Expr, clip_value_min: Expr, clip_value_max: Expr) -> Expr:
    """Where the limits cross, the lower one wins, as in TensorFlow."""
    return Maximum(Minimum(x, clip_value_max), clip_value_min)


@composite(Trait.ELEMENTWISE, Trait.KEEPS_FINITE, Trait.CLAMPS)
def ClipByValueV2(x: Expr, clip_value_min: Expr, clip_value_max: Expr) -> Expr:
    return ClipByValue(x, clip_value_min, clip_value_max)


def scaled(x: Expr, scale: float = 1.0, shift: float = 0.0) -> Expr:
    """`scale * x + shift`, without the steps that do nothing."""
    x = x if scale == 1 else x * scale
    return x if shift == 0 else x + shift


@composite(Trait.ELEMENTWISE)
def Power(x: Expr, *, power: float = 1.0, scale: float = 1.0, shift: float = 0.0) -> Expr:
    return scaled(x, scale, shift) ** power


@composite(Trait.ELEMENTWISE, Trait.MAY_WIDEN)
def Inv(x: Expr) -> Expr:
    return Reciprocal(x)


@composite(Trait.ELEMENTWISE, Trait.KEEPS_FINITE, outputs="output_y")
def Trunc(input_x: Expr) -> Expr:
    """Rounds towards zero."""
    return input_x if input_x.dtype in INTEGERS else Sign(input_x) * Floor(Abs(input_x))


@composite(Trait.ELEMENTWISE)
def TruncateDiv(x1: Expr, x2: Expr) -> Expr:
    return Trunc(x1 / x2)


@composite(Trait.ELEMENTWISE)
def TruncateMod(x1: Expr, x2: Expr) -> Expr:
    return Mod(x1, x2)


@composite(Trait.ELEMENTWISE)
def Axpy(x1: Expr, x2: Expr, *, alpha: float) -> Expr:
    return x1 + scaled(x2, alpha)


@composite(Trait.ELEMENTWISE)
def AxpyV2(x1: Expr, x2: Expr, alpha: Expr) -> Expr:
    return x1 + x2 * alpha


@composite(Trait.ELEMENTWISE, Trait.AFFINE)
def FusedMulAdd(x1: Expr, x2: Expr, x3: Expr) -> Expr:
    return x1 * x2 + x3


@composite(Trait.ELEMENTWISE)
def Addcmul(input_data: Expr, x1: Expr, x2: Expr, value: Expr) -> Expr:
    return input_data + x1 * x2 * value


@composite(Trait.ELEMENTWISE)
def Addcdiv(input_data: Expr, x1: Expr, x2: Expr, value: Expr) -> Expr:
    return input_data + x1 / x2 * value


@composite(Trait.ELEMENTWISE)
def Lerp(start: Expr, end: Expr, weight: Expr) -> Expr:
    return start + weight * (end - start)
