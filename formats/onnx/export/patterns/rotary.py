"""Rotary position embeddings."""

from typing import cast

from .....dialects.definitions import Expr
from .....dialects.definitions.expressions import Result
from .....dialects.ops.rotary import HALVES, RotaryMul
from .....dialects.targets import Support
from ..emitter import Emitter, exports, require
from .fused_ops import fused


@exports("RotaryEmbedding")
def _rotary_embedding(
    out: Emitter,
    x: Expr,
    cos: Expr,
    sin: Expr,
    position_ids: Expr | None = None,
    *,
    interleaved: bool,
    heads: int,
) -> Expr:
    require(out.opset >= 23)
    turned, is_split = 2 * cos.dims[-1], x.rank == 4
    how = {"interleaved": int(interleaved)} | ({} if is_split else {"num_heads": heads})
    if turned * (1 if is_split else heads) != x.dims[-1]:
        how["rotary_embedding_dim"] = cast(int, turned)
    return out.node("RotaryEmbedding", x, cos, sin, position_ids, **how)


@exports("RotaryPositionEmbedding")
def _rotary_mul(
    out: Emitter, x: Expr, cos: Expr, sin: Expr, rotate: Expr | None = None, *, mode: int
) -> list[Expr]:
    """GE's parser has a plug-in only for RotaryMul, whose body is this op."""
    op = cast(Result, RotaryMul(x, cos, sin)).application
    require(mode == HALVES and rotate is None)
    require(out.target and out.target.supports(op) is Support.YES)
    return fused(out, "RotaryMul", [x, cos, sin], [x.dtype])
