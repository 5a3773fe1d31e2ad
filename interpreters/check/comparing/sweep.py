"""Find a partner for each term of the second graph, arguments first, so that samples stay local.

A partner has the same form, the same value in a run, or the same name. The last two are only
guesses, which the prover must bear out. Terms with partners are the cut points of later samples.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import cast

from ....dialects.definitions.registry import types_with
from ....dialects.definitions.traits import Role
from ....dialects.dtypes import INTEGERS
from ...runtime.ops.subgraph_ops import slot_picked_by
from ..heads import Choice
from ..sampling.lookalikes import Lookalikes
from ..terms import Term
from ..trace import Trace
from .equalities import Equalities, may_be_equal
from .forms import Forms
from .prover import Prover

_MAX_FAILED_GUESSES = 8
"""On one path. Behind a real change, values look alike for long, and each trial costs more."""


class Sweep:
    def __init__(self, traces: tuple[Trace, Trace], equal: Equalities, prover: Prover) -> None:
        self._traces, self._equal, self._prover = traces, equal, prover
        self._forms = Forms(equal)
        self._failures: dict[Term, int] = {}

    def run(self) -> None:
        equal = self._equal
        with self._prover.seeking_cuts():
            self._settle_inlined_choices()
            by_form = self._first_graph_by_form()
            namesakes, folded = self._pair_by_name()
            for term in self._traces[1].terms:
                # A folded value waits for its first user. By then, its sources have their partners.
                for arg in (arg for each in namesakes.get(term, ()) for arg in each.args):
                    if arg in folded and may_be_equal(arg, constant := folded.pop(arg)):
                        self._prover.prove(arg, constant, may_sample=False)
                partner = by_form.get(self._forms.add(term)) if equal.is_unmatched(term) else None
                if partner is not None:
                    equal.join(partner, term)
                elif not _lists_sizes(term):
                    self._guess(term, namesakes.get(term, []))

    def _first_graph_by_form(self) -> dict[int, Term]:
        """A step that does nothing is joined with its argument on the way."""
        by_form: dict[int, Term] = {}
        for term in filter(self._equal.is_unmatched, self._traces[0].terms):
            by_form.setdefault(self._forms.add(term), term)
            if (argument := self._forms.unchanged_argument(term)) is not None:
                self._equal.join(argument, term)
        return by_form

    def _pair_by_name(self) -> tuple[Mapping[Term, list[Term]], dict[Term, Term]]:
        """For each new term the old ones of its name, and for each folded one its constant."""
        before, after = self._traces
        namesakes, folded = defaultdict[Term, list[Term]](list), dict[Term, Term]()
        for name, term in after.values.items():
            if (namesake := before.values.get(name)) is None or namesake is term:
                continue
            if term.is_constant and self._equal.is_unmatched(namesake):
                folded[namesake] = term
            else:
                namesakes[term].append(namesake)
        return namesakes, folded

    def _settle_inlined_choices(self) -> None:
        """If shapes make an If or a Case always take one branch, that may stand for it."""
        equal = self._equal
        ours, theirs = (
            [t for t in trace.terms if type(t.head) is Choice] for trace in self._traces
        )
        # Inlining moves the branches inside a branch to another graph.
        kept = {_node_in(term.origin) for term in theirs}
        for term in ours if len(theirs) < len(ours) else ():
            selector, *results = term.args
            if equal.is_in_both(term) or _node_in(term.origin) in kept:
                continue
            if selector.is_shape_code and (value := self._prover.fixed_value(selector)) is not None:
                is_if = cast(Choice, term.head).kind in types_with(Role.IF)
                taken = results[slot_picked_by(value, is_if, len(results))]
                equal.taken[term] = equal.taken.get(taken, taken)
                equal.sampled[term.origin] = None

    def _guess(self, term: Term, namesakes: list[Term]) -> None:
        equal, prover = self._equal, self._prover
        failures = max((self._failures.get(arg, 0) for arg in term.args), default=0)
        if failures <= _MAX_FAILED_GUESSES:
            for other in namesakes:  # These need no run.
                if prover.is_near(other, term):
                    prover.prove(other, term, may_sample=False)
            can_run = term.source is not None and equal.is_unmatched(term)
            lookalikes = self._lookalikes.of(term) if can_run and equal.runs.usual else []
            for other in lookalikes:
                if not equal.is_in_both(term) and prover.prove_by_samples(other, term) is None:
                    equal.join(other, term)
            others = [t for t in namesakes if t not in lookalikes and may_be_equal(t, term)]
            # A fused node may bear the name of a node whose value is another of its outputs.
            for other in () if lookalikes and equal.is_in_both(term) else others:
                prover.prove(other, term, may_sample=False)
            failures += bool(lookalikes or others)
        if failures and not equal.is_in_both(term):
            self._failures[term] = failures

    @cached_property
    def _lookalikes(self) -> Lookalikes:
        return Lookalikes(self._equal.runs.usual[0], {*self._equal.runs.rounded.values()})


def _lists_sizes(term: Term) -> bool:
    """Such shape code is tried with the op that takes it, where -1 may stand for a size."""
    if not term.is_shape_code or term.is_constant or term.type is None:
        return False
    return term.type.dtype in INTEGERS and len(term.type.shape or ()) < 2


def _node_in(origin: str) -> str:
    return origin.partition(", node ")[2]
