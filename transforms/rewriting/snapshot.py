"""Find what has changed in a graph, whichever API changed it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, compress, count
from operator import attrgetter, ne
from typing import Any, NamedTuple

from xdsl.ir import Attribute, Operation, Region, SSAValue

from ...dialects.ir import wiring
from ...dialects.ir.graph import GraphOp

_DICTIONARIES = attrgetter("attributes"), attrgetter("properties")
_TUPLES = wiring.operands_of, attrgetter("results"), attrgetter("regions")


class Parts(NamedTuple):
    attributes: Mapping[str, Attribute]
    properties: Mapping[str, Attribute]
    operands: Sequence[SSAValue]
    results: Sequence[SSAValue]
    regions: Sequence[Region]


class Snapshot:
    """A graph as it is now, without its subgraphs. No loop here runs Python code for each node."""

    def __init__(self, graph: GraphOp) -> None:
        self._graph = graph
        self._ops = ops = self._current_ops()
        self._parts = [
            *((part, [*map(dict[str, object].copy, map(part, ops))]) for part in _DICTIONARIES),
            *((part, [*map(part, ops)]) for part in _TUPLES),
        ]

    def _current_ops(self) -> list[Operation]:
        return [self._graph, *wiring.ops_of(self._graph.block)]

    @cached_property
    def places(self) -> dict[Operation, int]:
        """The ops that the graph had."""
        return dict(zip(self._ops, count(), strict=False))

    def former_parts(self, op: Operation) -> Parts:
        place = self.places[op]
        parts: list[Any] = [old[place] for _, old in self._parts]
        return Parts(*parts)

    def changed_ops(self) -> Iterator[Operation]:
        """The ops that are new or differ. The graph is one of them if its list of nodes does."""
        ops, now = self._ops, self._current_ops()
        found: list[Iterator[Operation]] = [
            compress(ops, map(ne, old, map(part, ops))) for part, old in self._parts
        ]
        if now != ops:
            found.append(iter({self._graph, *set(now).difference(ops)}))
        return chain.from_iterable(found)
