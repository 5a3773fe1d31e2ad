"""Remove casts, arithmetic, choices and reductions that change nothing, even for NaN and inf."""

from ...dialects import ops
from ...dialects.definitions import Expr
from ...dialects.dtypes import ALL_FLOATS, COMPLEX, INTEGERS, DType, is_exact_cast
from ...dialects.ops import Cast, SelectV2, cast
from ...dialects.ops.reductions import reduced_axes
from ..rules import exact, exact_but_for_zero_signs, require, rule
from ..rules.base import Replacement
from ..rules.clusters import chain_rule, first_operand, is_a, read_as
from ..rules.reshape_targets import with_dims
from ..rules.rule import Steps

_Pair = tuple[Expr, Expr]


@exact
@chain_rule(is_a(Cast))
def idle_cast(y: Expr) -> Replacement:
    """Cast(x: f32, f32)  =>  x"""
    x = first_operand(y)
    return x if x.dtype is y.dtype is not DType.UNDEFINED else None


@exact
@chain_rule(is_a(Cast), is_a(Cast))
def join_casts(y: Expr) -> Replacement:
    """Cast(Cast(x: f16, f32), t)  =>  Cast(x, t)"""
    middle = first_operand(y)
    x = first_operand(middle)
    require(is_exact_cast(x.dtype, middle.dtype), "the Cast before it loses bits")
    # An integer wraps round where a float of the same value does not.
    leaves_integers = x.dtype in INTEGERS and middle.dtype in ALL_FLOATS and y.dtype in INTEGERS
    require(y.dtype is x.dtype or not leaves_integers, "its floats may not fit the integers")
    return cast(x, y.dtype)


@exact_but_for_zero_signs
@rule
def add_zero(x: Expr) -> _Pair:
    """x + 0  =>  x"""
    return x + 0, x


@exact_but_for_zero_signs
@rule
def subtract_zero(x: Expr) -> _Pair:
    """x - 0  =>  x, where the constant may be -0.0."""
    return x - 0, x


def _unless_complex(x: Expr) -> Expr:
    require(x.dtype not in COMPLEX, "an infinite part would make the other one NaN")
    return x


@exact
@rule
def multiply_by_one(x: Expr) -> Steps:
    """x * 1  =>  x"""
    yield x * 1
    return _unless_complex(x)


@exact
@rule
def divide_by_one(x: Expr) -> Steps:
    """x / 1  =>  x"""
    yield x / 1
    return _unless_complex(x)


@exact
@rule
def power_of_one(x: Expr) -> Steps:
    """x ** 1  =>  x"""
    yield x**1
    return _unless_complex(x)


@exact
@rule
def negate_twice(x: Expr) -> _Pair:
    """-(-x)  =>  x"""
    return -(-x), x  # noqa: B002


@exact
@rule
def add_negated(x: Expr, y: Expr) -> _Pair:
    """x + -y  =>  x - y"""
    return x + -y, x - y


@rule
def not_twice(x: Expr) -> _Pair:
    """~~x  =>  x"""
    return ~~x, x


@rule
def and_true(x: Expr) -> _Pair:
    """x & True  =>  x"""
    return x & True, x


@rule
def or_false(x: Expr) -> _Pair:
    """x | False  =>  x"""
    return x | False, x


@exact
@rule
def select_on_true(a: Expr, b: Expr) -> _Pair:
    """SelectV2(True, a, b)  =>  a"""
    return SelectV2(True, a, b), a


@exact
@rule
def select_on_false(a: Expr, b: Expr) -> _Pair:
    """SelectV2(False, a, b)  =>  b"""
    return SelectV2(False, a, b), b


@exact
@rule
def select_on_not(condition: Expr, a: Expr, b: Expr) -> _Pair:
    """SelectV2(~c, a, b)  =>  SelectV2(c, b, a)"""
    return SelectV2(~condition, a, b), SelectV2(condition, b, a)


_KEEP_A_LONE_ELEMENT = (ops.ReduceSum, ops.ReduceProd, ops.ReduceMean, ops.ReduceMax, ops.ReduceMin)


@exact_but_for_zero_signs
@chain_rule(is_a(*_KEEP_A_LONE_ELEMENT))
def idle_reduction(y: Expr) -> Replacement:
    """ReduceMean(x: Bx8x1x1, [2, 3])  =>  x, or a Reshape of it."""
    op = next(filter(None, [read_as(y, each) for each in _KEEP_A_LONE_ELEMENT]), None)
    if op is None or (axes := op.operands[1]) is None:
        return None
    x = first_operand(y)
    chosen = reduced_axes(x.rank, axes.numbers(), op.attributes["noop_with_empty_axes"])
    return with_dims(x, y.dims) if all(x.dims[axis] == 1 for axis in chosen) else None


RULES = (
    idle_cast, join_casts, add_zero, subtract_zero, multiply_by_one, divide_by_one, power_of_one,
    negate_twice, add_negated, not_twice, and_true, or_false, select_on_true, select_on_false,
    select_on_not, idle_reduction,
)  # fmt: skip
