"""Decide which nodes move, at the least cost: a minimum cut."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from math import gcd, inf
from typing import Any, NamedTuple

import numpy as np

from ...dialects.ir.node import NodeOp

FORBIDDEN = -1
"""The cost of what must not happen."""

_LARGEST_TOTAL = 2**29
"""SciPy's capacities are 32-bit integers."""

_MOVES, _STAYS = 0, 1


class Charge(NamedTuple):
    """A cost that is due if any of these nodes moves, or, if not `on_move`, if any stays."""

    cost: int
    nodes: Sequence[NodeOp]
    on_move: bool
    unless_alike: NodeOp | None = None
    """It is not due if this node does the same."""
    is_forced: bool = False
    """Something that is no node of the cluster does so in any case."""

    def is_due(self, moved: Collection[NodeOp]) -> bool:
        if self.unless_alike is not None and (self.unless_alike in moved) == self.on_move:
            return False
        return self.is_forced or any((node in moved) == self.on_move for node in self.nodes)


def cheapest_moves(nodes: Sequence[NodeOp], charges: Sequence[Charge]) -> list[NodeOp]:
    """The fewest nodes whose move costs least. Some choice must avoid all that is forbidden.

    Costs are rounded up if their sum, in units of their common divisor, passes 2 ** 29.
    """
    if len(nodes) == 1:  # The usual case needs no SciPy, which is slow to import.
        return min(list[NodeOp](), [*nodes], key=lambda moved: _total(charges, moved))
    numbers = {node: number for number, node in enumerate(nodes, 2)}
    costs = [charge.cost for charge in charges if charge.cost > 0]
    unit = max(gcd(*costs), sum(costs) // _LARGEST_TOTAL + 1)
    endless = sum(-(-cost // unit) for cost in costs) + 1
    capacities: dict[tuple[int, int], int] = {}
    for hub, charge in enumerate(charges, len(nodes) + 2):
        # A hub is on the side of any of its nodes that triggers the charge. One edge then pays.
        own, other = (_MOVES, _STAYS) if charge.on_move else (_STAYS, _MOVES)
        payer = other if charge.unless_alike is None else numbers[charge.unless_alike]
        triggers = [*(numbers[node] for node in charge.nodes), *[own] * charge.is_forced]
        cost = endless if charge.cost == FORBIDDEN else -(-charge.cost // unit)
        for start, end, capacity in (*((n, hub, endless) for n in triggers), (hub, payer, cost)):
            capacities[(start, end) if charge.on_move else (end, start)] = capacity
    edges = np.array([(*edge, capacity) for edge, capacity in capacities.items()], np.int32)
    reached = _moving_side(edges.tobytes(), len(nodes) + len(charges) + 2)
    return [node for node in nodes if numbers[node] in reached]


def _total(charges: Sequence[Charge], moved: Collection[NodeOp]) -> float:
    return sum(inf if c.cost == FORBIDDEN else c.cost for c in charges if c.is_due(moved))


@lru_cache(maxsize=256)
def _moving_side(edges: bytes, size: int) -> frozenset[int]:
    """Cached, because models repeat their blocks, and SciPy is slow to set up a small graph."""
    from scipy.sparse import csgraph, csr_array  # pyright: ignore

    rows, columns, capacities = np.frombuffer(edges, np.int32).reshape(-1, 3).T
    graph: Any = csr_array((capacities, (rows, columns)), shape=(size, size))
    search: Any = csgraph
    residual = graph - search.maximum_flow(graph, _MOVES, _STAYS).flow
    residual.eliminate_zeros()
    reached = search.breadth_first_order(residual, _MOVES, return_predecessors=False)
    return frozenset(reached.tolist())
