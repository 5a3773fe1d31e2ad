"""`Graph` and `Node`: a mirror of the IR, in which an input may be unconnected for a while."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from xdsl.ir import Attribute

from ...dialects.analysis import lattice
from ...dialects.analysis.interface import end_nodes
from ...dialects.analysis.order import topological_order
from ...dialects.definitions import Facts, Role, definition_of
from ...dialects.definitions.attribute_values import from_ir, to_ir
from ...dialects.definitions.expressions import Leaf
from ...dialects.definitions.signatures import REQUIRED, Mark, port_names, repeat_count
from ...dialects.dtypes import DType
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp, producer
from ...dialects.ir.types import TensorType, tensor
from .values import StandIn, TensorDesc, attribute_for, value_of

End = tuple["Node", int]
"""One end of a data edge: a node and its port."""

UNKNOWN = tensor(None, DType.UNDEFINED)
CONSTANTS = ("Const", "Constant")


def contradicts(one: TensorType, other: TensorType) -> bool:
    dtypes = {one.dtype, other.dtype} - {DType.UNDEFINED}
    return len(dtypes) > 1 or lattice.contradicts(Facts.of(one), other)


class Node(StandIn):
    def __init__(
        self, graph: Graph, type: str, name: str, ports: int, types: Iterable[TensorType]
    ) -> None:
        self.graph, self.type, self.name, self.types = graph, type, name, list(types)
        self.definition = definition_of(type)
        if self.definition and not self.definition.repeats_input:
            ports = max(ports, len(self.definition.signature.inputs))
        self.op: NodeOp | None = None
        self.attrs: dict[str, Attribute] = {}
        self.port_attrs: dict[tuple[str, int, str], Attribute] = {}
        self.inputs: list[End | None] = [None] * ports
        self.used_ports: set[int] = set()
        """The inputs that are connected, or once were."""
        self.views: dict[int, TensorType] = {}
        self.users: list[dict[End, None]] = [{} for _ in self.types]
        self.before: dict[Node, None] = {}
        self.after: dict[Node, None] = {}
        self.rank = 0
        """It never falls along an edge, which keeps the search for cycles near its start."""
        graph.nodes[self] = None
        graph.by_name[name] = self

    def __repr__(self) -> str:
        return f"{self.type} {quote(self.name)}"

    @property
    def sources(self) -> list[End]:
        return [end for end in self.inputs if end]

    @property
    def constant(self) -> DenseAttr | None:
        value = self.attrs.get("value")
        return value if self.type in CONSTANTS and isinstance(value, DenseAttr) else None

    @property
    def readers(self) -> list[Node]:
        return [user for users in self.users for user, _ in users]

    @property
    def successors(self) -> list[Node]:
        """Without those behind the back edge of a loop."""
        is_back_edge = self.definition and self.definition.role is Role.NEXT_ITERATION
        return [] if is_back_edge else [*self.readers, *self.after]

    def port_name(self, index: int) -> str:
        ports = self.definition.signature.inputs if self.definition else ()
        return "".join(port_names(ports, len(self.inputs))[index : index + 1]) or str(index)

    def connect(self, port: int, source: End | None) -> None:
        if old := self.inputs[port]:
            del old[0].users[old[1]][self, port]
        self.inputs[port] = source
        if source:
            self.used_ports.add(port)
            source[0].users[source[1]][self, port] = None
            self._rank_behind(source[0])

    def wait_for(self, other: Node) -> None:
        self.before[other] = other.after[self] = None
        self._rank_behind(other)

    def _rank_behind(self, other: Node) -> None:
        pending: list[Node] = [self]
        for node in pending:
            if node.rank < other.rank:
                node.rank = other.rank
                pending += node.successors

    def input_type(self, port: int) -> TensorType:
        """As in GE's inference, only the format of an input is the node's own."""
        given = source[0].types[source[1]] if (source := self.inputs[port]) else UNKNOWN
        view = self.views.get(port)
        return given.replace(layout=view.layout) if view and view.layout != "ND" else given

    def declared_attrs(self) -> dict[str, Attribute | None]:
        """Those of its op. GE's nodes hold the defaults too, which the IR leaves out."""
        if self.definition is None:
            return {}
        found, signature = dict[str, Attribute | None](), self.definition.signature
        for name, each in signature.attributes.items():
            default = each.default
            if Mark.INPUT_COUNT in each.marks:
                default = repeat_count(signature.inputs, len(self.inputs))
            elif Mark.OUTPUT_COUNT in each.marks:
                default = repeat_count(signature.outputs, len(self.types))
            elif Mark.RESULT_TYPE in each.marks and self.types[0] is not UNKNOWN:
                default = self.types[0].dtype
            if name in self.attrs:
                found[name] = self.attrs[name]
            elif Mark.DECLARED not in each.marks:
                found[name] = None if default in (REQUIRED, None) else to_ir(each, default)
        return found

    def infer(self) -> None:
        """Give the outputs their types. Those that they have stay if they can. Raises `Misfit`."""
        definition, types = self.definition, self.types
        if (value := self.constant) is not None:
            found = [value.type]
        elif not definition or definition.form == "declared" or definition.written_ports:
            is_copy = definition and self.sources and types[:1] == [UNKNOWN]
            found = [self.input_type(0)] if is_copy else []
        elif not self.inputs:
            return
        else:
            declared = definition.signature.attributes
            given = {k: from_ir(v) for k, v in self.declared_attrs().items() if v is not None}
            given |= {k: types[0] for k, each in declared.items() if Mark.DECLARED in each.marks}
            operands = [
                end and Leaf(Facts.of(self.input_type(port), end[0].constant), None)
                for port, end in enumerate(self.inputs)
            ]
            attributes = definition.completed_attributes(given, len(operands))
            found = [each.type for each in definition.apply_checked(operands, attributes).results]
        for index, (old, new) in enumerate(zip(types, found, strict=False)):
            if old.dtype is DType.UNDEFINED or contradicts(old, new):
                types[index] = new

    def expect_port(self, kind: str, index: int) -> int:
        if not 0 <= index < len(self.inputs if kind == "input" else self.types):
            raise RuntimeError(f"{self} has no {kind} {index}")
        return index

    # GE's API

    def get_inputs_size(self) -> int:
        return len(self.used_ports)

    def get_outputs_size(self) -> int:
        return len(self.types)

    def get_in_control_nodes(self) -> list[Node]:
        return list(self.before)

    def get_out_control_nodes(self) -> list[Node]:
        return list(self.after)

    def get_in_data_nodes_and_port_indexes(self, in_index: int) -> End:
        if (source := self.inputs[self.expect_port("input", in_index)]) is None:
            raise RuntimeError(f"the input {in_index} of {self} is not connected")
        return source

    def get_out_data_nodes_and_port_indexes(self, out_index: int) -> list[End]:
        return list(self.users[self.expect_port("output", out_index)])

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in self.attrs or self.declared_attrs().get(attr_name) is not None

    def get_attr(self, key: str) -> Any:
        return value_of((self.declared_attrs() | self.attrs).get(key), key, repr(self))

    def set_attr(self, key: str, value: Any) -> None:
        if key == "data_format" and self.op and "Conv" in self.type and self.has_attr(key):
            # GE's parsers write it into the image's descriptor too, and a convolution goes by that.
            image = self.input_type(0)
            if image.layout == "ND" and len(image.shape or ()) == len(self.get_attr(key)):
                self.views[0] = image.replace(layout=self.get_attr(key))
        self.attrs[key] = attribute_for(value)

    def _port_attr(self, kind: str, index: int, name: str) -> Any:
        found = self.port_attrs.get((kind, self.expect_port(kind, index), name))
        return value_of(found, name, f"the {kind} {index} of {self}")

    def get_input_attr(self, attr_name: str, input_index: int) -> Any:
        return self._port_attr("input", input_index, attr_name)

    def get_output_attr(self, attr_name: str, output_index: int) -> Any:
        return self._port_attr("output", output_index, attr_name)

    def set_input_attr(self, attr_name: str, input_index: int, value: Any) -> None:
        index = self.expect_port("input", input_index)
        self.port_attrs["input", index, attr_name] = attribute_for(value)

    def set_output_attr(self, attr_name: str, output_index: int, value: Any) -> None:
        index = self.expect_port("output", output_index)
        self.port_attrs["output", index, attr_name] = attribute_for(value)

    def get_input_desc(self, index: int) -> TensorDesc:
        view = self.views.get(self.expect_port("input", index))
        return TensorDesc.of(view or self.input_type(index))

    def get_output_desc(self, index: int) -> TensorDesc:
        return TensorDesc.of(self.types[self.expect_port("output", index)])

    def update_input_desc(self, index: int, tensor_desc: TensorDesc) -> None:
        self.views[self.expect_port("input", index)] = tensor_desc.as_type()

    def update_output_desc(self, index: int, tensor_desc: TensorDesc) -> None:
        self.types[self.expect_port("output", index)] = tensor_desc.as_type()


class Graph(StandIn):
    def __init__(self, name: str | None = "graph") -> None:
        self.name = name or "graph"
        self.nodes: dict[Node, None] = {}
        self.by_name: dict[str, Node] = {}
        self.attrs: dict[str, Attribute] = {}
        self.subgraphs: dict[Node, list[Graph]] = {}
        self.op: GraphOp | None = None
        self.interface: list[Node] = []
        self.end: Node | None = None
        """The NetOutput that stands for `ge.return`, or for the outputs that a graph implies."""

    @staticmethod
    def of(op: GraphOp) -> Graph:
        graph, mirrors = Graph(op.graph_name), dict[NodeOp, Node]()
        graph.op, graph.attrs = op, dict(op.attributes)
        for each in op.nodes():
            types = [value.type for value in each.outputs]
            node = Node(graph, each.op_type, each.node_name, len(each.input_ports), types)
            node.op, node.attrs, mirrors[each] = each, dict(each.attributes), node
            node.port_attrs, node.views = port_attrs_of(each), views_of(each)
            if each.regions:
                graph.subgraphs[node] = [*map(Graph.of, each.subgraphs)]
        for each, node in mirrors.items():
            for port, value in zip(each.ports.connected, each.inputs, strict=True):
                node.connect(port, (mirrors[producer(value)], value.index))
            for token in each.control_inputs:
                node.wait_for(mirrors[producer(token)])
        for rank, each in enumerate(topological_order(mirrors)):
            mirrors[each].rank = rank
        if results := results_of(op):
            graph.end = graph.add_net_output([(mirrors[producer(v)], v.index) for v in results])
        graph.interface = [node for node in graph.nodes if node.type in ("Data", "NetOutput")]
        return graph

    def add_net_output(self, results: Sequence[End]) -> Node:
        end = Node(self, "NetOutput", "Node_Output", len(results), ())
        for port, result in enumerate(results):
            end.connect(port, result)
        return end

    @cached_property
    def arguments(self) -> dict[Node, int]:
        """Of a pattern or a replacement, the Data nodes with their indices."""
        return {node: node.get_attr("index") for node in self.nodes if node.type == "Data"}

    @property
    def results(self) -> list[End]:
        return [end for node in self.nodes if node.type == "NetOutput" for end in node.sources]

    def in_order(self) -> list[Node]:
        """Producers first, and new nodes just before their first user. Refuses a cycle."""
        done, path = dict[Node, None](), dict[Node, None]()
        pending = list(reversed(self.nodes))
        while pending:
            if (node := pending[-1]) in done or node in path:
                done[pending.pop()] = None
                path.pop(node, None)
                continue
            path[node] = None
            for other in reversed([*(source for source, _ in node.sources), *node.before]):
                if other.definition and other.definition.role is Role.NEXT_ITERATION:
                    continue
                if other in path:
                    raise RuntimeError(f"{node} is in a cycle, with {other}")
                pending.append(other)
        return list(done)

    def _expect(self, *nodes: Node) -> None:
        for node in nodes:
            if node not in self.nodes:
                raise RuntimeError(f"{node} is not in the graph {quote(self.name)}")

    # GE's API

    def get_direct_nodes(self) -> list[Node]:
        return list(self.nodes)

    def get_all_nodes(self) -> list[Node]:
        return [node for graph in (self, *self.get_all_subgraphs()) for node in graph.nodes]

    def get_all_subgraphs(self) -> list[Graph]:
        direct = [graph for graphs in self.subgraphs.values() for graph in graphs]
        return [each for graph in direct for each in (graph, *graph.get_all_subgraphs())]

    def get_subgraph(self, name: str) -> Graph | None:
        return next((graph for graph in self.get_all_subgraphs() if graph.name == name), None)

    def find_node_by_name(self, name: str) -> Node:
        if (node := self.by_name.get(name)) is None or node not in self.nodes:
            raise RuntimeError(f"the graph {quote(self.name)} has no node {quote(name)}")
        return node

    def get_attr(self, key: str) -> Any:
        return value_of(self.attrs.get(key), key, f"the graph {quote(self.name)}")

    def set_attr(self, key: str, value: Any) -> None:
        self.attrs[key] = attribute_for(value)

    def add_data_edge(
        self, src_node: Node, src_port_index: int, dst_node: Node, dst_port_index: int
    ) -> None:
        self._expect(src_node, dst_node)
        if dst_node.inputs[dst_node.expect_port("input", dst_port_index)]:
            raise RuntimeError(f"the input {dst_port_index} of {dst_node} is connected already")
        dst_node.connect(dst_port_index, (src_node, src_node.expect_port("output", src_port_index)))

    def add_control_edge(self, src_node: Node, dst_node: Node) -> None:
        self._expect(src_node, dst_node)
        dst_node.wait_for(src_node)

    def remove_edge(
        self, src_node: Node, src_port_index: int, dst_node: Node, dst_port_index: int
    ) -> None:
        """The ports of a control edge are -1."""
        source = src_node, src_port_index
        if src_port_index == dst_port_index == -1 and src_node in dst_node.before:
            del dst_node.before[src_node], src_node.after[dst_node]
        elif dst_node.inputs[dst_node.expect_port("input", dst_port_index)] == source:
            dst_node.connect(dst_port_index, None)
        else:
            raise RuntimeError(f"there is no such edge from {src_node} to {dst_node}")

    def remove_node(self, node: Node) -> None:
        """Its edges go with it, and nothing takes their place."""
        self._expect(node)
        own = [(node, port) for port in range(len(node.inputs))]
        for user, port in (*own, *(end for users in node.users for end in users)):
            user.connect(port, None)
        for other in list(node.before):
            self.remove_edge(other, -1, node, -1)
        for other in list(node.after):
            self.remove_edge(node, -1, other, -1)
        del self.nodes[node]
        self.subgraphs.pop(node, None)


def results_of(op: GraphOp) -> Sequence[Any]:
    """The outputs that no NetOutput holds."""
    is_open = op.owner is None and not op.has_outputs()
    return [value for node in end_nodes(op) for value in node.outputs] if is_open else op.returned


def views_of(op: NodeOp) -> dict[int, TensorType]:
    return {i: port.type for i, port in enumerate(op.input_ports) if port.is_set and port.type}


def port_attrs_of(op: NodeOp) -> dict[tuple[str, int, str], Attribute]:
    return {
        (kind, index, name): value
        for kind, ports in (("input", op.input_ports), ("output", op.output_ports))
        for index, port in enumerate(ports)
        for name, value in port.attrs.items()
    }
