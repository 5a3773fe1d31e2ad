"""The rewriter through which passes edit a graph. Each edit takes constant time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self, cast

from xdsl.ir import Attribute, Operation

from ...dialects.analysis.interface import (
    OUTPUT_NAME,
    end_nodes,
    is_end_node,
    net_output_name,
    output_name,
)
from ...dialects.analysis.manager import AnalysisManager
from ...dialects.analysis.memory import handed_on, mutable_values
from ...dialects.definitions.traits import INPUTS, Role
from ...dialects.ir import wiring
from ...dialects.ir.declared import new_node
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import new_string
from ...dialects.ir.node import NodeOp, Tensor, consumers, is_returned, names_of, producer
from ...dialects.ir.ports import Port
from ...dialects.ir.types import TensorType
from ...dialects.ir.wiring import operand_at, type_of
from ...dialects.support.names import UniqueNames
from ...dialects.targets import target_of
from . import stale
from .edit_log import log_of
from .open_edits import MAX_COPIED_PORTS, OpenEdits
from .streams import stream_label_of
from .views import (
    NewViews,
    can_reshape,
    new_reshape,
    viewed_operands,
)

if TYPE_CHECKING:
    from xdsl.pattern_rewriter import PatternRewriterListener

_MAX_COPIED_EDGES = 8
"""Past this many edges, a NoOp carries the order that a removed node gave."""


def is_cheap_to_copy(sources: int, users: int) -> bool:
    """Whether an edge from each source to each user is better than a node between them."""
    return sources <= 1 or sources * users <= _MAX_COPIED_EDGES


def _expect_same_shape(old: Tensor, new: Tensor) -> None:
    if type_of(old) is not type_of(new) and not (
        old.type.shape == new.type.shape and old.type.dtype is new.type.dtype
    ):
        raise ValueError(f"{producer(old).describe()}: {new.type} cannot replace its {old.type}")


def _expect_same_types(old: NodeOp, new: NodeOp) -> None:
    if [v.type.unnamed for v in old.outputs] != [v.type.unnamed for v in new.outputs]:
        raise ValueError(f"{old.describe()} is an output of its graph, and must keep its types")


class GraphEditor:
    """Edits one graph. Use it in a `with` block.

    Whatever the edits, outputs keep their names and types, and a graph that GE has not compiled
    gets no new view. An edit that cannot keep to this raises `ValueError`. Edits through xDSL's own
    API may stand between the editor's, and have none of these guarantees.

    A `listener`, such as a `PatternRewriter`, hears of each insertion, change, replacement and
    removal. Each of these invalidates the `analyses`, which the editors of a module share.
    """

    def __init__(
        self,
        graph: GraphOp,
        listener: PatternRewriterListener | None = None,
        analyses: AnalysisManager | None = None,
    ) -> None:
        self.graph = graph
        self.analyses = analyses or AnalysisManager()
        self.has_changed = False
        self.touched: set[NodeOp] = set()
        """The nodes that were added or changed, and not erased since."""
        self._listener = listener
        self._log = log_of(graph)
        self._open = OpenEdits()
        self._views = NewViews()
        self._anchors: dict[tuple[NodeOp, int], NodeOp] = {}
        self.target = target_of(graph)
        """The chip that the module is meant for, if it names one."""
        self._is_root = graph.owner is None  # A subgraph's results go by position.
        self._has_open_ends = self._is_root and not graph.has_outputs()
        self._ends = set(end_nodes(graph) if self._has_open_ends else ())
        self._with_other_users: dict[NodeOp, None] = {}
        """The nodes that have gained or lost a user."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            if error_type is None:
                self.reshape_views()
                self._keep_ends()
        finally:
            self._open.close()
            if self.has_changed:
                self.analyses.invalidate()
            if self._log.unverified is not None:
                self._log.unverified |= self.touched

    # Changes

    def _note_change(self) -> PatternRewriterListener | None:
        """Returns who must hear of it: after an insertion or a change, and before the others."""
        self.has_changed = True
        self.analyses.invalidate()
        if self._listener is not None:
            from xdsl.pattern_rewriter import PatternRewriter

            if isinstance(self._listener, PatternRewriter):
                self._listener.has_done_action = True
        return self._listener

    def _note_removal(self, op: Operation) -> None:
        self.touched.discard(op)  # pyright: ignore[reportArgumentType]
        if listener := self._note_change():
            listener.handle_operation_removal(op)

    def notify_changed(self, op: Operation) -> None:
        """Report a change that was made to an op directly."""
        if op.parent is None and op.name != "ge.graph":  # Its insertion or removal is reported.
            return
        if op.name not in ("ge.return", "ge.graph"):
            self.touched.add(op)  # pyright: ignore[reportArgumentType]
        if listener := self._note_change():
            listener.handle_operation_modification(op)

    def notify_retyped(self, node: NodeOp) -> None:
        """Report that an output has another type. That may spoil users which nothing touched."""
        self._log.unverified = None
        self.notify_changed(node)

    def set_attribute(self, node: NodeOp, name: str, value: Attribute | None) -> None:
        """Set an attribute, or remove it with None."""
        if node.attributes.get(name) == value:
            return
        if value is None:
            del node.attributes[name]
        else:
            node.attributes[name] = value
        self.notify_changed(node)

    def set_output_port(self, node: NodeOp, index: int, port: Port) -> None:
        node.set_output_port(index, port)
        self.notify_changed(node)

    def _set_input_port(self, node: NodeOp, index: int, port: Port) -> None:
        self._open.set_input_port(node, index, port)
        self.notify_changed(node)

    # Outputs

    def is_end(self, node: NodeOp) -> bool:
        """Whether a node is an output because nothing uses it, in a graph that names none."""
        return node in self._ends

    def names_an_output(self, node: NodeOp) -> bool:
        """Whether an output has this node's name, and no NetOutput whose port could keep it."""
        return self.is_end(node) or (any(map(is_returned, node.outputs)) and self._names_returns)

    @cached_property
    def _names_returns(self) -> bool:
        return self._is_root and not any(end.ports.connected for end in self.graph.net_outputs())

    def _keep_ends(self) -> None:
        """A node that is left without users would be a new output, so a NoOp waits for it."""
        pending, self._with_other_users = self._with_other_users, {}
        for node in pending if self._has_open_ends else ():
            if node.parent and node.outputs and self.is_end(node) != is_end_node(node):
                if self.is_end(node):
                    raise ValueError(f"{node.describe()} is an output only while nothing uses it")
                self.insert(new_node("NoOp", f"{node.node_name}_unused", after=[node.token]), node)

    def _note_other_users(self, *nodes: NodeOp) -> None:
        if self._has_open_ends:
            self._with_other_users.update(dict.fromkeys(nodes))

    def _name_output(self, value: Tensor, name: str) -> None:
        if name != output_name(value):
            node = producer(value)
            port = node.output_ports[value.index].with_attr(OUTPUT_NAME, new_string(name))
            self.set_output_port(node, value.index, port)

    def _output_name_at(self, node: NodeOp, operand: int) -> str | None:
        is_output = self._is_root and node.op_type == "NetOutput"
        return net_output_name(node, operand) if is_output else None

    def _keep_output_name(self, node: NodeOp, operand: int, name: str | None) -> None:
        if name is not None and name != self._output_name_at(node, operand):
            index = node.ports.connected[operand]
            port = node.input_ports[index].with_attr(OUTPUT_NAME, new_string(name))
            self._set_input_port(node, index, port)

    # Names

    @cached_property
    def _names(self) -> UniqueNames:
        if self._log.names is None:
            self._log.names = set(names_of(self.graph.nodes()))
        names = UniqueNames()
        names.taken = self._log.names
        return names

    def has(self, name: str) -> bool:
        return name in self._names.taken

    def rename(self, node: NodeOp, wanted: str) -> None:
        """An output that had the node's name keeps that name."""
        if self._is_root and node.role in INPUTS:
            raise ValueError(f"{node.describe()} is an input of its graph, and must keep its name")
        outputs = node.outputs
        uses = [(*use, self._output_name_at(*use)) for v in outputs for use in consumers(v)]
        own = [(v, output_name(v)) for v in outputs] if self.names_an_output(node) else []
        self._names.taken.discard(node.node_name)
        node.node_name = self._names.take(wanted)
        self.notify_changed(node)
        for value, name in own:
            self._name_output(value, name)
        for use in uses:
            self._keep_output_name(*use)

    def reserve_name(self, op: Operation) -> None:
        """Learn the name of a node that was added to the graph in another way."""
        if self._log.names is not None and isinstance(op, NodeOp) and op.parent is self.graph.block:
            self._names.taken.add(op.node_name)

    # Nodes

    def _expect_in_graph(self, node: NodeOp) -> None:
        if node.parent is None or node.parent.parent is not self.graph.regions[0]:
            raise ValueError(f"{node.describe()} is not in {self.graph.describe()}")

    def insert(self, node: NodeOp, behind: NodeOp) -> NodeOp:
        """Add a new node under a unique name. `behind` only decides its place in the text."""
        self._expect_in_graph(behind)
        if node.parent is not None:
            raise ValueError(f"{node.describe()} is in a graph already")
        self._views.note_inserted(node)
        wanted = node.node_name
        if (name := self._names.take(wanted)) != wanted:
            node.node_name = name
        wiring.insert_after(behind, node)
        if self._has_open_ends:
            self._note_other_users(node, *node.predecessors())
        self._log.may_have_subgraphs |= bool(node.regions)
        self.touched.add(node)
        if listener := self._note_change():
            listener.handle_operation_insertion(node)
        return node

    def erase(self, node: NodeOp) -> None:
        """Remove a node that nothing uses."""
        self._expect_in_graph(node)
        if node.is_used:
            raise ValueError(f"{node.describe()} is still in use")
        if self.is_end(node):
            raise ValueError(f"{node.describe()} is an output of its graph")
        if self._log.names is not None:
            self._log.names.discard(node.node_name)
        self._discard(node)

    def _discard(self, node: NodeOp) -> None:
        if self._has_open_ends:
            self._note_other_users(*node.predecessors())
        for operand in viewed_operands(node):
            self._views.note_given(node, operand)
        self._note_removal(node)
        self.graph.block.detach_op(node)
        node.drop_all_references()

    def erase_orphans(self, nodes: Iterable[NodeOp]) -> None:
        """Erase those of these pure nodes that have lost their last user, and so on upwards."""
        pending = list(nodes)
        while pending:
            node = pending.pop()
            if node.parent and not node.is_used and node.is_pure and not self.is_end(node):
                pending += node.predecessors()
                self.erase(node)

    def replace(self, old: NodeOp, new: NodeOp) -> None:
        """Put a new node in the place of one with as many outputs, and remove what that orphans.

        The new node may have the old one's name, and gets it if an output needs that.
        """
        if self.names_an_output(old):
            _expect_same_types(old, new)
            new.node_name = old.node_name
            for output, replacement in zip(old.outputs, new.outputs, strict=True):
                self._name_output(replacement, output_name(output))
        if self.is_end(old):
            self._ends.add(new)
        if new.node_name == old.node_name:
            self._names.taken.discard(old.node_name)
        self.insert(new, old)
        if listener := self._note_change():
            listener.handle_operation_replacement(old, new.results)
        self.take_over(old, new)
        sources = old.predecessors()
        if new.node_name != old.node_name:
            self._names.taken.discard(old.node_name)
        self._discard(old)
        self.erase_orphans(sources)

    def take_over(self, old: NodeOp, new: NodeOp) -> None:
        """Every user of one node, of its data or its token, uses another."""
        for output, replacement in zip(old.outputs, new.outputs, strict=True):
            self.replace_uses(output, replacement)
            if "_mutable" in vars(self) and self.is_mutable(output):
                self._mutable.add(replacement)
        self.move_control_users(old, [new])

    def adopt(self, subgraph: GraphOp, nodes: Sequence[NodeOp], behind: NodeOp) -> None:
        """Move these nodes out of a subgraph, whose other ops are dropped."""
        self._views.note_all_given(subgraph.nodes())
        self._mutable.update(mutable_values(subgraph))
        for node in nodes:
            subgraph.block.detach_op(node)
        for op in wiring.ops_of(subgraph.block):
            self._note_removal(op)
            op.drop_all_references()
        for node in reversed(nodes):
            self.insert(node, behind)

    # Control edges

    def order(self, before: NodeOp, after: NodeOp) -> bool:
        """Add a control edge. Return False if it was there."""
        operands = self._open.operands(after)
        controls = operands.tail(len(after.ports.connected))
        if before in controls:
            return False
        self._note_other_users(before)
        controls[before] = [operands.append(before.token)]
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

    # Data edges

    def set_input(
        self, node: NodeOp, operand: int, value: Tensor, view: TensorType | None = None
    ) -> None:
        """Feed a node from another value of the same shape, or from one that it sees as `view`."""
        operands = self._open.operands(node)
        old = operand_at(node, operand)
        had_view = self._views.note_given(node, operand)
        if view is None:
            _expect_same_shape(old, value)
            view = had_view or cast(TensorType, type_of(old))
        name = self._output_name_at(node, operand)
        has_view = view is not type_of(value)
        if has_view or had_view:
            self._views.note_new(node, operand, type_of(old))
        if self._has_open_ends:
            self._note_other_users(producer(old), producer(value))
        operands.replace(operand, value)
        self._keep_output_name(node, operand, name)
        if "node_meta" in node.properties:
            stale.forget_inputs(node)
        if has_view or had_view:
            self.see_as(node, operand, view)
        self.notify_changed(node)

    def see_as(self, node: NodeOp, operand: int, view: TensorType) -> None:
        """Set the type as which a node sees an input."""
        given, earlier = type_of(operand_at(node, operand)), self._views.note_given(node, operand)
        own = None if view.is_like(given) else view
        if own is not None:
            self._views.note_new(node, operand, given)
        if own is not earlier:
            index = node.ports.connected[operand]
            self._set_input_port(node, index, node.input_ports[index]._replace(type=own))

    def retype(self, value: Tensor, type: TensorType) -> None:
        """Change an output's type. Its users go on seeing it as they did."""
        views = [(user, operand, user.input_type(operand)) for user, operand in consumers(value)]
        node = producer(value)
        if is_returned(value) or self.is_end(node) or node.role in INPUTS:
            raise ValueError(f"{node.describe()} cannot change its type, which users rely on")
        for user, operand, _ in views:
            self._views.note_given(user, operand)
            self._views.note_new(user, operand, value.type)
        wiring.set_type(value, type)
        self.set_output_port(node, value.index, stale.for_new_type(node.output_ports[value.index]))
        for view in views:
            self.see_as(*view)

    def refine(self, value: Tensor, type: TensorType) -> None:
        """Declare more of what an output has always been. Its users see that too."""
        wiring.set_type(value, type)
        self.notify_retyped(producer(value))

    def set_retyped_input(
        self, node: NodeOp, operand: int, value: Tensor, view: TensorType
    ) -> None:
        """Feed a node in another layout than before."""
        self.set_input(node, operand, value, view)
        index = node.ports.connected[operand]
        self._set_input_port(node, index, stale.for_new_type(node.input_ports[index]))

    def set_returned(self, position: int, value: Tensor) -> None:
        """Replace one operand of the graph's `ge.return`. It keeps its name and type."""
        end = self.graph.block.last_op
        assert end is not None
        old = cast(Tensor, end.operands[position])
        _expect_same_shape(old, value)
        if not value.type.is_like(old.type):
            value = self._reshape(value, old.type)
        if self._names_returns and (name := output_name(old)) != output_name(value):
            if is_returned(value) or not producer(value).is_pure:
                label = f"{producer(old).node_name}_result"
                copy = new_node("Identity", label, [value], [old.type])
                value = self.insert(copy, producer(value)).outputs[0]
            self._name_output(value, name)
        self._open.operands(end).replace(position, value)
        self.notify_changed(end)

    def replace_uses(self, old: Tensor, new: Tensor) -> None:
        """Every user of `old` gets `new`, which must have its shape and element type."""
        _expect_same_shape(old, new)
        for user, operand in wiring.uses_of(old):
            if isinstance(user, NodeOp):
                self.set_input(user, operand, new)
            else:
                self.set_returned(operand, new)

    def reinterpret_uses(self, old: Tensor, new: Tensor) -> None:
        """Every node that uses `old` gets the bytes of `new`, and sees them as it saw `old`."""
        if old.type.is_like(new.type):
            return self.replace_uses(old, new)
        for user, operand in consumers(old):
            self.set_input(user, operand, new, user.input_type(operand))

    # Views

    @cached_property
    def allows_views(self) -> bool:
        return self.graph.is_compiled

    def reshape_views(self) -> None:
        """Put a Reshape in the place of each new view. This happens at the end of the block.

        A view that the graph came with may stay, or move to another node.
        """
        made: dict[tuple[Tensor, TensorType], Tensor] = {}
        for node, operand, wanted in () if self.allows_views else self._views.reshapes(self.graph):
            value, view = node.all_inputs[operand], node.input_type(operand).unnamed
            if (value, wanted) not in made:
                made[value, wanted] = self._reshape(value, wanted)
            self.set_input(node, operand, made[value, wanted], view)
        self._views.clear()

    def _reshape(self, value: Tensor, type: TensorType) -> Tensor:
        source = producer(value)
        if not can_reshape(value.type, type) or self.is_mutable(value):
            raise ValueError(f"{source.describe()}: no Reshape can give its {value.type} as {type}")
        last = source
        for node in new_reshape(value, type, self.anchor(value) if self._has_loops else None):
            node.attributes.update(stream_label_of(source))
            last = self.insert(node, last)
        return last.outputs[0]

    @cached_property
    def _has_loops(self) -> bool:
        return any(node.role is Role.ENTER for node in self.graph.nodes())

    # Values that are written in place

    def is_mutable(self, value: Tensor) -> bool:
        """Whether something may overwrite a value that was there before the pass."""
        return value in self._mutable

    def mark_mutable(self, value: Tensor) -> None:
        """Record that a new value may be overwritten, and so may those that it is handed on as."""
        pending = [value]
        for each in pending:
            if not self.is_mutable(each):
                self._mutable.add(each)
                pending += [out for user, i in consumers(each) for out in handed_on(user, i)]

    @cached_property
    def _mutable(self) -> set[Tensor]:
        return set(self.analyses.get(mutable_values, self.graph))
