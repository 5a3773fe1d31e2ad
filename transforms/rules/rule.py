"""A rule: what it matches, when it applies, and what replaces it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, cast, get_args, overload
from weakref import proxy

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialects.analysis.manager import AnalysisManager
from ...dialects.definitions import Application, Expr
from ...dialects.definitions.definition import recording
from ...dialects.definitions.fitting import Fit
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp, producer
from ..rewriting.editor import GraphEditor
from ..rewriting.pattern_editor import editor_for
from .base import AsExpression, LocalRewrite, Replacement, as_list
from .driver import Driver, index_of
from .equivalent_forms import families_of, family_of, fit_for_rules
from .matching import Match, Matcher
from .patterns import (
    OTHER_ATTRIBUTES,
    BadRule,
    Binds,
    PatternOp,
    PatternResult,
    Variable,
    depth_of,
    parts_of,
    record,
)
from .products import PRODUCT_OPS, Factorization

ConstantInput = Annotated[Expr, Binds.CONSTANT]
"""Annotates a variable that matches only a constant."""

Steps = Generator[Expr | Sequence[Expr], Any, Replacement]
"""What a rule's function is if it yields its pattern."""


class Rule(LocalRewrite, RewritePattern):
    """A rule is a pattern for xDSL's own walkers too, with all the driver's guards."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name = function.__name__.replace("_", "-").strip("-")
        self.__doc__ = inspect.getdoc(function)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, NodeOp):
            with editor_for(op.graph, rewriter) as editor:
                driver_for((self,), editor).rewrite(op)


def driver_for(rules: Sequence[LocalRewrite], editor: GraphEditor) -> Driver:
    """For a walker of xDSL's, which asks node by node. The driver lasts as long as the walk."""
    drivers, key = editor.analyses.preserved(_drivers_of, editor.graph), tuple(rules)
    if key not in drivers:
        drivers[key] = Driver(index_of(key), proxy(editor))
    return drivers[key]


def _drivers_of(graph: GraphOp) -> dict[tuple[LocalRewrite, ...], Driver]:
    return {}


class PatternRule(Rule):
    """Its function runs once on variables, for the pattern, and then on what each match binds."""

    def __init__(self, function: Callable[..., Any], regroups: bool) -> None:
        super().__init__(function)
        self.regroups = regroups
        self._products: dict[PatternResult, Factorization[Any]] = {}

    @cached_property
    def variables(self) -> Sequence[Variable]:
        parameters = inspect.signature(self.function, eval_str=True).parameters.values()
        return [Variable(each.name, _binds(each), each.annotation) for each in parameters]

    @cached_property
    def patterns(self) -> Sequence[PatternResult]:
        """One for each result that the rule replaces."""
        values = {variable: _stand_in(variable) for variable in self.variables}
        try:
            with recording(record):
                pattern = self.pattern_on(values)[0]
        except BadRule as error:
            raise BadRule(f"rule {self.name}: {error}") from None
        patterns: list[Any] = as_list(pattern)
        if not patterns or not all(isinstance(each, PatternResult) for each in patterns):
            raise BadRule(f"rule {self.name}: a pattern is an op on the rule's variables")
        used = {part for each in patterns for part in parts_of(each)}
        for variable in self.variables:
            if variable not in used:
                raise BadRule(f"rule {self.name}: its pattern does not bind {variable.name}")
        return patterns

    @property
    def depth(self) -> int:
        return max(map(depth_of, self.patterns)) * (2 if self.regroups else 1)

    @cached_property
    def families(self) -> frozenset[str]:
        root = self.patterns[0].op.definition
        roots = PRODUCT_OPS if self.regroups and root in PRODUCT_OPS else [root]
        return frozenset(map(family_of, roots))

    @cached_property
    def _families_above(self) -> tuple[frozenset[str], frozenset[str]]:
        """Those that must feed a node, and those that must feed them.

        With hundreds of rules, this spares most of the matching.
        """
        first = [] if self.regroups else _feeding([self.patterns[0].op])
        return _families_of_ops(first), _families_of_ops(_feeding(first))

    def pattern_on(self, values: Mapping[Variable, Any]) -> tuple[Any, Callable[[Any], Any]]:
        """The pattern on these values, and the way on to the replacement."""
        positional: list[Any] = []
        keywords: dict[str, Any] = {}
        for variable in self.variables:
            value = values[variable]
            if variable.binds is Binds.VALUE:
                keywords[variable.name] = value
            elif variable.binds is Binds.OTHER_ATTRIBUTES:
                keywords |= value
            else:
                positional += value if variable.binds is Binds.REPEATED_TENSORS else [value]
        given: Any = self.function(*positional, **keywords)
        if inspect.isgenerator(given):
            steps = cast(Steps, given)
            return next(steps, None), lambda matched: _returned(steps, matched)
        if len(as_list(given)) != 2:
            raise BadRule("it must return a pattern and a replacement, or yield a pattern")
        return given[0], lambda _: given[1]

    def may_match(self, fit: Fit) -> bool:
        return not self.families.isdisjoint(families_of(fit))

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        first, second = self._families_above
        if first and not first <= analyses.get(_feeding_families, node):
            return iter(())
        if second:
            above = [analyses.get(_feeding_families, producer(value)) for value in node.inputs]
            if not second <= set[str]().union(*above):
                return iter(())
        return Matcher(self.regroups, self._products, analyses).matches(self.patterns, node)

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        def given(value: Any) -> Any:
            return expression(value) if hasattr(value, "uses") else value

        values = {
            variable: [*map(given, value)]
            if variable.binds is Binds.REPEATED_TENSORS
            else given(value)
            for variable, value in match.bound.items()
        }
        pattern, go_on = self.pattern_on(values)
        results = [expression(root) for root in match.roots]
        return go_on(results[0] if isinstance(pattern, Expr) else results)


def _families_of_ops(ops: Sequence[PatternOp]) -> frozenset[str]:
    return frozenset(family_of(op.definition) for op in ops)


def _feeding(ops: Sequence[PatternOp]) -> list[PatternOp]:
    return [each.op for op in ops for each in op.operands if isinstance(each, PatternResult)]


def _feeding_families(node: NodeOp) -> set[str]:
    fits = filter(None, map(fit_for_rules, map(producer, node.inputs)))
    return {family for fit in fits for family in families_of(fit)}


def _stand_in(variable: Variable) -> Any:
    if variable.binds is Binds.OTHER_ATTRIBUTES:
        return {OTHER_ATTRIBUTES: variable}
    return [variable] if variable.binds is Binds.REPEATED_TENSORS else variable


def _returned(steps: Steps, matched: Any) -> Replacement:
    try:
        steps.send(matched)
    except StopIteration as end:
        return end.value
    raise BadRule("a rule yields its pattern once, and returns its replacement")


def _binds(parameter: inspect.Parameter) -> Binds:
    by_kind = {
        parameter.VAR_POSITIONAL: Binds.REPEATED_TENSORS,
        parameter.KEYWORD_ONLY: Binds.VALUE,
        parameter.VAR_KEYWORD: Binds.OTHER_ATTRIBUTES,
    }
    if parameter.kind in by_kind:
        return by_kind[cast(Any, parameter.kind)]
    is_constant = ConstantInput in (parameter.annotation, *get_args(parameter.annotation))
    if parameter.default is None:
        return Binds.OPTIONAL_CONSTANT if is_constant else Binds.OPTIONAL_TENSOR
    return Binds.CONSTANT if is_constant else Binds.TENSOR


@overload
def rule(function: Callable[..., Any], /) -> PatternRule: ...
@overload
def rule(*, regroups: bool) -> Callable[[Callable[..., Any]], PatternRule]: ...


def rule(function: Callable[..., Any] | None = None, /, *, regroups: bool = False) -> Any:
    """Make a rule of a function that returns a pattern and its replacement.

        @rule
        def fuse_matmul_add(a, b, c):
            return MatMul(a, b) + c, GEMM(a, b, c, 1.0, 1.0)

    One that needs to look at the match yields the pattern, and then returns the replacement or
    None. With `regroups`, products of floats match in any grouping.
    """

    def make(function: Callable[..., Any]) -> PatternRule:
        return PatternRule(function, regroups)

    return make if function is None else make(function)


class NodeRule(Rule):
    """A rule for one node of any type, for what holds of a whole class of ops."""

    def __init__(
        self,
        function: Callable[[Application, Sequence[Expr]], Replacement],
        fits: Callable[[Fit], bool],
        nodes: Callable[[NodeOp], bool],
    ) -> None:
        super().__init__(function)
        self._fits, self._nodes = fits, nodes

    def may_match(self, fit: Fit) -> bool:
        return bool(families_of(fit)) and self._fits(fit)

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        if self._nodes(node):
            yield Match({}, (node,), node.outputs)

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        node = match.nodes[0]
        operands = [*map(expression, node.inputs)]
        result: Any = cast(Fit, fit_for_rules(node)).apply_logical(operands)[0]
        return self.function(result.application, [*map(expression, match.roots)])


def node_rule(
    fits: Callable[[Fit], bool] = lambda _: True, nodes: Callable[[NodeOp], bool] = lambda _: True
) -> Callable[[Callable[[Application, Sequence[Expr]], Replacement]], NodeRule]:
    """Make a rule of a function that gets a node's op and its outputs, and returns new outputs.

    The two tests pick the nodes: by what equal nodes share, and then one by one.
    """
    return lambda function: NodeRule(function, fits, nodes)
