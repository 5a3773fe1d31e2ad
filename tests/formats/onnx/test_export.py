"""Whole models as ONNX: their interface, control flow, weights and errors."""

import numpy as np
import pytest
from onnx_exports import assert_same, exported, module_of, onnx, op_types, sample_feeds, session_of
from op_checks import floats
from support import run, shared_files

from xdsl_ge.dialects.ge import GraphBuilder
from xdsl_ge.dialects.ir.attributes import DenseAttr
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.dialects.ops.activations import Relu
from xdsl_ge.formats.errors import FormatError
from xdsl_ge.formats.files import load, save
from xdsl_ge.formats.onnx.export import storage
from xdsl_ge.interpreters import Session

INT = tensor([], "i32")

SOURCE = """
<ir_version: 9, opset_import: ["": 16, "com.microsoft": 1], producer_name: "maker",
 doc_string: "about", model_version: 3, metadata_props: ["labels": "a,b"]>
net (float[batch, 3] x, float[3] shift, int64 steps)
  => (float[rows, n] y, float[rows, n] twin, float[batch, 3] x, float[2] fixed, float[t, b, 3] all)
<float[3] shift = {1, 2, 3}, float[2] fixed = {4, 5}, bool go = {1}>
{
  sum = Add(x, shift)
  y = com.microsoft.Trilu(sum)
  twin = Identity(y)
  last, all = Loop(steps, go, x) <body = body (int64 i, bool on, float[?, 3] old)
    => (bool still, float[?, 3] new, float[?, 3] each) {
    still = Identity(on)
    new = Mul(old, sum)
    each = Identity(new)
  }>
}
"""


def loaded(text, folder):
    onnx.save(onnx.parser.parse_model(text), folder / "source.onnx")
    return load(folder / "source.onnx")


@pytest.mark.parametrize("through", ["air", "mlir"])
def test_the_interface_and_the_metadata_survive(tmp_path, through):
    save(loaded(SOURCE, tmp_path), tmp_path / f"between.{through}")
    source, model = onnx.parser.parse_model(SOURCE), exported(load(tmp_path / f"between.{through}"))
    assert {i.name: i.type for i in model.graph.input} == {
        i.name: i.type for i in source.graph.input
    }
    assert model.graph.output == source.graph.output
    feeds = {"x": floats(2, 3), "steps": np.array(2)}
    for each in (feeds, feeds | {"shift": floats(3)}):
        assert_same(session_of(model).run(None, each), session_of(source).run(None, each))
    model.ClearField("graph")
    source.ClearField("graph")
    assert model == source


def test_the_option_sets_the_opset(tmp_path):
    save(module_of(Relu, floats(2)), tmp_path / "relu.mlir")
    for options, opset in (([], 17), (["--opset", "11"], 11)):
        assert not run("ge-opt", "relu.mlir", "-o", "y.onnx", *options, cwd=tmp_path).returncode
        assert onnx.load(tmp_path / "y.onnx").opset_import[0].version == opset


@pytest.mark.parametrize(
    ("name", "opset", "complaint"),
    [("y.air", 17, "only ONNX files have an opset"), ("y.onnx", 6, "must be from 7 to")],
)
def test_a_wrong_opset_is_refused(tmp_path, name, opset, complaint):
    with pytest.raises(FormatError, match=complaint):
        save(module_of(Relu, floats(2)), tmp_path / name, opset=opset)
    assert not list(tmp_path.iterdir())


def test_a_framework_op_changes_its_opset_only_if_it_stays_the_same(tmp_path):
    header = '<ir_version: 9, opset_import: ["": 16]>'
    signature = "g (float[1, 1, 2, 2] x, float[1, 2, 2, 2] at) => (float[1, 1, 2, 2] y)"
    cubic = 'GridSample<mode = "bicubic">'
    module = loaded(f"{header} {signature} {{ y = {cubic}(x, at) }}", tmp_path)
    assert op_types(exported(module, 19).graph) == ["GridSample"]
    with pytest.raises(FormatError, match="GridSample is not the same op at opsets 16 and 20"):
        exported(module, 20)


@pytest.mark.parametrize(
    ("first", "product", "written"),
    [
        ("AscendQuant<scale = 2.0, offset = 0.0>", "Conv", "AscendQuant Conv"),
        ("AscendQuant<scale = 2.0, offset = 0.0>", "MatMul", "AscendQuant MatMul"),
        ("Cast<to = 3>", "Conv", "Cast ConvInteger"),
    ],
)
def test_a_product_behind_an_ascend_quant_stays_as_atc_takes_it(first, product, written, tmp_path):
    text = f"""
    <ir_version: 7, opset_import: ["": 11]>
    g (float[1, 1, 2, 2] x) => (int32[1, 1, ?, ?] y) <int8[1, 1, 2, 2] w = {{1, 2, 3, 4}}>
    {{ q = {first}(x)  y = {product}(q, w) }}
    """
    save(loaded(text, tmp_path), tmp_path / "y.onnx")
    assert " ".join(op_types(onnx.load(tmp_path / "y.onnx").graph)) == written


def subgraph(name, count, function):
    g = GraphBuilder(name)
    return g.output(*function(*[g.data(f"{name}_{index}", INT) for index in range(count)]))


@pytest.mark.parametrize("n", [-1, 0, 1, 5])
def test_subgraphs_become_if_and_loop(n):
    g = GraphBuilder("g")
    x, zero, one = g.data("n", INT), g.const("zero", INT, [0]), g.const("one", INT, [1])

    def scaled(name, factor):
        return subgraph(name, 1, lambda x: [x * factor if factor else x])

    loop = [
        subgraph("less", 2, lambda a, n: [a < n]),
        subgraph("twice", 2, lambda a, n: [a + a, n]),
    ]
    nodes = [
        g.node("If", "if", [x, x], [INT], subgraphs=[scaled("a", 2), scaled("b", 0)]),
        g.node("Case", "case", [x, x], [INT], subgraphs=[scaled(f"c{k}", k) for k in (3, 4, 5)]),
        g.node("While", "while", [one, x], [INT, INT], subgraphs=loop),
        g.node("For", "for", [zero, x, one, one], [INT],
               subgraphs=[subgraph("add", 2, lambda i, total: [i + total])]),
        g.node("PartitionedCall", "call", [x], [INT], subgraphs=[scaled("d", 7)]),
    ]  # fmt: skip
    g.output(*[node.outputs[0] for node in nodes])
    module, feeds = g.module(), {"n": np.array(n, np.int32)}
    assert_same(session_of(exported(module)).run(None, feeds), Session(module).run(feeds))


@pytest.mark.parametrize("condition", [[], [0], [2], [0, 0]])
def test_a_condition_of_unknown_size(condition):
    g = GraphBuilder("g")
    inputs = [g.data("c", tensor(["n"], "i32")), g.const("one", INT, [1])]
    branches = [subgraph("a", 1, lambda x: [x]), subgraph("b", 1, lambda x: [-x])]
    g.output(*g.node("If", "if", inputs, [INT], subgraphs=branches).outputs)
    module, feeds = g.module(), {"c": np.array(condition, np.int32)}
    assert_same(session_of(exported(module)).run(None, feeds), Session(module).run(feeds))


def test_the_error_lists_each_needed_node_without_a_form(tmp_path):
    g = GraphBuilder("g")
    x, variable = g.data("x", INT), g.variable("w", INT)
    g.op("Mystery", "unused", [x])
    write = g.op("Assign", "write", [variable, x])
    stripped = g.op("Const", "stripped", [], INT, value=DenseAttr.of(INT, b""))
    g.output(
        g.op("Mystery", "second", [g.op("Mystery", "first", [x]) + stripped]), after=[write.op]
    )
    with pytest.raises(FormatError, match="5 nodes have no ONNX form at opset 17") as caught:
        save(g.module(), tmp_path / "y.onnx")
    for name in ("w", "write", "stripped", "first", "second"):
        assert f'"{name}"' in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_an_input_without_an_onnx_type_is_refused():
    g = GraphBuilder("g")
    g.data("list", tensor(None, "variant"))
    g.output(g.data("x", INT))
    with pytest.raises(FormatError, match="no tensor of a type that ONNX has"):
        exported(g.module())


def test_order_between_pure_nodes_is_dropped():
    g = GraphBuilder("g")
    x = g.data("x", INT)
    early = g.node("NoOp", "wait", after=[g.op("Invert", "early", [x]).op])
    g.output(g.op("Neg", "y", [x], after=[early]))
    assert [(node.name, node.op_type) for node in exported(g.module()).graph.node] == [("y", "Neg")]


def test_a_view_is_a_reshape_but_no_reinterpretation():
    def viewing(dtype):
        g, grid = GraphBuilder("g"), tensor([2, 2], dtype)
        y = g.op("Neg", "y", [g.data("x", tensor([4], "f32"))], grid)
        y.op.set_input_port(0, y.op.input_ports[0]._replace(type=grid))
        g.output(y)
        return g.module()

    assert op_types(exported(viewing("f32")).graph) == ["Reshape", "Neg"]
    with pytest.raises(FormatError, match="another element type"):
        exported(viewing("i32"))


def test_equal_constants_are_stored_once():
    large = floats(5000)
    almost = large.copy()
    almost[1] = 7
    arrays = [large, large.copy(), almost, np.float32(0.0), np.float32(-0.0)]
    model = exported(module_of(lambda x: [x * array for array in arrays], floats(5000)))
    assert len(model.graph.initializer) == 4


def test_weights_that_do_not_fit_go_beside_the_model(tmp_path, monkeypatch):
    def check(path, seed):
        onnx.checker.check_model(path, full_check=True)
        expected = floats(999) * floats(999, seed=seed) + floats(999, seed=9)
        assert_same(session_of(path).run(None, {"x0": floats(999)}), [expected])

    def write(seed, path=tmp_path / "big.onnx"):
        save(
            module_of(lambda x: x * floats(999, seed=seed) + floats(999, seed=9), floats(999)), path
        )

    def names():
        return sorted(path.name for path in tmp_path.iterdir())

    write(1)
    assert names() == ["big.onnx"]
    monkeypatch.setattr(storage, "MAX_MODEL_BYTES", 2000)
    write(1)
    write(1)
    assert names() == ["big.onnx", "big.onnx.data"]
    (tmp_path / "big.onnx").rename(tmp_path / "kept.onnx")
    write(2)
    assert names() == ["big.onnx", "big.onnx.1.data", "big.onnx.data", "kept.onnx"]
    check(tmp_path / "kept.onnx", 1)
    check(tmp_path / "big.onnx", 2)
    with pytest.raises(FormatError, match="needs a file"):
        exported(load(tmp_path / "big.onnx"))


CANNOT_RUN = ("nested_if", "empty_input", "if_pl", "scan_test6", "loop_default")
"""onnxruntime does not load these, but for the last, whose loop need not end."""


@pytest.mark.parametrize(
    "path",
    [
        each
        for each in shared_files("networks/*.onnx", "corpus/onnx/*.onnx")
        if not any(part in each.id for part in CANNOT_RUN)
    ],
)
def test_a_shared_model_comes_back_no_longer(path, tmp_path):
    save(load(path), tmp_path / "between.air")
    source, model = onnx.load(path), exported(load(tmp_path / "between.air"))
    parts_of_shapes = sum(n.op_type == "Shape" and bool(n.attribute) for n in source.graph.node)
    assert len(op_types(model.graph)) <= len(op_types(source.graph)) + parts_of_shapes
    own, other = session_of(model), session_of(source)
    for size in (1, 2):
        feeds = sample_feeds(source, size)
        assert_same(own.run(None, feeds), other.run(None, feeds))
