"""The facts that `ge-inspect stats` reports, in the shape of its JSON."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from ...dialects.analysis.conversions import is_conversion
from ...dialects.analysis.memory import handed_on, variable_name
from ...dialects.definitions.traits import VARIABLES, Role
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.graph import GraphOp, graphs_in
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ...dialects.ir.types import TensorType

Record = dict[str, Any]


def take_census(module: ModuleOp) -> Record:
    graphs = {graph: graph.nodes() for graph in graphs_in(module)}
    nodes = [node for members in graphs.values() for node in members]
    return {
        "nodes": len(nodes),
        "ops": _ranked(Counter(node.op_type for node in nodes)),
        "framework_ops": _ranked(Counter(n.kind for n in nodes if n.TYPE == "FrameworkOp")),
        "graphs": [_graph(graph, len(members)) for graph, members in graphs.items()],
        "variables": _largest_first(_variables(graphs)),
        "weights": _weights([node for node in nodes if node.role is Role.CONSTANT]),
        "dynamic": [
            _named(node) | {"outputs": [value.type.summary for value in node.outputs]}
            for node in nodes
            if any(value.type.size is None for value in node.outputs)
        ],
        "conversions": _largest_first([_conversion(n) for n in nodes if is_conversion(n)]),
    }


def _ranked(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda entry: (-entry[1], entry[0])))


def _largest_first(records: list[Record]) -> list[Record]:
    """Unknown sizes come last."""
    return sorted(records, key=lambda record: 1 if record["bytes"] is None else -record["bytes"])


def _named(node: NodeOp) -> Record:
    return {"name": node.node_name, "op": node.kind, "graph": node.graph.graph_name}


def _graph(graph: GraphOp, node_count: int) -> Record:
    parent = graph.owner
    return {"name": graph.graph_name, "nodes": node_count, "parent": parent and _named(parent)}


def _neighbour(node: NodeOp, type: TensorType) -> Record:
    return {"name": node.node_name, "op": node.kind, "layout": type.layout}


def _conversion(node: NodeOp) -> Record:
    source, result = node.inputs[0], node.outputs[0]
    users = {user: user.input_type(operand) for user, operand in consumers(result)}
    return _named(node) | {
        "bytes": result.type.byte_size,
        "from": node.input_type(0).summary,
        "to": result.type.summary,
        "producer": _neighbour(producer(source), source.type),
        "consumers": [_neighbour(user, view) for user, view in users.items()],
    }


def _weights(constants: list[NodeOp]) -> Record:
    stored: list[int | None] = []
    stripped: list[int | None] = []
    for node in constants:
        value = node.attributes.get("value")
        if isinstance(value, DenseAttr) and not value.is_stripped:
            stored.append(len(value.content))
        else:
            stripped += [output.type.byte_size for output in node.outputs]
    return {"stored": total(stored), "stripped": total(stripped)}


def total(sizes: list[int | None]) -> Record:
    """`bytes` sums the known sizes, and `unknown` counts the others."""
    return {"count": len(sizes), "bytes": sum(filter(None, sizes)), "unknown": sizes.count(None)}


def _variables(graphs: dict[GraphOp, list[NodeOp]]) -> list[Record]:
    """A variable is known by its name, in whichever graphs it stands."""
    values: dict[str, Tensor] = {}
    writers: dict[str, dict[NodeOp, None]] = {}
    for nodes in graphs.values():
        named = [
            (name, output)
            for node in nodes
            if node.role in VARIABLES or node.ports.touches_variable
            for output in node.outputs
            if (name := variable_name(output))
        ]
        for name, output in named:
            if name == producer(output).node_name or name not in values:
                values[name] = output
        for name, writer in _writes(nodes, named):
            writers.setdefault(name, {})[writer] = None
    return [
        {
            "name": name,
            "type": value.type.summary,
            "bytes": value.type.byte_size,
            "writers": [_named(node) for node in writers.get(name, ())],
        }
        for name, value in values.items()
    ]


def _writes(nodes: list[NodeOp], named: list[tuple[str, Tensor]]) -> Iterator[tuple[str, NodeOp]]:
    behind = _possible_variables(named)
    for node in nodes if named else ():
        is_variable = node.role in VARIABLES
        for output in node.outputs if is_variable or node.ports.touches_variable else ():
            if name := variable_name(output):
                # A variable ref stores what it is given, unless that is the variable already.
                stored = [producer(v) for v in node.inputs if name not in behind.get(v, ())]
                yield from ((name, writer) for writer in (stored if is_variable else [node]))
        for operand in node.written_operands():
            yield from ((name, node) for name in behind.get(node.inputs[operand], ()))


def _possible_variables(named: list[tuple[str, Tensor]]) -> dict[Tensor, set[str]]:
    """The variables that values may be. Behind a Merge there can be several."""
    behind: dict[Tensor, set[str]] = {}
    pending = [*named]
    while pending:
        name, value = pending.pop()
        if name not in (names := behind.setdefault(value, set())):
            names.add(name)
            uses = [use for use in consumers(value) if use[0].role not in VARIABLES]
            pending += [(name, output) for use in uses for output in handed_on(*use)]
    return behind
