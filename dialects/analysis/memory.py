"""Which values are the memory of a variable, and who writes it."""

from collections.abc import Iterable, Sequence

from ..definitions import definition_of
from ..definitions.traits import BRANCHES, INPUTS, VARIABLES, Role
from ..ir.attributes import DescriptorAttr
from ..ir.declared import VariableOp
from ..ir.graph import GraphOp, graphs_in
from ..ir.literals import as_text
from ..ir.node import NodeOp, Tensor, consumers, producer
from ..ir.ports import SOURCE_VARIABLE
from ..ir.types import TensorType

ORIGINAL_DESC = "original_desc"
"""On a variable that is stored converted, the descriptor that it had before."""


def handed_on(node: NodeOp, operand: int) -> Sequence[Tensor]:
    """The outputs that are the same memory as a data operand, and not a copy of it."""
    kind, ports, outputs = node.kind, node.ports, node.outputs
    port = ports.connected[operand]
    if node.forwards_ref:
        if node.role is Role.MERGE:
            return outputs[:1]
        return outputs if port == 0 else ()
    if (output := ports.refs.get(port)) is not None:
        return (outputs[output],)
    # Old dumps name no outputs. A writer then hands on its state in order, as far as it has any.
    is_unnamed = port < len(outputs) and not ports.data.outputs[port].name
    if is_unnamed and kind != "CountUpTo" and port in node.written_ports:
        return (outputs[port],)
    return ()


def variable_name(value: Tensor) -> str | None:
    """The variable that a node's output is by itself, whatever the node's inputs are."""
    node = producer(value)
    if node.role in VARIABLES:
        return as_text(node.attributes.get(SOURCE_VARIABLE)) or node.node_name
    return as_text(node.output_ports[value.index].attrs.get(SOURCE_VARIABLE))


def original_type(variable: Tensor) -> TensorType:
    """The type in which users give and get a variable, whichever layout it is stored in."""
    original = producer(variable).attributes.get(ORIGINAL_DESC)
    return original.data.type if isinstance(original, DescriptorAttr) else variable.type


def same_memory(values: Iterable[Tensor]) -> set[Tensor]:
    """These values and all that ref ports link them to, in either direction."""
    found = set(values)
    pending = list(found)
    while pending:
        value = pending.pop()
        node = producer(value)
        linked = [output for user, i in consumers(value) for output in handed_on(user, i)]
        if node.ports.refs or ((node.forwards_ref or node.written_ports) and not node.is_pure):
            linked += [
                source
                for operand, source in enumerate(node.inputs)
                if any(output is value for output in handed_on(node, operand))
            ]
        for other in linked:
            if other not in found:
                found.add(other)
                pending.append(other)
    return found


def _directly_written(node: NodeOp) -> list[Tensor]:
    inputs = node.inputs
    written = [inputs[operand] for operand in node.written_operands()]
    if node.role in VARIABLES:
        return [*written, *node.outputs] if inputs else written
    if node.ports.touches_variable:
        written += [output for output in node.outputs if variable_name(output)]
    return written


def mutable_values(graph: GraphOp) -> set[Tensor]:
    """The values of a graph that a node of it, or of its subgraphs, may overwrite.

    When such a value is read matters, so a rewrite cannot move a read of it past other nodes.
    """
    nodes = _touching_memory(graph)
    written = [value for node in nodes for value in _directly_written(node)]
    for node in nodes:
        written += _written_by_subgraphs(node) if node.regions else ()
    found = same_memory(written)
    names = {variable_name(value) for value in found} - {None}
    namesakes = [v for node in nodes for v in node.outputs if names and variable_name(v) in names]
    if names and graph.owner is not None:  # Its parent may pass in one of those variables.
        namesakes += [v for node in graph.nodes() if node.kind == "Data" for v in node.outputs]
    return found | same_memory(value for value in namesakes if value not in found)


def _touching_memory(graph: GraphOp) -> list[NodeOp]:
    return [
        node
        for node in graph.nodes()
        if node.ports.touches_variable
        or ((it := definition_of(node.kind)) and (it.role in VARIABLES or it.written_ports))
        or node.regions
    ]


def _written_by_subgraphs(node: NodeOp) -> list[Tensor]:
    """A subgraph can write the variables that it names, and what it is given."""
    writers = (other for graph in graphs_in(node) for other in _touching_memory(graph))
    inner = [*same_memory(v for other in writers for v in _directly_written(other))]
    if not any(producer(value).role in INPUTS for value in inner):
        return inner
    has_selector = node.role in BRANCHES
    return [*inner, *node.inputs[has_selector:]]


def may_be_written_through(value: Tensor) -> bool:
    """Whether a user may write a value, or hand it on. A variable ref only stores a copy."""
    return any(
        user.regions or operand in user.written_operands() or handed_on(user, operand)
        for user, operand in consumers(value)
        if type(user) is not VariableOp
    )


def variables_behind(graph: GraphOp) -> dict[Tensor, str]:
    """The values that are certainly the memory of one variable, with its name."""
    names: dict[Tensor, str] = {}
    pending = [node.outputs[0] for node in graph.nodes() if type(node) is VariableOp]
    for value in pending:
        names[value] = variable_name(value) or ""
    while pending:
        value = pending.pop()
        for user, operand in consumers(value):
            for output in () if user.role is Role.MERGE else handed_on(user, operand):
                if output not in names:
                    names[output] = names[value]
                    pending.append(output)
    return names
