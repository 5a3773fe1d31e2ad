"""Merge the matrix products of one input, such as an attention's queries, keys and values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ...dialects import ops
from ...dialects.analysis.manager import AnalysisManager
from ...dialects.definitions import Expr, constant
from ...dialects.definitions.fitting import Fit
from ...dialects.dtypes import DType
from ...dialects.ir.node import NodeOp, consumers, producer
from ...dialects.targets import target_of
from ..rules import Rule, RulePass, require
from ..rules.base import AsExpression, Replacement
from ..rules.clusters import is_a, node_satisfies
from ..rules.constants import literal_of
from ..rules.matching import Match
from .layers import MatrixProduct, expect_own_weights, is_matrix_product
from .links import applied

_MIN_SIBLINGS = 3
"""One product and a Split are as many nodes as two products."""

_MAX_SEARCHED_USES = 32


def sibling_key(node: object) -> object:
    """What siblings have in common, or None for a node that can be none."""
    if not (isinstance(node, NodeOp) and node_satisfies(node, is_matrix_product) and node.fit):
        return None
    x, *parameters = node.inputs
    # One that waits for something may run later than the others, or not at all.
    waits = any(each.control_inputs for each in (node, *map(producer, parameters)))
    if waits or None in map(literal_of, parameters) or not node.outputs[0].first_use:
        return None
    if x.type.dtype is DType.INT8:  # A Split would part it from the AscendDequant that GE fuses.
        return None
    ranks = [len(value.type.shape or ()) for value in parameters]
    return (x, node.fit.definition, node.fit.attributes) if ranks in ([2], [2, 1]) else None


class MergeSiblings(Rule):
    def may_match(self, fit: Fit) -> bool:
        return is_matrix_product(fit)

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        users = [use.operation for use in islice(node.inputs[0].uses, _MAX_SEARCHED_USES)]
        if len(users) >= _MIN_SIBLINGS and (key := sibling_key(node)) is not None:
            found = {
                user for user in users if isinstance(user, NodeOp) and sibling_key(user) == key
            }
            if len(found) >= _MIN_SIBLINGS and node in found:
                nodes = sorted(found, key=lambda each: each.node_name)
                yield Match({}, tuple(nodes), tuple([each.outputs[0] for each in nodes]))

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        target = target_of(match.nodes[0])
        for node in match.nodes:
            expect_own_weights(node)
        if target is not None and target.fuses_products_with_transposes:
            is_few = 2 * sum(map(_is_transposed, match.nodes)) < len(match.nodes)
            require(is_few, "GE fuses it with its Reshape and Transpose")
        return self.function([MatrixProduct(applied(n, expression)) for n in match.nodes])


def _is_transposed(product: NodeOp) -> bool:
    """Whether a Reshape and a Transpose follow it, with nothing else reading in between."""
    node = product
    for op in (ops.Reshape, ops.Transpose):
        users = [user for user, _ in consumers(node.outputs[0]) if user.kind != "Shape"]
        if len(users) != 1 or not node_satisfies(node := users[0], is_a(op)):
            return False
    return True


def bias_or_zeros(product: MatrixProduct) -> Expr:
    if product.bias is None:
        return ops.BroadcastTo(constant(0, product.result.dtype), [product.channels])
    require(product.bias.size == product.channels, "a bias is broadcast")
    return product.bias


def joined(products: Sequence[MatrixProduct]) -> Expr:
    """One product with the channels of all these siblings, in their order."""
    first = products[0]
    axis = 0 if first.transposes_weights else 1
    weights = ops.ConcatD(*[each.weights for each in products], concat_dim=axis)
    has_bias = any(each.bias is not None for each in products)
    bias = ops.ConcatD(*map(bias_or_zeros, products), concat_dim=0) if has_bias else None
    return first.rebuilt(first.data, weights, bias)


@MergeSiblings
def merge_siblings(products: Sequence[MatrixProduct]) -> Sequence[Expr]:
    """x @ a, x @ b, x @ c  =>  Split(x @ Concat(a, b, c))"""
    sizes = [each.channels for each in products]
    return ops.SplitV(joined(products), sizes, products[0].axis, num_split=len(sizes))


@dataclass(frozen=True)
class MergeProducts(RulePass):
    """Make one matrix product and a Split of three or more that have one input.

        x @ q, x @ k, x @ v    =>    SplitV(x @ [q k v])

    The weights must be constant. Where only some products have a bias, the others get zeros. One
    with a control input stays apart. For a chip all do, if GE may fuse half of them with the
    Reshape and Transpose behind them.
    """

    name = "merge-products"
    rules = (merge_siblings,)
