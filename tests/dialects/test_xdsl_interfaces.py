"""xDSL's constant, folder, symbol and interpreter interfaces, used as a stranger would use them."""

import numpy as np
import pytest
from xdsl.context import Context
from xdsl.folder import Folder
from xdsl.interpreter import Interpreter
from xdsl.parser import Parser
from xdsl.traits import CallableOpInterface, ConstantLike, SymbolTable

from xdsl_ge.dialects.ge import GE, DenseAttr, root_graphs, tensor
from xdsl_ge.interpreters import GeFunctions, RunError

T = "!ge.tensor<2xf32>"
CONTEXT = Context()
CONTEXT.load_dialect(GE)


def parsed(*lines):
    module = Parser(CONTEXT, 'ge.graph "g" {\n' + "\n".join(lines) + "\n}").parse_module()
    module.verify()
    return module, {node.node_name: node for node in root_graphs(module)[0].nodes()}


def negation(op="Neg", tail="", value="[1.0, 2.0]", other="", end="ge.return %n"):
    return parsed(
        '%m.done = ge.no_op "m"',
        f'%c, %c.done = ge.const "c" value {value} : {T}',
        f'%n, %n.done = ge.node {op} "n"(%c) {tail} : {T}',
        other,
        end,
    )[1]


def test_a_constant_tells_its_value_unless_it_was_stripped():
    value = ConstantLike.get_constant_value(negation()["c"].outputs[0])
    assert value.elements() == (1.0, 2.0)
    assert ConstantLike.get_constant_value(negation(value='"0x"')["c"].outputs[0]) is None


def test_the_folder_gives_a_constant_of_the_same_name():
    values, (constant,) = Folder(CONTEXT).try_fold(negation()["n"])
    assert values[0] is constant.outputs[0]
    assert constant.node_name == "n"
    assert constant.value == DenseAttr.of(tensor([2], "f32"), [-1.0, -2.0])


@pytest.mark.parametrize(
    "change",
    [
        {"op": "Mystery"},
        {"op": "Exp"},
        {"value": '"0x"'},
        {"tail": "after(%m.done)"},
        {"tail": '{_stream_label = "s"}'},
        {"other": '%k.done = ge.no_op "k" after(%n.done)'},
        {"other": f'%s, %s.done = ge.assign "s"(%c, %n) : {T}'},
        {"other": f'%s, %s.done = ge.assign "s"(%n, %c) : {T}'},
        {"end": ""},
    ],
    ids=str,
)
def test_the_folder_leaves_what_is_more_than_a_value(change):
    assert Folder(CONTEXT).try_fold(negation(**change)["n"]) is None


@pytest.fixture
def counter():
    module, _ = parsed(
        f'%x, %x.done = ge.data "x" index 0 : {T}',
        f'%w, %w.done = ge.variable "w" : {T}',
        f'%s, %s.done = ge.node AssignAdd "s"(%w, %x) : {T}',
        "ge.return %s",
    )
    return Interpreter(module)


def test_a_graph_is_a_callable_symbol(counter):
    graph = SymbolTable.lookup_symbol(counter.module, "g")
    callable = graph.get_trait(CallableOpInterface)
    types = (tensor([2], "f32"),)
    assert callable.get_argument_types(graph) == callable.get_result_types(graph) == types


def test_calls_share_variables_and_count_their_arguments(counter):
    counter.register_implementations(functions := GeFunctions(counter))
    functions.session(counter.get_op_for_symbol("g")).set_variable("w", [0, 10])
    x = np.ones(2, np.float32)
    counter.call_op("g", (x,))
    assert counter.call_op("g", (x,))[0].tolist() == [2, 12]
    with pytest.raises(RunError, match="has 1 inputs, not 2"):
        counter.call_op("g", (x, x))
    with pytest.raises(RunError, match="this input has no value"):
        counter.call_op("g", ())


@pytest.mark.parametrize(
    ("node_name", "value_name"),
    [
        ("model.bert.embeddings.word_embeddings.weight", "%word_embeddings_weight"),
        ("encoder.layer.10.attention_output.dense.w", "%attention_output_dense_w"),
        ("a." + "long" * 10, "%" + "long" * 10),
        ("scope/0", "%_0"),
    ],
)
def test_a_long_name_is_cut_between_words(node_name, value_name):
    module, _ = parsed(f'%t = ge.no_op "{node_name}"')
    assert f" {value_name}.done = " in str(module)
