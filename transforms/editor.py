"""The graph edits that passes share. Each takes constant time, however wide a node is."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self, cast

from xdsl.ir import Attribute, Operation, Use

from ..dialects import op_facts, wiring
from ..dialects.builder import new_node
from ..dialects.graph import GraphOp
from ..dialects.literals import as_text, unchecked
from ..dialects.memory import handed_on, mutable_values
from ..dialects.names import UniqueNames
from ..dialects.node import NodeOp, Tensor, consumers, producer
from ..dialects.ports import Port, Ports, PortsAttr
from ..dialects.types import TensorType
from . import stale

STREAM_LABEL = "_stream_label"

_MAX_COPIED_EDGES = 8
"""Past this many edges, a NoOp carries the order that a removed node gave."""
_MAX_COPIED_PORTS = 16


def stream_label_of(node: NodeOp) -> dict[str, Attribute]:
    """The attribute that keeps a new node in this node's stream, if it has one."""
    label = node.attributes.get(STREAM_LABEL)
    return {STREAM_LABEL: label} if label is not None and as_text(label) else {}


def is_cheap_to_copy(sources: int, users: int) -> bool:
    """Whether an edge from each source to each user is better than a node between them."""
    return sources <= 1 or sources * users <= _MAX_COPIED_EDGES


class GraphEditor:
    """Edits one graph. Use it in a `with` block, and make no other edits to operands inside."""

    def __init__(self, graph: GraphOp) -> None:
        self.graph = graph
        self.has_changed = False
        self._open: dict[Operation, wiring.OpenOperands] = {}
        self._control_uses: dict[NodeOp, dict[NodeOp, list[Use]]] = {}
        self._open_ports: dict[NodeOp, PortsAttr] = {}
        self._anchors: dict[tuple[NodeOp, int], NodeOp] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for operands in self._open.values():
            operands.close()
        for node in self._open_ports:
            node.ports_attr = PortsAttr.of(*node.ports.data)
        self._open.clear()
        self._open_ports.clear()
        self._control_uses.clear()

    # Names

    @cached_property
    def _names(self) -> UniqueNames:
        return UniqueNames([node.node_name for node in self.graph.nodes()])

    def has(self, name: str) -> bool:
        return name in self._names.taken

    def rename(self, node: NodeOp, wanted: str) -> None:
        self._names.taken.discard(node.node_name)
        node.node_name = self._names.take(wanted)

    # Nodes

    def insert(self, node: NodeOp, behind: NodeOp) -> NodeOp:
        """Add a new node under a unique name. `behind` only decides its place in the text."""
        wanted = node.node_name
        if (name := self._names.take(wanted)) != wanted:
            node.node_name = name
        wiring.insert_after(behind, node)
        self.has_changed = True
        return node

    def erase(self, node: NodeOp) -> None:
        """Remove a node that nothing uses."""
        if node.is_used:
            raise ValueError(f"{node.describe()} is still in use")
        if "_names" in vars(self):
            self._names.taken.discard(node.node_name)
        self.has_changed = True
        self._discard(node)

    def _discard(self, node: NodeOp) -> None:
        self.graph.block.detach_op(node)
        node.drop_all_references()

    def replace(self, old: NodeOp, new: NodeOp) -> None:
        """Put a new node in the place of one with as many outputs, and remove what that orphans.

        The new node may have the old one's name.
        """
        self._names.taken.discard(old.node_name)
        self.insert(new, old)
        self.take_over(old, new)
        sources = old.predecessors()
        self._discard(old)
        self.erase_orphans(sources)

    def take_over(self, old: NodeOp, new: NodeOp) -> None:
        """Every user of one node, of its data or its token, uses another."""
        for output, replacement in zip(old.outputs, new.outputs, strict=True):
            self.replace_uses(output, replacement)
            if "_mutable" in vars(self) and self.is_mutable(output):
                self._mutable[id(replacement)] = replacement
        for user in old.control_users():
            self.unorder(old, user)
            self.order(new, user)

    def adopt(self, subgraph: GraphOp, nodes: Sequence[NodeOp], behind: NodeOp) -> None:
        """Move these nodes out of a subgraph, whose other ops are dropped."""
        self._mutable.update(mutable_values(subgraph))
        for node in nodes:
            subgraph.block.detach_op(node)
        for op in wiring.ops_of(subgraph.block):
            op.drop_all_references()
        for node in reversed(nodes):
            self.insert(node, behind)

    def erase_orphans(self, nodes: Iterable[NodeOp]) -> None:
        """Erase those of these pure nodes that have lost their last user, and so on upwards."""
        pending = list(nodes)
        while pending:
            node = pending.pop()
            if node.parent is not None and not node.is_used and node.is_pure:
                pending += node.predecessors()
                self.erase(node)

    def remove(self, node: NodeOp) -> None:
        """Remove a node whose outputs are unused. What waited for it waits for its inputs."""
        if waiting := node.control_users():
            before = [*map(self.anchor, node.inputs), *map(producer, node.control_inputs)]
            before = list(dict.fromkeys(before))
            if not is_cheap_to_copy(len(before), len(waiting)):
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
        self.has_changed = True
        if "node_meta" in node.properties:
            stale.forget_inputs(node)
        self.see_as(node, operand, view)

    def see_as(self, node: NodeOp, operand: int, view: TensorType) -> None:
        """Set the type as which a node sees an input."""
        index, given = node.ports.connected[operand], node.all_inputs[operand].type
        port = node.input_ports[index]
        own = None if view is given or view == given else view
        if own is not port.type:
            self._set_input_port(node, index, port._replace(type=own))

    def _set_input_port(self, node: NodeOp, index: int, port: Port) -> None:
        """Change a port's view or bookkeeping. A wide node's ports are a list until the end."""
        inputs, outputs = node.ports.data
        if len(inputs) <= _MAX_COPIED_PORTS:
            return node.set_input_port(index, port)
        if self._open_ports.get(node) is not node.ports:
            node.ports_attr = unchecked(PortsAttr, Ports(cast(Any, list(inputs)), outputs))
            self._open_ports[node] = node.ports
        cast(list[Port], node.input_ports)[index] = port

    def retype(self, value: Tensor, type: TensorType) -> None:
        """Change an output's type. Its users go on seeing it as they did."""
        views = [(user, operand, user.input_type(operand)) for user, operand in consumers(value)]
        wiring.set_type(value, type)
        self.has_changed = True
        node = producer(value)
        node.set_output_port(value.index, stale.for_new_type(node.output_ports[value.index]))
        for view in views:
            self.see_as(*view)

    def set_retyped_input(
        self, node: NodeOp, operand: int, value: Tensor, view: TensorType
    ) -> None:
        """Feed a node in another layout than before."""
        self.set_input(node, operand, value, view)
        index = node.ports.connected[operand]
        self._set_input_port(node, index, stale.for_new_type(node.input_ports[index]))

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

    def mark_mutable(self, value: Tensor) -> None:
        """Record that a new value may be overwritten, and so may those that it is handed on as."""
        pending = [value]
        for each in pending:
            if not self.is_mutable(each):
                self._mutable[id(each)] = each
                pending += [out for user, i in consumers(each) for out in handed_on(user, i)]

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
        self.has_changed = True
        return True

    def waits_for(self, before: NodeOp, after: NodeOp) -> bool:
        """Whether an edge of either kind leads from one node to the other."""
        if before in self._controls(after):
            return True
        if len(after.ports.connected) <= _MAX_COPIED_PORTS:
            return before in map(producer, after.inputs)
        return any(user is after for output in before.outputs for user, _ in consumers(output))

    def drop_repeated_controls(self, node: NodeOp) -> None:
        for uses in self._controls(node).values():
            while len(uses) > 1:
                self._open[node].remove(uses.pop())
                self.has_changed = True

    def order_all(self, before: Iterable[NodeOp], after: NodeOp) -> None:
        for node in before:
            self.order(node, after)

    def unorder(self, before: NodeOp, after: NodeOp) -> bool:
        """Remove a control edge, with its duplicates. Return False if there was none."""
        uses = self._controls(after).pop(before, ())
        for use in uses:
            self._open[after].remove(use)
            self.has_changed = True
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
                "RefIdentity" if source.kind == "RefSwitch" else "Identity",
                name,
                [value],
                [value.type],
                attributes=stream_label_of(source),
            )
            known = self._anchors[source, value.index] = self.insert(identity, source)
        return known
