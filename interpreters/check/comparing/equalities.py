"""What is known so far of which terms of two graphs are equal."""

from collections.abc import Generator, Hashable
from functools import cached_property
from typing import Generic, TypeVar

from ..findings import Finding
from ..heads import Op
from ..sampling.runs import Runs
from ..terms import Term, is_elementwise, is_jump
from ..trace import Trace
from .moves import Conversions
from .narrowing import narrows, signature_narrows

Question = tuple[Term, Term, bool]
"""A term of each graph, and whether to sample if their structure alone does not agree."""
Proof = Generator[Question, Finding | None, Finding | None]
"""It asks whether other terms are equal, and ends with why its own are not, or with None."""

_BEFORE, _AFTER = 1, 2
_DIVISIONS = ("RealDiv", "Div", "Reciprocal")


class Equalities:
    def __init__(self, traces: tuple[Trace, Trace], runs: Runs) -> None:
        self._traces, self.runs = traces, runs
        self._classes = Classes[Term]()
        self.find = self._classes.find
        self._places = {term: place for place, term in enumerate(traces[0].terms)}
        self._sides = dict.fromkeys(traces[0].terms, _BEFORE)
        for term in traces[1].terms:
            self._sides[term] = self._sides.get(term, 0) | _AFTER
        self.conversions = Conversions(self.find)
        self.taken: dict[Term, Term] = {}
        """For each If or Case that is gone, the result of the one branch that runs take."""
        self.sampled: dict[str, None] = {}
        """Where agreement rests on random values."""
        self.has_other_types = False
        """Whether equal terms are declared with different shapes or element types."""

    def join(self, first: Term, second: Term) -> None:
        """The earliest term of the first graph leads, so that none is computed from its class."""
        last = len(self._places)
        first, second = sorted((first, second), key=lambda t: self._places.get(self.find(t), last))
        ours, theirs = self.find(first), self.find(second)
        if first.type is not None and second.type is not None:
            self.has_other_types |= first.type.data[:2] != second.type.data[:2]
        if ours is not theirs:
            self.conversions.note_equal(first, second)
            self._classes.join(ours, theirs)
            self._sides[ours] = self._sides.get(ours, 0) | self._sides.get(theirs, 0)

    def original(self, term: Term) -> Term:
        """One term for all that are known to be equal, of the first graph if it has one."""
        leader = self.find(self.taken.get(term, term))
        return leader if leader in self._traces[0].terms else term

    def leads_to_jump(self, term: Term) -> bool:
        """Whether its last digit, or the sign of a zero, may decide a value behind it."""
        return term in self._before_jumps

    @cached_property
    def _before_jumps(self) -> set[Term]:
        found: set[Term] = set()
        for term in (term for trace in self._traces for term in reversed(trace.terms)):
            if is_jump(term) or (term in found and is_elementwise(term)):
                found.update(term.args)
            elif term.kind in _DIVISIONS:
                found.add(term.args[-1])
        return found

    def are_equal(self, first: Term, second: Term) -> bool:
        return self.find(first) is self.find(second)

    def is_in_both(self, term: Term) -> bool:
        return self._sides.get(self.find(term)) == _BEFORE | _AFTER

    def is_unmatched(self, term: Term) -> bool:
        return bool(term.args) and not term.is_constant and not self.is_in_both(term)


def have_one_head(first: Term, second: Term) -> bool:
    if isinstance(one := first.head, Op) and isinstance(other := second.head, Op):
        return one.index == other.index and signature_narrows(one.signature, other.signature)
    return first.head == second.head


def may_be_equal(first: Term, second: Term) -> bool:
    if first.type is None or second.type is None:
        return first.type is second.type
    return narrows(first.type.data, second.type.data)


_Member = TypeVar("_Member", bound=Hashable)


class Classes(Generic[_Member]):
    def __init__(self) -> None:
        self._leaders: dict[_Member, _Member] = {}

    def find(self, member: _Member) -> _Member:
        """The member that stands for its class."""
        root = member
        while root in self._leaders:
            root = self._leaders[root]
        while member in self._leaders:
            self._leaders[member], member = root, self._leaders[member]
        return root

    def join(self, first: _Member, second: _Member) -> None:
        """The leader of the first leads both."""
        first, second = self.find(first), self.find(second)
        if first != second:
            self._leaders[second] = first
