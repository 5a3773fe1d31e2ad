"""Make the chip's own op of the canonical attention, or else spell it out."""

from ...dialects.definitions import Misfit
from ...dialects.ir.node import NodeOp
from ...dialects.targets import Target
from ...dialects.targets.attention import chip_attention
from ..rules.base import AsExpression, MatchFailure, Replacement, as_list
from ..rules.clusters import typed_like
from ..rules.matching import Match
from .kernel_rules import Candidates, KernelRule, Site


def attention_for_chip(site: Site) -> Candidates:
    """Attention(q, k, v, mask)  =>  PromptFlashAttention(q, k, v, atten_mask=Expand(~mask))"""
    try:
        yield [chip_attention(site.op, site.target)]
    except Misfit as limit:
        raise MatchFailure(limit.cause) from None


def spelled_out_attention(site: Site) -> Candidates:
    """Attention(q, k, v)  =>  Softmax(q @ kᵀ * scale) @ v"""
    yield site.op.expansion


class _AttentionRule(KernelRule):
    """A dim of the mask may have another name than the query's. The result keeps its own."""

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        (result,) = as_list(super().replacement(match, expression))
        return typed_like(result, expression(match.roots[0]))


def _is_attention(node: NodeOp, target: Target) -> bool:
    return node.kind == "Attention"


RULES = [
    _AttentionRule(each, _is_attention) for each in (attention_for_chip, spelled_out_attention)
]
