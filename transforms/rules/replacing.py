"""Put a replacement in the place of its match, with the order, frame and names that that had."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import cast

from ...dialects.analysis.frames import frames_of
from ...dialects.analysis.order import producers_first, topological_order
from ...dialects.analysis.shapes import Shapes
from ...dialects.definitions import Facts, Role
from ...dialects.dtypes import INEXACT, DType
from ...dialects.ir import wiring
from ...dialects.ir.declared import new_node
from ...dialects.ir.emitting import Emitter
from ...dialects.ir.node import NodeOp, Tensor, consumers, is_returned, producer
from ...dialects.ir.types import TensorType
from ..rewriting import stale
from ..rewriting.bypass import bypass_if_needless
from ..rewriting.editor import GraphEditor
from ..rewriting.inherited_order import InheritedOrder
from .proposals import Proposal


class Replacer:
    """Serves one graph. It surveys that only when a rule first needs to know."""

    def __init__(self, editor: GraphEditor) -> None:
        self._editor = editor
        self._order = InheritedOrder(editor)
        self._shapes: Shapes | None = None
        self._outdated: set[NodeOp] = set()
        """Nodes with an input of which more is known than when they were inferred."""

    def facts(self, value: Tensor) -> Facts:
        if value.type.size is not None and value.type.dtype in INEXACT:
            return Facts.of(value.type)
        self._shapes = self._shapes or self._editor.analyses.get(Shapes, self._editor.graph)
        return self._shapes.facts(value)

    def catch_up(self, node: NodeOp) -> None:
        """Infer a node again, if a folded constant above it may have told more."""
        if self._shapes is not None and node in self._outdated:
            self._outdated.remove(node)
            before = [self._shapes.facts(value).key for value in node.outputs]
            self._shapes.infer(node)
            if before != [self._shapes.facts(value).key for value in node.outputs]:
                self._outdated.update(node.users())

    @cached_property
    def _in_loops(self) -> set[NodeOp]:
        nodes = self._editor.graph.nodes()
        if not any(node.role is Role.ENTER for node in nodes):
            return set()
        return {
            node for node, frames in frames_of(topological_order(nodes)).items() if frames.running
        }

    def replace(self, proposal: Proposal) -> list[NodeOp]:
        """Make the edit, and return the nodes that it added."""
        editor, first = self._editor, producer(proposal.roots[0])
        is_in_loop = first in self._in_loops
        before = self._waited_for(proposal)
        # A constant belongs to the loop of the node that it waits for.
        reused = [*proposal.reused.values()]
        frame = ([editor.anchor(reused[0])] if reused else before) if is_in_loop else []

        added: list[NodeOp] = []
        emitter = Emitter(added.append)
        emitter.values.update(proposal.reused)
        emitter.names.update(proposal.folded_names())
        values = emitter.emit(proposal.results, first.node_name)
        successors = [
            self._successor(root, value, added, is_alone=values.count(value) == 1)
            for root, value in zip(proposal.roots, values, strict=True)
        ]
        copies = [node for node in successors if node not in added]
        for node in (*added, *copies):
            node.attributes.update(proposal.marks[0])
            if first.meta is not None and node.inputs and node not in copies:
                stale.forget_device_kernel(node)
            waited_for = (
                before if node.inputs else (before or frame) if node in successors else frame
            )
            if waited_for:
                node.operands = [*node.operands, *[other.token for other in waited_for]]
        last = cast(NodeOp, first.prev_op or first)
        for node in added:
            last = last if node in successors else editor.insert(node, last)
        for root, node in _upper_results_first(proposal, successors):
            self._hand_over(root, node)
        if self._shapes is not None:
            for node in (*added, *copies):
                self._shapes.infer(node)
            for root, new, node in zip(proposal.roots, proposal.results, successors, strict=True):
                if new.is_constant and not proposal.expression(root).is_constant:
                    self._outdated.update(node.users())
        self._in_loops.update((*added, *copies) if is_in_loop else ())

        self._remove_unread(proposal.nodes)
        for copy in copies:
            name, source = copy.node_name, producer(copy.inputs[0])
            bypass_if_needless(copy, editor)
            if source in added and not editor.has(name):
                editor.rename(source, name)
        editor.erase_orphans([*map(producer, proposal.dropped_inputs), *added])
        return [node for node in (*added, *copies) if node.parent is not None]

    def _waited_for(self, proposal: Proposal) -> list[NodeOp]:
        """The control inputs of the match, and what stands for the inputs that are read no more."""
        sources = [*map(producer, proposal.dropped_inputs)]
        constants = [node for node in sources if node.role is Role.CONSTANT]
        dropped = [v for v in proposal.dropped_inputs if producer(v).role is not Role.CONSTANT]
        before = self._order.before(proposal.nodes[0], dropped)
        before += [
            producer(t) for node in (*proposal.nodes, *constants) for t in node.control_inputs
        ]
        implied = {*proposal.nodes, *map(producer, proposal.reused.values())}
        return [node for node in dict.fromkeys(before) if node not in implied]

    def _successor(
        self, root: Tensor, value: Tensor, added: Sequence[NodeOp], is_alone: bool
    ) -> NodeOp:
        """The node that takes a result's place: the new one, or else an Identity behind it."""
        old, node = producer(root), producer(value)
        is_open = root.type.size is None or root.type.dtype is DType.UNDEFINED
        if value.type.size is not None and is_open and not self._is_output(root):
            self._editor.refine(root, root.type.replace(value.type.shape, value.type.dtype))
        if node in added and is_alone and node.inputs and value.first_use is None:
            wiring.set_type(value, root.type)  # Or its users would need an Identity to see it so.
        is_new_end = node in added and is_alone and len(node.outputs) == 1 and not node.is_used
        if not is_new_end or (not node.inputs and not _is_same(value.type, root.type)):
            node = new_node("Identity", old.node_name, [value], [root.type])
        wiring.set_type(node.outputs[0], root.type)
        port = stale.for_new_type(old.output_ports[root.index])
        node.set_output_port(0, port._replace(name=node.output_ports[0].name))
        node.node_name = old.node_name if len(old.outputs) == 1 else f"{old.node_name}/{root.index}"
        return node

    def _is_output(self, value: Tensor) -> bool:
        if is_returned(value) or self._editor.is_end(producer(value)):
            return True
        return any(user.role is Role.OUTPUT for user, _ in consumers(value))

    def _hand_over(self, root: Tensor, node: NodeOp) -> None:
        editor, old = self._editor, producer(root)
        if len(old.outputs) == 1:
            editor.replace(old, node)
        else:
            editor.replace_uses(root, editor.insert(node, old).outputs[0])

    def _remove_unread(self, nodes: Sequence[NodeOp]) -> None:
        pending = list(nodes)
        inside = set(nodes)
        for node in pending:
            is_unread = all(value.first_use is None for value in node.outputs)
            if node.parent is not None and is_unread and not self._editor.is_end(node):
                pending += inside.intersection(node.predecessors())
                self._editor.remove(node)


def _upper_results_first(
    proposal: Proposal, successors: Sequence[NodeOp]
) -> list[tuple[Tensor, NodeOp]]:
    """Replacing a result erases the nodes that only it read, and another may be among them."""
    pairs = list(zip(proposal.roots, successors, strict=True))
    if len(pairs) > 1:
        ordered = producers_first([*map(producer, proposal.roots), *proposal.nodes])
        places = {node: place for place, node in enumerate(ordered)}
        pairs.sort(key=lambda pair: places[producer(pair[0])])
    return pairs


def _is_same(first: TensorType, second: TensorType) -> bool:
    return first.shape == second.shape and first.dtype is second.dtype
