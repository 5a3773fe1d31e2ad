"""Fold the nodes of a scene into a limited number of boxes.

Each graph starts as one box. Boxes then open while there is room: first those that hold a change,
then outer before inner, and large before small. Repeated layers open together or not at all.
"""

from __future__ import annotations

import heapq
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, groupby, pairwise
from operator import eq
from os.path import commonprefix

from ....dialects.dtypes import ALL_FLOATS
from ....dialects.ir.graph import GraphOp
from ....dialects.ir.node import NodeOp
from .scene import Scene

_MAX_PERIODS = 12
_CLOSED_SHARE = 2
"""A scope of more than one part in this many of its graph opens even if that takes runs."""
_MAX_LOOSE_NODES = 4
"""More nodes in a row between name scopes share a box. They mostly compute shapes and masks."""


@dataclass(eq=False)
class Box:
    """One node, a name scope, a run of neighbours, or a whole graph."""

    nodes: list[NodeOp]
    scope: str = ""
    """For a name scope, its prefix."""
    family: str = ""
    """What it has in common with the other repeats of its layer."""
    is_glue: bool = False
    """Whether it is loose nodes between name scopes, which only a full picture shows."""
    parts: list[Box] = field(default_factory=list["Box"])
    """What is drawn in its place, once it is open."""
    clusters: list[DotCluster] = field(default_factory=list["DotCluster"])
    """The subgraphs of a single node, once it is open."""

    def leaves(self) -> Iterator[Box]:
        pending: list[Box] = [self]
        while pending:
            box = pending.pop()
            pending += reversed(box.parts)
            if box.nodes and not box.parts:
                yield box


@dataclass(eq=False)
class DotCluster:
    graph: GraphOp
    content: Box


def fold(scene: Scene, limit: int) -> list[DotCluster]:
    """The first `limit` root graphs, in at most that many boxes."""
    queue: list[tuple[bool, int, int, int, list[Box], int]] = []
    families: dict[tuple[str, int], list[Box]] = {}
    serial = count()

    def offer(box: Box, depth: int, graph_size: int) -> None:
        if len(box.nodes) < 2 and not (box.nodes and box.nodes[0].regions):
            return
        is_plain = not scene.marks or scene.marks.keys().isdisjoint(nodes_in(scene, box))
        is_plain &= depth > 0
        if is_plain and box.is_glue and graph_size > limit:
            return
        is_repeat = is_plain and box.family and len(box.nodes) > 1
        family = families.setdefault((box.family, depth), []) if is_repeat else []
        family.append(box)
        if len(family) == 1:
            entry = is_plain, depth, -len(box.nodes), next(serial), family, graph_size
            heapq.heappush(queue, entry)

    def clusters_of(graphs: Sequence[GraphOp], depth: int) -> list[DotCluster]:
        clusters = [DotCluster(graph, Box(scene.nodes(graph))) for graph in graphs]
        for cluster in clusters:
            offer(cluster.content, depth, len(cluster.content.nodes))
        return clusters

    roots = clusters_of(scene.roots[:limit], 0)
    room = limit - len(roots)
    while queue and room:
        is_plain, depth, _, _, family, graph_size = heapq.heappop(queue)
        box = family[0]
        families.pop((box.family, depth), None)
        if len(box.nodes) == 1:
            if len(subgraphs := scene.subgraphs(box.nodes[0])) <= room:
                box.clusters = clusters_of(subgraphs, depth + 1)
                room -= len(subgraphs)
            continue
        contents = [_parts(scene, each, room) for each in family]
        is_minor = is_plain and len(box.nodes) * _CLOSED_SHARE <= graph_size
        if is_minor and graph_size > limit and _computes_shapes(contents[0]):
            continue
        if sum(map(len, contents)) - len(family) > room:
            if len(family) > 1 or is_minor:
                continue
            # Changes, and the boxes that wait, need some of the room.
            is_alone = not queue and not scene.marks
            contents = [_runs(contents[0], 1 + (room if is_alone else max(room // 3, 1)))]
        for each, parts in zip(family, contents, strict=True):
            each.parts = parts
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


def _parts(scene: Scene, box: Box, room: int) -> list[Box]:
    """What a box opens into: name scopes, or else repeated layers if its nodes are too many."""
    parts = _by_scope(scene, box.nodes)
    scoped = sum(len(part.nodes) for part in parts if len(part.nodes) > _MAX_LOOSE_NODES)
    if scoped * _CLOSED_SHARE > len(box.nodes):
        parts = _with_glue(parts, box.nodes)
    if len(parts) - 1 <= room:
        return parts
    starts = _repeated_stretch([node.kind for node in box.nodes], max_repeats=room - 1)
    if starts is None:
        return parts
    nodes, family = box.nodes, f"repeats of {box.nodes[starts.start].node_name}"
    layers = [Box(nodes[start : start + starts.step], family=family) for start in starts]
    head, tail = (Box(rest, is_glue=True) for rest in (nodes[: starts.start], nodes[starts.stop :]))
    return [part for part in (head, *layers, tail) if part.nodes]


def _computes_shapes(parts: list[Box]) -> bool:
    """Whether most are single nodes that give no floats, and would crowd out the layers."""
    singles = [part.nodes[0] for part in parts if len(part.nodes) == 1]
    return 2 * sum(not gives_floats(node) for node in singles) > len(parts)


def gives_floats(node: NodeOp) -> bool:
    return any(output.type.dtype in ALL_FLOATS for output in node.outputs)


def _with_glue(parts: list[Box], nodes: list[NodeOp]) -> list[Box]:
    position = {node: index for index, node in enumerate(nodes)}
    # Only neighbours may share a box, or arrows would leave it and come back.
    rows = {
        part: position[part.nodes[0]] - index
        for index, part in enumerate(parts)
        if len(part.nodes) == 1 and part.nodes[0].role is None
    }
    joined: list[Box] = []
    for row_key, group in groupby(parts, rows.get):
        row = list(group)
        if row_key is not None and len(row) > _MAX_LOOSE_NODES:
            row = [Box([part.nodes[0] for part in row], is_glue=True)]
        joined += row
    return joined


def _by_scope(scene: Scene, nodes: list[NodeOp]) -> list[Box]:
    """Two or more boxes, by the first scope that the names do not share."""
    names = [*map(scene.path, nodes)]
    start = commonprefix(names).rfind("/") + 1  # noqa: RUF071 (names are no paths)
    groups: dict[str | NodeOp, list[NodeOp]] = {}
    for node, name in zip(nodes, names, strict=True):
        groups.setdefault(name[: name.find("/", start) + 1] or node, []).append(node)
    scopes = [key if isinstance(key, str) else "" for key in groups]
    return [
        Box(group, scope, family=re.sub(r"_?\d+", "", scope))
        for scope, group in zip(scopes, groups.values(), strict=True)
    ]


def _runs(parts: list[Box], number: int) -> list[Box]:
    """Join neighbours into this many boxes."""
    bounds = [len(parts) * index // number for index in range(number + 1)]
    return [
        parts[start] if end == start + 1 else Box([n for p in parts[start:end] for n in p.nodes])
        for start, end in pairwise(bounds)
    ]


def _repeated_stretch(keys: Sequence[Hashable], max_repeats: int) -> range | None:
    """Where each repeat starts, in a stretch that repeats and is at least half of the keys.

    It finds the layers of a network whose names do not tell them.
    """
    places: dict[Hashable, list[int]] = {}
    for index, key in enumerate(keys):
        places.setdefault(key, []).append(index)
    # What is rare comes once or twice in a layer, so its distances are the likely periods.
    rarest = sorted((found for found in places.values() if len(found) > 1), key=len)
    periods = dict.fromkeys(
        b - found[0] for found in rarest for b in found[1:4] if b - found[0] > 1
    )
    best = range(0)
    for period in sorted(list(periods)[:_MAX_PERIODS]):
        start = 0
        for is_equal, run in groupby(map(eq, keys, keys[period:])):
            length = len(list(run))
            repeats = length // period + 1
            if (
                is_equal
                and 1 < repeats <= max_repeats
                and repeats * period > best.stop - best.start
            ):
                best = range(start, start + repeats * period, period)
            start += length
    return best if best and 2 * (best.stop - best.start) >= len(keys) else None
