"""Resize against onnxruntime, and TensorFlow's ops against their formulas."""

import numpy as np
import pytest
from image_ops import (
    assert_close,
    assert_close_when_packed,
    by_onnxruntime,
    laid_out,
    noise,
    reordered,
    typed,
)

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import Misfit

X = noise(1, 2, 5, 6)
METHODS = [
    *(
        {"nearest_mode": each}
        for each in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    ),
    {"mode": "linear"},
    {"mode": "cubic"},
    {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
]


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize(
    "coordinates", ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
)
def test_resize(coordinates, method):
    given = method | {"coordinate_transformation_mode": coordinates}
    for inputs in [(np.float32([1, 1, 1.7, 0.6]), None), (None, np.int64([1, 2, 1, 12]))]:
        assert_close(
            ops.Resize(X, None, *inputs, **given),
            by_onnxruntime("Resize", X, None, *inputs, **given),
        )


def test_a_crop():
    inputs = X, np.float32([0, 0, 0.1, 0.3, 1, 1, 0.8, 1.4]), None, np.int64([1, 2, 3, 4])
    given = {
        "coordinate_transformation_mode": "tf_crop_and_resize",
        "mode": "linear",
        "extrapolation_value": 9.0,
    }
    assert_close(ops.Resize(*inputs, **given), by_onnxruntime("Resize", *inputs, **given))


@pytest.mark.parametrize(
    ("flags", "sources", "nearest"),
    [
        ({}, np.arange(9) * 5 / 9, [0, 0, 1, 1, 2, 2, 3, 3, 4]),
        ({"align_corners": True}, np.arange(9) / 2, [0, 1, 1, 2, 2, 3, 3, 4, 4]),
        (
            {"half_pixel_centers": True},
            (np.arange(9) + 0.5) * 5 / 9 - 0.5,
            [0, 0, 1, 1, 2, 3, 3, 4, 4],
        ),
    ],
)
def test_tensorflows_ops(flags, sources, nearest):
    x, given = laid_out(X, "NHWC"), flags | {"size": [9, 6]}
    assert_close(ops.ResizeNearestNeighborV2D(x, **given), reordered(X[:, :, nearest], "NHWC"))
    linear = np.apply_along_axis(lambda row: np.interp(sources, range(5), row), 2, X).astype("f4")
    assert_close(ops.ResizeBilinearV2D(x, **given), reordered(linear, "NHWC"))
    assert_close_when_packed(
        "ResizeBilinearV2D", [(X.astype("f2"), "NC1HWC0")], (linear, "NC1HWC0"), **given
    )


def test_upsample():
    assert_close(ops.Upsample(X, scale=0.5, stride_w=3), X.repeat(2, 2).repeat(3, 3) / 2)


def test_unknown_dims_and_sizes():
    x = typed(["n", 2, "h", 6], "NCHW")
    n, _, h, _ = x.dims
    assert ops.Resize(x, scales=[1, 1, 2, 0.5], sizes=typed([0], dtype="i64")).shape == (
        n,
        2,
        2 * h,
        3,
    )
    assert ops.ResizeBilinearV2(x, typed([2], dtype="i32")).type.dims == ("n", 2, -1, -1)


@pytest.mark.parametrize(
    ("op", "given", "complaint"),
    [
        (ops.Resize, {}, "takes scales or sizes"),
        (ops.Resize, {"scales": [2, 2]}, "each of 4 dims"),
        (ops.Resize, {"scales": [1, 1, 0, 1]}, "cannot scale by 0"),
        (
            ops.Resize,
            {"sizes": [1] * 4, "coordinate_transformation_mode": "tf_crop_and_resize"},
            "roi",
        ),
        (ops.ResizeBilinearV2, {"size": [2, 2]}, "must be NCHW or NHWC, not ND"),
        (ops.ResizeBilinearV2, {"size": [2]}, "a height and a width"),
        (ops.ResizeBilinearV2, {"size": [2, 2], "dtype": "i16"}, "gives floats"),
        (
            ops.ResizeBilinearV2,
            {"size": [2, 2], "align_corners": True, "half_pixel_centers": True},
            "excludes",
        ),
    ],
)
def test_refusals(op, given, complaint):
    with pytest.raises(Misfit, match=complaint):
        op(X, **given)
