"""The ONNX ops that are one op of GE's, with the same inputs and outputs in the same order."""

from collections.abc import Mapping
from typing import NamedTuple


class OnnxAlias(NamedTuple):
    onnx_type: str
    ge_type: str
    first_opset: int = 7
    """From this opset on, the ONNX op exists and has this meaning."""
    attributes: Mapping[str, str] = {}
    """GE's name for each of ONNX's. The defaults may differ, and ONNX has integers for flags.

    GE's op is the ONNX op only while its other attributes have their defaults.
    """


def _named_alike(op_types: str, first_opset: int = 7) -> list[OnnxAlias]:
    return [OnnxAlias(op_type, op_type, first_opset) for op_type in op_types.split()]


def _kept(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


ALIASES = (
    *_named_alike("Identity Add Sub Mul Pow Neg Abs Floor Ceil Reciprocal"),
    OnnxAlias("Div", "RealDiv"),
    *_named_alike("Sqrt Exp Log Sin Cos Tan Asin Acos Atan Tanh"),
    *_named_alike("Sign Erf Sinh Cosh Asinh Acosh Atanh", 9),
    OnnxAlias("Round", "Round", 11),
    *_named_alike("Equal Less Greater"),
    OnnxAlias("LessOrEqual", "LessEqual", 12),
    OnnxAlias("GreaterOrEqual", "GreaterEqual", 12),
    OnnxAlias("IsNaN", "IsNan", 9),
    OnnxAlias("Not", "LogicalNot"),
    OnnxAlias("And", "LogicalAnd"),
    OnnxAlias("Or", "LogicalOr"),
    OnnxAlias("Where", "SelectV2", 9),
    *_named_alike("BitwiseAnd BitwiseOr BitwiseXor", 18),
    OnnxAlias("BitwiseNot", "Invert", 18),
    *_named_alike("Relu Sigmoid Softplus Softsign"),
    OnnxAlias("LeakyRelu", "LeakyRelu", 7, {"alpha": "negative_slope"}),
    OnnxAlias("Elu", "Elu", 7, _kept("alpha")),
    OnnxAlias("HardSigmoid", "HardSigmoid", 7, _kept("alpha beta")),
    OnnxAlias("Shrink", "Shrink", 9, _kept("lambd bias")),
    OnnxAlias("ThresholdedRelu", "ThresholdedRelu", 10, _kept("alpha")),
    OnnxAlias("Celu", "CeluV2", 12, _kept("alpha")),
    OnnxAlias("Hardmax", "HardMax", 13, _kept("axis")),
    OnnxAlias("HardSwish", "HardSwish", 14),
    OnnxAlias("Mish", "Mish", 18),
    OnnxAlias("Gelu", "GeluV2", 20, _kept("approximate")),
    OnnxAlias("Swish", "Swish", 24, {"alpha": "scale"}),
    OnnxAlias("MatMul", "BatchMatMulV2"),
    OnnxAlias("Einsum", "Einsum", 12, _kept("equation")),
    OnnxAlias("GlobalAveragePool", "GlobalAveragePool"),
    OnnxAlias("Concat", "ConcatD", 7, {"axis": "concat_dim"}),
    OnnxAlias("Flatten", "Flatten", 7, _kept("axis")),
    OnnxAlias("Tile", "Tile"),
    OnnxAlias("Expand", "Expand", 8),
    OnnxAlias("Range", "Range", 11),
    OnnxAlias("GatherElements", "GatherElements", 11, {"axis": "dim"}),
    OnnxAlias("ScatterElements", "ScatterElements", 11, _kept("axis reduction")),
    OnnxAlias("CumSum", "Cumsum", 11, _kept("exclusive reverse")),
    OnnxAlias("CumProd", "Cumprod", 26, _kept("exclusive reverse")),
    OnnxAlias(
        "ReverseSequence",
        "ReverseSequence",
        10,
        {"time_axis": "seq_dim", "batch_axis": "batch_dim"},
    ),
)
"""Each side may take element types that the other does not, and ONNX's MatMul has no bias."""

ALIAS_BY_ONNX_TYPE = {alias.onnx_type: alias for alias in ALIASES}
ALIAS_BY_GE_TYPE = {alias.ge_type: alias for alias in ALIASES}

PAD_MODES = {"constant": "constant", "reflect": "reflect", "edge": "edge", "wrap": "circular"}
"""PadV3's name for each mode of ONNX's Pad."""
