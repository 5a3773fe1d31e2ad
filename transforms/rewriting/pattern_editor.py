"""The editor for an xDSL rewrite pattern."""

from weakref import proxy

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from ...dialects.ir.graph import GraphOp
from .editor import GraphEditor


class _Editors(dict[Operation | None, GraphEditor]):
    """Those of one rewriter, which holds this as a handler of its insertions."""

    def __call__(self, inserted: Operation) -> None:
        if editor := self.get(inserted.parent_op()):
            editor.reserve_name(inserted)


def editor_for(graph: GraphOp, rewriter: PatternRewriter) -> GraphEditor:
    """An editor that tells this rewriter of its edits. Use it in a `with` block for each match.

    An editor surveys its whole graph, so it lasts as long as the walk, not for one match.
    """
    handlers = rewriter.operation_insertion_handler
    editors = next((each for each in handlers if isinstance(each, _Editors)), None)
    if editors is None:
        handlers.append(editors := _Editors())
    if graph not in editors:
        editors[graph] = GraphEditor(graph, proxy(rewriter))
    editors[graph].analyses.invalidate()  # Other patterns edit without it.
    return editors[graph]
