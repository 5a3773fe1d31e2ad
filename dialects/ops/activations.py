"""Activation functions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

from ..definitions import Expr, Trait, composite, expect
from ..dtypes import F16_AND_F32, FLOATS, UP_TO_F32
from .arithmetic import Abs, ClipByValue, Maximum, Minimum, scaled
from .elementwise import cast
from .functions import Erf, Exp, Expm1, Log1p, Tanh
from .joins import SplitD
from .logic import SelectV2

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805


@composite(Trait.ELEMENTWISE, Trait.KEEPS_FINITE, Trait.CLAMPS)
def Relu(x: Expr) -> Expr:
    return Maximum(x, 0)


@composite(Trait.ELEMENTWISE, Trait.KEEPS_FINITE, Trait.CLAMPS)
def Relu6(x: Expr) -> Expr:
    return ClipByValue(x, 0, 6)


@composite(Trait.ELEMENTWISE, aliases={"alpha": "negative_slope"}, element_types=FLOATS)
def LeakyRelu(x: Expr, *, negative_slope: float = 0.0) -> Expr:
    return SelectV2(x < 0, x * negative_slope, x)


@composite(Trait.ELEMENTWISE)
def Elu(x: Expr, *, alpha: float = 1.0, scale: float = 1.0, input_scale: float = 1.0) -> Expr:
    return scaled(SelectV2(x < 0, scaled(Expm1(scaled(x, input_scale)), alpha), x), scale)


@composite(Trait.ELEMENTWISE)
def Selu(x: Expr) -> Expr:
    return Elu(x, alpha=SELU_ALPHA, scale=SELU_SCALE)


@composite(Trait.ELEMENTWISE, Trait.KEEPS_FINITE, Trait.MAY_WIDEN, element_types=FLOATS)
def Sigmoid(x: Expr) -> Expr:
    return 1 / (1 + Exp(-x))


@composite(Trait.ELEMENTWISE, outputs="output_y", element_types=F16_AND_F32)
def HardSigmoid(input_x: Expr, *, alpha: float = 0.16666666, beta: float = 0.5) -> Expr:
    return ClipByValue(input_x * alpha + beta, 0, 1)


@composite(Trait.ELEMENTWISE, element_types=UP_TO_F32)
def Swish(x: Expr, *, scale: float = 1.0) -> Expr:
    return x * Sigmoid(scaled(x, scale))


@composite(Trait.ELEMENTWISE, element_types=F16_AND_F32)
def HardSwish(x: Expr) -> Expr:
    return x * HardSigmoid(x, alpha=1 / 6)


@composite(Trait.ELEMENTWISE, element_types=FLOATS)
def Softplus(x: Expr) -> Expr:
    """`log(1 + exp(x))`, in a form that does not overflow."""
    return Relu(x) + Log1p(Exp(-Abs(x)))


@composite(Trait.ELEMENTWISE, element_types=FLOATS)
def Softsign(x: Expr) -> Expr:
    return x / (Abs(x) + 1)


@composite(Trait.ELEMENTWISE, element_types=F16_AND_F32)
def Mish(x: Expr) -> Expr:
    return x * Tanh(Softplus(x))


@composite(Trait.ELEMENTWISE, element_types=UP_TO_F32)
def GeluV2(x: Expr, *, approximate: Literal["none", "tanh"] = "none") -> Expr:
    if approximate == "none":
        return x * (Erf(x / math.sqrt(2)) + 1) * 0.5
    return x * (Tanh((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)) + 1) * 0.5


@composite(Trait.ELEMENTWISE, element_types=UP_TO_F32)
def Gelu(x: Expr) -> Expr:
    """The tanh form, which the device kernel computes."""
    return GeluV2(x, approximate="tanh")


@composite(Trait.ELEMENTWISE)
def FastGelu(x: Expr) -> Expr:
    return Swish(x, scale=1.702)


@composite(element_types=UP_TO_F32)
def SwiGlu(x: Expr, *, dim: int = -1) -> Expr:
    """The Swish of the first half along `dim`, times the second half."""
    gate, value = SplitD(x, split_dim=dim, num_split=2)
    return Swish(gate) * value


@composite(outputs="y gelu", element_types=UP_TO_F32)
def GeGluV2(
    x: Expr, *, dim: int = -1, approximate: int = 1, activate_left: bool = False
) -> Sequence[Expr]:
    """One half along `dim` times the Gelu of the other. An `approximate` of 1 is the tanh form."""
    expect(approximate in (0, 1), f"approximate must be 0 or 1, not {approximate}")
    left, right = SplitD(x, split_dim=dim, num_split=2)
    gate, value = (left, right) if activate_left else (right, left)
    gelu = GeluV2(gate, approximate="tanh" if approximate else "none")
    return gelu * value, gelu


@composite(Trait.ELEMENTWISE)
def Relu6D(x: Expr, *, scale: float = 1.0) -> Expr:
    return Minimum(Relu(x), 6 * scale)


@composite(Trait.ELEMENTWISE, notes="alpha")
def Celu(x: Expr, *, alpha1: float = 1.0, alpha2: float = 1.0, alpha3: float = 1.0) -> Expr:
    expect(alpha2 != 0, "it cannot divide by an alpha of 0")
    return SelectV2(x < 0, scaled(Expm1(scaled(x, 1 / alpha2)), alpha1), scaled(x, alpha3))


@composite(Trait.ELEMENTWISE)
def CeluV2(x: Expr, *, alpha: float = 1.0) -> Expr:
    return Celu(x, alpha1=alpha, alpha2=alpha)


@composite(Trait.ELEMENTWISE)
def LogSigmoid(x: Expr) -> Expr:
    return -Softplus(-x)


@composite(Trait.ELEMENTWISE)
def SoftplusV2(x: Expr, *, beta: float = 1.0, threshold: float = 20.0) -> Expr:
    """It is `x` where `beta * x` exceeds the threshold."""
    steeper = scaled(x, beta)
    return SelectV2(steeper > threshold, x, Softplus(steeper) / beta)


@composite(Trait.ELEMENTWISE, Trait.KEEPS_FINITE)
def Threshold(x: Expr, *, threshold: float = 0.0) -> Expr:
    """1 above the threshold, and 0 elsewhere."""
    return cast(x > threshold, x.dtype)


@composite(Trait.ELEMENTWISE, Trait.KEEPS_FINITE)
def ThresholdV2(x: Expr, threshold: Expr, value: Expr | None = None) -> Expr:
    return SelectV2(x > threshold, x, 0 if value is None else value)


@composite(Trait.ELEMENTWISE)
def ThresholdV2D(x: Expr, *, threshold: float, value: float) -> Expr:
    return ThresholdV2(x, threshold, value)


@composite(Trait.ELEMENTWISE, Trait.KEEPS_FINITE)
def ThresholdedRelu(x: Expr, *, alpha: float = 1.0) -> Expr:
    return ThresholdV2(x, alpha)


@composite(Trait.ELEMENTWISE, outputs="output_y")
def Shrink(input_x: Expr, *, lambd: float = 0.5, bias: float = 0.0) -> Expr:
    """0 within `lambd` of zero, and elsewhere closer to zero by `bias`."""
    limit = max(lambd, 0)
    below = SelectV2(input_x < -limit, scaled(input_x, shift=bias), 0)
    return SelectV2(input_x > limit, scaled(input_x, shift=-bias), below)


@composite(Trait.ELEMENTWISE, Trait.KEEPS_FINITE, outputs="output_y")
def HardShrink(input_x: Expr, *, lambd: float = 0.5) -> Expr:
    return Shrink(input_x, lambd=lambd)


@composite(Trait.ELEMENTWISE, outputs="output_y")
def SoftShrink(input_x: Expr, *, lambd: float = 0.5) -> Expr:
    expect(lambd >= 0, f"lambd must not be negative, as {lambd} is")
    return Shrink(input_x, lambd=lambd, bias=lambd)
