"""Choose the layout of each cluster of elementwise ops."""

from dataclasses import dataclass

from ...dialects.analysis.conversions import is_conversion
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp
from ..rewriting.device_kernels import DEVICE_KERNELS, DeviceKernels
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from .choice import best_choice
from .clusters import find_clusters
from .rewrite import apply_choice


@dataclass(frozen=True)
class PropagateLayouts(GraphPass):
    """Run elementwise ops in the layout that needs the fewest converted bytes around them.

        Conv2D: NC1HWC0 -> TransData -> Mul(c): NHWC -> Relu -> TransData -> Conv2D
    =>  Conv2D: NC1HWC0 -> Mul(c, repacked) -> Relu -> Conv2D

    In each connected cluster, a minimum cut decides which nodes move to the layout at the far
    side of one of its conversions. Every other node sees its inputs as it did.
    """

    name = "propagate-layouts"

    kernels: tuple[str, ...] = DEVICE_KERNELS

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        table, moved = DeviceKernels(self.kernels), set[str]()
        if not any(map(is_conversion, graph.nodes())):
            return
        declined: list[tuple[NodeOp, str]] = []
        is_settled = False
        while not is_settled:  # A move can join two clusters. Each saves bytes, so this ends.
            is_settled, declined = True, []
            for cluster in find_clusters(graph, editor):
                choice = best_choice(cluster, table, editor)
                if isinstance(choice, str):
                    declined.append((cluster.nodes[0], choice))
                elif choice is not None:
                    for node in choice.moved:
                        self.remark(node, f"now runs in {choice.layout.name}")
                        moved.add(node.node_name)
                    apply_choice(choice, editor)
                    is_settled = False
            editor.reshape_views()
        for node, reason in declined:
            if node.node_name not in moved:
                self.decline(node, reason)
