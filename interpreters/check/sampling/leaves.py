"""The values that the leaves of two cones get in a trial."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ....dialects.attributes import DenseAttr
from ....dialects.definitions import definition_of
from ....dialects.layouts import PACKED_LAYOUTS, split_layout
from ....dialects.literals import to_python
from ...arrays import Array, to_array
from ...kernels import Call
from ..cones import MAX_SAMPLED_ELEMENTS, Cone
from ..terms import Term
from .runs import Runs
from .samples import KINDS, Kind, kind_of, numbers_in, sample
from .shape_search import Shapes

_SUMS_OF_PRODUCTS = ("Conv", "Deconvolution", "MatMul", "BatchMatMul", "FullyConnection")
"""How the types start whose padding is taken to be finite. No pass shares this list."""


class Trial(NamedTuple):
    shapes: Shapes
    number: int | None
    """It picks the kind of values. None for those of the run."""
    of_run: Mapping[Term, Array] = {}
    """The values that the leaders have in a run of the graphs, if the shapes come from one."""


class Leaves:
    def __init__(self, first: Cone, second: Cone, leaders: Mapping[Term, Term], runs: Runs) -> None:
        """`leaders` gives one term for all the leaves that are one value."""
        self.first, self.second, self.leaders, self.runs = first, second, leaders, runs

    @property
    def are_all_given(self) -> bool:
        return bool(self.runs.given) and self.runs.given.keys() >= {*self.leaders.values()}

    @cached_property
    def changed_numbers(self) -> set[float]:
        """Those that only one of the cones holds."""
        ours, theirs = self._numbers_of_each
        return set(ours) ^ set(theirs)

    @cached_property
    def _numbers_of_each(self) -> list[list[float]]:
        return [numbers_in(_literals(cone)) for cone in (self.first, self.second)]

    @cached_property
    def _numbers(self) -> list[list[float]]:
        """Rounds take turns: all the numbers that the cones hold, and the changed ones."""
        ours, theirs = self._numbers_of_each
        numbers = [*dict.fromkeys(ours + theirs)]
        return [numbers, [each for each in numbers if each in self.changed_numbers] or numbers]

    def values(self, trial: Trial) -> dict[Term, Array]:
        values: dict[Term, Array] = {}
        for seed, (leader, shape) in enumerate(trial.shapes.items()):
            if leader in self.runs.given:
                values[leader] = self.runs.given[leader]
            elif trial.number is None or (leader.is_shape_code and trial.of_run):
                values[leader] = trial.of_run[leader]
            elif leader in self._read_for_shapes and not leader.is_shape_code:
                values[leader] = np.broadcast_to(self._sample(leader, (), seed, 0), shape)
            else:
                values[leader] = self._sample(leader, shape, seed, trial.number)
        return {leaf: values[leader] for leaf, leader in self.leaders.items()}

    @cached_property
    def _read_for_shapes(self) -> set[Term]:
        """The leaders whose elements matter to neither cone."""
        read: set[Term] = set()
        for cone in (self.first, self.second):
            users = (args for term, args in cone.computed.items() if not term.is_shape_code)
            read.update([cone.root], *users)
        return {*self.leaders.values()} - {self.leaders.get(term) for term in read}

    def _sample(self, leader: Term, shape: tuple[int, ...], seed: int, number: int) -> Array:
        if leader.type is None:
            raise InterpretationError("a value has no type")
        if prod(shape) > MAX_SAMPLED_ELEMENTS:
            raise InterpretationError(f"{leader.origin} is too large to sample")
        numbers = self._numbers[number // len(KINDS) % len(self._numbers)]
        if kind_of(number) is Kind.NOT_FINITE and has_finite_padding(leader):
            number -= number % len(KINDS)
        with np.errstate(all="ignore"):
            return sample(leader.type.replace(shape), seed, number, numbers)


def has_finite_padding(term: Term) -> bool:
    if term.head[0] != "op" or term.type is None:
        return False
    kind, is_packed = term.head[1].kind, split_layout(term.type.layout)[0] in PACKED_LAYOUTS
    return is_packed and definition_of(kind) is not None and kind.startswith(_SUMS_OF_PRODUCTS)


def _literals(cone: Cone) -> Iterator[Array]:
    """The constants, and the attributes that are numbers."""
    for term in cone.computed:
        if isinstance(term.source, DenseAttr):
            yield to_array(term.source)
        elif isinstance(term.source, Call):
            values = map(to_python, term.source.attributes.values())
            yield from (np.array([value]) for value in values if isinstance(value, float))
