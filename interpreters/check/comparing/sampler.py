"""Compare two terms on samples, from the nearest terms that are known to be equal.

Those may not take every value, so a mismatch there is tried again from further back.
"""

from collections import Counter, deque
from collections.abc import Callable, Container, Generator, Iterator, Mapping
from functools import partial
from itertools import chain, product
from typing import NamedTuple, TypeVar

from xdsl.utils.exceptions import InterpretationError

from ....dialects.definitions import Trait
from ...runtime.arrays import Array
from ..findings import Finding, unknown_data
from ..heads import Fed, Op, Stripped, Variable
from ..sampling.reach import Reach
from ..sampling.rounding import Tolerance
from ..sampling.samples import Kind
from ..sampling.stress import Mismatch, Stress
from ..slices import BackwardSlice
from ..terms import ShapeOf, Term, has_trait, is_opaque, observed
from ..trace import Event, Result
from .equalities import Equalities, Proof, Question, may_be_equal

_MAX_PAIRINGS = 4096
_CONTEXT_DEPTH = 4

_Result = TypeVar("_Result")
_Steps = Generator[Question, Finding | None, _Result]
_Slices = tuple[BackwardSlice, BackwardSlice]


class Options(NamedTuple):
    tolerance: Tolerance | None
    on_step: Callable[[], None]


class _Outcome(NamedTuple):
    stress: Stress
    finding: Finding | None = None
    mismatch: Mismatch | None = None


class Sampler:
    def __init__(self, equal: Equalities, paired: Container[Event], options: Options) -> None:
        """`paired` has the events that both graphs have."""
        self._equal, self._runs, self._paired_events = equal, equal.runs, paired
        self._tolerance, self._on_step = options
        self._shapes: dict[Term, Term] = {}
        self.final: dict[Term, Finding] = {}
        """The second graph's ops without a kernel that are not what they were."""
        self.seeks_cuts = False
        """While it is set, no samples start at the inputs of the graphs."""
        self.was_cut_short = False
        """Whether that has left a question open."""

    def compare(self, first: Term, second: Term, is_cut: bool = False) -> Proof:
        """At a cut in front of a jump, such as a Floor, even other last digits are too much."""
        if self.final and (finding := self._final_finding_before(second)) is not None:
            return finding
        if (outcome := (yield from self._outcome(first, second))).finding is not None:
            return outcome.finding
        if is_cut and not outcome.stress.is_exact and self._equal.leads_to_jump(second):
            return Finding(False, f"{second.origin} has other last digits")
        if outcome.stress.has_leaves:
            self._equal.sampled[second.origin] = None
        return None

    def _outcome(self, first: Term, second: Term) -> _Steps[_Outcome]:
        if self._tolerance:
            whole = (self._slice(root, is_opaque, self._as_taken) for root in (first, second))
            return (yield from self._stress((*whole,)))
        slices = self._near_slices(first, second)
        near = yield from self._stress(slices)
        if near.finding and not near.finding.is_final and (lone := self._lone_leaves(slices)):
            # They may be computed from the other leaves.
            near = yield from self._stress(slices := self._widened(slices, lone.__contains__))
        if near.finding is None or near.finding.is_final:
            return near
        last, is_balanced = near, not self._lone_leaves(slices)
        for wider in self._wider_slices(slices):
            reach = {self._equal.find(leaf): Reach() for each in slices for leaf in each.leaves}
            last = yield from self._stress(wider, partial(self._watch, reach))
            if last.finding is None:
                is_rare = is_balanced and self._is_in_reach(near, reach)
                return near if is_rare else last
        is_vague = last.finding is not None and not last.finding.is_certain
        return near if is_vague and is_balanced else last

    def _watch(self, reach: Mapping[Term, Reach], term: Term, value: Array) -> None:
        if (leader := self._equal.find(term)) in reach:
            reach[leader].note(value)

    def _is_in_reach(self, near: _Outcome, reach: Mapping[Term, Reach]) -> bool:
        """Whether wider slices agree only because their samples miss some rare values."""
        if near.mismatch is None or (trial := near.mismatch.trial).kind in (None, Kind.ORDINARY):
            return False
        find = self._equal.find
        given = {
            t: reach[find(t)].nearest(x) if find(t) in reach else x for t, x in trial.given.items()
        }
        try:
            return near.stress.mismatch_in(trial._replace(given=given)) is not None
        except InterpretationError:
            return False

    def _slice(
        self, root: Term, is_leaf: Callable[[Term], bool], stand_in: Callable[[Term], Term]
    ) -> BackwardSlice:
        def argument(user: Term, arg: Term) -> Term:
            arg = stand_in(arg)
            if has_trait(user, Trait.READS_ONLY_SHAPES) and (
                self._is_seen(arg) or any(arg in run.after for run in self._runs.usual)
            ):
                # Nothing is computed for the sake of its shape.
                own = self._equal.original(arg)
                shape = Term(ShapeOf(own), (), own.type, own.origin)
                return self._shapes.setdefault(own, shape)
            return arg

        return BackwardSlice.of(root, lambda term: is_opaque(term) or is_leaf(term), argument)

    def _as_taken(self, term: Term) -> Term:
        return self._equal.taken.get(term, term)

    def _is_seen(self, term: Term) -> bool:
        """Whether samples can start here: its shape is known, and shape code's value."""
        own = self._equal.original(term)
        seen = [each for run in self._runs.usual if (each := run.before.get(own))]
        if term.is_shape_code:
            return bool(seen) and all(each.is_whole for each in seen)
        return bool(seen) or own.static_shape is not None

    def _near_slices(self, first: Term, second: Term) -> _Slices:
        equal = self._equal
        roots = {equal.find(first), equal.find(second)}

        def is_shared(term: Term) -> bool:
            is_cut = equal.conversions.is_shared(term, equal.is_in_both(term))
            return is_cut and equal.find(term) not in roots and self._is_seen(term)

        def stand_in(term: Term) -> Term:
            return equal.conversions.stand_in(self._as_taken(term), roots)

        return self._slice(first, is_shared, stand_in), self._slice(second, is_shared, stand_in)

    def _lone_leaves(self, slices: _Slices) -> set[Term]:
        """Those that only one side has, and that something computes."""
        original = self._equal.original
        ours, theirs = ({original(t) for t in each.leaves if not is_opaque(t)} for each in slices)
        return {leaf for leaf in ours ^ theirs if not leaf.is_shape_code}

    def _widened(self, slices: _Slices, is_inner: Callable[[Term], bool]) -> _Slices:
        """What is known to be equal is computed in one way, so that its rounding hides nothing."""
        equal, inner = self._equal, {term for each in slices for term in each.steps}

        def is_leaf(term: Term) -> bool:
            is_outer = term not in inner and not is_inner(term)
            return is_outer and equal.is_in_both(term) and self._is_seen(term)

        first, second = (self._slice(each.root, is_leaf, equal.original) for each in slices)
        return first, second

    def _wider_slices(self, near: _Slices) -> Iterator[_Slices]:
        """With the few terms that may limit the values of their leaves, and then with all."""
        original = self._equal.original
        inner = level = {original(t) for each in near for t in each.leaves if not is_opaque(t)}
        if not level:
            return
        for _ in range(_CONTEXT_DEPTH - 1):
            level = {original(arg) for term in level for arg in term.args} - inner
            inner = inner | level
        yield (wide := self._widened(near, inner.__contains__))
        if not all(is_opaque(t) or t.is_shape_code for each in wide for t in each.leaves):
            self.was_cut_short |= self.seeks_cuts
            yield from () if self.seeks_cuts else [self._widened(near, lambda term: True)]

    def _final_finding_before(self, root: Term) -> Finding | None:
        """Nearest first, so that a chain behind one change is not walked again from each node."""
        pending, seen = deque([root]), {root}
        while pending:
            if (term := pending.popleft()) in self.final:
                return self.final[term]
            if term.source is not None and not self._equal.is_in_both(term):
                pending += (arg for arg in term.args if arg not in seen)
                seen.update(term.args)
        return None

    def _stress(
        self,
        slices: tuple[BackwardSlice, ...],
        watch: Callable[[Term, Array], None] | None = None,
    ) -> _Steps[_Outcome]:
        partners, unpaired = yield from self._pair_leaves(*slices)
        original = self._equal.original
        leaders = {
            leaf: original(partners.get(leaf, leaf)) for each in slices for leaf in each.leaves
        }
        stress = Stress(slices, leaders, self._runs, self._tolerance, watch)
        one, other = (each.root.origin for each in slices)
        try:
            if (mismatch := stress.first_mismatch(self._on_step)) is None:
                return _Outcome(stress)
            is_static = all(leader.static_shape is not None for leader in leaders.values())
            is_certain = is_static or all(run.is_valid for run in self._runs.usual)
            text = _other_values(one, other, leaders, mismatch)
            finding = Finding(is_certain, text, inputs=_inputs_in(mismatch))
        except InterpretationError as error:
            mismatch = None
            finding = Finding(False, f"{other} has changed, and cannot be run: {error}")
        return _Outcome(stress, unpaired or self._unknown_result(leaders) or finding, mismatch)

    def _unknown_result(self, leaders: Mapping[Term, Term]) -> Finding | None:
        """A value that only one graph has got values of its own, which it may never take."""
        paired = Counter(leaders.values())
        for leaf, leader in leaders.items():
            head, changed = leaf.head, f"{leaf.origin} has changed, and"
            is_own = paired[leader] == 1 and not self._equal.is_in_both(leaf)
            if isinstance(head, Op) and is_own:
                return Finding(False, f"{changed} no kernel runs {head.signature.kind}")
            if isinstance(head, Result) and is_own and head.event not in self._paired_events:
                return Finding(False, f"{changed} no kernel runs {head.event.kind}")
            if isinstance(head, Result) and paired[leader] == 1 and head.event.misfit is not None:
                return Finding(False, f"{changed} cannot be run: {head.event.misfit}")
        return None

    def _pair_leaves(
        self, first: BackwardSlice, second: BackwardSlice
    ) -> _Steps[tuple[dict[Term, Term], Finding | None]]:
        """Find which leaves of the two slices are one value, and why a likely pair is not."""
        ours, theirs = ({self._equal.find(t): t for t in each.leaves} for each in (first, second))
        partners: dict[Term, Term] = {}
        reasons: dict[Term, Finding] = {}
        old = [term for term in ours.values() if is_opaque(term)]
        new = [term for leader, term in theirs.items() if leader not in ours and is_opaque(term)]
        by_name = {term.origin: term for term in old}
        namesakes = [(by_name[term.origin], term) for term in new if term.origin in by_name]
        pairs = chain(namesakes, product(old, new))
        alike = (pair for pair in pairs if type(pair[0].head) is type(pair[1].head) is not ShapeOf)
        for count, (one, other) in enumerate(alike):
            if count == _MAX_PAIRINGS:
                return partners, Finding(False, f"too many values before {one.origin} have changed")
            if other in partners or not may_be_equal(one, other):
                continue
            if (reason := (yield one, other, True)) is None:
                partners[other] = one
            elif one.origin == other.origin and reason.is_final:
                return partners, reason
            elif one.origin == other.origin or not reason.is_certain:
                reasons[other] = reason
        for leader, term in (ours | theirs).items():
            if isinstance(term.head, Stripped) and not self._equal.is_in_both(leader):
                return partners, unknown_data(term)
        return partners, next((reasons[term] for term in reasons if term not in partners), None)


def _inputs_in(mismatch: Mismatch) -> dict[str, Array]:
    """Those that are read only for their shapes first, so that samples of them win."""
    given = sorted(
        mismatch.trial.given.items(), key=lambda each: not isinstance(each[0].head, ShapeOf)
    )
    terms = ((observed(leaf), x) for leaf, x in given)
    return {term.head.name: value for term, value in terms if isinstance(term.head, Fed)}


def _other_values(one: str, other: str, leaders: Mapping[Term, Term], mismatch: Mismatch) -> str:
    """Numbers are quoted only if the graphs give them, on inputs that a user could feed."""
    both = f"{one} gives" if one == other else f"{one} before and {other} after give"
    for leader in leaders.values():
        if not isinstance(leader.head, Fed | Variable | ShapeOf) and not leader.is_shape_code:
            return f"{both} other values, for some values of {leader.origin}"
    return f"{both} other values: {mismatch.how}"
