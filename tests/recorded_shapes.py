"""Erase the shapes that GE recorded in a file, and see which of them inference gets back.

As a script, it prints the figures for any files: `python tests/recorded_shapes.py MODEL.om ...`.
"""

import sys
from collections import Counter

from xdsl_ge.dialects.analysis.shapes import Shapes
from xdsl_ge.dialects.definitions.traits import INPUTS, VARIABLES, Role
from xdsl_ge.dialects.ge import MetaAttr, graphs_in, root_graphs, tensor
from xdsl_ge.dialects.ir import wiring
from xdsl_ge.dialects.ir.layouts import is_plain
from xdsl_ge.dialects.origins import logical_type
from xdsl_ge.formats import load

SOURCES = INPUTS | VARIABLES | {Role.CONSTANT, Role.FILE_CONSTANT, Role.OUTPUT}


def computed_nodes(graph):
    nodes = [node for each in graphs_in(graph) for node in each.nodes()]
    return [node for node in nodes if node.outputs and not (node.is_fused or node.role in SOURCES)]


def answers(node):
    """The stored shape of each output and, if that is packed, the logical one."""
    pairs = [
        (value.type, port) for value, port in zip(node.outputs, node.output_ports, strict=True)
    ]
    origins = [None if is_plain(type.layout) else logical_type(type, port) for type, port in pairs]
    return [(type.shape, o and o.shape) for (type, _), o in zip(pairs, origins, strict=True)]


def erase(node, origins):
    for value, port in zip(node.outputs, node.output_ports, strict=True):
        wiring.set_type(value, tensor(None, value.type.dtype, value.type.layout))
        if origins and port.meta:
            fields, attrs = port.meta.data
            kept = {key: attr for key, attr in attrs.items() if not key.startswith("origin_shape")}
            node.set_output_port(value.index, port._replace(meta=MetaAttr.of(fields, kept)))


def is_recovered(node, recorded, shapes):
    found = [shapes.facts(value) for value in node.outputs]
    return all(
        stored.type.shape == shape
        and (origin is None or (stored.logical and stored.logical.type.shape) == origin)
        for stored, (shape, origin) in zip(found, recorded, strict=True)
    )


def one_by_one(graph, origins):
    """For each computed node, whether its shapes come back when only they are erased."""
    shapes, results = Shapes(graph), {}
    for node in computed_nodes(graph):
        recorded, ports, types = answers(node), node.ports, [value.type for value in node.outputs]
        erase(node, origins)
        shapes.infer(node)
        results[node] = is_recovered(node, recorded, shapes)
        node.ports_attr = ports
        for value, type in zip(node.outputs, types, strict=True):
            wiring.set_type(value, type)
        shapes.infer(node)
    return results


def all_at_once(graph, origins, nodes=None):
    """The same when those of all these nodes are erased. This changes the graph."""
    recorded = {
        node: answers(node) for node in computed_nodes(graph) if nodes is None or node in nodes
    }
    for node in recorded:
        erase(node, origins)
    shapes = Shapes(graph)
    return {node: is_recovered(node, recorded[node], shapes) for node in recorded}


if __name__ == "__main__":
    for path in sys.argv[1:]:
        for erase_and_infer in (one_by_one, all_at_once):
            for origins in (False, True):
                results = erase_and_infer(root_graphs(load(path))[0], origins)
                missed = Counter(node.kind for node, is_back in results.items() if not is_back)
                what = f"{erase_and_infer.__name__}{', origins too' * origins}"
                print(f"{path}: {what}: {sum(results.values())} of {len(results)}", dict(missed))
