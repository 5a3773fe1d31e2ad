"""Drop the compiler's bookkeeping."""

from dataclasses import dataclass

from xdsl.ir import Attribute

from ..dialects.attributes import Dense, DenseAttr, Descriptor, DescriptorAttr
from ..dialects.graph import GraphOp
from ..dialects.ports import Port, PortsAttr
from .editor import GraphEditor
from .graph_pass import GraphPass


@dataclass(frozen=True)
class StripMetadata(GraphPass):
    """Remove ids and every `#ge.meta`. What the graph computes stays the same.

        ge.data "x" id 3 index 0 : (x) -> (y: !ge.tensor<4xf32> #m1) meta #m2
    =>  ge.data "x" index 0 : !ge.tensor<4xf32>
    """

    name = "strip-metadata"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        graph.meta = graph.model = None
        stripped: dict[int, tuple[PortsAttr, PortsAttr]] = {}
        for node in graph.nodes():
            node.properties.pop("node_id", None)
            node.properties.pop("node_meta", None)
            ports = node.ports
            if id(ports) not in stripped:
                stripped[id(ports)] = ports, _strip_ports(ports)
            node.properties["node_ports"] = stripped[id(ports)][1]
            node.attributes.update({key: _strip(attr) for key, attr in node.attributes.items()})


def _strip_ports(ports: PortsAttr) -> PortsAttr:
    inputs, outputs = ([_bare(port) for port in side] for side in ports.data)
    return PortsAttr.of(inputs, outputs)


def _bare(port: Port) -> Port:
    return port._replace(meta=None)


def _strip(attr: Attribute) -> Attribute:
    if type(attr) is DenseAttr:
        (tensor_type, port), content = attr.data
        return DenseAttr(Dense(Descriptor(tensor_type, _bare(port)), content))
    if type(attr) is DescriptorAttr:
        return DescriptorAttr(Descriptor(attr.data.type, _bare(attr.data.port)))
    return attr
