"""The chips' attention ops, as `Attention` with another mask. Their limits are in `targets`.

Two of them take lists of keys and values. A list of one tensor, `key0`, is all that is defined.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Literal

from ..definitions import Dim, Expr, composite, constant, expect
from ..definitions.dims import at_least, differ
from ..definitions.facts import expect_dtype, same_dim, same_dtype, static
from ..dtypes import INTEGERS, DType
from .attention import Attention, AttentionLayout, head_dims
from .elementwise import cast
from .logic import LogicalAnd
from .shapes import Range, Unsqueeze, reshaped
from .slices import sliced

ALL_TOKENS = 2**31 - 1
"""As `pre_tokens` or `next_tokens`, it leaves that side of the band open."""

_LONGEST = 20 * 2**20
"""No kernel takes a longer sequence, so a band that is this wide is open too."""
_TRIANGLE = (2048, 2048)
_MASK_TYPES = frozenset({DType.BOOL, DType.INT8, DType.UINT8})

SparseMode = Literal[0, 1, 2, 3, 4]
InnerPrecise = Literal[0, 1, 2, 3]
"""An odd number trades precision for speed."""

_DEFINED_INPUTS = ("query", "key", "value", "key0", "value0", "pse_shift", "atten_mask")


def _refuse_other_inputs(arguments: Mapping[str, object], key_counts: str) -> None:
    """They are for quantization, paged caches, shared prefixes and padded queries."""
    for name, given in arguments.items():
        is_defined = name == key_counts or name in _DEFINED_INPUTS
        expect(is_defined or not isinstance(given, Expr), f"it is not defined with {name}")


def _for_scores(x: Expr, name: str, batch: Dim, heads: Dim, rows: Dim, columns: Dim) -> Expr:
    """A mask or a bias without its padding. Of its dims, only the batch broadcasts."""
    complaint = f"{name} is {list(x.dims)}, not [{batch} or 1, {heads}, {rows}, {columns}]"
    expect(x.rank == 4 and not (differ(x.dims[0], 1) and differ(x.dims[0], batch)), complaint)
    same_dim(x.dims[1], heads, complaint)
    for axis, length in ((2, rows), (3, columns)):
        if at_least(x.dims[axis], length + 1):
            x = sliced(x, axis, 0, length)
        same_dim(x.dims[axis], length, complaint)
    return x


def _band(mode: int, before: int, after: int) -> tuple[int, int]:
    """How many keys a query sees in front of the diagonal, and behind it."""
    fixed = {1: (ALL_TOKENS, ALL_TOKENS), 2: (ALL_TOKENS, 0), 3: (ALL_TOKENS, 0)}
    return fixed.get(mode, (before, after))


def _attend(
    operands: tuple[Expr, Expr, Expr],
    bias: Expr | None,
    mask: Expr | None,
    key_counts: Expr | None,
    *,
    scale: float,
    layout: str,
    heads: tuple[int, int],
    mode: int = 0,
    band: tuple[int, int] = (ALL_TOKENS, ALL_TOKENS),
    inner_precise: int = 0,
) -> Expr:
    q, k, _ = head_dims(*operands, layout, heads[0])
    batch, rows, columns = same_dim(q[0], k[0], "query and key differ in their batch"), q[2], k[2]
    same_dim(q[1], heads[0], f"query has {q[1]} heads, but num_heads is {heads[0]}")
    same_dim(k[1], heads[1] or heads[0], f"key has {k[1]} heads, not {heads[1] or heads[0]}")
    if bias is not None:
        same_dtype(operands[0], bias)
        bias = _for_scores(bias, "pse_shift", batch, heads[0], rows, columns)

    seen: list[Expr] = []
    if mask is None:
        expect(mode == 0, f"sparse_mode {mode} needs atten_mask")
        band = ALL_TOKENS, ALL_TOKENS
    else:
        expect_dtype(mask, _MASK_TYPES, "a mask of bool, i8 or ui8")
        expect(2 <= mask.rank <= 4, f"atten_mask must have 2 to 4 dims, not {mask.rank}")
        if mode > 1:
            is_triangle = mask.dims == (*[1] * (mask.rank - 2), *_TRIANGLE)
            expect(is_triangle, f"sparse_mode {mode} needs a mask of {list(_TRIANGLE)}")
        else:
            mask = Unsqueeze(mask, axes=range(mask.rank - 2, 2)) if mask.rank < 4 else mask
            mask = _for_scores(mask, "atten_mask", batch, 1, rows, columns)
            seen.append(~cast(mask, DType.BOOL))

    positions, end = Range(0, columns, 1), columns
    if key_counts is not None:
        expect_dtype(key_counts, INTEGERS, "lengths as integers")
        fits = not (differ(key_counts.size, 1) and differ(key_counts.size, batch))
        expect(fits, f"it takes 1 or {batch} lengths, not {key_counts.size}")
        end = reshaped(cast(key_counts, positions.dtype), [key_counts.size, 1, 1, 1])
        seen.append(positions < end)
    (before, after), ahead = band, positions - Unsqueeze(Range(0, rows, 1), axes=[1])
    if mode > 2:  # The diagonal ends at the last key.
        ahead = ahead - (end - rows)
    seen += [ahead >= -before] * (before < _LONGEST) + [ahead <= after] * (after < _LONGEST)

    return Attention(
        *operands,
        reduce(LogicalAnd, seen) if seen else None,
        bias,
        scale=scale,
        layout=layout,
        heads=heads[0] if layout == "BSH" else 0,
        zeroes_hidden_rows=inner_precise > 1 or mode > 1,
    )


def _by_batch(mask: Expr | None) -> Expr | None:
    """For one query, the first of a mask's two dims is the batch."""
    return Unsqueeze(mask, axes=[1]) if mask is not None and mask.rank == 2 else mask


@composite(outputs="attention_out")
def PromptFlashAttention(
    query: Expr,
    key: Expr,
    value: Expr,
    pse_shift: Expr | None = None,
    atten_mask: Expr | None = None,
    actual_seq_lengths: Expr | None = None,
    actual_seq_lengths_kv: Expr | None = None,
    deq_scale1: Expr | None = None,
    quant_scale1: Expr | None = None,
    deq_scale2: Expr | None = None,
    quant_scale2: Expr | None = None,
    quant_offset2: Expr | None = None,
    *,
    num_heads: int,
    scale_value: float = 1.0,
    pre_tokens: int = 214748647,
    next_tokens: int = 0,
    input_layout: AttentionLayout = "BSH",
    num_key_value_heads: int = 0,
    sparse_mode: SparseMode = 0,
    inner_precise: InnerPrecise = 1,
) -> Expr:
    """`Attention` with the bias `pse_shift`, in which a 1 in `atten_mask` hides a key.

    With a mask, `sparse_mode` 0 also hides what is outside the band of `pre_tokens` and
    `next_tokens`, and 1 has no band. 2 is causal from the top left, 3 from the bottom right, and 4
    is the band from there. These three take their mask to be the upper triangle of 2048 by 2048.
    From `inner_precise` 2 on, a query that sees no key gives zeros.
    """
    _refuse_other_inputs(locals(), key_counts="actual_seq_lengths_kv")
    return _attend(
        (query, key, value),
        pse_shift,
        atten_mask,
        actual_seq_lengths_kv,
        scale=scale_value,
        layout=input_layout,
        heads=(num_heads, num_key_value_heads),
        mode=sparse_mode,
        band=_band(sparse_mode, pre_tokens, next_tokens),
        inner_precise=inner_precise,
    )


@composite(outputs="attention_out")
def IncreFlashAttention(
    query: Expr,
    key0: Expr,
    value0: Expr,
    pse_shift: Expr | None = None,
    atten_mask: Expr | None = None,
    actual_seq_lengths: Expr | None = None,
    dequant_scale1: Expr | None = None,
    quant_scale1: Expr | None = None,
    dequant_scale2: Expr | None = None,
    quant_scale2: Expr | None = None,
    quant_offset2: Expr | None = None,
    antiquant_scale: Expr | None = None,
    antiquant_offset: Expr | None = None,
    block_table: Expr | None = None,
    kv_padding_size: Expr | None = None,
    *,
    num_heads: int,
    scale_value: float = 1.0,
    input_layout: Literal["BNSD", "BSND", "BSH"] = "BSH",
    num_key_value_heads: int = 0,
    block_size: int = 0,
    inner_precise: Literal[0, 1] = 1,
) -> Expr:
    """`PromptFlashAttention` for one query, with no band. `actual_seq_lengths` counts the keys."""
    _refuse_other_inputs(locals(), key_counts="actual_seq_lengths")
    length = head_dims(query, key0, value0, input_layout, num_heads)[0][2]
    same_dim(length, 1, f"it takes one query, not {length}")
    return _attend(
        (query, key0, value0),
        pse_shift,
        _by_batch(atten_mask),
        actual_seq_lengths,
        scale=scale_value,
        layout=input_layout,
        heads=(num_heads, num_key_value_heads),
    )


@composite(outputs="attention_out softmax_lse")
def FusedInferAttentionScore(
    query: Expr,
    key0: Expr,
    value0: Expr,
    pse_shift: Expr | None = None,
    atten_mask: Expr | None = None,
    actual_seq_lengths: Expr | None = None,
    actual_seq_lengths_kv: Expr | None = None,
    dequant_scale1: Expr | None = None,
    quant_scale1: Expr | None = None,
    dequant_scale2: Expr | None = None,
    quant_scale2: Expr | None = None,
    quant_offset2: Expr | None = None,
    antiquant_scale: Expr | None = None,
    antiquant_offset: Expr | None = None,
    block_table: Expr | None = None,
    query_padding_size: Expr | None = None,
    kv_padding_size: Expr | None = None,
    key_antiquant_scale: Expr | None = None,
    key_antiquant_offset: Expr | None = None,
    value_antiquant_scale: Expr | None = None,
    value_antiquant_offset: Expr | None = None,
    key_shared_prefix: Expr | None = None,
    value_shared_prefix: Expr | None = None,
    actual_shared_prefix_len: Expr | None = None,
    query_rope: Expr | None = None,
    key_rope: Expr | None = None,
    key_rope_antiquant_scale: Expr | None = None,
    dequant_scale_query: Expr | None = None,
    learnable_sink: Expr | None = None,
    q_start_idx: Expr | None = None,
    kv_start_idx: Expr | None = None,
    *,
    num_heads: int,
    scale: float = 1.0,
    pre_tokens: int = ALL_TOKENS,
    next_tokens: int = ALL_TOKENS,
    input_layout: AttentionLayout = "BSH",
    num_key_value_heads: int = 0,
    sparse_mode: SparseMode = 0,
    inner_precise: InnerPrecise = 1,
    block_size: int = 0,
    antiquant_mode: Literal[0] = 0,
    softmax_lse_flag: Literal[False] = False,
    key_antiquant_mode: Literal[0] = 0,
    value_antiquant_mode: Literal[0] = 0,
    query_quant_mode: Literal[0] = 0,
    pse_type: Literal[0] = 0,
    out_dtype: Literal[0] = 0,
) -> Sequence[Expr]:
    """`IncreFlashAttention` for one query, else `PromptFlashAttention`. `softmax_lse` is empty."""
    _refuse_other_inputs(locals(), key_counts="actual_seq_lengths_kv")
    length = head_dims(query, key0, value0, input_layout, num_heads)[0][2]
    band = _band(sparse_mode, pre_tokens, next_tokens)
    if sparse_mode != 3 and min(band) < _LONGEST and static([length]) == (1,):
        # Releases differ on one query, but for the band that ends at the last key.
        expect(sparse_mode == 0, f"it is not defined for one query with sparse_mode {sparse_mode}")
        band = ALL_TOKENS, ALL_TOKENS
    y = _attend(
        (query, key0, value0),
        pse_shift,
        _by_batch(atten_mask) if length == 1 and sparse_mode < 2 else atten_mask,
        actual_seq_lengths_kv,
        scale=scale,
        layout=input_layout,
        heads=(num_heads, num_key_value_heads),
        mode=sparse_mode,
        band=band,
        inner_precise=inner_precise,
    )
    return y, constant([], DType.FLOAT)
