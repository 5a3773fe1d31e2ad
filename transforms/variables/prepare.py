"""Mark where each variable has been written."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...dialects.definitions.traits import Role
from ...dialects.ir.declared import VariableOp, new_node
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import new_string, quote
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ...dialects.ir.ports import SOURCE_VARIABLE, Entries, MetaAttr, Port, PortsAttr
from ...dialects.support.identity_cache import cached_by_identity
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from ..rewriting.streams import stream_label_of
from ..rewriting.views import only_hides_the_shape


@dataclass(frozen=True)
class VariablePrepare(GraphPass):
    """Put a variable ref after the last write of each chain of ref ports.

        w -> Assign -> use          w -> Assign -> use
                             =>            '-> w_ref --after--^

    A write in the middle of a chain gets one too if it has control users. A ref input that no
    output hands on gets a RefIdentity in front, and the ref runs after the writer:

        m -> Apply           =>     m -> RefIdentity -> Apply
                                             '-> m_ref, after Apply

    All that used the writer then waits for the ref. On a Switch, only the users of that output
    wait. A Merge waits through an Identity. No ref is added where there is one, or where a
    FrameworkOp ends the chain. As in GE, the ref is named `VARIABLE_TO_WRITER_REF_PORT`, takes the
    writer's stream label, and has a view of unknown rank if the variable's rank is unknown.
    """

    name = "variable-prepare"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        nodes = graph.nodes()
        preparation = _Preparation(self, editor, nodes)
        for node in nodes:
            if type(node) is VariableOp:
                preparation.prepare(node)


class _RefUse(NamedTuple):
    """A node that takes the variable at a ref port."""

    node: NodeOp
    operand: int
    output: int | None
    """The output that hands the variable on, if there is one."""


def _ref_outputs(node: NodeOp, operand: int) -> Sequence[int | None]:
    ports = node.ports
    port = ports.connected[operand]
    if node.op_type == "FrameworkOp":  # Its port names mean nothing to GE.
        return range(min(2, len(node.outputs))) if (node.kind, port) == ("RefSwitch", 0) else ()
    return (ports.refs[port],) if port in ports.refs else ()


def _has_ref(value: Tensor, variable: VariableOp) -> bool:
    return any(
        type(user) is VariableOp and user.source_name == variable.node_name
        for user, _ in consumers(value)
    )


@cached_by_identity  # The writers encode what nodes share only once.
def _default_ports(attrs: Entries, meta: MetaAttr | None) -> PortsAttr:
    """One input and one output with this bookkeeping, under GE's default names."""
    return PortsAttr.of(
        [Port("__input0", None, attrs, meta)], [Port("__output0", None, attrs, meta)]
    )


@dataclass
class _Preparation:
    owner: VariablePrepare
    editor: GraphEditor
    nodes: list[NodeOp]

    @cached_property
    def _positions(self) -> dict[NodeOp, int]:
        return {node: position for position, node in enumerate(self.nodes)}

    def _ref_uses_of(self, value: Tensor) -> list[_RefUse]:
        uses = [
            _RefUse(user, operand, output)
            for user, operand in consumers(value)
            for output in _ref_outputs(user, operand)
        ]
        if len(uses) > 1:
            # A later ref orders the earlier ones, so follow the text, and not the history of edits.
            uses.sort(key=lambda use: (self._positions.get(use.node, -1), use.operand))
        return uses

    def prepare(self, variable: VariableOp) -> None:
        seen: set[_RefUse] = set()
        pending = self._ref_uses_of(variable.outputs[0])[::-1]
        while pending:
            use = pending.pop()
            if use in seen:
                continue
            seen.add(use)
            node, operand, output = use
            onward = [] if output is None else self._ref_uses_of(node.outputs[output])
            pending += onward
            if not onward and node.op_type == "FrameworkOp":
                self.owner.decline(node, "a FrameworkOp ends the chain, so nothing is written")
            elif output is None:
                self._ref_beside(node, operand, variable)
            elif not onward or node.token.first_use is not None:
                self._ref_after(node.outputs[output], variable)

    def _ref_after(self, written: Tensor, variable: VariableOp) -> None:
        writer = producer(written)
        if _has_ref(written, variable):
            return self.owner.decline(writer, f"{quote(variable.node_name)} has a ref here")
        self._add_ref(variable, writer, written.index, written)

    def _ref_beside(self, writer: NodeOp, operand: int, variable: VariableOp) -> None:
        if writer.kind == "RefIdentity" and any(_has_ref(out, variable) for out in writer.outputs):
            return self.owner.decline(writer, f"{quote(variable.node_name)} has a ref here")
        source, index = writer.inputs[operand], writer.ports.connected[operand]
        port, view = writer.input_ports[index], writer.input_type(operand)
        name = (
            f"RefIdentity_{producer(source).node_name}_{source.index}_TO_{writer.node_name}_{index}"
        )
        ports = _default_ports(port.attrs, port.meta)
        identity = new_node("RefIdentity", name, [source], [view], ports=ports)
        self.editor.insert(identity, producer(source))
        self.editor.see_as(identity, 0, view)
        self.editor.set_input(writer, operand, identity.outputs[0])
        self._add_ref(variable, writer, index, identity.outputs[0], after=[writer])

    def _add_ref(
        self,
        variable: VariableOp,
        writer: NodeOp,
        port: int,
        source: Tensor,
        after: Sequence[NodeOp] = (),
    ) -> None:
        waiting = self._users_to_order(writer, source)
        type, own = variable.outputs[0].type, variable.output_ports[0]
        ref = new_node(
            "Variable",
            f"{variable.node_name}_TO_{writer.node_name}_REF_{port}",
            [source],
            [type],
            after=[node.token for node in after],
            attributes={SOURCE_VARIABLE: new_string(variable.node_name), **stream_label_of(writer)},
            ports=_default_ports(own.attrs, own.meta),
        )
        self.editor.insert(ref, writer)
        if self.editor.allows_views or only_hides_the_shape(source.type, type):
            self.editor.see_as(ref, 0, type)
        for user in waiting:
            self.editor.order(ref, user)
        self.owner.remark(writer, f"added the variable ref {quote(ref.node_name)}")

    def _users_to_order(self, writer: NodeOp, source: Tensor) -> list[NodeOp]:
        # A ref on one output of a Switch is dead on the other branch, and would kill what waits.
        values = [source] if writer.role is Role.SWITCH else writer.results
        users: list[NodeOp] = []
        for value in values:
            for user, operand in consumers(value):
                is_merged = user.role is Role.MERGE and value is not writer.token
                users.append(self._identity_before(user, operand) if is_merged else user)
        return users

    def _identity_before(self, merge: NodeOp, operand: int) -> NodeOp:
        """A Merge runs on any one input, so it cannot wait for a ref of one branch."""
        value = merge.inputs[operand]
        # An Identity reads the variable, which must not happen sooner than the Merge would.
        keeps_ref = merge.kind == "RefMerge" or merge.control_inputs
        identity = new_node(
            "RefIdentity" if keeps_ref else "Identity",
            f"{merge.node_name}_{operand}_identity",
            [value],
            [value.type],
            attributes=stream_label_of(producer(value)),
        )
        self.editor.insert(identity, producer(value))
        self.editor.set_input(merge, operand, identity.outputs[0])
        return identity
