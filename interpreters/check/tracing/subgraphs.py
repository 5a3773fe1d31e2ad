"""Trace a node with subgraphs. Branches and calls are traced in place, and loops once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from xdsl.utils.exceptions import InterpretationError

from ....dialects.analysis.subgraph_ports import port_bindings
from ....dialects.definitions.traits import BRANCHES, Role
from ....dialects.ir.node import NodeOp
from ...runtime.ops.subgraph_ops import chosen_slot
from ..conditions import Conditions, also
from ..heads import NOTHING, Choice, InLoop, Mark, Parameter
from ..slices import value_from_static_shapes
from ..terms import Term
from ..trace import Moment, Significance, Storage
from .recorder import Symbol
from .scope import Scope

_Results = dict[int | None, Term]
"""A subgraph's results, by the parent's output that each stands for."""


@dataclass
class Parent:
    """A node with subgraphs, which starts at `moment`."""

    scope: Scope
    node: NodeOp
    moment: Moment
    where: str
    trace_scope: Callable[[Scope], list[Term]]

    def outputs(self) -> list[Symbol]:
        scope, node = self.scope, self.node
        is_branch = node.role in BRANCHES and bool(node.inputs)
        runs_once = is_branch or node.role is Role.CALL
        inputs: dict[int, Symbol] = {}
        for operand, port in enumerate(node.ports.connected):
            symbol = scope.symbols[id(node.all_inputs[operand])]
            is_ref = runs_once and isinstance(symbol, Storage)
            inputs[port] = symbol if is_ref else scope.term(node, operand, self.moment, self.where)
        if not runs_once:
            return self._loop(inputs)
        return self._choice(
            inputs, scope.term(node, 0, self.moment, self.where) if is_branch else None
        )

    def _subgraph(
        self, slot: int, inputs: Mapping[int, Symbol], conditions: Conditions, is_loop: bool = False
    ) -> _Results:
        """Trace one subgraph. The parent then ends after all of it."""
        scope, node, recorder = self.scope, self.node, self.scope.recorder
        arguments, ports = port_bindings(node, slot)
        unset = recorder.terms.make(NOTHING)
        bound = {data: inputs.get(port, unset) for data, port in arguments}
        start = len(recorder.trace.moments)
        inner = Scope(
            recorder, node.subgraphs[slot], conditions, self.moment, scope.depth + is_loop, bound
        )
        results = dict(zip(ports, self.trace_scope(inner), strict=True))
        scope.moments[node] = recorder.moment(
            [scope.moments[node], *recorder.trace.moments[start:]], self.moment.conditions
        )
        return results

    def _choice(self, inputs: Mapping[int, Symbol], selector: Term | None) -> list[Symbol]:
        """One subgraph runs: the one that the selector picks or, without one, the first."""
        node, where, conditions, recorder = (
            self.node,
            self.where,
            self.moment.conditions,
            self.scope.recorder,
        )
        make = recorder.terms.make
        taken = 0 if selector is None else _constant_choice(node, selector)
        if selector is None or taken is not None:
            traced = [self._subgraph(taken or 0, inputs, conditions)]
        else:
            slots = range(len(node.subgraphs))
            picks = [make(Mark(node.kind, s), (selector,), origin=where) for s in slots]
            traced = [self._subgraph(s, inputs, also(conditions, picks[s])) for s in slots]
        outputs: list[Symbol] = []
        for output in node.outputs:
            missing = make(NOTHING, origin=f"{where}, output {output.index}")
            choices = [results.get(output.index, missing) for results in traced]
            if selector is not None and len(choices) != 1:
                choices = [make(Choice(node.kind), (selector, *choices), output.type, where)]
            outputs.append(recorder.operators.viewed(choices[0], output.type, where))
        return outputs

    def _loop(self, inputs: Mapping[int, Symbol]) -> list[Symbol]:
        """A loop is an event, with its inputs and the results of one round as its arguments."""
        node, recorder, depth = self.node, self.scope.recorder, self.scope.depth
        conditions = also(
            self.moment.conditions, recorder.terms.make(InLoop(depth), origin=self.where)
        )
        args, result_ports = [*inputs.values()], list[object]()
        for slot in range(len(node.subgraphs)):
            parameters: dict[int, Term] = {}
            for data, port in port_bindings(node, slot).arguments:
                type = data.outputs[0].type.unnamed
                head = Parameter(depth, port, type.data)
                parameters[port] = recorder.terms.make(head, (), type, data.describe())
            results = self._subgraph(slot, parameters, conditions, is_loop=True)
            ports = sorted(results, key=lambda port: -1 if port is None else port)
            args += [results[port] for port in ports]
            result_ports.append(tuple(ports))
            if None in results:
                recorder.note_condition(node, results[None])
        event = recorder.event(Significance.UNKNOWN, node, self.scope.moments[node], self.where)
        event.signature = recorder.operators.signature(node)._replace(results=tuple(result_ports))
        event.args = [recorder.read(arg, self.moment, self.where) for arg in args]
        return [*recorder.results_of(event, node)]


def _constant_choice(node: NodeOp, selector: Term) -> int | None:
    try:
        value = value_from_static_shapes(selector) if selector.is_shape_code else None
        slot = None if value is None else chosen_slot(node, value)
    except (InterpretationError, ValueError):
        return None
    return slot if slot in range(len(node.subgraphs)) else None
