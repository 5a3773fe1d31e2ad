"""The type of each value, from ONNX's shape inference on a copy of the model without weights.

Only the shapes that the model's inputs declare go in. Exporters often note the shape of one traced
run on other values, which is false for another branch or iteration, and passes trust a static 0.
"""

from collections.abc import Mapping

from google.protobuf.message import DecodeError
from onnx import (
    IR_VERSION,
    AttributeProto,
    GraphProto,
    ModelProto,
    TensorShapeProto,
    TypeProto,
    checker,
    helper,
    shape_inference,
)

from ...dialects.attributes import DenseAttr
from ...dialects.dtypes import DType
from ...dialects.onnx_conventions import DTYPE_BY_ONNX, ONNX_BY_DTYPE, STANDARD_DOMAIN
from ...dialects.types import UNKNOWN_DIM, TensorType, tensor
from ..errors import FormatError
from .attributes import kind_of
from .scopes import Graph, Node, Value
from .signatures import signature_of

UNKNOWN = tensor(None, DType.UNDEFINED)

_MAX_SHOWN_BYTES = 4096
"""Inference sees the elements of constants up to this size: shapes, axes and the like."""


class Types:
    def __init__(self, root: Graph, opsets: Mapping[str, int]) -> None:
        model = ModelProto(ir_version=IR_VERSION)
        for domain, opset in {STANDARD_DOMAIN: 1, **opsets}.items():
            model.opset_import.add(
                domain="" if domain == STANDARD_DOMAIN else domain, version=opset
            )
        _Skeleton(model.graph).add_graph(root, model.graph)
        try:
            inferred = shape_inference.infer_shapes(model)
        except (
            shape_inference.InferenceError,
            checker.ValidationError,
            DecodeError,
            ValueError,
        ) as error:
            raise FormatError(f"shape inference failed: {error}") from None
        self._by_key: dict[str, TensorType] = {}
        self._collect(inferred.graph, {})

    def _collect(self, graph: GraphProto, seen: dict[bytes, TensorType]) -> None:
        for info in (*graph.input, *graph.value_info):
            if (spelling := info.type.SerializeToString()) not in seen:
                seen[spelling] = _tensor_type(info.type)
            self._by_key[info.name] = seen[spelling]
        for node in graph.node:
            for attribute in node.attribute:
                if attribute.type == AttributeProto.GRAPH:
                    self._collect(attribute.g, seen)

    def of(self, value: Value | None) -> TensorType:
        if value is None:
            return UNKNOWN
        if value.constant is not None:
            return value.constant.type
        type = self._by_key.get(value.key, UNKNOWN)
        if type.dtype is DType.UNDEFINED and value.declared is not None:
            return type.but(dtype=_tensor_type(value.declared).dtype)
        return type


class _Skeleton:
    """Writes graphs in which values are named by their keys."""

    def __init__(self, root: GraphProto) -> None:
        self._root = root

    def add_graph(self, graph: Graph, target: GraphProto) -> None:
        for value in graph.inputs:
            type = target.input.add(name=value.key, type=value.declared).type
            _forget_shapes(type, keep_sizes=target is self._root)
        for value in graph.initializers:
            self._add_constant(value, target)
        for node in graph.nodes:
            if node.constant is None:
                self._add_node(node, target)
            else:
                self._add_constant(node.outputs[0], target)
        # Inference gives no type to a result that is an outer value or an initializer.
        for index, value in enumerate(graph.outputs):
            name = f"{id(graph)}:{index}"
            target.node.add(op_type="Identity", input=[value.key], output=[name])
            target.output.add(name=name)

    def _add_constant(self, value: Value | None, target: GraphProto) -> None:
        assert value is not None
        constant = value.constant
        assert isinstance(constant, DenseAttr)
        type, number = constant.type, ONNX_BY_DTYPE[constant.type.dtype]
        if type.byte_size is not None and type.byte_size <= _MAX_SHOWN_BYTES:
            target.initializer.add(
                name=value.key, data_type=number, dims=type.shape, raw_data=constant.content
            )
        else:
            self._root.input.append(helper.make_tensor_value_info(value.key, number, type.shape))

    def _add_node(self, node: Node, target: GraphProto) -> None:
        if signature_of(node.kind) is None:
            # Only the file knows what such an op gives. Its element types let inference go on.
            for value in filter(None, node.outputs):
                if value.declared is not None:
                    _forget_shapes(target.value_info.add(name=value.key, type=value.declared).type)
            return
        copy = target.node.add(
            op_type=node.kind.op_type,
            domain=node.kind.proto_domain,
            input=[value.key if value else "" for value in node.inputs],
            output=[value.key if value else "" for value in node.outputs],
        )
        for attribute in node.proto.attribute:
            if attribute.name in node.subgraphs:
                body = copy.attribute.add(name=attribute.name, type=AttributeProto.GRAPH).g
                self.add_graph(node.subgraphs[attribute.name], body)
            else:
                copy.attribute.append(attribute)
                copy.attribute[-1].type = kind_of(attribute)  # pyright: ignore


def _forget_shapes(type: TypeProto, keep_sizes: bool = False) -> None:
    """Drop all shapes, or with `keep_sizes` only the negative dims that stand for unknown ones."""
    match type.WhichOneof("value"):
        case "tensor_type" if keep_sizes:
            for dim in type.tensor_type.shape.dim:
                if dim.dim_value < 0:
                    dim.Clear()
        case "tensor_type":
            type.tensor_type.ClearField("shape")
        case "sequence_type":
            _forget_shapes(type.sequence_type.elem_type, keep_sizes)
        case "optional_type":
            _forget_shapes(type.optional_type.elem_type, keep_sizes)
        case _:
            pass


def _tensor_type(type: TypeProto) -> TensorType:
    match type.WhichOneof("value"):
        case None:
            return UNKNOWN
        case "tensor_type":
            inner = type.tensor_type
            dims = map(_dim, inner.shape.dim) if inner.HasField("shape") else None
            return tensor(dims, DTYPE_BY_ONNX.get(inner.elem_type, DType.UNDEFINED))
        case _:
            return tensor(None, DType.VARIANT)


def _dim(dim: TensorShapeProto.Dimension) -> int:
    return max(dim.dim_value, UNKNOWN_DIM) if dim.HasField("dim_value") else UNKNOWN_DIM
