"""The values that are not arrays: variables, handles and stacks. And how a run fails."""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from xdsl.utils.exceptions import DiagnosticException, InterpretationError

from ..dialects.literals import quote
from ..dialects.node import NodeOp


class RunError(InterpretationError):
    """A failure whose message names its node already."""


@contextmanager
def blaming(node: NodeOp) -> Generator[None]:
    """Put a node's name in front of errors. NumPy's own mean that its inputs do not fit it."""
    try:
        yield
    except RunError:
        raise
    except (DiagnosticException, ValueError, TypeError, LookupError, AttributeError) as error:
        raise RunError(f"{node.describe()}: {error}") from None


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
