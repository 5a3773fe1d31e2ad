"""The ops that compute a symbolic dim from its parts, for shape code and for ONNX."""

import operator
from collections.abc import Callable
from functools import reduce

from ..ops import Equal, FloorDiv, FloorMod, Maximum, Minimum, RealDiv, SelectV2
from . import Dim, Expr, NotKnown, Symbolic
from .dims import Atom, at_least


def _broadcast(first: Expr, second: Expr) -> Expr:
    return SelectV2(Equal(first, 1), second, first)


_FUNCTIONS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "min": Minimum, "max": Maximum, "broadcast": _broadcast,
    "floordiv": FloorDiv, "mod": FloorMod,
}  # fmt: skip


def computed_from_parts(dim: Symbolic, part: Callable[[Dim], Expr]) -> Expr:
    """`2*n + 1` is `part(n) * part(2) + part(1)`. Raises `NotKnown` for a dim that has no parts."""
    if dim.atom is not None:
        return _function(dim.atom, part)
    terms: list[Expr] = []
    for atoms, factor in reversed(dim.terms):
        factors = [part(Symbolic((((atom,), 1),))) for atom in atoms]
        factors += [part(factor)] if factor != 1 or not atoms else []
        terms.append(reduce(operator.mul, factors))
    return reduce(operator.add, terms)


def _function(atom: Atom, part: Callable[[Dim], Expr]) -> Expr:
    if atom.function not in _FUNCTIONS:
        raise NotKnown("it needs a size that no earlier tensor tells")
    are_sizes = all(at_least(argument, 0) for argument in atom.arguments)
    op = RealDiv if atom.function == "floordiv" and are_sizes else _FUNCTIONS[atom.function]
    return reduce(op, map(part, atom.arguments))
