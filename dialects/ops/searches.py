"""Ops that find elements: the largest, the distinct ones, or those that are not zero."""

from __future__ import annotations

from collections.abc import Sequence

from ..definitions import (
    Definition,
    Expr,
    Facts,
    Indexing,
    Integers,
    ResultType,
    composite,
    expect,
    primitive,
    unknown_dim,
)
from ..definitions.dims import at_least
from ..definitions.facts import expect_rank, same_dim
from ..dtypes import DType
from .elementwise import cast
from .indexing import OneHot
from .logic import IsFinite, SelectV2
from .reductions import ArgMaxV2, ArgMin, ReduceAll, ReduceAny, ReduceMax, ReduceMin, ReduceSum
from .shapes import reshaped, sizes_in


@primitive(outputs="values indices", idle={"indices_dtype": [DType.INT32.cpp]})
def TopKV2(
    x: Expr, k: Integers, *, sorted: bool = True, dim: int = -1, largest: bool = True
) -> Sequence[Facts]:
    """Of equal elements, the first comes first. Without `sorted`, the order is open."""
    if x.shape is None:
        return x.with_shape(None), Facts(DType.INT32, None)
    counts, axis = sizes_in(k) or [unknown_dim()], x.axis(dim)
    expect(len(counts) == 1, "k must be one number")
    expect(not at_least(counts[0], x.dims[axis] + 1), f"k exceeds a dim of {x.dims[axis]}")
    values = x.with_shape([*x.dims[:axis], *counts, *x.dims[axis + 1 :]])
    return values, values.with_dtype(DType.INT32)


@composite(outputs="values indices", notes="name")
def TopK(
    x: Expr, k: Integers, *, sorted: bool = True, largest: bool = True, dim: int = -1
) -> Sequence[Expr]:
    return TopKV2(x, k, sorted=sorted, dim=dim, largest=largest)


@composite(outputs="values indices")
def TopKD(
    x: Expr, assist_seq: Expr, *, k: int, sorted: bool = True, dim: int = -1, largest: bool = True
) -> Sequence[Expr]:
    """`assist_seq` is a table of positions that GE's compiler makes for the chip."""
    return TopKV2(x, k, sorted=sorted, dim=dim, largest=largest)


@composite(outputs="values indices")
def TopKV2D(
    x: Expr,
    k: Integers,
    assist_seq: Expr,
    *,
    sorted: bool = True,
    dim: int = -1,
    largest: bool = True,
) -> Sequence[Expr]:
    return TopKV2(x, k, sorted=sorted, dim=dim, largest=largest)


@composite(outputs="y1 y2")
def Sort(
    x: Expr,
    *,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    y2_dtype: DType = DType.INT32,
) -> Sequence[Expr]:
    """The elements in order, and where they were. Without `stable`, that of equal ones is open."""
    values, places = TopKV2(x, x.dims[x.axis(axis)], dim=axis, largest=descending)
    return values, cast(places, _index_type(y2_dtype))


@composite(outputs="precision", indexes=Indexing.CLASSES)
def InTopKV2(predictions: Expr, targets: Integers, k: Integers) -> Expr:
    """Whether fewer than `k` classes beat the target. Not if a score is not finite."""
    rows, classes = expect_rank(predictions, 2, "predictions")
    (count,) = expect_rank(targets, 1, "targets")
    same_dim(rows, count, f"{count} targets do not fit {rows} rows")
    is_target = OneHot(targets, classes, True, False)
    score = ReduceSum(SelectV2(is_target, predictions, 0), [1], keep_dims=True)
    better = ReduceSum(cast(predictions > score, k.dtype), [1])
    is_decided = ReduceAny(is_target, [1]) & ReduceAll(IsFinite(predictions), [1])
    return is_decided & (better < reshaped(k, []))


def _with_value(
    name: str, position: Definition[Expr], value: Definition[Expr]
) -> Definition[tuple[Expr, ...]]:
    @composite(name=name, outputs="indice values")
    def extreme(
        x: Expr, *, dimension: int, keep_dims: bool = False, indice_dtype: DType = DType.INT32
    ) -> Sequence[Expr]:
        values = value(x, [dimension], keep_dims=keep_dims)
        return reshaped(position(x, dimension, dtype=indice_dtype), values.dims), values

    return extreme


ArgMaxWithValue = _with_value("ArgMaxWithValue", ArgMaxV2, ReduceMax)
ArgMinWithValue = _with_value("ArgMinWithValue", ArgMin, ReduceMin)


def _index_type(dtype: DType) -> DType:
    expect(dtype in (DType.INT32, DType.INT64), f"positions are i32 or i64, not {dtype.spelling}")
    return dtype


@primitive
def NonZero(x: Expr, *, transpose: bool = False, dtype: ResultType = DType.INT64) -> Facts:
    """A row with the position of each element that is not zero. With `transpose`, a column."""
    shape = [unknown_dim(), unknown_dim() if x.shape is None else x.rank]
    return Facts(_index_type(dtype), reversed(shape) if transpose else shape)


@composite
def Where(x: Expr) -> Expr:
    """TensorFlow's op of one input. ONNX's Where is SelectV2."""
    return NonZero(x)


@primitive(outputs="y idx")
def Unique(x: Expr, *, out_idx: DType = DType.INT32) -> Sequence[Facts]:
    """The distinct elements as they first appear, and the place of each element among them."""
    return Facts(x.dtype, [unknown_dim()]), Facts(_index_type(out_idx), expect_rank(x, 1, "x"))
