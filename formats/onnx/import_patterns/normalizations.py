"""Normalizations. A form that GE's op lacks is spelled out, with the mean taken off first."""

from collections.abc import Sequence

from ....dialects import ops
from ....dialects.definitions import Expr, Ints, expect
from ....dialects.definitions.dims import differ
from ....dialects.definitions.facts import unknown_dims
from ....dialects.dtypes import DType
from ....dialects.ir.attributes import DenseAttr
from ....dialects.ops.elementwise import cast
from ....dialects.ops.normalizations import root_mean_square, standardized, widened
from .elementwise import element_type
from .registry import ImportContext, imports
from .shapes import shape_of


@imports("BatchNormalization", since=7)
def _batch_norm(
    context: ImportContext,
    x: Expr,
    scale: Expr,
    offset: Expr,
    mean: Expr,
    variance: Expr,
    *,
    epsilon: float,
    momentum: float,
) -> Expr:
    expect(len(context.outputs) == 1, "it trains")
    how = {"epsilon": epsilon, "data_format": "NCHW", "is_training": False}
    return ops.BatchNorm(x, scale, offset, mean, variance, **how)[0]


def zeros_like(x: Expr) -> Expr | DenseAttr:
    size = x.type.byte_size
    return ops.ZerosLike(x) if size is None else DenseAttr.of(x.type, bytes(size))


def _last_axes(x: Expr, axis: int) -> Ints:
    """From `axis` on, counted from the end."""
    return range(axis if x.shape is None and axis < 0 else x.axis(axis) - x.rank, 0)


def _spans(parameter: Expr, x: Expr, axis: int) -> bool:
    """Whether it has the dims of `x` from `axis` on. ONNX would broadcast a 1."""
    axes = _last_axes(x, axis)
    return parameter.rank == len(axes) and all(
        differ(own, 1) or (x.shape is not None and own == x.dims[at])
        for own, at in zip(parameter.dims, axes, strict=True)
    )


def _as_rows(x: Expr, axis: int) -> tuple[Expr, Ints]:
    """With the axes to normalize. Where those cannot be counted, they become one."""
    if x.shape is not None:
        return widened(x), _last_axes(x, axis)
    rows = ops.Flatten(widened(x), axis=axis)
    rows.shape = unknown_dims(2)
    return rows, [-1]


def _shaped_like(y: Expr, x: Expr) -> Expr:
    return ops.Reshape(y, shape_of(x), allowzero=1)


@imports("LayerNormalization")
def _layer_norm(
    context: ImportContext,
    x: Expr,
    scale: Expr,
    offset: Expr | None = None,
    *,
    axis: int,
    epsilon: float,
    stash_type: int,
) -> Sequence[Expr]:
    operands = x, scale, zeros_like(scale) if offset is None else offset
    expect(_spans(scale, x, axis), "GE's op does not broadcast its scale")
    expect(offset is None or _spans(offset, x, axis), "GE's op does not broadcast its offset")
    how = {"begin_norm_axis": axis, "begin_params_axis": axis, "epsilon": epsilon}
    if not (context.uses(1) or context.uses(2)):
        return ops.LayerNorm(*operands, **how)
    expect(x.dtype is element_type(stash_type), "its statistics are of another type")
    return ops.LayerNormV3(*operands, **how)


@imports("LayerNormalization")
def _spelled_layer_norm(
    context: ImportContext,
    x: Expr,
    scale: Expr,
    offset: Expr | None = None,
    *,
    axis: int,
    epsilon: float,
    stash_type: int,
) -> Sequence[Expr]:
    rows, axes = _as_rows(x, axis)
    y, mean, variance = standardized(rows, axes, epsilon)
    y = (y if x.shape else _shaped_like(y, x)) * widened(scale)
    y = cast(y if offset is None else y + widened(offset), x.dtype)
    statistics = (mean, ops.Rsqrt(variance + epsilon)) if x.shape else ()
    return y, *[cast(each, element_type(stash_type)) for each in statistics]


@imports("RMSNormalization")
def _rms_norm(
    context: ImportContext, x: Expr, scale: Expr, *, axis: int, epsilon: float, stash_type: int
) -> Expr:
    expect(_spans(scale, x, axis), "GE's scale has a dim for each normalized axis")
    expect(scale.dtype is x.dtype, "GE's result has the type of x")
    return ops.RmsNorm(x, scale, epsilon=epsilon)[0]


@imports("RMSNormalization")
def _spelled_rms_norm(
    context: ImportContext, x: Expr, scale: Expr, *, axis: int, epsilon: float, stash_type: int
) -> Expr:
    rows, axes = _as_rows(x, axis)
    y = rows / root_mean_square(rows, axes, epsilon)
    return cast(y if x.shape else _shaped_like(y, x), scale.dtype) * scale


@imports("InstanceNormalization", since=6)
def _instance_norm(
    context: ImportContext, x: Expr, scale: Expr, offset: Expr, *, epsilon: float
) -> Expr:
    layout = "NCDHW" if len(x.shape or ()) == 5 else "NCHW"
    return ops.InstanceNorm(x, scale, offset, data_format=layout, epsilon=epsilon)[0]


@imports("GroupNormalization")
def _group_norm(
    context: ImportContext,
    x: Expr,
    scale: Expr,
    offset: Expr,
    *,
    epsilon: float,
    num_groups: int,
    stash_type: int = 1,
) -> Expr:
    if context.opset < 21:  # It has a scale for each group.
        groups = ops.Reshape(x, [0, num_groups, -1])
        return _shaped_like(_instance_norm(context, groups, scale, offset, epsilon=epsilon), x)
    how = {"num_groups": num_groups, "data_format": "NCHW", "eps": epsilon}
    return ops.GroupNorm(x, scale, offset, **how)[0]


@imports("LpNormalization")
def _lp_normalize(context: ImportContext, x: Expr, *, axis: int, p: int) -> Expr:
    """Zeros stay zeros. The norm may be too large for f16 where no element is."""
    wide = cast(x, DType.FLOAT) if x.dtype is DType.FLOAT16 else x
    norm = ops.LpNormV2(wide, p=p, axes=[axis], keepdim=True, epsilon=0)
    return cast(ops.DivNoNan(wide, norm), x.dtype)
