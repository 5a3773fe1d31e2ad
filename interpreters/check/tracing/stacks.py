"""An `elem_type` that only repeats what is pushed and popped says nothing. An `.air` gains it."""

from collections import defaultdict
from collections.abc import Sequence

from ....dialects.attributes import DTypeAttr
from ....dialects.dtypes import DType
from ....dialects.node import NodeOp
from ..terms import Term
from ..trace import Event

_ELEMENT_TYPE = "elem_type"


class Stacks:
    def __init__(self) -> None:
        self._pushed = defaultdict[Term, set[DType]](set)
        self._popped = defaultdict[Term, set[DType]](set)
        self._claims: list[tuple[Event, DType, Term, DType | None]] = []
        """An event, its attribute, its handle, and the type of its result if it is a pop."""

    def note(self, node: NodeOp, event: Event, results: Sequence[Term]) -> None:
        handles = results if node.kind == "Stack" else event.args
        if not handles:
            return
        handle, popped = handles[0], None
        while handle.head[0] == "first":
            handle = handle.args[0]
        if node.kind == "StackPush" and len(node.inputs) > 1:
            self._pushed[handle].add(node.input_type(1).dtype)
        elif node.kind == "StackPop" and node.outputs:
            self._popped[handle].add(popped := node.outputs[0].type.dtype)
        if isinstance(claim := node.attributes.get(_ELEMENT_TYPE), DTypeAttr):
            self._claims.append((event, claim.data, handle, popped))

    def drop_repeated_types(self) -> None:
        """Any other stays in its signature, where it differs from having none."""
        for event, claim, handle, popped in self._claims:
            seen = self._pushed[handle] | (self._popped[handle] if popped is None else {popped})
            is_repeated = claim is DType.UNDEFINED or seen - {DType.UNDEFINED} == {claim}
            if is_repeated and (signature := event.signature) is not None:
                rest = [pair for pair in signature.attributes if pair[0] != _ELEMENT_TYPE]
                event.signature = signature._replace(attributes=tuple(rest))
