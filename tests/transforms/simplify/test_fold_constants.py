"""Which constants are folded, by what that does to the size of the model."""

import numpy as np
import pytest
from support import apply_passes

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import constant
from xdsl_ge.dialects.definitions.expressions import leaf_of
from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.dialects.ir.builder import GraphBuilder
from xdsl_ge.dialects.ir.types import tensor


def weights(dtype=np.float32, rows=256):
    return constant((np.arange(rows * 256) % 7).reshape(rows, 256).astype(dtype))


def tied(ids):
    table = weights()
    return ops.Transpose(table, [1, 0]), ops.GatherV2(table, ids, 0)


def halves(ids):
    table = weights()
    return ops.sliced(table, 0, 0, 128), ops.sliced(table, 0, 128)


def ops_left(results, name):
    g = GraphBuilder()
    g.output(*results(leaf_of(g.data("ids", tensor([2], "i64")))))
    apply_passes(g.module(), name)
    return [node.op_type for node in g.graph.nodes() if node.inputs and node.outputs]


def as_floats(x):
    return [ops.Cast(x, dst_type=DType.FLOAT)]


@pytest.mark.parametrize(
    ("results", "left"),
    [
        (lambda _: [ops.Transpose(ops.Exp(weights()), [1, 0])], []),
        (lambda _: ops.SplitD(weights(), split_dim=0, num_split=2), []),
        (halves, []),
        (tied, ["Transpose", "GatherV2"]),
        (lambda _: [ops.Fill([128, 128], 1.0)], []),
        (lambda _: [ops.Fill([129, 128], 1.0)], ["Fill"]),
        (lambda _: [ops.Fill([2**20, 2**20], 1.0)], ["Fill"]),
        (lambda _: as_floats(weights(np.float16, rows=1)), []),
        (lambda _: as_floats(weights(np.float16)), ["Cast"]),
        (lambda _: as_floats(weights(np.int8, rows=1)), ["Cast"]),
        (lambda _: [ops.Transpose(weights(np.int8), [1, 0])], []),
    ],
)
def test_the_model_does_not_grow_much(results, left):
    assert ops_left(results, "fold-constants") == left


def test_shapes_that_pass_through_floats_fold_in_one_round(monkeypatch):
    def results(x):
        for _ in range(12):
            length = ops.Cast(ops.Shape(x), dst_type=DType.FLOAT) + 1.0
            x = ops.Expand(ops.sliced(x, 0, 0, 1), ops.Cast(length, dst_type=DType.INT64))
        return [x]

    monkeypatch.setattr("xdsl_ge.transforms.optimize.MAX_ROUNDS", 3)
    assert set(ops_left(results, "ge-optimize")) == {"Expand", "StridedSliceV3"}


def row(*values):
    return constant(np.float32([values]))


@pytest.mark.parametrize(
    ("disputed", "agreed"),
    [
        (ops.HardMax(row(1, np.nan, 3)), ops.HardMax(row(1, np.inf, 3))),
        (ops.ArgMaxV2(row(1, np.nan, 3), 1), ops.Neg(row(1, np.nan, 3))),
        (ops.ReduceMean(row(), [1]), ops.ReduceSum(row(), [1])),
        tuple(ops.Resize(row(1, 2, 4, 8), scales=[1.0, scale]) for scale in (1.2, 1.3)),
    ],
)
def test_what_runtimes_differ_on_stays(disputed, agreed):
    def is_folded(y):
        g = GraphBuilder()
        g.output(g.add(y, "y"))
        apply_passes(g.module(), "fold-constants")
        return next(n for n in g.graph.nodes() if n.node_name == "y").op_type == "Const"

    assert not is_folded(disputed)
    assert is_folded(agreed)
