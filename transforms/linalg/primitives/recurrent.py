"""Lowerings of the recurrent layers: one loop over time, in which both directions take a step."""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects import math

from ....dialects import ops
from .. import tensors
from ..expressions import lowers
from ..positions import checked, for_each_position, read, tabulate, write
from ..scalars import I64, Scalar, compare, divide, where
from ..values import Access, Formula, Lowered, Stored, loops, stored


def _sigmoid(x: Scalar) -> Scalar:
    return divide(1, (-x).apply(math.ExpOp) + 1)


def _parts(x: Lowered, count: int) -> list[Lowered]:
    """Equal parts of the last axis."""
    shape = [*x.shape[:-1], x.shape[-1] // count]
    starts = [[*[0] * (x.rank - 1), index * shape[-1]] for index in range(count)]
    return [tensors.extract(x, start, shape) for start in starts]


def _for_each_row(x: Lowered | None, count: int, like: Lowered) -> list[Lowered]:
    """The parts of an optional bias, so that they broadcast over the batch."""
    if x is None:
        return [tensors.filled([], 0, like.dtype)] * count
    return _parts(tensors.reshape(x, [x.shape[0], 1, x.shape[1]]), count)


def _linear(x: Lowered, weights: Stored, bias: Lowered, gates: int) -> list[Lowered]:
    direction_index, row, column, inner = loops(4)
    start = tensors.filled([*x.shape[:2], weights.shape[1]], 0, x.dtype)
    factors = (
        Access(x, [direction_index, row, inner]),
        Access(weights, [direction_index, column, inner]),
    )
    product = tensors.add_products(*factors, Access(start, [direction_index, row, column]), 4)
    return _parts(Formula(Scalar.__add__, [product, bias], x.dtype), gates)


def _over_time(
    cell: Callable[..., Sequence[Lowered]],
    x: Lowered,
    starts: Sequence[Lowered | None],
    sequence_lens: Lowered | None,
    direction: str,
    result: Lowered,
) -> list[Lowered]:
    """The loop fills a history of each state. The cell takes a step's input and the states."""
    (steps, *shape), dtype, source = result.shape, result.dtype, stored(x)
    lengths = stored(sequence_lens or tensors.filled([shape[1]], steps, I64))
    first = tensors.filled([len(starts), steps + 1, *shape], 0, dtype)
    for index, start in enumerate(starts):
        if start is not None:
            part = tensors.reshape(start, [1, 1, *shape])
            first = stored(tensors.insert(part, first, [index, 0, 0, 0, 0]))

    def mirrored(turn: Scalar, direction_index: Scalar) -> Scalar:
        """The time that a direction reads in a turn of the loop. This is its own inverse."""
        return where(
            compare("eq", direction_index, int(direction != "reverse")), -turn + (steps - 1), turn
        )

    def is_live(time: Scalar | int, row: Scalar) -> Scalar:
        return compare("lt", time, checked(read(lengths, [row]), steps + 1))

    def step(history: Stored, at: list[Scalar]) -> Stored:
        (turn,) = at
        given = tabulate(
            [*shape[:2], x.shape[2]],
            dtype,
            lambda at: read(source, [mirrored(turn, at[0]), *at[1:]]),
        )

        def state(index: int) -> Lowered:
            return tabulate(shape, dtype, lambda at: read(history, [index, turn, *at]))

        new = [*map(stored, cell(given, *map(state, range(len(starts)))))]

        def record(history: Stored, at: list[Scalar]) -> Stored:
            moves = is_live(mirrored(turn, at[0]), at[1])
            for index, each in enumerate(new):
                element = where(moves, read(each, at), read(history, [index, turn, *at]))
                history = write(history, [index, turn + 1, *at], element)
            return history

        return for_each_position(history, shape, record)

    history = for_each_position(first, [steps], step)

    def output(at: list[Scalar]) -> Scalar:
        time, direction_index, row, _ = at
        return where(
            is_live(time, row), read(history, [0, mirrored(time, direction_index) + 1, *at[1:]]), 0
        )

    def last(index: int) -> Lowered:
        return tabulate(
            shape, dtype, lambda at: where(is_live(0, at[1]), read(history, [index, steps, *at]), 0)
        )

    return [tabulate(result.shape, dtype, output), *map(last, range(len(starts)))]


def _of_sum(activation: Callable[[Scalar], Scalar]) -> Callable[..., Lowered]:
    def element(first: Scalar, *others: Scalar) -> Scalar:
        return activation(sum(others, first))

    def apply(*terms: Lowered) -> Lowered:
        return Formula(element, terms, terms[0].dtype)

    return apply


_gate, _tanh_of_sum = _of_sum(_sigmoid), _of_sum(lambda x: x.apply(math.TanhOp))


def _times(left: Lowered, right: Lowered) -> Lowered:
    return Formula(Scalar.__mul__, [left, right], left.dtype)


@lowers(ops.CommonLSTM)
def lstm(*operands: Any, direction: str, result: Lowered, **_: Any) -> list[Lowered]:
    x, w, r, b, lengths, *starts, p = operands
    w, r = stored(w), stored(r)
    input_bias, state_bias = _for_each_row(b, 2, x)
    peek_in, peek_out, peek_forget = _for_each_row(p, 3, x)

    def cell(given: Lowered, hidden: Lowered, old: Lowered) -> Sequence[Lowered]:
        halves = _linear(given, w, input_bias, 4), _linear(hidden, r, state_bias, 4)
        let_in, let_out, forget, candidate = zip(*halves, strict=True)
        kept = _times(_gate(*forget, _times(peek_forget, old)), old)
        added = _times(_gate(*let_in, _times(peek_in, old)), _tanh_of_sum(*candidate))
        new = stored(Formula(Scalar.__add__, [kept, added], old.dtype))
        return _times(_gate(*let_out, _times(peek_out, new)), _tanh_of_sum(new)), new

    return _over_time(cell, x, starts, lengths, direction, result)


def _blend(share: Scalar, old: Scalar, new: Scalar) -> Scalar:
    return (-share + 1) * new + share * old


@lowers(ops.CommonGRU)
def gru(
    *operands: Any, direction: str, linear_before_reset: int, result: Lowered, **_: Any
) -> list[Lowered]:
    x, w, r, b, lengths, start = operands
    w, r = stored(w), stored(r)
    input_bias, state_bias = _for_each_row(b, 2, x)

    def cell(given: Lowered, hidden: Lowered) -> Sequence[Lowered]:
        new, old = _linear(given, w, input_bias, 3), _linear(hidden, r, state_bias, 3)
        keep, reset = _gate(new[0], old[0]), _gate(new[1], old[1])
        if linear_before_reset:
            recalled = _times(reset, old[2])
        else:
            recalled = _linear(_times(reset, hidden), r, state_bias, 3)[2]
        return [Formula(_blend, [keep, hidden, _tanh_of_sum(new[2], recalled)], hidden.dtype)]

    return _over_time(cell, x, [start], lengths, direction, result)
