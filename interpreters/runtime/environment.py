"""What the implementation of an op is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from ...dialects.ir.node import NodeOp
from ..kernels.registry import Takes, register
from .arrays import Array, viewed_as
from .ops.subgraph_ops import Results
from .state import Cell, read


class Environment(Protocol):
    def variable(self, name: str) -> Cell: ...

    def missing_value(self, node: NodeOp, why: str) -> Any: ...

    def generator(self, node: NodeOp) -> np.random.Generator:
        """A node's own random numbers, so that the schedule does not change them."""
        ...

    def run_subgraph(self, parent: NodeOp, slot: int, inputs: Sequence[Any]) -> Results: ...


Semantics = Callable[[Environment, NodeOp, list[Any]], Sequence[Any]]
"""Gives a node's outputs from its connected inputs, in which variables are still cells."""

_OnValues = TypeVar("_OnValues", bound=Callable[..., Sequence[Any]])


def seen_by(node: NodeOp, inputs: Sequence[Any]) -> list[Any]:
    """The connected inputs as they are now, and through the node's views."""
    return [through_view(node, operand, read(value)) for operand, value in enumerate(inputs)]


def through_view(node: NodeOp, operand: int, value: Any) -> Any:
    """An array as the node sees it at this operand. Other values have no views."""
    view = node.input_ports[node.ports.connected[operand]].type
    return viewed_as(cast(Array, value), view) if view and isinstance(value, np.ndarray) else value


def runs(*kinds: str) -> Callable[[Semantics], Semantics]:
    """Register what these op types do."""
    return register(kinds, Takes.ENVIRONMENT)


def runs_on_values(*kinds: str) -> Callable[[_OnValues], _OnValues]:
    """For a function that takes the node, and then each input as the node sees it."""

    def add(function: _OnValues) -> _OnValues:
        runs(*kinds)(lambda env, node, inputs: function(node, *seen_by(node, inputs)))
        return function

    return add
