"""Watch a pass: find all that it changes, and refuse the nodes that it spoils.

This costs more than most passes do, so the built-in ones get it only in tests and under `--check`.
"""

from xdsl.ir import Operation

from ...dialects.ir.graph import graphs_in
from .editor import GraphEditor
from .new_misfits import refuse_new_misfits
from .snapshot import Snapshot


class Audit:
    def __init__(self, module: Operation) -> None:
        self._snapshots = {graph: Snapshot(graph) for graph in graphs_in(module)}
        self._touched: set[Operation] = set()
        self._has_changed = False

    def note_changes(self, editor: GraphEditor) -> None:
        """After the pass has had its turn on one graph."""
        snapshot = self._snapshots.get(editor.graph)
        for op in snapshot.changed_ops() if snapshot else ():
            editor.notify_changed(op)
        self._has_changed |= editor.has_changed
        self._touched |= editor.touched

    def finish(self) -> bool:
        """Whether anything has changed."""
        refuse_new_misfits(self._touched, self._snapshots)
        # A run may also have edited a graph whose turn was over.
        earlier = list(self._snapshots.values())[:-1]
        return self._has_changed or any(next(each.changed_ops(), None) for each in earlier)
