"""`Facts` as a lattice, for shape inference and the readers alike.

`NOTHING` is its top. `join` is for a value that is one of several, `refined` for two accounts of
one value, and `Carried` widens in loops.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..definitions.dims import Dim, named_dim, unknown_dim
from ..definitions.facts import Facts, Misfit, NotKnown, axis_in
from ..definitions.packing import logical_shape
from ..dtypes import DType
from ..ir.attributes import DenseAttr
from ..ir.ports import Port
from ..ir.types import UNKNOWN_DIM, TensorType
from ..ops.structure import either
from ..origins import logical_type, origin_axes

MAX_ROUNDS = 12
"""A loop that has not settled by then is given up, which keeps inference linear."""


NOTHING = Facts(DType.UNDEFINED, None)


class _Packed(Facts):
    __slots__ = ("logical",)

    def __init__(self, stored: Facts, logical: Facts) -> None:
        self.dtype, self.shape, self.layout = stored.dtype, stored.shape, stored.layout
        self.elements, self.logical = stored.elements, logical

    def with_elements(self, elements: Iterable[Any] | None) -> Facts:
        return with_logical(super().with_elements(elements), self.logical)


def with_logical(stored: Facts, logical: Facts | None) -> Facts:
    if logical is not None:
        return _Packed(stored, logical)
    return stored if stored.logical is None else stored.copy()


def declared_facts(type: TensorType, port: Port, value: DenseAttr | None = None) -> Facts:
    """What a type tells, and the origin on its port."""
    stored, origin = Facts.of(type, value), logical_type(type, port)
    if origin is None or origin.unnamed == type.unnamed:
        return stored
    logical = Facts.of(origin)
    with suppress(NotKnown, Misfit):
        logical = logical.with_shape(logical_shape(stored, origin, axes=origin_axes(port)))
    return _Packed(stored, logical)


def stacked(element: Facts, count: Dim, axis: int = 0) -> Facts:
    """What a loop collects, if each of its iterations gives such an element."""
    if element.shape is None:
        return element.with_shape(None)
    axis = axis_in(element.rank + 1, axis)
    return element.with_shape([*element.dims[:axis], count, *element.dims[axis:]])


def contradicts(facts: Facts, declared: TensorType) -> bool:
    """Whether no tensor has both shapes."""
    shape = declared.shape
    if facts.shape is None or shape is None or facts.shape == shape:
        return False
    return len(facts.shape) != len(shape) or any(
        isinstance(dim, int) and other not in (dim, UNKNOWN_DIM)
        for dim, other in zip(facts.shape, shape, strict=True)
    )


def implies(facts: Facts, declared: TensorType) -> bool:
    """Whether a type says nothing that the facts do not, but for the names of dims."""
    if declared.layout != facts.layout or declared.dtype not in (facts.dtype, DType.UNDEFINED):
        return False
    if facts.shape is None or declared.shape is None:
        return declared.shape is None
    return len(facts.shape) == len(declared.shape) and all(
        other in (dim, UNKNOWN_DIM) for dim, other in zip(facts.shape, declared.shape, strict=True)
    )


def refined(found: Facts, declared: TensorType, is_new: bool = False) -> Facts:
    """The declared type, with what was found in the places that it leaves open.

    A symbol that was found ties a dim to others, so it beats a declared name, unless it `is_new`.
    """
    dtype = found.dtype if declared.dtype is DType.UNDEFINED else declared.dtype
    elements = found.elements if found.dtype is dtype else None
    shape = found.shape
    if shape is None or contradicts(found, declared):
        shape = Facts.of(declared).shape
        elements = elements if elements and len(elements) == declared.size else None
    elif declared.dims is not None and declared.dims != shape:
        shape = [_better(a, b, is_new) for a, b in zip(shape, declared.dims, strict=True)]
    return Facts(dtype, shape, declared.layout, elements)


def _better(found: Dim, declared: int | str, is_new: bool) -> Dim:
    if isinstance(declared, int):
        return found if declared == UNKNOWN_DIM else declared
    return named_dim(declared) if is_new and not (isinstance(found, int) or found.name) else found


def join(choices: Sequence[Facts]) -> Facts:
    """What holds of a value that is one of these."""
    if all(choice is choices[0] for choice in choices):
        return choices[0]
    try:
        stored = either(*choices)
    except Misfit:
        return NOTHING
    logical = [choice.logical for choice in choices if choice.logical is not None]
    is_alike = len(logical) == len(choices) and len({x.layout for x in logical}) == 1
    return with_logical(stored, either(*logical) if is_alike else None)


class Carried:
    """A value that a loop hands from one iteration to the next.

    It is taken to stay as it enters, but for the parts that an iteration has been seen to change.
    """

    def __init__(self) -> None:
        self._changing_axes: set[int] = set()
        self._changes_rank = self._changes_elements = False
        self._assumed = NOTHING

    def enter(self, first: Facts) -> Facts:
        """What is taken to hold in every iteration."""
        assumed = first
        if self._changes_rank or first.shape is None:
            assumed = first.with_shape(None)
        elif self._changing_axes:
            axes = self._changing_axes
            dims = [unknown_dim() if i in axes else dim for i, dim in enumerate(first.shape)]
            assumed = first.with_shape(dims)
        elif self._changes_elements:
            assumed = first.with_elements(None)
        self._assumed = assumed
        return assumed

    def holds_for(self, found: Facts) -> bool:
        """Whether the next iteration gets what was assumed. If not, less is assumed from now on."""
        assumed = self._assumed
        if assumed.shape is None:
            return True
        if found.shape is None or len(found.shape) != len(assumed.shape):
            self.give_up()
            return False
        pairs = enumerate(zip(assumed.shape, found.shape, strict=True))
        changed = {axis for axis, (dim, other) in pairs if dim != other} - self._changing_axes
        has_other_elements = assumed.elements is not None and assumed.key != found.key
        self._changing_axes |= changed
        self._changes_elements |= has_other_elements
        return not (changed or has_other_elements)

    def give_up(self) -> None:
        self._changes_rank = True
