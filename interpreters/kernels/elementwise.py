"""Ops that treat each element on its own, and so run in any layout.

Gelu is left out: GE does not say whether it is the exact or the tanh form.
"""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from ..arrays import Array, numpy_dtype
from .registry import KERNELS, Call, Kernel, kernel


def divide(x: Array, y: Array) -> Array:
    """Integers round towards zero, and keep all 64 bits."""
    return (x - np.fmod(x, y)) // y if x.dtype.kind in "iu" else x / y


_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772

_UNARY: dict[str, Callable[[Array], Array]] = {
    "Abs": np.abs,
    "Atan": np.arctan,
    "Ceil": np.ceil,
    "Cos": np.cos,
    "Cosh": np.cosh,
    "Erf": np.vectorize(math.erf, otypes=[float]),
    "Erfc": np.vectorize(math.erfc, otypes=[float]),
    "Expm1": np.expm1,
    "Floor": np.floor,
    "Log1p": np.log1p,
    "LogicalNot": np.logical_not,
    "Mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "Neg": np.negative,
    "OnesLike": np.ones_like,
    "Reciprocal": lambda x: divide(np.ones_like(x), x),
    "Relu": lambda x: np.maximum(x, 0),
    "Relu6": lambda x: np.clip(x, 0, 6),
    "Rint": np.rint,
    "Round": np.round,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Selu": lambda x: _SELU_SCALE * np.where(x < 0, _SELU_ALPHA * np.expm1(x), x),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Sign": np.sign,
    "Sin": np.sin,
    "Sinh": np.sinh,
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Softsign": lambda x: x / (np.abs(x) + 1),
    "Sqrt": np.sqrt,
    "Square": np.square,
    "Tan": np.tan,
    "Tanh": np.tanh,
    "ZerosLike": np.zeros_like,
}

_BINARY: dict[str, Callable[[Array, Array], Array]] = {
    "Add": np.add,
    "AddV2": np.add,
    "Div": divide,
    "Equal": np.equal,
    "FloorDiv": lambda x, y: x // y if x.dtype.kind in "iu" else np.floor(x / y),
    "FloorMod": np.mod,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
    "Less": np.less,
    "LessEqual": np.less_equal,
    "LogicalAnd": np.logical_and,
    "LogicalOr": np.logical_or,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Mul": np.multiply,
    "NotEqual": np.not_equal,
    "Pow": np.power,
    "RealDiv": divide,
    "SquaredDifference": lambda x, y: (x - y) * np.conj(x - y),
    "Sub": np.subtract,
}


# The arity is fixed because NumPy would take one operand too many as the array to write to.
def _unary(function: Callable[[Array], Array]) -> Kernel:
    def run(call: Call, x: Array) -> Array:
        return function(x)

    return run


def _binary(function: Callable[[Array, Array], Array]) -> Kernel:
    def run(call: Call, x1: Array, x2: Array) -> Array:
        return function(x1, x2)

    return run


KERNELS.update({kind: _unary(function) for kind, function in _UNARY.items()})
KERNELS.update({kind: _binary(function) for kind, function in _BINARY.items()})


@kernel("AddN")
def add_n(call: Call, *terms: Array) -> Array:
    return reduce(np.add, terms)


@kernel("Adds")
def adds(call: Call, x: Array) -> Array:
    return x + call.require("value")


@kernel("Muls")
def muls(call: Call, x: Array) -> Array:
    return x * call.require("value")


@kernel("Cast")
def cast(call: Call, x: Array) -> Array:
    dtype = numpy_dtype(call.output_types[0].dtype)
    return (x if dtype.kind in "cb" else np.real(x)).astype(dtype)


@kernel("LeakyRelu")
def leaky_relu(call: Call, x: Array) -> Array:
    return np.where(x < 0, x * call.get("negative_slope", 0.0), x)


@kernel("Elu")
def elu(call: Call, x: Array) -> Array:
    return np.where(x < 0, np.expm1(x) * call.get("alpha", 1.0), x)


@kernel("HardSigmoid")
def hard_sigmoid(call: Call, x: Array) -> Array:
    return np.clip(x * call.get("alpha", 0.16666666) + call.get("beta", 0.5), 0, 1)


@kernel("ClipByValue")
def clip_by_value(call: Call, x: Array, low: Array, high: Array) -> Array:
    return np.maximum(np.minimum(x, high), low)


def _scaled(call: Call, x: Array) -> Array:
    return x * call.get("scale", 1.0) + call.get("shift", 0.0)


@kernel("Power")
def power(call: Call, x: Array) -> Array:
    return np.power(_scaled(call, x), call.get("power", 1.0))


def _log_of_base(call: Call) -> float:
    """A base of -1 stands for e."""
    base = call.get("base", -1.0)
    return 1.0 if base == -1 else math.log(base)


@kernel("Exp")
def exp(call: Call, x: Array) -> Array:
    return np.exp(_scaled(call, x) * _log_of_base(call))


@kernel("Log")
def log(call: Call, x: Array) -> Array:
    return np.log(_scaled(call, x)) / _log_of_base(call)
