"""--outputs, and fetching by an output's name."""

import pytest
from support import apply_passes
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.dialects.analysis.interface import outputs_of
from xdsl_ge.dialects.ge import GraphBuilder, root_graphs, tensor
from xdsl_ge.dialects.ir.graph import inputs_of
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters import Session
from xdsl_ge.transforms.outputs import select_outputs

PAIR = tensor([2], "f32")


def classifier(name="logits"):
    g = GraphBuilder()
    labels, x = g.data("labels", PAIR), g.data("x", PAIR)
    logits = g.op("Identity", name, [g.op("Neg", "neg", [x])])
    g.op("Save", "save", [g.op("Sub", "loss", [logits, labels])])
    return g.module()


def node_names(module):
    module.verify()
    return {node.node_name for node in root_graphs(module)[0].nodes()} - {"net_output"}


@pytest.mark.parametrize("name", ["logits", "x0"])  # The second is the port's usual name.
@pytest.mark.parametrize("format", ["mlir", "air"])
def test_a_chosen_output_keeps_its_name_and_the_rest_goes(tmp_path, format, name):
    module = classifier(name)
    select_outputs(module, [f"{name}:0"])
    assert node_names(module) == {"x", "neg", name}
    save(apply_passes(module, "ge-optimize"), tmp_path / f"m.{format}")
    [graph] = root_graphs(module := load(tmp_path / f"m.{format}"))
    assert [output.name for output in outputs_of(graph)] == [name]
    assert [node.attributes["index"].value.data for node in inputs_of(graph)] == [0]
    results = Session(module).run({"x": [1, 2]}, [name, f"{name}:0"])
    assert [result.tolist() for result in results] == [[-1, -2]] * 2


def test_what_is_asked_for_later_stays():
    module = classifier()
    select_outputs(module, ["neg"], keep=["labels:0"])
    assert node_names(module) == {"x", "neg", "labels"}


def test_an_outputs_name_wins_over_a_nodes():
    g = GraphBuilder()
    x = g.data("x", PAIR)
    g.op("Neg", "y", [x])
    g.node("NetOutput", "out", {"y": g.op("Square", "square", [x])})
    results = Session(g.module()).run({"x": [2, 3]}, ["y", "y:0"])
    assert [result.tolist() for result in results] == [[4, 9], [-2, -3]]


def test_what_belongs_together_without_an_edge_stays():
    g = GraphBuilder()
    x, w = g.data("x", PAIR), g.variable("w", PAIR)
    stack, other = (g.op("Stack", name, [], tensor([], "resource")) for name in ("stack", "other"))
    g.op("StackPush", "push", [g.op("Identity", "handle", [stack]), x], PAIR)
    g.op("StackPush", "other_push", [other, x], PAIR)
    written = g.op("Assign", "set", [w, g.op("StackPop", "pop", [stack], PAIR)])
    g.variable("source", PAIR)
    g.op("Variable", "ref", [written], ref_var_src_var_name="source")
    select_outputs(module := g.module(), ["set"])
    assert node_names(module) == {
        "x",
        "w",
        "stack",
        "handle",
        "push",
        "pop",
        "set",
        "ref",
        "source",
    }


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "no output is named"),
        (["exi:0"], 'did you mean "exit"'),
        (["exit:1"], "has no output 1"),
        (["exit", "exit:0"], "named twice"),
        (["enter"], "inside a loop"),
    ],
)
def test_bad_names_leave_the_graph_alone(names, message):
    g = GraphBuilder()
    g.op("Exit", "exit", [g.op("Enter", "enter", [g.data("x", PAIR)], frame_name="f")])
    with pytest.raises(DiagnosticException, match=message):
        select_outputs(module := g.module(), names)
    assert node_names(module) == {"x", "enter", "exit"}
