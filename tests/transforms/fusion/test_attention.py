"""fuse-attention and its legalizing: each spelling, its near misses, and the chips' limits."""

import logging

import numpy as np
import pytest
from fusions import kinds_in
from xdsl.context import Context

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import constant
from xdsl_ge.dialects.definitions.expressions import leaf_of
from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.dialects.ge import GraphBuilder, root_graphs, tensor
from xdsl_ge.dialects.targets import set_target
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.check import check
from xdsl_ge.transforms.optimize import Legalize, Optimize

LOWEST, SWAP = float(np.finfo(np.float32).min), [0, 2, 1, 3]
SIZES = {"b": 2, "s": 3, "t": 5}
Q, K = ["b", 4, "s", 16], ["b", 4, "t", 16]
SHAPES = {"q": Q, "k": K, "v": K, "bias": [1, 4, "s", "t"], "seen": ["b", 1, "s", "t"]}
SHAPES |= {"ones": ["b", 1, 1, "t"], "number": []}
BEFORE_NARROWING = Optimize(dtype="f16")
TYPES = {"seen": "bool", "ones": "i64"}


def built(form, soc="Ascend910B3", dtype="f32", **shapes):
    """The form's parameters name its inputs."""
    g, names = GraphBuilder(), form.__code__.co_varnames[: form.__code__.co_argcount]
    types = {n: tensor((SHAPES | shapes)[n], TYPES.get(n, dtype)) for n in names}
    results = form(*[leaf_of(g.data(name, type)) for name, type in types.items()])
    g.output(*(results if isinstance(results, list) else [results]))
    module, rng, feeds = g.module(), np.random.default_rng(0), {}
    set_target(module, soc)
    for name in names:
        dims = [SIZES.get(dim, dim) for dim in (SHAPES | shapes)[name]]
        feeds[name] = rng.normal(size=dims)
        if name in TYPES:  # Each query sees the first key.
            is_seen = (feeds[name] > 0) | (np.arange(dims[-1]) == 0)
            feeds[name] = is_seen.astype(bool if name == "seen" else np.int64)
    return module, feeds


def after(form, by=BEFORE_NARROWING, **how):
    module, feeds = built(form, **how)
    before = Session(module).run(feeds)
    by.apply(Context(), module)
    module.verify()
    for old, new in zip(before, Session(module).run(feeds), strict=True):
        np.testing.assert_allclose(new, old, atol=1e-5 if old.itemsize > 2 else 1e-2, strict=True)
    return module


def attention_in(module):
    """Its layout, and which of mask and bias it has."""
    for node in root_graphs(module)[0].nodes():
        if node.kind.endswith(("Attention", "AttentionScore")):
            extra = [
                name for port, name in ((3, "mask"), (4, "bias")) if port in node.ports.connected
            ]
            return " ".join([node.fit.attributes["layout"], *extra])
    return None


def scores(q, k):
    return ops.BatchMatMulV2(q, k, adj_x2=True)


def attend(x, v, **how):
    return ops.SoftmaxV2(x, **how) @ v


def padding(ones, fill=-10000.0):
    return (1 - ops.cast(ones, DType.FLOAT)) * fill


def guarded(x, v, fill=0):
    weights = ops.SoftmaxV2(x)
    return ops.SelectV2(ops.IsNan(weights), fill, weights) @ v


def joined(x):
    return ops.Reshape(x, [-1, x.dims[2], x.dims[3]])


def in_three_dims(q, k, v, ones):
    x = ops.Reshape(scores(joined(q), joined(k)), [-1, 4, 3, 5]) + padding(ones)
    return attend(joined(x), joined(v))


def by_window(q, k, v):
    mask = constant(np.random.default_rng(0).normal(size=[1, 2, 1, 3, 5]).astype("f"))
    x = ops.Reshape(scores(q, k), [-1, 2, 4, 3, 5]) + mask
    return attend(ops.Reshape(x, [-1, 4, 3, 5]), v)


def as_bart(q, k, v, ones):
    hidden = 1 - ops.cast(ones, DType.FLOAT)
    return attend(scores(q, k) + ops.SelectV2(ops.cast(hidden, DType.BOOL), LOWEST, hidden), v)


def shifted(q, k, v):
    return attend((x := scores(q, k)) - ops.ReduceMax(x, [-1], keep_dims=True), v)


FIXED = {"q": ["b", 4, 3, 16], "k": ["b", 4, 5, 16], "v": ["b", 4, 5, 16], "ones": ["b", 1, 1, 5]}
SPELLINGS = [
    (lambda q, k, v: attend(scores(q, k), v), "BNSD"),
    (lambda q, k, v: attend(scores(q * 0.5, k / 3) / 2, v), "BNSD"),
    (lambda q, k, v: attend(q @ (ops.Transpose(k, [0, 1, 3, 2]) * 0.5), v), "BNSD"),
    (shifted, "BNSD"),
    (lambda q, k, v, bias: attend((bias + scores(q, k)) * 0.25, v), "BNSD bias"),
    (lambda q, k, v, bias: attend(scores(q, k) - bias, v), "BNSD bias"),
    (lambda q, k, v, seen: attend(ops.SelectV2(seen, scores(q, k), LOWEST), v), "BNSD mask"),
    (lambda q, k, v, seen: attend(ops.MaskedFill(scores(q, k), ~seen, -1e9) / 4, v), "BNSD mask"),
    (
        lambda q, k, v, seen: guarded(scores(q, k) + ops.SelectV2(seen, 0.0, -np.inf), v),
        "BNSD mask",
    ),
    (
        lambda q, k, v, ones: attend(ops.Maximum(scores(q, k) + padding(ones), LOWEST), v),
        "BNSD mask",
    ),
    (lambda q, k, v, ones, bias: attend(scores(q, k) + bias + padding(ones), v), "BNSD mask bias"),
    (as_bart, "BNSD mask"),
    # These lower some scores, but hide none.
    (lambda q, k, v, ones: attend(scores(q, k) + padding(ones, -3.0), v), "BNSD bias"),
    (lambda q, k, v, ones: attend((scores(q, k) + padding(ones)) / 9000, v), "BNSD bias"),
    (lambda q, k, v, ones: attend(scores(q, k) + (padding(ones) + 1) * 2, v), "BNSD bias"),
]


@pytest.mark.parametrize(("form", "wanted"), SPELLINGS)
def test_each_spelling_is_one_node(form, wanted):
    assert attention_in(after(form)) == wanted


@pytest.mark.parametrize(
    ("form", "wanted"), [(in_three_dims, "BNSD mask"), (by_window, "BNSD bias")]
)
def test_batches_and_heads_may_be_regrouped_on_the_way(form, wanted):
    assert attention_in(after(form, **FIXED)) == wanted


@pytest.mark.parametrize(("last", "wanted"), [(0.0, "BNSD mask"), (-6000.0, "BNSD bias")])
def test_a_constant_that_lowers_a_whole_row_is_no_mask(last, wanted):
    rows = [[0.0] * 5, [0.0] * 5, [-6000.0] * 4 + [last]]
    module = after(lambda q, k, v: attend(scores(q, k) * 1e-9 + rows, v), **FIXED)
    assert attention_in(module) == wanted


def test_casts_around_the_softmax_go():
    def form(q, k, v):
        weights = ops.SoftmaxV2(scores(*[ops.cast(x, DType.FLOAT) for x in (q, k)]))
        return ops.cast(weights, DType.FLOAT16) @ v

    assert kinds_in(after(form, Optimize(), dtype="f16")) == "PromptFlashAttention"


def with_weights(q, k, v):
    return [(weights := ops.SoftmaxV2(scores(q, k))) @ v, weights]


@pytest.mark.parametrize(
    ("form", "reason"),
    [
        (lambda q, k, v: attend(scores(q, k), v, axes=[2]), "not over the keys"),
        (lambda q, k, v: attend(scores(q, k) * -2, v), "not positive"),
        (lambda q, k, v, number: attend(scores(q, k) * number, v), "not one constant"),
        (lambda q, k, v: attend(ops.Tanh(scores(q, k)) * 5, v), "capped by a Tanh"),
        (lambda q, k, v: attend(ops.Maximum(scores(q, k), -1), v), "clamped"),
        (lambda q, k, v, bias: attend(bias - scores(q, k), v), "subtracted"),
        (lambda q, k, v, seen: attend(ops.SelectV2(seen, scores(q, k), -9), v), "may count"),
        (lambda q, k, v: guarded(scores(q, k), v, fill=1), "masks its weights"),
        (with_weights, "has other users"),
    ],
)
def test_near_misses_stay_and_say_why(form, reason, caplog):
    caplog.set_level(logging.INFO, "xdsl_ge.remarks")
    assert attention_in(after(form)) is None
    assert reason in caplog.text


def spread(x, axis):
    sizes = [2 if each == axis else 1 for each in range(5)]
    return ops.Reshape(ops.Expand(ops.Unsqueeze(x, axes=[axis]), sizes), [0, 4, 5, 16])


@pytest.mark.parametrize(
    ("repeat", "goes"),
    [
        (lambda x: ops.GatherV2(x, [0, 0, 1, 1], 1), True),
        (lambda x: spread(x, 2), True),
        (lambda x: ops.GatherV2(x, [0, 1, 0, 1], 1), False),
        (lambda x: spread(x, 1), False),
        (lambda x: ops.Tile(x, [1, 2, 1, 1]), False),
    ],
)
def test_heads_that_repeat_in_a_row_are_grouped(repeat, goes):
    def form(q, k, v):
        return attend(scores(q, repeat(k)), repeat(v))

    assert (kinds_in(after(form, k=["b", 2, 5, 16], v=["b", 2, 5, 16])) == "Attention") == goes


def heads(x, size):
    return ops.Transpose(ops.Reshape(x, [0, 0, 64 // size, size]), SWAP)


@pytest.mark.parametrize(("size", "wanted"), [(16, "BSH"), (8, "BSND")])
def test_the_layout_takes_in_transposes_and_reshapes(size, wanted):
    def form(q, k, v):
        y = attend(scores(heads(q, size), heads(k, size)), heads(v, size))
        return ops.Reshape(ops.Transpose(y, SWAP), [0, 0, 64])

    module = after(form, q=["b", "s", 64], k=["b", "t", 64], v=["b", "t", 64])
    assert attention_in(module) == wanted
    assert "Transpose" not in kinds_in(module)


def test_a_cache_keeps_its_layout():
    def form(q, k, v):
        return ops.Transpose(attend(scores(heads(q, 16), k), v), SWAP)

    assert attention_in(after(form, q=["b", "s", 64])) == "BNSD_BSND"


def masked(q, k, v, seen):
    return ops.Attention(q, k, v, seen, scale=0.25)


def causal(q, k, v):
    return ops.Attention(q, k, v, scale=0.25, is_causal=True)


def sized(batch, queries, keys, size=16, value_size=16):
    dims = {"q": [queries, size], "k": [keys, size], "v": [keys, value_size]}
    return {n: [batch, 4, *d] for n, d in dims.items()} | {"seen": [batch, 1, queries, keys]}


@pytest.mark.parametrize(
    ("form", "how", "wanted"),
    [
        (masked, {}, "LogicalNot PromptFlashAttention"),
        (masked, {"soc": "Ascend950"}, "LogicalNot FusedInferAttentionScore"),
        (masked, sized(2, 1, 5), "LogicalNot IncreFlashAttention"),
        (masked, {"soc": "Ascend310P3", **sized(2, 16, 16)}, "LogicalNot PromptFlashAttention"),
        (masked, {"seen": ["b", 1, 1, "t"]}, "Expand PromptFlashAttention"),
        (masked, {"seen": ["b", 4, "s", "t"]}, "SelectV2 Maximum PromptFlashAttention"),
        (masked, sized("b", "s", "t", 8, 24), "PromptFlashAttention StridedSliceV3"),
        (masked, {"k": [1, 4, "t", 16]}, "Expand LogicalNot PromptFlashAttention"),
        (causal, sized(2, 3, 5), "PromptFlashAttention"),
    ],
)
def test_each_chip_gets_its_op(form, how, wanted):
    assert kinds_in(after(form, Legalize(), dtype="f16", **how)).endswith(wanted)


@pytest.mark.parametrize(
    ("how", "limit"),
    [
        ({"dtype": "f32"}, "no chip has attention in f32"),
        ({"soc": "Ascend310B1"}, "Ascend310B1 has no op for attention"),
        ({"soc": "Ascend310P3"}, "a batch of at most 128"),
        ({"soc": "Ascend310P3", **sized(2, 17, 17)}, "a multiple of 16"),
        (sized(1, 2, 2, 528, 528), "at most 512 elements"),
    ],
)
def test_beyond_a_limit_it_is_spelled_out(how, limit, caplog):
    def spelled_out(q, k, v, seen):
        return attend(ops.SelectV2(seen, scores(q * 0.1, k), -60000), v)

    caplog.set_level(logging.INFO, "xdsl_ge.remarks")
    for form in (masked, spelled_out):
        caplog.clear()
        assert "SoftmaxV2" in kinds_in(after(form, Optimize(), **{"dtype": "f16", **how}))
        assert limit in caplog.text


def bert(q, k, v, ones):
    return attend(scores(q, k) * 0.25 + padding(ones), v)


def fused(scale=0.25, flips=False, order=(0, 1, 2, 3)):
    def form(q, k, v, ones):
        seen = padding(ones) >= 0
        return ops.Attention(q, k, ops.GatherV2(v, order, 1), ~seen if flips else seen, scale=scale)

    return built(form)[0]


@pytest.mark.parametrize(
    ("how", "verdict"),
    [({}, "AGREE"), ({"scale": 0.251}, "DIFFER"), ({"flips": True}, "DIFFER"),
     ({"order": (0, 1, 3, 2)}, "DIFFER")],
)  # fmt: skip
def test_the_check_excuses_only_queries_that_see_no_key(how, verdict):
    assert check(built(bert)[0], fused(**how)).verdict.name == verdict


def test_the_check_wants_those_queries_finite():
    def form(q, k, v, ones):
        bias = ops.SelectV2(padding(ones) >= 0, 0.0, -np.inf)
        return ops.Attention(q, k, v, None, bias, scale=0.25)

    assert check(built(bert)[0], built(form)[0]).verdict.name == "DIFFER"


def test_the_check_takes_no_bias_for_a_mask():
    source = built(lambda q, k, v, bias: attend(scores(q, k) + bias, v))[0]
    wrong = built(lambda q, k, v, bias: ops.Attention(q, k, v, bias >= 0, scale=1.0))[0]
    assert check(source, wrong).verdict.name == "DIFFER"
