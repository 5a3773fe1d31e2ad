"""Rotary position embeddings: pairs of elements on the last axis turn by an angle each."""

from __future__ import annotations

from typing import Literal

from ..definitions import Expr, Facts, composite, expect
from ..definitions.dims import differ
from ..definitions.facts import expect_dtype, same_dim, same_dtype, same_shape
from ..dtypes import ALL_FLOATS, UP_TO_F32
from .joins import ConcatD, Pack, SplitD
from .shapes import reshaped
from .slices import sliced

HALVES, INTERLEAVED, QUARTERS, INTERLEAVED_TO_HALVES = range(4)
"""The modes of RotaryPositionEmbedding."""


def _evens_and_odds(x: Expr) -> tuple[Expr, Expr]:
    return sliced(x, -1, 0, stride=2), sliced(x, -1, 1, stride=2)


def _quarter_turn(x: Expr, mode: int) -> Expr:
    """Each pair (a, b) becomes (-b, a)."""
    if mode == INTERLEAVED:
        a, b = _evens_and_odds(x)
        return reshaped(Pack(-b, a, axis=-1), x.dims)
    parts = SplitD(x, split_dim=-1, num_split=4 if mode == QUARTERS else 2)
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return ConcatD(*[each for a, b in pairs for each in (-b, a)], concat_dim=-1)


def _like_x(x: Expr, cos: Expr, sin: Expr, rotate: Expr | None = None, *, mode: int = 0) -> Facts:
    """The tables broadcast to `x`, but not `x` to them."""
    expect_dtype(x, ALL_FLOATS, "floats")
    dtype, table = same_dtype(x, cos, sin), same_shape(cos, sin)
    if x.shape is not None and table is not None:
        complaint = f"tables of {list(table)} do not fit {list(x.shape)}"
        expect(len(table) == x.rank > 0, complaint)
        pairs = zip(table, x.dims, strict=True)
        expect(not any(differ(own, 1) and differ(own, dim) for own, dim in pairs), complaint)
        size, parts = same_dim(x.dims[-1], table[-1], complaint), 4 if mode == QUARTERS else 2
        expect(not differ(size % parts, 0), f"a last dim of {size} has no {parts} equal parts")
    return Facts(dtype, x.shape, x.layout)


@composite(types=_like_x, element_types=UP_TO_F32)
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


@composite(element_types=UP_TO_F32)
def RotaryMul(x: Expr, r1: Expr, r2: Expr) -> Expr:
    """`r1` is the cosine and `r2` the sine. It pairs the two halves of the last axis."""
    return RotaryPositionEmbedding(x, r1, r2)
