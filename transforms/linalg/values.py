"""Tensors while a graph is lowered, and linalg.generic. Ops go to the implicit builder.

A constant or an elementwise result becomes an op only when its `ssa` is first asked for. So a run
of elementwise ops is one linalg.generic, and a constant that only sets a shape leaves no trace.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, builtin, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap

from ...dialects.definitions import NotKnown
from ...dialects.ir.layouts import Shape
from ...interpreters.runtime.arrays import Array
from . import scalars
from .scalars import BOOL, FLOATS, Element, Scalar, scalar_type

_LARGE_FLOAT = 1e6
"""From here on, xDSL may print a whole number as its bits."""

_MAX_FUSED_DEPTH = 64
"""Bounds the recursion that writes the body of a linalg.generic."""


class Lowered:
    """A tensor of a static shape. This base class is a blank one, whose elements are not set."""

    def __init__(self, shape: Sequence[int], dtype: Element) -> None:
        self.shape, self.dtype, self.rank = tuple(shape), dtype, len(shape)

    @cached_property
    def ssa(self) -> SSAValue:
        return self._emit()

    def _emit(self) -> SSAValue:
        return scalars.new_value(tensor.EmptyOp, (), self.type)

    @property
    def type(self) -> builtin.TensorType[Attribute]:
        return builtin_type(self.shape, self.dtype)

    def numbers(self) -> list[Any]:
        """The elements of a setting, such as axes."""
        raise NotKnown("an operand is not constant")

    def number(self) -> Any:
        return self.numbers()[0]


class Stored(Lowered):
    """An argument, or the result of an op."""

    def __init__(self, ssa: SSAValue, shape: Sequence[int], dtype: Element) -> None:
        super().__init__(shape, dtype)
        self.ssa = ssa


class Constant(Lowered):
    def __init__(self, array: Array) -> None:
        super().__init__(array.shape, array.dtype)
        self.array = array

    def numbers(self) -> list[Any]:
        return self.array.ravel().tolist()

    def _emit(self) -> SSAValue:
        array = self.array
        if not array.size:
            return super()._emit()
        if _survives_as_text(array):
            return _dense(array)
        bits = array.view(f"i{array.itemsize}")
        return bitcast(Stored(_dense(bits), bits.shape, bits.dtype), self.dtype).ssa


class Formula(Lowered):
    """A function of one element of each operand. Operands broadcast as in NumPy."""

    def __init__(
        self,
        function: Callable[..., Scalar],
        operands: Sequence[Lowered],
        dtype: Element,
        shape: Shape = (),
    ) -> None:
        super().__init__(np.broadcast_shapes(shape, *[x.shape for x in operands]), dtype)
        self.function, self.operands = function, [*map(self._as_operand, operands)]
        depths = [x.depth for x in self.operands if isinstance(x, Formula)]
        self.depth: int = 1 + max(depths, default=0)

    def _as_operand(self, x: Lowered) -> Lowered:
        """A smaller operand is stored, or each element of it would be computed many times."""
        if not isinstance(x, Formula) or x.depth == 1 == len(x.operands):
            return x
        return x if x.shape == self.shape and x.depth < _MAX_FUSED_DEPTH else stored(x)

    def _emit(self) -> SSAValue:
        inputs, pending, seen = list[Lowered](), list[Lowered]([self]), set[Lowered]()
        while pending:
            if (x := pending.pop()) in seen:
                continue
            seen.add(x)
            if isinstance(x, Formula) and "ssa" not in vars(x):
                pending += reversed(x.operands)
            elif not (isinstance(x, Constant) and x.array.size == 1):
                inputs.append(x)

        def body(*arguments: Scalar) -> list[Scalar]:
            return [_element(self, dict(zip(inputs, arguments, strict=False)))]

        reads = [broadcast_access(x, self.shape) for x in inputs]
        result = Access(Lowered(self.shape, self.dtype), loops(self.rank))
        return generic(body, reads, [result], self.rank)[0].ssa


def _element(x: Lowered, known: dict[Lowered, Scalar]) -> Scalar:
    if x not in known:
        if isinstance(x, Formula):
            given = x.function(*[_element(operand, known) for operand in x.operands])
            known[x] = scalars.cast(given, x.dtype)
        else:
            known[x] = scalars.constant(x.number(), x.dtype)
    return known[x]


def stored(x: Lowered) -> Stored:
    """The same tensor, computed here and now."""
    return Stored(x.ssa, x.shape, x.dtype)


def itself(element: Scalar) -> Scalar:
    return element


def cast(x: Lowered, dtype: Element) -> Lowered:
    return x if x.dtype == dtype else Formula(itself, [x], dtype)


def bitcast(x: Lowered, dtype: Element) -> Lowered:
    return Formula(partial(scalars.bitcast, dtype=dtype), [x], dtype)


@lru_cache(maxsize=4096)
def builtin_type(shape: Shape, dtype: Element) -> builtin.TensorType[Attribute]:
    return builtin.TensorType(scalar_type(dtype), shape)


def _dense(array: Array) -> SSAValue:
    type = builtin.TensorType(scalar_type(array.dtype), array.shape)
    content = builtin.DenseIntOrFPElementsAttr(type, builtin.BytesAttr(array.tobytes()))
    return arith.ConstantOp(content).result


def _survives_as_text(array: Array) -> bool:
    """xDSL prints inf, NaN and large floats as bits, which it reads back as numbers.

    It also takes -0.0 for 0.0, and stores a boolean in a byte where MLIR stores it in a bit.
    """
    if array.dtype not in FLOATS:
        return array.dtype != BOOL
    with np.errstate(invalid="ignore"):
        wide = array.astype(scalars.widened(array.dtype), copy=False)
        return bool((np.abs(wide) < _LARGE_FLOAT).all() and not np.signbit(wide[wide == 0]).any())


class Access(NamedTuple):
    """An operand of a linalg.generic, and its index on each axis in terms of the loops."""

    value: Lowered
    indices: Sequence[AffineExpr]


def loops(count: int) -> list[AffineExpr]:
    return [AffineExpr.dimension(loop) for loop in range(count)]


def broadcast_indices(shape: Shape, whole: Shape) -> list[AffineExpr]:
    """Where a tensor is read by the first loops, which run over a shape that it broadcasts to."""
    return [
        AffineExpr.dimension(axis) if dim == whole[axis] else AffineExpr.constant(0)
        for axis, dim in enumerate(shape, len(whole) - len(shape))
    ]


def broadcast_access(x: Lowered, whole: Shape) -> Access:
    return Access(x, broadcast_indices(x.shape, whole))


def generic(
    body: Callable[..., Sequence[Scalar]],
    inputs: Sequence[Access],
    outputs: Sequence[Access],
    loop_count: int,
) -> list[Lowered]:
    """The body gets an element of each input and output. Loops that index no output reduce."""
    operands = [*inputs, *outputs]
    tensors = [x.value.ssa for x in operands]
    block = Block(arg_types=[scalar_type(x.value.dtype) for x in operands])
    with ImplicitBuilder(block):
        pairs = zip(block.args, operands, strict=True)
        given = body(*[Scalar(argument, x.value.dtype) for argument, x in pairs])
        results = zip(given, outputs, strict=True)
        linalg.YieldOp.create(operands=[scalars.cast(y, x.value.dtype).ssa for y, x in results])
    parallel, reduction = IteratorTypeAttr.parallel(), IteratorTypeAttr.reduction()
    op = linalg.GenericOp(
        tensors[: len(inputs)],
        tensors[len(inputs) :],
        Region(block),
        [builtin.AffineMapAttr(AffineMap(loop_count, 0, tuple(x.indices))) for x in operands],
        [parallel if loop in outputs[0].indices else reduction for loop in loops(loop_count)],
        [x.value.type for x in outputs],
    )
    made = zip(op.results, outputs, strict=True)
    return [Stored(ssa, x.value.shape, x.value.dtype) for ssa, x in made]
