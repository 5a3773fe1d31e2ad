"""Normalizations, and Caffe's layers that weigh channels."""

import numpy as np
import pytest
from op_checks import assert_gives, assert_refuses, by_onnxruntime, computed, floats, i32

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import Facts, constant
from xdsl_ge.dialects.definitions.dims import named_dim
from xdsl_ge.dialects.definitions.expressions import Leaf
from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.dialects.ge import GraphBuilder, tensor

X = floats(2, 4, 3, 5) * 2 + 1
SCALE, OFFSET, MEAN = (floats(4, seed=seed) for seed in range(3))
VARIANCE = floats(4, seed=3) ** 2


def channels_last(x):
    return np.moveaxis(x, 1, -1)


def planes(vector):
    return vector[:, None, None]


@pytest.mark.parametrize("axis", [-1, 1, 2])
def test_layer_norm(axis):
    gamma, beta = floats(*X.shape[axis:]), floats(*X.shape[axis:], seed=1)
    y, mean, rstd = by_onnxruntime(
        "LayerNormalization", X, gamma, beta, outputs=3, axis=axis, epsilon=0.1
    )
    axes = {"begin_norm_axis": axis, "begin_params_axis": axis, "epsilon": 0.1}
    assert_gives([y, mean, rstd**-2 - 0.1], ops.LayerNorm, X, gamma, beta, **axes)
    assert_gives([y, mean, rstd], ops.LayerNormV3, X, gamma, beta, **axes)
    shape = i32(gamma.shape)
    assert_gives([y, mean, rstd], ops.LayerNormV4, X, shape, gamma, beta, epsilon=0.1)
    assert_gives(y - beta, ops.LayerNormV4, X, shape, gamma, epsilon=0.1)
    whole = [np.broadcast_to(each, X.shape) for each in (gamma, beta)]  # As GE's ONNX plug-in does.
    assert_gives(y, ops.LayerNorm, X, *whole, begin_norm_axis=axis, epsilon=0.1)


def test_rms_norm():
    gamma = floats(3, 5)
    rstd = ((X**2).mean((2, 3), keepdims=True) + 0.1) ** -0.5
    assert_gives([X * rstd * gamma, rstd], ops.RmsNorm, X, gamma, epsilon=0.1)
    assert_gives([X * rstd * gamma, rstd, X], ops.AddRmsNorm, X - 1, X * 0 + 1, gamma, epsilon=0.1)


def test_squares_of_short_floats_do_not_overflow():
    x, ones = np.float16([[300, -300]]), np.ones(2, np.float16)
    assert_gives([x / 300, np.float32([[1 / 300]])], ops.RmsNorm, x, ones)


def test_instance_norm():
    (y,) = by_onnxruntime("InstanceNormalization", X, SCALE, OFFSET, epsilon=0.1)
    results = [y, X.mean((2, 3), keepdims=True), X.var((2, 3), keepdims=True)]
    assert_gives(results, ops.InstanceNorm, X, SCALE, OFFSET, data_format="NCHW", epsilon=0.1)
    x = constant(channels_last(X), layout="NHWC")
    results = list(map(channels_last, results))
    assert_gives(results, ops.InstanceNorm, x, SCALE, OFFSET, data_format="NHWC", epsilon=0.1)


def test_group_norm():
    (y,) = by_onnxruntime("GroupNormalization", X, SCALE, OFFSET, num_groups=2, epsilon=0.1)
    groups = X.reshape(2, 2, -1)
    results = [y, groups.mean(2), groups.var(2)]
    assert_gives(results, ops.GroupNorm, X, SCALE, OFFSET, num_groups=2, eps=0.1)


def test_named_dims_survive():
    x = Leaf(Facts(DType.FLOAT, [named_dim("n"), 4, named_dim("h"), 5]), None)
    assert ops.GroupNorm(x, SCALE, OFFSET, num_groups=2)[0].shape == x.shape
    assert ops.BatchNorm(x, SCALE, OFFSET, data_format="NCHW")[0].shape == x.shape
    assert ops.RmsNorm(x, floats(5))[0].shape == x.shape


def test_l2_normalize():
    assert_gives(by_onnxruntime("LpNormalization", X, axis=1), ops.L2Normalize, X, axis=[1])
    assert_gives(X / 100, ops.L2Normalize, X, axis=[1], eps=1e4)


@pytest.mark.parametrize(
    ("p", "order"), [(0, 0), (1, 1), (2, 2), (3, 3), (2**31 - 1, np.inf), (-(2**31), -np.inf)]
)
def test_lp_norm(p, order):
    norms = np.linalg.norm(X, order, 1, keepdims=True)
    assert_gives(norms, ops.LpNorm, X, p=p, axes=[1], keepdim=True)
    assert_gives(np.linalg.norm(X.ravel(), order), ops.LpNormV2, X, p=order)
    assert_gives(np.float32(0.5), ops.LpNorm, X * 0, p=p, epsilon=0.5)


def test_batch_norm_for_inference():
    operands = SCALE, OFFSET, MEAN, VARIANCE
    (y,) = by_onnxruntime("BatchNormalization", X, *operands, epsilon=0.1)
    options = {"epsilon": 0.1, "is_training": False}
    assert_gives([y, MEAN, VARIANCE], ops.BatchNorm, X, *operands, data_format="NCHW", **options)
    assert_gives(channels_last(y), ops.BatchNorm, channels_last(X), *operands, **options)
    assert_gives(y[..., None], ops.BatchNorm3D, X[..., None], *operands, **options)
    assert_gives(y, ops.BNInfer, X, *operands, epsilon=0.1)
    x = constant(channels_last(X), layout="NHWC")
    assert_gives(channels_last(y), ops.BNInfer, x, *operands, epsilon=0.1)
    stored = MEAN * 8, VARIANCE * 8, np.float32([8])
    assert_gives(y, ops.BNInference, X, *stored, SCALE, OFFSET, epsilon=0.1)
    assert_gives(X * 2, ops.BNInference, X, MEAN, VARIANCE, np.float32([0]), epsilon=0.25)
    assert_gives(y, ops.BNInferenceD, X, -MEAN, (VARIANCE + 0.1) ** -0.5, SCALE, OFFSET)
    assert_gives((X + planes(MEAN)) * planes(VARIANCE), ops.BNInferenceD, X, MEAN, VARIANCE)


def test_batch_norm_for_training():
    axes = (0, 2, 3)
    mean, variance = X.mean(axes), X.var(axes)
    (y,) = by_onnxruntime("BatchNormalization", X, SCALE, OFFSET, mean, variance, epsilon=0.1)
    results = [y, mean, X.var(axes, ddof=1), mean, variance]
    assert_gives(results, ops.BatchNorm, X, SCALE, OFFSET, data_format="NCHW", epsilon=0.1)
    operands = X, *computed(ops.BNTrainingReduce, X), SCALE, OFFSET
    assert_gives([y, mean, variance], ops.BNTrainingUpdateV2, *operands, epsilon=0.1)
    assert_gives(results, ops.BNTrainingUpdateV3, *operands, epsilon=0.1)


def test_batch_norm_takes_short_floats_with_long_statistics():
    y, mean, *_ = computed(ops.BatchNorm, np.float16(X), SCALE, OFFSET, data_format="NCHW")
    assert (y.dtype, mean.dtype) == (np.float16, np.float32)


@pytest.mark.parametrize("shape", [(), (1,), (5,), (4, 1, 1), (1, 4, 3, 5)])
def test_prelu_broadcasts(shape):
    assert_gives(by_onnxruntime("PRelu", X, floats(*shape)), ops.PRelu, X, floats(*shape))


def test_prelu_prefers_the_channels():
    x = floats(2, 4, 3, 4)
    assert_gives(np.where(x < 0, x * planes(SCALE), x), ops.PRelu, x, SCALE)
    assert_gives(np.where(x < 0, x * SCALE, x), ops.PRelu, constant(x, layout="NHWC"), SCALE)
    assert ops.PRelu(Leaf(Facts(DType.FLOAT, [2, named_dim("c"), 4]), None), SCALE).shape is None


def test_eltwise():
    assert_gives(SCALE * OFFSET * MEAN, ops.Eltwise, SCALE, OFFSET, MEAN, mode=0)
    assert_gives(SCALE + OFFSET, ops.Eltwise, SCALE, OFFSET)
    assert_gives(SCALE / 2 - OFFSET, ops.Eltwise, SCALE, OFFSET, coeff=[0.5, -1])
    assert_gives(np.maximum(SCALE, OFFSET), ops.Eltwise, SCALE, OFFSET, mode=2)


@pytest.mark.parametrize("has_relu", [True, False])
def test_a_layer_with_a_relu_folded_in_is_fused(has_relu):
    g = GraphBuilder("g")
    x = g.data("x", tensor([4], "f32"))
    y = g.op("Eltwise", "y", [x, x], x.type, N=2, version=3, relu_flag=has_relu)
    assert y.op.is_fused is has_relu


def test_scale_and_bias():
    assert_gives(X * planes(SCALE) + planes(OFFSET), ops.Scale, X, SCALE, OFFSET)
    assert_gives(X * floats(3, 5), ops.Scale, X, floats(3, 5), axis=-2, num_axes=-1)
    assert_gives(X * floats(1), ops.Scale, X, floats(1), num_axes=0)
    weight = floats(2, 4)
    assert_gives(X + weight[..., None, None], ops.Bias, X, weight, axis=0, bias_from_blob=False)
    assert_gives(X + floats(1), ops.Bias, X, floats(1), bias_from_blob=False)


def test_permute():
    assert_gives(X.transpose(0, 2, 1, 3), ops.Permute, X, order=[0, 2])
    assert_refuses("does not fit", ops.Permute, X, order=[1, 1])


NHWC = constant(X, layout="NHWC")


@pytest.mark.parametrize(
    ("complaint", "op", "operands", "attributes"),
    [
        ("must be equal", ops.LayerNorm, (X, floats(5), floats(5)), {"begin_norm_axis": -1}),
        ("not broadcast", ops.LayerNorm, (X[:1], X, X), {}),
        ("no axis 4", ops.LayerNorm, (X, X, X), {"begin_norm_axis": 4}),
        ("takes floats", ops.LayerNorm, (i32([1]),) * 3, {}),
        ("must be equal", ops.LayerNormV4, (X, i32([4])), {}),
        ("not be empty", ops.LayerNormV4, (X, i32([])), {}),
        ("1 to 4 dims", ops.RmsNorm, (X, floats()), {}),
        ("as large as gamma", ops.AddLayerNorm, (X, X, floats(5), floats(5), floats(1)), {}),
        ("data_format is NDHWC", ops.InstanceNorm, (X, floats(5), floats(5)), {}),
        ("at least 3", ops.InstanceNorm, (floats(2, 4), SCALE, OFFSET), {}),
        ("3 groups", ops.GroupNorm, (X, SCALE, OFFSET), {"num_groups": 3}),
        ("axis 1", ops.GroupNorm, (NHWC, SCALE, OFFSET), {"num_groups": 2}),
        ("needs an axis", ops.L2Normalize, (X,), {}),
        ("needs mean", ops.BatchNorm, (X, SCALE, OFFSET), {"is_training": False}),
        ("fit 5 channels", ops.BNInferenceD, (NHWC, MEAN, VARIANCE), {}),
        ("in HWCN", ops.BNInferenceD, (constant(X, layout="HWCN"), MEAN, VARIANCE), {}),
        ("only with scale", ops.BNInferenceD, (X, MEAN, VARIANCE, None, OFFSET), {}),
        ("must be true", ops.BNInferenceD, (X, MEAN, VARIANCE), {"use_global_stats": False}),
        ("one number", ops.BNInference, (X, MEAN, VARIANCE, SCALE), {}),
        ("mode must be", ops.Eltwise, (X, X), {"mode": 3}),
        ("only a sum", ops.Eltwise, (X, X), {"mode": 0, "coeff": [1, 2]}),
        ("1 coefficients", ops.Eltwise, (X, X), {"coeff": [1]}),
        ("must be equal", ops.Eltwise, (X, X[:1]), {}),
        ("must be equal", ops.Scale, (X, floats(5)), {}),
        ("no 4 axes", ops.Bias, (X, SCALE), {"num_axes": 4}),
    ],
)
def test_refusals(complaint, op, operands, attributes):
    assert_refuses(complaint, op, *operands, **attributes)
