"""Ops that read shapes, or reshape, cut, pad and join tensors."""

from collections.abc import Sequence
from itertools import starmap

from ....dialects import ops
from ....dialects.definitions import Dim, Expr, Ints, constant, expect, unknown_dim
from ....dialects.definitions.dims import at_least, ceil_divide, differ, is_zero_with
from ....dialects.definitions.facts import axes_in
from ....dialects.dtypes import DType
from ....dialects.ir.attributes import DenseAttr
from ....dialects.ops.slices import END
from ..aliases import PAD_MODES
from .registry import ImportContext, imports


def shape_of(x: Expr) -> Expr:
    return ops.Shape(x, dtype=DType.INT64)


def dim_of(x: Expr, axis: int) -> Expr:
    """A dim as a scalar, which is computed only if it is unknown."""
    dim = None if x.shape is None else x.dims[x.axis(axis)]
    if isinstance(dim, int):
        return constant(dim)
    return ops.GatherV2(shape_of(x), axis, 0, negative_index_support=True)


@imports("Shape")
def _shape(context: ImportContext, x: Expr, *, start: int = 0, end: int = END) -> Expr:
    whole = shape_of(x)
    return whole if (start, end) == (0, END) else ops.StridedSliceV2(whole, [start], [end])


@imports("Size")
def _size(context: ImportContext, x: Expr) -> Expr:
    return ops.Size(x, dtype=DType.INT64)


@imports("ConstantOfShape")
def _fill(context: ImportContext, shape: Expr, *, value: DenseAttr | None = None) -> Expr:
    if value is None:
        return ops.Fill(shape, constant(0.0))
    expect(value.type.size == 1 and (value.type.dtype.bits or 0) >= 8, "it takes one plain value")
    return ops.Fill(shape, DenseAttr.of(value.type.replace(shape=()), value.content))


@imports("Reshape", since=5)
def _reshape(context: ImportContext, x: Expr, shape: Expr, *, allowzero: int = 0) -> Expr:
    """Where no 0 can copy another size, `allowzero` changes nothing but what inference knows."""

    def is_nonzero(size: Dim) -> bool:
        return differ(size, 0) or any(is_zero_with(dim, size) for dim in context.nonzero_dims)

    def copied(axis: int) -> Sequence[Dim]:
        return (x.shape or ())[axis : axis + 1]

    def is_filled(axis: int, size: Dim) -> bool:
        return at_least(size, 0) and any(map(is_nonzero, (size, *copied(axis))))

    def means_itself(axis: int, size: Dim) -> bool:
        # If no dim of the result can be 0, a run in which `x` is empty fails.
        is_full = all(starmap(is_filled, enumerate(shape.values())))
        zero_too = (x.shape or ()) if is_full else copied(axis)
        return is_nonzero(size) or any(is_zero_with(dim, size) for dim in zero_too)

    result = ops.Reshape(x, shape, allowzero=allowzero)
    is_vague = context.nonzero_dims and not shape.is_constant and result.shape != shape.elements
    if is_vague and shape.elements and all(starmap(means_itself, enumerate(shape.elements))):
        as_asked = ops.Reshape(x, shape, allowzero=1)
        return result if as_asked.shape == result.shape else as_asked
    return result


@imports("Squeeze")
def _squeeze(
    context: ImportContext, x: Expr, given: Expr | None = None, *, axes: Ints = ()
) -> Expr:
    return ops.Squeeze(x, axis=axes) if given is None else ops.SqueezeV3(x, given)


@imports("Unsqueeze")
def _unsqueeze(
    context: ImportContext, x: Expr, given: Expr | None = None, *, axes: Ints = ()
) -> Expr:
    return ops.Unsqueeze(x, axes=axes) if given is None else ops.UnsqueezeV3(x, given)


@imports("Transpose")
def _transpose(context: ImportContext, x: Expr, *, perm: Ints = ()) -> Expr:
    return ops.Transpose(x, perm or range(x.rank)[::-1])


@imports("Slice")
def _slice(
    context: ImportContext,
    x: Expr,
    begin: Expr | None = None,
    end: Expr | None = None,
    along: Expr | None = None,
    steps: Expr | None = None,
    *,
    starts: Ints = (),
    ends: Ints = (),
    axes: Ints | None = None,
) -> Expr:
    if begin is None or end is None:
        return ops.StridedSliceV2(x, starts, ends, axes)
    result = ops.StridedSliceV2(x, begin, end, along, steps)
    for index, step in enumerate(() if steps is None else steps.values()):
        if not at_least(step, 0):
            # Backwards from before the axis, ONNX takes the first element and GE takes none.
            # Backwards to the largest integer, onnxruntime takes all.
            lengths = {each.size for each in (begin, end, along, steps) if each is not None}
            expect(len(lengths) == 1, "its lists must be equally long")
            first, last = begin.values()[index], end.numbers()[index]
            axis = index if along is None else along.numbers()[index]
            is_inside = at_least(first, -1) or at_least(first + x.dims[x.axis(axis)], 0)
            expect(is_inside, "it may start outside")
            expect(last not in (END, 2**31 - 1), "it ends behind its start")
    return result


@imports("Split", since=2)
def _split(
    context: ImportContext,
    x: Expr,
    sizes: Expr | None = None,
    *,
    axis: int,
    split: Ints = (),
    num_outputs: int | None = None,
) -> Sequence[Expr]:
    """With `num_outputs`, the last part may be shorter."""
    count = len(context.outputs)
    if sizes is not None or split:
        return ops.SplitV(x, split if sizes is None else sizes, axis, num_split=count)
    expect(num_outputs in (None, count), "num_outputs is not the number of outputs")
    dim = unknown_dim() if x.shape is None else x.dims[x.axis(axis)]
    if num_outputs is None or dim % count == 0:
        return ops.Split(constant(axis, DType.INT32), x, num_split=count)
    if isinstance(dim, int):
        parts = [ceil_divide(dim, count)] * (count - 1)
        return ops.SplitV(x, [*parts, dim - sum(parts)], axis, num_split=count)
    part = ((length := dim_of(x, axis)) + (count - 1)) / count
    sizes = ops.Pack(*[part] * (count - 1), length - part * (count - 1))
    return ops.SplitV(x, sizes, axis, num_split=count)


@imports("Pad", since=2)
def _pad(
    context: ImportContext,
    x: Expr,
    amounts: Expr | None = None,
    filling: Expr | None = None,
    axes: Expr | None = None,
    *,
    mode: str,
    pads: Ints = (),
    value: float = 0.0,
) -> Expr:
    if amounts is None:
        amounts, filling = constant(pads), constant(value, x.dtype) if value else None
    expect(mode in PAD_MODES, f"{mode} is no mode")
    # ONNX cuts before it pads, and GE after. A reflection shows that only if it is longer than
    # what the cut leaves, which onnxruntime refuses, so no model that runs computes such amounts.
    if mode == "wrap" or (mode == "reflect" and amounts.is_constant):
        expect(all(at_least(each, 0) for each in amounts.values()), "it may also cut")
    if axes is not None:
        amounts = _for_all_axes(amounts, axes_in(x.rank, axes.numbers()), x.rank)
    filling = filling if mode == "constant" else None
    return ops.PadV3(x, amounts, filling, mode=PAD_MODES[mode], paddings_contiguous=False)


def _for_all_axes(amounts: Expr, axes: Ints, rank: int) -> Expr:
    count = len(axes)
    expect(amounts.shape == (2 * count,), "it needs two amounts for each axis")
    places = [
        side * count + axes.index(axis) if axis in axes else 2 * count
        for side in (0, 1)
        for axis in range(rank)
    ]
    if amounts.is_constant:
        return constant([(*amounts.numbers(), 0)[place] for place in places])
    return ops.GatherV2(ops.ConcatD(amounts, [0], concat_dim=0), places, 0)


@imports("SpaceToDepth")
def _space_to_depth(context: ImportContext, x: Expr, *, blocksize: int) -> Expr:
    return ops.SpaceToDepth(x, block_size=blocksize, data_format="NCHW")


@imports("DepthToSpace")
def _depth_to_space(context: ImportContext, x: Expr, *, blocksize: int, mode: str = "DCR") -> Expr:
    return ops.DepthToSpace(x, block_size=blocksize, mode=mode, data_format="NCHW")
