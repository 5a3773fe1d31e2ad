"""The types that ONNX's own shape inference gives a FrameworkOp, and how far onnx is believed.

Some of its bodies and shapes are not what runtimes give. Tests hold each op in the lists below to
onnxruntime.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from ...dialects.analysis.lattice import NOTHING
from ...dialects.definitions import Dim, Facts, Misfit, NotKnown
from ...dialects.definitions.facts import broadcast_shape, unknown_dims
from ...dialects.dtypes import DType
from ...dialects.frameworks.onnx_conventions import OnnxKind
from ...dialects.frameworks.onnx_package import NodeProto, TensorProto, TypeProto
from ...dialects.frameworks.onnx_protos import to_tensor_proto, to_type_proto
from ...dialects.frameworks.onnx_quantization import quantized_op
from ...dialects.ir.attributes import DenseAttr
from .attributes import kind_of
from .scopes import Node
from .signatures import signature_of
from .value_types import Container, read_type, without_shape

BODIES = frozenset({
    "Attention", "BlackmanWindow", "CenterCropPad", "HammingWindow", "HannWindow",
    "NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss",
})  # fmt: skip
"""The ops that are read as the function that defines them."""

SHAPES = frozenset({
    "Bernoulli", "Cast", "DequantizeLinear", "Det", "DynamicQuantizeLinear", "GatherND",
    "GridSample", "Hardmax", "MatMulInteger", "QLinearMatMul",
    "QuantizeLinear", "RoiAlign", "ScatterND", "TensorScatter",
})  # fmt: skip
"""The ops whose inferred shapes a FrameworkOp takes."""

RANKS = frozenset({
    "AveragePool", "Col2Im", "ConvInteger", "ConvTranspose", "DFT", "GRU", "LSTM", "LpPool",
    "MaxPool", "MaxUnpool", "Pad", "QLinearConv", "RNN", "Resize", "STFT", "Slice", "Unique",
})  # fmt: skip
"""The ops of whose inferred shapes it takes only the rank."""


def type_proto(facts: Facts) -> TypeProto:
    if isinstance(facts, Container):
        return facts.proto
    return to_type_proto(facts, list(map(_temporary_name, facts.shape or ())))


def _temporary_name(dim: Dim) -> str:
    """A name for an unknown dim, which holds while one node is inferred."""
    return str(id(dim))


def inferred_types(node: Node, inputs: Sequence[Facts | None]) -> list[Facts]:
    """Of the outputs of a node without subgraphs. Shapes count only as far as they are trusted."""
    if not node.kind.is_standard and quantized_op(node.kind) and len(node.outputs) == 1:
        with suppress(Misfit, NotKnown, ValueError):
            return [_quantized_type(node, inputs)]
    found: Mapping[str, TypeProto] = {}
    given = {f"x{index}": each for index, each in enumerate(inputs) if each is not None}
    is_typed = all(each.dtype is not DType.UNDEFINED for each in given.values())
    if is_typed and (signature := signature_of(node.kind)) is not None:
        from onnx import checker, helper, shape_inference

        types = {name: type_proto(each) for name, each in given.items()}
        data = {name: _tensor(each) for name, each in given.items() if each.is_constant}
        opsets = [helper.make_opsetid(node.kind.proto_domain, node.kind.opset)]
        with suppress(shape_inference.InferenceError, checker.ValidationError, ValueError):
            found = shape_inference.infer_node_outputs(
                signature.schema, _by_position(node), types, data, opset_imports=opsets
            )
    shapes = [each.shape or () for each in given.values()]
    dims = {_temporary_name(dim): dim for shape in shapes for dim in shape}
    results: list[Facts] = []
    for index in range(len(node.outputs)):
        result = NOTHING
        with suppress(KeyError, Misfit):
            result = read_type(found[f"y{index}"], dims)
        results.append(_trusted_part(node.kind, result))
    return results


def _quantized_type(node: Node, inputs: Sequence[Facts | None]) -> Facts:
    """Of one of onnxruntime's own quantized ops, which ONNX has no schema for."""
    x, _, third, fourth, *rest = [each or NOTHING for each in inputs]
    match node.kind.op_type:
        case "QLinearAdd" | "QLinearMul":
            return Facts(x.dtype, broadcast_shape(x.dims, fourth.dims))
        case "QLinearConcat":
            return Facts(third.dtype, unknown_dims(third.rank))
        case "QLinearGlobalAveragePool":
            return Facts(x.dtype, unknown_dims(x.rank))
        case "QGemm":
            return Facts(rest[4].dtype if rest[4:] and inputs[8] else DType.FLOAT, unknown_dims(2))
        case _:
            return Facts(x.dtype, x.shape)


def _trusted_part(kind: OnnxKind, type: Facts) -> Facts:
    """Element types are safe: onnxruntime picks its kernels by the same inference."""
    if kind.is_standard and kind.op_type in SHAPES:
        return type
    if kind.is_standard and kind.op_type in RANKS and type.shape is not None:
        return type.with_shape(unknown_dims(type.rank))
    return without_shape(type)


def _by_position(node: Node) -> NodeProto:
    copy = NodeProto(
        op_type=node.kind.op_type,
        domain=node.kind.proto_domain,
        input=[f"x{index}" if value else "" for index, value in enumerate(node.inputs)],
        output=[f"y{index}" if value else "" for index, value in enumerate(node.outputs)],
        attribute=node.proto.attribute,
    )
    for attribute in copy.attribute:
        attribute.type = kind_of(attribute)  # pyright: ignore
    return copy


def _tensor(facts: Facts) -> TensorProto:
    return to_tensor_proto(DenseAttr.of(facts.type, facts.numbers()))
