"""Ops that read shapes, or give the same elements another shape or order."""

from collections.abc import Sequence
from itertools import starmap
from typing import Any

from .....dialects.definitions import Dim, Expr, Ints, constant
from .....dialects.definitions.dims import differ, is_zero_with
from .....dialects.definitions.expressions import Literal
from .....dialects.definitions.facts import Dims, size_of, static
from .....dialects.dtypes import PLAIN, DType
from .....dialects.ops.joins import ConcatD, SplitV
from .....dialects.ops.shapes import added_ones, dims_beside_minus_one, reshaped
from ...nonzero_dims import joined
from ..constants import with_shape
from ..emitter import Emitter, exports, leaf, require

RESHAPES = ("Reshape", "Squeeze", "Unsqueeze", "Flatten")


def from_front(x: Expr, axis: int) -> int:
    """Old opsets take no negative axes."""
    return axis if x.shape is None else x.axis(axis)


@exports("Identity InLayout PlaceholderWithDefault")
def _identity(out: Emitter, x: Expr, **_: Any) -> Expr:
    return x


@exports("Shape")
def _shape(out: Emitter, x: Expr, *, dtype: DType) -> Expr:
    return out.cast(out.node("Shape", x), dtype)


@exports("Size")
def _size(out: Emitter, x: Expr, *, dtype: DType) -> Expr:
    return out.cast(out.node("Size", x), dtype)


def already_in_shape(out: Emitter, x: Expr, dims: Dims | None) -> Expr | None:
    """`x` in this shape, if it is a constant or had the shape before it was reshaped."""
    value = out.value(x)
    if dims is None or x.shape == dims:
        return None if dims is None else x
    if value.constant is not None and all(isinstance(dim, int) for dim in dims):
        return leaf(out.constants.value(with_shape(value.constant, static(dims)), value.name))
    for _ in RESHAPES:  # A bound keeps long chains linear.
        if (node := value.made_by(*RESHAPES)) is None:
            break
        if (value := node.operand).shape == dims:
            return leaf(value)
    return None


def reshape_to(out: Emitter, x: Expr, dims: Dims) -> Expr:
    """One node wherever the target follows from the input's own shape."""
    if (found := already_in_shape(out, x, dims)) is not None:
        return found
    own = x.shape or ()
    if x.shape is not None:
        if axes := added_ones(own, dims):
            return out.node("Unsqueeze", x, axes)
        if axes := added_ones(dims, own):
            return out.node("Squeeze", x, axes)
    target: list[Dim] = [
        0 if not isinstance(dim, int) and own[axis : axis + 1] == (dim,) else dim
        for axis, dim in enumerate(dims)
    ]
    unknown = [axis for axis, dim in enumerate(target) if not isinstance(dim, int)]
    if 0 in dims:
        if any(dim == 0 and own[axis : axis + 1] != (0,) for axis, dim in enumerate(dims)):
            return _reshape_with_zeros(out, x, constant(dims, DType.INT64))
    elif len(unknown) == 1 and all(differ(d, 0) for a, d in enumerate(dims) if a not in unknown):
        target[unknown.pop()] = -1  # Beside a dim that may be 0, a -1 would say nothing.
    if not unknown:
        return out.node("Reshape", x, target)
    for axis in range(len(own) + 1) if x.shape is not None else ():
        if dims == (size_of(own[:axis]), size_of(own[axis:])):
            return out.node("Flatten", x, axis=axis)
    return _reshape_with_zeros(out, x, constant(dims, DType.INT64))


def _reshape_with_zeros(out: Emitter, x: Expr, target: Expr) -> Expr:
    """A Reshape in whose target a 0 is a size. Before opset 14, it copies the input's dim."""
    if out.opset >= 14:
        return out.node("Reshape", x, target, allowzero=1)

    def means_itself(axis: int, size: Dim) -> bool:
        zero_too = (*out.nonzero_dims, *(x.shape or ())[axis : axis + 1])
        return differ(size, 0) or any(is_zero_with(dim, size) for dim in zero_too)

    sizes = target.values()
    if -1 not in sizes and not all(starmap(means_itself, enumerate(sizes))):
        # The input gets a 0 wherever the target has one. It is then empty, so nothing is lost.
        column = out.node("Reshape", x, [-1, *[1] * (len(sizes) - 1)])
        x = out.node("Expand", column, out.cast(out.cast(target, DType.BOOL), DType.INT64))
    return out.node("Reshape", x, target)


@exports("Reshape")
def _reshape(
    out: Emitter, x: Expr, shape: Expr, *, axis: int, num_axes: int, allowzero: int, result: Expr
) -> Expr:
    out.nonzero_dims = joined([out.nonzero_dims], dims_beside_minus_one(shape, result))
    # Such a target is one that a composite's body made from the dims that it wants.
    is_exact = isinstance(shape, Literal) and (shape.is_symbolic or allowzero)
    if is_exact or (axis, num_axes) != (0, -1) or (shape.is_constant and x.shape and x.size == 0):
        return reshape_to(out, x, result.dims)
    # A computed 0 may copy a dim, so the inferred shape holds only for a constant target.
    if shape.is_constant and (found := already_in_shape(out, x, result.shape)) is not None:
        return found
    return _reshape_with_zeros(out, x, shape) if allowzero else out.node("Reshape", x, shape)


@exports("Squeeze")
def _squeeze(out: Emitter, x: Expr, *, axis: Ints, result: Expr) -> Expr:
    if (found := already_in_shape(out, x, result.shape)) is not None:
        return found
    return out.node("Squeeze", x, sorted({from_front(x, each) for each in axis}) or None)


@exports("Unsqueeze")
def _unsqueeze(out: Emitter, x: Expr, *, axes: Ints, result: Expr) -> Expr:
    if (found := already_in_shape(out, x, result.shape)) is not None:
        return found
    return out.node("Unsqueeze", x, [from_front(result, axis) for axis in axes]) if axes else x


@exports("SqueezeV3")
def _squeeze_v3(out: Emitter, x: Expr, axes: Expr | None) -> Expr:
    require(axes is not None and not axes.is_constant and axes.shape != (0,))
    return out.node("Squeeze", x, axes)


@exports("UnsqueezeV3 ExpandDims")
def _unsqueeze_v3(out: Emitter, x: Expr, axes: Expr) -> Expr:
    require(not axes.is_constant)
    return out.node("Unsqueeze", x, as_vector(axes))


def as_vector(x: Expr) -> Expr:
    return x if x.shape is None or x.rank == 1 else reshaped(x, [x.size])


@exports("Flatten")
def _flatten(out: Emitter, x: Expr, *, axis: int, result: Expr) -> Expr:
    if (found := already_in_shape(out, x, result.shape)) is not None:
        return found
    return out.node("Flatten", x, axis=axis + x.rank if axis < 0 and x.shape else axis)


@exports("Transpose")
def _transpose(out: Emitter, x: Expr, perm: Expr) -> Expr:
    given = out.numbers(perm, "perm")
    axes = [axis % len(given) for axis in given]
    if (inner := out.value(x).made_by("Transpose")) is not None:
        x, axes = leaf(inner.operand), [inner.attributes["perm"][axis] for axis in axes]
    return x if axes == sorted(axes) else out.node("Transpose", x, perm=axes)


@exports("BroadcastTo")
def _broadcast_to(out: Emitter, x: Expr, shape: Expr) -> Expr:
    fill = out.value(x).constant
    if fill is not None and x.shape == () and x.dtype in PLAIN and out.opset >= 9:
        return out.node("ConstantOfShape", as_vector(shape), value=with_shape(fill, [1]))
    return out.node("Expand", x, as_vector(shape))


@exports("Tile")
def _tile(out: Emitter, x: Expr, multiples: Expr) -> Expr:
    if x.shape is not None and multiples.shape is not None and isinstance(multiples.size, int):
        if (missing := x.rank - multiples.size) > 0:
            ones = constant([1] * missing, multiples.dtype)
            multiples = ConcatD(ones, as_vector(multiples), concat_dim=0)
        x = reshaped(x, [*[1] * -missing, *x.dims])
    return out.node("Tile", x, as_vector(multiples))


def as_scalar(x: Expr) -> Expr:
    return x if x.shape is None else reshaped(x, [])


@exports("Range")
def _range(out: Emitter, start: Expr, limit: Expr, delta: Expr) -> Expr:
    return out.node("Range", *map(as_scalar, (start, limit, delta)))


@exports("ConcatD")
def _concat(out: Emitter, *x: Expr, concat_dim: int, N: int, result: Expr) -> Expr:
    parts = [part for part in x if part.shape != (0,)] or x[:1]
    if len(parts) == 1:
        return parts[0]
    return out.node("Concat", *parts, axis=from_front(result, concat_dim))


@exports("SplitV")
def _split_v(
    out: Emitter, x: Expr, size_splits: Expr, split_dim: Expr, *, num_split: int
) -> Sequence[Expr]:
    axis = from_front(x, split_dim.number())
    sizes: Expr | Sequence[Dim] = size_splits
    if -1 in (size_splits.elements or ()):
        sizes = [p.dims[axis] for p in SplitV(x, size_splits, axis, num_split=num_split)]
    return [x] if num_split == 1 else out.nodes("Split", num_split, x, sizes, axis=axis)


@exports("SplitD")
def _split(out: Emitter, x: Expr, *, split_dim: int, num_split: int) -> Sequence[Expr]:
    require(num_split > 1)
    axis = from_front(x, split_dim)
    if out.opset < 18:
        return out.nodes("Split", num_split, x, axis=axis)
    # For `num_outputs`, GE's parser reads the input's shape, which it does not know yet.
    require(x.shape is None)
    size = out.node("Gather", out.node("Shape", x), [axis] * num_split) / num_split
    return out.nodes("Split", num_split, x, size, axis=axis)


@exports("DepthToSpace")
def _depth_to_space(out: Emitter, x: Expr, *, block_size: int, mode: str, data_format: str) -> Expr:
    require(data_format == "NCHW")
    return out.node("DepthToSpace", x, blocksize=block_size, mode=mode)


@exports("SpaceToDepth")
def _space_to_depth(out: Emitter, x: Expr, *, block_size: int, data_format: str) -> Expr:
    require(data_format == "NCHW")
    return out.node("SpaceToDepth", x, blocksize=block_size)
