"""Fuse activation functions. A pattern is the op's own definition, or an exporter's form."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...dialects import ops
from ...dialects.definitions import Definition, Expr, Ints, Trait
from ...dialects.dtypes import FLOATS, DType
from ...dialects.ops.reductions import log_softmax, softmax
from ..rules import Rule, RulePass, exact, exact_but_for_zero_signs, require, rule
from ..rules.rule import Steps
from .effects import Limits, first_computed_operand, limits_after
from .element_types import if_ge_supports
from .links import Link, link_rule, with_trait


def _fusing(
    name: str, before: str, pattern: Callable[[Expr], Expr], op: Definition[Expr], **how: Any
) -> Rule:
    def fuse(x: Expr) -> Steps:
        yield pattern(x)
        return if_ge_supports(op(x, **how))

    fuse.__name__, fuse.__doc__ = name, f"{before}  =>  {op.name}(x)"
    return rule(regroups=True)(fuse)


def _gelu_by_tanh(x: Expr) -> Expr:
    return ops.GeluV2.function(x, approximate="tanh")


def _gelu_factored(x: Expr) -> Expr:
    """The tanh form with x outside the sum, as Hugging Face's `gelu_fast` has it."""
    return x * (ops.Tanh(x * (x * x * 0.044715 + 1) * math.sqrt(2 / math.pi)) + 1) * 0.5


def _gelu_by_erfc(x: Expr) -> Expr:
    """TensorFlow's exact form."""
    return x * ops.Erfc(-x / math.sqrt(2)) * 0.5


def _hard_sigmoid_by_relu6(x: Expr) -> Expr:
    return ops.ClipByValue(x + 3, 0, 6) / 6


_WITHOUT_SETTINGS = (
    _fusing("gelu", "x * (1 + Erf(x / sqrt(2))) / 2", ops.GeluV2.function, ops.GeluV2),
    _fusing("gelu_by_erfc", "x * Erfc(-x / sqrt(2)) / 2", _gelu_by_erfc, ops.GeluV2),
    _fusing("gelu_by_tanh", "x * (1 + Tanh(a * (x + b * x**3))) / 2", _gelu_by_tanh, ops.Gelu),
    _fusing(
        "gelu_factored", "x * (1 + Tanh(a * x * (1 + b * x * x))) / 2", _gelu_factored, ops.Gelu
    ),
    _fusing("swish", "x * Sigmoid(x)", ops.Swish.function, ops.Swish),
    _fusing("hard_swish", "x * HardSigmoid(x)", ops.HardSwish.function, ops.HardSwish),
    _fusing(
        "hard_swish_by_relu6",
        "x * Relu6(x + 3) / 6",
        lambda x: x * _hard_sigmoid_by_relu6(x),
        ops.HardSwish,
    ),
    _fusing(
        "hard_sigmoid_by_relu6",
        "Relu6(x + 3) / 6",
        _hard_sigmoid_by_relu6,
        ops.HardSigmoid,
        alpha=1 / 6,
    ),
    _fusing("mish", "x * Tanh(Softplus(x))", ops.Mish.function, ops.Mish),
    _fusing("sigmoid", "1 / (1 + Exp(-x))", ops.Sigmoid.function, ops.Sigmoid),
    _fusing("softplus", "Relu(x) + Log1p(Exp(-Abs(x)))", ops.Softplus.function, ops.Softplus),
    _fusing("softsign", "x / (1 + Abs(x))", ops.Softsign.function, ops.Softsign),
)


@rule(regroups=True)
def scaled_swish(x: Expr, *, scale: float) -> Steps:
    """x * Sigmoid(scale * x)  =>  Swish(x, scale)"""
    yield ops.Swish.function(x, scale=scale)
    return if_ge_supports(ops.Swish(x, scale=scale))


@rule(regroups=True)
def hard_sigmoid(x: Expr, *, alpha: float, beta: float) -> Steps:
    """ClipByValue(alpha * x + beta, 0, 1)  =>  HardSigmoid(x, alpha, beta)"""
    yield ops.HardSigmoid.function(x, alpha=alpha, beta=beta)
    return if_ge_supports(ops.HardSigmoid(x, alpha=alpha, beta=beta))


@exact
@rule
def leaky_relu(x: Expr, *, slope: float) -> Steps:
    """Maximum(x, x * slope)  =>  LeakyRelu(x, slope)"""
    yield ops.Maximum(x, x * slope)
    require(0 < slope < 1, "its slope is not between 0 and 1")
    return if_ge_supports(ops.LeakyRelu(x, negative_slope=slope))


@rule
def softmax_(x: Expr, *, axes: Ints) -> Steps:
    """e / ReduceSum(e)  =>  SoftmaxV2(x), where e = Exp(x - ReduceMax(x))"""
    yield softmax(x, axes)
    return if_ge_supports(ops.SoftmaxV2(x, axes=axes))


@rule
def log_softmax_(x: Expr, *, axes: Ints) -> Steps:
    """d - Log(ReduceSum(Exp(d)))  =>  LogSoftmaxV2(x), where d = x - ReduceMax(x)"""
    yield log_softmax(x, axes)
    return if_ge_supports(ops.LogSoftmaxV2(x, axes=axes))


@exact_but_for_zero_signs
@link_rule(with_trait(Trait.CLAMPS), with_trait(Trait.CLAMPS))
def merge_clamps(link: Link) -> Expr | None:
    """Minimum(Relu(x), 6)  =>  Relu6(x)"""
    x = first_computed_operand(link.first)
    if x is None or x.dtype not in FLOATS | {DType.INT32, DType.INT64}:
        return None
    inner = limits_after(link.first, x, Limits())
    if inner is None or (limits := limits_after(link.last, link.taken, inner)) is None:
        return None
    low, high = limits
    x = link.moved(x)
    if high == math.inf:
        return ops.Relu(x) if low == 0 else ops.Maximum(x, low)
    if low == -math.inf:
        return ops.Minimum(x, high)
    return ops.Relu6(x) if limits == (0, 6) else ops.ClipByValue(x, low, high)


@dataclass(frozen=True)
class FuseActivations(RulePass):
    """Make one node of an activation function that is spelled out, and of two clamps.

        x * Sigmoid(x)    =>    Swish(x)

    Products match in any order and grouping, and their constants up to rounding. `Log(1 + Exp(x))`
    and `Exp(x) / ReduceSum(Exp(x))` stay: they overflow where Softplus and SoftmaxV2 do not.
    """

    name = "fuse-activations"
    rules = (
        *_WITHOUT_SETTINGS,
        scaled_swish,
        hard_sigmoid,
        leaky_relu,
        softmax_,
        log_softmax_,
        merge_clamps,
    )
