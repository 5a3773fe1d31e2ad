"""What the editors of a pipeline hand on, so that no pass has to survey a whole graph again."""

from collections import defaultdict
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from ...dialects.ir.graph import GraphOp, root_graphs
from ...dialects.ir.node import NodeOp
from ...dialects.ir.wiring import ops_with_regions


@dataclass
class GraphLog:
    """The defaults know nothing, as suits a new graph."""

    names: set[str] | None = None
    """Those of its nodes, once an editor has needed them."""
    may_have_subgraphs: bool = True
    unverified: set[NodeOp] | None = None
    """The only nodes that edits may have spoilt, with their subgraphs, if that is known."""


_logs = ContextVar[defaultdict[GraphOp, GraphLog] | None]("logs", default=None)


def log_of(graph: GraphOp) -> GraphLog:
    logs = _logs.get()
    return GraphLog() if logs is None else logs[graph]


def subgraphs_of(graph: GraphOp) -> list[GraphOp]:
    log = log_of(graph)
    owners = ops_with_regions(graph.block) if log.may_have_subgraphs else []
    log.may_have_subgraphs = bool(owners)
    return [each for node in owners for each in root_graphs(node)]


@contextmanager
def logging_edits(module: ModuleOp, is_verified: bool) -> Generator[None]:
    """For a block in which only editors change the module, as the built-in passes do."""
    token = _logs.set(defaultdict(GraphLog))
    try:
        graphs = root_graphs(module) if is_verified else []
        for graph in graphs:
            log_of(graph).unverified = set()
            graphs += subgraphs_of(graph)
        yield
    finally:
        _logs.reset(token)


def verify_edits(module: ModuleOp) -> None:
    """Verify a module, but for the nodes that the log shows to be as they were."""
    if _logs.get() is None or [*module.ops] != root_graphs(module):
        return module.verify()
    module.verify(verify_nested_ops=False)
    graphs = root_graphs(module)
    for graph in graphs:
        graph.verify_nodes(nodes := log_of(graph).unverified, verify_nested_ops=True)
        if nodes is not None:
            graphs += [each for each in subgraphs_of(graph) if each.owner not in nodes]
