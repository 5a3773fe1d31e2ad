"""Reads and writes at positions that are computed, which no affine map can say."""

from collections.abc import Callable, Sequence

from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, builtin, cf, scf, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Block, SSAValue

from ...interpreters.runtime.arrays import Array
from . import scalars
from .scalars import I64, U64, Element, Scalar, scalar_type
from .values import Access, Constant, Lowered, Stored, generic, loops, stored

Position = Sequence[Scalar | int]

_INDEX = builtin.IndexType()


def loop_index(loop: int) -> Scalar:
    """How far one loop of the linalg.generic around it has come."""
    return _from_index(linalg.IndexOp(loop).result)


def _from_index(index: SSAValue) -> Scalar:
    return Scalar(arith.IndexCastOp(index, builtin.i64).result, I64)


def _to_index(at: Scalar | int) -> SSAValue:
    if isinstance(at, int):
        return arith.ConstantOp(builtin.IntegerAttr(at, _INDEX)).result
    return arith.IndexCastOp(at.ssa, _INDEX).result


def clamped(index: Scalar, length: int) -> Scalar:
    """The nearest valid index, for a read whose result counts only if this one is valid."""
    return scalars.maximum(scalars.minimum(scalars.cast(index, I64), length - 1), 0)


def checked(index: Scalar, length: int) -> Scalar:
    """An index from a tensor. The program stops if it is out of range."""
    index = scalars.cast(index, I64)
    is_inside = scalars.compare("lt", scalars.cast(index, U64), length)
    cf.AssertOp(is_inside.ssa, f"an index is outside a dim of {length}")
    return index


def read(x: Stored, at: Position) -> Scalar:
    op = tensor.ExtractOp(x.ssa, [*map(_to_index, at)], scalar_type(x.dtype))
    return Scalar(op.result, x.dtype)


def only_element(x: Lowered) -> Scalar:
    if isinstance(x, Constant):
        return scalars.constant(x.number(), x.dtype)
    return read(stored(x), [0] * x.rank)


def with_index(at: Position, axis: int, index: Scalar | int) -> Position:
    """A position, moved along one axis."""
    moved = list(at)
    moved[axis] = index
    return moved


def write(x: Stored, at: Position, element: Scalar) -> Stored:
    op = tensor.InsertOp(scalars.cast(element, x.dtype).ssa, x.ssa, [*map(_to_index, at)])
    return Stored(op.result, x.shape, x.dtype)


def tabulate(
    shape: Sequence[int], dtype: Element, element_at: Callable[[list[Scalar]], Scalar]
) -> Lowered:
    """A tensor from a function of the position."""

    def body(_: Scalar) -> list[Scalar]:
        return [element_at([*map(loop_index, range(len(shape)))])]

    return generic(body, [], [Access(Lowered(shape, dtype), loops(len(shape)))], len(shape))[0]


def take(x: Lowered, axis: int, indices: Array) -> Lowered:
    """NumPy's `take`, of a vector of indices that are in range."""
    source, table = stored(x), stored(Constant(indices.astype(I64)))

    def element_at(at: list[Scalar]) -> Scalar:
        return read(source, with_index(at, axis, read(table, [at[axis]])))

    return tabulate([*x.shape[:axis], len(indices), *x.shape[axis + 1 :]], x.dtype, element_at)


def for_each_position(
    start: Stored,
    shape: Sequence[int],
    step: Callable[[Stored, list[Scalar]], Stored],
    outer: Sequence[Scalar] = (),
) -> Stored:
    """Changes a tensor once for each position of a shape, in row-major order."""
    if not shape:
        return step(start, list(outer))
    block = Block(arg_types=[_INDEX, start.type])
    with ImplicitBuilder(block) as (index, current):
        so_far = Stored(current, start.shape, start.dtype)
        scf.YieldOp(for_each_position(so_far, shape[1:], step, [*outer, _from_index(index)]).ssa)
    loop = scf.ForOp(_to_index(0), _to_index(shape[0]), _to_index(1), [start.ssa], block)
    return Stored(loop.results[0], start.shape, start.dtype)
