"""Do once, before a Split, what is done to each of its parts."""

from collections.abc import Iterator, Sequence

from ...dialects.definitions import Dim, Expr, constant
from ...dialects.definitions.facts import static
from ...dialects.ir.node import NodeOp, consumers, producer
from ...dialects.ops import SplitV, Transpose
from ..rules.base import Replacement
from ..rules.clusters import (
    Finder,
    FitTest,
    cluster_rule,
    first_operand,
    is_a,
    node_satisfies,
    read_as,
)
from ..rules.reshape_targets import dims_not_zero, is_reshape, with_dims
from .concats import is_split
from .transposes import perm_of

_MAX_PARTS = 16


def _one_for_each_part(test: FitTest) -> Finder:
    """Finds a Split, and the node that alone reads each of its outputs."""

    def find(node: NodeOp) -> Iterator[Sequence[NodeOp]]:
        split = producer(node.inputs[0])
        if 1 < len(split.outputs) <= _MAX_PARTS and node_satisfies(split, is_split):
            uses = [use for part in split.outputs if part.has_one_use() for use in consumers(part)]
            readers = [
                user for user, operand in uses if operand == 0 and node_satisfies(user, test)
            ]
            if len(readers) == len(split.outputs):
                yield *readers, split

    return find


def _whole_and_axis(part: Expr) -> tuple[Expr, int] | None:
    split = read_as(part, SplitV)
    x, _, axis = (None, None, None) if split is None else split.operands
    return None if x is None or axis is None else (x, x.axis(axis.number()))


def split_into(x: Expr, sizes: Sequence[Dim], axis: int) -> Sequence[Expr]:
    return SplitV(x, list(sizes), constant(axis, "i32"), num_split=len(sizes))


@cluster_rule(is_reshape, _one_for_each_part(is_reshape))
def reshape_before_split(*results: Expr) -> Replacement:
    """Reshape each part into heads  =>  Reshape the whole, and split its heads."""
    if (found := _whole_and_axis(first_operand(results[0]))) is None:
        return None
    x, axis = found
    before, after = x.dims[:axis], results[0].dims[axis + 1 :]
    if any(y.rank <= axis or y.dims != (*before, y.dims[axis], *after) for y in results):
        return None
    sizes = static([y.dims[axis] for y in results])
    whole = with_dims(x, [*before, sum(sizes), *after], dims_not_zero(*results))
    return None if whole is None else split_into(whole, sizes, axis)


@cluster_rule(is_a(Transpose), _one_for_each_part(is_a(Transpose)))
def transpose_before_split(*results: Expr) -> Replacement:
    """Transpose each part alike  =>  Transpose the whole."""
    found, perm = _whole_and_axis(first_operand(results[0])), perm_of(results[0])
    if found is None or perm is None or any(perm_of(y) != perm for y in results):
        return None
    x, axis = found[0], perm.index(found[1])
    return split_into(Transpose(x, perm), static([y.dims[axis] for y in results]), axis)


RULES = (reshape_before_split, transpose_before_split)
