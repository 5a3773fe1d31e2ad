"""Kernels for whole nodes, which need no definition of their op."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from xdsl.ir import Attribute
from xdsl.utils.exceptions import InterpretationError

from ...dialects.definitions.fitting import Fit
from ...dialects.ir.literals import to_python
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import Port
from ...dialects.ir.types import TensorType
from ..runtime.arrays import Array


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


Kernel = Callable[..., Array | Sequence[Array]]
"""Takes the `Call`, then an input for each port. Returns an array, or a list or tuple of them."""

_Kernel = TypeVar("_Kernel", bound=Kernel)

KERNELS: dict[str, Kernel] = {}
"""By op type, the kernels that users have registered. They come before an op's definition."""

PLAIN_ONLY: set[str] = set()
"""The op types whose kernels refuse packed layouts."""


def kernel(*kinds: str) -> Callable[[_Kernel], _Kernel]:
    def register(function: _Kernel) -> _Kernel:
        KERNELS.update(dict.fromkeys(kinds, function))
        PLAIN_ONLY.difference_update(kinds)
        return function

    return register


def plain_kernel(*kinds: str) -> Callable[[_Kernel], _Kernel]:
    """Like `kernel`, for ops that count axes, which in a packed layout are not the stored ones."""

    def register(function: _Kernel) -> _Kernel:
        kernel(*kinds)(function)
        PLAIN_ONLY.update(kinds)
        return function

    return register
