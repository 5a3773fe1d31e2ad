"""Ops that draw random numbers. GE's draw standard ones, which are then scaled and shifted."""

from ....dialects import ops
from ....dialects.definitions import Expr, Ints, constant, expect
from ....dialects.dtypes import DType
from ..seeds import NO_SEED, ge_seeds, whole_seed
from .elementwise import element_type
from .registry import ImportContext, imports
from .shapes import shape_of


def _spread(x: Expr, scale: float, shift: float) -> Expr:
    x = x if scale == 1 else ops.Muls(x, value=scale)
    return x if shift == 0 else ops.Adds(x, value=shift)


def _type_like(x: Expr, dtype: int | None) -> DType:
    return x.dtype if dtype is None else element_type(dtype)


def _normal(shape: Expr, dtype: DType, mean: float, scale: float, seed: float | None) -> Expr:
    return _spread(ops.RandomStandardNormal(shape, dtype=dtype, **ge_seeds(seed)), scale, mean)


def _uniform(shape: Expr, dtype: DType, low: float, high: float, seed: float | None) -> Expr:
    return _spread(ops.RandomUniform(shape, dtype=dtype, **ge_seeds(seed)), high - low, low)


@imports("RandomNormal")
def _random_normal(
    context: ImportContext,
    *,
    shape: Ints,
    dtype: int,
    mean: float,
    scale: float,
    seed: float | None = None,
) -> Expr:
    return _normal(constant(shape, DType.INT64), element_type(dtype), mean, scale, seed)


@imports("RandomNormalLike")
def _random_normal_like(
    context: ImportContext,
    x: Expr,
    *,
    dtype: int | None = None,
    mean: float,
    scale: float,
    seed: float | None = None,
) -> Expr:
    return _normal(shape_of(x), _type_like(x, dtype), mean, scale, seed)


@imports("RandomUniform")
def _random_uniform(
    context: ImportContext,
    *,
    shape: Ints,
    dtype: int,
    low: float,
    high: float,
    seed: float | None = None,
) -> Expr:
    return _uniform(constant(shape, DType.INT64), element_type(dtype), low, high, seed)


@imports("RandomUniformLike")
def _random_uniform_like(
    context: ImportContext,
    x: Expr,
    *,
    dtype: int | None = None,
    low: float,
    high: float,
    seed: float | None = None,
) -> Expr:
    return _uniform(shape_of(x), _type_like(x, dtype), low, high, seed)


@imports("Bernoulli")
def _bernoulli(
    context: ImportContext, x: Expr, *, dtype: int | None = None, seed: float | None = None
) -> Expr:
    whole = None if seed is None else whole_seed(seed)
    expect(whole != NO_SEED, "GE takes this seed for none")
    given = constant(NO_SEED if whole is None else whole)
    return ops.StatelessBernoulliV2(x, given, constant(0), dtype=_type_like(x, dtype))


@imports("Multinomial")
def _multinomial(
    context: ImportContext, x: Expr, *, dtype: int, sample_size: int, seed: float | None = None
) -> Expr:
    count = constant(sample_size, DType.INT32)
    return ops.Multinomial(x, count, dtype=element_type(dtype), **ge_seeds(seed))
