"""Ops that combine or search the elements along some axes."""

from collections.abc import Callable, Sequence
from typing import Any

from ....dialects import ops
from ....dialects.definitions import Definition, Expr, Ints, constant, expect
from ....dialects.dtypes import ALL_FLOATS, DType
from .registry import ImportContext, imports
from .shapes import dim_of

_Reduce = Callable[..., Expr]
"""Takes what ReduceSum takes."""


def _reduction(op_type: str, reduce: _Reduce, of_booleans: _Reduce | None = None) -> None:
    @imports(op_type)
    def _(
        context: ImportContext,
        x: Expr,
        given: Expr | None = None,
        *,
        axes: Ints = (),
        keepdims: int,
        noop_with_empty_axes: int = 0,
    ) -> Expr:
        """No axes mean all, unless `noop_with_empty_axes` is set."""
        chosen = constant(axes) if given is None else given
        if chosen.shape == (0,) and not noop_with_empty_axes and x.shape is not None:
            chosen = constant(range(x.rank))
        has_axes = chosen.shape == () or bool(chosen.type.size)
        op = of_booleans if of_booleans and x.dtype is DType.BOOL else reduce
        is_noop = has_axes or noop_with_empty_axes
        return op(x, chosen, keep_dims=keepdims, noop_with_empty_axes=is_noop)


def _norm(p: int) -> _Reduce:
    def reduce(x: Expr, axes: Expr, **how: Any) -> Expr:
        if axes.is_constant and axes.size != 0 and x.dtype in ALL_FLOATS:
            return ops.LpNormV2(x, p=p, axes=axes.numbers(), keepdim=how["keep_dims"], epsilon=0)
        total = ops.ReduceSum(ops.Abs(x) if p == 1 else ops.Square(x), axes, **how)
        return total if p == 1 else ops.Sqrt(total)

    return reduce


def _sum_of_squares(x: Expr, axes: Expr, **how: Any) -> Expr:
    if axes.is_constant:
        return ops.SquareSumV1(x, axis=axes.numbers(), **how)
    return ops.ReduceSum(ops.Square(x), axes, **how)


def _log_of_sum(x: Expr, axes: Expr, **how: Any) -> Expr:
    if axes.type.size or not how["noop_with_empty_axes"]:
        return ops.ReduceLogSum(x, axes, keep_dims=how["keep_dims"])
    return ops.Log(ops.ReduceSum(x, axes, **how))


_reduction("ReduceSum", ops.ReduceSum)
_reduction("ReduceProd", ops.ReduceProd)
_reduction("ReduceMean", ops.ReduceMean)
_reduction("ReduceMax", ops.ReduceMax, ops.ReduceAny)
_reduction("ReduceMin", ops.ReduceMin, ops.ReduceAll)
_reduction("ReduceL1", _norm(1))
_reduction("ReduceL2", _norm(2))
_reduction("ReduceSumSquare", _sum_of_squares)
_reduction("ReduceLogSum", _log_of_sum)
_reduction("ReduceLogSumExp", ops.ReduceLogSumExp)


def _search(op_type: str, op: Definition[Expr]) -> None:
    @imports(op_type)
    def _(
        context: ImportContext, x: Expr, *, axis: int, keepdims: int, select_last_index: int = 0
    ) -> Expr:
        if select_last_index:
            place = dim_of(x, axis) - 1 - op(ops.ReverseV2(x, [axis]), axis)
        else:
            place = op(x, axis)
        return ops.ExpandDims(place, axis) if keepdims else place


_search("ArgMax", ops.ArgMaxV2)
_search("ArgMin", ops.ArgMin)


@imports("TopK")
def _top_k(
    context: ImportContext,
    x: Expr,
    count: Expr | None = None,
    *,
    axis: int,
    k: int = 0,
    largest: int = 1,
    sorted: int = 1,
) -> Sequence[Expr]:
    how = {"dim": axis, "largest": largest, "sorted": sorted}
    values, places = ops.TopK(x, k if count is None else count, **how)
    return values, ops.Cast(places, dst_type=DType.INT64)


def _softmax_axes(context: ImportContext, x: Expr, axis: int) -> Ints:
    """Before opset 13, the axis and all behind it count as one."""
    if context.opset >= 13 or axis == -1:
        return [axis]
    return range(x.axis(axis), x.rank)


@imports("Softmax")
def _softmax(context: ImportContext, x: Expr, *, axis: int) -> Expr:
    return ops.SoftmaxV2(x, axes=_softmax_axes(context, x, axis))


@imports("LogSoftmax")
def _log_softmax(context: ImportContext, x: Expr, *, axis: int) -> Expr:
    return ops.LogSoftmaxV2(x, axes=_softmax_axes(context, x, axis))


@imports("Hardmax")
def _hardmax(context: ImportContext, x: Expr, *, axis: int) -> Expr:
    expect(len(_softmax_axes(context, x, axis)) == 1, "it is over several axes")
    return ops.HardMax(x, axis=axis)
