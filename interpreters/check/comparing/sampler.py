"""Compare two terms on samples, from the nearest terms that are known to be equal.

Those may not take every shape or value, so a mismatch there is checked from further back.
"""

from collections import Counter, deque
from collections.abc import Callable, Container, Generator, Hashable, Mapping
from itertools import product
from typing import NamedTuple

from ..cones import Cone
from ..findings import Finding
from ..sampling.leaves import Leaves
from ..sampling.literals import changed_literals
from ..sampling.rounding import Rounding, Tolerance
from ..sampling.trials import Trials
from ..terms import Term, is_opaque
from ..trace import Event
from .differences import unknown_data
from .equalities import Equalities, Proof, Question, may_be_equal

_MAX_PAIRINGS = 4096
_CONTEXT_DEPTH = 4


class Options(NamedTuple):
    tolerance: Tolerance | None
    on_step: Callable[[], None]


class Sampler:
    def __init__(self, equal: Equalities, paired: Container[Event], options: Options) -> None:
        """`paired` has the events that both graphs have."""
        self._equal, self._runs, self._paired_events = equal, equal.runs, paired
        self._tolerance, self._on_step = options
        self._passed_trials: set[Hashable] = set()
        self.final: dict[Term, Finding] = {}
        """The second graph's ops without a kernel that are not what they were."""
        self.stays_nearby = False
        """While it is set, no samples start at the inputs of the graphs."""
        self.was_cut_short = False
        """Whether that has left a question open."""

    def compare(self, first: Term, second: Term) -> Proof:
        if self.final and (finding := self._final_finding_before(second)) is not None:
            return finding
        whole = (first, second)
        if self._tolerance:
            return (yield from self._sample_cones(*(Cone.of(root, is_opaque) for root in whole)))
        near = self._near_cones(first, second)
        finding = yield from self._sample_cones(*near)
        if finding is None or _start_at_inputs(near):
            return finding
        is_static = all(leaf.static_shape is not None for cone in near for leaf in cone.leaves)
        if not is_static and (yield from self._sample_cones(*near, with_joint_shapes=True)) is None:
            return None
        wider = self._wider_cones(near)
        last = yield from self._sample_cones(*wider)
        if last is not None and not _start_at_inputs(wider):
            if self.stays_nearby:
                self.was_cut_short = True
                return last
            # What is known to be equal is computed in one way, so its rounding hides nothing.
            far = [Cone.of(root, is_opaque, self._runs.original) for root in whole]
            is_hidden = last.is_certain and Rounding(*far).folded
            if (last := (yield from self._sample_cones(*far))) is None and is_hidden:
                return Finding(False, f"{finding.text}, which the inputs may lead to")
        if last is None and finding.is_rare:
            text = f"{second.origin} has changed for a few values, which the inputs may lead to"
            return Finding(False, text)
        if last is None or not last.is_certain or self.stays_nearby:
            return last
        # Numbers are quoted as each graph computes them.
        own = (Cone.of(root, is_opaque, lambda t: self._equal.taken.get(t, t)) for root in whole)
        quoted = yield from self._sample_cones(*own)
        return quoted if quoted is not None and quoted.is_certain else finding

    def _near_cones(self, first: Term, second: Term) -> tuple[Cone, Cone]:
        roots = {self._equal.find(first), self._equal.find(second)}

        def is_shared(term: Term) -> bool:
            if is_opaque(term) or term.is_constant or self._equal.find(term) in roots:
                return is_opaque(term)
            if term.is_shape_code:
                return self._is_run_shape_code(term)
            return self._equal.conversions.is_shared(term, self._equal.is_in_both(term))

        def stand_in(term: Term) -> Term:
            return self._equal.conversions.stand_in(self._equal.taken.get(term, term), roots)

        return Cone.of(first, is_shared, stand_in), Cone.of(second, is_shared, stand_in)

    def _is_run_shape_code(self, term: Term) -> bool:
        """Shape code takes its values from runs, in which all shapes are as the graphs tie them."""
        return term.is_shape_code and self._runs.chosen[0].value(term) is not None

    def _wider_cones(self, near: tuple[Cone, Cone]) -> tuple[Cone, Cone]:
        """With the few terms before their leaves that may limit the values of those."""
        original, roots = self._runs.original, (near[0].root, near[1].root)
        level = {original(leaf) for cone in near for leaf in cone.leaves}
        inner = set(level)
        for _ in range(_CONTEXT_DEPTH - 1):
            level = {original(arg) for term in level for arg in term.args} - inner
            inner |= level

        def is_leaf(term: Term) -> bool:
            if is_opaque(term) or term.is_constant or term in roots:
                return is_opaque(term)
            return self._is_run_shape_code(term) or (
                term not in inner and self._equal.is_in_both(term)
            )

        return Cone.of(roots[0], is_leaf, original), Cone.of(roots[1], is_leaf, original)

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

    def _sample_cones(self, first: Cone, second: Cone, *, with_joint_shapes: bool = False) -> Proof:
        partners, unpaired = yield from self._pair_leaves(first, second)
        same_as = {
            self._equal.find(other): self._equal.find(one) for other, one in partners.items()
        }
        leaves = [*first.leaves, *second.leaves]
        leaders = {
            leaf: same_as.get(self._equal.find(leaf), self._equal.find(leaf)) for leaf in leaves
        }
        trials = Trials(Leaves(first, second, leaders, self._runs), with_joint_shapes)
        if (key := trials.key()) is None or key not in self._passed_trials:
            if (finding := trials.run(self._tolerance, self._on_step)) is not None:
                return unpaired or self._unknown_result(leaders) or finding
            self._passed_trials.add(key)
        if not leaves:
            return None
        counts = Counter(leaders[leaf] for cone in (first, second) for leaf in cone.leaves)
        dropped = [leaf for leaf in leaves if leaf.is_shape_code and counts[leaders[leaf]] == 1]
        if (test := self._runs.untried_test(dropped)) and not self._equal.is_in_both(test):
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
        self._equal.sampled[second.root.origin] = None
        return None

    def _unknown_result(self, leaders: Mapping[Term, Term]) -> Finding | None:
        """A value that only one graph has got values of its own, which it may never take."""
        paired = Counter(leaders.values())
        for leaf, leader in leaders.items():
            is_unmatched = leaf.head[0] == "result" and leaf.head[1] not in self._paired_events
            is_unknown = is_unmatched or leaf.head[0] == "op"
            if is_unknown and paired[leader] == 1 and not self._equal.is_in_both(leaf):
                kind = leaf.head[1].kind
                return Finding(False, f"{leaf.origin} has changed, and no kernel runs {kind}")
            is_unpaired_result = leaf.head[0] == "result" and paired[leader] == 1
            if is_unpaired_result and (misfit := leaf.head[1].misfit) is not None:
                return Finding(False, f"{leaf.origin} has changed, and cannot be run: {misfit}")
        return None

    def _pair_leaves(
        self, first: Cone, second: Cone
    ) -> Generator[Question, Finding | None, tuple[dict[Term, Term], Finding | None]]:
        """Find which leaves of the two cones are one value, and why a likely pair is not."""
        ours, theirs = ({self._equal.find(t): t for t in cone.leaves} for cone in (first, second))
        partners: dict[Term, Term] = {}
        reasons: dict[Term, Finding] = {}
        pairs = product(
            [term for term in ours.values() if term.source is None],
            [term for leader, term in theirs.items() if leader not in ours and term.source is None],
        )
        alike = (pair for pair in pairs if pair[0].head[0] == pair[1].head[0])
        for count, (one, other) in enumerate(alike):
            if count == _MAX_PAIRINGS:
                return partners, Finding(False, f"too many values before {one.origin} have changed")
            if other in partners or not may_be_equal(one, other):
                continue
            if (reason := (yield one, other, True)) is None:
                partners[other] = one
            elif one.origin == other.origin or not reason.is_certain:
                reasons[other] = reason
        for leader, term in (ours | theirs).items():
            if term.head[0] == "stripped" and not self._equal.is_in_both(leader):
                return partners, unknown_data(term)
        return partners, next((reasons[term] for term in reasons if term not in partners), None)


def _start_at_inputs(cones: tuple[Cone, Cone]) -> bool:
    return all(is_opaque(leaf) for cone in cones for leaf in cone.leaves)
