"""Remove and merge transposes, and fold them into matrix products."""

from collections.abc import Iterator, Sequence

from ...dialects.definitions import Expr, constant
from ...dialects.definitions.expressions import Literal
from ...dialects.dtypes import COMPLEX
from ...dialects.ir.node import NodeOp, producer
from ...dialects.ops import Transpose, TransposeD, reshaped
from ..rules import exact, require
from ..rules.base import Replacement
from ..rules.clusters import (
    application_of,
    applied_to,
    chain_rule,
    cluster_rule,
    elementwise_between,
    first_operand,
    is_a,
    is_elementwise_result,
    node_satisfies,
    read_as,
)
from ..rules.reshape_targets import with_dims

_is_transpose = is_a(Transpose)


def perm_of(expr: Expr) -> list[int] | None:
    """If a value is a transpose by a constant, its axes counted from the front."""
    op = read_as(expr, Transpose)
    perm = None if op is None else op.operands[1]
    if perm is None or not perm.is_constant:
        return None
    return [axis % len(perm.numbers()) for axis in perm.numbers()]


def keeps_order(x: Expr, perm: Sequence[int]) -> bool:
    """Whether a transpose moves only dims of 1."""
    moved = [axis for axis in perm if x.dims[axis] != 1]
    return moved == sorted(moved)


def _transposed_like(x: Expr, perm: Sequence[int], model: Expr) -> Expr:
    """A transpose where one is needed, in the form of another."""
    op = application_of(model)
    if list(perm) == sorted(perm):
        return x
    if op.definition is TransposeD:
        return TransposeD(x, perm=perm)
    old = op.operands[1]
    return Transpose(x, constant(list(perm), None if old is None else old.dtype))


@chain_rule(_is_transpose)
def idle_transpose(y: Expr) -> Replacement:
    """A transpose that moves nothing goes, and one that moves only dims of 1 is a Reshape."""
    x, perm = first_operand(y), perm_of(y)
    if perm is None:
        return None
    if perm == sorted(perm):
        return x
    return with_dims(x, y.dims) if keeps_order(x, perm) else None


@chain_rule(_is_transpose, _is_transpose)
def join_transposes(y: Expr) -> Replacement:
    """Transpose(Transpose(x, p), q)  =>  Transpose(x, p[q])"""
    first, second = perm_of(middle := first_operand(y)), perm_of(y)
    if first is None or second is None:
        return None
    return _transposed_like(first_operand(middle), [first[axis] for axis in second], y)


@exact
@cluster_rule(_is_transpose, elementwise_between(_is_transpose))
def transposes_across_elementwise(y: Expr) -> Replacement:
    """Transpose(Relu(Transpose(x) + c))  =>  Relu(x + Transpose(c)), if fewer transposes remain."""
    if (perm := perm_of(y)) is None:
        return None
    moved: dict[Expr, Expr] = {}
    saved = 1

    def move(x: Expr) -> Expr:
        nonlocal saved
        if x in moved:
            return moved[x]
        if is_elementwise_result(x):
            moved[x] = applied_to(x, move)
        elif x.size == 1:
            moved[x] = x
        elif x.rank == len(perm) and (own := perm_of(x)) is not None:
            moved[x] = _transposed_like(first_operand(x), [own[axis] for axis in perm], y)
            saved += moved[x] is first_operand(x)
        else:
            full = reshaped(x, [*[1] * (len(perm) - x.rank), *x.dims])
            is_folded = isinstance(x, Literal)
            require(is_folded or full is x, "an operand of lower rank is not constant")
            moved[x] = _transposed_like(full, perm, y)
            saved -= not is_folded
        return moved[x]

    result = move(first_operand(y))
    return result if saved > 0 else None


def _transposed_factors(product: NodeOp) -> Iterator[Sequence[NodeOp]]:
    for value in product.inputs[:2]:
        if value.has_one_use() and node_satisfies(producer(value), _is_transpose):
            yield product, producer(value)


@cluster_rule(lambda fit: "transposes" in fit.definition.options, _transposed_factors)
def transpose_into_product(y: Expr) -> Replacement:
    """MatMul(a, Transpose(b))  =>  MatMul(a, b, transpose_x2=True), for the last two axes."""
    op = application_of(y)
    operands, attributes = list(op.operands), dict(op.attributes)
    for index, flag in enumerate(op.definition.options.get("transposes", ())):
        factor = operands[index]
        if factor is None or factor.dtype in COMPLEX:  # The flag would conjugate them too.
            return None
        if (perm := perm_of(factor)) and perm[1:] and [*perm[:-2], *perm[:-3:-1]] == sorted(perm):
            operands[index], attributes[flag] = first_operand(factor), not attributes[flag]
            return op.definition.apply_checked(operands, attributes).results[0]
    return None


RULES = (join_transposes, idle_transpose, transposes_across_elementwise, transpose_into_product)
