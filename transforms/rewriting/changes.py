"""What an editor has changed, and who hears of it."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from xdsl.ir import Operation

from ...dialects.ir.node import NodeOp

if TYPE_CHECKING:
    from xdsl.pattern_rewriter import PatternRewriterListener


class Changes:
    """Tells a listener as xDSL does: after an insertion or a change, and before the others."""

    def __init__(self, listener: PatternRewriterListener | None) -> None:
        self.has_any = False
        self.touched: set[NodeOp] = set()
        self._listener = listener

    def _note(self) -> PatternRewriterListener | None:
        self.has_any = True
        if self._listener is not None:
            from xdsl.pattern_rewriter import PatternRewriter

            if isinstance(self._listener, PatternRewriter):
                self._listener.has_done_action = True
        return self._listener

    def inserted(self, node: NodeOp) -> None:
        self.touched.add(node)
        if listener := self._note():
            listener.handle_operation_insertion(node)

    def changed(self, op: Operation) -> None:
        if op.parent is None and op.name != "ge.graph":  # Its insertion or removal is reported.
            return
        if op.name not in ("ge.return", "ge.graph"):
            self.touched.add(cast(NodeOp, op))
        if listener := self._note():
            listener.handle_operation_modification(op)

    def replacing(self, old: NodeOp, new: NodeOp) -> None:
        if listener := self._note():
            listener.handle_operation_replacement(old, new.results)

    def removing(self, op: Operation) -> None:
        self.touched.discard(cast(NodeOp, op))
        if listener := self._note():
            listener.handle_operation_removal(op)
