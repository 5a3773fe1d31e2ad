"""Find the shapes that values can have together, without computing the values.

Sizes are chosen for the inputs and for what nothing computes. Each op then gives its shape from
those of its operands, in plain numbers as when it runs. Only shape code is computed.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ....dialects.definitions import Dim, Facts, Misfit, NotKnown
from ....dialects.definitions.dims import unknown_dim
from ....dialects.definitions.facts import is_small, static
from ....dialects.definitions.fitting import Fit
from ....dialects.dtypes import INTEGERS
from ....dialects.layouts import Shape
from ....dialects.types import tensor
from ...arrays import Array, fits, numpy_dtype
from ..cones import Cone, apply, constant_value
from ..terms import Term, result_facts
from .shape_search import Shapes, TypeOf, declared_shape, shape_choices

_MAX_TERMS = 2**11
_LONG_DIM = 64
"""Strides would otherwise leave only dims of 1 at the end of a network."""

_Arguments = Callable[[Term], Sequence[Term]]
_Operand = tuple[Shape | None, tuple[object, ...] | None]
"""Its shape and its elements, as far as they are known."""


def values_of_joint_shapes(
    terms: Sequence[Term], type_of: TypeOf, numbers: Iterable[float]
) -> list[dict[Term, Array]]:
    """For each choice of sizes, the values of shape code, and zeros for the other terms."""
    bounds = [*numbers, _LONG_DIM]

    def is_start(term: Term) -> bool:
        is_static = (type := type_of(term)) is not None and type.size is not None
        return term.source is None or (is_static and not term.is_shape_code)

    def through(arguments: _Arguments) -> list[dict[Term, Array]]:
        return _found_through(arguments, is_start, terms, type_of, bounds)

    if found := through(lambda term: term.args):
        return found
    # To leave out the operands that decide no shape only allows more shapes.
    whole = _cone_of(terms, is_start, lambda term: term.args)
    told = {term for term in whole.computed if _is_told_its_shape(term, type_of)}
    if not told:
        return []
    return through(lambda term: [a for a in term.args if a.is_shape_code or term not in told])


def _found_through(
    arguments: _Arguments,
    is_start: Callable[[Term], bool],
    terms: Sequence[Term],
    type_of: TypeOf,
    bounds: Sequence[float],
) -> list[dict[Term, Array]]:
    cone = _cone_of(terms, is_start, arguments)
    if len(cone.computed) > _MAX_TERMS:
        return []
    if (ranked := _first_with_ranks(cone, type_of)) and not ranked.issuperset(terms):
        cone = _cone_of(terms, lambda term: term in ranked or is_start(term), arguments)
    found: dict[tuple[Shape, ...], dict[Term, Array]] = {}

    def runs(shapes: Shapes) -> bool:
        try:
            values = {leaf: _zeros(leaf, shape) for leaf, shape in shapes.items()}
            for term, args in cone.computed.items():
                values[term] = _value(term, [values[arg] for arg in args], type_of)
        except (InterpretationError, Misfit, NotKnown):
            return False
        found[*shapes.values()] = {term: values[term] for term in terms}
        return True

    choices = shape_choices(cone, {leaf: leaf for leaf in cone.leaves}, type_of, runs, bounds)
    return [found[key] for shapes in choices if (key := (*shapes.values(),)) in found]


def _cone_of(terms: Sequence[Term], is_leaf: Callable[[Term], bool], arguments: _Arguments) -> Cone:
    top = Term(("all",), tuple(terms), None, "")
    cone = Cone.of(top, lambda term: term is not top and is_leaf(term), arguments=arguments)
    del cone.computed[top]
    return cone


def _is_told_its_shape(term: Term, type_of: TypeOf) -> bool:
    """Whether shape code and the fixed dims of its operands give all its dims, as in a Reshape."""
    if (fit := term.fit) is None or term.is_shape_code:
        return False
    operands, sizes = list[Facts](), set[Dim]()
    for arg in term.args:
        if (type := type_of(arg)) is None:
            return False
        operand = Facts.of(type.unnamed)
        if arg.is_constant and is_small(operand.shape):
            operand = operand.with_elements(constant_value(arg).ravel().tolist())
        elif arg.is_shape_code and type.dtype in INTEGERS and is_small(operand.shape):
            operand = operand.with_elements(unknown_dim() + 1 for _ in range(type.size or 0))
            sizes.update(operand.elements or ())
        operands.append(operand)
    with suppress(Misfit, NotKnown):
        dims = result_facts(fit, term.head[2], operands).dims if sizes else None
        return dims is not None and all(isinstance(dim, int) or dim in sizes for dim in dims)
    return False


def _first_with_ranks(cone: Cone, type_of: TypeOf) -> set[Term]:
    """Behind leaves of unknown rank. To start there saves trying each rank for each leaf."""

    def has_rank(term: Term) -> bool:
        return (type := type_of(term)) is not None and type.shape is not None

    unranked, found = {leaf for leaf in cone.leaves if not has_rank(leaf)}, set[Term]()
    for term, args in cone.computed.items():
        if not (term.is_shape_code or unranked.isdisjoint(args)):
            (found if has_rank(term) else unranked).add(term)
    return found


def _zeros(term: Term, shape: Shape) -> Array:
    """They take no memory."""
    if term.type is None:
        raise NotKnown("a value has no type")
    try:
        return np.broadcast_to(np.zeros((), numpy_dtype(term.type.dtype)), shape)
    except ValueError:
        raise NotKnown("it is too large") from None


def _value(term: Term, args: Sequence[Array], type_of: TypeOf) -> Array:
    if term.is_shape_code:
        return apply(term, args)
    if (fit := term.fit) is None or term.type is None:
        raise NotKnown("only a run gives its shape")
    is_whole, given = len(args) == len(term.args), iter(args)
    operands = [
        _operand(arg, next(given))
        if is_whole or arg.is_shape_code
        else (declared_shape(type_of(arg)), None)
        for arg in term.args
    ]
    shape = _result_shape(fit, term.head[2], *operands)
    value = _zeros(term, shape)
    if not fits(value, term.type):
        raise InterpretationError(f"{term.origin} does not give {term.type}")
    return value


def _operand(term: Term, value: Array) -> _Operand:
    is_followed = term.is_shape_code and is_small(value.shape)
    return value.shape, (*value.ravel().tolist(),) if is_followed else None


@lru_cache(maxsize=2**13)
def _result_shape(fit: Fit, index: int, *operands: _Operand) -> Shape:
    facts = [
        Facts.of(tensor(shape, edge.stored.dtype, edge.stored.layout)).with_elements(elements)
        for edge, (shape, elements) in zip(fit.inputs, operands, strict=True)
    ]
    return static(result_facts(fit, index, facts).dims)
