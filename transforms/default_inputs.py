"""Make constants of the inputs that have defaults, as GE's ONNX parser does."""

from xdsl.dialects.builtin import ModuleOp

from ..dialects.analysis.interface import DEFAULT_VALUE
from ..dialects.ir.attributes import DenseAttr
from ..dialects.ir.declared import new_node
from ..dialects.ir.graph import inputs_of, root_graphs
from ..dialects.ir.literals import to_attribute

__all__ = ["freeze_defaults"]


def freeze_defaults(module: ModuleOp) -> None:
    """Data "w" {default_value = v}  =>  Const "w" v

    GE knows no defaults: it would want each weight fed, and fold none. This is no pass, since it
    changes what the graph's users may feed. The other inputs keep their order.
    """
    for graph in root_graphs(module):
        inputs = inputs_of(graph)
        defaults = {
            node: value
            for node in inputs
            if isinstance(value := node.attributes.get(DEFAULT_VALUE), DenseAttr)
        }
        if not defaults:
            continue
        from .rewriting.editor import GraphEditor

        with GraphEditor(graph) as editor:
            for node, value in defaults.items():
                editor.refine(node.outputs[0], value.type)
                const = new_node(
                    "Const", node.node_name, (), [value.type], attributes={"value": value}
                )
                editor.replace(node, const)
            for index, node in enumerate(each for each in inputs if each not in defaults):
                if "index" in node.attributes:
                    editor.set_attribute(node, "index", to_attribute(index))
        graph.verify()
