"""The pass that keeps a graph's work on the AI Core."""

from dataclasses import dataclass
from typing import ClassVar

from ...dialects.ir.graph import GraphOp
from ..rewriting.editor import GraphEditor
from ..rules import RulePass


@dataclass(frozen=True)
class Legalize(RulePass):
    """Rewrite the nodes that the module's chip has no kernel for into ones that it has.

    Without a chip, which `--soc` names, it does nothing.
    """

    name = "ge-legalize"

    rules: ClassVar = ()

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        if editor.target is not None:
            super().run(graph, editor)
