"""The lowered ops that move, pick and combine elements give NumPy's values."""

from itertools import product

import numpy as np
import pytest
from mlir_runs import Cases, needs_mlir

from xdsl_ge.dialects import ops

pytestmark = needs_mlir


def test_slices_joins_and_pads():
    g = Cases()
    (x, a), (y, b) = g.random(3, 4, 5), g.random(3, 2, 5)
    g.expect(ops.Slice(x, [1, 0, 2], [-1, 3, 2]), a[1:, :3, 2:4])
    g.expect(ops.Slice(x, g.given([1, 0, 2], "i32"), [2, 3, 2]), a[1:, :3, 2:4])
    g.expect(ops.StridedSliceV3(x, [1, -9], [99, -1], [-1, 1], [2, 2]), a[:, :-1:2, 1::2])
    g.expect(ops.StridedSliceV3(x, [-1, 1], [0, 3], [2, 0], [-2, 1]), a[1:3, :, :0:-2])
    g.expect(ops.ReverseV2(x, [0, 2]), a[::-1, :, ::-1])
    g.expect(ops.ConcatD(x, y, x, concat_dim=-2), np.concatenate([a, b, a], 1))
    g.expect(ops.ConcatD(ops.Slice(x, [0, 0, 0], [3, 0, 5]), y, concat_dim=1), b)
    g.expect(ops.Pack(y, y, axis=-1), np.stack([b, b], -1))
    parts = ops.SplitV(x, [1, -1, 2], -1, num_split=3)
    for part, expected in zip(parts, np.split(a, [1, 3], 2), strict=True):
        g.expect(part, expected)
    g.expect(ops.Tile(y, [2, 1, 3, 2]), np.tile(b, [2, 1, 3, 2]))
    g.expect(ops.Expand(y, [2, 1, 1, 1]), [b, b])
    g.expect(ops.Fill([2, 3], g.given(7)), np.full((2, 3), 7))
    pairs = [(0, 1), (3, 2), (1, 0)]
    for mode in ("constant", "reflect", "edge", "symmetric", "circular"):
        padded = np.pad(a, pairs, mode.replace("circular", "wrap"))
        g.expect(ops.PadV3(x, np.ravel(pairs), mode=mode), padded)
    padded = np.pad(a[1:, :, :3], [(0, 0), (2, 1), (1, 0)], constant_values=7)
    g.expect(ops.PadV3(x, [-1, 2, 1, 0, 1, -2], g.given(7), paddings_contiguous=False), padded)
    g.check()


def test_shape_code_needs_no_folding():
    g = Cases()
    x, a = g.random(2, 3, 4)
    rows = ops.ReduceProd(ops.Slice(ops.Shape(x), [0], [2]), [0], keep_dims=True)
    shape = ops.ConcatD(rows, [-1], concat_dim=0)
    g.expect(ops.ReduceSum(ops.Reshape(x, shape), ops.Rank(x) - 2), a.reshape(6, 4).sum(1))
    g.expect(ops.Range(0, ops.Size(x) * 10, 1), np.arange(240))
    g.check()


def test_gathers_and_scatters():
    g = Cases()
    (x, a), (u, updates) = g.random(3, 4, 2), g.random(3, 2, 2)
    rows, pairs = np.array([[3, 0], [1, 1], [2, -1]]), np.array([[2, 3], [0, 1], [2, 3]])
    index, positions = g.given(rows, "i32"), g.given(pairs, "i64")
    g.expect(ops.GatherV2(x, index, 1, negative_index_support=True), a[:, rows])
    batched = ops.GatherV2(x, index, 1, batch_dims=1, negative_index_support=True)
    g.expect(batched, np.take_along_axis(a, rows[..., None], 1))
    g.expect(ops.GatherNd(x, positions), a[pairs[:, 0], pairs[:, 1]])
    each = np.stack([rows, rows[::-1]], -1)
    index = g.given(each, "i64")
    g.expect(ops.GatherElements(x, index, dim=1), np.take_along_axis(a, each, 1))
    at = np.arange(3)[:, None, None], each, np.arange(2)
    for reduction, combine in [("add", np.add), ("mul", np.multiply), ("min", np.minimum)]:
        combine.at(expected := a.copy(), at, updates)
        g.expect(ops.ScatterElements(x, index, u, axis=1, reduction=reduction), expected)
    v, slices = g.random(3, 2)
    np.subtract.at(expected := a.copy(), tuple(pairs.T), slices)
    g.expect(ops.TensorScatterSub(x, positions, v), expected)
    (expected := a.copy())[tuple(pairs.T)] = slices
    g.expect(ops.TensorScatterUpdate(x, positions, v), expected)
    stitched = ops.DynamicStitch([4, 0, 1], [0, 5, 1], x=[v, -v])
    g.expect(stitched, [*-slices[::2], (0, 0), (0, 0), slices[0], -slices[1]])
    g.expect(-x, -a)  # No scatter has written its input.
    g.check()


def test_reductions_scans_and_sorts():
    g = Cases()
    reductions = {
        ops.ReduceSum: np.sum,
        ops.ReduceProd: np.prod,
        ops.ReduceMax: np.max,
        ops.ReduceMin: np.min,
        ops.ReduceMean: np.mean,
    }
    for dtype in ("f32", "i32"):
        x, a = g.random(2, 3, 4, dtype=dtype)
        for (op, reduce), (axes, keep) in product(
            reductions.items(), [((0, -1), True), (1, False)]
        ):
            g.expect(op(x, axes, keep_dims=keep), reduce(a, axes, keepdims=keep))
    g.expect(ops.ReduceSum(x, []), a)
    g.expect(ops.ReduceMaxD(x, axes=[]), a.max())
    g.expect(ops.ReduceAll(x > -8, [1]), (a > -8).all(1))
    g.expect(ops.ReduceAny(x > 5, [1]), (a > 5).any(1))
    g.expect(ops.Cumsum(x, -1), a.cumsum(-1))
    g.expect(ops.Cumsum(x, 1, exclusive=True, reverse=True), a[:, ::-1].cumsum(1)[:, ::-1] - a)
    g.expect(ops.Cumprod(x, 1, reverse=True), a[:, ::-1].cumprod(1)[:, ::-1])
    a = np.array([[1, 5, 5, -2, 1], [-np.inf] * 5, [3, np.nan, 9, np.nan, 0]])
    x = g.given(a)
    g.expect(ops.ArgMaxV2(x, -1), a.argmax(-1))
    g.expect(ops.ArgMin(x, 0), a.argmin(0))
    values, indices = ops.TopKV2(x, 3)
    g.expect(values, [[5, 5, 1], [-np.inf] * 3, [np.nan, np.nan, 9]])
    g.expect(indices, [[1, 2, 0], [0, 1, 2], [1, 3, 2]])
    g.expect(ops.TopKV2(x, 2, dim=0, largest=False)[1], a.argsort(0, kind="stable")[:2])
    g.check(1e-6)


def test_products_broadcast_as_in_numpy():
    g = Cases()
    shapes = [
        ((2, 1, 3, 4), (5, 4, 2)),
        ((2, 3, 4), (4, 2)),
        ((4,), (2, 4, 3)),
        ((2, 3, 4), (4,)),
        ((4,), (4,)),
    ]
    for left, right in shapes:
        (x, a), (y, b) = g.random(*left), g.random(*right)
        g.expect(ops.BatchMatMul(x, y), a @ b)
    x, y = g.given(a := np.full((2, 4, 3), 100), "i8"), g.given(b := a[:1].mT - range(4), "i8")
    g.expect(ops.BatchMatMul(x, y, adj_x1=True, adj_x2=True), a.mT @ b.mT)
    g.check(1e-6)


@pytest.mark.parametrize(("index", "is_offset"), [(-1, False), (3, False), (2, True)])
def test_an_index_out_of_range_stops_the_program(index, is_offset):
    g = Cases()
    x, at = g.random(3)[0], g.given([index], "i32")
    g.expect(ops.Slice(x, at, [2]) if is_offset else ops.GatherV2(x, at, 0), 0)
    with pytest.raises(AssertionError, match="mlir-runner"):  # Its report of the abort.
        g.check()
