"""What device kernels ask of sizes and attributes. A limit on an unknown dim must hold for all.

Mere ceilings, such as 65,535 positions or batches, are taken to hold and have no row. Unless a row
says otherwise, its source is in hicann/ops-transformer: the op's README.md and its `op_host` code.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ..definitions import Application, Dim, Expr, Misfit, NotKnown
from ..definitions.dims import at_least, differ
from ..definitions.expressions import Result, leaf_of
from ..definitions.facts import size_of
from ..ir.node import NodeOp

PROMPT = "PromptFlashAttention"
INCREMENTAL = "IncreFlashAttention"
FUSED = "FusedInferAttentionScore"
_ATTENTION = f"{PROMPT} {INCREMENTAL} {FUSED}"
_ROTARY = "RotaryPositionEmbedding"
_ALL_CHIPS = "310P 910B 950"


class Heads(NamedTuple):
    batch: Dim
    number: Dim
    length: Dim
    size: Dim


class Use:
    """An op as its limits see it, with its inputs and attributes by name: `op.x.dims[-1]`."""

    def __init__(self, op: Application) -> None:
        names = [port.name for port in op.definition.signature.inputs]
        self._named = {**dict(zip(names, op.operands, strict=False)), **op.attributes}
        self._operands = op.operands

    def __getattr__(self, name: str) -> Any:
        return self._named[name]

    @cached_property
    def heads(self) -> list[Heads]:
        """Those of an attention's query, key and value."""
        from ..ops.attention import head_dims

        query, key, value = [x for x in self._operands[:3] if x is not None]
        return [Heads(*d) for d in head_dims(query, key, value, self.input_layout, self.num_heads)]

    @property
    def q(self) -> Heads:
        return self.heads[0]

    @property
    def k(self) -> Heads:
        return self.heads[1]

    @property
    def v(self) -> Heads:
        return self.heads[2]


@dataclass(frozen=True)
class Limit:
    op_types: str
    chips: str
    text: str
    """It follows the op's type in a sentence."""
    holds: Callable[[Use], bool]


def at_most(dim: Dim, bound: Dim) -> bool:
    atom = None if isinstance(dim, int) else dim.atom
    parts = atom.arguments if atom is not None and atom.function == "min" else ()
    return at_least(bound, dim) or any(at_most(part, bound) for part in parts)


def _spans(x: Expr | None, *dims: Dim) -> bool:
    """No last dim of `x` is a number that would have to broadcast."""
    pairs = zip(reversed(() if x is None else x.dims), reversed(dims), strict=False)
    return all(not isinstance(own, int) or at_least(own, dim) for own, dim in pairs)


def _has_whole_mask(op: Use) -> bool:
    is_for_one_query = op.q.length == 1
    return _spans(op.atten_mask, *[op.q.length] * (not is_for_one_query), op.k.length)


def _has_mask_for_each_sample(op: Use) -> bool:
    mask = op.atten_mask
    if mask is None or op.q.batch == 1:
        return True
    return (mask.rank > 2 or op.q.length == 1) and mask.dims[0] != 1


def _is_aligned(op: Use) -> bool:
    return op.q.size % 16 == 0


def _is_fast_with_a_small_batch(op: Use) -> bool:
    return op.inner_precise % 2 == 1 and op.pse_shift is None and at_most(op.q.batch, 128)


def _has_usual_tables(op: Use) -> bool:
    x, table = op.x.dims[:3], op.cos.dims[:3]
    return table == x or 1 in table[1:]


def _is_tiled_by_halves(op: Use) -> bool:
    """The tiling refuses BNSD where it would be slow, and misses one row for a whole tensor."""
    (b, n, s, size), table = op.x.dims, op.cos.dims
    if table[:3] == (1, 1, 1):
        return 1 in (b, n, s)
    is_bnsd = table[0] != b and table[1] != n and table[2] != 1
    return not is_bnsd or (size % 32 == 0 and at_most(b * n, 8 * s))


def _repeats(x: Expr, table: Expr) -> list[Dim]:
    """If a table's rows lie along one axis, how often it may be repeated along the other two."""
    return [
        x.dims[first] * x.dims[second]
        for axis, first, second in ((0, 1, 2), (1, 0, 2), (2, 0, 1))
        if table.dims[axis] == x.dims[axis] and table.dims[first] == table.dims[second] == 1
    ]


LIMITS = [
    Limit(_ATTENTION, _ALL_CHIPS, "takes at most 256 heads", lambda op: op.num_heads <= 256),
    Limit(_ATTENTION, _ALL_CHIPS, "takes heads of at most 512 elements",
          lambda op: at_most(op.q.size, 512)),
    Limit(_ATTENTION, _ALL_CHIPS, "takes at most 64 query heads for each key head",
          lambda op: op.num_heads <= 64 * (op.num_key_value_heads or op.num_heads)),
    Limit(_ATTENTION, _ALL_CHIPS, "needs heads of one size in query and value",
          lambda op: op.q.size == op.v.size),
    Limit(_ATTENTION, _ALL_CHIPS, "needs BNSD for heads of 65,535 elements in all",
          lambda op: "BNSD" in op.input_layout or at_most(op.num_heads * op.q.size, 65534)),
    Limit(_ATTENTION, _ALL_CHIPS, "does not broadcast key and value over the batch",
          lambda op: op.q.batch == 1 or 1 not in (op.k.batch, op.v.batch)),
    Limit(_ATTENTION, _ALL_CHIPS, "does not broadcast a bias over queries or keys",
          lambda op: _spans(op.pse_shift, op.q.length, op.k.length)),
    Limit(f"{PROMPT} {FUSED}", _ALL_CHIPS, "does not broadcast a mask over queries or keys",
          lambda op: op.sparse_mode > 1 or _has_whole_mask(op)),
    Limit(INCREMENTAL, _ALL_CHIPS, "does not broadcast a mask",
          lambda op: _has_whole_mask(op) and _has_mask_for_each_sample(op)),
    Limit(INCREMENTAL, _ALL_CHIPS, "takes one query", lambda op: op.q.length == 1),
    Limit(PROMPT, "910B", "needs a head size that is a multiple of 16, or else a batch of at most "
          "128, an odd inner_precise and no bias",
          lambda op: _is_aligned(op) or _is_fast_with_a_small_batch(op)),
    Limit(FUSED, "910B 950", "needs a head size that is a multiple of 16 for more than one query",
          lambda op: _is_aligned(op) or op.q.length == 1),
    # For one query it runs IncreFlashAttention's kernel.
    Limit(FUSED, "910B 950", "takes neither BNSD_BSND nor an inner_precise above 1 for one query",
          lambda op: differ(op.q.length, 1)
          or (op.input_layout != "BNSD_BSND" and op.inner_precise < 2)),
    Limit(FUSED, "910B", "does not broadcast a mask over the batch for one query",
          lambda op: differ(op.q.length, 1) or op.sparse_mode > 1 or _has_mask_for_each_sample(op)),
    Limit(FUSED, "950", "takes a mask of 2 dims only with a sparse_mode above 1",
          lambda op: op.atten_mask is None or op.sparse_mode > 1 or op.atten_mask.rank > 2),
    Limit(f"{PROMPT} {INCREMENTAL}", "310P", "needs a head size that is a multiple of 16",
          _is_aligned),
    Limit(PROMPT, "310P", "takes a batch of at most 128", lambda op: at_most(op.q.batch, 128)),
    Limit(PROMPT, "310P", "takes a mask only for as many queries as keys, a multiple of 16",
          lambda op: op.atten_mask is None
          or (op.q.length == op.k.length and op.q.length % 16 == 0)),
    Limit(PROMPT, "310P", "takes no band but a causal one",
          lambda op: op.pre_tokens >= 65535 and (op.next_tokens == 0 or op.next_tokens >= 65535)),
    # Ascend/op-plugin, torch_npu-npu_prompt_flash_attention.md. It cannot set inner_precise.
    Limit(PROMPT, "310P", "takes no bias and no lengths",
          lambda op: op.pse_shift is None and op.actual_seq_lengths_kv is None),
    Limit(PROMPT, "310P", "takes no grouped heads",
          lambda op: op.num_key_value_heads in (0, op.num_heads)),
    Limit(PROMPT, "310P", "takes only sparse_mode 0 and inner_precise 1",
          lambda op: (op.sparse_mode, op.inner_precise) == (0, 1)),
    Limit(INCREMENTAL, "310P", "takes a batch of at most 256", lambda op: at_most(op.q.batch, 256)),
    Limit(INCREMENTAL, "310P", "groups at most 8 heads, of at most 128 elements, and only in BNSD",
          lambda op: op.num_key_value_heads in (0, op.num_heads) or (op.input_layout == "BNSD"
          and op.num_heads <= 8 * op.num_key_value_heads and at_most(op.q.size, 128))),
    # From hicann/ops-nn. These two are in bytes, and counted for f16, which f32 may yet become.
    Limit("SwiGlu", "310P", "needs halves that are a multiple of 32 elements",
          lambda op: size_of(op.x.dims[op.dim :]) % 64 == 0),
    Limit("AddLayerNorm", "310P", "needs a last axis of at least 16 elements",
          lambda op: at_least(op.x1.dims[-1], 16)),
    Limit("GeGluV2", "310P", "has only the tanh form", lambda op: op.approximate == 1),
    Limit(f"{_ROTARY} RotaryMul", _ALL_CHIPS, "takes 4 dims", lambda op: op.x.rank == 4),
    Limit(_ROTARY, "910B", "takes heads of fewer than 896 elements",
          lambda op: at_most(op.x.dims[3], 895)),
    Limit(_ROTARY, "950", "takes heads of at most 1,024 elements, and no matrix",
          lambda op: at_most(op.x.dims[3], 1024) and op.rotate is None),
    Limit(_ROTARY, "910B", "has only the modes 0 and 1", lambda op: op.mode < 2),
    Limit(_ROTARY, "910B 950", "needs tables that all heads share, or that are as large as x",
          _has_usual_tables),
    Limit(_ROTARY, "910B", "shares tables among the samples of BNSD only if B*N <= 8*S and D is a "
          "multiple of 32, and one row only if x has a dim of 1",
          lambda op: op.mode == 1 or _is_tiled_by_halves(op)),
    Limit(_ROTARY, "910B", "pairs neighbours only with one table for all samples and heads",
          lambda op: op.mode == 0 or bool(_repeats(op.x, op.cos))),
    # Ascend/op-plugin, torch_npu-npu_rotary_mul.md.
    Limit("RotaryMul", _ALL_CHIPS, "takes heads of 128 elements", lambda op: op.x.dims[3] == 128),
    Limit("RotaryMul", _ALL_CHIPS, "needs one table for all samples and heads, at most 1,000",
          lambda op: any(at_most(count, 1000) for count in _repeats(op.x, op.r1))),
]  # fmt: skip

_LIMITED = frozenset(name for limit in LIMITS for name in limit.op_types.split())


def broken_limit(op: NodeOp | Application, family: str) -> str | None:
    """The first that is not known to hold. Of a node that has no meaning, nothing is said."""
    op_type = op.definition.name if isinstance(op, Application) else op.kind
    if op_type not in _LIMITED or (applied := _applied(op)) is None:
        return None
    use = Use(applied)
    for limit in LIMITS:
        if op_type in limit.op_types.split() and family in limit.chips.split():
            with suppress(NotKnown):
                if limit.holds(use):
                    continue
            return f"{op_type} {limit.text}"
    return None


def _applied(op: NodeOp | Application) -> Application | None:
    if isinstance(op, Application):
        return op
    with suppress(Misfit, NotKnown):
        result = op.fit and op.fit.apply_logical([*map(leaf_of, op.inputs)])[0]
        if isinstance(result, Result) and result.application.definition.name == op.kind:
            return result.application
    return None
