"""Find a pattern in a graph. This looks at ops and edges only; `guards` decides what is safe."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, permutations
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...dialects.analysis.manager import AnalysisManager
from ...dialects.definitions import Definition, Expr, Trait
from ...dialects.definitions.attribute_values import checked_value
from ...dialects.definitions.expressions import Literal
from ...dialects.definitions.signatures import Mark, PortDefinition, port_of_each
from ...dialects.definitions.traits import VOID_FOR
from ...dialects.dtypes import ALL_FLOATS, DType
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ...interpreters.runtime.arrays import epsilon, numpy_dtype
from .constants import literal_of, value_of
from .equivalent_forms import equivalent_form, fit_for_rules
from .patterns import (
    OTHER_ATTRIBUTES,
    Binds,
    PatternOp,
    PatternResult,
    Placeholder,
    Variable,
    depth_of,
    parts_of,
    repeated_variable,
)
from .products import PRODUCT_OPS, Factorization

Operand: TypeAlias = "Tensor | Literal | None"
"""A value of the graph, a constant that a node holds in an attribute, or an unset input."""

_FOLLOW_FROM_EDGES = {Mark.INPUT_COUNT, Mark.OUTPUT_COUNT, Mark.RESULT_TYPE, Mark.DECLARED}
_ROUNDING_STEPS = 16
"""How far a regrouped constant may be from the pattern's, in steps of f32 or finer."""


class Match(NamedTuple):
    bound: Mapping[Variable, Any]
    nodes: tuple[NodeOp, ...] = ()
    roots: tuple[Tensor, ...] = ()
    """The values that the pattern's results stand for."""

    def binding(self, variable: Variable, value: Any) -> Iterator[Match]:
        if variable not in self.bound:
            yield Match({**self.bound, variable: value}, self.nodes, self.roots)
        elif _is_same(self.bound[variable], value):
            yield self

    def including(self, *nodes: NodeOp) -> Match:
        bound, known, roots = self
        return Match(bound, (*known, *[node for node in nodes if node not in known]), roots)


def _is_same(first: Any, second: Any) -> bool:
    if isinstance(first, Literal) and isinstance(second, Literal):
        return first.key == second.key and first.content == second.content
    return first == second


class Matcher:
    """With `regroups`, products of floats match in any grouping, and constants up to rounding."""

    def __init__(
        self,
        regroups: bool,
        products: dict[PatternResult, Factorization[Any]],
        analyses: AnalysisManager,
    ) -> None:
        self._regroups, self._analyses = regroups, analyses
        self._products = products
        """The parts of the pattern that have been taken apart, which its rule keeps."""

    def matches(self, patterns: Sequence[PatternResult], node: NodeOp) -> Iterator[Match]:
        """Each way in which the first of the patterns ends in this node, and the others nearby."""
        if patterns[0].index < len(node.outputs):
            yield from self._roots(patterns, [node.outputs[patterns[0].index]], Match({}))

    def _roots(
        self, patterns: Sequence[PatternResult], candidates: Sequence[Tensor], match: Match
    ) -> Iterator[Match]:
        for value in candidates:
            if value in match.roots:
                continue
            for found in self._operand(patterns[0], value, None, match):
                found = found._replace(roots=(*found.roots, value))
                if len(patterns) == 1:
                    yield found
                else:
                    yield from self._roots(patterns[1:], _values_near(patterns[1], found), found)

    def _operand(
        self, pattern: Any, operand: Operand, port: PortDefinition | None, match: Match
    ) -> Iterator[Match]:
        if isinstance(pattern, Variable):
            yield from _variable(pattern, operand, port, match)
        elif operand is None or pattern is None:
            yield from [match] if operand is pattern else ()
        elif not isinstance(pattern, PatternResult):
            yield from [match] if self._is_constant(operand, pattern) else ()
        elif not isinstance(operand, Literal) and operand.index == pattern.index:
            if self._regroups and _split_pattern(pattern) and operand.type.dtype in ALL_FLOATS:
                yield from self._product(pattern, operand, match)
            else:
                yield from self._op(pattern.op, producer(operand), match)

    def _op(self, op: PatternOp, node: NodeOp, match: Match) -> Iterator[Match]:
        if (read := _read_as(node, op.definition)) is None:
            return
        operands, attributes = read
        is_commutative = (
            Trait.COMMUTATIVE in op.definition.traits
            and node.outputs[0].type.dtype not in VOID_FOR[Trait.COMMUTATIVE]
            and operands[0] is not operands[1]
        )
        ports = port_of_each(op.definition.signature.inputs, len(operands))
        for found in self._attributes(op, attributes, match.including(node)):
            for order in (operands, operands[::-1]) if is_commutative else (operands,):
                yield from self._operands(op.operands, order, ports, found)

    def _operands(
        self,
        patterns: Sequence[Any],
        operands: Sequence[Operand],
        ports: Sequence[PortDefinition | None],
        match: Match,
    ) -> Iterator[Match]:
        if not patterns:
            yield from () if operands else [match]
            return
        repeats = bool(ports) and ports[0] is not None and ports[0].kind == "dynamic"
        if repeats and (variable := repeated_variable(patterns[0])) is not None:
            count = len(operands) - len(patterns) + 1
            firsts = self._repeated(patterns[0], variable, operands[: max(count, 0)], match)
        else:
            count = 1
            firsts = self._operand(patterns[0], operands[0], ports[0], match) if operands else ()
        for found in firsts:
            yield from self._operands(patterns[1:], operands[count:], ports[count:], found)

    def _repeated(
        self, pattern: Any, variable: Variable, operands: Sequence[Operand], match: Match
    ) -> Iterator[Match]:
        """Each operand takes its first match, so that a wide node takes linear time."""
        values: list[Any] = []
        nodes, bound = dict.fromkeys(match.nodes), dict(match.bound)
        for operand in operands:
            bound.pop(variable, None)
            if (found := next(self._operand(pattern, operand, None, Match(bound)), None)) is None:
                return
            bound = dict(found.bound)
            values.append(bound.pop(variable))
            nodes.update(dict.fromkeys(found.nodes))
        if values:
            earlier = {variable: match.bound[variable]} if variable in match.bound else {}
            whole = match._replace(bound=bound | earlier, nodes=tuple(nodes))
            yield from whole.binding(variable, tuple(values))

    def _attributes(
        self, op: PatternOp, values: Mapping[str, Any], match: Match
    ) -> Iterator[Match]:
        others: dict[str, Any] = {}
        found: Match | None = match
        for name, attribute in op.definition.signature.attributes.items():
            wanted, value = op.attributes.get(name), values[name]
            if isinstance(wanted, Variable):
                found = next(found.binding(wanted, value), None)
            elif wanted is not None:
                found = found if self._is_equal(checked_value(attribute, wanted), value) else None
            elif _FOLLOW_FROM_EDGES.isdisjoint(attribute.marks):
                others[name] = value
                if OTHER_ATTRIBUTES not in op.attributes:
                    found = found if self._is_equal(attribute.default, value) else None
            if found is None:
                return
        rest = op.attributes.get(OTHER_ATTRIBUTES)
        yield from [found] if rest is None else found.binding(rest, others)

    def _is_equal(self, wanted: Any, given: Any) -> bool:
        """GE stores a float attribute in 32 bits."""
        if not (isinstance(wanted, float) and isinstance(given, float)):
            return wanted == given
        if self._regroups:
            return _is_close(wanted, given, DType.FLOAT)
        return bool(np.float32(wanted) == np.float32(given))

    def _is_constant(self, operand: Tensor | Literal, wanted: Any) -> bool:
        """A number matches a constant of any shape that is filled with it."""
        if (literal := _literal(operand)) is None or literal.size == 0:
            return literal is not None and wanted in ((), [])
        given = value_of(literal)
        expected = value_of(wanted) if isinstance(wanted, Expr) else np.asarray(wanted)
        if (expected.ndim and expected.shape != given.shape) or given.dtype.kind == "O":
            return False
        if literal.dtype in ALL_FLOATS:
            if self._regroups and given.size == expected.size == 1:
                return _is_close(expected.item(), float(given.item()), literal.dtype)
            with np.errstate(over="ignore"):
                expected = expected.astype(given.dtype)
        return bool(given.flat[0] == expected.flat[0] and (given == expected).all())

    def _product(self, pattern: PatternResult, value: Tensor, match: Match) -> Iterator[Match]:
        given = self._analyses.get(_product_at, value)
        if (wanted := self._products.get(pattern)) is None:
            wanted = self._products[pattern] = Factorization(
                pattern, _split_pattern, _pattern_number
            )
        scales = [
            f for f in wanted.factors if isinstance(f[0], Variable) and f[0].binds is Binds.VALUE
        ]
        factors = [factor for factor in wanted.factors if factor not in scales[:1]]
        if not given.parts or len(factors) != len(given.factors):
            return
        match = match.including(
            *[producer(p) for p in given.parts if p and not isinstance(p, Literal)]
        )
        if scales:
            scale = (given.coefficient / wanted.coefficient) ** (1 / scales[0][1])
            starts = match.binding(scales[0][0], scale)
        else:
            starts = [match] * _is_close(wanted.coefficient, given.coefficient, value.type.dtype)
        for start in starts:
            for order in dict.fromkeys(permutations(given.factors)):
                if [exponent for _, exponent in order] == [exponent for _, exponent in factors]:
                    parts, operands = [f for f, _ in factors], [f for f, _ in order]
                    yield from self._operands(parts, operands, [None] * len(parts), start)


def _product_at(value: Tensor) -> Factorization[Operand]:
    def split(part: Operand) -> tuple[Definition[Any], Sequence[Operand]] | None:
        if part is None or isinstance(part, Literal):
            return None
        if part is not value and _has_several_users(part):
            return None  # It stays whatever the rule does, and so is a factor as it is.
        read = ((op, _read_as(producer(part), op)) for op in PRODUCT_OPS)
        return next(((op, found[0]) for op, found in read if found is not None), None)

    return Factorization(value, split, _scalar)


def _has_several_users(value: Tensor) -> bool:
    return any(first.operation is not second.operation for first, second in pairwise(value.uses))


def _read_as(
    node: NodeOp, definition: Definition[Any]
) -> tuple[Sequence[Operand], Mapping[str, Any]] | None:
    fit = fit_for_rules(node)
    if fit is None or (form := equivalent_form(fit, definition)) is None:
        return None
    inputs = node.inputs
    return [inputs[x] if isinstance(x, int) else x for x in form.operands], form.attributes


def _variable(
    variable: Variable, operand: Operand, port: PortDefinition | None, match: Match
) -> Iterator[Match]:
    binds = variable.binds
    if operand is None:
        is_optional = binds in (Binds.OPTIONAL_TENSOR, Binds.OPTIONAL_CONSTANT)
        yield from match.binding(variable, None) if is_optional else ()
    elif binds is Binds.VALUE:
        is_list = port is not None and bool(port.marks) and variable.annotation not in (int, float)
        literal = _literal(operand)
        if literal is not None and (is_list or literal.size == 1):
            numbers = tuple(value_of(literal).ravel().tolist())
            yield from match.binding(variable, numbers if is_list else numbers[0])
    elif binds not in (Binds.CONSTANT, Binds.OPTIONAL_CONSTANT) or _literal(operand) is not None:
        yield from match.binding(variable, operand)


def _literal(operand: Tensor | Literal) -> Literal | None:
    if isinstance(operand, Literal):
        return None if operand.is_symbolic else operand
    return literal_of(operand)


def _scalar(operand: Operand) -> float | None:
    literal = None if operand is None else _literal(operand)
    if literal is None or literal.size != 1 or literal.dtype not in ALL_FLOATS:
        return None
    number = float(value_of(literal).item())
    return number if math.isfinite(number) else None


def _pattern_number(pattern: Any) -> float | None:
    return float(pattern) if isinstance(pattern, int | float) else None


def _split_pattern(pattern: Any) -> tuple[Definition[Any], Sequence[Any]] | None:
    if not isinstance(pattern, PatternResult):
        return None
    definition, operands = pattern.op.definition, pattern.op.operands
    if definition.name == "Square":
        return PRODUCT_OPS[0], [operands[0]] * 2
    is_open_power = definition.name == "Pow" and isinstance(operands[1], Placeholder)
    return (definition, operands) if definition in PRODUCT_OPS and not is_open_power else None


def _is_close(wanted: float, given: float, dtype: DType) -> bool:
    step = epsilon(numpy_dtype(dtype))
    return math.isclose(wanted, given, rel_tol=step * (1 if step > 1e-4 else _ROUNDING_STEPS))


def _values_near(pattern: PatternResult, match: Match) -> list[Tensor]:
    """Where a further result may be: below the values that it shares with those matched so far."""
    shared = (match.bound.get(part) for part in parts_of(pattern) if isinstance(part, Variable))
    values: list[Any] = [value for value in shared if hasattr(value, "uses")][:1]
    found = dict.fromkeys(output for node in match.nodes for output in node.outputs)
    for _ in range(depth_of(pattern)):
        values = [out for value in values for user, _ in consumers(value) for out in user.outputs]
        found.update(dict.fromkeys(values))
    return list(found)
