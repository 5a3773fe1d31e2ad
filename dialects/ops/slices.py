"""Ops that take a part of a tensor."""

from __future__ import annotations

from collections.abc import Sequence

from ..definitions import (
    Dim,
    Expr,
    Facts,
    Integers,
    Ints,
    Misfit,
    Trait,
    composite,
    expect,
    primitive,
    unknown_dim,
)
from ..definitions.dims import at_least, ceil_divide, differ, maximum, minimum
from ..definitions.facts import axes_in, positions, static, unknown_dims
from .joins import ConcatD
from .shapes import reshaped

END = 2**63 - 1
"""A bound beyond the end of any axis. `-END` lies before its start."""

_ENDLESS = 2**31 - 1
"""Exporters write this, or more, for "to the end"."""


@primitive(Trait.MOVES_DATA)
def Slice(x: Expr, offsets: Integers, size: Integers) -> Facts:
    """A size of -1 takes all the rest."""
    starts, counts = offsets.values(), size.values()
    dims = unknown_dims(len(starts)) if x.shape is None else x.dims
    expect(len(dims) == len(starts) == len(counts), f"it needs {len(dims)} offsets and sizes")
    shape: list[Dim] = []
    for dim, start, count in zip(dims, starts, counts, strict=True):
        if count == -1:
            count = dim - start
        elif not isinstance(count, int) and not at_least(count, 0):
            count = unknown_dim()
        if at_least(-1, start) or at_least(start + count, dim + 1):
            raise Misfit(f"{start}:{start + count} is outside a dim of {dim}")
        shape.append(count)
    return _window(x, shape, starts, [1] * len(shape))


def _window(x: Expr, shape: Sequence[Dim], starts: Sequence[Dim], steps: Sequence[int]) -> Facts:
    facts = x.with_shape(shape)
    if x.elements is None or not all(isinstance(number, int) for number in (*shape, *starts)):
        return facts
    axes = list(zip(static(starts), steps, strict=True))
    return facts.with_elements(
        x.element_at([start + index * step for (start, step), index in zip(axes, at, strict=True)])
        for at in positions(shape)
    )


@composite(Trait.MOVES_DATA)
def SliceD(x: Expr, *, offsets: Ints, size: Ints) -> Expr:
    return Slice(x, offsets, size)


@primitive(Trait.MOVES_DATA)
def StridedSliceV3(
    x: Expr,
    begin: Integers,
    end: Integers,
    axes: Integers | None = None,
    strides: Integers | None = None,
) -> Facts:
    """`x[begin:end:stride]` on each of the axes, as in Python."""
    if axes is not None and not axes.is_constant:
        return x.with_shape(unknown_dims(x.rank))
    begins, ends = begin.values(), end.values()
    chosen = axes_in(x.rank, range(len(begins)) if axes is None else axes.numbers())
    steps = [1] * len(begins) if strides is None else strides.values()
    is_even = len(chosen) == len(begins) == len(ends) == len(steps)
    expect(is_even, "begin, end, axes and strides must be equally long")
    expect(0 not in steps, "a stride must not be 0")
    shape, starts, by_axis = list(x.dims), list[Dim]([0] * x.rank), [1] * x.rank
    for axis, first, last, step in zip(chosen, begins, ends, steps, strict=True):
        starts[axis], shape[axis] = _start_and_count(shape[axis], first, last, step)
        by_axis[axis] = step if isinstance(step, int) else 1
    return _window(x, shape, starts, by_axis)


def _start_and_count(dim: Dim, begin: Dim, end: Dim, step: Dim) -> tuple[Dim, Dim]:
    if not isinstance(step, int):
        return unknown_dim(), unknown_dim()
    if isinstance(dim, int) and isinstance(begin, int) and isinstance(end, int):
        taken = range(dim)[begin:end:step]
        return taken.start, len(taken)
    if step < 0:  # The same slice of the mirrored axis runs forwards.
        start, count = _start_and_count(dim, -1 - begin, -1 - end, -step)
        return dim - 1 - start, count
    start, stop = _clamped(begin, dim), _clamped(end, dim)
    if start is None or stop is None:
        return unknown_dim(), unknown_dim()
    if stop == dim and at_least(-1, begin) and start != 0:
        length = minimum(dim, -begin)
    else:
        length = stop - start if start == 0 else maximum(stop - start, 0)
    return start, ceil_divide(length, step)


def _clamped(bound: Dim, dim: Dim) -> Dim | None:
    """Where on its axis a bound lies, if its sign is known."""
    if isinstance(bound, int) and abs(bound) >= _ENDLESS - 1:
        return dim if bound > 0 else 0
    if at_least(bound, 0):
        return minimum(bound, dim)
    return maximum(dim + bound, 0) if at_least(-1, bound) else None


def sliced(x: Expr, axis: int, begin: Dim, end: Dim = END, stride: int = 1) -> Expr:
    """`x[begin:end:stride]` on one axis."""
    return StridedSliceV3(x, [begin], [end], [axis], [stride])


@composite(Trait.MOVES_DATA)
def StridedSlice(
    x: Expr,
    begin: Integers,
    end: Integers,
    strides: Integers,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Expr:
    """Python's `x[...]`. The masks mark open bounds, `...`, `None` and single indices."""
    begins, ends, steps = begin.values(), end.values(), strides.numbers()
    expect(len(begins) == len(ends) == len(steps), "begin, end and strides must be equally long")
    expect(ellipsis_mask & (ellipsis_mask - 1) == 0, "there is more than one ellipsis")
    bits = [1 << entry for entry in range(len(begins))]
    skipped = x.rank - sum(not bit & (ellipsis_mask | new_axis_mask) for bit in bits)
    expect(skipped >= 0, f"there are more indices than the {x.rank} dims")
    cuts: list[tuple[Dim, Dim, int, int]] = []
    kept: list[int | None] = []  # For each axis of the result, the input's.
    axis = 0
    for bit, first, last, step in zip(bits, begins, ends, steps, strict=True):
        if bit & ellipsis_mask:
            kept += range(axis, axis := axis + skipped)
        elif bit & new_axis_mask:
            kept.append(None)
        elif bit & shrink_axis_mask:
            cuts.append((first, END if first == -1 else _one_past(first, x.dims[axis]), axis, 1))
            axis += 1
        else:
            far = END if step > 0 else -END
            cuts.append(
                (-far if bit & begin_mask else first, far if bit & end_mask else last, axis, step)
            )
            kept.append(axis)
            axis += 1
    part = StridedSliceV3(x, *zip(*cuts, strict=True)) if cuts else x
    kept += range(axis, x.rank)
    for dropped in set(range(x.rank)).difference(kept):
        expect(not differ(part.dims[dropped], 1), f"an index is outside a dim of {x.dims[dropped]}")
    return reshaped(part, [1 if each is None else part.dims[each] for each in kept])


def _one_past(index: Dim, dim: Dim) -> Dim:
    """The end of the slice that holds one index, which may turn out to be -1."""
    expect(dim != 0, "an index is outside a dim of 0")
    return index + 1 if isinstance(index, int) or at_least(index, 0) else index % dim + 1


@composite(Trait.MOVES_DATA)
def StridedSliceD(
    x: Expr,
    *,
    begin: Ints,
    end: Ints,
    strides: Ints,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Expr:
    return StridedSlice(
        *(x, begin, end, strides),
        begin_mask=begin_mask,
        end_mask=end_mask,
        ellipsis_mask=ellipsis_mask,
        new_axis_mask=new_axis_mask,
        shrink_axis_mask=shrink_axis_mask,
    )


@composite(Trait.MOVES_DATA)
def StridedSliceV2(
    x: Expr,
    begin: Integers,
    end: Integers,
    axes: Integers | None = None,
    strides: Integers | None = None,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Expr:
    """ONNX's Slice. Masks must be 0, as GE's shape inference and reference disagree on them."""
    masks = begin_mask | end_mask | ellipsis_mask | new_axis_mask | shrink_axis_mask
    expect(not masks, "its masks must be 0")
    return StridedSliceV3(x, begin, end, axes, strides)


@composite(Trait.MOVES_DATA)
def ReverseV2(x: Expr, axis: Integers) -> Expr:
    axes = axis.numbers()
    return StridedSliceV3(x, [-1] * len(axes), [-END] * len(axes), axes, [-1] * len(axes))


@composite(Trait.MOVES_DATA)
def ReverseV2D(x: Expr, *, axis: Ints) -> Expr:
    return ReverseV2(x, axis)


@composite(Trait.MOVES_DATA)
def Roll(x: Expr, *, shifts: Ints, dims: Ints = ()) -> Expr:
    """Moves the elements along each axis, round its end. With no axes, it rolls them as one row."""
    if not dims:
        return reshaped(Roll(reshaped(x, [x.size]), shifts=shifts, dims=[0]), x.dims)
    expect(len(shifts) == len(dims), "shifts and dims must be equally long")
    rolled = x
    for shift, axis in zip(shifts, dims, strict=True):
        if (length := x.dims[x.axis(axis)]) != 0 and (cut := -shift % length) != 0:
            parts = sliced(rolled, axis, cut), sliced(rolled, axis, 0, cut)
            rolled = reshaped(ConcatD(*parts, concat_dim=axis), x.dims)
    return rolled
