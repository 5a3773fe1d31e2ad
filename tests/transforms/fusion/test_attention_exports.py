"""Attention as ONNX files have it: with Einsum, with integers that are no mask, and in layers."""

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx.reference import ReferenceEvaluator
from xdsl.context import Context

from xdsl_ge.dialects.ge import root_graphs
from xdsl_ge.dialects.targets import set_target
from xdsl_ge.formats import load
from xdsl_ge.interpreters import Session
from xdsl_ge.transforms import ConvertFloats, Optimize, prepare_pipeline
from xdsl_ge.transforms.declared_dims import trust_declared_shapes

CONSTANTS = "float low = {-10000}, float less = {-2}, float zero = {0}, float one = {1}"
INTEGERS = "int64 none = {0}, int64 seven = {7}"
HEADS_FIRST = "float[b, 4, s, 16] q, float[b, 4, s, 16] k, float[b, 4, s, 16] v"


@pytest.fixture
def converted(tmp_path):
    """The nodes for 910B in f16, whose results are held to those of ONNX's reference."""

    def convert(inputs, body, opset=17, **given):
        model = onnx.parser.parse_model(
            f'<ir_version: 10, opset_import: ["": {opset}]>'
            f"g({inputs}) => (float[?, ?, ?, ?] y) <{CONSTANTS}, {INTEGERS}> {{ {body} }}"
        )
        onnx.save(model, tmp_path / "model.onnx")
        module = load(tmp_path / "model.onnx")
        set_target(module, "Ascend910B3")
        trust_declared_shapes(module)
        rng = np.random.default_rng(0)
        feeds = {name: rng.normal(size=[2, 4, 4, 16]).astype("f") / 2 for name in "qkv"} | given
        passes = [Optimize(), ConvertFloats(dtype="f16").measuring_on(feeds)]
        for each in prepare_pipeline(module, passes, format="air"):
            each.apply(Context(), module)
        wanted = ReferenceEvaluator(model).run(None, feeds)
        np.testing.assert_allclose(Session(module).run(feeds), wanted, atol=5e-3)
        return [*root_graphs(module)[0].nodes()]

    return convert


def attentions(nodes):
    return [node for node in nodes if node.kind == "PromptFlashAttention"]


def with_einsum(first, second, step="Softmax"):
    return f"""s = Einsum<equation = "{first}">(q, k)
               p = {step}(s)
               y = Einsum<equation = "{second}">(p, v)"""


def test_einsums_are_products(converted):
    nodes = converted(HEADS_FIRST, with_einsum("bhid,bhjd->bhij", "bhij,bhjd->bhid"))
    assert len(attentions(nodes)) == 1


def test_the_transposes_of_einsums_are_the_layout(converted):
    inputs = HEADS_FIRST.replace("4, s", "s, 4")
    nodes = converted(inputs, with_einsum("bqhd,bkhd->bhqk", "bhqk,bkhd->bqhd"))
    assert attentions(nodes)[0].fit.attributes["input_layout"] == "BSND"


def test_einsums_without_a_softmax_stay(converted):
    nodes = converted(HEADS_FIRST, with_einsum("bhid,bhjd->bhij", "bhij,bhjd->bhid", "Tanh"))
    assert [node.kind for node in nodes].count("Einsum") == 2


def test_an_einsum_that_may_broadcast_what_it_sums_stays(converted):
    inputs = "float[b, s, 4, 16] q, float[b, s, 4, 16] k, float[b, t, 4, 16] v"
    body = with_einsum("bqhd,bkhd->bhqk", "bhqk,bkhd->bqhd")
    assert not attentions(converted(inputs, body, v=np.ones([2, 1, 4, 16], "f")))


def layer(query, key, result, step):
    return f"""{result}_k = Transpose<perm = [0, 1, 3, 2]>({key})
               {result}_s = MatMul({query}, {result}_k)
               {result}_t = {step.format(f"{result}_s")}
               {result}_p = Softmax({result}_t)
               {result} = MatMul({result}_p, {key})
            """


@pytest.mark.parametrize(
    "others",
    [
        "far = Cast<to = 1>(kinds)  others = Sub(one, far)",
        "is_seven = Equal(kinds, seven)  others = Where(is_seven, less, zero)",
    ],
)
def test_integers_beyond_1_may_give_a_bias(converted, others):
    body = f"{others}  is_pad = Equal(kinds, none)  bias = Where(is_pad, low, others)\n"
    inputs, kinds = f"{HEADS_FIRST}, int64[b, 1, 1, s] kinds", np.tile([1, 7, 2, 0], [2, 1, 1, 1])
    assert attentions(converted(inputs, body + layer("q", "k", "y", "Add({}, bias)"), kinds=kinds))


@pytest.mark.parametrize(("dims", "size"), [("1, 1, 1, 1", (1, 1)), ("1, 1, s, n", (4, 8))])
def test_layers_share_a_mask_that_must_be_expanded(converted, dims, size):
    step = "Where(seen, {}, low)"
    body = (
        "j = Concat<axis = 2>(k, v)  l = Relu(j)  "
        + layer("q", "j", "x", step)
        + layer("x", "l", "y", step)
    )
    seen = np.tri(*size, dtype=bool)[None, None]
    first, second = attentions(converted(f"{HEADS_FIRST}, bool[{dims}] seen", body, seen=seen))
    assert first.inputs[-1] is second.inputs[-1]


@pytest.mark.parametrize(
    ("again", "is_fused"),
    [
        ("seen, p, zero", True),
        ("seen, zero, p", False),
        ("other, p, zero", False),
        ("seen, p, one", False),
    ],
)
def test_the_weights_may_be_masked_as_the_scores_are(converted, again, is_fused):
    body = f"""l = Transpose<perm = [0, 1, 3, 2]>(k)  s = MatMul(q, l)  t = Where(seen, s, low)
               p = Softmax(t)  w = Where({again})  y = MatMul(w, v)"""
    inputs, seen = f"{HEADS_FIRST}, bool[s, s] seen, bool[s, s] other", np.tri(4, k=-1, dtype=bool)
    seen |= not is_fused and np.eye(4, dtype=bool)  # If fused, the first query gets zeros.
    assert bool(attentions(converted(inputs, body, seen=seen, other=seen.T))) == is_fused


def test_a_computed_size_is_meant_where_it_stands_twice(converted):
    body = """l = Transpose<perm = [0, 1, 3, 2]>(q)  s = MatMul(q, l)
              n = Shape<start = 2, end = 3>(q)  all = Constant<value_ints = [8]>()
              flat = Concat<axis = 0>(all, n, n)  t = Reshape(s, flat)  p = Softmax(t)
              rows = Constant<value_ints = [8, -1, 16]>()  w = Reshape(q, rows)  x = MatMul(p, w)
              whole = Shape(q)  y = Reshape(x, whole)"""
    assert attentions(converted(HEADS_FIRST.replace("[b,", "[2,"), body))


def test_the_batch_of_a_mask_is_tied_to_the_query(converted):
    inputs, seen = f"bool[b, 1, s, s] seen, {HEADS_FIRST}", np.ones([2, 1, 4, 4], bool)
    (node,) = attentions(converted(inputs, "y = Attention(q, k, v, seen)", 23, seen=seen))
    assert node.inputs[0].type.dims[0] == node.inputs[-1].type.dims[0]
