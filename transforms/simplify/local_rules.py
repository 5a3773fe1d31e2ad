"""The local simplifications together: as a pass, and for xDSL's `canonicalize`."""

from dataclasses import dataclass
from typing import ClassVar

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialects.analysis.conversions import (
    conversions_in,
    crops,
    normal_form,
    steps_of,
)
from ...dialects.analysis.kinds import Kinds
from ...dialects.analysis.order import producers_first
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp, producer
from ..rewriting.bypass import Chain, bypass, why_not_bypass
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import decline, remark
from ..rewriting.pattern_editor import editor_for
from ..rules import RulePass
from ..rules.rule import driver_for
from . import arithmetic, concats, expands, reshapes, slices, splits, transposes
from .fold_constants import FoldConstants


@dataclass(frozen=True)
class Simplify(RulePass):
    """Remove and merge nodes that only move data, casts, and arithmetic that changes nothing.

        x -> pack -> unpack -> y                  =>    x -> y
        x -> Transpose p -> Transpose q -> y      =>    x -> Transpose p[q] -> y
        x -> Mul 1 -> y                           =>    x -> y

    These rules are canonicalization patterns too. All hold for NaN, inf and integers, so `x * 0`
    and `x - x` stay. Two Casts stay if the first loses bits, and a conversion and its inverse stay
    if the first crops padding that the second would clear.
    """

    name = "ge-simplify"

    rules: ClassVar = (
        *reshapes.RULES,
        *transposes.RULES,
        *slices.RULES,
        *splits.RULES,
        *concats.RULES,
        *arithmetic.RULES,
        *expands.RULES,
    )

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        for node in producers_first(conversions_in(editor.analyses.get(Kinds, graph))):
            _remove_if_idle(node, editor)
        super().run(graph, editor)


_CANONICAL = (*FoldConstants.rules, *Simplify.rules)


class SimplifyPattern(RewritePattern):
    """Simplifies, and folds the constants that take more than xDSL's folder can see or say."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, NodeOp):
            with editor_for(op.graph, rewriter) as editor:
                _remove_if_idle(op, editor)
                if op.parent is not None:
                    driver_for(_CANONICAL, editor).rewrite(op)


def _remove_if_idle(node: NodeOp, editor: GraphEditor) -> None:
    """x -> pack -> unpack -> y    =>    x -> y

    This is no rule: the users go on to see the input's bytes as another type, and a rule's
    replacement has the type of what it replaces.
    """
    if node.parent is None or (chain := _idle_chain(node)) is None or not node.is_pure:
        return
    if isinstance(chain, str):
        decline(Simplify.name, node, chain)
    elif reason := _why_not_remove(chain, editor):
        decline(Simplify.name, node, reason)
    else:
        remark(Simplify.name, node, "removed, since it gives back its input")
        bypass(chain, editor)


def _idle_chain(node: NodeOp) -> Chain | str | None:
    """The nodes, ending in this one, that move nothing. A near miss gives its reason."""
    if (steps := steps_of(node)) is None:
        return None
    if not normal_form(steps):
        return [node]
    first = producer(node.inputs[0])
    if (earlier := steps_of(first)) is None or not first.is_pure:
        return None
    if first.outputs[0].type.byte_size != node.input_type(0).byte_size:
        return None
    if not normal_form(earlier + steps):
        return [first, node]
    is_round_trip = crops(earlier) and first.input_type(0).is_like(node.outputs[0].type)
    return "packing again clears the padding" if is_round_trip else None


def _why_not_remove(chain: Chain, editor: GraphEditor) -> str | None:
    if chain[0].inputs[0].type.dtype is not chain[-1].outputs[0].type.dtype:
        return "it sees its input as another type"
    if any(editor.is_mutable(value) for node in chain for value in node.inputs[1:]):
        return "its perm is written in place"
    return why_not_bypass(chain, editor)
