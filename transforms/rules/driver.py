"""The one worklist that applies all rules, and the passes that are made of them."""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ClassVar, cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import PassFailedException

from ...dialects.definitions import Misfit, NotKnown
from ...dialects.definitions.fitting import Fit
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp
from ..rewriting.candidates import producers_first
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass, remark
from .base import LocalRewrite, MatchFailure
from .guards import GUARDS, GUARDS_OF_EVALUATIONS, expect_no_jump
from .index import RuleIndex, index_of
from .jumps import Change, Jumps
from .matching import Match
from .proposals import Proposal
from .remembering import Answers, fit_for_rules, remembering
from .replacing import Replacer

_MAX_REWRITES_A_NODE = 20
_MAX_ANSWERS = 4096

_shared_jumps = ContextVar[Mapping[Change, Jumps] | None]("shared_jumps", default=None)
"""Values lead out of their subgraph, so the drivers of one pass share what they have followed."""


def _new_jumps() -> Mapping[Change, Jumps]:
    return {change: Jumps(change) for change in Change}


def _fits_of_nodes(graph: GraphOp) -> dict[NodeOp, Fit | None]:
    return {node: _fit_as_root(node) for node in graph.nodes()}


def _fit_as_root(node: NodeOp) -> Fit | None:
    """The guards would refuse any match that ends in an op with effects, so that is not fitted."""
    return fit_for_rules(node) if node.may_be_pure else None


class Driver:
    """Applies rules to one graph. Of those that match a node, the earliest goes first."""

    def __init__(self, index: RuleIndex, editor: GraphEditor, label: str = "") -> None:
        self._index, self._editor, self._label = index, editor, label
        self._jumps = _shared_jumps.get() or _new_jumps()
        self._replacer = Replacer(editor)
        self._declined: dict[NodeOp, None] = {}
        self._last_rule = ""

    def run(self) -> None:
        """Rewrite until no rule applies."""
        fits = self._editor.result_of(_fits_of_nodes)
        allowed = _MAX_REWRITES_A_NODE * len(fits) + 100
        rules_for = self._index.rules_for
        pending = deque(producers_first(n for n, fit in fits.items() if rules_for(fit)))
        waiting, has_changed = set(pending), False
        answers: Answers = {}
        while pending:
            waiting.discard(node := pending.popleft())
            if len(answers) > _MAX_ANSWERS:
                answers.clear()
            if node.parent is not None and (proposal := self._first_safe(node, answers)):
                answers.clear()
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
                pending, self._declined, has_changed = deque(self._declined), {}, False
                waiting.update(pending)

    def _below(self, users: Iterable[NodeOp], waiting: set[NodeOp]) -> list[NodeOp]:
        """The nodes whose matches may reach a changed value, and that are not waiting yet."""
        found: list[NodeOp] = []
        for _ in range(self._index.depth):
            level = [n for n in dict.fromkeys(users) if n not in waiting and n.parent and n.fit]
            waiting.update(level)
            found += level
            users = [user for node in level for user in node.users()]
        return found

    def rewrite(self, node: NodeOp) -> list[NodeOp] | None:
        """Apply the first rule that matches here and is safe. Returns the nodes that it added."""
        proposal = self._first_safe(node, {})
        return proposal and self._replacer.replace(proposal)

    def _first_safe(self, node: NodeOp, answers: Answers) -> Proposal | None:
        with remembering(answers):
            self._replacer.catch_up(node)
            for rule in self._index.rules_for(_fit_as_root(node)):
                reason = None
                for match in rule.matches(node):
                    proposal = self._propose(rule, match)
                    if isinstance(proposal, Proposal):
                        self._remark(rule, node, "rewritten")
                        self._last_rule = rule.name
                        return proposal
                    reason = reason or proposal
                if reason:
                    self._remark(rule, node, f"left alone: {reason}")
                    self._declined[node] = None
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

    def rewrite(self, module: ModuleOp) -> bool:
        token = _shared_jumps.set(_new_jumps())
        try:
            return super().rewrite(module)
        finally:
            _shared_jumps.reset(token)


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
