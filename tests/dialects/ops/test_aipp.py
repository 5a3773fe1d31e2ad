"""Static AIPP, against the formulas of atc's guide."""

import numpy as np
import pytest
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.dialects.ir.attributes import Named, NamedAttr
from xdsl_ge.dialects.ir.literals import to_attribute
from xdsl_ge.dialects.ir.ports import Entries
from xdsl_ge.dialects.origins import with_logical_type
from xdsl_ge.interpreters import Session

PIXELS = np.random.default_rng(0).integers(0, 256, (1, 4, 6, 4), np.uint8)
RGB = PIXELS[..., :3]


def aipp(images, height=4, width=6, **settings):
    """The three channels of the packed result, as NHWC."""
    entries = {key: to_attribute(value) for key, value in ({"aipp_mode": 1} | settings).items()}
    g = GraphBuilder()
    x = g.data("x", tensor(images.shape, "ui8", "NHWC"))
    stored = tensor([1, 1, height, width, 16], "f16", "NC1HWC0")
    y = g.op("Aipp", "aipp", [x], stored, aipp=NamedAttr(Named("aipp", Entries(entries))))
    logical = tensor([1, 3, height, width], "f16", "NCHW")
    y.op.set_output_port(0, with_logical_type(y.op.output_ports[0], logical))
    g.output(y)
    return Session(g.module()).run({"x": images})[0][:, 0, :, :, :3]


def test_it_swaps_crops_scales_and_pads():
    crop = {"crop": True, "load_start_pos_w": 1, "crop_size_w": 4, "crop_size_h": 2}
    scale = {"mean_chn_0": 100, "min_chn_1": 0.5, "var_reci_chn_2": 0.25}
    pad = {"padding": True, "top_padding_size": 1, "right_padding_size": 2}
    actual = aipp(RGB, 3, 6, input_format=3, rbuv_swap_switch=True, **crop, **scale, **pad)
    scaled = (RGB[:, :2, 1:5, ::-1] - np.array([100, 0.5, 0])) * [1, 1, 0.25]
    np.testing.assert_array_equal(actual, np.pad(scaled, [(0, 0), (1, 0), (0, 2), (0, 0)]))


def test_it_drops_the_fourth_channel():
    np.testing.assert_array_equal(aipp(PIXELS, input_format=2), RGB)
    np.testing.assert_array_equal(
        aipp(PIXELS, input_format=2, ax_swap_switch=True), PIXELS[..., 1:]
    )


def test_it_converts_yuv():
    matrix = np.array([[298, 0, 409], [298, -100, -208], [298, 516, 0]])
    settings = {f"matrix_r{r}c{c}": int(matrix[r, c]) for r, c in np.ndindex(3, 3)}
    settings |= {"input_bias_0": 16, "input_bias_1": 128, "input_bias_2": 128}
    planes = PIXELS.ravel()[:36].reshape(1, 6, 6, 1)
    sizes = {"src_image_size_h": 4, "src_image_size_w": 6}
    actual = aipp(planes, input_format=1, csc_switch=True, **sizes, **settings)
    uv = planes[:, 4:].reshape(1, 2, 3, 2).repeat(2, 1).repeat(2, 2)
    yuv = np.concatenate([planes[:, :4], uv], 3) - np.array([16, 128, 128])
    np.testing.assert_array_equal(actual, np.clip(yuv @ matrix.T >> 8, 0, 255))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"aipp_mode": 2}, "dynamic AIPP"),
        ({"resize": True}, "its setting resize"),
        ({"input_format": 11}, "input_format 11"),
        ({"input_format": 2}, "4 channels, not 3"),
        ({"input_format": 1}, "no YUV420SP_U8 image"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(settings, message):
    with pytest.raises(DiagnosticException, match=f"Aipp: .*{message}"):
        aipp(RGB, **({"input_format": 3} | settings))
