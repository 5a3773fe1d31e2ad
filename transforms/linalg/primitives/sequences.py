"""Lowerings of the primitives in which each element depends on earlier ones: scans and TopK."""

from collections.abc import Callable
from typing import Any

from ....dialects import ops
from .. import tensors
from ..expressions import lowers
from ..positions import Position, clamped, for_each_position, read, tabulate, with_index, write
from ..scalars import I64, Scalar, beats, compare, where
from ..values import Lowered, Stored, stored


def _scan(combine: Callable[[Scalar, Scalar], Scalar], neutral: int) -> Callable[..., Lowered]:
    def lowering(x: Lowered, axis: Lowered, *, exclusive: bool, reverse: bool) -> Lowered:
        source, along = stored(x), int(axis.number())
        length = x.shape[along]

        def step(so_far: Stored, at: list[Scalar]) -> Stored:
            current, previous = (
                with_index(at, along, -index + (length - 1) if reverse else index)
                for index in (at[along], clamped(at[along] - 1, length))
            )
            total = combine(
                read(so_far, previous), read(source, previous if exclusive else current)
            )
            is_neutral = compare("lt", at[along], int(exclusive))
            return write(so_far, current, where(is_neutral, neutral, total))

        return for_each_position(tensors.filled(x.shape, neutral, x.dtype), x.shape, step)

    return lowering


lowers(ops.Cumsum)(_scan(Scalar.__add__, 0))
lowers(ops.Cumprod)(_scan(Scalar.__mul__, 1))


@lowers(ops.TopKV2)
def top_k(
    x: Lowered, k: Lowered, *, dim: int, largest: bool, result: Lowered, **_: Any
) -> list[Lowered]:
    """A selection sort: each place takes the best element that sorts after the previous one."""
    source, length = stored(x), x.shape[dim]

    def element(at: Position, index: Scalar) -> Scalar:
        return read(source, with_index(at, dim, clamped(index, length)))

    def step(chosen: Stored, position: list[Scalar]) -> Stored:
        *at, candidate = position

        def precedes(first: Scalar, second: Scalar) -> Scalar:
            ahead, behind = [element(at, first), element(at, second)][:: 1 if largest else -1]
            is_not_beaten = compare("eq", beats("gt", behind, ahead), False)
            return beats("gt", ahead, behind) | (is_not_beaten & compare("lt", first, second))

        best = read(chosen, at)
        previous = read(chosen, with_index(at, dim, clamped(at[dim] - 1, length)))
        is_unused = compare("eq", at[dim], 0) | precedes(previous, candidate)
        wins = is_unused & (compare("lt", best, 0) | precedes(candidate, best))
        return write(chosen, at, where(wins, candidate, best))

    indices = for_each_position(
        tensors.filled(result.shape, -1, I64), [*result.shape, length], step
    )
    return [tabulate(result.shape, x.dtype, lambda at: element(at, read(indices, at))), indices]
