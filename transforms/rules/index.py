"""Which of many rules may match a node."""

from collections.abc import Sequence
from functools import lru_cache

from ...dialects.definitions.fitting import Fit
from ...dialects.definitions.node_fits import MAX_REMEMBERED_FITS
from .base import LocalRewrite
from .spellings import families_of


class RuleIndex:
    """Narrows the rules down by a node's families of ops, and then by its fit."""

    def __init__(self, rules: Sequence[LocalRewrite]) -> None:
        self._rules = rules
        self._by_families: dict[frozenset[str], list[LocalRewrite]] = {}
        self._by_fit: dict[Fit, list[LocalRewrite]] = {}
        self.depth = max([rule.depth for rule in rules], default=1)

    def rules_for(self, fit: Fit | None) -> Sequence[LocalRewrite]:
        if fit is None:
            return ()
        if (rules := self._by_fit.get(fit)) is None:
            if len(self._by_fit) >= MAX_REMEMBERED_FITS:
                self._by_fit.clear()
            related = self._related_to(families_of(fit))
            rules = self._by_fit[fit] = [rule for rule in related if rule.may_match(fit)]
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
