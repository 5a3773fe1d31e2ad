"""Find the nodes that users name."""

from xdsl.utils.exceptions import DiagnosticException

from ..ir.graph import GraphOp
from ..ir.literals import quote
from ..ir.node import NodeOp, Tensor, producer
from ..support.suggestions import did_you_mean
from .interface import Output, outputs_of, value_name


class UnknownName(DiagnosticException):
    pass


class NodeIndex:
    def __init__(self, *graphs: GraphOp) -> None:
        """Of nodes with one name, that of the earliest graph counts."""
        self._nodes = {node.node_name: node for graph in graphs[::-1] for node in graph.nodes()}

    def node(self, name: str) -> NodeOp:
        if name not in self._nodes:
            hint = did_you_mean(name, self._known_names())
            raise UnknownName(f"no node is named {quote(name)}{hint}")
        return self._nodes[name]

    def value(self, name: str) -> Tensor:
        """The output `node:index`, or a node's first."""
        node_name, colon, index = name.rpartition(":")
        if name in self._nodes or not (colon and index.isdecimal() and len(index) < 10):
            node_name, index = name, "0"
        node = self.node(node_name)
        if int(index) >= len(node.outputs):
            raise UnknownName(f"{node.describe()} has no output {index}")
        return node.outputs[int(index)]

    def _known_names(self) -> list[str]:
        return list(self._nodes)


class OutputIndex(NodeIndex):
    """Knows the names of a graph's outputs too, which outlast the nodes that had them."""

    def __init__(self, graph: GraphOp) -> None:
        super().__init__(graph)
        self._outputs = {
            output.name: output
            for output in reversed(outputs_of(graph))
            if output.name != value_name(output.value)
        }

    def output(self, name: str) -> Output:
        """The output of this name, or else a node's value. `name:0` means a node, if it can."""
        if name in self._outputs:
            return self._outputs[name]
        stem = name.removesuffix(":0")
        if stem in self._outputs and self._nodes.keys().isdisjoint((name, stem)):
            return self._outputs[stem]
        value = self.value(name)
        return Output(value_name(value), value, value.type)

    def owner(self, name: str) -> NodeOp:
        """The node that has this name, or gives the value of this name."""
        return self._nodes.get(name) or producer(self.output(name).value)

    def _known_names(self) -> list[str]:
        return [*self._outputs, *self._nodes]
