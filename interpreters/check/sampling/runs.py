"""Run the graphs from their inputs, on values that they are likely to accept.

Indices are in range, and dims of one name have one size. A run gives the shapes on which a part of
a graph is sampled, the values of shape code, and hints as to which terms are equal.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from math import prod
from typing import cast

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ....dialects.analysis.order import reachable
from ....dialects.definitions.registry import types_with
from ....dialects.definitions.traits import Role
from ....dialects.dtypes import ALL_FLOATS
from ....dialects.types import UNKNOWN_DIM, TensorType
from ...arrays import Array, fits, named_generator, numpy_dtype, random_array
from ...kernels import Call
from ...subgraph_ops import slot_picked_by
from ..cones import MAX_SAMPLED_ELEMENTS, apply
from ..terms import Term, is_comparison
from ..trace import Input, Trace
from .bounds import lengths_above_bounds
from .implied_shapes import ImpliedShapes

_Size = Callable[[int, int], int]
"""The size of an unknown dim, from its number among the distinct ones and from its axis."""

_SIZES: Sequence[_Size] = (
    lambda number, axis: (2, 5, 3, 7, 4, 6)[number % 6],
    lambda number, axis: 1,
    lambda number, axis: (3, 2, 5, 4)[number % 4] if number else 3,
    lambda number, axis: 4 if number else 1,
)
_SIZES_BY_AXIS: Sequence[_Size] = (
    lambda number, axis: 2 + axis % 4,
    lambda number, axis: 3,
    lambda number, axis: 32 * (1 + axis % 2) if axis else 2,
    lambda number, axis: 224 if axis else 1,
    lambda number, axis: 256 if axis else 2,
    lambda number, axis: 512 if axis else 1,
)
"""For graphs whose unnamed dims must be equal, or whose images must be large."""
_ENOUGH_RUNS = 3
_MAX_INPUT_ELEMENTS = 2**22


class Run:
    """The values of terms for one choice of inputs. They are computed when asked for."""

    def __init__(self, runs: "Runs", inputs: Mapping[Term, Array], seed: int) -> None:
        self._runs, self._seed = runs, seed
        self._values: dict[Term, Array | None] = dict(inputs)
        self.failures: dict[Term, InterpretationError] = {}

    def value(self, root: Term) -> Array | None:
        """None if it cannot be computed."""
        values, original = self._values, self._runs.original
        pending = [root := original(root)]
        while pending:
            if (term := pending[-1]) in values:
                pending.pop()
            elif term.head[0] == "choice":
                if (needed := original(self.needed_by(term))) in values:
                    values[term] = (
                        None if values[original(term.args[0])] is None else values[needed]
                    )
                else:
                    pending.append(needed)
            elif term.source is None and not self._is_left_to_onnxruntime(term):
                values[term] = self._made_up(term)
            elif missing := [arg for arg in map(original, term.args) if arg not in values]:
                pending += missing
            else:
                values[term] = self._computed(term, [values[original(arg)] for arg in term.args])
        return values[root]

    def needed_by(self, choice: Term) -> Term:
        """The selector of an If or a Case, and once that is known, the result of its branch."""
        selector, *results = choice.args
        if (value := self._values.get(self._runs.original(selector))) is None:
            return selector
        is_if = choice.head[1] in types_with(Role.IF)
        return results[slot_picked_by(value, is_if, len(results))]

    def _made_up(self, term: Term) -> Array | None:
        """For what nothing computes. Made-up sizes and integers could make a run invalid."""
        if (leader := self._runs.find(term)) is not term and leader.source is None:
            return self.value(leader) if self._runs.original(leader) is not term else None
        type = term.type
        if type is None or type.dtype not in ALL_FLOATS or type.size is None:
            return None
        rng = named_generator(self._seed, term.origin)
        return random_array(type, rng) if type.size <= MAX_SAMPLED_ELEMENTS else None

    def _is_left_to_onnxruntime(self, term: Term) -> bool:
        return term.head[0] == "op" and term in self._runs.onnx_calls

    def _by_onnxruntime(self, term: Term, args: Sequence[Array | None]) -> Array | None:
        """It ties the sizes behind such an op to those before it."""
        call, given = self._runs.onnx_calls[term], iter(args)
        if all(arg is not None for arg in args):
            inputs = [next(given) if port.is_set else None for port in call.input_ports]
            with suppress(InterpretationError, ImportError):
                from ...onnx_ops import run_onnx_op

                results = run_onnx_op(call.kind, call.attributes, inputs, len(call.output_types))
                if isinstance(result := results[int(term.head[2])], np.ndarray):
                    return cast(Array, result)
        return self._made_up(term)

    def _computed(self, term: Term, args: Sequence[Array | None]) -> Array | None:
        if term.source is None:
            return self._by_onnxruntime(term, args)
        given = [arg for arg in args if arg is not None]
        if len(given) < len(args):
            return None
        try:
            value = apply(term, given)
            if term.type is not None and not fits(value, term.type):
                raise InterpretationError(f"{term.origin} does not give {term.type}")
        except InterpretationError as error:
            self.failures[term] = error
            return None
        return value


class Runs:
    def __init__(
        self,
        traces: tuple[Trace, Trace],
        given: Mapping[Term, Array],
        find: Callable[[Term], Term] = lambda term: term,
        onnx_calls: Mapping[Term, Call] = {},
    ) -> None:
        self.onnx_calls = onnx_calls
        self._traces, self.given, self.find = traces, given, find
        self._originals: dict[Term, Term] = {}
        self.inputs = {input.term: input for input in traces[0].inputs}
        self.is_started = bool(given)
        self._implied = ImpliedShapes(traces[0])
        self.fruitless_searches = 0
        """How often a long search for shapes, where no run gave any, has led to no verdict."""

    def note_equal(self, first: Term, second: Term) -> None:
        before = self._traces[0].terms
        if first in before and second not in before:
            self._originals.setdefault(second, self.original(first))

    def settle(self, choice: Term) -> Term | None:
        """If shapes make all runs take one branch, its result, which then stands for the choice."""
        selector = choice.args[0]
        if not selector.is_shape_code or len(self.chosen) < 2:
            return None
        if any(run.value(selector) is None for run in self.chosen):
            return None
        if self.untried_test([selector]) is not None:
            return None
        taken, *others = {run.needed_by(choice) for run in self.chosen}
        return None if others else self._originals.setdefault(choice, self.original(taken))

    def untried_test(self, code: Iterable[Term]) -> Term | None:
        """In shape code, a test of a free size against a number, whose outcome no run changes."""
        terms = reachable(code, lambda term: term.args if term.is_shape_code else ())
        tests = (term for term in terms if term.is_shape_code and is_comparison(term))
        return next(filter(self._is_untried, tests), None)

    def _is_untried(self, test: Term) -> bool:
        def values(term: Term) -> list[Array]:
            return [value for run in self.chosen if (value := run.value(term)) is not None]

        if len({bool(each) for value in values(test) for each in (value.any(), value.all())}) > 1:
            return False
        is_free = any(len({value.tobytes() for value in values(arg)}) > 1 for arg in test.args)
        numbers = [value for arg in test.args if arg.is_constant for value in values(arg)]
        # Runs have sizes of 1, and none is below.
        return is_free and any((value > 1).any() for value in numbers)

    def original(self, term: Term) -> Term:
        """For a term of the second graph, the one of the first that is known to equal it."""
        return self._originals.get(term, term)

    def implied_type(self, term: Term) -> TensorType | None:
        """With the dims that it has in any run, also in those that cannot be made here."""
        return self._implied.type_of(self.original(term))

    @cached_property
    def chosen(self) -> list[Run]:
        """Those that the first graph accepts, or else those on which some of it fails."""
        self.is_started = True
        runs: list[Run] = []
        seen: list[object] = []
        lengths = lengths_above_bounds(*self._traces)
        for sizes in (_SIZES, _SIZES_BY_AXIS, self._with_long_dims(lengths)):
            for size in sizes:
                if sizes is _SIZES_BY_AXIS and sum(map(self.is_valid, runs)) >= _ENOUGH_RUNS:
                    break
                shapes = self._shapes(size)
                # With the same shapes, other values matter only if shapes depend on values.
                if seen.count(shapes) < 1 + 2 * self._has_shapes_from_values:
                    seen.append(shapes)
                    runs.append(Run(self, self._values(shapes, len(runs)), len(runs)))
        return [*filter(self.is_valid, runs)] or runs

    def is_valid(self, run: Run) -> bool:
        for term in self._behind_inputs:
            run.value(term)
        return not any(term in self._traces[0].terms for term in run.failures)

    @cached_property
    def _behind_inputs(self) -> list[Term]:
        """The values that may refuse an input. In a training graph, much rests on weights alone."""
        before, found = self._traces[0], {*self.inputs}
        for term in before.terms:
            if not found.isdisjoint(term.args):
                found.add(term)
        return [declared.term for declared in before.declared if declared.term in found]

    @cached_property
    def _has_shapes_from_values(self) -> bool:
        computed = (term for term in self._traces[0].terms if term.source is not None)
        has_static_inputs = all(term.static_shape is not None for term in self.inputs)
        return has_static_inputs and any(term.static_shape is None for term in computed)

    def _with_long_dims(self, lengths: Sequence[int]) -> Iterator[_Size]:
        for length in lengths:
            yield lambda number, axis, length=length: length if axis else 1
            yield lambda number, axis, length=length: 1 if axis else length

    def _shapes(self, size: _Size) -> dict[Term, tuple[int, ...]]:
        sizes: dict[object, int] = {}
        for term, array in self.given.items():
            sizes |= zip(self.inputs[term].named_type.dim_names, array.shape, strict=False)
        shapes: dict[Term, tuple[int, ...]] = {}
        numbers = count()
        for term, input in self.inputs.items():
            dims = input.named_type.dims
            shape: list[int] = []
            for axis, dim in enumerate((UNKNOWN_DIM,) * 2 if dims is None else dims):
                key = (term, axis) if dim == UNKNOWN_DIM else dim
                if not isinstance(key, int) and key not in sizes:
                    sizes[key] = size(next(numbers), axis)
                shape.append(key if isinstance(key, int) else sizes[key])
            limit = MAX_SAMPLED_ELEMENTS if input.type.size else _MAX_INPUT_ELEMENTS
            if term not in self.given and prod(shape) <= limit:
                shapes[term] = tuple(shape)
        return shapes

    def _values(self, shapes: Mapping[Term, tuple[int, ...]], seed: int) -> dict[Term, Array]:
        values = dict(self.given)
        for term, shape in shapes.items():
            with suppress(InterpretationError):
                values[term] = _likely_value(self.inputs[term], shape, seed)
        return values


def _likely_value(input: Input, shape: tuple[int, ...], seed: int) -> Array:
    rng, dtype = named_generator(seed, input.name), numpy_dtype(input.type.dtype)
    if input.index_limit is not None:
        return np.asarray(rng.integers(0, input.index_limit, shape)).astype(dtype)
    if dtype.kind in "iub":  # Most are masks.
        return np.asarray(rng.random(shape) < 0.8).astype(dtype)
    array = random_array(input.type.replace(shape), rng)
    has_ties = seed == 2 and dtype.kind == "f"
    return np.asarray(array.round()) if has_ties else array
