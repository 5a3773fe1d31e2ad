"""Tell a mask from a bias, by the few values that a tensor can hold."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple, cast

import numpy as np

from ....dialects.definitions import Expr, Role, Trait
from ....dialects.definitions.expressions import Leaf, Literal
from ....dialects.dtypes import INTEGERS, DType
from ....dialects.ir.node import NodeOp, Tensor, producer
from ....dialects.ops.attention import HIDDEN
from ....interpreters.kernels.evaluation import evaluate_fit
from ....interpreters.runtime.arrays import Array, numpy_dtype
from ...rules import value_of
from ...rules.clusters import data_inputs
from ...rules.constants import literal_of

_MAX_VALUES, _MAX_NODES = 8, 32


def is_mask(term: Expr, factor: float) -> bool:
    """Whether each element of `term * factor` either is 0 or hides its key."""
    scaled = _values_of(term, integers=(0, 1)) * factor
    # To lower a whole row hides nothing. Where that hangs on an input, only finiteness is promised.
    is_by_row = term.dims[-1:] in ((), (1,))
    if is_by_row or (isinstance(term, Literal) and scaled.all(-1).any()):
        return False
    if not (((scaled == 0) | (scaled <= HIDDEN)).all() and scaled.any()):
        return False
    # An input that gives usual scores for a 2 holds distances or kinds, and not only 0 and 1.
    others = abs(_values_of(term, integers=(0, 1, 2)) * factor)
    return not ((others > 0) & (others < -HIDDEN)).any()


def _values_of(term: Expr, integers: tuple[int, ...]) -> Array:
    """All that it can hold if inputs of integers hold only these, or NaN if that is unknown."""
    if isinstance(term, Literal):
        return value_of(term).astype(float)
    found = isinstance(term, Leaf) and _Search(integers).values(cast("Leaf[Tensor]", term).handle)
    return found.values.astype(float) if found else np.array([np.nan])


class _Table(NamedTuple):
    """Where `source` has its first value, the tensor has the first of `values`, and so on."""

    source: Tensor
    values: Array


class _Search:
    def __init__(self, integers: tuple[int, ...]) -> None:
        self._integers = integers
        self._found: dict[Tensor, _Table | None] = {}

    def values(self, value: Tensor) -> _Table | None:
        if value not in self._found and len(self._found) < _MAX_NODES:
            self._found[value] = None
            with np.errstate(all="ignore"):
                self._found[value] = self._table(value, producer(value))
        return self._found.get(value)

    def _table(self, value: Tensor, node: NodeOp) -> _Table | None:
        dtype = value.type.dtype
        if (literal := literal_of(value)) is not None:
            return _distinct(value, [value_of(literal)])
        if node.fit is not None and node.is_pure and not node.role and len(node.outputs) == 1:
            if node.has(Trait.ELEMENTWISE) and not node.has(Trait.READS_ONLY_SHAPES):
                found = self._computed(value, node)
            else:
                found = self._moved(value, node)
            # A test that always comes out the same, as `x == 7` does, is for other integers.
            if found is not None and (dtype is not DType.BOOL or np.unique(found.values).size > 1):
                return found
        if dtype is DType.BOOL or (dtype in INTEGERS and node.role is Role.INPUT):
            return _Table(value, np.unique(np.array(self._integers, numpy_dtype(dtype))))
        return None

    def _moved(self, value: Tensor, node: NodeOp) -> _Table | None:
        if not (node.has(Trait.MOVES_DATA) or node.kind == "TensorScatterUpdate"):
            return None
        dtype = value.type.dtype
        tables = [self.values(x) for x in data_inputs(node) if x.type.dtype is dtype]
        if not tables or None in tables:
            return None
        may_add_zeros = not (node.has(Trait.ONLY_RESHAPES) or node.has(Trait.ONLY_BROADCASTS))
        zeros = np.zeros(int(may_add_zeros), numpy_dtype(dtype))
        return _distinct(value, [zeros, *[each.values for each in tables if each]])

    def _computed(self, value: Tensor, node: NodeOp) -> _Table | None:
        """Operands of one source vary together, as in `Select(Cast(x, bool), lowest, x)`."""
        tables = [each for x in node.inputs if (each := self.values(x)) is not None]
        if len(tables) < len(node.inputs) or node.fit is None:
            return None
        sizes = {each.source: each.values.size for each in tables}
        rows = np.array([*product(*map(range, sizes.values()))])
        operands = [each.values[rows[:, [*sizes].index(each.source)]] for each in tables]
        (results,) = evaluate_fit(node.fit, operands)
        varying = [source for source, size in sizes.items() if size > 1]
        return _Table(varying[0], results) if len(varying) == 1 else _distinct(value, [results])


def _distinct(source: Tensor, arrays: list[Array]) -> _Table | None:
    values = np.unique(np.concatenate([each.ravel() for each in arrays]))
    return _Table(source, values) if 0 < values.size <= _MAX_VALUES else None
