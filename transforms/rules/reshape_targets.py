"""Say a shape with constants alone, while some of its dims stay unknown."""

from collections.abc import Collection, Sequence

from ...dialects.definitions import Dim, Expr, Trait
from ...dialects.definitions.dims import differ
from ...dialects.definitions.fitting import Fit
from ...dialects.ops import Reshape, Squeeze, Unsqueeze
from ...dialects.ops.shapes import added_ones, dims_beside_minus_one
from .clusters import read_as


def is_reshape(fit: Fit) -> bool:
    traits = fit.definition.traits
    return Trait.ONLY_RESHAPES in traits and Trait.IDENTITY not in traits


def with_dims(x: Expr, dims: Sequence[Dim], not_zero: Collection[Dim] = ()) -> Expr | None:
    """The elements of `x` in these dims, by at most one node that needs no computed shape."""
    if x.shape == tuple(dims):
        return x
    if (target := _constant_target(x.shape or (), dims, not_zero)) is not None:
        return Reshape(x, target)
    if x.shape is not None and (added := added_ones(x.shape, dims)):
        return Unsqueeze(x, axes=added)
    if x.shape is not None and (dropped := added_ones(dims, x.shape)):
        return Squeeze(x, axis=dropped)
    return None


def _constant_target(
    given: Sequence[Dim], wanted: Sequence[Dim], not_zero: Collection[Dim]
) -> list[int] | None:
    """A 0 copies a dim. One other dim may be -1, but that means nothing beside an empty one."""
    if 0 in wanted:
        return None
    target = [
        dim if isinstance(dim, int) else 0 if dim in given[axis : axis + 1] else -1
        for axis, dim in enumerate(wanted)
    ]
    copied = [dim for dim, number in zip(wanted, target, strict=True) if number == 0]
    is_full = all(differ(dim, 0) or dim in not_zero for dim in copied)
    return target if target.count(-1) <= is_full else None


def dims_not_zero(*reshaped: Expr) -> set[Dim]:
    """The dims that stand beside a -1 in these reshapes, which fail if one of them is 0."""
    found: set[Dim] = set()
    for result in reshaped:
        if (op := read_as(result, Reshape)) is not None and op.operands[1] is not None:
            found.update(dims_beside_minus_one(op.operands[1], result))
    return found
