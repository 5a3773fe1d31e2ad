"""Matrix products."""

from __future__ import annotations

from ..definitions import Application, Declared, Expr, Facts, Trait, composite, expect, primitive
from ..definitions.definition import Options
from ..definitions.facts import (
    broadcast_shape,
    expect_dtype,
    expect_rank,
    same_dim,
    same_dtype,
    size_of,
)
from ..definitions.fitting import Fit
from ..dtypes import ARITHMETIC, COMPLEX, SHORT_FLOATS, UP_TO_F32, DType
from ..ir.layouts import is_plain
from .elementwise import cast
from .shapes import reshaped, transposed

ON_THE_CUBE = (Trait.MAY_WIDEN, Trait.LEAVES_FINITE_PADDING)
"""The traits of the ops that run on the chip's matrix unit, its cube."""

_KERNEL_TUNING = {"enable_uncache": [0, 1], "fixed_shift_value": [0, 42]}
"""Whether to bypass the L2 cache, and the default shifts of a chip that sums in fixed point."""

_OF_BATCHES = Options(
    transposes=("adj_x1", "adj_x2"),
    aliases={"adj_x": "adj_x1", "adj_y": "adj_x2"},
    notes="has_bias",
    idle=_KERNEL_TUNING,
)
_OF_MATRICES = Options(
    transposes=("transpose_x1", "transpose_x2"),
    aliases={"transpose_a": "transpose_x1", "transpose_b": "transpose_x2"},
    notes="has_bias grad_a grad_b",
    idle=_KERNEL_TUNING,
)


@primitive(*ON_THE_CUBE, **_OF_BATCHES)
def BatchMatMul(x1: Expr, x2: Expr, *, adj_x1: bool = False, adj_x2: bool = False) -> Facts:
    """NumPy's `matmul`. `adj` transposes the last two axes, and conjugates. i8 gives i32."""
    dtype = same_dtype(x1, x2)
    expect_dtype(x1, ARITHMETIC, "numbers")
    dtype = DType.INT32 if dtype is DType.INT8 else dtype
    if x1.shape is None or x2.shape is None:
        return Facts(dtype, None)
    expect(x1.rank and x2.rank, "it takes no scalars")
    *rows, inner = x1.dims[-2:][:: -1 if adj_x1 else 1]
    other, *columns = x2.dims[-2:][:: -1 if adj_x2 else 1]
    same_dim(inner, other, f"rows of {inner} do not multiply with columns of {other}")
    return Facts(dtype, [*(broadcast_shape(x1.dims[:-2], x2.dims[:-2]) or ()), *rows, *columns])


def transposed_factors(op: Application | Fit) -> list[bool]:
    """Whether a product swaps the last two axes of its first input, and of its second."""
    return [op.attributes[flag] for flag in op.definition.options.get("transposes", ())]


def matrix_transposed(x: Expr) -> Expr:
    """With its last two axes swapped. A vector stays."""
    return x if x.rank < 2 else transposed(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])


def without_offsets(offset_w: Expr | None, offset_x: int = 0) -> None:
    """GE declares these for quantized products, but its reference for matrices ignores them."""
    expect(offset_w is None, "offset_w is not supported")
    expect(offset_x == 0, "offset_x is not supported")


def with_bias(product: Expr, bias: Expr | None) -> Expr:
    """Beside short floats, the bias may be f32."""
    if bias is None:
        return product
    if bias.dtype is DType.FLOAT and product.dtype in SHORT_FLOATS:
        return cast(cast(product, DType.FLOAT) + bias, product.dtype)
    return product + bias


@composite(*ON_THE_CUBE, **_OF_BATCHES | Options(element_types=UP_TO_F32 | {DType.INT32}))
def BatchMatMulV2(
    x1: Expr,
    x2: Expr,
    bias: Expr | None = None,
    offset_w: Expr | None = None,
    *,
    adj_x1: bool = False,
    adj_x2: bool = False,
    offset_x: int = 0,
) -> Expr:
    without_offsets(offset_w, offset_x)
    return with_bias(BatchMatMul(x1, x2, adj_x1=adj_x1, adj_x2=adj_x2), bias)


@composite(*ON_THE_CUBE, **_OF_MATRICES)
def MatMul(
    x1: Expr,
    x2: Expr,
    bias: Expr | None = None,
    *,
    transpose_x1: bool = False,
    transpose_x2: bool = False,
) -> Expr:
    expect_rank(x1, 2, "x1")
    expect_rank(x2, 2, "x2")
    if x1.dtype in COMPLEX:  # They must not be conjugated.
        x1 = transposed(x1, (1, 0)) if transpose_x1 else x1
        x2 = transposed(x2, (1, 0)) if transpose_x2 else x2
        return with_bias(x1 @ x2, bias)
    return with_bias(BatchMatMul(x1, x2, adj_x1=transpose_x1, adj_x2=transpose_x2), bias)


@composite(*ON_THE_CUBE, **_OF_MATRICES)
def MatMulV2(
    x1: Expr,
    x2: Expr,
    bias: Expr | None = None,
    offset_w: Expr | None = None,
    *,
    transpose_x1: bool = False,
    transpose_x2: bool = False,
    offset_x: int = 0,
) -> Expr:
    without_offsets(offset_w, offset_x)
    return MatMul(x1, x2, bias, transpose_x1=transpose_x1, transpose_x2=transpose_x2)


@composite(*ON_THE_CUBE, transposes=("transpose_a", "transpose_b"))
def GEMM(
    a: Expr,
    b: Expr,
    c: Expr,
    alpha: Expr,
    beta: Expr,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
) -> Expr:
    product = MatMul(a, b, transpose_x1=transpose_a, transpose_x2=transpose_b)
    return cast(product, c.dtype) * reshaped(alpha, []) + c * reshaped(beta, [])


@composite(*ON_THE_CUBE, notes="alpha beta", output_axes="NC")
def FullyConnection(
    x: Expr,
    w: Expr,
    b: Expr | None = None,
    offset_w: Expr | None = None,
    *,
    num_output: int,
    transpose: bool = False,
    axis: int = 1,
    offset_x: int = 0,
    result: Declared | None = None,
) -> Expr:
    """The dims from `axis` on are one vector, and `w` has a row for each output."""
    without_offsets(offset_w, offset_x)
    outer, inner = x.dims[: x.axis(axis)], size_of(x.dims[x.axis(axis) :])
    weights = reshaped(w, [inner, num_output] if transpose else [num_output, inner])
    bias = None if b is None else reshaped(b, [num_output])
    product = MatMul(
        reshaped(x, [size_of(outer), inner]), weights, bias, transpose_x2=not transpose
    )
    # Some releases keep the rank of an image, with dims of 1 at the end.
    keeps_rank = (
        result is not None and is_plain(result.layout) and len(result.shape or ()) == x.rank
    )
    return reshaped(product, [*outer, num_output, *[1] * (x.rank - len(outer) - 1) * keeps_rank])


def along_axis(vector: Expr, axis: int, rank: int) -> Expr:
    """A vector in the shape that broadcasts along one axis of so many."""
    return reshaped(vector, [vector.size, *[1] * (rank - 1 - axis % rank)])
