"""Lower a defined op: composites through their bodies, and primitives by their lowerings."""

from collections.abc import Callable, Sequence
from functools import cache
from inspect import getfullargspec
from typing import Any, TypeVar, cast

import numpy as np
from xdsl.utils.exceptions import PassFailedException

from ...dialects.definitions import Application, Definition, Expr, Facts, NotKnown, Trait
from ...dialects.definitions.expressions import Literal, interpret
from ...dialects.definitions.facts import static
from ...dialects.definitions.signatures import port_of_each
from ...dialects.dtypes import ALL_FLOATS, DType
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.layouts import Shape
from ...interpreters.runtime.arrays import has_numpy_dtype, numpy_dtype, to_array
from . import values
from .scalars import FLOATS, Element, widened
from .values import Constant, Lowered

_Function = TypeVar("_Function", bound=Callable[..., Any])

LOWERED_BY: dict[Definition[Any], Callable[..., Any]] = {}


def lowers(*definitions: Definition[Any]) -> Callable[[_Function], _Function]:
    """Register the lowering of a primitive. It is like a kernel, with `Lowered` for arrays.

    f16 and bf16 come as f32, unless the op only moves data. With a parameter `result`, it gets a
    blank tensor of the shape and element type of its first result.
    """

    def register(function: _Function) -> _Function:
        LOWERED_BY.update(dict.fromkeys(definitions, function))
        return function

    return register


def shape_of(facts: Facts) -> Shape:
    try:
        return static(facts.dims)
    except NotKnown:
        raise PassFailedException(f"{facts.type} has no static shape") from None


def element_of(dtype: DType) -> Element:
    if has_numpy_dtype(dtype):
        element = numpy_dtype(dtype)
        if element in FLOATS or element.kind in "biu":
            return element
    raise PassFailedException(f"{dtype.spelling} elements have no lowering")


def lower(results: Sequence[Expr], leaves: dict[Expr, Lowered]) -> list[Lowered]:
    """Short floats are rounded only by a Cast, so a result may be wider than its expression."""
    return interpret(results, leaves, _literal, _application)


def inferred_value(facts: Facts, is_setting: bool = False) -> Lowered | None:
    """A tensor that is empty, or whose elements inference has found.

    Floats count only as settings, since inference does not keep each bit of them.
    """
    shape, element = shape_of(facts), element_of(facts.dtype)
    if facts.size == 0 or (facts.is_constant and (is_setting or facts.dtype not in ALL_FLOATS)):
        return Constant(np.array(facts.numbers(), element).reshape(shape))
    return None


def _literal(literal: Expr) -> Lowered:
    if not isinstance(literal, Literal) or literal.is_symbolic:
        raise NotKnown("an operand is not constant")
    element = element_of(literal.dtype)
    if isinstance(literal.content, DenseAttr):
        return Constant(to_array(literal.content))
    with np.errstate(over="ignore"):
        return Constant(np.array(literal.content, widened(element)).reshape(shape_of(literal)))


def _application(op: Application, operands: Sequence[Lowered | None]) -> Sequence[Lowered] | None:
    definition = op.definition
    if definition not in LOWERED_BY and definition.form == "composite":
        return None
    inferred = [x for x in map(inferred_value, op.results) if x is not None]
    if len(inferred) == len(op.results):
        return inferred
    if definition not in LOWERED_BY:
        raise PassFailedException(f"{definition.name} has no lowering")
    ports = port_of_each(definition.signature.inputs, len(operands))
    operands = [
        x if facts is None or not port.marks else inferred_value(facts, is_setting=True) or x
        for x, facts, port in zip(operands, op.operands, ports, strict=False)
    ]
    element = element_of(op.results[0].dtype)
    if Trait.MOVES_DATA not in definition.traits:
        operands = [x and values.cast(x, widened(x.dtype)) for x in operands]
        element = widened(element)
    function = LOWERED_BY[definition]
    arguments, keywords = definition.arguments(operands, op.attributes)
    if _takes_result(function):
        keywords["result"] = Lowered(shape_of(op.results[0]), element)
    given = function(*arguments, **keywords)
    return [given] if isinstance(given, Lowered) else cast(Sequence[Lowered], given)


@cache
def _takes_result(function: Callable[..., Any]) -> bool:
    return "result" in getfullargspec(function).kwonlyargs
