"""Find a partner for each term of the second graph, arguments first, so that samples stay local.

A partner has the same form, the same name, or the same value in a run. The last two are only
guesses, which the prover must bear out.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from ...kernels import Call
from ..findings import Finding
from ..sampling.lookalikes import Lookalikes
from ..terms import Term
from ..trace import Trace
from .equalities import Equalities, have_one_head, may_be_equal
from .forms import Forms
from .prover import Prover

_MAX_FAILED_GUESSES = 32
_MAX_FAILED_LOOKALIKES_IN_A_ROW = 4


class Sweep:
    def __init__(self, traces: tuple[Trace, Trace], equal: Equalities, prover: Prover) -> None:
        self._traces, self._equal, self._prover, self._runs = traces, equal, prover, equal.runs
        self._forms = Forms(lambda term: equal.find(equal.taken.get(term, term)))
        self._failed_lookalikes = 0
        """In a row. Behind a real change, values look alike for long, and each trial costs more."""

    def run(self) -> None:
        self._settle_inlined_choices()
        equal, by_form = self._equal, self._first_graph_by_form()
        namesakes, folded = self._pair_by_name()
        failures: set[Finding] = set()
        with self._prover.sampling_nearby():
            for term in self._traces[1].terms:
                # A folded value waits for its first user. By then, its sources have their partners.
                for arg in (arg for each in namesakes.get(term, ()) for arg in each.args):
                    if arg in folded and len(failures) <= _MAX_FAILED_GUESSES:
                        failures.update(self._guess(folded.pop(arg), [arg]))
                partner = by_form.get(self._forms.add(term)) if equal.is_unmatched(term) else None
                if partner is not None:
                    equal.join(partner, term)
                elif len(failures) <= _MAX_FAILED_GUESSES:
                    failures.update(self._guess(term, namesakes.get(term, [])))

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
            if (namesake := before.values.get(name)) is None:
                continue
            if term.is_constant and self._equal.is_unmatched(namesake):
                folded[namesake] = term
            else:
                namesakes[term].append(namesake)
        return namesakes, folded

    def _settle_inlined_choices(self) -> None:
        ours, theirs = ([t for t in trace.terms if t.head[0] == "choice"] for trace in self._traces)
        if len(theirs) >= len(ours):
            return
        # Inlining moves the branches inside a branch to another graph.
        kept = {_node_in(term.origin) for term in theirs}
        for term in ours:
            is_gone = not self._equal.is_in_both(term) and _node_in(term.origin) not in kept
            if is_gone and (taken := self._runs.settle(term)) is not None:
                self._equal.taken[term] = self._equal.taken.get(taken, taken)
                self._equal.sampled[term.origin] = None

    def _guess(self, term: Term, namesakes: list[Term]) -> list[Finding]:
        """Try the terms of its name, and those that a run gives its value. Returns the failures."""
        if term.is_shape_code and not term.is_constant:
            return []
        failures: list[Finding] = []
        can_run = term.source is not None and self._equal.is_unmatched(term)
        is_new_op = isinstance(term.source, Call) and not namesakes
        partners = self._lookalikes.of(term) if can_run and self._runs.is_started else None
        for namesake in namesakes if partners is None else ():
            if namesake is not term and may_be_equal(namesake, term):
                failures += filter(None, [self._prover.prove(namesake, term, may_sample=False)])
        if (
            partners is None
            and can_run
            and (failures or is_new_op)
            and self._equal.is_unmatched(term)
        ):
            partners = self._lookalikes.of(term)
        for partner in partners or ():
            if (
                self._equal.is_in_both(term)
                or self._failed_lookalikes > _MAX_FAILED_LOOKALIKES_IN_A_ROW
            ):
                break
            is_alike = have_one_head(partner, term) and all(
                map(self._equal.are_equal, partner.args, term.args)
            )
            finding = None if is_alike else self._prover.prove_by_samples(partner, term)
            self._failed_lookalikes = 0 if finding is None else self._failed_lookalikes + 1
            if finding is None:
                self._equal.join(partner, term)
            else:
                failures.append(finding)
        return failures

    @cached_property
    def _lookalikes(self) -> Lookalikes:
        terms = (
            t for t in self._traces[0].terms if not (t.is_shape_code or t in self._equal.taken)
        )
        return Lookalikes(self._runs.chosen[0], terms)


def _node_in(origin: str) -> str:
    return origin.partition(", node ")[2]
