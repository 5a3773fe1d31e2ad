"""Decide which nodes move, at the least cost: a minimum cut."""

from collections.abc import Collection, Sequence
from math import gcd
from typing import Any, NamedTuple

import numpy as np

from ...dialects.node import NodeOp

_LARGEST_TOTAL = 2**29
"""SciPy's capacities are 32-bit integers."""


class Charge(NamedTuple):
    """A cost that is due if any of these nodes moves, or, if not `on_move`, if any stays."""

    cost: int
    nodes: Sequence[NodeOp]
    on_move: bool
    unless_alike: NodeOp | None = None
    """It is not due if this node does the same."""
    is_forced: bool = False
    """Something that is no node of the region does so in any case."""

    def is_due(self, moved: Collection[NodeOp]) -> bool:
        if self.unless_alike is not None and (self.unless_alike in moved) == self.on_move:
            return False
        return self.is_forced or any((node in moved) == self.on_move for node in self.nodes)


FORBIDDEN = -1
"""The cost of what must not happen."""


def cheapest_moves(nodes: Sequence[NodeOp], charges: Sequence[Charge]) -> list[NodeOp]:
    """The fewest nodes whose move costs least."""
    from scipy.sparse import csgraph, csr_array  # pyright: ignore

    moves, stays = 0, 1
    numbers = {node: number for number, node in enumerate(nodes, 2)}
    costs = [charge.cost for charge in charges if charge.cost > 0]
    unit = max(gcd(*costs), sum(costs) // _LARGEST_TOTAL + 1)
    endless = sum(-(-cost // unit) for cost in costs) + 1
    capacities: dict[tuple[int, int], int] = {}
    for hub, charge in enumerate(charges, len(nodes) + 2):
        # A hub is on the side of any of its nodes that triggers the charge. One edge then pays.
        own, other = (moves, stays) if charge.on_move else (stays, moves)
        payer = other if charge.unless_alike is None else numbers[charge.unless_alike]
        triggers = [*(numbers[node] for node in charge.nodes), *[own] * charge.is_forced]
        cost = endless if charge.cost == FORBIDDEN else -(-charge.cost // unit)
        for start, end, capacity in (*((n, hub, endless) for n in triggers), (hub, payer, cost)):
            capacities[(start, end) if charge.on_move else (end, start)] = capacity
    size = len(nodes) + len(charges) + 2
    rows, columns = np.array(list(capacities), np.int32).reshape(-1, 2).T
    data = np.array(list(capacities.values()), np.int32)
    graph: Any = csr_array((data, (rows, columns)), shape=(size, size))
    search: Any = csgraph
    residual = graph - search.maximum_flow(graph, moves, stays).flow
    residual.eliminate_zeros()
    reached = set(search.breadth_first_order(residual, moves, return_predecessors=False).tolist())
    return [node for node in nodes if numbers[node] in reached]
