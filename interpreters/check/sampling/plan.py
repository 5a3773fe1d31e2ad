"""Which shapes, and which kinds of values, two cones are tried on."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from math import prod

from xdsl.utils.exceptions import InterpretationError

from ....dialects.attributes import DenseAttr
from ....dialects.definitions import Trait
from ....dialects.dtypes import ALL_FLOATS, DType
from ...arrays import fits
from ...kernels import Call
from ..cones import Cone
from ..terms import Term, has_trait
from .bounds import integer_attributes
from .joint_shapes import values_of_joint_shapes
from .leaves import Leaves, Trial
from .samples import KINDS, Kind
from .shape_search import Shapes, shape_choices

_MAX_ROUNDS = 6
_SHAPES_FOR_ALL_KINDS = 2
_CHEAP_ELEMENTS = 2**18
_COSTLY_ELEMENTS = 2**15
_MAX_JOINT_ELEMENTS = 2**20
_MAX_WASTED_ELEMENTS = 2**26
_FEW_TERMS = 24
_MAX_FRUITLESS_SEARCHES = 8

_POLYNOMIALS = frozenset({
    "Add", "AddV2", "Adds", "Sub", "Mul", "Muls", "Neg", "BiasAdd", "Conv2D", "Conv3D",
    "DepthwiseConv2D", "MatMul", "MatMulV2", "BatchMatMul", "BatchMatMulV2", "GEMM",
})  # fmt: skip
_LINEAR_IN_FIRST = frozenset({"RealDiv", "Div", "BNInfer", "BNInference", "BatchNorm"})


class Plan:
    def __init__(self, leaves: Leaves, with_joint_shapes: bool) -> None:
        """With `with_joint_shapes`, leaves get only shapes that the ops before them can give."""
        self._leaves, self._is_tied = leaves, with_joint_shapes
        self._first, self._second = leaves.first, leaves.second
        self._leaders, self._runs = leaves.leaders, leaves.runs
        self.has_searched_long = False
        self._wasted = 0
        """Elements that were computed for shapes that the first cone refused."""

    def trials(self) -> Iterator[Trial]:
        if not self._leaders:
            yield Trial({}, 0)
            return
        starts = self._starts()
        yield from (start for start in starts if start.of_run)
        if not self._leaves.are_all_given:
            yield from self._with_values(starts)

    @property
    def rests_on_cones_alone(self) -> bool:
        """Whether the rest of the graphs has no part in the trials."""
        return self._is_static and not self._needs_runs()

    def _starts(self) -> list[Trial]:
        """A trial for each choice of shapes."""
        starts = self._of_runs() if self._needs_runs() else []
        bounds = self._leaves.changed_numbers | (_integers(self._first) ^ _integers(self._second))
        is_large = self._has_many_terms or len(self._first.leaves) > _FEW_TERMS
        if is_large and not starts and not self._is_static:
            if self._runs.fruitless_searches >= _MAX_FRUITLESS_SEARCHES:
                raise InterpretationError("too many searches for shapes have failed")
            self.has_searched_long = True
        if self._is_tied:
            starts = [] if starts else self._of_joint_shapes(bounds)
            if not starts:
                raise InterpretationError("its operands have no shapes but those that were tried")
        elif not starts:
            choices = shape_choices(
                self._first, self._leaders, self._runs.implied_type, self._accepts, bounds
            )
            starts = [Trial(shapes, None) for shapes in choices]
            if not self._is_static and not self._accepts(choices[0]):
                starts = self._of_runs() or starts
        return starts

    def _with_values(self, starts: list[Trial]) -> Iterator[Trial]:
        """Every kind of values, and more rounds of them where they are cheap."""
        if starts[0].of_run:
            # The runs have shown the shapes. Values are tried on two of them, or on the least.
            least = min(starts, key=lambda start: _elements(start.shapes))
            is_large = self.is_costly(starts[0].shapes)
            starts = [least] if is_large or len(starts) == 1 else [starts[0], least]
        # Huge values overflow by chance wherever products are regrouped.
        is_narrowed = _widest_float(self._second) < _widest_float(self._first)
        kinds = [place for place, kind in enumerate(KINDS) if is_narrowed or kind is not Kind.HUGE]
        if self.is_costly(starts[0].shapes) and self._is_polynomial:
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
        return all(leaf.static_shape is not None for leaf in self._leaders.values())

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

    def _of_runs(self) -> list[Trial]:
        found: list[Trial] = []
        for run in self._runs.chosen:
            values = {leader: run.value(leader) for leader in self._leaders.values()}
            known = {leader: value for leader, value in values.items() if value is not None}
            if len(known) == len(values) and run.value(self._first.root) is not None:
                found.append(Trial({t: value.shape for t, value in known.items()}, None, known))
        return found

    def _of_joint_shapes(self, bounds: set[float]) -> list[Trial]:
        leaders = {leader: self._runs.original(leader) for leader in self._leaders.values()}
        found: dict[object, Trial] = {}
        for values in values_of_joint_shapes(
            [*leaders.values(), self._first.root], self._runs.implied_type, bounds
        ):
            known = {leader: values[original] for leader, original in leaders.items()}
            shapes = {leader: value.shape for leader, value in known.items()}
            code = [value.tobytes() for leader, value in known.items() if leader.is_shape_code]
            found.setdefault((*shapes.values(), *code), Trial(shapes, 0, known))
        return [each for each in found.values() if _elements(each.shapes) <= _MAX_JOINT_ELEMENTS]

    @cached_property
    def _weights(self) -> int:
        literals = (term.source for term in self._first.computed)
        return sum(each.type.size or 0 for each in literals if isinstance(each, DenseAttr))

    def is_costly(self, shapes: Shapes) -> bool:
        return _elements(shapes) + self._weights > _COSTLY_ELEMENTS

    @cached_property
    def _is_polynomial(self) -> bool:
        """Such cones do the same for all finite values, so that any will show a difference."""
        terms = (*self._first.computed, *self._second.computed)
        return all(map(_is_polynomial, terms))

    def _accepts(self, shapes: Shapes) -> bool:
        type = self._first.root.type
        with suppress(InterpretationError):
            result = self._first.compute(self._leaves.values(Trial(shapes, 0)))
            if type is None or fits(result, type):
                return True
        static = (term.type.size or 0 for term in self._first.computed if term.type)
        self._wasted += _elements(shapes) + sum(static)
        if self._wasted > _MAX_WASTED_ELEMENTS:
            raise InterpretationError("no shapes were found that its operands can have")
        return False


def _elements(shapes: Shapes) -> int:
    return sum(map(prod, shapes.values()))


def _widest_float(cone: Cone) -> int:
    types = (term.type for term in (*cone.leaves, *cone.computed) if not term.is_constant)
    return max((t.dtype.bits or 0 for t in types if t and t.dtype in ALL_FLOATS), default=0)


def _is_inner_integer(term: Term) -> bool:
    is_integer = term.type is not None and term.type.dtype in (DType.INT32, DType.INT64)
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
    return call.kind in _POLYNOMIALS or has_trait(term, Trait.MOVES_DATA)


def _integers(cone: Cone) -> set[int]:
    calls = (term.source for term in cone.computed if isinstance(term.source, Call))
    return {number for call in calls for number in integer_attributes(call)}
