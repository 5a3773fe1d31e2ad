"""No number that a rule computes may overflow, underflow or lose digits where it is stored."""

from contextlib import suppress

import numpy as np

from ...dialects.definitions import Application, Expr, Misfit, Trait
from ...dialects.definitions.expressions import Result
from ...dialects.definitions.signatures import port_of_each
from ...dialects.dtypes import ALL_FLOATS, INTEGER_RANGES, SHORT_FLOATS, DType
from ...dialects.ops import Cast, cast
from ...interpreters.runtime.arrays import Array, epsilon, numpy_dtype
from .base import require
from .constants import value_of

_WIDE = (DType.DOUBLE, DType.COMPLEX128)


def narrowed(exact: Array, dtype: DType, what: str, precision: DType | None = None) -> Array:
    """Floats in a narrower type, if each keeps the digits that `precision`, or that type, has."""
    with np.errstate(all="ignore"):
        rounded = exact.astype(numpy_dtype(dtype))
        error = np.abs(rounded.astype(exact.dtype) - exact)
        is_kept = error <= epsilon(numpy_dtype(precision or dtype)) * np.abs(exact)
    require(np.isfinite(rounded).all(), f"{what} would not be finite in {dtype.spelling}")
    require(is_kept.all(), f"{what} would lose digits in {dtype.spelling}")
    return rounded


def expect_attributes_to_fit(op: Application, taken_over: list[object]) -> None:
    """GE stores a float attribute in 32 bits. An elementwise op uses it in its own type."""
    dtypes = [x.dtype for x in (*op.operands, *op.results) if x is not None]
    precision = DType.FLOAT if set(dtypes).isdisjoint(_WIDE) else DType.DOUBLE
    for name, declared in op.definition.signature.attributes.items():
        value = op.attributes[name]
        if "Float" in declared.kind and value is not None and value not in taken_over:
            numbers = np.array(value, np.float64).ravel()
            numbers = numbers[np.isfinite(numbers)]
            narrowed(numbers, DType.FLOAT, f"its {name}", precision)
            if Trait.ELEMENTWISE in op.definition.traits and dtypes[-1] in SHORT_FLOATS:
                narrowed(numbers, dtypes[-1], f"its {name}")


def expect_result_to_fit(result: Result) -> None:
    """For arithmetic on constants, which is done again in a wider type."""
    dtype, what = result.dtype, "a constant"
    if dtype not in ALL_FLOATS and dtype not in INTEGER_RANGES:
        return
    with suppress(Misfit):  # The op takes no floats.
        exact = _in_wide_floats(result)
        if dtype in INTEGER_RANGES:
            held = INTEGER_RANGES[dtype]
            fits = (exact > held[0] - 1.0) & (exact < held[-1] + 1.0) | (exact == value_of(result))
            require(fits.all(), f"{what} would not fit in {dtype.spelling}")
        else:
            operands = [x for x in result.application.operands if x is not None]
            are_finite = all(np.isfinite(value_of(x)).all() for x in operands)
            narrowed(exact if are_finite else exact[np.isfinite(exact)], dtype, what)


def _in_wide_floats(result: Result) -> Array:
    op = result.application
    ports = port_of_each(op.definition.signature.inputs, len(op.operands))
    operands: list[Expr | None] = [
        x if x is None or port.marks or x.dtype is DType.BOOL else cast(x, DType.DOUBLE)
        for x, port in zip(op.operands, ports, strict=True)
    ]
    if op.definition is Cast and operands[0] is not None:
        return value_of(cast(operands[0], DType.DOUBLE))
    if (function := _LEAVE_F64.get(op.definition.name)) is not None:
        with np.errstate(all="ignore"):
            return function(*[value_of(x).astype(np.longdouble) for x in operands if x is not None])
    wide = op.definition.apply_checked(operands, op.attributes).results[result.index]
    return value_of(wide).astype(np.float64)


_LEAVE_F64 = {"Mul": np.multiply, "RealDiv": np.divide}
"""Their results may be too small even for f64."""
