"""Remove nodes that only hand on a value or an order."""

from dataclasses import dataclass

from ...dialects.analysis.kinds import Kinds
from ...dialects.analysis.order import producers_first
from ...dialects.ir.declared import IdentityOp, NoOp
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp
from ..rewriting.bypass import bypass, why_not_bypass
from ..rewriting.editor import GraphEditor, is_cheap_to_copy
from ..rewriting.graph_pass import GraphPass
from ..rewriting.streams import STREAM_LABEL


@dataclass(frozen=True)
class RemoveIdentity(GraphPass):
    """Remove Identity and NoOp nodes, where branches, frames and reads keep their order.

        x -> Identity -> y                =>    x -> y
        a --after--> NoOp --after--> b    =>    a --after--> b

    A node stays if:

    - users run it by name: it is an unread Identity, or a NoOp at an end of the graph;
    - it has a stream label, or is an anchor, or has control inputs and feeds a Merge;
    - it reads a variable, and a write may come before its users;
    - its type is not its input's, in a graph that is not compiled;
    - `ge.return` lists it, and it carries a name, control inputs, marks or another type;
    - copying its several control inputs would take more than 8 edges.
    """

    name = "remove-identity"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        nodes = editor.analyses.get(Kinds, graph).named("Identity", "NoOp")
        for node in producers_first(n for n in nodes if type(n) in (IdentityOp, NoOp)):
            if node.parent is None:
                continue
            if type(node) is NoOp:
                reason = _why_keep_no_op(node)
            elif not node.is_pure:
                reason = node.misfit or "its output is stored in a variable"
            else:
                reason = why_not_bypass([node], editor)
            if reason is not None:
                self.decline(node, reason)
                continue
            self.remark(node, "removed")
            if type(node) is NoOp:
                editor.remove(node)
            else:
                bypass([node], editor)


def _why_keep_no_op(node: NodeOp) -> str | None:
    users, sources = node.control_users(), len(set(node.predecessors()))
    if not users or (sources > 1 and any(user.op_type == "NetOutput" for user in users)):
        return "users may run it by its name"
    if STREAM_LABEL in node.attributes:
        return "it has a stream label"
    if not is_cheap_to_copy(sources, len(users)):
        return "too many control edges would have to be copied"
    return None
