"""Remove and merge reshapes."""

from collections.abc import Sequence
from functools import cache
from typing import cast

from ...dialects.definitions import Dim, Expr
from ...dialects.definitions.dims import differ
from ...dialects.definitions.expressions import Literal, Result
from ...dialects.definitions.facts import size_of
from ...dialects.definitions.fitting import Fit
from ...dialects.dtypes import COMPLEX
from ...dialects.ops import BatchMatMulV2, MatMulV2, Reshape, Transpose, transposed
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
)
from ..rules.reshape_targets import dims_not_zero, is_reshape, with_dims
from .transposes import keeps_order, perm_of


def _may_be_idle(fit: Fit) -> bool:
    if not is_reshape(fit):
        return False
    before, after = fit.inputs[0].stored.shape, fit.outputs[0].stored.shape
    return before is None or after is None or len(before) == len(after)


@chain_rule(_may_be_idle)
def idle_reshape(y: Expr) -> Replacement:
    """A Reshape to the shape that its input has."""
    x = first_operand(y)
    return x if x.shape == y.shape and x.shape is not None else None


@chain_rule(is_reshape, is_reshape)
def join_reshapes(y: Expr) -> Replacement:
    """Unsqueeze(Reshape(x, s))  =>  Reshape(x, t), for any two ops that only reshape."""
    middle = first_operand(y)
    if y.shape is None:
        return None
    return _reshaped_like(first_operand(middle), y, middle)


def _reshaped_like(x: Expr, y: Expr, *others: Expr) -> Expr | None:
    """The elements of `x` in the shape of the reshape `y`, by a constant target or by its own."""
    if (result := with_dims(x, y.dims, dims_not_zero(y, *others))) is not None:
        return result
    op, old = application_of(y), first_operand(y)
    if op.definition is not Reshape or op.attributes["axis"] or op.attributes["num_axes"] != -1:
        return None
    target = op.operands[1]
    assert target is not None
    may_copy = [axis for axis, dim in enumerate(target.values()) if not differ(dim, 0)]
    copies_the_same = all(x.dims[a : a + 1] == old.dims[a : a + 1] for a in may_copy)
    require(op.attributes["allowzero"] or copies_the_same, "its target may copy a dim of its input")
    return Reshape(x, target, **op.attributes)


def _is_reshape_op(fit: Fit) -> bool:
    """A Squeeze and an Unsqueeze stay: with a Conv2D between them, they are ONNX's 1-D Conv."""
    return fit.definition is Reshape


@exact
@cluster_rule(_is_reshape_op, elementwise_between(_is_reshape_op))
def reshapes_across_elementwise(y: Expr) -> Replacement:
    """Reshape(Relu(Reshape(x, s)) * 2, shape of x)  =>  Relu(x) * 2"""
    inner = first_operand(y)
    if y.shape is None:
        return None

    @cache
    def move(x: Expr) -> Expr:
        if is_elementwise_result(x):
            return applied_to(x, move)
        if x.size == 1 and x.rank <= y.rank:
            return x
        require(x.shape == inner.shape, "an operand is broadcast")
        result = with_dims(first_operand(x) if isinstance(x, Result) else x, y.dims)
        is_free = result is not None and (isinstance(x, Literal) or not isinstance(result, Result))
        require(is_free, "an operand would need a Reshape of its own")
        return cast(Expr, result)

    return move(inner)


@chain_rule(is_reshape, is_a(Transpose), is_reshape)
def transpose_between_reshapes(y: Expr) -> Replacement:
    """Reshape(Transpose(Reshape(x)))  =>  one Reshape, if the other only joins or splits axes."""
    after = first_operand(y)
    before, perm = first_operand(after), perm_of(after)
    x = first_operand(before)
    if perm is None or None in (x.shape, before.shape, y.shape):
        return None
    if (groups := _groups(x.dims, before.dims)) is not None:
        moved = transposed(x, [axis for index in perm for axis in groups[index]])
        if (result := with_dims(moved, y.dims, dims_not_zero(y, before))) is not None:
            return result
    if (groups := _groups(y.dims, after.dims)) is not None:
        order = [axis for index in range(len(perm)) for axis in groups[perm.index(index)]]
        return _reshaped_first(x, y, order, before)
    if (groups := _groups(after.dims, y.dims)) is not None:
        runs = [[perm[axis] for axis in group] for group in groups]
        if [axis for run in sorted(runs) for axis in run] == sorted(perm) and all(runs):
            order = sorted(range(y.rank), key=runs.__getitem__)
            return _reshaped_first(x, y, order, before)
    return None


def _reshaped_first(x: Expr, y: Expr, order: Sequence[int], before: Expr) -> Expr | None:
    """`y` as a transpose of a reshape of `x`, which has the axes of `y` in this order."""
    source = with_dims(x, [y.dims[axis] for axis in order], dims_not_zero(y, before))
    return source if source is None else transposed(source, list(map(order.index, range(y.rank))))


@chain_rule(is_a(Transpose), is_reshape)
def reshape_of_idle_transpose(y: Expr) -> Replacement:
    """Reshape(Transpose(x: Sx1xBx8, [0, 2, 1, 3])): SxBx8  =>  Squeeze(x)"""
    middle = first_operand(y)
    x, perm = first_operand(middle), perm_of(middle)
    if perm is None or not keeps_order(x, perm):
        return None
    return with_dims(x, y.dims, dims_not_zero(y))


def _groups(fine: Sequence[Dim], coarse: Sequence[Dim]) -> list[range] | None:
    """For each coarse dim, the neighbouring fine axes whose product it is."""
    groups: list[range] = []
    start = 0
    for index, dim in enumerate(coarse):
        stops = range(len(fine) if index == len(coarse) - 1 else start, len(fine) + 1)
        stop = next((stop for stop in stops if size_of(fine[start:stop]) == dim), None)
        if stop is None:
            return None
        groups.append(range(start, start := stop))
    return groups if start == len(fine) else None


@chain_rule(is_reshape, is_a(MatMulV2), is_reshape)
def product_of_joined_rows(y: Expr) -> Replacement:
    """Reshape(MatMul(Reshape(x: BxSxK), w)): BxSxN  =>  BatchMatMul(x, w)"""
    product = application_of(first_operand(y))
    rows, weights, bias = [*product.operands, None][:3]
    if rows is None or weights is None or product.attributes.get("transpose_x1", True):
        return None
    x, is_transposed = first_operand(rows), product.attributes["transpose_x2"]
    if y.rank < 2 or y.dims[-1] != product.results[0].dims[-1]:
        return None
    if x.dtype in COMPLEX or (bias is not None and bias.rank != 1):
        return None
    batched = with_dims(x, [*y.dims[:-1], rows.dims[-1]], dims_not_zero(y))
    return None if batched is None else BatchMatMulV2(batched, weights, bias, adj_x2=is_transposed)


RULES = (
    idle_reshape,
    join_reshapes,
    reshapes_across_elementwise,
    transpose_between_reshapes,
    reshape_of_idle_transpose,
    product_of_joined_rows,
)
