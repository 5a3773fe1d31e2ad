"""Arithmetic on one element, with NumPy's rules for types. Ops go to the implicit builder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from xdsl.dialects import arith, builtin
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects.dtypes import DType
from ...interpreters.runtime.arrays import numpy_dtype

Element = np.dtype[Any]
"""MLIR's integers have no sign, so the lowering keeps NumPy's type beside each value."""

BOOL, I64, U64 = map(np.dtype, ("bool", "int64", "uint64"))
F16, F32, F64 = map(np.dtype, ("float16", "float32", "float64"))
BF16 = numpy_dtype(DType.BF16)

FLOATS = {F16: builtin.f16, BF16: builtin.bf16, F32: builtin.f32, F64: builtin.f64}

_Op = type[Operation]


def new_value(
    op: _Op, operands: Sequence[SSAValue], type: Attribute, **properties: Attribute
) -> SSAValue:
    """For the most frequent ops. Their constructors take twice as long as `create`."""
    return op.create(operands=operands, result_types=[type], properties=properties).results[0]


def integer_type(dtype: Element) -> builtin.IntegerType:
    return builtin.i1 if dtype == BOOL else builtin.IntegerType(8 * dtype.itemsize)


def scalar_type(dtype: Element) -> builtin.AnyFloat | builtin.IntegerType:
    return FLOATS[dtype] if dtype in FLOATS else integer_type(dtype)


def widened(dtype: Element) -> Element:
    """Short floats are computed in 32 bits."""
    return F32 if dtype in (F16, BF16) else dtype


def _arithmetic(on_floats: _Op, on_integers: _Op) -> Callable[[Operand, Operand], Scalar]:
    def emit(left: Operand, right: Operand) -> Scalar:
        x, y = promoted(left, right)
        return x.apply(on_floats if x.is_float else on_integers, y)

    return emit


_add = _arithmetic(arith.AddfOp, arith.AddiOp)
_subtract = _arithmetic(arith.SubfOp, arith.SubiOp)
_multiply = _arithmetic(arith.MulfOp, arith.MuliOp)


@dataclass(frozen=True, eq=False)
class Scalar:
    ssa: SSAValue
    dtype: Element

    @property
    def is_float(self) -> bool:
        return self.dtype in FLOATS

    @property
    def is_signed(self) -> bool:
        return self.dtype.kind == "i"

    def apply(self, op: _Op, *others: Scalar) -> Scalar:
        """An op whose result has the type of its operands."""
        operands = [self.ssa, *[other.ssa for other in others]]
        return Scalar(new_value(op, operands, self.ssa.type), self.dtype)

    def converted(self, op: _Op, dtype: Element) -> Scalar:
        return Scalar(new_value(op, [self.ssa], scalar_type(dtype)), dtype)

    def __add__(self, other: Operand) -> Scalar:
        return _add(self, other)

    def __sub__(self, other: Operand) -> Scalar:
        return _subtract(self, other)

    def __mul__(self, other: Operand) -> Scalar:
        return _multiply(self, other)

    def __neg__(self) -> Scalar:
        return self.apply(arith.NegfOp) if self.is_float else _subtract(0, self)

    def __truediv__(self, other: Operand) -> Scalar:
        x, y = promoted(self, other)
        return x.apply(arith.DivfOp, y)

    def __and__(self, other: Scalar) -> Scalar:
        return cast(self, BOOL).apply(arith.AndIOp, cast(other, BOOL))

    def __or__(self, other: Scalar) -> Scalar:
        return cast(self, BOOL).apply(arith.OrIOp, cast(other, BOOL))


Operand = Scalar | float


def constant(number: float, dtype: Element) -> Scalar:
    value = _attribute(number, dtype, repr(number))
    return Scalar(new_value(arith.ConstantOp, (), scalar_type(dtype), value=value), dtype)


@lru_cache(maxsize=4096)
def _attribute(number: float, dtype: Element, _spelling: str) -> Attribute:
    """The spelling keeps 0.0 and -0.0 apart."""
    with np.errstate(over="ignore"):
        rounded = np.array(number, dtype).item()
    if dtype in FLOATS:
        return builtin.FloatAttr(rounded, FLOATS[dtype])
    return builtin.IntegerAttr(int(rounded), integer_type(dtype))


def promoted(*operands: Operand) -> list[Scalar]:
    """The operands in their common type. A Python number does not widen a float."""
    dtype = np.result_type(*[x.dtype for x in operands if isinstance(x, Scalar)])
    if dtype not in FLOATS:
        dtype = np.result_type(dtype, *[x for x in operands if not isinstance(x, Scalar)])
    return [as_scalar(x, dtype) for x in operands]


def as_scalar(x: Operand, dtype: Element) -> Scalar:
    return cast(x, dtype) if isinstance(x, Scalar) else constant(x, dtype)


def cast(x: Scalar, dtype: Element) -> Scalar:
    """NumPy's `astype`."""
    if x.dtype == dtype:
        return x
    if dtype == BOOL:
        return compare("ne", x, 0)
    if BF16 in (x.dtype, dtype) and F32 not in (x.dtype, dtype):
        return cast(cast(x, F32), dtype)
    grows = dtype.itemsize > x.dtype.itemsize or x.dtype == BOOL
    if dtype in FLOATS:
        if x.is_float:
            return x.converted(arith.ExtFOp if grows else arith.TruncFOp, dtype)
        return x.converted(arith.SIToFPOp if x.is_signed else arith.UIToFPOp, dtype)
    if x.is_float:
        if dtype == U64:
            return x.converted(arith.FPToUIOp, dtype)
        # By way of 64 bits, a value that does not fit wraps around. It would be poison otherwise.
        return cast(x.converted(arith.FPToSIOp, I64), dtype)
    if grows:
        return x.converted(arith.ExtSIOp if x.is_signed else arith.ExtUIOp, dtype)
    if dtype.itemsize < x.dtype.itemsize:
        return x.converted(arith.TruncIOp, dtype)
    return Scalar(x.ssa, dtype)


def bitcast(x: Scalar, dtype: Element) -> Scalar:
    """NumPy's `view`, between types of one size."""
    return x.converted(arith.BitcastOp, dtype) if x.is_float or dtype in FLOATS else cast(x, dtype)


def compare(relation: str, left: Operand, right: Operand) -> Scalar:
    """One of eq, ne, lt, le, gt and ge. Of a NaN, only ne holds."""
    x, y = promoted(left, right)
    if x.is_float:
        op = arith.CmpfOp(x.ssa, y.ssa, "une" if relation == "ne" else f"o{relation}")
    else:
        sign = "" if relation in ("eq", "ne") else "s" if x.is_signed else "u"
        op = arith.CmpiOp(x.ssa, y.ssa, sign + relation)
    return Scalar(op.result, BOOL)


def beats(relation: str, x: Scalar, y: Scalar) -> Scalar:
    """Like `compare`, but NaN beats every number."""
    return compare(relation, x, y) | (compare("ne", x, x) & compare("eq", y, y))


def where(condition: Scalar, if_true: Operand, if_false: Operand) -> Scalar:
    x, y = promoted(if_true, if_false)
    return Scalar(arith.SelectOp(condition.ssa, x.ssa, y.ssa).result, x.dtype)


def maximum(left: Operand, right: Operand) -> Scalar:
    x, y = promoted(left, right)
    on_integers = arith.MaxSIOp if x.is_signed else arith.MaxUIOp
    return x.apply(arith.MaximumfOp if x.is_float else on_integers, y)


def minimum(left: Operand, right: Operand) -> Scalar:
    x, y = promoted(left, right)
    on_integers = arith.MinSIOp if x.is_signed else arith.MinUIOp
    return x.apply(arith.MinimumfOp if x.is_float else on_integers, y)


def divide(left: Operand, right: Operand) -> Scalar:
    """Integers round towards zero, and give 0 when divided by 0."""
    x, y = promoted(left, right)
    if x.is_float:
        return x / y
    # MLIR leaves two divisions undefined: by 0, and of the least integer by -1.
    by_zero = compare("eq", y, 0)
    if not x.is_signed:
        return where(by_zero, 0, x.apply(arith.DivUIOp, where(by_zero, 1, y)))
    is_special = by_zero | compare("eq", y, -1)
    return where(is_special, x * y, x.apply(arith.DivSIOp, where(is_special, 1, y)))
