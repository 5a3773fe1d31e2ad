"""The one worklist that applies all rules, and the passes that are made of them."""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, cast

from xdsl.utils.exceptions import PassFailedException

from ...dialects.analysis.order import producers_first
from ...dialects.definitions import Misfit, NotKnown
from ...dialects.definitions.fitting import Fit
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass, remark
from .base import LocalRewrite, MatchFailure
from .equivalent_forms import families_of, fit_for_rules
from .guards import GUARDS, GUARDS_OF_EVALUATIONS, expect_no_jump
from .jumps import FloatChange, Jumps
from .matching import Match
from .proposals import Proposal
from .replacing import Replacer

_MAX_REWRITES_A_NODE = 20
_MAX_INDEXED_FITS = 2**17


def _fits_of_nodes(graph: GraphOp) -> dict[NodeOp, Fit | None]:
    fits: dict[NodeOp, Fit | None] = {}
    for node in graph.nodes():
        fit = fits[node] = _fit_as_root(node)
        if fit is not None and not fit.derived:
            families_of(fit)  # Now, while a new fit still has the expression that this needs.
    return fits


def _fit_as_root(node: NodeOp) -> Fit | None:
    """The guards would refuse any match that ends in an op with effects, so that is not fitted."""
    return fit_for_rules(node) if node.may_be_pure else None


class RuleIndex:
    """Narrows the rules down by a node's families of ops, and then by its fit."""

    def __init__(self, rules: Sequence[LocalRewrite]) -> None:
        self._rules = rules
        self._by_families: dict[frozenset[str], list[LocalRewrite]] = {}
        self._by_fit: dict[Fit, Sequence[LocalRewrite]] = {}
        self._distinct: dict[object, Sequence[LocalRewrite]] = {}
        self.depth = max([rule.depth for rule in rules], default=1)

    def rules_for(self, fit: Fit | None) -> Sequence[LocalRewrite]:
        if fit is None:
            return ()
        if (rules := self._by_fit.get(fit)) is None:
            if len(self._by_fit) >= _MAX_INDEXED_FITS:
                self._by_fit.clear()
            related = self._related_to(families_of(fit))
            rules = (*[rule for rule in related if rule.may_match(fit)],)
            rules = self._by_fit[fit] = self._distinct.setdefault(rules, rules)
        return rules

    def _related_to(self, families: frozenset[str]) -> Sequence[LocalRewrite]:
        if families not in self._by_families:
            self._by_families[families] = [
                rule for rule in self._rules if rule.families is None or rule.families & families
            ]
        return self._by_families[families]


index_of = lru_cache(maxsize=32)(RuleIndex)
"""A pipeline runs the same tuple of rules on each graph, round after round.

This keeps the rules alive, and so is not for one that knows its graph.
"""


class Driver:
    """Applies rules to one graph. Of those that match a node, the earliest goes first."""

    def __init__(self, index: RuleIndex, editor: GraphEditor, label: str = "") -> None:
        self._index, self._editor, self._label = index, editor, label
        # Values lead out of their subgraph, so the drivers of a pass share what they have followed.
        self._jumps = {change: editor.analyses.preserved(Jumps, change) for change in FloatChange}
        self._replacer = Replacer(editor)
        self._failed_matches: dict[NodeOp, None] = {}
        self._last_rule = ""

    def run(self) -> None:
        """Rewrite until no rule applies."""
        fits = self._editor.analyses.get(_fits_of_nodes, self._editor.graph)
        allowed = _MAX_REWRITES_A_NODE * len(fits) + 100
        rules_for = self._index.rules_for
        pending = deque(producers_first(n for n, fit in fits.items() if rules_for(fit)))
        waiting, has_changed = set(pending), False
        while pending:
            waiting.discard(node := pending.popleft())
            if node.parent is not None and (proposal := self._first_safe(node)):
                users, added = node.users(), self._replacer.replace(proposal)
                has_changed, allowed = True, allowed - 1
                if allowed < 0:
                    raise PassFailedException(
                        f"{self._editor.graph.describe()}: the rules never settle; "
                        f"{self._last_rule} may undo itself or another"
                    )
                pending.extendleft(reversed(added))
                waiting.update(added)
                pending += self._below(users, waiting)
            if not pending and has_changed:  # What a guard stopped may be safe by now.
                pending, self._failed_matches, has_changed = deque(self._failed_matches), {}, False
                waiting.update(pending)

    def _below(self, users: Iterable[NodeOp], waiting: set[NodeOp]) -> list[NodeOp]:
        """The nodes whose matches may reach a changed value, and that are not waiting yet."""
        found: list[NodeOp] = []
        for _ in range(self._index.depth):
            level = [n for n in dict.fromkeys(users) if n not in waiting and n.parent and n.fit]
            if not level:
                break
            waiting.update(level)
            found += level
            users = [user for node in level for user in node.users()]
        return found

    def rewrite(self, node: NodeOp) -> list[NodeOp] | None:
        """Apply the first rule that matches here and is safe. Returns the nodes that it added."""
        proposal = self._first_safe(node)
        return proposal and self._replacer.replace(proposal)

    def _first_safe(self, node: NodeOp) -> Proposal | None:
        self._replacer.catch_up(node)
        for rule in self._index.rules_for(_fit_as_root(node)):
            reason = None
            for match in rule.matches(node, self._editor.analyses):
                proposal = self._propose(rule, match)
                if isinstance(proposal, Proposal):
                    self._remark(rule, node, "rewritten")
                    self._last_rule = rule.name
                    return proposal
                reason = reason or proposal
            if reason:
                self._remark(rule, node, f"left alone: {reason}")
                self._failed_matches[node] = None
        return None

    def _remark(self, rule: LocalRewrite, node: NodeOp, message: str) -> None:
        label = rule.name if self._label in ("", rule.name) else f"{self._label}: {rule.name}"
        remark(label, node, message)

    def _propose(self, rule: LocalRewrite, match: Match) -> Proposal | str | None:
        proposal = Proposal(match, self._replacer.facts)
        try:
            if not proposal.ask(rule):
                return None
            for guard in GUARDS_OF_EVALUATIONS if rule.evaluates else GUARDS:
                guard(proposal, self._editor)
            expect_no_jump(proposal, rule, self._jumps)
        except Misfit as error:
            return f"its replacement does not fit: {error}"
        except (MatchFailure, NotKnown) as reason:
            return str(reason)
        return proposal


@dataclass(frozen=True)
class RulePass(GraphPass):
    """Applies its `rules` until none matches."""

    rules: ClassVar[Sequence[LocalRewrite]] = ()

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        Driver(index_of(tuple(self.rules)), editor, self.name).run()


@dataclass(frozen=True)
class ChipRulePass(RulePass):
    """Applies its `rules` only in a module that names its chip."""

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        if editor.target is not None:
            super().run(graph, editor)


def pass_of(*rules: LocalRewrite, name: str | None = None) -> type[RulePass]:
    """A pass of these rules, by default under the name of the first."""
    name = name or rules[0].name
    members = {"name": name, "rules": rules, "__doc__": rules[0].__doc__}
    # As for a class statement, which is how `--load` tells a file's own passes.
    members["__module__"] = cast(Any, inspect.currentframe()).f_back.f_globals["__name__"]
    return dataclass(frozen=True)(type(name, (RulePass,), members))


def passes_in(namespace: Mapping[str, Any]) -> dict[str, Callable[[], type[RulePass]]]:
    """A pass for each rule of a module, as a `Universe` takes them: `passes_in(globals())`."""

    def factory(rule: LocalRewrite) -> Callable[[], type[RulePass]]:
        return lambda: pass_of(rule)

    rules = [each for each in namespace.values() if isinstance(each, LocalRewrite)]
    return {rule.name: factory(rule) for rule in rules}
