"""Remove what nothing needs."""

from dataclasses import dataclass

from ..dialects import op_facts
from ..dialects.graph import GraphOp, graphs_in
from ..dialects.node import NodeOp, producer
from ..dialects.topology import topological_order
from .editor import GraphEditor
from .graph_pass import GraphPass

_ONLY_ROUTES = (op_facts.DATAFLOW_CONTROL - {"StreamSwitch"}) | {"RefIdentity", "Stack"}
_RUN_ONCE = op_facts.IFS | op_facts.CASES | op_facts.CALLS


@dataclass(frozen=True)
class Prune(GraphPass):
    """Remove nodes without effects whose outputs nothing reads.

        x -> Relu     x -> Neg --after--> y     =>     x --after--> y

    In a graph that names no outputs, each node that nothing uses counts as one.
    """

    name = "ge-prune"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        keeps_ends = not graph.has_outputs()
        for node in reversed(topological_order(graph.nodes())):
            if any(output.first_use for output in node.outputs):
                continue
            if node.token.first_use is None:
                if not keeps_ends and _has_no_effect(node):
                    self.remark(node, "removed, since nothing uses it")
                    editor.erase(node)
            elif node.is_pure and not _marks_a_branch(node):
                self.remark(node, "removed; what waited for it waits for its inputs")
                editor.remove(node)


def _marks_a_branch(node: NodeOp) -> bool:
    return any(producer(value).kind in op_facts.SWITCHES for value in node.inputs)


def _has_no_effect(node: NodeOp) -> bool:
    if node.kind in _RUN_ONCE:
        inner = (other for graph in graphs_in(node) for other in graph.nodes())
        return all(
            n.is_pure or n.kind in _RUN_ONCE or n.kind in ("Data", "NetOutput") for n in inner
        )
    return node.is_pure or (node.kind in _ONLY_ROUTES and not node.regions)
