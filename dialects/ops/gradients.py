"""The ops that a framework adds to a graph to compute its gradients."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Literal

from ..definitions import (
    Expr,
    Facts,
    InputCount,
    Integers,
    Trait,
    composite,
    constant,
    expect,
    unknown_dim,
)
from ..definitions.facts import (
    axis_in,
    broadcast_shape,
    expect_rank,
    same_dtype,
    same_shape,
    static,
)
from ..dtypes import DType
from .activations import SELU_ALPHA, SELU_SCALE, Sigmoid
from .arithmetic import Abs, Square
from .channels import DataFormat, all_but, channel_axis
from .elementwise import cast
from .logic import SelectV2
from .reductions import ReduceProd, ReduceSum
from .scatters import scattered_rows
from .shapes import BroadcastTo, Range, Reshape
from .slices import StridedSlice


@composite
def BiasAddGrad(x: Expr, *, data_format: DataFormat = "NHWC") -> Expr:
    """The sum of each channel."""
    return ReduceSum(x, all_but(channel_axis(x, data_format), x))


@composite(Trait.ELEMENTWISE, outputs="backprops")
def ReluGrad(gradients: Expr, features: Expr) -> Expr:
    return SelectV2(features > 0, gradients, 0)


@composite(Trait.ELEMENTWISE, outputs="backprops")
def Relu6Grad(gradients: Expr, features: Expr) -> Expr:
    return SelectV2((features > 0) & (features < 6), gradients, 0)


@composite(Trait.ELEMENTWISE, outputs="backprops", aliases={"alpha": "negative_slope"})
def LeakyReluGrad(gradients: Expr, features: Expr, *, negative_slope: float = 0.0) -> Expr:
    return SelectV2(features > 0, gradients, gradients * negative_slope)


@composite(Trait.ELEMENTWISE)
def EluGrad(grads: Expr, activations: Expr) -> Expr:
    return SelectV2(activations < 0, grads * (activations + 1), grads)


@composite(Trait.ELEMENTWISE)
def SeluGrad(gradients: Expr, outputs: Expr) -> Expr:
    below_zero = gradients * (outputs + SELU_SCALE * SELU_ALPHA)
    return SelectV2(outputs < 0, below_zero, gradients * SELU_SCALE)


@composite(Trait.ELEMENTWISE, outputs="backprops")
def SoftplusGrad(gradients: Expr, features: Expr) -> Expr:
    return gradients * Sigmoid(features)


@composite(Trait.ELEMENTWISE, outputs="output")
def SoftsignGrad(gradients: Expr, features: Expr) -> Expr:
    return gradients / Square(Abs(features) + 1)


@composite(Trait.ELEMENTWISE, outputs="z")
def ReciprocalGrad(y: Expr, dy: Expr) -> Expr:
    return -dy * y * y


@composite(Trait.ELEMENTWISE, outputs="z")
def SigmoidGrad(y: Expr, dy: Expr, *, complex_conj: Literal[False] = False) -> Expr:
    return dy * y * (1 - y)


@composite(Trait.ELEMENTWISE, outputs="z")
def TanhGrad(y: Expr, dy: Expr, *, complex_conj: Literal[False] = False) -> Expr:
    return dy * (1 - y * y)


@composite(Trait.ELEMENTWISE, outputs="z")
def SqrtGrad(y: Expr, dy: Expr) -> Expr:
    return dy * 0.5 / y


@composite(Trait.ELEMENTWISE, outputs="z")
def RsqrtGrad(y: Expr, dy: Expr) -> Expr:
    return dy * -0.5 * y * y * y


@composite(Trait.MOVES_DATA, outputs="output")
def StridedSliceGrad(
    shape: Integers,
    begin: Integers,
    end: Integers,
    strides: Integers,
    dy: Expr,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Expr:
    """Zeros of this shape, with `dy` where StridedSlice reads."""
    size = ReduceProd(cast(shape, DType.INT64), [0], keep_dims=True)
    places = StridedSlice(
        *(Reshape(Range(0, size, 1), shape, allowzero=1), begin, end, strides),
        begin_mask=begin_mask,
        end_mask=end_mask,
        ellipsis_mask=ellipsis_mask,
        new_axis_mask=new_axis_mask,
        shrink_axis_mask=shrink_axis_mask,
    )
    same_shape(places, dy)
    flat = scattered_rows(BroadcastTo(constant(0, dy.dtype), size), places, dy, "update")
    return Reshape(flat, shape, allowzero=1)


def _broadcast_axes(first: Sequence[int], second: Sequence[int]) -> list[list[int]]:
    """For each of two shapes, the axes of their broadcast where it has a 1 or nothing."""
    rank = len(broadcast_shape(tuple(first), tuple(second)) or ())
    padded = [[*[1] * (rank - len(shape)), *shape] for shape in (first, second)]
    return [[a for a in range(rank) if shape[a] == 1 and first != second] for shape in padded]


def _summed_axes(x1: Expr, x2: Expr) -> Sequence[Facts]:
    dtype = same_dtype(x1, x2)
    for shape in (x1, x2):
        expect_rank(shape, 1, "a shape")
    if x1.elements is not None and x1.elements == x2.elements:  # Whatever their dims are.
        return [Facts(dtype, [0], elements=())] * 2
    if not all(shape.is_constant or shape.shape == (0,) for shape in (x1, x2)):
        return Facts(dtype, [unknown_dim()]), Facts(dtype, [unknown_dim()])
    both = _broadcast_axes(x1.numbers(), x2.numbers())
    return [Facts(dtype, [len(axes)], elements=axes) for axes in both]


@composite(outputs="y1 y2", types=_summed_axes)
def BroadcastGradientArgs(x1: Integers, x2: Integers) -> Sequence[Expr]:
    """The axes over which to sum the gradient of each operand, from their two shapes."""
    return [constant(axes.numbers(), axes.dtype) for axes in _summed_axes(x1, x2)]


@composite(outputs="y*")
def ConcatOffset(concat_dim: Integers, *x: Integers, N: InputCount) -> Sequence[Expr]:
    """Where tensors of these shapes start in their concatenation."""
    expect(x, "it needs a shape")
    same_shape(*x)
    (rank,) = static(expect_rank(x[0], 1, "a shape"))
    axis = axis_in(rank, concat_dim.number())
    only_axis = constant([int(each == axis) for each in range(rank)], x[0].dtype)
    lengths = [shape * only_axis for shape in x[:-1]]
    return list(accumulate(lengths, initial=constant([0] * rank, x[0].dtype)))
