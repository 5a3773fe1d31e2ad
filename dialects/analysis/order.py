"""The order of a graph's nodes. All walks are iterative: a chain can be 100,000 nodes long."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from xdsl.utils.exceptions import VerifyException

from ..definitions.traits import Role
from ..ir.literals import quote
from ..ir.node import NodeOp, Tensor, producer
from ..ir.wiring import operands_of

_MAX_NAMED_NODES = 8
_Item = TypeVar("_Item", bound=Hashable)


class CycleError(VerifyException):
    """Nodes wait for each other, and not through a loop's back edge."""

    def __init__(self, cycle: list[NodeOp]) -> None:
        self.cycle = cycle
        """Each node feeds the next, and the last one the first."""
        names = [quote(node.node_name) for node in cycle[:_MAX_NAMED_NODES]]
        if len(cycle) > _MAX_NAMED_NODES:
            names.append(f"({len(cycle) - _MAX_NAMED_NODES} more)")
        super().__init__(
            f"{cycle[0].graph.describe()}: illegal cycle {' -> '.join([*names, names[0]])}"
        )


def is_back_edge(value: Tensor) -> bool:
    """Whether an input of a Merge comes from the previous iteration of a loop."""
    return producer(value).role is Role.NEXT_ITERATION


def forward_predecessors(node: NodeOp) -> list[NodeOp]:
    """The nodes that this one waits for, without the back edges of loops."""
    before = node.predecessors()
    if before and node.role is Role.MERGE:
        return [other for other in before if other.role is not Role.NEXT_ITERATION]
    return before


def topological_order(
    nodes: Iterable[NodeOp], predecessors: Callable[[NodeOp], list[NodeOp]] = forward_predecessors
) -> list[NodeOp]:
    """The nodes and all that they wait for, producers first, otherwise in the order given."""
    done: dict[NodeOp, None] = {}
    for root in nodes:
        if root in done:
            continue
        before = predecessors(root)
        for other in before:
            if other not in done:
                _visit(root, before, done, predecessors)
                break
        else:
            done[root] = None
    return list(done)


def expect_no_cycle(nodes: Sequence[NodeOp]) -> None:
    """Raises `CycleError`. Most graphs list each node behind its producers, and need no sorting."""
    earlier: set[NodeOp] = set()
    for node in nodes:
        for value in operands_of(node):
            if value.op not in earlier:  # pyright: ignore
                topological_order(nodes)
                return
        earlier.add(node)


def _visit(
    root: NodeOp,
    before: list[NodeOp],
    done: dict[NodeOp, None],
    predecessors: Callable[[NodeOp], list[NodeOp]],
) -> None:
    path: dict[NodeOp, Iterator[NodeOp]] = {root: iter(before)}
    stack = [root]
    while stack:
        for other in path[stack[-1]]:
            if other in done:
                continue
            if other in path:
                raise CycleError([other, *stack[: stack.index(other) : -1]])
            path[other] = iter(predecessors(other))
            stack.append(other)
            break
        else:
            node = stack.pop()
            del path[node]
            done[node] = None


def reachable(
    starts: Iterable[_Item], neighbours: Callable[[_Item], Iterable[_Item]]
) -> dict[_Item, None]:
    """The starts and all that `neighbours` leads to, as an ordered set."""
    found = dict.fromkeys(starts)
    pending = list(found)
    while pending:
        for other in neighbours(pending.pop()):
            if other not in found:
                found[other] = None
                pending.append(other)
    return found


def producers_first(candidates: Iterable[NodeOp]) -> list[NodeOp]:
    """Each candidate follows those that it reads or waits for directly."""
    nodes = dict.fromkeys(candidates)
    later = set(nodes)
    for node in nodes:
        if not later.isdisjoint(map(producer, operands_of(node))):  # pyright: ignore
            break
        later.remove(node)
    else:
        return list(nodes)
    return topological_order(nodes, lambda n: [p for p in forward_predecessors(n) if p in nodes])
