"""The values that are not arrays: variables, handles and stacks. And how a run fails."""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from xdsl.utils.exceptions import DiagnosticException, InterpretationError

from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp

MISFITS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)
"""What NumPy and Python raise if values do not fit an op. Their words are not for users."""


class RunError(InterpretationError):
    """A failure whose message names its node already."""


@contextmanager
def blaming(node: NodeOp) -> Generator[None]:
    """Put a node's name in front of errors."""
    try:
        yield
    except RunError:
        raise
    except DiagnosticException as error:
        raise RunError(f"{node.describe()}: {error}") from error.__cause__
    except MISFITS as error:
        cause = f"{node.kind} cannot run on these inputs and attributes"
        raise RunError(f"{node.describe()}: {cause}") from error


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
