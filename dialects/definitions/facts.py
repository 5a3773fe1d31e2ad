"""What is known of a tensor before it is computed. Type functions take and give this."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product, zip_longest
from typing import Any, cast

from xdsl.utils.exceptions import VerifyException

from ..dtypes import INTEGER_RANGES, DType
from ..ir.attributes import DenseAttr
from ..ir.types import MAX_RANK, UNKNOWN_DIM, TensorType, tensor
from .dims import Dim, Symbolic, broadcast_dim, differ, named_dim, unknown_dim, unknown_integer

MAX_KNOWN_ELEMENTS = 128
"""The elements of larger tensors are not followed."""

HOLD_DIMS = frozenset({DType.INT32, DType.INT64})
"""The element types whose elements may be symbolic."""

Dims = tuple[Dim, ...]


class Misfit(VerifyException):
    """The operands or attributes of an op do not fit its definition."""

    op_type = ""
    """The outermost op that was being applied."""

    @property
    def cause(self) -> str:
        return self.args[0]

    def __str__(self) -> str:
        return f"{self.op_type}: {self.cause}" if self.op_type else self.cause


class NotKnown(Exception):
    """A definition asked for a rank or a value that is known only when the graph runs."""


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise Misfit(complaint)


class Facts:
    """An element type, and as much as is known of the shape and the elements."""

    __slots__ = ("dtype", "elements", "layout", "shape")

    logical: Facts | None = None
    """The tensor that this stored one stands for, if that is another and inference knows it."""

    def __init__(
        self,
        dtype: DType,
        shape: Iterable[Dim] | None,
        layout: str = "ND",
        elements: Iterable[Any] | None = None,
    ) -> None:
        self.dtype = dtype
        """UNDEFINED if it is not known."""
        self.shape: Dims | None = None if shape is None else tuple(shape)
        self.layout = layout
        self.elements: tuple[Any, ...] | None = None
        """Of a small tensor, in row-major order. Integers may be symbolic."""
        if self.shape is not None and not _is_possible(self.shape):
            raise Misfit(f"it would have the shape {list(self.shape)}")
        if elements is not None and is_small(self.shape):
            self.elements = _in_range(tuple(elements), dtype)

    @staticmethod
    def of(type: TensorType, value: DenseAttr | None = None) -> Facts:
        """What a declared type tells, and the value of a constant."""
        shape: Sequence[Dim] | None = type.data.shape
        if shape is not None and type.size is None:
            shape = [
                named_dim(d) if isinstance(d, str) else unknown_dim() if d == UNKNOWN_DIM else d
                for d in type.dims or ()
            ]
        elements = None
        if value is not None and is_small(shape):
            is_whole = value.type.dtype is type.dtype and value.type.size == type.size
            elements = value.elements() if is_whole else None
        return Facts(type.data.dtype, shape, type.data.layout, elements)

    def copy(self) -> Facts:
        """Of an expression too, only the facts."""
        facts = object.__new__(Facts)
        facts.dtype, facts.shape = self.dtype, self.shape
        facts.layout, facts.elements = self.layout, self.elements
        return facts

    @property
    def type(self) -> TensorType:
        """The type that a value is declared with."""
        if self.shape is None or Symbolic not in map(type, self.shape):
            return tensor(cast("tuple[int, ...] | None", self.shape), self.dtype, self.layout)
        dims = [dim if isinstance(dim, int) else dim.name or UNKNOWN_DIM for dim in self.shape]
        return tensor(dims, self.dtype, self.layout)

    @property
    def key(self) -> tuple[object, ...]:
        return self.dtype, self.shape, self.layout, self.elements

    # These raise `NotKnown`, which leaves all that the op gives unknown.

    @property
    def dims(self) -> Dims:
        if self.shape is None:
            raise NotKnown("the rank of an operand is unknown")
        return self.shape

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def size(self) -> Dim:
        return size_of(self.dims)

    def values(self) -> tuple[Dim, ...]:
        """The elements of a small integer tensor. Unknown ones are symbolic."""
        if self.elements is not None:
            return self.elements
        if not isinstance(size := self.size, int) or size > MAX_KNOWN_ELEMENTS:
            raise NotKnown("the length of an operand is unknown")
        return tuple([unknown_integer() for _ in range(size)])

    def numbers(self) -> tuple[Any, ...]:
        """The elements, all of them plain numbers."""
        if self.size == 0:
            return ()
        if not self.is_constant:
            raise NotKnown("an operand is not constant")
        return self.elements or ()

    def number(self) -> Any:
        """The one element."""
        numbers = self.numbers()
        expect(len(numbers) == 1, f"it takes one number, not {len(numbers)}")
        return numbers[0]

    def axis(self, axis: int) -> int:
        """An axis of this tensor, counted from the front."""
        return axis_in(self.rank, axis)

    @property
    def is_constant(self) -> bool:
        return self.elements is not None and Symbolic not in map(type, self.elements)

    def with_shape(self, shape: Iterable[Dim] | None) -> Facts:
        """Other elements of the same type. The layout stays if the rank does."""
        dims = None if shape is None else tuple(shape)
        keeps_rank = dims is None or self.shape is None or len(dims) == len(self.shape)
        return Facts(self.dtype, dims, self.layout if keeps_rank else "ND")

    def with_dtype(self, dtype: DType) -> Facts:
        return Facts(dtype, self.shape, self.layout)

    def with_elements(self, elements: Iterable[Any] | None) -> Facts:
        return Facts(self.dtype, self.shape, self.layout, elements)

    def element_at(self, position: Sequence[int]) -> Any:
        """One known element. The position may be one in a shape that this tensor broadcasts to."""
        offset, dims = 0, static(self.dims)
        for dim, index in zip(dims, position[len(position) - len(dims) :], strict=True):
            offset = offset * dim + (index if dim > 1 else 0)
        return (self.elements or ())[offset]

    def __repr__(self) -> str:
        return f"<{self.type.summary}>"


def _is_possible(shape: Dims) -> bool:
    for dim in shape:
        if type(dim) is int and not 0 <= dim < 2**63:
            return False
    return len(shape) <= MAX_RANK


def _in_range(elements: tuple[Any, ...], dtype: DType) -> tuple[Any, ...] | None:
    """What overflows is not followed. Symbolic sizes are taken to fit in 32 bits with a sign."""
    if (allowed := INTEGER_RANGES.get(dtype)) is None:
        return elements
    holds_symbols = dtype in HOLD_DIMS
    for item in elements:
        if not (item in allowed if isinstance(item, int) else holds_symbols):
            return None
    return elements


def size_of(dims: Iterable[Dim]) -> Dim:
    number, formula = 1, None
    for dim in dims:
        if isinstance(dim, Symbolic):
            formula = dim if formula is None else formula * dim
        else:
            number *= dim
    return number if formula is None else formula * number


def is_small(shape: Sequence[Dim] | None) -> bool:
    """Whether the elements of a tensor of this shape are followed."""
    size = 1
    for dim in shape or ():
        if isinstance(dim, Symbolic):
            return False
        size *= dim or 1
    return shape is not None and size <= MAX_KNOWN_ELEMENTS


def static(dims: Iterable[Dim]) -> tuple[int, ...]:
    """Dims that must be plain numbers."""
    numbers: tuple[Any, ...] = tuple(dims)
    if Symbolic in map(type, numbers):
        raise NotKnown("a dim of an operand is unknown")
    return numbers


def unknown_dims(rank: int) -> Dims:
    return tuple([unknown_dim() for _ in range(rank)])


def positions(shape: Sequence[Dim]) -> Iterator[tuple[int, ...]]:
    """Each position in a small tensor, in row-major order."""
    return product(*map(range, static(shape)))


def axis_in(rank: int, axis: int) -> int:
    if not -rank <= axis < rank:
        raise Misfit(f"there is no axis {axis} in {rank} dims")
    return axis % rank


def axes_in(rank: int, axes: Iterable[int]) -> tuple[int, ...]:
    """Distinct axes, counted from the front."""
    counted = tuple([axis_in(rank, axis) for axis in axes])
    if len(set(counted)) < len(counted):
        raise Misfit(f"an axis repeats in {list(counted)}")
    return counted


def same_dim(first: Dim, second: Dim, complaint: str) -> Dim:
    """The better known of two dims that must be equal."""
    expect(not differ(first, second), complaint)
    if isinstance(first, int) or (isinstance(second, Symbolic) and first.name):
        return first
    return second if isinstance(second, int) or second.name else first


def same_shape(*operands: Facts) -> Dims | None:
    """The shape of operands that must all have the same."""
    shape: Dims | None = None
    for other in [operand.shape for operand in operands if operand.shape is not None]:
        if shape is not None and shape != other:
            complaint = f"the shapes {list(shape)} and {list(other)} must be equal"
            expect(len(shape) == len(other), complaint)
            other = tuple([same_dim(a, b, complaint) for a, b in zip(shape, other, strict=True)])
        shape = other
    return shape


def same_dtype(*operands: Facts) -> DType:
    """The element type of operands that must all have the same."""
    known = list(
        {operand.dtype: None for operand in operands if operand.dtype is not DType.UNDEFINED}
    )
    if len(known) > 1:
        raise Misfit(f"it cannot mix {known[0].spelling} and {known[1].spelling} elements")
    return known[0] if known else DType.UNDEFINED


def expect_dtype(operand: Facts, allowed: frozenset[DType], wanted: str) -> None:
    is_allowed = operand.dtype in allowed or operand.dtype is DType.UNDEFINED
    expect(is_allowed, f"it takes {wanted}, not {operand.dtype.spelling}")


def expect_rank(operand: Facts, rank: int, name: str) -> Dims:
    """The dims of an operand that must have this rank."""
    shape = unknown_dims(rank) if operand.shape is None else operand.shape
    expect(len(shape) == rank, f"{name} must have {rank} dims, not {len(shape)}")
    return shape


def broadcast_shape(*shapes: Dims | None) -> Dims | None:
    """As NumPy broadcasts. An unknown rank stays unknown."""
    result: Dims = ()
    for shape in shapes:
        if shape is None:
            return None
        if result and shape and shape != result:
            pairs = zip_longest(reversed(result), reversed(shape), fillvalue=1)
            dims = [broadcast_dim(a, b) for a, b in pairs]
            expect(
                None not in dims, f"the shapes {list(result)} and {list(shape)} do not broadcast"
            )
            shape = tuple([dim for dim in reversed(dims) if dim is not None])
        result = shape or result
    return result
