"""What the layout passes may assume of padding, of broadcasts and of the chip's kernels."""

import logging

import pytest
from support import apply_passes

from xdsl_ge.dialects.ir.builder import GraphBuilder
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.dialects.targets.conversions import DEVICE_KERNELS, DeviceKernels
from xdsl_ge.interpreters import Session
from xdsl_ge.transforms.layouts.padding import may_stop_on_padding
from xdsl_ge.transforms.rewriting.graph_pass import REMARKS

PACKED = tensor([1, 1, 2, 2, 16], "f16", "NC1HWC0")


def between_conversions(op, channels, operand_shape, source="Conv2D", **attributes):
    """The module, and the result of `op` on an unpacked tensor and a constant of ones."""
    g, plain = GraphBuilder(), tensor([1, channels, 2, 2], "f16", "NCHW")
    inputs = [g.data("x", PACKED)]
    if source == "Conv2D":
        inputs.append(g.const("w", tensor([1, 1, 16, 16], "f16", "FRACTAL_Z"), [0.5] * 256))
        attributes |= {"strides": [1, 1, 1, 1], "pads": [0, 0, 0, 0]}
    packed = g.op(source, "source", inputs, PACKED, **attributes)
    type = plain.replace(operand_shape)
    operands = [g.op("TransData", "u", [packed], plain), g.const("c", type, [1.0] * type.size)]
    result = g.op(op, "result", operands)
    g.output(g.op("TransData", "p", [result], PACKED))
    return g.module(), result


@pytest.mark.parametrize(
    ("source", "attributes", "moves"),
    [
        ("Conv2D", {}, True),
        ("Conv2D", {"fusion_scope": 1}, False),
        ("FrameworkOp", {"original_type": "Conv2D"}, False),
        *((op, {}, False) for op in ("StopGradient", "PartitionedCall", "MaxPool", "VendorOp")),
    ],
)
def test_padding_is_finite_only_behind_known_ops(source, attributes, moves):
    module, result = between_conversions("Mul", 3, [1, 3, 1, 1], source, **attributes)
    apply_passes(module, "propagate-layouts")
    assert (result.type == PACKED) == moves


@pytest.mark.parametrize(("channels", "moves"), [(16, True), (3, False)])
def test_a_scalar_needs_whole_blocks(channels, moves):
    g = GraphBuilder()
    plain = tensor([1, channels, 2, 2], "f16", "NCHW")
    x = g.op("TransData", "u", [g.data("x", PACKED)], plain)
    result = g.op("Maximum", "m", [x, g.data("s", tensor([], "f16"))])
    twice = g.op("Mul", "t", [result, result])
    y = g.op("TransData", "v", [g.data("y", PACKED)], plain)
    g.output(g.op("Add", "a", [twice, y]))
    apply_passes(g.module(), "propagate-layouts")
    assert (result.type == PACKED) == moves


def test_channels_are_not_broadcast_in_blocks():
    module, result = between_conversions("Sub", 16, [1, 1, 2, 1])
    apply_passes(module, "propagate-layouts")
    assert result.op.input_type(1) == PACKED.replace([1, 1, 2, 1, 16])


def test_a_uniform_constant_keeps_its_part_in_the_shape():
    g, plain = GraphBuilder(), tensor([1, 16, 2, 2], "f16", "NCHW")
    operands = [g.data("x", plain.replace([1, 16, 1, 1])), g.const("zeros", plain, [0.0] * 64)]
    result = g.op("Add", "a", operands, plain)
    g.output(g.op("TransData", "p", [result], PACKED))
    module = g.module()
    (expected,) = Session(module, input_seed=0).run()
    apply_passes(module, "ge-optimize")
    assert result.op.input_type(1) == PACKED
    assert (Session(module, input_seed=0).run()[0] == expected).all()


@pytest.mark.parametrize(
    ("source", "target", "has", "lacks"),
    [
        ("NC1HWC0", "NHWC", "f16", "i16"),
        ("NC1HWC0", "NCHW", "i16", "i64"),
        ("NCHW", "NHWC", "i64", "bf16"),
        ("ND", "FRACTAL_NZ", "bf16", "bool"),
        ("NHWC", "FRACTAL_Z_C04", "f16", "f32"),
    ],
)
def test_kernels_know_element_types(source, target, has, lacks):
    table = DeviceKernels(DEVICE_KERNELS)
    assert table.converts(tensor([], has, source), tensor([], has, target))
    assert not table.converts(tensor([], lacks, source), tensor([], lacks, target))


def test_a_remark_is_said_once_a_run(caplog):
    g, plain = GraphBuilder(), tensor([1, 3, 2, 2], "f16", "NCHW")
    unpacked = g.op("TransData", "u", [g.data("x", PACKED)], plain)
    # The Mul is declined in each round, and removing the implied control edge asks for a second.
    two = g.const("c", tensor([], "f16"), [2.0])
    g.output(g.op("Mul", "m", [unpacked, two], after=[unpacked.op]))
    with caplog.at_level(logging.INFO, REMARKS.name):
        apply_passes(g.module(), "ge-optimize", "ge-optimize")
    assert sum('"m": left alone' in message for message in caplog.messages) == 2


@pytest.mark.parametrize(
    ("kind", "may_stop"), [("Mod", True), ("TruncateDiv", True), ("Sub", False)]
)
def test_a_division_of_integers_is_found_in_an_ops_body(kind, may_stop):
    g, integers = GraphBuilder(), tensor([4], "i32")
    x = g.data("x", integers)
    assert may_stop_on_padding(g.op(kind, "op", [x, x], integers).op) == may_stop
