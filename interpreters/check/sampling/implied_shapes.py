"""The dims that values of the first graph have whenever they are computed, beyond those declared.

They limit the shapes of samples where no run gives any, as behind a loop or a queue. Each op gives
its dims by its definition, and a loop keeps those that one round keeps. Nothing comes from the
passes' shape inference, and no formula is handed on: a dim is a number, or equal to another dim.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from ....dialects.attributes import DenseAttr
from ....dialects.definitions import Dim, Facts, Misfit, NotKnown, Symbolic
from ....dialects.definitions.dims import unknown_dim, unknown_integer
from ....dialects.definitions.fitting import Fit
from ....dialects.dtypes import DType
from ....dialects.layouts import Step
from ....dialects.types import TensorType, tensor
from ...kernels import KERNELS, Call
from ..terms import Term, result_facts
from ..trace import Trace

_MAX_PASSES = 8
_RANK = -1
"""Among the axes that a loop changes, it says that the rank changes."""
_UNKNOWN = Facts(DType.UNDEFINED, None)


class ImpliedShapes:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._names: dict[Symbolic, str] = {}

    def type_of(self, term: Term) -> TensorType | None:
        """Unknown dims that are equal have one name."""
        type = term.type
        if type is None or type.size is not None or term not in self._facts:
            return type
        if (shape := self._facts[term].shape) is None:
            return type
        return tensor(map(self._number_or_name, shape), type.dtype, type.layout)

    def _number_or_name(self, dim: Dim) -> int | str:
        return dim if isinstance(dim, int) else self._names.setdefault(dim, f"d{len(self._names)}")

    @cached_property
    def _facts(self) -> dict[Term, Facts]:
        """Assume that loops change no dim, and take that back until one round bears it out."""
        carried = self._trace.carried
        changing = defaultdict[Term, set[int]](set)
        for _ in range(_MAX_PASSES):
            facts, is_borne_out = self._assuming(changing), True
            for term, values in carried.items():
                axes = {a for value in values for a in _unequal_axes(facts[term], facts[value])}
                is_borne_out &= axes <= changing[term]
                changing[term] |= axes
            if is_borne_out:
                return facts
        return self._assuming(defaultdict(lambda: {_RANK}))

    def _assuming(self, changing: defaultdict[Term, set[int]]) -> dict[Term, Facts]:
        facts = {input.term: Facts.of(input.named_type) for input in self._trace.inputs}
        for term in self._trace.terms:
            if term in facts:
                continue
            if term in self._trace.carried:
                earlier = [facts[value] for value in self._trace.carried[term] if value in facts]
                found = _without(_common(earlier), changing[term])
            else:
                found = _from_arguments(term, facts)
            facts[term] = _within(term.type, found)
        return facts


def _from_arguments(term: Term, facts: dict[Term, Facts]) -> Facts:
    source, args = term.source, [facts.get(arg, _UNKNOWN) for arg in term.args]
    match term.head:
        case _ if isinstance(source, DenseAttr):
            return Facts.of(source.type, source)
        case ("move", Step(kind="reshape", after=shape)):
            return Facts(args[0].dtype, shape, elements=args[0].elements)
        case ("op", _, index) if isinstance(source, Call) and source.kind not in KERNELS:
            return _result(source.fit, index, args)
        case ("result", event, index):
            # What is written may have changed its shape since it had its first value.
            written = {storage.initial for storage in event.storages}
            args = [_UNKNOWN if arg in written else facts.get(arg, _UNKNOWN) for arg in event.args]
            return _result(event.fit, index, args)
        case ("first",) | ("last",):
            return args[0]
        case ("merge", 0):
            return _common(args[::2])
        case ("choice", _):
            return _common(args[1:])
        case _:
            return _UNKNOWN


def _result(fit: Fit | None, index: int, operands: Sequence[Facts]) -> Facts:
    if fit is None:
        return _UNKNOWN
    with suppress(Misfit, NotKnown):
        pairs = zip(fit.inputs, operands, strict=True)
        result = result_facts(fit, index, (_within(edge.stored, x) for edge, x in pairs))
        dims = [unknown_dim() if _is_formula(dim) else dim for dim in result.dims]
        elements = result.elements and [
            unknown_integer() if _is_formula(each) else each for each in result.elements
        ]
        return Facts(result.dtype, dims, elements=elements)
    return _UNKNOWN


def _is_formula(value: object) -> bool:
    return isinstance(value, Symbolic) and (value.atom is None or bool(value.atom.function))


def _within(declared: TensorType | None, found: Facts) -> Facts:
    """What a type declares, with what was found of the rest. In a conflict, the type stands."""
    if declared is None:
        return _UNKNOWN
    given = Facts.of(declared.unnamed)
    if found.shape is None or given.shape is None:
        shape = given.shape if found.shape is None else found.shape
    elif len(given.shape) == len(found.shape):
        pairs = [*zip(given.shape, found.shape, strict=True)]
        if any(isinstance(a, int) and isinstance(b, int) and a != b for a, b in pairs):
            return given
        shape = [a if isinstance(a, int) else b for a, b in pairs]
    else:
        return given
    elements = found.elements if found.dtype is given.dtype else None
    return Facts(given.dtype, shape, given.layout, elements)


def _common(alternatives: Sequence[Facts]) -> Facts:
    """The dims that hold whichever of them a value is."""
    if not alternatives:
        return _UNKNOWN
    first, *others = alternatives
    return _without(first, {axis for other in others for axis in _unequal_axes(first, other)})


def _unequal_axes(first: Facts, second: Facts) -> Iterable[int]:
    if first.shape is None or second.shape is None or first.rank != second.rank:
        return [_RANK]
    return [axis for axis, dim in enumerate(first.shape) if dim != second.shape[axis]]


def _without(facts: Facts, axes: set[int]) -> Facts:
    if facts.shape is None or _RANK in axes:
        return _UNKNOWN
    dims = [unknown_dim() if axis in axes else dim for axis, dim in enumerate(facts.shape)]
    return Facts(facts.dtype, dims)
