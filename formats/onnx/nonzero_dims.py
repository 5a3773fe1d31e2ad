"""The dims that are not 0 once a value exists, because a Reshape before it would have failed.

A computed 0 in a Reshape's target copies a dim, so inference cannot always take a computed size
for the result's. Most networks rule out empty inputs early, by a -1 beside their dims.
"""

from collections.abc import Iterable

from ...dialects.definitions import Dim, Symbolic

NonzeroDims = frozenset[Symbolic]

_MAX_DIMS = 16
"""Knowing fewer is safe, and keeps the work for a node constant."""


def joined(known: Iterable[NonzeroDims], found: Iterable[Dim] = ()) -> NonzeroDims:
    """What holds behind a node: all that held of its inputs, and the dims that it needs itself."""
    dims = frozenset[Symbolic]().union(*known, [dim for dim in found if type(dim) is Symbolic])
    if len(dims) <= _MAX_DIMS:
        return dims
    named = [dim for dim in dims if dim.name]
    return frozenset(sorted(named, key=lambda dim: (len(dim.name), dim.name))[:_MAX_DIMS])
