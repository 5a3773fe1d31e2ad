"""ONNX's Attention. With a soft cap, a window or lengths, it is read as its function instead."""

import math
from collections.abc import Sequence
from operator import ne

from ....dialects import ops
from ....dialects.definitions import Expr, constant, expect
from ....dialects.definitions.dims import differ
from ....dialects.definitions.facts import static
from ....dialects.dtypes import DType
from ....dialects.frameworks.onnx_conventions import ONNX_BY_DTYPE
from ....dialects.ops.attention import (
    SWAP_HEADS,
    dim_vector,
    head_dims,
    heads_first,
    with_causal_mask,
)
from .registry import ImportContext, imports


@imports("Attention")
def _attention(
    context: ImportContext,
    q: Expr,
    k: Expr,
    v: Expr,
    mask: Expr | None = None,
    past_key: Expr | None = None,
    past_value: Expr | None = None,
    *,
    is_causal: int = 0,
    q_num_heads: int = 0,
    kv_num_heads: int = 0,
    scale: float | None = None,
    softmax_precision: int | None = None,
) -> Sequence[Expr]:
    layout, heads = ("BSH", q_num_heads) if q.rank == 3 else ("BNSD", 0)
    dims = head_dims(q, k, v, layout, heads)
    expect(layout == "BNSD" or dims[1][1] == kv_num_heads, "its heads differ in size")
    expect(softmax_precision != ONNX_BY_DTYPE[DType.DOUBLE], "its Softmax is in f64")
    expect((past_key is None) == (past_value is None), "it has half a cache")
    present = [heads_first(x, own, layout) for x, own in zip((k, v), dims[1:], strict=True)]
    is_joined = layout == "BSH" and past_key is not None
    if past_key is not None and past_value is not None:
        pairs = zip((past_key, past_value), present, strict=True)
        k, v = present = [ops.ConcatD(*pair, concat_dim=2) for pair in pairs]
        q, layout, heads = heads_first(q, dims[0], layout), "BNSD", 0

    may_be_short = ne if context.opset > 23 else differ
    if mask is not None and may_be_short(mask.dims[-1], present[0].dims[2]):
        mask = _hiding_the_rest(mask, dim_vector(k, layout.index("S")))
    is_boolean = mask is not None and mask.dtype is DType.BOOL
    mask, bias = (mask, None) if is_boolean else (None, mask)
    expect(bias is None or bias.dtype is q.dtype, "its mask is of another type")
    if is_causal and past_key is not None:
        mask, is_causal = with_causal_mask(mask, q, k, layout, dim_vector(past_key, 2)), 0
    y = ops.Attention(
        *(q, k, v, mask, bias),
        scale=1 / math.sqrt(*static([dims[0][3]])) if scale is None else scale,
        layout=layout,
        heads=heads,
        is_causal=bool(is_causal),
        zeroes_hidden_rows=mask is not None or bias is not None,
    )
    if is_joined:
        y = ops.Reshape(ops.Transpose(y, SWAP_HEADS), [0, 0, dims[0][1] * dims[2][3]])
    return y, *present


def _hiding_the_rest(mask: Expr, keys: Expr) -> Expr:
    """A mask may end before the last key."""
    none = constant([0] * (2 * mask.rank - 1), DType.INT32)
    amounts = ops.ConcatD(none, keys - dim_vector(mask, -1), concat_dim=0)
    fill = constant(False if mask.dtype is DType.BOOL else -math.inf, mask.dtype)
    return ops.PadV3(mask, amounts, fill)
