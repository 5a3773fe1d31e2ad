"""A difference as a flat list, which outlives the graphs and prints as text or JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ....dialects.ir.graph import GraphOp
from ....dialects.ir.literals import quote
from ....dialects.ir.node import NodeOp
from ..tables import shown
from .graph_diff import Difference

EVENTS = ("added", "removed", "renamed", "changed")


class Entry(NamedTuple):
    event: str
    graph: str
    name: str | None = None
    """The node, or None if the entry is about the graph itself."""
    op: str | None = None
    old_name: str | None = None
    details: Sequence[str] = ()

    @staticmethod
    def of(
        event: str, node: NodeOp, old_name: str | None = None, details: Sequence[str] = ()
    ) -> "Entry":
        return Entry(event, node.graph.graph_name, node.node_name, node.kind, old_name, details)


def entries_of(difference: Difference) -> list[Entry]:
    entries = [
        *(Entry.of("added", node) for node in difference.added),
        *(Entry.of("removed", node) for node in difference.removed),
        *(Entry.of("renamed", new, old.node_name) for old, new in difference.renamed),
        *(Entry.of("changed", new, details=details) for _, new, details in difference.changed),
    ]
    for before, after, details in difference.graphs:
        event = "changed" if before and after else "added" if after else "removed"
        graph: GraphOp | None = after or before
        entries.append(Entry(event, graph.graph_name if graph else "", details=details))
    return entries


def as_json(entries: Sequence[Entry]) -> dict[str, Any]:
    lists: dict[str, list[object]] = {key: [] for key in (*EVENTS, "graphs")}
    for entry in entries:
        record = {key: value for key, value in entry._asdict().items() if value not in (None, ())}
        lists["graphs" if entry.name is None else entry.event].append(record)
    return {"same": not entries, **lists}


def summary(entries: Sequence[Entry]) -> str:
    counts = Counter(entry.event for entry in entries if entry.name is not None)
    parts = [f"{counts[event]:,} {event}" for event in EVENTS if counts[event]]
    return ", ".join(parts) or ("no node differs" if entries else "no change")


def lines_of(entries: Sequence[Entry], indent: str = "") -> Iterator[str]:
    """The entries under the names of their graphs."""
    by_graph: dict[str, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.name is not None):
        by_graph.setdefault(entry.graph, []).append(entry)
    for graph, group in by_graph.items():
        yield f"{indent}graph {quote(graph)}"
        for event, _, name, op, old_name, details in group:
            old = "" if old_name is None else f"{quote(old_name)} -> "
            subject = "the graph" if name is None else f"{shown(op or '')} {old}{quote(name)}"
            yield f"{indent}  {event:7} {subject}"
            yield from (f"{indent}    {detail}" for detail in details)
