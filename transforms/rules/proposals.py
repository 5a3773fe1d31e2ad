"""A match with its replacement, and what swapping one for the other would add and remove."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, cast

from xdsl.ir import Attribute

from ...dialects.definitions import Application, Expr, Facts, Trait, constant
from ...dialects.definitions.expressions import Leaf, Literal, Result, interpret
from ...dialects.dtypes import INEXACT
from ...dialects.ir.bookkeeping import node_meaning
from ...dialects.ir.node import STATELESS, NodeOp, Tensor, producer
from .base import LocalRewrite, as_list
from .constants import literal_of, with_constants_folded
from .matching import Match
from .patterns import BadRule

_ABOUT_THE_NODE_ITSELF = (
    STATELESS, "_opt_input", "_has_manual_control_dependencies", "_node_need_compile",
)  # fmt: skip


class Proposal:
    def __init__(self, match: Match, facts: Callable[[Tensor], Facts]) -> None:
        self.nodes, self.roots, self.match, self._facts = match.nodes, match.roots, match, facts
        self.results: list[Expr] = []
        self._folded: dict[Expr, Expr] = {}
        self.new_ops: list[Application] = []
        self.new_constants: list[Literal] = []
        self.reused: dict[Expr, Tensor] = {}
        """The values of the graph that the replacement reads."""
        self._expressions: dict[Tensor, Expr] = {}

    def expression(self, value: Tensor) -> Expr:
        if value not in self._expressions:
            literal = literal_of(value)
            self._expressions[value] = (
                Leaf(self._facts(value), value) if literal is None else literal
            )
        return self._expressions[value]

    def ask(self, rule: LocalRewrite) -> bool:
        """Get the rule's replacement. False if it has none."""
        given = rule.replacement(self.match, self.expression)
        if given is None:
            return False
        is_one_list = len(self.roots) == 1 and not any(isinstance(x, Expr) for x in as_list(given))
        results = [given] if is_one_list else as_list(given)
        if len(results) < len(self.roots):
            raise BadRule(f"rule {rule.name} replaces {len(self.roots)} values by {len(results)}")
        self.results, self._folded = with_constants_folded(
            [
                x if isinstance(x, Expr) else constant(x, root.type.dtype)
                for x, root in zip(results, self.roots, strict=False)
            ]
        )
        values = {expr: value for value, expr in self._expressions.items()}

        def note_source(expr: Expr) -> None:
            if expr in values:
                self.reused[expr] = values[expr]
            else:
                self.new_constants.append(cast(Literal, expr))

        def note_op(op: Application, _: object) -> Sequence[None]:
            self.new_ops.append(op)
            return [None] * len(op.results)

        interpret(self.results, {}, note_source, note_op)
        return True

    @cached_property
    def folded_arithmetic(self) -> list[Result]:
        """The steps by which new constants were computed."""
        steps: dict[Expr, None] = {}
        interpret([*self._folded], steps, lambda _: None, lambda op, _: [None] * len(op.results))
        results = [x for x in steps if isinstance(x, Result)]
        return [x for x in results if Trait.MOVES_DATA not in x.application.definition.traits]

    def folded_names(self) -> dict[Expr, str]:
        """New weights are called after their sources: `w` gives `w_folded`."""
        names: dict[Expr, str] = {}
        for literal in self.new_constants:
            if literal.dtype in INEXACT and (source := self._source_of(literal)):
                stem = re.sub(r"_folded(_\d+)?$", "", producer(source).node_name)
                names[literal] = f"{stem}_folded"
        return names

    def _source_of(self, literal: Literal) -> Tensor | None:
        """The largest constant that it was folded from, or else the one that it alone resembles."""
        steps: dict[Expr, None] = {}
        parts = [part for part, folded in self._folded.items() if folded is literal]
        interpret(parts, steps, lambda _: None, lambda op, _: [None] * len(op.results))
        floats = [value for value in self.inputs if value.type.dtype in INEXACT]
        if read := [value for value in floats if self._expressions.get(value) in steps]:
            return max(read, key=lambda value: value.type.size or 0)
        constants = [value for value in floats if literal_of(value) is not None]
        alike = [value for value in constants if value.type.size == literal.type.size != 1]
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def inputs(self) -> list[Tensor]:
        """What the matched nodes read from the rest of the graph."""
        inside = set(self.nodes)
        values = {value: None for node in self.nodes for value in node.inputs}
        return [value for value in values if producer(value) not in inside]

    @cached_property
    def dropped_inputs(self) -> list[Tensor]:
        reused = set(self.reused.values())
        return [value for value in self.inputs if value not in reused]

    @cached_property
    def kept_nodes(self) -> list[NodeOp]:
        """The matched nodes that must stay, since something else reads what they give."""
        inside, replaced = set(self.nodes), set(self.roots)
        kept = {producer(value) for value in self.reused.values()} & inside
        for node in self.nodes:
            unreplaced = (value for value in node.outputs if value not in replaced)
            if any(use.operation not in inside for value in unreplaced for use in value.uses):
                kept.add(node)
        pending = list(kept)
        for node in pending:
            feeding = {producer(value) for value in node.inputs if value not in replaced}
            pending += (new := feeding & inside - kept)
            kept |= new
        return [node for node in self.nodes if node in kept]

    @cached_property
    def marks(self) -> list[dict[str, Attribute]]:
        """For each node, GE's private attributes that count: stream labels, precision modes."""
        return list(map(_marks_of, self.nodes))


def _marks_of(node: NodeOp) -> dict[str, Any]:
    if node.meta is None and not any(key[:1] == "_" for key in node.attributes):
        return {}
    attrs = node_meaning(node).attrs
    return {k: v for k, v in attrs.items() if k[:1] == "_" and k not in _ABOUT_THE_NODE_ITSELF}
