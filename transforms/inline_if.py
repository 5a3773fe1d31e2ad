"""Inline the branch that a constant picks."""

from dataclasses import dataclass

from xdsl.utils.exceptions import VerifyException

from ..dialects import op_facts
from ..dialects.builder import new_node
from ..dialects.graph import GraphOp
from ..dialects.node import NodeOp, Tensor, producer
from ..dialects.ports import PARENT_INDEX
from ..dialects.subgraph_ports import Bindings, port_bindings
from ..dialects.topology import topological_order
from ..dialects.types import TensorType
from ..interpreters.arrays import Array
from ..interpreters.regions import chosen_slot
from .bypass import bypass, why_not_bypass
from .constants import constant_input
from .editor import GraphEditor
from .graph_pass import GraphPass
from .order_that_matters import OrderThatMatters


@dataclass(frozen=True)
class InlineConstantIf(GraphPass):
    """Replace an If or a Case on a constant by the nodes of the branch that it takes.

        If(true, x) { Data -> Relu } { Data -> Neg } -> y    =>    x -> Relu -> y

    The nodes wait for all that the If waited for, and its users wait for their effects.
    """

    name = "inline-constant-if"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        order = OrderThatMatters(editor)
        pending = [node for node in reversed(topological_order(graph.nodes())) if node.regions]
        while pending:
            node = pending.pop()
            if node.kind not in op_facts.IFS | op_facts.CASES or node.ports.connected[:1] != (0,):
                continue
            selector = constant_input(node, 0, editor)
            if selector is None:
                self.decline(node, "its condition is not constant")
            elif isinstance(branch := _branch(node, selector, editor), str):
                self.decline(node, branch)
            else:
                self.remark(node, f"inlined {branch[0].describe()}")
                moved = _Inlining(node, *branch, editor).run(order.before(node))
                pending += [other for other in reversed(moved) if other.regions and other.parent]


def _branch(node: NodeOp, selector: Array, editor: GraphEditor) -> tuple[GraphOp, Bindings] | str:
    """The branch that is taken, or why it cannot be inlined."""
    if node.kind in op_facts.CASES and selector.size != 1:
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
    for inner in branch.nodes():
        if inner.kind in op_facts.DATAFLOW_CONTROL:
            return "its branch has a Switch or a loop, and its users cannot wait for dead nodes"
        if inner.kind in op_facts.VARIABLES and not inner.inputs and editor.has(inner.node_name):
            return "its branch declares a variable of the outer graph again"
        if inner.op_type == "NetOutput" and any(result.first_use for result in inner.results):
            return "its branch goes on behind its NetOutput"
    return branch, bindings


@dataclass
class _Inlining:
    node: NodeOp
    branch: GraphOp
    bindings: Bindings
    editor: GraphEditor

    def run(self, before: list[NodeOp]) -> list[NodeOp]:
        node, editor = self.node, self.editor
        ends = self.branch.net_outputs()
        views = [end.input_type(operand) for end in ends for operand in range(len(end.inputs))]
        results = self.branch.outputs()
        moved = [other for other in topological_order(self.branch.nodes()) if other not in ends]
        self._relays: list[NodeOp] = []
        entry = [self._add("NoOp", "entry", after=before)] if before else []
        editor.adopt(self.branch, moved, node)
        for other in moved:
            if not other.all_inputs:
                editor.order_all(entry, other)
        arguments = {data: self._argument(data, port) for data, port in self.bindings.arguments}
        results = [
            arguments[producer(v)].outputs[0] if producer(v) in arguments else v for v in results
        ]
        moved = [arguments.get(other, other) for other in moved]
        has_effects = any(not other.is_pure for other in moved)
        last = [other for other in moved if not other.users()] if has_effects else []
        done = [self._add("NoOp", "done", after=last)] if last else entry

        for port, value, view in zip(
            self.bindings.results, results, views or [v.type for v in results], strict=True
        ):
            _unmark(value)
            if port is not None and 0 <= port < len(node.outputs):
                output = node.outputs[port]
                copy = self._add("Identity", f"output_{port}", value, output.type, after=done)
                editor.see_as(copy, 0, view)
                copy.set_output_port(0, node.output_ports[port]._replace(name="y"))
                editor.replace_uses(output, copy.outputs[0])
        for user in node.control_users():
            editor.unorder(node, user)
            editor.order_all(done, user)
        sources, name = node.predecessors(), node.node_name
        editor.erase(node)
        self._tidy(name, [*sources, *moved], copies=self._relays[::-1])
        return moved

    def _add(
        self,
        op_type: str,
        role: str,
        value: Tensor | None = None,
        type: TensorType | None = None,
        *,
        after: list[NodeOp],
    ) -> NodeOp:
        inputs, types = ([value], [type]) if value and type else ([], [])
        tokens = [other.token for other in after]
        new = new_node(op_type, f"{self.node.node_name}/{role}", inputs, types, after=tokens)
        self._relays.append(self.editor.insert(new, self.node))
        return new

    def _argument(self, data: NodeOp, port: int) -> NodeOp:
        """An Identity in the place of a Data node. A variable is handed in as it is."""
        operand = self.node.ports.connected.index(port)
        value = self.node.inputs[operand]
        op_type = "RefIdentity" if self.editor.is_mutable(value) else "Identity"
        copy = new_node(
            op_type, data.node_name, [value], [data.outputs[0].type], after=data.control_inputs
        )
        self.editor.replace(data, copy)
        self.editor.see_as(copy, 0, self.node.input_type(operand))
        self._relays.append(copy)
        return copy

    def _tidy(self, name: str, sources: list[NodeOp], copies: list[NodeOp]) -> None:
        editor = self.editor
        for copy in copies:
            if copy.parent and copy.kind == "Identity" and why_not_bypass([copy], editor) is None:
                bypass([copy], editor)
        # In a graph that names no outputs, an output that nothing uses may be fetched.
        fetched = (
            []
            if editor.graph.has_outputs()
            else [c for c in copies if c.node_name.startswith(f"{name}/output_")]
        )
        editor.erase_orphans([other for other in (*sources, *copies) if other not in fetched])


def _unmark(value: Tensor) -> None:
    node = producer(value)
    port = node.output_ports[value.index]
    node.set_output_port(value.index, port._replace(attrs=port.attrs.discard(PARENT_INDEX)))
