"""Trace Merge nodes: those that join branches, and those that head loops."""

from collections.abc import Sequence

from ...dialects.analysis.memory import handed_on
from ...dialects.analysis.order import forward_predecessors
from ...dialects.definitions.traits import Role
from ...dialects.node import NodeOp, Tensor, producer
from . import guards
from .guards import Guard
from .recorder import Symbol
from .scope import Scope
from .terms import Term
from .trace import Event, Significance, Site, Storage, Unsupported


class Merges:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._loop_heads: list[tuple[NodeOp, Event, Symbol]] = []

    def trace(self, node: NodeOp, where: str) -> tuple[Guard, list[Symbol]]:
        scope, out = self._scope, self._scope.out
        forward = [v for v in node.inputs if producer(v).role is not Role.NEXT_ITERATION]
        choices = [scope.guards[id(value)] for value in forward]
        guard = guards.any_of(choices or [scope.base], out.terms, where)
        outputs: list[Symbol]
        event = None
        if len(forward) < len(node.inputs):
            site = scope.sites[node] = scope.site_after(forward_predecessors(node), guard)
            event = out.event(Significance.VALUE, node, site, where)
            outputs = [*out.results_of(event, node)]
        else:
            guard = self._with_awaited_branches(node, guard, where)
            arrivals = [self._arrival(node, value) for value in forward]
            args = tuple(self._arguments(node, arrivals, where))
            scope.sites[node] = out.site(arrivals, guard, needs_all=False)
            outputs = [
                out.terms.make(("merge", v.index), args, v.type, where) for v in node.outputs
            ]
        symbols = [scope.symbols[id(value)] for value in forward]
        if handed_on(node, 0) and any(isinstance(symbol, Storage) for symbol in symbols):
            outputs[0] = _one_storage(node, symbols)
        if event is not None:
            self._loop_heads.append((node, event, outputs[0]))
        return guard, outputs

    def close_loops(self) -> None:
        """Give each loop head its arguments, now that its back edge has a value."""
        symbols = self._scope.symbols
        for node, event, head in self._loop_heads:
            arrivals = [self._arrival(node, value) for value in node.inputs]
            event.args = self._arguments(node, arrivals, event.where)
            if isinstance(head, Storage):
                _one_storage(node, [head, *(symbols[id(value)] for value in node.inputs)])
            else:
                self._scope.out.trace.carried[head] = event.args[::2]

    def _with_awaited_branches(self, node: NodeOp, guard: Guard, where: str) -> Guard:
        """On a chip, a Merge never gets a control input from a branch that was not taken."""
        held, origin = frozenset[Term]().union(*guard), f"a branch that {where} waits for"
        for token in node.control_inputs:
            for condition in frozenset[Term]().union(*self._scope.guards[id(token)]) - held:
                awaited = self._scope.out.terms.make(("awaited",), (condition,), origin=origin)
                guard = guards.also(guard, awaited)
        return guard

    def _arrival(self, node: NodeOp, value: Tensor) -> Site:
        """When a Merge takes one input. It does not wait for the others."""
        sources = map(producer, (value, *node.control_inputs))
        return self._scope.site_after(sources, self._scope.guards[id(value)])

    def _arguments(self, node: NodeOp, arrivals: Sequence[Site], where: str) -> list[Term]:
        """Each input, followed by the condition under which it comes."""
        scope, args = self._scope, list[Term]()
        for operand, (value, site) in enumerate(zip(node.inputs, arrivals, strict=True)):
            symbol = scope.symbols[id(value)]
            if isinstance(symbol, Storage) and handed_on(node, operand):
                args.append(symbol.initial)
            else:
                args.append(scope.term(node, operand, site, where))
            args.append(guards.as_term(site.guard, scope.out.terms))
        return args


def _one_storage(node: NodeOp, symbols: Sequence[Symbol]) -> Storage:
    first = symbols[0]
    if not isinstance(first, Storage) or any(symbol is not first for symbol in symbols):
        raise Unsupported(f"{node.describe()} hands on one of several variables")
    return first
