"""Matrix products and recurrent layers."""

from collections.abc import Sequence
from typing import Any

from ....dialects import ops
from ....dialects.definitions import Expr, expect
from ....dialects.dtypes import ALL_FLOATS, SHORT_FLOATS, DType
from ....dialects.ops.elementwise import cast
from .registry import ImportContext, imports


def _times(x: Expr, factor: float) -> Expr:
    expect(factor == 1 or x.dtype in ALL_FLOATS, "runtimes round scaled integers differently")
    return x if factor == 1 else ops.Muls(x, value=factor)


@imports("Gemm", since=7)
def _gemm(
    context: ImportContext,
    a: Expr,
    b: Expr,
    c: Expr | None = None,
    *,
    alpha: float,
    beta: float,
    transA: int,
    transB: int,
) -> Expr:
    """A vector that is added to each row is the product's own bias. The factors are f32."""
    if a.dtype in SHORT_FLOATS and not {alpha, beta} <= {0, 1}:
        wide = [cast(each, DType.FLOAT) for each in (a, b, c) if each is not None]
        how: dict[str, Any] = {"alpha": alpha, "beta": beta, "transA": transA, "transB": transB}
        return cast(_gemm(context, *wide, **how), a.dtype)
    flags = {"transpose_x1": transA, "transpose_x2": transB}
    product = ops.MatMulV2(a, b, **flags)
    if c is None or beta == 0:
        return _times(product, alpha)
    if alpha == beta == 1 and product.shape is not None and c.shape == product.shape[1:]:
        return ops.MatMulV2(a, b, c, **flags)
    return _times(product, alpha) + _times(c, beta)


def _expect_usual(activations: Sequence[str], *usual: str) -> None:
    expect(tuple(activations) in ((), usual, usual * 2), "GE has only the usual activations")


@imports("LSTM", since=7)
def _lstm(
    context: ImportContext,
    *operands: Expr | None,
    direction: str,
    hidden_size: int | None = None,
    activations: Sequence[str] = (),
) -> Sequence[Expr]:
    _expect_usual(activations, "Sigmoid", "Tanh", "Tanh")
    return ops.CommonLSTM(*operands, direction=direction, hidden_size=hidden_size)


@imports("GRU", since=7)
def _gru(
    context: ImportContext,
    *operands: Expr | None,
    direction: str,
    linear_before_reset: int,
    hidden_size: int | None = None,
    activations: Sequence[str] = (),
) -> Sequence[Expr]:
    _expect_usual(activations, "Sigmoid", "Tanh")
    how = {"direction": direction, "linear_before_reset": int(linear_before_reset != 0)}
    return ops.CommonGRU(*operands, hidden_size=hidden_size, **how)
