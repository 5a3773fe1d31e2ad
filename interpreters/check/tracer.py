"""Run a graph on symbols. Subgraphs are traced in place, and loops once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.utils.exceptions import InterpretationError

from ...dialects import op_facts
from ...dialects.frames import frame_name, frames_of
from ...dialects.graph import GraphOp
from ...dialects.literals import to_python
from ...dialects.memory import handed_on, mutable_values, variable_name
from ...dialects.node import NodeOp, Tensor, producer
from ...dialects.subgraph_ports import port_bindings
from ...dialects.topology import forward_predecessors, topological_order
from ..kernels import is_what_it_says
from ..regions import chosen_slot
from . import guards
from .guards import Guard
from .operators import Operators
from .recorder import Recorder, Symbol
from .sampling import constant_value
from .terms import Term, Terms
from .trace import End, Event, Role, Site, Storage, Trace, Unsupported


def trace_graph(graph: GraphOp, terms: Terms) -> Trace:
    recorder = Recorder(graph, terms, Operators(terms))
    scope = _Scope(recorder, graph, guards.ALWAYS, entry=None, depth=0, arguments={})
    scope.trace()
    scope.record_outputs()
    return recorder.finish()


@dataclass
class _Scope:
    """One graph, at the place where it runs."""

    out: Recorder
    graph: GraphOp
    base: Guard
    entry: Site | None
    depth: int
    arguments: dict[NodeOp, Symbol]
    symbols: dict[int, Symbol] = field(default_factory=lambda: {})
    guards: dict[int, Guard] = field(default_factory=lambda: {})
    sites: dict[NodeOp, Site] = field(default_factory=lambda: {})
    results: list[Term] = field(default_factory=lambda: [])
    _loop_heads: list[tuple[NodeOp, Event]] = field(default_factory=lambda: [])

    def trace(self) -> None:
        nodes = topological_order(self.graph.nodes())
        has_loops = any(node.kind in op_facts.ENTERS for node in nodes)
        self._frames = frames_of(nodes) if has_loops else {}
        self._mutable = mutable_values(self.graph)
        self._seen: dict[NodeOp, list[Term]] = {}
        for node in nodes:
            self._trace_node(node)
        for node, event in self._loop_heads:
            if isinstance(head := self.symbols[id(node.outputs[0])], Storage):
                self._same_storage(node, [head, *(self.symbols[id(v)] for v in node.inputs)])
            event.args = self._merged_inputs(node)
        self.results = [term for node in self.graph.net_outputs() for term in self._seen[node]]
        if not self.results and (returned := self.graph.returned):
            site = self._site_after([*map(producer, returned)])
            where = self.graph.describe()
            self.results = [self.out.read(self.symbols[id(v)], site, where) for v in returned]

    def _site_after(self, nodes: Sequence[NodeOp]) -> Site:
        return self.out.site([self.sites[n] for n in nodes] or [*filter(None, [self.entry])])

    def _guard_of(self, node: NodeOp) -> Guard:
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

    def _trace_node(self, node: NodeOp) -> None:
        out, kind, where = self.out, node.kind, node.describe()
        site = self.sites[node] = self._site_after(forward_predecessors(node))
        is_regular = is_what_it_says(node)
        if kind in op_facts.MERGES and node.inputs and node.outputs:
            guard, outputs = self._merge(node, site, where)
        else:
            guard = self._guard_of(node)
            outputs = self._outputs(node, site, guard, where) if is_regular else None
            if outputs is None:
                outputs = out.effect(node, self._inputs(node, site, where), site, guard)
        if kind in op_facts.ENTERS:
            guard = (*guard, frozenset({out.terms.make(("frame", frame_name(node)), origin=where)}))
        elif kind in op_facts.EXITS:
            guard = guard[:-1] or guard
        elif kind in op_facts.NEXT_ITERATIONS:
            out.event(Role.MILESTONE, node, site, guard)
        self.guards[id(node.token)] = guard
        is_switch = kind in ("Switch", "RefSwitch") and len(node.inputs) == 2
        picked_by = (self._term(node, 1, site, where),) if is_switch else ()
        for output, symbol in zip(node.outputs, outputs, strict=True):
            self._define(output, symbol, guard, where)
            if is_switch:
                branch = out.terms.make(("branch", output.index), picked_by, origin=where)
                self.guards[id(output)] = guards.also(guard, branch)

    def _define(self, output: Tensor, symbol: Symbol, guard: Guard, where: str) -> None:
        node, out = producer(output), self.out
        if isinstance(symbol, Term):
            out.trace.values[node.node_name, output.index] = symbol
        if node.ports.touches_variable and node.kind not in op_facts.VARIABLES:
            name = variable_name(output)
            if name and symbol is not (variable := out.variable(name, output)):
                site = self.sites[node] = out.site([self.sites[node]])
                out.store(variable, out.read(symbol, site, where), node, site, guard)
        if isinstance(symbol, Term) and id(output) in self._mutable:
            symbol = Storage(f"the output of {where}", symbol)
        self.symbols[id(output)], self.guards[id(output)] = symbol, guard

    def _term(self, node: NodeOp, operand: int, site: Site, where: str) -> Term:
        term = self.out.read(self.symbols[id(node.all_inputs[operand])], site, where)
        return self.out.operators.viewed(term, node.input_type(operand), where)

    def _inputs(self, node: NodeOp, site: Site, where: str) -> list[Symbol]:
        """Each input as the node gets it: the storage at a ref port, else its value."""
        written = node.written_operands()
        symbols = [self.symbols[id(value)] for value in node.inputs]
        return [
            symbol
            if isinstance(symbol, Storage) and (operand in written or handed_on(node, operand))
            else self._term(node, operand, site, where)
            for operand, symbol in enumerate(symbols)
        ]

    def _outputs(self, node: NodeOp, site: Site, guard: Guard, where: str) -> list[Symbol] | None:
        """The outputs of a node that is not simply an effect."""
        out, kind, count = self.out, node.kind, len(node.outputs)
        if node in self.arguments:
            return [self.arguments[node]] * count
        if node.regions:
            return self._region(node, site, guard, where)
        if kind in op_facts.VARIABLES and count == 1:
            variable = out.variable(variable_name(node.outputs[0]) or "", node.outputs[0])
            if node.inputs and self.symbols[id(node.inputs[0])] is not variable:
                value = self._term(node, 0, site, where)
                out.store(variable, value, producer(node.inputs[0]), site, guard)
            return [variable]
        if kind in op_facts.GRAPH_INPUTS and count == 1 and not node.inputs:
            return [out.graph_input(node)]
        if kind in ("NoOp", "NetOutput"):
            seen = self._seen[node] = [
                self._term(node, i, site, where) for i in range(len(node.inputs))
            ]
            return list[Symbol]([*seen, *[out.terms.make(("nothing",), origin=where)] * count])[
                :count
            ]
        is_switch = kind in ("Switch", "RefSwitch") and len(node.inputs) == 2
        if is_switch or (kind in op_facts.FORWARDERS and len(node.inputs) == count == 1):
            if node.written_operands():
                return None
            return [self._forwarded(node, self._inputs(node, site, where)[0], guard, where)] * count
        is_stored = node.kind in op_facts.PURE and not node.ports.refs and not node.is_fused
        if node.is_pure or is_stored:
            args = [self._term(node, operand, site, where) for operand in range(len(node.inputs))]
            return [*out.operators.outputs(node, args, where)]
        return None

    def _forwarded(self, node: NodeOp, value: Symbol, guard: Guard, where: str) -> Symbol:
        terms, kind = self.out.terms, node.kind
        if isinstance(value, Storage) or not node.outputs:
            return value
        type = node.outputs[0].type
        if kind in op_facts.EXITS:
            return terms.make(("last",), (value, guards.as_term(guard, terms)), type, where)
        if kind in op_facts.ENTERS and not to_python(node.attributes.get("is_constant")):
            return terms.make(("first",), (value,), type, where)
        return self.out.operators.viewed(value, type, where)

    # Merges

    def _merged_inputs(self, node: NodeOp) -> list[Term]:
        args: list[Term] = []
        for operand, value in enumerate(node.inputs):
            symbol = self.symbols[id(value)]
            if isinstance(symbol, Storage) and handed_on(node, operand):
                args.append(symbol.initial)
            else:  # It does not wait for its other inputs, so a read follows only this one.
                site = self._site_after([producer(value), *map(producer, node.control_inputs)])
                args.append(self._term(node, operand, site, node.describe()))
                if producer(value).kind not in op_facts.NEXT_ITERATIONS:
                    self._merge_sites.append(site)
            args.append(guards.as_term(self.guards[id(value)], self.out.terms))
        return args

    def _same_storage(self, node: NodeOp, symbols: Sequence[Symbol]) -> Storage:
        first = symbols[0]
        if not isinstance(first, Storage) or any(symbol is not first for symbol in symbols):
            raise Unsupported(f"{node.describe()} hands on one of several variables")
        return first

    def _merge(self, node: NodeOp, site: Site, where: str) -> tuple[Guard, list[Symbol]]:
        out, self._merge_sites = self.out, list[Site]()
        forward = [v for v in node.inputs if producer(v).kind not in op_facts.NEXT_ITERATIONS]
        guard = guards.any_of(
            [self.guards[id(v)] for v in forward] or [self.base], out.terms, where
        )
        if len(forward) < len(node.inputs):
            event = out.event(Role.VALUE, node, site, guard)
            self._loop_heads.append((node, event))
            outputs: list[Symbol] = [*out.results_of(event, node)]
        else:
            args = tuple(self._merged_inputs(node))
            self.sites[node] = out.site([site, *self._merge_sites])
            outputs = [
                out.terms.make(("merge", v.index), args, v.type, where) for v in node.outputs
            ]
        symbols = [self.symbols[id(value)] for value in forward]
        if handed_on(node, 0) and any(isinstance(symbol, Storage) for symbol in symbols):
            outputs[0] = self._same_storage(node, symbols)
        return guard, outputs

    # Subgraphs

    def _subgraph(
        self, node: NodeOp, slot: int, inputs: dict[int, Symbol], guard: Guard
    ) -> tuple[dict[int | None, Term], list[Site]]:
        arguments, ports = port_bindings(node, slot)
        unset = self.out.terms.make(("nothing",))
        bound = {data: inputs.get(port, unset) for data, port in arguments}
        start = len(self.out.trace.sites)
        scope = _Scope(
            self.out, node.subgraphs[slot], guard, self.sites[node], self.depth + 1, bound
        )
        scope.trace()
        return dict(zip(ports, scope.results, strict=True)), self.out.trace.sites[start:]

    def _region(self, node: NodeOp, site: Site, guard: Guard, where: str) -> list[Symbol]:
        out, terms, kind = self.out, self.out.terms, node.kind
        slots = range(len(node.subgraphs))
        is_branch = kind in op_facts.IFS | op_facts.CASES and bool(node.inputs)
        inputs: dict[int, Symbol] = {}
        for operand, (port, value) in enumerate(
            zip(node.ports.connected, node.inputs, strict=True)
        ):
            symbol = self.symbols[id(value)]
            is_ref = isinstance(symbol, Storage) and (is_branch or kind in op_facts.CALLS)
            inputs[port] = symbol if is_ref else self._term(node, operand, site, where)
        if not (is_branch or kind in op_facts.CALLS):
            return self._repeating(node, inputs, site, guard, where)
        selector = self._term(node, 0, site, where) if is_branch else None
        conditions = [guard]
        if selector is None:
            slots = slots[:1]
        elif (taken := _constant_choice(node, selector)) is not None:
            slots = slots[taken : taken + 1]
        else:
            atoms = [terms.make(("slot", kind, s), (selector,), origin=where) for s in slots]
            conditions = [guards.also(guard, atom) for atom in atoms]
        traced = [
            self._subgraph(node, s, inputs, g) for s, g in zip(slots, conditions, strict=False)
        ]
        self.sites[node] = out.site([site, *(inner for _, sites in traced for inner in sites)])
        outputs: list[Symbol] = []
        for output in node.outputs:
            missing = terms.make(("nothing",), origin=f"{where}, output {output.index}")
            choices = [results.get(output.index, missing) for results, _ in traced]
            if selector is not None and len(choices) != 1:
                choices = [terms.make(("choice", kind), (selector, *choices), output.type, where)]
            outputs.append(out.operators.viewed(choices[0], output.type, where))
        return outputs

    def _repeating(
        self, node: NodeOp, inputs: dict[int, Symbol], site: Site, guard: Guard, where: str
    ) -> list[Symbol]:
        """A loop is an event, with its inputs and the results of one round as its arguments."""
        out, terms = self.out, self.out.terms
        inner_guard = guards.also(guard, terms.make(("repeated", self.depth), origin=where))
        args, shape, sites = [*inputs.values()], list[object](), [site]
        for slot in range(len(node.subgraphs)):
            parameters: dict[int, Symbol] = {}
            for data, port in port_bindings(node, slot).arguments:
                type = data.outputs[0].type
                head = ("parameter", self.depth, port, type.data)
                parameters[port] = terms.make(head, (), type, data.describe())
            results, inner_sites = self._subgraph(node, slot, parameters, inner_guard)
            ports = sorted(results, key=lambda port: -1 if port is None else port)
            args += [results[port] for port in ports]
            shape.append(tuple(ports))
            sites += inner_sites
        self.sites[node] = out.site(sites)
        event = out.event(Role.UNKNOWN, node, self.sites[node], guard)
        event.signature = (*out.operators.signature(node), *shape)
        event.args = [out.read(arg, site, where) for arg in args]
        return [*out.results_of(event, node)]

    # What users can see of the root graph

    def record_outputs(self) -> None:
        out, graph, terms = self.out, self.graph, self.out.terms
        ends, values = graph.net_outputs(), graph.outputs()
        if graph.has_outputs():
            site = self._site_after(ends or [*map(producer, values)])
            guard = guards.all_of(
                [self.guards[id(v)] for v in (*values, *(n.token for n in ends))], self.base
            )
            views = [node.input_type(i) for node in ends for i in range(len(node.inputs))]
            types = tuple(type.data for type in views or [value.type for value in values])
            guard_term = guards.as_term(guard, terms)
            event = Event(Role.OUTPUTS, "", "", graph.describe(), site, guard_term, types)
            event.args = self.results
            out.trace.events.append(event)
        for node, site in self.sites.items():
            guard = self.guards[id(node.token)]
            out.trace.named_sites[node.node_name] = site, guard
            is_passive = node.kind in op_facts.VARIABLES | op_facts.GRAPH_INPUTS | {"NetOutput"}
            if is_passive or any(result.first_use for result in node.results):
                continue
            if not (node.is_pure and graph.has_outputs()):
                out.event(Role.MILESTONE, node, site, guard)
            for output in () if graph.has_outputs() else node.outputs:
                if isinstance(term := self.symbols[id(output)], Term):
                    guard_term = guards.as_term(self.guards[id(output)], terms)
                    end = End(node.describe(), term, guard_term)
                    out.trace.ends[node.node_name, output.index] = end


def _constant_choice(node: NodeOp, selector: Term) -> int | None:
    try:
        return chosen_slot(node, constant_value(selector)) if selector.is_constant else None
    except (InterpretationError, ValueError):
        return None
