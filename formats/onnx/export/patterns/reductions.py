"""Reductions, softmaxes and searches."""

from collections.abc import Sequence

from .....dialects.definitions import Expr, Ints
from .....dialects.dtypes import DType
from .....dialects.ops.arithmetic import Abs, Maximum
from .....dialects.ops.elementwise import cast
from .....dialects.ops.functions import Sqrt
from .....dialects.ops.reductions import reduced_axes, softmax_axes
from .....dialects.ops.shapes import reshaped, transposed
from ..emitter import Emitter, exports, require
from .shapes import as_vector, from_front

_FIRST_OPSET_WITH_AXES_INPUTS = 18
"""From here on, GE's parser refuses ReduceL1, ReduceL2 and ReduceSumSquare."""


def _register_reduction(op_type: str, onnx_type: str, dtype: DType | None = None) -> None:
    @exports(op_type)
    def _(
        out: Emitter, x: Expr, axes: Expr, *, keep_dims: bool, noop_with_empty_axes: bool = False
    ) -> Expr:
        x = cast(x, dtype or x.dtype)
        if not (axes.is_constant or axes.shape == (0,)):
            noop = noop_with_empty_axes and not isinstance(axes.type.size, int)
            return out.node(
                onnx_type, x, as_vector(axes), keepdims=keep_dims, noop_with_empty_axes=noop
            )
        chosen = axes.numbers()
        if x.shape is not None:
            chosen = reduced_axes(x.rank, chosen, noop_with_empty_axes)
        if not chosen and (noop_with_empty_axes or x.shape == ()):
            require(not op_type.startswith("ReduceLog"))
            return x
        return out.node(onnx_type, x, chosen or None, keepdims=keep_dims)


for _name in ("Sum", "Prod", "Max", "Min", "Mean", "LogSum", "LogSumExp"):
    _register_reduction(f"Reduce{_name}", f"Reduce{_name}")
_register_reduction("ReduceAll", "ReduceMin", DType.BOOL)
_register_reduction("ReduceAny", "ReduceMax", DType.BOOL)


@exports("LpNormV2")
def _lp_norm(out: Emitter, x: Expr, *, p: float, axes: Ints, keepdim: bool, epsilon: float) -> Expr:
    require(p in (1, 2) and x.dtype in (DType.FLOAT, DType.DOUBLE))
    chosen = sorted({from_front(x, axis) for axis in axes}) or None
    if out.opset < _FIRST_OPSET_WITH_AXES_INPUTS:
        norm = out.node(f"ReduceL{int(p)}", x, chosen, keepdims=keepdim)
    else:
        total = out.node("ReduceSum", Abs(x) if p == 1 else x * x, chosen, keepdims=keepdim)
        norm = total if p == 1 else Sqrt(total)
    return Maximum(norm, epsilon) if epsilon else norm


@exports("SquareSumV1")
def _square_sum(
    out: Emitter, x: Expr, *, axis: Ints, keep_dims: bool, noop_with_empty_axes: bool
) -> Expr:
    require(out.opset < _FIRST_OPSET_WITH_AXES_INPUTS and (axis or not noop_with_empty_axes))
    chosen = sorted({from_front(x, each) for each in axis}) or None
    return out.node("ReduceSumSquare", x, chosen, keepdims=keep_dims)


def _register_position(op_type: str, onnx_type: str) -> None:
    @exports(op_type)
    def _(out: Emitter, x: Expr, dimension: Expr, *, dtype: DType) -> Expr:
        (axis,) = out.numbers(dimension, "dimension")
        return out.cast(out.node(onnx_type, x, axis=from_front(x, axis), keepdims=0), dtype)


_register_position("ArgMaxV2", "ArgMax")
_register_position("ArgMin", "ArgMin")


def _softmax(out: Emitter, onnx_type: str, x: Expr, axes: Ints) -> Expr:
    """Before opset 13, ONNX takes all axes from one on. GE's parser may take only one."""
    chosen = sorted({from_front(x, axis) for axis in axes})
    require(chosen)
    first, behind = chosen[0], None if x.shape is None else x.dims[chosen[0] + 1 :]
    is_last = chosen == [-1] or (behind is not None and set(behind) <= {1})
    if is_last or (out.opset >= 13 and len(chosen) == 1):
        return out.node(onnx_type, x, axis=first)
    if chosen == [*range(first, x.rank)]:
        last = -1 if out.opset >= 11 else 1
        return reshaped(out.node(onnx_type, out.node("Flatten", x, axis=first), axis=last), x.dims)
    require(len(chosen) == 1)
    perm = list(range(x.rank))
    perm[chosen[0]], perm[-1] = perm[-1], perm[chosen[0]]
    return transposed(out.node(onnx_type, transposed(x, perm), axis=x.rank - 1), perm)


@exports("SoftmaxV2")
def _softmax_v2(
    out: Emitter, x: Expr, *, axes: Ints, half_to_float: bool, need_fusion: int | None, result: Expr
) -> Expr:
    axes = softmax_axes(x, axes, need_fusion)
    return _softmax(out, "Softmax", cast(x, result.dtype) if half_to_float else x, axes)


@exports("LogSoftmaxV2")
def _log_softmax(out: Emitter, x: Expr, *, axes: Ints) -> Expr:
    return _softmax(out, "LogSoftmax", x, axes)


@exports("HardMax")
def _hard_max(out: Emitter, x: Expr, *, axis: int) -> Expr:
    return _softmax(out, "Hardmax", x, [axis])


@exports("TopKV2")
def _top_k(
    out: Emitter, x: Expr, k: Expr, *, sorted: bool, dim: int, largest: bool
) -> Sequence[Expr]:
    values, places = out.nodes(
        "TopK", 2, x, as_vector(k), axis=from_front(x, dim), largest=largest, sorted=sorted
    )
    return values, out.cast(places, DType.INT32)


@exports("NonZero")
def _non_zero(out: Emitter, x: Expr, *, transpose: bool, dtype: DType) -> Expr:
    require(x.shape != (), "ONNX takes no scalar here")
    columns = out.node("NonZero", cast(x, DType.BOOL) if x.dtype is DType.DOUBLE else x)
    return out.cast(columns if transpose else transposed(columns, [1, 0]), dtype)


@exports("Unique")
def _unique(out: Emitter, x: Expr, *, out_idx: DType) -> Sequence[Expr]:
    values, _, places = out.nodes("Unique", 3, x, sorted=0)
    return values, out.cast(places, out_idx)
