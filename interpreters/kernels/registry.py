"""The one table of what runs each op."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

from xdsl.ir import Attribute
from xdsl.utils.exceptions import InterpretationError

from ...dialects.definitions import Definition
from ...dialects.definitions.fitting import Fit
from ...dialects.ir.literals import to_python
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import Port
from ...dialects.ir.types import TensorType


class Call(NamedTuple):
    """All that a kernel knows of its node. It stays valid when the graph changes."""

    kind: str
    attributes: Mapping[str, Attribute]
    input_types: Sequence[TensorType]
    """Of the connected inputs."""
    output_types: Sequence[TensorType]
    input_ports: Sequence[Port] = ()
    """Unset ones too. Without any, the inputs count as ports."""
    fit: Fit | None = None

    @staticmethod
    def of(node: NodeOp) -> "Call":
        input_types = [node.input_type(operand) for operand in range(len(node.ports.connected))]
        output_types = [value.type for value in node.outputs]
        attributes = node.attributes.copy()
        return Call(node.kind, attributes, input_types, output_types, node.input_ports, node.fit)

    def get(self, key: str, default: Any = None) -> Any:
        """An attribute as a Python value."""
        return to_python(self.attributes[key]) if key in self.attributes else default

    def require(self, key: str) -> Any:
        """An attribute that has no default."""
        if key not in self.attributes:
            raise InterpretationError(f"{self.kind} needs the attribute {key}")
        return self.get(key)


class Takes(Enum):
    """How a kernel is called."""

    OPERANDS = auto()
    """With the parameters of a definition. `@computes` registers these."""
    CALL = auto()
    """With the `Call`, then an array for each port. Users register these, with `@kernel`."""
    ENVIRONMENT = auto()
    """With the state of a run, the node and its inputs. The runtime's `@runs` registers these."""


class Kernel(NamedTuple):
    function: Callable[..., Any]
    takes: Takes
    refuses_packed: bool = False


KERNELS: dict[str | Definition[Any], Kernel] = {}
"""A kernel for an op type runs whole nodes, and comes before those of the op's definition."""

_Function = TypeVar("_Function", bound=Callable[..., Any])


def register(
    ops: Sequence[str | Definition[Any]], takes: Takes, refuses_packed: bool = False
) -> Callable[[_Function], _Function]:
    """A later kernel replaces an earlier one."""

    def add(function: _Function) -> _Function:
        KERNELS.update(dict.fromkeys(ops, Kernel(function, takes, refuses_packed)))
        return function

    return add


def kernel(*kinds: str) -> Callable[[_Function], _Function]:
    """Register a function that runs whole nodes, and returns an array or a list of them."""
    return register(kinds, Takes.CALL)


def plain_kernel(*kinds: str) -> Callable[[_Function], _Function]:
    """Like `kernel`, for ops that count axes, which in a packed layout are not the stored ones."""
    return register(kinds, Takes.CALL, refuses_packed=True)


def user_kernel(kind: str) -> Kernel | None:
    """The one from `@kernel`. The op's definition then says nothing about its values."""
    found = KERNELS.get(kind)
    return found if found and found.takes is Takes.CALL else None
