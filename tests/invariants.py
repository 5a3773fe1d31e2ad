"""What no pass may break, read from the IR without the helpers that the passes use."""

from collections import Counter

from xdsl_ge.dialects.analysis.conversions import converted_bytes, is_conversion
from xdsl_ge.dialects.ir.graph import graphs_in


def ends_of(graph):
    """The nodes that nothing uses, apart from the variable refs that only mark a write."""
    refs = {node for node in graph.nodes() if node.op_type == "Variable" and node.inputs}
    marks = {ref for ref in refs if refs.issuperset(ref.users())}
    return [node for node in graph.nodes() if node not in marks and marks.issuperset(node.users())]


def name_of(value):
    return value.op.node_name + (f":{value.index}" if value.index else "")


def _output(value, port=None):
    """An output's name and type. `port` is the one at which a NetOutput takes it."""
    own = value.op.output_ports[value.index]
    noted = [p.attrs["output_name"].data for p in (port, own) if p and "output_name" in p.attrs]
    return [*noted, name_of(value)][0], value.type


def interface_of(module):
    """The names and types of the inputs and of the outputs, in order."""
    graph = module.ops.first
    data = [node for node in graph.nodes() if node.op_type == "Data"]
    inputs = sorted(
        (n.attributes["index"].value.data, n.node_name, n.outputs[0].type) for n in data
    )
    if not graph.has_outputs():
        return inputs, [_output(value) for node in ends_of(graph) for value in node.outputs]
    (end,) = graph.net_outputs()
    return inputs, [*map(_output, end.inputs, end.input_ports)]


def views_in(module):
    """The nodes that see an input as another type than its producer gives."""
    return [
        node.node_name
        for graph in graphs_in(module)
        for node in graph.nodes()
        if any(node.input_type(i) != value.type for i, value in enumerate(node.inputs))
    ]


def has_intact_use_lists(module):
    """Whether the uses of all values are exactly the operands of all ops."""
    ops = list(module.walk())
    operands = [(id(value), id(op), i) for op in ops for i, value in enumerate(op.operands)]
    uses = [
        (id(v), id(use.operation), use.index) for op in ops for v in op.results for use in v.uses
    ]
    return Counter(operands) == Counter(uses)


def bytes_converted(module):
    nodes = [node for graph in graphs_in(module) for node in graph.nodes()]
    return sum(map(converted_bytes, filter(is_conversion, nodes)))
