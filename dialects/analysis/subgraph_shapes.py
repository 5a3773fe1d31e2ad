"""The shapes of nodes that run subgraphs: If, Case, calls, While, For, and ONNX's Loop and Scan."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from ..definitions.dims import Dim, unknown_dim
from ..definitions.facts import Facts
from ..definitions.traits import Role
from ..dtypes import DType
from ..frameworks.onnx_conventions import CAPTURED_INPUTS, ONNX_PREFIX, without_opset
from ..ir.literals import as_int, as_ints
from ..ir.node import NodeOp
from .lattice import MAX_ROUNDS, NOTHING, Carried, join, stacked

Results = Mapping[int | None, Facts]
"""By the parent's output that they stand for. A loop's condition stands for none."""


class Subgraphs(Protocol):
    def enter(self, node: NodeOp, slot: int, inputs: Sequence[Facts]) -> Results:
        """Infer a subgraph, from what is known of each input port of its parent."""
        ...

    def can_work(self, node: NodeOp, slot: int) -> bool:
        """Whether each node of the subgraph could take its inputs, when it was last entered."""
        ...

    def carried(self, node: NodeOp, count: int) -> Sequence[Carried]:
        """The same objects each time, so that a nested loop does not start its search anew."""
        ...


_Rule = Callable[[Subgraphs, NodeOp, Sequence[Facts]], Results]


def _branches(shapes: Subgraphs, node: NodeOp, inputs: Sequence[Facts]) -> Results:
    slots = range(len(node.subgraphs))
    results = [shapes.enter(node, slot, inputs) for slot in slots]
    taken = _slots_that_may_run(node, inputs[0])
    # A branch may be there for other shapes than these, as `if batch == 1: squeeze` is.
    if working := [slot for slot in taken if shapes.can_work(node, slot)]:
        for slot in slots:
            if not shapes.can_work(node, slot):
                results[slot] = shapes.enter(node, slot, [NOTHING] * len(inputs))
    choices = [results[slot] for slot in (taken if working else slots)]
    return {j: join([choice.get(j, NOTHING) for choice in choices]) for j in choices[0]}


def _slots_that_may_run(node: NodeOp, selector: Facts) -> Sequence[int]:
    slots = range(len(node.subgraphs))
    if not selector.is_constant or selector.size != 1:
        return slots
    index = (not selector.number()) if node.role is Role.IF else selector.number()
    return [int(index) if index in slots else slots[-1]]


def _call(shapes: Subgraphs, node: NodeOp, inputs: Sequence[Facts]) -> Results:
    return shapes.enter(node, 0, inputs)


def _settled(
    shapes: Subgraphs,
    node: NodeOp,
    first: Sequence[Facts],
    step: Callable[[list[Facts]], Results],
) -> tuple[list[Facts], Results]:
    """What holds of the carried values in every iteration, and of the results of each."""
    carried, rounds = shapes.carried(node, len(first)), 0
    while True:
        state = [each.enter(known) for each, known in zip(carried, first, strict=True)]
        results = step(state)
        holding = [each.holds_for(results.get(j, state[j])) for j, each in enumerate(carried)]
        if all(holding):
            return state, results
        if (rounds := rounds + 1) >= MAX_ROUNDS:
            for each in carried:
                each.give_up()


def _while(shapes: Subgraphs, node: NodeOp, inputs: Sequence[Facts]) -> Results:
    state, _ = _settled(shapes, node, inputs, lambda state: shapes.enter(node, 1, state))
    shapes.enter(node, 0, state)
    return dict(enumerate(state))


def _for(shapes: Subgraphs, node: NodeOp, inputs: Sequence[Facts]) -> Results:
    bounds = [Facts(inputs[0].dtype, []), *inputs[1:3]]
    state, _ = _settled(shapes, node, inputs[3:], lambda s: shapes.enter(node, 0, [*bounds, *s]))
    return dict(enumerate(state))


def _split_captures(node: NodeOp, inputs: Sequence[Facts]) -> tuple[list[Facts], list[Facts]]:
    own = len(inputs) - (as_int(node.attributes.get(CAPTURED_INPUTS)) or 0)
    return [*inputs[:own]], [*inputs[own:]]


def _onnx_loop(shapes: Subgraphs, node: NodeOp, inputs: Sequence[Facts]) -> Results:
    own, captured = _split_captures(node, inputs)
    head = [Facts(DType.INT64, []), Facts(DType.BOOL, None)]
    state, results = _settled(
        shapes, node, own[2:], lambda state: shapes.enter(node, 0, [*head, *state, *captured])
    )
    steps, scanned = unknown_dim(), range(len(state), len(node.outputs))
    return dict(enumerate([*state, *[stacked(results.get(j, NOTHING), steps) for j in scanned]]))


def _onnx_scan(shapes: Subgraphs, node: NodeOp, inputs: Sequence[Facts]) -> Results:
    own, captured = _split_captures(node, inputs)
    state_count = len(own) - (as_int(node.attributes.get("num_scan_inputs")) or 0)

    def axis(key: str, index: int) -> int:
        axes = as_ints(node.attributes.get(key)) or ()
        return axes[index] if index < len(axes) else 0

    items: list[Facts] = []
    steps: Dim = unknown_dim()
    for index, sequence in enumerate(own[state_count:]):
        dims = None if sequence.shape is None else [*sequence.shape]
        if dims is not None:
            steps = dims.pop(sequence.axis(axis("scan_input_axes", index)))
        items.append(sequence.with_shape(dims))
    state, results = _settled(
        shapes, node, own[:state_count], lambda s: shapes.enter(node, 0, [*s, *items, *captured])
    )
    scanned = [
        stacked(results.get(j, NOTHING), steps, axis("scan_output_axes", j - state_count))
        for j in range(state_count, len(node.outputs))
    ]
    return dict(enumerate([*state, *scanned]))


def rule_for(node: NodeOp) -> _Rule | None:
    """None if it is not known how the node runs its subgraphs."""
    count, inputs = len(node.subgraphs), len(node.input_ports)
    match node.role or without_opset(node.kind).removeprefix(ONNX_PREFIX), count:
        case (Role.IF, 2) | (Role.CASE, _) if inputs:
            return _branches
        case Role.CALL, 1:
            return _call
        case Role.WHILE, 2:
            return _while
        case Role.FOR, 1 if inputs >= 3:
            return _for
        case "Loop", 1 if node.kind.startswith(ONNX_PREFIX) and inputs >= 2:
            return _onnx_loop
        # The Scan of opset 8 is another op, with a batch axis.
        case "Scan", 1 if node.kind.startswith(ONNX_PREFIX) and "::8::" not in node.kind:
            return _onnx_scan
        case _:
            return None
