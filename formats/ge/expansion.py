"""Spell out the canonical ops that are still there, since GE has none of them."""

from xdsl.dialects.builtin import ModuleOp

from ...dialects.analysis.shapes import Shapes
from ...dialects.definitions import Misfit, NotKnown
from ...dialects.definitions.expressions import Leaf, Result
from ...dialects.definitions.traits import CANONICAL_OPS
from ...dialects.ir import wiring
from ...dialects.ir.declared import new_node
from ...dialects.ir.emitting import Emitter
from ...dialects.ir.graph import graphs_in, root_graphs
from ...dialects.ir.node import NodeOp
from ...dialects.support.names import UniqueNames
from ..errors import FormatError


def with_bodies(module: ModuleOp) -> ModuleOp:
    """A copy, in which each node of such an op is an Identity behind its body."""
    module = module.clone()
    for root in root_graphs(module):
        shapes = Shapes(root)
        for graph in graphs_in(root):
            names = UniqueNames(node.node_name for node in graph.nodes())
            for node in [node for node in graph.nodes() if node.op_type in CANONICAL_OPS]:
                _expand(node, shapes, names)
    return module


def _expand(node: NodeOp, shapes: Shapes, names: UniqueNames) -> None:
    added: list[NodeOp] = []
    try:
        operands = [Leaf(shapes.facts(value), value) for value in node.inputs]
        result = node.fit and node.fit.apply_logical(operands)[0]
        if not isinstance(result, Result):
            raise NotKnown("it does not fit its definition")
        body = Emitter(added.append).emit(result.application.expansion, f"{node.node_name}/body")
    except (Misfit, NotKnown) as error:
        raise FormatError(f"{node.describe()}: GE needs its body, but {error}") from None
    for each in added:
        each.node_name = names.take(each.node_name)
        each.operands = [*each.operands, *node.control_inputs]
    added.append(new_node("Identity", node.node_name, body, [node.outputs[0].type]))
    added[-1].set_output_port(0, node.output_ports[0])
    for each in reversed(added):
        wiring.insert_after(node, each)
    for old, new in zip(node.results, added[-1].results, strict=True):
        old.replace_all_uses_with(new)
    node.detach()
    node.erase()
