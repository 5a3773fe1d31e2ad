"""Operations on whole tensors that several lowerings share. Ops go to the implicit builder."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

from xdsl.builder import ImplicitBuilder
from xdsl.dialects import builtin, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Block, Region
from xdsl.utils.exceptions import PassFailedException

from ...dialects.ir.layouts import Shape, permute
from . import scalars
from .scalars import Element, Operand, Scalar
from .values import Access, Constant, Formula, Lowered, Stored, builtin_type, generic, itself


def filled(shape: Sequence[int], filler: Operand, dtype: Element) -> Stored:
    blank = Lowered(shape, dtype)
    op = linalg.FillOp([scalars.as_scalar(filler, dtype).ssa], [blank.ssa], [blank.type])
    return Stored(op.results[0], shape, dtype)


def reshape(x: Lowered, shape: Sequence[int]) -> Lowered:
    """Collapses to a vector, and expands that."""
    if x.shape == (shape := tuple(shape)):
        return x
    size = math.prod(shape)
    if size != math.prod(x.shape):
        raise PassFailedException(f"shape {list(x.shape)} does not fit {list(shape)}")
    if isinstance(x, Constant):
        return Constant(x.array.reshape(shape))
    if not size:
        return Lowered(shape, x.dtype)
    if not x.shape:  # xDSL's expand_shape takes no scalar.
        return Formula(itself, [x], x.dtype, shape)
    flat, ssa = (size,) if shape else (), x.ssa
    if x.shape != flat:
        ssa = tensor.CollapseShapeOp(
            operands=[ssa],
            result_types=[builtin_type(flat, x.dtype)],
            properties={"reassociation": _all_axes(x.shape, flat)},
        ).result
    if shape != flat:
        type = builtin_type(shape, x.dtype)
        ssa = tensor.ExpandShapeOp(ssa, (), _all_axes(shape, flat), shape, type).result
    return Stored(ssa, shape, x.dtype)


@lru_cache(maxsize=4096)
def _all_axes(
    shape: Shape, flat: Shape
) -> builtin.ArrayAttr[builtin.ArrayAttr[builtin.IntegerAttr]]:
    axes = builtin.ArrayAttr(builtin.IntegerAttr(axis, 64) for axis in range(len(shape)))
    return builtin.ArrayAttr([axes] * len(flat))


def transpose(x: Lowered, perm: Sequence[int]) -> Lowered:
    if list(perm) == sorted(perm):
        return x
    blank = Lowered(permute(x.shape, tuple(perm)), x.dtype)
    permutation = builtin.DenseArrayBase.from_list(builtin.i64, perm)
    op = linalg.TransposeOp(x.ssa, blank.ssa, permutation, blank.type)
    return Stored(op.results[0], blank.shape, x.dtype)


def extract(
    x: Lowered, starts: Sequence[int], shape: Sequence[int], steps: Sequence[int] | None = None
) -> Lowered:
    """A part of a tensor. The steps are positive."""
    if tuple(shape) == x.shape:
        return x
    op = tensor.ExtractSliceOp.from_static_parameters(x.ssa, starts, shape, steps)
    return Stored(op.result, shape, x.dtype)


def insert(
    part: Lowered, whole: Lowered, starts: Sequence[int], steps: Sequence[int] | None = None
) -> Lowered:
    if not math.prod(part.shape):
        return whole
    build = tensor.InsertSliceOp.from_static_parameters
    op = build(part.ssa, whole.ssa, starts, part.shape, steps)
    return Stored(op.result, whole.shape, whole.dtype)


def pad(x: Lowered, before: Sequence[int], shape: Sequence[int], filler: Operand = 0) -> Lowered:
    """A tensor of this shape, in which `x` starts at `before`. What lies outside is cut off."""
    starts, low = [max(-count, 0) for count in before], [max(count, 0) for count in before]
    axes = zip(x.shape, starts, shape, low, strict=True)
    kept = [min(have - start, want - added) for have, start, want, added in axes]
    if any(dim <= 0 for dim in kept):
        return filled(shape, filler, x.dtype)
    x = extract(x, starts, kept)
    if x.shape == tuple(shape):
        return x
    element = scalars.as_scalar(filler, x.dtype)
    block = Block(arg_types=[builtin.IndexType()] * x.rank)
    with ImplicitBuilder(block):
        tensor.YieldOp(element.ssa)
    high = [want - have - added for want, have, added in zip(shape, kept, low, strict=True)]
    type = builtin_type(tuple(shape), x.dtype)
    return Stored(
        tensor.PadOp(x.ssa, (), (), Region(block), low, high, type).result, shape, x.dtype
    )


def add_products(left: Access, right: Access, start: Access, loop_count: int) -> Lowered:
    def body(x: Scalar, y: Scalar, total: Scalar) -> list[Scalar]:
        return [total + x * y]

    return generic(body, [left, right], [start], loop_count)[0]


def fold(
    combine: Callable[[Scalar, Scalar], Scalar],
    inputs: Sequence[Access],
    start: Access,
    loop_count: int,
) -> Lowered:
    """Combines the elements of the first input. Any others only give their loops a length."""

    def body(*elements: Scalar) -> list[Scalar]:
        return [combine(elements[-1], elements[0])]

    return generic(body, inputs, [start], loop_count)[0]
