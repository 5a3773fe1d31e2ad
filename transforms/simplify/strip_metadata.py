"""Drop the compiler's bookkeeping."""

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.ir import Attribute

from ...dialects.analysis.dynamic_shapes import ranges_of, set_ranges
from ...dialects.ir.attributes import Dense, DenseAttr, Descriptor, DescriptorAttr
from ...dialects.ir.bookkeeping import (
    descriptors_of,
    graph_meaning,
    model_meaning,
    node_meaning,
    port_meaning,
)
from ...dialects.ir.graph import GraphOp, inputs_of
from ...dialects.ir.ports import NO_ENTRIES, Meta, MetaAttr, Port, PortsAttr
from ...dialects.ir.types import TensorType
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from ..rewriting.snapshot import Snapshot


@dataclass(frozen=True)
class StripMetadata(GraphPass):
    """Remove ids, and from each `#ge.meta` what is known to be harmless.

        ge.data "x" id 3 index 0 : (x) -> (y: !ge.tensor<4xf32> #m1) meta #m2
    =>  ge.data "x" index 0 : !ge.tensor<4xf32>

    What may decide a result stays, such as the logical shape of a packed tensor. The graph no
    longer converts back to the file that it came from.
    """

    name = "strip-metadata"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        before = Snapshot(graph)
        # atc takes the ranges of a GE file from its descriptors alone.
        ranges = {
            node: own for node in inputs_of(graph) if node.outputs and (own := ranges_of(node))
        }
        graph.meta = _folded(graph_meaning(graph), graph.attributes)
        graph.model = _folded(model_meaning(graph))
        # Each value holds the ports whose id is in its key.
        stripped: dict[object, tuple[PortsAttr, PortsAttr]] = {}
        for node in graph.nodes():
            node.properties.pop("node_id", None)
            if node.meta is not None:
                node.meta = _folded(node_meaning(node), node.attributes)
            inputs, outputs = descriptors_of(node)
            key = id(node.ports), *[id(type) for type, _ in inputs + outputs]
            if key not in stripped:
                bare = ([_bare(*each) for each in side] for side in (inputs, outputs))
                stripped[key] = node.ports, PortsAttr.of(*bare)
            node.properties["node_ports"] = stripped[key][1]
            node.attributes.update({key: _strip(attr) for key, attr in node.attributes.items()})
        for node, own in ranges.items():
            set_ranges(node, own)
        for op in before.changed_ops():
            editor.notify_changed(op)


def _folded(meaning: Meta, shown: Mapping[str, Attribute] = NO_ENTRIES) -> MetaAttr | None:
    """The part of a meaning that the attributes beside the `#ge.meta` do not hold."""
    attrs = {key: value for key, value in meaning.attrs.items() if key not in shown}
    return MetaAttr.of(meaning.fields, attrs)


def _bare(type: TensorType, port: Port) -> Port:
    return port._replace(meta=port.meta and _folded(port_meaning(type, port), port.attrs))


def _strip(attr: Attribute) -> Attribute:
    if type(attr) is DenseAttr:
        descriptor, content = attr.data
        return DenseAttr(Dense(Descriptor(descriptor.type, _bare(*descriptor)), content))
    if type(attr) is DescriptorAttr:
        return DescriptorAttr(Descriptor(attr.data.type, _bare(*attr.data)))
    return attr
