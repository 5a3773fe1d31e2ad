"""AMCT's ops, as GE's plug-ins read them. In a standard model, their bodies stand for them."""

from typing import Any, cast

from .....dialects.definitions import Expr
from .....dialects.dtypes import DType
from .....dialects.frameworks.onnx_quantization import AMCT_FLOATS
from .....dialects.ops.quantization import dequantized_axis
from ..drafts import DraftNode, DraftValue
from ..emitter import Emitter, exports, leaf, require

_NUMBERS = {dtype: number for number, dtype in AMCT_FLOATS.items()}


def _ascend_op(out: Emitter, op_type: str, inputs: list[Expr], result: Expr, **how: Any) -> Expr:
    require(out.is_ascend_quantized)
    attributes = {k: int(v) if type(v) is bool else v for k, v in how.items() if v is not False}
    node = DraftNode(out.name, op_type, [*map(out.value, inputs)], attributes, is_verbatim=True)
    return leaf(cast(DraftValue, out.add(node, [result.dtype]).outputs[0]), result)


@exports("AscendQuant")
def _quant(out: Emitter, x: Expr, *, dst_type: DType, result: Expr, **how: Any) -> Expr:
    return _ascend_op(out, "AscendQuant", [x], result, dst_type=dst_type.name, **how)


@exports("AscendAntiQuant")
def _anti_quant(
    out: Emitter, x: Expr, *, offset: float, dtype: DType, result: Expr, **how: Any
) -> Expr:
    require(dtype in _NUMBERS)
    how |= {"offset": 0.0 - offset, "dtype": _NUMBERS[dtype]}
    return _ascend_op(out, "AscendAntiQuant", [x], result, **how)


@exports("AscendDequant")
def _dequant(
    out: Emitter, x: Expr, deq_scale: Expr, *, dtype: DType, result: Expr, **how: Any
) -> Expr:
    """The plug-in takes four axes for NCHW."""
    axis = dequantized_axis(x, deq_scale) % max(x.rank, 1)
    require(deq_scale.size == 1 or axis == (1 if x.rank == 4 else x.rank - 1))
    require(dtype in _NUMBERS)
    return _ascend_op(out, "AscendDequant", [x, deq_scale], result, dtype=_NUMBERS[dtype], **how)
