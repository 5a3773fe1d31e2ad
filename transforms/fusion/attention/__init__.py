"""Make one node of attention, for a chip that has an op for it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Literal

from ....dialects import ops
from ....dialects.definitions import Expr, Ints, Misfit
from ....dialects.definitions.expressions import Leaf
from ....dialects.dtypes import DTYPE_BY_SPELLING, DType
from ....dialects.ir.graph import GraphOp
from ....dialects.targets import Target
from ....dialects.targets.attention import chip_attention
from ...rewriting.editor import GraphEditor
from ...rewriting.graph_pass import GraphPass
from ...rules import ConstantInput, Rule, exact, require, rule, value_of
from ...rules.base import MatchFailure
from ...rules.clusters import application_of, chain_rule, cluster_rule, first_operand
from ...rules.driver import Driver, RuleIndex
from ...rules.reshape_targets import is_reshape
from ...rules.rule import Steps
from ..links import is_transpose
from . import operands, raising
from .operands import is_attention


@rule
def shifted_softmax(x: Expr, *, axes: Ints, peak_axes: Ints) -> Steps:
    """Softmax(x - ReduceMax(x))  =>  Softmax(x)"""
    yield ops.SoftmaxV2(x - ops.ReduceMax(x, peak_axes, keep_dims=True), axes=axes)
    require([*map(x.axis, axes)] == [*map(x.axis, peak_axes)], "its peak is over other axes")
    return ops.SoftmaxV2(x, axes=axes)


@exact
@rule
def boolean_mask(condition: Expr, then: ConstantInput, otherwise: ConstantInput) -> Steps:
    """SelectV2(c, 0, lowest) >= 0  =>  c"""
    yield ops.SelectV2(condition, then, otherwise) >= 0
    require(then.size == otherwise.size == 1, "it selects from tensors")
    holds, holds_otherwise = (value_of(each).item() >= 0 for each in (then, otherwise))
    require(holds != holds_otherwise, "it does not depend on its condition")
    return condition if holds else ~condition


_Function = Callable[[Expr], Expr | None]


def _rules(target: Target, dtype: DType) -> Sequence[Rule]:
    def for_chip(function: _Function) -> _Function:
        """No rule leads to an `Attention` that the chip could not run."""

        @wraps(function)
        def guarded(y: Expr) -> Expr | None:
            if (result := function(y)) is not None:
                _expect_kernel(result, target, dtype)
            return result

        return guarded

    return (
        shifted_softmax,
        boolean_mask,
        cluster_rule(raising.is_einsum, raising.beside_softmax)(raising.einsum_as_product),
        cluster_rule(raising.is_product, raising.attention_nodes)(for_chip(raising.attention)),
        cluster_rule(is_attention, operands.alone)(for_chip(operands.additive_mask)),
        cluster_rule(is_attention, operands.with_repetitions)(for_chip(operands.grouped_heads)),
        chain_rule(is_attention, is_transpose)(for_chip(operands.transposed_result)),
        cluster_rule(is_attention, operands.with_transposes)(for_chip(operands.sequence_first)),
        chain_rule(is_attention, is_reshape)(for_chip(operands.joined_heads)),
    )


def _expect_kernel(result: Expr, target: Target, dtype: DType) -> None:
    while application_of(result).definition is not ops.Attention:
        result = first_operand(result)
    op = application_of(result)
    narrowed = [
        Leaf(x.with_dtype(dtype), None) if x is not None and x.dtype is DType.FLOAT else x
        for x in op.operands
    ]
    try:
        chip_attention(ops.Attention.apply_checked(narrowed, op.attributes), target)
    except Misfit as limit:
        raise MatchFailure(limit.cause) from None


@dataclass(frozen=True)
class FuseAttention(GraphPass):
    """Bring attention to its canonical form, where the chip has an op for it.

        Softmax(q @ kᵀ * scale + bias + mask) @ v    =>    Attention(q, k, v, mask, bias)

    The scale may stand anywhere, and a mask may be added or selected. The node then takes in the
    repetition of grouped heads, and the transposes and reshapes around it. `ge-legalize` makes the
    chip's op of it. That has no kernel for f32, so `dtype` names the type that f32 will become.
    """

    name = "fuse-attention"

    dtype: Literal["f32", "f16", "bf16"] = "f32"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        if editor.target is not None:
            rules = _rules(editor.target, DTYPE_BY_SPELLING[self.dtype])
            Driver(RuleIndex(rules), editor, self.name).run()
