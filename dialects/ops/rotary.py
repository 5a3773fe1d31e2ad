"""Rotary position embeddings: pairs of elements on the last axis turn by an angle each."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from ..definitions import Dim, Expr, Facts, Integers, composite, constant, expect
from ..definitions.dims import differ
from ..definitions.facts import expect_dtype, same_dim, same_dtype, same_shape, static
from ..dtypes import ALL_FLOATS
from .indexing import GatherV2
from .joins import ConcatD, Pack, SplitD, SplitV
from .shapes import Reshape, Shape, Unsqueeze
from .slices import sliced

HALVES, INTERLEAVED, QUARTERS, INTERLEAVED_TO_HALVES = range(4)
"""The modes of RotaryPositionEmbedding."""


def _evens_and_odds(x: Expr) -> tuple[Expr, Expr]:
    return sliced(x, -1, 0, stride=2), sliced(x, -1, 1, stride=2)


def paired(a: Expr, b: Expr, mode: int) -> Expr:
    """The tensor whose pairs are (a, b)."""
    if mode != INTERLEAVED:
        return ConcatD(a, b, concat_dim=-1)
    return Reshape(Pack(a, b, axis=-1), [*[0] * (a.rank - 1), 2 * a.dims[-1]])


def _pairs(x: Expr, mode: int) -> tuple[Expr, ...]:
    return _evens_and_odds(x) if mode == INTERLEAVED else SplitD(x, split_dim=-1, num_split=2)


def _quarter_turn(x: Expr, mode: int) -> Expr:
    """Each pair (a, b) becomes (-b, a)."""
    if mode == QUARTERS:
        a, b, c, d = SplitD(x, split_dim=-1, num_split=4)
        return ConcatD(-b, a, -d, c, concat_dim=-1)
    a, b = _pairs(x, mode)
    return paired(-b, a, mode)


def _may_broadcast(own: Dim, dim: Dim) -> bool:
    return not (differ(own, 1) and differ(own, dim))


def _like_x(x: Expr, cos: Expr, sin: Expr, rotate: Expr | None = None, *, mode: int = 0) -> Facts:
    """The tables broadcast to `x`, but not `x` to them."""
    expect_dtype(x, ALL_FLOATS, "floats")
    dtype, table = same_dtype(x, cos, sin), same_shape(cos, sin)
    if x.shape is not None and table is not None:
        complaint = f"tables of {list(table)} do not fit {list(x.shape)}"
        expect(len(table) == x.rank > 0, complaint)
        expect(all(map(_may_broadcast, table, x.dims)), complaint)
        size, parts = same_dim(x.dims[-1], table[-1], complaint), 4 if mode == QUARTERS else 2
        expect(not differ(size % parts, 0), f"a last dim of {size} has no {parts} equal parts")
    return Facts(dtype, x.shape, x.layout)


@composite(types=_like_x)
def RotaryPositionEmbedding(
    x: Expr, cos: Expr, sin: Expr, rotate: Expr | None = None, *, mode: Literal[0, 1, 2, 3] = 0
) -> Expr:
    """`x * cos + turned * sin`, where each pair (a, b) of `x` is (-b, a) in `turned`.

    Mode 0 pairs the two halves, 1 neighbours, and 2 the quarters of each half. Mode 3 sorts
    neighbours into halves first. With the matrix `rotate`, `turned` is `x @ rotate`.
    """
    if mode == INTERLEAVED_TO_HALVES:
        expect(rotate is None, "mode 3 takes no matrix")
        x = ConcatD(*_evens_and_odds(x), concat_dim=-1)
    return x * cos + (_quarter_turn(x, mode) if rotate is None else x @ rotate) * sin


@composite
def RotaryMul(x: Expr, r1: Expr, r2: Expr) -> Expr:
    """`r1` is the cosine and `r2` the sine. It pairs the two halves of the last axis."""
    return RotaryPositionEmbedding(x, r1, r2)


Rotation = Callable[[Expr, Expr, Expr, int], Expr]
"""From x, the cosine and the sine of each pair, and the mode."""


def turned_pairs(a: Expr, b: Expr, cos: Expr, sin: Expr) -> tuple[Expr, Expr]:
    return a * cos - b * sin, b * cos + a * sin


def _by_pairs(x: Expr, cos: Expr, sin: Expr, mode: int) -> Expr:
    a, b = _pairs(x, mode)
    return paired(*turned_pairs(a, b, cos, sin), mode)


def partly_rotated(x: Expr, cos: Expr, sin: Expr, mode: int, rotation: Rotation) -> Expr:
    """The elements for which the tables have no column stay as they are."""
    size, turned = static([x.dims[-1], 2 * cos.dims[-1]])
    if size == turned:
        return rotation(x, cos, sin, mode)
    front, rest = SplitV(x, [turned, size - turned], constant(-1, "i32"), num_split=2)
    return ConcatD(rotation(front, cos, sin, mode), rest, concat_dim=-1)


def rotated_heads(
    x: Expr, cos: Expr, sin: Expr, ids: Expr | None, mode: int, heads: int, rotation: Rotation
) -> Expr:
    """RotaryEmbedding, around any way to rotate."""
    if ids is not None:
        cos, sin = (GatherV2(table, ids, 0, negative_index_support=True) for table in (cos, sin))
    cos, sin = (Unsqueeze(table, axes=[1 if x.rank == 4 else 2]) for table in (cos, sin))
    if x.rank == 4:
        return partly_rotated(x, cos, sin, mode, rotation)
    by_head = Reshape(x, [0, 0, heads, x.dims[2] // heads])
    return Reshape(partly_rotated(by_head, cos, sin, mode, rotation), [0, 0, x.dims[2]])


def _embedding_type(
    x: Expr, cos: Expr, sin: Expr, position_ids: Expr | None = None, *, heads: int, **others: object
) -> Facts:
    expect_dtype(x, ALL_FLOATS, "floats")
    same_shape(cos, sin)
    expect(x.rank in (3, 4), f"x must have 3 or 4 dims, not {x.rank}")
    expect(cos.rank > 0, "its tables are scalars")
    (width, pairs), count = static([x.dims[-1], cos.dims[-1]]), heads if x.rank == 3 else 1
    expect(count > 0 and width % count == 0, f"{width} elements do not make {heads} heads")
    expect(0 < 2 * pairs <= width // count, f"a head of {width // count} has no {pairs} pairs")
    rows = cos.dims[:-1] if position_ids is None else (*position_ids.dims, *cos.dims[1:-1])
    wanted = x.dims[0], x.dims[-2]
    fits = len(rows) == 2 and all(map(_may_broadcast, rows, wanted))
    expect(fits, f"the angles of {list(rows)} positions do not fit {list(wanted)}")
    return Facts(same_dtype(x, cos, sin), x.dims, x.layout)


@composite(types=_embedding_type)
def RotaryEmbedding(
    x: Expr,
    cos: Expr,
    sin: Expr,
    position_ids: Integers | None = None,
    *,
    interleaved: bool = False,
    heads: int = 0,
) -> Expr:
    """ONNX's op, and none of GE's: `fuse-rotary` makes the chip's of it.

    `x` is BNSD, or BSH with so many `heads`. The tables have a column for each pair that turns, and
    a row for each sample and position, unless `position_ids` picks those.
    """
    mode = INTERLEAVED if interleaved else HALVES
    y = rotated_heads(x, cos, sin, position_ids, mode, heads, _by_pairs)
    # Products do not show that the tables are no larger than x.
    return y if y.dims == x.dims else Reshape(y, Shape(x), allowzero=1)
