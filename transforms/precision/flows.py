"""Follow f32 values through the nodes that hand on some property of them."""

from collections.abc import Callable, Iterable

import numpy as np

from ...dialects.analysis.order import reachable
from ...dialects.definitions import Trait
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ...interpreters.runtime.arrays import Array
from .candidates import is_f32

Passes = Callable[[NodeOp], bool]
SUMS = frozenset({"Add", "AddV2", "Sub"})


def moves_or(*kinds: str) -> Passes:
    return lambda node: node.kind in kinds or node.kind == "Cast" or node.has(Trait.MOVES_DATA)


def downstream(values: Iterable[Tensor], passes: Passes) -> dict[Tensor, None]:
    """The values, and what such nodes make of them."""
    return reachable(
        values, lambda x: (y for n in users_of([x]) if passes(n) for y in n.outputs if is_f32(y))
    )


def upstream(values: Iterable[Tensor], passes: Passes) -> dict[Tensor, None]:
    """The values, and what such nodes make them of."""
    return reachable(
        values, lambda y: filter(is_f32, producer(y).inputs) if passes(producer(y)) else ()
    )


def users_of(values: Iterable[Tensor]) -> list[NodeOp]:
    """Those that read the elements."""
    users = (user for value in values for user, _ in consumers(value))
    return [user for user in users if not user.has(Trait.READS_ONLY_SHAPES)]


def peak_of(array: Array) -> float:
    """The largest finite magnitude."""
    peak = max(float(array.max(initial=0)), -float(array.min(initial=0)))
    return peak if np.isfinite(peak) else peak_of(array[np.isfinite(array)])
