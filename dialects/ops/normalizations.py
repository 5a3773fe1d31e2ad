"""Ops that normalize by the statistics of their input. Short floats are computed in f32."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

from ..definitions import Expr, Integers, Ints, composite, expect
from ..definitions.dims import differ
from ..definitions.facts import expect_dtype, same_shape, size_of, static
from ..dtypes import ALL_FLOATS, F16_AND_F32, SHORT_FLOATS, UP_TO_F32, DType
from .arithmetic import Abs, Maximum
from .channels import DataFormat, channel_axis, layout_channel_axis, per_channel
from .elementwise import cast
from .functions import Rsqrt, Sqrt
from .logic import NotEqual
from .reductions import ReduceMax, ReduceMean, ReduceMin, ReduceSum, reduced_axes
from .shapes import reshaped


def widened(x: Expr) -> Expr:
    """Floats with room for sums of squares."""
    expect_dtype(x, ALL_FLOATS, "floats")
    return cast(x, DType.FLOAT) if x.dtype in SHORT_FLOATS else x


def standardized(x: Expr, axes: Ints, epsilon: float) -> tuple[Expr, Expr, Expr]:
    """`x` with a mean of 0 and a variance of 1, and its own two, which keep all dims."""
    mean = ReduceMean(x, axes, keep_dims=True)
    centered = x - mean
    variance = ReduceMean(centered**2, axes, keep_dims=True)
    return centered / Sqrt(variance + epsilon), mean, variance


def root_mean_square(x: Expr, axes: Ints, epsilon: float) -> Expr:
    return Sqrt(ReduceMean(x**2, axes, keep_dims=True) + epsilon)


def unit_length(x: Expr, axes: Ints, epsilon: float) -> Expr:
    return x / Sqrt(Maximum(ReduceSum(x**2, axes, keep_dims=True), epsilon))


def scaled_by_channel(x: Expr, scale: Expr, offset: Expr, axis: int) -> Expr:
    return x * per_channel(widened(scale), x, axis) + per_channel(widened(offset), x, axis)


def _layer_parameter(parameter: Expr, x: Expr, first_axis: int) -> Expr:
    """It has the dims from the axis on, or else all axes, with a 1 where it repeats."""
    if parameter.rank == x.rank:
        pairs = zip(parameter.dims, x.dims, strict=True)
        fits = not any(differ(own, 1) and differ(own, dim) for own, dim in pairs)
        expect(fits, f"{list(parameter.dims)} does not broadcast to {list(x.dims)}")
    else:
        same_shape(parameter, x.with_shape(x.dims[x.axis(first_axis) :]))
    return widened(parameter)


def _layer_norm(
    x: Expr, gamma: Expr | None, beta: Expr | None, axis: int, parameter_axis: int, epsilon: float
) -> tuple[Expr, Expr, Expr]:
    y, mean, variance = standardized(widened(x), range(x.axis(axis), x.rank), epsilon)
    if gamma is not None:
        y = y * _layer_parameter(gamma, x, parameter_axis)
    if beta is not None:
        y = y + _layer_parameter(beta, x, parameter_axis)
    return cast(y, x.dtype), mean, variance


@composite(outputs="y mean variance", element_types=UP_TO_F32)
def LayerNorm(
    x: Expr,
    gamma: Expr,
    beta: Expr,
    *,
    begin_norm_axis: int = 0,
    begin_params_axis: int = 0,
    epsilon: float = 1e-7,
) -> Sequence[Expr]:
    """Over the axes from `begin_norm_axis` on."""
    y, mean, variance = _layer_norm(x, gamma, beta, begin_norm_axis, begin_params_axis, epsilon)
    return y, cast(mean, gamma.dtype), cast(variance, gamma.dtype)


@composite(outputs="y mean rstd")
def LayerNormV3(
    x: Expr,
    gamma: Expr,
    beta: Expr,
    *,
    begin_norm_axis: int = 0,
    begin_params_axis: int = 0,
    epsilon: float = 1e-5,
) -> Sequence[Expr]:
    """Gives the reciprocal of the standard deviation in place of the variance."""
    y, mean, variance = _layer_norm(x, gamma, beta, begin_norm_axis, begin_params_axis, epsilon)
    return y, cast(mean, gamma.dtype), cast(Rsqrt(variance + epsilon), gamma.dtype)


@composite(outputs="y mean rstd")
def LayerNormV4(
    x: Expr,
    normalized_shape: Integers,
    gamma: Expr | None = None,
    beta: Expr | None = None,
    *,
    epsilon: float = 1e-5,
) -> Sequence[Expr]:
    """Over the last axes, whose dims are `normalized_shape`."""
    (count,) = static([normalized_shape.size])
    expect(count > 0, "normalized_shape must not be empty")
    same_shape(x.with_shape(x.dims[x.axis(-count) :]), x.with_shape(normalized_shape.values()))
    y, mean, variance = _layer_norm(x, gamma, beta, -count, -count, epsilon)
    return y, mean, Rsqrt(variance + epsilon)


@composite(outputs="y mean rstd x", element_types=UP_TO_F32)
def AddLayerNorm(
    x1: Expr,
    x2: Expr,
    gamma: Expr,
    beta: Expr,
    bias: Expr | None = None,
    *,
    epsilon: float = 1e-5,
    additional_output: bool = False,
) -> Sequence[Expr]:
    """Over the last axes, as many as `gamma` has. A chip gives the sum with `additional_output`."""
    same_shape(x1, x2)
    expect(0 < gamma.rank <= x1.rank, f"gamma must have 1 to {x1.rank} dims, not {gamma.rank}")
    if bias is not None:
        fits = not (differ(bias.size, gamma.size) and differ(bias.size, x1.size))
        expect(fits, "bias must be as large as gamma or as x1")
    total, axis = x1 + x2 if bias is None else x1 + x2 + bias, -gamma.rank
    how = {"begin_norm_axis": axis, "begin_params_axis": axis, "epsilon": epsilon}
    _, mean, variance = standardized(widened(total), range(axis, 0), epsilon)
    return LayerNorm(total, gamma, beta, **how)[0], mean, Rsqrt(variance + epsilon), total


@composite(outputs="y rstd", element_types=UP_TO_F32)
def RmsNorm(x: Expr, gamma: Expr, *, epsilon: float = 1e-6) -> Sequence[Expr]:
    """Over the last axes, as many as `gamma` has."""
    expect(0 < gamma.rank <= x.rank, f"gamma must have 1 to {x.rank} dims, not {gamma.rank}")
    wide, first = widened(x), x.rank - gamma.rank
    root = root_mean_square(wide, range(first, x.rank), epsilon)
    return cast(wide / root * _layer_parameter(gamma, x, first), x.dtype), 1 / root


@composite(outputs="y rstd x", element_types=UP_TO_F32)
def AddRmsNorm(x1: Expr, x2: Expr, gamma: Expr, *, epsilon: float = 1e-6) -> Sequence[Expr]:
    same_shape(x1, x2)
    total = x1 + x2
    return *RmsNorm(total, gamma, epsilon=epsilon), total


@composite(outputs="y mean variance")
def InstanceNorm(
    x: Expr, gamma: Expr, beta: Expr, *, data_format: DataFormat = "NDHWC", epsilon: float = 1e-6
) -> Sequence[Expr]:
    """Each channel of each sample on its own."""
    expect(x.rank > 2, f"x must have at least 3 dims, not {x.rank}")
    channel = channel_axis(x, data_format)
    expect(layout_channel_axis(x) == channel, f"x is {x.layout}, but data_format is {data_format}")
    axes = [axis for axis in range(1, x.rank) if axis != channel]
    y, mean, variance = standardized(widened(x), axes, epsilon)
    y = scaled_by_channel(y, gamma, beta, channel)
    return cast(y, x.dtype), cast(mean, gamma.dtype), cast(variance, gamma.dtype)


@composite(outputs="y mean variance", element_types=F16_AND_F32)
def GroupNorm(
    x: Expr,
    gamma: Expr,
    beta: Expr,
    *,
    num_groups: int,
    data_format: Literal["NHWC", "NCHW", "ND"] = "NHWC",
    eps: float = 1e-4,
    is_training: bool = True,
) -> Sequence[Expr]:
    """The channels are axis 1. GE reserves `data_format` and `is_training`, and reads neither."""
    expect(x.rank > 1 and layout_channel_axis(x) == 1, "the channels of x must be its axis 1")
    batch, channels, *space = x.dims
    is_even = num_groups > 0 and not differ(channels % num_groups, 0)
    expect(is_even, f"{channels} channels do not make {num_groups} groups")
    groups = reshaped(widened(x), [batch, num_groups, channels // num_groups * size_of(space)])
    y, *moments = standardized(groups, [2], eps)
    y = scaled_by_channel(reshaped(y, x.dims), gamma, beta, 1)
    return [cast(each, x.dtype) for each in (y, *[reshaped(m, groups.dims[:2]) for m in moments])]


@composite(element_types=F16_AND_F32)
def L2Normalize(x: Expr, *, axis: Ints = (), eps: float = 1e-4) -> Expr:
    """`eps` is the least sum of squares."""
    expect(axis, "it needs an axis")
    return cast(unit_length(widened(x), axis, eps), x.dtype)


@composite
def LpNormV2(
    x: Expr, *, p: float = 2.0, axes: Ints = (), keepdim: bool = False, epsilon: float = 1e-12
) -> Expr:
    """The norm itself, and at least `epsilon`. No axes mean all."""
    wide, axes = widened(x), reduced_axes(x.rank, axes, noop_with_empty_axes=False)
    if math.isinf(p):
        norm = (ReduceMax if p > 0 else ReduceMin)(Abs(wide), axes, keep_dims=keepdim)
    elif p in (0, 1):
        terms = Abs(wide) if p else cast(NotEqual(wide, 0), wide.dtype)
        norm = ReduceSum(terms, axes, keep_dims=keepdim)
    else:
        norm = ReduceSum(Abs(wide) ** p, axes, keep_dims=keepdim) ** (1 / p)
    if epsilon and x.dtype is DType.FLOAT16:
        epsilon = max(epsilon, 1e-7)  # The device kernel keeps it from rounding to 0.
    return cast(Maximum(norm, epsilon) if epsilon else norm, x.dtype)


@composite
def LpNorm(
    x: Expr, *, p: int = 2, axes: Ints = (), keepdim: bool = False, epsilon: float = 1e-12
) -> Expr:
    """The limits of i32 stand for an infinite `p`."""
    order = math.copysign(math.inf, p) if abs(p) >= 2**31 - 1 else p
    return LpNormV2(x, p=order, axes=axes, keepdim=keepdim, epsilon=epsilon)
