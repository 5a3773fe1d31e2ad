"""Choose a graph's outputs, as atc's --out_nodes does."""

from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ..dialects.analysis.frames import frames_of
from ..dialects.analysis.interface import Output, named_ports
from ..dialects.analysis.lookup import OutputIndex
from ..dialects.analysis.memory import variable_name
from ..dialects.analysis.order import reachable, topological_order
from ..dialects.definitions.traits import DATAFLOW_CONTROL, INPUTS, VARIABLES
from ..dialects.ir.declared import new_node
from ..dialects.ir.graph import GraphOp, ReturnOp, all_nodes_in, first_graph, inputs_of
from ..dialects.ir.literals import as_int, quote, to_attribute
from ..dialects.ir.node import NodeOp, producer
from ..dialects.ir.ports import PortsAttr
from ..dialects.support.names import UniqueNames

__all__ = ["select_outputs"]


def select_outputs(module: ModuleOp, names: Sequence[str], keep: Iterable[str] = ()) -> None:
    """Make the named values the outputs of the first graph, and remove all that they do not need.

        x -> logits -> Softmax,  labels -> loss    =>    x -> logits -> NetOutput (logits)

    A name is `node`, `node:index` or an output's. `keep` names further nodes or values that stay.
    """
    graph = first_graph(module)
    index = OutputIndex(graph)
    outputs = list(map(index.output, names))
    _verify(graph, outputs)
    needed = _needed(graph, [*(producer(o.value) for o in outputs), *map(index.owner, keep)])
    for node in graph.net_outputs():
        if node in needed:
            raise DiagnosticException(f"{node.describe()}: it is replaced, so nothing may need it")
    _erase_all_but(graph, needed)
    _close_gaps_in_indices(graph)
    graph.block.add_op(_net_output(UniqueNames(n.node_name for n in needed), outputs))


def _net_output(names: UniqueNames, outputs: Sequence[Output]) -> NodeOp:
    named = named_ports([output.name for output in outputs]).data.inputs
    ports = [
        port if type.is_like(value.type) else port._replace(type=type)
        for port, (_, value, type) in zip(named, outputs, strict=True)
    ]
    values = [output.value for output in outputs]
    return new_node("NetOutput", names.take("net_output"), values, ports=PortsAttr.of(ports, ()))


def _verify(graph: GraphOp, outputs: Sequence[Output]) -> None:
    if not outputs:
        raise DiagnosticException("no output is named")
    frames, seen = frames_of(topological_order(graph.nodes())), set[str]()
    for name, value, _ in outputs:
        if name in seen:
            raise DiagnosticException(f"the output {quote(name)} is named twice")
        seen.add(name)
        if frames[node := producer(value)].leaving:
            raise DiagnosticException(f"{node.describe()}: a value inside a loop is no output")


def _needed(graph: GraphOp, roots: Sequence[NodeOp]) -> dict[NodeOp, None]:
    """What the roots wait for, and what belongs to that without an edge that leads there."""
    variables = {node.node_name: node for node in graph.nodes() if node.role in VARIABLES}

    def neighbours(node: NodeOp) -> list[NodeOp]:
        inner = all_nodes_in(node)
        names = [variable_name(value) for each in (node, *inner) for value in each.outputs]
        found = [*node.predecessors(), *(variables[name] for name in names if name in variables)]
        if node.kind == "Stack":
            found += _pushes_onto(node)
        if not node.is_pure and node.role not in INPUTS | VARIABLES:
            # A variable ref completes the write in front of it.
            found += [user for user in node.users() if user.role in VARIABLES]
        return found

    return reachable(roots, neighbours)


def _pushes_onto(stack: NodeOp) -> list[NodeOp]:
    holders = reachable(
        [stack],
        lambda node: [u for u in node.users() if u.only_forwards or u.role in DATAFLOW_CONTROL],
    )
    return [user for node in holders for user in node.users() if user.kind == "StackPush"]


def _erase_all_but(graph: GraphOp, needed: dict[NodeOp, None]) -> None:
    unneeded = [op for op in graph.block.ops if isinstance(op, ReturnOp) or op not in needed]
    for op in unneeded:  # All edges go first, since loops are cycles.
        op.operands = ()
    for op in unneeded:
        graph.block.erase_op(op)


def _close_gaps_in_indices(graph: GraphOp) -> None:
    """GE numbers inputs from 0 on. Those that stay keep their order."""
    numbered = [n for n in inputs_of(graph) if as_int(n.attributes.get("index")) is not None]
    for index, node in enumerate(numbered):
        node.attributes["index"] = to_attribute(index)
