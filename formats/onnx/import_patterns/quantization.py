"""AMCT's ops, as GE's plug-ins read them. ONNX has no schema for them."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from ....dialects import ops
from ....dialects.definitions import Expr, Misfit, constant, expect
from ....dialects.definitions.expressions import Leaf, constant_value
from ....dialects.frameworks.onnx_quantization import AMCT_FLOATS
from ....dialects.ir.attributes import DenseAttr

_KINDS: Mapping[str, Mapping[str, type]] = {
    "AscendQuant": {"scale": float, "offset": float, "round_mode": str, "dst_type": str},
    "AscendAntiQuant": {"scale": float, "offset": float, "dtype": int},
    "AscendDequant": {"dtype": int},
}
"""A plug-in passes over an attribute of another kind, and over AMCT's notes such as `quant_bit`."""


def ascend_op(op_type: str, operands: Sequence[Expr | None], given: Mapping[str, Any]) -> Expr:
    kinds = _KINDS[op_type]
    own = {name: value for name, value in given.items() if type(value) is kinds.get(name)}
    inputs = [x for x in operands if x is not None]
    expect(len(inputs) == len(operands) == 1 + (op_type == "AscendDequant"), "it has other inputs")
    scale, offset = own.get("scale", 0.0), own.get("offset", 0.0)
    sqrt_mode, relu_flag = (given.get(name) not in (None, 0) for name in ("sqrt_mode", "relu_flag"))
    if op_type == "AscendQuant":
        expect(own.get("dst_type", "").strip() not in ("INT4", "INT16"), "it gives no i8")
        mode = own.get("round_mode", "Round")
        return ops.AscendQuant(
            *inputs, scale=scale, offset=offset, sqrt_mode=sqrt_mode, round_mode=mode
        )
    expect(dtype := AMCT_FLOATS.get(own.get("dtype", 0)), "it gives no f16 or f32")
    how = {"dtype": dtype, "sqrt_mode": sqrt_mode}
    if op_type == "AscendAntiQuant":
        return ops.AscendAntiQuant(*inputs, scale=scale, offset=0.0 - offset, **how)
    x, scales = inputs
    if x.rank == 4:
        scales = _along_channels(scales)
    return ops.AscendDequant(x, scales, relu_flag=relu_flag, **how)


def _along_channels(scales: Expr) -> Expr:
    if not isinstance(scales, Leaf) or not (dense := constant_value(cast(Any, scales).handle)):
        raise Misfit("its scale is not constant")
    return constant(DenseAttr.of(dense.type.replace(layout="NCHW"), dense.content))
