"""Find a pattern as GE does: by op types alone, unless the pass asks for more."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from .graph import CONSTANTS, End, Graph, Node
from .replacing import Region
from .values import StandIn


@dataclass(frozen=True)
class NodeIo:
    node: Node
    index: int = 0


@dataclass
class PatternMatcherConfig(StandIn):
    constants: bool = False
    attributes: bool = False

    def is_enable_const_value_match(self) -> bool:
        return self.constants

    def is_enable_ir_attr_match(self) -> bool:
        return self.attributes


class PatternMatcherConfigBuilder(StandIn):
    def __init__(self) -> None:
        self._config = PatternMatcherConfig()

    def enable_const_value_match(self) -> Self:
        self._config.constants = True
        return self

    def enable_ir_attr_match(self) -> Self:
        self._config.attributes = True
        return self

    def build(self) -> PatternMatcherConfig:
        return replace(self._config)


class Pattern(StandIn):
    def __init__(self, graph: Graph) -> None:
        self.graph, self.results, self.captured = graph, graph.results, list[NodeIo]()

    def capture_tensor(self, source: Any, index: int | None = None) -> Self:
        end = (source, index or 0) if isinstance(source, Node) else (source.node, source.index)
        self.captured.append(NodeIo(*end))
        return self

    def get_captured_tensors(self) -> list[NodeIo]:
        return list(self.captured)

    def is_valid(self) -> bool:
        return True

    def expect_matchable(self) -> None:
        if not self.results:
            raise RuntimeError(f"the pattern {self.graph.name} has no output")
        for node in self.graph.nodes:
            op = None if node.type == "NetOutput" else node.definition
            if node.before or (op and (op.repeats_input or op.repeats_output)):
                cause = "a control edge" if node.before else "repeated inputs or outputs"
                raise RuntimeError(f"GE takes no pattern with {cause}, as {node.type} has")


class MatchResult(StandIn):
    def __init__(self, pattern: Pattern, found: dict[Node, End]) -> None:
        self._pattern, self._found = pattern, found

    def _end(self, node: Node, port: int) -> End:
        return self._found[node] if node.type == "Data" else (self._found[node][0], port)

    def region(self) -> Region:
        indices = self._pattern.graph.arguments
        inputs = sorted(indices.keys() & self._found.keys(), key=indices.__getitem__)
        outputs = [self._end(*end) for end in self._pattern.results]
        return Region([self._found[data] for data in inputs], outputs)

    def get_matched_nodes(self) -> list[Node]:
        nodes = [node for own, (node, _) in reversed(self._found.items()) if own.type != "Data"]
        return sorted(nodes, key=lambda node: node.rank)

    def get_captured_tensor(self, capture_index: int) -> NodeIo:
        captured = dict(enumerate(self._pattern.captured)).get(capture_index)
        if captured is None or captured.node not in self._found:
            raise RuntimeError(f"the match has no captured tensor {capture_index}")
        return NodeIo(*self._end(captured.node, captured.index))

    def get_pattern_graph_name(self) -> str:
        return self._pattern.graph.name

    def __str__(self) -> str:
        return f"{self.get_pattern_graph_name()}: {self.get_matched_nodes()}"


def _content(node: Node) -> object:
    value = node.constant
    return node if value is None else (value.type.shape, value.type.dtype, value.buffer)


def _is_like(own: Node, node: Node, config: PatternMatcherConfig) -> bool:
    if own.type in CONSTANTS:
        return node.type in CONSTANTS and (not config.constants or _content(own) == _content(node))
    if config.attributes:  # GE then compares these instead of the types.
        is_known = node.definition is not None and node.definition.form != "declared"
        return (is_known or own.type == node.type) and own.declared_attrs() == node.declared_attrs()
    return own.type == node.type


def _extended(
    found: dict[Node, End], result: End, root: Node, config: PatternMatcherConfig
) -> dict[Node, End] | None:
    """Unset inputs are skipped on both sides, and the others are paired in order."""
    own, port = result
    if port >= len(root.types) or (own.type != root.type and own.type not in CONSTANTS):
        return None
    found, pending = dict(found), [(result, (root, port))]
    for (own, port), end in pending:
        node, is_new = end[0], own not in found
        if not is_new and found[own][0] is not node:
            return None
        found[own] = end
        if own.type == "Data":
            continue
        if port != end[1] or len(own.sources) != len(node.sources):
            return None
        if not _is_like(own, node, config):
            return None
        pending += zip(own.sources, node.sources, strict=True) if is_new else ()
    return found


def _candidates(own: Node, found: dict[Node, End]) -> Iterable[Node] | None:
    """The nodes that may be this one, as far as they lie behind what is matched."""
    if own in found:
        return [found[own][0]]
    for source, _ in own.sources:
        if (nodes := _candidates(source, found)) is not None:
            return dict.fromkeys(reader for node in nodes for reader in node.readers)
    return None


def match_at(root: Node, pattern: Pattern, config: PatternMatcherConfig) -> MatchResult | None:
    """The first match whose first output is this node's."""

    def matches(position: int, found: dict[Node, End]) -> Iterator[MatchResult]:
        if position == len(pattern.results):
            if (match := MatchResult(pattern, found)).region().leak() is None:
                yield match
            return
        result = pattern.results[position]
        nodes = _candidates(result[0], found) if position else [root]
        for node in root.graph.nodes if nodes is None else nodes:
            if (more := _extended(found, result, node, config)) is not None:
                yield from matches(position + 1, more)

    return next(matches(0, {}), None)
