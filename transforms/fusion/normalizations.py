"""Fuse normalizations, from the helpers that their definitions are made of."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...dialects import ops
from ...dialects.definitions import Dim, Expr, Ints, constant
from ...dialects.definitions.facts import static
from ...dialects.dtypes import SHORT_FLOATS, DType
from ...dialects.ops.channels import all_but, layout_channel_axis
from ...dialects.ops.normalizations import root_mean_square, standardized, unit_length
from ...dialects.ops.reductions import reduced_axes
from ...dialects.ops.shapes import reshaped
from ..rules import ConstantInput, Rule, RulePass, require, rule, value_of
from ..rules.rule import Steps
from .element_types import if_ge_supports

_Pattern = Callable[[Expr, Expr, Expr, Ints, float], Expr]
"""From x, gamma, beta, the axes and epsilon."""


def _first_axis(x: Expr, axes: Ints) -> int:
    chosen = reduced_axes(x.rank, axes, noop_with_empty_axes=True)
    first = x.rank - len(chosen)
    require(chosen and chosen[0] == first, "it does not normalize over the last axes")
    return first


def _for_each_element(parameter: Expr, x: Expr, first_axis: int) -> Expr:
    dims = x.dims[first_axis:]
    fits = parameter.dims == (1,) * (parameter.rank - len(dims)) + dims
    require(fits, "its parameters are not shaped like the normalized axes")
    return reshaped(parameter, dims)


def _layer_norm(x: Expr, gamma: Expr, beta: Expr, axes: Ints, epsilon: float) -> Expr:
    first = _first_axis(x, axes)
    parameters = [_for_each_element(each, x, first) for each in (gamma, beta)]
    where = {"begin_norm_axis": first, "begin_params_axis": first}
    return if_ge_supports(ops.LayerNorm(x, *parameters, **where, epsilon=epsilon)[0])


@rule
def layer_norm(x: Expr, gamma: Expr, beta: Expr, *, axes: Ints, epsilon: float) -> Steps:
    """RmsNorm(x - ReduceMean(x), gamma) + beta  =>  LayerNorm(x, gamma, beta)

    Its definition holds an RmsNorm of the centred input, which is fused first.
    """
    centered = x - ops.ReduceMean(x, axes, keep_dims=True)
    yield ops.RmsNorm(centered, gamma, epsilon=epsilon)[0] + beta
    require(x.rank - _first_axis(x, axes) == gamma.rank, "its two means are over other axes")
    return _layer_norm(x, gamma, beta, axes, epsilon)


@rule
def layer_norm_of_ge_parser(
    x: Expr, gamma: Expr, beta: Expr, shape: Expr, *, axis: int, params_axis: int, epsilon: float
) -> Steps:
    """LayerNorm(x, BroadcastTo(gamma), BroadcastTo(beta))  =>  LayerNorm(x, gamma, beta)

    GE's ONNX parser broadcasts the parameters to the shape of the input.
    """
    whole = [ops.BroadcastTo(each, shape) for each in (gamma, beta)]
    where = {"begin_norm_axis": axis, "begin_params_axis": params_axis}
    yield ops.LayerNorm(x, *whole, **where, epsilon=epsilon)[0]
    return _layer_norm(x, gamma, beta, range(x.axis(axis), x.rank), epsilon)


def _instance_channel_axis(x: Expr, axes: Ints) -> int | None:
    """That of the channels, if the axes are all but it and the samples'."""
    if not 3 <= x.rank <= 5:
        return None
    channel, chosen = layout_channel_axis(x), reduced_axes(x.rank, axes, noop_with_empty_axes=True)
    return channel if list(chosen) == all_but(channel, x)[1:] else None


def _is_by_channel(parameter: Expr, x: Expr, channel: int) -> bool:
    dims = tuple([dim if axis == channel else 1 for axis, dim in enumerate(x.dims)])
    return (1,) * (x.rank - parameter.rank) + parameter.dims == dims


def _instance_norm(x: Expr, gamma: Expr, beta: Expr, channel: int, epsilon: float) -> Expr:
    space = "DHW" if x.rank == 5 else "HW"
    how = {"data_format": f"NC{space}" if channel == 1 else f"N{space}C", "epsilon": epsilon}
    parameters = [reshaped(each, [x.dims[channel]]) for each in (gamma, beta)]
    return if_ge_supports(ops.InstanceNorm(x, *parameters, **how)[0])


def _instance_or_layer_norm(x: Expr, gamma: Expr, beta: Expr, axes: Ints, epsilon: float) -> Expr:
    """They are spelled alike, but for the axes of their parameters."""
    channel = _instance_channel_axis(x, axes)
    if channel is not None and all(_is_by_channel(each, x, channel) for each in (gamma, beta)):
        return _instance_norm(x, gamma, beta, channel, epsilon)
    return _layer_norm(x, gamma, beta, axes, epsilon)


def _fusing(name: str, before: str, pattern: _Pattern, regroups: bool) -> Rule:
    def fuse(x: Expr, gamma: Expr, beta: Expr, *, axes: Ints, epsilon: float) -> Steps:
        yield pattern(x, gamma, beta, axes, epsilon)
        return _instance_or_layer_norm(x, gamma, beta, axes, epsilon)

    fuse.__name__, fuse.__doc__ = name, f"{before}  =>  LayerNorm or InstanceNorm"
    return rule(regroups=regroups)(fuse)


def _by_moments(x: Expr, gamma: Expr, axes: Ints, epsilon: float) -> tuple[Expr, Expr]:
    """The mean and the factor, as `tf.nn.moments` leads to them."""
    mean = ops.ReduceMean(x, axes, keep_dims=True)
    variance = ops.ReduceMean(ops.SquaredDifference(x, mean), axes, keep_dims=True)
    return mean, ops.Rsqrt(variance + epsilon) * gamma


def _as_defined(x: Expr, gamma: Expr, beta: Expr, axes: Ints, epsilon: float) -> Expr:
    return standardized(x, axes, epsilon)[0] * gamma + beta


def _as_keras(x: Expr, gamma: Expr, beta: Expr, axes: Ints, epsilon: float) -> Expr:
    mean, factor = _by_moments(x, gamma, axes, epsilon)
    return (x - mean) * factor + beta


def _as_newer_keras(x: Expr, gamma: Expr, beta: Expr, axes: Ints, epsilon: float) -> Expr:
    """It takes from the variance what rounding has left of the mean."""
    centered = x - ops.ReduceMean(x, axes, keep_dims=True)
    squares, rest = (ops.ReduceMean(y, axes, keep_dims=True) for y in (centered**2, centered))
    return centered * ops.Rsqrt(ops.Maximum(squares - rest**2, 0) + epsilon) * gamma + beta


def _as_tensorflow(x: Expr, gamma: Expr, beta: Expr, axes: Ints, epsilon: float) -> Expr:
    """That of `tf.nn.batch_normalization`."""
    mean, factor = _by_moments(x, gamma, axes, epsilon)
    return x * factor + (beta - mean * factor)


def _as_older_keras(x: Expr, gamma: Expr, beta: Expr, axes: Ints, epsilon: float) -> Expr:
    mean, factor = _by_moments(x, gamma, axes, epsilon)
    return x * factor + (-mean * factor + beta)


_LAYER_NORMS = (
    layer_norm,
    layer_norm_of_ge_parser,
    _fusing("instance_norm", "(x - mean) / deviation * gamma + beta", _as_defined, regroups=True),
    _fusing("layer_norm_of_keras", "(x - mean) * factor + beta", _as_keras, regroups=True),
    _fusing(
        "layer_norm_of_newer_keras",
        "(x - mean) * corrected factor + beta",
        _as_newer_keras,
        regroups=True,
    ),
    # Their factor is used twice, and so is no part of a larger product.
    _fusing(
        "layer_norm_of_tensorflow",
        "x * factor + (beta - mean * factor)",
        _as_tensorflow,
        regroups=False,
    ),
    _fusing(
        "layer_norm_of_older_keras",
        "x * factor + (-mean * factor + beta)",
        _as_older_keras,
        regroups=False,
    ),
)


def _rms_norm(x: Expr, gamma: Expr, axes: Ints, epsilon: float) -> Expr:
    gamma = _for_each_element(gamma, x, _first_axis(x, axes))
    return if_ge_supports(ops.RmsNorm(x, gamma, epsilon=epsilon)[0])


@rule(regroups=True)
def rms_norm(x: Expr, gamma: Expr, *, axes: Ints, epsilon: float) -> Steps:
    """x / Sqrt(ReduceMean(x ** 2) + epsilon) * gamma  =>  RmsNorm(x, gamma)"""
    yield x / root_mean_square(x, axes, epsilon) * gamma
    return _rms_norm(x, gamma, axes, epsilon)


@rule(regroups=True)
def widened_rms_norm(x: Expr, gamma: Expr, *, axes: Ints, epsilon: float, short: DType) -> Steps:
    """Cast(y / rms(y), f16) * gamma  =>  RmsNorm(x, gamma), where y = Cast(x: f16, f32)

    Models in short floats spell out that it computes in f32.
    """
    wide = ops.Cast(x, dst_type=DType.FLOAT)
    yield ops.Cast(wide / root_mean_square(wide, axes, epsilon), dst_type=short) * gamma
    require(x.dtype is short and short in SHORT_FLOATS, "it changes the element type")
    return _rms_norm(x, gamma, axes, epsilon)


@rule(regroups=True)
def l2_normalize(x: Expr, *, axes: Ints, epsilon: float) -> Steps:
    """x / Sqrt(Maximum(ReduceSum(x ** 2), epsilon))  =>  L2Normalize(x)"""
    yield unit_length(x, axes, epsilon)
    return if_ge_supports(ops.L2Normalize(x, axis=axes, eps=epsilon))


@rule
def group_norm(
    x: Expr,
    grouped: Expr,
    ones: ConstantInput,
    zeros: ConstantInput,
    shape: Expr,
    gamma: Expr,
    beta: Expr,
    *,
    epsilon: float,
    allows_zero: int,
    allows_zero_back: int,
) -> Steps:
    """Reshape(InstanceNorm(Reshape(x))) * gamma + beta  =>  GroupNorm(x, gamma, beta)

    PyTorch exports it as an InstanceNorm, to which each group is a channel.
    """
    groups = ops.Reshape(x, grouped, allowzero=allows_zero)
    y = ops.InstanceNorm(groups, ones, zeros, data_format="NCHW", epsilon=epsilon)[0]
    yield ops.Reshape(y, shape, allowzero=allows_zero_back) * gamma + beta
    require((value_of(ones) == 1).all() and not value_of(zeros).any(), "it scales the groups")
    require(x.rank > 1 and groups.dims[0] == x.dims[0], "its groups mix the samples")
    by_channel = (x.dims[1], *[1] * (x.rank - 2))
    for each in (gamma, beta):
        require(each.dims in (by_channel, (1, *by_channel)), "its parameters are not by channel")
    gamma, beta = (reshaped(each, [x.dims[1]]) for each in (gamma, beta))
    how = {"num_groups": groups.dims[1], "data_format": "NCHW", "eps": epsilon}
    require(isinstance(how["num_groups"], int), "the number of groups is unknown")
    return if_ge_supports(ops.GroupNorm(x, gamma, beta, **how)[0])


@dataclass(frozen=True)
class FuseNormalizations(RulePass):
    """Make one node of a LayerNorm, RmsNorm, InstanceNorm, GroupNorm or L2Normalize.

        x * Rsqrt(ReduceMean(x ** 2) + epsilon) * gamma    =>    RmsNorm(x, gamma)

    It knows the forms of PyTorch, Keras and TensorFlow. GE's LayerNorm and RmsNorm need the last
    axes, and its GroupNorm needs the channels first. Any other stays spelled out.
    In the rules, `factor` is `Rsqrt(variance + epsilon) * gamma`.
    """

    name = "fuse-normalizations"
    rules = (*_LAYER_NORMS, rms_norm, widened_rms_norm, l2_normalize, group_norm)


def _filled(number: int, x: Expr, dims: Sequence[Dim]) -> Expr:
    return ops.BroadcastTo(constant(number, x.dtype), list(static(dims)))


@rule
def bare_layer_norm(x: Expr, gamma: Expr, *, axes: Ints, epsilon: float) -> Steps:
    """RmsNorm(x - ReduceMean(x), gamma)  =>  LayerNorm(x, gamma, 0)"""
    yield ops.RmsNorm(x - ops.ReduceMean(x, axes, keep_dims=True), gamma, epsilon=epsilon)[0]
    require(x.rank - _first_axis(x, axes) == gamma.rank, "its two means are over other axes")
    return _layer_norm(x, gamma, _filled(0, x, gamma.dims), axes, epsilon)


@rule(regroups=True)
def bare_instance_norm(x: Expr, *, axes: Ints, epsilon: float) -> Steps:
    """(x - mean) / deviation  =>  InstanceNorm(x, 1, 0)"""
    yield standardized(x, axes, epsilon)[0]
    channel = _instance_channel_axis(x, axes)
    is_over_rows = x.rank == 3 and channel == 1 and isinstance(x.dims[-1], int)
    if channel is None or is_over_rows:  # A LayerNorm can take in the weights that may follow.
        return None
    ones, zeros = (_filled(number, x, [x.dims[channel]]) for number in (1, 0))
    return _instance_norm(x, ones, zeros, channel, epsilon)


@rule(regroups=True)
def bare_rms_norm(x: Expr, *, axes: Ints, epsilon: float) -> Steps:
    """x / Sqrt(ReduceMean(x ** 2) + epsilon)  =>  RmsNorm(x, 1)"""
    yield x / root_mean_square(x, axes, epsilon)
    return _rms_norm(x, _filled(1, x, x.dims[_first_axis(x, axes) :]), axes, epsilon)


@dataclass(frozen=True)
class FuseBareNormalizations(RulePass):
    """Fuse the normalizations that lack `gamma` or `beta`, which become ones and zeros.

        x * Rsqrt(ReduceMean(x ** 2) + epsilon)    =>    RmsNorm(x, ones)

    Each is a part of a whole normalization, so run `fuse-normalizations` first.
    """

    name = "fuse-bare-normalizations"
    rules = (bare_layer_norm, bare_instance_norm, bare_rms_norm)
