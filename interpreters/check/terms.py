"""Symbolic values. Two that are built alike are the same object, in whichever graph they arise."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import cast

from ...dialects.analysis.conversions import combined
from ...dialects.definitions import Trait
from ...dialects.definitions.fitting import Fit
from ...dialects.dtypes import INEXACT, DType
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.layouts import Shape, Step
from ...dialects.ir.types import TensorType
from ..kernels import Call
from .heads import Broadcast, Constant, Head, Move, Op
from .signatures import NodeSignature

_JUMPS = ("Floor", "Ceil", "Round", "Rint", "Trunc", "Sign", "FloorDiv", "FloorMod", "Mod")
"""No pass shares this list."""

Source = Call | Step | Broadcast | DenseAttr


class Term:
    __slots__ = ("args", "head", "is_constant", "is_shape_code", "origin", "source", "type")

    def __init__(
        self,
        head: Head,
        args: tuple[Term, ...],
        type: TensorType | None,
        origin: str,
        source: Source | None = None,
    ) -> None:
        self.head, self.args, self.type = head, args, type
        self.origin = origin
        """The node that first gave it, for messages."""
        self.source = source
        """How to compute it from its arguments. None for inputs and ops without a kernel."""
        self.is_constant: bool = source is not None and all(arg.is_constant for arg in args)
        self.is_shape_code: bool = source is not None and (
            all(arg.is_shape_code for arg in args) or has_trait(self, Trait.READS_ONLY_SHAPES)
        )
        """Whether it depends on nothing but shapes and constants."""

    @property
    def fit(self) -> Fit | None:
        return self.source.fit if isinstance(self.source, Call) else None

    @property
    def signature(self) -> NodeSignature:
        """Of an op."""
        return cast(Op, self.head).signature

    @property
    def kind(self) -> str:
        """The type of the op that computes it, if a kernel does."""
        return self.source.kind if isinstance(self.source, Call) else ""

    @property
    def static_shape(self) -> Shape | None:
        """None unless its type declares all its dims."""
        return None if self.type is None or self.type.size is None else self.type.shape


@dataclass(frozen=True, slots=True)
class ShapeOf(Head):
    """In a slice, it stands for a term of which only the shape is read."""

    term: Term


def observed(leaf: Term) -> Term:
    return leaf.head.term if isinstance(leaf.head, ShapeOf) else leaf


def is_opaque(term: Term) -> bool:
    """Whether nothing computes it, so that samples must stand in for it."""
    return term.source is None


def has_trait(term: Term, trait: Trait) -> bool:
    return (fit := term.fit) is not None and trait in fit.definition.traits


def is_elementwise(term: Term) -> bool:
    fit = term.fit
    return fit is not None and fit.is_on_stored and Trait.ELEMENTWISE in fit.definition.traits


def is_comparison(term: Term) -> bool:
    """Whether it makes truth values out of numbers that are not all constant."""
    is_computed = isinstance(term.head, Op) and not term.is_constant
    return is_computed and _is_bool(term) and not any(map(_is_bool, term.args))


def is_jump(term: Term) -> bool:
    """Whether the last digit of a float operand can decide its result."""
    floats = [each.type is not None and each.type.dtype in INEXACT for each in (term, *term.args)]
    if not is_elementwise(term) or has_trait(term, Trait.READS_ONLY_SHAPES) or not any(floats[1:]):
        return False
    return not floats[0] or term.kind in _JUMPS


def _is_bool(term: Term) -> bool:
    return term.type is not None and term.type.dtype is DType.BOOL


class Terms:
    """Makes terms, and moves of data in a normal form."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Term] = {}
        self.used: dict[Term, None] = {}
        """The terms that were asked for since it was last replaced."""

    def make(
        self,
        head: Head,
        args: tuple[Term, ...] = (),
        type: TensorType | None = None,
        origin: str = "",
        source: Source | None = None,
    ) -> Term:
        type = type and type.unnamed
        if type is not None and type.size == 0 and isinstance(head, Constant | Move | Broadcast):
            # All empty tensors of a type are one. What an op declares may not be true.
            head, args = Constant((type.dtype, type.shape)), ()
            source = DenseAttr.of(type, b"")
        term = self._known.get((head, args))
        if term is None:
            term = self._known[head, args] = Term(head, args, type, origin, source)
        self.used[term] = None
        return term

    def constant(self, value: DenseAttr, origin: str) -> Term:
        head = Constant((value.type.dtype, value.type.shape, value.content_key))
        return self.make(head, (), value.type, origin, value)

    def broadcast(self, term: Term, shape: Shape, origin: str) -> Term:
        if term.type is None or term.type.shape == shape:
            return term
        type = term.type.replace(shape)
        return self.make(Broadcast(shape), (term,), type, origin, Broadcast(shape))

    def moved(self, term: Term, steps: Iterable[Step], origin: str) -> Term:
        for step in steps:
            term = self._after_step(term, step, origin)
        return term

    def _after_step(self, term: Term, step: Step, origin: str) -> Term:
        earlier = term.source if isinstance(term.source, Step) else None
        if earlier is not None and (both := combined(earlier, step)) is not None:
            return self._after_step(term.args[0], both, origin)
        if step.kind == "transpose":
            moving = [axis for axis in step.perm if step.before[axis] != 1]
            if moving == sorted(moving):
                return self._after_step(term, Step("reshape", step.before, step.after), origin)
        elif step.before == step.after:
            return term
        assert term.type is not None
        return self.make(Move(step), (term,), term.type.replace(step.after), origin, step)
