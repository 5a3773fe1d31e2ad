"""Compute two cones on the same random values, several times."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects.attributes import DenseAttr
from ...dialects.definitions import Trait, definition_of
from ...dialects.dtypes import ALL_FLOATS
from ...dialects.layouts import PACKED_LAYOUTS, split_layout
from ...dialects.literals import to_python
from ..arrays import Array, elements_limited_to, fits, to_array
from ..kernels import Call
from .bounds import integer_attributes
from .cones import MAX_SAMPLED_ELEMENTS, Cone
from .findings import Finding
from .outcomes import Outcomes
from .rounding import Rounding, Tolerance
from .runs import Runs
from .samples import EXACT_KINDS, KINDS, Kind, is_all_nan, kind_of, numbers_in, sample
from .shapes import Shapes, shape_choices
from .terms import Term
from .ties import tied_values

_MAX_ROUNDS = 6
_SHAPES_FOR_ALL_KINDS = 2
_CHEAP_ELEMENTS = 2**18
_COSTLY_ELEMENTS = 2**15
_MAX_TIED_ELEMENTS = 2**20
_MAX_WASTED_ELEMENTS = 2**26
_MIN_ROOM, _MAX_GROWTH = 2**20, 2**6
_FEW_TERMS = 24
_MAX_FRUITLESS_SEARCHES = 8

_SUMS_OF_PRODUCTS = ("Conv", "Deconvolution", "MatMul", "BatchMatMul", "FullyConnection")
"""How the types start whose padding is taken to be finite. No pass shares this list."""
_POLYNOMIALS = frozenset({
    "Add", "AddV2", "Adds", "Sub", "Mul", "Muls", "Neg", "BiasAdd", "Conv2D", "Conv3D",
    "DepthwiseConv2D", "MatMul", "MatMulV2", "BatchMatMul", "BatchMatMulV2", "GEMM",
})  # fmt: skip
_LINEAR_IN_FIRST = frozenset({"RealDiv", "Div", "BNInfer", "BNInference", "BatchNorm"})


class _Trial(NamedTuple):
    shapes: Shapes
    number: int | None
    """It picks the kind of values. None for those of the run."""
    of_run: Mapping[Term, Array] = {}
    """The values that the leaders have in a run of the graphs, if the shapes come from one."""


class Trials:
    def __init__(
        self, first: Cone, second: Cone, leaders: Mapping[Term, Term], runs: Runs, is_tied: bool
    ) -> None:
        """`leaders` gives one term for all the leaves that are one value.

        With `is_tied`, the leaves get only shapes that the ops before them can give.
        """
        self._is_tied = is_tied
        self._has_searched_long = False
        self._wasted = 0
        """Elements that were computed for shapes that the first cone refused."""
        self._first, self._second, self._leaders, self._runs = first, second, leaders, runs
        self._numbers: list[list[float]] = [[]]
        """Rounds take turns: all the numbers that the cones hold, and those that only one does."""
        self._rounding = Rounding(first, second)

    def outline(self) -> Hashable | None:
        """The same for trials that compute the same, as those of a network's repeated blocks."""
        if not self._is_static or self._needs_runs():
            return None
        leaders = [*dict.fromkeys(self._leaders.values())]
        seeds = {leader: seed for seed, leader in enumerate(leaders)}
        places = {leaf: seeds[leader] for leaf, leader in self._leaders.items()}
        parts: list[object] = [(each.type, _has_finite_padding(each)) for each in leaders]
        for cone in (self._first, self._second):
            for term, args in cone.computed.items():
                parts.append((term.head, *[places[arg] for arg in args]))
                places[term] = len(parts) - 1
            parts.append(places[cone.root])
            places |= {leaf: seeds[leader] for leaf, leader in self._leaders.items()}
        return tuple(parts)

    def run(self, tolerance: Tolerance | None, on_step: Callable[[], None]) -> Finding | None:
        finding = self._first_finding(tolerance, on_step)
        if self._has_searched_long and finding is not None and not finding.is_certain:
            self._runs.fruitless_searches += 1
        return finding

    def _first_finding(
        self, tolerance: Tolerance | None, on_step: Callable[[], None]
    ) -> Finding | None:
        origin, has_numbers = self._second.root.origin, False
        outcomes = Outcomes(self._first, self._second)
        try:
            for trial in self._plan():
                on_step()
                if (start := self._first_result(trial, outcomes)) is None:
                    continue
                given, ours = start
                theirs = self._second.compute(given, outcomes.note)
                if tolerance is None:
                    how = self._rounding.mismatch(
                        ours, theirs, given, self._is_costly(trial.shapes)
                    )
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
        if (term := outcomes.one_sided()) is not None and not self._is_all_given:
            text = f"only one graph has {term.origin}, and no sample changes its outcome"
            return Finding(False, text)
        return None

    @property
    def _is_all_given(self) -> bool:
        return bool(self._runs.given) and self._runs.given.keys() >= {*self._leaders.values()}

    def _first_result(
        self, trial: _Trial, outcomes: Outcomes
    ) -> tuple[dict[Term, Array], Array] | None:
        """Integers may be indices or sizes. If the first cone refuses some, it gets tame ones."""
        given = self._values(trial)
        integers = [leaf for leaf, value in given.items() if value.dtype.kind in "iub"]
        tame = trial._replace(number=None if trial.of_run else KINDS.index(Kind.NEAR_ZERO))
        is_wild = integers and trial.number != tame.number
        try:
            with elements_limited_to(self._room_for(given) if is_wild else MAX_SAMPLED_ELEMENTS):
                return given, self._first.compute(given, outcomes.note)
        except InterpretationError:
            if trial.number == tame.number or not (integers or trial.of_run):
                raise
        values = self._values(tame)
        given |= {leaf: values[leaf] for leaf in integers}
        with suppress(InterpretationError):
            return given, self._first.compute(given, outcomes.note)
        return None

    def _room_for(self, given: Mapping[Term, Array]) -> int:
        """A sampled integer may be a size, as in a Fill. It must not fill the memory."""
        static = (term.type.size or 0 for term in self._first.computed if term.type)
        largest = max([*static, *(value.size for value in given.values())])
        return max(_MIN_ROOM, _MAX_GROWTH * largest)

    def _plan(self) -> Iterator[_Trial]:
        """Every choice of shapes and every kind of values, and more rounds where they are cheap."""
        if not self._leaders:
            yield _Trial({}, 0)
            return
        ours, theirs = (numbers_in(_literals(cone)) for cone in (self._first, self._second))
        numbers, changed = [*dict.fromkeys(ours + theirs)], set(ours) ^ set(theirs)
        self._numbers = [numbers, [number for number in numbers if number in changed] or numbers]
        starts = self._of_runs() if self._needs_runs() else []
        bounds = changed | (_integers(self._first) ^ _integers(self._second))
        type_of = self._runs.implied_type
        is_large = self._has_many_terms or len(self._first.leaves) > _FEW_TERMS
        if is_large and not starts and not self._is_static:
            if self._runs.fruitless_searches >= _MAX_FRUITLESS_SEARCHES:
                raise InterpretationError("too many searches for shapes have failed")
            self._has_searched_long = True
        if self._is_tied:
            starts = [] if starts else self._tied(bounds)
            if not starts:
                raise InterpretationError("its operands have no shapes but those that were tried")
        elif not starts:
            choices = shape_choices(self._first, self._leaders, type_of, self._accepts, bounds)
            starts = [_Trial(shapes, None) for shapes in choices]
            if not self._is_static and not self._accepts(choices[0]):
                starts = self._of_runs() or starts
        yield from (start for start in starts if start.of_run)
        if self._is_all_given:
            return
        if starts[0].of_run:
            # The runs have shown the shapes. Values are tried on two of them, or on the least.
            least = min(starts, key=lambda start: _elements(start.shapes))
            is_large = self._is_costly(starts[0].shapes)
            starts = [least] if is_large or len(starts) == 1 else [starts[0], least]
        # Huge values overflow by chance wherever products are regrouped.
        is_narrowed = _widest_float(self._second) < _widest_float(self._first)
        kinds = [place for place, kind in enumerate(KINDS) if is_narrowed or kind is not Kind.HUGE]
        if self._is_costly(starts[0].shapes) and self._is_polynomial:
            kinds = map(KINDS.index, (Kind.NEAR_ZERO, Kind.ZEROS, Kind.NOT_FINITE))
            yield from (starts[0]._replace(number=kind) for kind in kinds)
            yield from (start._replace(number=0) for start in starts[1:])
            return
        largest = max(prod(shape) for start in starts for shape in start.shapes.values())
        if self._has_many_terms or starts[0].of_run:
            largest = (largest + self._weights) * len(self._first.computed) * len(KINDS)
        rounds = min(_MAX_ROUNDS, _CHEAP_ELEMENTS // (len(KINDS) * max(largest, 1)))
        rounds = max(rounds, min(len(starts), _SHAPES_FOR_ALL_KINDS))
        for round in range(rounds):
            for kind in kinds:
                yield starts[round % len(starts)]._replace(number=round * len(KINDS) + kind)
        yield from (start._replace(number=0) for start in starts[rounds:])

    @cached_property
    def _is_static(self) -> bool:
        return all(leaf.type and leaf.type.size is not None for leaf in self._leaders.values())

    @cached_property
    def _has_many_terms(self) -> bool:
        return sum(not term.is_constant for term in self._first.computed) > _FEW_TERMS

    def _needs_runs(self) -> bool:
        """Whether the leaves may be tied to each other in ways that only the whole graph shows."""
        leaders, inputs = self._leaders.values(), self._runs.inputs
        if self._runs.given or any(leader.is_shape_code for leader in leaders):
            return True
        if any(leader in inputs and inputs[leader].index_limit for leader in leaders):
            return True
        has_inner = any(leader.source is not None for leader in leaders)
        if self._is_static:
            return any(_is_inner_integer(leader) for leader in leaders)
        return has_inner or self._has_many_terms

    def _of_runs(self) -> list[_Trial]:
        found: list[_Trial] = []
        for run in self._runs.chosen:
            values = {leader: run.value(leader) for leader in self._leaders.values()}
            known = {leader: value for leader, value in values.items() if value is not None}
            if len(known) == len(values) and run.value(self._first.root) is not None:
                found.append(_Trial({t: value.shape for t, value in known.items()}, None, known))
        return found

    def _tied(self, bounds: set[float]) -> list[_Trial]:
        leaders = {leader: self._runs.original(leader) for leader in self._leaders.values()}
        found: dict[object, _Trial] = {}
        for values in tied_values(
            [*leaders.values(), self._first.root], self._runs.implied_type, bounds
        ):
            known = {leader: values[original] for leader, original in leaders.items()}
            shapes = {leader: value.shape for leader, value in known.items()}
            code = [value.tobytes() for leader, value in known.items() if leader.is_shape_code]
            found.setdefault((*shapes.values(), *code), _Trial(shapes, 0, known))
        return [each for each in found.values() if _elements(each.shapes) <= _MAX_TIED_ELEMENTS]

    @cached_property
    def _read_for_shapes(self) -> set[Term]:
        """The leaders whose elements matter to neither cone."""
        read: set[Term] = set()
        for cone in (self._first, self._second):
            users = (args for term, args in cone.computed.items() if not term.is_shape_code)
            read.update([cone.root], *users)
        return {*self._leaders.values()} - {self._leaders.get(term) for term in read}

    @cached_property
    def _weights(self) -> int:
        literals = (term.source for term in self._first.computed)
        return sum(each.type.size or 0 for each in literals if isinstance(each, DenseAttr))

    def _is_costly(self, shapes: Shapes) -> bool:
        return _elements(shapes) + self._weights > _COSTLY_ELEMENTS

    @cached_property
    def _is_polynomial(self) -> bool:
        """Such cones do the same for all finite values, so that any will show a difference."""
        terms = (*self._first.computed, *self._second.computed)
        return all(map(_is_polynomial, terms))

    def _accepts(self, shapes: Shapes) -> bool:
        type = self._first.root.type
        with suppress(InterpretationError):
            result = self._first.compute(self._values(_Trial(shapes, 0)))
            if type is None or fits(result, type):
                return True
        static = (term.type.size or 0 for term in self._first.computed if term.type)
        self._wasted += _elements(shapes) + sum(static)
        if self._wasted > _MAX_WASTED_ELEMENTS:
            raise InterpretationError("no shapes were found that its operands can have")
        return False

    def _values(self, trial: _Trial) -> dict[Term, Array]:
        values: dict[Term, Array] = {}
        for seed, (leader, shape) in enumerate(trial.shapes.items()):
            if leader in self._runs.given:
                values[leader] = self._runs.given[leader]
            elif trial.number is None or (leader.is_shape_code and trial.of_run):
                values[leader] = trial.of_run[leader]
            elif leader in self._read_for_shapes and not leader.is_shape_code:
                values[leader] = np.broadcast_to(self._sample(leader, (), seed, 0), shape)
            else:
                values[leader] = self._sample(leader, shape, seed, trial.number)
        return {leaf: values[leader] for leaf, leader in self._leaders.items()}

    def _sample(self, leader: Term, shape: tuple[int, ...], seed: int, number: int) -> Array:
        if leader.type is None:
            raise InterpretationError("a value has no type")
        if prod(shape) > MAX_SAMPLED_ELEMENTS:
            raise InterpretationError(f"{leader.origin} is too large to sample")
        numbers = self._numbers[number // len(KINDS) % len(self._numbers)]
        if kind_of(number) is Kind.NOT_FINITE and _has_finite_padding(leader):
            number -= number % len(KINDS)
        with np.errstate(all="ignore"):
            return sample(leader.type.replace(shape), seed, number, numbers)

    def _other_values(self, how: str) -> str:
        """Numbers are quoted only if the graphs give them, on inputs that a user could feed."""
        one, other = self._first.root.origin, self._second.root.origin
        both = f"{one} gives" if one == other else f"{one} before and {other} after give"
        for leader in self._leaders.values():
            if leader.head[0] not in ("input", "variable"):
                return f"{both} other values, for some values of {leader.origin}"
        return f"{both} other values: {how}"


def _elements(shapes: Shapes) -> int:
    return sum(map(prod, shapes.values()))


def _widest_float(cone: Cone) -> int:
    types = (term.type for term in (*cone.leaves, *cone.computed) if not term.is_constant)
    return max((t.dtype.bits or 0 for t in types if t and t.dtype in ALL_FLOATS), default=0)


def _is_inner_integer(term: Term) -> bool:
    is_integer = term.type is not None and term.type.dtype.spelling in ("i32", "i64")
    return is_integer and term.source is not None


def _is_polynomial(term: Term) -> bool:
    call = term.source
    if not isinstance(call, Call) or term.is_shape_code:
        return True
    if call.fit is None or call.output_types[0].dtype is not call.input_types[0].dtype:
        return False
    has_fixed_rest = all(arg.is_shape_code for arg in term.args[1:])
    if call.kind in _LINEAR_IN_FIRST:
        return has_fixed_rest and not call.fit.attributes.get("is_training")
    return call.kind in _POLYNOMIALS or Trait.MOVES_DATA in call.fit.definition.traits


def _has_finite_padding(term: Term) -> bool:
    if term.head[0] != "op" or term.type is None:
        return False
    kind, is_packed = term.head[1].kind, split_layout(term.type.layout)[0] in PACKED_LAYOUTS
    return is_packed and definition_of(kind) is not None and kind.startswith(_SUMS_OF_PRODUCTS)


def _integers(cone: Cone) -> set[int]:
    calls = (term.source for term in cone.computed if isinstance(term.source, Call))
    return {number for call in calls for number in integer_attributes(call)}


def _literals(cone: Cone) -> Iterator[Array]:
    """The constants, and the attributes that are numbers."""
    for term in cone.computed:
        if isinstance(term.source, DenseAttr):
            yield to_array(term.source)
        elif isinstance(term.source, Call):
            values = map(to_python, term.source.attributes.values())
            yield from (np.array([value]) for value in values if isinstance(value, float))
