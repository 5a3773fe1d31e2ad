"""Recurrent layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from ..definitions import Dim, Expr, Facts, Integers, expect, primitive
from ..definitions.facts import expect_dtype, expect_rank, same_dtype, same_shape
from ..dtypes import ALL_FLOATS


@primitive(outputs="y y_h y_c")
def CommonLSTM(
    x: Expr,
    w: Expr,
    r: Expr,
    b: Expr | None = None,
    sequence_lens: Integers | None = None,
    initial_h: Expr | None = None,
    initial_c: Expr | None = None,
    p: Expr | None = None,
    *,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float = -1.0,
    direction: Literal["forward", "reverse", "bidirectional"] = "forward",
    hidden_size: int,
    input_forget: Literal[0] = 0,
) -> Sequence[Facts]:
    """ONNX's LSTM, with time as the first axis. GE has only the usual activations.

    GE's parser leaves `hidden_size` 0, and then `r` tells it.
    """
    _expect_usual(clip, activations, activation_alpha, activation_beta)
    size = hidden_size or expect_rank(r, 3, "r")[2]
    y, state = _results(x, w, r, b, sequence_lens, 4, direction, size)
    _expect_like(initial_h, state)
    _expect_like(initial_c, state)
    _expect_like(p, x.with_shape([state.dims[0], 3 * size]))
    return y, state, state


@primitive(outputs="y y_h")
def CommonGRU(
    x: Expr,
    w: Expr,
    r: Expr,
    b: Expr | None = None,
    sequence_lens: Integers | None = None,
    initial_h: Expr | None = None,
    *,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float = -1.0,
    direction: Literal["forward", "reverse", "bidirectional"] = "forward",
    hidden_size: int,
    linear_before_reset: Literal[0, 1] = 0,
) -> Sequence[Facts]:
    """ONNX's GRU, with time as the first axis. GE has only the usual activations."""
    _expect_usual(clip, activations, activation_alpha, activation_beta)
    y, state = _results(x, w, r, b, sequence_lens, 3, direction, hidden_size)
    _expect_like(initial_h, state)
    return y, state


def fixed_gates(size: int) -> list[float]:
    """As both halves of a GRU's bias, this shuts the update gate and opens the reset gate."""
    return [-32.0] * size + [32.0] * size


def _expect_usual(clip: float, *activations: Sequence[object]) -> None:
    expect(not any(activations) and clip == -1, "it takes no activations and no clip")


def _expect_like(operand: Facts | None, wanted: Facts) -> None:
    if operand is not None:
        same_dtype(wanted, operand)
        same_shape(operand, wanted)


def _results(
    x: Facts,
    w: Facts,
    r: Facts,
    b: Facts | None,
    lengths: Facts | None,
    gates: int,
    direction: str,
    size: Dim,
) -> tuple[Facts, Facts]:
    """The outputs of all steps, and one state."""
    expect_dtype(x, ALL_FLOATS, "floats")
    steps, batch, features = expect_rank(x, 3, "x")
    ways = 1 + (direction == "bidirectional")
    _expect_like(w, x.with_shape([ways, gates * size, features]))
    _expect_like(r, x.with_shape([ways, gates * size, size]))
    _expect_like(b, x.with_shape([ways, 2 * gates * size]))
    if lengths is not None:
        same_shape(lengths, x.with_shape([batch]))
    return Facts(x.dtype, [steps, ways, batch, size]), Facts(x.dtype, [ways, batch, size])
