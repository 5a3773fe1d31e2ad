"""The editor for an xDSL rewrite pattern."""

from weakref import finalize, proxy

from xdsl.pattern_rewriter import PatternRewriter

from ...dialects.ir.graph import GraphOp
from .editor import GraphEditor

_editors: dict[tuple[int, GraphOp], GraphEditor] = {}


def editor_for(graph: GraphOp, rewriter: PatternRewriter) -> GraphEditor:
    """An editor that tells this rewriter of its edits. Use it in a `with` block for each match.

    An editor surveys its whole graph, so it lasts as long as the walk, not for one match.
    """
    key = id(rewriter), graph
    if key not in _editors:
        editor = _editors[key] = GraphEditor(graph, proxy(rewriter))
        rewriter.operation_insertion_handler.append(editor.reserve_name)
        finalize(rewriter, _editors.pop, key)
    return _editors[key]
