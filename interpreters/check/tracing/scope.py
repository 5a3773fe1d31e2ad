"""What is known about the nodes of one graph while it is traced."""

from collections.abc import Container, Iterable, Mapping
from functools import cached_property

from ....dialects.analysis.frames import frames_of
from ....dialects.analysis.interface import output_name
from ....dialects.analysis.memory import (
    handed_on,
    may_be_written_through,
    mutable_values,
    variable_name,
)
from ....dialects.analysis.order import forward_predecessors, topological_order
from ....dialects.definitions.traits import VARIABLES, Role
from ....dialects.ir.graph import GraphOp
from ....dialects.ir.node import NodeOp, Tensor, producer
from ..conditions import ALWAYS, Conditions, all_of, also
from ..heads import Mark, Parameter
from ..terms import Term
from ..trace import Declared, Moment, Storage
from .back_edges import back_edges_of_exits
from .recorder import Recorder, Symbol


class Scope:
    """One graph, at the place where it runs. Values are known by their ids."""

    def __init__(
        self,
        recorder: Recorder,
        graph: GraphOp,
        base: Conditions = ALWAYS,
        entry: Moment | None = None,
        depth: int = 0,
        arguments: Mapping[NodeOp, Symbol] | None = None,
    ) -> None:
        self.recorder, self.graph, self.base, self.depth = recorder, graph, base, depth
        self.arguments = arguments or {}
        self.nodes = topological_order(graph.nodes())
        self.symbols: dict[int, Symbol] = {}
        self.conditions: dict[int, Conditions] = {}
        self.moments: dict[NodeOp, Moment] = {}
        self.net_inputs: dict[NodeOp, list[Term]] = {}
        self._at_risk = {
            id(value)
            for node in self.nodes
            if node.regions or node.ports.refs or node.written_ports or node.forwards_ref
            for value in node.inputs
        }
        """The inputs of the nodes that write anything, or hand it on."""
        self._start = [] if entry is None else [entry]
        has_loops = any(node.role is Role.ENTER for node in self.nodes)
        self._frames = frames_of(self.nodes) if has_loops else {}
        self._back_edges = back_edges_of_exits(self._frames)
        if self._back_edges:
            self.nodes = topological_order(
                self.nodes, lambda node: forward_predecessors(node) + self._back_edges.get(node, [])
            )

    @cached_property
    def _mutable(self) -> Container[Tensor]:
        """Few graphs write anything but variables, and only those pay for this."""
        return mutable_values(self.graph)

    def _is_mutable(self, value: Tensor) -> bool:
        return may_be_written_through(value) and value in self._mutable

    def start_of(self, node: NodeOp, conditions: Conditions) -> Moment:
        """When a node can run that needs all its inputs."""
        moment = self.moment_after(node.predecessors(), conditions)
        if not (back_edges := self._back_edges.get(node)):
            return moment
        # A loop ends either at once, or after some rounds.
        later = self.recorder.moment(
            [moment, *(self.moments[other] for other in back_edges)], conditions
        )
        return self.recorder.moment([moment, later], conditions, needs_all=False)

    def moment_after(self, nodes: Iterable[NodeOp], conditions: Conditions) -> Moment:
        return self.recorder.moment(
            [self.moments[node] for node in nodes] or self._start, conditions
        )

    def conditions_of(self, node: NodeOp) -> Conditions:
        """When a node runs that needs all its inputs."""
        if not self._frames:
            return all_of([self.conditions[id(value)] for value in node.all_inputs], self.base)
        found: list[Conditions] = []
        for value in node.all_inputs:
            source, frame = producer(value), self._frames[node].running
            if frame and (source.kind, node.kind) == ("StackPush", "StackPop"):
                continue  # GE takes this edge out again before a loop runs.
            found.append(self.conditions[id(value)])
            if self._frames[source].leaving != frame:
                stuck = self.recorder.terms.make(Mark("crosses frames"), origin=node.describe())
                found[-1] = also(found[-1], stuck)
        return all_of(found, self.base)

    def term(self, node: NodeOp, operand: int, moment: Moment, where: str) -> Term:
        """The value of an input, as the node sees it."""
        recorder, symbol = self.recorder, self.symbols[id(node.all_inputs[operand])]
        term = recorder.read(symbol, moment, where)
        term = recorder.operators.viewed(term, node.input_type(operand), where)
        if term is not symbol or isinstance(term.head, Parameter):
            recorder.trace.sites.setdefault(node, []).append((~operand, term))
        return term

    def terms(self, node: NodeOp, moment: Moment, where: str) -> list[Term]:
        return [self.term(node, i, moment, where) for i in range(len(node.ports.connected))]

    def inputs(self, node: NodeOp, moment: Moment, where: str) -> list[Symbol]:
        """Each input as the node gets it: the storage at a ref port, else its value."""
        written = node.written_operands()
        symbols = [self.symbols[id(value)] for value in node.inputs]
        return [
            symbol
            if isinstance(symbol, Storage) and (operand in written or handed_on(node, operand))
            else self.term(node, operand, moment, where)
            for operand, symbol in enumerate(symbols)
        ]

    def define(self, output: Tensor, symbol: Symbol, conditions: Conditions, where: str) -> None:
        node, recorder = producer(output), self.recorder
        if isinstance(symbol, Term):
            recorder.trace.values[output_name(output)] = symbol
            if not symbol.is_constant:
                recorder.trace.sites.setdefault(node, []).append((output.index, symbol))
            if not any(conditions) and len(conditions) == 1:
                recorder.trace.declared.append(Declared(symbol, output.type, where, output.index))
        if node.ports.touches_variable and node.role not in VARIABLES:
            name = variable_name(output)
            if name and symbol is not (variable := recorder.variable(name, output)):
                moment = self.moments[node] = self.moment_after([node], conditions)
                recorder.store(variable, recorder.read(symbol, moment, where), node, moment)
        if isinstance(symbol, Term) and id(output) in self._at_risk and self._is_mutable(output):
            symbol = Storage(f"the output of {where}", symbol)
        self.symbols[id(output)], self.conditions[id(output)] = symbol, conditions

    def results(self) -> list[Term]:
        """The graph's outputs, once all nodes are traced."""
        results = [term for node in self.graph.net_outputs() for term in self.net_inputs[node]]
        if results or not (returned := self.graph.returned):
            return results
        moment, where = self.moment_after(map(producer, returned), self.base), self.graph.describe()
        return [self.recorder.read(self.symbols[id(value)], moment, where) for value in returned]
