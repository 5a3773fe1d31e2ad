"""Batch normalization: whole, for inference, and in the steps that GE splits training into."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from ..definitions import Expr, Misfit, Trait, composite, constant, expect
from ..definitions.dims import differ
from ..definitions.facts import same_shape, size_of
from ..dtypes import DType
from .arithmetic import Maximum
from .channels import DataFormat, all_but, channel_axis, layout_channel_axis, per_channel
from .elementwise import cast
from .functions import Rsqrt, Sqrt
from .logic import Equal, SelectV2
from .normalizations import scaled_by_channel, standardized, widened
from .reductions import ReduceSum
from .shapes import reshaped


def _normalized(x: Expr, mean: Expr, variance: Expr, axis: int, epsilon: float) -> Expr:
    deviation = Sqrt(widened(variance) + epsilon)
    return (widened(x) - per_channel(widened(mean), x, axis)) / per_channel(deviation, x, axis)


def _count(x: Expr, axis: int, like: Expr) -> Expr:
    """How many elements each channel has."""
    count = size_of(x.dims[other] for other in all_but(axis, x))
    if isinstance(count, int):
        return constant(count, like.dtype)
    return cast(constant(count, DType.INT64), like.dtype)


def _unbiased(variance: Expr, x: Expr, axis: int) -> Expr:
    count = _count(x, axis, variance)
    return variance * (count / Maximum(count - 1, 1))


@composite(
    Trait.AFFINE,
    outputs="y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3",
    notes="onnx",
    idle={"exponential_avg_factor": [1]},
)
def BatchNorm(
    x: Expr,
    scale: Expr,
    offset: Expr,
    mean: Expr | None = None,
    variance: Expr | None = None,
    *,
    epsilon: float = 1e-4,
    data_format: DataFormat = "NHWC",
    is_training: bool = True,
) -> Sequence[Expr]:
    """Training goes by the batch's own statistics, and gives its unbiased variance.

    The reserves are the mean and the variance that were used, and a zero.
    """
    axis = channel_axis(x, data_format)
    if is_training:
        y, *moments = standardized(widened(x), all_but(axis, x), epsilon)
        mean, variance = (reshaped(moment, scale.dims) for moment in moments)
        reported = _unbiased(variance, x, axis)
    elif mean is None or variance is None:
        raise Misfit("it needs mean and variance, unless is_training is true")
    else:
        y, reported = _normalized(x, mean, variance, axis, epsilon), variance
    y = cast(scaled_by_channel(y, scale, offset, axis), x.dtype)
    return y, mean, reported, mean, variance, constant([0], mean.dtype)


@composite(Trait.AFFINE, outputs="y batch_mean batch_variance reserve_space_1 reserve_space_2")
def BatchNorm3D(
    x: Expr,
    scale: Expr,
    offset: Expr,
    mean: Expr | None = None,
    variance: Expr | None = None,
    *,
    epsilon: float = 1e-4,
    data_format: Literal["NCDHW", "NDHWC"] = "NCDHW",
    is_training: bool = True,
) -> Sequence[Expr]:
    *results, _ = BatchNorm(
        x,
        scale,
        offset,
        mean,
        variance,
        epsilon=epsilon,
        data_format=data_format,
        is_training=is_training,
    )
    return results


@composite(Trait.AFFINE)
def BNInfer(
    x: Expr, scale: Expr, offset: Expr, mean: Expr, variance: Expr, *, epsilon: float
) -> Expr:
    """The layout of `x` says where its channels are."""
    axis = layout_channel_axis(x)
    y = _normalized(x, mean, variance, axis, epsilon)
    return cast(scaled_by_channel(y, scale, offset, axis), x.dtype)


@composite(Trait.AFFINE, notes="moving_average_fraction")
def BNInference(
    x: Expr,
    mean: Expr,
    variance: Expr,
    momentum: Expr,
    scale: Expr | None = None,
    offset: Expr | None = None,
    *,
    epsilon: float = 1e-5,
    use_global_stats: Literal[True] = True,
    mode: int = 1,
) -> Expr:
    """Caffe's BatchNorm, whose statistics are stored times `momentum`. GE does not read `mode`."""
    expect(not differ(momentum.size, 1), f"momentum is one number, not {momentum.size}")
    weight = reshaped(widened(momentum), [])
    factor = SelectV2(Equal(weight, 0), 0, 1 / weight)
    spread = Rsqrt(widened(variance) * factor + epsilon)
    return BNInferenceD(x, -(widened(mean) * factor), spread, scale, offset)


@composite(Trait.AFFINE)
def BNInferenceD(
    x: Expr,
    mean: Expr,
    variance: Expr,
    scale: Expr | None = None,
    b: Expr | None = None,
    *,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    use_global_stats: Literal[True] = True,
    mode: int = 1,
) -> Expr:
    """`(x + mean) * variance * scale + b`.

    GE's compiler has worked the attributes into the inputs: `mean` is negated, and `variance` is
    the reciprocal of the standard deviation.
    """
    expect(b is None or scale is not None, "it takes b only with scale")
    axis = layout_channel_axis(x)
    y = (widened(x) + per_channel(widened(mean), x, axis)) * per_channel(widened(variance), x, axis)
    y = y if scale is None else y * per_channel(widened(scale), x, axis)
    return cast(y if b is None else y + per_channel(widened(b), x, axis), x.dtype)


@composite(outputs="sum square_sum")
def BNTrainingReduce(x: Expr) -> Sequence[Expr]:
    wide, axes = widened(x), all_but(layout_channel_axis(x), x)
    return ReduceSum(wide, axes), ReduceSum(wide**2, axes)


@composite(outputs="y batch_mean batch_variance")
def BNTrainingUpdateV2(
    x: Expr, sum: Expr, square_sum: Expr, scale: Expr, offset: Expr, *, epsilon: float
) -> Sequence[Expr]:
    count = _count(x, layout_channel_axis(x), sum)
    mean = sum / count
    variance = square_sum / count - mean**2
    return BNInfer(x, scale, offset, mean, variance, epsilon=epsilon), mean, variance


@composite(outputs="y batch_mean batch_variance reserve_1 reserve_2")
def BNTrainingUpdateV3(
    x: Expr, sum: Expr, square_sum: Expr, scale: Expr, offset: Expr, *, epsilon: float
) -> Sequence[Expr]:
    """`batch_variance` is unbiased, and `reserve_2` is not."""
    y, mean, variance = BNTrainingUpdateV2(x, sum, square_sum, scale, offset, epsilon=epsilon)
    return y, mean, _unbiased(variance, x, layout_channel_axis(x)), mean, variance


class _Saved:
    """What the forward step leaves for the gradients."""

    def __init__(self, x: Expr, mean: Expr, variance: Expr, axis: int, epsilon: float) -> None:
        self.x, self.axis = x, axis
        self.normalized = _normalized(x, mean, variance, axis, epsilon)
        self.rstd = Rsqrt(widened(variance) + epsilon)

    def parameter_gradients(self, dy: Expr) -> tuple[Expr, Expr]:
        """Of the scale and the offset."""
        same_shape(dy, self.x)
        dy, axes = widened(dy), all_but(self.axis, self.x)
        return ReduceSum(dy * self.normalized, axes), ReduceSum(dy, axes)

    def input_gradient(self, dy: Expr, scale: Expr, sums: tuple[Expr, Expr] | None) -> Expr:
        """Where the statistics depend on `x`, it takes the parameters' gradients."""
        x, axis, dy = self.x, self.axis, widened(dy)
        if sums is not None:
            dy = dy - scaled_by_channel(self.normalized, *sums, axis) / _count(x, axis, dy)
        return cast(dy * per_channel(widened(scale) * self.rstd, x, axis), x.dtype)


@composite(
    outputs="x_backprop scale_backprop offset_backprop reserve_space_4 reserve_space_5",
    idle={"output_mask": [(True, True, True)]},
)
def BatchNormGrad(
    y_backprop: Expr,
    x: Expr,
    scale: Expr,
    reserve_space_1: Expr,
    reserve_space_2: Expr,
    reserve_space_3: Expr | None = None,
    *,
    epsilon: float = 1e-4,
    data_format: DataFormat = "NHWC",
    is_training: bool = True,
) -> Sequence[Expr]:
    """Takes the reserves of BatchNorm. Its own are empty."""
    saved = _Saved(x, reserve_space_1, reserve_space_2, channel_axis(x, data_format), epsilon)
    sums = saved.parameter_gradients(y_backprop)
    empty = constant([], sums[0].dtype)
    return (
        saved.input_gradient(y_backprop, scale, sums if is_training else None),
        *sums,
        empty,
        empty,
    )


@composite(outputs="diff_scale diff_offset")
def BNTrainingUpdateGrad(
    grads: Expr, x: Expr, batch_mean: Expr, batch_variance: Expr, *, epsilon: float = 1e-4
) -> Sequence[Expr]:
    saved = _Saved(x, batch_mean, batch_variance, layout_channel_axis(x), epsilon)
    return saved.parameter_gradients(grads)


@composite
def BNTrainingReduceGrad(
    grads: Expr,
    x: Expr,
    diff_scale: Expr,
    diff_offset: Expr,
    scale: Expr,
    batch_mean: Expr,
    batch_variance: Expr,
    *,
    epsilon: float = 1e-4,
) -> Expr:
    saved = _Saved(x, batch_mean, batch_variance, layout_channel_axis(x), epsilon)
    return saved.input_gradient(grads, scale, (diff_scale, diff_offset))
