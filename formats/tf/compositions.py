"""TensorFlow ops that are a few of GE's. A function takes an op's inputs and attributes."""

from collections.abc import Callable, Sequence
from functools import reduce

from ...dialects import ops
from ...dialects.definitions import Expr, Ints, constant, expect
from ...dialects.dtypes import DType
from .aliases import image_pads

_Composition = Callable[..., Expr | Sequence[Expr]]


def _in_top_k(predictions: Expr, targets: Expr, *, k: int) -> Expr:
    return ops.InTopKV2(predictions, targets, constant(k, targets.dtype))


def _space_to_batch(x: Expr, paddings: Expr, *, block_size: int) -> Expr:
    return ops.SpaceToBatchND(x, constant([block_size] * 2, paddings.dtype), paddings)


def _batch_to_space(x: Expr, crops: Expr, *, block_size: int) -> Expr:
    return ops.BatchToSpaceND(x, constant([block_size] * 2, crops.dtype), crops)


def _float_range(start: Expr, limit: Expr, delta: Expr) -> Expr:
    """TensorFlow finds the length in the elements' own type, and GE in f64."""
    count = ops.Cast(ops.Ceil((limit - start) / delta), dst_type=DType.INT64)
    return ops.Cast(ops.Range(0, count, 1), dst_type=start.dtype) * delta + start


def _roll(x: Expr, shift: Expr, axis: Expr) -> Expr:
    expect(shift.size == axis.size, "it needs a shift for each axis")
    steps = zip(shift.numbers(), axis.numbers(), strict=True)
    return reduce(lambda y, step: ops.Roll(y, shifts=step[:1], dims=step[1:]), steps, x)


def _band_part(x: Expr, num_lower: Expr, num_upper: Expr) -> Expr:
    lower, upper = num_lower.number(), num_upper.number()
    x = x if lower < 0 else ops.Triu(x, diagonal=-lower)
    return x if upper < 0 else ops.Tril(x, diagonal=upper)


def _padded_max_pool(
    x: Expr,
    *,
    ksize: Ints,
    strides: Ints,
    padding: str,
    data_format: str,
    explicit_paddings: Ints = (),
) -> Expr:
    expect(padding == "EXPLICIT" and x.layout in ("ND", data_format), "it is no plain pooling")
    pads = image_pads({"data_format": data_format, "explicit_paddings": explicit_paddings})
    return ops.MaxPoolV3(x, ksize=ksize, strides=strides, pads=pads, data_format=data_format)


def _averaging_batch_norm(
    x: Expr,
    scale: Expr,
    offset: Expr,
    mean: Expr,
    variance: Expr,
    *,
    epsilon: float,
    data_format: str,
    is_training: bool,
    exponential_avg_factor: float = 1.0,
) -> Sequence[Expr]:
    """Its second and third results are the moving averages."""
    share = exponential_avg_factor
    expect(is_training and share != 1 and isinstance(share, float), "it averages nothing")
    y, new_mean, new_variance, *reserves = ops.BatchNorm(
        x, scale, offset, epsilon=epsilon, data_format=data_format
    )
    pairs = ((mean, new_mean), (variance, new_variance))
    return y, *[old * (1 - share) + new * share for old, new in pairs], *reserves


def _lstm_cell(
    x: Expr,
    cs_prev: Expr,
    h_prev: Expr,
    w: Expr,
    wci: Expr,
    wcf: Expr,
    wco: Expr,
    b: Expr,
    *,
    forget_bias: float,
    cell_clip: float,
    use_peephole: bool,
) -> Sequence[Expr]:
    expect(isinstance(cell_clip, float), "cell_clip must be a number")
    gates = ops.MatMulV2(ops.ConcatV2(x, h_prev, concat_dim=1), w, b)
    i, ci, f, o = ops.Split(constant(1, "i32"), gates, num_split=4)
    if use_peephole:
        i, f = i + cs_prev * wci, f + cs_prev * wcf
    i, ci, f = ops.Sigmoid(i), ops.Tanh(ci), ops.Sigmoid(f + forget_bias)
    cs = ci * i + cs_prev * f
    if cell_clip > 0:
        cs = ops.ClipByValue(cs, -cell_clip, cell_clip)
    o, co = ops.Sigmoid(o + cs * wco if use_peephole else o), ops.Tanh(cs)
    return i, cs, f, o, ci, co, co * o


def _lstm_cell_gradient(
    x: Expr,
    cs_prev: Expr,
    h_prev: Expr,
    w: Expr,
    wci: Expr,
    wcf: Expr,
    wco: Expr,
    b: Expr,
    i: Expr,
    cs: Expr,
    f: Expr,
    o: Expr,
    ci: Expr,
    co: Expr,
    cs_grad: Expr,
    h_grad: Expr,
    *,
    use_peephole: bool,
) -> Sequence[Expr]:
    to_o = ops.SigmoidGrad(o, h_grad * co)
    to_cs = ops.TanhGrad(co, h_grad * o) + cs_grad
    if use_peephole:
        to_cs += to_o * wco
    to_i, to_f = ops.SigmoidGrad(i, to_cs * ci), ops.SigmoidGrad(f, to_cs * cs_prev)
    to_gates = ops.ConcatV2(to_i, ops.TanhGrad(ci, to_cs * i), to_f, to_o, concat_dim=1)
    if not use_peephole:
        return to_cs * f, to_gates, *map(ops.ZerosLike, (wci, wcf, wco))
    products = (to_i * cs_prev, to_f * cs_prev, to_o * cs)
    to_peepholes = [ops.ReduceSum(product, [0]) for product in products]
    return to_cs * f + to_i * wci + to_f * wcf, to_gates, *to_peepholes


COMPOSITIONS: dict[str, _Composition] = {
    "BatchToSpace": _batch_to_space,
    "FusedBatchNormV3": _averaging_batch_norm,
    "InTopK": _in_top_k,
    "LSTMBlockCell": _lstm_cell,
    "LSTMBlockCellGrad": _lstm_cell_gradient,
    "MatrixBandPart": _band_part,
    "MaxPool": _padded_max_pool,
    "Range": _float_range,
    "Roll": _roll,
    "SpaceToBatch": _space_to_batch,
}
