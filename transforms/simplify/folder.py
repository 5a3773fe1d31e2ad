"""`fold-constants` behind xDSL's folder interface.

A folder sees one node, may change nothing, and gives only values. So it takes the nodes for which
that is enough, and the canonicalization pattern takes the rest.
"""

from collections.abc import Sequence
from itertools import islice
from typing import cast

from xdsl.ir import Attribute, SSAValue

from ...dialects.analysis.memory import may_be_written_through
from ...dialects.definitions import Facts, Misfit, NotKnown
from ...dialects.definitions.expressions import Literal
from ...dialects.ir.declared import ConstantLikeOp
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ir.ports import Port
from ..rewriting.editor import GraphEditor
from ..rules.base import MatchFailure
from ..rules.guards import GUARDS_OF_EVALUATIONS
from ..rules.matching import Match
from ..rules.proposals import Proposal
from .fold_constants import MAX_READERS, Evaluation


class _Nearsighted(GraphEditor):
    """Answers the guards from a value's users, and so never surveys the graph."""

    def is_mutable(self, value: Tensor) -> bool:
        return any(islice(value.uses, MAX_READERS, None)) or may_be_written_through(value)


def fold(node: NodeOp) -> Sequence[SSAValue | Attribute] | None:
    """The node's value, under its name, and a stand-in for its unused token."""
    rule = Evaluation()
    if not _is_only_a_value(node) or node.fit is None or not rule.may_match(node.fit):
        return None
    match = Match({}, (node,), node.outputs)
    proposal, editor = Proposal(match, lambda value: Facts.of(value.type)), _Nearsighted(node.graph)
    try:
        proposal.ask(rule)
        for guard in GUARDS_OF_EVALUATIONS:
            guard(proposal, editor)
    except (MatchFailure, Misfit, NotKnown):
        return None
    # Whether a last digit counts depends on all that is computed from it.
    if proposal.marks[0] or rule.changes_in(match, proposal.results):
        return None
    dense = cast(Literal, proposal.results[0]).dense()
    return dense.named(node.node_name), producer(node.inputs[0]).token


def _is_only_a_value(node: NodeOp) -> bool:
    """Whether it reads constants, and a bare Const of its name and type could stand for it."""
    sources = node.predecessors()
    if not sources or not all(isinstance(source, ConstantLikeOp) for source in sources):
        return False
    is_ordered = node.token.first_use or any(each.control_inputs for each in (node, *sources))
    if is_ordered or len(node.outputs) != 1 or node.outputs[0].type.size is None:
        return False
    is_bare = node.output_ports[0]._replace(name="") == Port()
    # Without outputs, the constants that it leaves unread would become some.
    return is_bare and node.parent is not None and node.graph.lets_dead_nodes_go()
