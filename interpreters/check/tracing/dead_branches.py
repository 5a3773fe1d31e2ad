"""Trace a Switch on a constant: what it never runs is left out, on either side of a check."""

from xdsl.utils.exceptions import InterpretationError

from ....dialects.analysis.order import is_back_edge
from ....dialects.definitions.traits import INPUTS, VARIABLES, Role
from ....dialects.ir.attributes import DenseAttr
from ....dialects.ir.node import NodeOp, Tensor, producer
from ..conditions import Conditions
from ..heads import Mark
from ..slices import constant_value
from ..terms import Term
from .back_edges import forward_inputs
from .recorder import Symbol
from .scope import Scope

_ALWAYS_TRACED = INPUTS | VARIABLES | {Role.OUTPUT, Role.TRIGGER}


def taken_side(predicate: Term) -> int | None:
    try:
        value = constant_value(predicate) if predicate.is_constant else None
    except InterpretationError:
        return None
    return int(bool(value.item())) if value is not None and value.size == 1 else None


class DeadBranches:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._dead: set[Tensor | NodeOp] = set()
        self._never = scope.recorder.terms.make(
            Mark("never"), origin="a branch that is never taken"
        )

    def mark(self, value: Tensor) -> None:
        self._dead.add(value)
        self._scope.conditions[id(value)] = self._conditions

    @property
    def _conditions(self) -> Conditions:
        return (frozenset({self._never}),)

    def skips(self, node: NodeOp) -> bool:
        """If a node never runs, give it outputs that stand for nothing."""
        if not self._dead or node.role in _ALWAYS_TRACED or not self._is_dead(node):
            return False
        scope = self._scope
        scope.moments[node] = scope.moment_after([], self._conditions)
        self._dead.add(node)
        scope.conditions[id(node.token)] = self._conditions
        for output in node.outputs:
            scope.symbols[id(output)] = self._never
            self.mark(output)
        return True

    def _is_dead(self, node: NodeOp) -> bool:
        if node.role is Role.MERGE:
            forward = forward_inputs(node)
            return bool(forward) and self._dead.issuperset(forward)
        return not self._dead.isdisjoint([*node.inputs, *map(producer, node.control_inputs)])

    def merged(self, node: NodeOp, where: str) -> tuple[Conditions, list[Symbol]] | None:
        """For a Merge that only one input can reach, that input and its index."""
        scope, operators = self._scope, self._scope.recorder.operators
        live = [operand for operand, value in enumerate(node.inputs) if value not in self._dead]
        is_loop = any(map(is_back_edge, node.inputs))
        if len(live) != 1 or is_loop or node.control_inputs:
            return None
        value = node.inputs[live[0]]
        conditions = scope.conditions[id(value)]
        moment = scope.moments[node] = scope.moment_after([producer(value)], conditions)
        given = scope.inputs(node, moment, where)[live[0]]
        if isinstance(given, Term):
            given = operators.viewed(given, node.outputs[0].type, where)
        indices = (DenseAttr.of(index.type, live) for index in node.outputs[1:])
        return conditions, [given, *[operators.terms.constant(index, where) for index in indices]]
