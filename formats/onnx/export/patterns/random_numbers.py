"""Ops that draw random numbers. `shortening` gives them the scale and the shift behind them."""

from .....dialects.definitions import Expr, constant
from .....dialects.dtypes import DType
from .....dialects.frameworks.onnx_conventions import ONNX_BY_DTYPE
from .....dialects.ops.shapes import BroadcastTo
from ...seeds import NO_SEED, onnx_seed
from ..emitter import Emitter, exports, leaf


def _register_law(op_type: str, onnx_type: str) -> None:
    @exports(op_type)
    def _(out: Emitter, shape: Expr, *, dtype: DType, seed: int, seed2: int) -> Expr:
        how = {"dtype": ONNX_BY_DTYPE[dtype], "seed": onnx_seed(seed, seed2)}
        if shape.is_constant:
            return out.node(onnx_type, shape=shape.numbers(), **how)
        source = out.value(shape).made_by("Shape")
        like = leaf(source.operand) if source else BroadcastTo(constant(0, dtype), shape)
        return out.node(f"{onnx_type}Like", like, **how)


_register_law("RandomUniform", "RandomUniform")
_register_law("RandomStandardNormal", "RandomNormal")


@exports("StatelessBernoulliV2")
def _bernoulli(
    out: Emitter, x: Expr, seed: Expr, offset: Expr, *, result: Expr, **_: DType
) -> Expr:
    (first,), (skipped,) = out.numbers(seed, "its seed"), out.numbers(offset, "its offset")
    seeded = None if first == NO_SEED else first + skipped
    return out.node("Bernoulli", x, dtype=ONNX_BY_DTYPE[result.dtype], seed=seeded)


@exports("Multinomial")
def _multinomial(
    out: Emitter, logits: Expr, num_samples: Expr, *, dtype: DType, seed: int, seed2: int
) -> Expr:
    how = {"dtype": ONNX_BY_DTYPE[dtype], "seed": onnx_seed(seed, seed2)}
    count = out.numbers(num_samples, "num_samples")
    return out.node("Multinomial", logits, sample_size=count, **how)
