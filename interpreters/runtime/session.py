"""Run a graph by the names of its nodes, and keep its variables from one run to the next."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp

from ...dialects.analysis.lookup import OutputIndex
from ...dialects.analysis.memory import variable_name
from ...dialects.definitions.traits import VARIABLES
from ...dialects.ir.graph import root_graphs
from ...dialects.ir.node import NodeOp, Tensor, producer
from .arrays import Array, accepted_as, viewed_as
from .dataflow import NodeResult, node_result
from .random_inputs import RandomInputs
from .runtime import Compute, Intercept, Runtime
from .state import Cell, RunError, blaming
from .variables import Variables


class Session:
    """Runs the first graph of a module.

    With `schedule_seed`, nodes run in a random order that their edges allow. With `input_seed`,
    inputs that are not given, stripped constants and unset variables get random values, which
    depend on the seed and the node's name. `on_node` is called before each node runs, and
    `intercept` runs it. With `keeps_values`, `values` has the tensors of the last run.
    """

    def __init__(
        self,
        module: ModuleOp,
        *,
        schedule_seed: int | None = None,
        input_seed: int | None = None,
        on_node: Callable[[NodeOp], None] | None = None,
        intercept: Intercept | None = None,
        keeps_values: bool = False,
    ) -> None:
        graphs = root_graphs(module)
        if not graphs:
            raise RunError("the module holds no ge.graph")
        self.graph = graphs[0]
        self._index = OutputIndex(self.graph)
        random_inputs = None if input_seed is None else RandomInputs(self.graph, input_seed)
        self._variables = Variables(self.graph, random_inputs)
        schedule = None if schedule_seed is None else random.Random(schedule_seed)
        self.values: dict[Tensor, Array] = {}
        self._intercept, self._keeps_values = intercept, keeps_values
        hook = self._keep_values if keeps_values else intercept
        self._runtime = Runtime(module, self._variables, schedule, random_inputs, on_node, hook)

    def run(
        self,
        inputs: Mapping[str, ArrayLike] | None = None,
        fetches: Sequence[str] | None = None,
        targets: Iterable[str] = (),
    ) -> list[Any]:
        """Run what the fetches and the target nodes need, and return the fetches.

        Inputs and fetches are named `node` or `node:output`, and a fetch also as the graph names an
        output. Without `fetches`, the result is the graph's outputs. An input that names a variable
        sets it.
        """
        nodes = list(map(self._index.node, targets))
        wanted = None if fetches is None else list(map(self._index.output, fetches))
        if wanted is None and not self.graph.has_outputs():
            advice = "say what to fetch" + ("" if nodes else " or run")
            raise RunError(f"{self.graph.describe()} names no outputs; {advice}")
        fed: dict[NodeResult, Any] = {}
        for name, given in (inputs or {}).items():
            if variable := self.variable_named(name):
                self.set_variable(variable, given)
                continue
            value = self._index.value(name)
            with blaming(producer(value)):
                fed[node_result(value)] = accepted_as(given, value.type)
        if self._keeps_values:
            self.values = {node.outputs[index]: array for (node, index), array in fed.items()}
        if wanted is None:
            return self._runtime.outputs(self.graph, nodes, fed)
        results = self._runtime.fetch([output.value for output in wanted], nodes, fed)
        return [
            result if output.type.is_like(output.value.type) else viewed_as(result, output.type)
            for output, result in zip(wanted, results, strict=True)
        ]

    def _keep_values(self, node: NodeOp, inputs: Sequence[Any], compute: Compute) -> Sequence[Any]:
        outputs = self._intercept(node, inputs, compute) if self._intercept else compute(inputs)
        for value, output in zip(node.outputs, outputs, strict=True):
            array = output.value if type(output) is Cell else output
            if isinstance(array, np.ndarray) and node.graph is self.graph:
                self.values[value] = array
        return outputs

    def variable_named(self, input_name: str) -> str | None:
        """The variable that an input of this name sets, if it sets one."""
        value = self._index.value(input_name)
        if producer(value).role in VARIABLES or producer(value).kind == "VarHandleOp":
            return variable_name(value) or producer(value).node_name
        return None

    def variables(self) -> dict[str, Array]:
        """The variables that have a value, each in the layout that it had at first."""
        return self._variables.values()

    def set_variable(self, name: str, value: ArrayLike) -> None:
        self._variables.set(name, value)
