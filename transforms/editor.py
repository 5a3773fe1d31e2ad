"""The graph edits that passes share. Each takes constant time, however wide a node is."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Self

from xdsl.ir import Attribute, Operation, Use

from ..dialects import op_facts, wiring
from ..dialects.builder import new_node
from ..dialects.graph import GraphOp
from ..dialects.literals import as_text
from ..dialects.memory import mutable_values
from ..dialects.node import NodeOp, Tensor, producer
from ..dialects.types import TensorType

STREAM_LABEL = "_stream_label"

_MAX_COPIED_EDGES = 8
"""Past this many edges, a NoOp carries the order that a removed node gave."""


def stream_label_of(node: NodeOp) -> dict[str, Attribute]:
    """The attribute that keeps a new node in this node's stream, if it has one."""
    label = node.attributes.get(STREAM_LABEL)
    return {STREAM_LABEL: label} if label is not None and as_text(label) else {}


class GraphEditor:
    """Edits one graph. Use it in a `with` block, and make no other edits to operands inside."""

    def __init__(self, graph: GraphOp) -> None:
        self.graph = graph
        self._open: dict[Operation, wiring.OpenOperands] = {}
        self._control_uses: dict[NodeOp, dict[NodeOp, list[Use]]] = {}
        self._next_suffix: dict[str, int] = {}
        self._anchors: dict[tuple[NodeOp, int], NodeOp] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for operands in self._open.values():
            operands.close()

    # Names

    @cached_property
    def _names(self) -> set[str]:
        return {node.node_name for node in self.graph.nodes()}

    def unique_name(self, wanted: str) -> str:
        """Reserve `wanted`, or else the first free `wanted_N`."""
        name = wanted
        while name in self._names:
            suffix = self._next_suffix[wanted] = self._next_suffix.get(wanted, 0) + 1
            name = f"{wanted}_{suffix}"
        self._names.add(name)
        return name

    def rename(self, node: NodeOp, wanted: str) -> None:
        self._names.discard(node.node_name)
        node.node_name = self.unique_name(wanted)

    # Nodes

    def insert(self, node: NodeOp, behind: NodeOp) -> NodeOp:
        """Add a new node under a unique name. `behind` only decides its place in the text."""
        wanted = node.node_name
        if (name := self.unique_name(wanted)) != wanted:
            node.node_name = name
        wiring.insert_after(behind, node)
        return node

    def erase(self, node: NodeOp) -> None:
        """Remove a node that nothing uses."""
        if any(result.first_use for result in node.results):
            raise ValueError(f"{node.describe()} is still in use")
        if "_names" in vars(self):
            self._names.discard(node.node_name)
        self.graph.block.detach_op(node)
        node.drop_all_references()

    def remove(self, node: NodeOp) -> None:
        """Remove a node whose outputs are unused. What waited for it waits for its inputs."""
        if waiting := node.control_users():
            before = [*map(self.anchor, node.inputs), *map(producer, node.control_inputs)]
            before = list(dict.fromkeys(before))
            if len(before) > 1 and len(before) * len(waiting) > _MAX_COPIED_EDGES:
                relay = new_node("NoOp", f"{node.node_name}_order", after=[n.token for n in before])
                before = [self.insert(relay, node)]
            for user in waiting:
                self.unorder(node, user)
                self.order_all(before, user)
        self.erase(node)

    # Data edges

    def _operands(self, op: Operation) -> wiring.OpenOperands:
        operands = self._open.get(op)
        if operands is None:
            operands = self._open[op] = wiring.OpenOperands(op)
        return operands

    def set_input(
        self, node: NodeOp, operand: int, value: Tensor, view: TensorType | None = None
    ) -> None:
        """Feed a node from another value, which it sees as `view`, by default as it did before."""
        view = view or node.input_type(operand)
        self._operands(node).replace(operand, value)
        self.see_as(node, operand, view)

    def see_as(self, node: NodeOp, operand: int, view: TensorType) -> None:
        """Set the type as which a node sees an input."""
        index, given = node.ports.connected[operand], node.all_inputs[operand].type
        port = node.input_ports[index]
        own = None if view is given or view == given else view
        if own is not port.type:
            node.set_input_port(index, port._replace(type=own))

    def set_returned(self, position: int, value: Tensor) -> None:
        """Replace one operand of the graph's `ge.return`."""
        assert self.graph.block.last_op is not None
        self._operands(self.graph.block.last_op).replace(position, value)

    def replace_uses(self, old: Tensor, new: Tensor) -> None:
        """Every user of `old` gets `new`, and sees it as it saw `old`."""
        for user, operand in wiring.uses_of(old):
            if isinstance(user, NodeOp):
                self.set_input(user, operand, new)
            else:
                self.set_returned(operand, new)

    def is_mutable(self, value: Tensor) -> bool:
        """Whether something may overwrite a value that was there before the pass."""
        return id(value) in self._mutable

    @cached_property
    def _mutable(self) -> dict[int, Tensor]:
        return mutable_values(self.graph)

    # Control edges

    def _controls(self, node: NodeOp) -> dict[NodeOp, list[Use]]:
        controls = self._control_uses.get(node)
        if controls is None:
            controls = self._control_uses[node] = {}
            for token, use in self._operands(node).tail(len(node.ports.connected)):
                controls.setdefault(token.owner, []).append(use)  # pyright: ignore
        return controls

    def order(self, before: NodeOp, after: NodeOp) -> bool:
        """Add a control edge. Return False if it was there."""
        controls = self._controls(after)
        if before in controls:
            return False
        controls[before] = [self._open[after].append(before.token)]
        return True

    def order_all(self, before: Iterable[NodeOp], after: NodeOp) -> None:
        for node in before:
            self.order(node, after)

    def unorder(self, before: NodeOp, after: NodeOp) -> bool:
        """Remove a control edge, with its duplicates. Return False if there was none."""
        uses = self._controls(after).pop(before, ())
        for use in uses:
            self._open[after].remove(use)
        return bool(uses)

    def anchor(self, value: Tensor) -> NodeOp:
        """A node that runs exactly when a value exists.

        That is its producer, except for a Switch, which runs whichever output it picks.
        """
        source = producer(value)
        if source.kind not in op_facts.SWITCHES:
            return source
        known = self._anchors.get((source, value.index))
        if known is None or known.parent is None:
            name = f"{source.node_name}_{value.index}_identity"
            identity = new_node(
                "Identity", name, [value], [value.type], attributes=stream_label_of(source)
            )
            known = self._anchors[source, value.index] = self.insert(identity, source)
        return known
