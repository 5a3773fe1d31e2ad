"""Remove the branches that a Switch on a constant never takes."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...dialects.analysis.frames import frame_name
from ...dialects.analysis.kinds import Kinds
from ...dialects.analysis.order import is_back_edge, reachable, topological_order
from ...dialects.definitions.traits import INPUTS, VARIABLES, Role
from ...dialects.ir.declared import new_node
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp, Tensor, consumers, is_returned, producer
from ...interpreters.runtime.arrays import has_numpy_dtype
from ..rewriting.bypass import bypass_if_needless
from ..rewriting.constants import constant_input, new_const
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from ..rewriting.streams import stream_label_of

_KNOWN_BY_NAME = INPUTS | VARIABLES | {Role.OUTPUT}


@dataclass(frozen=True)
class RemoveDeadBranches(GraphPass):
    """Remove a Switch on a constant, what only its dead output feeds, and a Merge of one input.

        x -> Switch(true) -> Relu -> Merge -> y
                        '--> Neg  ---^             =>    x -> Relu -> y

    A dead node stays if it is an output, or if a node that may run waits for it. A Merge stays if
    it has control inputs or several live inputs.
    """

    name = "remove-dead-branches"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        nodes = editor.analyses.get(Kinds, graph).with_role(Role.SWITCH, Role.MERGE)
        taken = {n: side for n in nodes if (side := _taken_side(n, editor)) is not None}
        dead = _DeadParts(graph, taken)
        copies: list[NodeOp] = []
        for node in nodes:
            if _is_ordinary(node, "Merge") and node.parent and node not in dead.nodes:
                copies += self._resolve_merge(node, dead, editor)
        self._erase(dead.nodes, editor)
        for node, side in taken.items():
            if node.parent and node not in dead.nodes:
                copies += self._resolve_switch(node, side, editor)
        for copy in copies:
            bypass_if_needless(copy, editor)

    def _resolve_merge(
        self, merge: NodeOp, dead: "_DeadParts", editor: GraphEditor
    ) -> list[NodeOp]:
        live = [operand for operand, value in enumerate(merge.inputs) if not dead.has(value)]
        if len(live) != 1 or not merge.outputs or any(map(is_back_edge, merge.inputs)):
            return []
        if merge.control_inputs or editor.names_an_output(merge):
            self.decline(merge, "it has control inputs, which may be dead, or names an output")
            return []
        indices = [index for index in merge.outputs[1:] if index.first_use is not None]
        if not all(has_numpy_dtype(i.type.dtype) and i.type.size in (None, 1) for i in indices):
            self.decline(merge, "its index is read, and is not declared as one number")
            return []
        self.remark(merge, "removed, since it has one live input")
        copy = _copy_of_input(merge, live[0], merge.outputs[0], [], editor)
        for index in indices:
            number = np.array(merge.ports.connected[live[0]], np.int32)
            constant = new_const(f"{merge.node_name}_index", number, index.type, [copy])
            editor.replace_uses(index, editor.insert(constant, copy).outputs[0])
        _replace_by_copy(merge, copy, editor)
        return [copy]

    def _resolve_switch(self, switch: NodeOp, side: int, editor: GraphEditor) -> list[NodeOp]:
        if switch.outputs[1 - side].first_use is not None or editor.names_an_output(switch):
            self.decline(switch, "its dead branch has an output, or a node that something awaits")
            return []
        self.remark(switch, "removed, since its predicate is constant")
        predicate = producer(switch.inputs[1])
        before = [producer(token) for each in (switch, predicate) for token in each.control_inputs]
        copy = _copy_of_input(switch, 0, switch.outputs[side], before, editor)
        _replace_by_copy(switch, copy, editor)
        return [copy]

    def _erase(self, dead: dict[NodeOp, None], editor: GraphEditor) -> None:
        present = [node for node in dead if node.parent]

        def is_needed(node: NodeOp) -> bool:
            is_output = editor.is_end(node) or any(map(is_returned, node.outputs))
            is_awaited = any(user not in dead for user in node.users())
            return is_output or is_awaited or node.role in _KNOWN_BY_NAME

        needed = reachable(
            filter(is_needed, present), lambda node: [n for n in node.predecessors() if n in dead]
        )
        needless = [node for node in present if node not in needed]
        sources = [other for node in needless for other in node.predecessors()]
        for node in needless:
            for operand, value in enumerate(node.inputs if node.role is Role.MERGE else ()):
                if is_back_edge(value):  # A cycle has no last node.
                    entry = next(v for v in node.inputs if not is_back_edge(v))
                    editor.set_input(node, operand, entry, node.input_type(operand))
        for node in reversed(needless):
            self.remark(node, "removed, since it never runs")
            editor.erase(node)
        editor.erase_orphans(sources)


class _DeadParts:
    """The nodes, in order, and the values that are dead in every run."""

    def __init__(self, graph: GraphOp, taken: dict[NodeOp, int]) -> None:
        self.nodes: dict[NodeOp, None] = {}
        self._untaken = {switch.outputs[1 - side] for switch, side in taken.items()}
        if not taken:
            return
        nodes = graph.nodes()
        live_entries = Counter(frame_name(n) for n in nodes if n.role is Role.ENTER)
        entries: dict[str, list[NodeOp]] = {}
        pending = [user for value in self._untaken for user, _ in consumers(value)]
        for node in pending:
            if node in self.nodes or not self._dies_with_its_input(node):
                continue
            found = [node]
            if node.role is Role.ENTER:  # A loop is dead only as a whole.
                found = entries.setdefault(frame_name(node), [])
                found += [node] * (node not in found)
                found = found if len(found) == live_entries[frame_name(node)] else []
            self.nodes.update(dict.fromkeys(found))
            pending += [user for each in found for user in each.users()]
        self.nodes = {n: None for n in topological_order(nodes) if n in self.nodes}

    def has(self, value: Tensor) -> bool:
        return value in self._untaken or producer(value) in self.nodes

    def _dies_with_its_input(self, node: NodeOp) -> bool:
        """For a user of something dead."""
        if node.role is not Role.MERGE:
            return node.role is not Role.TRIGGER
        forward = [value for value in node.inputs if not is_back_edge(value)]
        return bool(forward) and all(map(self.has, forward))


def _is_ordinary(node: NodeOp, kind: str) -> bool:
    return node.kind in (kind, f"Ref{kind}") and not (node.misfit or node.ports.touches_variable)


def _taken_side(node: NodeOp, editor: GraphEditor) -> int | None:
    if not (_is_ordinary(node, "Switch") and len(node.inputs) == len(node.outputs) == 2):
        return None
    predicate = constant_input(node, 1, editor)
    return None if predicate is None or predicate.size != 1 else int(bool(predicate.item()))


def _copy_of_input(
    node: NodeOp, operand: int, output: Tensor, before: list[NodeOp], editor: GraphEditor
) -> NodeOp:
    """A new node that hands an input to the users of an output, at the same time."""
    value = node.inputs[operand]
    copy = new_node(
        "RefIdentity" if node.forwards_ref else "Identity",
        f"{node.node_name}_taken",
        [value],
        [output.type],
        after=[other.token for other in dict.fromkeys(before)],
        attributes=stream_label_of(node),
    )
    editor.see_as(editor.insert(copy, node), 0, node.input_type(operand))
    if editor.is_mutable(output):
        editor.mark_mutable(copy.outputs[0])
    editor.replace_uses(output, copy.outputs[0])
    return copy


def _replace_by_copy(node: NodeOp, copy: NodeOp, editor: GraphEditor) -> None:
    """The copy takes the node's control users and its name."""
    editor.move_control_users(node, [copy])
    sources = node.predecessors()
    editor.erase(node)
    editor.rename(copy, node.node_name)
    editor.erase_orphans([copy, *sources])
