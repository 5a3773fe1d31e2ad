"""Slices, pads, gathers and scatters."""

from collections.abc import Sequence
from typing import Any

from .....dialects.definitions import Expr, constant
from .....dialects.definitions.dims import at_least
from .....dialects.definitions.facts import size_of, static
from .....dialects.dtypes import DType
from .....dialects.ops.elementwise import cast
from .....dialects.ops.indexing import GatherV2, slices_shape
from .....dialects.ops.joins import ConcatD
from .....dialects.ops.logic import SelectV2
from .....dialects.ops.pads import PadV3, pad_pairs
from .....dialects.ops.products import along_axis
from .....dialects.ops.reductions import ReduceSum
from .....dialects.ops.scatters import ScatterElements
from .....dialects.ops.shapes import BroadcastTo, Range, Unsqueeze, reshaped, transposed
from .....dialects.ops.slices import END, sliced
from ...aliases import PAD_MODES
from ..emitter import Emitter, exports, require
from .aliases import as_alias
from .shapes import as_scalar, as_vector, from_front


@exports("Slice")
def _slice(out: Emitter, x: Expr, offsets: Expr, size: Expr) -> Expr:
    starts, counts = cast(offsets, DType.INT64), cast(size, DType.INT64)
    if offsets.is_constant and size.is_constant:
        pairs = zip(offsets.numbers(), size.numbers(), strict=True)
        ends = [END if count == -1 else start + count for start, count in pairs]
        return out.node("Slice", x, offsets.numbers(), ends) if ends else x
    if size.elements is not None and all(at_least(count, 0) for count in size.elements):
        return out.node("Slice", x, starts, starts + counts)
    return out.node("Slice", x, starts, SelectV2(counts < 0, END, starts + counts))


@exports("StridedSliceV3")
def _strided_slice(
    out: Emitter, x: Expr, begin: Expr, end: Expr, axes: Expr | None, strides: Expr | None
) -> Expr:
    if begin.shape == (0,):
        return x
    if strides is not None and strides.is_constant and set(strides.numbers()) == {1}:
        strides = None
    if axes is not None and axes.is_constant:
        axes = constant([from_front(x, axis) for axis in axes.numbers()], begin.dtype)
    if strides is not None and strides.is_constant and begin.is_constant and x.shape is not None:
        chosen = range(len(begin.numbers())) if axes is None else axes.numbers()
        for axis, first, step in zip(chosen, begin.numbers(), strides.numbers(), strict=True):
            # Backwards from before the start, Python takes nothing, and ONNX the first element.
            if step < 0 and first < -1 and at_least(-first - 1, x.dims[axis]):
                x = sliced(x, axis, 0, 0)
    bounds = [begin, end, axes, strides]
    if len({each.dtype for each in bounds if each is not None}) > 1:
        bounds = [None if each is None else cast(each, DType.INT64) for each in bounds]
    return out.node("Slice", x, *[None if each is None else as_vector(each) for each in bounds])


_ONNX_PAD_MODES = {mode: onnx_mode for onnx_mode, mode in PAD_MODES.items()}


@exports("PadV3")
def _pad(
    out: Emitter,
    x: Expr,
    paddings: Expr,
    constant_values: Expr | None,
    *,
    mode: str,
    paddings_contiguous: bool,
) -> Expr:
    amounts = as_vector(paddings)
    if paddings.is_constant:
        pairs = pad_pairs(paddings.numbers(), paddings_contiguous)
        if not any(paddings.numbers()):
            return x
        is_cut = mode != "constant" and min(paddings.numbers()) < 0
        if is_cut and max(paddings.numbers()) > 0:  # ONNX would cut first, and repeat the rest.
            grown = PadV3(x, [max(amount, 0) for pair in pairs for amount in pair], mode=mode)
            return PadV3(grown, [min(amount, 0) for pair in pairs for amount in pair])
        if not is_cut and (mode == "symmetric" or (mode == "circular" and out.opset < 19)):
            return _padded_by_slices(x, pairs, mode)
        mode = "constant" if is_cut else mode
        amounts = constant([pair[side] for side in (0, 1) for pair in pairs])
    elif paddings_contiguous:
        amounts = out.node("Reshape", transposed(reshaped(paddings, [x.rank, 2]), [1, 0]), [-1])
    require(
        mode in _ONNX_PAD_MODES and (mode != "circular" or out.opset >= 19),
        "its pads must be constant",
    )
    fill = None if constant_values is None or mode != "constant" else as_scalar(constant_values)
    return out.node("Pad", x, amounts, fill, mode=_ONNX_PAD_MODES[mode])


def _padded_by_slices(x: Expr, pairs: Sequence[tuple[int, int]], mode: str) -> Expr:
    for axis, (before, behind) in enumerate(pairs):
        parts = [x]
        if before:
            cut = (-before,) if mode == "circular" else (before - 1, -END, -1)
            parts.insert(0, sliced(x, axis, *cut))
        if behind:
            cut = (0, behind) if mode == "circular" else (-1, -behind - 1, -1)
            parts.append(sliced(x, axis, *cut))
        x = ConcatD(*parts, concat_dim=axis)
    return x


@exports("GatherV2")
def _gather(
    out: Emitter, x: Expr, indices: Expr, axis: Expr, *, batch_dims: int, result: Expr, **_: Any
) -> Expr:
    (at,) = out.numbers(axis, "axis")
    at, batch = from_front(x, at), batch_dims + indices.rank if batch_dims < 0 else batch_dims
    if not batch:
        return out.node("Gather", x, indices, axis=at)
    if out.target:
        indices = _from_the_front(indices, constant(x.dims[at], indices.dtype))
    # GatherND reads the axis right behind the batch, so the axes between go behind its result.
    moved = transposed(x, [*range(batch), at, *range(batch, at), *range(at + 1, x.rank)])
    taken = out.node("GatherND", moved, _with_batch_positions(indices, batch))
    between, end = range(indices.rank, indices.rank + at - batch), indices.rank + at - batch
    perm = [*range(batch), *between, *range(batch, indices.rank), *range(end, result.rank)]
    return transposed(taken, perm)


def _with_batch_positions(indices: Expr, batch: int) -> Expr:
    """Each index behind its own place in the batch, since GE's parser refuses `batch_dims`."""
    last = Unsqueeze(cast(indices, DType.INT64), axes=[-1])
    places = [
        BroadcastTo(along_axis(Range(0, last.dims[axis], 1), axis, last.rank), last.dims)
        for axis in range(batch)
    ]
    return ConcatD(*places, last, concat_dim=-1)


@exports("GatherNd")
def _gather_nd(
    out: Emitter, x: Expr, indices: Expr, *, negative_index_support: bool, **_: Any
) -> Expr:
    if out.target and negative_index_support:
        (depth,) = static(indices.dims[-1:])
        indices = _from_the_front(indices, constant(x.dims[:depth], indices.dtype))
    return out.node("GatherND", x, indices)


def _from_the_front(indices: Expr, dims: Expr) -> Expr:
    """GE's parser makes an op of GatherND that takes no negative index."""
    if indices.elements is not None and all(at_least(each, 0) for each in indices.elements):
        return indices
    return SelectV2(indices < 0, indices + dims, indices)


_FIRST_OPSET_OF_REDUCTION = {"none": 11, "add": 16, "mul": 16, "min": 18, "max": 18}


def _require_reduction(out: Emitter, reduction: str) -> None:
    require(reduction in _FIRST_OPSET_OF_REDUCTION, f"ONNX does not scatter with {reduction}")
    first = _FIRST_OPSET_OF_REDUCTION[reduction]
    require(out.opset >= first, f"this scatter needs opset {first}")


@exports("ScatterElements")
def _scatter_elements(out: Emitter, *operands: Expr, axis: int, reduction: str) -> Expr:
    if out.opset in (9, 10) and reduction == "none":
        return out.node("Scatter", *operands, axis=axis)
    _require_reduction(out, reduction)
    return as_alias(out, "ScatterElements", *operands, axis=axis, reduction=reduction)


@exports("ScatterSlices")
def _scatter_slices(out: Emitter, x: Expr, indices: Expr, updates: Expr, *, combine: str) -> Expr:
    reduction = {"update": "none", "sub": "add"}.get(combine, combine)
    _require_reduction(out, reduction)
    if updates.shape == () and (dims := slices_shape(x, indices)):
        updates = BroadcastTo(updates, dims)
    updates = -updates if combine == "sub" else updates
    if reduction == "none" or None in (x.shape, indices.shape):
        return out.node("ScatterND", x, indices, updates, reduction=reduction)
    # GE's parser may drop ScatterND's reduction. It reads that of ScatterElements.
    (depth,) = static(indices.dims[-1:])
    count, width = size_of(indices.dims[:-1]), size_of(x.dims[depth:])
    steps = constant([size_of(x.dims[axis + 1 : depth]) for axis in range(depth)], DType.INT64)
    rows = reshaped(cast(indices, DType.INT64), [count, depth])
    if depth != 1:
        rows = ReduceSum(rows * steps, [1], keep_dims=True)
    matrix = reshaped(x, [size_of(x.dims[:depth]), width])
    places, updates = BroadcastTo(rows, [count, width]), reshaped(updates, [count, width])
    return reshaped(ScatterElements(matrix, places, updates, reduction=reduction), x.dims)


@exports("DynamicStitch")
def _dynamic_stitch(out: Emitter, *indices: Expr, x: Sequence[Expr], N: int, result: Expr) -> Expr:
    order = [place for places in indices for place in out.numbers(places, "its indices")]
    last = {place: row for row, place in enumerate(order)}
    (length,) = static(result.dims[:1])
    require(len(last) == length, "its indices leave a row out")
    pairs = zip(x, indices, strict=True)
    rows = [reshaped(part, [places.size, *result.dims[1:]]) for part, places in pairs]
    return GatherV2(ConcatD(*rows, concat_dim=0), [last[place] for place in range(length)], 0)


def _register_triangle(op_type: str, upper: int) -> None:
    @exports(op_type)
    def _(out: Emitter, x: Expr, *, diagonal: int) -> Expr:
        return out.node("Trilu", x, diagonal or None, upper=upper)


_register_triangle("Tril", 0)
_register_triangle("Triu", 1)


@exports("ReverseSequence")
def _reverse_sequence(
    out: Emitter, x: Expr, lengths: Expr, *, seq_dim: int, batch_dim: int
) -> Expr:
    require({seq_dim, batch_dim} == {0, 1})
    return as_alias(out, "ReverseSequence", x, lengths, seq_dim=seq_dim, batch_dim=batch_dim)


@exports("Cumsum")
def _cumsum(out: Emitter, x: Expr, axis: Expr, **attributes: Any) -> Expr:
    return as_alias(out, "Cumsum", x, as_scalar(axis), **attributes)


@exports("NonMaxSuppressionV6")
def _non_max_suppression(
    out: Emitter,
    boxes: Expr,
    scores: Expr,
    max_output_size: Expr | None,
    *thresholds: Expr | None,
    center_point_box: int,
    **_: Any,
) -> Expr:
    limits = max_output_size, *thresholds
    rows = out.node("NonMaxSuppression", boxes, scores, *limits, center_point_box=center_point_box)
    return out.cast(rows, DType.INT32)
