"""Replace the part of a graph that a boundary encloses, on GE's terms."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from ...dialects.definitions import Misfit
from .graph import UNKNOWN, End, Graph, Node
from .values import StandIn

_FAILED = 2**32 - 1
"""GE's status."""
_SHARED_ATTRIBUTES = (
    *("_user_stream_label", "_super_kernel_scope", "_super_kernel_options"),
    *("_op_aicore_num", "_op_vectorcore_num"),
)
"""GE fuses no nodes that differ in one of these."""


class SubgraphInput(StandIn):
    """The inputs that one tensor feeds."""

    def __init__(self, node_inputs: Iterable[End] = ()) -> None:
        self.ends = list(node_inputs)

    def add_input(self, node: Node, out_index: int) -> int:
        self.ends.append((node, out_index))
        return 0

    def source(self) -> End:
        sources = {node.get_in_data_nodes_and_port_indexes(port) for node, port in self.ends}
        if len(sources) != 1:
            raise RuntimeError(f"an input of a boundary must be one tensor, not {len(sources)}")
        return sources.pop()


class SubgraphOutput(StandIn):
    def __init__(self, node: Any = None, out_index: int = 0) -> None:
        self.end: End = node, out_index

    def set_output(self, node: Node, out_index: int) -> int:
        self.end = node, out_index
        return 0


class SubgraphBoundary(StandIn):
    def __init__(self) -> None:
        self._inputs: dict[int, SubgraphInput] = {}
        self._outputs: dict[int, SubgraphOutput] = {}

    def add_input(self, index: int, input: SubgraphInput) -> int:
        return int(self._inputs.setdefault(index, input) is not input)

    def add_output(self, index: int, output: SubgraphOutput) -> int:
        return int(self._outputs.setdefault(index, output) is not output)

    def region(self) -> Region:
        inputs = [self._inputs[index].source() for index in sorted(self._inputs)]
        return Region(inputs, [self._outputs[index].end for index in sorted(self._outputs)])


class Region(NamedTuple):
    """The nodes between some tensors and some others."""

    inputs: list[End]
    outputs: list[End]

    @staticmethod
    def of(source: Any) -> Region:
        """Of a match, a boundary or a node. A tensor that a node reads twice is one input."""
        if not isinstance(source, Node):
            return source.region()
        outputs = [(source, index) for index in range(len(source.types))]
        return Region(list(dict.fromkeys(source.sources)), outputs)

    def nodes(self) -> dict[Node, None]:
        found, outside = dict[Node, None](), {node for node, _ in self.inputs}
        pending = [node for node, _ in self.outputs]
        for node in pending:
            if node not in found:
                found[node] = None
                pending += [source for source, _ in node.sources if source not in outside]
        return found

    def leak(self) -> Node | None:
        """A node that gives no output, and yet is read from outside. A constant counts too."""
        nodes, last = self.nodes(), {node for node, _ in self.outputs}
        for node in nodes:
            if node not in last and any(n not in nodes for ends in node.users for n, _ in ends):
                return node
        return None


class FuseCheckResult(NamedTuple):
    ok: bool
    reason: str = ""


def would_make_cycle(nodes: Collection[Node]) -> bool:
    """Whether a path leaves these nodes and comes back."""
    last, seen = max(node.rank for node in nodes), set[Node]()
    pending = [other for node in nodes for other in node.successors if other not in nodes]
    for node in pending:
        if node in nodes:
            return True
        if node not in seen and node.rank <= last:
            seen.add(node)
            pending += node.successors
    return False


def can_fuse(nodes: Iterable[Node]) -> FuseCheckResult:
    group = dict.fromkeys(nodes)
    if len({node.graph for node in group}) != 1 or any(n not in n.graph.nodes for n in group):
        return FuseCheckResult(False, "the nodes are not those of one graph")
    for name in _SHARED_ATTRIBUTES:
        if len({node.attrs[name] for node in group if name in node.attrs}) > 1:
            return FuseCheckResult(False, f"the nodes differ in {name}")
    if would_make_cycle(group):
        return FuseCheckResult(False, "one node in their place would be in a cycle")
    return FuseCheckResult(True)


def report_fuse(nodes_before: Iterable[Node], nodes_after: Iterable[Node], context: Any) -> None:
    """GE keeps statistics and the names of the original nodes. Neither changes a result."""


def _expect_fit(region: Region, replacement: Any) -> None:
    root = region.outputs[0][0]
    if not isinstance(replacement, Graph):
        raise TypeError(f"the replacement of {root} is a {type(replacement).__name__}, not a Graph")
    indices, count = sorted(replacement.arguments.values()), len(region.inputs)
    if indices != list(range(count)):
        left = [end for index, end in enumerate(region.inputs) if index not in indices]
        ports = [
            f": it leaves out the {node.port_name(port)} of {node.type}"
            for node in region.nodes()
            for port, end in enumerate(node.inputs)
            if end in left
        ]
        raise RuntimeError(
            f"the replacement of {root} takes the inputs {indices}, and the match has {count}"
            + "".join(ports[:1])
        )
    if (given := len(replacement.results)) != len(region.outputs):
        raise RuntimeError(
            f"the replacement of {root} has {given} outputs, and the match {len(region.outputs)}"
        )


def infer_shape(replacement: Graph, source: Any) -> None:
    region = Region.of(source)
    _expect_fit(region, replacement)
    for data, index in replacement.arguments.items():
        node, port = region.inputs[index]
        data.types[0] = node.types[port]
    for node in replacement.in_order():
        with suppress(Misfit):  # It is reported when the pass ends, with the node's final name.
            node.infer()


def replace(region: Region, replacement: Graph) -> list[Node]:
    """Put a copy of the replacement in the region's place, and return the new nodes."""
    _expect_fit(region, replacement)
    old, root = region.nodes(), region.outputs[0][0]
    if leak := region.leak():
        raise RuntimeError(f"{leak} is read outside the boundary, and is none of its outputs")
    if not (fusable := can_fuse(old)).ok:
        raise RuntimeError(f"{root} cannot be replaced: {fusable.reason}")
    graph, copies = root.graph, dict[Node, Node]()
    before = [other for node in old for other in node.before if other not in old]
    after = [other for node in old for other in node.after if other not in old]
    inherited = (*_SHARED_ATTRIBUTES, "_stream_label")
    marks = {key: node.attrs[key] for node in old for key in inherited if key in node.attrs}

    def placed(node: Node, port: int) -> End:
        index = replacement.arguments.get(node)
        return (copies[node], port) if index is None else region.inputs[index]

    for node in replacement.in_order():
        if node.type not in ("Data", "NetOutput"):
            is_open = node.definition is None or node.definition.form == "declared"
            types = node.types if is_open else [UNKNOWN] * len(node.types)
            copy = Node(graph, node.type, f"{root.name}/{node.type}", len(node.inputs), types)
            copy.attrs, copy.views = marks | node.attrs, dict(node.views)
            copy.port_attrs, copies[node] = dict(node.port_attrs), copy
            for port, source in enumerate(node.inputs):
                copy.connect(port, source and placed(*source))
            for other in (*before, *(placed(other, 0)[0] for other in node.before)):
                copy.wait_for(other)
    results = [placed(*end) for end in replacement.results]
    made, users = set(copies.values()), [[*node.users[port]] for node, port in region.outputs]
    for (node, port), new, ends in zip(region.outputs, results, users, strict=True):
        for user, operand in ends:
            user.connect(operand, new)
        if new[0] in made:
            new[0].types[new[1]] = node.types[port]
        for user in after:
            for other in [new[0]] if new[0] in made else [new[0], *before]:
                user.wait_for(other)
    pending = list(old)
    for node in pending:
        if node in old and node in graph.nodes and not any(node.users):
            pending += [source for source, _ in node.sources]
            graph.remove_node(node)
    for (node, _), (new, _) in reversed([*zip(region.outputs, results, strict=True)]):
        if new in made and node not in graph.nodes:
            new.name, graph.by_name[node.name] = node.name, new
    for copy in copies.values():
        with suppress(Misfit):  # A later edit may mend it.
            copy.infer()
    return list(copies.values())


class SubgraphRewriter(StandIn):
    @staticmethod
    def replace(boundary: SubgraphBoundary, replacement: Graph, *, context: Any = None) -> Any:
        """With a context a failure raises, and without one it is a status."""
        try:
            replace(boundary.region(), replacement)
        except RuntimeError:
            if context is not None:
                raise
            return _FAILED
        return 0 if context is None else None
