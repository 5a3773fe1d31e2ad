"""Rewrite rules: a pattern, an optional condition and a replacement. One driver keeps them safe."""

from .base import exact, exact_but_for_zero_signs, require
from .constants import value_of
from .driver import RulePass, pass_of, passes_in
from .rule import ConstantInput, Rule, node_rule, rule

__all__ = [
    "ConstantInput", "Rule", "RulePass", "exact", "exact_but_for_zero_signs", "node_rule",
    "pass_of", "passes_in", "require", "rule", "value_of",
]  # fmt: skip
