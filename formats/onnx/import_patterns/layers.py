"""Matrix products and recurrent layers."""

from collections.abc import Sequence
from typing import Any

from ....dialects import ops
from ....dialects.definitions import Expr, constant, expect
from ....dialects.definitions.facts import expect_rank, static
from ....dialects.dtypes import ALL_FLOATS, SHORT_FLOATS, DType
from ....dialects.ir.attributes import DenseAttr
from ....dialects.ir.types import tensor
from ....dialects.ops.elementwise import cast
from ....dialects.ops.recurrent import fixed_gates
from ....dialects.ops.shapes import reshaped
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


@imports("RNN", since=7)
def _rnn(
    context: ImportContext,
    x: Expr,
    w: Expr,
    r: Expr,
    b: Expr | None = None,
    *rest: Expr | None,
    direction: str,
    hidden_size: int | None = None,
    activations: Sequence[str],
) -> Sequence[Expr]:
    """GE has no such layer, but a GRU is one if it never keeps its state and never resets it."""
    _expect_usual(activations, "Tanh")
    ways, size, features = static(expect_rank(w, 3, "w"))

    def behind_zeros(weights: Expr, width: int) -> Expr:
        zeros = tensor([ways, 2 * size, width], x.dtype)
        return ops.ConcatD(DenseAttr.of(zeros, bytes(zeros.byte_size or 0)), weights, concat_dim=1)

    halves = (
        constant([[[0] * size] * 2] * ways, x.dtype) if b is None else reshaped(b, [ways, 2, size])
    )
    gates = constant([[fixed_gates(size)] * 2] * ways, x.dtype)
    bias = reshaped(ops.ConcatD(gates, halves, concat_dim=2), [ways, 6 * size])
    weights = behind_zeros(w, features), behind_zeros(r, size)
    return ops.CommonGRU(x, *weights, bias, *rest, direction=direction, hidden_size=hidden_size)
