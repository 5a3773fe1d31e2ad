"""Pads, and moves between space and the channels or the batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeVar

from ..definitions import Dim, Expr, Facts, Integers, Ints, Trait, composite, expect, primitive
from ..definitions.dims import at_least, differ, maximum
from ..definitions.facts import expect_rank, same_dtype, size_of, unknown_dims
from .shapes import in_layout, reshaped, transposed

_Amount = TypeVar("_Amount")

PadMode = Literal["constant", "reflect", "edge", "symmetric", "circular"]


def pad_pairs(amounts: Sequence[_Amount], is_contiguous: bool) -> list[tuple[_Amount, _Amount]]:
    """For each axis, how much comes before it and after it."""
    half = len(amounts) // 2
    halves = (amounts[::2], amounts[1::2]) if is_contiguous else (amounts[:half], amounts[half:])
    return list(zip(*halves, strict=True))


@primitive(Trait.MOVES_DATA)
def PadV3(
    x: Expr,
    paddings: Integers,
    constant_values: Expr | None = None,
    *,
    mode: PadMode = "constant",
    paddings_contiguous: bool = True,
) -> Facts:
    """The amounts are a pair for each axis, or else all the starts and then all the ends.

    A negative amount cuts the padded tensor.
    """
    if constant_values is not None:
        same_dtype(x, constant_values)
        is_one = constant_values.shape is None or not differ(constant_values.size, 1)
        expect(is_one, "constant_values must be one number")
    if paddings.type.size is None:
        return x.with_shape(unknown_dims(x.rank))
    amounts = paddings.values()
    dims = unknown_dims(len(amounts) // 2) if x.shape is None else x.dims
    expect(len(amounts) == 2 * len(dims), f"{len(amounts)} paddings do not fit {len(dims)} dims")
    shape: list[Dim] = []
    for dim, pair in zip(dims, pad_pairs(amounts, paddings_contiguous), strict=True):
        for amount in pair if mode != "constant" else ():
            limit = 0 if dim == 0 else amount if mode == "edge" else dim - (mode == "reflect")
            expect(not at_least(amount, limit + 1), f"a dim of {dim} has no {amount} to repeat")
        size = dim + sum(pair)
        shape.append(size if isinstance(size, int) else maximum(size, 0))
    return x.with_shape(shape)


@composite
def PadV3D(
    x: Expr,
    *,
    paddings: Sequence[Ints],
    constant_values: int = 0,
    mode: PadMode = "constant",
    paddings_contiguous: bool = True,
) -> Expr:
    return PadV3(x, paddings, constant_values, mode=mode, paddings_contiguous=paddings_contiguous)


@composite(Trait.MOVES_DATA)
def Pad(x: Expr, paddings: Integers) -> Expr:
    """With zeros. `paddings` has a pair for each axis."""
    return PadV3(x, paddings)


@composite(Trait.MOVES_DATA)
def PadD(x: Expr, *, paddings: Sequence[Ints]) -> Expr:
    return PadV3(x, paddings)


@composite(Trait.MOVES_DATA)
def PadV2(x: Expr, paddings: Integers, constant_values: Expr) -> Expr:
    return PadV3(x, paddings, constant_values)


@composite(Trait.MOVES_DATA)
def PadV2D(x: Expr, constant_values: Expr, *, paddings: Sequence[Ints]) -> Expr:
    return PadV3(x, paddings, constant_values)


@composite(Trait.MOVES_DATA)
def MirrorPad(x: Expr, paddings: Integers, *, mode: Literal["REFLECT", "SYMMETRIC"]) -> Expr:
    """Only SYMMETRIC repeats the border itself."""
    return PadV3(x, paddings, mode=mode.lower())


def _blocks_in(dim: Dim, block: int) -> Dim:
    expect(block > 0 and not differ(dim % block, 0), f"a dim of {dim} has no blocks of {block}")
    return dim // block


def _regrouped(x: Expr, split: Sequence[Dim], perm: Ints, joined: Sequence[Dim]) -> Expr:
    return in_layout(reshaped(transposed(reshaped(x, split), perm), joined), x.layout)


@composite(Trait.MOVES_DATA)
def SpaceToDepth(
    x: Expr, *, block_size: int, data_format: Literal["NHWC", "NCHW"] = "NHWC"
) -> Expr:
    """The new channels count by the row in a block, then its column, then the old channel."""
    dims, block = dict(zip(data_format, expect_rank(x, 4, "x"), strict=True)), block_size
    n, c, h, w = dims["N"], dims["C"], _blocks_in(dims["H"], block), _blocks_in(dims["W"], block)
    depth = c * block * block
    if data_format == "NHWC":
        return _regrouped(x, [n, h, block, w, block, c], [0, 1, 3, 2, 4, 5], [n, h, w, depth])
    return _regrouped(x, [n, c, h, block, w, block], [0, 3, 5, 1, 2, 4], [n, depth, h, w])


@composite(Trait.MOVES_DATA)
def DepthToSpace(
    x: Expr,
    *,
    block_size: int,
    mode: Literal["DCR", "CRD"] = "DCR",
    data_format: Literal["NHWC", "NCHW"] = "NHWC",
) -> Expr:
    """DCR undoes SpaceToDepth. In CRD, the elements of a block are neighbouring channels."""
    dims = dict(zip(data_format, expect_rank(x, 4, "x"), strict=True))
    channels = _blocks_in(_blocks_in(dims["C"], block_size), block_size)
    # h and w count within a block.
    sizes = {**dims, "C": channels, "h": block_size, "w": block_size}
    before = data_format.replace("C", "hwC" if mode == "DCR" else "Chw")
    perm = [before.index(axis) for axis in data_format.replace("HW", "HhWw")]
    joined = [sizes[axis] * (block_size if axis in "HW" else 1) for axis in data_format]
    return _regrouped(x, [sizes[axis] for axis in before], perm, joined)


def _padded_in_space(x: Expr, blocks: Ints, amounts: Sequence[Dim], sign: int) -> Expr:
    """Pads or cuts the axes behind the batch."""
    expect(len(blocks) < x.rank, f"{len(blocks)} block sizes do not fit {x.rank} dims")
    expect(len(amounts) == 2 * len(blocks), "it needs two amounts for each block size")
    expect(not any(at_least(-1, amount) for amount in amounts), "an amount is negative")
    signed = [0, 0, *[sign * amount for amount in amounts], *[0, 0] * (x.rank - 1 - len(blocks))]
    return PadV3(x, signed) if any(signed) else x


@composite(Trait.MOVES_DATA)
def SpaceToBatchND(x: Expr, block_shape: Integers, paddings: Integers) -> Expr:
    """Pads the axes behind the batch, and makes a batch of each position in a block."""
    blocks = block_shape.numbers()
    x, count = _padded_in_space(x, blocks, paddings.values(), 1), len(blocks)
    batch, rest = x.dims[0], x.dims[count + 1 :]
    space = list(map(_blocks_in, x.dims[1:], blocks))
    split = [batch, *[dim for pair in zip(space, blocks, strict=True) for dim in pair], *rest]
    end = 2 * count + 1
    perm = [*range(2, end, 2), 0, *range(1, end, 2), *range(end, len(split))]
    return _regrouped(x, split, perm, [batch * size_of(blocks), *space, *rest])


@composite(Trait.MOVES_DATA)
def SpaceToBatchNDD(x: Expr, *, block_shape: Ints, paddings: Ints) -> Expr:
    return SpaceToBatchND(x, block_shape, paddings)


@composite(Trait.MOVES_DATA)
def BatchToSpaceND(x: Expr, block_shape: Integers, crops: Integers) -> Expr:
    """Undoes SpaceToBatchND."""
    blocks = block_shape.numbers()
    count = len(blocks)
    expect(count < x.rank, f"{count} block sizes do not fit {x.rank} dims")
    batch, space, rest = x.dims[0], x.dims[1 : count + 1], x.dims[count + 1 :]
    for block in blocks:
        batch = _blocks_in(batch, block)
    split = [*blocks, batch, *space, *rest]
    pairs = [axis for index in range(count) for axis in (count + 1 + index, index)]
    joined = [batch, *[dim * block for dim, block in zip(space, blocks, strict=True)], *rest]
    whole = _regrouped(x, split, [count, *pairs, *range(2 * count + 1, len(split))], joined)
    return _padded_in_space(whole, blocks, crops.values(), -1)


@composite(Trait.MOVES_DATA)
def BatchToSpaceNDD(x: Expr, *, block_shape: Ints, crops: Ints) -> Expr:
    return BatchToSpaceND(x, block_shape, crops)
