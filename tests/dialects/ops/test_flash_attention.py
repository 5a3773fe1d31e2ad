"""How the chips' attention ops read their masks, and what they refuse."""

import numpy as np
import pytest
from op_checks import assert_refuses, computed, floats

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.ge import graphs_in
from xdsl_ge.formats import parse_mlir

Q, K, V = floats(2, 4, 3, 8), floats(2, 2, 5, 8, seed=1), floats(2, 2, 5, 8, seed=2)
ONE = Q[:, :, :1]
HEADS = {"num_heads": 4, "num_key_value_heads": 2, "input_layout": "BNSD"}
NOTHING_HIDDEN = np.zeros((3, 5), bool)
TRIANGLE = ~np.tri(2048, dtype=bool)
PROMPT, INCREMENTAL, FUSED = (
    ops.PromptFlashAttention,
    ops.IncreFlashAttention,
    ops.FusedInferAttentionScore,
)


def keys_seen(op, mask, *lengths, queries=3, **attributes):
    """A digit for each of 5 keys. Values are one-hot, so the result shows the weights."""
    q, v = np.zeros((1, 1, queries, 5), np.float32), np.eye(5, dtype=np.float32)[None, None]
    y, *_ = computed(
        op, q, v, v, None, mask, *lengths, num_heads=1, input_layout="BNSD", **attributes
    )
    return " ".join("".join(str(int(weight > 0)) for weight in row) for row in y.reshape(-1, 5))


@pytest.mark.parametrize(
    ("mask", "attributes", "seen"),
    [
        (None, {"pre_tokens": 0}, "11111 11111 11111"),
        (NOTHING_HIDDEN, {}, "10000 11000 11100"),
        (NOTHING_HIDDEN, {"pre_tokens": 0, "next_tokens": 1}, "11000 01100 00110"),
        (np.eye(3, 5, dtype=np.uint8), {"sparse_mode": 1}, "01111 10111 11011"),
        (np.eye(4, 32, dtype=bool), {"sparse_mode": 1}, "01111 10111 11011"),
        (np.eye(3, 5, dtype=bool), {"inner_precise": 2}, "00000 10000 11000"),
        (TRIANGLE, {"sparse_mode": 2}, "10000 11000 11100"),
        (TRIANGLE, {"sparse_mode": 3}, "11100 11110 11111"),
        (TRIANGLE, {"sparse_mode": 4, "pre_tokens": 1}, "01100 00110 00011"),
    ],
)
def test_the_keys_that_a_prompt_sees(mask, attributes, seen):
    assert keys_seen(PROMPT, mask, **attributes) == seen


def test_lengths_end_the_keys_and_move_the_diagonal():
    assert keys_seen(PROMPT, TRIANGLE, None, np.int64([2]), sparse_mode=3) == "00000 10000 11000"
    assert keys_seen(INCREMENTAL, None, np.int64([2]), queries=1) == "11000"


def test_one_query_has_no_band():
    assert keys_seen(FUSED, NOTHING_HIDDEN, next_tokens=0) == "10000 11000 11100"
    assert keys_seen(FUSED, NOTHING_HIDDEN[:1], queries=1, next_tokens=0) == "11111"


@pytest.mark.parametrize(
    ("complaint", "op", "operands", "attributes"),
    [
        ("atten_mask is", PROMPT, (Q, K, V, None, np.zeros((2, 1, 1, 5), bool)), {}),
        ("atten_mask is", PROMPT, (Q, K, V, None, np.zeros((2, 4, 3, 5), bool)), {}),
        ("atten_mask is", PROMPT, (Q, K, V, None, np.zeros((3, 3, 5), bool)), {}),
        ("a mask of bool", PROMPT, (Q, K, V, None, floats(3, 5)), {}),
        ("pse_shift is", PROMPT, (Q, K, V, floats(2, 1, 3, 5)), {}),
        ("needs atten_mask", PROMPT, (Q, K, V), {"sparse_mode": 3}),
        ("needs a mask of", PROMPT, (Q, K, V, None, NOTHING_HIDDEN), {"sparse_mode": 3}),
        ("key has 2 heads", PROMPT, (Q, K, V), {"num_key_value_heads": 0}),
        ("query has 4 heads", PROMPT, (Q, K, V), {"num_heads": 2}),
        ("their batch", PROMPT, (Q, K[:1], V[:1]), {}),
        ("with actual_seq_lengths", PROMPT, (Q, K, V, None, None, np.int64([3])), {}),
        ("1 or 2 lengths", PROMPT, (Q, K, V, None, None, None, np.int64([3, 3, 3])), {}),
        ("with quant_scale1", PROMPT, (Q, K, V, *[None] * 5, floats(1)), {}),
        ("one query, not 3", INCREMENTAL, (Q, K, V), {}),
        ("with block_table", INCREMENTAL, (ONE, K, V, *[None] * 10, np.int32([[0]])), {}),
        ("softmax_lse_flag", FUSED, (Q, K, V), {"softmax_lse_flag": True}),
        ("for one query", FUSED, (ONE, K, V, None, TRIANGLE), {"sparse_mode": 2}),
    ],
)
def test_refusals(complaint, op, operands, attributes):
    assert_refuses(complaint, op, *operands, **HEADS | attributes)


def test_a_node_with_lists_of_two_opens_and_is_opaque():
    module = parse_mlir("""ge.graph "g" {
      %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x1x16xf16>
      %y, %y.done = ge.node IncreFlashAttention "y"(%x, %x, %x, %x, %x) {num_heads = 1}
        : (query, key0, key1, value0, value1) -> (attention_out: !ge.tensor<1x1x16xf16>)
    }""")
    (graph,) = graphs_in(module)
    assert "not value0" in [*graph.nodes()][1].misfit
