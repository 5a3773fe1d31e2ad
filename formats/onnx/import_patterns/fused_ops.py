"""Ascend's fused ops, as torch_npu and the writer spell them."""

from collections.abc import Sequence
from typing import Any

from ....dialects import ops
from ....dialects.definitions import Expr
from .registry import ImportContext, imports


@imports("npu::NPURmsNorm")
def _rms_norm(
    context: ImportContext, x: Expr, gamma: Expr, *, epsilon: float = 1e-6
) -> Sequence[Expr]:
    return ops.RmsNorm(x, gamma, epsilon=epsilon)


@imports("npu::NPUAddRmsNorm")
def _add_rms_norm(
    context: ImportContext, x1: Expr, x2: Expr, gamma: Expr, *, epsilon: float = 1e-6
) -> Sequence[Expr]:
    return ops.AddRmsNorm(x1, x2, gamma, epsilon=epsilon)


@imports("npu::NPUFastGelu")
def _fast_gelu(context: ImportContext, x: Expr) -> Expr:
    return ops.FastGelu(x)


@imports("npu::NPUGeluV2")
def _gelu(context: ImportContext, x: Expr, *, approximate: Any = "none") -> Expr:
    return ops.GeluV2(x, approximate=approximate)
