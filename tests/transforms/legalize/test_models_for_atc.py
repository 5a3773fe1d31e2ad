"""Small ONNX models that must reach atc in a form that it compiles well."""

from pathlib import Path

import numpy as np
import onnx
import pytest
import small_onnx
from fusions import kinds_in
from support import run

from xdsl_ge.dialects.ge import root_graphs
from xdsl_ge.dialects.ir.graph import inputs_of
from xdsl_ge.formats import load
from xdsl_ge.interpreters import Session
from xdsl_ge.tools.ge_opt import _main as ge_opt
from xdsl_ge.transforms.default_inputs import freeze_defaults

MODELS = Path(__file__).with_name("atc")
with_and_without_a_chip = pytest.mark.parametrize(
    "chip", [[], ["--soc=910B3"]], ids=["any", "910B"]
)


def optimized(name, output, options):
    assert ge_opt([f"{MODELS / name}.onnx", "--ge-optimize", *options, "-o", str(output)]) == 0
    return output


@with_and_without_a_chip
@pytest.mark.parametrize(
    ("name", "kinds", "onnx_types", "operands"),
    [
        ("pow_f16", "Pow", "Pow", "f16 f16"),
        ("bf16", "BatchMatMulV2 Add SoftmaxV2", "Gemm Softmax", "bf16"),
        ("thresholded_relu", "ThresholdV2", "ThresholdedRelu", "f32 f32 f32"),
        ("split_axis", "Split", "Split", "i32 f32"),
        ("batch_norm_5d", "BatchNorm", "BatchNormalization", "f32 f32 f32 f32 f32"),
    ],
)
def test_ops_and_types(tmp_path, chip, name, kinds, onnx_types, operands):
    module = load(optimized(name, tmp_path / "m.air", [*chip, "--check"]))
    assert kinds_in(module) == kinds
    *_, last = (n for n in root_graphs(module)[0].nodes() if n.kind in kinds.split())
    assert " ".join(x.type.dtype.spelling for x in last.inputs) == operands
    assert ("onnx" in last.attributes) == (kinds == "BatchNorm")
    model = onnx.load(optimized(name, tmp_path / "m.onnx", [*chip, "--check"]))
    if chip and onnx_types == "ThresholdedRelu":  # GE's parser would make NaN of -inf.
        onnx_types = "Greater Where"
    assert " ".join(node.op_type for node in model.graph.node) == onnx_types


@with_and_without_a_chip
def test_weights_listed_as_inputs(tmp_path, chip):
    module = load(optimized("weights_as_inputs", tmp_path / "m.air", [*chip, "--check"]))
    assert [node.node_name for node in inputs_of(root_graphs(module)[0])] == ["x"]
    assert kinds_in(module) == "Conv2D"
    model = onnx.load(optimized("weights_as_inputs", tmp_path / "m.onnx", [*chip, "--check"]))
    assert len(model.graph.input) == (1 if chip else 6)


def test_defaults_are_frozen_in_saved_mlir_too(tmp_path):
    saved = optimized("weights_as_inputs", tmp_path / "m.mlir", [])
    assert ge_opt([str(saved), "--ge-optimize", "--check", "-o", str(tmp_path / "m.air")]) == 0
    assert kinds_in(load(tmp_path / "m.air")) == "Conv2D"


def test_an_op_that_needs_a_constant_gets_its_default(tmp_path):
    text = "(float[2,6] x, int64[1] a, int64[1] b) => (float[?,?] y) { y = Slice(x, a, b, a) }"
    onnx.save(small_onnx.model_of(18, text, a=np.int64([1]), b=np.int64([3])), tmp_path / "m.onnx")
    assert ge_opt([str(tmp_path / "m.onnx"), "--strict", "-o", str(tmp_path / "m.air")]) == 0
    *_, result, _ = root_graphs(load(tmp_path / "m.air"))[0].nodes()
    assert result.outputs[0].type.shape == (2, 2)


def test_ge_check_takes_an_air_without_the_weight_inputs(tmp_path):
    air = optimized("weights_as_inputs", tmp_path / "m.air", [])
    assert run("ge-check", MODELS / "weights_as_inputs.onnx", air).returncode == 0


def test_a_default_may_be_an_output_and_have_open_dims(tmp_path):
    text = "(float[n] w, float[2] x) => (float[n] w, float[2] y) { y = Add(x, w) }"
    module = small_onnx.read(tmp_path, small_onnx.model_of(17, text, w=np.float32([1, 2])))
    freeze_defaults(module)
    module.verify()
    results = Session(module).run({"x": np.float32([10, 20])})
    assert [each.tolist() for each in results] == [[1, 2], [11, 22]]


@pytest.mark.parametrize(
    ("exponent", "dtype"), [("float", "f32"), ("int8", "f32"), ("int64", "f64"), ("double", "f64")]
)
def test_a_power_is_computed_in_a_type_that_holds_both_operands(tmp_path, exponent, dtype):
    text = f"(float16[2] x, {exponent}[2] e) => (float16[2] y) {{ y = Pow(x, e) }}"
    nodes = root_graphs(small_onnx.read(tmp_path, small_onnx.model_of(17, text)))[0].nodes()
    assert [n.outputs[0].type.dtype.spelling for n in nodes if n.kind == "Pow"] == [dtype]


@pytest.mark.parametrize("alpha", [0.1, 0.3])
def test_a_threshold_that_f16_lacks_keeps_its_results(tmp_path, alpha):
    text = f"(float16[2] x) => (float16[2] y) {{ y = ThresholdedRelu<alpha={alpha}>(x) }}"
    model, x = small_onnx.model_of(17, text), np.float16([alpha, -np.inf])
    result = small_onnx.optimized(tmp_path, small_onnx.read(tmp_path, model))
    np.testing.assert_array_equal(small_onnx.run(result, x=x), small_onnx.run(model, x=x))
