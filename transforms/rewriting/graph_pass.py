"""The base of passes that work on one graph at a time, and their remarks."""

import logging
from abc import abstractmethod
from collections.abc import Callable, Generator
from contextlib import contextmanager
from contextvars import ContextVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.exceptions import PassFailedException

from ...dialects.ir.graph import GraphOp, root_graphs
from ...dialects.ir.node import NodeOp
from ...dialects.ir.wiring import ops_with_regions
from ...dialects.support.collector import garbage_collector_paused
from .editor import GraphEditor
from .shared_analyses import forget_analyses, shared_result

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


def is_built_in(each: ModulePass) -> bool:
    """Not so a user's pass that derives from one of ours, nor one that `rules` makes for a user."""
    module = type(each).__module__
    return module.startswith("xdsl_ge.transforms.") and ".rules." not in module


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


def _subgraphs_of(graph: GraphOp) -> list[GraphOp]:
    return [each for node in ops_with_regions(graph.block) for each in root_graphs(node)]


class GraphPass(ModulePass):
    """Runs on every graph of the module, parents before their subgraphs."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        self.rewrite(op)

    @garbage_collector_paused()
    @each_remark_once()
    def rewrite(self, module: ModuleOp) -> bool:
        """Run the pass, and return whether it changed anything, through the editor or not."""
        is_ours = is_built_in(self)
        if is_ours and not _is_auditing.get():
            return self._run_on_graphs(module)
        from .audit import Audit

        audit = Audit(module)
        is_reported = self._run_on_graphs(module, audit.note_changes)
        has_changed = audit.finish() or is_reported
        if is_ours and has_changed and not is_reported:
            raise PassFailedException("the pass changed a graph, and did not tell its editor")
        return has_changed

    def _run_on_graphs(
        self, module: ModuleOp, after_each: Callable[[GraphEditor], None] = lambda _: None
    ) -> bool:
        """Whether an editor made a change, or was told of one."""
        has_changed, pending = False, root_graphs(module)[::-1]
        while pending:
            with GraphEditor(graph := pending.pop()) as editor:
                self.run(graph, editor)
            has_changed |= editor.has_changed
            after_each(editor)
            if editor.has_changed:
                forget_analyses()
            pending += reversed(shared_result(_subgraphs_of, graph))
        return has_changed

    @abstractmethod
    def run(self, graph: GraphOp, editor: GraphEditor) -> None: ...

    def remark(self, node: NodeOp, message: str) -> None:
        """Say what was done to a node, before it is erased."""
        remark(self.name, node, message)

    def decline(self, node: NodeOp, reason: str) -> None:
        decline(self.name, node, reason)
