"""Which of a chip's ops computes an `Attention`, and on what operands."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from itertools import groupby, product
from typing import cast

from .. import ops
from ..definitions import Application, Dim, Expr, Misfit, constant, expect
from ..definitions.dims import ceil_divide
from ..definitions.facts import broadcast_shape, static
from ..dtypes import SHORT_FLOATS, DType
from ..ops.attention import SWAP_HEADS, dim_vector, head_dims, length_of, with_causal_mask
from .limits import FUSED, INCREMENTAL, PROMPT
from .target import Support, Target

HEAD_ALIGNMENT = 16
_LOWEST_F16 = -65504
"""It hides a key in either short type."""


def chip_attention(op: Application, target: Target) -> Expr:
    """Raises a `Misfit` that names the limit, if the chip has no op for it."""
    (query, key, value), (mask, bias) = cast(list[Expr], op.operands[:3]), op.operands[3:]
    layout, dtype = op.attributes["layout"], query.dtype
    expect(dtype in SHORT_FLOATS, f"no chip has attention in {dtype.spelling}; pass --dtype f16")
    q, k, v = head_dims(query, key, value, layout, op.attributes["heads"])
    heads, groups, size, value_size = static([q[1], k[1], q[3], v[3]])

    if op.attributes["is_causal"]:
        mask = with_causal_mask(mask, query, key, layout)
    if mask is not None and _of_rank_4(mask).dims[1] != 1:  # Only a bias may differ by head.
        mask, bias = (
            None,
            ops.SelectV2(mask, constant(0, dtype) if bias is None else bias, _LOWEST_F16),
        )
    lengths = [(dims[2], length_of(x, layout)) for dims, x in ((q, query), (k, key))]
    if mask is not None:
        mask = _spanning(~mask, [(1, constant([1], DType.INT32)), *lengths])
    if bias is not None:  # A row of -inf would give NaN.
        bias = ops.cast(ops.Maximum(bias, _LOWEST_F16), dtype)
        bias = _spanning(bias, [(heads, constant([heads], DType.INT32)), *lengths])

    # Zeros add nothing to a product, and the result's are cut off again.
    width = ceil_divide(max(size, value_size), HEAD_ALIGNMENT) * HEAD_ALIGNMENT
    operands, is_padded = _with_one_batch([query, key, value]), (size, value_size) != (width, width)
    if is_padded and layout == "BSH":
        operands = [
            ops.Reshape(x, [0, 0, d[1], d[3]]) for x, d in zip(operands, (q, k, v), strict=True)
        ]
    if is_padded:
        operands = [_padded(x, width) for x in operands]
    own_layout = "BSND" if is_padded and layout == "BSH" else layout
    repairs = op.attributes["zeroes_hidden_rows"] and mask is not None
    ways = _ways(
        [*operands, bias, mask], heads, groups, op.attributes["scale"], own_layout, repairs
    )
    failure = None
    for kernel, y in ways:
        if target.supports(kernel) is Support.YES:
            y = y if value_size == width else ops.sliced(y, 3, 0, value_size)
            return y if own_layout == layout else ops.Reshape(y, [0, 0, heads * value_size])
        if target.lists(kernel.definition.name) and kernel.definition.name != INCREMENTAL:
            failure = target.why_not(kernel)
    raise Misfit(failure or f"{target.soc} has no op for attention")


def _of_rank_4(x: Expr) -> Expr:
    return x if x.rank == 4 else ops.Unsqueeze(x, axes=range(4 - x.rank))


def _spanning(x: Expr, wanted: list[tuple[Dim, Expr]]) -> Expr:
    """With all heads, queries and keys, since kernels broadcast only over the batch."""
    x, one = _of_rank_4(x), constant([1], DType.INT32)
    is_whole = [own == dim for own, (dim, _) in zip(x.dims[1:], wanted, strict=True)]
    sizes = [one if whole else size for whole, (_, size) in zip(is_whole, wanted, strict=True)]
    parts: list[Expr] = []  # As `fold-shapes` builds them, so that all layers have the same.
    for is_known, group in groupby([one, *sizes], lambda size: size.is_constant):
        run = [*group]
        parts += [constant([each.number() for each in run], DType.INT32)] if is_known else run
    return x if all(is_whole) else ops.Expand(x, ops.ConcatD(*parts, concat_dim=0))


def _with_one_batch(operands: list[Expr]) -> list[Expr]:
    """The batch of some may be 1, and kernels need them equal."""
    whole = broadcast_shape(*[x.dims[:1] for x in operands])
    batch = reduce(ops.Maximum, [dim_vector(x, 0) for x in operands])
    shape = ops.ConcatD(batch, constant([1] * (operands[0].rank - 1), DType.INT32), concat_dim=0)
    return [x if x.dims[:1] == whole else ops.Expand(x, shape) for x in operands]


def _padded(x: Expr, width: Dim) -> Expr:
    return x if x.dims[3] == width else ops.Pad(x, [[0, 0]] * 3 + [[0, width - x.dims[3]]])


def _ways(
    operands: list[Expr | None], heads: int, groups: int, scale: float, layout: str, repairs: bool
) -> Iterator[tuple[Application, Expr]]:
    """Each kernel with the result that it leads to, the best first.

    A row that sees no key is finite without the repair too. The fast mode is for 310P alone.
    """
    how = {"num_heads": heads, "num_key_value_heads": groups}
    band = {"pre_tokens": ops.ALL_TOKENS, "next_tokens": ops.ALL_TOKENS}
    kernels = {
        INCREMENTAL: (ops.IncreFlashAttention, {"scale_value": scale}),
        PROMPT: (ops.PromptFlashAttention, {"scale_value": scale, **band}),
        FUSED: (ops.FusedInferAttentionScore, {"scale": scale}),
    }
    layouts = dict.fromkeys([layout, layout.removesuffix("_BSND")])
    for mode, (name, (definition, more)), own in product(
        (2, 0, 1)[not repairs :], kernels.items(), layouts
    ):
        try:
            op = definition.apply(
                operands, how | more | {"input_layout": own, "inner_precise": mode}
            )
        except Misfit:
            if name == INCREMENTAL:  # It takes one query, and has fewer layouts and modes.
                continue
            raise
        y = op.results[0]
        yield op, y if own == layout else ops.Transpose(y, SWAP_HEADS)
