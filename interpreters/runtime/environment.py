"""What the implementation of an op is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol, cast

import numpy as np

from ...dialects.ir.node import NodeOp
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


def seen_by(node: NodeOp, inputs: Sequence[Any]) -> list[Any]:
    """The connected inputs as they are now, and through the node's views."""
    return [through_view(node, operand, read(value)) for operand, value in enumerate(inputs)]


def through_view(node: NodeOp, operand: int, value: Any) -> Any:
    """An array as the node sees it at this operand. Other values have no views."""
    view = node.input_ports[node.ports.connected[operand]].type
    return viewed_as(cast(Array, value), view) if view and isinstance(value, np.ndarray) else value


def on_values(function: Callable[..., Sequence[Any]]) -> Semantics:
    """For a function that takes the node, and then each input as the node sees it."""
    return lambda env, node, inputs: function(node, *seen_by(node, inputs))


def no_results(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    return []
