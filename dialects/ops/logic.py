"""Comparisons, booleans, bits and choices."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from ..definitions import Dim, Expr, Facts, Trait, composite, expect, primitive
from ..definitions.dims import at_least, differ
from ..definitions.facts import expect_dtype, same_dtype, same_shape
from ..dtypes import INTEGERS, DType
from .arithmetic import Abs, ClipByValue, Mod, Sign, is_above_floor, of_reals
from .elementwise import broadcast
from .shapes import reshaped

_BOOLEANS = frozenset({DType.BOOL})


def _decided(is_true: bool, is_false: bool) -> bool | None:
    return True if is_true else False if is_false else None


def _comparison(x1: Expr, x2: Expr, element: Any) -> Facts:
    same_dtype(x1, x2)
    return broadcast(DType.BOOL, [x1, x2], element)


@primitive(
    Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.COMMUTATIVE, notes="incompatible_shape_error"
)
def Equal(x1: Expr, x2: Expr) -> Facts:
    def element(a: Dim, b: Dim) -> bool | None:
        return _decided(a == b, differ(a, b))

    return _comparison(x1, x2, element)


@primitive(Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP)
def Less(x1: Expr, x2: Expr) -> Facts:
    def element(a: Dim, b: Dim) -> bool | None:
        return _decided(at_least(b, a + 1), at_least(a, b))

    return _comparison(x1, x2, element)


@primitive(Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP)
def LessEqual(x1: Expr, x2: Expr) -> Facts:
    def element(a: Dim, b: Dim) -> bool | None:
        return _decided(at_least(b, a), at_least(a, b + 1))

    return _comparison(x1, x2, element)


@composite(Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP)
def Greater(x1: Expr, x2: Expr) -> Expr:
    return Less(x2, x1)


@composite(Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP)
def GreaterEqual(x1: Expr, x2: Expr) -> Expr:
    return LessEqual(x2, x1)


@composite(
    Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.COMMUTATIVE, notes="incompatible_shape_error"
)
def NotEqual(x1: Expr, x2: Expr) -> Expr:
    return ~Equal(x1, x2)


@composite(Trait.ELEMENTWISE)
def IsNan(x: Expr) -> Expr:
    return NotEqual(x, x)


@composite(Trait.ELEMENTWISE)
def IsInf(x: Expr) -> Expr:
    return IsPosInf(x) | IsNegInf(x)


@composite(Trait.ELEMENTWISE)
def IsFinite(x: Expr) -> Expr:
    return (x > -math.inf) & (x < math.inf)


@composite(Trait.ELEMENTWISE)
def IsPosInf(x: Expr) -> Expr:
    return Equal(x, math.inf)


@composite(Trait.ELEMENTWISE)
def IsNegInf(x: Expr) -> Expr:
    return Equal(x, -math.inf)


@composite(Trait.ELEMENTWISE)
def ApproximateEqual(x1: Expr, x2: Expr, *, tolerance: float = 1e-5) -> Expr:
    return Abs(x1 - x2) < tolerance


def _of_booleans(function: Callable[[tuple[bool, ...]], bool], *operands: Expr) -> Facts:
    def element(*values: Any) -> bool | None:
        return function(values) if all(isinstance(value, bool) for value in values) else None

    for operand in operands:
        expect_dtype(operand, _BOOLEANS, "booleans")
    return broadcast(DType.BOOL, operands, element)


@primitive(Trait.ELEMENTWISE)
def LogicalNot(x: Expr) -> Facts:
    return _of_booleans(lambda values: not values[0], x)


@primitive(Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.COMMUTATIVE)
def LogicalAnd(x1: Expr, x2: Expr) -> Facts:
    return _of_booleans(all, x1, x2)


@composite(Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.COMMUTATIVE)
def LogicalOr(x1: Expr, x2: Expr) -> Expr:
    return ~(~x1 & ~x2)


@primitive(Trait.ELEMENTWISE, Trait.COMMUTATIVE)
def BitwiseAnd(x1: Expr, x2: Expr) -> Facts:
    expect_dtype(x1, INTEGERS, "integers")
    return broadcast(same_dtype(x1, x2), [x1, x2])


@composite(Trait.ELEMENTWISE, Trait.COMMUTATIVE)
def BitwiseXor(x1: Expr, x2: Expr) -> Expr:
    both = BitwiseAnd(x1, x2)
    return (x1 - both) + (x2 - both)  # The two share no bit, so nothing carries.


@composite(Trait.ELEMENTWISE, Trait.COMMUTATIVE)
def BitwiseOr(x1: Expr, x2: Expr) -> Expr:
    return BitwiseAnd(x1, x2) + BitwiseXor(x1, x2)


@composite(Trait.ELEMENTWISE)
def Invert(x: Expr) -> Expr:
    """Flips each bit."""
    expect_dtype(x, INTEGERS, "integers")
    return -x - 1


def _shift_count(y: Expr) -> Expr:
    """As in TensorFlow, a count is cut down to one less than the number of bits."""
    expect_dtype(y, INTEGERS, "integers")
    return ClipByValue(y, 0, (y.dtype.bits or 64) - 1)


@composite(Trait.ELEMENTWISE, outputs="z")
def LeftShift(x: Expr, y: Expr) -> Expr:
    return x * 2 ** _shift_count(y)


@composite(Trait.ELEMENTWISE, outputs="z")
def RightShift(x: Expr, y: Expr) -> Expr:
    """It keeps the sign."""
    count = _shift_count(y)
    half = count // 2  # The largest power of two does not fit a signed type.
    return x // 2**half // 2 ** (count - half)


@primitive(Trait.ELEMENTWISE, Trait.BROADCASTS_ON_CHIP, Trait.KEEPS_FINITE, outputs="result")
def SelectV2(condition: Expr, then: Expr, else_: Expr) -> Facts:
    def element(holds: Any, a: Dim, b: Dim) -> Dim | None:
        return (a if holds else b) if isinstance(holds, bool) or a == b else None

    expect_dtype(condition, _BOOLEANS, "a boolean condition")
    return broadcast(same_dtype(then, else_), [condition, then, else_], element)


@composite(Trait.ELEMENTWISE, types=partial(of_reals, operator.mod))
def FloorMod(x1: Expr, x2: Expr) -> Expr:
    """The remainder with the sign of the divisor."""
    rest = Mod(x1, x2)
    rest = SelectV2(is_above_floor(rest, x2), rest + x2, rest)
    return rest if x1.dtype in INTEGERS else Abs(rest) * Sign(x2)  # A zero has that sign too.


@composite
def Select(condition: Expr, x1: Expr, x2: Expr) -> Expr:
    """The conditions go with the first axes, so a vector of them picks whole rows."""
    rank = len(same_shape(x1, x2) or x1.dims)
    expect(condition.rank <= rank, f"the condition has more than {rank} dims")
    chosen = SelectV2(
        reshaped(condition, [*condition.dims, *[1] * (rank - condition.rank)]), x1, x2
    )
    same_shape(chosen, x1)
    return chosen


@composite(Trait.ELEMENTWISE, Trait.KEEPS_FINITE)
def MaskedFill(x: Expr, mask: Expr, value: Expr) -> Expr:
    return SelectV2(mask, value, x)
