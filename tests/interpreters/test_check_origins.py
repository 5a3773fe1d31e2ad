"""A packed tensor without a recorded origin stands for what its TransData packed."""

import numpy as np
import pytest
from graph_pairs import AGREE, CANNOT_TELL, DIFFER, expect, graph
from support import PROJECT, apply_passes

from xdsl_ge.formats import load, parse_mlir, save
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.check import check

SOFTMAX = """
    x = data index 0 : 1x2x2x3xf32, NHWC
    t = transpose_d(%x) perm [0, 3, 1, 2] : 1x3x2x2xf32, NCHW
    p = trans_data(%t) : 1x1x2x2x16xf32, NC1HWC0
    s = SoftmaxV2(%p) {axes = [1]} : 1x1x2x2x16xf32, NC1HWC0
    y = trans_data(%s) : 1x3x2x2xf32, NCHW
    out = net_output(%y)
"""


def test_fusing_a_transpose_keeps_the_axes_that_ops_count():
    fused = apply_passes(parse_mlir(graph(SOFTMAX)), "transpose-transdata")
    assert "transpose_d" not in str(fused)
    x = np.arange(12, dtype="f").reshape(1, 2, 2, 3)
    expected = np.exp(x) / np.exp(x).sum(-1, keepdims=True)
    np.testing.assert_allclose(
        Session(fused).run({"x": x})[0], expected.transpose(0, 3, 1, 2), 1e-5
    )
    assert check(parse_mlir(graph(SOFTMAX)), fused).verdict is AGREE


def test_another_implied_origin_is_a_difference():
    other = SOFTMAX.replace("trans_data(%t)", "trans_data(%x)")
    assert check(parse_mlir(graph(SOFTMAX)), parse_mlir(graph(other))).verdict is not AGREE


@pytest.mark.parametrize("name", ["train", "residual"])
def test_the_origins_that_an_air_supplies_are_no_difference(name, tmp_path):
    module = load(PROJECT / f"examples/{name}.mlir")
    save(module, tmp_path / "g.air")
    report = check(module, load(tmp_path / "g.air"))
    assert report.verdict is AGREE, str(report)


PACKED = "!ge.tensor<1x1x2x2x16xf32, NC1HWC0>"


def with_origins(source, user, given="", gives=""):
    def port(origin):
        if not origin:
            return ""
        layout, dims, *more = origin
        return (
            f'#ge.meta<{{}}, {{origin_format = "{layout}", origin_shape = {dims}{"".join(more)}}}>'
        )

    return parse_mlir(f"""ge.graph "g" {{
      %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x3x2x2xf32, NCHW>
      %p, %p.done = ge.{source} "p"(%x) : {PACKED}
      %n, %n.done = ge.node Neg "n"(%p) : {PACKED}
      %u, %u.done = ge.node {user} "u"(%n) : (x {port(given)}) -> (y: {PACKED} {port(gives)})
      %y, %y.done = ge.trans_data "y"(%u) : !ge.tensor<1x3x2x2xf32, NCHW>
      %out.done = ge.net_output "out"(%y)
    }}""")


@pytest.mark.parametrize("user", ["Vendor", "Relu"])
@pytest.mark.parametrize("side", ["given", "gives"])
@pytest.mark.parametrize(
    ("origin", "verdict"),
    [
        (("NCHW", [1, 3, 2, 2]), AGREE),
        (("NHWC", [1, 2, 2, 3]), AGREE),
        (("NCHW", [1, 10, 2, 2]), DIFFER),
        (("NHWC", [1, 3, 2, 2]), DIFFER),
    ],
)
def test_only_the_implied_origin_may_be_gained(user, side, origin, verdict):
    after = with_origins("trans_data", user, **{side: origin})
    expect(check(with_origins("trans_data", user), after), verdict, "origin" * (verdict is DIFFER))


def test_no_other_element_type_may_be_gained():
    origin = "NCHW", [1, 3, 2, 2], ', origin_data_type = "DT_INT8"'
    after = with_origins("trans_data", "Vendor", origin)
    expect(check(with_origins("trans_data", "Vendor"), after), DIFFER, "origin_data_type")


@pytest.mark.parametrize(("dims", "verdict"), [([-1, 3, -1, -1], CANNOT_TELL), ([-1] * 4, AGREE)])
def test_an_origin_that_nothing_implies_may_claim_no_size(dims, verdict):
    after = with_origins("node Pack5", "Vendor", given=("NCHW", dims))
    expect(check(with_origins("node Pack5", "Vendor"), after), verdict)


@pytest.mark.parametrize(("channels", "verdict"), [(3, AGREE), (10, DIFFER)])
def test_an_input_may_gain_the_origin_that_its_producer_records(channels, verdict):
    def reading(own=""):
        return parse_mlir(f"""ge.graph "g" {{
          %x, %x.done = ge.data "x" index 0 : () -> (y: {PACKED} {origin(3)})
          %u, %u.done = ge.node Vendor "u"(%x) : (x {own}) -> (y: !ge.tensor<f32>)
          %out.done = ge.net_output "out"(%u)
        }}""")

    def origin(channels):
        return f'#ge.meta<{{}}, {{origin_format = "NCHW", origin_shape = [1, {channels}, 2, 2]}}>'

    expect(check(reading(), reading(origin(channels))), verdict)
