"""Run a graph, and keep its variables from one run to the next."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp
from xdsl.interpreter import Interpreter
from xdsl.utils.exceptions import DiagnosticException, InterpretationError

from ..dialects import op_facts
from ..dialects.graph import GraphOp, graphs_in, root_graphs
from ..dialects.layouts import conversion_steps
from ..dialects.lookup import NodeIndex
from ..dialects.memory import logical_type, mutable_values, variable_name
from ..dialects.node import NodeOp, Tensor, producer
from ..dialects.subgraph_ports import port_bindings
from ..dialects.types import TensorType
from .arrays import Array, fits, numpy_dtype, random_array, viewed_as
from .dataflow import Dead, Execution, Plan, Port
from .functions import GeFunctions, semantics_of
from .kernels.movement import run_steps
from .regions import Results
from .state import Cell, RunError, read


class Session:
    """Runs the first graph of a module.

    With `schedule_seed`, nodes run in a random order that their edges allow. With `input_seed`,
    inputs that are not given, stripped constants and unset variables get random values, which
    depend only on the seed and the node's name. `on_node` is called before each node runs.
    """

    def __init__(
        self,
        module: ModuleOp,
        *,
        schedule_seed: int | None = None,
        input_seed: int | None = None,
        on_node: Callable[[NodeOp], None] | None = None,
    ) -> None:
        graphs = root_graphs(module)
        if not graphs:
            raise RunError("the module holds no ge.graph")
        self.graph = graphs[0]
        self._index = NodeIndex(self.graph)
        self._rng = None if schedule_seed is None else random.Random(schedule_seed)
        self._input_seed, self._on_node = input_seed, on_node
        self._interpreter = Interpreter(module)
        self._interpreter.register_implementations(GeFunctions(self))
        self._cells: dict[str, Cell] = {}
        self._plans: dict[object, Plan] = {}
        self._declarations: dict[str, Tensor] = {}
        self._mutable: set[int] = set()
        self._net_inputs: dict[NodeOp, list[Any]] = {}
        for graph in graphs_in(self.graph):
            self._mutable.update(mutable_values(graph))
            for node in graph.nodes():
                if node.kind in op_facts.VARIABLES and node.outputs and not node.inputs:
                    self._declarations.setdefault(node.node_name, node.outputs[0])

    def run(
        self,
        inputs: Mapping[str, ArrayLike] | None = None,
        fetches: Sequence[str] | None = None,
        targets: Iterable[str] = (),
    ) -> list[Any]:
        """Run what the fetches and the target nodes need, and return the fetches.

        Inputs and fetches are named `node` or `node:output`. Without `fetches`, the result is the
        graph's outputs. An input that names a variable sets it.
        """
        fed: dict[Port, Any] = {}
        for name, given in (inputs or {}).items():
            value = self._index.value(name)
            if (variable := variable_name(value)) and producer(value).kind in op_facts.VARIABLES:
                self.set_variable(variable, given)
            else:
                fed[producer(value), value.index] = _checked(producer(value), given, value.type)
        nodes = list(map(self._index.node, targets))
        if fetches is not None:
            return self._execute(nodes, list(map(self._index.value, fetches)), fed)
        if not self.graph.has_outputs():
            raise RunError(f"{self.graph.describe()} names no outputs; say what to fetch or run")
        return self._results(self.graph, nodes, fed)

    def variables(self) -> dict[str, Array]:
        """The variables that have a value, each in the layout that it had at first."""
        values = {name: cell.value for name, cell in self._cells.items() if cell.value is not None}
        return {name: self._convert(name, values[name], to_stored=False) for name in sorted(values)}

    def set_variable(self, name: str, value: ArrayLike) -> None:
        if (declared := self._declarations.get(name)) is None:
            array = np.asarray(value)
        else:
            array = _checked(producer(declared), value, logical_type(declared))
        self._cells.setdefault(name, Cell(name)).value = self._convert(name, array, to_stored=True)

    def _convert(self, name: str, array: Array, to_stored: bool) -> Array:
        declared = self._declarations.get(name)
        if declared is None or (logical := logical_type(declared)) is declared.type:
            return array
        types = (logical, declared.type) if to_stored else (declared.type, logical)
        if (steps := conversion_steps(*types)) is None:
            raise RunError(f"{producer(declared).describe()}: cannot convert it to {types[1]}")
        return run_steps(steps, array)

    # What ops need

    def variable(self, name: str, node: NodeOp) -> Cell:
        if name not in self._cells:
            self._cells[name] = Cell(name)
            declared = self._declarations.get(name)
            if self._input_seed is not None and declared and declared.type.size is not None:
                self.set_variable(name, self._random(name, logical_type(declared)))
        return self._cells[name]

    def missing_value(self, node: NodeOp, why: str) -> Array:
        if self._input_seed is None:
            raise InterpretationError(f"{why}; give it one, or ask for random inputs")
        return self._random(node.node_name, node.outputs[0].type)

    def _random(self, name: str, type: TensorType) -> Array:
        return random_array(
            type, np.random.default_rng([abs(self._input_seed or 0), *name.encode()])
        )

    def run_subgraph(self, parent: NodeOp, slot: int, inputs: Sequence[Any]) -> Results:
        graph = parent.subgraphs[slot]
        arguments, result_ports = port_bindings(parent, slot)
        fed = {(node, 0): inputs[port] for node, port in arguments}
        # Nothing outside can ask for a subgraph's effects, so all of them happen.
        effects = [node for node in graph.nodes() if not node.is_pure and (node, 0) not in fed]
        return dict(zip(result_ports, self._results(graph, effects, fed), strict=True))

    # Running

    def _results(self, graph: GraphOp, targets: list[NodeOp], fed: dict[Port, Any]) -> list[Any]:
        ends = graph.net_outputs()
        if not any(node.inputs for node in ends):
            return self._execute([*targets, *ends], graph.returned, fed)
        self._execute([*targets, *ends], (), fed, must_live=ends)
        return [value for node in ends for value in self._net_inputs.pop(node)]

    def _execute(
        self,
        targets: Sequence[NodeOp],
        fetches: Sequence[Tensor],
        fed: dict[Port, Any],
        must_live: Sequence[NodeOp] = (),
    ) -> list[Any]:
        wanted = [(producer(value), value.index) for value in fetches]
        roots = [*targets, *(port[0] for port in wanted if port not in fed)]
        key = tuple(roots), tuple(fed)
        if key not in self._plans:
            self._plans[key] = _runnable(Plan(roots, fed))
        fed = {port: self._in_memory(port[0].outputs[port[1]], v) for port, v in fed.items()}
        tokens = [(node, node.token.index) for node in must_live]
        results = Execution(self._plans[key], self._run_node, self._rng).run(wanted + tokens, fed)
        for (node, _), value in results.items():
            if value is None or type(value) is Dead:
                why = "is inside a loop" if value is None else "is on a branch that was not taken"
                raise RunError(f"{node.describe()}: it gave no value, since it {why}")
        try:
            return [read(results[port]) for port in wanted]
        except InterpretationError as error:
            raise RunError(str(error)) from None

    def _in_memory(self, output: Tensor, value: Any) -> Any:
        """A tensor that is written in place needs a cell, like a variable."""
        if id(output) in self._mutable and isinstance(value, np.ndarray):
            return Cell(producer(output).node_name, value)
        return value

    def _run_node(self, node: NodeOp, inputs: tuple[Any, ...]) -> Sequence[Any]:
        if self._on_node is not None:
            self._on_node(node)
        try:
            if node.kind == "NetOutput":
                self._net_inputs[node] = [
                    _seen_by(node, operand, inputs[operand]) for operand in range(len(node.inputs))
                ]
            *outputs, token = self._interpreter.run_op(node, inputs)
        except RunError:
            raise
        except (DiagnosticException, ValueError, TypeError, LookupError, AttributeError) as error:
            raise RunError(f"{node.describe()}: {error}") from None
        return [*map(self._in_memory, node.outputs, outputs), token]


def _seen_by(node: NodeOp, operand: int, value: Any) -> Any:
    view, array = node.input_ports[node.ports.connected[operand]].type, read(value)
    return viewed_as(array, view) if view and isinstance(array, np.ndarray) else array  # pyright: ignore


def _runnable(plan: Plan) -> Plan:
    """Refuse an op without a kernel before anything has run."""
    for node in plan.nodes:
        try:
            semantics_of(node)
        except InterpretationError as error:
            raise RunError(f"{node.describe()}: {error}") from None
    return plan


def _checked(node: NodeOp, given: ArrayLike, type: TensorType) -> Array:
    array = np.asarray(given)
    try:
        dtype = numpy_dtype(type.dtype)
    except InterpretationError as error:
        raise RunError(f"{node.describe()}: {error}") from None
    if dtype.kind == "O" and array.dtype.kind == "U":
        array = np.char.encode(array, "utf-8")
    # Rounding floats is what users expect. Dropping fractions or high bits is not.
    with np.errstate(all="ignore"):
        is_number = array.dtype.kind not in "OSU"
        converted = array.astype(dtype) if is_number or dtype.kind == "O" else None
    is_exact = dtype.kind not in "iub" or np.array_equal(converted, array)  # pyright: ignore
    if converted is None or not is_exact or not fits(array, type):
        given_type = f"{array.dtype} of shape {list(array.shape)}"
        raise RunError(f"{node.describe()}: it takes {type}, not {given_type}")
    return converted
