"""Where the channels of a tensor are, and the layers that weigh or move them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Literal

from ..definitions import Expr, InputCount, Ints, NotKnown, Trait, composite, expect
from ..definitions.dims import differ
from ..definitions.facts import same_dim, same_shape
from .arithmetic import Add, Maximum, Mul, scaled
from .logic import SelectV2
from .products import along_axis
from .shapes import Transpose, reshaped

DataFormat = Literal["NHWC", "NCHW", "NDHWC", "NCDHW"]


def channel_position(data_format: str | None) -> int:
    """The channels are the second axis or, by default, the last, whatever the rank."""
    return 1 if data_format and data_format[-1] != "C" else -1


def channel_axis(x: Expr, data_format: str) -> int:
    """Counted from the front. A vector has nothing but channels."""
    return 0 if x.rank == 1 else x.axis(channel_position(data_format))


def layout_channel_axis(x: Expr) -> int:
    """For the ops that go by the layout of their input. They take ND for NCHW."""
    is_known = x.layout in ("ND", "NCHW", "NCDHW", "NHWC", "NDHWC")
    expect(is_known, f"it finds no channels in {x.layout}")
    return channel_axis(x, x.layout)


def all_but(axis: int, x: Expr) -> list[int]:
    return [other for other in range(x.rank) if other != axis]


def per_channel(vector: Expr, x: Expr, axis: int) -> Expr:
    """A value for each channel, in the shape that broadcasts to `x`."""
    channels = x.dims[axis]
    same_dim(vector.size, channels, f"{vector.size} values do not fit {channels} channels")
    return along_axis(vector, axis, x.rank)


@composite(Trait.SKIPS_ZERO, Trait.AFFINE)
def BiasAdd(x: Expr, bias: Expr, *, data_format: DataFormat = "NHWC") -> Expr:
    """Adds a vector along the channels."""
    axis = channel_position(data_format)
    if x.shape is not None:
        channels = x.dims[x.axis(axis)]
        same_dim(channels, bias.size, f"a bias of {bias.size} does not fit {channels} channels")
    return x + (along_axis(bias, 1, x.rank) if axis == 1 else reshaped(bias, [bias.size]))


def slopes_for(x: Expr, weight: Expr) -> Expr:
    """A vector as long as the channels has a slope for each. Any other weight broadcasts."""
    if weight.rank == 1 and x.rank > 1 and weight.size != 1:
        axis = layout_channel_axis(x)
        if x.dims[axis] != weight.size == x.dims[-1] and not differ(x.dims[axis], weight.size):
            raise NotKnown("the number of channels decides which axis the weight is for")
        if not differ(x.dims[axis], weight.size):
            return along_axis(weight, axis, x.rank)
    return weight


@composite
def PRelu(x: Expr, weight: Expr) -> Expr:
    return SelectV2(x < 0, x * slopes_for(x, weight), x)


@composite(Trait.ELEMENTWISE)
def Eltwise(
    *x: Expr, N: InputCount, mode: Literal[0, 1, 2] = 1, coeff: Sequence[float] = ()
) -> Expr:
    """By `mode`: the product, the sum weighted by `coeff`, or the maximum."""
    expect(x, "it needs an input")
    same_shape(*x)
    expect(len(coeff) in (0, N), f"{len(coeff)} coefficients do not fit {N} inputs")
    expect(mode == 1 or set(coeff) <= {1}, "only a sum takes coefficients")
    return reduce((Mul, Add, Maximum)[mode], map(scaled, x, coeff) if coeff else x)


def _from_axis(weight: Expr, x: Expr, axis: int, num_axes: int, is_blob: bool) -> Expr:
    """A weight for some axes from `axis` on. Only a blob goes by `num_axes`."""
    first = x.axis(axis)
    if not is_blob:
        num_axes = 0 if weight.size == 1 else weight.rank
    end = x.rank if num_axes == -1 else first + num_axes
    expect(first <= end <= x.rank, f"there are no {num_axes} axes from {axis} in {x.rank} dims")
    if first == end:
        return reshaped(weight, [])
    same_shape(weight, x.with_shape(x.dims[first:end]))
    return reshaped(weight, [*weight.dims, *[1] * (x.rank - end)])


@composite(Trait.AFFINE)
def Scale(
    x: Expr,
    scale: Expr,
    bias: Expr | None = None,
    *,
    axis: int = 1,
    num_axes: int = 1,
    scale_from_blob: bool = True,
) -> Expr:
    """`x * scale + bias`, where those two have the dims of `x` from `axis` on."""
    y = x * _from_axis(scale, x, axis, num_axes, scale_from_blob)
    if bias is None:
        return y
    return Bias(y, bias, axis=axis, num_axes=num_axes, bias_from_blob=scale_from_blob)


@composite(Trait.AFFINE)
def Bias(
    x: Expr, bias: Expr, *, axis: int = 1, num_axes: int = 1, bias_from_blob: bool = True
) -> Expr:
    """`x + bias`, where `bias` has the dims of `x` from `axis` on."""
    return x + _from_axis(bias, x, axis, num_axes, bias_from_blob)


@composite(Trait.MOVES_DATA, notes="NCHW_to_NHWC input_format output_format")
def Permute(x: Expr, *, order: Ints = (0,)) -> Expr:
    """A transpose. The axes that `order` leaves out follow as they were."""
    named = [x.axis(axis) for axis in order]
    return Transpose(x, [*named, *[axis for axis in range(x.rank) if axis not in named]])
