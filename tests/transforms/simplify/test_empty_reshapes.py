"""A computed 0 in a Reshape's target copies a dim. Optimized models do as onnxruntime does."""

import itertools
import random

import numpy as np
import pytest
from onnx_exports import exported, onnx, op_types, runtime, session_of
from support import apply_passes

from xdsl_ge.dialects.definitions.dims import is_zero_with, named_dim
from xdsl_ge.formats import load

SIZES = """
    zero = Constant<value_ints = [0]>()  one = Constant<value_ints = [1]>()
    two = Constant<value_ints = [2]>()  four = Constant<value_ints = [4]>()
    rest = Constant<value_ints = [-1]>()  shape = Shape(y0)
    B = Gather(shape, zero)  S = Gather(shape, one)  BS = Mul(B, S)  B2 = Mul(B, two)
    S4 = Mul(S, four)
"""
TARGETS = (
    "B S four", "S B four", "BS four", "four BS", "B S4", "S4 B", "B2 S two", "B two S two",
    "two B S two", "S two B2", "B S two two",
)  # fmt: skip
FEEDS = [{"y0": np.ones((*dims, 4), np.float32)} for dims in itertools.product((0, 1, 3), repeat=2)]


def optimized(targets, folder, opset=17):
    """A chain of Reshapes of a BxSx4 input, and what becomes of it. It gives its last shape too."""
    steps = [
        f"t{i} = Concat<axis = 0>({', '.join(target.split())})"
        f" r{i} = Reshape(y{i}, t{i})  y{i + 1} = {'Relu' if i % 2 else 'Identity'}(r{i})"
        for i, target in enumerate(targets)
    ]
    last, rank = f"y{len(targets)}", len(targets[-1].split())
    source = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : {opset}]>'
        f"g (float[b, s, 4] y0) => (float[{','.join('?' * rank)}] {last}, int64[{rank}] dims)"
        f"{{ {SIZES} {' '.join(steps)} dims = Shape({last}) }}"
    )
    onnx.save(source, path := folder / "source.onnx")
    return source, exported(apply_passes(load(path), "ge-optimize"))


def assert_same_where_the_source_runs(source, result):
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    # Its own optimizer also takes computed sizes for dims.
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    before, after = (
        runtime.InferenceSession(source.SerializeToString(), options),
        session_of(result),
    )
    for feeds in FEEDS:
        try:
            expected = before.run(None, feeds)
        except runtime.capi.onnxruntime_pybind11_state.Fail:
            assert feeds["y0"].size == 0
            continue
        for found, wanted in zip(after.run(None, feeds), expected, strict=True):
            np.testing.assert_array_equal(found, wanted, strict=True)


@pytest.mark.parametrize(
    ("targets", "is_folded"),
    [
        (["BS four", "B S four"], False),  # 0x0x4 becomes 0x4x4.
        (["BS rest"], False),  # 3x0x4 becomes 3x0.
        (["B S two two"], True),
        (["BS four"], True),
        (["B S rest", "BS four", "B S four"], True),  # The -1 rules out a 0.
        (["rest S four", "BS four", "B S four"], True),
        (["B rest four", "S4 B", "B S four"], True),
    ],
)
def test_a_target_is_folded_unless_a_zero_would_copy_another_dim(targets, is_folded, tmp_path):
    source, result = optimized(targets, tmp_path)
    assert_same_where_the_source_runs(source, result)
    constants = {tensor.name for tensor in result.graph.initializer}
    reshapes = [node for node in result.graph.node if node.op_type == "Reshape"]
    assert all(node.input[1] in constants for node in reshapes) is is_folded, op_types(result.graph)


def check_chain(seed, folder):
    rng = random.Random(seed)
    targets = [target.split() for target in rng.choices(TARGETS, k=rng.randint(1, 4))]
    for target in targets:
        if rng.random() < 0.25:
            target[rng.randrange(len(target))] = "rest"
    models = optimized([*map(" ".join, targets)], folder, rng.choice([13, 17]))
    assert_same_where_the_source_runs(*models)


@pytest.mark.parametrize("seed", range(30))
def test_random_chains_of_reshapes(seed, tmp_path):
    check_chain(seed, tmp_path)


def test_which_dims_are_zero_together():
    a, b = named_dim("a"), named_dim("b")
    for dim, other in [(a * b, 4 * a), (a, a * a), (a // 2, a), (b, a + 1), (a, a * b + a), (0, a)]:
        assert is_zero_with(dim, other)
    for dim, other in [(a, a * b), (a, a // 2), (a + 1, a), (a, a - 1), (a + b, a), (a, 0)]:
        assert not is_zero_with(dim, other)
