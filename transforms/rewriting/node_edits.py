"""The editor's first layer: adding, changing and erasing nodes, and the names of outputs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from xdsl.ir import Attribute, Operation

from ...dialects.analysis.interface import (
    OUTPUT_NAME,
    end_nodes,
    is_end_node,
    net_output_name,
    output_name,
)
from ...dialects.definitions.traits import INPUTS
from ...dialects.ir import wiring
from ...dialects.ir.declared import new_node
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import new_string
from ...dialects.ir.node import NodeOp, Tensor, consumers, is_returned, names_of, producer
from ...dialects.ir.ports import Port
from ...dialects.support.names import UniqueNames
from .changes import Changes
from .open_edits import OpenEdits
from .shared_analyses import shared_result

if TYPE_CHECKING:
    from xdsl.pattern_rewriter import PatternRewriterListener

_Result = TypeVar("_Result")


class NodeEdits:
    def __init__(self, graph: GraphOp, listener: PatternRewriterListener | None = None) -> None:
        self.graph = graph
        self._changes = Changes(listener)
        self._open = OpenEdits()
        self._is_root = graph.parent_node is None  # A subgraph's results go by position.
        self._has_open_ends = self._is_root and not graph.has_outputs()
        self._ends = set(end_nodes(graph) if self._has_open_ends else ())
        self._with_other_users: dict[NodeOp, None] = {}
        """The nodes that have gained or lost a user."""

    # Changes

    @property
    def has_changed(self) -> bool:
        return self._changes.has_any

    @property
    def touched(self) -> set[NodeOp]:
        """The nodes that were added or changed, and not erased since."""
        return self._changes.touched

    def result_of(self, analysis: Callable[[GraphOp], _Result]) -> _Result:
        """An analysis of the graph as it is now. Other passes may get the same object."""
        return analysis(self.graph) if self.has_changed else shared_result(analysis, self.graph)

    def notify_changed(self, op: Operation) -> None:
        """Report a change that was made to an op directly."""
        self._changes.changed(op)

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
        return UniqueNames(names_of(self.graph.nodes()))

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
        if "_names" in vars(self) and isinstance(op, NodeOp) and op.parent is self.graph.block:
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
        wanted = node.node_name
        if (name := self._names.take(wanted)) != wanted:
            node.node_name = name
        wiring.insert_after(behind, node)
        if self._has_open_ends:
            self._note_other_users(node, *node.predecessors())
        self._changes.inserted(node)
        return node

    def erase(self, node: NodeOp) -> None:
        """Remove a node that nothing uses."""
        self._expect_in_graph(node)
        if node.is_used:
            raise ValueError(f"{node.describe()} is still in use")
        if self.is_end(node):
            raise ValueError(f"{node.describe()} is an output of its graph")
        if "_names" in vars(self):
            self._names.taken.discard(node.node_name)
        self._discard(node)

    def _discard(self, node: NodeOp) -> None:
        if self._has_open_ends:
            self._note_other_users(*node.predecessors())
        self._changes.removing(node)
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
