"""Show that a term of one graph equals a term of the other.

Terms with the same head are equal if their arguments are. Where heads differ, both sides are
computed on the same random values, from the nearest terms that are known to be equal.
"""

from __future__ import annotations

from collections.abc import Generator, Mapping
from dataclasses import dataclass
from itertools import product

from xdsl.utils.exceptions import InterpretationError

from . import sampling
from .operators import differing_part
from .ordering import Order
from .terms import Term
from .trace import Event, Finding, Read, Trace

_Question = tuple[Term, Term, bool]
"""A term of each graph, and whether to sample if their structure alone does not agree."""
_Proof = Generator[_Question, Finding | None, Finding | None]

_MAX_PAIRINGS = 4096
_MAX_FAILED_GUESSES = 32
_BEFORE, _AFTER = 1, 2


@dataclass
class _Attempt:
    question: _Question
    proof: _Proof
    is_mutual: bool
    """False once it rests on a read that is ordered more than it was, which holds one way only."""


class Prover:
    def __init__(
        self,
        traces: tuple[Trace, Trace],
        orders: tuple[Order, Order],
        matched: Mapping[Event, Event],
        numbered: list[Event],
    ) -> None:
        self._traces, self._orders = traces, orders
        self._matched, self._numbered = matched, numbered
        self._leader: dict[Term, Term] = {}
        self._sides = dict.fromkeys(traces[0].terms, _BEFORE)
        for term in traces[1].terms:
            self._sides[term] = self._sides.get(term, 0) | _AFTER
        self._answers: dict[_Question, Finding | None] = {}
        self.sampled: dict[str, None] = {}
        """Where agreement rests on random values."""
        self._join_equal_reads()

    def _find(self, term: Term) -> Term:
        root = term
        while root in self._leader:
            root = self._leader[root]
        while term is not root:
            self._leader[term], term = root, self._leader[term]
        return root

    def _join(self, first: Term, second: Term) -> None:
        first, second = self._find(first), self._find(second)
        if first is not second:
            self._leader[second] = first
            self._sides[first] = self._sides.get(first, 0) | self._sides.get(second, 0)

    def _join_equal_reads(self) -> None:
        """Reads between the same writes are equal. With no writes, they give the first value."""
        first_of: dict[object, Term] = {}
        for trace, order in zip(self._traces, self._orders, strict=True):
            for term in trace.reads:
                read: Read = term.head[1]
                key = term.args, order.writers(read.storage), order.around(read), order.loops(read)
                self._join(
                    first_of.setdefault(key, term) if read.storage.writers else term.args[0], term
                )

    def join_namesakes(self) -> None:
        """Compare the values of equal names, producers first, so that samples stay local."""
        before, after = (trace.values for trace in self._traces)
        findings: set[int] = set()
        for name, second in after.items():
            first = before.get(name)
            if first is None or first is second or first.type != second.type:
                continue
            if (finding := self._answer((first, second, False))) is not None:
                findings.add(id(finding))
                if len(findings) > _MAX_FAILED_GUESSES:
                    return

    def prove(self, first: Term, second: Term) -> Finding | None:
        return self._answer((first, second, True))

    def _answer(self, question: _Question) -> Finding | None:
        """Runs proofs that ask further questions, on a stack of its own."""
        if self._are_joined(question):
            return None
        stack = [] if question in self._answers else [self._attempt(question)]
        answer: Finding | None = None
        while stack:
            attempt = stack[-1]
            try:
                asked = attempt.proof.send(answer)
            except StopIteration as done:
                asked = stack.pop().question
                self._answers[asked] = done.value
                if done.value is None and attempt.is_mutual:
                    self._join(asked[0], asked[1])
            if self._are_joined(asked):
                answer = None
            elif asked not in self._answers:
                answer = None
                stack.append(self._attempt(asked))
            elif (answer := self._answers[asked]) is None and stack:
                stack[-1].is_mutual = False
        return self._answers[question]

    def _are_joined(self, question: _Question) -> bool:
        return self._find(question[0]) is self._find(question[1])

    def _attempt(self, question: _Question) -> _Attempt:
        return _Attempt(question, self._proof(*question), question[0].head[0] != "read")

    def _proof(self, first: Term, second: Term, may_sample: bool) -> _Proof:
        sort = first.head[0] if first.head[0] == second.head[0] else None
        is_computable = first.source is not None or second.source is not None
        if sort == "read":
            finding = yield from self._reads(first, second)
        elif sort == "guard":
            finding = yield from self._guards(first, second)
        elif sort == "result" and self._matched.get(first.head[1]) is second.head[1]:
            finding = None if first.head[2] == second.head[2] else _unlike(first, second)
        elif first.head == second.head and len(first.args) == len(second.args):
            finding = None
            for pair in zip(first.args, second.args, strict=True):
                finding = finding or (yield (*pair, not is_computable))
            if finding is not None and is_computable and may_sample:
                sampled = yield from self._sample(first, second)
                finding = sampled and (
                    finding if finding.is_certain == sampled.is_certain else sampled
                )
        elif is_computable and first.type is not None and second.type is not None:
            finding = yield from self._sample(first, second)
            if sort == "constant":  # Literals get no tolerance.
                finding = finding or _unlike(first, second)
            elif (
                finding is None and sort == "op" and self._differ_only_in_attributes(first, second)
            ):
                text = f"{_unlike(first, second).text}, which NumPy's kernel may ignore"
                finding = Finding(False, text)
        else:
            finding = _unlike(first, second)
        return finding

    def _differ_only_in_attributes(self, first: Term, second: Term) -> bool:
        (kind, _, ports), (other_kind, _, other_ports) = first.head[1], second.head[1]
        ours, theirs = ([*map(self._find, term.args)] for term in (first, second))
        is_one_node = (first.origin, first.head[2]) == (second.origin, second.head[2])
        return is_one_node and (kind, ports, ours) == (other_kind, other_ports, theirs)

    def _reads(self, first: Term, second: Term) -> _Proof:
        """A read may be ordered against more writes than it was, but not against fewer."""
        before, after = self._orders
        read: Read = first.head[1]
        other: Read = second.head[1]
        label = read.storage.label
        if before.writers(read.storage) != after.writers(other.storage):
            return _unlike(first, second)
        if before.loops(read) != after.loops(other):
            return Finding(True, f"{read.where}: a loop writes {label}, and the read has moved")
        sides = zip(before.around(read), after.around(other), ("after", "before"), strict=True)
        for was, now, side in sides:
            if lost := was.lost_in(now):
                write = self._numbered[lost.bit_length() - 1].where
                return Finding(True, f"{read.where} no longer reads {label} {side} {write}")
        return (yield first.args[0], second.args[0], True)

    def _guards(self, first: Term, second: Term) -> _Proof:
        common = set(first.args) & set(second.args)
        held, doubt = set(common), None
        for pair in product(*([t for t in g.args if t not in common] for g in (first, second))):
            if pair[0].head == pair[1].head:
                if (finding := (yield pair[0], pair[1], True)) is None:
                    held.update(pair)
                elif not finding.is_certain:
                    doubt = finding
        leaders = set(map(self._find, held))
        for guard, verb in ((first, "no longer"), (second, "now")):
            for condition in guard.args:
                if self._find(condition) not in leaders:
                    text = f"whether it runs {verb} depends on {condition.origin}"
                    return doubt or Finding(True, text)
        return None

    def _sample(self, first: Term, second: Term) -> _Proof:
        roots = {self._find(first), self._find(second)}

        def is_opaque(term: Term) -> bool:
            return term.source is None

        def is_shared(term: Term) -> bool:
            leader = self._find(term)
            in_both = self._sides.get(leader) == _BEFORE | _AFTER and leader not in roots
            return is_opaque(term) or (in_both and not term.is_constant)

        # A shared term may not take every value, so a mismatch there is checked from the inputs.
        finding, tried = None, None
        for is_leaf in (is_shared, is_opaque):
            cones = sampling.cone([first], is_leaf), sampling.cone([second], is_leaf)
            if cones == tried:
                break
            tried = cones
            twins, unpaired = yield from self._pair_leaves(*cones)
            finding = self._run_trials(first, second, cones, twins)
            if finding is None:
                return None
            finding = unpaired or finding
        return finding

    def _pair_leaves(
        self, first: Mapping[Term, bool], second: Mapping[Term, bool]
    ) -> Generator[_Question, Finding | None, tuple[dict[Term, Term], Finding | None]]:
        """Find which leaves of the two cones are one value, and why a likely pair is not."""
        ours, theirs = ({self._find(t): t for t in cone if cone[t]} for cone in (first, second))
        twins: dict[Term, Term] = {}
        reasons: dict[Term, Finding] = {}
        pairs = product(
            [term for term in ours.values() if term.source is None],
            [term for leader, term in theirs.items() if leader not in ours and term.source is None],
        )
        alike = (pair for pair in pairs if pair[0].head[0] == pair[1].head[0])
        for count, (one, other) in enumerate(alike):
            if count == _MAX_PAIRINGS:
                return twins, Finding(False, f"too many values before {one.origin} have changed")
            if other in twins or one.type != other.type:
                continue
            if (reason := (yield one, other, True)) is None:
                twins[other] = one
            elif one.origin == other.origin or not reason.is_certain:
                reasons[other] = reason
        for leader, term in (ours | theirs).items():
            if term.head[0] == "stripped" and self._sides[leader] != _BEFORE | _AFTER:
                return twins, _unknown_data(term)
        return twins, next((reasons[term] for term in reasons if term not in twins), None)

    def _run_trials(
        self,
        first: Term,
        second: Term,
        cones: tuple[dict[Term, bool], dict[Term, bool]],
        twins: Mapping[Term, Term],
    ) -> Finding | None:
        same_as = {self._find(other): self._find(one) for other, one in twins.items()}
        leaders = {t: same_as.get(self._find(t), self._find(t)) for c in cones for t in c if c[t]}
        seeds = {leader: number for number, leader in enumerate(dict.fromkeys(leaders.values()))}
        has_numbers = False
        for trial in range(sampling.trial_count(leaders)):

            def leaf_value(term: Term, trial: int = trial) -> sampling.Array:
                return sampling.sample(term.type, [seeds[leaders[term]]], trial)

            try:
                values = [
                    sampling.compute(*pair, leaf_value)
                    for pair in zip((first, second), cones, strict=True)
                ]
            except InterpretationError as error:
                return Finding(False, f"{second.origin} has changed, and cannot be run: {error}")
            if (how := sampling.mismatch(*values)) is not None:
                return Finding(True, f"{_both(first, second)} other values: {how}")
            has_numbers = has_numbers or not leaders or not sampling.is_all_nan(values[0])
        if not has_numbers:
            return Finding(False, f"{second.origin} has changed, and gives only NaN on samples")
        if leaders:
            self.sampled[second.origin] = None
        return None


def _both(first: Term, second: Term) -> str:
    if first.origin == second.origin:
        return f"{first.origin} gives"
    return f"{first.origin} before and {second.origin} after give"


def _unlike(first: Term, second: Term) -> Finding:
    if first.head[0] == second.head[0] == "op" and first.origin == second.origin:
        if first.head[1] != second.head[1]:
            return Finding(True, f"{first.origin}: {differing_part(first.head[1], second.head[1])}")
        return Finding(True, f"another output of {first.origin} is used")
    for term in (second, first):
        if term.head[0] == "stripped":
            return _unknown_data(term)
    if first.origin == second.origin:
        return Finding(True, f"{first.origin} has changed")
    names = ["nothing" if term.head[0] == "nothing" else term.origin for term in (first, second)]
    return Finding(True, f"{names[0]} was replaced by {names[1]}")


def _unknown_data(constant: Term) -> Finding:
    return Finding(False, f"the data of {constant.origin} was stripped")
