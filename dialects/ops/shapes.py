"""Ops that read shapes, or give the same elements another shape, order or layout."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from ..definitions import (
    Dim,
    Expr,
    Facts,
    Integers,
    Ints,
    Misfit,
    NotKnown,
    ResultTypeNumber,
    Trait,
    composite,
    expect,
    primitive,
    unknown_dim,
)
from ..definitions.dims import at_least, ceil_divide, differ, is_zero_with, maximum
from ..definitions.facts import (
    Dims,
    axes_in,
    axis_in,
    broadcast_shape,
    is_small,
    positions,
    same_dtype,
    size_of,
    static,
    unknown_dims,
)
from ..dtypes import INTEGERS, DType
from ..ir.layouts import is_plain


@primitive(Trait.IDENTITY)
def Identity(x: Expr) -> Facts:
    """Of a variable, the value that it has when the node runs."""
    return x


@composite(Trait.IDENTITY, outputs="y*")
def IdentityN(*x: Expr) -> Sequence[Expr]:
    return x


@composite(Trait.IDENTITY)
def StopGradient(x: Expr) -> Expr:
    return x


@composite(Trait.IDENTITY)
def PreventGradient(x: Expr, *, message: str = "") -> Expr:
    """The message is for a framework that is asked for the gradient."""
    return x


@composite(Trait.IDENTITY)
def Snapshot(x: Expr) -> Expr:
    return x


@composite
def TensorMove(x: Expr) -> Expr:
    """A copy, which keeps two tensors out of the same memory."""
    return Identity(x)


@primitive(Trait.IDENTITY, internal=True)
def InLayout(x: Expr, *, layout: str) -> Facts:
    """The same tensor, with these names for its axes."""
    return Facts(x.dtype, x.shape, layout, x.elements)


def in_layout(x: Expr, layout: str) -> Expr:
    return x if x.layout == layout else InLayout(x, layout=layout)


@primitive(Trait.READS_ONLY_SHAPES)
def Shape(x: Expr, *, dtype: ResultTypeNumber = DType.INT32) -> Facts:
    return Facts(dtype, [unknown_dim() if x.shape is None else x.rank], elements=x.shape)


@composite(Trait.READS_ONLY_SHAPES, outputs="y*", notes="N")
def ShapeN(*x: Expr, dtype: ResultTypeNumber = DType.INT32) -> Sequence[Expr]:
    return [Shape(each, dtype=dtype) for each in x]


@primitive(Trait.READS_ONLY_SHAPES)
def Size(x: Expr, *, dtype: ResultTypeNumber = DType.INT32) -> Facts:
    return Facts(dtype, [], elements=[unknown_dim() if x.shape is None else x.size])


@composite(Trait.READS_ONLY_SHAPES)
def Rank(x: Expr) -> Expr:
    return Size(Shape(x))


def sizes_in(shape: Expr) -> Dims | None:
    """The elements of an input that holds dims, or None if even their number is unknown."""
    try:
        values = shape.values()
    except NotKnown:
        return None
    # A negative one would be an error when the graph runs.
    return tuple([v if isinstance(v, int) or at_least(v, 0) else maximum(v, 0) for v in values])


@primitive(Trait.ONLY_RESHAPES, Trait.IGNORES_LAYOUT, Trait.ADAPTS)
def Reshape(
    x: Expr, shape: Integers, *, axis: int = 0, num_axes: int = -1, allowzero: int = 0
) -> Facts:
    """One dim may be -1, and a 0 copies the input's dim unless `allowzero` is set or it is empty.

    As in Caffe, `shape` replaces `num_axes` dims from `axis` on.
    """
    asked, before, after = shape.values(), (), ()
    if (axis, num_axes) != (0, -1):
        start = axis_in(x.rank + 1, axis)
        before, after = x.dims[:start], x.dims[start + num_axes :] if num_axes >= 0 else ()
    dims = [*before, *asked, *after]
    if dims.count(-1) > 1:  # Not by `expect`, since formulas are slow to spell.
        raise Misfit(f"the shape {list(asked)} has more than one -1")
    for index, dim in enumerate(dims):
        if dim == 0 and not allowzero and not _is_empty_as_asked(x, dims):
            expect(x.shape is None or index < x.rank, f"there is no dim {index} for 0 to copy")
            dims[index] = unknown_dim() if x.shape is None else x.dims[index]
        elif not isinstance(dim, int) and not at_least(dim, 0):
            dims[index] = unknown_dim()
    for index in () if allowzero else _axes_that_may_copy(x, [*before, *asked, *after], dims):
        dims[index] = unknown_dim()
    if -1 in dims:
        dims[dims.index(-1)] = _missing_dim(x, [dim for dim in dims if dim != -1])
    if x.shape is not None and differ(x.size, size_of(dims)):
        raise Misfit(f"{list(x.dims)} does not fit {list(asked)}")
    return Facts(x.dtype, dims, x.layout if x.shape == tuple(dims) else "ND", x.elements)


def _is_empty_as_asked(x: Expr, dims: Sequence[Dim]) -> bool:
    """TensorFlow's 0 is a size, and Caffe's a copy. For an empty input, only one may work."""
    if x.shape is None or x.size != 0 or -1 in dims:
        return False
    return not any(dim == 0 == own for dim, own in zip(dims, x.dims, strict=False))


def _axes_that_may_copy(x: Expr, asked: Sequence[Dim], dims: Sequence[Dim]) -> list[int]:
    """Where a computed size may be 0, and so give a dim of `x` that is not, in a run that works."""
    computed = [a for a, dim in enumerate(asked) if not (isinstance(dim, int) or differ(dim, 0))]
    if x.shape is None or not computed:
        return computed
    pairs = list(zip(dims, x.dims, strict=False))

    def may_copy(axis: int) -> bool:
        own = x.dims[axis]
        if is_zero_with(own, dims[axis]):
            return False
        if -1 in dims or size_of(dims) != x.size:
            return True
        # Now `x` is empty, so the run fails unless some axis has a 0 in both shapes.
        return not all(is_zero_with(own, a) or is_zero_with(own, b) for a, b in pairs)

    return [axis for axis in computed if axis < x.rank and may_copy(axis)]


def dims_beside_minus_one(shape: Facts, result: Facts) -> list[Dim]:
    """The dims of a Reshape's result that are not 0, or its -1 would make the run fail."""
    asked = shape.elements or ()
    if -1 not in asked or len(asked) != len(result.shape or ()):
        return []
    return [dim for dim, own in zip(result.dims, asked, strict=True) if own != -1]


def _missing_dim(x: Expr, others: Sequence[Dim]) -> Dim:
    if x.shape is None:
        return unknown_dim()
    expect(0 not in others, "-1 stands for no one size beside a 0")
    left, divisor = list(x.dims), list[Dim]()
    for dim in others:  # Equal dims cancel even where they are sums.
        if dim in left:
            left.remove(dim)
        else:
            divisor.append(dim)
    return size_of(left) // size_of(divisor)


def reshaped(x: Expr, dims: Sequence[Dim]) -> Expr:
    """A Reshape to exactly these dims, where one is needed."""
    may_be_zero = not all(differ(dim, 0) for dim in dims)
    return x if x.shape == tuple(dims) else Reshape(x, list(dims), allowzero=int(may_be_zero))


def added_ones(shorter: Sequence[Dim], longer: Sequence[Dim]) -> list[int] | None:
    """The axes of the Unsqueeze that leads from one shape to the other, if there is one."""
    added: list[int] = []
    for axis, dim in enumerate(longer):
        place = axis - len(added)
        if dim not in shorter[place : place + 1]:
            if dim != 1:
                return None
            added.append(axis)
    return added if len(longer) - len(added) == len(shorter) else None


@composite(Trait.ONLY_RESHAPES, aliases={"squeeze_dims": "axis"})
def Squeeze(x: Expr, *, axis: Ints = ()) -> Expr:
    """With no axes, all dims of 1 go."""
    axes = {x.axis(a) for a in axis} or {i for i, dim in enumerate(static(x.dims)) if dim == 1}
    for each in axes:
        expect(not differ(x.dims[each], 1), f"dim {each} of {list(x.dims)} is not 1")
    return reshaped(x, [dim for index, dim in enumerate(x.dims) if index not in axes])


@composite(Trait.ONLY_RESHAPES)
def SqueezeV2(x: Expr, *, axis: Ints = ()) -> Expr:
    return Squeeze(x, axis=axis)


@composite(Trait.ONLY_RESHAPES)
def SqueezeV3(x: Expr, axes: Integers | None = None) -> Expr:
    return Squeeze(x, axis=() if axes is None else axes.numbers())


@composite(Trait.ONLY_RESHAPES)
def Unsqueeze(x: Expr, *, axes: Ints = ()) -> Expr:
    """The axes count in the result."""
    rank, dims = x.rank + len(axes), iter(x.dims)
    added = axes_in(rank, axes)
    return reshaped(x, [1 if index in added else next(dims) for index in range(rank)])


@composite(Trait.ONLY_RESHAPES)
def UnsqueezeV2(x: Expr, *, axis: Ints = ()) -> Expr:
    return Unsqueeze(x, axes=axis)


@composite(Trait.ONLY_RESHAPES)
def UnsqueezeV3(x: Expr, axes: Integers) -> Expr:
    return Unsqueeze(x, axes=axes.numbers())


@composite(Trait.ONLY_RESHAPES)
def ExpandDims(x: Expr, axis: Integers) -> Expr:
    return Unsqueeze(x, axes=[axis.number()])


@composite(Trait.ONLY_RESHAPES)
def Flatten(x: Expr, *, axis: int = 1) -> Expr:
    """A matrix, whose rows are the dims before `axis`."""
    expect(-x.rank <= axis <= x.rank, f"there is no axis {axis} in {x.rank} dims")
    return reshaped(x, [size_of(x.dims[:axis]), size_of(x.dims[axis:])])


@composite(Trait.ONLY_RESHAPES)
def FlattenV2(x: Expr, *, axis: int = 1, end_axis: int = -1) -> Expr:
    """Joins the dims from `axis` to `end_axis`, both included."""
    start, stop = x.axis(axis), x.axis(end_axis) + 1
    expect(start < stop, f"end_axis {end_axis} comes before axis {axis}")
    return reshaped(x, [*x.dims[:start], size_of(x.dims[start:stop]), *x.dims[stop:]])


@primitive(Trait.MOVES_DATA, Trait.IGNORES_LAYOUT)
def Transpose(x: Expr, perm: Integers) -> Facts:
    """Output axis i is input axis `perm[i]`."""
    if not perm.is_constant:
        return Facts(x.dtype, unknown_dims(len(perm.values()) if x.shape is None else x.rank))
    order = perm.numbers()
    dims = unknown_dims(len(order)) if x.shape is None else x.dims
    expect(len(order) == len(dims), f"perm {list(order)} does not fit rank {len(dims)}")
    order = axes_in(len(dims), order)
    shape, elements = [dims[axis] for axis in order], None
    if x.elements is not None:
        back = [order.index(axis) for axis in range(len(order))]
        elements = [x.element_at([at[axis] for axis in back]) for at in positions(shape)]
    layout = "".join(x.layout[axis] for axis in order) if len(x.layout) == len(order) else "ND"
    return Facts(x.dtype, shape, layout if is_plain(layout) else "ND", elements)


@composite(Trait.MOVES_DATA, Trait.IGNORES_LAYOUT)
def TransposeD(x: Expr, *, perm: Ints) -> Expr:
    return Transpose(x, perm)


def transposed(x: Expr, perm: Sequence[int]) -> Expr:
    """A transpose, where one is needed."""
    return x if list(perm) == sorted(perm) else Transpose(x, list(perm))


@composite(Trait.MOVES_DATA)
def ConfusionTransposeD(x: Expr, *, perm: Ints, shape: Ints, transpose_first: bool) -> Expr:
    """A Transpose and a Reshape, in either order."""
    if transpose_first:
        return Reshape(Transpose(x, perm), shape)
    return Transpose(Reshape(x, shape), perm)


def _repeated(x: Expr, shape: Dims | None) -> Facts:
    elements = None
    if x.elements is not None and shape is not None and is_small(shape):
        elements = map(x.element_at, positions(shape))
    return x.with_shape(shape).with_elements(elements)


@primitive(Trait.ONLY_BROADCASTS)
def BroadcastTo(x: Expr, shape: Integers) -> Facts:
    dims = sizes_in(shape)
    if dims is not None and x.shape is not None:
        pairs = zip(reversed(x.dims), reversed(dims), strict=False)
        fits = x.rank <= len(dims) and not any(differ(a, 1) and differ(a, b) for a, b in pairs)
        expect(fits, f"{list(x.dims)} does not broadcast to {list(dims)}")
    return _repeated(x, dims)


@composite(Trait.MOVES_DATA)
def BroadcastToD(x: Expr, *, shape: Ints) -> Expr:
    return BroadcastTo(x, shape)


@primitive(Trait.ONLY_BROADCASTS)
def Expand(x: Expr, shape: Integers) -> Facts:
    """Broadcasts both ways, so a 1 in `shape` keeps the input's dim."""
    return _repeated(x, broadcast_shape(x.shape, sizes_in(shape)))


@composite(Trait.MOVES_DATA)
def ExpandD(x: Expr, *, shape: Ints) -> Expr:
    return Expand(x, shape)


@composite(Trait.MOVES_DATA)
def Fill(dims: Integers, value: Expr) -> Expr:
    return BroadcastTo(reshaped(value, []), dims)


@composite(Trait.MOVES_DATA)
def FillD(value: Expr, *, dims: Ints) -> Expr:
    return Fill(dims, value)


def _tiled(x: Expr, multiples: Expr) -> Facts:
    if (counts := sizes_in(multiples)) is None or x.shape is None:
        return x.with_shape(None)
    pairs = zip_longest(reversed(x.dims), reversed(counts), fillvalue=1)
    return x.with_shape([dim * count for dim, count in pairs][::-1])


@composite(Trait.MOVES_DATA, types=_tiled)
def Tile(x: Expr, multiples: Integers) -> Expr:
    """The shorter of the shape and the multiples gains leading ones."""
    pairs = [*zip_longest(multiples.numbers()[::-1], x.dims[::-1], fillvalue=1)][::-1]
    if any(count != 1 for count, _ in pairs):  # It broadcasts along a new axis before each one.
        spaced = reshaped(x, [each for _, dim in pairs for each in (1, dim)])
        x = BroadcastTo(spaced, [each for pair in pairs for each in pair])
    return reshaped(x, [count * dim for count, dim in pairs])


@composite(Trait.MOVES_DATA)
def TileD(x: Expr, *, multiples: Ints) -> Expr:
    return Tile(x, multiples)


@composite(Trait.MOVES_DATA)
def TileWithAxis(x: Expr, *, axis: int = 1, tiles: int) -> Expr:
    return Tile(x, [tiles if index == x.axis(axis) else 1 for index in range(x.rank)])


@primitive(idle={"is_closed": [False]})
def Range(start: Expr, limit: Expr, delta: Expr) -> Facts:
    dtype = same_dtype(start, limit, delta)
    for each in (start, limit, delta):
        expect(each.shape is None or not differ(each.size, 1), "it takes three scalars")
    expect(delta.elements != (0,), "delta must not be 0")
    if dtype not in INTEGERS or None in (start.elements, limit.elements) or not delta.is_constant:
        return Facts(dtype, [unknown_dim()])
    (first,), (last,), step = start.values(), limit.values(), delta.number()
    count = maximum(ceil_divide(last - first if step > 0 else first - last, abs(step)), 0)
    elements = (
        (first + index * step for (index,) in positions([count])) if is_small([count]) else None
    )
    return Facts(dtype, [count], elements=elements)
