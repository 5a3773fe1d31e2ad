"""The quantized ops of ONNX and of onnxruntime, which are read as FrameworkOps."""

from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from ..dtypes import DType
from ..ir.graph import graphs_in
from .onnx_conventions import OnnxKind

RESULT = -1

AMCT_FLOATS = {0: DType.FLOAT, 1: DType.FLOAT16}
"""By the attribute `dtype` of AMCT's ops, whose numbers are GE's and not ONNX's."""


class QuantizedOp(NamedTuple):
    inputs: int
    """How many it has with all the optional ones, or at least, if they repeat."""
    zero_points: dict[int, int]
    """For the input that holds a zero point, the input that it belongs to, or `RESULT`."""


_UNARY = QuantizedOp(5, {2: 0, 4: RESULT})
_BINARY = QuantizedOp(8, {2: 0, 5: 3, 7: RESULT})
_OF_INTEGERS = QuantizedOp(4, {2: 0, 3: 1})

_BY_DOMAIN = {
    "ai.onnx": {
        "QuantizeLinear": QuantizedOp(3, {2: RESULT}),
        "DequantizeLinear": QuantizedOp(3, {2: 0}),
        "DynamicQuantizeLinear": QuantizedOp(1, {}),
        "ConvInteger": _OF_INTEGERS,
        "MatMulInteger": _OF_INTEGERS,
        "QLinearConv": _BINARY._replace(inputs=9),
        "QLinearMatMul": _BINARY,
    },
    "com.microsoft": {
        "QGemm": QuantizedOp(9, {2: 0, 5: 3, 8: RESULT}),
        "QLinearAdd": _BINARY,
        "QLinearMul": _BINARY,
        "QLinearSigmoid": _UNARY,
        "QLinearLeakyRelu": _UNARY,
        "QLinearGlobalAveragePool": _UNARY,
        "QLinearSoftmax": _UNARY,
        "QLinearConcat": QuantizedOp(5, {1: RESULT}),
    },
}

ASCEND_OPS = ("AscendQuant", "AscendDequant", "AscendAntiQuant")
"""Huawei's quantizer AMCT puts these in ONNX's own domain. Only atc knows them."""


def quantized_op(kind: OnnxKind | None) -> QuantizedOp | None:
    return kind and _BY_DOMAIN.get(kind.domain, {}).get(kind.op_type)


def has_quantized_ops(module: ModuleOp) -> bool:
    kinds = {node.kind for graph in graphs_in(module) for node in graph.nodes()}
    return any(quantized_op(OnnxKind.parse(kind)) for kind in kinds)
