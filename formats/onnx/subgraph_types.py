"""What is known of the inputs of a node's subgraphs, and what their results tell of its outputs.

What a Loop carries may change its shape in each iteration, so only its element type is taken
at first. `settle_loop_types` finds the shapes once the whole graph stands.
"""

from collections.abc import Sequence

from ...dialects.analysis.lattice import NOTHING, join, stacked
from ...dialects.analysis.shapes import Shapes
from ...dialects.definitions import Facts, unknown_dim
from ...dialects.dtypes import DType
from ...dialects.ir import wiring
from ...dialects.ir.graph import GraphOp, graphs_in
from .scopes import Graph, Node
from .value_types import Container, without_shape


def may_run(node: Node, slot: int, inputs: Sequence[Facts | None]) -> bool:
    """False for the branch that a known condition rules out. It may be for other shapes."""
    condition = inputs[0] if node.kind.is_op("If") else None
    if condition is None or not condition.is_constant or condition.size != 1:
        return True
    return slot == (0 if condition.number() else 1)


def argument_types(node: Node, body: Graph, inputs: Sequence[Facts | None]) -> list[Facts]:
    given = [without_shape(each or NOTHING) for each in inputs]
    if node.kind.is_op("Loop"):
        given[:2] = Facts(DType.INT64, []), Facts(DType.BOOL, None)
    elif _scans_first_axes(node):
        states = _state_count(node)
        given[states:] = [_element(each or NOTHING) for each in inputs[states:]]
    elif node.kind.is_op("Scan"):
        given = given[len(given) - len(body.inputs) :]
    else:
        given = [NOTHING] * len(body.inputs)
    return given


def output_types(
    node: Node, inputs: Sequence[Facts | None], results: Sequence[Sequence[Facts]]
) -> list[Facts]:
    """`results` are those of each subgraph that may run."""
    if node.kind.is_op("If"):
        found = [
            choices[0] if isinstance(choices[0], Container) else join(choices)
            for choices in zip(*results, strict=True)
        ]
    elif node.kind.is_op("Loop"):
        carried = len(node.inputs) - 2
        found = [without_shape(each) for each in results[0][1 : 1 + carried]]
        found += [stacked(each, unknown_dim()) for each in results[0][1 + carried :]]
    elif _scans_first_axes(node):
        states, scanned = _state_count(node), (inputs[-1] or NOTHING).shape
        found = [without_shape(each) for each in results[0][:states]]
        steps = scanned[0] if scanned else unknown_dim()
        found += [stacked(each, steps) for each in results[0][states:]]
    elif node.kind.is_op("Scan"):
        found = [without_shape(each) for each in results[0]]
    else:
        found = [NOTHING] * len(node.outputs)
    pairs = zip(found, node.outputs, strict=True)
    return [type if value else NOTHING for type, value in pairs]


def _scans_first_axes(node: Node) -> bool:
    """The Scan of opset 8 also has a batch axis."""
    names = {each.name for each in node.proto.attribute}
    is_plain = node.kind.opset > 8 and names.isdisjoint(("scan_input_axes", "scan_output_axes"))
    return node.kind.is_op("Scan") and is_plain and 0 <= _state_count(node) < len(node.inputs)


def _state_count(scan: Node) -> int:
    counts = [each.i for each in scan.proto.attribute if each.name == "num_scan_inputs"]
    return len(scan.inputs) - sum(counts)


def _element(scanned: Facts) -> Facts:
    return scanned.with_shape(scanned.shape[1:] if scanned.shape else None)


def settle_loop_types(root: GraphOp) -> None:
    """Give the values in and behind loops the shapes that hold in every iteration."""
    graphs = list(graphs_in(root))
    if all(graph.owner is None or graph.owner.op_type == "If" for graph in graphs):
        return
    if (shapes := Shapes(root)).failure is None:
        values = [value for graph in graphs for node in graph.nodes() for value in node.outputs]
        for value, type in [(value, shapes.facts(value).type) for value in values]:
            wiring.set_type(value, type)
