"""What the passes that take variable refs down have in common."""

from functools import cached_property

from ...dialects.analysis.interface import is_variable_ref
from ...dialects.analysis.memory import variables_behind
from ...dialects.definitions.traits import Role
from ...dialects.ir.declared import VariableOp
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ..rewriting.editor import GraphEditor


def refs_in(graph: GraphOp) -> list[VariableOp]:
    return [n for n in graph.nodes() if type(n) is VariableOp and is_variable_ref(n)]


class Aliases:
    """Which variable the input of each ref is. Ask before the first edit."""

    def __init__(self, graph: GraphOp) -> None:
        self._graph = graph

    @cached_property
    def _names(self) -> dict[Tensor, str]:
        return variables_behind(self._graph)

    def variable_at(self, ref: VariableOp) -> str | None:
        return self._names.get(ref.inputs[0])

    def only_marks(self, ref: VariableOp) -> bool:
        """Whether a ref's input is its variable already. Any other ref stores its input there."""
        return self.variable_at(ref) == ref.source_name


def followers(node: NodeOp, ref: VariableOp) -> set[NodeOp]:
    """The users of a node that run only when the ref's input exists."""
    if node.role is Role.SWITCH:
        users = [user for user, _ in consumers(ref.inputs[0])]
    else:
        users = node.users()
    return {user for user in users if user.role is not Role.MERGE}


def needlessly_waiting(ref: VariableOp, users: set[NodeOp], editor: GraphEditor) -> list[NodeOp]:
    """Those of these users that wait for a ref, and for all its control inputs anyway."""
    waited = [producer(token) for token in ref.control_inputs]
    return [
        user
        for user in ref.control_users()
        if user in users and all(editor.waits_for(node, user) for node in waited)
    ]
