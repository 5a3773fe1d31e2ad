"""Remove expands that repeat nothing, or whose work a broadcast does."""

from collections.abc import Iterator, Sequence

from ...dialects.definitions import Application, Expr, Trait
from ...dialects.definitions.expressions import Result
from ...dialects.definitions.fitting import Fit
from ...dialects.ir.node import NodeOp, producer
from ...dialects.ops import BroadcastTo, Expand, GatherV2, Tile
from ..rules import exact
from ..rules.base import Replacement
from ..rules.clusters import (
    application_of,
    applied_to,
    chain_rule,
    cluster_rule,
    first_operand,
    is_a,
    node_satisfies,
    read_as,
)
from ..rules.reshape_targets import is_reshape, with_dims

_MAX_INDICES = 1024

_is_repeat = is_a(Expand, BroadcastTo, Tile)


def _repeat_behind(expr: Expr) -> Application | None:
    """The op that broadcasts its first operand to this value. A Tile does so to dims of 1."""
    if (tile := read_as(expr, Tile)) is None:
        return read_as(expr, Expand) or read_as(expr, BroadcastTo)
    pairs = zip(reversed(_source(tile).dims), reversed(expr.dims), strict=False)
    return tile if all(own in (1, dim) for own, dim in pairs) else None


def _source(op: Application) -> Expr:
    assert op.operands[0] is not None
    return op.operands[0]


@chain_rule(_is_repeat)
def idle_expand(y: Expr) -> Replacement:
    """An Expand, BroadcastTo or Tile that adds at most dims of 1."""
    if y.shape is None or (op := _repeat_behind(y)) is None or (x := _source(op)).shape is None:
        return None
    return with_dims(x, y.dims) if y.dims == (*[1] * (y.rank - x.rank), *x.dims) else None


def _broadcasts(fit: Fit) -> bool:
    traits = fit.definition.traits
    is_unary = len(fit.inputs) == len(fit.outputs) == 1 and Trait.ELEMENTWISE in traits
    return Trait.BROADCASTS_ON_CHIP in traits or (
        is_unary and Trait.READS_ONLY_SHAPES not in traits
    )


def _with_a_repeat(node: NodeOp) -> Iterator[Sequence[NodeOp]]:
    sources = dict.fromkeys(map(producer, node.inputs))
    return ((node, source) for source in sources if node_satisfies(source, _is_repeat))


def _without_the_repeat(y: Expr) -> tuple[Expr, Application] | None:
    repeated = next(x for x in application_of(y).operands if isinstance(x, Result))
    if (repeat := _repeat_behind(repeated)) is None:
        return None
    return applied_to(y, lambda x: _source(repeat) if x is repeated else x), repeat


@exact
@cluster_rule(_broadcasts, _with_a_repeat)
def expand_into_broadcast(y: Expr) -> Replacement:
    """Expand(x: 1x8, [4, 8]) + y: 4x8  =>  x + y"""
    found = _without_the_repeat(y)
    return found[0] if found is not None and found[0].shape == y.shape else None


def _with_a_lone_repeat(node: NodeOp) -> Iterator[Sequence[NodeOp]]:
    """Expands in a row stay, or each would follow the others down a long chain."""
    for pair in _with_a_repeat(node):
        if not any(node_satisfies(producer(value), _is_repeat) for value in pair[1].inputs):
            yield pair


@exact
@cluster_rule(_broadcasts, _with_a_lone_repeat)
def expand_last(y: Expr) -> Replacement:
    """Cast(Expand(x, s)) * 2  =>  Expand(Cast(x) * 2, s), where a later broadcast may take it."""
    if (found := _without_the_repeat(y)) is None:
        return None
    small, repeat = found
    if repeat.definition is Tile or small.shape is None or small.shape != _source(repeat).shape:
        return None
    return repeat.definition(small, repeat.operands[1])


@chain_rule(is_reshape, _is_repeat, is_reshape)
def repeat_by_gather(y: Expr) -> Replacement:
    """Reshape(Expand(Unsqueeze(x)))  =>  Gather(x, [0, 0, 1, 1]), as attention repeats heads."""
    repeated = first_operand(y)
    x = first_operand(opened := first_operand(repeated))
    if _repeat_behind(repeated) is None or x.rank != y.rank:
        return None
    for axis, (dim, total) in enumerate(zip(x.dims[:-1], y.dims, strict=False)):
        if isinstance(dim, int) and isinstance(total, int) and 0 < dim < total <= _MAX_INDICES:
            before, after, count = x.dims[:axis], x.dims[axis + 1 :], total // dim
            steps = [(*before, *middle, *after) for middle in ((dim, 1), (dim, count), (total,))]
            if steps == [opened.shape, repeated.shape, y.shape]:
                return GatherV2(x, [index // count for index in range(total)], axis)
    return None


RULES = (idle_expand, repeat_by_gather, expand_into_broadcast, expand_last)
