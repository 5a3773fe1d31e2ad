"""IR of release 0.1, whose reader did not mark the nodes that the writer must leave as they are."""

from collections.abc import Sequence

from ...dialects.analysis.lint import is_accepted_by_ge
from ...dialects.ir.bookkeeping import ON_NODES
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import meta_parts
from .conventions import AS_READ, UNPLACED, has_note

_PHONE_MODEL = "hiai_version"
"""The one sign that such a model is compiled, as it has no memory plan."""


def unmarked_nodes(graphs: Sequence[GraphOp]) -> set[NodeOp]:
    """The nodes that GE's compiler wrote, if nothing is marked. Its bookkeeping tells them."""
    fields, attrs = meta_parts(graphs[0].meta)
    if AS_READ in fields or not (is_accepted_by_ge(graphs[0]) or _PHONE_MODEL in attrs):
        return set()
    nodes = [node for graph in graphs for node in graph.nodes()]
    if any(has_note(node, AS_READ) or has_note(node, UNPLACED) for node in nodes):
        return set()
    return {node for node in nodes if ON_NODES.rest(node.meta) != meta_parts(node.meta)}
