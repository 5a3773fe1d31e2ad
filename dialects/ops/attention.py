"""Attention in one canonical form, from which each chip's op and each file's is made."""

from __future__ import annotations

from typing import Literal

from ..definitions import Expr, Facts, composite, expect
from ..definitions.facts import Dims, expect_dtype, expect_rank, same_dim, same_dtype, static
from ..dtypes import ALL_FLOATS, DType
from .elementwise import cast
from .logic import SelectV2
from .normalizations import widened
from .products import BatchMatMul
from .reductions import ReduceAny, SoftmaxV2
from .shapes import BroadcastTo, Range, Unsqueeze, reshaped, transposed

AttentionLayout = Literal["BNSD", "BSND", "BNSD_BSND", "BSH"]
"""Batch, heads (N), sequence and head size (D). H is N*D. After `_` comes the result's layout."""

SWAP_HEADS = (0, 2, 1, 3)
"""Leads from BSND to BNSD, and back."""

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
    batch, length, size = q[0], q[2], v[3]
    dims = {"BNSD": (batch, count, length, size), "BSH": (batch, length, count * size)}
    return Facts(same_dtype(query, key, value), dims.get(layout, (batch, length, count, size)))


def _heads_first(x: Expr, dims: Dims, layout: str) -> Expr:
    batch, heads, length, size = dims
    if layout.startswith("BNSD"):
        return x
    return transposed(reshaped(x, [batch, length, heads, size]), SWAP_HEADS)


def _for_each_head(x: Expr, count: int) -> Expr:
    batch, groups, length, size = x.dims
    if groups in (1, count):
        return x
    repeated = BroadcastTo(Unsqueeze(x, axes=[2]), [batch, groups, count // groups, length, size])
    return reshaped(repeated, [batch, count, length, size])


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
    broadcast to (batch, heads, queries, keys). A query sees the keys at which `mask` is true, and
    with `is_causal` none behind its own index. One that sees no key gives the mean of the values,
    or zeros with `zeroes_hidden_rows`. It is no op of GE's: `ge-legalize` makes the chip's of it.
    """
    dims = head_dims(query, key, value, layout, heads)
    q, k, v = (
        _heads_first(widened(x), own, layout)
        for x, own in zip((query, key, value), dims, strict=True)
    )
    if k.dims[1] != q.dims[1]:
        k, v = (_for_each_head(x, *static([q.dims[1]])) for x in (k, v))
    scores = BatchMatMul(q, k, adj_x2=True) * scale
    if bias is not None:
        scores = scores + cast(bias, scores.dtype)
    if is_causal:
        rows, columns = (Range(0, x.dims[2], 1) for x in (q, k))
        seen = columns <= Unsqueeze(rows, axes=[1])
        mask = seen if mask is None else mask & seen
    weights = SoftmaxV2(scores if mask is None else SelectV2(mask, scores, _LOWEST))
    if zeroes_hidden_rows and mask is not None:
        weights = SelectV2(ReduceAny(mask, [-1], keep_dims=True), weights, 0)
    y = cast(weights @ v, query.dtype)
    if layout == "BNSD":
        return y
    y = transposed(y, SWAP_HEADS)
    return reshaped(y, [*y.dims[:2], y.dims[2] * y.dims[3]]) if layout == "BSH" else y
