"""What the driver asks of a rule."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias, TypeVar, cast

from ...dialects.analysis.manager import AnalysisManager
from ...dialects.definitions import Expr, Operand
from ...dialects.definitions.fitting import Fit
from ...dialects.ir.node import NodeOp, Tensor
from .jumps import FloatChange
from .matching import Match

Replacement: TypeAlias = "Operand | None"
"""One value for each that the pattern gives, or None to leave the match alone."""

AsExpression = Callable[[Tensor], Expr]


class MatchFailure(Exception):
    """A match is left alone, for the reason that `--remarks` shows."""


def require(condition: object, otherwise: str = "its condition does not hold") -> None:
    """Leave the match alone unless the condition holds."""
    if not condition:
        raise MatchFailure(otherwise)


class LocalRewrite(ABC):
    name: str

    evaluates = False
    """Whether it runs its node as the interpreter does, which sees to views, packing and types."""

    changes: Sequence[FloatChange] = tuple(FloatChange)
    """How its floats may differ from those that it replaces."""

    def changes_in(self, match: Match, results: Sequence[Expr]) -> Sequence[FloatChange]:
        return self.changes

    @property
    def depth(self) -> int:
        """How many nodes above its result a match may reach."""
        return 1

    @cached_property
    def families(self) -> frozenset[str] | None:
        """The families of ops, by `family_of`, in which a match can end. None stands for any."""
        return None

    @abstractmethod
    def may_match(self, fit: Fit) -> bool:
        """A quick test, whose answer is kept for all nodes of this fit."""

    @abstractmethod
    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]: ...

    @abstractmethod
    def replacement(self, match: Match, expression: AsExpression) -> Replacement: ...


_Rule = TypeVar("_Rule", bound=LocalRewrite)


def exact(rule: _Rule) -> _Rule:
    """Vouch that a rule changes no bit of any number, so that it may apply in front of a Floor."""
    rule.changes = ()
    return rule


def exact_but_for_zero_signs(rule: _Rule) -> _Rule:
    """Vouch that a rule changes nothing but the sign of a zero."""
    rule.changes = (FloatChange.ZERO_SIGN,)
    return rule


def as_list(given: Any) -> list[Any]:
    return list(cast(Sequence[Any], given)) if isinstance(given, tuple | list) else [given]
