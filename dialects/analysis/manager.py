"""Keep what has been found out about a module, until a rewrite makes it false."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from ..ir.graph import GraphOp
from ..ir.node import NodeOp
from .order import topological_order

_Subject = TypeVar("_Subject", bound=Hashable)
_Result = TypeVar("_Result")


class AnalysisManager:
    """The analyses of one module. Its editors invalidate them with each edit.

    An analysis is any function of one graph, node or value, such as `Shapes`, `sorted_nodes` or
    `mutable_values`. All who ask get the same result, so copy it before you change it.
    """

    def __init__(self) -> None:
        self._results: dict[object, Any] = {}
        self._preserved: dict[object, Any] = {}

    def get(self, analysis: Callable[[_Subject], _Result], subject: _Subject) -> _Result:
        key = analysis, subject
        result = self._results.get(key, self)  # None is a result like any other.
        if result is self:
            result = self._results[key] = analysis(subject)
        return result

    def preserved(self, analysis: Callable[[_Subject], _Result], subject: _Subject) -> _Result:
        """For an analysis that the edits of the running pass keep true. It ends with the pass."""
        if (key := (analysis, subject)) not in self._preserved:
            self._preserved[key] = analysis(subject)
        return self._preserved[key]

    def invalidate(self) -> None:
        """After an edit anywhere: what holds of a graph also depends on its subgraphs."""
        self._results.clear()

    def end_pass(self) -> None:
        self._preserved.clear()


def sorted_nodes(graph: GraphOp) -> Sequence[NodeOp]:
    """The order of a graph as an analysis: all its nodes, producers first."""
    return topological_order(graph.nodes())
