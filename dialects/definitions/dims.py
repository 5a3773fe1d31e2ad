"""Integers that are known only by name, such as `batch` or `2*sequence + 1`.

Each has one normal form, a sum of products. So `==` means "certainly equal", and `!=` only "not
known to be equal". `differ` says whether two are certainly unequal.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Self, TypeAlias

_MAX_TERMS = 16
_MAX_TEXT_LENGTH = 160
"""Larger formulas are given up, so that each step of inference takes constant time."""

_UNNAMED = "\0"


class Atom(str):
    """A factor of a product: a name, or a function of other dims. Its text identifies it."""

    function: str
    arguments: tuple[Dim, ...]
    is_size: bool
    """Whether it is never negative."""

    def __new__(
        cls, text: str, function: str = "", arguments: tuple[Dim, ...] = (), is_size: bool = True
    ) -> Self:
        atom = super().__new__(cls, text)
        atom.function, atom.arguments, atom.is_size = function, arguments, is_size
        return atom


Product = tuple[Atom, ...]

_is_size = attrgetter("is_size")


class Symbolic:
    """An integer that is not a plain number. Arithmetic gives an `int` where the names cancel."""

    __slots__ = ("_hash", "_name", "terms")

    def __init__(self, terms: tuple[tuple[Product, int], ...]) -> None:
        self.terms = terms
        self._hash = hash(terms)
        self._name: str | None = None

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return type(other) is Symbolic and self.terms == other.terms

    def __add__(self, other: Dim) -> Dim:
        if not isinstance(other, int):
            return _sum([*self.terms, *other.terms])
        product, factor = self.terms[0]  # A plain number comes first.
        number, rest = (other, self.terms) if product else (other + factor, self.terms[1:])
        return Symbolic((((), number), *rest) if number else rest)

    __radd__ = __add__

    def __mul__(self, other: Dim) -> Dim:
        if not isinstance(other, int):
            return _sum(
                [(tuple(sorted(p + q)), a * b) for p, a in self.terms for q, b in other.terms]
            )
        if other == 1:
            return self
        return Symbolic(tuple([(p, factor * other) for p, factor in self.terms])) if other else 0

    __rmul__ = __mul__

    def __neg__(self) -> Dim:
        return self * -1

    def __sub__(self, other: Dim) -> Dim:
        return self + -other

    def __rsub__(self, other: int) -> Dim:
        return -self + other

    def __floordiv__(self, other: Dim) -> Dim:
        return _floor_divide(self, other)

    def __rfloordiv__(self, other: int) -> Dim:
        return _floor_divide(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return _remainder(self, other)

    def __rmod__(self, other: int) -> Dim:
        return _remainder(other, self)

    @property
    def atom(self) -> Atom | None:
        """The one factor, if that is all there is."""
        product, factor = self.terms[0]
        return product[0] if factor == len(product) == len(self.terms) == 1 else None

    @property
    def name(self) -> str:
        """The formula, or nothing if it is long, or a part of it has no name."""
        if self._name is None:
            text = _text(self)
            is_long = len(text) > _MAX_TEXT_LENGTH and self.atom is None
            self._name = "" if is_long or _UNNAMED in text else text
        return self._name

    def __repr__(self) -> str:
        return self.name or "?"


Dim: TypeAlias = int | Symbolic


@lru_cache(maxsize=4096)
def named_dim(name: str) -> Symbolic:
    return _alone(Atom(name))


class _Unknowns:
    count = 0


def unknowns_made() -> int:
    """A result that brings a new unknown must not be reused for another node."""
    return _Unknowns.count


def unknown_dim() -> Symbolic:
    """A size that is known to equal nothing but itself."""
    return _unknown(is_size=True)


def unknown_integer() -> Symbolic:
    """Like `unknown_dim`, but it may be negative."""
    return _unknown(is_size=False)


def _unknown(is_size: bool) -> Symbolic:
    _Unknowns.count += 1
    return _alone(Atom(f"{_UNNAMED}{_Unknowns.count}", is_size=is_size))


def at_least(first: Dim, second: Dim) -> bool:
    """Whether `first >= second` for certain."""
    difference = first - second if second else first
    if isinstance(difference, int):
        return difference >= 0
    for product, factor in difference.terms:
        if factor < 0 or not all(map(_is_size, product)):
            return first in _arguments(second, "min") or second in _arguments(first, "max")
    return True


def differ(first: Dim, second: Dim) -> bool:
    """Whether `first != second` for certain."""
    if isinstance(first, int) and isinstance(second, int):
        return first != second
    return first != second and (at_least(first, second + 1) or at_least(second, first + 1))


def is_zero_with(dim: Dim, other: Dim) -> bool:
    """Whether `dim` is 0 whenever `other` is, as `batch*sequence` is with `4*batch`."""
    if dim == other or differ(other, 0):
        return True
    # A sum of sizes is 0 only if each term is, and a product only if some factor is.
    return at_least(other, 0) and any(
        all(_vanishes(dim, atom) for atom in product) for product, _ in _terms(other) if product
    )


def _vanishes(dim: Dim, zero: Atom) -> bool:
    def is_zero(atom: Atom) -> bool:
        parts = [_vanishes(each, zero) for each in atom.arguments]
        if atom == zero or (atom.function == "broadcast" and any(parts)):
            return True
        return atom.function == "floordiv" and parts == [True, False]

    return all(not factor or any(map(is_zero, product)) for product, factor in _terms(dim))


def minimum(first: Dim, second: Dim) -> Dim:
    if at_least(first, second):
        return second
    if at_least(second, first):
        return first
    return _function("min", [first, second], at_least(first, 0) and at_least(second, 0))


def maximum(first: Dim, second: Dim) -> Dim:
    if at_least(first, second):
        return first
    if at_least(second, first):
        return second
    return _function("max", [first, second], at_least(first, 0) or at_least(second, 0))


def ceil_divide(dividend: Dim, divisor: int) -> Dim:
    return (dividend + divisor - 1) // divisor


def broadcast_dim(first: Dim, second: Dim) -> Dim | None:
    """The dim that two broadcast to, or None if they cannot."""
    if first == second or second == 1:
        return first
    if first == 1:
        return second
    if isinstance(first, int):
        return None if isinstance(second, int) else first
    if isinstance(second, int):
        return second
    # Either may be 1 when the graph runs. But a dim cut down to a limit is 1 only if it was.
    parts = {*broadcast_parts(first), *broadcast_parts(second)}
    kept = [part for part in parts if not _is_one_cut_down(part, parts)]
    return kept[0] if len(kept) == 1 else _function("broadcast", kept, is_size=True)


def broadcast_parts(dim: Dim) -> tuple[Dim, ...]:
    return _arguments(dim, "broadcast") or (dim,)


def _is_one_cut_down(dim: Dim, others: set[Dim]) -> bool:
    arguments = _arguments(dim, "min")
    has_limit = any(isinstance(argument, int) and argument > 0 for argument in arguments)
    return has_limit and any(others.issuperset(broadcast_parts(each)) for each in arguments)


def _terms(dim: Dim) -> tuple[tuple[Product, int], ...]:
    return (((), dim),) if isinstance(dim, int) else dim.terms


def _alone(atom: Atom) -> Symbolic:
    return Symbolic((((atom,), 1),))


def _sum(terms: Iterable[tuple[Product, int]]) -> Dim:
    factors: dict[Product, int] = {}
    for product, factor in terms:
        factors[product] = factors.get(product, 0) + factor
    kept = sorted([term for term in factors.items() if term[1]])
    if not kept or not kept[-1][0]:
        return kept[0][1] if kept else 0
    if len(kept) > _MAX_TERMS or any(len(product) > _MAX_TERMS for product, _ in kept):
        return unknown_integer()
    return Symbolic(tuple(kept))


def _arguments(dim: Dim, function: str) -> tuple[Dim, ...]:
    atom = None if isinstance(dim, int) else dim.atom
    return atom.arguments if atom is not None and atom.function == function else ()


_IN_ANY_ORDER = ("min", "max", "broadcast")


def _function(name: str, arguments: Iterable[Dim], is_size: bool) -> Symbolic:
    ordered = tuple(sorted(arguments, key=_text) if name in _IN_ANY_ORDER else arguments)
    text = f"{name}({', '.join(map(_text, ordered))})"
    if len(text) > _MAX_TEXT_LENGTH:
        return _unknown(is_size)
    return _alone(Atom(text, name, ordered, is_size))


def _floor_divide(dividend: Dim, divisor: Dim) -> Dim:
    if divisor == 0:
        raise ZeroDivisionError
    if (quotient := _exact_quotient(dividend, divisor)) is not None:
        return quotient
    if isinstance(divisor, Symbolic) or divisor < 0:
        is_size = at_least(dividend, 0) and at_least(divisor, 0)
        return _function("floordiv", [dividend, divisor], is_size)
    factors = dict(_terms(dividend))
    carried, left = divmod(factors.pop((), 0), divisor)
    whole = _sum((p, k // divisor) for p, k in factors.items() if k % divisor == 0) + carried
    return whole + _divide_rest({p: k for p, k in factors.items() if k % divisor}, left, divisor)


def _divide_rest(factors: Mapping[Product, int], left: int, divisor: int) -> Dim:
    """(factors + left) // divisor, where the divisor divides no factor and exceeds `left`."""
    if not factors:
        return 0
    common = math.gcd(divisor, *factors.values())
    rest = _sum((product, factor // common) for product, factor in factors.items())
    left, divisor = left // common, divisor // common
    match _arguments(rest, "floordiv"):
        case (inner, int(by)) if by > 0:  # Halving twice is quartering.
            return (inner + left * by) // (by * divisor)
        case _:
            return _function("floordiv", [rest + left, divisor], at_least(rest + left, 0))


def _exact_quotient(dividend: Dim, divisor: Dim) -> Dim | None:
    if dividend == divisor:
        return 1
    (by, by_factor), *others = _terms(divisor)
    quotient: list[tuple[Product, int]] = []
    for product, factor in _terms(dividend):
        left = list(product)
        for atom in by:
            if atom not in left:
                return None
            left.remove(atom)
        if others or factor % by_factor:
            return None
        quotient.append((tuple(left), factor // by_factor))
    return _sum(quotient)


def _remainder(dividend: Dim, divisor: Dim) -> Dim:
    rest = dividend - dividend // divisor * divisor
    if isinstance(rest, int):
        return rest
    return _function("mod", [dividend, divisor], at_least(divisor, 0))


def _text(dim: Dim) -> str:
    if isinstance(dim, int):
        return str(dim)
    if dim.atom is not None:
        return str(dim.atom)
    text = ""
    for product, factor in sorted(dim.terms, key=lambda term: not term[0]):
        parts = [atom if atom.function or atom.isidentifier() else f"({atom})" for atom in product]
        if abs(factor) != 1 or not parts:
            parts.insert(0, str(abs(factor)))
        text += f" {'+' if factor > 0 else '-'} {'*'.join(parts)}"
    return text[3:] if text[1] == "+" else f"-{text[3:]}"
