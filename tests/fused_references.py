"""Ascend's fused ops in NumPy, as Huawei's documentation describes them.

They are written apart from the definitions, and attention goes one query at a time, so that the two
share no mistake. The sources are the README.md and docs/ of each op in hicann/ops-transformer and
hicann/ops-nn, and the former's page on sparse modes in docs/context.
"""

import math

import numpy as np

EVERY_TOKEN = 2**31 - 1


def _as_bsnd(x, layout, heads):
    if layout == "BSH":
        return x.reshape(*x.shape[:2], heads, -1)
    return x if layout == "BSND" else x.swapaxes(1, 2)


def _length(lengths, batch, whole):
    """A list of one holds for each batch."""
    return whole if lengths is None else lengths[batch if len(lengths) > 1 else 0]


def _counts(mode, hidden, ahead, keys_over_queries, pre_tokens, next_tokens):
    """Whether a key counts that is `ahead` of its query. `hidden` is None without a mask."""
    from_the_end = ahead - keys_over_queries
    match mode:
        case 0:
            return hidden is None or (not hidden and -pre_tokens <= ahead <= next_tokens)
        case 1:
            return not hidden
        case 2:
            return ahead <= 0
        case 3:
            return from_the_end <= 0
        case 4:
            return -pre_tokens <= from_the_end <= next_tokens


def prompt_flash_attention(
    query,
    key,
    value,
    pse_shift=None,
    atten_mask=None,
    actual_seq_lengths=None,
    actual_seq_lengths_kv=None,
    *,
    num_heads,
    scale_value=1.0,
    pre_tokens=EVERY_TOKEN,
    next_tokens=0,
    input_layout="BSH",
    num_key_value_heads=0,
    sparse_mode=0,
):
    """NaN stands for what the documentation leaves open: a query that sees no key."""
    assert actual_seq_lengths is None, "the definitions refuse padded queries"
    key_heads = num_key_value_heads or num_heads
    q = _as_bsnd(query, input_layout, num_heads).astype(np.float64)
    k, v = (_as_bsnd(x, input_layout, key_heads) for x in (key, value))
    if atten_mask is not None:
        masks = atten_mask.reshape(-1, *atten_mask.shape[-2:])
    out = np.full(q.shape, np.nan)
    for b, i, head in np.ndindex(q.shape[:3]):
        queries, keys = q.shape[1], _length(actual_seq_lengths_kv, b, k.shape[1])
        shared, weights = head // (num_heads // key_heads), {}
        for j in range(keys):
            hidden = None if atten_mask is None else masks[b % len(masks), i, j]
            if _counts(sparse_mode, hidden, j - i, keys - queries, pre_tokens, next_tokens):
                shift = 0 if pse_shift is None else float(pse_shift[b % len(pse_shift), head, i, j])
                weights[j] = math.exp(scale_value * (q[b, i, head] @ k[b, j, shared]) + shift)
        if weights:
            out[b, i, head] = np.average(v[b, list(weights), shared], 0, list(weights.values()))
    if input_layout == "BSH":
        return out.reshape(query.shape)
    return out.swapaxes(1, 2) if input_layout == "BNSD" else out


def incre_flash_attention(
    query, key, value, pse_shift=None, atten_mask=None, actual_seq_lengths=None, **attributes
):
    """One query. The lengths are the keys', and a mask's first axis is the batch at any rank."""
    if atten_mask is not None:
        atten_mask = atten_mask.reshape(len(atten_mask), 1, -1)
    rest = pse_shift, atten_mask, None, actual_seq_lengths
    return prompt_flash_attention(query, key, value, *rest, sparse_mode=1, **attributes)


def fused_infer_attention_score(
    query,
    key,
    value,
    pse_shift=None,
    atten_mask=None,
    actual_seq_lengths=None,
    actual_seq_lengths_kv=None,
    *,
    scale=1.0,
    pre_tokens=EVERY_TOKEN,
    next_tokens=EVERY_TOKEN,
    sparse_mode=0,
    **attributes,
):
    """For one query it is the incremental op, and the sparse mode and the band have no effect."""
    first = query, key, value, pse_shift, atten_mask
    attributes["scale_value"] = scale
    if query.shape[2 if attributes.get("input_layout", "BSH").startswith("BNSD") else 1] == 1:
        return incre_flash_attention(*first, actual_seq_lengths_kv, **attributes)
    attributes |= {"pre_tokens": pre_tokens, "next_tokens": next_tokens, "sparse_mode": sparse_mode}
    return prompt_flash_attention(*first, actual_seq_lengths, actual_seq_lengths_kv, **attributes)


def rotary_position_embedding(x, cos, sin, mode=0):
    """The modes are half, interleave, quarter and interleave-half."""
    if mode == 3:
        x = np.concatenate([x[..., ::2], x[..., 1::2]], -1)
    size = x.shape[-1]
    apart = [size // 2, 1, size // 4, size // 2][mode]
    rotated = [
        -x[..., i + apart] if i // apart % 2 == 0 else x[..., i - apart] for i in range(size)
    ]
    return [x * cos + np.stack(rotated, -1) * sin]


def rotary_mul(x, r1, r2):
    return rotary_position_embedding(x, r1, r2)


def add_layer_norm(x1, x2, gamma, beta, bias=0, epsilon=1e-5):
    x, axes = x1 + x2 + bias, tuple(range(-gamma.ndim, 0))
    mean, rstd = x.mean(axes, keepdims=True), 1 / np.sqrt(x.var(axes, keepdims=True) + epsilon)
    return [(x - mean) * rstd * gamma + beta, mean, rstd, x]


def add_rms_norm(x1, x2, gamma, epsilon=1e-6):
    x, axes = x1 + x2, tuple(range(-gamma.ndim, 0))
    rms = np.sqrt((x**2).mean(axes, keepdims=True) + epsilon)
    return [x / rms * gamma, 1 / rms, x]


def swi_glu(x, dim=-1):
    a, b = np.split(x, 2, dim)
    return [a / (1 + np.exp(-a)) * b]


def ge_glu_v2(x, dim=-1, approximate=1, activate_left=False):
    a, b = np.split(x, 2, dim)
    gate, other = (a, b) if activate_left else (b, a)
    if approximate:
        step = np.tanh(math.sqrt(2 / math.pi) * (gate + 0.044715 * gate**3))
    else:
        step = np.vectorize(math.erf)(gate / math.sqrt(2))
    gelu = gate * (1 + step) / 2
    return [gelu * other, gelu]
