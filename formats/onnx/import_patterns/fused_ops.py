"""Ascend's fused ops, as torch_npu and the writer spell them."""

from collections.abc import Sequence
from typing import Any

from ....dialects import ops
from ....dialects.definitions import Expr, expect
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


@imports("npu::NPUGeglu")
def _geglu(context: ImportContext, x: Expr) -> Sequence[Expr]:
    return ops.GeGluV2(x)


@imports("npu::NPUGeluV2")
def _gelu(context: ImportContext, x: Expr, *, approximate: Any = "none") -> Expr:
    return ops.GeluV2(x, approximate=approximate)


def _given(inputs: Sequence[Expr | None]) -> list[Expr | None]:
    """torch_npu writes an empty constant for an input that is left out."""
    return [None if x is None or x.shape == (0,) else x for x in inputs]


@imports("npu::NPUPromptFlashAttention")
def _prompt_flash_attention(
    context: ImportContext,
    *inputs: Expr | None,
    num_heads: int | None = None,
    input_layout: str | None = None,
    scale_value: float = 1.0,
    pre_tokens: int = 0,  # The plug-in's default is not the op's.
    next_tokens: int = 0,
    num_key_value_heads: int = 0,
    sparse_mode: int = 0,
    inner_precise: int = 1,
) -> Expr:
    expect(input_layout, "it needs input_layout")
    return ops.PromptFlashAttention(
        *_given(inputs),
        num_heads=num_heads,
        input_layout=input_layout,
        scale_value=scale_value,
        pre_tokens=pre_tokens,
        next_tokens=next_tokens,
        num_key_value_heads=num_key_value_heads,
        sparse_mode=sparse_mode,
        inner_precise=inner_precise,
    )


@imports("npu::NPUIncreFlashAttention")
def _incre_flash_attention(
    context: ImportContext,
    *inputs: Expr | None,
    num_heads: int | None = None,
    input_layout: str | None = None,
    scale_value: float = 1.0,
    num_key_value_heads: int = 0,
) -> Expr:
    expect(input_layout, "it needs input_layout")
    return ops.IncreFlashAttention(
        *_given(inputs),
        num_heads=num_heads,
        input_layout=input_layout,
        scale_value=scale_value,
        num_key_value_heads=num_key_value_heads,
    )


@imports("npu::NPURotaryMul")
def _rotary_mul(context: ImportContext, x: Expr, r1: Expr, r2: Expr) -> Expr:
    return ops.RotaryMul(x, r1, r2)
