"""Guess from the values of a run which terms of the first graph a term of the second equals."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ....dialects.layouts import Shape
from ...arrays import Array, epsilon
from ..terms import Term
from .runs import Run

_MAX_ELEMENTS = 251
_MAX_NEIGHBOURS = 16
_MAX_GUESSES = 2


class Lookalikes:
    def __init__(self, run: Run, terms: Iterable[Term]) -> None:
        self._run = run
        self._sorted = defaultdict[object, list[tuple[float, Array, Term]]](list)
        """By type, and then by the norm of some elements."""
        self._waiting = defaultdict[Shape | None, list[Term]](list)
        """By their shape if it is static. They are computed once a term may be like them."""
        for term in terms:
            self._waiting[term.static_shape].append(term)

    def _add_those_of(self, shape: Shape) -> None:
        for term in (*self._waiting.pop(shape, ()), *self._waiting.pop(None, ())):
            if (value := self._run.value(term)) is not None and (some := _some(value)) is not None:
                entries = self._sorted[value.dtype, value.shape]
                insort(entries, (_norm(some), some, term), key=_first)

    def of(self, term: Term) -> list[Term] | None:
        """The closest first. None if the term has no telling value in the run."""
        if (value := self._run.value(term)) is None or (some := _some(value)) is None:
            return None
        self._add_those_of(value.shape)
        entries, norm = self._sorted[value.dtype, value.shape], _norm(some)
        slack = 0 if value.dtype.kind in "iub" else max(1e-4, 8 * epsilon(value.dtype))
        place = bisect_left(entries, norm, key=_first)
        near = entries[max(place - _MAX_NEIGHBOURS, 0) : place + _MAX_NEIGHBOURS]
        distances = sorted(
            ((_norm(other - some), partner) for _, other, partner in near), key=_first
        )
        return [
            partner for distance, partner in distances[:_MAX_GUESSES] if distance <= slack * norm
        ]


def _some(value: Array) -> Array | None:
    """Elements from all over an array, unless they would match too many others."""
    if value.dtype.kind in "Oc":
        return None
    places = np.linspace(0, value.size - 1, min(value.size, _MAX_ELEMENTS)).astype(int)
    some = value.flat[places].astype(float)
    return None if np.isnan(some).all() else np.nan_to_num(some, nan=1, posinf=2, neginf=3)


def _norm(array: Array) -> float:
    with np.errstate(all="ignore"):
        return float(abs(array).sum())


def _first(entry: tuple[float, *tuple[object, ...]]) -> float:
    return entry[0]
