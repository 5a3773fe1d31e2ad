"""What a chip answers about an op."""

import json
import runpy

import pytest
from support import PROJECT, SHARED, apply_passes, needs_shared
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.ge import DType, GraphBuilder, producer, tensor
from xdsl_ge.dialects.targets import Support, Target, set_target, target_of
from xdsl_ge.formats import parse_mlir, print_mlir

YES, NO, UNKNOWN = Support


def node_of(build, *dtypes):
    g = GraphBuilder("g")
    inputs = [g.data(f"x{i}", tensor([2, 2], dtype)) for i, dtype in enumerate(dtypes)]
    return producer(g.add(build(*inputs), "y"))


@pytest.mark.parametrize(
    ("soc", "build", "dtypes", "answer"),
    [
        ("Ascend910B3", ops.Pow, ("f32", "f32"), YES),
        ("Ascend910B3", ops.Pow, ("f64", "f64"), NO),
        ("Ascend910B3", ops.Pow, ("i64", "i64"), NO),
        ("Ascend910B3", ops.SelectV2, ("bool", "bool", "bool"), NO),
        ("Ascend910B3", ops.SelectV2, ("bool", "f16", "f16"), YES),
        ("Ascend910B3", ops.MatMulV2, ("f16", "f16"), YES),
        ("Ascend910B3", ops.MatMulV2, ("f64", "f64"), UNKNOWN),
        ("Ascend910B3", lambda *xs: ops.AddN(*xs), ("f32",) * 3, YES),
        ("Ascend910B3", lambda x: ops.Cast(x, dst_type=DType.INT64), ("i64",), YES),
        ("Ascend910B3", lambda x: ops.Cast(x, dst_type=DType.INT64), ("f64",), NO),
        ("Ascend910B3", ops.ThresholdedRelu, ("f32",), NO),
        ("Ascend310P3", ops.Swish, ("f16",), YES),
        ("Ascend310P3", ops.Swish, ("bf16",), UNKNOWN),
        ("Ascend310P3", ops.ThresholdedRelu, ("f32",), UNKNOWN),
        ("Ascend310B1", lambda x: ops.Reshape(x, [4]), ("f64",), YES),
    ],
)
def test_answers(soc, build, dtypes, answer):
    assert Target(soc).supports(node_of(build, *dtypes)) is answer


@pytest.mark.parametrize(
    ("name", "family"),
    [("Ascend310B4", "310B"), ("ascend310p3", "310P"), ("910B4-1", "910B"), ("Ascend950", "950")],
)
def test_names(name, family):
    assert Target(name).family == family


@pytest.mark.parametrize("name", ["Ascend910", "Ascend910A", "Ascend310", "Ascend910B9", ""])
def test_other_chips_are_refused(name):
    with pytest.raises(DiagnosticException, match="unknown chip"):
        Target(name)


def test_the_target_is_saved_with_the_module():
    g = GraphBuilder("g")
    g.output(g.data("x", tensor([2], "f32")))
    module = g.module()
    assert target_of(module) is None
    set_target(module, "310p3")
    assert target_of(next(iter(parse_mlir(print_mlir(module)).ops))).soc == "Ascend310P3"


def test_a_toolkit_has_the_whole_table(tmp_path, monkeypatch):
    folder = tmp_path / "built-in/op_impl/ai_core/tbe/config/ascend310p"
    folder.mkdir(parents=True)
    port = {"dtype": "float16,double"}
    (folder / "ops.json").write_text(json.dumps({"Relu": {"input0": port, "output0": port}}))
    monkeypatch.setenv("ASCEND_OPP_PATH", str(tmp_path))
    cases = [("Relu", DType.DOUBLE), ("Relu", DType.FLOAT), ("Tanh", DType.FLOAT16)]
    target = Target("Ascend310P3")
    assert [target.supports_types(op, [t], [t]) for op, t in cases] == [YES, UNKNOWN, NO]
    assert Target("Ascend910B1").supports_types("Tanh", [DType.FLOAT], [DType.FLOAT]) is YES


@needs_shared
def test_the_embedded_table_is_current():
    table_text = runpy.run_path(PROJECT / "scripts/make_kernel_table.py")["table_text"]
    embedded = (PROJECT / "dialects/targets/kernels.txt").read_text()
    is_current = table_text(SHARED / "ops/kernels.jsonl") == embedded
    assert is_current, "run scripts/make_kernel_table.py"


@pytest.mark.parametrize(
    ("soc", "is_fused"), [(None, True), ("910B3", True), ("310P3", True), ("310B1", False)]
)
def test_a_fusion_needs_an_op_that_the_chip_is_known_to_have(soc, is_fused):
    g = GraphBuilder("g")
    x, gamma = g.data("x", tensor([2, 8], "f32")), g.data("gamma", tensor([8], "f32"))
    mean = ops.ReduceMean(ops.Square(x), [-1], keep_dims=True)
    g.output(g.add(ops.Rsqrt(mean + 1e-6) * x * gamma, "y"))
    module = g.module()
    if soc:
        set_target(module, soc)
    assert ("RmsNorm" in print_mlir(apply_passes(module, "ge-optimize"))) == is_fused
