"""Fuse the gate of an MLP: an activation of one half, times the other half."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from ...dialects import ops
from ...dialects.analysis.manager import AnalysisManager
from ...dialects.definitions import Application, Expr
from ...dialects.definitions.fitting import Fit
from ...dialects.ir.node import NodeOp, Tensor, producer
from ..rules import Rule, require
from ..rules.base import AsExpression, Replacement
from ..rules.clusters import is_a, node_satisfies, read_as
from ..rules.driver import ChipRulePass
from ..rules.matching import Match
from .element_types import if_ge_supports
from .layers import MatrixProduct, expect_own_weights
from .links import applied
from .siblings import bias_or_zeros, joined, sibling_key

_is_mul, _is_split = is_a(ops.Mul), is_a(ops.SplitV)
_is_activation = is_a(ops.Swish, ops.GeluV2)


class Gate(NamedTuple):
    activation: Application
    sources: Sequence[Application]
    """The ops that give the two halves, as the rule's finder lists them."""
    is_first: bool
    """Whether the activation reads the first output of its source."""

    @property
    def is_swish(self) -> bool:
        return read_as(self.activation.results[0], ops.Swish) is not None

    def fused(self, whole: Expr, dim: int, activates_first: bool) -> Expr:
        y = self.activation.results[0]
        if (swish := read_as(y, ops.Swish)) is not None:
            require(swish.attributes["scale"] == 1, "SwiGlu's Swish has no scale")
            require(activates_first, "SwiGlu's gate is the first half")
            return if_ge_supports(ops.SwiGlu(whole, dim=dim))
        is_tanh = cast(Application, read_as(y, ops.GeluV2)).attributes["approximate"] == "tanh"
        how = {"dim": dim, "approximate": int(is_tanh), "activate_left": activates_first}
        return if_ge_supports(ops.GeGluV2(whole, **how)[0])


_Finder = Callable[[Tensor, Tensor], Sequence[NodeOp]]
"""From the half that is activated and the other, the nodes that give them. Empty if it fails."""


class GateRule(Rule):
    def __init__(self, function: Callable[[Gate], Replacement], find: _Finder) -> None:
        super().__init__(function)
        self._find = find

    def may_match(self, fit: Fit) -> bool:
        return len(fit.inputs) == 2 and _is_mul(fit)

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        for activated, value in (node.inputs, node.inputs[::-1]):
            is_gate = node_satisfies(activation := producer(activated), _is_activation)
            if is_gate and (sources := self._find(activation.inputs[0], value)):
                yield Match({}, (node, activation, *sources), node.outputs)

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        for node in match.nodes:
            expect_own_weights(node)
        activation, *sources = [applied(node, expression) for node in match.nodes[1:]]
        return self.function(Gate(activation, sources, match.nodes[1].inputs[0].index == 0))


def gate_rule(find: _Finder) -> Callable[[Callable[[Gate], Replacement]], GateRule]:
    return lambda function: GateRule(function, find)


def _two_products(gate: Tensor, value: Tensor) -> Sequence[NodeOp]:
    first, second = producer(gate), producer(value)
    are_siblings = first is not second and sibling_key(first) == sibling_key(second) is not None
    return (first, second) if are_siblings else ()


def _one_split(gate: Tensor, value: Tensor) -> Sequence[NodeOp]:
    split = producer(gate)
    are_parts = tuple(split.outputs) in ((gate, value), (value, gate))
    return (split,) if are_parts and node_satisfies(split, _is_split) else ()


def _split_and_product(gate: Tensor, value: Tensor) -> Sequence[NodeOp]:
    for split in _one_split(gate, value):
        for product in filter(sibling_key, map(producer, split.inputs)):
            return split, product
    return ()


def _halved(split: Application) -> tuple[Expr, int]:
    """The whole, and the axis, counted from the end."""
    require(split.results[0].dims == split.results[1].dims, "its two parts differ in size")
    operands = cast(Application, read_as(split.results[0], ops.SplitV)).operands
    whole, _, axis = cast(Sequence[Expr], operands)
    return whole, whole.axis(axis.number()) - whole.rank


@gate_rule(_two_products)
def gate_of_products(gate: Gate) -> Expr:
    """Swish(x @ a) * (x @ b)  =>  SwiGlu(x @ Concat(a, b)), and likewise GeGluV2"""
    products = [*map(MatrixProduct, gate.sources)]
    require(products[0].channels == products[1].channels, "its two products differ in size")
    # GE's ONNX plug-in for GeGluV2 activates the second half.
    return gate.fused(joined(products if gate.is_swish else products[::-1]), -1, gate.is_swish)


@gate_rule(_one_split)
def gate_of_halves(gate: Gate) -> Expr:
    """Swish(a) * b  =>  SwiGlu(x), where a, b = Split(x), and likewise GeGluV2"""
    return gate.fused(*_halved(gate.sources[0]), gate.is_first)


@gate_rule(_split_and_product)
def gate_of_swapped_halves(gate: Gate) -> Expr | None:
    """a * Swish(b)  =>  SwiGlu(x @ w with its halves swapped), where a, b = Split(x @ w)"""
    split, product = gate.sources[0], MatrixProduct(gate.sources[1])
    if gate.is_first or not gate.is_swish or _halved(split)[1] != -1:
        return None
    weights = _swapped(product.weights, 0 if product.transposes_weights else 1)
    bias = None if product.bias is None else _swapped(bias_or_zeros(product), 0)
    return gate.fused(product.rebuilt(product.data, weights, bias), -1, activates_first=True)


def _swapped(x: Expr, axis: int) -> Expr:
    return ops.ConcatD(*ops.SplitD(x, split_dim=axis, num_split=2)[::-1], concat_dim=axis)


@dataclass(frozen=True)
class FuseGates(ChipRulePass):
    """Make one product and one node of the first half of a gated MLP, for the module's chip.

        Swish(x @ a) * (x @ b)    =>    SwiGlu(x @ [a b])
        Gelu(x @ a) * (x @ b)     =>    GeGluV2(x @ [b a])

    Both forms of Gelu are fused, and so are the two halves of a Split, of which either may be the
    gate. Weights that are joined or swapped must be constant, and over 1 MiB have no other reader.
    """

    name = "fuse-gates"
    rules = (gate_of_products, gate_of_halves, gate_of_swapped_halves)
