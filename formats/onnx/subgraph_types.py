"""What is known of the inputs of a node's subgraphs, and what their results tell of its outputs.

What a Loop carries may change its shape in each iteration, so only its element type is taken
at first. `settle_loop_types` finds the shapes once the whole graph stands.
"""

from collections.abc import Sequence

from ...dialects.analysis.known import Known, one_of
from ...dialects.analysis.shapes import Shapes
from ...dialects.definitions import Dim, Facts, unknown_dim
from ...dialects.dtypes import DType
from ...dialects.ir import wiring
from ...dialects.ir.graph import GraphOp, graphs_in
from .scopes import Graph, Node
from .value_types import UNKNOWN, ValueType


def may_run(node: Node, slot: int, inputs: Sequence[ValueType | None]) -> bool:
    """False for the branch that a known condition rules out. It may be for other shapes."""
    condition = inputs[0] if node.kind.is_op("If") else None
    if condition is None or not condition.facts.is_constant or condition.facts.size != 1:
        return True
    return slot == (0 if condition.facts.number() else 1)


def argument_types(node: Node, body: Graph, inputs: Sequence[ValueType | None]) -> list[ValueType]:
    given = [(each or UNKNOWN).without_shape() for each in inputs]
    if node.kind.is_op("Loop"):
        given[:2] = ValueType(Facts(DType.INT64, [])), ValueType(Facts(DType.BOOL, None))
    elif _scans_first_axes(node):
        states = _state_count(node)
        given[states:] = [_element(each or UNKNOWN) for each in inputs[states:]]
    elif node.kind.is_op("Scan"):
        given = given[len(given) - len(body.inputs) :]
    else:
        given = [UNKNOWN] * len(body.inputs)
    return given


def output_types(
    node: Node, inputs: Sequence[ValueType | None], results: Sequence[Sequence[ValueType]]
) -> list[ValueType]:
    """`results` are those of each subgraph that may run."""
    if node.kind.is_op("If"):
        found = [
            ValueType(one_of([Known(each.facts) for each in choices]).stored, choices[0].container)
            for choices in zip(*results, strict=True)
        ]
    elif node.kind.is_op("Loop"):
        carried = len(node.inputs) - 2
        found = [each.without_shape() for each in results[0][1 : 1 + carried]]
        found += [_stacked(each, unknown_dim()) for each in results[0][1 + carried :]]
    elif _scans_first_axes(node):
        states, scanned = _state_count(node), (inputs[-1] or UNKNOWN).facts.shape
        found = [each.without_shape() for each in results[0][:states]]
        steps = scanned[0] if scanned else unknown_dim()
        found += [_stacked(each, steps) for each in results[0][states:]]
    elif node.kind.is_op("Scan"):
        found = [each.without_shape() for each in results[0]]
    else:
        found = [UNKNOWN] * len(node.outputs)
    pairs = zip(found, node.outputs, strict=True)
    return [type if value else UNKNOWN for type, value in pairs]


def _scans_first_axes(node: Node) -> bool:
    """The Scan of opset 8 also has a batch axis."""
    names = {each.name for each in node.proto.attribute}
    is_plain = node.kind.opset > 8 and names.isdisjoint(("scan_input_axes", "scan_output_axes"))
    return node.kind.is_op("Scan") and is_plain and 0 <= _state_count(node) < len(node.inputs)


def _state_count(scan: Node) -> int:
    counts = [each.i for each in scan.proto.attribute if each.name == "num_scan_inputs"]
    return len(scan.inputs) - sum(counts)


def _element(scanned: ValueType) -> ValueType:
    shape = scanned.facts.shape
    return ValueType(Facts(scanned.facts.dtype, shape[1:] if shape else None))


def _stacked(element: ValueType, count: Dim) -> ValueType:
    shape = element.facts.shape
    return ValueType(Facts(element.facts.dtype, None if shape is None else [count, *shape]))


def settle_loop_types(root: GraphOp) -> None:
    """Give the values in and behind loops the shapes that hold in every iteration."""
    graphs = list(graphs_in(root))
    if all(graph.parent_node is None or graph.parent_node.op_type == "If" for graph in graphs):
        return
    if (shapes := Shapes(root)).failure is None:
        values = [value for graph in graphs for node in graph.nodes() for value in node.outputs]
        for value, type in [(value, shapes.facts(value).type) for value in values]:
            wiring.set_type(value, type)
