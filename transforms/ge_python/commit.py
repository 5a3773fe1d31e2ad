"""Make the IR what a pass has made of its mirror. A node that stays is the same op."""

from collections.abc import Sequence
from typing import Any, cast

from xdsl.utils.exceptions import PassFailedException

from ...dialects.definitions import Misfit
from ...dialects.definitions.signatures import port_names, port_of_each
from ...dialects.ir import wiring
from ...dialects.ir.declared import new_node
from ...dialects.ir.graph import GraphOp, ReturnOp
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ir.ports import UNSET_TYPE, Port, PortsAttr
from ..rewriting import stale
from ..rewriting.editor import GraphEditor
from .graph import Graph, Node, contradicts, port_attrs_of, results_of, views_of


def _broken(node: Node, cause: str) -> PassFailedException:
    return PassFailedException(f"it leaves a broken graph: {node}: {cause}")


def _former_inputs(op: NodeOp) -> dict[int, Tensor]:
    return dict(zip(op.ports.connected, op.inputs, strict=True))


def _has_other_types(node: Node, op: NodeOp) -> bool:
    """Whether it may give something else than before, by what it gets or by its attributes."""
    now = {i: (end[0].types[end[1]], end[0].op) for i, end in enumerate(node.inputs) if end}
    former = {i: (value.type, producer(value)) for i, value in _former_inputs(op).items()}
    is_same = now == former and node.attrs == op.attributes and node.views == views_of(op)
    return not is_same or node.types != [value.type for value in op.outputs]


def _is_changed(node: Node, op: NodeOp) -> bool:
    return (
        _has_other_types(node, op)
        or [port for _, port in node.sources] != [value.index for value in op.inputs]
        or {other.op for other in node.before} != set(map(producer, op.control_inputs))
        or node.port_attrs != port_attrs_of(op)
    )


def changed_nodes(graph: Graph) -> list[Node]:
    """Producers first, with their types inferred. This refuses a broken graph before any edit."""
    for node in graph.interface:
        if node not in graph.nodes:
            raise _broken(node, "the pass removes an input or an output of the graph")
    if graph.end and not cast(GraphOp, graph.op).returned:
        _keep_implied_outputs(graph, graph.end)
    changed: list[Node] = []
    for node in graph.in_order():
        op, definition = node.op, node.definition
        if op is not None and not _is_changed(node, op):
            continue
        ports = port_of_each(definition.signature.inputs, len(node.inputs)) if definition else ()
        for port in sorted(node.used_ports):
            if not node.inputs[port] and (port >= len(ports) or ports[port].kind != "optional"):
                raise _broken(node, f"its input {node.port_name(port)} is not connected")
        try:
            if op is None or (_has_other_types(node, op) and not op.misfit):
                node.infer()
        except Misfit as error:
            if op is None or not op.graph.is_compiled:  # Its packed tensors are judged in the IR.
                raise _broken(node, error.cause) from None
        if node.type == "NetOutput":
            _expect_same_outputs(node, op.inputs if op else results_of(cast(GraphOp, graph.op)))
        changed.append(node)
    return changed


def _keep_implied_outputs(graph: Graph, end: Node) -> None:
    """Where a graph names no outputs, a value is one only while nothing else reads it."""
    results = results_of(cast(GraphOp, graph.op))
    for port, (source, old) in enumerate(zip(end.inputs, results, strict=True)):
        if source and source[0].op is not producer(old) and set(source[0].successors) != {end}:
            copy = Node(graph, "Identity", producer(old).node_name, 1, [old.type])
            copy.connect(0, source)
            end.connect(port, (copy, 0))


def _expect_same_outputs(end: Node, former: Sequence[Tensor]) -> None:
    for (node, port), old in zip(end.sources, former, strict=True):
        if contradicts(new := node.types[port], old.type):
            raise _broken(node, f"it gives {new.summary} for an output of {old.type.summary}")


def commit(graph: Graph, changed: Sequence[Node]) -> bool:
    """Returns whether anything changed."""
    ir = cast(GraphOp, graph.op)
    kept, results = {node.op for node in graph.nodes}, results_of(ir)
    removed = [op for op in ir.nodes() if op not in kept]
    returned = [(node.op, port) for node, port in graph.end.sources] if graph.end else []
    if returned == [(producer(value), value.index) for value in results]:
        changed = [node for node in changed if node is not graph.end]
    if not (changed or removed or graph.attrs != ir.attributes):
        return False
    ir.attributes.update(graph.attrs)
    opaque = {node for node in changed if node.op and node.op.misfit}
    implied = ReturnOp(results) if results and not ir.returned else None
    start = last = new_node("NoOp", "")  # New nodes stand behind another, and none may be left.
    ir.block.insert_op_before(last, cast(Any, ir.block.first_op))
    ir.block.add_ops([implied] if implied else [])
    for op in removed:  # Their names are free from here on.
        ir.block.detach_op(op)
        op.drop_all_references()
    with GraphEditor(ir) as editor:
        for node in graph.in_order():
            if node.op is None and node is not graph.end:
                made = new_node(node.type, node.name, (), node.types, attributes=dict(node.attrs))
                node.op = editor.insert(made, last)
            last = node.op or last
        editor.erase(start)
        for node in changed:
            _update(node, editor)
    if implied:
        ir.block.erase_op(implied)
    for node in changed:
        if node.op and node not in opaque and (cause := node.op.misfit):
            raise _broken(node, cause)
    return True


def _update(node: Node, editor: GraphEditor) -> None:
    op, values = node.op, [cast(NodeOp, each.op).outputs[port] for each, port in node.sources]
    if op is None:
        for position, value in enumerate(values):
            if value is not editor.graph.returned[position]:
                editor.set_returned(position, value)
        return
    needs_kernel = bool(values) and (not op.operands or node.attrs != op.attributes)
    if node.type == "NetOutput":
        for operand, (old, value) in enumerate(zip(op.inputs, values, strict=True)):
            if value is not old:
                editor.set_input(op, operand, value, value.type)
    else:
        op.ports_attr = _ports(node, op)
    op.operands = [*values, *(cast(NodeOp, other.op).token for other in node.before)]
    op.attributes.update(node.attrs)
    for value, type in zip(op.outputs, node.types, strict=True):
        wiring.set_type(value, type)
    stale.forget_inputs(op)
    if needs_kernel and editor.graph.is_compiled:
        stale.forget_device_kernel(op)
    editor.notify_changed(op)


def _ports(node: Node, op: NodeOp) -> PortsAttr:
    count = max(len(op.input_ports), max(node.used_ports, default=-1) + 1)
    inputs, outputs = [*op.input_ports], [*op.output_ports]
    inputs += op.usual_ports(count, 0).data.inputs[len(inputs) :]
    if node.definition and (node.definition.written_ports or None in node.inputs[:count]):
        inputs = [port._replace(name=node.port_name(i)) for i, port in enumerate(inputs)]
        names = port_names(node.definition.signature.outputs, len(outputs))
        outputs[: len(names)] = [p._replace(name=n) for p, n in zip(outputs, names, strict=False)]
    former = _former_inputs(op)
    for index, (port, end) in enumerate(zip(inputs, node.inputs, strict=False)):
        if end is None:
            inputs[index] = Port(port.name, UNSET_TYPE, is_set=False) if port.is_set else port
            continue
        given, seen = end[0].types[end[1]], node.input_type(index)
        is_same = index in former and former[index].type == given
        if not is_same or node.views.get(index) != port.type:
            view = None if seen.is_like(given) else seen
            inputs[index] = stale.for_new_type(port)._replace(type=view, is_set=True)
    for index, (value, type) in enumerate(zip(op.outputs, node.types, strict=True)):
        if value.type != type:
            outputs[index] = stale.for_new_type(outputs[index])
    for (kind, index, name), attribute in node.port_attrs.items():
        ports = inputs if kind == "input" else outputs
        ports[index] = ports[index].with_attr(name, attribute)
    return PortsAttr.of(inputs, outputs)
