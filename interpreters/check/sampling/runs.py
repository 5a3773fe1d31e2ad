"""Runs of both graphs on the same inputs, at several sizes.

They give the shapes on which a changed part is sampled, the values of shape code, and hints as to
which terms are equal.
"""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from math import inf

from xdsl.utils.exceptions import DiagnosticException

from ....dialects.analysis.interface import DEFAULT_VALUE, value_name
from ....dialects.definitions.traits import BRANCHES, VARIABLES, Role
from ....dialects.ir.attributes import DenseAttr
from ....dialects.ir.layouts import Shape
from ....dialects.ir.node import Tensor, producer
from ....dialects.ir.types import TensorType
from ...runtime.arrays import (
    Array,
    as_type,
    elements_limited_to,
    to_array,
)
from ...runtime.dataflow import Plan
from ...runtime.random_inputs import likely_value
from ...runtime.sizes import FreeDims, InputDims, Sizes
from ..comparing.narrowing import narrows
from ..terms import Term
from ..trace import Trace
from .runner import NODE_WORK, Runner, Seen
from .samples import Kind

_ENOUGH_WORK = 2**14 * NODE_WORK
"""Two runs are always made, and more while they have taken less than this."""
_MAX_SEARCH_WORK = 4 * _ENOUGH_WORK
_MAX_LONG_WORK = 2 * _ENOUGH_WORK
_MAX_LENGTH, _MAX_LONG_ELEMENTS = 2**20, 2**25
_MAX_STATE = 2**26
"""In elements. A graph that holds more is not run whole, and its declared shapes must do."""


@dataclass(eq=False)
class Run:
    before: Mapping[Term, Seen]
    after: Mapping[Term, Seen]
    is_valid: bool
    """Whether every node of the first graph that has a kernel took its inputs."""


def _state_of(trace: Trace) -> int:
    """What a run cannot let go of: its variables, and what it pushes on stacks."""
    holders = (n for n in trace.graph.nodes() if n.role in VARIABLES or n.kind == "StackPush")
    return sum(value.type.size or 0 for node in holders for value in node.outputs)


class Runs:
    def __init__(
        self, traces: tuple[Trace, Trace], given: Mapping[str, Array], on_step: Callable[[], None]
    ) -> None:
        self._traces, self._given, self._on_step = traces, given, on_step
        self.rounded = traces[1].rounded
        self._inputs = {each.name: each for each in traces[0].inputs}
        self.given = {self._inputs[n].term: x for n, x in given.items() if n in self._inputs}
        named = [
            InputDims(each.name, each.named_type, each.hints, each.limits)
            for each in traces[0].inputs
        ]
        self._dims = FreeDims(named, {name: x.shape for name, x in given.items()})
        self._plans: dict[object, Plan] = {}
        self._long: dict[int, list[Run]] = {}
        self.telling: list[Run] = []
        """Long runs that have shown a difference."""
        self.telling_kinds: set[Kind | None] = set()
        self.stressed: dict[Hashable, bool] = {}
        """The patterns of slices that have passed all their trials, and whether bit for bit."""
        self._valid: Sizes | None = None
        self._work = self._count = 0

    @cached_property
    def usual(self) -> list[Run]:
        """At small sizes. If the first graph takes none, what fails in it is made up."""
        if _state_of(self._traces[0]) > _MAX_STATE:
            return []
        if (found := self._dims.first_valid(self._search)) is None:
            return [run for sizes in self._dims.fallbacks() for run in self._made(sizes, False)]
        self._valid, runs = found
        self._work = 0
        for sizes in self._dims.variations(self._valid):
            if self._count > 1 and self._work > _ENOUGH_WORK:
                break
            runs += self._new(sizes)
        for _ in range(self._count, 3) if self._values_decide else ():
            runs += self._made(self._valid) if self._work < _ENOUGH_WORK else []
        return runs

    def at_length(self, length: int) -> list[Run]:
        """Those in which some unknown dims have this size."""
        if length not in self._long:
            self._long[length] = runs = list[Run]()
            choices = self._dims.with_length(self._valid, length) if self._valid else ()
            with elements_limited_to(_MAX_LONG_ELEMENTS):
                for ways in choices if length <= _MAX_LENGTH else ():
                    runs += next(
                        (made for sizes in ways if (made := self._new(sizes))), list[Run]()
                    )
        return self._long[length]

    def rules_out(self, length: int) -> bool:
        return self._dims.rules_out(length)

    def _search(self, sizes: Sizes) -> list[Run]:
        return self._made(sizes) if self._work < _MAX_SEARCH_WORK else []

    def _new(self, sizes: Sizes) -> list[Run]:
        return self._dims.try_once(sizes, self._made) or []

    def _made(self, sizes: Sizes, is_strict: bool = True) -> list[Run]:
        """A run, and once more with the last values of its loops. Empty if it is not valid."""
        self._on_step()
        shapes: dict[str, Shape] = {}
        made_up = partial(self._made_up, sizes, shapes)
        before = Runner(self._traces[0], made_up, self._count, is_strict, self._plans)
        try:
            before.run(_MAX_LONG_WORK if self._long else inf)
        except DiagnosticException:
            return []
        finally:
            self._work += before.work
        after = Runner(self._traces[1], made_up, self._count, False, self._plans)
        with suppress(DiagnosticException):
            after.run()
        self._count += 1
        views = [(before.first, after.first)]
        if before.last:
            views.append((before.first | before.last, after.first | after.last))
        return [Run(*view, before.is_valid) for view in views]

    @cached_property
    def _values_decide(self) -> bool:
        """Whether other values may give other shapes, or take other branches."""
        trace = self._traces[0]
        has_branches = any(node.role in (*BRANCHES, Role.SWITCH) for node in trace.sites)
        has_static_inputs = all(each.type.size is not None for each in trace.inputs)
        is_static = all(each.type.size is not None for each in trace.declared)
        return has_branches or (has_static_inputs and not is_static)

    @cached_property
    def _claims(self) -> dict[str, TensorType]:
        return {value_name(v): v.type for node in self._traces[1].sites for v in node.outputs}

    def _made_up(
        self, sizes: Sizes, shapes: dict[str, Shape], value: Tensor, type: TensorType
    ) -> Array:
        """Both graphs get one shape. Nothing can contradict what the second one declares here."""
        node = producer(value)
        name, default = value_name(value), node.attributes.get(DEFAULT_VALUE)
        input = self._inputs.get(node.node_name) if node.role is Role.INPUT else None
        if input is not None and input.name in self._given:
            return self._given[input.name]
        if input is not None and isinstance(default, DenseAttr) and not default.is_stripped:
            return as_type(to_array(default), type)
        if input is None and narrows(type.data, (claim := self._claims.get(name, type)).data):
            type = claim
        if name not in shapes or type.size is not None:
            shapes[name] = self._dims.shape(input.name if input else name, type, sizes)
        return likely_value(name, type, shapes[name], input and input.index_limit, self._count)
