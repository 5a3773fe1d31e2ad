"""The fusions into a chip's AddRmsNorm, AddLayerNorm, SwiGlu and GeGluV2, and the near misses."""

import logging
from functools import partial

import pytest
from fusions import left_by, weights

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import constant
from xdsl_ge.transforms.rules import value_of

SOC, ROWS = "Ascend910B3", ["n", 3, 8]
V = weights(8)
LAST = {"begin_norm_axis": -1, "begin_params_axis": -1}


@pytest.fixture
def outcome(caplog):
    """The op types that a pass leaves, or else the reason that it gives."""
    caplog.set_level(logging.INFO, "xdsl_ge.remarks")

    def run(name, build, *inputs, soc=SOC):
        left = left_by(name, build, *inputs, soc=soc)
        return left or (caplog.messages[0].split("left alone: ")[1] if caplog.messages else None)

    return run


def rms(x, gamma=V):
    return ops.RmsNorm(x, gamma, epsilon=0.1)[0]


def with_sum(finish):
    return lambda a, b: finish(a + b)


@pytest.mark.parametrize(
    ("finish", "expected"),
    [
        (rms, "AddRmsNorm"),
        (lambda s: [rms(s), s], "AddRmsNorm"),
        (lambda s: rms(s) * s, "AddRmsNorm Mul"),
        (lambda s: rms(rms(s) + s), "AddRmsNorm AddRmsNorm"),
        (lambda s: ops.LayerNorm(s, V, V, **LAST, epsilon=0.1)[0] * s, "AddLayerNorm Mul"),
        (lambda s: ops.LayerNormV3(s, V, V, **LAST)[0], "AddLayerNorm"),
        (lambda s: ops.LayerNormV4(s, [3, 8], *[weights(3, 8)] * 2)[0], "AddLayerNorm"),
        (lambda s: rms(ops.Reshape(s, [-1, 8])), "AddRmsNorm Reshape"),
        (lambda s: rms(r := ops.Reshape(s, [-1, 8])) * r, "Reshape AddRmsNorm Reshape Mul"),
        (lambda s: rms(ops.Reshape(s, [-1, 4]), weights(4)), "its Reshape changes the normalized"),
        (lambda s: ops.LayerNormV4(s, [8], V)[0], "its parameters are not shaped"),
        (lambda s: ops.LayerNorm(s, V, V, begin_norm_axis=1, begin_params_axis=2)[0], "its param"),
        (lambda s: [*ops.RmsNorm(s, V)], 'the RmsNorm "RmsNorm" has other users'),
        (lambda s: rms(s, ops.ReduceMean(s, [0, 1])), "one of its results is needed for another"),
    ],
)
def test_a_sum_and_its_norm(finish, expected, outcome):
    found = outcome("fuse-residuals", with_sum(finish), ROWS, ROWS)
    assert found == expected or (expected[0].islower() and found.startswith(expected))


@pytest.mark.parametrize("shapes", [(ROWS, [1, 3, 8]), (ROWS, ["m", 3, 8]), ([-1, 8], [-1, 8])])
def test_terms_that_may_broadcast_stay(shapes, outcome):
    found = outcome("fuse-residuals", with_sum(rms), *shapes)
    assert found == "the terms of its sum are not known to have one shape"


def halves(x, axis=-1):
    return ops.SplitD(x, split_dim=axis, num_split=2)


def mlp(activation, x, width=32):
    return activation(x @ weights(8, 32)) * (x @ constant(-value_of(weights(8, width)) / 4))


def first_gates(activation, parts):
    return activation(parts[0]) * parts[1]


def transposed_product(x):
    return ops.BatchMatMulV2(x, weights(64, 8), weights(64), adj_x2=True)


exact_gelu, scaled_swish = ops.GeluV2, partial(ops.Swish, scale=1.702)


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (partial(mlp, ops.Swish), "BatchMatMul SwiGlu"),
        (partial(mlp, ops.Gelu), "BatchMatMul GeGluV2"),
        (partial(mlp, exact_gelu), "BatchMatMul GeGluV2"),
        (partial(mlp, ops.Relu), None),
        (partial(mlp, scaled_swish), "SwiGlu's Swish has no scale"),
        (partial(mlp, ops.Swish, width=1), "its two products differ in size"),
        (lambda x: ops.Swish(x @ weights(8, 8)) * (-x @ weights(8, 8)), None),
        (lambda x: ops.Swish(y := x @ weights(8, 8)) * y, None),
        (lambda x: [ops.Swish(y := x @ weights(8, 8)) * (x @ weights(8, 8)), y], "other users"),
        (lambda x: first_gates(ops.Swish, halves(x)), "SwiGlu"),
        (lambda x: first_gates(ops.Gelu, halves(x)), "GeGluV2"),
        (lambda x: first_gates(exact_gelu, halves(x)[::-1]), "GeGluV2"),
        (lambda x: first_gates(ops.Swish, halves(x)[::-1]), "SwiGlu's gate is the first half"),
        (lambda x: first_gates(ops.Swish, halves(transposed_product(x))[::-1]), "V2 SwiGlu"),
        (lambda x: first_gates(ops.Swish, ops.SplitV(x, [1, 7], 2, num_split=2)), "differ in size"),
        (lambda x: first_gates(ops.Swish, ops.SplitD(x, split_dim=2, num_split=4)), None),
    ],
)
def test_gates(build, expected, outcome):
    found = outcome("fuse-gates", build, ROWS)
    assert found is None if expected is None else found.endswith(expected)


def test_only_the_channels_of_a_product_are_swapped(outcome):
    def build(x):
        return first_gates(ops.Swish, halves(x @ weights(8, 8), axis=0)[::-1])

    assert outcome("fuse-gates", build, [4, 8]) == "SwiGlu's gate is the first half"


def test_large_weights_are_not_held_twice(outcome):
    def build(x):
        shared = weights(8, 2**15 + 1)
        return [ops.Swish(x @ shared) * (x @ weights(8, 2**15 + 1)), -x @ shared]

    assert outcome("fuse-gates", build, [1, 8]) == "its weights are shared"


def layer(x):
    return rms(mlp(ops.Swish.function, x) @ weights(32, 8) + x)


@pytest.mark.parametrize(
    ("soc", "is_fused"), [(SOC, True), ("Ascend310P3", True), (None, False), ("Ascend310B1", False)]
)
def test_only_for_a_chip_that_has_the_ops(soc, is_fused):
    left = left_by("ge-optimize", layer, ROWS, soc=soc) or ""
    assert ("SwiGlu" in left, "AddRmsNorm" in left) == (is_fused, is_fused)


def add_layer_norm(width, x):
    rows = x @ weights(8, width)
    return ops.LayerNorm(rows + ops.Relu(rows), *[weights(width)] * 2, **LAST)[0]


@pytest.mark.parametrize(
    ("name", "kept", "broken", "limit"),
    [
        ("fuse-gates", partial(mlp, ops.Gelu), partial(mlp, exact_gelu), "only the tanh form"),
        (
            "fuse-gates",
            partial(mlp, ops.Swish),
            lambda x: first_gates(ops.Swish, halves(x @ weights(8, 32))),
            "a multiple of 32 elements",
        ),
        ("fuse-residuals", partial(add_layer_norm, 16), partial(add_layer_norm, 15), "16 elements"),
    ],
)
def test_the_limits_of_310p(name, kept, broken, limit, outcome):
    assert outcome(name, broken, ROWS, soc="Ascend310P3").endswith(limit)
    assert left_by(name, kept, ROWS, soc="Ascend310P3") is not None
    assert left_by(name, broken, ROWS, soc=SOC) is not None
