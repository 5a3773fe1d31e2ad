"""Let the passes of a pipeline share what they find out, for as long as none changes anything."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from ...dialects.ir.graph import GraphOp

_Result = TypeVar("_Result")

_results = ContextVar[dict[object, Any] | None]("shared_analyses", default=None)


@contextmanager
def sharing_analyses() -> Generator[None]:
    """Only `GraphPass`es may change a graph in this block."""
    token = _results.set({})
    try:
        yield
    finally:
        _results.reset(token)


def shared_result(analysis: Callable[[GraphOp], _Result], graph: GraphOp) -> _Result:
    results = _results.get()
    if results is None:
        return analysis(graph)
    if (analysis, graph) not in results:
        results[analysis, graph] = analysis(graph)
    return results[analysis, graph]


def forget_analyses() -> None:
    """Those of all graphs: what holds of one also depends on its subgraphs."""
    if results := _results.get():
        results.clear()
