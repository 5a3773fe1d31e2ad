"""Compute a defined op: composites through their bodies, and primitives by their kernels."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from inspect import getfullargspec, isfunction
from math import prod
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects.definitions import Application, Definition, Expr, Facts, Misfit, NotKnown, Trait
from ...dialects.definitions.expressions import Leaf, Literal, interpret
from ...dialects.definitions.facts import MAX_KNOWN_ELEMENTS, static
from ...dialects.definitions.fitting import Fit
from ...dialects.dtypes import ALL_FLOATS, DTYPE_BY_NUMPY_NAME, INEXACT, SHORT_FLOATS, DType
from ...dialects.ir.attributes import DenseAttr
from ..runtime.arrays import Array, expect_room_for, has_numpy_dtype, numpy_dtype, to_array
from .registry import KERNELS, Takes, register

_Function = TypeVar("_Function", bound=Callable[..., Any])


def computes(*definitions: Definition[Any]) -> Callable[[_Function], _Function]:
    """Register the NumPy kernel of a primitive, or a faster one for a composite.

    It has the definition's parameters, with arrays for tensors, and must not change them. f16 and
    bf16 come as f32, unless the op only moves data. Its results are cast to their inferred types.
    With a parameter `result_shape`, it gets the inferred shape of its first result.
    """

    def add(function: _Function) -> _Function:
        _program_of.cache_clear()
        return register(definitions, Takes.OPERANDS)(function)

    return add


class _Step(NamedTuple):
    op: Application
    kernel: Callable[..., Any]
    operands: Sequence[int | None]
    """The places of their values. The results take the next free ones."""
    results: range
    widens: bool


class Program:
    """Expressions as a list of kernel calls. Short floats are rounded only by a Cast, and last."""

    def __init__(
        self, inputs: Sequence[Expr], results: Sequence[Expr], in_f64: bool = False
    ) -> None:
        """With `in_f64`, all floats are held as f64 whatever their types, and nothing rounds."""
        self._in_f64 = in_f64
        self._values: list[Any] = [None] * len(inputs)
        self._steps: list[_Step] = []
        self._largest: Sequence[int] = ()
        """The shape of the largest result of a step."""
        self._dtypes = [result.dtype for result in results]
        places = {leaf: place for place, leaf in enumerate(inputs)}
        self._results = interpret(results, places, self._add_literal, self._add_step)

    def _add_literal(self, literal: Expr) -> int:
        if not isinstance(literal, Literal) or literal.is_symbolic:
            raise NotKnown("it needs a value that is not given")
        if isinstance(literal.content, DenseAttr):
            self._values.append(to_array(literal.content))
        else:
            dtype = DType.FLOAT if literal.dtype in SHORT_FLOATS else literal.dtype
            array = np.array(literal.content, numpy_dtype(dtype))
            self._values.append(array.reshape(cast(Any, literal.shape)))
        return len(self._values) - 1

    def _add_step(self, op: Application, operands: Sequence[int | None]) -> range | None:
        definition = op.definition
        if self._in_f64 and definition.name == "Cast" and op.results[0].dtype in ALL_FLOATS:
            op = definition.apply(op.operands, {"dst_type": DType.DOUBLE})
        if definition not in KERNELS:
            if definition.form == "composite":
                return None
            raise InterpretationError(f"no kernel runs {definition.name}")
        for type in (result.type for result in op.results):
            if (type.size or 0) > prod(self._largest):
                self._largest = type.shape or ()
        has_short = any(x is not None and x.dtype in SHORT_FLOATS for x in op.operands)
        widens = has_short and definition.traits.isdisjoint(_WITHOUT_ARITHMETIC)
        results = range(len(self._values), len(self._values) + len(op.results))
        self._values += [None] * len(results)
        kernel = KERNELS[definition].function
        if isfunction(kernel) and "result_shape" in getfullargspec(kernel).kwonlyargs:
            kernel = partial(kernel, result_shape=static(op.results[0].dims))
        self._steps.append(_Step(op, kernel, operands, results, widens))
        return results

    def run(self, inputs: Sequence[Any]) -> list[Array]:
        expect_room_for(self._largest)
        values = [*inputs, *self._values[len(inputs) :]]
        held_as, rounded = (_in_f64, _in_f64) if self._in_f64 else (_held_as, _rounded)
        if self._in_f64:
            values = list(map(as_f64, values))
        with np.errstate(all="ignore"):  # A chip gives inf and NaN without a word, too.
            for op, kernel, operands, results, widens in self._steps:
                arrays = [None if place is None else values[place] for place in operands]
                arguments, keywords = op.definition.arguments(
                    list(map(_widened, arrays)) if widens else arrays, op.attributes
                )
                given = kernel(*arguments, **keywords)
                given = cast(Sequence[Any], given if isinstance(given, list | tuple) else [given])
                for place, array, result in zip(results, given, op.results, strict=True):
                    values[place] = held_as(np.asarray(array), result.dtype)
            pairs = zip(self._results, self._dtypes, strict=True)
            return [rounded(values[place], dtype) for place, dtype in pairs]


_WITHOUT_ARITHMETIC = (Trait.MOVES_DATA, Trait.READS_ONLY_SHAPES)


def _widened(array: Any) -> Any:
    if array is None or array.itemsize != 2 or array.dtype.kind in "iu":
        return array
    return array.astype(np.float32)


def as_f64(array: Any) -> Any:
    """An array of the floats that ops compute in, in the widest of them. Any other stays."""
    if array is None or array.dtype.kind in "iub":
        return array
    if array.dtype.kind == "c":
        return array.astype(np.complex128, copy=False)
    is_float = array.dtype.kind in "fV" and array.itemsize > 1
    return array.astype(np.float64, copy=False) if is_float else array


def _in_f64(array: Array, dtype: DType) -> Array:
    if dtype in INEXACT:
        return array.astype(np.float64 if dtype in ALL_FLOATS else np.complex128, copy=False)
    return _rounded(array, dtype)


def _rounded(array: Array, dtype: DType) -> Array:
    return array.astype(numpy_dtype(dtype), copy=False) if has_numpy_dtype(dtype) else array


def _held_as(array: Array, dtype: DType) -> Array:
    if dtype in SHORT_FLOATS and array.dtype != numpy_dtype(dtype):
        dtype = DType.FLOAT
    return _rounded(array, dtype)


_Operand = tuple[DType, tuple[int, ...], tuple[Any, ...] | None]


@lru_cache(maxsize=8192)
def _program_of(fit: Fit, operands: tuple[_Operand, ...], in_f64: bool) -> Program:
    leaves = [
        Leaf(Facts(dtype, shape, edge.stored.layout, elements), None)
        for edge, (dtype, shape, elements) in zip(fit.inputs, operands, strict=True)
    ]
    return Program(leaves, fit.apply(leaves), in_f64)


def evaluate_fit(fit: Fit, inputs: Sequence[Array], in_f64: bool = False) -> list[Array]:
    """A node's results from its connected inputs, all as they are stored."""
    operands: list[_Operand] = []
    for edge, is_setting, array in zip(fit.inputs, fit.settings, inputs, strict=True):
        if not isinstance(cast(object, array), np.ndarray):
            raise InterpretationError(f"{fit.definition.name} takes tensors, not handles or lists")
        dtype = edge.stored.dtype
        if dtype is DType.UNDEFINED:
            dtype = DTYPE_BY_NUMPY_NAME.get(array.dtype.name, dtype)
        is_followed = is_setting and array.size <= MAX_KNOWN_ELEMENTS
        operands.append(
            (dtype, array.shape, tuple(array.ravel().tolist()) if is_followed else None)
        )
    try:
        program = _program_of(fit, tuple(operands), in_f64)
    except Misfit as error:
        raise InterpretationError(f"{fit.definition.name} cannot run: {error.cause}") from None
    except NotKnown as error:
        raise InterpretationError(f"{fit.definition.name} cannot run: {error}") from None
    return program.run(inputs)
