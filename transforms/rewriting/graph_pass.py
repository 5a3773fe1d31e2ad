"""The base of passes that work on one graph at a time, and their remarks."""

import logging
from abc import abstractmethod
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.exceptions import PassFailedException

from ...dialects.analysis.manager import AnalysisManager
from ...dialects.ir.graph import GraphOp, root_graphs
from ...dialects.ir.node import NodeOp
from ...dialects.support.collector import garbage_collector_paused
from .. import is_built_in
from .edit_log import subgraphs_of
from .editor import GraphEditor

REMARKS = logging.getLogger("xdsl_ge.remarks")
"""At level INFO, what each pass changes, and which guard makes it decline."""

_is_auditing = ContextVar("is_auditing", default=False)


@contextmanager
def auditing() -> Generator[None]:
    """In this block the built-in passes get the `Audit` that all others always get."""
    token = _is_auditing.set(True)
    try:
        yield
    finally:
        _is_auditing.reset(token)


def remark(speaker: str, node: NodeOp, message: str) -> None:
    if REMARKS.isEnabledFor(logging.INFO):
        REMARKS.info("%s: %s: %s", speaker, node.describe(), message)


def decline(speaker: str, node: NodeOp, reason: str) -> None:
    remark(speaker, node, f"left alone: {reason}")


@contextmanager
def each_remark_once() -> Generator[None]:
    """Passes that go round until nothing changes decline the same nodes in every round."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        count = len(said)
        said.add(record.getMessage())
        return len(said) > count

    REMARKS.addFilter(is_new)
    try:
        yield
    finally:
        REMARKS.removeFilter(is_new)


class GraphPass(ModulePass):
    """Runs on every graph of the module, parents before their subgraphs."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        self.rewrite(op)

    @garbage_collector_paused()
    @each_remark_once()
    def rewrite(self, module: ModuleOp, analyses: AnalysisManager | None = None) -> bool:
        """Run the pass, and return whether it changed anything, through the editor or not.

        A pipeline of built-in passes gives each the same `analyses`.
        """
        analyses, is_ours = analyses or AnalysisManager(), is_built_in(self)
        if is_ours and not _is_auditing.get():
            return any(editor.has_changed for editor in self._run_on_graphs(module, analyses))
        from .audit import Audit

        audit = Audit(module)
        editors = self._run_on_graphs(module, analyses)
        is_reported, changes = any(editor.has_changed for editor in editors), audit.finish()
        if is_ours and changes and not is_reported:
            raise PassFailedException("the pass changed a graph, and did not tell its editor")
        for editor in editors:
            for op in changes.get(editor.graph, ()):
                editor.notify_changed(op)
        return is_reported or bool(changes)

    def _run_on_graphs(self, module: ModuleOp, analyses: AnalysisManager) -> list[GraphEditor]:
        editors, pending = list[GraphEditor](), root_graphs(module)[::-1]
        while pending:
            with GraphEditor(graph := pending.pop(), analyses=analyses) as editor:
                self.run(graph, editor)
            editors.append(editor)
            pending += reversed(analyses.get(subgraphs_of, graph))
        analyses.end_pass()
        return editors

    @abstractmethod
    def run(self, graph: GraphOp, editor: GraphEditor) -> None: ...

    def remark(self, node: NodeOp, message: str) -> None:
        """Say what was done to a node, before it is erased."""
        remark(self.name, node, message)

    def decline(self, node: NodeOp, reason: str) -> None:
        decline(self.name, node, reason)
