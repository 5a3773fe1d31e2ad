"""Runs graphs and subgraphs: plans what is needed, and hands each node to xDSL's interpreter."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.interpreter import Interpreter
from xdsl.utils.exceptions import InterpretationError

from ...dialects.analysis.memory import mutable_values
from ...dialects.analysis.subgraph_ports import port_bindings
from ...dialects.ir.graph import GraphOp, graphs_in
from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ir.provenance import member_names
from ..kernels import MissingKernel
from .arrays import Array, named_generator
from .dataflow import Dead, Execution, NodeResult, Plan, node_result
from .environment import seen_by
from .functions import DONE, NodeFunctions, verify_runnable
from .instrumentation import RunInstrumentation
from .ops.subgraph_ops import Results
from .random_inputs import RandomInputs
from .state import Cell, RunError, blaming, read
from .variables import Variables

Fed = Mapping[NodeResult, Any]


class Runtime:
    """The `Environment` in which the ops of one module run."""

    def __init__(
        self,
        module: ModuleOp,
        variables: Variables,
        schedule: random.Random | None,
        random_inputs: RandomInputs | None,
        instrumentation: RunInstrumentation,
        plans: dict[object, Plan] | None = None,
        interpreter: Interpreter | None = None,
    ) -> None:
        """Several runtimes of one module may share their `plans`."""
        self._variables, self._schedule = variables, schedule
        self._random_inputs, self._instrumentation = random_inputs, instrumentation
        self._interpreter = interpreter or Interpreter(module)
        if interpreter is None:
            self._interpreter.register_implementations(NodeFunctions(lambda node: self))
        self._mutable = {value for graph in graphs_in(module) for value in mutable_values(graph)}
        self._plans = {} if plans is None else plans
        self._generators: dict[NodeOp, np.random.Generator] = {}
        self._net_inputs: dict[NodeOp, list[Any]] = {}

    def outputs(self, graph: GraphOp, targets: Sequence[NodeOp], fed: Fed) -> list[Any]:
        """Run a graph for its own outputs."""
        ends = graph.net_outputs()
        if not any(node.inputs for node in ends):
            return self.fetch(graph.returned, [*targets, *ends], fed)
        self._execute([node_result(node.token) for node in ends], targets, fed)
        return [value for node in ends for value in self._net_inputs.pop(node)]

    def fetch(self, values: Sequence[Tensor], targets: Sequence[NodeOp], fed: Fed) -> list[Any]:
        """A variable among the values is read when everything has run."""
        results = self._execute(list(map(node_result, values)), targets, fed)
        fetched: list[Any] = []
        for value in values:
            with blaming(producer(value)):
                fetched.append(read(results[node_result(value)]))
        return fetched

    def variable(self, name: str) -> Cell:
        return self._variables.cell(name)

    def missing_value(self, node: NodeOp, why: str) -> Array:
        if self._random_inputs is None:
            raise InterpretationError(f"{why}; give it one, or ask for random inputs")
        return self._random_inputs.value(node, node.node_name, node.outputs[0].type)

    def generator(self, node: NodeOp) -> np.random.Generator:
        if node not in self._generators:
            seed = self._random_inputs.seed if self._random_inputs else 0
            self._generators[node] = named_generator(seed, node.node_name)
        return self._generators[node]

    def run_subgraph(self, parent: NodeOp, slot: int, inputs: Sequence[Any]) -> Results:
        graph = parent.subgraphs[slot]
        arguments, result_ports = port_bindings(parent, slot)
        fed = {(node, 0): inputs[port] for node, port in arguments}
        results = dict(zip(result_ports, self.outputs(graph, _effects(graph), fed), strict=True))
        if None in results:
            results[None] = self._instrumentation.loop_condition(parent, results[None])
        return results

    def _execute(
        self, wanted: list[NodeResult], targets: Sequence[NodeOp], fed: Fed
    ) -> dict[NodeResult, Any]:
        given = {(n, i): self._in_memory(n.outputs[i], value) for (n, i), value in fed.items()}
        # A node whose outputs are all given does not run, but counts as done.
        for node in dict.fromkeys(node for node, _ in fed):
            if all(node_result(output) in fed for output in node.outputs):
                given[node_result(node.token)] = DONE
        needed = [*(node_result(node.token) for node in targets), *wanted]
        roots = tuple(port[0] for port in needed if port not in given)
        if (key := (roots, tuple(given))) not in self._plans:
            plan = Plan(roots, given)
            if not self._instrumentation.replaces_missing_kernels:
                self._refuse_missing_kernels(plan.nodes)
            self._plans[key] = plan
        results = Execution(self._plans[key], self._run_node, self._schedule).run(wanted, given)
        for (node, _), value in results.items():
            if value is None or type(value) is Dead:
                why = "is inside a loop" if value is None else "is on a branch that was not taken"
                raise RunError(f"{node.describe()}: it gave no value, since it {why}")
        return results

    def _refuse_missing_kernels(self, nodes: Iterable[NodeOp]) -> None:
        """All at once, before anything has run."""
        missing: dict[str, list[NodeOp]] = {}
        for node in _with_subgraph_nodes(nodes):
            with blaming(node):
                try:
                    verify_runnable(node)
                except MissingKernel as error:
                    missing.setdefault(error.what, []).append(node)
        if not missing:
            return
        if fused := [node for group in missing.values() for node in group if node.is_fused]:
            raise RunError(_about_fused(fused))
        groups = sorted(missing.items(), key=lambda entry: -len(entry[1]))
        (what, (first, *others)), *more = groups
        if not (others or more):
            raise RunError(f"{first.describe()}: {MissingKernel(what)}")
        lines = [f"{len(group):6} {what}, first in {group[0].describe()}" for what, group in groups]
        total = sum(map(len, missing.values()))
        raise RunError("\n".join([f"no kernel runs {total} nodes:", *lines]))

    def _in_memory(self, output: Tensor, value: Any) -> Any:
        """A tensor that is written in place needs a cell, like a variable."""
        if output in self._mutable and isinstance(value, np.ndarray):
            return Cell(producer(output).node_name, value)
        return value

    def _run_node(self, node: NodeOp, inputs: tuple[Any, ...]) -> Sequence[Any]:
        count = len(node.ports.connected)

        def compute(data: Sequence[Any]) -> Sequence[Any]:
            with blaming(node):
                if node.kind == "NetOutput":
                    self._net_inputs[node] = seen_by(node, data)
                return self._interpreter.run_op(node, (*data, *inputs[count:]))[:-1]

        outputs = self._instrumentation.run_node(node, inputs[:count], compute)
        return [*map(self._in_memory, node.outputs, outputs), DONE]


def _effects(subgraph: GraphOp) -> list[NodeOp]:
    """Nothing outside can ask for a subgraph's effects, so all of them happen."""
    return [node for node in subgraph.nodes() if not node.is_pure]


def _about_fused(nodes: Sequence[NodeOp]) -> str:
    members = ", ".join(map(quote, member_names(nodes[0]))) or "ops that it does not record"
    others = f" (the first of {len(nodes)} fused nodes)" if nodes[1:] else ""
    return (
        f"{nodes[0].describe()}{others}: it is fused from {members}, and has lost their "
        "attributes; give --source MODEL, the model that this one was compiled from"
    )


def _with_subgraph_nodes(nodes: Iterable[NodeOp]) -> Iterator[NodeOp]:
    """Those of every subgraph, whether it will be taken or not."""
    for node in nodes:
        yield node
        for graph in node.subgraphs:
            roots = [*_effects(graph), *map(producer, graph.returned)]
            yield from _with_subgraph_nodes(Plan(roots).nodes)
