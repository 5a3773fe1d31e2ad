"""Which port of its parent node each input and result of a subgraph stands for."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.utils.exceptions import PassFailedException, VerifyException

from ..definitions.registry import types_with
from ..definitions.traits import BRANCHES, Role
from ..frameworks.onnx_conventions import ONNX_PREFIX, without_opset
from ..ir.graph import GraphOp
from ..ir.literals import as_int, to_attribute
from ..ir.node import NodeOp, producer
from ..ir.ports import PARENT_INDEX, Port, PortsAttr

IndexMap = Callable[[int], int | None]
"""From the index of a subgraph's input or result to its parent's port. None means no port."""


class IndexMaps(NamedTuple):
    input: IndexMap
    output: IndexMap


def same_index(index: int) -> int:
    return index


def no_port(index: int) -> None:
    return None


def _after_selector(index: int) -> int:
    return index + 1


def _after_loop_bounds(index: int) -> int:
    """A For's body gets the counter, which starts as input 0, but not the limit or the step."""
    return index + 2 if index else 0


def _after_condition(index: int) -> int | None:
    return index - 1 if index else None


_SAME = IndexMaps(same_index, same_index)

INDEX_MAPS: dict[str, Sequence[IndexMaps]] = {
    **dict.fromkeys(types_with(*BRANCHES), (IndexMaps(_after_selector, same_index),)),
    **dict.fromkeys(types_with(Role.CALL), (_SAME,)),
    **dict.fromkeys(types_with(Role.WHILE), (IndexMaps(same_index, no_port), _SAME)),
    **dict.fromkeys(types_with(Role.FOR), (IndexMaps(_after_loop_bounds, same_index),)),
    # ONNX's body gets the counter and the condition, and gives the next condition first.
    f"{ONNX_PREFIX}Loop": (IndexMaps(same_index, _after_condition),),
    f"{ONNX_PREFIX}Scan": (_SAME,),
    f"{ONNX_PREFIX}8::Scan": (IndexMaps(_after_selector, same_index),),
}
"""By parent op type, the maps of each subgraph in turn; the last repeat. Users may add types."""


def index_maps(parent: NodeOp, slot: int) -> IndexMaps | None:
    maps = INDEX_MAPS.get(parent.kind) or INDEX_MAPS.get(without_opset(parent.kind))
    return maps[min(slot, len(maps) - 1)] if maps else None


def data_nodes(graph: GraphOp) -> list[NodeOp]:
    return [node for node in graph.nodes() if node.kind == "Data"]


def result_ports(graph: GraphOp) -> list[Port]:
    """The ports that carry the marks of `graph.outputs()`."""
    ports = [port for node in graph.net_outputs() for port in node.input_ports if port.is_set]
    return ports or [producer(value).output_ports[value.index] for value in graph.returned]


class Bindings(NamedTuple):
    arguments: list[tuple[NodeOp, int]]
    """Each Data node, with the parent's input port that feeds it."""
    results: list[int | None]
    """For each of `graph.outputs()`, the parent's output, if it stands for one."""


def port_bindings(parent: NodeOp, slot: int) -> Bindings:
    """What the marks say and, where there are none, what the parent's maps would mark."""
    graph, maps = parent.subgraphs[slot], index_maps(parent, slot) or _SAME
    arguments: list[tuple[NodeOp, int]] = []
    for node in data_nodes(graph):
        port, index = (as_int(node.attributes.get(key)) for key in (PARENT_INDEX, "index"))
        port = maps.input(index) if port is None and index is not None else port
        if port is None or not 0 <= port < len(parent.input_ports):
            raise VerifyException(f"{node.describe()}: it stands for no input of its parent")
        arguments.append((node, port))
    marks = [as_int(port.attrs.get(PARENT_INDEX)) for port in result_ports(graph)]
    return Bindings(arguments, [maps.output(j) if m is None else m for j, m in enumerate(marks)])


def mark_parent_ports(graph: GraphOp, input_map: IndexMap, output_map: IndexMap) -> None:
    """Set `_parent_node_index` on Data nodes, on NetOutput's inputs and on returned outputs.

    An output holds one mark, so `ge.return` must not list a value twice.
    """
    parent = graph.owner

    def checked(index: int, side: str, what: str) -> int:
        count = parent and len(parent.input_ports if side == "input" else parent.output_ports)
        if index < 0 or (count is not None and index >= count):
            raise PassFailedException(f"{what} maps to {side} {index}, which its parent lacks")
        return index

    def marked(port: Port, result: int) -> Port:
        if (index := output_map(result)) is None:
            return port
        what = f"{graph.describe()}: result {result}"
        return port.with_attr(PARENT_INDEX, to_attribute(checked(index, "output", what)))

    for node in data_nodes(graph):
        if (own_index := as_int(node.attributes.get("index"))) is None:
            raise PassFailedException(f"{node.describe()}: a subgraph's Data node needs an index")
        if (index := input_map(own_index)) is not None:
            what = f"{node.describe()}: index {own_index}"
            node.attributes[PARENT_INDEX] = to_attribute(checked(index, "input", what))
    for node in graph.net_outputs():
        inputs = [marked(port, result) for result, port in enumerate(node.input_ports)]
        node.ports_attr = PortsAttr.of(inputs, node.output_ports)
    for result, value in enumerate(graph.returned):
        node = producer(value)
        node.set_output_port(value.index, marked(node.output_ports[value.index], result))
