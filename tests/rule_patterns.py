"""Patterns to draw instances from, for the built-in rules that match by other means."""

import math
from functools import wraps

import rotary_forms

from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.dialects.ops import (
    END,
    AvgPoolV2,
    BatchMatMul,
    BatchMatMulV2,
    BroadcastTo,
    Cast,
    ClipByValue,
    ConcatD,
    Conv2D,
    Cumsum,
    Expand,
    GatherV2,
    GeluV2,
    InstanceNorm,
    LayerNorm,
    MatMul,
    Maximum,
    MaxPoolV3,
    Minimum,
    Mod,
    PadV3,
    ReduceMean,
    Relu,
    Reshape,
    RmsNorm,
    SelectV2,
    Shape,
    Slice,
    Split,
    SplitD,
    StopGradient,
    StridedSliceV3,
    Swish,
    ThresholdedRelu,
    Tile,
    Transpose,
    Unsqueeze,
    ZerosLike,
)
from xdsl_ge.dialects.ops.normalizations import standardized
from xdsl_ge.transforms.rules import ConstantInput, rule


def shape(x):
    return Shape(x, dtype=DType.INT64)


def cut(x, begin, end, axis=0):
    return StridedSliceV3(x, [begin], [end], [axis], [1])


def halves(x):
    return SplitD(x, split_dim=0, num_split=2)


def with_constants(a: ConstantInput, b: ConstantInput):
    return a * b


def clamps(x, low: ConstantInput, high: ConstantInput):
    return Minimum(Maximum(Relu(x), low), high)


def scaled_product(x, w: ConstantInput, *, scale):
    return MatMul(x, w) * scale


def product_of_scaled(x, w: ConstantInput, *, scale):
    return MatMul(x * scale, w)


def as_i64(x, dtype):
    return Cast(Cast(x, dst_type=dtype), dst_type=DType.INT64)


def siblings(x, a: ConstantInput, b: ConstantInput, c: ConstantInput):
    return MatMul(x, a), MatMul(x, b), MatMul(x, c)


def product_by_channel(x, w: ConstantInput, s: ConstantInput, b: ConstantInput = None, **others):
    return BatchMatMulV2(x, w, b, **others) * s


def shifted_convolution(x, w: ConstantInput, t: ConstantInput, **others):
    return t - Conv2D(x, w, **others)


def divided_input(x, w: ConstantInput, s: ConstantInput, **others):
    return BatchMatMul(x / s, w, **others)


def scaled_scores(x, w: ConstantInput, keys):
    return BatchMatMul(BatchMatMul(x, w), keys) * 0.25


def instance_norm_of_groups(x, *, epsilon):
    groups = Reshape(Reshape(x, [1, 4, -1]), [1, 2, -1])
    y = InstanceNorm(groups, [1, 1], [0, 0], data_format="NCHW", epsilon=epsilon)[0]
    return Reshape(y, [1, 4, -1]) * [[1], [2], [-1], [3]] + [[0], [1], [2], [3]]


def layer_norm_of_broadcasts(x, *, epsilon):
    dims = shape(x)
    whole = [BroadcastTo(each, dims) for each in ([2.0, -0.5], [1.0, 3.0])]
    return LayerNorm(x, *whole, begin_norm_axis=-1, epsilon=epsilon)[0]


def residual(a, b, gamma, *, epsilon):
    total = a + b
    return RmsNorm(total, gamma, epsilon=epsilon)[0], total


def reshaped_residual(a, b, *, axis):
    rows = Reshape(a + b, [-1, 2])
    return LayerNorm(rows, [2.0, -0.5], [1.0, 3.0], begin_norm_axis=axis, begin_params_axis=-1)[0]


def swish_gate(x, a: ConstantInput, b: ConstantInput):
    return Swish(MatMul(x, a)) * MatMul(x, b)


def gelu_gate(x, w: ConstantInput, b: ConstantInput, *, form):
    return GeluV2(MatMul(x, w), approximate=form) * MatMul(x, b)


def gated_halves(x, activation, gate, axis=-1):
    parts = SplitD(x, split_dim=axis, num_split=2)
    return activation(parts[gate]) * parts[1 - gate]


def swapped_gate(x, w: ConstantInput, b: ConstantInput = None, **others):
    return gated_halves(BatchMatMulV2(x, w, b, **others), Swish, 1)


IMAGE_PADS = [0, 0, 0, 0, 1, 1, 0, 1]
WINDOW = {"ksize": [1, 1, 2, 2], "strides": [1, 1, 1, 1]}

PATTERNS = {
    "fold-constants": with_constants,
    "known-integers": lambda x: shape(x) * 2,
    "constant-reshape-target": lambda x, *, s: Reshape(x, shape(Reshape(x, s))),
    "constant-expand-target": lambda x, y: Expand(x, shape(x + y)),
    "constant-slice-bounds": lambda x: StridedSliceV3(x, [1], cut(shape(x), 0, 1), [0], [1]),
    "constant-slice-size": lambda x: Slice(x, [0, 0], shape(x)),
    "idle-reshape": lambda x, *, s: Reshape(x, s),
    "join-reshapes": lambda x, *, s, t: Reshape(Reshape(x, s), t),
    "reshapes-across-elementwise": lambda x, *, s: Reshape(Relu(Reshape(x, s)), shape(x)),
    "transpose-between-reshapes": lambda x, *, s, p, t: Reshape(Transpose(Reshape(x, s), p), t),
    "product-of-joined-rows": lambda x, w: Reshape(MatMul(Reshape(x, [-1, 2]), w), [2, -1, 2]),
    "reshape-of-idle-transpose": lambda x, *, p, s: Reshape(Transpose(x, p), s),
    "idle-reduction": lambda x, *, axes, keep: ReduceMean(x, axes, keep_dims=keep),
    "idle-transpose": lambda x, *, p: Transpose(x, p),
    "join-transposes": lambda x, *, p, q: Transpose(Transpose(x, p), q),
    "transposes-across-elementwise": lambda x, y, *, p, q: Transpose(Transpose(x, p) + y, q),
    "transpose-into-product": lambda x, y, *, p, adj: BatchMatMul(Transpose(x, p), y, adj_x1=adj),
    "idle-slice": lambda x, *, b, e, a, s: StridedSliceV3(x, b, e, a, s),
    "join-slices": lambda x, *, b, e, s: StridedSliceV3(cut(x, 1, END), b, e, [-1], s),
    "slice-of-concat": lambda x, y: cut(ConcatD(x, y, concat_dim=0), 2, END),
    "slices-into-split": lambda x: (cut(x, 1, END), cut(x, 0, 1)),
    "idle-gather": lambda x, *, axis: GatherV2(x, [0, 1], axis),
    "idle-pad": lambda x, *, p: PadV3(x, p),
    "join-pads": lambda x, *, p, q: PadV3(PadV3(x, p), q),
    "reshape-before-split": lambda x: [Reshape(part, [-1, 2]) for part in halves(x)],
    "transpose-before-split": lambda x, *, p: [Transpose(part, p) for part in halves(x)],
    "drop-empty-concat-operands": lambda x, y: ConcatD(x, cut(y, 0, 0), x, concat_dim=0),
    "join-concats": lambda x, y, *, a: ConcatD(ConcatD(x, y, concat_dim=a), x, concat_dim=0),
    "concat-of-split": lambda x, *, axis: ConcatD(*halves(x), concat_dim=axis),
    "idle-cast": lambda x, *, t: Cast(x, dst_type=t),
    "join-casts": lambda x, *, s, t: Cast(Cast(x, dst_type=s), dst_type=t),
    "idle-expand": lambda x, *, s: Expand(x, s),
    "repeat-by-gather": lambda x: Reshape(Expand(Unsqueeze(x, axes=[1]), [1, 2, 1]), [-1, 2]),
    "expand-into-broadcast": lambda x, y, *, s: Expand(x, s) + y,
    "expand-last": lambda x, y, *, s: Expand(x, s) * y,
    "drop-copy": lambda x: StopGradient(x),
    "fill-known-shape": lambda x: ZerosLike(x),
    "layer-norm-of-ge-parser": layer_norm_of_broadcasts,
    "group-norm": instance_norm_of_groups,
    "instance-norm": lambda x, gamma, beta: standardized(x, [2], 0.1)[0] * gamma + beta,
    "add-norm": [residual, reshaped_residual],
    "gate-of-products": [swish_gate, gelu_gate],
    "gate-of-halves": [
        lambda x, *, axis: gated_halves(x, Swish, 0, axis),
        lambda x, *, axis: gated_halves(x, GeluV2, 0, axis),
        lambda x: gated_halves(x, GeluV2, 1),
    ],
    "gate-of-swapped-halves": swapped_gate,
    "fold-scale-of-scores": scaled_scores,
    "merge-clamps": [clamps, lambda x, *, low, high: ClipByValue(Relu(x), low, high)],
    "take-in-bias": lambda x, w, b: MatMul(x, w) + b,
    "fold-scale-and-shift": [scaled_product, product_by_channel, shifted_convolution],
    "fold-input-scale": [product_of_scaled, divided_input],
    **rotary_forms.PATTERNS,
    "merge-siblings": siblings,
    "respell-for-chip": [
        lambda x: Split(0, ConcatD(x, x, concat_dim=0), num_split=2)[1],
        lambda x: ThresholdedRelu(x, alpha=0.5),
    ],
    "retype-integers": [
        lambda x, y: Mod(as_i64(x, DType.INT32), as_i64(y, DType.UINT8) + 1),
        lambda x: Cumsum(as_i64(x, DType.BOOL), 0),
        lambda c, a, b: SelectV2(*[Cast(x, dst_type=DType.BOOL) for x in (c, a, b)]),
    ],
    "widen-floats": lambda x: MaxPoolV3(Cast(x, dst_type=DType.BF16), **WINDOW),
    "narrow-floats": lambda x: Cast(Cast(x, dst_type=DType.DOUBLE) ** 3, dst_type=DType.FLOAT),
    "chain-average-pools": lambda x: AvgPoolV2(
        Tile(x, [1, 1, 20, 24]), ksize=[1, 1, 20, 24], strides=[1, 1, 10, 12]
    ),
    "pad-into-convolution": lambda x, w, **how: Conv2D(PadV3(x, IMAGE_PADS), w, **how),
    "pad-into-max-pool": lambda x: MaxPoolV3(PadV3(x, IMAGE_PADS, -math.inf), **WINDOW),
    "pad-into-average-pool": lambda x: AvgPoolV2(PadV3(x, IMAGE_PADS), **WINDOW),
}


def patterns_for(name):
    """Rules with these patterns, or one None if the built-in rule has its own."""
    given = PATTERNS.get(name)
    return [each and _as_rule(each) for each in (given if isinstance(given, list) else [given])]


def _as_rule(pattern):
    return rule(wraps(pattern)(lambda *args, **values: (pattern(*args, **values), None)))
