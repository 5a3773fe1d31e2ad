"""ONNX's Loop and Scan as While, held to onnxruntime."""

from itertools import product

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from support import run

from xdsl_ge.dialects.ir.graph import all_nodes_in
from xdsl_ge.formats import load, save
from xdsl_ge.formats.ge.legality import illegalities_in
from xdsl_ge.interpreters import Session
from xdsl_ge.transforms.onnx_loops import convert_loops

LOOP = """
main (int64 n, bool go, float[%(k)s, 2] x, float[2] w) => (float[?, 2] y, float[?, ?, 2] ys) {
  y, ys = Loop (%(bounds)s, x) <body = body (int64 i, bool c, float[%(k)s, 2] a)
      => (bool more, float[%(k)s, 2] b, float[%(k)s, 2] item) {
    two = Constant <value = int64 {2}> ()
    more = Less (i, two)
    b = Add (a, w)
    f = Cast <to = 1> (i)
    item = Mul (a, f)
  }>
}"""
NESTED = """
main (int64 n, bool go, float[k, 2] x, float[2] w) => (float[?, 2] y) {
  y = Loop (n, go, x) <body = outer (int64 i, bool c, float[?, 2] a) => (bool d, float[?, 2] b) {
    d = Identity (c)
    b = Loop (i, c, a) <body = inner (int64 j, bool e, float[?, 2] p) => (bool f, float[?, 2] q) {
      f = Identity (e)
      q = Concat <axis = 0> (p, x)
    }>
  }>
}"""
SCAN = """
main (float[k, 2] x, float[2] w) => (float[2] y, float[?, ?] ys) {
  y, ys = Scan (w, x) <num_scan_inputs = 1, %s
      body = body (float[2] a, float[2] row) => (float[2] b, float[2] item) {
    b = Add (a, row)
    item = Mul (b, w)
  }>
}"""
SCAN_SETTINGS = "input_directions", "output_directions", "output_axes", "input_axes"
SEQUENCE = """
main (int64 n, float[2] x) => (seq(float[2]) ys) {
  none = SequenceEmpty ()
  ys = Loop (n, "", none) <body = body (int64 i, bool c, seq(float) a) => (bool d, seq(float) b) {
    d = Identity (c)
    b = SequenceInsert (a, x)
  }>
}"""


def written(text, folder):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {text}')
    onnx.save(model, path := folder / "model.onnx")
    return path


def kinds(module):
    return {node.op_type for node in all_nodes_in(module)}


@pytest.mark.parametrize(
    "text",
    [
        *(LOOP % {"k": k, "bounds": b} for k in "2k" for b in ("n, go", 'n, ""', '"", go')),
        NESTED,
        SCAN % "",
        *(SCAN % f"scan_{setting} = [1]," for setting in SCAN_SETTINGS),
    ],
    ids=lambda _: "",
)
def test_results_are_onnxruntimes(text, tmp_path):
    module = load(path := written(text, tmp_path))
    convert_loops(module)
    module.verify()
    assert "While" in kinds(module)
    assert not illegalities_in(module)
    save(module, tmp_path / "model.air")
    ours, theirs = Session(load(tmp_path / "model.air")), onnxruntime.InferenceSession(path)
    for n, go in product((-1, 0, 1, 2, 5), (True, False)):
        values = {"n": np.array(n), "go": np.array(go), "x": np.float32([[1, 2], [3, 5]])}
        values["w"] = np.float32([7, 11])
        inputs = {each.name: values[each.name] for each in theirs.get_inputs()}
        for found, expected in zip(ours.run(inputs), theirs.run(None, inputs), strict=True):
            np.testing.assert_array_equal(found, expected, strict=True)


def test_a_loop_that_carries_a_sequence_stays(tmp_path):
    convert_loops(module := load(written(SEQUENCE, tmp_path)))
    assert "While" not in kinds(module)


def test_a_scan_stays_if_it_stacks_an_unknown_rank_on_another_axis(tmp_path):
    text = (SCAN % "scan_output_axes = [1],").replace("Mul (b, w)", "mine.Op (b)")
    text = text.replace("float[2] item", "float[] item").replace("item = mine", "any = mine")
    path = written(text.replace("(b)\n", "(b)\n item = Cast <to = 1> (any)\n"), tmp_path)
    model = onnx.load(path)
    model.opset_import.add(domain="mine", version=1)
    onnx.save(model, path)
    convert_loops(module := load(path))
    assert "While" not in kinds(module)


def test_only_ge_files_get_a_while(tmp_path):
    source = written(LOOP % {"k": "k", "bounds": "n, go"}, tmp_path)
    for name, has_while in (("out.air", True), ("out.mlir", False)):
        result = run("ge-opt", source, "--ge-optimize", "--check", "-o", tmp_path / name)
        assert (result.returncode, result.stderr) == (0, "")
        assert ("While" in kinds(load(tmp_path / name))) == has_while
    assert run("ge-check", source, tmp_path / "out.air").returncode == 0
