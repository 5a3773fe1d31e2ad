"""Take down what `variable-prepare` put up: refs, their control edges, and RefIdentity nodes."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import PassFailedException

from ..dialects import op_facts
from ..dialects.conversions import is_conversion
from ..dialects.graph import GraphOp, graphs_in, root_graphs
from ..dialects.literals import as_ints, as_text, new_string, quote
from ..dialects.memory import variables_behind
from ..dialects.node import NodeOp, consumers, producer
from ..dialects.ops import RefIdentityOp, VariableOp
from ..dialects.ports import REF_PORT_INDEX, SOURCE_VARIABLE
from .bypass import bypass, why_not_rewire
from .editor import GraphEditor
from .graph_pass import GraphPass


def _refs(graph: GraphOp) -> Iterator[VariableOp]:
    return (n for n in graph.nodes() if type(n) is VariableOp and n.source_name and n.inputs)


class _Aliases:
    def __init__(self, graph: GraphOp) -> None:
        self._names = variables_behind(graph)

    def only_marks(self, ref: VariableOp) -> bool:
        """Whether a ref's input is its variable already. Any other ref stores its input there."""
        return self._names.get(id(ref.inputs[0])) == ref.source_name


def _followers(node: NodeOp, ref: VariableOp) -> set[NodeOp]:
    """The users of a node that run only when the ref's input exists."""
    if node.kind in op_facts.SWITCHES:
        users = [user for user, _ in consumers(ref.inputs[0])]
    else:
        users = node.users()
    return {user for user in users if user.kind not in op_facts.MERGES}


def _drop_edges_to(users: set[NodeOp], ref: VariableOp, editor: GraphEditor) -> Iterator[NodeOp]:
    """Remove the ref's edges to those users that wait for all its control inputs anyway."""
    for waited in map(producer, ref.control_inputs):
        users = {user for user in users if editor.waits_for(waited, user)}
    for user in ref.control_users():
        if user in users:
            editor.unorder(ref, user)
            yield user


@dataclass(frozen=True)
class VariableRefUselessControlOutDelete(GraphPass):
    """Remove a variable ref's control edges to nodes that follow its writer anyway.

    Assign -> use                   Assign -> use
      '-> ref --after--^     =>       '-> ref
    """

    name = "variable-ref-useless-control-out-delete"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        aliases = _Aliases(graph)
        for ref in _refs(graph):
            if not aliases.only_marks(ref):
                self.decline(ref, "it stores a value, which its control users wait for")
                continue
            for user in _drop_edges_to(_followers(producer(ref.inputs[0]), ref), ref, editor):
                self.remark(ref, f"removed its control edge to {quote(user.node_name)}")


@dataclass(frozen=True)
class RefIdentityDelete(GraphPass):
    """Remove the RefIdentity in front of a ref input that has no output.

        m -> RefIdentity -> Apply               m -> Apply
                 '-> ref, after Apply    =>     '-> ref, after Apply

    If conversions stand before the ref, the first of them takes the edge from the writer.
    """

    name = "ref-identity-delete"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        aliases = _Aliases(graph)
        for node in graph.nodes():
            if type(node) is not RefIdentityOp:
                continue
            writer = _writer_behind(node)
            found = writer and _ref_behind(node, writer, editor)
            if writer is None or not found:
                self.decline(node, "no writer with a variable ref stands behind it")
            elif (reason := why_not_rewire([node], editor)) is not None:
                self.decline(node, reason)
            else:
                first, ref = found
                if first is not ref:
                    editor.order(writer, first)
                    editor.unorder(writer, ref)
                elif aliases.only_marks(ref):
                    readers = {user for output in writer.outputs for user, _ in consumers(output)}
                    list(_drop_edges_to(readers & _followers(writer, ref), ref, editor))
                self.remark(node, "removed")
                bypass([node], editor)


def _writer_behind(identity: NodeOp) -> NodeOp | None:
    for user, operand in consumers(identity.outputs[0]):
        port = user.input_ports[user.ports.connected[operand]]
        if as_ints(port.attrs.get(REF_PORT_INDEX)) and user.kind not in op_facts.PASSES_REF_ON:
            return user
    return None


def _ref_behind(
    identity: NodeOp, writer: NodeOp, editor: GraphEditor
) -> tuple[NodeOp, VariableOp] | None:
    """The ref that waits for the writer, and the first node on the way there."""
    pending = [(user, user) for user, _ in consumers(identity.outputs[0]) if user is not writer]
    while pending:
        first, node = pending.pop()
        if type(node) is VariableOp and editor.waits_for(writer, node):
            return first, node
        # A conversion that anything else uses may have to run before the writer.
        is_private = len(node.users()) == 1
        if is_private and (is_conversion(node) or node.kind in ("Cast", "Reshape")):
            pending += [(first, user) for user, _ in consumers(node.outputs[0])]
    return None


@dataclass(frozen=True)
class VariableRefDelete(GraphPass):
    """Remove each variable ref, and mark the output that fed it as the variable's memory.

    Assign -> ref --after--> use    =>    Assign {ref_var_src_var_name = "w"} --after--> use
    """

    name = "variable-ref-delete"

    def rewrite(self, module: ModuleOp) -> bool:
        for root in root_graphs(module):
            graphs = list(graphs_in(root))
            names = {node.node_name for graph in graphs for node in graph.nodes()}
            for ref in (ref for graph in graphs for ref in _refs(graph)):
                if (name := ref.source_name or "") not in names:
                    raise PassFailedException(
                        f"{ref.describe()}: no variable is named {quote(name)}"
                    )
        return super().rewrite(module)

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        aliases = _Aliases(graph)
        for ref in _refs(graph):
            reason = None if aliases.only_marks(ref) else _why_not_store_early(ref, editor)
            value = ref.inputs[0]
            source = producer(value)
            port = source.output_ports[value.index]
            if as_text(port.attrs.get(SOURCE_VARIABLE)) not in (None, ref.source_name):
                reason = "its input is the memory of another variable"
            if reason := reason or why_not_rewire([ref], editor):
                self.decline(ref, reason)
                continue
            mark = new_string(ref.source_name or "")
            source.set_output_port(value.index, port.with_attr(SOURCE_VARIABLE, mark))
            self.remark(
                ref, f"removed; output {value.index} of {quote(source.node_name)} is marked"
            )
            bypass([ref], editor)


def _why_not_store_early(ref: VariableOp, editor: GraphEditor) -> str | None:
    """The mark makes the producer do the store, whenever it runs."""
    value = ref.inputs[0]
    source = producer(value)
    if ref.control_inputs or ref.outputs[0].first_use is not None:
        return "it stores a value at a time of its own"
    if not source.inputs or not (source.is_pure or source.written_operands()):
        return f"it stores what a {source.kind} gives, which cannot give it in place"
    if ref.input_type(0) != value.type or value.type != ref.outputs[0].type:
        return "it stores a value of another type"
    if not all(user is ref or editor.waits_for(ref, user) for user in source.users()):
        return "its input has users that do not wait for the store"
    return None
