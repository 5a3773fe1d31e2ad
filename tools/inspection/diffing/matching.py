"""Find which node of one graph is which node of another: by name, and else by structure."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from ....dialects.analysis.order import forward_predecessors, topological_order
from ....dialects.ir.graph import GraphOp
from ....dialects.ir.node import NodeOp, consumers, producer
from .node_contents import Contents, Numbering

Pair = tuple[NodeOp, NodeOp]
Colours = dict[NodeOp, int]
"""Only nodes of one colour can be the same node."""

_CONTROL = -1
_BOUNDARY = ("Data", "NetOutput")


def match_nodes(before: GraphOp, after: GraphOp, contents: Contents) -> dict[NodeOp, NodeOp]:
    """For each node of `before` that `after` has too, its match there."""
    olds, news = before.nodes(), after.nodes()
    named = {node.node_name: node for node in news}
    matches = {old: new for old in olds if (new := named.get(old.node_name)) is not None}
    if len(matches) < min(len(olds), len(news)):
        _Renames(matches, contents).find(olds, news)
    return matches


def _inputs(node: NodeOp) -> list[tuple[NodeOp, int, int]]:
    """Each producer with the edge's operand and result index. Control edges have no order."""
    count = len(node.ports.connected)
    return [
        (producer(value), i, value.index) if i < count else (producer(value), _CONTROL, _CONTROL)
        for i, value in enumerate(node.all_inputs)
    ]


def _uses(node: NodeOp) -> list[tuple[NodeOp, int, int]]:
    data = [(user, i, value.index) for value in node.outputs for user, i in consumers(value)]
    if node.token.first_use is not None:
        data += [(user, _CONTROL, _CONTROL) for user in node.control_users()]
    return data


class _Renames:
    def __init__(self, matches: dict[NodeOp, NodeOp], contents: Contents) -> None:
        self._matches = matches
        self._contents = contents
        self._inputs, self._uses = cache(_inputs), cache(_uses)
        self._numbers = Numbering()
        self._pair_colours: Colours = {}
        for old, new in matches.items():
            self._pair(old, new)

    def find(self, olds: list[NodeOp], news: list[NodeOp]) -> None:
        # First the nodes whose whole surroundings are the same.
        olds, news = self._unmatched(olds), self._unmatched(news)
        colours = self._deep_colours(olds) | self._deep_colours(news)
        self._spread(self._alike(_on_one_edge(olds), _on_one_edge(news), colours), colours)

        # Then those near a change, starting from the matched nodes and the graph's boundary.
        olds, news = self._unmatched(olds), self._unmatched(news)
        colours = {node: self._local_colour(node) for node in olds + news}
        near = {
            other: None for node in olds for other, _, _ in self._inputs(node) + self._uses(node)
        }
        for old in [node for node in near if node in self._matches]:
            self._spread(self._neighbours(old, self._matches[old], colours), colours)
        boundary = [node for node in olds if node.kind in _BOUNDARY]
        self._spread(self._alike(_on_one_edge(boundary), _on_one_edge(news), colours), colours)

    def _pair(self, old: NodeOp, new: NodeOp) -> None:
        self._matches[old] = new
        self._pair_colours[old] = self._pair_colours[new] = -1 - len(self._pair_colours)

    def _unmatched(self, nodes: list[NodeOp]) -> list[NodeOp]:
        return [node for node in nodes if node not in self._pair_colours]

    def _local_colour(self, node: NodeOp) -> int:
        sources = [(self._pair_colours.get(producer(value)), value.index) for value in node.inputs]
        return self._numbers[self._contents.signature(node), *sources]

    def _deep_colours(self, nodes: list[NodeOp]) -> Colours:
        """Colours that sum up all that is above and below a node, as far as matched nodes."""
        numbers, matched = self._numbers, self._pair_colours
        order = topological_order(
            nodes, lambda node: [n for n in forward_predecessors(node) if n not in matched]
        )
        colours = {node: numbers[self._contents.signature(node)] for node in order}
        for sweep, edges_of in ((order, self._inputs), (order[::-1], self._uses)):
            for node in sweep:
                edges = [(matched.get(n) or colours[n], i, j) for n, i, j in edges_of(node)]
                colours[node] = numbers[colours[node], *sorted(edges)]
        return colours

    def _spread(self, candidates: Iterator[Pair], colours: Colours) -> None:
        """Pair depth first, so that a choice among like nodes decides their neighbours too."""
        stack = [candidates]
        while stack:
            if (pair := next(stack[-1], None)) is None:
                stack.pop()
            else:
                self._pair(*pair)
                stack.append(self._neighbours(*pair, colours))

    def _neighbours(self, old: NodeOp, new: NodeOp, colours: Colours) -> Iterator[Pair]:
        for edges_of in (self._inputs, self._uses):
            if news := [edge for edge in edges_of(new) if edge[0] not in self._pair_colours]:
                yield from self._alike(edges_of(old), news, colours)

    def _alike(
        self,
        olds: Iterable[tuple[NodeOp, int, int]],
        news: list[tuple[NodeOp, int, int]],
        colours: Colours,
    ) -> Iterator[Pair]:
        """Pairs of one colour on like edges, whose nodes are still free when their turn comes."""
        matched = self._pair_colours
        waiting: defaultdict[object, list[NodeOp]] = defaultdict(list)
        for new, operand, result in reversed(news):
            if new not in matched:
                waiting[colours[new], operand, result].append(new)
        for old, operand, result in olds if waiting else ():
            group = None if old in matched else waiting.get((colours[old], operand, result))
            while group and old not in matched:
                if (new := group.pop()) not in matched:
                    yield old, new


def _on_one_edge(nodes: list[NodeOp]) -> list[tuple[NodeOp, int, int]]:
    """Nodes as if all were on the same edge."""
    return [(node, 0, 0) for node in nodes]
