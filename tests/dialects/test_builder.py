"""Graphs built from Python."""

import numpy as np
import pytest
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects import ge, ops
from xdsl_ge.dialects.analysis.lint import lint
from xdsl_ge.formats import parse_mlir, print_mlir
from xdsl_ge.interpreters import Session, to_array

VECTOR = ge.tensor([2], "f32")


def test_builds_what_the_text_says():
    g = ge.GraphBuilder()
    x, y = g.data("x", VECTOR), g.data("y", VECTOR)
    c = g.const("c", VECTOR, [1.0, 2.0])
    write = g.node("Assign", "set", [g.variable("w", VECTOR), y], [VECTOR])
    g.output(g.op("Add", "sum", [x, c], axes=[0], mode="é", on=True, scale=0.5), after=[write])
    expected = """ge.graph "main" {
      %x, %0 = ge.data "x" index 0 : !ge.tensor<2xf32>
      %y, %1 = ge.data "y" index 1 : !ge.tensor<2xf32>
      %c, %2 = ge.const "c" value [1.0, 2.0] : !ge.tensor<2xf32>
      %w, %3 = ge.variable "w" : !ge.tensor<2xf32>
      %set, %4 = ge.assign "set"(%w, %y) : !ge.tensor<2xf32>
      %sum, %5 = ge.node Add "sum"(%x, %c)
          {axes = [0], mode = "é", on = true, scale = 0.5 : f32} : !ge.tensor<2xf32>
      %6 = ge.net_output "main_output"(%sum) after(%4)
    }"""
    assert print_mlir(g.module()) == print_mlir(parse_mlir(expected))


@pytest.mark.parametrize(("output", "written"), [("var", [1]), ("y", [])])
def test_input_named_like_an_output_is_written(output, written):
    g = ge.GraphBuilder()
    inputs = {"step": g.data("x", VECTOR), "var": g.variable("w", VECTOR)}
    assert g.node("Update", "update", inputs, {output: VECTOR}).written_operands() == written


def test_subgraphs():
    def branch(name):
        inner = ge.GraphBuilder(name)
        return inner.returns(inner.data("x", VECTOR))

    g = ge.GraphBuilder()
    x = g.data("x", VECTOR)
    node = g.node("If", "if", [x, x], [VECTOR], subgraphs=[branch("then"), branch("else")])
    assert [graph.graph_name for graph in ge.graphs_in(g.module())] == ["main", "then", "else"]
    assert node.subgraphs[1].owner is node
    assert [ge.producer(value).node_name for value in node.subgraphs[0].outputs()] == ["x"]


def test_module_is_verified():
    g = ge.GraphBuilder()
    g.op("TransposeD", "t", [g.data("x", VECTOR)], perm=[1])
    with pytest.raises(VerifyException, match=r'node "t": perm \[1\] is not a permutation'):
        g.module()


def test_constant_must_fill_its_type():
    with pytest.raises(VerifyException, match="takes 8 bytes, not 4"):
        ge.GraphBuilder().const("c", VECTOR, [1.0])


def test_subgraphs_nest_48_deep_and_no_deeper():
    def nest(depth):
        g = ge.GraphBuilder("innermost")
        for level in range(depth):
            inner, g = g.graph, ge.GraphBuilder(f"level{level}")
            g.node("PartitionedCall", "call", subgraphs=[inner])
        return g.module()

    assert len(list(ge.graphs_in(nest(48)))) == 49
    with pytest.raises(VerifyException, match="subgraphs nest more than 48 deep"):
        nest(49)


def test_an_expression_becomes_typed_nodes_that_run():
    g = ge.GraphBuilder()
    weights, bias = np.float32([[1, -2, 3], [4, 5, -6]]), np.float32([1, 0, 1])
    x = g.data("x", ge.tensor(["batch", 2], "f32"))
    y = g.add(ops.Relu(bias + ops.MatMul(x, g.const("w", weights))), "layer")
    g.output(y)
    module, fed = g.module(), np.float32([[1, 1], [2, -1]])
    assert y.type == ge.tensor(["batch", 3], "f32")
    assert ge.producer(y).node_name == "layer"
    assert list(lint(module)) == []
    [result] = Session(module).run({"x": fed})
    assert result.tolist() == np.maximum(fed @ weights + bias, 0).tolist()


def test_a_shared_part_is_added_once_and_names_stay_unique():
    g = ge.GraphBuilder()
    shared = ops.Relu(g.data("Relu", VECTOR))
    g.output(shared * shared, ops.Relu(shared))
    g.module()
    assert sorted(node.kind for node in g.graph.nodes()) == [
        *("Data", "Mul", "NetOutput", "Relu", "Relu")
    ]


def test_numbers_take_the_type_of_their_tensor():
    g = ge.GraphBuilder()
    half = g.add(1 - g.data("x", ge.tensor([2], "f16")))
    assert [value.type.dtype for value in ge.producer(half).inputs] == [half.type.dtype] * 2
    with pytest.raises(ops.Misfit, match=r"cannot hold 0\.5"):
        g.data("n", ge.tensor([2], "i32")) * 0.5


def test_several_results_come_from_one_node():
    g = ge.GraphBuilder()
    halves = ops.SplitD(g.data("x", VECTOR), split_dim=0, num_split=2)
    g.output(*reversed(halves))
    assert [node.kind for node in g.graph.nodes()].count("SplitD") == 1
    assert [each.tolist() for each in Session(g.module()).run({"x": [1, 2]})] == [[2], [1]]


def test_op_infers_its_type():
    g = ge.GraphBuilder()
    x = g.data("x", VECTOR)
    assert g.op("Less", "less", [x, x + 1]).type == ge.tensor([2], "bool")
    assert g.op("Unknown", "unknown", [x]).type == VECTOR


def test_operands_that_do_not_fit_are_refused_at_once():
    g = ge.GraphBuilder()
    with pytest.raises(ops.Misfit, match=r"Add: the shapes \[2\] and \[3\] do not broadcast"):
        g.data("x", VECTOR) + np.ones(3, np.float32)


@pytest.mark.parametrize(
    "array",
    [
        np.arange(6, dtype=">i4").reshape(2, 3).T,
        np.float16([np.inf, -0.0]),
        np.array(True),
        np.zeros((0, 2)),
    ],
)
def test_an_array_comes_back_from_its_constant(array):
    read = to_array(ge.producer(ge.GraphBuilder().const("c", array)).attributes["value"])
    assert (read.dtype.name, read.shape) == (array.dtype.name, array.shape)
    assert read.tolist() == array.tolist()
