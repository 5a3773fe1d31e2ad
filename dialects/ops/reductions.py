"""Ops that combine the elements along some axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..definitions import (
    Definition,
    Dim,
    Expr,
    Facts,
    Integers,
    Ints,
    ResultType,
    composite,
    constant,
    expect,
    primitive,
)
from ..definitions.facts import size_of, unknown_dims
from ..dtypes import ALL_FLOATS, INTEGERS, SHORT_FLOATS, DType
from .arithmetic import Abs, Square
from .elementwise import cast
from .functions import Exp, Log, Sqrt
from .logic import Equal, Invert, IsFinite, SelectV2
from .products import along_axis
from .shapes import Range, Unsqueeze, reshaped


def reduced_axes(rank: int, axes: Sequence[int], noop_with_empty_axes: bool) -> tuple[int, ...]:
    """No axes mean none in TensorFlow, and all in ONNX."""
    for axis in axes:
        expect(-rank <= axis < rank, f"there is no axis {axis} in {rank} dims")
    chosen = sorted({axis % rank for axis in axes})
    return tuple(chosen if chosen or noop_with_empty_axes else range(rank))


def _reduced(
    x: Expr, axes: Expr, keep_dims: bool, noop_with_empty_axes: bool, dtype: DType | None = None
) -> Facts:
    expect(x.dtype is not DType.STRING, "it takes no strings")
    given = x.with_dtype(dtype or x.dtype)
    if x.shape is None or not (axes.is_constant or axes.shape == (0,)):
        return given.with_shape(unknown_dims(x.rank) if keep_dims and x.shape is not None else None)
    chosen = reduced_axes(x.rank, axes.numbers(), noop_with_empty_axes)
    dims = [1 if axis in chosen else dim for axis, dim in enumerate(x.dims)]
    return given.with_shape([d for axis, d in enumerate(dims) if keep_dims or axis not in chosen])


def _reduction(
    name: str, combine: Callable[[Sequence[Dim]], Any] | None = None
) -> Definition[Expr]:
    @primitive(name=name)
    def reduction(
        x: Expr, axes: Integers, *, keep_dims: bool = False, noop_with_empty_axes: bool = True
    ) -> Facts:
        """With no axes, nothing is reduced, unless `noop_with_empty_axes` is false."""
        facts = _reduced(x, axes, keep_dims, noop_with_empty_axes)
        is_followed = x.elements is not None and x.dtype in INTEGERS and facts.type.size == 1
        return facts.with_elements([combine(x.values())] if combine and is_followed else None)

    return reduction


ReduceSum = _reduction("ReduceSum", sum)
ReduceProd = _reduction("ReduceProd", size_of)
ReduceMax = _reduction("ReduceMax")
ReduceMean = _reduction("ReduceMean")


def _mirrored(x: Expr) -> Expr:
    """The largest elements become the smallest. Negating an integer could overflow."""
    return ~x if x.dtype is DType.BOOL else Invert(x) if x.dtype in INTEGERS else -x


def _by_maximum(name: str, is_least: bool, dtype: DType | None = None) -> Definition[Expr]:
    @composite(name=name, types=partial(_reduced, dtype=dtype))
    def reduction(
        x: Expr, axes: Integers, *, keep_dims: bool = False, noop_with_empty_axes: bool = True
    ) -> Expr:
        """With no axes, nothing is reduced, unless `noop_with_empty_axes` is false."""
        # As bytes, so that no rule takes it for a ReduceMax, which chips lack for booleans.
        given = x if dtype is None else cast(cast(x, dtype), DType.UINT8)
        given = _mirrored(given) if is_least else given
        y = ReduceMax(given, axes, keep_dims=keep_dims, noop_with_empty_axes=noop_with_empty_axes)
        return cast(_mirrored(y) if is_least else y, dtype or x.dtype)

    return reduction


ReduceMin = _by_maximum("ReduceMin", is_least=True)
ReduceAll = _by_maximum("ReduceAll", is_least=True, dtype=DType.BOOL)
ReduceAny = _by_maximum("ReduceAny", is_least=False, dtype=DType.BOOL)


def _with_constant_axes(reduction: Definition[Expr]) -> Definition[Expr]:
    @composite(name=f"{reduction.name}D")
    def alias(
        x: Expr, *, axes: Ints, keep_dims: bool = False, noop_with_empty_axes: bool = False
    ) -> Expr:
        """With no axes, all are reduced, unless `noop_with_empty_axes` is set."""
        return reduction(x, axes, keep_dims=keep_dims, noop_with_empty_axes=noop_with_empty_axes)

    return alias


ReduceSumD = _with_constant_axes(ReduceSum)
ReduceProdD = _with_constant_axes(ReduceProd)
ReduceMaxD = _with_constant_axes(ReduceMax)
ReduceMinD = _with_constant_axes(ReduceMin)
ReduceMeanD = _with_constant_axes(ReduceMean)
ReduceAllD = _with_constant_axes(ReduceAll)
ReduceAnyD = _with_constant_axes(ReduceAny)


@primitive
def ArgMaxV2(x: Expr, dimension: Integers, *, dtype: ResultType = DType.INT64) -> Facts:
    """The first position of the largest element."""
    expect(dtype in INTEGERS, f"positions are integers, not {dtype.spelling}")
    if x.shape is None or not dimension.is_constant:
        return Facts(dtype, None if x.shape is None else unknown_dims(x.rank - 1))
    axis = x.axis(dimension.number())
    expect(x.dims[axis] != 0, f"axis {axis} is empty")
    return Facts(dtype, [*x.dims[:axis], *x.dims[axis + 1 :]])


@composite
def ArgMin(x: Expr, dimension: Integers, *, dtype: ResultType = DType.INT64) -> Expr:
    """The first position of the smallest element."""
    return ArgMaxV2(_mirrored(x), dimension, dtype=dtype)


@composite
def ArgMaxD(x: Expr, *, dimension: int, dtype: ResultType = DType.INT64) -> Expr:
    return ArgMaxV2(x, dimension, dtype=dtype)


@composite
def ArgMinD(x: Expr, *, dimension: int, dtype: ResultType = DType.INT64) -> Expr:
    return ArgMin(x, dimension, dtype=dtype)


def _floats(x: Expr) -> Expr:
    expect(x.dtype in ALL_FLOATS or x.dtype is DType.UNDEFINED, "it takes floats")
    return x


def _below_peak(x: Expr, axes: Ints) -> Expr:
    return x - ReduceMax(x, axes, keep_dims=True)


def softmax(x: Expr, axes: Ints) -> Expr:
    powers = Exp(_below_peak(x, axes))
    return powers / ReduceSum(powers, axes, keep_dims=True)


def log_softmax(x: Expr, axes: Ints) -> Expr:
    shifted = _below_peak(x, axes)
    return shifted - Log(ReduceSum(Exp(shifted), axes, keep_dims=True))


def softmax_axes(x: Expr, axes: Ints, need_fusion: int | None) -> Ints:
    """GE's parser marks a Softmax before opset 13, and its ASoftmaxFusionPass then flattens it."""
    if need_fusion is None:
        return axes
    # That pass once asked only whether the mark is there, and now asks for its value.
    expect(need_fusion == 1 and len(axes) == 1, "need_fusion must be 1, and have one axis")
    return axes if axes[0] == -1 else range(x.axis(axes[0]), x.rank)


@composite(element_types=ALL_FLOATS)
def SoftmaxV2(
    x: Expr, *, axes: Ints = (-1,), half_to_float: bool = False, need_fusion: int | None = None
) -> Expr:
    """Over all the axes at once. With `need_fusion`, over its one axis and all behind it."""
    axes = softmax_axes(x, axes, need_fusion)
    is_widened = half_to_float and x.dtype in SHORT_FLOATS
    return softmax(cast(x, DType.FLOAT) if is_widened else _floats(x), axes)


@composite(outputs="logsoftmax", element_types=ALL_FLOATS)
def LogSoftmaxV2(logits: Expr, *, axes: Ints = (-1,)) -> Expr:
    return log_softmax(_floats(logits), axes)


@composite
def HardMax(x: Expr, *, axis: int = -1) -> Expr:
    """1 at the first largest element along the axis, and 0 elsewhere."""
    places = along_axis(Range(constant(0), x.dims[x.axis(axis)], 1), axis, x.rank)
    return cast(Equal(places, Unsqueeze(ArgMaxV2(x, axis), axes=[axis])), x.dtype)


@composite
def ReduceLogSum(x: Expr, axes: Integers, *, keep_dims: bool = False) -> Expr:
    """With no axes, all are reduced."""
    return Log(ReduceSum(x, axes, keep_dims=keep_dims, noop_with_empty_axes=False))


@composite
def ReduceLogSumExp(
    x: Expr, axes: Integers, *, keep_dims: bool = False, noop_with_empty_axes: bool = False
) -> Expr:
    """In a form that does not overflow."""
    peak = ReduceMax(x, axes, keep_dims=True, noop_with_empty_axes=noop_with_empty_axes)
    peak = SelectV2(IsFinite(peak), peak, 0)
    total = ReduceSum(
        Exp(x - peak), axes, keep_dims=keep_dims, noop_with_empty_axes=noop_with_empty_axes
    )
    return Log(total) + reshaped(peak, total.dims)


@composite
def SquareSumV1(
    x: Expr, *, axis: Ints, keep_dims: bool = False, noop_with_empty_axes: bool = False
) -> Expr:
    return ReduceSum(
        Square(x), axis, keep_dims=keep_dims, noop_with_empty_axes=noop_with_empty_axes
    )


@composite
def EuclideanNorm(x: Expr, axes: Integers, *, keep_dims: bool = False) -> Expr:
    return Sqrt(ReduceSum(Square(Abs(x)), axes, keep_dims=keep_dims))


def _scan(name: str) -> Definition[Expr]:
    @primitive(name=name)
    def scan(x: Expr, axis: Integers, *, exclusive: bool = False, reverse: bool = False) -> Facts:
        """`exclusive` leaves each element out of its own result. `reverse` starts at the end."""
        if x.shape is not None and axis.is_constant:
            x.axis(axis.number())
        return x.with_elements(None)

    return scan


Cumsum, Cumprod = _scan("Cumsum"), _scan("Cumprod")


@composite
def CumsumD(x: Expr, *, axis: int, exclusive: bool = False, reverse: bool = False) -> Expr:
    return Cumsum(x, axis, exclusive=exclusive, reverse=reverse)
