"""What the forms of nodes with subgraphs need of the walker that calls them."""

from collections.abc import Mapping
from typing import Protocol

from ....dialects.analysis.shapes import Shapes
from ....dialects.ir.graph import GraphOp
from ....dialects.ir.node import NodeOp
from .drafts import Graph, Port, Value
from .emitter import Emitter


class GraphWalker(Protocol):
    out: Emitter
    shapes: Shapes
    domains: dict[str, int]

    def add_input(self, graph: Graph, node: NodeOp) -> Value: ...

    def results(self, graph: GraphOp, arguments: Mapping[NodeOp, Value]) -> list[Port]: ...
