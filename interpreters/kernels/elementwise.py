"""Kernels of the ops that treat each element on its own."""

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects import ops
from ...dialects.dtypes import DType
from ..runtime.arrays import Array, numpy_dtype
from .evaluation import computes

_UFUNCS: dict[Any, Callable[..., Any]] = {
    ops.Abs: np.abs,
    ops.Acos: np.arccos,
    ops.Acosh: np.arccosh,
    ops.Add: np.add,
    ops.Asin: np.arcsin,
    ops.Asinh: np.arcsinh,
    ops.Atan: np.arctan,
    ops.Atan2: np.arctan2,
    ops.Atanh: np.arctanh,
    ops.BitwiseAnd: np.bitwise_and,
    ops.Cos: np.cos,
    ops.Cosh: np.cosh,
    ops.Equal: np.equal,
    ops.Expm1: np.expm1,
    ops.Less: np.less,
    ops.LessEqual: np.less_equal,
    ops.Log1p: np.log1p,
    ops.LogicalAnd: np.logical_and,
    ops.LogicalNot: np.logical_not,
    ops.Maximum: np.maximum,
    ops.Minimum: np.minimum,
    ops.Mod: np.fmod,
    ops.Mul: np.multiply,
    ops.NaturalExp: np.exp,
    ops.NaturalLog: np.log,
    ops.Neg: np.negative,
    ops.SelectV2: np.where,
    ops.Sign: np.sign,
    ops.Sin: np.sin,
    ops.Sinh: np.sinh,
    ops.Sqrt: np.sqrt,
    ops.Sub: np.subtract,
    ops.Tan: np.tan,
    ops.Tanh: np.tanh,
}
for _definition, _ufunc in _UFUNCS.items():
    computes(_definition)(_ufunc)


def _is_integer(x: Array) -> bool:
    return x.dtype.kind in "iu"


@computes(ops.RealDiv)
def divide(x1: Array, x2: Array) -> Array:
    """Integers keep all 64 bits."""
    return (x1 - np.fmod(x1, x2)) // x2 if _is_integer(x1) else x1 / x2


@computes(ops.Pow)
def power(x1: Array, x2: Array) -> Array:
    if not _is_integer(x1):
        return np.square(x1) if x2.ndim == 0 and x2 == 2 else np.power(x1, x2)
    # A negative power of an integer rounds to zero, unless that is 1 or -1.
    return np.where((x2 >= 0) | (np.abs(x1) == 1), np.power(x1, np.where(x2 < 0, x2 & 1, x2)), 0)


@computes(ops.Floor)
def floor(x: Array) -> Array:
    return x if _is_integer(x) else np.floor(x)


@computes(ops.Rint)
def rint(x: Array) -> Array:
    return x if _is_integer(x) else np.rint(x)


def _special_functions() -> Any:
    import scipy.special  # pyright: ignore[reportMissingTypeStubs]

    return scipy.special  # It takes longer to import than most graphs take to run.


@computes(ops.Erf)
def erf(x: Array) -> Array:
    return _special_functions().erf(x)


@computes(ops.Erfc)
def erfc(x: Array) -> Array:
    return _special_functions().erfc(x)


@computes(ops.Cast)
def cast(x: Array, *, dst_type: DType) -> Array:
    dtype = numpy_dtype(dst_type)
    return (x if dtype.kind in "cb" else np.real(x)).astype(dtype)


@computes(ops.UnpackScale)
def unpack_scale(x: Array) -> Array:
    if (x >> 32).any():
        raise InterpretationError("a deq_scale with a shift or an offset is not supported")
    return x.astype(np.uint32).view(np.float32)
