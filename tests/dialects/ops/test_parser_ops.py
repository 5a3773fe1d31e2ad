"""The ops and attributes that only GE's ONNX parser, or a newer declaration, writes."""

import numpy as np
import pytest
from op_checks import assert_gives, assert_refuses, by_onnxruntime, floats, i32, i64

from xdsl_ge.dialects import ops


@pytest.mark.parametrize("upper", [0, 1])
@pytest.mark.parametrize("k", [(), (i64(-1),), (i64(2),)])
def test_trilu(upper, k):
    x = floats(2, 4, 5)
    assert_gives(by_onnxruntime("Trilu", x, *k, upper=upper), ops.Trilu, x, *k, upper=upper)


@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
@pytest.mark.parametrize("ignored", [1, -5])
@pytest.mark.parametrize("weights", [(), (abs(floats(4)),)])
def test_softmax_cross_entropy_loss(reduction, ignored, weights):
    operands = floats(3, 4, 2), i64([[0, 3], [ignored, 2], [1, 0]]), *weights
    how = {"reduction": reduction, "ignore_index": ignored}
    expected = by_onnxruntime("SoftmaxCrossEntropyLoss", *operands, outputs=2, **how)
    assert_gives(expected, ops.SoftmaxCrossEntropyLoss, *operands, **how)


def test_resize_goes_by_sizes_if_it_has_scales_too():
    x, scales, sizes = floats(1, 1, 4, 4), np.float32([1, 1, 0.6, 0.6]), i64([1, 1, 2, 2])
    nothing = np.float32([])
    expected = by_onnxruntime("Resize", x, nothing, nothing, sizes, mode="linear")
    assert not np.allclose(expected, by_onnxruntime("Resize", x, nothing, scales, mode="linear"))
    assert_gives(expected, ops.Resize, x, None, scales, sizes, mode="linear")


def test_an_lstm_of_hidden_size_0_has_that_of_its_weights():
    operands = floats(3, 2, 4), floats(1, 20, 4), floats(1, 20, 5)
    expected = by_onnxruntime("LSTM", *operands, outputs=3, hidden_size=5)
    assert_gives(expected, ops.CommonLSTM, *operands, hidden_size=0)


def test_positions_have_the_type_that_is_asked_for():
    x = floats(3, 5)
    assert_gives([np.sort(x), np.argsort(x)], ops.Sort, x, y2_dtype="i64")
    assert_gives(x.argmax(1), ops.ArgMaxWithValue, x, dimension=1, indice_dtype="i64")
    assert_gives(i32(x.argmin(1)), ops.ArgMinWithValue, x, dimension=1)
    assert_refuses("positions are i32 or i64", ops.Sort, x, y2_dtype="f32")


@pytest.mark.parametrize("axis", [0, 1, -2, -1])
def test_a_softmax_that_needs_fusion_takes_the_axes_behind_its_own(axis):
    x = floats(2, 3, 4)
    rows = x.reshape(*x.shape[:axis], -1)
    expected = by_onnxruntime("Softmax", rows, axis=-1)[0].reshape(x.shape)
    assert_gives(expected, ops.SoftmaxV2, x, axes=[axis], need_fusion=1)
    assert_refuses("need_fusion must be 1", ops.SoftmaxV2, x, axes=[axis], need_fusion=0)
    assert_refuses("have one axis", ops.SoftmaxV2, x, axes=[0, 2], need_fusion=1)
