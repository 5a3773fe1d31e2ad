"""Rotary position embeddings."""

from ....dialects import ops
from ....dialects.definitions import Expr, expect
from .registry import ImportContext, imports


@imports("RotaryEmbedding")
def _rotary_embedding(
    context: ImportContext,
    x: Expr,
    cos: Expr,
    sin: Expr,
    position_ids: Expr | None = None,
    *,
    interleaved: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> Expr:
    heads = num_heads if x.rank == 3 else 0
    turned = rotary_embedding_dim or x.dims[-1] // (heads or 1)
    expect(2 * cos.dims[-1] == turned, "its tables are not known to have a column for each pair")
    return ops.RotaryEmbedding(
        x, cos, sin, position_ids, interleaved=bool(interleaved), heads=heads
    )
