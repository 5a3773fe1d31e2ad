"""Merge the nodes that lead one value into one branch or loop."""

from dataclasses import dataclass

from ...dialects.analysis.fingerprints import Fingerprints
from ...dialects.analysis.kinds import Kinds
from ...dialects.analysis.order import producers_first
from ...dialects.definitions.traits import Role
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import quote, to_python
from ...dialects.ir.node import NodeOp, producer
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from ..rewriting.streams import STREAM_LABEL


@dataclass(frozen=True)
class MergeRoutes(GraphPass):
    """Merge Switch nodes, and constant Enter nodes, that have the same inputs and attributes.

        x -> Switch(p) "a" -> y                 x -> Switch(p) "a" -> y
        x -> Switch(p) "b" -> z     =>                            '-> z

    TensorFlow gives each use of a value its own. Those that carry a loop's variables stay, and so
    do those of a value that is written in place. The anchors of `Switch(x, p)` give way to one on
    `Switch(p, p)`, if the graph has that.
    """

    name = "merge-routes"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        fingerprints = Fingerprints()
        kept_by_key: dict[object, NodeOp] = {}
        routes = editor.analyses.get(Kinds, graph).named("Switch", "Enter")
        for node in producers_first(filter(_only_routes_a_value, routes)):
            if any(map(editor.is_mutable, (*node.inputs, *node.outputs))):
                self.decline(node, "its value is written in place")
            elif node.is_used and not editor.names_an_output(node):
                kept = kept_by_key.setdefault(_key(node, fingerprints), node)
                if kept is not node:
                    self.remark(node, f"merged into {quote(kept.node_name)}")
                    editor.take_over(node, kept)
                    editor.erase(node)
        self._share_anchors(
            [node for node in kept_by_key.values() if node.kind == "Switch"], editor
        )

    def _share_anchors(self, switches: list[NodeOp], editor: GraphEditor) -> None:
        """To wait for a branch of Switch(x, p) is to wait for x and that branch of Switch(p, p)."""
        on_own_predicate = {
            node.inputs[0]: node
            for node in switches
            if node.inputs[0] is node.inputs[1] and not node.control_inputs
        }
        for switch in switches:
            x, predicate = switch.inputs
            if (
                x is predicate
                or predicate not in on_own_predicate
                or producer(x).role is Role.SWITCH
            ):
                continue
            before = [producer(x), *map(producer, switch.control_inputs)]
            anchors = [user for user in switch.users() if _is_only_an_anchor(user)]
            for anchor in anchors:
                self.remark(anchor, "replaced by the anchor of its predicate")
                shared = editor.anchor(on_own_predicate[predicate].outputs[anchor.inputs[0].index])
                editor.move_control_users(anchor, [*before, shared])
                editor.erase(anchor)
            if anchors and not switch.is_used:
                editor.erase(switch)


def _is_only_an_anchor(node: NodeOp) -> bool:
    """Whether it is an Identity that is there only for control edges to start from."""
    if node.kind != "Identity" or not node.is_pure or STREAM_LABEL in node.attributes:
        return False
    return node.is_used and node.outputs[0].first_use is None and not node.control_inputs


def _only_routes_a_value(node: NodeOp) -> bool:
    """GE and TensorFlow expect each variable of a loop to have its own Enter and Switch."""
    if node.misfit or node.ports.touches_variable:
        return False
    if node.role is Role.ENTER:
        return bool(to_python(node.attributes.get("is_constant")))
    has_its_ports = len(node.inputs) == len(node.outputs) == 2  # A FrameworkOp may have any.
    return has_its_ports and producer(node.inputs[1]).role is not Role.LOOP_CONDITION


def _key(node: NodeOp, fingerprints: Fingerprints) -> object:
    inputs = [(value, node.input_type(i).unnamed) for i, value in enumerate(node.inputs)]
    outputs = [value.type.unnamed for value in node.outputs]
    meaning = fingerprints.attributes(node), fingerprints.ports(node)
    return node.op_type, *inputs, frozenset(node.control_inputs), *outputs, meaning
