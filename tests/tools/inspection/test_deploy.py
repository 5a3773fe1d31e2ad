"""ge-inspect deploy. The expected costs are counted by hand."""

import argparse
import json
from pathlib import Path

import numpy as np
import onnx.parser
import pytest
from support import PROJECT, SHARED, needs_shared
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.ge import DType, GraphBuilder, root_graphs, tensor, to_python
from xdsl_ge.formats import load, save
from xdsl_ge.tools.inspection import deploy
from xdsl_ge.tools.inspection.deployment.activations import block_size


@pytest.fixture
def inspect(tmp_path, capsys, monkeypatch):
    """Runs the command on a builder, on ONNX text or on a file. Gives its JSON, or its lines."""
    monkeypatch.delenv("ASCEND_OPP_PATH", raising=False)

    def run(model, *arguments, soc="Ascend910B3", as_json=True):
        if isinstance(model, GraphBuilder):
            save(model.module(), path := tmp_path / "model.mlir")
        elif isinstance(model, str):
            onnx.save(onnx.parser.parse_model(model), path := tmp_path / "model.onnx")
        else:
            path = model
        deploy.add_arguments(parser := argparse.ArgumentParser())
        flags = [*["--soc", soc] * bool(soc), *["--json"] * as_json, *arguments]
        assert deploy.run(parser.parse_args([str(path), *flags])) == 0
        text = capsys.readouterr().out
        return json.loads(text) if as_json else text.splitlines()

    return run


def graph_of(function, *shapes, dtype="f32"):
    g = GraphBuilder("g")
    inputs = [g.data(f"x{i}", tensor(shape, dtype)) for i, shape in enumerate(shapes)]
    g.output(g.add(function(*inputs), "y"))
    return g


def causes(findings):
    return {finding["cause"]: finding["nodes"] for finding in findings}


WINDOW = {"strides": [1, 1, 1, 1], "pads": [0, 0, 0, 0], "data_format": "NCHW"}


@pytest.mark.parametrize(
    ("function", "shapes", "flops"),
    [
        (ops.MatMul, [[2, 3], [3, 5]], 2 * 2 * 3 * 5),
        (ops.MatMul, [[2, 3], [3, 5], [5]], 2 * 2 * 3 * 5 + 2 * 5),
        (lambda a, b: ops.MatMul(a, b, transpose_x1=True), [[3, 2], [3, 5]], 2 * 2 * 3 * 5),
        (ops.BatchMatMulV2, [[7, 1, 2, 3], [4, 3, 5]], 7 * 4 * 2 * 2 * 3 * 5),
        # 8 channels of 4 by 4, each pixel from 3 by 3 of 6 channels, or of 3 in two groups.
        (lambda *x: ops.Conv2D(*x, **WINDOW), [[1, 6, 6, 6], [8, 6, 3, 3]], 128 * 2 * 54),
        (
            lambda *x: ops.Conv2D(*x, groups=2, **WINDOW),
            [[1, 6, 6, 6], [8, 3, 3, 3], [8]],
            128 * 2 * 27 + 128,
        ),
        # Each of 96 input elements reaches 3 by 3 pixels of 8 channels.
        (
            lambda x, w: ops.Conv2DTranspose([1, 8, 6, 6], x, w, **WINDOW),
            [[1, 6, 4, 4], [6, 8, 3, 3]],
            96 * 2 * 72,
        ),
        (
            lambda x: ops.MaxPool(x, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID"),
            [[1, 4, 4, 3]],
            12 * 4,
        ),
        # 5 steps of a batch of 2, with 3 features and 4 gates of 7.
        (
            lambda *x: ops.CommonLSTM(*x, hidden_size=7)[0],
            [[5, 2, 3], [1, 28, 3], [1, 28, 7]],
            5 * 2 * 2 * 28 * (3 + 7),
        ),
        (ops.Add, [[4, 1], [5]], 20),
        (lambda x: ops.ReduceSum(x, [1]), [[4, 5]], 20),
        (ops.SquaredDifference, [[4, 5], [5]], 2 * 20),
        (lambda x: ops.Transpose(x, [1, 0]), [[4, 5]], 0),
        (lambda x: ops.Cast(x, dst_type=1), [[4, 5]], 0),
    ],
)
def test_flops(inspect, function, shapes, flops):
    found = inspect(graph_of(function, *shapes))
    assert (found["flops"], found["uncounted"]) == (flops, {"nodes": 0, "tensors": 0})


def test_an_opaque_node_is_not_counted_as_free(inspect):
    g = GraphBuilder("g")
    x = g.data("x", tensor([4], "f32"))
    g.output(g.add(ops.Neg(g.op("Mine", "mine", [x])), "y"))
    found = inspect(g)
    assert {op["op"]: op["flops"] for op in found["by_op"]}["Mine"] is None
    assert (found["flops"], found["uncounted"]["nodes"]) == (4, 1)


def test_a_weight_counts_once_and_what_is_computed_from_it_is_free(inspect):
    g = GraphBuilder("g")
    x, w = g.data("x", tensor([2, 8], "f32")), g.const("w", np.ones((8, 8), np.float32))
    first = g.add(ops.MatMul(x, ops.Neg(w)), "first")
    g.output(g.add(ops.MatMul(first, w), "second"))
    found = inspect(g)
    weights = {node["name"]: node["weight_bytes"] for node in found["by_node"]}
    assert (weights["first"], weights["second"], found["weight_bytes"]) == (256, 0, 256)
    assert found["flops"] == 2 * (2 * 2 * 8 * 8)


@pytest.mark.parametrize(("size", "block"), [(0, 0), (1, 512), (480, 512), (481, 1024)])
def test_ges_rounding(size, block):
    assert block_size(size) == block


@pytest.mark.parametrize(
    ("function", "blocks"),
    [
        # The input and the output are kept apart from the two that a chain needs at a time.
        (lambda x: ops.Sin(ops.Cos(ops.Sin(ops.Cos(ops.Sin(x))))), 4),
        (lambda x: ops.Sin((kept := ops.Sin(x)) + ops.Cos(ops.Sin(ops.Cos(kept)))), 5),
        (lambda x: ops.Sin(ops.Reshape(ops.Sin(x), [10, 100])), 3),
        (lambda x: ops.Sin(ops.Reshape(x, [10, 100])), 2),
    ],
)
def test_peak_memory(inspect, function, blocks):
    found = inspect(graph_of(function, [1000]))
    assert found["peak_bytes"] == blocks * 4096 == sum(op["peak_bytes"] for op in found["by_op"])


@needs_shared
def test_peak_memory_is_near_what_compiled_models_record(inspect):
    ratios = {}
    for path in SHARED.rglob("*.om"):
        if recorded := to_python(root_graphs(load(path))[0].model.data.attrs.get("memory_size")):
            found = inspect(path)
            assert found["optimized"] is None
            ratios[path.name] = found["peak_bytes"] / recorded
    assert len(ratios) >= 7
    assert {name: ratio for name, ratio in ratios.items() if abs(ratio - 1) > 0.35} == {}


@pytest.mark.parametrize(
    ("arguments", "sizes", "flops"),
    [
        ([], {"x0": [1, 128]}, 128),
        (["--input-shape", "x0:3,5"], {}, 15),
        (["--input-shape", "x0:1~8,-1"], {"x0": [8, 128]}, 1024),
        (["--input-shape", "x0:-1,5", "--dynamic_batch_size", "1,4,2"], {"x0": [4, 5]}, 20),
    ],
)
def test_sizes_of_unknown_dims(inspect, arguments, sizes, flops):
    found = inspect(graph_of(ops.Neg, ["n", "m"]), *arguments)
    assert (found["sizes"], found["flops"], found["optimized"]["flops"]) == (sizes, flops, flops)


@pytest.mark.parametrize(("name", "length"), [("total", 256), ("other", 128)])
def test_a_dim_that_is_named_as_a_sum_gets_one(inspect, name, length):
    found = inspect(f"""<ir_version: 8, opset_import: ["" : 17]>
        net (float[n, past] x, float[n, {name}] mask) => (float[n, past] y) {{ y = Neg(x) }}""")
    assert found["sizes"] == {"x": [1, 128], "mask": [1, length]}


def test_no_sizes_are_made_up_for_an_unknown_rank(inspect):
    lines = inspect(graph_of(ops.Neg, None), as_json=False)
    assert "Costs are incomplete: give the inputs' sizes with --input-shape" in lines


@pytest.mark.parametrize(
    ("soc", "dtype", "on_cpu", "unknown"),
    [
        ("Ascend910B3", "f32", {}, {}),
        ("Ascend910B3", "f64", {"Pow: no kernel for f64": ["y"]}, {}),
        ("Ascend310B1", "f64", {}, {"Pow: not in the partial table": ["y"]}),
    ],
)
def test_what_falls_to_the_ai_cpu(inspect, soc, dtype, on_cpu, unknown):
    found = inspect(graph_of(ops.Pow, [4], [4], dtype=dtype), soc=soc)
    assert (causes(found["ai_cpu"]), causes(found["unknown_kernels"])) == (on_cpu, unknown)


@pytest.mark.parametrize(("result", "count"), [(DType.DOUBLE, 0), (DType.INT8, 1)])
def test_a_cast_that_changes_nothing_needs_no_kernel(inspect, result, count):
    found = inspect(graph_of(lambda x: ops.Cast(x, dst_type=result), [4], dtype="f64"))
    assert len(found["ai_cpu"]) == count


def test_shape_arithmetic_is_one_cause(inspect):
    def function(x):
        dims = ops.Cast(ops.Shape(x), dst_type=DType.DOUBLE)
        return ops.Pow(x, ops.ReduceSum(ops.Pow(dims, dims), [0]))

    found = inspect(graph_of(function, ["n"], dtype="f64"))
    on_cpu = causes(found["ai_cpu"])
    assert on_cpu.keys() == {"Shape arithmetic", "Pow: no kernel for f64"}
    assert on_cpu["Pow: no kernel for f64"] == ["y"]
    assert len(on_cpu["Shape arithmetic"]) > 1


def test_what_ge_opt_mends_is_found_by_running_it(inspect):
    g = GraphBuilder("g")
    x = g.data("x", tensor([4], "f64"))
    g.add(ops.Pow(x, x), "unused")
    g.output(g.add(ops.Pow(x, x + x), "used"))
    found = inspect(g)
    assert causes(found["ai_cpu"])["Pow: no kernel for f64"] == ["unused", "used"]
    assert causes(found["optimized"]["ai_cpu"])["Pow: no kernel for f64"] == ["used"]
    assert (found["nodes"], found["optimized"]["nodes"]) == (3, 2)


def test_only_the_cause_of_a_shape_from_data_is_named(inspect):
    g = GraphBuilder("g")
    x = g.data("x", tensor(["n"], "f32"))
    positions = g.add(ops.NonZero(x), "positions")
    g.output(g.add(ops.Fill(ops.Shape(positions), ops.ReduceSum(x, [0])), "y"))
    found = inspect(g)
    assert causes(found["unknown_shapes"]) == {"NonZero: its shape depends on data": ["positions"]}
    assert found["uncounted"]["tensors"] == 2
    assert inspect(graph_of(lambda x: ops.Reshape(x, ops.Shape(x)), ["n"]))["unknown_shapes"] == []


def test_what_atc_refuses_of_a_ge_file(inspect):
    g = GraphBuilder("g")
    x = g.data("x", tensor([2, 3], "f32"))
    g.output(g.op("MatMul", "y", [x, x]))
    found = inspect(g)
    [(cause, nodes)] = causes(found["refused"]).items()
    assert cause.endswith("make it fit its op")
    assert nodes == ["y"]
    assert inspect(PROJECT / "examples/dense.mlir")["refused"] == []


ONNX = """<ir_version: 8, opset_import: ["" : %d, "mine" : 1]>
    net (float[n, 4] x) => (%s y) { %s }"""


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        (ONNX % (17, "float[n, 4]", "[r] r = Relu(x) [y] y = Neg(r)"), {}),
        (
            ONNX % (20, "float[n, 4]", "[r] r = Relu(x) [y] y = Neg(r)"),
            {"GE's parser refuses the op at opset 20": ["r", "y"]},
        ),
        (
            ONNX % (17, "int64[1]", "[y] y = Shape<end = 1>(x)"),
            {"GE's parser misreads Shape with end": ["y"]},
        ),
    ],
)
def test_what_ges_parser_does_with_onnx_is_mended(inspect, text, refused):
    found = inspect(text)
    assert causes(found["refused"]) == refused
    assert found["optimized"]["refused"] == []


def test_what_cannot_be_mended_stays_in_both_kinds_of_file(inspect):
    found = inspect(ONNX % (17, "float[n, 4]", "[y] y = mine.Op(x)"))
    assert [*causes(found["refused"]).values()] == [["y"]]
    left = {f["cause"].partition(":")[0]: f["nodes"] for f in found["optimized"]["refused"]}
    assert (left, found["ai_cpu"]) == ({"as .air": ["y"], "as .onnx": ["y"]}, [])


def test_quantized_ops_are_mended_as_by_ge_opt(inspect):
    body = """s = Constant<value = float {0.5}>()  z = Constant<value = int8 {0}>()
        [q] q = QuantizeLinear(x, s, z)  [y] y = DequantizeLinear(q, s, z)"""
    found = inspect(ONNX % (17, "float[n, 4]", body))
    assert [finding["nodes"] for finding in found["refused"]] == [["q"], ["y"]]
    assert found["optimized"]["refused"] == []


def test_a_loop_is_refused_only_as_onnx(inspect):
    body = """n = Constant<value = int64 {3}>()  [y] y = Loop(n, "", x) <
        body = b(int64 i, bool c, float[2, 4] h) => (bool d, float[2, 4] k) {
            d = Identity(c)  k = Tanh(h) }>"""
    after = inspect(ONNX % (17, "float[2, 4]", body))["optimized"]
    assert [cause.partition(":")[0] for cause in causes(after["refused"])] == ["as .onnx"]
    assert "While" in [each["op"] for each in after["by_op"]]


def test_what_ge_opt_writes_is_not_called_refused(inspect):
    body = """p = Shape<end = 2>(x)  q = Constant<value = int64[2] {7, 5}>()
        s = Concat<axis = 0>(p, q)
        y = Resize<coordinate_transformation_mode = "asymmetric",
            nearest_mode = "floor">(x, , , s)"""
    model = (ONNX % (19, "float[n, 4, 7, 5]", body)).replace("[n, 4] x", "[n, 4, h, w] x")
    assert inspect(model)["optimized"]["refused"] == []


def test_onnx_from_a_pipe_is_refused(inspect):
    with pytest.raises(DiagnosticException, match="must be a file"):
        inspect(Path("-"), "-f", "onnx")


def test_the_report_fits_a_screen(inspect):
    g, outputs = GraphBuilder("g"), []
    for i in range(40):
        x = g.data(f"input{i}", tensor(["n", 3], "f32"))
        name = f"{i}\n{'long' * 50}"
        mine = g.op(f"Mine{i}", name, [x])
        outputs += [mine, g.op("MatMul", f"m{i}", [x] * (i + 5)), g.add(ops.NonZero(x), f"z{i}")]
    g.output(*outputs)
    lines = inspect(g, as_json=False)
    assert len(lines) <= 36
    assert max(map(len, lines)) <= 100
    assert any("3 of 40 causes" in line for line in lines)


def test_it_needs_a_chip(inspect):
    with pytest.raises(DiagnosticException, match=r"model\.mlir: name its chip with --soc"):
        inspect(graph_of(ops.Neg, [1]), soc=None)
