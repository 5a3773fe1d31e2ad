"""Lowerings of the primitives that combine elements: reductions, products and ranges."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects.linalg import ops as linalg

from ....dialects import ops
from ....interpreters.kernels.reductions import lowest
from .. import scalars, tensors
from ..expressions import lowers
from ..positions import loop_index, only_element, tabulate
from ..scalars import F64, FLOATS, I64, U64, Element, Scalar, beats, where
from ..values import Access, Formula, Lowered, Stored, broadcast_indices, cast, generic, loops


def _accumulator(x: Lowered, axes: Sequence[int], number: float, dtype: Element) -> Access:
    """Where a reduction starts: a tensor without these axes."""
    kept = [axis for axis in range(x.rank) if axis not in axes]
    start = tensors.filled([x.shape[axis] for axis in kept], number, dtype)
    return Access(start, [loops(x.rank)[axis] for axis in kept])


def _fold(
    combine: Callable[[Scalar, Scalar], Scalar], start: float, x: Lowered, axes: Sequence[int]
) -> Lowered:
    whole = Access(x, loops(x.rank))
    return (
        tensors.fold(combine, [whole], _accumulator(x, axes, start, x.dtype), x.rank) if axes else x
    )


def _sum(x: Lowered, axes: Sequence[int]) -> Lowered:
    """A long sum in order loses digits that NumPy's sum in pairs keeps, so it is taken wide."""
    wide = F64 if x.dtype in FLOATS else U64 if x.dtype.kind == "u" else I64
    whole = Access(x, loops(x.rank))
    return tensors.fold(Scalar.__add__, [whole], _accumulator(x, axes, 0, wide), x.rank)


def _mean(x: Lowered, axes: Sequence[int]) -> Lowered:
    count, total = math.prod(x.shape[axis] for axis in axes), _sum(x, axes)
    return Formula(partial(scalars.divide, right=count), [total], total.dtype)


_REDUCTIONS: dict[Any, Callable[[Lowered, Sequence[int]], Lowered]] = {
    ops.ReduceSum: _sum,
    ops.ReduceProd: partial(_fold, Scalar.__mul__, 1),
    ops.ReduceMean: _mean,
    ops.ReduceMax: lambda x, axes: _fold(scalars.maximum, lowest(x.dtype), x, axes),
}


def _reduction(reduce: Callable[[Lowered, Sequence[int]], Lowered]) -> Callable[..., Lowered]:
    def lowering(
        x: Lowered, axes: Lowered, *, noop_with_empty_axes: bool, result: Lowered, **_: Any
    ) -> Lowered:
        chosen = ops.reduced_axes(x.rank, axes.numbers(), noop_with_empty_axes)
        return tensors.reshape(cast(reduce(x, chosen), result.dtype), result.shape)

    return lowering


for _definition, _reduce in _REDUCTIONS.items():
    lowers(_definition)(_reduction(_reduce))


@lowers(ops.ArgMaxV2)
def arg_max(x: Lowered, dimension: Lowered, *, result: Lowered, **_: Any) -> Lowered:
    """The first of equal elements wins, and NaN beats all others."""
    axis = dimension.number() % x.rank

    def body(element: Scalar, best: Scalar, position: Scalar) -> list[Scalar]:
        wins = beats("gt", element, best)
        return [where(wins, element, best), where(wins, loop_index(axis), position)]

    starts = [_accumulator(x, [axis], lowest(x.dtype), x.dtype), _accumulator(x, [axis], 0, I64)]
    return cast(generic(body, [Access(x, loops(x.rank))], starts, x.rank)[1], result.dtype)


@lowers(ops.BatchMatMul)
def mat_mul(x1: Lowered, x2: Lowered, *, adj_x1: bool, adj_x2: bool, result: Lowered) -> Lowered:
    x1, x2 = cast(x1, result.dtype), cast(x2, result.dtype)
    zeros = tensors.filled(result.shape, 0, result.dtype)
    if x1.rank == x2.rank == 2:
        left = tensors.transpose(x1, (1, 0)) if adj_x1 else x1
        right = tensors.transpose(x2, (1, 0)) if adj_x2 else x2
        op = linalg.MatmulOp([left.ssa, right.ssa], [zeros.ssa], [zeros.type])
        return Stored(op.results[0], result.shape, result.dtype)
    *at, inner = loops(result.rank + 1)
    batch = np.broadcast_shapes(x1.shape[:-2], x2.shape[:-2])
    rows, columns = at[len(batch) :][: x1.rank > 1], at[-1:][: x2.rank > 1]
    left, right = (
        Access(x, [*broadcast_indices(x.shape[:-2], batch), *(own[::-1] if adj else own)])
        for x, own, adj in ((x1, [*rows, inner], adj_x1), (x2, [inner, *columns], adj_x2))
    )
    return tensors.add_products(left, right, Access(zeros, at), result.rank + 1)


@lowers(ops.Range)
def range_of(start: Lowered, limit: Lowered, delta: Lowered, *, result: Lowered) -> Lowered:
    first, step = only_element(start), only_element(delta)
    return tabulate(result.shape, result.dtype, lambda at: at[0] * step + first)
