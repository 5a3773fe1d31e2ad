"""Attention as ONNX's own op."""

from .....dialects.definitions import Expr
from .....dialects.ops.attention import head_dims
from ..emitter import Emitter, exports, require


@exports("Attention")
def _attention(
    out: Emitter,
    query: Expr,
    key: Expr,
    value: Expr,
    mask: Expr | None = None,
    bias: Expr | None = None,
    *,
    scale: float,
    layout: str,
    heads: int,
    is_causal: bool,
    zeroes_hidden_rows: bool,
) -> Expr:
    """It is for what was read from one: runtimes broadcast less than the definition does."""
    added = [x for x in (mask, bias) if x is not None]
    require(out.opset >= 23 and layout in ("BNSD", "BSH") and len(added) <= zeroes_hidden_rows)
    q, k, _ = head_dims(query, key, value, layout, heads)
    require((q[0] == 1) == (k[0] == 1) and (bias is None or bias.dtype is query.dtype))
    require(all(x.rank > 1 and (x.dims[-1] != 1 or k[2] == 1) for x in added))
    how = {"q_num_heads": heads, "kv_num_heads": k[1]} if layout == "BSH" else {}
    return out.node(
        "Attention", query, key, value, *added, scale=scale, is_causal=int(is_causal), **how
    )
