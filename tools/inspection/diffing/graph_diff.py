"""What differs between two modules, whatever the order of their nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from ....dialects.ir.attributes import Descriptor
from ....dialects.ir.graph import GraphOp, graphs_in, root_graphs
from ....dialects.ir.literals import quote
from ....dialects.ir.node import NodeOp, Tensor, producer
from .matching import match_nodes
from .node_contents import Contents, named_descriptors


class NodeChange(NamedTuple):
    before: NodeOp
    after: NodeOp
    details: list[str]


class GraphChange(NamedTuple):
    """A change to a graph itself. A graph that was added or removed has only one side."""

    before: GraphOp | None
    after: GraphOp | None
    details: list[str]


@dataclass
class Difference:
    added: list[NodeOp] = field(default_factory=list[NodeOp])
    removed: list[NodeOp] = field(default_factory=list[NodeOp])
    renamed: list[tuple[NodeOp, NodeOp]] = field(default_factory=list[tuple[NodeOp, NodeOp]])
    changed: list[NodeChange] = field(default_factory=list[NodeChange])
    graphs: list[GraphChange] = field(default_factory=list[GraphChange])
    matches: dict[NodeOp, NodeOp] = field(default_factory=dict[NodeOp, NodeOp])
    """What each node that was not removed became."""
    matched_graphs: dict[GraphOp, GraphOp] = field(default_factory=dict[GraphOp, GraphOp])

    def __bool__(self) -> bool:
        return any((self.added, self.removed, self.renamed, self.changed, self.graphs))


def compare(before: ModuleOp, after: ModuleOp, bookkeeping: bool = False) -> Difference:
    """The difference over all graphs and subgraphs. Ids and bookkeeping count only if asked."""
    comparison = _Comparison(Contents(bookkeeping))
    olds, news = root_graphs(before), root_graphs(after)
    for old, new in _paired_graphs(olds, news):
        comparison.add_graphs(old, new)
    return comparison.difference


def _paired_graphs(
    olds: list[GraphOp], news: list[GraphOp]
) -> Iterator[tuple[GraphOp | None, GraphOp | None]]:
    """Graphs pair by name, and the rest in order."""
    named = {graph.graph_name: graph for graph in reversed(news)}
    matches = {old: named.pop(old.graph_name) for old in olds if old.graph_name in named}
    taken = set(matches.values())
    yield from matches.items()
    yield from zip_longest(
        [g for g in olds if g not in matches], [g for g in news if g not in taken]
    )


def _source(value: Tensor | None) -> str:
    if value is None:
        return "none"
    return quote(producer(value).node_name) + (f":{value.index}" if value.index else "")


class _Comparison:
    def __init__(self, contents: Contents) -> None:
        self.difference = Difference()
        self._contents = contents
        self._matches = self.difference.matches

    def add_graphs(self, before: GraphOp | None, after: GraphOp | None) -> None:
        found = self.difference
        if before is None or after is None:
            for graph in graphs_in(before) if before else ():
                found.graphs.append(GraphChange(graph, None, []))
                found.removed += graph.nodes()
            for graph in graphs_in(after) if after else ():
                found.graphs.append(GraphChange(None, graph, []))
                found.added += graph.nodes()
            return
        found.matched_graphs[before] = after
        matches = match_nodes(before, after, self._contents)
        self._matches.update(matches)
        if details := list(self._graph_details(before, after)):
            found.graphs.append(GraphChange(before, after, details))
        for old in before.nodes():
            if old not in matches:
                found.removed.append(old)
                for graph in old.subgraphs:
                    self.add_graphs(graph, None)
        originals = {new: old for old, new in matches.items()}
        for new in after.nodes():
            if (old := originals.get(new)) is not None:
                self._add_nodes(old, new)
            else:
                found.added.append(new)
                for graph in new.subgraphs:
                    self.add_graphs(None, graph)

    def _add_nodes(self, old: NodeOp, new: NodeOp) -> None:
        contents, details = self._contents, list[str]()
        if old.node_name != new.node_name:
            self.difference.renamed.append((old, new))
        if contents.bookkeeping or contents.signature(old) != contents.signature(new):
            details += self._own_details(old, new)
        if not self._has_same_operands(old, new):
            details += self._edge_details(old, new)
        graphs: list[tuple[GraphOp | None, GraphOp | None]] = []
        if old.regions or new.regions:
            olds, news = old.subgraphs, new.subgraphs
            graphs += _paired_graphs(olds, news)
            if set(graphs) != set(zip(olds, news, strict=False)):
                names = [", ".join(quote(g.graph_name) for g in side) for side in (olds, news)]
                details.append(f"subgraphs: [{names[0]}] -> [{names[1]}]")
        if details:
            self.difference.changed.append(NodeChange(old, new, details))
        for pair in graphs:
            self.add_graphs(*pair)

    def _has_same_operands(self, old: NodeOp, new: NodeOp) -> bool:
        """The common case, in which no edge needs a closer look."""
        olds, news = old.all_inputs, new.all_inputs
        is_alike = len(olds) == len(news) and old.ports.connected == new.ports.connected
        return is_alike and all(map(self._is_same_value, olds, news))

    def _is_same_value(self, old: Tensor, new: Tensor) -> bool:
        return old.index == new.index and self._matches.get(producer(old)) is producer(new)

    def _value_details(
        self, label: str, olds: Sequence[Tensor | None], news: Sequence[Tensor | None]
    ) -> Iterator[str]:
        for index, (old, new) in enumerate(zip_longest(olds, news)):
            if old is not new and (old is None or new is None or not self._is_same_value(old, new)):
                yield f"{label} {index}: {_source(old)} -> {_source(new)}"

    def _graph_details(self, old: GraphOp, new: GraphOp) -> Iterator[str]:
        if old.graph_name != new.graph_name:
            yield f"name: {quote(old.graph_name)} -> {quote(new.graph_name)}"
        yield from self._value_details("output", old.returned, new.returned)
        yield from self._contents.graph_changes(old, new)

    def _edge_details(self, old: NodeOp, new: NodeOp) -> Iterator[str]:
        yield from self._value_details(
            "input", old.ports.by_port(old.inputs), new.ports.by_port(new.inputs)
        )
        olds, news = (dict.fromkeys(map(producer, node.control_inputs)) for node in (old, new))
        kept = {self._matches.get(node) for node in olds}
        for node in olds:
            if self._matches.get(node) not in news:
                yield f"control input removed: {quote(node.node_name)}"
        yield from (f"control input added: {quote(n.node_name)}" for n in news if n not in kept)

    def _own_details(self, old: NodeOp, new: NodeOp) -> Iterator[str]:
        contents = self._contents
        if old.op_type != new.op_type:
            yield f"type: {old.op_type} -> {new.op_type}"
        (old_inputs, old_outputs), (new_inputs, new_outputs) = map(named_descriptors, (old, new))
        inputs = zip_longest(old.input_ports, new.input_ports)
        values = zip_longest(old.ports.by_port(old.inputs), new.ports.by_port(new.inputs))
        for index, (ports, fed) in enumerate(zip(inputs, values, strict=True)):
            if ports[0] is None or ports[1] is None:
                if fed == (None, None):  # Otherwise the edge tells.
                    yield f"input {index}: unset port {'added' if ports[0] is None else 'removed'}"
                continue
            # An unset port gets a placeholder type when it is written to a GE file.
            if ports[0].type != ports[1].type and None not in fed:
                views = [p.type or (v and v.type) for p, v in zip(ports, fed, strict=True)]
                if views[0] != views[1]:
                    yield f"input {index} view: " + " -> ".join(
                        f"<{view.summary}>" if view else "none" for view in views
                    )
            yield from self._port_details(f"input {index}", old_inputs[index], new_inputs[index])
        for index, results in enumerate(zip_longest(old.outputs, new.outputs)):
            types = ["none" if value is None else f"<{value.type.summary}>" for value in results]
            if types[0] != types[1]:
                yield f"output {index}: {types[0]} -> {types[1]}"
        for index, pair in enumerate(zip(old_outputs, new_outputs, strict=False)):
            yield from self._port_details(f"output {index}", *pair)
        if contents.bookkeeping:
            ids = ["none" if n.id_attr is None else n.id_attr.value.data for n in (old, new)]
            if ids[0] != ids[1]:
                yield f"id: {ids[0]} -> {ids[1]}"
        yield from contents.node_changes(old, new)

    def _port_details(self, label: str, old: Descriptor, new: Descriptor) -> Iterator[str]:
        if old.port.name != new.port.name:
            yield f"{label} name: {quote(old.port.name)} -> {quote(new.port.name)}"
        yield from self._contents.port_changes(f"{label} ", old, new)
