"""Ops that read the elements at given positions."""

from __future__ import annotations

from typing import Literal

from ..definitions import Dim, Expr, Facts, Indexing, Integers, Trait, composite, expect, primitive
from ..definitions.dims import at_least, differ
from ..definitions.facts import (
    Dims,
    axis_in,
    expect_rank,
    positions,
    same_dim,
    static,
    unknown_dims,
)
from ..dtypes import DType
from .elementwise import ZerosLike, cast
from .logic import Equal, SelectV2
from .products import along_axis
from .shapes import BroadcastTo, Range, Unsqueeze, reshaped


@primitive(Trait.MOVES_DATA, indexes=Indexing.ONE_AXIS)
def GatherV2(
    x: Expr,
    indices: Integers,
    axis: Integers,
    *,
    batch_dims: int = 0,
    is_preprocessed: bool = False,
    negative_index_support: bool = False,
) -> Facts:
    """The slices of `x` along an axis. The first `batch_dims` axes of both go together."""
    batch = batch_dims + indices.rank if batch_dims < 0 else batch_dims
    if not axis.is_constant:
        return Facts(x.dtype, unknown_dims(x.rank + indices.rank - batch - 1))
    at = x.axis(axis.number())
    expect(0 <= batch <= min(at, indices.rank), f"batch_dims {batch_dims} does not fit axis {at}")
    for own, other in zip(x.dims[:batch], indices.dims, strict=False):
        same_dim(own, other, f"the batch dims {own} and {other} differ")
    facts = x.with_shape([*x.dims[:at], *indices.dims[batch:], *x.dims[at + 1 :]])
    if x.elements is None or not indices.is_constant or batch:
        return facts
    (length,), end = static([x.dims[at]]), at + indices.rank
    lowest = -length if negative_index_support else 0
    for index in indices.numbers():
        expect(lowest <= index < length, f"index {index} is outside a dim of {length}")
    return facts.with_elements(
        x.element_at([*p[:at], indices.element_at(p[at:end]) % length, *p[end:]])
        for p in positions(facts.dims)
    )


@composite(Trait.MOVES_DATA, indexes=Indexing.ONE_AXIS)
def GatherV2D(x: Expr, indices: Integers, *, axis: int) -> Expr:
    return GatherV2(x, indices, axis)


@composite(Trait.MOVES_DATA, indexes=Indexing.ONE_AXIS)
def Gather(
    x: Expr,
    indices: Integers,
    *,
    validate_indices: bool = True,
    batch_dims: int = 0,
    is_preprocessed: bool = False,
    negative_index_support: bool = False,
) -> Expr:
    """Along the first axis behind the batch dims. Indices are always validated."""
    axis = batch_dims + indices.rank if batch_dims < 0 else batch_dims
    return GatherV2(
        x, indices, axis, batch_dims=batch_dims, negative_index_support=negative_index_support
    )


def slices_shape(x: Expr, indices: Expr) -> Dims:
    """The shape of the slices of `x` at the positions that the last axis of `indices` holds."""
    expect(indices.rank > 0, "indices must not be a scalar")
    (depth,) = static(indices.dims[-1:])
    expect(depth <= x.rank, f"positions of {depth} indices do not fit {x.rank} dims")
    return (*indices.dims[:-1], *x.dims[depth:])


@primitive(Trait.MOVES_DATA, indexes=Indexing.LEADING_AXES, idle={"batch_dims": [0]})
def GatherNd(x: Expr, indices: Integers, *, negative_index_support: bool = False) -> Facts:
    """The last axis of `indices` holds a position in the first axes of `x`."""
    return Facts(x.dtype, slices_shape(x, indices))


def expect_index_for_each(x: Expr, indices: Expr, axis: int) -> None:
    """Each index stands for its own position, but for one axis."""
    at, dims = x.axis(axis), expect_rank(indices, x.rank, "the indices")
    fits = not any(at_least(dims[a], x.dims[a] + 1) for a in range(x.rank) if a != at)
    expect(fits, f"indices of {list(dims)} reach outside {list(x.dims)}")


@primitive(Trait.MOVES_DATA, indexes=Indexing.ONE_AXIS)
def GatherElements(x: Expr, index: Integers, *, dim: int = 0) -> Facts:
    """`y[i, j] = x[index[i, j], j]` for `dim` 0. Negative indices count from the end."""
    if x.shape is not None:
        expect_index_for_each(x, index, dim)
    return x.with_shape(index.shape)


def counting(length: Dim, axis: int = 0, rank: int = 1) -> Expr:
    """0, 1, 2 and so on as i64, in the shape that broadcasts along an axis."""
    return along_axis(Range(0, length, 1), axis, rank)


@composite
def OneHot(
    x: Integers, depth: Integers, on_value: Expr, off_value: Expr, *, axis: int = -1
) -> Expr:
    """An index outside the new axis, even a negative one, turns nothing on."""
    expect(not differ(depth.size, 1), "depth must be one number")
    expect(not at_least(-1, depth.values()[0]), "depth must not be negative")
    at, classes = axis_in(x.rank + 1, axis), Range(0, cast(reshaped(depth, []), DType.INT64), 1)
    is_on = Equal(Unsqueeze(cast(x, DType.INT64), axes=[at]), along_axis(classes, at, x.rank + 1))
    return SelectV2(is_on, reshaped(on_value, []), reshaped(off_value, []))


@composite
def OneHotD(x: Integers, on_value: Expr, off_value: Expr, *, depth: int, axis: int = -1) -> Expr:
    return OneHot(x, depth, on_value, off_value, axis=axis)


@composite(Trait.MOVES_DATA)
def ReverseSequence(x: Expr, seq_lengths: Integers, *, seq_dim: int, batch_dim: int = 0) -> Expr:
    """Reverses the first so many elements of each sequence."""
    along, across = x.axis(seq_dim), x.axis(batch_dim)
    expect(along != across, "seq_dim and batch_dim must differ")
    (count,), batch = expect_rank(seq_lengths, 1, "seq_lengths"), x.dims[across]
    same_dim(count, batch, f"{count} lengths do not fit a batch of {batch}")
    lengths = along_axis(cast(seq_lengths, DType.INT64), across, x.rank)
    steps = counting(x.dims[along], along, x.rank)
    sources = SelectV2(steps < lengths, lengths - 1 - steps, steps)
    return GatherElements(x, BroadcastTo(sources, x.dims), dim=along)


def _diagonals(x: Expr) -> Expr:
    """For each element of a matrix, how far it lies to the right of the main diagonal."""
    expect(x.rank > 1, f"x must have at least 2 dims, not {x.rank}")
    return counting(x.dims[-1]) - counting(x.dims[-2], 0, 2)


@composite(Trait.MOVES_DATA)
def Tril(x: Expr, *, diagonal: int = 0) -> Expr:
    """Zeros above a diagonal of each matrix."""
    return SelectV2(_diagonals(x) <= diagonal, x, ZerosLike(x))


@composite(Trait.MOVES_DATA)
def Triu(x: Expr, *, diagonal: int = 0) -> Expr:
    """Zeros below a diagonal of each matrix."""
    return SelectV2(_diagonals(x) >= diagonal, x, ZerosLike(x))


@composite(Trait.MOVES_DATA)
def Trilu(x: Expr, k: Integers | None = None, *, upper: Literal[0, 1] = 0) -> Expr:
    """Triu or Tril, with the diagonal as an input."""
    offsets = _diagonals(x) if k is None else _diagonals(x) - cast(reshaped(k, []), DType.INT64)
    return SelectV2(offsets >= 0 if upper else offsets <= 0, x, ZerosLike(x))
