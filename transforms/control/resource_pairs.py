"""Order each StackPush before its StackPop, and undo that."""

from collections import defaultdict
from dataclasses import dataclass

from xdsl.utils.exceptions import PassFailedException

from ...dialects.analysis.order import CycleError, forward_predecessors, topological_order
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass

_PUSH, _POP = "StackPush", "StackPop"


def _key(node: NodeOp) -> str:
    """The name without the last mention of the type: "a/StackPushV2_1" gives "a/V2_1"."""
    before, _, after = node.node_name.rpartition(node.op_type)
    return before + after


def _pairs(nodes: list[NodeOp]) -> list[tuple[NodeOp, NodeOp]]:
    """Each push with each pop that has its key. A pop may stand alone; a push may not."""
    pushes: list[NodeOp] = []
    pops: defaultdict[str, list[NodeOp]] = defaultdict(list)
    for node in nodes:
        if (op_type := node.op_type) == _PUSH:
            pushes.append(node)
        elif op_type == _POP:
            pops[_key(node)].append(node)
    for push in pushes:
        if _key(push) not in pops:
            before, found, after = push.node_name.rpartition(_PUSH)
            wanted = before + _POP + after if found else after + _POP
            raise PassFailedException(f"{push.describe()}: found no {_POP} named {quote(wanted)}")
    return [(push, pop) for push in pushes for pop in pops[_key(push)]]


@dataclass(frozen=True)
class ResourcePairAddControl(GraphPass):
    """Add a control edge from each StackPush to the StackPop of the same name.

        "a/StackPush"   "a/StackPop"   =>   "a/StackPush" --after--> "a/StackPop"

    Names are compared without the last mention of the type, so `a/StackPush_1` pairs with
    `a/StackPop_1`. A push without a pop is an error, and so is an edge that would close a cycle.
    """

    name = "resource-pair-add-control"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        pairs = _pairs(graph.nodes())
        _refuse_cycles(pairs)
        for push, pop in pairs:
            if editor.order(push, pop):
                self.remark(pop, f"now runs after {quote(push.node_name)}")
            else:
                self.decline(pop, f"it runs after {quote(push.node_name)} already")


@dataclass(frozen=True)
class ResourcePairRemoveControl(GraphPass):
    """Remove the control edge from each StackPush to its StackPop.

    "a/StackPush" --after--> "a/StackPop"   =>   "a/StackPush"   "a/StackPop"

    Such an edge only serves GE's sorting. It leads from one loop into another, and cannot run.
    """

    name = "resource-pair-remove-control"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        for push, pop in _pairs(graph.nodes()):
            if editor.unorder(push, pop):
                self.remark(pop, f"no longer runs after {quote(push.node_name)}")
            else:
                self.decline(pop, f"it has no control edge from {quote(push.node_name)}")


def _refuse_cycles(pairs: list[tuple[NodeOp, NodeOp]]) -> None:
    pushes_of: dict[NodeOp, list[NodeOp]] = {}
    for push, pop in pairs:
        pushes_of.setdefault(pop, []).append(push)

    def predecessors(node: NodeOp) -> list[NodeOp]:
        before = forward_predecessors(node)
        return before + pushes_of[node] if node in pushes_of else before

    try:
        topological_order(pushes_of, predecessors)
    except CycleError as error:
        edges = zip(error.cycle, [*error.cycle[1:], error.cycle[0]], strict=True)
        push, pop = next((a, b) for a, b in edges if a in pushes_of.get(b, ()))
        raise PassFailedException(
            f"{push.describe()}: an edge to {quote(pop.node_name)} would close a cycle, "
            "since the push waits for the pop"
        ) from None
