"""Lowerings of the primitives that read or write the elements at given positions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ....dialects import ops
from ....dialects.definitions import expect
from .. import scalars
from ..expressions import lowers
from ..positions import Position, checked, for_each_position, read, tabulate, with_index, write
from ..scalars import I64, Scalar, compare, where
from ..values import Lowered, Stored, stored


def _index(given: Scalar, length: int, may_be_negative: bool = False) -> Scalar:
    expect(length, "every index is outside a dim of 0")
    index = scalars.cast(given, I64)
    if may_be_negative:
        index = where(compare("lt", index, 0), index + length, index)
    return checked(index, length)


@lowers(ops.GatherV2)
def gather(
    x: Lowered,
    indices: Lowered,
    axis: Lowered,
    *,
    batch_dims: int,
    negative_index_support: bool,
    result: Lowered,
    **_: Any,
) -> Lowered:
    source, table = stored(x), stored(indices)
    first, batch = int(axis.number()) % x.rank, batch_dims + indices.rank * (batch_dims < 0)
    end = first + indices.rank - batch

    def element_at(at: list[Scalar]) -> Scalar:
        given = read(table, [*at[:batch], *at[first:end]])
        index = _index(given, x.shape[first], negative_index_support)
        return read(source, [*at[:first], index, *at[end:]])

    return tabulate(result.shape, x.dtype, element_at)


def _slice_at(x: Lowered, table: Stored, at: Position, may_be_negative: bool = False) -> Position:
    """The first axes of `at` pick a row of indices, and the others an element of that slice."""
    row, within = at[: table.rank - 1], at[table.rank - 1 :]
    lengths = enumerate(x.shape[: table.shape[-1]])
    first = [_index(read(table, [*row, axis]), dim, may_be_negative) for axis, dim in lengths]
    return [*first, *within]


def _element_at(x: Lowered, table: Stored, axis: int, at: Position) -> Position:
    return with_index(at, axis, _index(read(table, at), x.shape[axis], may_be_negative=True))


@lowers(ops.GatherNd)
def gather_slices(
    x: Lowered, indices: Lowered, *, negative_index_support: bool, result: Lowered
) -> Lowered:
    source, table = stored(x), stored(indices)
    return tabulate(
        result.shape,
        x.dtype,
        lambda at: read(source, _slice_at(x, table, at, negative_index_support)),
    )


@lowers(ops.GatherElements)
def gather_elements(x: Lowered, index: Lowered, *, dim: int) -> Lowered:
    source, table = stored(x), stored(index)
    return tabulate(index.shape, x.dtype, lambda at: read(source, _element_at(x, table, dim, at)))


_COMBINATIONS: dict[str, Callable[[Scalar, Scalar], Scalar]] = {
    "update": lambda old, update: update,
    "add": Scalar.__add__,
    "sub": Scalar.__sub__,
    "mul": Scalar.__mul__,
    "div": scalars.divide,
    "min": scalars.minimum,
    "max": scalars.maximum,
}


def _scatter(
    x: Lowered,
    updates: Lowered,
    shape: Sequence[int],
    target_of: Callable[[Position], Position],
    combine: str,
) -> Lowered:
    """There is an update for each position of the shape, or one for all."""
    given = stored(updates)

    def step(so_far: Stored, at: list[Scalar]) -> Stored:
        target, update = target_of(at), read(given, at if given.rank else [])
        return write(so_far, target, _COMBINATIONS[combine](read(so_far, target), update))

    return for_each_position(stored(x), shape, step)


@lowers(ops.ScatterSlices)
def scatter_slices(x: Lowered, indices: Lowered, updates: Lowered, *, combine: str) -> Lowered:
    shape = indices.shape[:-1] + x.shape[indices.shape[-1] :]
    return _scatter(x, updates, shape, partial(_slice_at, x, stored(indices)), combine)


@lowers(ops.ScatterElements)
def scatter_elements(
    data: Lowered, indices: Lowered, updates: Lowered, *, axis: int, reduction: str
) -> Lowered:
    target_of = partial(_element_at, data, stored(indices), axis)
    combine = "update" if reduction == "none" else reduction
    return _scatter(data, updates, indices.shape, target_of, combine)
