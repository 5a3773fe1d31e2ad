"""A cone is a term with the terms from which it is computed, back to some leaves."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects.attributes import DenseAttr
from ...dialects.dtypes import ALL_FLOATS
from ...dialects.layouts import Step
from .. import kernels
from ..arrays import Array, as_type, numpy_dtype, to_array
from ..kernels.evaluation import as_f64
from ..kernels.movement import run_steps
from .terms import Broadcast, Term

MAX_SAMPLED_ELEMENTS = 2**27


@dataclass
class Cone:
    root: Term
    leaves: list[Term] = field(default_factory=list[Term])
    """The terms whose values are given."""
    computed: dict[Term, tuple[Term, ...]] = field(default_factory=dict[Term, tuple[Term, ...]])
    """The others with their arguments, arguments first."""

    @staticmethod
    def of(
        root: Term,
        is_leaf: Callable[[Term], bool] = lambda _: False,
        stand_in: Callable[[Term], Term] = lambda term: term,
        arguments: Callable[[Term], Sequence[Term]] = lambda term: term.args,
    ) -> Cone:
        """`stand_in` may give an equal term to use in place of an argument."""
        cone, seen = Cone(root), set[Term]()
        pending: list[tuple[Term, tuple[Term, ...] | None]] = [(root, None)]
        while pending:
            term, args = pending.pop()
            if args is not None:
                cone.computed[term] = args
            elif term not in seen:
                seen.add(term)
                if is_leaf(term):
                    cone.leaves.append(term)
                else:
                    args = tuple(map(stand_in, arguments(term)))
                    pending += [(term, args), *((arg, None) for arg in args)]
        return cone

    def compute(
        self,
        given: Mapping[Term, Array],
        on_value: Callable[[Term, Array], None] = lambda term, value: None,
    ) -> Array:
        """The root's value, from those of the leaves."""

        def step(term: Term, args: Sequence[Array]) -> Array:
            on_value(term, value := apply(term, args))
            return value

        return self._computed_by(step, given)

    def compute_wide(self, given: Mapping[Term, Array]) -> Array:
        """Like `compute`, with all floats as f64. Constants may be given other values.

        A Cast to a float that is narrower than the root is there to lose digits, and still does.
        """
        bits = (self.root.type and self.root.type.dtype.bits) or 0

        def step(term: Term, args: Sequence[Array]) -> Array:
            if term in given:
                return given[term]
            call, dtype = term.source, term.type and term.type.dtype
            value = apply(term, args, in_f64=True)
            is_cast = isinstance(call, kernels.Call) and call.kind == "Cast"
            if is_cast and dtype in ALL_FLOATS and (dtype.bits or 0) < bits:
                return value.astype(numpy_dtype(dtype))
            return value

        return as_f64(self._computed_by(step, given))

    def _computed_by(
        self, step: Callable[[Term, Sequence[Array]], Array], given: Mapping[Term, Array]
    ) -> Array:
        """Values are let go after their last use."""
        values = {leaf: given[leaf] for leaf in self.leaves}
        for term, args in self.computed.items():
            values[term] = step(term, [values[arg] for arg in args])
            for arg in self._last_used_by.get(term, ()):
                del values[arg]
        return values[self.root]

    @cached_property
    def _last_used_by(self) -> dict[Term, list[Term]]:
        last_users = {arg: term for term, args in self.computed.items() for arg in args}
        found: dict[Term, list[Term]] = {}
        for arg, term in last_users.items():
            found.setdefault(term, []).append(arg)
        return found

    @property
    def only_moves_data(self) -> bool:
        return not any(isinstance(term.source, kernels.Call) for term in self.computed)


def apply(term: Term, args: Sequence[Array], in_f64: bool = False) -> Array:
    """A term's value, from those of its arguments."""
    source = term.source
    if term.type is not None and (term.type.size or 0) > MAX_SAMPLED_ELEMENTS:
        raise InterpretationError(f"{term.origin} is too large to sample")
    try:
        if isinstance(source, DenseAttr):
            return to_array(source)
        if isinstance(source, Step):
            return run_steps([source], args[0])
        if isinstance(source, Broadcast):
            return np.broadcast_to(args[0], source.shape)
        assert source is not None
        return _result(source, int(term.head[2]), args, in_f64)
    except InterpretationError as error:
        raise InterpretationError(f"{term.origin}: {error}") from None


def _result(call: kernels.Call, index: int, args: Sequence[Array], in_f64: bool) -> Array:
    if call.fit is None or call.kind in kernels.KERNELS:  # A user's kernel knows only its types.
        own = map(as_type, args, call.input_types) if in_f64 else args
        return kernels.evaluate(call, [*own])[index]
    results, type = kernels.evaluate_fit(call.fit, args, in_f64), call.output_types[index]
    if index >= len(results):
        raise InterpretationError(f"{call.kind} gives {len(results)} outputs")
    result = results[index]
    if type.size is None or result.shape == type.shape:
        return result
    if not type.size == result.size == 1:  # GE's compiler stores a scalar as a vector of one.
        raise InterpretationError(f"shape {list(result.shape)} does not fit {type}")
    return result.reshape(type.shape or ())


def constant_value(term: Term) -> Array:
    return Cone.of(term).compute({})


def value_from_static_shapes(code: Term) -> Array | None:
    """Shape code runs on zeros as well as on any other values."""
    cone, given = Cone.of(code, lambda term: not term.is_shape_code), dict[Term, Array]()
    for leaf in cone.leaves:
        if leaf.type is None or leaf.static_shape is None:
            return None
        zero = np.zeros((), numpy_dtype(leaf.type.dtype))
        given[leaf] = np.broadcast_to(zero, leaf.static_shape)
    return cone.compute(given)
