"""Remove what nothing needs."""

from collections import Counter
from dataclasses import dataclass

from ...dialects.analysis.manager import sorted_nodes
from ...dialects.analysis.memory import variable_name
from ...dialects.definitions import Trait
from ...dialects.definitions.traits import BRANCHES, Role
from ...dialects.ir.declared import DataOp, NetOutputOp, VariableOp
from ...dialects.ir.graph import GraphOp, all_nodes_in
from ...dialects.ir.node import NodeOp, producer
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass

_RUN_ONCE = BRANCHES | {Role.CALL}


@dataclass(frozen=True)
class Prune(GraphPass):
    """Remove nodes without effects whose outputs nothing reads, and variables that nothing names.

        x -> Relu     x -> Neg --after--> y     =>     x --after--> y

    Unused routing nodes go too, and an unused If, Case or call with pure subgraphs. Inputs, NoOps,
    anchors, end nodes and the cycle of an unused loop stay.
    """

    name = "ge-prune"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        keeps_ends = not graph.has_outputs()
        nodes = graph.nodes()
        if any(_is_needless(node, keeps_ends) for node in nodes):
            for node in reversed(editor.analyses.get(sorted_nodes, graph)):
                if _is_needless(node, keeps_ends) and not editor.is_end(node):
                    self._remove(node, editor)
        for node in () if keeps_ends else _unused_variables(graph):
            self.remark(node, "removed, since nothing reads or writes it")
            editor.erase(node)

    def _remove(self, node: NodeOp, editor: GraphEditor) -> None:
        if node.token.first_use is None:
            self.remark(node, "removed, since nothing uses it")
        else:
            self.remark(node, "removed; what waited for it waits for its inputs")
        editor.remove(node)


def _is_needless(node: NodeOp, keeps_ends: bool) -> bool:
    for output in node.outputs:
        if output.first_use is not None:
            return False
    if node.token.first_use is None:
        return not keeps_ends and _has_no_effect(node)
    return node.is_pure and not _reads_a_switch(node)


def _unused_variables(graph: GraphOp) -> list[NodeOp]:
    """A variable ref, a marked output or a subgraph can use a variable without any edge."""
    nodes = graph.nodes()
    loose = [
        node
        for node in nodes
        if type(node) is VariableOp
        and not (node.all_inputs or node.source_name)
        and not node.is_used
    ]
    if not loose:
        return []
    inner = [n for node in nodes if node.regions for n in all_nodes_in(node)]
    mentions = Counter(variable_name(value) for node in nodes + inner for value in node.outputs)
    return [node for node in loose if mentions[node.node_name] == 1]


def _reads_a_switch(node: NodeOp) -> bool:
    """A control edge can wait for one branch of a Switch only through such a node."""
    return any(producer(value).role is Role.SWITCH for value in node.inputs)


def _has_no_effect(node: NodeOp) -> bool:
    if node.ports.touches_variable:
        return False
    if node.role not in _RUN_ONCE:
        return node.is_pure or (node.kind_has(Trait.ONLY_ROUTES) and not node.regions)
    # Without subgraphs, it calls a function that is not known.
    inner = all_nodes_in(node)
    return bool(node.regions) and all(map(_is_harmless_inside, inner))


def _is_harmless_inside(node: NodeOp) -> bool:
    only_passes_values = type(node) in (DataOp, NetOutputOp) or (
        node.role in _RUN_ONCE and bool(node.regions)
    )
    return node.is_pure or (only_passes_values and not node.ports.touches_variable)
