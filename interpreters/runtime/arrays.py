"""Between GE's tensors and NumPy's arrays. Arrays are never changed in place."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from math import prod
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xdsl.utils.exceptions import InterpretationError

from ...dialects.dtypes import DType
from ...dialects.ir.attributes import DenseAttr, decode_strings, encode_strings
from ...dialects.ir.types import UNKNOWN_DIM, TensorType

Array = NDArray[Any]

_max_elements = ContextVar("max_elements", default=2**31)

_NUMPY_DTYPES: dict[DType, np.dtype[Any]] = {
    **{dtype: np.dtype(f"<{dtype.struct_code}") for dtype in DType if dtype.struct_code},
    DType.STRING: np.dtype(object),
    DType.COMPLEX64: np.dtype(np.complex64),
    DType.COMPLEX128: np.dtype(np.complex128),
}
_ML_DTYPES = {
    DType.BF16: "bfloat16",
    DType.FLOAT8_E5M2: "float8_e5m2",
    DType.FLOAT8_E4M3FN: "float8_e4m3fn",
}


def _ml_dtypes() -> Any:
    import ml_dtypes  # It takes several times as long to import as NumPy.

    return ml_dtypes


def has_numpy_dtype(dtype: DType) -> bool:
    return dtype in _NUMPY_DTYPES or dtype in _ML_DTYPES


def numpy_dtype(dtype: DType) -> np.dtype[Any]:
    if dtype in _NUMPY_DTYPES:
        return _NUMPY_DTYPES[dtype]
    if dtype not in _ML_DTYPES:
        raise InterpretationError(f"NumPy has no {dtype.spelling} elements")
    return np.dtype(getattr(_ml_dtypes(), _ML_DTYPES[dtype]))


def float_info(dtype: np.dtype[Any]) -> Any:
    """NumPy's `finfo`, for bf16 and 8-bit floats too."""
    library: Any = np if issubclass(dtype.type, np.inexact) else _ml_dtypes()
    return library.finfo(dtype)


def epsilon(dtype: np.dtype[Any]) -> float:
    """The step from 1 to the next number of a float or complex type."""
    return float(float_info(dtype).eps)


def to_array(dense: DenseAttr) -> Array:
    type = dense.type
    if dense.is_stripped or type.shape is None or type.size is None:
        raise InterpretationError("its data was stripped from the file")
    if type.dtype is DType.STRING:
        return np.array(decode_strings(dense.content, type.size), object).reshape(type.shape)
    return np.frombuffer(dense.buffer, numpy_dtype(type.dtype)).reshape(type.shape)


def to_dense(array: Array, type: TensorType) -> DenseAttr:
    if type.dtype is DType.STRING:
        return DenseAttr.of(type, encode_strings(list(array.flat)))
    return DenseAttr.of(type, array.astype(numpy_dtype(type.dtype), copy=False).tobytes())


class _Shaped(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...


def fits(array: _Shaped, type: TensorType) -> bool:
    """Whether an array has every dim that a type knows."""
    if type.shape is None:
        return True
    dims = zip(type.shape, array.shape, strict=False)
    return len(array.shape) == len(type.shape) and all(a in (UNKNOWN_DIM, b) for a, b in dims)


def as_type(array: Array, type: TensorType) -> Array:
    """A result in its declared dtype and, where that is static, its declared shape."""
    if type.size is not None and array.shape != type.shape:
        if array.size != type.size:
            raise InterpretationError(f"shape {list(array.shape)} does not fit {type}")
        array = array.reshape(type.shape)
    if not has_numpy_dtype(type.dtype):
        return array
    return array.astype(numpy_dtype(type.dtype), copy=False)


def viewed_as(array: Array, view: TensorType) -> Array:
    """The same bytes, as a node with its own descriptor for an input sees them."""
    dtype = numpy_dtype(view.dtype) if has_numpy_dtype(view.dtype) else None
    if dtype is not None and dtype != array.dtype and array.nbytes == view.byte_size:
        array = np.ascontiguousarray(array).reshape(-1).view(dtype)
    return as_type(array, view)


def accepted_as(given: ArrayLike, type: TensorType) -> Array:
    """A copy of a user's value. Floats may round, but no fraction or high bit is dropped."""
    array, dtype = np.asarray(given), numpy_dtype(type.dtype)
    is_text = array.dtype.kind in "OSU"
    drops_imaginary = array.dtype.kind == "c" and dtype.kind != "c"
    if array.dtype.type is np.void:  # As `np.save` leaves bf16 and 8-bit floats.
        raise InterpretationError(f"it takes {type}, not raw bytes; save the numbers as float32")
    if fits(array, type) and is_text == (dtype.kind == "O") and not drops_imaginary:
        encoded = np.char.encode(array, "utf-8") if array.dtype.kind == "U" else array
        with np.errstate(all="ignore"):
            converted = encoded.astype(dtype)
        if dtype.kind not in "iub" or np.array_equal(converted, array):
            return converted
    raise InterpretationError(f"it takes {type}, not {array.dtype} of shape {list(array.shape)}")


def named_generator(seed: int, name: str) -> np.random.Generator:
    """Random numbers that depend on nothing else, so that a rewritten graph draws the same."""
    return np.random.default_rng([abs(seed), *name.encode(errors="replace")])


def max_elements() -> int:
    """No array with more elements is made up, for a declared shape or for one that values give."""
    return _max_elements.get()


@contextmanager
def elements_limited_to(count: int) -> Generator[None]:
    token = _max_elements.set(min(count, max_elements()))
    try:
        yield
    finally:
        _max_elements.reset(token)


def expect_room_for(shape: Sequence[int]) -> None:
    if prod(shape) > max_elements():
        raise InterpretationError(f"shape {list(shape)} is too large to fill")


def relative_error(actual: Array, exact: Array) -> float:
    """The length of the difference over that of `exact`. A new inf or NaN makes it infinite."""
    a, b = (x.astype(np.float64).ravel() for x in (actual, exact))
    is_finite = np.isfinite(a) & np.isfinite(b)
    if not np.array_equal(a[~is_finite], b[~is_finite], equal_nan=True):
        return np.inf
    a, b = a[is_finite], b[is_finite]
    return float(np.linalg.norm(a - b) / (np.linalg.norm(b) or np.linalg.norm(a) or 1))
