"""Find attention however it is spelled out, and bring it to the canonical form.

    q @ kᵀ  ->  steps on the scores  ->  Softmax  ->  steps on the weights  ->  @ v

The steps may come in any order and number, so this is no pattern. It walks up from the last
product, and notes what each step means for the scale, the mask and the bias.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import NamedTuple, cast

from ....dialects import ops
from ....dialects.analysis.order import producers_first
from ....dialects.definitions import Application, Dim, Expr, Trait, constant
from ....dialects.definitions.expressions import Leaf, Literal, Result
from ....dialects.definitions.facts import Dims, size_of
from ....dialects.dtypes import ALL_FLOATS, DType
from ....dialects.ir.node import NodeOp, Tensor, consumers, producer
from ....dialects.ops.attention import HIDDEN, dim_vector
from ....dialects.ops.products import matrix_transposed, transposed_factors
from ...rules import require, value_of
from ...rules.clusters import (
    FitTest,
    application_of,
    first_operand,
    is_a,
    node_satisfies,
    read_as,
    typed_like,
)
from ...rules.constants import literal_of
from ...rules.reshape_targets import is_reshape
from .masks import is_mask

_MAX_STEPS = 12
_ON_WEIGHTS = (ops.Cast, ops.SelectV2, ops.MaskedFill)
_COMMUTING = (ops.Add, ops.Mul, ops.Maximum)

is_product, is_einsum = is_a(ops.BatchMatMulV2), is_a(ops.Einsum)
_is_softmax, _is_nan_test = is_a(ops.SoftmaxV2), is_a(ops.IsNan)
_is_weight_step = is_a(*_ON_WEIGHTS)
_is_score_step = is_a(*_ON_WEIGHTS, *_COMMUTING, ops.Sub, ops.RealDiv, ops.Tanh)
_is_scaling, _is_cast = is_a(ops.Mul, ops.RealDiv), is_a(ops.Cast)


def attention_nodes(last: NodeOp) -> Iterator[Sequence[NodeOp]]:
    for weights in _paths(last.inputs[:1], _is_weight_step, _is_softmax):
        read = [producer(value) for node in weights for value in node.inputs]
        nan_tests = [node for node in read if node_satisfies(node, _is_nan_test)]
        for scores in _paths(weights[-1].inputs, _is_score_step, is_product):
            factors = [n for value in scores[-1].inputs[:2] for n in _scalings_of(value)]
            if len({*factors}) == len(factors):
                yield producers_first([last, *weights, *nan_tests, *scores, *factors])[::-1]


def _paths(
    values: Sequence[Tensor], is_step: FitTest, is_end: FitTest, steps: int = _MAX_STEPS
) -> Iterator[list[NodeOp]]:
    for node in [producer(value) for value in values if value.type.dtype in ALL_FLOATS]:
        if node_satisfies(node, is_end):
            yield [node]
        elif steps and (node_satisfies(node, is_step) or node_satisfies(node, is_reshape)):
            yield from ([node, *rest] for rest in _paths(node.inputs, is_step, is_end, steps - 1))


def beside_softmax(node: NodeOp) -> Iterator[Sequence[NodeOp]]:
    """The node alone, if it may be one of the two products."""
    if len(node.inputs) == 2 and (
        any(_paths(node.inputs[:1], _is_weight_step, _is_softmax)) or _gives_scores(node)
    ):
        yield [node]


def _gives_scores(node: NodeOp) -> bool:
    for _ in range(_MAX_STEPS):
        users = [user for user, _ in consumers(node.outputs[0])]
        if any(node_satisfies(user, _is_softmax) for user in users):
            return True
        steps = [
            n for n in users if node_satisfies(n, _is_score_step) or node_satisfies(n, is_reshape)
        ]
        if not steps:
            break
        node = steps[0]
    return False


def einsum_as_product(y: Expr) -> Expr:
    """Einsum(q, k, "bhid,bhjd->bhij")  =>  q @ kᵀ"""
    product = body = application_of(y).expansion[0]
    while not _is_product_result(product):
        product = first_operand(product)
    left, right = cast(list[Expr], application_of(product).operands[:2])
    require(left.dims[-1] == right.dims[-2], "a dim that it sums over may broadcast")
    return typed_like(body, y)


def _scalings_of(value: Tensor) -> Iterator[NodeOp]:
    """The Casts and the products by a number that a factor alone has gone through."""
    while value.uses.get_length() == 1:
        node = producer(value)
        others = [x for x in node.inputs if x.type.size != 1 or literal_of(x) is None]
        if others != [*node.inputs[:1]] or not others or others[0].type.dtype not in ALL_FLOATS:
            return
        if not (node_satisfies(node, _is_scaling) or node_satisfies(node, _is_cast)):
            return
        yield node
        value = others[0]


class _Term(NamedTuple):
    value: Expr
    view: Dims
    """The dims of the scores in front of their last two, where it met them."""


class _Selection(NamedTuple):
    """Where a select has kept the scores or the weights."""

    condition: Expr
    is_kept_if: bool
    view: Dims


def _selection(y: Expr, select: Application) -> tuple[Expr, Expr, _Selection]:
    """What it keeps, what it puts in elsewhere, and where."""
    condition, then, otherwise = cast(list[Expr], select.operands)
    x, fill = (then, otherwise) if isinstance(then, Result) else (otherwise, then)
    return x, fill, _Selection(condition, x is then, y.dims[:-2])


@dataclass
class _Scores:
    """What the steps so far do to the product."""

    scale: float = 1
    masks: list[_Term] = field(default_factory=list[_Term])
    biases: list[_Term] = field(default_factory=list[_Term])
    views: list[Dims] = field(default_factory=list[Dims])
    selections: list[_Selection] = field(default_factory=list[_Selection])

    def add(self, term: Expr, factor: float, view: Dims) -> None:
        if is_mask(term, factor):
            self.masks.append(_Term(seen_through(term, factor), view))
        else:
            self.biases.append(_Term(term if factor == 1 else term * factor, view))

    def undo(self, y: Expr) -> Expr:
        """Note the step that gives `y`, and return the scores before it."""
        self.views.append(view := y.dims[:-2])
        if (before := _behind_move(y)) is not None:
            return before
        name = application_of(y).definition.name
        require(name != "Tanh", "its scores are capped by a Tanh, which no chip's attention does")
        if (select := read_as(y, ops.SelectV2)) is not None:
            x, fill, kept = _selection(y, select)
            require(_is_hiding(fill, self.scale), "its mask puts in scores that may count")
            self.masks.append(_Term(kept.condition if kept.is_kept_if else ~kept.condition, view))
            self.selections.append(kept)
            return x
        op = next(filter(None, (read_as(y, kind) for kind in (*_COMMUTING, ops.Sub, ops.RealDiv))))
        first, second = cast(list[Expr], op.operands)
        x, other = (first, second) if isinstance(first, Result) else (second, first)
        require(x is first or op.definition in _COMMUTING, "its scores are subtracted or divide")
        if op.definition in (ops.Add, ops.Sub):
            self.add(other, self.scale if op.definition is ops.Add else -self.scale, view)
        elif op.definition is ops.Maximum:
            require(_is_hiding(other, self.scale), "its scores are clamped")
        else:
            self.scale *= _factor_of(op, other, x)
        return x

    def unscaled(self, x: Expr) -> Expr:
        """A factor of the product, without what `_scalings_of` found."""
        while isinstance(x, Result):
            if op := read_as(x, ops.Mul) or read_as(x, ops.RealDiv):
                self.scale *= _factor_of(op, cast(Expr, op.operands[1]), first_operand(x))
            x = first_operand(x)
        return x


def seen_through(mask: Expr, factor: float = 1) -> Expr:
    """Where an additive mask is 0."""
    return mask >= 0 if factor > 0 else mask <= 0


def _is_hiding(fill: Expr, factor: float) -> bool:
    return isinstance(fill, Literal) and bool(
        (value_of(fill).astype(float) * factor <= HIDDEN).all()
    )


def _factor_of(op: Application, number: Expr, x: Expr) -> float:
    is_number = isinstance(number, Literal) and number.size == 1 and number.rank <= x.rank
    require(is_number, "its scale is not one constant")
    factor = float(value_of(number).item())
    require(0 < factor < math.inf, "its scale is not positive")
    return factor if op.definition is ops.Mul else 1 / factor


def _behind_move(y: Expr) -> Expr | None:
    """The input of a Cast, or of a reshape that only regroups batches and heads."""
    op = application_of(y)
    if op.definition is not ops.Cast and Trait.ONLY_RESHAPES not in op.definition.traits:
        return None
    x = first_operand(y)
    require(x.dtype in ALL_FLOATS and x.dims[-2:] == y.dims[-2:], "it reshapes its rows")
    return x


def _softmax_behind(weights: Expr) -> tuple[Expr, list[_Selection]]:
    """The scores, and the selects that put in zeros: for NaN, or again for the hidden keys."""
    selections: list[_Selection] = []
    while (softmax := read_as(weights, ops.SoftmaxV2)) is None:
        if (before := _behind_move(weights)) is None:
            select = cast(Application, read_as(weights, ops.SelectV2))
            before, fill, kept = _selection(weights, select)
            test = read_as(kept.condition, ops.IsNan)
            is_guard = test is None or (test.operands[0] is before and not kept.is_kept_if)
            is_zero = isinstance(fill, Literal) and fill.size == 1 and not value_of(fill).any()
            require(is_guard and is_zero, "it masks its weights")
            selections.append(kept)
        weights = before
    how = softmax.attributes
    is_by_row = [*map(weights.axis, how["axes"])] == [weights.rank - 1]
    require(is_by_row, "its Softmax is not over the keys")
    return first_operand(weights), selections


def attention(y: Expr) -> Expr:
    """Softmax(q @ kᵀ * scale + bias + mask) @ v  =>  Attention(q, k, v, mask, bias)"""
    last = application_of(y)
    weights, value = cast(list[Expr], last.operands[:2])
    x, zeroed = _softmax_behind(weights)
    scores = _Scores()
    while not _is_product_result(x):
        x = scores.undo(x)
    for each in zeroed:
        is_known = each in scores.selections or read_as(each.condition, ops.IsNan)
        require(is_known, "it masks its weights")
    first = application_of(x)
    for op in (first, last):
        require(not any(each is not None for each in op.operands[2:]), "a product has a bias")
    require(not any(transposed_factors(last)), "its last product transposes")
    query, key = (scores.unscaled(cast(Expr, each)) for each in first.operands[:2])
    require(not isinstance(key, Literal), "its keys are weights")
    require(min(query.rank, key.rank, value.rank) > 2, "it has no batch")
    require(query.dtype is key.dtype is value.dtype, "its operands differ in their types")
    swaps_query, swaps_key = transposed_factors(first)
    query = matrix_transposed(query) if swaps_query else query
    key = key if swaps_key else matrix_transposed(key)

    view = _view_of(query, [x.dims[:-2], *scores.views, y.dims[:-2]])
    query, key = (_operand_in(view, each, x.dims[:-2]) for each in (query, key))
    value = _operand_in(view, value, y.dims[:-2])
    require(query.dims[1] == view[1], "its query is the same for all heads")
    masks, biases = (
        [_term_in(view, each, query) for each in terms] for terms in (scores.masks, scores.biases)
    )
    result = ops.Attention(
        query,
        key,
        value,
        reduce(ops.LogicalAnd, masks) if masks else None,
        reduce(add, [ops.cast(each, biases[0].dtype) for each in biases]) if biases else None,
        scale=scores.scale,
        zeroes_hidden_rows=bool(zeroed),
    )
    return typed_like(result if y.rank == 4 else _regrouped(result, y.dims[:-2]), y)


def _is_product_result(x: Expr) -> bool:
    return bool(transposed_factors(application_of(x)))


def _view_of(query: Expr, views: list[Dims]) -> Dims:
    """The batch and the heads. Some exports join the two in one axis, for some steps or for all."""
    if view := next((each for each in views if len(each) == 2), None):
        return view
    require(query.rank == 3, "it has more axes than a batch and heads")
    (joined,) = views[0]
    source = producer(cast("Leaf[Tensor]", query).handle) if isinstance(query, Leaf) else None
    before = source.inputs[0].type.shape or () if source and source.kind == "Reshape" else ()
    heads = before[1] if len(before) == 4 and before[1] > 0 and joined % before[1] == 0 else 1
    return joined // heads, heads


def _operand_in(view: Dims, x: Expr, own: Dims) -> Expr:
    if len(own) == 2:
        require(x.rank == 4, "its operands differ in rank")
        return x
    require(x.dims[:-2] == own, "its operands broadcast")
    return _regrouped(x, view)


def _term_in(view: Dims, term: _Term, query: Expr) -> Expr:
    x = term.value
    if all(dim == 1 for dim in x.dims[:-2]):
        return x if x.rank <= 4 else ops.Squeeze(x, axis=range(x.rank - 4))
    if len(term.view) == 2 and term.view[1] == view[1]:
        return x
    if x.dims[:-2] != term.view:  # As with Swin's mask, which is for each window of all images.
        known = size_of(dim for dim in term.view if isinstance(dim, int))
        rest = dim_vector(query, 0) * view[1] // known
        sizes = [constant([d], DType.INT32) if isinstance(d, int) else rest for d in term.view]
        x = ops.Expand(x, ops.ConcatD(*sizes, constant([1, 1], DType.INT32), concat_dim=0))
    return _regrouped(x, view)


def _regrouped(x: Expr, view: Sequence[Dim]) -> Expr:
    """With other dims in front of the last two, which a 0 copies if they stay in their places."""
    target = [dim if isinstance(dim, int) else -1 for dim in view]
    require(target.count(-1) < 2, "it regroups two unknown dims")
    extra = x.rank - 2 - len(view)
    x = ops.Unsqueeze(x, axes=range(-extra)) if extra < 0 else x
    x = ops.Reshape(x, [*[1] * extra, *target, 0, 0])
    return ops.Squeeze(x, axis=range(extra)) if extra > 0 else x
