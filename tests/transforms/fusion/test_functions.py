"""Activations and normalizations: each spelling, and the near misses."""

import math
from functools import partial

import numpy as np
import pytest
from fusions import kinds_in, left_by, weights
from support import apply_passes

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.dialects.ge import GraphBuilder, tensor

SHAPE = [2, 4, 6]
V = weights(6)


def softmax(x, axis, other_axis):
    powers = ops.Exp(x - ops.ReduceMaxD(x, axes=[axis], keep_dims=True))
    return powers / ops.ReduceSum(powers, [other_axis], keep_dims=True)


def gelu_by_tanh(x, cubic=0.044715):
    return 0.5 * x * (1 + ops.Tanh(0.7978845608 * (x + cubic * x**3)))


@pytest.mark.parametrize(
    ("build", "left"),
    [
        (lambda x: x * (ops.Erf(x / 1.4142135) + 1) * 0.5, "GeluV2"),
        (lambda x: (0.5 * x) * ops.AddV2(1, ops.Erf(x * 0.70710677)), "GeluV2"),
        (lambda x: x * (ops.Erf(x / 1.42) + 1) * 0.5, None),
        (lambda x: 0.5 * x * ops.Erfc(-x * 0.70710677), "GeluV2"),
        (lambda x: 0.5 * x * ops.Erfc(x * 0.70710677), None),
        (gelu_by_tanh, "Gelu"),
        (partial(gelu_by_tanh, cubic=0.045), None),
        (lambda x: 0.5 * x * (1 + ops.Tanh(x * 0.7978845608 * (1 + 0.044715 * x * x))), "Gelu"),
        (lambda x: ops.Sigmoid(x) * x * V, "Swish Mul"),
        (lambda x: x * ops.Sigmoid(1.702 * x), "Swish"),
        (lambda x: x * ops.Sigmoid(V * x), None),
        (lambda x: x * ops.HardSigmoid(x, alpha=1 / 6), "HardSwish"),
        (lambda x: x * ops.HardSigmoid(x, alpha=0.2), None),
        (lambda x: x * ops.Relu6(x + 3) / 6, "HardSwish"),
        (lambda x: x * (ops.Minimum(ops.Relu(x + 3), 6) * (1 / 6)), "HardSwish"),
        (lambda x: ops.Relu6(x + 3) / 5, None),
        (lambda x: ops.ClipByValue(x / 5 + 0.5, 0, 1), "HardSigmoid"),
        (lambda x: ops.ClipByValue(x / 5 + 0.5, 0, 2), None),
        (lambda x: x * ops.Tanh(ops.Softplus.function(x)), "Mish"),
        (lambda x: ops.Log(ops.Exp(x) + 1), None),  # It overflows where Softplus does not.
        (lambda x: ops.Reciprocal(1 + ops.Exp(-x)), "Sigmoid"),
        (lambda x: x / (1 + ops.Abs(x)), "Softsign"),
        (lambda x: ops.Maximum(0.1 * x, x), "LeakyRelu"),
        (lambda x: ops.Maximum(2 * x, x), None),
        (lambda x: ops.Maximum(0 * x, x), None),  # It is NaN for inf.
        (partial(softmax, axis=1, other_axis=1), "SoftmaxV2"),
        (partial(softmax, axis=1, other_axis=2), None),
        (lambda x: ops.log_softmax(x, [-1]), "LogSoftmaxV2"),
        (lambda x: ops.ClipByValue(ops.Relu(x), -1, 0.5), "ClipByValue"),
        (lambda x: ops.Maximum(ops.Minimum(x, 0.25), 0.5), "ClipByValue"),
        (lambda x: ops.Minimum(ops.Maximum(x, 0.5), 0.25), "ClipByValue"),
        (lambda x: ops.Relu(ops.Maximum(-1, x)), "Relu"),
        (lambda x: ops.Minimum(ops.Minimum(x, 0.5), 0.25), "Minimum"),
        (lambda x: ops.Relu6(ops.Relu(x)), "Relu6"),
        (lambda x: ops.Minimum(ops.Relu(x), V), None),
        (lambda x: ops.Minimum(ops.Relu(x), math.nan), None),
    ],
)
def test_activations(build, left):
    assert left_by("fuse-activations", build, SHAPE) == left


def mean(x, axes=(-1,), keep_dims=True):
    return ops.ReduceMeanD(x, axes=axes, keep_dims=keep_dims)


def layer_norm(x, gamma=V, axes=(-1,)):
    centered = x - mean(x, axes)
    return centered / ops.Sqrt(mean(centered**2, axes) + 0.01) * gamma + gamma


def by_moments(finish):
    def build(x):
        center = mean(x)
        return finish(x, center, ops.Rsqrt(mean(ops.SquaredDifference(x, center)) + 0.01) * V)

    return build


def rms_norm(x, axes=(-1,)):
    return x * ops.Reciprocal(ops.Sqrt(mean(x**2, axes) + 0.01))


def group_norm(x, grouped=(0, 2, -1), scale=1.0, gamma=(4, 1)):
    neutral = [np.full(2, value, np.float32) for value in (scale, 0)]
    y = ops.InstanceNorm(ops.Reshape(x, grouped), *neutral, data_format="NCHW")[0]
    return ops.Reshape(y, ops.Shape(x)) * weights(*gamma) + weights(*gamma)


def l2_normalize(x, limit=ops.Maximum):
    return x * ops.Rsqrt(limit(ops.ReduceSum(ops.Square(x), [1], keep_dims=True), 0.5))


@pytest.mark.parametrize(
    ("build", "left"),
    [
        (layer_norm, "LayerNorm"),
        (partial(layer_norm, gamma=weights(1, 4, 6), axes=(1, 2)), "LayerNorm"),
        (partial(layer_norm, axes=(1,)), None),
        (partial(layer_norm, gamma=weights(4, 1)), "InstanceNorm"),
        (partial(layer_norm, gamma=weights(2, 4, 1)), None),
        (partial(layer_norm, gamma=weights(4, 1), axes=(1, 2)), None),
        (partial(layer_norm, gamma=weights(4, 1), axes=(0, 2)), None),
        (lambda x: V * rms_norm(x - mean(x, [1])) + V, "ReduceMeanD Sub RmsNorm Add"),
        (
            lambda x: ops.RmsNorm(x - mean(x, [1, 2]), V)[0] + weights(4, 6),
            None,
        ),
        (by_moments(lambda x, m, f: (x - m) * f + V), "LayerNorm"),
        (by_moments(lambda x, m, f: x * f + (V - m * f)), "LayerNorm"),
        (by_moments(lambda x, m, f: x * f + (-m * f + V)), "LayerNorm"),
        (by_moments(lambda x, m, f: x * f + (m * f + V)), None),
        (lambda x: V * rms_norm(x), "RmsNorm"),
        (lambda x: V * rms_norm(x, [0]), None),
        (rms_norm, None),
        (l2_normalize, "L2Normalize"),
        (partial(l2_normalize, limit=ops.Minimum), None),
        (group_norm, "GroupNorm"),
        (partial(group_norm, grouped=(1, 2, -1)), None),
        (partial(group_norm, scale=2), None),
        (partial(group_norm, gamma=(6,)), None),
    ],
)
def test_normalizations(build, left):
    assert left_by("fuse-normalizations", build, SHAPE) == left


@pytest.mark.parametrize(
    ("layout", "axes", "gamma", "left"),
    [
        ("ND", (2, 3), (1, 3, 1, 1), "InstanceNorm"),
        ("NHWC", (1, 2), (3,), "InstanceNorm"),
        ("NHWC", (2, 3), (3, 1, 1), None),
        ("ND", (1, 2), (3,), None),
    ],
)
def test_an_instance_norm_has_its_channels_where_the_layout_says(layout, axes, gamma, left):
    build = partial(layer_norm, gamma=weights(*gamma), axes=axes)
    assert left_by("fuse-normalizations", build, tensor([2, 3, 3, 3], "f32", layout)) == left


def standardized(x, axes=(-1,)):
    return rms_norm(x - mean(x, axes), axes)


BARE = [
    (rms_norm, SHAPE, "RmsNorm"),
    (lambda x: rms_norm(x) * (1 + V), SHAPE, "RmsNorm"),
    (partial(rms_norm, axes=(1,)), SHAPE, None),
    (rms_norm, [2, 4, "n"], None),
    (standardized, SHAPE, "LayerNorm"),
    (lambda x: standardized(x) * V, SHAPE, "LayerNorm"),
    (lambda x: standardized(x) + V, SHAPE, "LayerNorm"),
    (lambda x: rms_norm(x - mean(x, [1])), SHAPE, "ReduceMeanD Sub RmsNorm"),
    (standardized, [2, 4, "n"], "InstanceNorm"),
    (lambda x: standardized(x, (2, 3)) * weights(4, 1, 1), [2, 4, 3, 3], "InstanceNorm"),
]


@pytest.mark.parametrize(("build", "shape", "left"), BARE)
def test_normalizations_without_gamma_or_beta(build, shape, left):
    found = left_by("ge-optimize", build, shape)
    assert found == left or (left is None and "Norm" not in found)


@pytest.mark.parametrize(("dtype", "left"), [("f16", "RmsNorm"), ("f64", None)])
def test_rms_norm_may_compute_in_f32_if_that_is_wider(dtype, left):
    def build(x, gamma):
        return gamma * ops.cast(rms_norm(ops.cast(x, DType.FLOAT)), x.dtype)

    types = tensor(SHAPE, dtype), tensor([6], dtype)
    assert left_by("fuse-normalizations", build, *types, rtol=1e-2) == left


def test_an_op_with_several_outputs_takes_the_type_that_its_users_saw():
    g = GraphBuilder()
    x = g.data("x", tensor(["n", 4, 6], "f32"))
    g.output(ops.Relu(g.op("Mul", "y", [rms_norm(x), V], tensor([-1, -1, 6], "f32"))))
    assert kinds_in(apply_passes(g.module(), "fuse-normalizations")) == "RmsNorm Relu"


def test_ge_must_have_the_op_for_the_element_type():
    wide = tensor(SHAPE, "f64")
    assert left_by("fuse-activations", lambda x: x * ops.Sigmoid(x), wide) is None
    assert left_by("fuse-normalizations", l2_normalize, wide) is None
