"""Ops that read or write the elements at given positions."""

from ....dialects import ops
from ....dialects.definitions import Expr, constant, expect
from ....dialects.definitions.dims import at_least
from ....dialects.definitions.facts import static
from ....dialects.dtypes import DType
from ....dialects.ops.elementwise import cast
from ....dialects.ops.shapes import reshaped
from .elementwise import element_type
from .registry import ImportContext, imports
from .shapes import dim_of, shape_of

_SCATTERS = {
    "none": ops.TensorScatterUpdate,
    "add": ops.TensorScatterAdd,
    "min": ops.TensorScatterMin,
    "max": ops.TensorScatterMax,
}


@imports("Gather")
def _gather(context: ImportContext, x: Expr, indices: Expr, *, axis: int) -> Expr:
    return ops.GatherV2(x, indices, axis, negative_index_support=True)


@imports("GatherND")
def _gather_slices(context: ImportContext, x: Expr, indices: Expr) -> Expr:
    return ops.GatherNd(x, indices, negative_index_support=True)


@imports("Scatter")
def _scatter(context: ImportContext, x: Expr, indices: Expr, updates: Expr, *, axis: int) -> Expr:
    return ops.ScatterElements(x, indices, updates, axis=axis)


@imports("ScatterND")
def _scatter_slices(
    context: ImportContext, x: Expr, indices: Expr, updates: Expr, *, reduction: str = "none"
) -> Expr:
    """The plug-in copies `x` and writes the copy in place. GE's ops take no negative indices."""
    expect(reduction in _SCATTERS and indices.rank, f"GE has no scatter for {reduction}")
    if indices.elements is None or not all(at_least(each, 0) for each in indices.elements):
        (depth,) = static(indices.dims[-1:])
        if all(isinstance(dim, int) for dim in x.dims[:depth]):
            indices %= x.dims[:depth]
        else:
            indices %= ops.StridedSliceV2(shape_of(x), [0], [depth])
    return _SCATTERS[reduction](x, indices, updates)


@imports("Compress")
def _compress(context: ImportContext, x: Expr, condition: Expr, *, axis: int | None = None) -> Expr:
    places = ops.Squeeze(ops.Where(condition), axis=[1])
    return ops.GatherV2(ops.Reshape(x, [-1]) if axis is None else x, places, axis or 0)


@imports("NonZero")
def _non_zero(context: ImportContext, x: Expr) -> Expr:
    expect(x.rank, "runtimes disagree on a scalar")
    return ops.NonZero(x, transpose=True)


@imports("OneHot", since=11)
def _one_hot(
    context: ImportContext, indices: Expr, depth: Expr, values: Expr, *, axis: int
) -> Expr:
    """A negative index counts from the end."""
    expect(axis == -1 or indices.shape is not None, "its axis is counted in an unknown rank")
    indices, depth = cast(indices, DType.INT64), cast(reshaped(depth, []), DType.INT64)
    off, on = ops.Unpack(values, num=2)
    return ops.OneHot(
        ops.SelectV2(indices < 0, indices + depth, indices), depth, on, off, axis=axis
    )


def _diagonals(x: Expr) -> Expr:
    """For each element of a matrix, how far it lies to the right of the main diagonal."""
    rows, columns = (ops.Range(0, dim_of(x, axis), 1) for axis in (-2, -1))
    return columns - ops.Unsqueeze(rows, axes=[1])


@imports("Trilu")
def _triangle(context: ImportContext, x: Expr, k: Expr | None = None, *, upper: int) -> Expr:
    if k is None or k.is_constant:
        return (ops.Triu if upper else ops.Tril)(x, diagonal=0 if k is None else k.number())
    is_kept = _diagonals(x) >= k if upper else _diagonals(x) <= k
    return ops.SelectV2(is_kept, x, constant(0, x.dtype))


@imports("EyeLike")
def _eye(context: ImportContext, x: Expr, *, k: int, dtype: int | None = None) -> Expr:
    return cast(ops.Equal(_diagonals(x), k), x.dtype if dtype is None else element_type(dtype))


@imports("NonMaxSuppression")
def _non_max_suppression(
    context: ImportContext,
    boxes: Expr,
    scores: Expr,
    most: Expr | None = None,
    iou_threshold: Expr | None = None,
    score_threshold: Expr | None = None,
    *,
    center_point_box: int,
) -> Expr:
    """GE counts in i32, and exporters write the largest i64 for no limit."""
    if most is not None and most.is_constant:
        most = constant([min(max(most.number(), 0), 2**31 - 1)], DType.INT32)
    limits = most, iou_threshold, score_threshold
    rows = ops.NonMaxSuppressionV6(boxes, scores, *limits, center_point_box=center_point_box)
    return ops.Cast(rows, dst_type=DType.INT64)
