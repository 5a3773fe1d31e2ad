"""Build GE's graphs from ONNX's, node by node, and carry what is known of each value along."""

from collections.abc import Sequence

from xdsl.utils.exceptions import VerifyException

from ...dialects.analysis.interface import DEFAULT_VALUE, named_ports
from ...dialects.analysis.subgraph_ports import index_maps, mark_parent_ports
from ...dialects.definitions import Expr, Facts
from ...dialects.definitions.expressions import Leaf, Literal, Result
from ...dialects.dtypes import DType
from ...dialects.ir import wiring
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.declared import new_node
from ...dialects.ir.emitting import Emitter
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import quote, to_attribute
from ...dialects.ir.node import NodeOp, Tensor
from ...dialects.ops import Identity, Reshape
from ...dialects.ops.shapes import dims_beside_minus_one
from ...dialects.support.names import UniqueNames
from ..errors import FormatError
from .element_types import ForcedTypes
from .framework_ops import framework_op
from .import_patterns import ImportContext, translated
from .inference import inferred_types
from .nonzero_dims import NonzeroDims, joined
from .scopes import Graph, Node, OnnxValue
from .subgraph_types import argument_types, may_run, output_types
from .tensors import TensorReader
from .value_types import Container, without_shape


def root_graph(
    name: str, graph: Graph, arguments: dict[OnnxValue, Facts], tensors: TensorReader
) -> GraphOp:
    graph_names = UniqueNames()
    builder = _GraphBuilder(tensors, ForcedTypes(graph), graph_names, prefix="")
    return builder.build(graph_names.take(name), graph, arguments)


class _GraphBuilder:
    """Builds one graph."""

    def __init__(
        self, tensors: TensorReader, forced: ForcedTypes, graph_names: UniqueNames, prefix: str
    ) -> None:
        self._forced = forced
        self._tensors, self._graph_names, self._prefix = tensors, graph_names, prefix
        self._node_names = UniqueNames()
        self._values: dict[OnnxValue, Leaf[Tensor]] = {}
        self._containers: dict[OnnxValue, Container] = {}
        self._nonzero_dims: dict[OnnxValue | None, NonzeroDims] = {}
        self._nodes: list[NodeOp] = []

    def build(self, name: str, graph: Graph, arguments: dict[OnnxValue, Facts]) -> GraphOp:
        for index, (value, type) in enumerate(arguments.items()):
            types, attributes = [type.type], {"index": to_attribute(index)}
            if value.default is not None:
                attributes[DEFAULT_VALUE] = value.default
            data = new_node("Data", self._name(value.name), (), types, attributes=attributes)
            self._define([value], [type], data)
        for value in graph.initializers:
            assert value.constant is not None
            self._const(value.name, value, value.constant)
        for node in graph.nodes:
            try:
                self._node(node)
            except FormatError as error:
                raise FormatError(f"node {quote(node.name)}: {error}") from None
        ports = named_ports([value.name for value in graph.outputs])
        results = [self._values[value].handle for value in graph.outputs]
        self._nodes.append(new_node("NetOutput", self._name("net_output"), results, ports=ports))
        result = GraphOp(name)
        wiring.append_all(result.block, self._nodes)
        return result

    def type_of(self, value: OnnxValue) -> Facts:
        return self._containers.get(value) or self._values[value].copy()

    def _name(self, wanted: str) -> str:
        return self._node_names.take(self._prefix + wanted)

    def _define(
        self, values: Sequence[OnnxValue | None], types: Sequence[Facts], node: NodeOp
    ) -> None:
        self._nodes.append(node)
        for value, type, output in zip(values, types, node.outputs, strict=True):
            if value is not None:
                self._values[value] = Leaf(type, output)
                if isinstance(type, Container):
                    self._containers[value] = type

    def _const(self, name: str, value: OnnxValue | None, data: DenseAttr) -> None:
        node = new_node("Const", self._name(name), (), [data.type], attributes={"value": data})
        self._define([value], [Facts.of(data.type, data)], node)

    def _node(self, node: Node) -> None:
        if node.constant is not None:
            self._const(node.name, node.outputs[0], node.constant)
            return
        nonzero = joined(filter(None, map(self._nonzero_dims.get, node.inputs)))
        if node.subgraphs or not self._as_ge_ops(node, nonzero):
            self._as_one_node(node)
        elif node.kind.is_op("Reshape") and (shape := node.inputs[1]) and (y := node.outputs[0]):
            nonzero = joined([nonzero], dims_beside_minus_one(self._values[shape], self._values[y]))
        if nonzero:
            self._nonzero_dims.update(dict.fromkeys(filter(None, node.outputs), nonzero))

    def _as_ge_ops(self, node: Node, nonzero: NonzeroDims) -> bool:
        """Whether the node could be added in GE's own ops."""
        used = [value is not None and value.is_used for value in node.outputs]
        used[:1] = [used[0] or not any(used)] if used else []  # A dead node stays, too.
        operands = [None if value is None else self._values[value] for value in node.inputs]
        context = ImportContext(node.kind.opset, used, nonzero)
        results = translated(node.kind, node.proto, operands, context, self._tensors)
        if results is None:
            return False
        pairs = zip(node.outputs, results, strict=True)
        given = {value: result for value, result in pairs if result is not None}
        try:
            outputs = self._emit([*given.values()], node.name)
        except VerifyException:  # Such as for a number that the element type cannot hold.
            return False
        for (value, result), output in zip(given.items(), outputs, strict=True):
            if value is not None:
                self._values[value] = Leaf(result, output)
        return True

    def _emit(self, results: list[Expr], name: str) -> list[Tensor]:
        """Adds all the nodes, or none. At least one is made, to bear the name."""
        if not isinstance(results[0], Result | Literal):
            results[0] = Identity(results[0])
        made: list[NodeOp] = []
        try:
            outputs = Emitter(made.append).emit(results, self._prefix + name)
        except VerifyException:
            for node in made:
                node.drop_all_references()
            raise
        for node in made:
            if node.op_type == "BatchNorm":  # The mark that GE's parser leaves for its passes.
                node.attributes["onnx"] = to_attribute("onnx")
            if (unique := self._node_names.take(node.node_name)) != node.node_name:
                node.node_name = unique
        self._nodes += made
        return outputs

    def _as_one_node(self, node: Node) -> None:
        name = self._name(node.name)
        inputs = [self._values[value].handle for value in node.reads()]
        given = [value and self.type_of(value) for value in node.inputs]
        subgraphs: list[GraphOp] = []
        results: list[list[Facts]] = []
        for slot, (attribute, body) in enumerate(node.subgraphs.items()):
            runs = may_run(node, slot, given)
            passed = map(self._forced.completed, argument_types(node, body, given), body.inputs)
            arguments = dict(zip(body.inputs, passed, strict=True))
            for value in node.captured:
                type = self.type_of(value)
                arguments[value] = type if runs else without_shape(type)
            graph_name = self._graph_names.take(f"{name}_{slot}_{attribute}")
            builder = _GraphBuilder(
                self._tensors, self._forced, self._graph_names, prefix=f"{graph_name}/"
            )
            subgraphs.append(builder.build(graph_name, body, arguments))
            results += [[*map(builder.type_of, body.outputs)]] if runs else []
        found = output_types(node, given, results) if subgraphs else inferred_types(node, given)
        found = [*map(self._forced.completed, found, node.outputs)]
        types = [each.type for each in found]
        if node.kind.is_op("If"):
            inputs[0] = self._scalar(inputs[0], f"{node.name}_cond")
            result = new_node("If", name, inputs, types, subgraphs=subgraphs)
        else:
            result = framework_op(node, name, inputs, types, subgraphs, self._tensors)
        for slot, subgraph in enumerate(subgraphs):
            if (maps := index_maps(result, slot)) is not None:
                mark_parent_ports(subgraph, *maps)
        self._define(node.outputs, found, result)

    def _scalar(self, condition: Tensor, name: str) -> Tensor:
        """ONNX's If tests the one element of `[false]`. GE's would find it not empty, so true."""
        if condition.type.shape == ():
            return condition
        return self._emit([Reshape(Leaf(Facts(DType.BOOL, None), condition), [])], name)[0]
