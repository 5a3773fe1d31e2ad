"""Run a whole graph with the interpreter, and note what each of its terms holds.

What cannot run, as a queue or a vendor's op, gets random results of its declared types.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from math import inf
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ....dialects.analysis.order import is_back_edge
from ....dialects.definitions import Role
from ....dialects.ir.layouts import Shape
from ....dialects.ir.node import NodeOp, Tensor, producer
from ....dialects.ir.types import TensorType
from ...runtime.arrays import Array, fits, has_numpy_dtype
from ...runtime.dataflow import Plan
from ...runtime.environment import through_view
from ...runtime.functions import verify_runnable
from ...runtime.instrumentation import Compute, RunInstrumentation
from ...runtime.ops.subgraph_ops import holds
from ...runtime.random_inputs import RandomInputs
from ...runtime.runtime import Runtime
from ...runtime.state import RunError, read
from ...runtime.variables import Variables
from ..terms import Term
from ..trace import Trace
from .stand_ins import likely_types

_KEPT_ELEMENTS = 2**12
_MAX_TRIPS = 2**10
_MADE_UP_TRIPS = 3
"""For a loop that waits for an input, or for a made-up value."""
NODE_WORK = 2**14
"""Running a node takes about as long as computing so many elements."""


class Seen(NamedTuple):
    """A value of a run. Of a large one, only elements from all over it are kept."""

    shape: Shape
    some: Array

    @staticmethod
    def of(array: Array) -> "Seen":
        if array.size <= _KEPT_ELEMENTS:
            return Seen(array.shape, array.flatten())
        places = np.linspace(0, array.size - 1, _KEPT_ELEMENTS - 3).astype(np.int64)
        return Seen(array.shape, array.flat[places])

    @property
    def is_whole(self) -> bool:
        return self.some.size == np.prod(self.shape)

    def filled(self, shape: Shape | None = None) -> Array:
        return np.resize(self.some, self.shape if shape is None else shape)


_UNKNOWN = object()
"""A made-up value that is no array. What is computed from it is made up too."""


class Runner(RunInstrumentation):
    """One run. With `is_strict`, a node that refuses its inputs ends it with a `RunError`."""

    replaces_missing_kernels = True

    def __init__(
        self,
        trace: Trace,
        made_up: Callable[[Tensor, TensorType], Array],
        seed: int,
        is_strict: bool,
        plans: dict[object, Plan],
    ) -> None:
        self._trace, self._made_up, self._is_strict = trace, made_up, is_strict
        self._plans, self._seed, self._trips = plans, seed, Counter[NodeOp]()
        self.first: dict[Term, Seen] = {}
        self.last: dict[Term, Seen] = {}
        """Of the terms that had several shapes, as in a loop."""
        self.is_valid = True
        """Whether every node that has a kernel took its inputs."""
        self.work = 0

    def run(self, max_work: float = inf) -> None:
        """Effects run only where a value needs them: a checkpoint would overwrite the weights."""
        graph, self._max_work = self._trace.graph, max_work
        computing = [n for n in graph.nodes() if n.outputs and (n.is_pure or n.regions)]
        random, module = RandomInputs(graph, self._seed), cast(ModuleOp, graph.parent_op())
        runtime = Runtime(module, Variables(graph, random), None, random, self, self._plans)
        runtime.fetch([], [*computing, *graph.net_outputs(), *map(producer, graph.returned)], {})

    def run_node(self, node: NodeOp, inputs: Sequence[Any], compute: Compute) -> Sequence[Any]:
        self.work += NODE_WORK
        if self.work > self._max_work:
            raise RunError("the run takes too long")
        if node.role is Role.SWITCH and self._ends_loop(node, inputs):
            inputs = (inputs[0], np.array(False), *inputs[2:])
        results = self._results(node, inputs, compute)
        for place, term in self._trace.sites.get(node, ()):
            try:
                value = read(results[place] if place >= 0 else inputs[~place])
                value = value if place >= 0 else through_view(node, ~place, value)
            except DiagnosticException:
                continue
            if isinstance(value, np.ndarray):
                self._note(term, cast(Array, value))
        return results

    def _note(self, term: Term, value: Array) -> None:
        self.work += value.size
        if self._seed and value.dtype.kind in "fV" and not term.is_shape_code:
            seen = Seen(value.shape, np.zeros(0, value.dtype))  # The first run has shown enough.
        else:
            seen = Seen.of(value)
        if term not in self.first:
            self.first[term] = seen
        elif term.is_shape_code or term in self.last or self.first[term].shape != value.shape:
            self.last[term] = seen

    def _results(self, node: NodeOp, inputs: Sequence[Any], compute: Compute) -> Sequence[Any]:
        is_input = node.role is Role.INPUT and node.graph is self._trace.graph
        is_routed = node.role is not None and not (
            node.role is Role.SWITCH and inputs[1:2] and inputs[1] is _UNKNOWN
        )
        if not is_input and (is_routed or not any(each is _UNKNOWN for each in inputs)):
            try:
                return self._verified(node, compute(inputs))
            except DiagnosticException:
                if _has_kernel(node) and not any(each is _UNKNOWN for each in inputs):
                    if self._is_strict:
                        raise
                    self.is_valid = False
        return [*map(self._stand_in, node.outputs, likely_types(node, inputs))]

    def _verified(self, node: NodeOp, results: Sequence[Any]) -> Sequence[Any]:
        for output, value in zip(node.outputs, results, strict=False):
            is_computed = node.role is None and isinstance(value, np.ndarray)
            if is_computed and not fits(cast(Array, value), output.type):
                raise RunError(f"{node.describe()} does not give {output.type}")
        return results

    def _stand_in(self, output: Tensor, type: TensorType) -> object:
        try:
            return self._made_up(output, type) if has_numpy_dtype(type.dtype) else _UNKNOWN
        except DiagnosticException:
            if self._is_strict and type.size is None:
                raise
            return _UNKNOWN

    def _ends_loop(self, switch: NodeOp, inputs: Sequence[Any]) -> bool:
        head = producer(switch.inputs[0]) if len(switch.inputs) == 2 else None
        if head is None or head.role is not Role.MERGE or not any(map(is_back_edge, head.inputs)):
            return False
        return self._has_run_enough(switch, inputs[1])

    def loop_condition(self, loop: NodeOp, condition: Any) -> Any:
        return np.array(False) if self._has_run_enough(loop, condition) else condition

    def _has_run_enough(self, loop: NodeOp, condition: Any) -> bool:
        self._trips[loop] += 1
        limit = _MADE_UP_TRIPS if loop in self._trace.free_loops else _MAX_TRIPS
        is_over = condition is _UNKNOWN or self._trips[loop] > limit or not holds(read(condition))
        if is_over:
            del self._trips[loop]
        return is_over


def _has_kernel(node: NodeOp) -> bool:
    try:
        verify_runnable(node)
    except DiagnosticException:
        return False
    return True
