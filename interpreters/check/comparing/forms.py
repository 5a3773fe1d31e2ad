"""Find the terms of two graphs that are one computation, once composites are expanded.

A form is a number. It stands for a primitive op on the forms of its operands, for the value of a
constant, or for a term that is not looked into. Declared shapes are no part of it.
"""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import cast

from xdsl.utils.exceptions import InterpretationError

from ....dialects.definitions import Application, Expr, Facts, Misfit, NotKnown, Trait
from ....dialects.definitions.expressions import Leaf, Literal, interpret
from ....dialects.definitions.facts import is_small
from ....dialects.definitions.fitting import Fit
from ....dialects.dtypes import ALL_FLOATS, ARITHMETIC, INTEGERS
from ....dialects.ir.attributes import DenseAttr
from ....dialects.ir.layouts import is_plain
from ...kernels import Call, user_kernel
from ...runtime.arrays import to_array, to_dense
from ..heads import Op
from ..slices import value_from_static_shapes
from ..terms import Term, has_trait
from .equalities import Equalities

_COMMUTATIVE = ("Add", "Mul")
"""No pass shares this list."""


class Forms:
    def __init__(self, equal: Equalities) -> None:
        self._equal = equal
        self._numbers: dict[Hashable, int] = {}
        self._forms: dict[Term, int] = {}
        self._values: dict[Term, DenseAttr | None] = {}
        self._constants: dict[int | None, DenseAttr] = {}

    def add(self, term: Term) -> int:
        """The form of a term. Arguments that were not added before are not looked into."""
        args = [self._of(arg) for arg in term.args]
        form = None
        if (fit := _plain_fit(term)) is not None:
            with suppress(NotKnown, Misfit):
                form = self._expanded(term, fit, args)
        if form is None:
            form = self._number((term.head, *args))
        self._forms[term] = form
        return form

    def unchanged_argument(self, term: Term) -> Term | None:
        """The argument that an added term only hands on."""
        return next((arg for arg in term.args if self._of(arg) == self._forms[term]), None)

    def _of(self, term: Term) -> int:
        if (value := self._value(term)) is not None:
            return self._constant(value)
        leader = self._equal.find(self._equal.taken.get(term, term))
        return self._forms[leader] if leader in self._forms else self._number(leader)

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def _constant(self, value: DenseAttr) -> int:
        form = self._number((value.type.dtype, value.type.shape, value.content_key))
        self._constants[form] = value
        return form

    def _value(self, term: Term) -> DenseAttr | None:
        if isinstance(term.source, DenseAttr):
            return term.source
        is_size = has_trait(term, Trait.READS_ONLY_SHAPES) and term.type and term.type.size
        is_fixed = term.is_constant or (is_size and term.type and is_small(term.type.shape))
        if is_fixed and term.type is not None and term not in self._values:
            self._values[term] = None
            with suppress(InterpretationError):
                if (array := value_from_static_shapes(term)) is not None:
                    self._values[term] = to_dense(array, term.type.replace(array.shape))
        return self._values.get(term)

    def _expanded(self, term: Term, fit: Fit, args: Sequence[int]) -> int:
        leaves: list[Expr] = []
        for edge, arg in zip(fit.inputs, term.args, strict=True):
            value = self._value(arg)
            is_followed = value is not None and is_small(value.type.shape)
            leaves.append(Leaf(Facts.of(edge.stored, value if is_followed else None), None))
        results = fit.apply(leaves)
        index = cast(Op, term.head).index
        known = dict(zip(leaves, args, strict=True))
        if index >= len(results):
            raise NotKnown("the number of results is unknown")
        primitive = partial(self._primitive, self._equal.leads_to_jump(term))
        return interpret([results[index]], known, self._literal, primitive)[0]

    def _literal(self, literal: Expr) -> int:
        if not isinstance(literal, Literal) or literal.is_symbolic:
            raise NotKnown("it needs a dim that is unknown")
        return self._constant(literal.dense())

    def _primitive(
        self, counts_signs: bool, op: Application, operands: list[int | None]
    ) -> list[int] | None:
        name = op.definition.name
        if op.definition.form == "composite":
            return None
        place = _unchanged_operand(op, [*map(self._constants.get, operands)])
        is_kept = counts_signs and name in ("Add", "Sub")  # -0.0 + 0.0 is 0.0.
        if place is not None and not is_kept and (form := operands[place]) is not None:
            return [form]
        if name in _COMMUTATIVE and op.results[0].dtype in ARITHMETIC:
            operands = sorted(operands, key=lambda form: form or 0)
        # Text tells -0.0 from 0.0.
        attributes = [repr(v) if isinstance(v, float) else v for v in _attributes(op).values()]
        key = name, tuple(attributes), *operands
        return [self._number((key, index)) for index in range(len(op.results))]


def _attributes(op: Application) -> Mapping[str, object]:
    """With the axis of a concatenation counted from the front."""
    if op.definition.name != "ConcatD" or not op.results[0].shape:
        return op.attributes
    return {**op.attributes, "concat_dim": op.attributes["concat_dim"] % op.results[0].rank}


def _plain_fit(term: Term) -> Fit | None:
    """The node's fit, if its definition says all that the node does."""
    call = term.source
    if not isinstance(call, Call) or call.fit is None or user_kernel(call.kind):
        return None
    signature = term.signature
    types = (*call.input_types, *call.output_types)
    if any(map(any, signature.logical)) or not all(is_plain(type.layout) for type in types):
        return None
    # Such attributes, as a precision mode, are for the chip's kernel.
    has_modes = any(
        name[0] == "_" or name not in call.attributes for name, _ in signature.attributes
    )
    return None if has_modes else call.fit


# No pass shares these lists.
_NEUTRAL_SECOND = {"Add": 0, "Sub": 0, "Mul": 1, "RealDiv": 1}
_NEUTRAL_FIRST = {"Add": 0, "Mul": 1}
_IDLE_IF_SHAPE_STAYS = ("ReduceSum", "ReduceMean")
_ONLY_CHANGE_SHAPES = frozenset({Trait.ONLY_RESHAPES, Trait.ONLY_BROADCASTS})


def _unchanged_operand(op: Application, constants: Sequence[DenseAttr | None]) -> int | None:
    """The place of the operand that is also the result. `constants` has the operands' values."""
    name, result = op.definition.name, op.results[0]

    def is_like_result(place: int) -> bool:
        x = op.operands[place]
        return x is not None and x.dtype is result.dtype and x.shape == result.shape

    if name in ("Identity", "Cast"):
        return 0 if is_like_result(0) else None
    if name in _IDLE_IF_SHAPE_STAYS or not _ONLY_CHANGE_SHAPES.isdisjoint(op.definition.traits):
        is_known = result.shape is not None and len(op.results) == 1
        return 0 if is_known and is_like_result(0) else None
    for place, neutral in enumerate((_NEUTRAL_SECOND, _NEUTRAL_FIRST)):
        if name in neutral and (other := constants[1 - place]) is not None:
            keeps_rank = result.shape is not None or other.type.shape == ()
            if keeps_rank and is_like_result(place) and _is_all(other, neutral[name]):
                return place
    return None


def _is_all(constant: DenseAttr, number: int) -> bool:
    is_number = constant.type.dtype in ALL_FLOATS or constant.type.dtype in INTEGERS
    return is_number and not constant.is_stripped and bool((to_array(constant) == number).all())
