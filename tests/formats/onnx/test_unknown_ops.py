"""An unknown op leaves the ops around it native, and the declared outputs as they are."""

import numpy as np
import pytest
from small_onnx import assert_agree, left_in, model_of, normal, optimized, read, run

from xdsl_ge.formats.onnx.import_patterns.translation import _NEED_NO_ELEMENT_TYPE
from xdsl_ge.transforms.input_shapes import set_input_shapes

X = normal(1, 2, 3, 3)
CONSTANTS = {
    "w": normal(2, 2, 1, 1),
    "v": normal(2) ** 2,
    "row": normal(3),
    "zero": [0],
    "one": [1],
}
UNKNOWN = "g = com.microsoft.Trilu(x)"


def model_with(body, opset=17, output="float[1, 2, 3, 3] y", declared=""):
    text = f"(float[1, 2, 3, 3] x, bool c) => ({output}) {declared} {{ {body} }}"
    return model_of(opset, text, **CONSTANTS)


def check(folder, model, left):
    module, inputs = read(folder, model), {"x": X, "c": np.array(True)}
    assert sorted(left_in(module)) == left
    result = optimized(folder, module)
    assert_agree(run(result, **inputs), run(model, **inputs))
    return result


@pytest.mark.parametrize("declared", ["", "<float[1, 2, 3, 3] g>"])
@pytest.mark.parametrize(
    ("opset", "rest"),
    [
        (11, "k = Conv(g, w) y = Mul(k, row)"),
        (13, "r = LeakyRelu(g) y = Softmax(r)"),
        (17, "y = ConvTranspose(g, w)"),
        (17, "y = BatchNormalization(g, v, v, v, v)"),
        (17, "y = InstanceNormalization(g, v, v)"),
        (17, "y = LayerNormalization(g, row)"),
        (17, "y = LayerNormalization<axis = 1>(g, row, row)"),
        (17, "y = PRelu(g, row)"),
        (17, "e = Elu(g) b = Less(e, x) y = Cast<to = 1>(b)"),
        (17, "e = Elu(g) f = Cast<to = 1>(c) b = Less(e, f) y = Cast<to = 1>(b)"),
        (17, "y = If(c) <then_branch = t () => (a) { a = Elu(g) }, "
             "else_branch = e () => (b) { b = Neg(x) }>"),
    ],
)  # fmt: skip
def test_the_ops_behind_it(tmp_path, opset, rest, declared):
    model = model_with(f"{UNKNOWN} {rest}", opset, declared=declared)
    assert check(tmp_path, model, ["Trilu"]).graph.output == model.graph.output


def test_several_outputs(tmp_path):
    body = """t = Squeeze(x, zero)
              n, "", "", s = com.microsoft.SkipSimplifiedLayerNormalization(t, t, row)
              a = Elu(n) b = Elu(s) m = Mul(a, b) y = Unsqueeze(m, zero)"""
    check(tmp_path, model_with(body), ["SkipSimplifiedLayerNormalization"])


def test_in_the_default_domain(tmp_path):
    body = "g = SimplifiedLayerNormalization(x, row) y = Elu(g)"
    check(tmp_path, model_with(body), ["SimplifiedLayerNormalization"])


def test_in_subgraphs(tmp_path):
    branch = f"() => (a) {{ {UNKNOWN} a = Elu(g) }}"
    body = f"y = If(c) <then_branch = t {branch}, else_branch = e {branch}>"
    check(tmp_path, model_with(body), ["Trilu", "Trilu"])
    body = """y = Loop(one, c, x) <body = b (int64 i, bool go, s) => (bool on, t) {
                on = Identity(go) g = com.microsoft.Trilu(s) t = Elu(g) }>"""
    check(tmp_path, model_with(body), ["Loop", "Trilu"])


BETWEEN = {
    **dict.fromkeys(["Abs", "Erf", "Exp", "Flatten", "Identity", "Log", "Neg"], "(g)"),
    **dict.fromkeys(("Relu", "Sigmoid", "Softmax", "Sqrt", "Tanh"), "(g)"),
    **dict.fromkeys(("Add", "Div", "MatMul", "Mul", "Sub"), "(g, g)"),
    **dict.fromkeys(("Gather", "Squeeze", "Unsqueeze"), "(g, zero)"),
    "Cast": "<to = 1>(g)", "Concat": "<axis = 1>(g, g)", "Slice": "(g, zero, one, one)",
    "Split": "(g, one)", "Transpose": "<perm = [0, 2, 3, 1]>(g)",
    "Shape": "(g) h = Reshape(x, s)", "Reshape": "(g, shape)",
}  # fmt: skip


@pytest.mark.parametrize("op", sorted(_NEED_NO_ELEMENT_TYPE))
def test_between_two_where_no_type_is_forced(tmp_path, op):
    middle = f"shape = Shape(x) {'s' if op == 'Shape' else 'h'} = {op}{BETWEEN[op]}"
    model = model_with(f"{UNKNOWN} {middle} y = com.microsoft.Trilu(h)", output="float[] y")
    check(tmp_path, model, ["Trilu", "Trilu"])


def test_no_type_is_guessed(tmp_path):
    body = f"{UNKNOWN} e = Elu(g) y = Cast<to = 1>(e)"
    check(tmp_path, model_with(body), ["Elu", "Trilu"])


def test_declared_sizes_are_not_believed_and_go_with_their_inputs(tmp_path):
    model = model_with(f"{UNKNOWN} y = Size(g)", output="y", declared="<float[1, 1, 1, 1] g>")
    assert "Size" in [
        node.op_type for node in optimized(tmp_path, read(tmp_path, model)).graph.node
    ]
    module = read(tmp_path, model_with(f"{UNKNOWN} y = Elu(g)"))
    set_input_shapes(module, {"x": [5, 2, 3, 3]})
    (output,) = optimized(tmp_path, module).graph.output
    assert [dim.dim_value for dim in output.type.tensor_type.shape.dim] == [0] * 4
