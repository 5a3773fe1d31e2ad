"""Small shapes of the form that a run has shown, on which more trials take less time."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...runtime.arrays import Array
from ..heads import Broadcast, Move
from ..slices import BackwardSlice, Values
from ..terms import Term
from .runner import Seen

_SHRUNK = 9
"""Large dims shrink to this size and the next ones."""


def shrunk(
    slices: Sequence[BackwardSlice], leaves: Mapping[Term, Seen], constants: Values
) -> tuple[Mapping[Term, Seen], dict[Term, Array]]:
    """The leaves, and the constants with the same sizes replaced where they list them."""
    fixed = {dim for value in constants.values() for dim in value.shape}
    for head in (step.head for each in slices for step in each.steps):
        if isinstance(head, Move):
            fixed.update(head.step.before, head.step.after)
        elif isinstance(head, Broadcast):
            fixed.update(head.shape)
    large = {dim for seen in leaves.values() for dim in seen.shape if dim > 4 * _SHRUNK}
    if not (sizes := {dim: _SHRUNK + place for place, dim in enumerate(sorted(large - fixed))}):
        return leaves, {}

    def listed(array: Array) -> Array:
        if array.dtype.kind not in "iu" or array.ndim > 1:
            return array
        smaller = [sizes.get(each, each) for each in array.ravel().tolist()]
        return np.array(smaller, array.dtype).reshape(array.shape)

    small = {
        leaf: Seen(
            tuple(sizes.get(dim, dim) for dim in seen.shape),
            listed(seen.some) if leaf.is_shape_code else seen.some,
        )
        for leaf, seen in leaves.items()
    }
    return small, {term: listed(value) for term, value in constants.items()}
