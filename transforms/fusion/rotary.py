"""Fuse rotary position embeddings, in the layout that the chip's op takes best."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, cast

from ...dialects import ops
from ...dialects.analysis.manager import AnalysisManager
from ...dialects.definitions import Application, Expr, Ints
from ...dialects.definitions.expressions import Leaf, Result
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ops.attention import SWAP_HEADS
from ...dialects.ops.rotary import (
    HALVES,
    INTERLEAVED,
    paired,
    partly_rotated,
    rotated_heads,
    turned_pairs,
)
from ...dialects.targets import Support, Target, target_of
from ..rules import require, rule
from ..rules.base import MatchFailure, Replacement
from ..rules.clusters import (
    ClusterRule,
    application_of,
    first_operand,
    is_a,
    node_satisfies,
    read_as,
)
from ..rules.driver import ChipRulePass
from ..rules.matching import Match
from ..rules.rule import Steps
from .links import is_transpose

_is_split = is_a(ops.SplitV)

_Forms = Iterator[tuple[Application, Expr]]
"""Each op that could do the work, with the result."""


def _splits_behind_transpose(value: Tensor) -> list[NodeOp]:
    """The Splits, if any, that cut a value out of a Transpose, and then that. Or else nothing."""
    nodes: list[NodeOp] = []
    while value.has_one_use() or not nodes:
        nodes.append(node := producer(value))
        if node_satisfies(node, is_transpose):
            return nodes
        if not node_satisfies(node, _is_split):
            break
        value = max(node.inputs, key=lambda each: len(each.type.shape or ()))  # Not its axis.
    return []


def _chip_ops(x: Expr, cos: Expr, sin: Expr, mode: int) -> Iterator[Expr]:
    yield ops.RotaryPositionEmbedding(x, cos, sin, mode=mode)
    if mode == HALVES:
        yield ops.RotaryMul(x, cos, sin)


def _in_place(x: Expr, cos: Expr, sin: Expr, mode: int) -> _Forms:
    yield from ((application_of(y), y) for y in _chip_ops(x, cos, sin, mode))
    if cos.dims[:-1] == (*x.dims[:2], 1) and all(isinstance(dim, int) for dim in x.dims[2:]):
        # Some kernels have one table for all samples, so the samples become one long sequence.
        rows, cos, sin = (ops.Reshape(each, [1, -1, *each.dims[2:]]) for each in (x, cos, sin))
        for y in _chip_ops(rows, cos, sin, mode):
            yield application_of(y), ops.Reshape(y, ops.Shape(x), allowzero=1)


def _with_heads_last(x: Expr, cos: Expr, sin: Expr, mode: int) -> _Forms:
    if x.rank == 4 and cos.dims[1] == 1:
        cos, sin = (ops.Unsqueeze(ops.Squeeze(each, axis=[1]), axes=[2]) for each in (cos, sin))
        for op, y in _in_place(ops.Transpose(x, SWAP_HEADS), cos, sin, mode):
            yield op, ops.Transpose(y, SWAP_HEADS)


def _fused(matched: Expr, x: Expr, cos: Expr, sin: Expr, mode: int) -> Expr:
    """The best form that the chip runs. `x` is made of the graph's `matched` value."""
    require(isinstance(matched, Leaf), "it rotates a constant")
    require(cos.dims == sin.dims, "its two tables are not known to have one shape")
    require(cos.dims[-1:] == x.dims[-1:], "its tables do not have a column for each element")
    if cos.rank < x.rank:
        cos, sin = (ops.Unsqueeze(each, axes=range(x.rank - each.rank)) for each in (cos, sin))
    value = cast(Leaf[Tensor], matched).handle
    target, ways = cast(Target, target_of(value.op)), [_in_place, _with_heads_last]
    if _splits_behind_transpose(value):  # The two Transposes will cancel.
        ways.reverse()
    reasons: list[str] = []
    for op, y in (form for way in ways for form in way(x, cos, sin, mode)):
        if target.supports(op) is Support.YES:
            return y
        reasons += [target.why_not(op)] * target.lists(op.definition.name)
    raise MatchFailure(reasons[0] if reasons else f"{target.soc} is not known to have such an op")


def _fused_by_pairs(matched: Expr, x: Expr, cos: Expr, sin: Expr, mode: int) -> Expr:
    """For tables with one column for each pair."""
    return _fused(matched, x, paired(cos, cos, mode), paired(sin, sin, mode), mode)


def _expect_halves(a: Expr, b: Expr, *axes: int) -> None:
    is_last = all(a.axis(axis) == a.rank - 1 for axis in axes)
    require(is_last and a.dims == b.dims, "it does not pair two halves of the last axis")


@rule
def rotary_of_halves(x: Expr, cos: Expr, sin: Expr, sizes: Expr, *, axis: int, join: int) -> Steps:
    """x * cos + Concat(-b, a) * sin  =>  mode 0, where a, b = Split(x)"""
    a, b = ops.SplitV(x, sizes, axis, num_split=2)
    yield x * cos + ops.ConcatD(-b, a, concat_dim=join) * sin
    _expect_halves(a, b, axis, join)
    return _fused(x, x, cos, sin, HALVES)


@rule
def rotary_of_half_tables(
    x: Expr, cos: Expr, sin: Expr, sizes: Expr, *, axis: int, join: int
) -> Steps:
    """Concat(a * cos - b * sin, b * cos + a * sin)  =>  mode 0, where a, b = Split(x)"""
    a, b = ops.SplitV(x, sizes, axis, num_split=2)
    yield ops.ConcatD(*turned_pairs(a, b, cos, sin), concat_dim=join)
    _expect_halves(a, b, axis, join)
    return _fused_by_pairs(x, x, cos, sin, HALVES)


@rule
def rotary_of_half_tables_and_rest(
    x: Expr, cos: Expr, sin: Expr, sizes: Expr, rest: Expr, *, axis: int, join: int
) -> Steps:
    """The same, where the Concat has a third operand."""
    a, b = ops.SplitV(x, sizes, axis, num_split=2)
    yield ops.ConcatD(*turned_pairs(a, b, cos, sin), rest, concat_dim=join)
    _expect_halves(a, b, axis, join)
    return ops.ConcatD(_fused_by_pairs(x, x, cos, sin, HALVES), rest, concat_dim=join)


@rule
def rotary_of_three_parts(
    x: Expr, cos: Expr, sin: Expr, sizes: Expr, *, axis: int, join: int
) -> Steps:
    """The same, where a, b, rest = Split(x)."""
    a, b, rest = ops.SplitV(x, sizes, axis, num_split=3)
    yield ops.ConcatD(*turned_pairs(a, b, cos, sin), rest, concat_dim=join)
    _expect_halves(a, b, axis, join)
    require(cos.dims[-1:] == a.dims[-1:], "its tables do not have a column for each pair")
    return partly_rotated(x, cos, sin, HALVES, partial(_fused_by_pairs, x))


def _neighbours(x: Expr, ends: Sequence[Expr], axes: Ints) -> list[Expr]:
    return [ops.StridedSliceV3(x, [first], end, axes, [2]) for first, end in enumerate(ends)]


def _woven(parts: Sequence[Expr], shape: Expr, new: Ints, join: int, zero: int) -> Expr:
    """`stack(parts, -1).flatten(-2)`, if `_expect_neighbours` agrees."""
    stack = ops.ConcatD(*[ops.Unsqueeze(each, axes=new) for each in parts], concat_dim=join)
    return ops.Reshape(stack, shape, allowzero=zero)


def _expect_neighbours(x: Expr, a: Expr, b: Expr, woven: Expr, *stacked_on: int) -> None:
    is_whole = a.dims == b.dims and woven.dims == x.dims == (*a.dims[:-1], 2 * a.dims[-1])
    stack = first_operand(woven).dims
    is_last = stack == (*a.dims, 2) and all(axis in (-1, a.rank) for axis in stacked_on)
    require(is_whole and is_last, "it does not pair all neighbours")


@rule
def rotary_of_neighbours(
    x: Expr, cos: Expr, sin: Expr, a_end: Expr, b_end: Expr, shape: Expr,
    *, axes: Ints, new: Ints, join: int, zero: int,
) -> Steps:  # fmt: skip
    """x * cos + Flatten(Stack(-b, a)) * sin  =>  mode 1, where a, b = x[::2], x[1::2]"""
    a, b = _neighbours(x, (a_end, b_end), axes)
    yield x * cos + (turned := _woven((-b, a), shape, new, join, zero)) * sin
    _expect_neighbours(x, a, b, turned, *new, join)
    return _fused(x, x, cos, sin, INTERLEAVED)


@rule
def rotary_of_neighbours_and_half_tables(
    x: Expr, cos: Expr, sin: Expr, a_end: Expr, b_end: Expr, shape: Expr,
    *, axes: Ints, new: Ints, join: int, zero: int,
) -> Steps:  # fmt: skip
    """Flatten(Stack(a * cos - b * sin, b * cos + a * sin))  =>  mode 1"""
    a, b = _neighbours(x, (a_end, b_end), axes)
    yield (y := _woven(turned_pairs(a, b, cos, sin), shape, new, join, zero))
    _expect_neighbours(x, a, b, y, *new, join)
    return _fused_by_pairs(x, x, cos, sin, INTERLEAVED)


def _flat(pairs: Expr, *axes: int) -> Expr:
    is_last = pairs.rank > 1 and all(pairs.axis(axis) == pairs.rank - 1 for axis in axes)
    require(is_last and pairs.dims[-1] == 2, "its last axis holds no pairs")
    return ops.Reshape(pairs, [*[0] * (pairs.rank - 2), 2 * pairs.dims[-2]])


@rule
def rotary_of_indexed_pairs(
    pairs: Expr, cos: Expr, sin: Expr, shape: Expr,
    *, axis: int, new: Ints, join: int, zero: int, **others: Any,
) -> Steps:  # fmt: skip
    """The same, where a, b = pairs[..., 0], pairs[..., 1]."""
    a, b = (ops.GatherV2(pairs, index, axis, **others) for index in (0, 1))
    yield (y := _woven(turned_pairs(a, b, cos, sin), shape, new, join, zero))
    _expect_neighbours(x := _flat(pairs, axis), a, b, y, *new, join)
    return _fused_by_pairs(pairs, x, cos, sin, INTERLEAVED)


@rule
def rotary_of_unbound_pairs(
    pairs: Expr, cos: Expr, sin: Expr, sizes: Expr, shape: Expr,
    *, axis: int, old: Ints, new: Ints, join: int, zero: int,
) -> Steps:  # fmt: skip
    """The same, where a, b = pairs.unbind(-1)."""
    a, b = (ops.Squeeze(each, axis=old) for each in ops.SplitV(pairs, sizes, axis, num_split=2))
    yield (y := _woven(turned_pairs(a, b, cos, sin), shape, new, join, zero))
    _expect_neighbours(x := _flat(pairs, axis, *old), a, b, y, *new, join)
    return _fused_by_pairs(pairs, x, cos, sin, INTERLEAVED)


@rule
def rotary_of_unbound_neighbours(
    x: Expr, cos: Expr, sin: Expr, view: Expr, sizes: Expr, shape: Expr,
    *, axis: int, old: Ints, new: Ints, join: int, view_zero: int, zero: int,
) -> Steps:  # fmt: skip
    """x * cos + Flatten(Stack(-b, a)) * sin  =>  mode 1, where a, b = Reshape(x).unbind(-1)

    The Squeeze and the Unsqueeze of `a` have cancelled.
    """
    a, b = ops.SplitV(ops.Reshape(x, view, allowzero=view_zero), sizes, axis, num_split=2)
    negated = ops.Unsqueeze(-(odd := ops.Squeeze(b, axis=old)), axes=new)
    turned = ops.Reshape(ops.ConcatD(negated, a, concat_dim=join), shape, allowzero=zero)
    yield x * cos + turned * sin
    _expect_neighbours(x, odd, odd, turned, axis, *old, *new, join)
    return _fused(x, x, cos, sin, INTERLEAVED)


@rule
def rotary_of_onnx(
    x: Expr, cos: Expr, sin: Expr, ids: Expr | None = None, *, interleaved: bool, heads: int
) -> Steps:
    """RotaryEmbedding  =>  mode 0 or 1, on tables with each column twice"""
    yield ops.RotaryEmbedding(x, cos, sin, ids, interleaved=interleaved, heads=heads)
    mode = INTERLEAVED if interleaved else HALVES
    return rotated_heads(x, cos, sin, ids, mode, heads, partial(_fused_by_pairs, x))


class _ThroughSplits(ClusterRule):
    """Its results are that of a Transpose, and the other parts of the Splits above that."""

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        for nodes in self._find(node):
            read = {value for each in nodes for value in each.inputs}
            roots = [value for each in nodes for value in each.outputs if value not in read]
            yield Match({}, tuple(nodes), tuple(roots))


def _with_first_transpose(node: NodeOp) -> Iterator[Sequence[NodeOp]]:
    if above := _splits_behind_transpose(node.inputs[0]):
        yield node, *above


def _swapped(y: Expr) -> Expr | None:
    """The tensor of which this is the other layout."""
    op = read_as(y, ops.Transpose)
    x, perm = op.operands if op else (None, None)
    return x if perm is not None and perm.elements == SWAP_HEADS else None


def transpose_after_split(y: Expr, *others: Expr) -> Replacement:
    """Transpose(a), b  =>  c, Transpose(d), where a, b = Split(Transpose(x)) and c, d = Split(x)"""

    @cache
    def parts(op: Application) -> Sequence[Expr]:
        split = read_as(op.results[0], ops.SplitV)
        require(split, "its first Transpose has another order")
        whole, sizes, axis = cast(Sequence[Expr], cast(Application, split).operands)
        other_axis = ops.constant(SWAP_HEADS[whole.axis(axis.number())], "i32")
        return ops.SplitV(unswapped(whole), sizes, other_axis, num_split=len(op.results))

    def unswapped(part: Expr) -> Expr:
        x = _swapped(part)
        return parts(application_of(part))[cast(Result, part).index] if x is None else x

    if (part := _swapped(y)) is None:
        return None
    return [unswapped(part), *[ops.Transpose(unswapped(each), SWAP_HEADS) for each in others]]


@rule
def transpose_after_concat(a: Expr, b: Expr, *, axis: int) -> Steps:
    """Concat(Transpose(a), Transpose(b))  =>  Transpose(Concat(a, b)), on the last axis"""
    yield ops.ConcatD(ops.Transpose(a, SWAP_HEADS), ops.Transpose(b, SWAP_HEADS), concat_dim=axis)
    return ops.Transpose(ops.ConcatD(a, b, concat_dim=3), SWAP_HEADS) if a.axis(axis) == 3 else None


@dataclass(frozen=True)
class FuseRotary(ChipRulePass):
    """For a chip, make one node of a rotary position embedding.

        x * cos + Concat(-b, a) * sin    =>    RotaryPositionEmbedding(x, cos, sin)

    Here a, b = Split(x). It also knows pairs of neighbours, tables of half the size, and ONNX's
    RotaryEmbedding. If `x` was transposed from BSND to BNSD, the op works on BSND, and the
    Transpose moves behind it, where an attention can take it in.
    """

    name = "fuse-rotary"
    rules = (
        rotary_of_halves,
        rotary_of_half_tables,
        rotary_of_half_tables_and_rest,
        rotary_of_three_parts,
        rotary_of_neighbours,
        rotary_of_neighbours_and_half_tables,
        rotary_of_indexed_pairs,
        rotary_of_unbound_pairs,
        rotary_of_unbound_neighbours,
        rotary_of_onnx,
        _ThroughSplits(transpose_after_split, is_transpose, _with_first_transpose),
        transpose_after_concat,
    )
