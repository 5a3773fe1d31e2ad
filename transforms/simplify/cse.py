"""Merge nodes that compute the same."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...dialects.analysis.conversions import is_conversion
from ...dialects.analysis.fingerprints import Fingerprints
from ...dialects.analysis.manager import sorted_nodes
from ...dialects.definitions.traits import Role
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.declared import ConstantLikeOp
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import as_int, quote
from ...dialects.ir.node import NodeOp
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass

_REPEAT_THE_TYPES: tuple[str, ...] = ("src_format", "dst_format", "src_subformat", "dst_subformat")


@dataclass(frozen=True)
class Cse(GraphPass):
    """Merge pure nodes with the same type, attributes, logical tensors, inputs and control inputs.

        x -> Relu "a" -> y                 x -> Relu "a" -> y
        x -> Relu "b" -> z     =>                       '-> z

    xDSL's `cse` finds none of these, since it compares their names too. Stripped constants stay,
    and so do nodes that nothing uses or that `ge.return` knows by name.
    """

    name = "ge-cse"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        fingerprints = Fingerprints()
        kept_by_key: dict[object, NodeOp] = {}
        for place, node in _with_shared_inputs(editor.analyses.get(sorted_nodes, graph)):
            if reason := _why_keep(node, editor):
                self.decline(node, reason)
                continue
            kept = kept_by_key.setdefault((place, _key(node, fingerprints)), node)
            if kept is not node:
                self.remark(node, f"merged into {quote(kept.node_name)}")
                editor.take_over(node, kept)
                editor.erase(node)


def _with_shared_inputs(nodes: Sequence[NodeOp]) -> Iterator[tuple[object, NodeOp]]:
    """The pure nodes that share their type, data and inputs with another, each with a key.

    Most nodes do not, and need no closer look. Merges made on the way are taken into account.
    """
    held_back: dict[object, NodeOp | None] = {}
    for node in nodes:
        if not (node.may_be_pure and node.outputs):
            continue
        value = node.attributes.get("value")
        content = [value.content_key] if type(value) is DenseAttr else ()
        place = node.kind, *content, *map(id, node.inputs), frozenset(map(id, node.control_inputs))
        first = held_back.setdefault(place, node)
        if first is not node:
            held_back[place] = None
            yield from ((place, each) for each in (first, node) if each and each.is_pure)


def _why_keep(node: NodeOp, editor: GraphEditor) -> str | None:
    if node.role is Role.CONSTANT and not (isinstance(node, ConstantLikeOp) and node.value):
        return "its data was stripped, so it may differ from any other"
    if not node.is_used:
        return "nothing uses it, so it may be fetched by its name"
    if editor.names_an_output(node):
        return "an output of the graph has its name"
    if any(map(editor.is_mutable, node.outputs)):
        return "its output is written in place"
    return None


def _key(node: NodeOp, fingerprints: Fingerprints) -> object:
    attributes = fingerprints.attributes(node)
    if is_conversion(node):
        ignored = _REPEAT_THE_TYPES
        if as_int(node.attributes.get("groups")) == 1:  # The default.
            ignored += ("groups",)
        attributes = tuple([pair for pair in attributes if pair[0] not in ignored])
    views = tuple([node.input_type(operand).unnamed for operand in range(len(node.inputs))])
    outputs = tuple([value.type.unnamed for value in node.outputs])
    return node.op_type, attributes, node.ports.connected, views, outputs, fingerprints.ports(node)
