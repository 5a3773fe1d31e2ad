"""Each limit of a kernel, with a use that breaks it and one that just keeps it."""

import pytest

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import Facts
from xdsl_ge.dialects.definitions.dims import minimum, named_dim
from xdsl_ge.dialects.definitions.expressions import Leaf
from xdsl_ge.dialects.ge import DType, GraphBuilder, producer, tensor
from xdsl_ge.dialects.targets import Support, Target
from xdsl_ge.dialects.targets.limits import FUSED, INCREMENTAL, LIMITS, PROMPT

B, S, T = map(named_dim, ("batch", "sequence", "total"))


def attention(
    op_type, b=2, n=4, g=None, s=None, t=32, d=16, dv=None, bk=None, mask=None, bias=None, **given
):
    s, g, layout = s or (1 if op_type == INCREMENTAL else 32), g or n, given.pop("layout", "BNSD")
    shapes = [(b, n, s, d), (bk or b, g, t, d), (bk or b, g, t, dv or d)]
    if layout == "BSND":
        shapes = [(b, s, n, d) for b, n, s, d in shapes]
    operands = [shape and Leaf(Facts(DType.FLOAT16, shape), None) for shape in (*shapes, bias)]
    operands.append(mask and Leaf(Facts(DType.BOOL, mask), None))
    given |= {"num_heads": n, "num_key_value_heads": g, "input_layout": layout}
    return getattr(ops, op_type).apply(operands, given)


CASES = [
    ("910B", PROMPT, "256 heads", {"n": 256}, {"n": 257}),
    ("950", FUSED, "512 elements", {"d": 512}, {"d": 528}),
    ("910B", PROMPT, "512 elements", {"b": B, "s": S, "t": T}, {"d": 16 * T}),
    ("910B", PROMPT, "64 query heads", {"n": 64, "g": 1}, {"n": 65}),
    ("910B", PROMPT, "one size", {}, {"dv": 32}),
    ("910B", PROMPT, "in all", {"n": 128, "d": 512}, {"layout": "BSND"}),
    ("910B", PROMPT, "key and value over", {"b": B}, {"bk": 1}),
    ("910B", PROMPT, "a bias", {"s": S, "bias": (1, 4, S, 32)}, {"bias": (1, 4, 1, 32)}),
    ("910B", PROMPT, "a mask", {"s": S, "mask": (1, 1, S, 32)}, {"mask": (1, 1, 1, 32)}),
    (
        "910B",
        PROMPT,
        "a mask",
        {"s": S, "mask": (2048, 2048), "sparse_mode": 3},
        {"sparse_mode": 0},
    ),
    ("910B", INCREMENTAL, "a mask", {"mask": (2, 32)}, {"mask": (1, 32)}),
    ("910B", INCREMENTAL, "one query", {}, {"s": S}),
    ("910B", PROMPT, "multiple of 16", {"d": 8, "b": 128}, {"b": B}),
    ("910B", PROMPT, "multiple of 16", {"d": 8, "inner_precise": 3}, {"inner_precise": 2}),
    ("910B", PROMPT, "multiple of 16", {"d": 8}, {"bias": (1, 4, 32, 32)}),
    ("910B", FUSED, "multiple of 16", {"d": 8, "s": 1}, {"s": S}),
    ("950", FUSED, "BNSD_BSND", {"layout": "BNSD_BSND", "s": S + 2}, {"s": S}),
    ("910B", FUSED, "inner_precise", {"s": S}, {"inner_precise": 2}),
    ("910B", FUSED, "mask over the", {"s": S, "mask": (2, 1, S, 32)}, {"mask": (1, 1, S, 32)}),
    ("950", FUSED, "2 dims", {"mask": (1, 32, 32)}, {"mask": (32, 32)}),
    ("310P", INCREMENTAL, "multiple of 16", {}, {"d": 8}),
    ("310P", PROMPT, "at most 128", {"b": 128}, {"b": 129}),
    ("310P", PROMPT, "at most 128", {"b": minimum(B, 64)}, {"b": B}),
    ("310P", PROMPT, "as many queries", {"s": 16}, {"mask": (16, 32)}),
    ("310P", PROMPT, "as many queries", {"s": S, "t": S}, {"mask": (S, S)}),
    ("310P", PROMPT, "as many queries", {"s": 16 * S, "t": 16 * S, "mask": (T, T)}, {"t": 32}),
    ("310P", PROMPT, "no band", {"next_tokens": 0}, {"next_tokens": 1}),
    ("310P", PROMPT, "no bias", {}, {"bias": (1, 4, 32, 32)}),
    ("310P", PROMPT, "grouped", {}, {"g": 2}),
    ("310P", PROMPT, "inner_precise 1", {}, {"inner_precise": 2}),
    ("310P", INCREMENTAL, "at most 256", {"b": 256}, {"b": 257}),
    ("310P", INCREMENTAL, "groups", {"n": 8, "g": 1}, {"n": 9}),
    ("310P", INCREMENTAL, "groups", {"n": 8, "g": 1}, {"layout": "BSND"}),
]


@pytest.mark.parametrize(("chip", "op_type", "words", "kept", "change"), CASES)
def test_a_limit(chip, op_type, words, kept, change):
    target, broken = Target(chip), attention(op_type, **kept | change)
    assert target.supports(attention(op_type, **kept)) is Support.YES
    assert target.supports(broken) is Support.NO
    assert words in target.why_not(broken)


def test_each_limit_of_attention_has_a_case():
    said = [Target(chip).why_not(attention(op, **a | b)) for chip, op, _, a, b in CASES]
    texts = [limit.text for limit in LIMITS if "Attention" in limit.op_types]
    assert [text for text in texts if not any(each.endswith(text) for each in said)] == []


@pytest.mark.parametrize(("chip", "op_type"), [("310B", PROMPT), ("310P", FUSED), ("950", PROMPT)])
def test_a_chip_that_lacks_the_op(chip, op_type):
    assert Target(chip).supports(attention(op_type)) is Support.NO


@pytest.mark.parametrize(
    ("batch", "sentence"),
    [(2, None), ("batch", "on Ascend310P3, PromptFlashAttention takes a batch of at most 128")],
)
def test_a_node_has_the_limits_of_its_op(batch, sentence):
    g = GraphBuilder()
    x = g.data("x", tensor([batch, 5, 32], "f16"))
    node = producer(g.add(ops.PromptFlashAttention(x, x, x, num_heads=2), "y"))
    assert Target("Ascend310P3").broken_limit(node) == sentence
