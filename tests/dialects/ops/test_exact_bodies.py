"""Composites that NumPy has a function for give its results, also at the ends of each type."""

import numpy as np
import pytest
from op_runs import run_op

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import Facts, all_definitions, constant
from xdsl_ge.dialects.definitions.expressions import Leaf
from xdsl_ge.dialects.ge import tensor

FLOATS = [np.float16, np.float32, np.float64]
INTEGERS = [np.int8, np.uint8, np.int32, np.int64, np.uint64]


def awkward(dtype):
    if dtype is bool:
        return np.array([False, True])
    if dtype in FLOATS:
        limits = np.finfo(dtype)
        sizes = np.array([0, limits.smallest_subnormal, 0.3, 1, 2.5, 7, limits.max, np.inf], dtype)
        return np.array([*sizes, *-sizes, np.nan], dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array([x for x in (low, low + 1, -7, -1, 0, 1, 2, 7, high) if x >= low], dtype)


def floor_divide(x, y):
    return np.floor(x / y) if x.dtype.kind == "f" else x // y


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
    zeros = expected == 0
    assert (np.signbit(actual[zeros]) == np.signbit(expected[zeros])).all()


@pytest.mark.parametrize(
    ("op_type", "function", "count", "dtypes"),
    [
        ("Ceil", np.ceil, 1, FLOATS),
        ("Ceil", np.copy, 1, INTEGERS),
        ("FloorDiv", floor_divide, 2, FLOATS[1:] + INTEGERS),
        ("FloorMod", np.mod, 2, FLOATS + INTEGERS),
        ("LogicalOr", np.logical_or, 2, [bool]),
        ("BitwiseOr", np.bitwise_or, 2, INTEGERS),
        ("BitwiseXor", np.bitwise_xor, 2, INTEGERS),
        ("Invert", np.invert, 1, INTEGERS),
    ],
)
def test_elementwise(op_type, function, count, dtypes):
    for x in map(awkward, dtypes):
        operands = [x, x[:, None]][:count]
        with np.errstate(all="ignore"):
            assert_same(run_op(op_type, operands)[0], function(*operands))


@pytest.mark.parametrize(
    ("op_type", "function"),
    [("ReduceMin", np.min), ("ReduceAll", np.all), ("ReduceAny", np.any), ("ArgMin", np.argmin)],
)
def test_reductions_of_each_pair(op_type, function):
    for x in map(awkward, [*FLOATS, *INTEGERS, bool]):
        pairs = np.stack(np.meshgrid(x, x))
        (result,) = run_op(op_type, [pairs, np.int32(0)])
        np.testing.assert_array_equal(result, function(pairs, 0), strict=True)


@pytest.mark.parametrize(
    ("op_type", "dtype", "neutral"),
    [
        ("ReduceMin", np.float32, np.inf),
        ("ReduceMin", np.int8, 127),
        ("ReduceMin", np.uint8, 255),
        ("ReduceAll", bool, True),
        ("ReduceAny", bool, False),
    ],
)
def test_reductions_of_nothing(op_type, dtype, neutral):
    assert run_op(op_type, [np.zeros(0, dtype), np.int32(0)])[0] == neutral


@pytest.mark.parametrize("shape", [(), (3,), (2, 3), (0, 2)])
@pytest.mark.parametrize("multiples", [(), (1,), (2,), (1, 1, 1), (2, 0), (2, 1, 3)])
def test_tile(shape, multiples):
    x = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    assert_same(run_op("Tile", [x, np.int32(multiples)])[0], np.tile(x, multiples))


def test_each_type_function_of_a_composite_agrees_with_its_body():
    x, n = (Leaf(Facts.of(tensor(["batch", 3], dtype)), None) for dtype in ("f32", "i32"))
    heads, table, half = (
        Leaf(Facts.of(tensor(["batch", count, "n", size], "f16")), None)
        for count, size in ((4, 8), (1, 8), (1, 4))
    )
    results = [
        ops.Attention(heads, table, table, scale=1.0, layout="BNSD_BSND", is_causal=True),
        ops.RotaryPositionEmbedding(heads, table, table),
        ops.RotaryEmbedding(heads, *[ops.Squeeze(half, axis=[1])] * 2),
        *(op(y, y) for op in (ops.FloorDiv, ops.FloorMod) for y in (x, n)),
        *(op(y, [1]) for op in (ops.ReduceMin, ops.ReduceAll, ops.ReduceAny) for y in (x, n)),
        *ops.BroadcastGradientArgs(constant([2, 1]), constant([3])),
        ops.Tile(x, [2, 1, 3]),
        ops.TransData(x, dst_format="FRACTAL_NZ"),
    ]
    for y in results:
        assert y.type == y.application.expansion[y.index].type
    with_types = {each for each in all_definitions().values() if "types" in each.options}
    assert with_types == {y.application.definition for y in results}
