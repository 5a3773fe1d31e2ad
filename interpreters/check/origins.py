"""A packed tensor may gain an origin, as in an `.air`, but only the one that its graph implies.

That is what a TransData packed or unpacks, and what the definitions of the ops between give.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from xdsl.utils.exceptions import VerifyException

from ...dialects.analysis.order import topological_order
from ...dialects.analysis.subgraph_ports import port_bindings
from ...dialects.definitions import Facts, NotKnown
from ...dialects.definitions.expressions import Leaf
from ...dialects.definitions.traits import DATAFLOW_CONTROL
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.declared import TransDataOp
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.layouts import is_plain
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ...dialects.ir.ports import Port
from ...dialects.ir.types import UNKNOWN_DIM, TensorType
from ...dialects.origins import logical_type, meaningful_origin
from .findings import Finding

_Logical = TensorType | None


class _PackedPort(NamedTuple):
    place: str
    value: Tensor
    type: TensorType
    port: Port


class Origins:
    """The packed ports of the nodes of one graph whose descriptors are compared."""

    def __init__(self, graph: GraphOp) -> None:
        self._graph = graph
        self._recorded: dict[tuple[str, str], tuple[NodeOp, _PackedPort]] = {}
        self._lacking: set[tuple[str, str]] = set()
        """By op type and place, since a node may get another name."""

    def note(self, node: NodeOp) -> None:
        for each in _packed_ports(node):
            if meaningful_origin(each.type, each.port):
                self._recorded[node.describe(), each.place] = node, each
            else:
                self._lacking.add((node.kind, each.place))

    def wrong_gain(self, before: "Origins") -> Finding | None:
        """This graph must be as it was when it was traced. The other may have changed since."""
        gains = [
            (where, each)
            for (where, place), (node, each) in self._recorded.items()
            if (node.kind, place) in before._lacking and (where, place) not in before._recorded
        ]
        implied: dict[Tensor, _Logical] = {}
        if gains:
            _follow(self._graph, {}, implied)
        for where, (place, value, type, port) in gains:
            given = implied[value] or (_recorded_for(value) if place.startswith("input") else None)
            grounds = [each for each in (given, *_unpacked_to(value)) if each]
            origin, subject = logical_type(type, port), f"{where}: its {place} has gained"
            if origin is not None and not grounds and {*(origin.shape or [0])} == {UNKNOWN_DIM}:
                continue  # It claims no size.
            if origin is None or not grounds or not type.is_like(value.type):
                return Finding(False, f"{subject} an origin that nothing implies")
            if not any(_has_the_dims_of(origin, each) for each in grounds):
                return Finding(True, f"{subject} the origin {origin}, but holds {grounds[0]}")
        return None


def _packed_ports(node: NodeOp) -> Iterator[_PackedPort]:
    for operand, (value, port) in enumerate(zip(node.inputs, node.ports.connected, strict=True)):
        if not is_plain((type := node.input_type(operand)).layout):
            yield _PackedPort(f"input {operand}", value, type, node.input_ports[port])
    for value, port in zip(node.outputs, node.output_ports, strict=True):
        if not is_plain(value.type.layout):
            yield _PackedPort(f"output {value.index}", value, value.type, port)


def _follow(
    graph: GraphOp, arguments: dict[NodeOp, _Logical], implied: dict[Tensor, _Logical]
) -> None:
    """A recorded origin counts only where nothing is implied, and only for the nodes behind it."""
    known: dict[Tensor, _Logical] = {}
    for node in topological_order(graph.nodes()):
        operands = [
            node.input_type(operand) if is_plain(node.input_type(operand).layout) else known.get(v)
            for operand, v in enumerate(node.inputs)
        ]
        if node.regions:
            results = _of_subgraphs(node, operands, implied)
        else:
            results = [arguments[node]] if node in arguments else _of_op(node, operands)
        for value in node.outputs:
            implied[value] = results[value.index] if value.index < len(results) else None
            known[value] = implied[value] or _recorded_for(value)


def _recorded_for(value: Tensor) -> _Logical:
    return logical_type(value.type, producer(value).output_ports[value.index])


def _of_subgraphs(
    node: NodeOp, operands: Sequence[_Logical], implied: dict[Tensor, _Logical]
) -> list[_Logical]:
    by_port, results = node.ports.by_port(operands), dict[int | None, _Logical]()
    for slot, graph in enumerate(node.subgraphs):
        bindings = port_bindings(node, slot)
        _follow(graph, {data: by_port[port] for data, port in bindings.arguments}, implied)
        for output, value in zip(bindings.results, graph.outputs(), strict=True):
            results[output] = results.get(output) or implied[value]
    return [results.get(value.index) for value in node.outputs]


def _of_op(node: NodeOp, operands: Sequence[_Logical]) -> Sequence[_Logical]:
    if isinstance(value := node.attributes.get("value"), DenseAttr) and not operands:
        return [logical_type(*value.data.descriptor)]
    if isinstance(node, TransDataOp) or node.role in DATAFLOW_CONTROL:
        return [*operands[:1]] * len(node.outputs)
    given = [each for each in operands if each is not None]
    if (fit := node.fit) is not None and len(given) == len(operands):
        pairs = zip(given, fit.inputs, strict=True)
        leaves = [Leaf(Facts.of(each, edge.value), None) for each, edge in pairs]
        with suppress(VerifyException, NotKnown):
            results = [result.type for result in fit.output_facts(leaves)]
            return [t if t.shape is not None and is_plain(t.layout) else None for t in results]
    return []


def _unpacked_to(value: Tensor) -> Iterator[TensorType]:
    for user, _ in consumers(value):
        if isinstance(user, TransDataOp) and is_plain(user.outputs[0].type.layout):
            yield user.outputs[0].type


def _has_the_dims_of(origin: TensorType, implied: TensorType) -> bool:
    """NCHW and NHWC are packed alike, so their axes are paired by name."""
    ours, theirs = origin.shape, implied.shape
    if ours is None or theirs is None or len(ours) != len(theirs):
        return ours is None and theirs is None
    if "ND" not in (origin.layout, implied.layout) and origin.layout != implied.layout:
        if sorted(origin.layout) != sorted(implied.layout) or len(origin.layout) != len(ours):
            return False
        theirs = [theirs[implied.layout.index(axis)] for axis in origin.layout]
    return all(a == b or UNKNOWN_DIM in (a, b) for a, b in zip(ours, theirs, strict=True))
