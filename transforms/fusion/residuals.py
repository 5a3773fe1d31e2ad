"""Fuse a residual Add with the normalization behind it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from ...dialects import ops
from ...dialects.analysis.manager import AnalysisManager
from ...dialects.definitions import Application, Expr
from ...dialects.definitions.fitting import Fit
from ...dialects.ir.node import NodeOp, producer
from ..rules import Rule, require
from ..rules.base import AsExpression, Replacement
from ..rules.clusters import is_a, node_satisfies
from ..rules.driver import ChipRulePass
from ..rules.matching import Match
from ..rules.reshape_targets import is_reshape
from .element_types import if_ge_supports
from .links import applied, inputs_of, with_first_operand

_NORMS = (ops.RmsNorm, ops.LayerNorm, ops.LayerNormV3, ops.LayerNormV4)
_is_add = is_a(ops.Add)


class ResidualRule(Rule):
    """It replaces the result of the norm, and the sum too if anything else reads that."""

    def may_match(self, fit: Fit) -> bool:
        return fit.definition in _NORMS

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        nodes = [node, producer(node.inputs[0])]
        if node_satisfies(nodes[-1], is_reshape):
            nodes.append(producer(nodes[-1].inputs[0]))
        if node_satisfies(add := nodes[-1], _is_add) and len(add.inputs) == 2:
            is_private = all(each.outputs[0].has_one_use() for each in nodes[1:])
            yield Match({}, tuple(nodes), (node.outputs[0], *([] if is_private else add.outputs)))

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        norm, *reshapes, _ = [applied(node, expression) for node in match.nodes]
        a, b = map(expression, match.nodes[-1].inputs)
        y, total = self.function(norm, a, b, gives_sum=len(match.roots) > 1)
        for op in reshapes:
            y = with_first_operand(op, y)
        return y, total


@ResidualRule
def add_norm(norm: Application, a: Expr, b: Expr, *, gives_sum: bool) -> Sequence[Expr]:
    """RmsNorm(a + b), a + b  =>  AddRmsNorm(a, b), and likewise AddLayerNorm"""
    require(a.dims == b.dims, "the terms of its sum are not known to have one shape")
    inputs, epsilon = inputs_of(norm), norm.attributes["epsilon"]
    parameters = [inputs[name] for name in ("gamma", "beta") if name in inputs]
    dims = norm.results[0].dims[_first_axis(norm) :]
    fits = all(each is not None and each.dims == dims for each in parameters)
    require(fits, "its parameters are not shaped like the normalized axes")
    require(a.dims[-len(dims) :] == dims, "its Reshape changes the normalized axes")
    if norm.definition is ops.RmsNorm:
        y, *_, total = ops.AddRmsNorm(a, b, *parameters, epsilon=epsilon)
    else:
        how = {"epsilon": epsilon, "additional_output": gives_sum}
        y, *_, total = ops.AddLayerNorm(a, b, *parameters, **how)
    return if_ge_supports(y), total


def _first_axis(norm: Application) -> int:
    """Where no attribute names it, the second input has a dim or an element for each axis."""
    second = cast(Expr, norm.operands[1])
    if norm.definition is ops.LayerNormV4:
        return -len(second.values())
    return norm.attributes.get("begin_norm_axis", -second.rank)


@dataclass(frozen=True)
class FuseResiduals(ChipRulePass):
    """Make one node of an Add and the LayerNorm or RmsNorm of its sum, for the module's chip.

        s = a + b; y = RmsNorm(s, gamma)    =>    y, _, s = AddRmsNorm(a, b, gamma)

    Other users of the sum read it from the new node. The chip's ops do not broadcast, so the two
    terms must have one shape at every size. A Reshape between the two moves behind the new node.
    A norm whose statistics are read stays.
    """

    name = "fuse-residuals"
    rules = (add_norm,)
