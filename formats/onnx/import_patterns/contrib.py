"""onnxruntime's own ops, which its optimizer leaves in transformers."""

from collections.abc import Sequence

from ....dialects import ops
from ....dialects.definitions import Expr
from .normalizations import zeros_like
from .registry import ImportContext, imports


def _biased(x: Expr, bias: Expr | None) -> Expr:
    return x if bias is None else x + bias


@imports("com.microsoft::Gelu")
def _gelu(context: ImportContext, x: Expr) -> Expr:
    return ops.GeluV2(x)


@imports("com.microsoft::BiasGelu")
def _bias_gelu(context: ImportContext, x: Expr, bias: Expr) -> Expr:
    return ops.GeluV2(x + bias)


@imports("com.microsoft::FastGelu")
def _fast_gelu(context: ImportContext, x: Expr, bias: Expr | None = None) -> Expr:
    """The tanh form. GE's FastGelu is onnxruntime's QuickGelu."""
    return ops.Gelu(_biased(x, bias))


@imports("com.microsoft::QuickGelu")
def _quick_gelu(context: ImportContext, x: Expr, *, alpha: float = 1.702) -> Expr:
    return ops.Swish(x, scale=alpha)


@imports("com.microsoft::SkipLayerNormalization")
def _skip_layer_norm(
    context: ImportContext,
    x: Expr,
    skip: Expr,
    gamma: Expr,
    beta: Expr | None = None,
    bias: Expr | None = None,
    *,
    epsilon: float = 1e-12,
) -> Sequence[Expr | None]:
    """onnxruntime does not fill in the statistics. GE's joint op does not broadcast `skip`."""
    vectors = gamma, zeros_like(gamma) if beta is None else beta
    if x.shape is not None and x.shape == skip.shape:
        how = {"epsilon": epsilon, "additional_output": context.uses(3)}
        y, _, _, total = ops.AddLayerNorm(x, skip, *vectors, bias, **how)
    else:
        total = _biased(x + skip, bias)
        how = {"begin_norm_axis": -1, "begin_params_axis": -1, "epsilon": epsilon}
        y = ops.LayerNorm(total, *vectors, **how)[0]
    return y, None, None, total
