"""The normalizations that ONNX has. Their statistics come from their bodies."""

import math
from contextlib import suppress
from typing import Any

from .....dialects.definitions import Expr, constant
from .....dialects.definitions.facts import static
from .....dialects.dtypes import DType
from .....dialects.ops import ZerosLike
from .....dialects.ops.channels import channel_axis, layout_channel_axis, per_channel
from .....dialects.ops.elementwise import cast
from .....dialects.ops.functions import Sqrt
from .....dialects.ops.normalizations import widened
from .....dialects.ops.reductions import ReduceMean
from .....dialects.ops.shapes import reshaped, transposed
from ..drafts import NoExport
from ..emitter import Emitter, exports, require
from .fused_ops import fused


def _require_type_of(x: Expr, *parameters: Expr | None) -> None:
    require(all(each is None or each.dtype is x.dtype for each in parameters))


def _unless_all(number: int, out: Emitter, parameter: Expr | None) -> Expr | None:
    """GE's norms need their parameters even where these do nothing."""
    if parameter is None or (dense := out.value(parameter).constant) is None:
        return parameter
    filled = constant(number, parameter.dtype).dense().content * (dense.type.size or 1)
    return None if dense.content == filled else parameter


def _layer_norm(
    out: Emitter, x: Expr, gamma: Expr | None, beta: Expr | None, axis: int, epsilon: float
) -> Expr:
    _require_type_of(x, gamma, beta)
    require(x.dtype is not DType.DOUBLE)  # ONNX would take the statistics in f32.
    if x.shape is not None:
        axis = x.axis(axis) - x.rank
    scale, shift = _unless_all(1, out, gamma), _unless_all(0, out, beta)
    # The plug-in would copy gamma and beta for each row. GE fuses this spelling.
    if out.target or (out.opset < 17 and (scale is None or shift is None)):
        wide, axes = widened(x), range(axis, 0 if axis < 0 else x.rank)
        centred = wide - ReduceMean(wide, axes, keep_dims=True)
        y = cast(centred / Sqrt(ReduceMean(centred**2, axes, keep_dims=True) + epsilon), x.dtype)
        if out.target and (scale is not None or shift is not None):
            scale, shift = gamma, beta  # With only one of them, GE is not known to fuse it.
        y = y if scale is None else y * scale
        return y if shift is None else y + shift
    if gamma is None:
        dims = static(x.dims[axis:])
        gamma = reshaped(constant([1] * math.prod(dims), x.dtype), dims)
    if beta is None and x.dtype is not DType.FLOAT:  # GE's parser would add a 0 in f32.
        beta = ZerosLike(gamma)
    return out.node("LayerNormalization", x, gamma, beta, axis=axis, epsilon=epsilon)


@exports("LayerNorm LayerNormV3")
def _layer_norm_v3(
    out: Emitter,
    x: Expr,
    gamma: Expr,
    beta: Expr,
    *,
    begin_norm_axis: int,
    begin_params_axis: int,
    epsilon: float,
) -> Expr:
    return _layer_norm(out, x, gamma, beta, begin_norm_axis, epsilon)


@exports("LayerNormV4")
def _layer_norm_v4(
    out: Emitter, x: Expr, shape: Expr, gamma: Expr | None, beta: Expr | None, *, epsilon: float
) -> Expr:
    (count,) = static([shape.size])
    return _layer_norm(out, x, gamma, beta, -count, epsilon)


@exports("RmsNorm")
def _rms_norm(out: Emitter, x: Expr, gamma: Expr, *, epsilon: float) -> Expr | list[Expr]:
    _require_type_of(x, gamma)
    with suppress(NoExport):
        require(gamma.rank == 1)
        return fused(out, "RmsNorm", [x, gamma], [x.dtype, DType.FLOAT], epsilon=epsilon)
    if out.opset >= 23 and x.dtype is not DType.DOUBLE:
        return out.node("RMSNormalization", x, gamma, axis=-gamma.rank, epsilon=epsilon)
    # The spelling that onnxruntime fuses again.
    wide = widened(x)
    mean = ReduceMean(wide**2, range(-gamma.rank, 0), keep_dims=True)
    y = cast(wide / Sqrt(mean + epsilon), x.dtype)
    return y if _unless_all(1, out, gamma) is None else y * gamma


def _channel_axis(x: Expr, data_format: str) -> int:
    return 1 if data_format.startswith("NC") else channel_axis(x, data_format)


def _by_channel(
    out: Emitter, op_type: str, x: Expr, axis: int, *vectors: Expr, epsilon: float
) -> Expr:
    takes_two_types = op_type == "BatchNormalization" and out.opset >= 15
    _require_type_of(vectors[0] if takes_two_types else x, *vectors)
    require(x.shape is None or x.rank > 1)
    flat = [reshaped(vector, [vector.size]) for vector in vectors]
    if axis == 1:
        return out.node(op_type, x, *flat, epsilon=epsilon)
    perm = [0, axis, *[other for other in range(1, x.rank) if other != axis]]
    y = out.node(op_type, transposed(x, perm), *flat, epsilon=epsilon)
    return transposed(y, [perm.index(other) for other in range(x.rank)])


@exports("BatchNorm")
def _batch_norm(
    out: Emitter, x: Expr, *vectors: Expr, epsilon: float, data_format: str, is_training: bool
) -> Expr:
    require(not is_training)
    axis = _channel_axis(x, data_format)
    return _by_channel(out, "BatchNormalization", x, axis, *vectors, epsilon=epsilon)


@exports("BNInfer")
def _bn_infer(out: Emitter, x: Expr, *vectors: Expr, epsilon: float) -> Expr:
    axis = layout_channel_axis(x)
    return _by_channel(out, "BatchNormalization", x, axis, *vectors, epsilon=epsilon)


@exports("InstanceNorm")
def _instance_norm(out: Emitter, x: Expr, *vectors: Expr, data_format: str, epsilon: float) -> Expr:
    axis = _channel_axis(x, data_format)
    return _by_channel(out, "InstanceNormalization", x, axis, *vectors, epsilon=epsilon)


@exports("GroupNorm")
def _group_norm(
    out: Emitter, x: Expr, gamma: Expr, beta: Expr, *, num_groups: int, eps: float, **_: Any
) -> Expr:
    """Before opset 21, ONNX's op has a scale for each group, and exporters do without it."""
    _require_type_of(x, gamma, beta)
    require(x.dtype is not DType.DOUBLE)
    if out.opset >= 21:
        vectors = [reshaped(vector, [vector.size]) for vector in (gamma, beta)]
        return out.node("GroupNormalization", x, *vectors, num_groups=num_groups, epsilon=eps)
    groups = out.node("Reshape", x, [0, num_groups, -1])
    neutral = [constant([number] * num_groups, x.dtype) for number in (1, 0)]
    y = out.node("InstanceNormalization", groups, *neutral, epsilon=eps)
    y = out.node("Reshape", y, x.dims)
    return y * per_channel(gamma, x, 1) + per_channel(beta, x, 1)
