"""Run a model beside its source."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp

from ....dialects.analysis.interface import end_nodes, value_name
from ....dialects.analysis.order import topological_order
from ....dialects.definitions.traits import INPUTS
from ....dialects.ir.graph import first_graph
from ....dialects.ir.layouts import Shape
from ....dialects.ir.node import NodeOp, Tensor, producer
from ....interpreters import Session
from ....interpreters.runtime.arrays import Array, as_type
from ....interpreters.runtime.instrumentation import Compute, Intercept, ValueRecorder
from ....interpreters.runtime.logical import logical_array
from ....interpreters.runtime.random_inputs import at_fitting_sizes
from ....transforms.compiled.pairing import is_weight
from ....transforms.compiled.unfuse import unfuse
from ....transforms.compiled.weights import Weights
from .deviations import Deviation, judge_together, measure, tolerance_for

Values = dict[Tensor, Array]


class PrecisionTrial(NamedTuple):
    inputs: Mapping[str, Array]
    seed: int | None = 0
    """Of the inputs that are not given."""
    tolerance: float | None = None
    """In place of the one for each node's element type."""
    shapes: Mapping[str, Shape] | None = None
    """Of the inputs that are not given."""


def compare_with_source(
    module: ModuleOp, source: ModuleOp, trial: PrecisionTrial
) -> list[Deviation]:
    """A line for each value of a compiled model, in the order of a run. Both modules change."""
    graph = first_graph(module)
    names = {node.node_name for node in graph.nodes() if not is_weight(node)}
    pairing = unfuse(module, source, matches_all=True)
    stored, origins = _first_run(module, trial), pairing.origins
    actual = {y: logical_array(y, stored[y]) for y in origins if y in stored}
    given = {origins[y] for y in actual if {value_name(y), f"{value_name(y)}:0"} & {*trial.inputs}}
    exact, local = _run_source(source, {origins[y]: actual[y] for y in reversed(actual)}, given)

    rows: dict[Tensor, Deviation] = {}
    limits: dict[NodeOp, float] = {}
    overflowed: set[NodeOp] = set()
    for node in topological_order(graph.nodes()):
        # A node answers for the rounding in all steps since the last values that the source has.
        feeders = {producer(x): x in origins for x in node.inputs}
        steps = [n for n, is_paired in feeders.items() if not is_paired or n in pairing.conversions]
        own_limit = tolerance_for([*node.inputs, *node.outputs])
        limits[node] = max([own_limit, *(limits.get(step, 0) for step in steps)])
        inherits = not overflowed.isdisjoint(feeders)
        if node.node_name not in names:
            overflowed.update([node] if inherits else [])
            continue
        for y in filter(stored.__contains__, node.outputs):
            origin, own, x = origins.get(y), actual.get(y, stored[y]), next(iter(node.inputs), y)
            is_copy = node in pairing.conversions and x in actual and origins[x] is origin
            results = own, origin and exact.get(origin)
            alone = own, actual[x] if is_copy else origin and local.get(origin)
            limit = trial.tolerance or limits[node]
            row = measure(y, origin, results, None if inherits else alone, limit)
            overflowed.update([node] if row.overflows else [])
            if node in pairing.weights:
                _add_findings(row, pairing.weights[node], node in pairing.fused)
            rows[y] = row._replace(op="fused") if node in pairing.fused else row
    return judge_together(topological_order(graph.nodes()), rows)


def _run_source(source: ModuleOp, compiled: Values, given: set[Tensor]) -> tuple[Values, Values]:
    """Its values on its own, and those that each node makes of compiled inputs."""
    shared = {y for y in compiled if y in given or _is_drawn_or_fed(producer(y))}
    trial = PrecisionTrial({value_name(y): as_type(compiled[y], y.type) for y in shared}, seed=None)
    targets = [*map(producer, compiled)]
    exact = _values_of_run(source, trial, targets)
    local = dict(exact)

    def on_compiled_inputs(node: NodeOp, data: Sequence[Any], compute: Compute) -> list[Any]:
        results = dict(zip(node.outputs, compute(data), strict=True))
        local.update(results)
        return [
            compiled[y].astype(own.dtype).reshape(own.shape) if y in compiled else own
            for y, own in results.items()
        ]

    _values_of_run(source, trial, targets, on_compiled_inputs)
    return exact, local


def _add_findings(row: Deviation, weights: Weights, is_fused: bool) -> None:
    """What an unfused node does with weights that were not matched shows in its values."""
    if weights.differing or (is_fused and weights.stood_in and weights.unplaced):
        row.faults.extend(weights.findings())
    elif is_fused:
        row.notes.extend(weights.findings())


def _values_of_run(
    module: ModuleOp,
    trial: PrecisionTrial,
    targets: Sequence[NodeOp] = (),
    intercept: Intercept | None = None,
) -> Values:
    recorder = ValueRecorder(intercept)
    session = Session(
        module, input_seed=trial.seed, input_shapes=trial.shapes, instrumentation=recorder
    )
    graph = session.graph
    targets = targets or [*graph.net_outputs(), *map(producer, graph.returned)] or end_nodes(graph)
    session.run(trial.inputs, [], [node.node_name for node in targets])
    return recorder.values


def _first_run(module: ModuleOp, trial: PrecisionTrial) -> Values:
    """With shapes that the model takes."""

    def run(shapes: Mapping[str, Shape]) -> Values:
        return _values_of_run(module, trial._replace(shapes=shapes))

    return at_fitting_sizes(first_graph(module), trial.inputs, run)


def _is_drawn_or_fed(node: NodeOp) -> bool:
    return node.role in INPUTS or (node.fit is not None and node.role is None and not node.is_pure)
