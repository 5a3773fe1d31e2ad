"""Small changes of the kinds that a faulty pass makes. Each says whether it suited the node."""

from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.ir.attributes import DenseAttr
from xdsl_ge.dialects.ir.graph import graphs_in
from xdsl_ge.dialects.ir.literals import to_attribute, to_python
from xdsl_ge.dialects.ir.ports import PARENT_INDEX
from xdsl_ge.transforms.rewriting.editor import GraphEditor


def swap_operands(node, rng):
    inputs = node.inputs
    if len(inputs) < 2 or inputs[-1] is inputs[-2] or inputs[-1].type != inputs[-2].type:
        return False
    node.operands[len(inputs) - 1], node.operands[len(inputs) - 2] = inputs[-2:]
    return True


def change_attribute(node, rng):
    values = {key: to_python(node.attributes[key]) for key in sorted(node.attributes)}
    keys = [k for k, v in values.items() if type(v) in (int, bool) and k[0] != "_"]
    if not (keys := [key for key in keys if key not in (PARENT_INDEX, "fusion_scope")]):
        return False
    value = values[key := rng.choice(keys)]
    node.attributes[key] = to_attribute(not value if type(value) is bool else value + 1)
    return True


def change_constant(node, rng):
    value = node.attributes.get("value")
    if not isinstance(value, DenseAttr) or not value.content or not value.type.byte_size:
        return False
    content, width = bytearray(value.content), value.type.byte_size // value.type.size
    is_float = value.type.dtype.spelling.startswith("f")
    content[rng.randrange(value.type.size) * width + (width - 1) * is_float] ^= 1
    node.attributes["value"] = DenseAttr.of(value.type, bytes(content))
    return True


def drop_write(node, rng):
    if not node.written_operands() or len(node.outputs) > 1:
        return False
    with GraphEditor(node.graph) as editor:
        if editor.is_end(node):  # The editor refuses to drop an output.
            return False
        for output in node.outputs:
            editor.replace_uses(output, node.inputs[0])
        editor.remove(node)
    return True


def drop_control_edge(node, rng):
    if not node.control_inputs:
        return False
    with GraphEditor(node.graph) as editor:
        return editor.unorder(rng.choice(node.control_inputs).op, node)


def rewire_edge(node, rng):
    if not node.inputs:
        return False
    old, nodes = node.inputs[operand := rng.randrange(len(node.inputs))], node.graph.nodes()
    earlier = [value for other in nodes[: nodes.index(node)] for value in other.outputs]
    if not (choices := [v for v in earlier if v.type == old.type and v is not old]):
        return False
    node.operands[operand] = rng.choice(choices)
    return True


MUTATIONS = (
    swap_operands,
    change_attribute,
    change_constant,
    drop_write,
    drop_control_edge,
    rewire_edge,
)


def mutate(module, mutation, rng, suits=lambda node: True):
    """Change one node and say which, or give None if no valid graph came of it."""
    nodes = [node for graph in graphs_in(module) for node in graph.nodes() if suits(node)]
    for node in rng.sample(nodes, len(nodes)):
        where = node.describe()
        if mutation(node, rng):
            try:
                module.verify()
            except VerifyException:
                return None
            return where
    return None
