"""The editor's second layer: control edges, and the order that a removed node gave."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from ...dialects.definitions.traits import Role
from ...dialects.ir.declared import new_node
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from .node_edits import NodeEdits
from .open_edits import MAX_COPIED_PORTS
from .streams import stream_label_of

_MAX_COPIED_EDGES = 8
"""Past this many edges, a NoOp carries the order that a removed node gave."""


def is_cheap_to_copy(sources: int, users: int) -> bool:
    """Whether an edge from each source to each user is better than a node between them."""
    return sources <= 1 or sources * users <= _MAX_COPIED_EDGES


class ControlEdits(NodeEdits):
    def order(self, before: NodeOp, after: NodeOp) -> bool:
        """Add a control edge. Return False if it was there."""
        controls = self._open.controls(after)
        if before in controls:
            return False
        self._note_other_users(before)
        controls[before] = [self._open.operands(after).append(before.token)]
        self.notify_changed(after)
        return True

    def order_all(self, before: Iterable[NodeOp], after: NodeOp) -> None:
        for node in before:
            self.order(node, after)

    def unorder(self, before: NodeOp, after: NodeOp) -> bool:
        """Remove a control edge, with its duplicates. Return False if there was none."""
        uses = self._open.controls(after).pop(before, ())
        for use in uses:
            self._note_other_users(before)
            self._open.operands(after).remove(use)
        if uses:
            self.notify_changed(after)
        return bool(uses)

    def move_control_users(self, old: NodeOp, new: Sequence[NodeOp]) -> None:
        """What waits for one node waits for these instead."""
        for user in old.control_users():
            self.unorder(old, user)
            self.order_all(new, user)

    def waits_for(self, before: NodeOp, after: NodeOp) -> bool:
        """Whether an edge of either kind leads from one node to the other."""
        if before in self._open.controls(after):
            return True
        if len(after.ports.connected) <= MAX_COPIED_PORTS:
            return before in map(producer, after.inputs)
        return any(user is after for output in before.outputs for user, _ in consumers(output))

    def drop_repeated_controls(self, node: NodeOp) -> None:
        for uses in self._open.controls(node).values():
            while len(uses) > 1:
                self._open.operands(node).remove(uses.pop())
                self.notify_changed(node)

    def remove(self, node: NodeOp) -> None:
        """Remove a node whose outputs are unused. What waited for it waits for its inputs."""
        if waiting := node.control_users():
            before = [*map(self.anchor, node.inputs), *map(producer, node.control_inputs)]
            before = list(dict.fromkeys(before))
            if not is_cheap_to_copy(len(before), len(waiting)):
                relay = new_node("NoOp", f"{node.node_name}_order", after=[n.token for n in before])
                before = [self.insert(relay, node)]
            self.move_control_users(node, before)
        self.erase(node)

    @cached_property
    def _anchors(self) -> dict[tuple[NodeOp, int], NodeOp]:
        return {}

    def anchor(self, value: Tensor) -> NodeOp:
        """A node that runs exactly when a value exists.

        That is its producer, except for a Switch, which runs whichever output it picks.
        """
        source = producer(value)
        if source.role is not Role.SWITCH:
            return source
        known = self._anchors.get((source, value.index))
        if known is None or known.parent is None:
            name = f"{source.node_name}_{value.index}_identity"
            identity = new_node(
                "RefIdentity" if source.kind == "RefSwitch" else "Identity",
                name,
                [value],
                [value.type],
                attributes=stream_label_of(source),
            )
            known = self._anchors[source, value.index] = self.insert(identity, source)
        return known
