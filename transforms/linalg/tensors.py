"""Operations on whole tensors, as tensor and linalg ops. They go to the implicit builder."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, builtin, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.utils.exceptions import PassFailedException

from ...dialects.layouts import Shape, Step, permute
from ...dialects.types import TensorType
from ...interpreters.arrays import Array, has_numpy_dtype, numpy_dtype
from . import scalars
from .scalars import BOOL, FLOATS, Element, Scalar, scalar_type

_LARGE_FLOAT = 1e6
"""From here on, xDSL may print a whole number as its bits."""


class Value(NamedTuple):
    ssa: SSAValue
    shape: Shape
    dtype: Element


def shape_of(type: TensorType) -> Shape:
    if type.shape is None or type.size is None:
        raise PassFailedException(f"{type} has no static shape")
    return type.shape


def element_of(type: TensorType) -> Element:
    if has_numpy_dtype(type.dtype):
        dtype = numpy_dtype(type.dtype)
        if dtype in FLOATS or dtype.kind in "biu":
            return dtype
    raise PassFailedException(f"{type.dtype.spelling} elements have no lowering")


@lru_cache(maxsize=4096)
def builtin_type(shape: Shape, dtype: Element) -> builtin.TensorType[Attribute]:
    return builtin.TensorType(scalar_type(dtype), shape)


def empty(shape: Shape, dtype: Element) -> Value:
    return Value(tensor.EmptyOp((), builtin_type(shape, dtype)).tensor, shape, dtype)


def constant(array: Array) -> Value:
    """Elements that would not survive as text are stored as integers of the same bits."""
    if not array.size:
        return empty(array.shape, array.dtype)
    if not _survives_as_text(array):
        return bitcast(constant(array.view(f"i{array.itemsize}")), array.dtype)
    type = builtin.TensorType(scalar_type(array.dtype), array.shape)
    content = builtin.DenseIntOrFPElementsAttr(type, builtin.BytesAttr(array.tobytes()))
    return Value(arith.ConstantOp(content).result, array.shape, array.dtype)


def _survives_as_text(array: Array) -> bool:
    """xDSL prints inf, NaN and large floats as bits, which it reads back as numbers.

    It also takes -0.0 for 0.0, and stores a boolean in a byte where MLIR stores it in a bit.
    """
    if array.dtype not in FLOATS:
        return array.dtype != BOOL
    with np.errstate(invalid="ignore"):
        wide = array.astype(scalars.widened(array.dtype), copy=False)
        return bool((np.abs(wide) < _LARGE_FLOAT).all() and not np.signbit(wide[wide == 0]).any())


def elementwise(
    body: Callable[..., Scalar], inputs: Sequence[Value], dtype: Element, shape: Shape = ()
) -> Value:
    """A linalg.generic that broadcasts as NumPy does, and casts what its body gives."""
    shape = np.broadcast_shapes(shape, *[x.shape for x in inputs])
    operands = [*inputs, result := empty(shape, dtype)]
    block = Block(arg_types=[scalar_type(x.dtype) for x in operands])
    with ImplicitBuilder(block):
        elements = [Scalar(arg, x.dtype) for arg, x in zip(block.args, inputs, strict=False)]
        linalg.YieldOp(scalars.cast(body(*elements), dtype).ssa)
    op = linalg.GenericOp(
        [x.ssa for x in inputs],
        [result.ssa],
        Region(block),
        [_broadcast_map(x.shape, shape) for x in operands],
        [IteratorTypeAttr.parallel()] * len(shape),
        [result.ssa.type],
    )
    return result._replace(ssa=op.results[0])


@lru_cache(maxsize=4096)
def _broadcast_map(shape: Shape, whole: Shape) -> builtin.AffineMapAttr:
    indices = [
        AffineExpr.dimension(axis) if dim == whole[axis] else AffineExpr.constant(0)
        for axis, dim in enumerate(shape, len(whole) - len(shape))
    ]
    return builtin.AffineMapAttr(AffineMap(len(whole), 0, tuple(indices)))


def _itself(element: Scalar) -> Scalar:
    return element


def cast(x: Value, dtype: Element) -> Value:
    return x if x.dtype == dtype else elementwise(_itself, [x], dtype)


def bitcast(x: Value, dtype: Element) -> Value:
    return elementwise(partial(scalars.bitcast, dtype=dtype), [x], dtype)


def reshape(x: Value, shape: Shape) -> Value:
    """Collapses to a vector, and expands that."""
    if x.shape == shape:
        return x
    size = math.prod(shape)
    if size != math.prod(x.shape):
        raise PassFailedException(f"shape {list(x.shape)} does not fit {list(shape)}")
    if not size:
        return empty(shape, x.dtype)
    if not x.shape:  # xDSL's expand_shape takes no scalar.
        return elementwise(_itself, [x], x.dtype, shape)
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
    return Value(ssa, shape, x.dtype)


@lru_cache(maxsize=4096)
def _all_axes(
    shape: Shape, flat: Shape
) -> builtin.ArrayAttr[builtin.ArrayAttr[builtin.IntegerAttr]]:
    axes = builtin.ArrayAttr(builtin.IntegerAttr(axis, 64) for axis in range(len(shape)))
    return builtin.ArrayAttr([axes] * len(flat))


def transpose(x: Value, perm: Shape) -> Value:
    if perm == tuple(sorted(perm)):
        return x
    result = empty(permute(x.shape, perm), x.dtype)
    permutation = builtin.DenseArrayBase.from_list(builtin.i64, perm)
    op = linalg.TransposeOp(x.ssa, result.ssa, permutation, result.ssa.type)
    return result._replace(ssa=op.results[0])


def resize(x: Value, shape: Shape) -> Value:
    """Crops, then pads with zeros, at the end of each axis."""
    kept, starts, ssa = tuple(map(min, x.shape, shape)), [0] * len(shape), x.ssa
    if kept != x.shape:
        ssa = tensor.ExtractSliceOp.from_static_parameters(ssa, starts, kept).result
    if kept != shape:
        zero = scalars.constant(0, x.dtype)
        block = Block(arg_types=[builtin.IndexType()] * len(shape))
        with ImplicitBuilder(block):
            tensor.YieldOp(zero.ssa)
        added = [dim - have for dim, have in zip(shape, kept, strict=True)]
        type = builtin_type(shape, x.dtype)
        ssa = tensor.PadOp(ssa, (), (), Region(block), starts, added, type).result
    return Value(ssa, shape, x.dtype)


def move(x: Value, step: Step) -> Value:
    if not math.prod(step.after):
        return empty(step.after, x.dtype)
    if step.kind == "transpose":
        return transpose(x, step.perm)
    return (reshape if step.kind == "reshape" else resize)(x, step.after)


def matmul(x: Value, y: Value) -> Value:
    """The product of two matrices of one element type."""
    result = empty((x.shape[0], y.shape[1]), x.dtype)
    types = [result.ssa.type]
    zeros = linalg.FillOp([scalars.constant(0, x.dtype).ssa], [result.ssa], types)
    return result._replace(ssa=linalg.MatmulOp([x.ssa, y.ssa], zeros.results, types).results[0])
