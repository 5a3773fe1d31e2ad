"""Reason about values that two graphs hold in different layouts, without computing them."""

from collections.abc import Callable, Container

import numpy as np

from ....dialects.ir.layouts import Shape, Step
from ..terms import Term, Terms, is_elementwise


def _unmoved(term: Term, stop_at_padding: bool = False) -> tuple[Term, list[Step]]:
    """The term that was moved, and the steps that lead from it to this one."""
    steps: list[Step] = []
    while isinstance(step := term.source, Step) and not (stop_at_padding and _fills(step)):
        steps.append(step)
        term = term.args[0]
    return term, steps[::-1]


def _fills(step: Step) -> bool:
    if step.kind != "resize":
        return False
    return any(after > before for before, after in zip(step.before, step.after, strict=True))


def operands_if_moved_alike(
    first: Term, second: Term, terms: Terms
) -> list[tuple[Term, Term]] | None:
    """For one elementwise op in two layouts, the pairs of operands that must be equal.

    Transposes, reshapes and crops only pick elements, so `move(op(a, b))` is
    `op(move(a), move(b))`. That does not hold for padding, which makes up zeros.
    """
    (one, ours), (other, theirs) = (_unmoved(term, True) for term in (first, second))
    if ours == theirs or not (is_elementwise(one) and is_elementwise(other)):
        return None
    shape, other_shape = _broadcast_shape(one), _broadcast_shape(other)
    if shape is None or other_shape is None or _operation(one) != _operation(other):
        return None
    if first.static_shape != second.static_shape:
        return None
    pairs: list[tuple[Term, Term]] = []
    for a, b in zip(one.args, other.args, strict=True):
        if a.type and b.type and a.type.size == b.type.size == 1:
            pairs.append((_as_scalar(a, terms), _as_scalar(b, terms)))
        else:
            pairs.append((_moved(a, shape, ours, terms), _moved(b, other_shape, theirs, terms)))
    return pairs


def _operation(term: Term) -> object:
    signature = term.signature
    dtypes = [type.dtype for type in (*signature.ports.inputs, *signature.ports.outputs)]
    return signature.kind, signature.attributes, signature.ports.connected, dtypes


def _broadcast_shape(term: Term) -> Shape | None:
    """The term's shape, if it is static and is what its operands broadcast to."""
    shapes = [shape for arg in term.args if (shape := arg.static_shape) is not None]
    try:
        fits = len(shapes) == len(term.args) and np.broadcast_shapes(*shapes) == term.static_shape
    except ValueError:
        return None
    return term.static_shape if fits else None


def _as_scalar(term: Term, terms: Terms) -> Term:
    return terms.moved(term, [Step("reshape", term.static_shape or (), ())], term.origin)


def _moved(term: Term, shape: Shape, steps: list[Step], terms: Terms) -> Term:
    return terms.moved(terms.broadcast(term, shape, term.origin), steps, term.origin)


class Conversions:
    """Values of one graph that are known to be conversions of values of the other.

    Samples can start from such a value, as from one that both graphs have. Otherwise they would
    go back to the inputs along a chain that has changed its layout, once for each of its nodes.
    """

    def __init__(self, find: Callable[[Term], Term]) -> None:
        self._find = find
        self._as_move: dict[Term, Term] = {}
        self._sources: set[Term] = set()
        self._moves: set[Term] = set()
        """The leaders of the steps of those conversions."""

    def note_equal(self, first: Term, second: Term) -> None:
        """Called just before the leader of the first comes to lead both."""
        for moved, other in ((first, second), (second, first)):
            source, steps = _unmoved(moved)
            is_new = other not in self._sources and source not in self._as_move
            if steps and is_new and not isinstance(other.source, Step) and source is not other:
                self._as_move[other] = moved
                self._sources.add(source)
                while moved is not source:
                    self._moves.add(self._find(moved))
                    moved = moved.args[0]
        if self._find(second) in self._moves:
            self._moves.add(self._find(first))

    def stand_in(self, term: Term, roots: Container[Term]) -> Term:
        """The term as a conversion, unless that would lead back to what is being compared."""
        moved = self._as_move.get(term, term)
        return term if self._find(_unmoved(moved)[0]) in roots else moved

    def is_shared(self, term: Term, is_in_both: bool) -> bool:
        """Whether samples start here. A conversion is computed, and so keeps its zero padding."""
        is_step = isinstance(term.source, Step) and self._find(term) in self._moves
        return term in self._sources or (is_in_both and not is_step)
