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


_UNARY: dict[str, Callable[[Array], Array]] = {
    "Abs": np.abs,
    "Ceil": np.ceil,
    "Cos": np.cos,
    "Erf": np.vectorize(math.erf, otypes=[float]),
    "Floor": np.floor,
    "LogicalNot": np.logical_not,
    "Neg": np.negative,
    "OnesLike": np.ones_like,
    "Reciprocal": lambda x: divide(np.ones_like(x), x),
    "Relu": lambda x: np.maximum(x, 0),
    "Relu6": lambda x: np.clip(x, 0, 6),
    "Round": np.round,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Sign": np.sign,
    "Sin": np.sin,
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Sqrt": np.sqrt,
    "Square": np.square,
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


def _scaled(call: Call, x: Array) -> Array:
    return x * call.get("scale", 1.0) + call.get("shift", 0.0)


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
