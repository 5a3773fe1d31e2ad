"""What `Shapes` finds, and what it must not claim."""

import pytest
from support import apply_passes

from xdsl_ge.dialects.analysis.shapes import Shapes
from xdsl_ge.dialects.definitions.dims import named_dim
from xdsl_ge.dialects.ge import GraphBuilder, Port, new_node, tensor, to_attribute
from xdsl_ge.dialects.ir import wiring
from xdsl_ge.dialects.origins import with_logical_type
from xdsl_ge.formats import print_mlir
from xdsl_ge.interpreters.check import Checker, Verdict

ANY = tensor(None, "undefined")


def f32(*dims):
    return tensor(dims, "f32")


def op(g, op_type, *inputs, type=ANY, **attributes):
    return g.op(op_type, f"n{len(g.graph.nodes())}", inputs, type, **attributes)


def ints(g, *numbers):
    return g.const(f"c{len(g.graph.nodes())}", tensor([len(numbers)], "i32"), numbers)


def doubled(g, x):
    return op(g, "ConcatD", x, x, concat_dim=0)


def subgraph(name, count, body):
    g = GraphBuilder(name)
    return g.output(*body(g, *[g.data(f"x{index}", ANY) for index in range(count)]))


def found(g, *values):
    shapes = Shapes(g.graph)
    return [shapes.facts(value).type.summary for value in values]


def test_names_and_values_go_through_shape_code():
    g = GraphBuilder()
    x, flat = g.data("x", f32("batch", 4)), g.data("flat", f32(-1))
    dims = op(g, "Mul", op(g, "Shape", x), ints(g, 2, 1))
    y = op(g, "Reshape", flat, dims, allowzero=1)
    before = print_mlir(module := g.module())
    assert Shapes(g.graph).facts(dims).elements == (2 * named_dim("batch"), 4)
    assert found(g, y) == ['{"2*batch"}x4xf32']
    assert print_mlir(module) == before


def test_users_share_the_unknowns_of_a_source_and_equal_sources_do_not():
    g = GraphBuilder()
    a, b = g.data("a", f32(-1)), g.data("b", f32(-1))
    n, m = g.data("n", tensor([1], "i32")), g.data("m", tensor([1], "i32"))
    values = [op(g, "Relu", a), op(g, "Neg", a), op(g, "Relu", b)]
    same, other = op(g, "Sub", n, n), op(g, "Sub", n, m)
    shapes = Shapes(g.graph)
    first, second, third = [shapes.facts(value).shape for value in values]
    assert first == second != third
    assert shapes.facts(same).elements == (0,)
    assert not shapes.facts(other).is_constant


def test_what_may_change_has_no_elements():
    g = GraphBuilder()
    written, kept = ints(g, 2, 3), ints(g, 2, 3)
    op(g, "Assign", written, ints(g, 3, 2))
    default = g.op("Data", "d", [], kept.type, default_value=kept.op.value)
    shapes = Shapes(g.graph)
    assert [shapes.facts(v).elements for v in (written, default, kept)] == [None, None, (2, 3)]


def test_a_variable_that_may_be_resized_has_no_one_shape():
    for validates in (True, False):
        g = GraphBuilder()
        v = g.variable("v", f32(-1))
        op(g, "Assign", v, g.data("x", f32(-1)), validate_shape=validates)
        first, second = op(g, "Relu", v), op(g, "Relu", v)
        shapes = Shapes(g.graph)
        assert (shapes.facts(first).shape == shapes.facts(second).shape) == validates


def test_declared_types_stand_where_less_is_known():
    g = GraphBuilder()
    x = g.data("x", f32(-1, 4))
    opaque, misfit = op(g, "Mine", x, type=f32(7)), op(g, "Relu", x, type=f32(5))
    assert found(g, opaque, misfit, op(g, "Relu", x, type=f32(3, -1))) == [
        "7xf32",
        "5xf32",
        "3x4xf32",
    ]
    assert Shapes(g.graph).failure is None


def test_a_new_node_is_inferred_on_demand():
    g = GraphBuilder()
    x = op(g, "Relu", g.data("x", f32("n")))
    shapes, node = Shapes(g.graph), new_node("Neg", "neg", [x], [ANY])
    shapes.infer(node)
    assert shapes.facts(node.outputs[0]).type == f32("n")


def test_the_first_failure_is_kept():
    g = GraphBuilder()
    a, b = op(g, "Relu", g.data("a", f32(2))), g.data("b", f32(3))
    first, _ = op(g, "Add", a, b), op(g, "Mul", a, b)
    assert Shapes(g.graph).failure == (first.op, "the shapes [2] and [3] do not broadcast")


@pytest.mark.parametrize(
    ("op_type", "selector", "expected"),
    [("If", None, "?x3xf32"), ("If", 1, "2x3xf32"), ("If", 0, "4x3xf32"), ("Case", 9, "4x3xf32")],
)
def test_branches(op_type, selector, expected):
    g, scalar = GraphBuilder(), tensor([], "i32")
    chooser = g.data("c", scalar) if selector is None else g.const("c", scalar, [selector])
    branches = [subgraph("a", 1, lambda g, x: [x]), subgraph("b", 1, lambda g, x: [doubled(g, x)])]
    node = g.node(op_type, "n", [chooser, g.data("x", f32(2, 3))], [ANY], subgraphs=branches)
    assert found(g, *node.outputs) == [expected]


def loop(g, inputs, body, name="loop"):
    cond = subgraph(f"{name}_cond", len(inputs), lambda g, *x: [op(g, "Mine", x[0])])
    graphs = [cond, subgraph(f"{name}_body", len(inputs), body)]
    return g.node("While", name, inputs, [ANY] * len(inputs), subgraphs=graphs).outputs


@pytest.mark.parametrize("count", [2, 30])
def test_a_change_reaches_a_value_after_many_iterations(count):
    g = GraphBuilder()
    x = g.data("x", f32(2, 3))
    outputs = loop(g, [x] * count, lambda g, *x: [*x[1:], doubled(g, x[-1])])
    assert found(g, outputs[0]) == ["?x3xf32" if count == 2 else "*xf32"]


def test_a_while_keeps_only_what_no_iteration_changes():
    g = GraphBuilder()
    inputs = [g.data("x", f32("n", 3)), ints(g, 1), ints(g, 5)]
    x, counter, fixed = loop(g, inputs, lambda g, x, i, k: [op(g, "Neg", x), op(g, "Add", i, k), k])
    shapes = Shapes(g.graph)
    assert shapes.facts(x).type == f32("n", 3)
    assert not shapes.facts(counter).is_constant
    assert shapes.facts(fixed).elements == (5,)


def test_nested_loops_do_not_multiply_the_work():
    def body(depth):
        return lambda g, x: [
            doubled(g, loop(g, [x], body(depth - 1), f"l{depth}")[0] if depth else x)
        ]

    g = GraphBuilder()
    assert found(g, *loop(g, [g.data("x", f32(2, 3))], body(30))) == ["?x3xf32"]


def test_for_and_calls():
    g = GraphBuilder()
    x, one = g.data("x", f32(2, 3)), g.const("one", tensor([], "i32"), [1])
    body = subgraph("body", 3, lambda g, i, a, b: [doubled(g, a), b])
    repeated = g.node("For", "for", [one, one, one, x, x], [ANY, ANY], subgraphs=[body])
    called = subgraph("f", 1, lambda g, x: [doubled(g, x)])
    call = g.node("PartitionedCall", "call", [x], [ANY], subgraphs=[called])
    assert found(g, *repeated.outputs, *call.outputs) == ["?x3xf32", "2x3xf32", "4x3xf32"]


def test_onnx_loop_and_scan():
    g = GraphBuilder()
    x, count = g.data("x", f32("n", 3)), g.data("count", tensor([], "i64"))

    def onnx(name, inputs, body, **attributes):
        graphs, kind = [subgraph(name, len(inputs), body)], f"ai.onnx::16::{name}"
        return g.node(
            "FrameworkOp",
            name,
            inputs,
            [ANY] * 2,
            subgraphs=graphs,
            original_type=kind,
            **attributes,
        ).outputs

    inputs = [count, g.data("go", tensor([], "bool")), x]
    looped = onnx("Loop", inputs, lambda g, i, go, x: [go, doubled(g, x), i])
    scanned = onnx(
        "Scan", [x, x], lambda g, s, row: [s, row], num_scan_inputs=1, scan_output_axes=[1]
    )
    assert found(g, *looped, *scanned) == ["?x3xf32", "?xi64", "{n}x3xf32", "3x{n}xf32"]


@pytest.mark.parametrize(("step", "expected"), [(doubled, "?x3xf32"), (lambda g, x: x, "2x3xf32")])
def test_a_switch_and_merge_loop(step, expected):
    g = GraphBuilder()
    x, go = g.data("x", f32(2, 3)), g.data("go", tensor([], "bool"))
    merge = g.node("Merge", "merge", [x, x], [ANY])
    done, again = g.node("Switch", "switch", [merge.outputs[0], go], [ANY, ANY]).outputs
    merge.operands[1] = op(g, "NextIteration", step(g, again))
    assert found(g, op(g, "Exit", done)) == [expected]


def test_packed_tensors_keep_their_logical_shape():
    g = GraphBuilder()
    x = g.data("x", tensor(["n", 3, 8, 8], "f16", "NCHW"))
    packed = op(g, "TransData", x, type=tensor(None, "f16", "NC1HWC0"))
    relu = op(g, "Relu", packed, type=packed.type)
    back = op(g, "TransData", relu, type=tensor(None, "f16", "NHWC"))
    assert found(g, relu, back) == ["{n}x1x8x8x16xf16, NC1HWC0", "{n}x8x8x3xf16, NHWC"]


@pytest.mark.parametrize(
    ("axes", "expected"),
    [("NC", "2x2x1x1"), ("", "1x1x20x1"), ("CN", "1x1x20x1"), ("N", "1x1x20x1")],
)
def test_a_port_may_say_which_axes_a_low_rank_has(axes, expected):
    g, packed = GraphBuilder(), tensor(None, "f16", "NC1HWC0")
    x = op(g, "TransData", g.data("x", tensor([2, 20, 8, 8], "f16", "NCHW")), type=packed)
    y = op(g, "ReduceSumD", x, type=packed, axes=[2, 3])
    port = Port().with_attr("_infer_reshape_type", to_attribute(axes))
    y.op.set_output_port(0, port.with_attr("origin_format", to_attribute("NCHW")))
    assert found(g, y) == [f"{expected}x16xf16, NC1HWC0"]
    apply_passes(g.module(), "infer-shapes")
    assert y.op.misfit is None


@pytest.mark.parametrize(("dim", "verdict"), [(-1, Verdict.AGREE), (3, Verdict.DIFFER)])
def test_the_check_tells_a_narrower_type_from_another(dim, verdict):
    g = GraphBuilder()
    g.output(y := op(g, "Mine", g.data("x", f32(2)), type=f32(dim)))
    checker = Checker(module := g.module())
    wiring.set_type(y, f32(2))
    assert checker.compare(module).verdict is verdict


@pytest.mark.parametrize("origin", [None, tensor([1, 16, 2, 2], "f16", "NCHW")])
def test_no_origin_is_made_up_for_a_packed_input(origin):
    g, packed = GraphBuilder(), tensor([1, 1, 2, 2, 16], "f16", "NC1HWC0")
    x = g.data("x", packed)
    if origin:
        x.op.set_output_port(0, with_logical_type(Port("y"), origin))
    y = g.op("SoftmaxV2", "y", [x], packed, axes=[1])
    logical = Shapes(g.output(y)).facts(y).logical
    assert (logical and logical.type) == origin
