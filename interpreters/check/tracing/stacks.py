"""An `elem_type` that only repeats what is pushed and popped says nothing. An `.air` gains it."""

from collections import defaultdict

from ....dialects.definitions import Role
from ....dialects.dtypes import DType
from ....dialects.ir.attributes import DTypeAttr
from ....dialects.ir.node import NodeOp, consumers, is_returned
from ..trace import Event

_ELEMENT_TYPE = "elem_type"


class Stacks:
    def __init__(self) -> None:
        self._pushed = defaultdict[NodeOp, set[DType]](set)
        """For a pop, what is seen to be pushed onto its stack."""
        self._shown: dict[NodeOp, set[DType]] = {}
        self._claims: list[tuple[NodeOp, Event, DType]] = []

    def note(self, node: NodeOp, event: Event) -> None:
        if node.kind == "Stack":
            self._note_stack(node)
        elif node.kind == "StackPop":
            self._shown[node] = {output.type.dtype for output in node.outputs}
        if isinstance(claim := node.attributes.get(_ELEMENT_TYPE), DTypeAttr):
            self._claims.append((node, event, claim.data))

    def _note_stack(self, stack: NodeOp) -> None:
        users, is_complete = _users_of_handle(stack)
        pushes = [user for user in users if user.kind == "StackPush" and len(user.inputs) > 1]
        pops = [user for user in users if user.kind == "StackPop"]
        pushed = {push.input_type(1).dtype for push in pushes}
        popped = {output.type.dtype for pop in pops for output in pop.outputs}
        self._pushed.update(dict.fromkeys(pops, pushed - {DType.UNDEFINED}))
        if is_complete:
            self._shown[stack] = pushed | (popped - {DType.UNDEFINED})

    def drop_repeated_types(self) -> None:
        """Any other stays in its signature, where it differs from having none."""
        for node, event, claim in self._claims:
            is_repeated = self._shown.get(node) == {claim} and self._pushed[node] <= {claim}
            if is_repeated and claim is not DType.UNDEFINED and (signature := event.signature):
                rest = [pair for pair in signature.attributes if pair[0] != _ELEMENT_TYPE]
                event.signature = signature._replace(attributes=tuple(rest))


def _users_of_handle(stack: NodeOp) -> tuple[list[NodeOp], bool]:
    """The stack ops that take it, and whether nothing else could push onto it."""
    handles, users, is_complete = [*stack.outputs], list[NodeOp](), True
    for handle in handles:
        is_complete &= not is_returned(handle)
        for user, operand in consumers(handle):
            if operand == 0 and user.role is Role.STACK:
                users.append(user)
            elif operand == 0 and (user.only_forwards or user.role is Role.SWITCH):
                handles += user.outputs
            else:
                is_complete = False
    return users, is_complete
