"""The values that are not arrays: variables, handles and stacks."""

from dataclasses import dataclass, field
from typing import Any

from xdsl.utils.exceptions import InterpretationError

from ..dialects.literals import quote


class RunError(InterpretationError):
    """A failure whose message names its node already."""


@dataclass(eq=False)
class Cell:
    """Memory that is written in place. Along a ref edge the cell travels, not its value."""

    name: str
    value: Any = None

    def read(self) -> Any:
        if self.value is None:
            raise InterpretationError(f"variable {quote(self.name)} is read before it has a value")
        return self.value


@dataclass(eq=False)
class Handle:
    """A TensorFlow resource variable. Only its own ops look inside."""

    cell: Cell


@dataclass(eq=False)
class Stack:
    capacity: int
    """Negative if there is no limit."""
    elements: list[Any] = field(default_factory=list[Any])


def read(value: Any) -> Any:
    return value.read() if type(value) is Cell else value
