"""ONNX models give what onnxruntime gives, also after the passes and a trip through MLIR."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from nodes_run import NodesRun
from support import FIVE_PASSES, apply_passes, run, shared_files

from xdsl_ge.formats import load, parse_mlir, print_mlir
from xdsl_ge.interpreters import Session

onnxruntime.set_default_logger_severity(4)


def assert_agrees(path, inputs, expected):
    module = load(path)
    rewritten = apply_passes(load(path), *FIVE_PASSES)
    optimized = apply_passes(load(path), "ge-optimize")
    for variant in (module, rewritten, parse_mlir(print_mlir(rewritten)), optimized):
        for seed in (None, 1):
            results = Session(variant, schedule_seed=seed).run(inputs)
            for result, value in zip(results, expected, strict=True):
                np.testing.assert_allclose(result, value, rtol=1e-4, atol=1e-5, strict=True)


def sample_inputs(path, runtime, flag):
    if path.name.startswith("silero"):
        sound = np.random.default_rng(0).standard_normal((1, 576), np.float32)
        state = np.full((2, 1, 128), flag / 2, np.float32)
        return {"input": sound, "state": state, "sr": np.array(16000)}
    rng, inputs = np.random.default_rng(flag), {}
    types = {value.name: value.type.tensor_type.elem_type for value in onnx.load(path).graph.input}
    for value in runtime.get_inputs():
        dtype = onnx.helper.tensor_dtype_to_np_dtype(types[value.name])
        shape = [dim if isinstance(dim, int) else 2 for dim in value.shape]
        samples = {"b": np.full(shape, flag), "f": rng.standard_normal(shape)}
        inputs[value.name] = np.asarray(samples.get(dtype.kind, np.full(shape, 3)), dtype)
    return inputs


@pytest.mark.parametrize("flag", [0, 1])
@pytest.mark.parametrize("path", shared_files("corpus/onnx/*.onnx"))
def test_corpus(path, flag):
    try:
        runtime = onnxruntime.InferenceSession(path)
        inputs = sample_inputs(path, runtime, flag)
        expected = runtime.run(None, inputs)
    except Exception as error:
        if not type(error).__module__.startswith("onnxruntime"):
            raise
        pytest.skip(f"onnxruntime cannot run it: {error}")
    assert_agrees(path, inputs, expected)


def saved(tmp_path, text):
    model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + text)
    onnx.save(model, tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def check(tmp_path, text, **inputs):
    path, inputs = saved(tmp_path, text), {k: np.asarray(v) for k, v in inputs.items()}
    assert_agrees(path, inputs, onnxruntime.InferenceSession(path).run(None, inputs))


@pytest.mark.parametrize("bounds", ["n, go", 'n, ""', '"", go'])
@pytest.mark.parametrize(("n", "go"), [(0, True), (2, True), (9, True), (2, False)])
def test_loop(tmp_path, bounds, n, go):
    text = f"""
    g (int64 n, bool go, float[2] x) => (float[2] y, float[?, 2] all) {{
      stop = Constant<value = int64 {{3}}>()
      y, all = Loop({bounds}, x) <body = b (int64 i, bool c, float[2] v)
          => (bool more, float[2] sum, float[2] each) {{
        more = Less(i, stop)
        sum = Add(v, x)
        each = Neg(v)
      }}>
    }}"""
    check(tmp_path, text, n=n, go=go, x=np.float32([1, 2]))


@pytest.mark.parametrize(
    "settings",
    [
        "scan_input_directions = [0]",
        "scan_input_directions = [1]",
        "scan_output_directions = [1]",
        "scan_input_axes = [1]",
        "scan_input_axes = [-1], scan_output_axes = [-1], scan_output_directions = [1]",
    ],
)
def test_scan(tmp_path, settings):
    text = f"""
    g (float[3] start, float[3, 3] x) => (float[3] y, float[3, 3] all) {{
      y, all = Scan(start, x) <num_scan_inputs = 1, {settings},
          body = b (float[3] v, float[3] item) => (float[3] sum, float[3] each) {{
        sum = Add(v, item)
        each = Mul(sum, start)
      }}>
    }}"""
    check(tmp_path, text, start=np.float32([1, 2, 3]), x=np.arange(9, dtype="f").reshape(3, 3))


def test_loop_without_trips_whose_body_cannot_run(tmp_path):
    text = """
    g (int64 n, float[?] x) => (float[?] all) {
      all = Loop(n, "") <body = b (int64 i, bool c) => (bool more, float each) {
        more = Identity(c)
        each = Gather(x, i)
      }>
    }"""
    check(tmp_path, text, n=0, x=np.float32([]))


def test_impure_body_gets_no_trial_step(tmp_path):
    text = """
    g (int64 n) => (float[?, 2] all) {
      all = Loop(n, "") <body = b (int64 i, bool c) => (bool more, float[2] each) {
        more = Identity(c)
        each = RandomUniform<shape = [2]>()
      }>
    }"""
    ran = NodesRun()
    [result] = Session(load(saved(tmp_path, text)), instrumentation=ran).run({"n": 0})
    assert result.shape == (0, 2)
    assert {node.graph.graph_name for node in ran.nodes} == {"g"}


def test_command_names_results_as_the_model_does(tmp_path):
    path = saved(tmp_path, "g (float[4] x) => (float[2] b, float[2] a) { a, b = Split(x) }")
    result = run("ge-run", path, "--random-inputs", "-o", tmp_path / "out.npz")
    assert result.returncode == 0, result.stderr
    with np.load(tmp_path / "out.npz") as out:
        assert out.files == ["b", "a"]
