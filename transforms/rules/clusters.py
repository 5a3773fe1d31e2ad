"""Rules for what no one pattern can say: any two reshapes, or all the slices of a tensor."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, cast

from ...dialects.analysis.manager import AnalysisManager
from ...dialects.definitions import Application, Definition, Expr, NotKnown, Trait
from ...dialects.definitions.dims import differ
from ...dialects.definitions.expressions import Literal, Result
from ...dialects.definitions.fitting import Fit
from ...dialects.definitions.signatures import port_of_each
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from .base import AsExpression, Replacement, require
from .constants import with_constants_folded
from .equivalent_forms import equivalent_form, families_of, family_of, fit_for_rules
from .matching import Match
from .rule import Rule

FitTest = Callable[[Fit], bool]
Finder = Callable[[NodeOp], Iterable[Sequence[NodeOp]]]
"""Gives the clusters that end in a node: that node first, and each other one behind its users."""


class ClusterRule(Rule):
    """Its function gets the results of a cluster as expressions, which it may take apart.

    The results are the outputs of those nodes that no other node of the cluster reads.
    """

    def __init__(self, function: Callable[..., Replacement], fits: FitTest, find: Finder) -> None:
        super().__init__(function)
        self._fits, self._find = fits, find

    @property
    def depth(self) -> int:
        return 2

    @cached_property
    def families(self) -> frozenset[str] | None:
        return self._fits.families if isinstance(self._fits, _IsA) else None

    def may_match(self, fit: Fit) -> bool:
        return bool(families_of(fit)) and self._fits(fit)

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        for nodes in self._find(node):
            read = {producer(value) for each in nodes for value in each.inputs}
            roots = [value for each in nodes if each not in read for value in each.outputs]
            yield Match({}, tuple(nodes), tuple(roots))

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        inside: dict[Tensor, Expr] = {}
        for node in reversed(match.nodes):
            fit = cast(Fit, fit_for_rules(node))
            operands = [inside[v] if v in inside else expression(v) for v in node.inputs]
            op = application_of(fit.apply_logical(operands)[0])
            if op.definition is not fit.definition or len(op.results) != len(node.outputs):
                return None  # It rounds its result as well, or lacks an output.
            known = map(expression, node.outputs)
            results = Application(op.definition, op.operands, op.attributes, known).results
            inside.update(zip(node.outputs, results, strict=True))
        return self.function(*[inside[root] for root in match.roots])


def cluster_rule(
    fits: FitTest, find: Finder
) -> Callable[[Callable[..., Replacement]], ClusterRule]:
    """Make a rule for the clusters that `find` gives for each node that passes `fits`."""
    return lambda function: ClusterRule(function, fits, find)


def chain_rule(*tests: FitTest) -> Callable[[Callable[..., Replacement]], ClusterRule]:
    """Make a rule for nodes in a row, first to last. Each is the first input of the next."""

    def find(node: NodeOp) -> Iterator[Sequence[NodeOp]]:
        nodes = [node]
        for test in reversed(tests[:-1]):
            if not nodes[-1].inputs or not node_satisfies(
                above := producer(nodes[-1].inputs[0]), test
            ):
                return
            nodes.append(above)
        yield nodes

    return cluster_rule(tests[-1], find)


def node_satisfies(node: NodeOp, test: FitTest) -> bool:
    fit = fit_for_rules(node)
    return fit is not None and bool(families_of(fit)) and test(fit)


class _IsA:
    def __init__(self, *definitions: Definition[Any]) -> None:
        self._definitions, self.families = definitions, frozenset(map(family_of, definitions))

    def __call__(self, fit: Fit) -> bool:
        if self.families.isdisjoint(families_of(fit)):
            return False
        return any(equivalent_form(fit, each) is not None for each in self._definitions)


def is_a(*definitions: Definition[Any]) -> FitTest:
    """A test for any equivalent form of these ops."""
    return _IsA(*definitions)


def application_of(result: Expr) -> Application:
    return cast(Result, result).application


def first_operand(result: Expr) -> Expr:
    return cast(Expr, application_of(result).operands[0])


def data_inputs(node: NodeOp) -> Sequence[Tensor]:
    """Those that are no axes, sizes or indices."""
    if node.fit is None:
        return ()
    given = node.ports.by_port(node.inputs)
    ports = port_of_each(node.fit.definition.signature.inputs, len(given))
    return [x for x, port in zip(given, ports, strict=False) if x is not None and not port.marks]


def read_as(expr: Expr, definition: Definition[Any]) -> Application | None:
    """The op that gives a value, if it is this one, or a composite that only calls it."""
    if not isinstance(expr, Result):
        return None
    op, given = expr.application, set(expr.application.operands)
    while op.definition is not definition:
        try:
            inner = op.expansion[expr.index] if op.definition.form == "composite" else None
        except NotKnown:
            return None
        if not isinstance(inner, Result) or inner in given:
            return None
        op = inner.application
        if not all(x is None or x in given or isinstance(x, Literal) for x in op.operands):
            return None
    return op


_MAX_NODES = 16


def _is_elementwise(fit: Fit) -> bool:
    return Trait.ELEMENTWISE in fit.definition.traits and len(fit.outputs) == 1


def elementwise_between(is_move: FitTest) -> Finder:
    """Finds the elementwise nodes that only one move needs, and the moves that feed only them."""

    def find(end: NodeOp) -> Iterator[Sequence[NodeOp]]:
        nodes, moves = [end], set[NodeOp]()
        for node in nodes:
            inputs = () if node in moves else node.inputs[:1] if node is end else node.inputs
            for source in map(producer, inputs[:_MAX_NODES]):
                moves_data = node_satisfies(source, is_move)
                if source in nodes or not (moves_data or node_satisfies(source, _is_elementwise)):
                    continue
                users = (user for user, _ in consumers(source.outputs[0]))
                if len(nodes) < _MAX_NODES and all(user in nodes for user in users):
                    nodes.append(source)
                    moves.update([source] * moves_data)
        if moves and len(nodes) > len(moves) + 1:
            yield nodes

    return find


def is_elementwise_result(x: Expr) -> bool:
    return isinstance(x, Result) and Trait.ELEMENTWISE in x.application.definition.traits


def applied_to(result: Expr, changed: Callable[[Expr], Expr]) -> Expr:
    """The op that gives a result, on other operands."""
    op = application_of(result)
    operands = [None if x is None else changed(x) for x in op.operands]
    return op.definition.apply_checked(operands, op.attributes).results[0]


def typed_like(new: Expr, old: Expr) -> Expr:
    """For a rule that knows the two to be equally large, where inference cannot tell."""
    require(new.rank == old.rank and not any(map(differ, new.dims, old.dims)), "its shape changes")
    new = with_constants_folded([new])[0][0]  # Folding later would infer the type again.
    if not isinstance(new, Result):
        return new
    op = new.application
    facts = [new.with_shape(old.dims) if each is new else each for each in op.results]
    return Application(op.definition, op.operands, op.attributes, facts).results[new.index]
