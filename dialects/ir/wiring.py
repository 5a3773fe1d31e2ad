"""Build and rewire operations in bulk.

This is the one file that sets xDSL's private fields. Its public methods check and copy on every
call: building an op takes 25 us, and changing one of 50,000 operands copies them all.
"""

# pyright: reportPrivateUsage=false

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, Protocol, TypeVar, cast

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue, SSAValues, Use

_Op = TypeVar("_Op", bound=Operation)
_Type = TypeVar("_Type", bound=Attribute)
_NO_LOCATION = UnknownLoc()
_NO_VALUES = cast(SSAValues, SSAValues())
_new = object.__new__


class _TypeGetter(Protocol):
    def __call__(self, value: SSAValue[_Type], /) -> _Type: ...


type_of: _TypeGetter = attrgetter("_type")
"""`value.type` without a Python call, for loops over all edges."""

operands_of: Callable[[Operation], Sequence[SSAValue]] = attrgetter("_operands")
"""`op.operands`, likewise."""

successors_of: Callable[[Operation], Sequence[Block]] = attrgetter("_successors")


item_of: Callable[[Sequence[Any], int], Any] = vars(tuple)["__getitem__"]
"""An item of xDSL's tuples of values, whose own indexing takes several times as long."""


def operand_at(op: Operation, index: int) -> OpResult[Any]:
    operands: Any = op._operands
    is_open = type(operands) is _OpenValues
    return operands[index] if is_open else item_of(operands, index)  # pyright: ignore


def assemble(
    op_class: type[_Op],
    result_types: Iterable[Attribute],
    properties: dict[str, Attribute],
    attributes: dict[str, Attribute],
) -> _Op:
    """A new op without operands. It takes the two dictionaries as its own."""
    op = _new(op_class)
    results: list[OpResult] = []
    for type in result_types:
        result: OpResult = _new(OpResult)
        result.first_use = None
        result._type = type
        result.op = op
        result.index = len(results)
        results.append(result)
    op.results = SSAValues(results)
    op.properties = properties
    op.attributes = attributes
    op.location = _NO_LOCATION
    # Python keeps instances compact only if the first ones get all their fields at once.
    op.parent = op._prev_op = op._next_op = op._last_fit = None  # pyright: ignore
    op._operands, op._operand_uses, op.regions = _NO_VALUES, (), ()
    op._successors = op._successor_uses = ()  # Erasing an op sets these.
    return op


def connect(op: Operation, operands: Sequence[SSAValue]) -> None:
    """Give operands to an op that has none."""
    uses: list[Use] = []
    for value in operands:
        use = _new(Use)
        use._operation = op
        use._index = len(uses)
        use._prev_use = None
        use._next_use = first = value.first_use
        value.first_use = use
        if first is not None:
            first._prev_use = use
        uses.append(use)
    op._operands = SSAValues(operands)
    op._operand_uses = tuple(uses)


def append_all(block: Block, ops: Iterable[Operation]) -> None:
    """Append ops that are in no block."""
    last = block._last_op
    for op in ops:
        op.parent = block
        op._prev_op = last
        op._next_op = None
        if last is None:
            block._first_op = op
        else:
            last._next_op = op
        last = op
    block._last_op = last


def insert_after(anchor: Operation, op: Operation) -> None:
    """Put an op that is in no block behind another."""
    block = cast(Block, anchor.parent)
    op.parent = block
    anchor._insert_next_op(op)
    if op._next_op is None:
        block._last_op = op


def set_type(result: OpResult[Any], type: Attribute) -> None:
    """Change a result's type in place. xDSL makes a new value, and rewires every use."""
    result._type = type


def ops_of(block: Block) -> list[Operation]:
    ops: list[Operation] = []
    op = block._first_op
    while op is not None:
        ops.append(op)
        op = op._next_op
    return ops


def ops_with_regions(block: Block) -> list[Operation]:
    ops: list[Operation] = []
    op = block._first_op
    while op is not None:
        if op.regions:
            ops.append(op)
        op = op._next_op
    return ops


def uses_of(value: SSAValue, but: str = "") -> list[tuple[Operation, int]]:
    """Each user with its operand index, oldest first. Ops of the name `but` are left out."""
    uses: list[tuple[Operation, int]] = []
    use = value.first_use
    while use is not None:
        if (user := use._operation).name != but:
            uses.append((user, use._index))
        use = use._next_use
    uses.reverse()
    return uses


def is_erased(op: Operation) -> bool:
    """Whether its operands no longer list it as a user."""
    return len(op._operand_uses) != len(op._operands)


class _OpenValues(list[SSAValue]):
    """A list that answers as xDSL's tuple of operands does."""

    __slots__ = ()

    @property
    def types(self) -> tuple[Attribute, ...]:
        return tuple(map(type_of, self))

    def __eq__(self, other: Any) -> bool:
        return tuple(self) == tuple(other)

    def __hash__(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return hash(tuple(self))


class OpenOperands:
    """An op's operands as lists, so that each edit takes constant time, until `close`."""

    __slots__ = ("_op", "_tail", "_uses", "_values")

    def __init__(self, op: Operation) -> None:
        self._op = op
        self._tail: dict[Any, list[Use]] | None = None
        self._values = _OpenValues(op._operands)
        self._uses = list(op._operand_uses)
        op._operands, op._operand_uses = self._values, self._uses  # pyright: ignore

    @property
    def is_current(self) -> bool:
        """False once xDSL's own methods have changed the operands, or erased the op."""
        op: Any = self._op
        return op._operands is self._values and op._operand_uses is self._uses

    def replace(self, index: int, value: SSAValue) -> None:
        use = self._uses[index]
        self._values[index].remove_use(use)
        self._values[index] = value
        value.add_use(use)

    def append(self, value: SSAValue) -> Use:
        use = Use(self._op, len(self._values))
        value.add_use(use)
        self._values.append(value)
        self._uses.append(use)
        return use

    def remove(self, use: Use) -> None:
        """Remove one operand. The last one takes its place."""
        self._values[use._index].remove_use(use)
        value, last = self._values.pop(), self._uses.pop()
        if last is not use:
            last._index = use._index
            self._values[use._index], self._uses[use._index] = value, last

    def tail(self, start: int) -> dict[Any, list[Use]]:
        """The uses from `start` on, by the op that gives each. The caller keeps this up to date."""
        if self._tail is None:
            self._tail = {}
            for index in range(start, len(self._uses)):
                value: Any = self._values[index]
                self._tail.setdefault(value.op, []).append(self._uses[index])
        return self._tail

    def close(self) -> None:
        op: Any = self._op
        if op._operand_uses is self._uses:
            op._operand_uses = tuple(self._uses)
        if op._operands is self._values:
            op._operands = SSAValues(self._values)
