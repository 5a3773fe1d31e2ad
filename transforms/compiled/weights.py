"""Match the weights of a compiled node to those of its members. No name ties the two together."""

from collections.abc import Iterator, Mapping
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ...dialects.dtypes import ALL_FLOATS, DType
from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...interpreters.runtime.arrays import Array, epsilon, relative_error
from ...interpreters.runtime.functions import constant_data
from ...interpreters.runtime.logical import logical_array
from ...interpreters.runtime.state import blaming
from .members import Cut, forms_of_members
from .pairing import SourcePairing

_ROUNDINGS = 4
"""A weight may be off by this many steps of its type, or of f16 if it has been through that."""


class Weights(NamedTuple):
    """The members of a node, in the form that its weights fit best."""

    cut: Cut
    compiled: dict[NodeOp, Array]
    """For constants of the cut, the compiled weights in their shape."""
    differing: dict[str, float]
    """By name, the compiled weights that are not the source's rounded, with the relative error."""
    stood_in: list[str]
    """The source's weights for which the node has none."""
    unplaced: list[str]
    """The compiled weights for which the members have no place."""

    def findings(self) -> list[str]:
        found = [
            f"its weight {quote(name)} differs from the source's by {error:.1e}"
            for name, error in self.differing.items()
        ]
        if self.stood_in:
            found.append(f"the source's {', '.join(map(quote, self.stood_in))} stood in")
        if self.unplaced:
            found.append(f"{', '.join(map(quote, self.unplaced))} matched nothing in the source")
        return found


def match_weights(node: NodeOp, pairing: SourcePairing) -> Weights:
    """Raises `NotFromSource` if the node's members cannot be found."""
    own: dict[Tensor, Array] = {}
    for x in filter(_is_learned, node.inputs):
        with blaming(producer(x)):
            if (array := constant_data(producer(x))) is not None:
                own[x] = logical_array(x, array)
    tried: list[Weights] = []
    for cut in forms_of_members(node, pairing):
        tried.append(_match(cut, own))
        if not tried[-1].findings():
            break
    return min(tried, key=lambda w: (len(w.stood_in + w.unplaced), sum(w.differing.values())))


def _match(cut: Cut, own: Mapping[Tensor, Array]) -> Weights:
    """Equal values pair up first. Others do so only where their size leaves no choice."""
    wanted = {node: a for node, a in cut.constants().items() if _is_learned(node.outputs[0])}
    options = {
        (place, x): min(_arrangements(weight, array), key=lambda each: each[0])[1]
        for place, array in wanted.items()
        for x, weight in own.items()
        if weight.size == array.size
    }
    equal = [pair for pair, weight in options.items() if _is_rounding(weight, wanted[pair[0]])]
    equal.sort(key=lambda pair: relative_error(options[pair], wanted[pair[0]]))
    chosen: dict[NodeOp, Tensor] = {}
    for place, x in equal:
        if place not in chosen and x not in chosen.values():
            chosen[place] = x
    free = [(place, x) for place, x in options if place not in chosen and x not in chosen.values()]
    sizes = [own[x].size for _, x in free]
    forced = {place: x for place, x in free if sizes.count(own[x].size) == 1}
    # The compiler keeps one copy of equal constants.
    chosen = dict(reversed(equal)) | chosen
    # A weight that is left over may have been worked into the others, and would count twice.
    forced = forced if wanted.keys() <= {*chosen, *forced} else {}
    chosen |= forced
    errors = {x: relative_error(options[place, x], wanted[place]) for place, x in forced.items()}
    return Weights(
        cut,
        {place: options[place, x] for place, x in chosen.items()},
        {producer(x).node_name: error for x, error in errors.items()},
        [place.node_name for place in wanted if place not in chosen],
        [producer(x).node_name for x in own if x not in chosen.values()],
    )


def _is_learned(value: Tensor) -> bool:
    """Wider integers are axes and shapes, which the compiler turns into attributes."""
    return value.type.dtype in ALL_FLOATS or value.type.dtype is DType.INT8


def _arrangements(weight: Array, like: Array) -> Iterator[tuple[float, Array]]:
    """The weight in the source's shape. Its axes change places only if that is clearly better."""
    yield relative_error(weight.reshape(like.shape), like) / 2, weight.reshape(like.shape)
    weight = weight.squeeze()
    for axes in [*permutations(range(weight.ndim))][1:]:
        if (moved := weight.transpose(axes)).shape == like.squeeze().shape:
            yield relative_error(moved.reshape(like.shape), like), moved.reshape(like.shape)


def _is_rounding(weight: Array, exact: Array) -> bool:
    if weight.dtype.kind == "i":
        return np.array_equal(weight, exact)
    step = _ROUNDINGS * max(epsilon(weight.dtype), epsilon(np.dtype(np.float16)))
    with np.errstate(all="ignore"):
        rounded = exact.astype(weight.dtype).astype(np.float64)
    typical = float(np.abs(rounded[np.isfinite(rounded)]).sum()) / max(exact.size, 1)
    return np.allclose(weight.astype(np.float64), rounded, step, step * typical, equal_nan=True)
