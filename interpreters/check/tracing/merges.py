"""Trace Merge nodes: those that join branches, and those that head loops."""

from collections.abc import Sequence

from ....dialects.analysis.memory import handed_on
from ....dialects.analysis.order import forward_predecessors
from ....dialects.ir.node import NodeOp, Tensor, producer
from ..conditions import Conditions, also, any_of, as_term, flattened
from ..heads import Mark
from ..terms import Term
from ..trace import Event, Moment, Significance, Storage, Unsupported
from .back_edges import forward_inputs
from .recorder import Symbol
from .scope import Scope


class Merges:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._loop_heads: list[tuple[NodeOp, Event, Symbol]] = []

    def trace(self, node: NodeOp, where: str) -> tuple[Conditions, list[Symbol]]:
        scope, recorder = self._scope, self._scope.recorder
        forward = forward_inputs(node)
        choices = [scope.conditions[id(value)] for value in forward]
        conditions = any_of(choices or [scope.base], recorder.terms, where)
        outputs: list[Symbol]
        event = None
        if len(forward) < len(node.inputs):
            moment = scope.moments[node] = scope.moment_after(
                forward_predecessors(node), conditions
            )
            event = recorder.event(Significance.VALUE, node, moment, where)
            outputs = [*recorder.results_of(event, node)]
        else:
            conditions = self._with_awaited_branches(node, conditions, where)
            arrivals = [self._arrival(node, value) for value in forward]
            args = tuple(self._arguments(node, arrivals, where))
            scope.moments[node] = recorder.moment(arrivals, conditions, needs_all=False)
            outputs = [
                recorder.terms.make(Mark("merge", v.index), args, v.type, where)
                for v in node.outputs
            ]
        symbols = [scope.symbols[id(value)] for value in forward]
        if handed_on(node, 0) and any(isinstance(symbol, Storage) for symbol in symbols):
            outputs[0] = _one_storage(node, symbols)
        if event is not None:
            self._loop_heads.append((node, event, outputs[0]))
        return conditions, outputs

    def close_loops(self) -> None:
        """Give each loop head its arguments, now that its back edge has a value."""
        symbols = self._scope.symbols
        for node, event, head in self._loop_heads:
            arrivals = [self._arrival(node, value) for value in node.inputs]
            event.args = self._arguments(node, arrivals, event.where)
            if isinstance(head, Storage):
                _one_storage(node, [head, *(symbols[id(value)] for value in node.inputs)])

    def _with_awaited_branches(
        self, node: NodeOp, conditions: Conditions, where: str
    ) -> Conditions:
        """On a chip, a Merge never gets a control input from a branch that was not taken."""
        held, origin = flattened(conditions), f"a branch that {where} waits for"
        for token in node.control_inputs:
            for condition in flattened(self._scope.conditions[id(token)]) - held:
                awaited = self._scope.recorder.terms.make(
                    Mark("awaited"), (condition,), origin=origin
                )
                conditions = also(conditions, awaited)
        return conditions

    def _arrival(self, node: NodeOp, value: Tensor) -> Moment:
        """When a Merge takes one input. It does not wait for the others."""
        sources = map(producer, (value, *node.control_inputs))
        return self._scope.moment_after(sources, self._scope.conditions[id(value)])

    def _arguments(self, node: NodeOp, arrivals: Sequence[Moment], where: str) -> list[Term]:
        """Each input, followed by the condition under which it comes."""
        scope, args = self._scope, list[Term]()
        for operand, (value, moment) in enumerate(zip(node.inputs, arrivals, strict=True)):
            symbol = scope.symbols[id(value)]
            if isinstance(symbol, Storage) and handed_on(node, operand):
                args.append(symbol.initial)
            else:
                args.append(scope.term(node, operand, moment, where))
            args.append(as_term(moment.conditions, scope.recorder.terms))
        return args


def _one_storage(node: NodeOp, symbols: Sequence[Symbol]) -> Storage:
    first = symbols[0]
    if not isinstance(first, Storage) or any(symbol is not first for symbol in symbols):
        raise Unsupported(f"{node.describe()} hands on one of several variables")
    return first
