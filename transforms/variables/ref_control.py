"""Remove the control edges of variable refs that order nothing."""

from dataclasses import dataclass

from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import quote
from ...dialects.ir.node import producer
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from .refs import Aliases, followers, needlessly_waiting, refs_in


@dataclass(frozen=True)
class VariableRefUselessControlOutDelete(GraphPass):
    """Remove a variable ref's control edges to nodes that follow its writer anyway.

        Assign -> use                   Assign -> use
          '-> ref --after--^     =>       '-> ref

    An edge stays if it leads to a Merge or out of a branch, if the ref stores a value, or if the
    user would no longer wait for the ref's own control inputs.
    """

    name = "variable-ref-useless-control-out-delete"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        aliases = Aliases(graph)
        for ref in refs_in(graph):
            if not aliases.only_marks(ref):
                self.decline(ref, "it stores a value, which its control users wait for")
                continue
            for user in needlessly_waiting(ref, followers(producer(ref.inputs[0]), ref), editor):
                self.remark(ref, f"removed its control edge to {quote(user.node_name)}")
                editor.unorder(ref, user)
