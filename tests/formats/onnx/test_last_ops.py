"""Boxes, random numbers, signals, plain recurrent layers and onnxruntime's own ops.

Each is read as GE's ops, runs as on onnxruntime, and is written back as it came.
"""

import numpy as np
import onnx
import pytest
from small_onnx import (
    assert_agree,
    left_in,
    model_of,
    node_case,
    normal,
    op_type,
    optimized,
    read,
    run,
)
from support import shared_files

from xdsl_ge.formats import load, save
from xdsl_ge.formats.ge.legality import illegalities_in
from xdsl_ge.interpreters import RunError, Session


def one_node(op, *operands, fed=1, outputs="y", opset=17):
    return node_case(opset, op, operands, outputs, fed)


def op_types(model):
    return [node.op_type for node in model.graph.node]


def in_ge_ops(folder, model):
    """The model, by way of a file for atc."""
    module = read(folder, model)
    assert (left_in(module), illegalities_in(module)) == ([], [])
    save(module, folder / "model.air")
    return load(folder / "model.air")


def written(folder, module):
    """As it is, and optimized."""
    save(module, folder / "plain.onnx")
    return onnx.load(folder / "plain.onnx"), optimized(folder, module)


BOXES, SCORES = normal(2, 40, 4), normal(2, 3, 40).round(1)
HALF, SIGNAL, WINDOW = np.float32([0.5]), normal(2, 50, 1), normal(12)


def rnn(ways, attributes, *rest, fed=1):
    weights = normal(ways, 3, 4), normal(ways, 3, 3)
    op = f"RNN<hidden_size = 3, {attributes}>"
    return one_node(op, normal(5, 2, 4), *weights, *rest, fed=fed, outputs="y, h")


STATE = normal(2, 6), np.int32([2, 5]), normal(2, 2, 3)
STANDARD = [
    one_node("NonMaxSuppression", BOXES, SCORES, fed=2),
    one_node("NonMaxSuppression", BOXES, SCORES, [-1], fed=2),
    one_node("NonMaxSuppression", BOXES, SCORES, [5], fed=2, opset=10),
    one_node("NonMaxSuppression", BOXES, SCORES, [2**63 - 1], HALF / 4, fed=2),
    one_node("NonMaxSuppression", BOXES, SCORES, [9], None, HALF, fed=2),
    one_node("NonMaxSuppression", BOXES.round(), SCORES, [30], HALF, -HALF, fed=5),
    one_node("NonMaxSuppression<center_point_box = 1>", BOXES, SCORES, [40], HALF / 9, fed=2),
    one_node("STFT", SIGNAL, 5, WINDOW, 12),
    one_node("STFT", SIGNAL, 7, None, 9),
    one_node("STFT<onesided = 0>", SIGNAL, 1, WINDOW),
    one_node("STFT", SIGNAL.astype(float), 10, None, 40),
    rnn(1, 'direction = "forward"'),
    rnn(1, 'direction = "reverse", activations = ["Tanh"]', normal(1, 6)),
    rnn(2, 'direction = "bidirectional"', *STATE),
    rnn(2, 'direction = "bidirectional"', *STATE, fed=6),
]


@pytest.mark.parametrize("case", STANDARD, ids=op_type)
def test_a_standard_op(tmp_path, case):
    model, inputs = case
    module, wanted = in_ge_ops(tmp_path, model), run(model, **inputs)
    assert_agree(Session(module).run(inputs), wanted, atol=1e-4)
    for result in written(tmp_path, module):
        assert op_types(result) == op_types(model)
        assert_agree(run(result, **inputs), wanted)


def test_frames_are_counted_for_any_length(tmp_path):
    text = "(float[n, t, 1] x) => (y) { y = STFT(x, hop, window) }"
    model = model_of(17, text, hop=5, window=WINDOW)
    module, wanted = in_ge_ops(tmp_path, model), run(model, x=SIGNAL)
    assert_agree(Session(module).run({"x": SIGNAL}), wanted, atol=1e-4)
    save(module, tmp_path / "early.onnx", opset=13)
    assert_agree(run(onnx.load(tmp_path / "early.onnx"), x=SIGNAL), wanted, atol=1e-4)


def test_an_overlap_above_one_is_refused(tmp_path):
    model, inputs = one_node("NonMaxSuppression", BOXES, SCORES, [1], HALF * 3, fed=2)
    with pytest.raises(RunError, match="iou_threshold must be from 0 to 1"):
        Session(read(tmp_path, model)).run(inputs)


@pytest.mark.parametrize("changed", ["w", "r", "b", None])
def test_only_fixed_gates_make_a_gru_an_rnn(tmp_path, changed):
    gates = np.float32([[-32, 32, 0.5, -32, 32, 0.25]])
    weights = {"w": np.float32([[[0], [0], [1]]]), "r": np.float32([[[0], [0], [2]]]), "b": gates}
    if changed:
        weights[changed][0, 1] = 1
    text = "(float[4, 1, 1] x) => (y) { y = GRU<hidden_size = 1>(x, w, r, b) }"
    result = optimized(tmp_path, read(tmp_path, model_of(17, text, **weights)))
    assert op_types(result) == ["GRU" if changed else "RNN"]


X, ROW = normal(2, 3, 8) * 2, normal(8)
SKIP = "com.microsoft.SkipLayerNormalization"
CONTRIB = [
    one_node("com.microsoft.Gelu", X),
    one_node("com.microsoft.BiasGelu", X, ROW),
    one_node("com.microsoft.FastGelu", X),
    one_node("com.microsoft.FastGelu", X, ROW),
    one_node("com.microsoft.QuickGelu", X),
    one_node("com.microsoft.QuickGelu<alpha = 0.5>", X),
    one_node(SKIP, X * 1e-4, X[::-1] * 1e-4, ROW, fed=2),
    one_node(f"{SKIP}<epsilon = 0.5>", X, X[::-1], ROW, -ROW, ROW + 1, outputs='y, "", "", s'),
    one_node(SKIP, X, X[:1], ROW, None, ROW, fed=2, outputs='y, "", "", s'),
    one_node(SKIP, X, X[0], ROW, ROW, fed=2, opset=12),
]


@pytest.mark.parametrize("case", CONTRIB, ids=op_type)
def test_an_op_of_onnxruntime(tmp_path, case):
    model, inputs = case
    module, wanted = in_ge_ops(tmp_path, model), run(model, **inputs)
    assert_agree(Session(module).run(inputs), wanted, rtol=1e-5, atol=1e-5)
    for result in written(tmp_path, module):
        assert {node.domain for node in result.graph.node} == {""}
        assert_agree(run(result, **inputs), wanted, rtol=1e-5, atol=1e-5)


MANY = np.full((100, 100), 0.2, np.float32)
RANDOM = [
    one_node("RandomNormal<shape = [100, 100], seed = 0.0>"),
    one_node("RandomNormal<shape = [10000], mean = 3.0, scale = 0.5, seed = -7.0>"),
    one_node("RandomNormalLike<dtype = 11, scale = 0.3, seed = 1e9>", MANY),
    one_node("RandomNormalLike<mean = -1.0, seed = 2.5>", MANY),
    one_node("RandomUniform<shape = [10000], low = -2.0, high = 3.0, seed = 4.0>"),
    one_node("RandomUniformLike<high = 0.5, dtype = 1, seed = 5.0>", MANY > 0),
    one_node("Bernoulli<dtype = 6, seed = 0.0>", MANY),
    one_node("Multinomial<sample_size = 10000, seed = 3.0>", np.float32([[0, 2, 1]])),
]


@pytest.mark.parametrize("case", RANDOM, ids=op_type)
def test_a_random_op_keeps_its_law_and_its_seed(tmp_path, case):
    model, inputs = case
    module, (wanted,) = in_ge_ops(tmp_path, model), run(model, **inputs)
    (drawn,) = Session(module).run(inputs)
    assert (drawn.shape, drawn.dtype) == (wanted.shape, wanted.dtype)
    # onnxruntime's Bernoulli gives 0 with the probability that ONNX specifies for 1.
    right = np.arange(5) == 0 if op_type(case) == "Bernoulli" else wanted
    moments = [[x.mean(), x.std()] for x in (drawn, right)]
    np.testing.assert_allclose(*moments, atol=0.06 * wanted.std())
    for result in written(tmp_path, module):
        assert len(result.graph.node) == 1
        assert_agree(run(result, **inputs), [wanted])


@pytest.mark.parametrize(
    ("rest", "nodes"),
    [
        ("y = Mul(two, r)", "RandomUniformLike"),
        ("y = Mul(r, minus)", "RandomUniformLike Mul"),
        ("y = Add(r, row)", "RandomUniformLike Add"),
        ("a = Add(r, two) y = Div(r, a)", "RandomUniformLike Add Div"),
    ],
)
def test_what_a_random_op_does_itself(tmp_path, rest, nodes):
    text = f"(float[n, 8] x) => (y) {{ r = RandomUniformLike<seed = 1.0>(x) {rest} }}"
    model = model_of(17, text, two=np.float32(2), minus=np.float32(-2), row=ROW)
    result = optimized(tmp_path, read(tmp_path, model))
    assert op_types(result) == nodes.split()
    assert_agree(run(result, x=X[0]), run(model, x=X[0]))


def test_an_f64_factor_is_not_rounded_into_a_random_op(tmp_path):
    model = model_of(17, "(double[n] x) => (y) { r = RandomNormalLike(x) y = Mul(r, k) }", k=0.1)
    assert op_types(optimized(tmp_path, read(tmp_path, model))) == ["RandomNormalLike", "Mul"]


@pytest.mark.parametrize("op", ["RandomNormalLike", "Bernoulli", "Multinomial"])
def test_equal_draws_stay_two_and_gain_no_seed(tmp_path, op):
    model = model_of(17, f"(float[n, 8] x) => (y, z) {{ y = {op}(x) z = {op}(x) }}")
    result = optimized(tmp_path, read(tmp_path, model))
    assert op_types(result) == [op, op]
    assert "seed" not in {each.name for node in result.graph.node for each in node.attribute}


@pytest.mark.parametrize(
    "case",
    [
        one_node("STFT", normal(1, 50, 2), 5, WINDOW),
        one_node("STFT", SIGNAL, 5, WINDOW, fed=2),
        one_node("STFT", SIGNAL, 0, WINDOW),
        one_node("STFT", SIGNAL, 5, WINDOW, 13),
        rnn(1, 'activations = ["Relu"]'),
        one_node("Bernoulli<seed = -1.0>", MANY),
        one_node("RandomNormalLike<seed = 1e30>", MANY),
        one_node(SKIP, X, X, ROW, outputs="y, mean"),
        one_node(SKIP, X, None, ROW),
        one_node("com.microsoft.BiasGelu", X),
        one_node("com.microsoft.QuickGelu<alpha = 1>", X),
        one_node("com.microsoft.Gelu<fast = 1.0>", X),
    ],
    ids=op_type,
)
def test_what_stays_a_framework_op(tmp_path, case):
    assert left_in(read(tmp_path, case[0])) == [op_type(case)]


FOR_ATC = {
    "random": "RandomStandardNormal Add",
    "stft": "Squeeze STFT Transpose",
    "contrib": "AddLayerNorm Gelu",
}


@pytest.mark.parametrize("path", shared_files(*[f"faults/atc/{name}.onnx" for name in FOR_ATC]))
def test_the_ops_that_atc_gets(tmp_path, path):
    nodes = in_ge_ops(tmp_path, onnx.load(path)).ops.first.nodes()
    others = ("Data", "Const", "Shape", "NetOutput")
    assert [n.op_type for n in nodes if n.op_type not in others] == FOR_ATC[path.stem].split()
