"""From file to file, the check sees what a reader or a writer gets wrong."""

import numpy as np
import pytest
from support import SHARED, apply_passes, needs_shared, run

from xdsl_ge.formats import load, save
from xdsl_ge.interpreters.check import Checker, Verdict
from xdsl_ge.interpreters.check.files import _is_stack_of_nothing

onnx = pytest.importorskip("onnx")

MODEL = """
<ir_version: 9, opset_import: ["" : 17, "vendor" : 1]>
g (float[n, 4] x, float[n, 4] y) => (float[n, 4] z) <float k = {%s}> {
  t = %s(x)
  s = Mul(t, k)
  z = Add(s, y)
}
"""


def written(path, factor="2.0", op="Tanh"):
    onnx.save(onnx.parser.parse_model(MODEL % (factor, op)), path)
    return path


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.parametrize(("factor", "verdict"), [("2.0", Verdict.AGREE), ("2.01", Verdict.DIFFER)])
def test_a_misread_source_is_found(tmp_path, as_file, factor, verdict):
    misread = load(written(tmp_path / "misread.onnx", factor))
    save(misread, tmp_path / "out.onnx")
    result = tmp_path / "out.onnx" if as_file else misread
    report = Checker(misread).compare_files(written(tmp_path / "source.onnx"), result)
    assert report.verdict is verdict, report


@pytest.mark.parametrize(
    ("given", "body", "factor", "verdict"),
    [
        ("float", "h = Cast<to = 10>(x)  t = Tanh(h)", 1.002, Verdict.AGREE),
        ("float16", "t = Tanh(x)", 1.002, Verdict.AGREE),
        ("float16", "t = Tanh(x)", 1.2, Verdict.DIFFER),
        ("float", "w = Cast<to = 1>(half)  t = Mul(x, w)", 1.002, Verdict.DIFFER),
        ("float", "h = Cast<to = 10>(x)  t = Tanh(x)", 1.002, Verdict.DIFFER),
    ],
)
def test_an_f32_output_has_the_digits_that_were_computed(tmp_path, given, body, factor, verdict):
    source, result = tmp_path / "a.onnx", tmp_path / "b.onnx"
    for path, k in [(source, 1.0), (result, factor)]:
        text = f"""<ir_version: 9, opset_import: ["" : 17]>
            g ({given}[n, 4] x) => (float[n, 4] y) <float k = {{{k}}}, float16 half = {{15360}}> {{
                {body}  f = Cast<to = 1>(t)  y = Mul(f, k) }}"""
        onnx.save(onnx.parser.parse_model(text), path)
    assert Checker(load(source)).compare_files(source, result).verdict is verdict


def test_a_file_that_onnxruntime_refuses_differs(tmp_path):
    source, broken = written(tmp_path / "a.onnx"), written(tmp_path / "b.onnx", op="vendor.Tanh")
    report = Checker(load(source)).compare_files(source, broken)
    assert (report.verdict, "not the result" in report.reason) == (Verdict.DIFFER, True)


def test_a_source_that_onnxruntime_refuses_is_not_compared(tmp_path):
    source = written(tmp_path / "a.onnx", op="vendor.Tanh")
    report = Checker(load(source)).compare_files(source, source)
    assert (report.verdict, report.files[:7]) == (Verdict.AGREE, "nothing")


def test_random_numbers_are_no_difference(tmp_path):
    source = written(tmp_path / "a.onnx", op="RandomNormalLike")
    assert Checker(module := load(source)).compare_files(source, module).verdict is Verdict.AGREE


@pytest.mark.parametrize("output", ["out.onnx", "out.air"])
def test_the_command_compares_what_it_writes(tmp_path, output):
    source = written(tmp_path / "a.onnx")
    result = run("ge-opt", source, "--ge-optimize", "--check", "--remarks", "-o", tmp_path / output)
    assert "against onnxruntime: the outputs, in" in result.stderr
    assert (tmp_path / output).exists()


@needs_shared
@pytest.mark.parametrize("name", ["llama", "gpt2-sdpa", "llama-dynamo23"])
def test_a_decoder_with_a_cache_agrees(name, tmp_path):
    checker = Checker(module := load(source := SHARED / f"transformers/{name}.onnx"))
    report = checker.compare(apply_passes(module, "ge-optimize"))
    assert report.verdict is Verdict.AGREE, report
    save(module, tmp_path / "m.onnx")
    assert checker.compare_files(source, tmp_path / "m.onnx").files.startswith("the outputs")


@pytest.mark.parametrize(
    ("shape", "agrees"),
    [((0, 3, 2), True), ((0, 3, 5), False), ((1, 0, 2), False), ((0, 2), False)],
)
def test_onnxruntime_may_lack_dims_of_an_empty_stack(shape, agrees):
    assert _is_stack_of_nothing(np.zeros((0, 0, 2)), np.zeros(shape)) == agrees


def test_a_loop_is_run_for_several_trips(tmp_path):
    def looping(path, step):
        onnx.save(onnx.parser.parse_model(LOOP % step), path)
        return path

    source = looping(tmp_path / "a.onnx", "Add(sum, x)")
    result = looping(tmp_path / "b.onnx", "Add(x, x)")  # The same in the first trip.
    assert Checker(load(source)).compare_files(source, result).verdict is Verdict.DIFFER


LOOP = """
<ir_version: 9, opset_import: ["" : 17]>
g (int64 trips, float[2] x) => (float[2] y) <bool go = {1}> {
  y = Loop(trips, go, x) <body = b (int64 i, bool on, float[2] sum) => (bool more, float[2] next) {
    more = Identity(on)
    next = %s
  }>
}
"""


POOL = """
<ir_version: 9, opset_import: ["" : 17]>
g (float[1, 1, n] x) => (float[1, 1, m] y) { y = MaxPool<kernel_shape = [2], strides = [2]>(x) }
"""


def test_a_size_that_only_onnxruntime_takes_is_no_difference(tmp_path):
    onnx.save(onnx.parser.parse_model(POOL), source := tmp_path / "a.onnx")
    assert Checker(module := load(source)).compare_files(source, module).verdict is Verdict.AGREE


def test_a_file_that_lacks_an_output_differs(tmp_path):
    source, other = written(tmp_path / "a.onnx"), tmp_path / "b.onnx"
    model = onnx.load(source)
    model.graph.output[0].name = model.graph.node[-1].output[0] = "renamed"
    onnx.save(model, other)
    report = Checker(load(source)).compare_files(source, other)
    assert (report.verdict, "was not written" in report.reason) == (Verdict.DIFFER, True)
