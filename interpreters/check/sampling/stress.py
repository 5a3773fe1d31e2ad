"""Compute two slices on the same values, trial after trial."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from xdsl.utils.exceptions import InterpretationError

from ...runtime.arrays import Array, elements_limited_to
from ..slices import BackwardSlice, Values
from ..terms import Term, is_comparison
from .attention import but_for_hidden_rows
from .repeats import pattern_of
from .rounding import Rounding, Tolerance, mismatch
from .runs import Runs
from .samples import Kind
from .trials import Trial, Trials

_MIN_ROOM, _MAX_GROWTH = 2**20, 2**6


class Mismatch(NamedTuple):
    how: str
    trial: Trial


class Stress:
    def __init__(
        self,
        slices: Sequence[BackwardSlice],
        leaders: Mapping[Term, Term],
        runs: Runs,
        tolerance: Tolerance | None,
        watch: Callable[[Term, Array], None] | None = None,
    ) -> None:
        """`leaders` gives one term for all the leaves that are one value."""
        self._first, self._second = slices
        self._trials, self._tolerance, self._watch = Trials(slices, leaders, runs), tolerance, watch
        self._rounding = Rounding(self._first, self._second, runs.rounded)
        self._outcomes = {
            term: set[bool]()
            for term in _one_sided_comparisons(slices)
            if not (term.kind == "IsNan" and self._trials.brings_attention)
        }
        self._has_numbers, self._refusal = False, InterpretationError("it gives only NaN")
        self.has_leaves = bool(leaders)
        self.is_exact = not self._rounding.is_regrouped
        """Whether both do the same arithmetic, and no result so far has differed in any bit."""
        self._stressed = runs.stressed
        self._pattern: Hashable = None
        """None if the values that trials meet matter, and not only whether the slices agree."""
        if not (watch or tolerance or self._outcomes or self._trials.brings_attention):
            self._pattern = pattern_of(slices, leaders, self._trials.settings, runs)

    def first_mismatch(self, on_step: Callable[[], None]) -> Mismatch | None:
        """Raises `InterpretationError` if the trials show nothing."""
        for trial in self._due_trials():
            on_step()
            try:
                found = self.mismatch_in(trial)
            except InterpretationError:
                if trial.full is None:
                    raise
                found = Mismatch("", trial)
            if found and trial.full:  # A rewrite may rest on a size that was shrunk.
                found = self.mismatch_in(self._trials.of_kind(*trial.full))
            if found:
                self._trials.note_mismatch(found.trial)
                return found
        if not self._has_numbers:
            raise self._refusal
        for term, seen in self._outcomes.items() if self._trials.sampled else ():
            if len(seen) == 1:
                raise InterpretationError(
                    f"no sample changes the outcome of {term.origin}; give --input values that do"
                )
        if self._pattern and not self._trials.has_long_sizes:
            self._stressed.setdefault(self._pattern, self.is_exact)
        return None

    def _due_trials(self) -> Iterator[Trial]:
        if self._pattern in self._stressed:
            self.is_exact &= self._stressed[self._pattern]
            yield from self._trials.of_repeat()
        if not self._has_numbers:
            yield from self._trials.all()

    def mismatch_in(self, trial: Trial) -> Mismatch | None:
        if (start := self._first_result(trial)) is None:
            return None
        given, ours = start
        theirs = self._second.compute(given, self._note)
        self._has_numbers |= not (given and ours.size and (ours != ours).all())
        if mismatch(ours, theirs, counts_signs=True) is None:
            return None
        self.is_exact = False
        if self._trials.brings_attention:
            theirs = but_for_hidden_rows(self._first, given, ours, theirs)
        if self._tolerance:
            how = self._tolerance.mismatch(ours, theirs)
        else:
            how = self._rounding.mismatch(ours, theirs, given, trial.kind is Kind.WHOLE_RANGE)
        return None if how is None else Mismatch(how, trial._replace(given=given))

    def _first_result(self, trial: Trial) -> tuple[dict[Term, Array], Array] | None:
        """Integers may be indices or sizes. If the first slice refuses some, it gets the run's."""
        given = trial.given
        integers = [leaf for leaf in self._first.leaves if given[leaf].dtype.kind in "iub"]
        if trial.kind is not None and integers:
            with suppress(InterpretationError), elements_limited_to(self._room_for(given)):
                return given, self._first.compute(given, self._note)
            usual = self._trials.like_run(trial.setting).given
            given = given | {leaf: x for leaf, x in usual.items() if x.dtype.kind in "iub"}
        try:
            return given, self._first.compute(given, self._note)
        except InterpretationError as error:
            self._refusal = InterpretationError(f"{error}; give inputs that it takes with --input")
            return None

    def _room_for(self, given: Values) -> int:
        """A sampled integer may be a size, as in a Fill. It must not fill the memory."""
        static = (term.type.size or 0 for term in self._first.steps if term.type)
        return max(_MIN_ROOM, _MAX_GROWTH * max([*static, *(x.size for x in given.values())]))

    def _note(self, term: Term, value: Array) -> Array:
        if self._watch:
            self._watch(term, value)
        if term in self._outcomes and value.size:
            self._outcomes[term] |= {bool(value.any()), bool(value.all())}
        return value


def _one_sided_comparisons(slices: Sequence[BackwardSlice]) -> Iterator[Term]:
    """If samples never change the outcome of one, they miss the values for which it is there."""
    found = [[t for t in each.steps if is_comparison(t) and not t.is_shape_code] for each in slices]
    for ours, theirs in (found, found[::-1]):
        more = Counter(term.kind for term in ours) - Counter(term.kind for term in theirs)
        yield from (term for term in ours if term.kind in more)
