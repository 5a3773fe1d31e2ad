"""The ONNX ops that are one op of GE's, with the same inputs and outputs in the same order."""

from collections.abc import Mapping
from typing import NamedTuple


class Twin(NamedTuple):
    onnx_type: str
    ge_type: str
    first_opset: int = 7
    """From this opset on, the ONNX op exists and has this meaning."""
    attributes: Mapping[str, str] = {}
    """GE's name for each of ONNX's. The defaults may differ, and ONNX has integers for flags.

    GE's op is the ONNX op only while its other attributes have their defaults.
    """


def _named_alike(op_types: str, first_opset: int = 7) -> list[Twin]:
    return [Twin(op_type, op_type, first_opset) for op_type in op_types.split()]


def _kept(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


TWINS = (
    *_named_alike("Identity Add Sub Mul Pow Neg Abs Floor Ceil Reciprocal"),
    Twin("Div", "RealDiv"),
    *_named_alike("Sqrt Exp Log Sin Cos Tan Asin Acos Atan Tanh"),
    *_named_alike("Sign Erf Sinh Cosh Asinh Acosh Atanh", 9),
    Twin("Round", "Round", 11),
    *_named_alike("Equal Less Greater"),
    Twin("LessOrEqual", "LessEqual", 12),
    Twin("GreaterOrEqual", "GreaterEqual", 12),
    Twin("IsNaN", "IsNan", 9),
    Twin("Not", "LogicalNot"),
    Twin("And", "LogicalAnd"),
    Twin("Or", "LogicalOr"),
    Twin("Where", "SelectV2", 9),
    *_named_alike("BitwiseAnd BitwiseOr BitwiseXor", 18),
    Twin("BitwiseNot", "Invert", 18),
    *_named_alike("Relu Sigmoid Softplus Softsign"),
    Twin("LeakyRelu", "LeakyRelu", 7, {"alpha": "negative_slope"}),
    Twin("Elu", "Elu", 7, _kept("alpha")),
    Twin("HardSigmoid", "HardSigmoid", 7, _kept("alpha beta")),
    Twin("Shrink", "Shrink", 9, _kept("lambd bias")),
    Twin("ThresholdedRelu", "ThresholdedRelu", 10, _kept("alpha")),
    Twin("Celu", "CeluV2", 12, _kept("alpha")),
    Twin("Hardmax", "HardMax", 13, _kept("axis")),
    Twin("HardSwish", "HardSwish", 14),
    Twin("Mish", "Mish", 18),
    Twin("Gelu", "GeluV2", 20, _kept("approximate")),
    Twin("Swish", "Swish", 24, {"alpha": "scale"}),
    Twin("MatMul", "BatchMatMulV2"),
    Twin("Einsum", "Einsum", 12, _kept("equation")),
    Twin("GlobalAveragePool", "GlobalAveragePool"),
    Twin("Concat", "ConcatD", 7, {"axis": "concat_dim"}),
    Twin("Flatten", "Flatten", 7, _kept("axis")),
    Twin("Tile", "Tile"),
    Twin("Expand", "Expand", 8),
    Twin("Range", "Range", 11),
    Twin("GatherElements", "GatherElements", 11, {"axis": "dim"}),
    Twin("ScatterElements", "ScatterElements", 11, _kept("axis reduction")),
    Twin("CumSum", "Cumsum", 11, _kept("exclusive reverse")),
    Twin("CumProd", "Cumprod", 26, _kept("exclusive reverse")),
    Twin(
        "ReverseSequence",
        "ReverseSequence",
        10,
        {"time_axis": "seq_dim", "batch_axis": "batch_dim"},
    ),
)
"""Each side may take element types that the other does not, and ONNX's MatMul has no bias."""

TWIN_BY_ONNX_TYPE = {twin.onnx_type: twin for twin in TWINS}
TWIN_BY_GE_TYPE = {twin.ge_type: twin for twin in TWINS}

PAD_MODES = {"constant": "constant", "reflect": "reflect", "edge": "edge", "wrap": "circular"}
"""PadV3's name for each mode of ONNX's Pad."""
