"""Attention in one canonical form, from which each chip's op and each file's is made."""

from __future__ import annotations

import math
from typing import Literal

from ..definitions import Expr, Facts, composite, constant, expect
from ..definitions.facts import (
    Dims,
    broadcast_shape,
    expect_dtype,
    expect_rank,
    same_dim,
    same_dtype,
    static,
)
from ..dtypes import ALL_FLOATS, DType
from .elementwise import cast
from .indexing import GatherV2
from .logic import Equal, SelectV2
from .normalizations import widened
from .products import BatchMatMul
from .reductions import ReduceMax, SoftmaxV2
from .shapes import Range, Reshape, Shape, Squeeze, Unsqueeze, transposed

AttentionLayout = Literal["BNSD", "BSND", "BNSD_BSND", "BSH"]
"""Batch, heads (N), sequence and head size (D). H is N*D. After `_` comes the result's layout."""

SWAP_HEADS = (0, 2, 1, 3)
"""Leads from BSND to BNSD, and back."""

HIDING = 1e4
"""The least that a model's mask takes from a score to hide it."""
HIDDEN = -HIDING / 2
"""A score that is this low, or lower, has no weight."""

_LOWEST = -3.4028234663852886e38


def head_dims(query: Facts, key: Facts, value: Facts, layout: str, heads: int) -> list[Dims]:
    """The dims of the three as BNSD. Only BSH needs to be told the number of the query's heads."""
    operands = {"query": query, "key": key, "value": value}
    dims = [expect_rank(x, 3 if layout == "BSH" else 4, name) for name, x in operands.items()]
    if layout != "BSH":
        return [(b, s, n, d) for b, n, s, d in dims] if layout == "BSND" else dims
    width, key_width, value_width = static([each[2] for each in dims])
    expect(heads > 0 and width > 0 and width % heads == 0, f"{width} do not make {heads} heads")
    groups, rest = divmod(key_width, width // heads)
    expect(groups and not rest and value_width % groups == 0, "key and value have no whole heads")
    counts = heads, groups, groups
    return [(b, n, s, h // n) for (b, s, h), n in zip(dims, counts, strict=True)]


def _attention_type(
    query: Expr,
    key: Expr,
    value: Expr,
    mask: Expr | None = None,
    bias: Expr | None = None,
    *,
    layout: str,
    heads: int,
    **others: object,
) -> Facts:
    expect_dtype(query, ALL_FLOATS, "floats")
    expect(mask is None or mask.dtype is DType.BOOL, "its mask must be boolean")
    q, k, v = head_dims(query, key, value, layout, heads)
    same_dim(q[3], k[3], f"the heads of query and key have {q[3]} and {k[3]} elements")
    same_dim(k[2], v[2], f"there are {k[2]} keys and {v[2]} values")
    count, groups = q[1], same_dim(k[1], v[1], "key and value differ in their heads")
    if isinstance(count, int) and isinstance(groups, int):
        expect(groups and count % groups == 0, f"{count} heads do not make {groups} groups")
    added = [x.dims for x in (mask, bias) if x is not None]
    expect(all(len(dims) <= 4 for dims in added), "its mask and its bias have at most 4 dims")
    scores = broadcast_shape((*q[:3], k[2]), (k[0], 1, 1, 1), (v[0], 1, 1, 1), *added)
    assert scores is not None
    (batch, _, length, _), size = scores, v[3]
    same_dim(scores[1], count, f"its mask or its bias is not for {count} heads")
    dims = {"BNSD": (batch, count, length, size), "BSH": (batch, length, count * size)}
    return Facts(same_dtype(query, key, value), dims.get(layout, (batch, length, count, size)))


def dim_vector(x: Expr, axis: int) -> Expr:
    """One dim of `x`, as a vector of one i32."""
    dim = x.dims[axis]
    return (
        constant([dim], DType.INT32)
        if isinstance(dim, int)
        else GatherV2(Shape(x), [x.axis(axis)], 0)
    )


def length_of(x: Expr, layout: str) -> Expr:
    """The number of queries or keys, as a vector of one."""
    return dim_vector(x, layout.index("S"))


def with_causal_mask(
    mask: Expr | None, query: Expr, key: Expr, layout: str, cached: Expr | None = None
) -> Expr:
    """Every query sees the first `cached` keys, and the diagonal begins behind them."""
    rows, columns = (Range(0, Squeeze(length_of(x, layout), axis=[0]), 1) for x in (query, key))
    seen = columns <= Unsqueeze(rows if cached is None else rows + cached, axes=[1])
    return seen if mask is None else mask & seen


def heads_first(x: Expr, dims: Dims, layout: str) -> Expr:
    if layout == "BSH":
        x = Reshape(x, [0, 0, dims[1], dims[3]])
    return x if layout.startswith("BNSD") else transposed(x, SWAP_HEADS)


def _for_each_head(x: Expr, query: Expr) -> Expr:
    groups, heads = x.dims[1], query.dims[1]
    if groups in (1, heads):
        return x
    if isinstance(groups, int) and isinstance(heads, int):
        return GatherV2(x, [head * groups // heads for head in range(heads)], 1)
    count = Squeeze(dim_vector(query, 1), axis=[0])
    return GatherV2(x, Range(0, count, 1) * dim_vector(x, 1) // count, 1)


@composite(types=_attention_type)
def Attention(
    query: Expr,
    key: Expr,
    value: Expr,
    mask: Expr | None = None,
    bias: Expr | None = None,
    *,
    scale: float,
    layout: AttentionLayout = "BNSD",
    heads: int = 0,
    is_causal: bool = False,
    zeroes_hidden_rows: bool = False,
) -> Expr:
    """`Softmax(query @ keyᵀ * scale + bias) @ value`, computed in at least f32.

    Neighbouring heads share a head of `key` and `value` if those have fewer. `mask` and `bias`
    broadcast with (batch, heads, queries, keys). A query sees the keys at which `mask` is true, and
    with `is_causal` none behind its own index. One that sees no key gives the mean of the values,
    or zeros with `zeroes_hidden_rows`, for which a bias of -inf hides too. It is no op of GE's:
    `ge-legalize` makes the chip's op of it, and else a GE file gets its body.
    """
    dims = head_dims(query, key, value, layout, heads)
    q, k, v = (
        heads_first(widened(x), own, layout)
        for x, own in zip((query, key, value), dims, strict=True)
    )
    k, v = (_for_each_head(x, q) for x in (k, v))
    scores = BatchMatMul(q, k, adj_x2=True) * scale
    if bias is not None:
        scores = scores + cast(bias, scores.dtype)
    if is_causal:
        mask = with_causal_mask(mask, query, key, layout)
    if mask is not None:
        scores = SelectV2(mask, scores, -math.inf if zeroes_hidden_rows else _LOWEST)
    weights = SoftmaxV2(scores)
    if zeroes_hidden_rows and (mask is not None or bias is not None):
        is_hidden = Equal(ReduceMax(scores, [-1], keep_dims=True), -math.inf)
        weights = SelectV2(is_hidden, 0, weights)
    y = cast(weights @ v, query.dtype)
    if layout == "BNSD":
        return y
    y = transposed(y, SWAP_HEADS)
    return Reshape(y, [0, 0, y.dims[2] * y.dims[3]]) if layout == "BSH" else y
