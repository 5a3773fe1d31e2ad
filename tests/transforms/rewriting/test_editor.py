"""What the editor guarantees, whichever edits a pass makes."""

import pytest
from invariants import views_in
from support import apply_passes
from xdsl.context import Context
from xdsl.passes import PassPipeline
from xdsl.transforms.canonicalize import CanonicalizePass

from xdsl_ge.dialects.analysis.interface import outputs_of
from xdsl_ge.dialects.ir.builder import GraphBuilder, new_node
from xdsl_ge.dialects.ir.graph import ALREADY_ADDED, root_graphs
from xdsl_ge.dialects.ir.literals import TRUE, to_attribute
from xdsl_ge.dialects.ir.node import producer
from xdsl_ge.dialects.ir.ports import REF_PORT_INDEX, MetaAttr, Port
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters import Session
from xdsl_ge.transforms import GraphEditor
from xdsl_ge.transforms.rewriting.views import view_at, viewed_operands

ROW, COLUMN = tensor([1, 3], "f32"), tensor([3, 1], "f32")


def interface(graph):
    return [(output.name, output.type) for output in outputs_of(graph)]


def end(g, style, *values):
    if style != "open":
        (g.output if style == "net_output" else g.returns)(*values)
    return g.module()


every_style = pytest.mark.parametrize("style", ["net_output", "return", "open"])


def unit_transpose():
    g = GraphBuilder()
    x = g.data("x", ROW)
    t = g.op("TransposeD", "t", [x], COLUMN, perm=[1, 0])
    g.output(g.op("Sub", "s", [t, x], tensor([3, 3], "f32")))
    return g, x, t


@pytest.mark.parametrize("name", ["ge-simplify", "ge-optimize", "canonicalize"])
def test_a_reshape_stands_for_a_unit_transpose(name):
    g, _, _ = unit_transpose()
    module = g.module()
    expected = Session(module, input_seed=0).run()[0]
    if name == "canonicalize":
        PassPipeline((CanonicalizePass(),)).apply(Context(), module)
    else:
        apply_passes(module, name)
    assert [node.kind for node in g.graph.nodes()][1:4] == ["Const", "Reshape", "Sub"]
    assert not views_in(g.graph)
    assert (Session(module, input_seed=0).run()[0] == expected).all()


def test_a_compiled_graph_gets_a_view():
    g, _, _ = unit_transpose()
    g.graph.attributes[ALREADY_ADDED] = TRUE
    apply_passes(g.module(), "ge-simplify")
    assert {view_at(node, 0) for node in g.graph.nodes() if viewed_operands(node)} == {
        (ROW, COLUMN)
    }


def viewing_graph():
    """The Relu "viewing" sees a row as a column, and the Neg reads a true column."""
    g = GraphBuilder()
    x, column = g.data("x", ROW), g.data("column", COLUMN)
    viewing, other = producer(g.op("Relu", "viewing", [x], COLUMN)), g.op("Neg", "other", [column])
    viewing.set_input_port(0, Port("x", COLUMN))
    g.output(other)
    return g.graph, viewing, producer(other), x, column


@pytest.mark.parametrize("edit", ["keep", "erase", "rewire", "drop the view"])
def test_a_given_view_may_move_to_another_node(edit):
    graph, viewing, other, x, column = viewing_graph()
    with GraphEditor(graph) as editor:
        if edit == "erase":
            editor.erase(viewing)
        elif edit == "rewire":
            editor.set_input(viewing, 0, column, COLUMN)
        elif edit == "drop the view":
            editor.see_as(viewing, 0, ROW)
        editor.set_input(other, 0, x, COLUMN)
    assert other.inputs == (x,)


@pytest.mark.parametrize("edit", ["keep", "erase"])
def test_a_view_that_the_same_block_made_is_not_a_given_one(edit):
    graph, viewing, other, x, _ = viewing_graph()
    viewing.set_input_port(0, Port("x"))
    with GraphEditor(graph) as editor:
        editor.see_as(viewing, 0, COLUMN)
        if edit == "erase":
            editor.erase(viewing)
        editor.set_input(other, 0, x, COLUMN)
    assert producer(other.inputs[0]).kind == "Reshape"
    assert not views_in(graph)


@pytest.mark.parametrize("size", [0, 512])
def test_a_model_is_compiled_once_it_has_memory(size):
    inner, g = GraphBuilder("inner").graph, GraphBuilder()
    g.node("PartitionedCall", "call", subgraphs=[inner])
    g.graph.model = MetaAttr.of({}, {"memory_size": to_attribute(size)})
    assert inner.is_compiled == g.graph.is_compiled == bool(size)


def test_no_reshape_stands_for_packing():
    g = GraphBuilder()
    x = g.data("x", tensor([1, 2, 2, 16], "f16", "NHWC"))
    g.output(g.op("TransData", "p", [x], tensor([1, 1, 2, 2, 16], "f16", "NC1HWC0")))
    apply_passes(g.module(), "ge-optimize")
    assert [node.kind for node in g.graph.nodes()] == ["Data", "TransData", "NetOutput"]


def test_another_shape_is_an_error():
    g, x, t = unit_transpose()
    with GraphEditor(g.graph) as editor:
        with pytest.raises(ValueError, match="cannot replace"):
            editor.replace_uses(t, x)
        with pytest.raises(ValueError, match="cannot replace"):
            editor.set_input(producer(t).users()[0], 0, x)


def test_a_view_that_no_reshape_gives_is_an_error():
    g, _, t = unit_transpose()
    with pytest.raises(ValueError, match="no Reshape"), GraphEditor(g.graph) as editor:
        editor.see_as(producer(t), 0, ROW.replace([1, 4]))


def test_an_input_keeps_its_name_and_type():
    g, x, _ = unit_transpose()
    with GraphEditor(g.graph) as editor:
        with pytest.raises(ValueError, match="must keep its name"):
            editor.rename(producer(x), "y")
        with pytest.raises(ValueError, match="cannot change its type"):
            editor.retype(x, COLUMN)


@every_style
@pytest.mark.parametrize("edit", ["rename", "replace"])
def test_an_output_keeps_its_name(style, edit, tmp_path):
    g = GraphBuilder()
    x = g.data("x", ROW)
    r = g.op("Relu", "r", [x])
    module, before = end(g, style, r, r), interface(g.graph)
    with GraphEditor(g.graph) as editor:
        if edit == "rename":
            editor.rename(producer(r), "other")
        else:
            editor.replace(producer(r), new_node("Abs", "other", [x], [ROW]))
    save(module, tmp_path / "m.air")
    assert interface(g.graph) == interface(root_graphs(load(tmp_path / "m.air"))[0]) == before


@every_style
def test_outputs_survive_the_pipeline(style):
    g = GraphBuilder()
    x, y = g.data("x", ROW), g.data("y", ROW)
    empty = g.op("Slice", "slice", [y], tensor([0], "f32"))
    twins = [g.op("Relu", name, [x]) for name in ("a", "b")]
    store = g.op("Assign", "store", [g.variable("w", ROW), x])
    module = end(g, style, g.op("Relu", "r", [empty]), *twins, store, g.op("Identity", "i", [x]))
    before = interface(g.graph)
    for name in ("variable-prepare", "replace-with-empty-const", "ge-optimize"):
        apply_passes(module, name)
        assert interface(g.graph) == before, name


def test_an_end_node_cannot_be_erased():
    g = GraphBuilder()
    r = g.op("Relu", "r", [g.data("x", ROW)])
    with GraphEditor(g.graph) as editor, pytest.raises(ValueError, match="is an output"):
        editor.erase(producer(r))


@pytest.mark.parametrize("style", ["net_output", "open"])
def test_a_stored_end_is_not_converted(style):
    g, plain = GraphBuilder(), tensor([1, 16, 2, 2], "f16", "NCHW")
    packed = tensor([1, 1, 2, 2, 16], "f16", "NC1HWC0")
    w = g.variable("w", plain)
    read = g.op("TransData", "read", [w], packed)
    stored = g.op("Relu", "stored", [g.data("x", plain)])
    g.op("Variable", "ref", [stored], after=[producer(read)], ref_var_src_var_name="w")
    module, before = end(g, style, g.op("Neg", "n", [read])), interface(g.graph)
    apply_passes(module, "variable-layout")
    assert interface(g.graph) == before
    assert w.type == (plain if style == "open" else packed)


def test_an_end_node_cannot_get_a_user():
    g = GraphBuilder()
    first, second = (producer(g.op("Relu", name, [g.data(f"{name}_in", ROW)])) for name in "ab")
    with pytest.raises(ValueError, match="while nothing uses it"), GraphEditor(g.graph) as editor:
        editor.order(first, second)


def test_a_push_stays_an_end():
    g = GraphBuilder()
    stack = g.op("Stack", "stack", [], tensor([], "resource"))
    g.op("StackPush", "StackPush", [stack, g.data("x", ROW)], ROW)
    g.op("StackPop", "StackPop", [stack], ROW)
    module, before = g.module(), interface(g.graph)
    for name in ("resource-pair-add-control", "resource-pair-remove-control"):
        apply_passes(module, name)
        assert interface(g.graph) == before


@pytest.mark.parametrize("style", ["net_output", "open"])
def test_no_conversion_waits_for_an_end(style):
    g = GraphBuilder()
    identity = g.op("RefIdentity", "identity", [g.variable("w", ROW)])
    writer = g.node("Apply", "apply", [identity], [ROW])
    writer.set_input_port(0, Port("var").with_attr(REF_PORT_INDEX, to_attribute([0])))
    cast = g.op("Cast", "cast", [identity])
    g.op("Variable", "ref", [cast], after=[writer], ref_var_src_var_name="w")
    apply_passes(end(g, style, *writer.outputs), "ref-identity-delete")
    assert (producer(identity).parent is not None) == (style == "open")
