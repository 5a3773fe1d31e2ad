"""Leave large constants out."""

from dataclasses import dataclass

from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.graph import GraphOp
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass


@dataclass(frozen=True)
class ElideConstants(GraphPass):
    """Drop the data of each tensor of more than `above` bytes, as GE's own dumps do.

        ge.const "w" value "0x0000803F..." : ...    =>    ge.const "w" value "0x" : ...

    The result is for reading: it no longer has its weights.
    """

    name = "elide-constants"

    above: int = 256

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        for node in graph.nodes():
            for key, attr in node.attributes.items():
                if type(attr) is DenseAttr and len(attr.buffer) > self.above:
                    editor.set_attribute(node, key, DenseAttr(attr.data._replace(content=b"")))
                    self.remark(node, f"dropped the {len(attr.buffer)} bytes of its {key}")
