"""Find the nodes that users name."""

from difflib import get_close_matches

from xdsl.utils.exceptions import DiagnosticException

from .graph import GraphOp
from .literals import quote
from .node import NodeOp, Tensor

_MAX_COMPARED_NAMES = 2000


class UnknownName(DiagnosticException):
    pass


def did_you_mean(name: str, names: list[str]) -> str:
    """The end of a message about a mistyped name: its likeliest meaning, if it has one."""
    pairs = {name[i : i + 2].lower() for i in range(len(name) - 1)}

    def unlikeness(other: str) -> tuple[int, int]:
        lowered = other.lower()
        return -sum(pair in lowered for pair in pairs), abs(len(other) - len(name))

    # difflib takes seconds on 100,000 names, so it sees only those with the most letter pairs.
    likely = sorted(names, key=unlikeness)[:_MAX_COMPARED_NAMES]
    scoped = [other for other in likely if other.lower().endswith(f"/{name.lower()}")]
    nearest = scoped or get_close_matches(name, likely, n=1, cutoff=0.4)
    return f"; did you mean {quote(nearest[0])}?" if nearest else ""


class NodeIndex:
    def __init__(self, *graphs: GraphOp) -> None:
        """Of nodes with one name, that of the earliest graph counts."""
        self._nodes = {node.node_name: node for graph in graphs[::-1] for node in graph.nodes()}

    def node(self, name: str) -> NodeOp:
        if name not in self._nodes:
            hint = did_you_mean(name, list(self._nodes))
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
