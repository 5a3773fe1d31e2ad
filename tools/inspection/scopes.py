"""Fold the nodes of a scene into a limited number of boxes.

Each graph starts as one box. Boxes then open while there is room: first those that hold a change,
then outer before inner, and large before small.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise
from os.path import commonprefix

from ...dialects.graph import GraphOp
from ...dialects.node import NodeOp
from .scene import Scene

_CLOSED_SHARE = 2
"""A scope of more than one part in this many of its graph opens even if that takes runs."""


@dataclass(eq=False)
class Box:
    """One node, a name scope, a run of neighbours, or a whole graph."""

    nodes: list[NodeOp]
    scope: str = ""
    """For a name scope, its prefix."""
    parts: list[Box] = field(default_factory=list["Box"])
    """What is drawn in its place, once it is open."""
    clusters: list[Cluster] = field(default_factory=list["Cluster"])
    """The subgraphs of a single node, once it is open."""

    def leaves(self) -> Iterator[Box]:
        pending: list[Box] = [self]
        while pending:
            box = pending.pop()
            pending += reversed(box.parts)
            if box.nodes and not box.parts:
                yield box


@dataclass(eq=False)
class Cluster:
    graph: GraphOp
    content: Box


def fold(scene: Scene, limit: int) -> list[Cluster]:
    """The first `limit` root graphs, in at most that many boxes."""
    queue: list[tuple[bool, int, int, int, Box, int]] = []
    serial = count()

    def offer(box: Box, depth: int, graph_size: int) -> None:
        if len(box.nodes) > 1 or (box.nodes and box.nodes[0].regions):
            is_plain = not scene.marks or scene.marks.keys().isdisjoint(nodes_in(scene, box))
            is_plain &= depth > 0
            heapq.heappush(queue, (is_plain, depth, -len(box.nodes), next(serial), box, graph_size))

    def clusters_of(graphs: Sequence[GraphOp], depth: int) -> list[Cluster]:
        clusters = [Cluster(graph, Box(scene.nodes(graph))) for graph in graphs]
        for cluster in clusters:
            offer(cluster.content, depth, len(cluster.content.nodes))
        return clusters

    roots = clusters_of(scene.roots[:limit], 0)
    room = limit - len(roots)
    while queue and room:
        is_plain, depth, _, _, box, graph_size = heapq.heappop(queue)
        if len(box.nodes) == 1:
            if len(subgraphs := scene.subgraphs(box.nodes[0])) <= room:
                box.clusters = clusters_of(subgraphs, depth + 1)
                room -= len(subgraphs)
            continue
        parts = _by_scope(box.nodes)
        if len(parts) - 1 > room:
            if is_plain and len(box.nodes) * _CLOSED_SHARE <= graph_size:
                continue
            # Changes, and the boxes that wait, need some of the room.
            is_alone = not queue and not scene.marks
            parts = _runs(parts, 1 + (room if is_alone else max(room // 3, 1)))
        box.parts = parts
        room -= len(parts) - 1
        for part in parts:
            offer(part, depth + 1, graph_size)
    return roots


def nodes_in(scene: Scene, box: Box) -> list[NodeOp]:
    """The nodes that a closed box stands for, with those of their subgraphs."""
    nodes = list(box.nodes)
    for node in () if box.clusters else nodes:
        if node.regions:
            for graph in scene.subgraphs(node):
                nodes += scene.nodes(graph)
    return nodes


def _by_scope(nodes: list[NodeOp]) -> list[Box]:
    """Two or more boxes, by the first scope that the names do not share."""
    names = [node.node_name for node in nodes]
    start = commonprefix(names).rfind("/") + 1  # noqa: RUF071 (names are no paths)
    groups: dict[str | NodeOp, list[NodeOp]] = {}
    for node, name in zip(nodes, names, strict=True):
        groups.setdefault(name[: name.find("/", start) + 1] or node, []).append(node)
    return [Box(group, key if isinstance(key, str) else "") for key, group in groups.items()]


def _runs(parts: list[Box], number: int) -> list[Box]:
    """Join neighbours into this many boxes."""
    bounds = [len(parts) * index // number for index in range(number + 1)]
    return [
        parts[start] if end == start + 1 else Box([n for p in parts[start:end] for n in p.nodes])
        for start, end in pairwise(bounds)
    ]
