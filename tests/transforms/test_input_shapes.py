"""--input-shape."""

import argparse

import pytest
from support import SHARED, apply_passes, needs_shared
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.dialects.ge import GraphBuilder, Port, graphs_in, tensor
from xdsl_ge.dialects.origins import logical_type
from xdsl_ge.formats import load, print_mlir
from xdsl_ge.tools.reading import add_reading_options
from xdsl_ge.transforms.input_shapes import set_input_shapes


def f32(*dims):
    return tensor(dims, "f32")


def types(module, *names):
    module.verify()
    nodes = {node.node_name: node for graph in graphs_in(module) for node in graph.nodes()}
    assert not any(node.misfit for node in nodes.values())
    return [nodes[name].outputs[0].type.summary for name in names]


def model():
    g = GraphBuilder()
    x, mask = g.data("x", f32("n", 4)), g.data("mask", f32("n", 1))
    g.op("Relu", "relu", [g.op("Mul", "masked", [x, mask])])
    g.op("Mine", "opaque", [x], f32("n", "2*n", "other", 8))
    g.op("Mine", "apart", [mask], f32(5))
    return g


NAMES = "mask", "relu", "opaque", "apart"


@pytest.mark.parametrize(
    ("dims", "expected"),
    [
        ([2, 4], ["2x1xf32", "2x4xf32", "2x?x{other}x8xf32", "5xf32"]),
        ([-1, 4], ["{n}x1xf32", "{n}x4xf32", '{n}x{"2*n"}x{other}x8xf32', "5xf32"]),
        ([2, 6], ["2x1xf32", "2x6xf32", "*xf32", "5xf32"]),
        ([-1, -1], ["{n}x1xf32", "{n}x?xf32", "*xf32", "5xf32"]),
        ([3, 1, 4], ["{n}x1xf32", "3x{n}x4xf32", "*xf32", "5xf32"]),
    ],
)
def test_no_stale_shape_survives(dims, expected):
    set_input_shapes(module := model().module(), {"x": dims})
    assert types(module, *NAMES) == expected


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"x": [2, 4], "mask": [2, 3]}, 'node "masked": Mul cannot take its inputs'),
        ({"x": [2, 4], "mask": [3, 1]}, 'node "mask": the dim n cannot be both 2 and 3'),
        ({"masc": [1]}, 'no input "masc"; did you mean "mask"'),
        ({"x": [-5]}, "-5 is not a valid dim"),
    ],
)
def test_a_shape_that_cannot_work_changes_nothing(shapes, message):
    before = print_mlir(module := model().module())
    with pytest.raises(DiagnosticException, match=message):
        set_input_shapes(module, shapes)
    assert print_mlir(module) == before


def test_a_shape_reaches_through_a_stack():
    g = GraphBuilder()
    stack = g.op("Stack", "stack", [], tensor([2], "resource"))
    g.op("StackPush", "push", [stack, g.data("x", f32(4))], f32(4))
    g.op("StackPop", "pop", [stack], f32(4))
    set_input_shapes(module := g.module(), {"x": [5]})
    assert types(module, "push", "pop") == ["5xf32", "*xf32"]


def test_a_variable_keeps_its_shape():
    g = GraphBuilder()
    g.op("Assign", "set", [g.variable("v", f32(4)), g.data("x", f32(4))], f32(4))
    with pytest.raises(DiagnosticException, match='node "set"'):
        set_input_shapes(g.module(), {"x": [5]})


def test_a_branch_may_be_for_other_shapes():
    def branch(name, **squeeze):
        g = GraphBuilder(name)
        return g.output(g.op("Squeeze", name, [g.data("in", f32(1, 4))], **squeeze))

    def with_branches(*branches):
        g = GraphBuilder()
        inputs = [g.data("c", tensor([], "bool")), g.data("x", f32(1, 4))]
        g.node("If", "if", inputs, [f32(4)], subgraphs=branches)
        return g.module()

    set_input_shapes(module := with_branches(branch("a", axis=[0]), branch("b")), {"x": [2, 4]})
    assert types(module, "a", "b") == ["*xf32", "2x4xf32"]
    with pytest.raises(DiagnosticException, match='node "a"'):
        set_input_shapes(with_branches(branch("a", axis=[0]), branch("b", axis=[0])), {"x": [2, 4]})


def test_a_view_that_reshapes_needs_the_same_size():
    g = GraphBuilder()
    flat = g.op("Relu", "flat", [g.data("x", f32(2, 3))], f32(6))
    flat.op.set_input_port(0, Port(type=f32(6)))
    set_input_shapes(module := g.module(), {"x": [3, 2]})
    with pytest.raises(DiagnosticException, match='"flat": it cannot see <4x2xf32> as <6xf32>'):
        set_input_shapes(module, {"x": [4, 2]})


def test_packed_tensors_get_new_origins_and_keep_their_c0():
    g = GraphBuilder()
    x = g.data("x", tensor([1, 3, 8, 8], "f32", "NCHW"))
    relu = g.op(
        "Relu", "relu", [g.op("TransData", "pack", [x], tensor([1, 1, 8, 8, 8], "f32", "NC1HWC0"))]
    )
    g.op("TransData", "back", [relu], x.type)
    set_input_shapes(module := apply_passes(g.module(), "infer-shapes"), {"x": [2, 9, 4, 4]})
    assert types(module, "relu", "back") == ["2x2x4x4x8xf32, NC1HWC0", "2x9x4x4xf32, NCHW"]
    assert logical_type(relu.type, relu.op.output_ports[0]) == x.type


@needs_shared
def test_the_origins_in_a_dump_follow():
    module = load(SHARED / "compiled/hifill_matmul.om")
    set_input_shapes(module, {"x": [2, 17, 4, 4]})
    nodes = {node.node_name: node for node in next(graphs_in(module)).nodes()}
    back = nodes["transdata_for_nd_2"]
    assert back.input_type(0).shape == (2, 2, 4, 4, 16)
    assert logical_type(back.input_type(0), back.input_ports[0]).shape == (2, 17, 4, 4)
    assert nodes["x"].input_ports[0].type == tensor([2, 17, 4, 4], "f32", "NCHW")
    assert "_node_need_compile" in back.attributes
    assert "_node_need_compile" not in nodes["transdata_for_nd_3"].attributes


def parsed(text):
    add_reading_options(parser := argparse.ArgumentParser(exit_on_error=False))
    return dict(parser.parse_args(["--input-shape", text]).input_shape)


def test_a_dim_may_be_a_name():
    assert parsed("ids:batch,8;mask:batch,-1") == {"ids": ["batch", 8], "mask": ["batch", -1]}


def test_the_spelling_is_that_of_atc():
    assert parsed("ids:1,128; in:0: -1, 0;scalar:;") == {
        "ids": [1, 128],
        "in:0": [-1, 0],
        "scalar": [],
    }


@pytest.mark.parametrize("text", ["", "x", ":1", "x:a+1", "x:1,,2", "x:-3", "x:1~", "x:1;x:2"])
def test_other_spellings_are_refused(text):
    with pytest.raises(argparse.ArgumentError):
        parsed(text)
