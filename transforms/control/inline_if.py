"""Inline the branch that a constant picks."""

from bisect import bisect_left
from dataclasses import dataclass

from xdsl.utils.exceptions import VerifyException

from ...dialects.analysis.order import producers_first, topological_order
from ...dialects.analysis.subgraph_ports import Bindings, port_bindings
from ...dialects.definitions.traits import BRANCHES, DATAFLOW_CONTROL, INPUTS, VARIABLES, Role
from ...dialects.ir.declared import new_node
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ir.ports import PARENT_INDEX
from ...dialects.ir.types import TensorType
from ...interpreters.runtime.arrays import Array
from ...interpreters.runtime.ops.subgraph_ops import chosen_slot
from ..rewriting.bypass import bypass_if_needless
from ..rewriting.constants import constant_input
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from ..rewriting.inherited_order import InheritedOrder


@dataclass(frozen=True)
class InlineConstantIf(GraphPass):
    """Replace an If or a Case on a constant by the nodes of the branch that it takes.

        If(true, x) { Data -> Relu } { Data -> Neg } -> y    =>    x -> Relu -> y

    The nodes wait for all that the If waited for, and its users wait for their effects. A branch
    stays if it holds a Switch or a frame, declares an outer variable again, or does not match the
    If's ports. So does an If that is an end node.
    """

    name = "inline-constant-if"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        order = InheritedOrder(editor)
        pending = producers_first(node for node in graph.nodes() if node.regions)[::-1]
        while pending:
            node = pending.pop()
            if node.role not in BRANCHES or node.ports.connected[:1] != (0,):
                continue
            selector = constant_input(node, 0, editor)
            if selector is None:
                self.decline(node, "its condition is not constant")
            elif isinstance(branch := _branch(node, selector, editor), str):
                self.decline(node, branch)
            else:
                self.remark(node, f"inlined {branch[0].describe()}")
                moved = _Inlining(node, editor).run(*branch, order.before(node))
                pending += [other for other in reversed(moved) if other.regions and other.parent]


def _branch(node: NodeOp, selector: Array, editor: GraphEditor) -> tuple[GraphOp, Bindings] | str:
    """The branch that is taken, or why it cannot be inlined."""
    if node.role is Role.CASE and selector.size != 1:
        return "its index is not one number"
    slot = chosen_slot(node, selector)
    if slot >= len(node.subgraphs) or node.ports.touches_variable:
        return "it is not a plain op"
    branch = node.subgraphs[slot]
    try:
        bindings = port_bindings(node, slot)
    except VerifyException as error:
        return str(error)
    is_fed = all(n.outputs and node.input_ports[port].is_set for n, port in bindings.arguments)
    if not is_fed or not set(range(len(node.outputs))) <= set(bindings.results):
        return "its ports and those of its branch do not match"
    if any(map(editor.is_mutable, node.outputs)):
        return "its output is written in place"
    if editor.is_end(node):
        return "an output of the graph has its name"
    for inner in branch.nodes():
        if inner.role in INPUTS and inner.kind != "Data":
            return f"its branch has a {inner.kind}, which would become an input of the graph"
        if inner.role in DATAFLOW_CONTROL:
            return "its branch has a Switch or a loop, and its users cannot wait for dead nodes"
        if inner.role in VARIABLES and not inner.inputs and editor.has(inner.node_name):
            return "its branch declares a variable of the outer graph again"
        if inner.op_type == "NetOutput" and inner.is_used:
            return "its branch goes on behind its NetOutput"
    return branch, bindings


class _Inlining:
    """Replaces one If.

    An Identity stands in for each argument and output, and NoOps for the If's start and end.
    That is always right, and the Identity nodes that turn out needless are then bypassed.
    """

    def __init__(self, node: NodeOp, editor: GraphEditor) -> None:
        self._node, self._editor = node, editor
        self._last = node  # New nodes follow it in the text.

    def run(self, branch: GraphOp, bindings: Bindings, before: list[NodeOp]) -> list[NodeOp]:
        """Return the nodes that came from the branch."""
        node, editor = self._node, self._editor
        ends, results = branch.net_outputs(), branch.outputs()
        views = [end.input_type(operand) for end in ends for operand in range(len(end.inputs))]
        views = views or [value.type for value in results]
        body = [other for other in topological_order(branch.nodes()) if other not in ends]

        entry = self._barrier("entry", before)
        editor.adopt(branch, body, self._last)
        for other in body:
            if not other.all_inputs:
                editor.order_all(entry, other)
        arguments = {data: self._argument(data, port) for data, port in bindings.arguments}
        body = [arguments.get(other, other) for other in body]
        results = [arguments.get(producer(v), producer(v)).outputs[v.index] for v in results]
        self._last = body[-1] if body else self._last

        has_effects = any(not other.is_pure for other in body)
        done = self._barrier("done", [n for n in body if not n.users()]) if has_effects else entry
        for value in results:
            _unmark(value)
        # A result that is a variable is read when the branch has ended, and before the If has.
        reads = {v: self._copy("read", v, v.type, done) for v in results if editor.is_mutable(v)}
        results = [reads[v].outputs[0] if v in reads else v for v in results]
        done = self._barrier("results", [*reads.values()]) or done
        outputs = [
            self._output(port, value, view, done)
            for port, value, view in zip(bindings.results, results, views, strict=True)
            if port is not None and 0 <= port < len(node.results) - 1
        ]
        editor.move_control_users(node, done)

        sources = node.predecessors()
        editor.erase(node)
        for copy in (*outputs, *arguments.values()):
            bypass_if_needless(copy, editor)
        editor.erase_orphans([*sources, *body, *outputs])
        return body

    def _append(self, new: NodeOp) -> NodeOp:
        self._last = self._editor.insert(new, self._last)
        return new

    def _barrier(self, label: str, after: list[NodeOp]) -> list[NodeOp]:
        """One NoOp that waits for these nodes, if there are any."""
        if not after:
            return []
        barrier = new_node(
            "NoOp", f"{self._node.node_name}/{label}", after=[n.token for n in after]
        )
        return [self._append(barrier)]

    def _copy(self, label: str, value: Tensor, type: TensorType, after: list[NodeOp]) -> NodeOp:
        name = f"{self._node.node_name}/{label}"
        copy = new_node("Identity", name, [value], [type], after=[n.token for n in after])
        return self._append(copy)

    def _argument(self, data: NodeOp, port: int) -> NodeOp:
        """An Identity in the place of a Data node. A variable is handed in as it is."""
        node, editor = self._node, self._editor
        operand = bisect_left(node.ports.connected, port)
        value = node.all_inputs[operand]
        is_variable = editor.is_mutable(value)
        op_type = "RefIdentity" if is_variable else "Identity"
        copy = new_node(
            op_type, data.node_name, [value], [data.outputs[0].type], after=data.control_inputs
        )
        editor.replace(data, copy)
        editor.see_as(copy, 0, node.input_type(operand))
        if is_variable:
            editor.mark_mutable(copy.outputs[0])
        return copy

    def _output(self, port: int, value: Tensor, view: TensorType, done: list[NodeOp]) -> NodeOp:
        """An Identity in the place of one of the If's outputs."""
        node, editor = self._node, self._editor
        output = node.outputs[port]
        copy = self._copy(f"output_{port}", value, output.type, done)
        editor.see_as(copy, 0, view)
        copy.set_output_port(0, node.output_ports[port]._replace(name="y"))
        editor.replace_uses(output, copy.outputs[0])
        return copy


def _unmark(value: Tensor) -> None:
    """The value is no longer a result of a subgraph."""
    node = producer(value)
    port = node.output_ports[value.index]
    node.set_output_port(value.index, port._replace(attrs=port.attrs.discard(PARENT_INDEX)))
