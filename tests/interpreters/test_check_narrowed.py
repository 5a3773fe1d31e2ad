"""A model in f16 or bf16 is held to its source's formula, and to the rounding of its type."""

import numpy as np
import pytest
from support import run

from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.formats import load
from xdsl_ge.interpreters.check import Checker, Verdict, check
from xdsl_ge.interpreters.check.likely_inputs import LikelyInputs
from xdsl_ge.interpreters.check.widening import evident_dtype
from xdsl_ge.tools.ge_check import _main

onnx = pytest.importorskip("onnx")
ml_dtypes = pytest.importorskip("ml_dtypes")

TYPES = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
NUMBERS = {"f32": 1, "f16": 10, "bf16": 16}
NAMES = {"f32": "float", "f16": "float16", "bf16": "bfloat16"}

ATTENTION = """
  q0 = MatMul(x, wq)  q1 = Reshape(q0, heads)  q = Transpose<perm = [0, 2, 1, 3]>(q1)
  k0 = MatMul(x, wk)  k1 = Reshape(k0, heads)  k = Transpose<perm = [0, 2, 3, 1]>(k1)
  v0 = MatMul(x, wv)  v1 = Reshape(v0, heads)  v2 = Transpose<perm = [0, 2, 1, 3]>(v1)
  v = Gather<axis = 1>(v2, order)
  product = MatMul(q, k)  scores = Mul(product, scale)
  real = Cast<to = {to}>(mask)  kept = Mul(real, real)
  hidden = Sub(one, kept)  low = Mul(hidden, lowest)
  bias = Unsqueeze(low, axes)  masked = Add(scores, bias)
  weights = Softmax(masked)  y = MatMul(weights, v)
"""


def saved(path, dtype, body, constants, io="f32", result=None):
    """`body` computes y from x, and perhaps from a mask, in `dtype`."""
    result = result or NAMES[io]
    last = f"Cast<to = {NUMBERS[io]}>" if result == NAMES[io] else "Identity"
    mask = ", int64[b, n] mask" * ("mask" in body)
    shape = "b, 2, n, 8" if "heads" in body else "b, n" if "ArgMax" in body else "b, n, 16"
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["" : 17]>
        g ({NAMES[io]}[b, n, 16] given{mask}) => ({result}[{shape}] out) {{
          x = Cast<to = {NUMBERS[dtype]}>(given)  {body.format(to=NUMBERS[dtype])}  out = {last}(y)
        }}""")
    largest = float(ml_dtypes.finfo(TYPES[dtype]).max)
    for name, value in constants.items():
        if (x := np.asarray(value)).dtype.kind == "f":
            x = x.astype(np.float32).clip(-largest, largest).astype(TYPES[dtype])
        model.graph.initializer.append(onnx.numpy_helper.from_array(x, name))
    onnx.save(model, path)
    return path


def attention(path, dtype, body=ATTENTION, io="f32", **changed):
    rng = np.random.default_rng(0)
    constants = {name: rng.normal(0, 0.25, (16, 16)) for name in ("wq", "wk", "wv")}
    constants |= {"heads": [0, 0, 2, 8], "order": [0, 1], "axes": [1, 2], "scale": 8**-0.5}
    constants |= {"one": 1.0, "lowest": np.finfo(np.float32).min}
    for name, change in changed.items():
        constants[name] = change(constants[name])
    return saved(path, dtype, body, constants, io)


@pytest.fixture
def source(tmp_path):
    return attention(tmp_path / "source.onnx", "f32")


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
@pytest.mark.parametrize("converts_io", [False, True])
def test_a_retyping_is_proved_by_structure(tmp_path, source, dtype, converts_io):
    path = attention(tmp_path / "short.onnx", dtype, io=dtype if converts_io else "f32")
    checker, short = Checker(load(source)), load(path)
    report = checker.compare(short, dtype)
    assert (report.verdict, report.sampled) == (Verdict.AGREE, []), report
    assert f"by rounding: on random inputs, {dtype} is off by 0." in str(report)
    assert ("changed their type" in report.rounding) == converts_io
    report = checker.compare_files(source, path if checker.suits_onnxruntime else short)
    assert f"{dtype} is off by" in report.files, report


FOLDED = ATTENTION.replace("Mul(product, scale)", "Identity(product)")
FAULTS = {
    "scale": {"scale": lambda x: x * 1.02},
    "folded scale": {"body": FOLDED, "wq": lambda x: x * 8**-0.5 * 1.02},
    "flipped mask": {"body": ATTENTION.replace("Sub(one, kept)", "Identity(kept)")},
    "swapped heads": {"order": lambda x: x[::-1]},
    "swapped heads in a weight": {"wk": lambda x: np.roll(x, 8, axis=1)},
}


@pytest.mark.parametrize("dtype", ["f32", "f16"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_formula_differs_whatever_the_tolerance(tmp_path, source, fault, dtype):
    wrong = load(attention(tmp_path / "wrong.onnx", dtype, **FAULTS[fault]))
    report = check(load(source), wrong, **{} if dtype == "f32" else {"dtype": dtype, "atol": 100})
    assert report.verdict is Verdict.DIFFER, report


@pytest.mark.parametrize(
    ("dtype", "off"), [("f16", 0), ("f16", 0.005), ("bf16", 0), ("bf16", 0.04)]
)
def test_a_folded_weight_is_exact_to_its_last_digits(tmp_path, source, dtype, off):
    path = attention(tmp_path / "folded.onnx", dtype, FOLDED, wq=lambda x: x * 8**-0.5 * (1 + off))
    report = check(load(source), load(path), dtype=dtype)
    assert report.verdict is (Verdict.DIFFER if off else Verdict.AGREE), report


def narrowing(tmp_path, body, constants, result=None, **options):
    before, after = (
        load(saved(tmp_path / f"{dtype}.onnx", dtype, body, constants, result=result))
        for dtype in ("f32", "f16")
    )
    return check(before, after, dtype="f16", **options)


@pytest.mark.parametrize(
    ("body", "k", "options", "text"),
    [
        ("t = Add(x, k)  y = Sub(t, k)", 8.0, {}, "within 2%"),
        ("t = Add(x, k)  y = Sub(t, k)", 1000.0, {}, "and f16 is off by up to"),
        ("t = Add(x, k)  y = Sub(t, k)", 1000.0, {"atol": 0.5}, "within the given tolerance"),
        ("t = Add(x, k)  y = Sub(t, k)", 8.0, {"atol": 1e-4}, "and f16 is off by up to"),
        ("t = Mul(x, k)  y = Div(t, k)", 6e4, {"atol": 1e9}, "inf at"),
        ("t = Mul(x, k)  y = Div(t, k)", 6e3, {}, "within 2%"),
        (
            "t = Mul(x, k)  y = Div(t, k)",
            6e3,
            {"inputs": {"given": np.full((1, 1, 16), 20)}},
            "inf",
        ),
    ],
)
def test_the_rounding_is_bounded(tmp_path, body, k, options, text):
    report = narrowing(tmp_path, body, {"k": k}, **options)
    assert text in str(report)
    assert report.verdict is (Verdict.AGREE if "within" in text else Verdict.DIFFER)


@pytest.mark.parametrize(("k", "verdict"), [(1.0, Verdict.AGREE), (6e4, Verdict.DIFFER)])
def test_a_near_tie_may_go_either_way_but_not_overflow(tmp_path, k, verdict):
    body = "t = Mul(x, k)  y = ArgMax<axis = 2, keepdims = 0>(t)"
    nearly_equal = 2 + np.arange(16).reshape(1, 1, 16) * 1e-5
    report = narrowing(tmp_path, body, {"k": k}, "int64", inputs={"given": nearly_equal})
    assert report.verdict is verdict, report


@pytest.mark.parametrize(("lowest", "verdict"), [(-2e4, Verdict.AGREE), (-6e4, Verdict.DIFFER)])
@pytest.mark.parametrize("inputs", [{}, {"mask": [[0, 0, 1, 1, 1]]}])
def test_a_wholly_hidden_row_need_only_be_finite(tmp_path, lowest, verdict, inputs):
    """With left padding, the first position sees nothing. There the mask is added twice."""
    body = """kept = Cast<to = {to}>(mask)  seen = CumSum(kept, axis)  some = Min(seen, one)
        hidden = Sub(one, some)  low = Mul(hidden, lowest)  bias = Unsqueeze(low, axes)
        once = Add(x, bias)  twice = Add(once, bias)  y = Softmax(twice)"""
    constants = {"axis": 1, "axes": [2], "one": 1.0, "lowest": lowest}
    report = narrowing(tmp_path, body, constants, inputs=inputs)
    assert report.verdict is verdict, report


def test_only_short_weights_make_narrowing_evident(tmp_path, source):
    short = load(attention(tmp_path / "short.onnx", "f16"))
    body = (
        ATTENTION.replace("y = MatMul", "h = MatMul") + "c = Cast<to = 10>(h) y = Cast<to = 1>(c)"
    )
    one_cast = load(attention(tmp_path / "cast.onnx", "f32", body))
    assert evident_dtype(load(source), short) is DType.FLOAT16
    assert evident_dtype(load(source), one_cast) is evident_dtype(short, short) is None
    assert check(load(source), one_cast).verdict is Verdict.DIFFER


@pytest.mark.parametrize("is_continued", [True, False])
def test_a_cache_holds_what_the_model_would_put_there(is_continued):
    def model(values):
        new = np.float32([[[10], [20]]]) + values["mask"][:, :3].sum()
        return {"present": np.concatenate([values["past"] * (1 if is_continued else 2), new], 1)}

    values = {"past": np.float32([[[1], [2], [3]]]), "mask": np.int64([[0, 1, 0, 1, 1]])}
    likely = LikelyInputs([], {}, model).padded_on_right(values)
    assert likely["past"].ravel().tolist() == ([10, 20, 10] if is_continued else [1, 2, 3])
    assert likely["mask"].tolist() == [[1, 1, 1, 1, 0]]


@pytest.mark.parametrize(("k", "verdict"), [(-16384.0, Verdict.AGREE), (-8.0, Verdict.DIFFER)])
def test_a_clamped_mask_must_still_hide(tmp_path, source, k, verdict):
    clamped = load(attention(tmp_path / "clamped.onnx", "f16", lowest=lambda x: k))
    assert check(load(source), clamped, dtype="f16").verdict is verdict


def ge_check(capsys, *arguments):
    return _main([*map(str, arguments)]), capsys.readouterr().out


def test_the_command_sees_that_weights_were_narrowed(tmp_path, source, capsys):
    status, text = ge_check(capsys, source, attention(tmp_path / "short.onnx", "f16"))
    assert (status, text.count("f16 is off by")) == (0, 2)


def test_the_command_asks_about_a_model_that_is_only_partly_short(tmp_path, capsys):
    source = saved(tmp_path / "source.onnx", "f32", "y = Relu(x)", {})
    short = saved(tmp_path / "short.onnx", "f16", "y = Relu(x)", {})
    status, text = ge_check(capsys, source, short)
    assert (status, "--dtype f16 judges it" in text) == (1, True)
    assert ge_check(capsys, source, short, "--dtype", "f16")[0] == 0


def test_a_model_for_a_chip_is_held_to_its_source(tmp_path, source, capsys):
    result = tmp_path / "result.air"
    made = run("ge-opt", source, "--soc=Ascend910B3", "--dtype=f16", "--check", "-o", result)
    assert made.returncode == 0, made.stderr
    status, text = ge_check(capsys, source, result)
    assert (status, "taken to be equal" in text) == (0, True), text
    wrong = attention(tmp_path / "wrong.onnx", "f32", **FAULTS["scale"])
    assert ge_check(capsys, wrong, result)[0] == 1


@pytest.mark.parametrize(("k", "verdict"), [(0.3, Verdict.AGREE), (0.31, Verdict.DIFFER)])
def test_a_short_weight_may_lie_in_its_own_file(tmp_path, k, verdict):
    def module(dtype, k):
        np.full(4, k, TYPES[dtype]).tofile(tmp_path / f"{dtype}.bin")
        type = f"!ge.tensor<4x{dtype}>"
        (path := tmp_path / f"{dtype}.mlir").write_text(f"""ge.graph "g" {{
          %x:2 = ge.data "x" index 0 : {type}
          %w:2 = ge.node FileConstant "w" {{file_path = "{dtype}.bin", shape = [4],
            dtype = #ge.dtype<{dtype}>}} : {type}
          %y:2 = ge.node Mul "y"(%x#0, %w#0) : {type}
          %done = ge.net_output "out"(%y#0)
        }}""")
        return load(path)

    report = check(module("f32", 0.3), module("f16", k), dtype="f16", atol=1)
    assert report.verdict is verdict, report
