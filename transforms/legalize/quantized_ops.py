"""What each quantized op of ONNX and of onnxruntime computes, in GE's ops.

A function takes the node's inputs, and as keywords the attributes that it honours. In the place of
a ui8 input it gets `shifted(input)`, and its i8 results are shifted back where the node gives ui8.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ...dialects import ops
from ...dialects.definitions import Expr, Ints, constant, expect
from ...dialects.dtypes import DType
from ...dialects.ops.elementwise import cast
from ...dialects.ops.products import along_axis
from ...dialects.ops.shapes import reshaped, transposed
from ...dialects.ops.windows import Window
from .integer_products import (
    UNSIGNED_SHIFT,
    Quantized,
    Sums,
    convolution,
    dequantized,
    matrix_product,
    quantized,
)

_ONE = constant(1.0)


def _quantized(x: Expr, scale: Expr, zero: Expr | None, axis: int | None = None) -> Quantized:
    """Without an axis, the scale and the zero point are scalars."""
    expect(scale.dtype is DType.FLOAT, "its scale is not f32")

    def spread(values: Expr) -> Expr:
        if values.size == 1:
            return reshaped(values, [])
        expect(axis is not None and values.rank == 1, "its scales are not along one axis")
        return along_axis(values, x.axis(axis or 0), x.rank)

    wide_zero = constant(0, "i32") if zero is None else cast(zero, DType.INT32)
    return Quantized(x, spread(scale), spread(wide_zero))


def _floats(x: Expr, scale: Expr, zero: Expr | None) -> Expr:
    return dequantized(_quantized(x, scale, zero))


def _integers(x: Expr, scale: Expr, zero: Expr | None, axis: int | None = None) -> Expr:
    expect(x.dtype is DType.FLOAT, "it does not quantize f32")
    return quantized(*_quantized(x, scale, zero, axis))


def quantize(
    x: Expr, scale: Expr, zero: Expr, *, axis: int = 1, saturate: int = 1, output_dtype: int = 0
) -> Expr:
    """`saturate` is for 8-bit floats, and the result's type is checked against the node's."""
    return _integers(x, scale, zero, axis)


def dequantized_by(x: Expr, scale: Expr, zero: Expr | None, *, axis: int = 1) -> Quantized:
    expect(x.dtype in (DType.INT8, DType.INT32), "its integers have neither 8 nor 32 bits")
    return _quantized(x, scale, zero, axis)


def dequantize(x: Expr, scale: Expr, zero: Expr | None, *, axis: int = 1) -> Expr:
    return dequantized(dequantized_by(x, scale, zero, axis=axis))


def quantize_dynamically(x: Expr) -> Sequence[Expr]:
    axes = [*range(x.rank)]
    least = ops.Minimum(ops.ReduceMin(x, axes), 0.0)
    width = ops.Maximum(ops.ReduceMax(x, axes), 0.0) - least
    scale = ops.SelectV2(width > 0.0, width / 255.0, _ONE)
    zero = quantized(-least, scale, constant(-UNSIGNED_SHIFT, "i32"))
    return quantized(x, scale, zero), scale, zero


def _convolved(
    x: Quantized,
    w: Quantized,
    bias: Expr | None,
    finish: Callable[[Sums], Expr],
    *,
    auto_pad: Any = "NOTSET",
    group: int = 1,
    kernel_shape: Ints = (),
    strides: Ints = (),
    dilations: Ints = (),
    pads: Ints = (),
) -> Expr:
    count = w.integers.rank - 2
    strides, dilations = strides or (1,) * count, dilations or (1,) * count
    pads = pads or (0, 0) * count
    if count == 1:
        x, w = (each.moved(lambda x: ops.Unsqueeze(x, axes=[2])) for each in (x, w))
        strides, dilations, pads = (1, *strides), (1, *dilations), (0, *pads[:1], 0, *pads[1:])
    mode = "NOTSET" if auto_pad == "VALID" else auto_pad
    expect(mode in ("NOTSET", "SAME_UPPER", "SAME_LOWER"), f"{auto_pad} is no mode")
    expect(auto_pad == "NOTSET" or not any(pads), "auto_pad stands alone")
    window = Window(w.integers.dims[2:], tuple(strides), tuple(dilations), pads, mode)
    window.check()
    y = finish(convolution(x, w, bias, window, group))
    return ops.Squeeze(y, axis=[2]) if count == 1 else y


def conv_integer(x: Expr, w: Expr, x_zero: Expr, w_zero: Expr, **window: Any) -> Expr:
    factors = _quantized(x, _ONE, x_zero), _quantized(w, _ONE, w_zero, 0)
    return _convolved(*factors, None, lambda sums: sums.integers, **window)


def linear_conv(*inputs: Any, **window: Any) -> Expr:
    factors = _quantized(*inputs[:3]), _quantized(*inputs[3:6], axis=0)
    return _integers(_convolved(*factors, inputs[8], Sums.floats, **window), *inputs[6:8])


def mat_mul_integer(a: Expr, b: Expr, a_zero: Expr, b_zero: Expr) -> Expr:
    return matrix_product(_quantized(a, _ONE, a_zero), _quantized(b, _ONE, b_zero, -1)).integers


def linear_mat_mul(*inputs: Any) -> Expr:
    sums = matrix_product(_quantized(*inputs[:3]), _quantized(*inputs[3:6], axis=-1))
    return _integers(sums.floats(), *inputs[6:])


def gemm(*inputs: Any, alpha: float = 1.0, transA: int = 0, transB: int = 0) -> Expr:
    a, a_scale, a_zero, b, b_scale, b_zero, bias, scale, zero = inputs
    a, b = (transposed(x, (1, 0)) if flag else x for x, flag in ((a, transA), (b, transB)))
    factors = _quantized(a, a_scale * alpha, a_zero), _quantized(b, b_scale, b_zero, -1)
    y = matrix_product(*factors, bias).floats()
    return y if scale is None else _integers(y, scale, zero)


def linear_add(*inputs: Any) -> Expr:
    return _integers(_floats(*inputs[:3]) + _floats(*inputs[3:6]), *inputs[6:])


def linear_mul(*inputs: Any) -> Expr:
    return _integers(_floats(*inputs[:3]) * _floats(*inputs[3:6]), *inputs[6:])


def linear_sigmoid(*inputs: Any) -> Expr:
    return _integers(ops.Sigmoid(_floats(*inputs[:3])), *inputs[3:])


def linear_leaky_relu(*inputs: Any, alpha: float = 0.01) -> Expr:
    return _integers(ops.LeakyRelu(_floats(*inputs[:3]), negative_slope=alpha), *inputs[3:])


def linear_global_average(*inputs: Any, channels_last: int = 0) -> Expr:
    x = _floats(*inputs[:3])
    axes = range(1, x.rank - 1) if channels_last else range(2, x.rank)
    return _integers(ops.ReduceMean(x, [*axes], keep_dims=True), *inputs[3:])


def linear_softmax(*inputs: Any, opset: int, axis: int = -1) -> Expr:
    """onnxruntime has a whole number of steps between 0 and 1."""
    x, (scale, zero) = _floats(*inputs[:3]), inputs[3:]
    expect(opset >= 13 or x.axis(axis) == x.rank - 1, "it flattens its input")
    return _integers(ops.SoftmaxV2(x, axes=[axis]), 1.0 / ops.Floor(1.0 / scale), zero)


def linear_concat(scale: Expr, zero: Expr, *inputs: Any, axis: int) -> Expr:
    parts = [_floats(*inputs[start : start + 3]) for start in range(0, len(inputs), 3)]
    return _integers(ops.ConcatD(*parts, concat_dim=axis), scale, zero)


MEANINGS: dict[str, Callable[..., Expr | Sequence[Expr]]] = {
    "QuantizeLinear": quantize,
    "DequantizeLinear": dequantize,
    "DynamicQuantizeLinear": quantize_dynamically,
    "ConvInteger": conv_integer,
    "MatMulInteger": mat_mul_integer,
    "QLinearConv": linear_conv,
    "QLinearMatMul": linear_mat_mul,
    "QGemm": gemm,
    "QLinearAdd": linear_add,
    "QLinearMul": linear_mul,
    "QLinearSigmoid": linear_sigmoid,
    "QLinearLeakyRelu": linear_leaky_relu,
    "QLinearGlobalAveragePool": linear_global_average,
    "QLinearSoftmax": linear_softmax,
    "QLinearConcat": linear_concat,
}
