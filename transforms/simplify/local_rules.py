"""The local simplifications together: as a pass, and for xDSL's `canonicalize`."""

from dataclasses import dataclass
from typing import ClassVar

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialects.analysis.conversions import is_conversion
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp
from ..rewriting.candidates import producers_first
from ..rewriting.editor import GraphEditor
from ..rewriting.pattern_editor import editor_for
from ..rules import RulePass
from ..rules.rule import driver_for
from . import arithmetic, concats, expands, reductions, reshapes, slices, splits, transposes
from .idle_conversions import remove_if_idle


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
        *reductions.RULES,
    )

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        for node in producers_first(filter(is_conversion, graph.nodes())):
            remove_if_idle(node, editor, Simplify.name)
        super().run(graph, editor)


class SimplifyPattern(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, NodeOp):
            with editor_for(op.graph, rewriter) as editor:
                remove_if_idle(op, editor, Simplify.name)
                if op.parent is not None:
                    driver_for(Simplify.rules, editor).rewrite(op)
