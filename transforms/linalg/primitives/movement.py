"""Lowerings of the primitives that only move data. Shape and Size need none: inference has them."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from ....dialects import ops
from ....interpreters.kernels import indexing as kernels
from .. import tensors
from ..expressions import lowers
from ..positions import checked, only_element, read, tabulate, take
from ..scalars import Scalar, widened
from ..values import Constant, Formula, Lowered, cast, itself, stored


@lowers(ops.Identity, ops.InLayout)
def identity(x: Lowered, **_: Any) -> Lowered:
    return x


@lowers(ops.Reshape)
def reshape(x: Lowered, shape: Lowered, *, result: Lowered, **_: Any) -> Lowered:
    return tensors.reshape(x, result.shape)


@lowers(ops.Transpose)
def transpose(x: Lowered, perm: Lowered) -> Lowered:
    return tensors.transpose(x, [axis % x.rank for axis in perm.numbers()])


@lowers(ops.PadV3)
def pad(
    x: Lowered,
    paddings: Lowered,
    constant_values: Lowered | None,
    *,
    mode: str,
    paddings_contiguous: bool,
    result: Lowered,
) -> Lowered:
    pairs = ops.pad_pairs(paddings.numbers(), paddings_contiguous)
    if mode == "constant":
        filler = 0 if constant_values is None else only_element(constant_values)
        return tensors.pad(x, [before for before, _ in pairs], result.shape, filler)
    for axis, pair in enumerate(pairs):
        if any(pair):  # The kernel tells where each element comes from.
            positions, amounts = np.arange(x.shape[axis]), np.array(pair)
            sources = kernels.pad(positions, amounts, None, mode=mode, paddings_contiguous=True)
            x = take(x, axis, sources)
    return x


@lowers(ops.BroadcastTo, ops.Expand)
def broadcast_to(x: Lowered, shape: Lowered, *, result: Lowered) -> Lowered:
    return x if x.shape == result.shape else Formula(itself, [x], x.dtype, result.shape)


@lowers(ops.Slice)
def slice_of(x: Lowered, offsets: Lowered, size: Lowered, *, result: Lowered) -> Lowered:
    if isinstance(offsets, Constant):
        return tensors.extract(x, offsets.numbers(), result.shape)
    source, starts = stored(x), stored(tensors.reshape(offsets, [x.rank]))
    first = [
        checked(read(starts, [axis]), whole - part + 1)
        for axis, (whole, part) in enumerate(zip(x.shape, result.shape, strict=True))
    ]
    return _read_strided(source, first, [1] * x.rank, result)


@lowers(ops.StridedSliceV3)
def strided_slice(
    x: Lowered,
    begin: Lowered,
    end: Lowered,
    axes: Lowered | None,
    strides: Lowered | None,
    *,
    result: Lowered,
) -> Lowered:
    begins = begin.numbers()
    chosen = range(len(begins)) if axes is None else axes.numbers()
    given = [1] * len(begins) if strides is None else strides.numbers()
    starts, steps = [0] * x.rank, [1] * x.rank
    for axis, first, last, step in zip(chosen, begins, end.numbers(), given, strict=True):
        taken = range(x.shape[axis])[first:last:step]
        starts[axis], steps[axis] = taken.start, step if len(taken) > 1 else 1
    if all(step > 0 for step in steps):
        return tensors.extract(x, starts, result.shape, steps)
    return _read_strided(x, starts, steps, result)


def _read_strided(
    x: Lowered, starts: Sequence[Scalar | int], steps: Sequence[int], result: Lowered
) -> Lowered:
    source = stored(x)

    def element_at(at: list[Scalar]) -> Scalar:
        axes = zip(at, steps, starts, strict=True)
        return read(source, [index * step + start for index, step, start in axes])

    return tabulate(result.shape, x.dtype, element_at)


def _in_one_type(*parts: Lowered) -> list[Lowered]:
    """Of tensors of short floats, some may still be held in 32 bits."""
    is_mixed = len({part.dtype for part in parts}) > 1
    return [cast(part, widened(part.dtype)) if is_mixed else part for part in parts]


@lowers(ops.ConcatD)
def concat(*x: Lowered, concat_dim: int, result: Lowered, **_: Any) -> Lowered:
    parts = _in_one_type(*[part for part in x if 0 not in part.shape])
    whole, starts = Lowered(result.shape, parts[0].dtype), [0] * result.rank
    for part in parts:
        whole = tensors.insert(part, whole, starts)
        starts[concat_dim] += part.shape[concat_dim]
    return whole


@lowers(ops.DynamicStitch)
def stitch(*indices: Lowered, x: Sequence[Lowered], result: Lowered, **_: Any) -> Lowered:
    """The kernel tells which row goes where. Row 0 is for the gaps."""
    places, row = np.array([at for each in indices for at in each.numbers()]), result.shape[1:]
    parts = [
        tensors.reshape(part, [math.prod(at.shape), *row])
        for at, part in zip(indices, x, strict=True)
    ]
    rows = Lowered([len(places) + 1, *row], result.dtype)
    rows = concat(tensors.filled([1, *row], 0, result.dtype), *parts, concat_dim=0, result=rows)
    return take(rows, 0, kernels.stitch(places, x=[np.arange(len(places)) + 1]))


@lowers(ops.SplitV)
def split(x: Lowered, size_splits: Lowered, split_dim: Lowered, **_: Any) -> list[Lowered]:
    axis, asked = split_dim.number() % x.rank, size_splits.numbers()
    sizes: list[int] = [x.shape[axis] - sum(asked) - 1 if size == -1 else size for size in asked]
    parts: list[Lowered] = []
    for size, start in zip(sizes, accumulate([0, *sizes]), strict=False):
        starts, shape = [0] * x.rank, list(x.shape)
        starts[axis], shape[axis] = start, size
        parts.append(tensors.extract(x, starts, shape) if size else Lowered(shape, x.dtype))
    return parts
