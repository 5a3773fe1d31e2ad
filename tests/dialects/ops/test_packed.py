"""An op on packed tensors means what it means on their logical ones."""

import math

import numpy as np
import pytest
from op_runs import run_op
from xdsl.utils.exceptions import InterpretationError

from xdsl_ge.dialects.definitions import Facts, constant
from xdsl_ge.dialects.definitions.expressions import Leaf
from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.dialects.ops import TransData
from xdsl_ge.formats import parse_mlir
from xdsl_ge.interpreters import Session


def in_nc1hwc0(x, padding):
    n, c, h, w = x.shape
    padded = np.pad(x, [(0, 0), (0, -c % 16), (0, 0), (0, 0)], constant_values=padding)
    return padded.reshape(n, -1, 16, h, w).transpose(0, 1, 3, 4, 2)


def packed_type(x):
    return constant(in_nc1hwc0(x, 0), layout="NC1HWC0").type


def origin(x):
    return f'{{origin_shape = {list(x.shape)}, origin_format = "NCHW"}}'


@pytest.mark.parametrize(
    ("kind", "count", "attributes"),
    [
        ("SoftmaxV2", 1, {"axes": [1]}),
        ("ReduceMeanD", 1, {"axes": [1, 3], "keep_dims": True}),
        ("ReduceMaxD", 1, {"axes": [1], "keep_dims": True}),
        ("ConcatD", 2, {"concat_dim": 1}),
        ("SliceD", 1, {"offsets": [0, 1, 0, 1], "size": [1, -1, 2, 1]}),
        ("ReverseV2D", 1, {"axis": [1]}),
        ("TileD", 1, {"multiples": [1, 2, 1, 2]}),
    ],
)
@pytest.mark.parametrize("channels", [3, 16, 21])
def test_packed_equals_plain_whatever_the_padding_holds(kind, count, attributes, channels):
    x = np.random.default_rng(0).standard_normal((2, channels, 2, 3), np.float32)
    (y,) = run_op(kind, [x] * count, **attributes)
    spelled = ", ".join(f"{name} = {value}".lower() for name, value in attributes.items())
    ports = "x" if count == 1 else "x0, x1"
    module = parse_mlir(f"""ge.graph "g" {{
      %x, %x.done = ge.data "x" {{index = 0}} : () -> (y: {packed_type(x)} {origin(x)})
      %y, %y.done = ge.node {kind} "y"({", ".join(["%x"] * count)}) {{{spelled}}}
          : ({ports}) -> (y: {packed_type(y)} {origin(y)})
      ge.return %y
    }}""")
    (result,) = Session(module).run({"x": in_nc1hwc0(x, np.nan)})
    np.testing.assert_allclose(result, in_nc1hwc0(y, 0), 1e-5, 1e-6, strict=True)


def on_one_input(kind, source, target, array, **attributes):
    g = GraphBuilder("g")
    g.output(g.op(kind, "y", [g.data("x", source)], target, **attributes))
    return Session(g.module()).run({"x": array})[0]


@pytest.mark.parametrize("layout", ["NC1HWC0", "FRACTAL_Z:2", "FRACTAL_ZZ", "C1HWNCoC0"])
def test_without_an_origin_only_elementwise_ops_run(layout):
    packed = tensor(None, "f32", layout)
    with pytest.raises(InterpretationError, match="without an origin_shape"):
        on_one_input("SoftmaxV2", packed, packed, [4, 4])
    assert on_one_input("Sqrt", packed, packed, [4, 4]).tolist() == [2, 2]


def convert(source, target, shape, **attributes):
    types = [tensor(dims, "f32", layout) for dims, layout in (source, target)]
    array = np.arange(math.prod(shape), dtype=np.float32).reshape(shape)
    return on_one_input("TransData", *types, array, **attributes)


@pytest.mark.parametrize(
    ("source", "target", "static", "groups"),
    [
        (([2, 3, 4, 5], "NCHW"), ([-1, 3, 4, 5], "NCHW"), [2, 3, 4, 5], 1),
        (([2, 3, 4, 5], "NCHW"), (None, "NHWC"), [2, 4, 5, 3], 1),
        (([2, 4, 5, 3], "NHWC"), ([-1, -1, -1, 5, 16], "NC1HWC0"), [2, 1, 4, 5, 16], 1),
        (([2, 1, 4, 5, 16], "NC1HWC0"), ([-1, -1, -1, 3], "NHWC"), [2, 4, 5, 3], 1),
        (([7, 1, 1, 16, 16], "FRACTAL_NZ"), ([-1, 2, 3], "ND"), [7, 2, 3], 1),
        (([2, 3, 4, 5], "NCHW"), ([2, 1, 4, 5, -1], "NC1HWC0"), [2, 1, 4, 5, 16], 1),
        (([32, 16, 1, 1], "NCHW"), ([-1, -1, 16, 16], "FRACTAL_Z"), [2, 1, 16, 16], 2),
    ],
)
def test_trans_data_takes_unknown_dims_from_its_input(source, target, static, groups):
    expected = convert(source, (static, target[1]), source[0], groups=groups)
    assert np.array_equal(convert((None, source[1]), target, source[0], groups=groups), expected)


@pytest.mark.parametrize(
    ("layout", "shape", "target"),
    [
        ("NC1HWC0", [2, 1, 4, 5, 16], ([2, -1, 4, 5], "NCHW")),  # Padding hides the channels.
        ("NCHW", [2, 3, 4, 5], ([-1, 1, 4, 6, 16], "NC1HWC0")),
        ("NCHW", [2, 3, 4, 5], ([3, 1, 4, 5, 16], "NC1HWC0")),
    ],
)
def test_trans_data_refuses_dims_that_its_input_does_not_give(layout, shape, target):
    with pytest.raises(InterpretationError):
        convert((None, layout), target, shape)


@pytest.mark.parametrize("batch", [2, "batch"])
@pytest.mark.parametrize("source", ["NCHW", "NHWC", "HWCN", "ND"])
@pytest.mark.parametrize("target", ["NCHW", "NHWC", "NC1HWC0", "FRACTAL_Z", "FRACTAL_NZ"])
def test_the_type_function_of_trans_data_agrees_with_its_body(batch, source, target):
    x = Leaf(Facts.of(tensor([batch, 20, 3, 5], "f16", source)), None)
    there = TransData(x, dst_format=target)
    for result in (there, TransData(there, result=x.type)):
        (by_body,) = result.application.expansion
        assert result.type == by_body.type
