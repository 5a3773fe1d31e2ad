"""Ops that join tensors along an axis, or split one."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from ..definitions import (
    Dim,
    Expr,
    Facts,
    InputCount,
    Integers,
    Ints,
    OutputCount,
    Trait,
    composite,
    expect,
    primitive,
    unknown_dim,
)
from ..definitions.dims import at_least, differ
from ..definitions.facts import axis_in, positions, same_dtype, same_shape, size_of, static
from .shapes import Squeeze, Unsqueeze


@primitive(Trait.MOVES_DATA)
def ConcatD(*x: Expr, concat_dim: int, N: InputCount = 1) -> Facts:
    expect(x, "it needs an input")
    dtype, ranked = same_dtype(*x), [part for part in x if part.shape is not None]
    # PyTorch lets an empty vector join tensors of any rank.
    filled = [part for part in ranked if part.shape != (0,)]
    if not filled and len(ranked) < len(x):
        return Facts(dtype, None)
    filled = filled or ranked
    axis = filled[0].axis(concat_dim)
    # The last part names the dims: a cache comes first, and onnxruntime ignores an empty one's.
    rows = [part.with_shape(_with_dim(part, concat_dim, 1)) for part in reversed(filled)]
    others = same_shape(*rows) or ()
    lengths = [unknown_dim() if part.shape is None else 0 for part in x]
    length = sum([*lengths, *[part.dims[concat_dim] for part in filled]])
    facts = Facts(dtype, [*others[:axis], length, *others[axis + 1 :]], filled[0].layout)
    if any(part.elements is None for part in x):
        return facts
    return facts.with_elements(
        element for (row,) in positions([size_of(others[:axis])]) for part in filled
        for element in _row(part, axis, row)
    )  # fmt: skip


def _with_dim(x: Facts, axis: int, dim: Dim) -> list[Dim]:
    dims = list(x.dims)
    dims[x.axis(axis)] = dim
    return dims


def _row(x: Facts, axis: int, row: int) -> Sequence[Dim]:
    (length,) = static([size_of(x.dims[axis:])])
    return (x.elements or ())[row * length : (row + 1) * length]


@composite(Trait.MOVES_DATA)
def ConcatV2D(*x: Expr, concat_dim: int, N: InputCount = 1) -> Expr:
    return ConcatD(*x, concat_dim=concat_dim)


@composite(Trait.MOVES_DATA)
def ConcatV2(*x: Expr, concat_dim: Integers, N: InputCount = 1) -> Expr:
    return ConcatD(*x, concat_dim=concat_dim.number())


@composite(Trait.MOVES_DATA)
def Concat(concat_dim: Integers, *x: Expr, N: InputCount = 1) -> Expr:
    return ConcatD(*x, concat_dim=concat_dim.number())


@composite(Trait.MOVES_DATA)
def Pack(*x: Expr, axis: int = 0, N: InputCount) -> Expr:
    """Stacks tensors of one shape along a new axis."""
    same_shape(*x)
    return ConcatD(*[Unsqueeze(part, axes=[axis]) for part in x], concat_dim=axis)


@primitive(Trait.MOVES_DATA, outputs="y*")
def SplitV(
    x: Expr, size_splits: Integers, split_dim: Integers, *, num_split: OutputCount
) -> Sequence[Facts]:
    """One size may be -1, for all the rest."""
    axis = x.axis(split_dim.number())
    sizes = [
        s if isinstance(s, int) or at_least(s, 0) else unknown_dim() for s in size_splits.values()
    ]
    expect(len(sizes) == num_split, f"{len(sizes)} sizes do not give {num_split} outputs")
    complaint = f"the sizes {sizes} do not split a dim of {x.dims[axis]}"
    if -1 in sizes:
        sizes[sizes.index(-1)] = x.dims[axis] - sum(sizes) - 1
    expect(not differ(sum(sizes), x.dims[axis]), complaint)
    parts = [x.with_shape(_with_dim(x, axis, size)) for size in sizes]
    if x.elements is None or x.rank != 1 or not all(isinstance(size, int) for size in sizes):
        return parts
    ends = accumulate(static(sizes))
    triples = zip(parts, static(sizes), ends, strict=True)
    return [part.with_elements(x.elements[end - size : end]) for part, size, end in triples]


@composite(Trait.MOVES_DATA, outputs="y*")
def SplitVD(
    x: Expr, *, size_splits: Ints, split_dim: int, num_split: OutputCount
) -> Sequence[Expr]:
    return SplitV(x, size_splits, split_dim, num_split=num_split)


@composite(Trait.MOVES_DATA, outputs="y*")
def SplitD(x: Expr, *, split_dim: int, num_split: OutputCount) -> Sequence[Expr]:
    """Equal parts."""
    expect(num_split > 0, "it needs an output")
    size = x.dims[x.axis(split_dim)] // num_split
    return SplitV(x, [size] * num_split, split_dim, num_split=num_split)


@composite(Trait.MOVES_DATA, outputs="y*")
def Split(split_dim: Integers, x: Expr, *, num_split: OutputCount) -> Sequence[Expr]:
    return SplitD(x, split_dim=split_dim.number(), num_split=num_split)


@composite(Trait.MOVES_DATA, outputs="y*")
def Unpack(x: Expr, *, num: OutputCount, axis: int = 0) -> Sequence[Expr]:
    """Undoes Pack."""
    parts = SplitV(x, [1] * num, axis_in(x.rank, axis), num_split=num)
    return [Squeeze(part, axis=[axis]) for part in parts]
