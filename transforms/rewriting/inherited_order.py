"""What a node must wait for if it takes another's place, but not its inputs."""

from collections.abc import Iterable

from ...dialects.analysis.order import topological_order
from ...dialects.ir.node import NodeOp, Tensor, producer
from .editor import GraphEditor


class InheritedOrder:
    """A dropped input must still be waited for, unless it is pure work on constants and inputs."""

    def __init__(self, editor: GraphEditor) -> None:
        self._editor = editor
        self._needs_waiting: dict[NodeOp, bool] = {}

    def before(self, node: NodeOp, dropped: Iterable[Tensor] | None = None) -> list[NodeOp]:
        """The node's control inputs, and what stands for its dropped inputs: by default, all."""
        values = node.inputs if dropped is None else dropped
        kept = [value for value in values if self.must_wait_for(producer(value))]
        before = [*map(self._editor.anchor, kept), *map(producer, node.control_inputs)]
        return list(dict.fromkeys(before))

    def _only_computes(self, node: NodeOp) -> bool:
        has_no_effect = node.is_pure or node.kind == "Data"
        return has_no_effect and not any(map(self._editor.is_mutable, node.outputs))

    def must_wait_for(self, root: NodeOp) -> bool:
        needs_waiting = self._needs_waiting

        def undecided_inputs(node: NodeOp) -> list[NodeOp]:
            if node not in needs_waiting and not self._only_computes(node):
                needs_waiting[node] = True
            return [] if node in needs_waiting else node.predecessors()

        for node in topological_order([root], undecided_inputs):
            if node not in needs_waiting:
                needs_waiting[node] = any(needs_waiting[other] for other in node.predecessors())
        return needs_waiting[root]
