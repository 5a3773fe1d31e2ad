"""Remove control edges that other edges imply."""

from dataclasses import dataclass

from ...dialects.analysis.manager import sorted_nodes
from ...dialects.definitions.traits import FRAME_CHANGES, Role
from ...dialects.frameworks.onnx_model_info import ModelInfo
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp, producer
from ...dialects.ir.wiring import operands_of
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from ..rewriting.inherited_order import InheritedOrder

_SEARCH_BUDGET = 64
"""How many edges are searched for each input of a node. A full search would be quadratic."""

_SEARCH_STOPS_AT = FRAME_CHANGES | {Role.MERGE, Role.TRIGGER}
"""Order passes through these, but a dead branch or a loop's round does not."""


@dataclass(frozen=True)
class RemoveRedundantControl(GraphPass):
    """Remove a control edge if its source leads to its user by another path.

        a -> b -> c,  a --after--> c    =>    a -> b -> c

    A path does not count if it passes a Merge, Enter, Exit, NextIteration or ControlTrigger, or a
    push-to-pop edge. A Merge keeps each distinct control input. The search covers 64 edges for each
    input of a node, so an edge that only a longer path implies stays.

    ONNX has no control edges. In a graph from there, one that a rewrite made also goes once
    nothing before it has an effect, as when an If was inlined.
    """

    name = "remove-redundant-control"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        if not any(map(_has_control_inputs, graph.nodes())):
            return
        if ModelInfo.of(graph).opsets:
            self._remove_outlived(graph, editor)
        nodes = editor.analyses.get(sorted_nodes, graph)
        positions = {node: position for position, node in enumerate(nodes)}
        for node in filter(_has_control_inputs, nodes):
            editor.drop_repeated_controls(node)
            while node.role is not Role.MERGE and (implied := _implied(node, positions)):
                for source in implied:
                    self.remark(node, f"its control edge from {quote(source.node_name)} is implied")
                    editor.unorder(source, node)

    def _remove_outlived(self, graph: GraphOp, editor: GraphEditor) -> None:
        order = InheritedOrder(editor)
        for node in filter(_has_control_inputs, graph.nodes()):
            for source in dict.fromkeys(map(producer, node.control_inputs)):
                if not order.must_wait_for(source):
                    self.remark(node, f"{quote(source.node_name)} has no effect to wait for")
                    editor.unorder(source, node)


def _has_control_inputs(node: NodeOp) -> bool:
    return len(operands_of(node)) > len(node.ports.connected)


def _lasting_predecessors(node: NodeOp) -> list[NodeOp]:
    """Without the edge from a push to its pop, which is taken out before the graph runs."""
    before = node.predecessors()
    if node.kind == "StackPop":
        return [*map(producer, node.inputs), *(n for n in before if n.kind != "StackPush")]
    return before


def _implied(node: NodeOp, positions: dict[NodeOp, int]) -> list[NodeOp]:
    if len(operands_of(node)) < 2:
        return []
    sources = list(dict.fromkeys(map(producer, node.control_inputs)))
    earliest = min(map(positions.__getitem__, sources), default=0)
    reached = set(map(producer, node.inputs))
    queue = list(dict.fromkeys(_lasting_predecessors(node)))
    seen, budget = set(queue), _SEARCH_BUDGET * len(queue)
    for other in queue:  # Breadth first: it grows as the search goes.
        if positions[other] <= earliest or other.role in _SEARCH_STOPS_AT:
            continue
        if len(other.all_inputs) <= budget:
            budget -= len(other.all_inputs)
            before = _lasting_predecessors(other)
            reached.update(before)
            queue += [n for n in dict.fromkeys(before) if n not in seen]
            seen.update(before)
    return [source for source in sources if source in reached]
