"""Remove the RefIdentity nodes that `variable-prepare` put before writers."""

from dataclasses import dataclass

from ...dialects.analysis.conversions import is_conversion
from ...dialects.definitions.traits import Trait
from ...dialects.ir.declared import RefIdentityOp, VariableOp
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import as_ints
from ...dialects.ir.node import NodeOp, consumers
from ...dialects.ir.ports import REF_PORT_INDEX
from ..rewriting.bypass import bypass, why_not_rewire
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from .refs import Aliases, followers, needlessly_waiting


@dataclass(frozen=True)
class RefIdentityDelete(GraphPass):
    """Remove the RefIdentity in front of a ref input that has no output.

        m -> RefIdentity -> Apply               m -> Apply
                 '-> ref, after Apply    =>     '-> ref, after Apply

    If conversions, Casts or Reshapes stand before the ref, the first of them takes the edge from
    the writer. They must have no other users. Any other RefIdentity stays.
    """

    name = "ref-identity-delete"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        aliases = Aliases(graph)
        for node in graph.nodes():
            if type(node) is not RefIdentityOp:
                continue
            writer = _writer_behind(node)
            if writer is None or (found := _ref_behind(node, writer, editor)) is None:
                self.decline(node, "no writer with a variable ref stands behind it")
            elif editor.is_end(writer) and found[0] is not found[1]:
                self.decline(node, "its writer is an output only while no conversion waits for it")
            elif (reason := why_not_rewire([node], editor)) is not None:
                self.decline(node, reason)
            else:
                self.remark(node, "removed")
                _reorder(writer, *found, aliases, editor)
                bypass([node], editor)


def _reorder(
    writer: NodeOp, first: NodeOp, ref: VariableOp, aliases: Aliases, editor: GraphEditor
) -> None:
    if first is not ref:
        editor.order(writer, first)
        editor.unorder(writer, ref)
    elif aliases.only_marks(ref):
        readers = {user for output in writer.outputs for user, _ in consumers(output)}
        for user in needlessly_waiting(ref, readers & followers(writer, ref), editor):
            editor.unorder(ref, user)


def _writer_behind(identity: NodeOp) -> NodeOp | None:
    for user, operand in consumers(identity.outputs[0]):
        port = user.input_ports[user.ports.connected[operand]]
        if as_ints(port.attrs.get(REF_PORT_INDEX)) and not user.forwards_ref:
            return user
    return None


def _ref_behind(
    identity: NodeOp, writer: NodeOp, editor: GraphEditor
) -> tuple[NodeOp, VariableOp] | None:
    """The ref that waits for the writer, and the first node on the way there."""
    pending = [(user, user) for user, _ in consumers(identity.outputs[0]) if user is not writer]
    while pending:
        first, node = pending.pop()
        if type(node) is VariableOp and editor.waits_for(writer, node):
            return first, node
        # A conversion that anything else uses may have to run before the writer.
        is_private = len(node.users()) == 1
        if is_private and ((is_conversion(node) and node.misfit is None) or node.has(Trait.ADAPTS)):
            pending += [(first, user) for user, _ in consumers(node.outputs[0])]
    return None
