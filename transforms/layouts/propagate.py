"""Choose the layout of each cluster of elementwise ops."""

from dataclasses import dataclass

from ...dialects.analysis.conversions import conversions_in
from ...dialects.analysis.kinds import Kinds
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp
from ...dialects.targets.conversions import DEVICE_KERNELS, DeviceKernels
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

    In each cluster of elementwise ops and BiasAdds of one static shape, a minimum cut decides which
    nodes move to the layout at the far side of one of its conversions. Constants are repacked.
    Conversions never grow in number or in bytes. Every other node sees the types and the padding
    that it saw: with 3 channels, `Relu(x * c)` moves to NC1HWC0, and `Sigmoid(x * c)` does not.

    - As in GE, NC1HWC0 broadcasts along any axis but C, and FRACTAL_NZ any but the last two.
    - Grouped conversions stay, and so does what touches a value that is written in place.
    - An 8-bit Cast stays on its side of a packing, and integer division and powers stay unpadded.
    - A constant is not repacked to over 2**24 elements, unless it grows at most 16-fold.
    - A round tries the four costliest layouts one at a time, so the result need not be optimal.
    """

    name = "propagate-layouts"

    kernels: tuple[str, ...] = DEVICE_KERNELS

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        table, moved = DeviceKernels(self.kernels, editor.target), set[str]()
        if not conversions_in(editor.analyses.get(Kinds, graph)):
            return
        left_alone: list[tuple[NodeOp, str]] = []
        is_settled = False
        while not is_settled:  # A move can join two clusters. Each saves bytes, so this ends.
            is_settled, left_alone = True, []
            for cluster in find_clusters(graph, editor):
                choice = best_choice(cluster, table, editor)
                if isinstance(choice, str):
                    left_alone.append((cluster.nodes[0], choice))
                elif choice is not None:
                    for node in choice.moved:
                        self.remark(node, f"now runs in {choice.layout.name}")
                        moved.add(node.node_name)
                    apply_choice(choice, editor)
                    is_settled = False
            editor.reshape_views()
        for node, reason in left_alone:
            if node.node_name not in moved:
                self.decline(node, reason)
