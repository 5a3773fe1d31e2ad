"""What a picture is about: a module's nodes and edges, with those that an earlier module lost."""

from collections.abc import Iterator
from typing import Any, Literal

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult

from ....dialects.analysis.order import topological_order
from ....dialects.definitions.traits import CONSTANTS
from ....dialects.ir.declared import IdentityOp
from ....dialects.ir.graph import GraphOp, root_graphs
from ....dialects.ir.node import NodeOp, consumers, producer
from ..diffing.graph_diff import compare

ChangeKind = Literal["added", "removed", "changed"]
Edge = tuple[NodeOp, NodeOp, OpResult[Any], bool]
"""Source, user, value, and whether the edge is gone."""


class Scene:
    def __init__(self, module: ModuleOp, before: ModuleOp | None = None) -> None:
        self.roots = root_graphs(module)
        self.is_comparison = before is not None
        self.marks: dict[NodeOp, ChangeKind] = {}
        self.notes: dict[NodeOp, str] = {}
        """What changed in a node."""
        self._matches: dict[NodeOp, NodeOp] = {}
        """What each node of the earlier module became."""
        self._removed: dict[GraphOp, list[NodeOp]] = {}
        self._removed_subgraphs: dict[NodeOp, list[GraphOp]] = {}
        self._inlined: dict[NodeOp, bool] = {}
        self._paths: dict[NodeOp, str] = {}
        self._orders: dict[GraphOp, list[NodeOp]] = {}
        self._edges: dict[GraphOp, list[Edge]] = {}
        if before is not None:
            self._compare(before, module)

    def _compare(self, before: ModuleOp, after: ModuleOp) -> None:
        difference = compare(before, after)
        for old, new in difference.renamed:
            self.marks[new], self.notes[new] = "changed", f"was named {old.node_name}"
        for change in difference.changed:
            self.marks[change.after] = "changed"
            self.notes[change.after] = "; ".join(change.details)
        for node in difference.added:
            self.marks[node] = "added"
        self._matches = difference.matches
        for node in difference.removed:
            self.marks[node] = "removed"
            if (graph := difference.matched_graphs.get(node.graph)) is not None:
                self._removed.setdefault(graph, []).append(node)
        for old, new, _ in difference.graphs:
            if old is not None and new is None:
                if (parent := old.owner) is None:
                    self.roots.append(old)
                elif parent in self._matches:  # A removed node still holds its subgraphs.
                    self._removed_subgraphs.setdefault(self._matches[parent], []).append(old)

    def subgraphs(self, node: NodeOp) -> list[GraphOp]:
        return node.subgraphs + self._removed_subgraphs.get(node, [])

    def nodes(self, graph: GraphOp) -> list[NodeOp]:
        """Producers first, each close to its first user, so that a run of nodes hangs together.

        Constants that stand in their users' boxes are left out.
        """
        if graph not in self._orders:
            self._orders[graph] = [n for n in self._ordered(graph) if not self.is_inlined(n)]
            self._adopt_scopes(self._orders[graph])
        return self._orders[graph]

    def path(self, node: NodeOp) -> str:
        """Its name. A node that a compiler put in has no scope, and stands in its producer's."""
        return self._paths.get(node, node.node_name)

    def _adopt_scopes(self, nodes: list[NodeOp]) -> None:
        for node in nodes:
            if "/" not in node.node_name and node.role is None:
                sources = [producer(x) for x in node.inputs if not self.is_inlined(producer(x))]
                if scope := sources and self.path(sources[0]).rpartition("/")[0]:
                    self._paths[node] = f"{scope}/{node.node_name}"

    def is_inlined(self, node: NodeOp) -> bool:
        """Whether it is a constant, or an Identity of one, of which only its users need tell."""
        if node not in self._inlined:
            source = producer(node.inputs[0]) if type(node) is IdentityOp else node
            self._inlined[node] = (
                source.role in CONSTANTS
                and len(node.all_inputs) == (source is not node)
                and (source is node or self.is_inlined(source))
                and node not in self.marks
                and node.is_used
                and not node.control_users()
                and not any(value.op is node for value in node.graph.returned)
            )
        return self._inlined[node]

    def _ordered(self, graph: GraphOp) -> list[NodeOp]:
        nodes = graph.nodes()
        ends = [node for node in nodes if not node.is_used]
        ordered = topological_order(ends + nodes)
        if graph not in self._removed:
            return ordered
        position = {node: index for index, node in enumerate(ordered)}
        for node in reversed(self._removed[graph]):
            near = [self._matches.get(n, n) for n in node.users() + node.predecessors()]
            position[node] = next((position[n] for n in near if n in position), 0)
        return sorted(self._removed[graph] + ordered, key=position.__getitem__)

    def edges(self, graph: GraphOp) -> list[Edge]:
        """The edges of a graph, and those of the nodes that it has lost."""
        if graph not in self._edges:
            nodes = self.nodes(graph)
            gone = {n: None for n in nodes if self.marks.get(n) == "removed"} if self.marks else {}
            edges = [
                (producer(v), n, v, False) for n in nodes if n not in gone for v in n.all_inputs
            ]
            edges += [edge for node in gone for edge in self._lost_edges(node)]
            self._edges[graph] = [edge for edge in edges if not self.is_inlined(edge[0])]
        return self._edges[graph]

    def _lost_edges(self, node: NodeOp) -> Iterator[Edge]:
        for value in node.all_inputs:
            yield self._matches.get(producer(value), producer(value)), node, value, True
        for value in node.results:
            for user, _ in consumers(value):
                if user in self._matches:
                    yield node, self._matches[user], value, True
