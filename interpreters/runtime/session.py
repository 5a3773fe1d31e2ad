"""Run a graph by the names of its nodes, and keep its variables from one run to the next."""

import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp
from xdsl.interpreter import Interpreter

from ...dialects.analysis.lookup import OutputIndex
from ...dialects.analysis.memory import variable_name
from ...dialects.definitions.traits import VARIABLES
from ...dialects.ir.graph import GraphOp, root_graphs
from ...dialects.ir.layouts import Shape
from ...dialects.ir.node import producer
from .arrays import Array, accepted_as, viewed_as
from .dataflow import NodeResult, node_result
from .instrumentation import RunInstrumentation
from .random_inputs import RandomInputs
from .runtime import Runtime
from .state import RunError, blaming
from .variables import Variables


class Session:
    """Runs the first graph of a module, or its `graph`.

    With `schedule_seed`, nodes run in a random order that their edges allow. With `input_seed`,
    inputs that are not given, stripped constants and unset variables get random values, which
    depend on the seed and the node's name. `input_shapes` are the shapes of such inputs.
    An `interpreter` that has `GeFunctions` runs the nodes, in place of a new one.
    """

    def __init__(
        self,
        module: ModuleOp,
        *,
        graph: GraphOp | None = None,
        schedule_seed: int | None = None,
        input_seed: int | None = None,
        input_shapes: Mapping[str, Shape] | None = None,
        instrumentation: RunInstrumentation | None = None,
        interpreter: Interpreter | None = None,
    ) -> None:
        graphs = root_graphs(module)
        if not graphs:
            raise RunError("the module holds no ge.graph")
        self.graph = graph or graphs[0]
        self._index = OutputIndex(self.graph)
        random_inputs = (
            None if input_seed is None else RandomInputs(self.graph, input_seed, input_shapes)
        )
        self._variables = Variables(self.graph, random_inputs)
        schedule = None if schedule_seed is None else random.Random(schedule_seed)
        self._hooks = instrumentation or RunInstrumentation()
        self.runtime = Runtime(
            module, self._variables, schedule, random_inputs, self._hooks, interpreter=interpreter
        )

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
        self._hooks.start({node.outputs[index]: array for (node, index), array in fed.items()})
        if wanted is None:
            return self.runtime.outputs(self.graph, nodes, fed)
        results = self.runtime.fetch([output.value for output in wanted], nodes, fed)
        return [
            result if output.type.is_like(output.value.type) else viewed_as(result, output.type)
            for output, result in zip(wanted, results, strict=True)
        ]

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
