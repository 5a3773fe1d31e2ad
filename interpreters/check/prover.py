"""Show that a term of one graph equals a term of the other.

Terms are equal if their composites expand alike. Those with the same head are equal if their
arguments are, and so are elementwise ops that run in different layouts. Otherwise both sides are
computed on the same random values, from the nearest terms that are known to be equal.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Generator, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from ..arrays import Array
from ..kernels import Call
from .classes import Classes
from .cones import Cone
from .differences import unknown_data, unlike
from .findings import Finding
from .forms import Forms
from .literals import changed_literals
from .lookalikes import Lookalikes
from .moves import Conversions, operands_if_moved_alike
from .narrowing import narrows, signature_narrows
from .ordering import Order
from .rounding import Rounding, Tolerance
from .runs import Runs
from .terms import Term, Terms
from .trace import Event, Read, Trace
from .trials import Trials

_Question = tuple[Term, Term, bool]
"""A term of each graph, and whether to sample if their structure alone does not agree."""
_Proof = Generator[_Question, Finding | None, Finding | None]

_MAX_PAIRINGS = 4096
_MAX_FAILED_GUESSES = 32
_MAX_FAILED_LOOKALIKES_IN_A_ROW = 4
_CONTEXT_DEPTH = 4
_BEFORE, _AFTER = 1, 2


class Settings(NamedTuple):
    tolerance: Tolerance | None
    given: Mapping[Term, Array]
    """The values of the inputs that are not sampled."""
    on_step: Callable[[], None]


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
        terms: Terms,
        settings: Settings,
    ) -> None:
        self._terms, self._on_step, self._tolerance = terms, settings.on_step, settings.tolerance
        self._traces, self._orders = traces, orders
        self._matched, self._numbered = matched, numbered
        self._paired_events = {*matched, *matched.values()}
        self._equal = Classes[Term]()
        self._find = self._equal.find
        self._conversions = Conversions(self._find)
        self._final: dict[Term, Finding] = {}
        """The second graph's ops without a kernel that are not what they were."""
        self._sides = dict.fromkeys(traces[0].terms, _BEFORE)
        for term in traces[1].terms:
            self._sides[term] = self._sides.get(term, 0) | _AFTER
        self._answers: dict[_Question, Finding | None] = {}
        self.sampled: dict[str, None] = {}
        """Where agreement rests on random values."""
        self.runs = Runs(traces, settings.given, self._find, terms.onnx_calls)
        self.has_other_types = False
        """Whether equal terms are declared with different shapes or element types."""
        self._is_sweeping = self._was_cut_short = False
        self._failed_lookalikes = 0
        """In a row. Behind a real change, values look alike for long, and each trial costs more."""
        self._taken: dict[Term, Term] = {}
        """For each If or Case that is gone, the result of the one branch that runs take."""
        self._passed_trials: set[Hashable] = set()
        self._join_equal_reads()

    def join(self, first: Term, second: Term) -> None:
        ours, theirs = self._find(first), self._find(second)
        self.runs.note_equal(first, second)
        if first.type is not None and second.type is not None:
            self.has_other_types |= first.type.data[:2] != second.type.data[:2]
        if ours is not theirs:
            self._conversions.note_equal(first, second)
            self._equal.join(ours, theirs)
            self._sides[ours] = self._sides.get(ours, 0) | self._sides.get(theirs, 0)

    def _is_in_both(self, term: Term) -> bool:
        return self._sides.get(self._find(term)) == _BEFORE | _AFTER

    def _join_equal_reads(self) -> None:
        """Reads between the same writes are equal. With no writes, they give the first value."""
        first_of: dict[object, Term] = {}
        for trace, order in zip(self._traces, self._orders, strict=True):
            for term in trace.reads:
                read: Read = term.head[1]
                key = term.args, order.writers(read.storage), order.around(read), order.loops(read)
                self.join(
                    first_of.setdefault(key, term) if read.storage.writers else term.args[0], term
                )

    def sweep(self) -> None:
        """Find a twin for each term of the second graph, arguments first, so samples stay local."""
        if self._tolerance:
            return
        before, after = self._traces
        self._settle_inlined_choices()
        forms = Forms(lambda term: self._find(self._taken.get(term, term)))
        by_form: dict[int, Term] = {}
        for term in filter(self._is_unmatched, before.terms):
            by_form.setdefault(forms.add(term), term)
            if (argument := forms.unchanged_argument(term)) is not None:
                self.join(argument, term)
        namesakes = defaultdict[Term, list[Term]](list)
        folded: dict[Term, Term] = {}
        for name, term in after.values.items():
            if (namesake := before.values.get(name)) is None:
                continue
            if term.is_constant and self._is_unmatched(namesake):
                folded[namesake] = term
            else:
                namesakes[term].append(namesake)
        self._is_sweeping = True
        failures: set[Finding] = set()
        for term in after.terms:
            # A folded value waits for its first user. By then, what it came from has its twins.
            for arg in (arg for each in namesakes.get(term, ()) for arg in each.args):
                if arg in folded and len(failures) <= _MAX_FAILED_GUESSES:
                    failures.update(self._guess(folded.pop(arg), [arg]))
            if self._is_unmatched(term) and (twin := by_form.get(forms.add(term))) is not None:
                self.join(twin, term)
            elif len(failures) <= _MAX_FAILED_GUESSES:
                failures.update(self._guess(term, namesakes.get(term, [])))
        self._is_sweeping = False
        if self._was_cut_short:  # A proof from the inputs may succeed where a local one has not.
            self._answers = {asked: None for asked, found in self._answers.items() if not found}
            self._final.clear()

    def _settle_inlined_choices(self) -> None:
        ours, theirs = ([t for t in trace.terms if t.head[0] == "choice"] for trace in self._traces)
        if len(theirs) >= len(ours):
            return
        # Inlining moves the branches inside a branch to another graph.
        kept = {_node_in(term.origin) for term in theirs}
        for term in ours:
            is_gone = not self._is_in_both(term) and _node_in(term.origin) not in kept
            if is_gone and (taken := self.runs.settle(term)) is not None:
                self._taken[term] = self._taken.get(taken, taken)
                self.sampled[term.origin] = None

    def _is_unmatched(self, term: Term) -> bool:
        return bool(term.args) and not term.is_constant and not self._is_in_both(term)

    def _guess(self, term: Term, namesakes: list[Term]) -> list[Finding]:
        """Try the terms of its name, and those that a run gives its value. Returns the failures."""
        if term.is_shape_code and not term.is_constant:
            return []
        failures: list[Finding] = []
        can_run = term.source is not None and self._is_unmatched(term)
        is_new_op = isinstance(term.source, Call) and not namesakes
        twins = self._lookalikes.of(term) if can_run and self.runs.is_started else None
        for namesake in namesakes if twins is None else ():
            if namesake is not term and _may_be_equal(namesake, term):
                failures += filter(None, [self._answer((namesake, term, False))])
        if twins is None and can_run and (failures or is_new_op) and self._is_unmatched(term):
            twins = self._lookalikes.of(term)
        for twin in twins or ():
            if self._is_in_both(term) or self._failed_lookalikes > _MAX_FAILED_LOOKALIKES_IN_A_ROW:
                break
            is_alike = _have_one_head(twin, term) and all(
                map(self._are_equal, twin.args, term.args)
            )
            finding = None if is_alike else self._answer_by(self._unlike_heads(twin, term))
            self._failed_lookalikes = 0 if finding is None else self._failed_lookalikes + 1
            if finding is None:
                self.join(twin, term)
            else:
                failures.append(finding)
        return failures

    @cached_property
    def _lookalikes(self) -> Lookalikes:
        terms = (t for t in self._traces[0].terms if not (t.is_shape_code or t in self._taken))
        return Lookalikes(self.runs.chosen[0], terms)

    def _are_equal(self, first: Term, second: Term) -> bool:
        return self._find(first) is self._find(second)

    def _answer_by(self, proof: _Proof) -> Finding | None:
        try:
            question = next(proof)
            while True:
                question = proof.send(self._answer(question))
        except StopIteration as done:
            return done.value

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
                    self.join(asked[0], asked[1])
            if self._are_joined(asked):
                answer = None
            elif asked not in self._answers:
                answer = None
                stack.append(self._attempt(asked))
            elif (answer := self._answers[asked]) is None and stack:
                stack[-1].is_mutual = False
        return self._answers[question]

    def _are_joined(self, question: _Question) -> bool:
        return self._are_equal(question[0], question[1])

    def _attempt(self, question: _Question) -> _Attempt:
        self._on_step()
        return _Attempt(question, self._proof(*question), question[0].head[0] != "read")

    def _proof(self, first: Term, second: Term, may_sample: bool) -> _Proof:
        if first in self._taken:
            return (yield self._taken[first], second, may_sample)
        sort = first.head[0] if first.head[0] == second.head[0] else None
        is_computable = first.source is not None or second.source is not None
        if sort == "read":
            return (yield from self._reads(first, second))
        if sort == "guard":
            return (yield from self._guards(first, second))
        if sort == "result" and self._matched.get(first.head[1]) is second.head[1]:
            return None if first.head[2] == second.head[2] else unlike(first, second)
        is_alike = _have_one_head(first, second) and len(first.args) == len(second.args)
        pairs = operands_if_moved_alike(first, second, self._terms)
        is_moved = pairs is not None and (not is_alike or sort == "move")
        if not is_moved:
            pairs = [*zip(first.args, second.args, strict=True)] if is_alike else None
        if pairs is None and self._tolerance and not may_sample:
            return unlike(first, second)  # A tolerance holds for results, and not for each step.
        if pairs is None:
            finding = yield from self._unlike_heads(first, second)
        else:
            finding = None
            for pair in pairs:
                finding = finding or (yield (*pair, not is_computable))
            if finding is not None and is_computable and may_sample and not finding.is_final:
                sampled = yield from self._sample(first, second)
                keeps = sampled and finding.is_certain == sampled.is_certain and not is_moved
                return finding if keeps else sampled
        if finding is not None and sort == "op" and not is_computable:
            is_one_node = first.origin == second.origin
            if is_one_node and not (self._is_in_both(first) or self._is_in_both(second)):
                finding = finding if finding.is_final else finding._replace(is_final=True)
                self._final[second] = finding
        return finding

    def _unlike_heads(self, first: Term, second: Term) -> _Proof:
        if first.source is second.source is None or first.type is None or second.type is None:
            return unlike(first, second)
        is_one_node = self._is_one_node(first, second)
        if is_one_node and first.head[1].logical != second.head[1].logical:
            return unlike(first, second)  # NumPy's kernels see only what is stored.
        finding = yield from self._sample(first, second)
        if self._tolerance:
            return finding
        if finding is None and first.head[0] == second.head[0] == "constant":
            return unlike(first, second)
        if finding is None and is_one_node:
            text = f"{unlike(first, second).text}, which NumPy's kernel may ignore"
            return Finding(False, text)
        return finding

    def _is_one_node(self, first: Term, second: Term) -> bool:
        """Whether a node has kept its name, its type and its inputs."""
        if not (first.head[0] == second.head[0] == "op" and first.origin == second.origin):
            return False
        one, other = first.head[1], second.head[1]
        ours, theirs = ([*map(self._find, term.args)] for term in (first, second))
        is_one_op = (one.kind, one.ports, first.head[2]) == (
            other.kind,
            other.ports,
            second.head[2],
        )
        return is_one_op and ours == theirs

    def _reads(self, first: Term, second: Term) -> _Proof:
        """A read may be ordered against more writes than it was, but not against fewer."""
        before, after = self._orders
        read: Read = first.head[1]
        other: Read = second.head[1]
        label = read.storage.label
        if before.writers(read.storage) != after.writers(other.storage):
            return unlike(first, second)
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
        if self._final and (finding := self._final_finding_before(second)) is not None:
            return finding
        whole = (first, second)
        if self._tolerance:
            return (yield from self._sample_cones(*(Cone.of(root, _is_opaque) for root in whole)))
        near = self._near_cones(first, second)
        finding = yield from self._sample_cones(*near)
        if finding is None or _start_at_inputs(near):
            return finding
        is_static = all(leaf.type and leaf.type.size for cone in near for leaf in cone.leaves)
        if not is_static and (yield from self._sample_cones(*near, is_tied=True)) is None:
            return None
        # A shared term may not take every value, so a mismatch there is checked from further back.
        wider = self._wider_cones(near)
        last = yield from self._sample_cones(*wider)
        if last is not None and not _start_at_inputs(wider):
            if self._is_sweeping:
                self._was_cut_short = True
                return last
            # What is known to be equal is computed in one way, so its rounding hides nothing.
            far = [Cone.of(root, _is_opaque, self.runs.original) for root in whole]
            is_hidden = last.is_certain and Rounding(*far).folded
            if (last := (yield from self._sample_cones(*far))) is None and is_hidden:
                return Finding(False, f"{finding.text}, which the inputs may lead to")
        if last is None and finding.is_rare:
            text = f"{second.origin} has changed for a few values, which the inputs may lead to"
            return Finding(False, text)
        if last is None or not last.is_certain or self._is_sweeping:
            return last
        # Numbers are quoted as each graph computes them.
        own = (Cone.of(root, _is_opaque, lambda t: self._taken.get(t, t)) for root in whole)
        quoted = yield from self._sample_cones(*own)
        return quoted if quoted is not None and quoted.is_certain else finding

    def _near_cones(self, first: Term, second: Term) -> tuple[Cone, Cone]:
        roots = {self._find(first), self._find(second)}

        def is_shared(term: Term) -> bool:
            if _is_opaque(term) or term.is_constant or self._find(term) in roots:
                return _is_opaque(term)
            if term.is_shape_code:
                return self._is_run_shape_code(term)
            return self._conversions.is_shared(term, self._is_in_both(term))

        def stand_in(term: Term) -> Term:
            return self._conversions.stand_in(self._taken.get(term, term), roots)

        return Cone.of(first, is_shared, stand_in), Cone.of(second, is_shared, stand_in)

    def _is_run_shape_code(self, term: Term) -> bool:
        """Shape code takes its values from runs, in which all shapes are as the graphs tie them."""
        return term.is_shape_code and self.runs.chosen[0].value(term) is not None

    def _wider_cones(self, near: tuple[Cone, Cone]) -> tuple[Cone, Cone]:
        """With the few terms before their leaves that may limit the values of those."""
        original, roots = self.runs.original, (near[0].root, near[1].root)
        level = {original(leaf) for cone in near for leaf in cone.leaves}
        inner = set(level)
        for _ in range(_CONTEXT_DEPTH - 1):
            level = {original(arg) for term in level for arg in term.args} - inner
            inner |= level

        def is_leaf(term: Term) -> bool:
            if _is_opaque(term) or term.is_constant or term in roots:
                return _is_opaque(term)
            return self._is_run_shape_code(term) or (term not in inner and self._is_in_both(term))

        return Cone.of(roots[0], is_leaf, original), Cone.of(roots[1], is_leaf, original)

    def _final_finding_before(self, root: Term) -> Finding | None:
        """Nearest first, so that a chain behind one change is not walked again from each node."""
        pending, seen = deque([root]), {root}
        while pending:
            if (term := pending.popleft()) in self._final:
                return self._final[term]
            if term.source is not None and not self._is_in_both(term):
                pending += (arg for arg in term.args if arg not in seen)
                seen.update(term.args)
        return None

    def _sample_cones(self, first: Cone, second: Cone, *, is_tied: bool = False) -> _Proof:
        twins, unpaired = yield from self._pair_leaves(first, second)
        same_as = {self._find(other): self._find(one) for other, one in twins.items()}
        leaves = [*first.leaves, *second.leaves]
        leaders = {leaf: same_as.get(self._find(leaf), self._find(leaf)) for leaf in leaves}
        trials = Trials(first, second, leaders, self.runs, is_tied)
        if (outline := trials.outline()) is None or outline not in self._passed_trials:
            if (finding := trials.run(self._tolerance, self._on_step)) is not None:
                return unpaired or self._unknown_result(leaders) or finding
            self._passed_trials.add(outline)
        if not leaves:
            return None
        counts = Counter(leaders[leaf] for cone in (first, second) for leaf in cone.leaves)
        dropped = [leaf for leaf in leaves if leaf.is_shape_code and counts[leaders[leaf]] == 1]
        if (test := self.runs.untried_test(dropped)) and not self._is_in_both(test):
            return Finding(
                False, f"only one graph has {test.origin}, and no run changes its outcome"
            )
        changes = () if self._tolerance else changed_literals(first, second, leaders)
        for one, other, what, is_alone in changes:
            # Other changes may make up for it, but samples that cannot see it show nothing.
            alone = None if is_alone else (yield one, other, True)
            if is_alone or (alone is not None and not alone.is_certain):
                text = f"{other.origin}: {what} differs, though samples do not show it"
                return Finding(False, text)
        self.sampled[second.root.origin] = None
        return None

    def _unknown_result(self, leaders: Mapping[Term, Term]) -> Finding | None:
        """A value that only one graph has got values of its own, which it may never take."""
        paired = Counter(leaders.values())
        for leaf, leader in leaders.items():
            is_unmatched = leaf.head[0] == "result" and leaf.head[1] not in self._paired_events
            is_unknown = is_unmatched or leaf.head[0] == "op"
            if is_unknown and paired[leader] == 1 and not self._is_in_both(leaf):
                kind = leaf.head[1].kind
                return Finding(False, f"{leaf.origin} has changed, and no kernel runs {kind}")
            is_unpaired_result = leaf.head[0] == "result" and paired[leader] == 1
            if is_unpaired_result and (misfit := leaf.head[1].misfit) is not None:
                return Finding(False, f"{leaf.origin} has changed, and cannot be run: {misfit}")
        return None

    def _pair_leaves(
        self, first: Cone, second: Cone
    ) -> Generator[_Question, Finding | None, tuple[dict[Term, Term], Finding | None]]:
        """Find which leaves of the two cones are one value, and why a likely pair is not."""
        ours, theirs = ({self._find(t): t for t in cone.leaves} for cone in (first, second))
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
            if other in twins or not _may_be_equal(one, other):
                continue
            if (reason := (yield one, other, True)) is None:
                twins[other] = one
            elif one.origin == other.origin or not reason.is_certain:
                reasons[other] = reason
        for leader, term in (ours | theirs).items():
            if term.head[0] == "stripped" and self._sides[leader] != _BEFORE | _AFTER:
                return twins, unknown_data(term)
        return twins, next((reasons[term] for term in reasons if term not in twins), None)


def _is_opaque(term: Term) -> bool:
    return term.source is None


def _node_in(origin: str) -> str:
    return origin.partition(", node ")[2]


def _start_at_inputs(cones: tuple[Cone, Cone]) -> bool:
    return all(_is_opaque(leaf) for cone in cones for leaf in cone.leaves)


def _have_one_head(first: Term, second: Term) -> bool:
    if first.head[0] == second.head[0] == "op":
        return first.head[2] == second.head[2] and signature_narrows(first.head[1], second.head[1])
    return first.head == second.head


def _may_be_equal(first: Term, second: Term) -> bool:
    if first.type is None or second.type is None:
        return first.type is second.type
    return narrows(first.type.data, second.type.data)
