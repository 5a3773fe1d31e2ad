"""Ops that run subgraphs: If, Case, calls, While, For, and ONNX's Loop and Scan."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ....dialects.analysis.subgraph_ports import port_bindings
from ....dialects.definitions.registry import types_with
from ....dialects.definitions.traits import BRANCHES, Role
from ....dialects.frameworks.onnx_conventions import CAPTURED_INPUTS, ONNX_PREFIX, without_opset
from ....dialects.ir.node import NodeOp
from ...kernels import Call
from ..arrays import Array, numpy_dtype
from ..state import RunError, read

Results = dict[int | None, Any]
"""By the parent's output that they stand for. A loop's condition stands for none."""

RunSubgraph = Callable[[int, Sequence[Any]], Results]
"""Runs the subgraph in a slot, on one value for each input port of the parent."""

_SubgraphOp = Callable[[NodeOp, list[Any], RunSubgraph], Results]


def holds(condition: Array) -> bool:
    """One element decides by its value; any other tensor holds if it is not empty."""
    return bool(condition.item()) if condition.size == 1 else condition.size > 0


def chosen_slot(node: NodeOp, selector: Array) -> int:
    return slot_picked_by(selector, node.role is Role.IF, len(node.subgraphs))


def slot_picked_by(selector: Array, is_if: bool, slots: int) -> int:
    """The branch that an If or a Case takes. A Case takes its last if the index is out of range."""
    if is_if:
        return 0 if holds(selector) else 1
    index, last = int(selector.item()), slots - 1
    return index if 0 <= index <= last else last


def _branch(node: NodeOp, inputs: list[Any], run: RunSubgraph) -> Results:
    return run(chosen_slot(node, read(inputs[0])), inputs)


def _call(node: NodeOp, inputs: list[Any], run: RunSubgraph) -> Results:
    return run(0, inputs)


def _next_values(values: Sequence[Any], results: Results) -> list[Any]:
    return [results.get(index, value) for index, value in enumerate(values)]


def _while(node: NodeOp, inputs: list[Any], run: RunSubgraph) -> Results:
    values = list(map(read, inputs))
    while holds(next(iter(run(0, values).values()))):
        values = _next_values(values, run(1, values))
    return dict(enumerate(values))


def _for(node: NodeOp, inputs: list[Any], run: RunSubgraph) -> Results:
    start, limit, step, *values = map(read, inputs)
    for counter in range(start.item(), limit.item(), step.item()):
        values = _next_values(
            values, run(0, [np.array(counter, start.dtype), limit, step, *values])
        )
    return dict(enumerate(values))


def _split_captures(node: NodeOp, inputs: list[Any]) -> tuple[list[Any], list[Any]]:
    values = list(map(read, inputs))
    own = len(values) - Call.of(node).get(CAPTURED_INPUTS, 0)
    return values[:own], values[own:]


def _stacked(node: NodeOp, steps: Sequence[Results], output: int, axis: int = 0) -> Array:
    if steps:
        return np.stack([step[output] for step in steps], axis)
    # With no step to go by, the body's declared result gives the shape of an element.
    element = node.subgraphs[0].outputs()[port_bindings(node, 0).results.index(output)].type
    shape = [max(dim, 0) for dim in element.shape or ()]
    return np.moveaxis(np.zeros([0, *shape], numpy_dtype(element.dtype)), 0, axis)


def _onnx_loop(node: NodeOp, inputs: list[Any], run: RunSubgraph) -> Results:
    (limit, given_condition, *carried), captured = _split_captures(node, inputs)
    condition = np.array(True) if given_condition is None else given_condition
    steps: list[Results] = []
    for counter in count() if limit is None else range(limit.item()):
        if not holds(condition):
            break
        results = run(0, [np.array(counter, np.int64), condition, *carried, *captured])
        carried, condition = _next_values(carried, results), results[None]
        steps.append({j: results[j] for j in range(len(carried), len(node.outputs))})
    scanned = {j: _stacked(node, steps, j) for j in range(len(carried), len(node.outputs))}
    if scanned and not steps and _may_run_trial_step(node):
        # The types of a body seldom know its shapes, but a trial step does, if it can run.
        with suppress(RunError):
            trial = run(0, [np.array(0, np.int64), np.array(True), *carried, *captured])
            scanned = {j: np.stack([trial[j]])[:0] for j in scanned}
    return {**dict(enumerate(carried)), **scanned}


def _may_run_trial_step(loop: NodeOp) -> bool:
    """Whether a step is sure to end, and to leave no trace."""
    nodes = loop.subgraphs[0].nodes()
    return all(node.is_pure or node.kind in ("Data", "NetOutput") for node in nodes)


def _onnx_scan(node: NodeOp, inputs: list[Any], run: RunSubgraph) -> Results:
    call, (own, captured) = Call.of(node), _split_captures(node, inputs)
    state_count = len(own) - call.get("num_scan_inputs")

    def setting(key: str, index: int) -> int:
        return (call.get(key) or [0] * (index + 1))[index]

    state, steps = own[:state_count], list[Results]()
    sequences = [
        np.moveaxis(array, setting("scan_input_axes", index), 0)[
            :: -1 if setting("scan_input_directions", index) else 1
        ]
        for index, array in enumerate(own[state_count:])
    ]
    for items in zip(*sequences, strict=True):
        steps.append(run(0, [*state, *map(np.asarray, items), *captured]))
        state = _next_values(state, steps[-1])
    scanned = [
        _stacked(
            node,
            steps[:: -1 if setting("scan_output_directions", index) else 1],
            state_count + index,
            setting("scan_output_axes", index),
        )
        for index in range(len(node.outputs) - state_count)
    ]
    return dict(enumerate([*state, *scanned]))


_SUBGRAPH_OPS: dict[str, _SubgraphOp] = {
    **dict.fromkeys(types_with(*BRANCHES), _branch),
    **dict.fromkeys(types_with(Role.CALL), _call),
    **dict.fromkeys(types_with(Role.WHILE), _while),
    "For": _for,
    f"{ONNX_PREFIX}Loop": _onnx_loop,
    f"{ONNX_PREFIX}Scan": _onnx_scan,
}


def is_subgraph_op(kind: str) -> bool:
    # The Scan of opset 8 is another op, with a batch axis.
    return without_opset(kind) in _SUBGRAPH_OPS and kind != f"{ONNX_PREFIX}8::Scan"


def run_subgraph_op(node: NodeOp, inputs: list[Any], run: RunSubgraph) -> list[Any]:
    results = _SUBGRAPH_OPS[without_opset(node.kind)](node, inputs, run)
    for output in range(len(node.outputs)):
        if output not in results:
            raise InterpretationError(f"no result of its subgraph stands for output {output}")
    return [results[output] for output in range(len(node.outputs))]
