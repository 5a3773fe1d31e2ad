"""Quantized ONNX models become GE's integer ops, with onnxruntime's results."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support import apply_passes

from xdsl_ge.dialects.definitions import constant
from xdsl_ge.dialects.ir.builder import GraphBuilder
from xdsl_ge.dialects.ir.graph import root_graphs
from xdsl_ge.dialects.ir.quantization_offsets import shares_offset
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.dialects.ops import AscendDequant, AscendQuant
from xdsl_ge.dialects.targets import set_target
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.check import Checker, Verdict, check
from xdsl_ge.tools.ge_opt import _main as ge_opt
from xdsl_ge.transforms.rules import value_of

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

RNG = np.random.default_rng(0)
f32, i8, u8, i32 = np.float32, np.int8, np.uint8, np.int32
SCALES = f32([0.011, 0.007, 0.013, 0.005])
CONSTANTS = {
    "s": f32(0.031), "t": f32(0.057), "z": i8(-7), "u": u8(117), "v": u8(140),
    "ws": SCALES, "wz": i8([0, 0, 0, 0]), "wu": u8([120, 128, 131, 140]), "ws1": SCALES[0],
    "w": RNG.integers(-60, 60, (4, 4, 3, 3), i8), "half": RNG.integers(70, 190, (4, 2, 3, 3), u8),
    "line": RNG.integers(-60, 60, (4, 4, 3), i8), "m": RNG.integers(-60, 60, (4, 4), i8),
    "mu": RNG.integers(70, 190, (4, 4), u8),
    "floats": f32(RNG.integers(-99, 99, (4, 4)) / 2 * SCALES),
    "b": i32([900, -400, 30, 0]), "bs": SCALES * f32(0.031), "zero": i8(0),
}  # fmt: skip
IMAGE, ROWS = "n, 4, 5, 4", "n, 4"
QDQ = "q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)"
UNSIGNED = "q = QuantizeLinear(x, s, u)"
END = "y = DequantizeLinear(p, t, v)"
REQUANTIZED = f"p = QuantizeLinear(c, t, v)  {END}"
FILTER = "f = DequantizeLinear<axis = 0>(w, ws, wz)"
CONV = f"""{QDQ} {FILTER} e = DequantizeLinear<axis = 0>(b, bs)
    c = Conv<pads = [1, 0, 2, 1], strides = [2, 1]>(d, f, e) {REQUANTIZED}"""
MS = "com.microsoft"

PRODUCTS = {
    "conv": (IMAGE, CONV),
    "bias in other steps": (IMAGE, CONV.replace("(b, bs)", "(b, ws)")),
    "conv of one axis": ("n, 4, 6", f"""{QDQ} f = DequantizeLinear<axis = 0>(line, ws, wz)
        c = Conv<pads = [1, 1]>(d, f) {REQUANTIZED}"""),
    "gemm": (ROWS, f"""{QDQ} f = DequantizeLinear<axis = 0>(m, ws, wz)
        e = DequantizeLinear<axis = 0>(b, bs)  y = Gemm<transB = 1>(d, f, e)"""),
    "float weights": (ROWS, f"""{QDQ} k = QuantizeLinear(floats, ws, wu)
        f = DequantizeLinear(k, ws, wu)  g = Transpose(f)  h = Transpose(g)  y = MatMul(d, h)"""),
    "four axes": ("n, 4, 4, 4", f"{QDQ} f = DequantizeLinear(m, ws, wz)  y = MatMul(d, f)"),
    "two inputs": ("n, 4, 4", f"{QDQ} y = MatMul(d, d)"),
    "groups": (IMAGE, f"""{UNSIGNED} p = QLinearConv<group = 2, auto_pad = "SAME_LOWER">
        (q, s, u, half, ws, wu, t, v, b) {END}"""),
    "pool": (IMAGE, f"""{UNSIGNED} k = MaxPool<kernel_shape = [2, 2]>(q)
        p = QLinearConv(k, s, u, w, ws, wz, t, v) {END}"""),
    "linear of one axis": ("n, 4, 6", f"""{UNSIGNED}
        p = QLinearConv<pads = [2, 0]>(q, s, u, line, ws, wz, t, v) {END}"""),
    "linear": ("n, 3, 4", f"{UNSIGNED} p = QLinearMatMul(q, s, u, mu, ws, wu, t, v) {END}"),
    "qgemm": (ROWS, f"""{UNSIGNED}
        p = {MS}.QGemm<transB = 1, alpha = 0.5>(q, s, u, m, ws, wz, b, t, v) {END}"""),
    "dynamic": (ROWS, """q, k, o = DynamicQuantizeLinear(x)  p = MatMulInteger(q, mu, o)
        c = Cast<to = 1>(p)  y = Mul(c, k)"""),
    "dynamic conv": (IMAGE, """q, k, o = DynamicQuantizeLinear(x)
        p = ConvInteger<group = 2, pads = [1, 1, 1, 1]>(q, half, o, v)  y = Cast<to = 1>(p)"""),
}  # fmt: skip
OTHERS = {
    "no zero point": "p = QuantizeLinear(x, s)  y = DequantizeLinear(p, s)",
    "by channel": "p = QuantizeLinear(x, ws, wu)  y = DequantizeLinear(p, ws, wu)",
    "ties": f"{QDQ} k = Add(s, s)  p = QuantizeLinear(d, k, z)  y = DequantizeLinear(p, t, z)",
    "rounded": f"r = Round(x)  p = QuantizeLinear(r, t, v)  {END}",
    "summed scales": f"{QDQ} f = DequantizeLinear<axis = 0>(m, ws, wz)  y = MatMul(d, f)",
    "add": f"{UNSIGNED} p = {MS}.QLinearAdd(q, s, u, wu, t, v, t, v) {END}",
    "mul": f"{UNSIGNED} p = {MS}.QLinearMul(q, s, u, q, t, v, t, v) {END}",
    "sigmoid": f"{UNSIGNED} p = {MS}.QLinearSigmoid(q, s, u, ws1, v) {END}",
    "leaky": f"{UNSIGNED} p = {MS}.QLinearLeakyRelu<alpha = 0.3>(q, s, u, t, v) {END}",
    "mean": f"{UNSIGNED} p = {MS}.QLinearGlobalAveragePool(q, s, u, ws1, v) {END}",
    "softmax": f"{UNSIGNED} p = {MS}.QLinearSoftmax<opset = 13>(q, s, u, ws1, v) {END}",
    "concat": f"{UNSIGNED} p = {MS}.QLinearConcat<axis = 1>(t, v, q, s, u, q, t, v) {END}",
}


def model_file(folder, dims, body, opset=17, name="source.onnx", **changed):
    model = onnx.parser.parse_model(f"""
    <ir_version: 10, opset_import: ["": {opset}, "{MS}": 1]>
    g (float[{dims}] x) => (float[] y) {{ {body} }}""")
    read = {name for node in model.graph.node for name in node.input}
    for key, value in (CONSTANTS | changed).items():
        if key in read:
            model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), key))
    onnx.save(model, folder / name)
    return folder / name


def nodes_of(module):
    return root_graphs(module)[0].nodes()


def kinds(module):
    return [node.op_type for node in nodes_of(module) if node.inputs][:-1]


def lowered(path):
    """Checked against the source, also after a way through the ONNX that atc gets."""
    module = load(path)
    checker = Checker(module)
    report = checker.compare(apply_passes(module, "lower-quantization"))
    assert report.verdict is Verdict.AGREE, report
    assert "FrameworkOp" not in kinds(module)
    set_target(module, "Ascend310P3")
    save(module, path.with_name("ready.onnx"))
    report = checker.compare_files(path, load(path.with_name("ready.onnx")))
    assert report.verdict is Verdict.AGREE, report
    assert report.files.startswith("the outputs")
    return module


@pytest.mark.parametrize("name", PRODUCTS)
def test_a_product_takes_i8(name, tmp_path):
    nodes = nodes_of(lowered(model_file(tmp_path, *PRODUCTS[name])))
    products = [node for node in nodes if node.op_type.startswith(("Conv", "MatMul", "BatchMat"))]
    assert {x.type.dtype.spelling for node in products for x in node.inputs[:2]} == {"i8"}
    assert "ui8" not in {x.type.dtype.spelling for node in nodes for x in node.inputs}


@pytest.mark.parametrize("name", OTHERS)
def test_other_ops_give_the_same_integers(name, tmp_path):
    assert "AscendQuant" in kinds(lowered(model_file(tmp_path, IMAGE, OTHERS[name])))


def test_only_a_quantization_without_a_product_has_an_offset(tmp_path):
    module = lowered(model_file(tmp_path, IMAGE, CONV))
    assert " ".join(kinds(module)) == (
        "Add AscendQuant PadV3 Conv2D AscendDequant AscendQuant AscendAntiQuant"
    )
    offsets = [n.fit.attributes["offset"] for n in nodes_of(module) if n.op_type == "AscendQuant"]
    assert offsets == pytest.approx([0, 12])


@pytest.mark.parametrize(
    "changed",
    [
        {"s": CONSTANTS["s"] * f32(1.001)},
        {"z": i8(-6)},
        {"v": u8(141)},
        {"ws": SCALES * f32([1, 1, 1.01, 1])},
        {"wz": i8([0, 1, 0, 0])},
        {"b": i32([900, -400, 60, 0])},
    ],
    ids=lambda changed: next(iter(changed)),
)
def test_the_check_finds_a_wrong_number(changed, tmp_path):
    source = model_file(tmp_path, "n, 4, 16, 16", CONV)
    other = model_file(tmp_path, "n, 4, 16, 16", CONV, name="other.onnx", **changed)
    wrong = apply_passes(load(other), "lower-quantization")
    assert check(load(source), wrong).verdict is Verdict.DIFFER
    assert Checker(load(source)).compare_files(source, wrong).verdict is Verdict.DIFFER


def test_the_check_finds_a_wrong_last_scale(tmp_path):
    source = model_file(tmp_path, ROWS, QDQ.replace("d =", "y ="))
    body = "q = QuantizeLinear(x, s, z)  y = DequantizeLinear(q, t, z)"
    other = model_file(tmp_path, ROWS, body, name="other.onnx", t=CONSTANTS["s"] * f32(1.002))
    wrong = apply_passes(load(other), "lower-quantization")
    assert check(load(source), wrong).verdict is Verdict.DIFFER


@pytest.mark.parametrize(
    ("body", "changed"),
    [
        ("y = DequantizeLinear<block_size = 2>(m, t)", {"t": np.ones((4, 2), f32)}),
        (QDQ.replace("d =", "y ="), {"z": np.int16(3)}),
    ],
)
def test_what_ge_has_no_form_for_stays(body, changed, tmp_path):
    module = load(model_file(tmp_path, ROWS, body, opset=21, **changed))
    assert set(kinds(apply_passes(module, "lower-quantization"))) == {"FrameworkOp"}


@pytest.mark.parametrize("name", ["conv", "gemm", "groups", "dynamic"])
def test_without_a_chip_the_model_stays_standard_and_quantized(name, tmp_path):
    source, result = model_file(tmp_path, *PRODUCTS[name]), tmp_path / "result.onnx"
    ge_opt([str(source), "--ge-optimize", "--check", "-o", str(result)])
    before, after = (onnx.load(path).graph for path in (source, result))
    assert Counter(n.op_type for n in after.node) == Counter(n.op_type for n in before.node)
    assert {t.data_type for t in after.initializer} == {t.data_type for t in before.initializer}


def test_an_air_file_gets_integer_products_that_stay_apart(tmp_path):
    products = [f"f{i} = DequantizeLinear(m{i}, ws1)  y{i} = MatMul(d, f{i})" for i in range(3)]
    body = f"{QDQ.replace(', z', ', zero')} {' '.join(products)} y = Concat<axis = 0>(y0, y1, y2)"
    weights = {f"m{i}": CONSTANTS["m"] + i8(i) for i in range(3)}
    source, result = model_file(tmp_path, ROWS, body, **weights), tmp_path / "result.air"
    ge_opt([str(source), "--ge-optimize", "--check", "--strict", "-o", str(result)])
    assert kinds(load(result))[:-1] == ["AscendQuant", *["MatMulV2", "AscendDequant"] * 3]


@pytest.mark.parametrize("suffix", ["air", "onnx"])
def test_the_ops_of_amct_are_read_and_written(suffix, tmp_path):
    """The last axis is as long as the channels, so a scale along it would fit too."""
    body = """q = AscendQuant<scale = 20.0, offset = 0.0, dst_type = "INT8", quant_bit = 8>(x)
        c = Conv(q, one, b)  e = AscendDequant(c, packed)
        p = AscendQuant<scale = 8.0, offset = 3.0>(e)
        y = AscendAntiQuant<scale = 0.125, offset = 3.0>(p)"""
    m, result = CONSTANTS["m"], tmp_path / f"result.{suffix}"
    packed = (SCALES / 16).view(np.uint32).astype(np.uint64)
    source = model_file(tmp_path, "1, 4, 4, 4", body, 11, one=m[..., None, None], packed=packed)
    ge_opt([str(source), "--ge-optimize", "--check", "-o", str(result)])
    module, x = load(result), RNG.standard_normal((1, 4, 4, 4), f32)
    assert " ".join(kinds(module)) == "AscendQuant Conv2D AscendDequant AscendQuant AscendAntiQuant"
    sums = np.einsum("nchw,oc->nhwo", np.rint(x * 20), m) + CONSTANTS["b"]
    expected = np.rint(sums * SCALES / 16 * 8).transpose(0, 3, 1, 2) / 8
    np.testing.assert_array_equal(Session(module).run({"x": x})[0], expected)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("amct_conv", "AscendQuant Conv2D AscendDequant Relu"),
        ("qdq", "AscendQuant MatMulV2 AscendDequant"),
    ],
)
def test_atc_gets_an_integer_product(name, expected, tmp_path):
    source, result = Path(__file__).parent / f"atc/{name}.onnx", tmp_path / "result.air"
    ge_opt([str(source), "--ge-optimize", "--check", "--strict", "-o", str(result)])
    assert " ".join(kinds(load(result))) == expected


def test_the_pipeline_lowers_only_for_a_chip_and_sees_through_constant_code(tmp_path):
    body = f"k = Identity(s)  {QDQ.replace(', s,', ', k,').replace('d =', 'y =')}"
    module = apply_passes(load(model_file(tmp_path, ROWS, body)), "ge-optimize")
    assert kinds(module) == ["FrameworkOp"] * 2
    set_target(module := load(tmp_path / "source.onnx"), "Ascend910B3")
    assert kinds(apply_passes(module, "ge-optimize")) == ["AscendQuant", "AscendAntiQuant"]


@pytest.mark.parametrize(("scale", "axis"), [("NCHW", 1), ("ND", 3)])
def test_an_nd_tensor_is_dequantized_in_the_layout_of_its_scale(scale, axis):
    y = AscendDequant(constant(np.ones((1, 4, 1, 4), i32)), constant(SCALES, layout=scale))
    np.testing.assert_array_equal(np.moveaxis(value_of(y), axis, -1)[0, 0, 0], SCALES)


@pytest.mark.parametrize(
    "x",
    [
        [0, 2, -3, -2.5, 1.34, 0.5],
        [-1, -2.1, -1.3, -2.5, -3.34, -4],
        [1, 2.1, 1.3, 2.5, 3.34, 4, 1.5, 2.6, 3.9, 4, 3, 2.345],
        [-1, 254, 0.5, 1.5, 2.5, -0.5],
        [0, 0],
    ],
)
@pytest.mark.parametrize("last", ["p = Identity(q)", "p = QuantizeLinear(x, k, o)"])
def test_dynamic_quantization_breaks_ties_as_onnx_does(x, last, tmp_path):
    body = f"q, k, o = DynamicQuantizeLinear(x)  {last}  y = Cast<to = 1>(p)"
    source = model_file(tmp_path, "n", body)
    (expected,) = onnxruntime.InferenceSession(source).run(None, {"x": f32(x)})
    ge_opt([str(source), "--soc", "Ascend910B3", "--ge-optimize", "-o", str(tmp_path / "y.onnx")])
    (y,) = Session(load(tmp_path / "y.onnx")).run({"x": f32(x)})
    np.testing.assert_array_equal(y, expected)


@pytest.mark.parametrize(("factor", "verdict"), [(1.00001, Verdict.AGREE), (1.01, Verdict.DIFFER)])
def test_the_check_allows_only_ties_in_dynamic_quantization(factor, verdict, tmp_path):
    body = "a = Mul(x, ws)  q, k, o = DynamicQuantizeLinear(a)  y = Cast<to = 1>(q)"
    source = model_file(tmp_path, "8192, 4", body)
    other = model_file(tmp_path, "8192, 4", body, name="o.onnx", ws=SCALES * f32([1, factor, 1, 1]))
    assert check(load(source), apply_passes(load(other), "lower-quantization")).verdict is verdict


def amct_model(folder, offset, body):
    body = body.replace("AscendQuant", f"AscendQuant<scale = 20.0, offset = {offset}>")
    return model_file(
        folder, "1, 4, 4, 4", f"{body} e = AscendDequant(c, packed)  y = Add(e, x)", 11,
        packed=SCALES.view(np.uint32).astype(np.uint64), image=np.ones((1, 4, 4, 4), f32),
        pads=np.int64([0, 0, 1, 1] * 2),
    )  # fmt: skip


AMCT_PRODUCTS = {
    "conv": "q = AscendQuant(x)  c = Conv<pads = [1, 1, 1, 1]>(q, w, b)",
    "matmul": "q = AscendQuant(x)  c = MatMul(q, m)",
    "behind a pad": "q = AscendQuant(x)  p = Pad(q, pads)  c = Conv(p, w, b)",
    "constant": "q = AscendQuant(image)  c = Conv<pads = [1, 1, 1, 1]>(q, w, b)",
}


@pytest.mark.parametrize("name", AMCT_PRODUCTS)
def test_a_product_behind_an_offset_is_not_run(name, tmp_path):
    feeds = {"x": np.ones((1, 4, 4, 4), f32)}
    Session(load(amct_model(tmp_path, 0.0, AMCT_PRODUCTS[name]))).run(feeds)
    with pytest.raises(Exception, match="nonzero offset enters the product"):
        Session(load(amct_model(tmp_path, -7.0, AMCT_PRODUCTS[name]))).run(feeds)


@pytest.mark.parametrize("suffix", ["air", "onnx"])
@pytest.mark.parametrize("name", AMCT_PRODUCTS)
def test_a_product_behind_an_offset_reaches_atc_as_it_came(name, suffix, tmp_path):
    source, result = amct_model(tmp_path, -7.0, AMCT_PRODUCTS[name]), tmp_path / f"y.{suffix}"
    ge_opt([str(source), "--soc", "Ascend310P3", "--ge-optimize", "--check", "-o", str(result)])
    before, after = (
        [(n.op_type, n.fit.attributes) for n in nodes_of(load(path)) if shares_offset(n)]
        for path in (source, result)
    )
    assert len(before) == 2
    assert after == before
    assert len(kinds(load(result))) == len(kinds(load(source)))


def test_a_graph_may_return_a_quantization_with_an_offset():
    g = GraphBuilder()
    g.returns(AscendQuant(g.data("x", tensor([2], "f32")), scale=2.0, offset=-7.0))
    (y,) = Session(apply_passes(g.module(), "ge-optimize")).run({"x": f32([1, 2])})
    assert y.tolist() == [-5, -3]
