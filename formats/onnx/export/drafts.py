"""ONNX's values, nodes and graphs before they have their final names and become protobuf."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ....dialects.definitions.facts import Dims, Facts
from ....dialects.dtypes import DType
from ....dialects.ir.attributes import DenseAttr


class NoExport(Exception):
    """ONNX cannot say this at the target opset. A composite then goes by its body."""


@dataclass(eq=False, slots=True)
class DraftValue:
    """An input, a constant, or an output of a node."""

    name: str
    """The name that it would like to have."""
    dtype: DType
    shape: Dims | None = None
    node: DraftNode | None = None
    constant: DenseAttr | None = None
    elements: Dims | None = None
    """What inference knows of a small tensor that is no constant."""

    def made_by(self, *op_types: str) -> DraftNode | None:
        """Its node, if that is one of these ops and came from a pattern."""
        node = self.node
        return node if node and not node.is_verbatim and node.op_type in op_types else None


@dataclass(eq=False, slots=True)
class DraftNode:
    name: str
    op_type: str
    inputs: list[DraftValue | None]
    attributes: dict[str, Any]
    """Python's values, `DenseAttr`, `DraftGraph`, or a finished `AttributeProto`."""
    outputs: list[DraftValue | None] = field(default_factory=list[DraftValue | None])
    domain: str = ""
    overload: str = ""
    is_verbatim: bool = False
    """A FrameworkOp, of whose meaning nothing is assumed."""
    is_added_step: bool = False
    """A step of an expansion, and no op of the graph's own."""
    failure: str = ""
    """For the stand-in of a node without a pattern, the message. It counts only if it is needed."""

    @property
    def subgraphs(self) -> list[DraftGraph]:
        return [value for value in self.attributes.values() if type(value) is DraftGraph]

    @property
    def operand(self) -> DraftValue:
        """The first input."""
        assert self.inputs[0] is not None
        return self.inputs[0]


class Port(NamedTuple):
    """An input or an output of a graph."""

    name: str
    value: DraftValue
    facts: Facts


@dataclass(eq=False)
class DraftGraph:
    name: str
    inputs: list[Port] = field(default_factory=list[Port])
    nodes: list[DraftNode] = field(default_factory=list[DraftNode])
    """Producers first."""
    outputs: list[Port] = field(default_factory=list[Port])

    def with_subgraphs(self) -> Iterator[DraftGraph]:
        yield self
        for node in self.nodes:
            for subgraph in node.subgraphs:
                yield from subgraph.with_subgraphs()


def drop_unneeded(graph: DraftGraph, uses: dict[DraftValue, int]) -> None:
    """Remove the nodes that no output needs, and count the uses of each value that is left."""

    def use(values: Sequence[DraftValue | None]) -> None:
        for value in filter(None, values):
            uses[value] = uses.get(value, 0) + 1

    use([port.value for port in graph.outputs])
    kept: list[DraftNode] = []
    for node in reversed(graph.nodes):
        if any(value in uses for value in node.outputs):
            kept.append(node)
            use(node.inputs)
            for subgraph in node.subgraphs:
                drop_unneeded(subgraph, uses)
    graph.nodes = kept[::-1]
