"""What is known about the nodes of one graph while it is traced."""

from collections.abc import Container, Iterable, Mapping
from functools import cached_property

from ...dialects.analysis.frames import frames_of
from ...dialects.analysis.interface import output_name
from ...dialects.analysis.memory import (
    handed_on,
    may_be_written_through,
    mutable_values,
    variable_name,
)
from ...dialects.analysis.order import forward_predecessors, topological_order
from ...dialects.definitions.traits import (
    VARIABLES,
    Role,
)
from ...dialects.graph import GraphOp
from ...dialects.node import NodeOp, Tensor, producer
from . import guards
from .back_edges import back_edges_of_exits
from .guards import Guard
from .recorder import Recorder, Symbol
from .terms import Term
from .trace import Declared, Site, Storage


class Scope:
    """One graph, at the place where it runs. Values are known by their ids."""

    def __init__(
        self,
        out: Recorder,
        graph: GraphOp,
        base: Guard = guards.ALWAYS,
        entry: Site | None = None,
        depth: int = 0,
        arguments: Mapping[NodeOp, Symbol] | None = None,
    ) -> None:
        self.out, self.graph, self.base, self.depth = out, graph, base, depth
        self.arguments = arguments or {}
        self.nodes = topological_order(graph.nodes())
        self.symbols: dict[int, Symbol] = {}
        self.guards: dict[int, Guard] = {}
        self.sites: dict[NodeOp, Site] = {}
        self.net_inputs: dict[NodeOp, list[Term]] = {}
        self._at_risk = {
            id(value)
            for node in self.nodes
            if node.regions or node.ports.refs or node.written_ports or node.hands_on_ref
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
    def _mutable(self) -> Container[int]:
        """Few graphs write anything but variables, and only those pay for this."""
        return mutable_values(self.graph)

    def _is_mutable(self, value: Tensor) -> bool:
        return may_be_written_through(value) and id(value) in self._mutable

    def start_of(self, node: NodeOp, guard: Guard) -> Site:
        """When a node can run that needs all its inputs."""
        site = self.site_after(node.predecessors(), guard)
        if not (back_edges := self._back_edges.get(node)):
            return site
        # A loop ends either at once, or after some rounds.
        later = self.out.site([site, *(self.sites[other] for other in back_edges)], guard)
        return self.out.site([site, later], guard, needs_all=False)

    def site_after(self, nodes: Iterable[NodeOp], guard: Guard) -> Site:
        return self.out.site([self.sites[node] for node in nodes] or self._start, guard)

    def guard_of(self, node: NodeOp) -> Guard:
        """When a node runs that needs all its inputs."""
        if not self._frames:
            return guards.all_of([self.guards[id(value)] for value in node.all_inputs], self.base)
        found: list[Guard] = []
        for value in node.all_inputs:
            source, frame = producer(value), self._frames[node].running
            if frame and (source.kind, node.kind) == ("StackPush", "StackPop"):
                continue  # GE takes this edge out again before a loop runs.
            found.append(self.guards[id(value)])
            if self._frames[source].leaving != frame:
                stuck = self.out.terms.make(("crosses frames",), origin=node.describe())
                found[-1] = guards.also(found[-1], stuck)
        return guards.all_of(found, self.base)

    def term(self, node: NodeOp, operand: int, site: Site, where: str) -> Term:
        """The value of an input, as the node sees it."""
        term = self.out.read(self.symbols[id(node.all_inputs[operand])], site, where)
        return self.out.operators.viewed(term, node.input_type(operand), where)

    def terms(self, node: NodeOp, site: Site, where: str) -> list[Term]:
        return [self.term(node, i, site, where) for i in range(len(node.ports.connected))]

    def inputs(self, node: NodeOp, site: Site, where: str) -> list[Symbol]:
        """Each input as the node gets it: the storage at a ref port, else its value."""
        written = node.written_operands()
        symbols = [self.symbols[id(value)] for value in node.inputs]
        return [
            symbol
            if isinstance(symbol, Storage) and (operand in written or handed_on(node, operand))
            else self.term(node, operand, site, where)
            for operand, symbol in enumerate(symbols)
        ]

    def define(self, output: Tensor, symbol: Symbol, guard: Guard, where: str) -> None:
        node, out = producer(output), self.out
        if isinstance(symbol, Term):
            out.trace.values[output_name(output)] = symbol
            if not any(guard) and len(guard) == 1:
                out.trace.declared.append(Declared(symbol, output.type, where, output.index))
        if node.ports.touches_variable and node.role not in VARIABLES:
            name = variable_name(output)
            if name and symbol is not (variable := out.variable(name, output)):
                site = self.sites[node] = self.site_after([node], guard)
                out.store(variable, out.read(symbol, site, where), node, site)
        if isinstance(symbol, Term) and id(output) in self._at_risk and self._is_mutable(output):
            symbol = Storage(f"the output of {where}", symbol)
        self.symbols[id(output)], self.guards[id(output)] = symbol, guard

    def results(self) -> list[Term]:
        """The graph's outputs, once all nodes are traced."""
        results = [term for node in self.graph.net_outputs() for term in self.net_inputs[node]]
        if results or not (returned := self.graph.returned):
            return results
        site, where = self.site_after(map(producer, returned), self.base), self.graph.describe()
        return [self.out.read(self.symbols[id(value)], site, where) for value in returned]
