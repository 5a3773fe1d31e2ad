"""The facts that `ge-inspect stats` reports, in the shape of its JSON."""

from collections import Counter
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from ...dialects import op_facts
from ...dialects.attributes import DenseAttr
from ...dialects.conversions import is_conversion
from ...dialects.graph import GraphOp, graphs_in
from ...dialects.memory import variable_name, variables_behind
from ...dialects.node import NodeOp, Tensor, consumers, producer
from ...dialects.types import TensorType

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
        "weights": _weights([node for node in nodes if node.op_type in op_facts.CONSTANTS]),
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
    parent = graph.parent_node
    return {"name": graph.graph_name, "nodes": node_count, "parent": parent and _named(parent)}


def _end(node: NodeOp, type: TensorType) -> Record:
    return {"name": node.node_name, "op": node.kind, "layout": type.layout}


def _conversion(node: NodeOp) -> Record:
    source, result = node.inputs[0], node.outputs[0]
    users = {user: user.input_type(operand) for user, operand in consumers(result)}
    return _named(node) | {
        "bytes": result.type.byte_size,
        "from": node.input_type(0).summary,
        "to": result.type.summary,
        "producer": _end(producer(source), source.type),
        "consumers": [_end(user, view) for user, view in users.items()],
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
    for graph, nodes in graphs.items():
        behind = variables_behind(graph)
        for node in nodes:
            is_variable = node.kind in op_facts.VARIABLES
            for output in node.outputs if is_variable or node.ports.touches_variable else ():
                if not (name := variable_name(output)):
                    continue
                if name == node.node_name or name not in values:
                    values[name] = output
                # A variable ref stores what it is given, unless that is the variable already.
                stored = [producer(v) for v in node.inputs if behind.get(id(v)) != name]
                for writer in stored if is_variable else [node]:
                    writers.setdefault(name, {})[writer] = None
            for operand in node.written_operands():
                value: Any = node.all_inputs[operand]
                if name := behind.get(id(value)) or variable_name(value):
                    writers.setdefault(name, {})[node] = None
    return [
        {
            "name": name,
            "type": value.type.summary,
            "bytes": value.type.byte_size,
            "writers": [_named(node) for node in writers.get(name, ())],
        }
        for name, value in values.items()
    ]
