"""Order the few nodes that a pass looks at, without sorting the whole graph."""

from collections.abc import Iterable

from ...dialects.analysis.order import forward_predecessors, topological_order
from ...dialects.ir.node import NodeOp


def producers_first(candidates: Iterable[NodeOp]) -> list[NodeOp]:
    """Each candidate follows those that it reads or waits for directly."""
    nodes = dict.fromkeys(candidates)
    return topological_order(nodes, lambda n: [p for p in forward_predecessors(n) if p in nodes])
