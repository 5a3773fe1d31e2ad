"""Shorten and merge Concats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, cast

from ...dialects.definitions import Application, Expr
from ...dialects.definitions.signatures import port_of_each
from ...dialects.ir.node import NodeOp, producer
from ...dialects.ops import ConcatD, SplitV
from ..rules import RulePass, require
from ..rules.base import Replacement
from ..rules.clusters import application_of, chain_rule, cluster_rule, is_a, node_satisfies, read_as
from ..rules.equivalent_forms import family_of

_MAX_PARTS = 64
"""Wider Concats are not made, so that a long chain of them takes linear time."""


is_concat, is_split = is_a(ConcatD), is_a(SplitV)


def parts_and_axis(expr: Expr) -> tuple[list[Expr], int] | None:
    if (op := read_as(expr, ConcatD)) is None:
        return None
    return [x for x in op.operands if x is not None], expr.axis(op.attributes["concat_dim"])


def _joined_like(parts: Sequence[Expr], model: Expr) -> Expr:
    """Other parts, joined along the axis of a Concat, and in its form if it is one of GE's."""
    op = application_of(model)
    if len(parts) == 1:
        return parts[0]
    if family_of(op.definition) != family_of(ConcatD):
        op = cast(Application, read_as(model, ConcatD))
    kinds = [port.kind for port in port_of_each(op.definition.signature.inputs, len(op.operands))]
    operands, first = list(op.operands), kinds.index("dynamic")
    operands[first : first + kinds.count("dynamic")] = parts
    return op.definition.apply_checked(operands, {**op.attributes, "N": len(parts)}).results[0]


@chain_rule(is_concat)
def drop_empty_concat_operands(y: Expr) -> Replacement:
    """Concat(a: 2x4, b: 0x4, c: 3x4)  =>  Concat(a, c)"""
    if (found := parts_and_axis(y)) is None:
        return None
    parts, axis = found
    kept = [x for x in parts if x.shape is None or (x.shape != (0,) and x.dims[axis] != 0)]
    if len(kept) == len(parts) > 1:
        return None
    require(kept and 0 not in y.dims, "its output is empty")
    return _joined_like(kept, y)


def _with_an_inner_concat(node: NodeOp) -> Iterator[Sequence[NodeOp]]:
    for value in node.inputs if len(node.inputs) < _MAX_PARTS else ():
        inner = producer(value)
        if (
            value.has_one_use()
            and node_satisfies(inner, is_concat)
            and len(inner.inputs) < _MAX_PARTS
        ):
            yield node, inner


@cluster_rule(is_concat, _with_an_inner_concat)
def join_concats(y: Expr) -> Replacement:
    """Concat(Concat(a, b), c)  =>  Concat(a, b, c), along one axis."""
    if (outer := parts_and_axis(y)) is None:
        return None
    parts, axis = outer
    for index, part in enumerate(parts):
        if (inner := parts_and_axis(part)) is not None and (part.rank, inner[1]) == (y.rank, axis):
            return _joined_like([*parts[:index], *inner[0], *parts[index + 1 :]], y)
    return None


def _with_its_split(node: NodeOp) -> Iterator[Sequence[NodeOp]]:
    """The first part is the first input, or follows the axis."""
    for split in dict.fromkeys(map(producer, node.inputs[:2])):
        if len(split.outputs) > 1 and node_satisfies(split, is_split):
            yield node, split


@cluster_rule(is_concat, _with_its_split)
def concat_of_split(y: Expr) -> Replacement:
    """Concat(*Split(x))  =>  x"""
    if (found := parts_and_axis(y)) is None or (split := read_as(found[0][0], SplitV)) is None:
        return None
    parts, axis = found
    x, _, split_axis = split.operands
    if x is None or split_axis is None or x.axis(split_axis.number()) != axis:
        return None
    return x if parts == list(application_of(parts[0]).results) else None


RULES = (drop_empty_concat_operands, join_concats, concat_of_split)


@dataclass(frozen=True)
class DropEmptyConcatOperands(RulePass):
    """Remove the empty operands of a Concat. With one operand left, the Concat goes too."""

    name = "drop-empty-concat-operands"

    rules: ClassVar = (drop_empty_concat_operands,)
