"""Name the values of a draft, and make protobuf of it."""

from collections.abc import Mapping, Sequence

from ....dialects.definitions import Facts
from ....dialects.definitions.facts import is_small, unknown_dims
from ....dialects.dtypes import FLOATS
from ....dialects.frameworks.onnx_conventions import ONNX_BY_DTYPE
from ....dialects.frameworks.onnx_model_info import ModelInfo
from ....dialects.frameworks.onnx_package import (
    AttributeProto,
    GraphProto,
    NodeProto,
    ValueInfoProto,
)
from ....dialects.frameworks.onnx_protos import to_attribute_proto, to_type_proto
from ....dialects.ir.attributes import DenseAttr
from ....dialects.support.names import UniqueNames
from ..ge_parser.fused_ops import NPU_DOMAIN
from .drafts import DraftGraph, DraftNode, DraftValue, Port


class ProtoWriter:
    """Fills in a graph, but for its initializers."""

    def __init__(self, root: DraftGraph, opset: int, info: ModelInfo) -> None:
        self.initializers: dict[str, DenseAttr] = {}
        self.fused_ops: dict[tuple[str, str], NodeProto] = {}
        """A call of each function that the model needs."""
        self._root, self._opset, self._info = root, opset, info
        self._names = {port.value: port.name for port in root.inputs}
        self._value_names = UniqueNames(self._names.values())
        self._node_names = UniqueNames()

    def write(self, graph: DraftGraph, proto: GraphProto) -> None:
        proto.name, is_root = graph.name, graph is self._root
        for port in graph.inputs:
            dim_names = self._dim_names(port.facts) if is_root else ()
            _declare(proto.input.add(), self._name(port.value), port.facts, dim_names)
        copies = self._name_outputs(graph, proto)
        for node in (*graph.nodes, *copies):
            self._node(node, proto)

    def _name(self, value: DraftValue | None) -> str:
        if value is None:
            return ""
        if (name := self._names.get(value)) is None:
            name = self._names[value] = self._value_names.take(value.name or "value")
            if value.constant is not None:
                self.initializers[name] = value.constant
        return name

    def _name_outputs(self, graph: DraftGraph, proto: GraphProto) -> list[DraftNode]:
        """Gives the nodes for those outputs whose value has another name, or lies outside."""
        own, copies, given = set(graph.nodes), list[DraftNode](), dict[str, DraftValue]()
        for port in graph.outputs:
            value, is_root = port.value, graph is self._root
            name = port.name if is_root else self._value_names.take(port.name or value.name)
            is_input = self._names.get(value) == name and value.node is None
            if not (is_input or given.get(name) is value):
                if is_root:  # Two outputs, or an input and an output, may ask for one name.
                    name = self._value_names.take(name)
                if value.node in own and value not in self._names:
                    self._names[value] = name
                elif not is_root and self._is_passed_through(graph, value, given):
                    name = self._names[value]
                else:
                    copies.append(self._copy(value, name))
            given[name] = value
            facts, dim_names = self._as_declared(port) if is_root else (port.facts, ())
            _declare(proto.output.add(), name, facts, dim_names)
        return copies

    @staticmethod
    def _is_passed_through(
        graph: DraftGraph, value: DraftValue, given: Mapping[str, DraftValue]
    ) -> bool:
        """A loop's body may give one of its inputs as it is, once."""
        return any(port.value is value for port in graph.inputs) and value not in given.values()

    def _as_declared(self, output: Port) -> tuple[Facts, Sequence[str]]:
        """An output keeps the rank and dim names that its source gave it, and sizes not found."""
        facts, declared = output.facts, self._info.output_dims.get(output.name)
        if declared is None or (facts.shape is not None and facts.rank != len(declared)):
            return facts, self._dim_names(facts)
        dims = list(facts.shape or unknown_dims(len(declared)))
        for axis, size in enumerate(self._info.output_sizes.get(output.name, ())):
            if size >= 0 and not (isinstance(found := dims[axis], int) or found.name):
                dims[axis] = size
        return facts.with_shape(dims), declared

    def _dim_names(self, facts: Facts) -> list[str]:
        return [self._info.input_dims.get(name, name) for name in facts.type.dim_names]

    def _copy(self, value: DraftValue, name: str) -> DraftNode:
        result, dense = DraftValue(name, value.dtype), value.constant
        self._names[result] = name
        if dense and is_small(value.shape) and (self._opset >= 9 or value.dtype in FLOATS):
            return DraftNode(name, "Constant", [], {"value": dense}, [result])
        return DraftNode(name, "Identity", [value], {}, [result])

    def _node(self, node: DraftNode, graph: GraphProto) -> None:
        proto = graph.node.add(
            name=self._node_names.take(node.name),
            op_type=node.op_type,
            input=map(self._name, node.inputs),
            output=map(self._name, node.outputs),
        )
        for name, value in node.attributes.items():
            if isinstance(value, DraftGraph):
                self.write(value, proto.attribute.add(name=name, type=AttributeProto.GRAPH).g)
            else:
                is_ready = isinstance(value, AttributeProto)
                proto.attribute.append(value if is_ready else to_attribute_proto(name, value))
        if node.domain:  # ONNX cannot infer what such an op gives.
            proto.domain = node.domain
            if node.overload:
                proto.overload = node.overload
            if not node.is_verbatim and node.domain == NPU_DOMAIN:
                self.fused_ops[node.op_type, node.overload] = proto
            for value in filter(None, node.outputs):
                if value.dtype in ONNX_BY_DTYPE:
                    facts = Facts(value.dtype, value.shape)
                    _declare(graph.value_info.add(), self._name(value), facts, ())


def _declare(info: ValueInfoProto, name: str, facts: Facts, dim_names: Sequence[str]) -> None:
    info.name = name
    if facts.dtype in ONNX_BY_DTYPE:
        info.type.CopyFrom(to_type_proto(facts, dim_names))
