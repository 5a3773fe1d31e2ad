"""Run a graph as it is, and as if some nodes were narrowed: they compute in f32, and round."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ...dialects.analysis.interface import end_nodes, outputs_of
from ...dialects.analysis.order import reachable
from ...dialects.dtypes import ALL_FLOATS, DType
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ...dialects.ops.attention import HIDDEN, HIDING
from ...interpreters import RunError, Session
from ...interpreters.runtime.arrays import Array, numpy_dtype, relative_error
from ...interpreters.runtime.instrumentation import Compute, Intercept, RunInstrumentation
from .candidates import Candidate, is_f32
from .flows import peak_of
from .masks import Masks, reads_scores

_PROBED, _PROBED_OF_RESULTS = 2**12, 2**20
"""How many elements of a value are kept for comparing."""
_SPARE_TURNS = 1000
"""With rounding, a node may run twice as often as without, and this many times more."""


class _Probe(NamedTuple):
    shape: tuple[int, ...]
    not_finite: int
    elements: Array


@lru_cache(maxsize=64)
def _places(size: int, count: int) -> Array:
    return np.random.default_rng(0).integers(size, size=count)


def rounded(array: Array, dtype: DType) -> Array:
    with np.errstate(over="ignore"):
        return array.astype(numpy_dtype(dtype))


class _Hooks(RunInstrumentation):
    def __init__(self, run_node: Intercept, note_input: Callable[[Tensor, Array], None]) -> None:
        self._run_node, self._note_input = run_node, note_input

    def start(self, given: Mapping[Tensor, Array]) -> None:
        for value, array in given.items():
            self._note_input(value, array)

    def run_node(self, node: NodeOp, inputs: Sequence[Any], compute: Compute) -> Sequence[Any]:
        return self._run_node(node, inputs, compute)


class Runs:
    """Making one runs the graph in f32. That fails if the values whose sizes the graph leaves open
    have more than `budget` elements in all."""

    def __init__(
        self,
        graph: GraphOp,
        masks: Masks,
        dtype: DType,
        seed: int,
        inputs: Mapping[str, Array],
        budget: float,
    ) -> None:
        self._graph, self._inputs, self._masks = graph, inputs, masks
        self._dtype, self._seed, self._budget = dtype, seed, budget
        self._switches = set(masks.switches())
        self.results = _results_of(graph)
        self.sizes: dict[Tensor, int] = {}
        self.peaks: dict[Tensor, float] = {}
        """Of each f32 value, without what a mask hides."""
        self.false_switches: list[Tensor] = []
        self._exact: dict[Tensor, _Probe] = {}
        self.turns = Counter[NodeOp]()
        """How often each node has run."""
        self._run(_Hooks(self._run_exactly, self._note))

    def _run(self, hooks: _Hooks) -> None:
        graph, module = self._graph, cast(ModuleOp, self._graph.get_toplevel_object())
        session = Session(module, graph=graph, input_seed=self._seed, instrumentation=hooks)
        ends = [*graph.net_outputs(), *map(producer, graph.returned)] or end_nodes(graph)
        session.run(self._inputs, [], [node.node_name for node in ends])

    def _run_exactly(self, node: NodeOp, inputs: Sequence[Any], compute: Compute) -> Sequence[Any]:
        outputs = compute(inputs)
        self.turns[node] += 1
        for value, array in zip(node.outputs, outputs, strict=True):
            self._note(value, array)
        return outputs

    def _probe(self, value: Tensor, array: Array) -> _Probe:
        count = _PROBED_OF_RESULTS if value in self.results else _PROBED
        elements = array.flat[_places(array.size, count)] if array.size > count else array.flatten()
        if value in self._masks.values:
            elements = np.where(np.abs(elements) < -HIDDEN, elements, 0)
        return _Probe(array.shape, int(np.count_nonzero(~np.isfinite(array))), elements)

    def _note(self, value: Tensor, given: object) -> None:
        if value.type.dtype not in ALL_FLOATS or not isinstance(given, np.ndarray):
            return
        array = cast(Array, given)
        self.sizes[value] = array.size
        self._budget -= array.size if value.type.size is None else 0
        if self._budget < 0:
            raise RunError(f"{producer(value).describe()}: the run grows too large")
        if producer(value).inputs:
            self._exact[value] = self._probe(value, array)
        if value in self._switches and not np.isin(array, (-1, 0, 1)).all():
            self.false_switches.append(value)
        if value in self._masks.values:
            is_read = any(reads_scores(*use) for use in consumers(value))
            array = array[(array if is_read else -np.abs(array)) > HIDDEN]
        if is_f32(value):
            self.peaks[value] = max(peak_of(array), self.peaks.get(value, 0.0))

    def errors(
        self, narrowed: Mapping[NodeOp, Candidate], weights: Mapping[Tensor, Array]
    ) -> dict[Tensor, float]:
        """The relative error of each value. `weights` are constants that are rounded already."""
        errors = dict.fromkeys(self._exact, np.inf)
        turns = Counter[NodeOp]()
        short = {y for candidate in narrowed.values() for y in candidate.results}

        def as_short(value: Tensor, array: Array) -> Array:
            result = weights[value] if value in weights else rounded(array, self._dtype)
            if value in self._masks.values:  # Clamping shows only in rows that are all hidden.
                return np.where(np.abs(array) < -HIDDEN, result.astype(np.float32), array)
            return result.astype(np.float32)

        def run_node(node: NodeOp, inputs: Sequence[Any], compute: Compute) -> Sequence[Any]:
            turns[node] += 1
            if turns[node] > 2 * self.turns[node] + _SPARE_TURNS:
                raise RunError(f"{node.describe()}: its loop goes on")
            data, candidate = list(inputs), narrowed.get(node)
            if candidate and (candidate.rounds or not candidate.results):
                for i in (i for i in candidate.operands if node.inputs[i] not in short):
                    data[i] = as_short(node.inputs[i], data[i])
            pairs = zip(node.outputs, compute(data), strict=True)
            results = {y: as_short(y, array) if y in short else array for y, array in pairs}
            for y, array in results.items():
                if y in self._exact and isinstance(array, np.ndarray):
                    own, exact = self._probe(y, cast(Array, array)), self._exact[y]
                    is_alike = (own.shape, own.not_finite) == (exact.shape, exact.not_finite)
                    measure = _result_error if y in self.results else relative_error
                    errors[y] = measure(own.elements, exact.elements) if is_alike else np.inf
            return [*results.values()]

        try:
            self._run(_Hooks(run_node, lambda value, array: None))
        except RunError:
            return errors | dict.fromkeys(self.results, np.inf)
        return errors


def _result_error(actual: Array, exact: Array) -> float:
    """One bad box among a hundred counts too, as a share of the largest element."""
    is_usual = np.abs(exact) < HIDING
    largest = np.abs(exact).max(initial=0, where=is_usual)
    worst = np.abs(actual[is_usual] - exact[is_usual]).max(initial=0)
    return max(relative_error(actual, exact), float(worst / largest) if largest else 0)


def _results_of(graph: GraphOp) -> Collection[Tensor]:
    """The floats that leave a graph or are written. Others, such as a class, may tip over on the
    smallest error, so the floats that they come from stand for them."""
    written = (x for node in graph.nodes() if node.written_operands() for x in node.inputs)
    values = reachable(
        [*(output.value for output in outputs_of(graph)), *written],
        lambda y: () if y.type.dtype in ALL_FLOATS else producer(y).inputs,
    )
    return {value: None for value in values if value.type.dtype in ALL_FLOATS}
