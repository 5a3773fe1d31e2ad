"""The shapes and values on which two slices are tried."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ....dialects.definitions import Trait, definition_of
from ....dialects.ir.layouts import PACKED_LAYOUTS, Shape, split_layout
from ...runtime.arrays import Array, expect_room_for, numpy_dtype
from ..heads import Op
from ..slices import BackwardSlice
from ..terms import ShapeOf, Term, has_trait, observed
from .attention import USUAL_KINDS, as_mask, brings_attention
from .bounds import Place, unreached
from .repeats import is_weight
from .runner import NODE_WORK, Seen
from .runs import Run, Runs
from .samples import Kind, named_values, numbers_in, sample
from .shrinking import shrunk

_ENOUGH_WORK = 2**22
"""In elements. Trials of more kinds are made while they have taken less."""
_MAX_ROUNDS, _LEAST_KINDS, _MAX_PARTS = 4, 3, 2**12
_RING_OPS = ("Add", "AddV2", "Adds", "Sub", "Mul", "Muls", "Neg", "BiasAdd", "GEMM")
_LINEAR_IN_FIRST = ("RealDiv", "Div", "BNInfer", "BNInference")
_PICKING = ("Gather", "Slice", "StridedSlice")
_SUMS_OF_PRODUCTS = ("Conv", "Deconvolution", "MatMul", "BatchMatMul", "FullyConnection")
"""How their types start. Their padding is taken to be finite. No pass shares these lists."""

Setting = Mapping[Term, Seen]
"""What each leader holds in one run."""


class Trial(NamedTuple):
    given: dict[Term, Array]
    setting: Setting
    kind: Kind | None = None
    """None for values like those of the run."""
    full: "tuple[Setting, Kind, int] | None" = None
    """If its shapes were shrunk, how to make it at those of the run."""


class Trials:
    def __init__(
        self, slices: Sequence[BackwardSlice], leaders: Mapping[Term, Term], runs: Runs
    ) -> None:
        """`leaders` gives one term for all the leaves that are one value."""
        self._slices, self._leaders, self._runs = slices, leaders, runs
        self._constants = {t: x for each in slices for t, x in each.constants.items()}
        self._changed = [t for t in self._constants if sum(t in s.constants for s in slices) == 1]
        self.brings_attention = brings_attention(slices)
        self._is_empty = all(0 in (each.root.static_shape or ()) for each in slices)
        """Then it only remains to see that they run, which takes no samples of floats."""
        self._long: list[Run] = []
        self._latest: Trial | None = None
        self.settings = self._settings_in([*runs.usual, *runs.telling]) or self._settings_in(
            [Run({}, {}, True)]
        )
        self.sampled = [
            leader
            for leader in dict.fromkeys(leaders.values())
            if not leader.is_shape_code
            and type(leader.head) is not ShapeOf
            and leader not in runs.given
        ]
        self.has_long_sizes = False

    def all(self) -> Iterator[Trial]:
        if not self.settings:
            raise InterpretationError("no run gives the shapes of its operands; give --input")
        yield from map(self.like_run, self.settings)
        if self.sampled:
            yield from self._of_each_kind(max(_MAX_ROUNDS, self._rounds_for_named_values()))
            yield from self._at_changed_constants(self.settings[0])
        if len(self.settings) > 1:
            for setting in self._at_long_sizes():
                self.has_long_sizes = True
                yield self.like_run(setting)

    def of_repeat(self) -> Iterator[Trial]:
        """For slices whose pattern has passed all trials. Only weights and operands are new."""
        if not any(map(is_weight, self._constants.values())):
            yield self.like_run(self.settings[0])
            return
        yield from map(self.like_run, self.settings)
        if self.sampled:
            yield from self._of_each_kind(rounds=1)
            yield from self._at_changed_constants(self.settings[0])

    def _settings_in(self, runs: Iterable[Run]) -> list[Setting]:
        found: dict[object, Setting] = {}
        for run in runs:
            seen = {leader: _seen_in(run, leader) for leader in self._leaders.values()}
            if None not in seen.values():
                known = {leader: each for leader, each in seen.items() if each is not None}
                key = [(s.shape, t.is_shape_code and s.some.tobytes()) for t, s in known.items()]
                found.setdefault(tuple(key), known)
        return [*found.values()]

    def note_mismatch(self, trial: Trial) -> None:
        """Long runs and kinds of values on which two slices differ are tried on all later ones."""
        self._runs.telling_kinds.add(trial.kind)
        self._runs.telling += [run for run in self._long if run not in self._runs.telling]

    def like_run(self, setting: Setting) -> Trial:
        if self._latest is None or self._latest.setting is not setting:
            self._latest = self.of_kind(setting, None, 0)
        return self._latest

    def of_kind(self, setting: Setting, kind: Kind | None, round: int) -> Trial:
        values: dict[Term, Array] = {}
        for seed, (leader, seen) in enumerate(setting.items()):
            expect_room_for(seen.shape)
            dtype, own = seen.some.dtype, kind or Kind.ORDINARY
            if leader in self._runs.given:
                values[leader] = self._runs.given[leader]
            elif isinstance(leader.head, ShapeOf) or (self._is_empty and dtype.kind == "f"):
                values[leader] = np.broadcast_to(np.zeros((), dtype), seen.shape)
            elif leader.is_shape_code or (kind is None and _is_kept(seen)):
                values[leader] = seen.filled()
            else:
                own = Kind.WIDE if own is Kind.NOT_FINITE and _has_finite_padding(leader) else own
                values[leader] = sample(own, dtype, seen.shape, seed, round, self._numbers)
                if self.brings_attention:
                    values[leader] = as_mask(
                        seen.some, values[leader], (kind or own).value + 16 * round
                    )
        return Trial(
            {leaf: values[leader] for leaf, leader in self._leaders.items()}, setting, kind
        )

    def _of_each_kind(self, rounds: int) -> Iterator[Trial]:
        """In rounds, which take turns in their shapes."""
        kinds, work = [*Kind], 0
        if self._is_polynomial:  # It does the same for all finite values.
            kinds, rounds = [Kind.ORDINARY, Kind.ZEROS, Kind.NOT_FINITE], 1
        if self.brings_attention:
            kinds, rounds = [*USUAL_KINDS], _MAX_ROUNDS
        telling = {*kinds[:_LEAST_KINDS], *self._runs.telling_kinds}
        for round in range(rounds):
            if round and work > _ENOUGH_WORK:
                return
            setting = self.settings[round % len(self.settings) if round < _MAX_ROUNDS else 0]
            small, constants = self._shrunk(setting)
            for kind in kinds if round < _MAX_ROUNDS else [Kind.NAMED]:
                if work > _ENOUGH_WORK and kind not in telling:
                    continue
                work += self._work(small)
                trial = self.of_kind(small, kind, round)
                trial.given.update(constants)
                yield trial if small is setting else trial._replace(full=(setting, kind, round))

    @cached_property
    def _is_polynomial(self) -> bool:
        def is_linear(step: Term) -> bool:
            has_fixed_rest = all(arg.is_shape_code for arg in step.args[1:])
            is_affine = step.kind in _LINEAR_IN_FIRST and has_fixed_rest
            is_product = step.kind in _RING_OPS or step.kind.startswith(_SUMS_OF_PRODUCTS)
            return not step.kind or is_product or is_affine or has_trait(step, Trait.MOVES_DATA)

        steps = (step for each in self._slices for step in each.steps if not step.is_shape_code)
        kinds = {self.settings[0][leader].some.dtype.kind for leader in self.sampled}
        return kinds <= {"f", "V"} and all(map(is_linear, steps))

    def _rounds_for_named_values(self) -> int:
        seen = [self.settings[0][leader] for leader in self.sampled]
        numeric = [each for each in seen if each.some.dtype.kind not in "bO" and prod(each.shape)]
        counts = [len(named_values(self._numbers, s.some.dtype)) / prod(s.shape) for s in numeric]
        return int(np.ceil(max(counts, default=0)))

    @cached_property
    def _numbers(self) -> list[float]:
        """Those of changed constants first."""
        fits = (step.fit for each in self._slices for step in each.steps if step.fit)
        floats = [np.array(x) for fit in fits for x in fit.attributes.values() if type(x) is float]
        changed = [self._constants[term] for term in self._changed]
        return numbers_in([*changed, *floats, *self._constants.values()])

    def _work(self, setting: Setting) -> int:
        steps = sum(len(each.steps) for each in self._slices)
        largest = max(prod(seen.shape) for seen in setting.values())
        weights = sum(value.size for value in self._constants.values())
        return steps * (largest + NODE_WORK // 4) + weights // 8

    def _shrunk(self, setting: Setting) -> tuple[Setting, dict[Term, Array]]:
        """If that saves work, and the first slice takes the small shapes."""
        if self._runs.given or self._work(setting) * len(Kind) < _ENOUGH_WORK:
            return setting, {}
        small, constants = shrunk(self._slices, setting, self._constants)
        if small is not setting:
            with suppress(InterpretationError):
                self._slices[0].compute(self.like_run(small).given | constants)
                return small, constants
        return setting, {}

    def _at_changed_constants(self, setting: Setting) -> Iterator[Trial]:
        """Each element of a changed constant is met by an equal value, and by its index."""
        for term in self._changed:
            constant = self._constants[term]
            for leader in self.sampled if constant.size > 1 else ():
                shape, dtype = setting[leader].shape, setting[leader].some.dtype
                if dtype == constant.dtype and _broadcasts(constant.shape, shape):
                    yield self._with(setting, leader, np.broadcast_to(constant, shape))
                if dtype.kind in "iu" and term in self._tables:
                    for rows in {*constant.shape}:
                        yield from self._in_parts(
                            setting, leader, np.array(range(rows)).astype(dtype)
                        )
                elif (
                    dtype.itemsize == 2
                    and self._is_polynomial
                    and {*shape[-1:]} & {*constant.shape}
                ):
                    # In a sum, the rounding of short floats would hide one wrong weight.
                    yield from self._in_parts(setting, leader, np.eye(shape[-1], dtype=dtype))

    def _in_parts(self, setting: Setting, leader: Term, values: Array) -> Iterator[Trial]:
        """All rows at once if both slices take so many, and else as many as a run has."""
        shape = setting[leader].shape
        whole = self._with(setting, leader, np.array(values, ndmin=len(shape)))
        try:
            results = {each.compute(whole.given).shape for each in self._slices}
        except InterpretationError:
            results = set[Shape]()
        if len(results) == 1:
            yield whole
        elif (size := prod(shape)) and values.size <= _MAX_PARTS * size:
            for start in range(0, values.size, size):
                part = np.resize(values.ravel()[start : start + size], shape)
                yield self._with(setting, leader, part)

    def _with(self, setting: Setting, leader: Term, value: Array) -> Trial:
        changed = {leaf: value for leaf, its in self._leaders.items() if its is leader}
        return Trial(self.like_run(setting).given | changed, setting, Kind.NAMED)

    @cached_property
    def _tables(self) -> set[Term]:
        """The constants of which a step may pick only some elements."""
        steps = (entry for each in self._slices for entry in each.steps.items())
        picked = (
            args[0]
            for step, args in steps
            if has_trait(step, Trait.MOVES_DATA) and step.kind.startswith(_PICKING)
        )
        return {*picked} & {*self._changed}

    def _at_long_sizes(self) -> Iterator[Setting]:
        """At the numbers that the sizes of the usual runs do not reach, and just above."""
        givens = [self.like_run(setting).given for setting in self.settings[:3]]
        ours, theirs = (unreached(each, givens) for each in self._slices)
        for term in self._tables:
            yield from self._settings_at(max(self._constants[term].shape, default=0))
        for bound, place in sorted((ours | theirs).items(), key=lambda entry: entry[0]):
            yield from () if bound.sizes else self._settings_at(bound.number)
            is_passed = yield from self._beyond(bound.number, place)
            if not is_passed and (bound in ours) != (bound in theirs):
                raise InterpretationError(
                    f"no run reaches a size above {bound.number}; give such an input with --input"
                )

    def _beyond(self, number: int, place: Place) -> Generator[Setting, None, bool]:
        """Behind a stride it takes longer inputs. A size that stops growing will not get there."""
        length, last = number + 2, -1.0  # A band begins at 0.
        while settings := self._settings_at(length):
            yield from settings
            share = max(place.share_reached(self.like_run(each).given) for each in settings)
            if share >= 1 or share <= last:
                return True
            length, last = int(length * max(1.25 / max(share, 2**-4), 2)), share
        return self._runs.rules_out(length)

    def _settings_at(self, length: int) -> list[Setting]:
        self._long = self._runs.at_length(length) if length > 2 else []
        return self._settings_in(self._long)


def _seen_in(run: Run, leader: Term) -> Seen | None:
    term = observed(leader)
    if (seen := run.before.get(term) or run.after.get(term)) is not None:
        return seen
    if term.type is None or term.static_shape is None or term.is_shape_code:
        return None
    return Seen(term.static_shape, np.zeros(0, numpy_dtype(term.type.dtype)))


def _is_kept(seen: Seen) -> bool:
    """Whether the values of the run are used. Integers may be indices, which must stay valid."""
    return bool(seen.some.size) and (seen.is_whole or seen.some.dtype.kind in "iub")


def _broadcasts(shape: Shape, to: Shape) -> bool:
    pairs = zip(reversed(shape), reversed(to), strict=False)
    return len(shape) <= len(to) and all(a in (1, b) for a, b in pairs)


def _has_finite_padding(term: Term) -> bool:
    if not isinstance(term.head, Op) or term.type is None:
        return False
    kind, is_packed = term.signature.kind, split_layout(term.type.layout)[0] in PACKED_LAYOUTS
    return is_packed and definition_of(kind) is not None and kind.startswith(_SUMS_OF_PRODUCTS)
