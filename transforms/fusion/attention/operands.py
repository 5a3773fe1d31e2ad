"""Let an `Attention` take in the nodes that repeat or rearrange its operands and its result."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, cast

from ....dialects import ops
from ....dialects.definitions import Application, Expr, Trait
from ....dialects.definitions.expressions import Leaf, Result
from ....dialects.definitions.fitting import Fit
from ....dialects.ir.node import NodeOp, Tensor, producer
from ....dialects.ops.attention import SWAP_HEADS, head_dims
from ....dialects.targets.attention import HEAD_ALIGNMENT
from ...rules import require
from ...rules.clusters import (
    application_of,
    first_operand,
    is_a,
    node_satisfies,
    read_as,
    typed_like,
)
from ...rules.reshape_targets import is_reshape
from ..links import is_transpose
from .masks import is_mask
from .raising import seen_through

is_attention, _is_gather = is_a(ops.Attention), is_a(ops.GatherV2)


def _with(op: Application, operands: Sequence[Expr | None], **changed: Any) -> Expr:
    rest = op.operands[len(operands) :]
    return ops.Attention(*operands, *rest, **{**op.attributes, **changed})


def alone(node: NodeOp) -> Iterator[Sequence[NodeOp]]:
    yield [node]


def additive_mask(y: Expr) -> Expr | None:
    """Attention(q, k, v, bias=m)  =>  Attention(q, k, v, mask=m >= 0), if m is 0 or hides"""
    op = application_of(y)
    *operands, mask, bias = op.operands
    if bias is None or not is_mask(bias, 1):
        return None
    seen = seen_through(bias)
    return typed_like(_with(op, [*operands, seen if mask is None else mask & seen, None]), y)


def _is_broadcast(fit: Fit) -> bool:
    return Trait.ONLY_BROADCASTS in fit.definition.traits or fit.definition.name.startswith("Tile")


def _repetition(value: Tensor) -> list[NodeOp]:
    """A Gather or a broadcast, or a broadcast between two reshapes."""
    node = producer(value)
    if node_satisfies(node, _is_gather) or node_satisfies(node, _is_broadcast):
        return [node]
    nodes = [node]
    for test in (is_reshape, _is_broadcast):
        if not node_satisfies(nodes[-1], test):
            return []
        nodes.append(producer(nodes[-1].inputs[0]))
    return nodes if node_satisfies(nodes[-1], is_reshape) else []


def with_repetitions(node: NodeOp) -> Iterator[Sequence[NodeOp]]:
    keys, values = map(_repetition, node.inputs[1:3])
    if keys and values:
        yield [*dict.fromkeys([node, *keys, *values])]


def _before_repeating(x: Expr, axis: int) -> Expr:
    """The heads, of which `x` has each several times in a row."""
    source, heads = first_operand(x), x.dims[axis]
    if (gather := read_as(x, ops.GatherV2)) is not None:
        _, indices, along = cast(list[Expr], gather.operands)
        groups = source.dims[axis] if source.rank == x.rank else None
        is_plain = along.is_constant and x.axis(along.number()) == axis and indices.is_constant
        require(is_plain and not gather.attributes["batch_dims"], "it gathers no heads")
        require(isinstance(groups, int) and isinstance(heads, int), "it gathers no heads")
        wanted = [head * cast(int, groups) // cast(int, heads) for head in range(cast(int, heads))]
        require([*indices.numbers()] == wanted, "its heads do not repeat in a row")
    elif isinstance(source, Result):
        spread, spaced = source, first_operand(source)
        source = first_operand(spaced)
        front, back = source.dims[: axis + 1], source.dims[axis + 1 :]
        is_spaced = spaced.dims == (*front, 1, *back) and spread.rank == 5
        is_spread = spread.dims[: axis + 1] == front and spread.dims[axis + 2 :] == back
        require(is_spaced and is_spread, "its heads do not repeat in a row")
    else:
        require(source.dims[axis : axis + 1] == (1,), "its heads do not repeat in a row")
    is_rest_equal = source.rank == 4 and all(
        source.dims[each] == x.dims[each] for each in range(4) if each != axis
    )
    require(is_rest_equal, "it repeats more than its heads")
    return source


def grouped_heads(y: Expr) -> Expr:
    """Attention(q, repeat(k), repeat(v))  =>  Attention(q, k, v)"""
    op = application_of(y)
    (query, *others), layout = cast(list[Expr], op.operands[:3]), op.attributes["layout"]
    require(layout != "BSH", "its heads are joined")
    return typed_like(
        _with(op, [query, *[_before_repeating(x, layout.index("N")) for x in others]]), y
    )


def with_transposes(node: NodeOp) -> Iterator[Sequence[NodeOp]]:
    sources = [producer(value) for value in node.inputs[:3]]
    if all(node_satisfies(each, is_transpose) for each in sources):
        yield [*dict.fromkeys([node, *sources])]


def _order_of(x: Expr) -> list[int]:
    perm = cast(Expr, cast(Application, read_as(x, ops.Transpose)).operands[1])
    return [x.axis(each) for each in perm.numbers()]


def sequence_first(y: Expr) -> Expr | None:
    """Attention(qᵀ, kᵀ, vᵀ) in BNSD  =>  Attention(q, k, v) in BSND"""
    op = application_of(y)
    if op.attributes["layout"] != "BNSD_BSND":
        return None
    operands = cast(list[Expr], op.operands[:3])
    orders = [[_order_of(x)[axis] for axis in SWAP_HEADS] for x in operands]
    require([0, 1, 2, 3] in orders, "no transpose would go")
    moved = [
        ops.transposed(first_operand(x), order) for x, order in zip(operands, orders, strict=True)
    ]
    return typed_like(_with(op, moved, layout="BSND"), y)


def transposed_result(y: Expr) -> Expr | None:
    """Transpose(Attention(q, k, v), [0, 2, 1, 3])  =>  Attention(q, k, v) in BNSD_BSND"""
    op = application_of(first_operand(y))
    if op.attributes["layout"] != "BNSD" or _order_of(y) != [*SWAP_HEADS]:
        return None
    return typed_like(_with(op, [], layout="BNSD_BSND"), y)


def _has_split_heads(x: Expr) -> bool:
    """Whether a reshape has made its heads, before or after it was split from others."""
    node = producer(cast("Leaf[Tensor]", x).handle) if isinstance(x, Leaf) else None
    if node is not None and node.kind.startswith("SplitV"):
        node = producer(node.inputs[0])
    return node is not None and node_satisfies(node, is_reshape)


def joined_heads(y: Expr) -> Expr | None:
    """Reshape(Attention(Reshape(q), Reshape(k), Reshape(v)))  =>  Attention(q, k, v) in BSH"""
    result = first_operand(y)
    op = application_of(result)
    operands = cast(list[Expr], op.operands[:3])
    if op.attributes["layout"] != "BSND" or not all(map(_has_split_heads, operands)):
        return None
    q, _, v = head_dims(operands[0], operands[1], operands[2], "BSND", 0)
    if y.dims != (*result.dims[:2], q[1] * v[3]) or q[3] % HEAD_ALIGNMENT != 0 or q[3] != v[3]:
        return None
    joined = [ops.Reshape(x, [0, 0, x.dims[2] * x.dims[3]]) for x in operands]
    return typed_like(_with(op, joined, layout="BSH", heads=q[1]), y)
