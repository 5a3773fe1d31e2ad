"""The editor's third layer: data edges, their views, and which values are written in place."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, cast

from ...dialects.analysis.interface import is_variable_ref, output_name
from ...dialects.analysis.memory import handed_on, mutable_values
from ...dialects.definitions.traits import INPUTS, Role
from ...dialects.ir import wiring
from ...dialects.ir.declared import new_node
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp, Tensor, consumers, is_returned, producer
from ...dialects.ir.types import TensorType
from ...dialects.ir.wiring import operand_at, type_of
from . import stale
from .control_edits import ControlEdits
from .streams import stream_label_of
from .views import View, can_reshape, new_reshape, only_hides_the_shape, view_at, viewed_operands

if TYPE_CHECKING:
    from xdsl.pattern_rewriter import PatternRewriterListener


def _expect_same_shape(old: Tensor, new: Tensor) -> None:
    if type_of(old) is not type_of(new) and not (
        old.type.shape == new.type.shape and old.type.dtype is new.type.dtype
    ):
        raise ValueError(f"{producer(old).describe()}: {new.type} cannot replace its {old.type}")


class DataEdits(ControlEdits):
    def __init__(self, graph: GraphOp, listener: PatternRewriterListener | None = None) -> None:
        super().__init__(graph, listener)
        self._given_views: set[View] = set()
        """Those that the graph came with. One is noted here at the latest when an edit meets it."""
        self._new_views: dict[tuple[NodeOp, int], TensorType] = {}
        """The operands that may have got a view, each with the type of the value that it had."""

    # Data edges

    def set_input(
        self, node: NodeOp, operand: int, value: Tensor, view: TensorType | None = None
    ) -> None:
        """Feed a node from another value of the same shape, or from one that it sees as `view`."""
        operands = self._open.operands(node)
        old = operand_at(node, operand)
        had_view = self._note_given_view(node, operand)
        if view is None:
            _expect_same_shape(old, value)
            view = had_view or cast(TensorType, type_of(old))
        name = self._output_name_at(node, operand)
        has_view = view is not type_of(value)
        if has_view or had_view:
            self._new_views.setdefault((node, operand), type_of(old))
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
        given, earlier = type_of(operand_at(node, operand)), self._note_given_view(node, operand)
        own = None if view.is_like(given) else view
        if own is not None:
            self._new_views.setdefault((node, operand), given)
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
            self._note_given_view(user, operand)
            self._new_views.setdefault((user, operand), value.type)
        wiring.set_type(value, type)
        self.set_output_port(node, value.index, stale.for_new_type(node.output_ports[value.index]))
        for view in views:
            self.see_as(*view)

    def refine(self, value: Tensor, type: TensorType) -> None:
        """Declare more of what an output has always been. Its users see that too."""
        wiring.set_type(value, type)
        self.notify_changed(producer(value))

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

    def _note_given_view(self, node: NodeOp, operand: int) -> TensorType | None:
        """Before an edit that may drop an operand's view, which this returns."""
        ports = node.ports
        view = ports.data.inputs[ports.connected[operand]].type
        if view is not None and (node, operand) not in self._new_views:
            self._given_views.add(view_at(node, operand))
        return view

    def _note_given_views(self, nodes: Iterable[NodeOp]) -> None:
        for node in nodes:
            for operand in viewed_operands(node):
                self._note_given_view(node, operand)

    def insert(self, node: NodeOp, behind: NodeOp) -> NodeOp:
        for operand in viewed_operands(node):
            self._new_views[node, operand] = node.all_inputs[operand].type
        return super().insert(node, behind)

    def _discard(self, node: NodeOp) -> None:
        self._note_given_views([node])
        super()._discard(node)

    def reshape_views(self) -> None:
        """Put a Reshape in the place of each new view. This happens at the end of the block.

        A view that the graph came with may stay, or move to another node.
        """
        pending = {} if self.allows_views else self._views_to_reshape()
        if pending:
            self._note_given_views(self.graph.nodes())
        made: dict[tuple[int, TensorType], Tensor] = {}
        for (node, operand), earlier in pending.items():
            value, view = node.all_inputs[operand], node.input_type(operand).unnamed
            given = self._given_views
            if view_at(node, operand) in given:
                continue
            wanted = earlier if (earlier.unnamed, view) in given else view
            if (id(value), wanted) not in made:
                made[id(value), wanted] = self._reshape(value, wanted)
            self.set_input(node, operand, made[id(value), wanted], view)
        self._new_views.clear()

    def _views_to_reshape(self) -> dict[tuple[NodeOp, int], TensorType]:
        """A ref keeps its view as GE gives it. A node in between would make it store a copy."""
        found: dict[tuple[NodeOp, int], TensorType] = {}
        for (node, operand), earlier in self._new_views.items():
            if node.parent is not None:
                given, view = view_at(node, operand)
                stays = is_variable_ref(node) and only_hides_the_shape(given, view)
                if not (view.is_like(given) or stays):
                    found[node, operand] = earlier
        return found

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
        return dict(self.result_of(mutable_values))
