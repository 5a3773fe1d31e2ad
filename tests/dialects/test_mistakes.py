"""Mistakes in graphs that verify are found, and real graphs have none."""

import json
from pathlib import Path

import pytest
from support import SHARED, needs_shared, run, shared_files

from xdsl_ge.dialects.analysis.lint import lint, type_meant_by
from xdsl_ge.dialects.definitions import definition_of
from xdsl_ge.dialects.ge import graphs_in
from xdsl_ge.formats import load, parse_mlir, print_mlir, save

FOLDER = Path(__file__).parent / "mistakes"
FIRST_MISTAKES = {
    "attrtype": ("m", "transpose_x2 must be true or false"),
    "const_perm": ("t", "does not fit rank 5"),
    "conv_shape": ("c", 'did you mean "strides"?'),
    "dtype_in": ("s", "f32 and i32"),
    "dtype_out": ("r", "f32 elements, not i32"),
    "dup_index": ("k", '"b" has index 3 too'),
    "extra_in": ("r", "at most 1 input"),
    "layout_lower": ("a", 'did you mean "NCHW"?'),
    "missing_in": ("s", "needs the input x2"),
    "mm_inner": ("m", "do not multiply"),
    "mm_shape": ("m", "[2, 3], not [2, 7]"),
    "relu_shape": ("r", "[2, 3], not [3, 2]"),
    "typo_attr": ("m", 'did you mean "transpose_x2"?'),
    "typo_op": ("r", 'did you mean "Relu"?'),
}


def graph_with(node="ge.node Relu", attributes="", layout="ND", notes=""):
    return parse_mlir(f"""ge.graph "g" {notes} {{
      %x, %0 = ge.data "x" index 0 : !ge.tensor<1x2x3x4xf32>
      %y, %1 = {node} "y"(%x) {{{attributes}}} : !ge.tensor<1x2x3x4xf32, "{layout}">
    }}""")


def causes(module):
    return [mistake.cause for mistake in lint(module)]


@pytest.mark.parametrize("name", FIRST_MISTAKES)
def test_each_mistake_is_found(name):
    first = next(lint(load(FOLDER / f"{name}.mlir")))
    assert first.node.node_name == FIRST_MISTAKES[name][0]
    assert FIRST_MISTAKES[name][1] in first.cause


def test_the_good_graph_has_none():
    assert causes(load(FOLDER / "good.mlir")) == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[("relu", "Relu"), ("Rleu", "Relu"), ("Reluu", "Relu"), ("mat_mul", "MatMul")],
        *[("Sigmod", "Sigmoid"), ("Transpoze", "Transpose"), ("Reshaipe", "Reshape")],
        *[("Relu7", None), ("MyRelu", None), ("Zelu", None), ("MatMulV9", None), ("Sart", None)],
    ],
)
def test_only_a_near_miss_of_a_type_is_a_mistake(typed, meant):
    assert type_meant_by(typed) == meant


@needs_shared
def test_no_type_of_ge_draws_a_suggestion():
    lines = (SHARED / "ops" / "signatures.jsonl").read_text().splitlines()
    undefined = [name for line in lines if not definition_of(name := json.loads(line)["type"])]
    assert undefined
    assert {name: meant for name in undefined if (meant := type_meant_by(name))} == {}


@pytest.mark.parametrize(
    ("layout", "is_wrong"),
    [("NC1HWCO", True), ("fractal_z:2", True), ("NCL", False), ("FRACTAL_NZ_C0_16", False)],
)
def test_only_a_near_miss_of_a_layout_is_a_mistake(layout, is_wrong):
    assert bool(causes(graph_with("ge.node Custom", layout=layout))) is is_wrong


def test_a_declared_op_in_the_generic_spelling_is_opaque():
    assert "written as ge.identity" in causes(graph_with("ge.node Identity"))[0]


COMPILED = "model #ge.meta<{}, {memory_size = 64}>"


@pytest.mark.parametrize("notes", [COMPILED, 'meta #ge.meta<{}, {_session_graph_id = "0_1"}>'])
def test_what_the_compiler_took_is_no_mistake(notes):
    assert causes(graph_with(attributes="mode = 1"))
    assert causes(graph_with(attributes="mode = 1", notes=notes)) == []


@pytest.mark.parametrize(
    ("attributes", "notes", "fits"),
    [
        ('op_unique_key = "te_relu", y_pattern = "Opaque"', "", True),
        ("alpha = 1.0 : f32, beta = 0, relu_flag = false", COMPILED, True),
        ("alpha = 1.0 : f32", "", False),
        ("alpha = 2.0 : f32", COMPILED, False),
        ("relu_flag = true", COMPILED, False),
    ],
)
def test_leftovers_are_ignored_only_where_they_do_nothing(attributes, notes, fits):
    [graph] = graphs_in(graph_with(attributes=attributes, notes=notes))
    assert (list(graph.nodes())[1].fit is not None) is fits


@pytest.mark.parametrize("path", shared_files("corpus/ge/*.txt", "corpus/ge/*.om", "compiled/*.om"))
def test_real_files_give_no_alarm(path):
    module = load(path)
    assert causes(module) == causes(parse_mlir(print_mlir(module))) == []


def test_ge_opt_warns_with_the_line_and_goes_on():
    text = (FOLDER / "good.mlir").read_text() + "// -----\n" + (FOLDER / "typo_op.mlir").read_text()
    result = run("ge-opt", "--split-input-file", stdin=text)
    assert (result.returncode, result.stdout.count("ge.graph")) == (0, 2)
    [warning] = result.stderr.splitlines()
    assert warning.startswith('warning: <stdin>:20: graph "g", node "r": no op has the type')


def test_strict_refuses_with_a_short_list():
    nodes = "\n".join(f'%{i} = ge.node Relu "n{i}"' for i in range(50))
    result = run("ge-opt", "--strict", stdin=f'ge.graph "g" {{\n{nodes}\n}}')
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.splitlines()[20:] == ["<stdin>: and more; these are the first 20"]


def test_other_formats_are_looked_at_only_under_strict(tmp_path):
    save(load(FOLDER / "typo_attr.mlir"), tmp_path / "g.air")
    assert run("ge-opt", tmp_path / "g.air").stderr == ""
    result = run("ge-opt", "--strict", tmp_path / "g.air")
    assert result.returncode == 1
    assert "tranpose_x2" in result.stderr


@pytest.mark.parametrize("name", ["dup_index", "typo_op", "typo_attr"])
def test_ge_run_refuses(name):
    result = run("ge-run", FOLDER / f"{name}.mlir", "--random-inputs")
    assert result.returncode == 1
    assert FIRST_MISTAKES[name][1] in result.stderr
