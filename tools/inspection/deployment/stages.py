"""Which nodes are done before a model runs, and which only compute with shapes."""

from collections.abc import Sequence

from ....dialects.analysis.order import topological_order
from ....dialects.analysis.shapes import Shapes
from ....dialects.definitions import Role, Trait
from ....dialects.definitions.facts import is_small
from ....dialects.ir.graph import GraphOp, graphs_in
from ....dialects.ir.node import NodeOp, producer


def is_weight(node: NodeOp) -> bool:
    return node.role in (Role.CONSTANT, Role.FILE_CONSTANT, Role.VARIABLE)


class Stages:
    def __init__(self, graph: GraphOp) -> None:
        self.shapes = Shapes(graph)
        self.order = {each: topological_order(each.nodes()) for each in graphs_in(graph)}
        self.folded: set[NodeOp] = set()
        """Constants, and what atc computes from them and from fixed shapes."""
        self.on_shapes: set[NodeOp] = set()
        """Arithmetic on dims that are unknown until the model runs."""
        for nodes in self.order.values():
            for node in nodes:
                if self._is_folded(node):
                    self.folded.add(node)
                elif self._is_on_shapes(node):
                    self.on_shapes.add(node)

    def running(self) -> Sequence[NodeOp]:
        return [node for nodes in self.order.values() for node in nodes if node not in self.folded]

    def _is_folded(self, node: NodeOp) -> bool:
        if is_weight(node):
            return node.role is not Role.VARIABLE
        if node.has(Trait.READS_ONLY_SHAPES):
            return all(self.shapes.facts(x).type.size is not None for x in node.inputs)
        is_computed = node.is_pure and node.role is None and not node.graph.is_compiled
        return is_computed and all(producer(x) in self.folded for x in node.inputs)

    def _is_on_shapes(self, node: NodeOp) -> bool:
        if node.has(Trait.READS_ONLY_SHAPES):
            return True
        sources = map(producer, node.inputs)
        return (
            node.is_pure
            and node.role is None
            and all(source in self.folded or source in self.on_shapes for source in sources)
            and all(is_small(self.shapes.facts(y).shape) for y in node.outputs)
        )
