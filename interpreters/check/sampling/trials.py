"""Compute two cones on the same random values, several times."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress

from xdsl.utils.exceptions import InterpretationError

from ...arrays import Array, elements_limited_to
from ..cones import MAX_SAMPLED_ELEMENTS
from ..findings import Finding
from ..terms import Term
from .leaves import Leaves, Trial, has_finite_padding
from .outcomes import Outcomes
from .plan import Plan
from .rounding import Rounding, Tolerance
from .samples import EXACT_KINDS, KINDS, Kind, is_all_nan, kind_of

_MIN_ROOM, _MAX_GROWTH = 2**20, 2**6


class Trials:
    def __init__(self, leaves: Leaves, with_joint_shapes: bool) -> None:
        self._leaves, self._plan = leaves, Plan(leaves, with_joint_shapes)
        self._first, self._second, self._leaders = leaves.first, leaves.second, leaves.leaders
        self._rounding = Rounding(self._first, self._second)

    def key(self) -> Hashable | None:
        """The same for trials that compute the same, as those of a network's repeated blocks."""
        if not self._plan.rests_on_cones_alone:
            return None
        leaders = [*dict.fromkeys(self._leaders.values())]
        seeds = {leader: seed for seed, leader in enumerate(leaders)}
        places = {leaf: seeds[leader] for leaf, leader in self._leaders.items()}
        parts: list[object] = [(each.type, has_finite_padding(each)) for each in leaders]
        for cone in (self._first, self._second):
            for term, args in cone.computed.items():
                parts.append((term.head, *[places[arg] for arg in args]))
                places[term] = len(parts) - 1
            parts.append(places[cone.root])
            places |= {leaf: seeds[leader] for leaf, leader in self._leaders.items()}
        return tuple(parts)

    def run(self, tolerance: Tolerance | None, on_step: Callable[[], None]) -> Finding | None:
        finding = self._first_finding(tolerance, on_step)
        if self._plan.has_searched_long and finding is not None and not finding.is_certain:
            self._leaves.runs.fruitless_searches += 1
        return finding

    def _first_finding(
        self, tolerance: Tolerance | None, on_step: Callable[[], None]
    ) -> Finding | None:
        origin, has_numbers = self._second.root.origin, False
        outcomes = Outcomes(self._first, self._second)
        try:
            for trial in self._plan.trials():
                on_step()
                if (start := self._first_result(trial, outcomes)) is None:
                    continue
                given, ours = start
                theirs = self._second.compute(given, outcomes.note)
                if tolerance is None:
                    is_costly = self._plan.is_costly(trial.shapes)
                    how = self._rounding.mismatch(ours, theirs, given, is_costly)
                else:
                    how = tolerance.mismatch(ours, theirs)
                if how is not None:
                    is_rare = trial.number is not None and kind_of(trial.number) in EXACT_KINDS
                    return Finding(True, self._other_values(how), is_rare=is_rare)
                has_numbers = has_numbers or not given or not is_all_nan(ours)
        except InterpretationError as error:
            return Finding(False, f"{origin} has changed, and cannot be run: {error}")
        if not has_numbers:
            return Finding(False, f"{origin} has changed, and gives only NaN on samples")
        if (term := outcomes.one_sided()) is not None and not self._leaves.are_all_given:
            text = f"only one graph has {term.origin}, and no sample changes its outcome"
            return Finding(False, text)
        return None

    def _first_result(
        self, trial: Trial, outcomes: Outcomes
    ) -> tuple[dict[Term, Array], Array] | None:
        """Integers may be indices or sizes. If the first cone refuses some, it gets tame ones."""
        given = self._leaves.values(trial)
        integers = [leaf for leaf, value in given.items() if value.dtype.kind in "iub"]
        tame = trial._replace(number=None if trial.of_run else KINDS.index(Kind.NEAR_ZERO))
        is_wild = integers and trial.number != tame.number
        try:
            with elements_limited_to(self._room_for(given) if is_wild else MAX_SAMPLED_ELEMENTS):
                return given, self._first.compute(given, outcomes.note)
        except InterpretationError:
            if trial.number == tame.number or not (integers or trial.of_run):
                raise
        values = self._leaves.values(tame)
        given |= {leaf: values[leaf] for leaf in integers}
        with suppress(InterpretationError):
            return given, self._first.compute(given, outcomes.note)
        return None

    def _room_for(self, given: Mapping[Term, Array]) -> int:
        """A sampled integer may be a size, as in a Fill. It must not fill the memory."""
        static = (term.type.size or 0 for term in self._first.computed if term.type)
        largest = max([*static, *(value.size for value in given.values())])
        return max(_MIN_ROOM, _MAX_GROWTH * largest)

    def _other_values(self, how: str) -> str:
        """Numbers are quoted only if the graphs give them, on inputs that a user could feed."""
        one, other = self._first.root.origin, self._second.root.origin
        both = f"{one} gives" if one == other else f"{one} before and {other} after give"
        for leader in self._leaders.values():
            if leader.head[0] not in ("input", "variable"):
                return f"{both} other values, for some values of {leader.origin}"
        return f"{both} other values: {how}"
