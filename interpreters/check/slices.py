"""A backward slice: a term with the terms from which it is computed, back to some leaves."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects.dtypes import ALL_FLOATS
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.layouts import Step
from .. import kernels
from ..kernels.evaluation import as_f64
from ..kernels.movement import run_steps
from ..runtime.arrays import Array, as_type, numpy_dtype, to_array
from .heads import Broadcast, Op
from .terms import Term

Values = Mapping[Term, Array]
Hook = Callable[[Term, Array], Array]
"""It sees each value of a slice, and gives the one to go on with."""


@dataclass
class BackwardSlice:
    root: Term
    leaves: list[Term] = field(default_factory=list[Term])
    """The terms whose values are given."""
    literals: list[Term] = field(default_factory=list[Term])
    """The constant terms that it takes. They are computed once, in their own types."""
    steps: dict[Term, tuple[Term, ...]] = field(default_factory=dict[Term, tuple[Term, ...]])
    """The others with their arguments, arguments first."""

    @staticmethod
    def of(
        root: Term,
        is_leaf: Callable[[Term], bool],
        stand_in: Callable[[Term, Term], Term] = lambda user, arg: arg,
    ) -> BackwardSlice:
        """`stand_in` may give another term to use for an argument."""
        found, seen = BackwardSlice(root), set[Term]()
        pending: list[tuple[Term, tuple[Term, ...] | None]] = [(root, None)]
        while pending:
            term, args = pending.pop()
            if args is not None:
                found.steps[term] = args
            elif term not in seen:
                seen.add(term)
                if term.is_constant and (not term.args or not root.is_constant):
                    found.literals.append(term)
                elif not term.is_constant and is_leaf(term):
                    found.leaves.append(term)
                else:
                    args = tuple([stand_in(term, arg) for arg in term.args])
                    pending += [(term, args), *((arg, None) for arg in args)]
        return found

    @cached_property
    def constants(self) -> dict[Term, Array]:
        """The values of the literals."""
        return {term: constant_value(term) for term in self.literals}

    def compute(
        self, given: Values, hook: Hook = lambda term, value: value, in_f64: bool = False
    ) -> Array:
        """The root's value. A literal or a step that is given has that value.

        In f64, a Cast to a float that is narrower than the root is there to lose digits, and does.
        """
        values = {term: hook(term, given[term]) for term in self.leaves}
        values |= {term: hook(term, given.get(term, own)) for term, own in self.constants.items()}
        for term, args in self.steps.items():
            value = given.get(term)
            if value is None:
                value = apply(term, [values[arg] for arg in args], in_f64)
            if in_f64 and self._narrows(term):
                value = value.astype(numpy_dtype(term.type.dtype)) if term.type else value
            values[term] = hook(term, value)
            for arg in self._last_used_by.get(term, ()):
                del values[arg]
        return as_f64(values[self.root]) if in_f64 else values[self.root]

    def _narrows(self, term: Term) -> bool:
        if not (term.kind == "Cast" and term.type and self.root.type):
            return False
        dtype = term.type.dtype
        return dtype in ALL_FLOATS and (dtype.bits or 0) < (self.root.type.dtype.bits or 0)

    @cached_property
    def _last_used_by(self) -> dict[Term, list[Term]]:
        last_users = {arg: term for term, args in self.steps.items() for arg in args}
        found: dict[Term, list[Term]] = {}
        for arg, term in last_users.items():
            found.setdefault(term, []).append(arg)
        return found


def apply(term: Term, args: Sequence[Array], in_f64: bool = False) -> Array:
    """A term's value, from those of its arguments, by the interpreter's kernels."""
    source = term.source
    try:
        if isinstance(source, Step):
            return run_steps([source], args[0].reshape(source.before))
        if isinstance(source, Broadcast):
            return np.broadcast_to(args[0], source.shape)
        assert isinstance(source, kernels.Call)
        return _result(source, cast(Op, term.head).index, args, in_f64)
    except (InterpretationError, ValueError) as error:
        raise InterpretationError(f"{term.origin}: {error}") from None


def _result(call: kernels.Call, index: int, args: Sequence[Array], in_f64: bool) -> Array:
    if call.fit is None or kernels.user_kernel(call.kind):  # A user's kernel knows only its types.
        own = map(as_type, args, call.input_types) if in_f64 else args
        return kernels.evaluate(call, [*own])[index]
    results, type = kernels.evaluate_fit(call.fit, args, in_f64), call.output_types[index]
    if index >= len(results):
        raise InterpretationError(f"{call.kind} gives {len(results)} outputs")
    # GE's compiler stores a scalar as a vector of one.
    is_scalar = type.size == results[index].size == 1
    return results[index].reshape(type.shape or ()) if is_scalar else results[index]


def constant_value(term: Term) -> Array:
    if isinstance(term.source, DenseAttr):
        return to_array(term.source)
    return BackwardSlice.of(term, lambda term: False).compute({})


def value_from_static_shapes(code: Term) -> Array | None:
    """Shape code runs on zeros as well as on any other values."""
    found, given = BackwardSlice.of(code, lambda term: not term.is_shape_code), dict[Term, Array]()
    for leaf in found.leaves:
        if leaf.type is None or leaf.static_shape is None:
            return None
        zero = np.zeros((), numpy_dtype(leaf.type.dtype))
        given[leaf] = np.broadcast_to(zero, leaf.static_shape)
    return found.compute(given)
