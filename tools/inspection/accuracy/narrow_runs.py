"""Run a model beside itself in a narrow type."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import InterpretationError

from ....dialects.analysis.interface import outputs_of
from ....dialects.analysis.order import reachable, topological_order
from ....dialects.definitions.traits import INPUTS
from ....dialects.dtypes import ALL_FLOATS, DType
from ....dialects.ir.graph import GraphOp, first_graph, inputs_of
from ....dialects.ir.node import NodeOp, Tensor, producer
from ....interpreters.runtime.arrays import Array, numpy_dtype
from ....interpreters.runtime.instrumentation import Compute
from ....transforms.compiled.pairing import is_weight
from .deviations import TOLERANCES, Deviation, error_of, judge_together, measure
from .paired_runs import PrecisionTrial, Values, first_run, values_of_run

Feeders = dict[NodeOp, list[NodeOp]]

_SPARE_TURNS = 1000
"""In a narrow type, a node may run twice as often as in f32, and this many times more."""


def compare_with_narrow(
    module: ModuleOp, dtype: DType, trial: PrecisionTrial
) -> tuple[list[Deviation], list[str], float]:
    """A line for each value of a model whose nodes round f32 inputs and results to `dtype`.

    Also gives the nodes that should keep f32, and the outputs' error if they do.
    """
    graph, limit = first_graph(module), trial.tolerance or TOLERANCES[dtype]
    if any(node.outputs[0].type.size is None for node in inputs_of(graph)):
        trial = first_run(module, trial)[0]
    alone: dict[Tensor, tuple[Array, Array]] = {}
    kept: set[NodeOp] = set()
    exact_turns = Counter[NodeOp]()

    def rounded(values: Sequence[Any]) -> list[Any]:
        with np.errstate(all="ignore"):
            narrow = numpy_dtype(dtype)
            return [x.astype(narrow).astype(np.float32) if _is_f32(x) else x for x in values]

    def in_narrow(node: NodeOp, data: Sequence[Any], compute: Compute) -> Sequence[Any]:
        is_rounded = _computes(node) and node not in kept
        return rounded(compute(rounded(data))) if is_rounded else compute(data)

    def in_both(node: NodeOp, data: Sequence[Any], compute: Compute) -> Sequence[Any]:
        results = compute(data)
        exact_turns[node] += 1
        if _computes(node):
            narrow = in_narrow(node, data, compute)
            for y, own, exact in zip(node.outputs, narrow, results, strict=True):
                if y.type.dtype in ALL_FLOATS and isinstance(exact, np.ndarray):
                    # A node in a loop is judged by its worst turn.
                    turn: tuple[Array, Array] = own, cast(Array, exact)
                    if y not in alone or (error_of(*turn) or 0) > (error_of(*alone[y]) or 0):
                        alone[y] = turn
        return results

    def run_narrow() -> Values:
        turns = Counter[NodeOp]()

        def counted(node: NodeOp, data: Sequence[Any], compute: Compute) -> Sequence[Any]:
            turns[node] += 1
            if turns[node] > 2 * exact_turns[node] + _SPARE_TURNS:
                raise InterpretationError(
                    f"its loop goes on in {dtype.spelling}: it has run {turns[node]} times, "
                    f"and only {exact_turns[node]} in f32"
                )
            return in_narrow(node, data, compute)

        return values_of_run(module, trial, (), counted)

    exact, narrow = values_of_run(module, trial, (), in_both), run_narrow()
    feeders = _feeders_in_order(graph)
    rows: dict[Tensor, Deviation] = {}
    for node in feeders:
        for y in node.outputs if _computes(node) or node.subgraphs else ():
            if y in exact and y in narrow and (y.first_use or not node.is_used):
                rows[y] = measure(y, y, (narrow[y], exact[y]), alone.get(y), limit)
    judged = judge_together([*feeders], rows)
    faulty = [y for y, row in rows.items() if row.faults]
    ends = [y for _, y, _ in outputs_of(graph) if _is_f32(exact.get(y))]

    def error_in(run: Values, y: Tensor) -> float:
        return (error_of(run[y], exact[y]) or 0.0) if y in run else 0.0

    # A node may only magnify what was lost before it, as a difference of large numbers does.
    # Then ever more of the nodes before it keep f32 too.
    kept.update(map(producer, faulty))
    depth = 1
    while True:
        mixed = run_narrow() if kept else narrow
        left = max((error_in(mixed, y) for y in ends), default=0.0)
        still_off = {producer(y) for y in faulty if left > limit and error_in(mixed, y) > limit}
        if not (more := _nearest_others(still_off, feeders, kept, depth)):
            break
        kept.update(more)
        depth *= 2  # Each try is a whole run.
    rounding = (n for n in feeders if _computes(n) and any(map(_is_f32, map(exact.get, _edges(n)))))
    return judged, [node.node_name for node in rounding if node in kept], left


def _edges(node: NodeOp) -> list[Tensor]:
    return [*node.inputs, *node.outputs]


def _feeders_in_order(graph: GraphOp, given: Sequence[NodeOp] = ()) -> Feeders:
    """What each node's results come from, also across the border of a subgraph."""
    feeders: Feeders = {}
    for node in topological_order(graph.nodes()):
        before = [*given] if node.role in INPUTS else [*map(producer, node.inputs)]
        ends: list[NodeOp] = []
        for subgraph in node.subgraphs:
            feeders |= _feeders_in_order(subgraph, before)
            ends += [producer(y) for _, y, _ in outputs_of(subgraph)]
        feeders[node] = before + ends
    return feeders


def _nearest_others(
    nodes: set[NodeOp], feeders: Feeders, kept: set[NodeOp], depth: int
) -> set[NodeOp]:
    """The nodes that are not kept, up to `depth` steps before the kept ones that feed these."""
    last = set(reachable(nodes, lambda node: feeders[node] if node in kept else ())) - kept
    found = set(last)
    for _ in range(depth - 1):
        last = {feeder for node in last for feeder in feeders[node]} - found
        found |= last
    return found


def _computes(node: NodeOp) -> bool:
    """A constant is rounded by each node that reads it, also through an Identity."""
    return node.is_pure and not (is_weight(node) or node.only_forwards)


def _is_f32(value: object) -> bool:
    return isinstance(value, np.ndarray) and cast(Array, value).dtype == np.float32
