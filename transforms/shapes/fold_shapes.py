"""Replace what is computed from shapes by constants, as far as inference knows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ...dialects.definitions import Application, Dim, Expr, Trait, constant
from ...dialects.definitions.dims import at_least
from ...dialects.definitions.facts import MAX_KNOWN_ELEMENTS
from ...dialects.definitions.fitting import Fit
from ...dialects.dtypes import INTEGERS, DType
from ...dialects.ir.graph import GraphOp
from ...dialects.ops import END, BroadcastTo, Expand, Reshape, Slice, StridedSliceV3
from ..rewriting.editor import GraphEditor
from ..rules import RulePass, exact, node_rule, rule
from ..rules.base import Replacement
from ..rules.clusters import FitTest, application_of, chain_rule, first_operand, is_a, read_as
from ..rules.reshape_targets import dims_not_zero, with_dims
from ..rules.rule import Steps
from .shape_code import RebuildShapeCode

_EXACT = INTEGERS | {DType.BOOL, DType.UNDEFINED}


def _may_give_known_integers(fit: Fit) -> bool:
    types = [edge.stored for edge in fit.outputs]
    are_small = all(t.dtype in _EXACT and (t.size or 0) <= MAX_KNOWN_ELEMENTS for t in types)
    return bool(types) and are_small and Trait.IDENTITY not in fit.definition.traits


@exact
@node_rule(_may_give_known_integers)
def known_integers(op: Application, outputs: Sequence[Expr]) -> Replacement:
    """Gather(Shape(x: ?x8), 1)  =>  8"""
    if not all(each.is_constant and each.dtype in _EXACT for each in outputs):
        return None
    return [
        Reshape(constant(each.numbers(), each.dtype), each.dims, allowzero=1) for each in outputs
    ]


def _is_computed(operand: Expr | None) -> bool:
    return operand is not None and not operand.is_constant


def _with_computed_target(is_op: FitTest) -> FitTest:
    return lambda fit: any(edge.value is None for edge in fit.inputs[1:]) and is_op(fit)


@chain_rule(_with_computed_target(is_a(Reshape)))
def constant_reshape_target(y: Expr) -> Replacement:
    """Reshape(x: BxSx32, [B, S, -1, 8])  =>  Reshape(x, [0, 0, 4, 8])"""
    if y.shape is None or not any(map(_is_computed, application_of(y).operands[1:])):
        return None
    return with_dims(first_operand(y), y.shape, dims_not_zero(y))


@chain_rule(_with_computed_target(is_a(Expand, BroadcastTo)))
def constant_expand_target(y: Expr) -> Replacement:
    """Expand(x: Bx1x8, [B, 2, 8])  =>  Expand(x, [1, 2, 8])"""
    op = read_as(y, Expand) or read_as(y, BroadcastTo)
    if op is None or (x := op.operands[0]) is None or not _is_computed(op.operands[1]):
        return None
    if x.shape is None or y.shape is None:
        return None
    given = [*[1] * (y.rank - x.rank), *x.dims]
    pairs = zip(y.dims, given, strict=True)
    target = [1 if dim == own and not isinstance(dim, int) else dim for dim, own in pairs]
    return Expand(x, target) if _are_numbers(target) else None


@rule
def constant_slice_bounds(
    x: Expr, begin: Expr, end: Expr, axes: Expr | None = None, strides: Expr | None = None
) -> Steps:
    """x[1:S] on a dim of S  =>  x[1:]"""
    yield StridedSliceV3(x, begin, end, axes, strides)
    if begin.elements is None or end.elements is None or x.shape is None:
        return None
    if (begin.is_constant and end.is_constant) or _is_computed(axes) or _is_computed(strides):
        return None
    chosen = range(len(begin.elements)) if axes is None else axes.numbers()
    if strides is not None and min(strides.numbers()) < 0:
        return None
    bounds = [
        [_from_the_end(bound, x.dims[axis]) for bound, axis in zip(each, chosen, strict=True)]
        for each in (begin.elements, end.elements)
    ]
    steps = [1] * len(chosen) if strides is None else strides.numbers()
    return StridedSliceV3(x, *bounds, chosen, steps) if all(map(_are_numbers, bounds)) else None


def _from_the_end(bound: Dim, dim: Dim) -> Dim:
    if isinstance(bound, int):
        return bound
    if at_least(bound, dim):
        return END
    # One that may turn out negative would count from the end twice.
    return bound - dim if at_least(bound, 0) and at_least(dim - 1, bound) else bound


@rule
def constant_slice_size(x: Expr, offsets: Expr, size: Expr) -> Steps:
    """Slice(x: Bx8, [0, 2], [B, 4])  =>  Slice(x, [0, 2], [-1, 4])"""
    yield Slice(x, offsets, size)
    if size.is_constant or size.elements is None or offsets.elements is None or x.shape is None:
        return None
    triples = zip(size.elements, offsets.elements, x.dims, strict=True)
    counts = [-1 if start + count == dim else count for count, start, dim in triples]
    return Slice(x, offsets, constant(counts, size.dtype)) if _are_numbers(counts) else None


def _are_numbers(dims: Sequence[Dim]) -> bool:
    return all(isinstance(dim, int) for dim in dims)


@dataclass(frozen=True)
class FoldShapes(RulePass):
    """Fold shape code while dims stay unknown, and rebuild what must remain in a short form.

        Reshape(x: BxSx32, Concat(Shape(x)[:2], [4, 8]))    =>    Reshape(x, [0, 0, 4, 8])

    Rebuilt code reads each dim from the earliest tensor that has it, so that `ge-cse` can share one
    Shape among all layers. Graphs with Switch or Merge nodes are not rebuilt. Any unknown dim may
    be 0, so a Reshape keeps a computed target in which a 0 could copy another dim.
    """

    name = "fold-shapes"

    rules: ClassVar = (
        known_integers,
        constant_reshape_target,
        constant_expand_target,
        constant_slice_bounds,
        constant_slice_size,
    )

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        super().run(graph, editor)
        RebuildShapeCode().run(graph, editor)
