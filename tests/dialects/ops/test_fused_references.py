"""The fused ops give what Huawei's documentation says that they do."""

import fused_references as reference
import numpy as np
import pytest
from op_runs import run_op

PROMPT, INCRE, FUSED = "PromptFlashAttention", "IncreFlashAttention", "FusedInferAttentionScore"
ATTENTIONS = {
    PROMPT: reference.prompt_flash_attention,
    INCRE: reference.incre_flash_attention,
    FUSED: reference.fused_infer_attention_score,
}
BATCH, HEADS, QUERIES, KEYS, SIZE = 2, 4, 5, 7, 16
TRIANGLE = ~np.tri(2048, dtype=bool)
WIDE = {"pre_tokens": 99, "next_tokens": 99}


def normal(*shape, seed=0, dtype=np.float16):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def mask(*shape, dtype=bool):
    return (normal(*shape) > 0.4).astype(dtype)


def assert_attends(op_type, *optional, queries=None, keys=KEYS, key_heads=HEADS, **attributes):
    def laid_out(length, heads, seed):
        x = normal(BATCH, length, heads, SIZE, seed=seed) * np.float16(0.6)
        layout = attributes.get("input_layout", "BSH")
        return {"BSH": x.reshape(BATCH, length, -1), "BSND": x}.get(layout, x.swapaxes(1, 2))

    queries = queries or (1 if op_type == INCRE else QUERIES)
    inputs = [laid_out(queries, HEADS, 0), *(laid_out(keys, key_heads, seed) for seed in (1, 2))]
    inputs += optional
    attributes |= {"num_heads": HEADS, "num_key_value_heads": key_heads % HEADS}
    expected = ATTENTIONS[op_type](*inputs, **attributes)
    result = run_op(op_type, inputs, fed=True, **attributes)[0]
    assert (result.shape, result.dtype) == (expected.shape, np.float16)
    assert np.isfinite(result).all()
    stated = ~np.isnan(expected)
    assert stated.mean() > 0.3
    np.testing.assert_allclose(result[stated], expected[stated], atol=5e-3)


@pytest.mark.parametrize("key_heads", [4, 2, 1])
@pytest.mark.parametrize(
    ("op_type", "layout"),
    [(op_type, layout) for op_type in ATTENTIONS for layout in ("BSH", "BSND", "BNSD")]
    + [(PROMPT, "BNSD_BSND"), (FUSED, "BNSD_BSND")],
)
def test_layouts_and_grouped_heads(op_type, layout, key_heads):
    assert_attends(op_type, input_layout=layout, key_heads=key_heads)


@pytest.mark.parametrize("batch", [1, BATCH])
@pytest.mark.parametrize("op_type", ATTENTIONS)
def test_the_shift_is_added_after_scaling(op_type, batch):
    shift = normal(batch, HEADS, 1 if op_type == INCRE else QUERIES, KEYS)
    scale = {"scale" if op_type == FUSED else "scale_value": 0.25}
    assert_attends(op_type, shift, key_heads=2, **scale)


@pytest.mark.parametrize("op_type", [PROMPT, FUSED])
class TestManyQueries:
    @pytest.mark.parametrize(
        ("leading", "dtype"),
        [((), bool), ((1,), np.int8), ((BATCH,), np.uint8), ((1, 1), bool), ((BATCH, 1), bool)],
    )
    def test_a_one_hides(self, op_type, leading, dtype):
        assert_attends(op_type, None, mask(*leading, QUERIES, KEYS, dtype=dtype), **WIDE)

    def test_the_mask_and_the_shift_may_be_padded(self, op_type):
        assert_attends(op_type, normal(1, HEADS, 16, 32), mask(BATCH, 1, 16, 32), **WIDE)

    @pytest.mark.parametrize("mode", [0, 1])
    def test_the_default_band(self, op_type, mode):
        assert_attends(op_type, None, mask(QUERIES, KEYS), sparse_mode=mode)

    def test_without_a_mask_there_is_no_band(self, op_type):
        assert_attends(op_type, pre_tokens=1, next_tokens=0)

    @pytest.mark.parametrize(("before", "after"), [(1, 2), (3, -1), (-1, 3)])
    @pytest.mark.parametrize("mode", range(5))
    def test_sparse_modes(self, op_type, mode, before, after):
        hidden = TRIANGLE if mode > 1 else mask(QUERIES, KEYS)
        band = {"pre_tokens": before, "next_tokens": after}
        assert_attends(op_type, None, hidden, sparse_mode=mode, **band)

    @pytest.mark.parametrize("mode", [2, 3])
    def test_more_queries_than_keys(self, op_type, mode):
        assert_attends(op_type, None, TRIANGLE, keys=3, sparse_mode=mode)

    @pytest.mark.parametrize("lengths", [[7, 4], [6]], ids=str)
    @pytest.mark.parametrize("mode", [0, 3, 4])
    def test_key_lengths(self, op_type, mode, lengths):
        band = {"pre_tokens": 2, "next_tokens": 1}
        assert_attends(
            op_type, None, TRIANGLE if mode else None, None, lengths, sparse_mode=mode, **band
        )


class TestOneQuery:
    @pytest.mark.parametrize("middle", [(), (1,), (1, 1)])
    @pytest.mark.parametrize("op_type", [INCRE, FUSED])
    def test_a_masks_first_axis_is_the_batch(self, op_type, middle):
        assert_attends(op_type, None, mask(BATCH, *middle, KEYS), queries=1)

    def test_the_lengths_are_the_keys(self):
        assert_attends(INCRE, None, None, [6, 3])
        assert_attends(FUSED, None, None, None, [6, 3], queries=1)

    def test_the_band_has_no_effect(self):
        assert_attends(FUSED, None, mask(BATCH, 1, 1, KEYS), queries=1, pre_tokens=1, next_tokens=0)


def floats(*shapes, scale=1.0):
    return [normal(*shape, seed=i, dtype=np.float32) * scale for i, shape in enumerate(shapes)]


def assert_agrees(op_type, function, inputs, attributes, **ours_only):
    expected = function(*[x.astype(np.float64) for x in inputs], **attributes)
    results = run_op(op_type, inputs, fed=True, **attributes, **ours_only)
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, wanted.astype(np.float32), 2e-5, 2e-6, strict=True)


@pytest.mark.parametrize("table", [(1, 1, 5, 16), (2, 3, 1, 16)])
def test_rotary_mul(table):
    assert_agrees("RotaryMul", reference.rotary_mul, floats((2, 3, 5, 16), table, table), {})


@pytest.mark.parametrize("attributes", [{}, *({"mode": mode} for mode in range(4))], ids=str)
def test_rotary_position_embedding(attributes):
    inputs = floats((2, 3, 5, 16), (1, 3, 1, 16), (1, 3, 1, 16))
    function = reference.rotary_position_embedding
    assert_agrees("RotaryPositionEmbedding", function, inputs, attributes)


@pytest.mark.parametrize("attributes", [{}, {"epsilon": 1e-3}], ids=str)
@pytest.mark.parametrize("gamma", [(8,), (3, 8)], ids=str)
class TestNorms:
    """The summands are small, so that epsilon matters."""

    X = 2, 3, 8

    @pytest.mark.parametrize("bias", ["none", "as gamma", "as x"])
    def test_add_layer_norm(self, gamma, attributes, bias):
        biases = {"none": [], "as gamma": [gamma], "as x": [self.X]}[bias]
        x1, x2, *rest = floats(self.X, self.X, *biases, scale=0.01)
        inputs, function = [x1, x2, *floats(gamma, gamma), *rest], reference.add_layer_norm
        assert_agrees("AddLayerNorm", function, inputs, attributes, additional_output=True)

    def test_add_rms_norm(self, gamma, attributes):
        inputs = [*floats(self.X, self.X, scale=0.01), *floats(gamma)]
        assert_agrees("AddRmsNorm", reference.add_rms_norm, inputs, attributes)


@pytest.mark.parametrize("attributes", [{}, {"dim": 0}, {"dim": -2}], ids=str)
def test_swi_glu(attributes):
    assert_agrees("SwiGlu", reference.swi_glu, floats((2, 4, 6), scale=2.0), attributes)


@pytest.mark.parametrize(
    "attributes", [{}, {"dim": 1}, {"approximate": 0}, {"activate_left": True}], ids=str
)
def test_ge_glu_v2(attributes):
    assert_agrees("GeGluV2", reference.ge_glu_v2, floats((2, 4, 6), scale=2.0), attributes)
