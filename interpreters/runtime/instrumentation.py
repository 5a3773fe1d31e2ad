"""How the check, `ge-inspect precision` and `ge-run --fetch-all` watch a run, and step in."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np

from ...dialects.ir.node import NodeOp, Tensor
from .arrays import Array
from .state import Cell, blaming

Compute = Callable[[Sequence[Any]], Sequence[Any]]
"""Runs one node on any data inputs, and gives its outputs."""

Intercept = Callable[[NodeOp, Sequence[Any], Compute], Sequence[Any]]


class RunInstrumentation:
    """The hooks of a run. These change nothing."""

    replaces_missing_kernels = False
    """If not, a node without a kernel is refused before anything runs."""

    def start(self, given: Mapping[Tensor, Array]) -> None:
        """A session begins a run on these values."""

    def run_node(self, node: NodeOp, inputs: Sequence[Any], compute: Compute) -> Sequence[Any]:
        return compute(inputs)

    def loop_condition(self, loop: NodeOp, condition: Any) -> Any:
        """What a loop with subgraphs goes by, after one of them has given `condition`."""
        return condition


class ValueRecorder(RunInstrumentation):
    """Keeps the last array of each value in a session's latest run. `intercept` runs the nodes."""

    def __init__(self, intercept: Intercept | None = None) -> None:
        self.values: dict[Tensor, Array] = {}
        self._intercept = intercept or super().run_node

    def start(self, given: Mapping[Tensor, Array]) -> None:
        self.values = dict(given)

    def run_node(self, node: NodeOp, inputs: Sequence[Any], compute: Compute) -> Sequence[Any]:
        with blaming(node):
            outputs = self._intercept(node, inputs, compute)
        for value, output in zip(node.outputs, outputs, strict=True):
            array = output.value if type(output) is Cell else output
            if isinstance(array, np.ndarray):
                self.values[value] = cast(Array, array)
        return outputs
