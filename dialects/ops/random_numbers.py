"""Ops that draw random numbers. A run takes them from its own generator, not from the seeds."""

from __future__ import annotations

from ..definitions import Expr, Facts, Integers, ResultType, expect, primitive, unknown_dim
from ..definitions.facts import expect_dtype, expect_rank, same_dtype
from ..dtypes import ALL_FLOATS, INTEGERS, DType
from .shapes import sizes_in


def _floats(shape: Expr, dtype: DType) -> Facts:
    expect(dtype in ALL_FLOATS, f"it draws floats, not {dtype.spelling}")
    return Facts(dtype, sizes_in(shape))


@primitive(pure=False)
def RandomUniform(shape: Integers, *, dtype: ResultType, seed: int = 0, seed2: int = 0) -> Facts:
    """From 0 up to 1."""
    return _floats(shape, dtype)


@primitive(pure=False)
def RandomStandardNormal(
    shape: Integers, *, dtype: ResultType, seed: int = 0, seed2: int = 0
) -> Facts:
    return _floats(shape, dtype)


@primitive(pure=False)
def TruncatedNormal(
    shape: Integers, *, seed: int = 0, seed2: int = 0, dtype: ResultType = DType.FLOAT
) -> Facts:
    """Standard normal numbers between -2 and 2."""
    return _floats(shape, dtype)


@primitive(pure=False)
def RandomUniformInt(
    shape: Integers, min: Expr, max: Expr, *, seed: int = 0, seed2: int = 0
) -> Facts:
    """From `min` up to `max`, which is left out."""
    expect_dtype(min, INTEGERS, "integers")
    return Facts(same_dtype(min, max), sizes_in(shape))


@primitive(pure=False)
def RandomShuffle(x: Expr, *, seed: int = 0, seed2: int = 0) -> Facts:
    """The rows in a random order."""
    return x.with_elements(None)


@primitive(pure=False)
def Multinomial(
    logits: Expr,
    num_samples: Integers,
    *,
    dtype: ResultType = DType.INT64,
    seed: int = 0,
    seed2: int = 0,
) -> Facts:
    """For each row, classes that are drawn by its softmax."""
    expect(dtype in INTEGERS, f"it draws integers, not {dtype.spelling}")
    counts = sizes_in(num_samples) or [unknown_dim()]
    expect(len(counts) == 1, "num_samples must be one number")
    return Facts(dtype, [expect_rank(logits, 2, "logits")[0], *counts])


@primitive(pure=False)
def StatelessBernoulliV2(
    x: Expr, seed: Integers, offset: Integers, *, dtype: DType = DType.UNDEFINED
) -> Facts:
    """1 with the probability `x`, and else 0. Without a `dtype`, in that of `x`."""
    expect_dtype(x, ALL_FLOATS, "floats")
    return x.with_dtype(x.dtype if dtype is DType.UNDEFINED else dtype)
