"""Kernels of the recurrent layers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...dialects import ops
from ..runtime.arrays import Array
from .evaluation import computes
from .indexing import expect_in_range


def _sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def _run(
    cell: Callable[..., Sequence[Array]],
    x: Array,
    starts: Sequence[Array | None],
    sequence_lens: Array | None,
    direction: str,
    result_shape: Sequence[int],
) -> Sequence[Array]:
    """The cell takes the way, a step's input and the states, and gives the next states."""
    steps, ways, batch, size = result_shape
    lengths = np.full(batch, steps) if sequence_lens is None else sequence_lens
    expect_in_range(lengths, steps + 1)
    y = np.zeros(result_shape, x.dtype)
    states = np.stack([np.zeros((ways, batch, size), x.dtype) if s is None else s for s in starts])
    for way in range(ways):
        own = states[:, way]
        for step in range(steps)[:: -1 if way or direction == "reverse" else 1]:
            live = step < lengths
            own[:, live] = cell(way, x[step, live], *own[:, live])
            y[step, way, live] = own[0, live]
    states[:, :, lengths == 0] = 0
    return y, *states


@computes(ops.CommonLSTM)
def lstm(
    x: Array,
    w: Array,
    r: Array,
    b: Array | None,
    sequence_lens: Array | None,
    initial_h: Array | None,
    initial_c: Array | None,
    p: Array | None,
    *,
    direction: str,
    result_shape: Sequence[int],
    **_: Any,
) -> Sequence[Array]:
    def cell(way: int, given: Array, hidden: Array, old: Array) -> Sequence[Array]:
        bias = 0 if b is None else b[way].reshape(2, -1).sum(0)
        peek_in, peek_out, peek_forget = (0, 0, 0) if p is None else np.split(p[way], 3)
        gates = given @ w[way].T + bias + hidden @ r[way].T
        let_in, let_out, forget, candidate = np.split(gates, 4, 1)
        kept = _sigmoid(forget + peek_forget * old) * old
        new = kept + _sigmoid(let_in + peek_in * old) * np.tanh(candidate)
        return _sigmoid(let_out + peek_out * new) * np.tanh(new), new

    return _run(cell, x, [initial_h, initial_c], sequence_lens, direction, result_shape)


@computes(ops.CommonGRU)
def gru(
    x: Array,
    w: Array,
    r: Array,
    b: Array | None,
    sequence_lens: Array | None,
    initial_h: Array | None,
    *,
    direction: str,
    linear_before_reset: int,
    result_shape: Sequence[int],
    **_: Any,
) -> Sequence[Array]:
    def cell(way: int, given: Array, hidden: Array) -> Sequence[Array]:
        input_bias, state_bias = (0, 0) if b is None else np.split(b[way], 2)

        def of_state(state: Array) -> list[Array]:
            return np.split(state @ r[way].T + state_bias, 3, 1)

        new, old = np.split(given @ w[way].T + input_bias, 3, 1), of_state(hidden)
        keep, reset = _sigmoid(new[0] + old[0]), _sigmoid(new[1] + old[1])
        recalled = reset * old[2] if linear_before_reset else of_state(reset * hidden)[2]
        return [(1 - keep) * np.tanh(new[2] + recalled) + keep * hidden]

    return _run(cell, x, [initial_h], sequence_lens, direction, result_shape)
