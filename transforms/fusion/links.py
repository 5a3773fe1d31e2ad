"""Rules for two nodes of which one feeds the other, maybe through reshapes and transposes.

Patterns name their ops. These rules hold for whole classes of ops at either end.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, cast

from ...dialects.analysis.manager import AnalysisManager
from ...dialects.definitions import Application, Definition, Expr, Trait
from ...dialects.definitions.facts import size_of
from ...dialects.definitions.fitting import Fit
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ops import Transpose
from ..rules.base import AsExpression, Replacement
from ..rules.clusters import FitTest, application_of, is_a, node_satisfies, read_as
from ..rules.equivalent_forms import families_of, fit_for_rules
from ..rules.matching import Match
from ..rules.rule import Rule

_MAX_MOVES = 4


class Link(NamedTuple):
    """Each op reads the graph's own values, so none is an operand of the next."""

    first: Application
    moves: Sequence[Application]
    last: Application
    port: int
    """The input of the last op that the first one feeds."""
    nodes: Sequence[NodeOp]

    @property
    def given(self) -> Expr:
        return self.first.results[0]

    @property
    def taken(self) -> Expr:
        return cast(Expr, self.last.operands[self.port])

    def moved(self, x: Expr) -> Expr:
        """What the moves make of another tensor."""
        for move in self.moves:
            x = with_first_operand(move, x)
        return x

    def source_axis(self, axis: int) -> int | None:
        """The axis of the first op's result that arrives, whole, as this one."""
        found: int | None = axis
        for move in reversed(self.moves):
            found = None if found is None else _axis_before(move, found)
        return found


def _axis_before(move: Application, axis: int) -> int | None:
    before, after = cast(Expr, move.operands[0]).dims, move.results[0].dims
    if Trait.ONLY_RESHAPES not in move.definition.traits:
        perm = cast(Application, read_as(move.results[0], Transpose)).operands[1]
        return cast(Expr, perm).numbers()[axis] % len(before)
    for index, dim in enumerate(before):
        if dim == after[axis] and size_of(before[index + 1 :]) == size_of(after[axis + 1 :]):
            return index
    return None


def applied(node: NodeOp, expression: AsExpression) -> Application:
    result = cast(Fit, fit_for_rules(node)).apply_logical([*map(expression, node.inputs)])[0]
    return application_of(result)


def with_first_operand(op: Application, x: Expr) -> Expr:
    return op.definition.apply_checked([x, *op.operands[1:]], op.attributes).results[0]


def inputs_of(op: Application) -> dict[str, Expr | None]:
    """Its operands by the names of their ports."""
    return dict(
        zip([port.name for port in op.definition.signature.inputs], op.operands, strict=True)
    )


def one_of(definitions: Collection[Definition[Any]]) -> FitTest:
    return lambda fit: fit.definition in definitions


def with_trait(trait: Trait) -> FitTest:
    return lambda fit: trait in fit.definition.traits


is_transpose = is_a(Transpose)


def _is_move(fit: Fit) -> bool:
    is_reshape = Trait.ONLY_RESHAPES in fit.definition.traits and len(fit.outputs) == 1
    return is_reshape or is_transpose(fit)


_Function = Callable[[Link], Replacement]


class LinkRule(Rule):
    def __init__(
        self, function: _Function, first: FitTest, last: FitTest, through: FitTest | None
    ) -> None:
        super().__init__(function)
        self._first, self._last, self._through = first, last, through

    @property
    def depth(self) -> int:
        return _MAX_MOVES + 2

    def may_match(self, fit: Fit) -> bool:
        return self._last(fit) and bool(families_of(fit))

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        for value in dict.fromkeys(node.inputs):
            if above := self._path_to(value):
                yield Match({}, (node, *above), (node.outputs[0],))

    def _path_to(self, value: Tensor) -> list[NodeOp]:
        path: list[NodeOp] = []
        if self._through:
            if not node_satisfies(node := producer(value), self._through):
                return []
            path, value = [node], node.inputs[0]
        while value.index == 0 and len(path) <= _MAX_MOVES:
            path.append(node := producer(value))
            if node_satisfies(node, self._first):
                return path
            if not node_satisfies(node, _is_move):
                break
            value = node.inputs[0]
        return []

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        nodes = match.nodes[::-1]
        first, *moves, last = [applied(node, expression) for node in nodes]
        taken = expression(nodes[-2].outputs[0])
        if last.operands.count(taken) != 1:
            return None
        return self.function(Link(first, moves, last, last.operands.index(taken), nodes))


def link_rule(
    first: FitTest, last: FitTest, through: FitTest | None = None
) -> Callable[[_Function], LinkRule]:
    """Make a rule of a function that gets a `Link`, and returns what replaces its last op.

    With `through`, the last of the moves is such an op, by way of its first input.
    """
    return lambda function: LinkRule(function, first, last, through)
