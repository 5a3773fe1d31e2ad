"""Compute the symbolic dims in a literal from the tensors that have them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, Protocol

from ....dialects.definitions import Dim, Expr, Facts, Symbolic, constant
from ....dialects.definitions.dim_formulas import computed_from_parts
from ....dialects.definitions.expressions import Leaf, Literal
from ....dialects.dtypes import DType
from ....dialects.ops.shapes import reshaped
from .drafts import DraftValue


class _Emitter(Protocol):
    def value(self, expr: Expr) -> DraftValue: ...

    def node(self, op_type: str, *inputs: Expr | Sequence[int], **attributes: Any) -> Expr: ...

    def cast(self, x: Expr, dtype: DType) -> Expr: ...


class RunTimeDims:
    def __init__(self, out: _Emitter) -> None:
        self._out = out
        self._nearby: list[Expr] = []
        """The operands of the current node, and what it has computed from them."""
        self._first_with_dim: dict[Dim, Expr] = {}
        """For each symbol, the first operand in the graph that had it."""

    def start(self, operands: Sequence[Expr]) -> None:
        self._nearby = list(operands)
        for x in operands:
            for dim in (*(x.shape or ()), *(x.elements or ())):
                if type(dim) is Symbolic:
                    self._first_with_dim.setdefault(dim, x)

    def note(self, result: Expr) -> None:
        self._nearby.append(result)

    def computed(self, literal: Literal) -> Expr:
        dims = literal.content
        assert isinstance(dims, tuple)
        # What is computed here must not serve as a source of itself.
        nearby, self._nearby = self._nearby, []
        try:
            vector = self._vector(dims, nearby)
            return self._out.cast(reshaped(vector, literal.dims), literal.dtype)
        finally:
            self._nearby = nearby

    def _as_unknown_vector(self, x: Expr, length: int = 1) -> Expr:
        """As a vector of which no more is known, so that no step folds back into a literal."""
        return Leaf(Facts(DType.INT64, [length]), self._out.value(self._out.cast(x, DType.INT64)))

    def _vector(self, dims: tuple[Dim, ...], nearby: Sequence[Expr]) -> Expr:
        for x in nearby:
            if x.elements == dims:
                return self._as_unknown_vector(reshaped(x, [len(dims)]), len(dims))
        if (whole := self._in_a_shape(dims, nearby)) is not None:
            return whole
        parts: list[Expr] = []
        for is_number, group in groupby(dims, lambda dim: isinstance(dim, int)):
            run = tuple(group)
            if is_number:
                parts.append(constant(run, DType.INT64))
            elif (part := self._in_a_shape(run, nearby)) is not None:
                parts.append(part)
            else:
                parts += [self._dim(dim, nearby) for dim in run]
        joined = self._out.node("Concat", *parts, axis=0) if parts[1:] else parts[0]
        return self._as_unknown_vector(joined, len(dims))

    def _in_a_shape(self, dims: tuple[Dim, ...], sources: Iterable[Expr]) -> Expr | None:
        out = self._out
        for x in sources:
            if not set(dims) <= set(x.shape or ()):
                continue
            found = out.node("Shape", x)
            if x.dims != dims:  # GE's parser ignores a Shape's `start` and `end`.
                found = out.node("Gather", found, list(map(x.dims.index, dims)))
            return self._as_unknown_vector(found, len(dims))
        return None

    def _dim(self, dim: Dim, nearby: Sequence[Expr]) -> Expr:
        if isinstance(dim, int):
            return constant([dim], DType.INT64)
        sources = [*nearby, *([self._first_with_dim[dim]] if dim in self._first_with_dim else [])]
        if (found := self._in_a_shape((dim,), sources)) is not None:
            return found
        for x in sources:
            if x.elements is not None and dim in x.elements:
                flat = self._as_unknown_vector(reshaped(x, [x.size]), len(x.elements))
                if x.size == 1:
                    return flat
                return self._as_unknown_vector(
                    self._out.node("Gather", flat, [x.elements.index(dim)])
                )
        return self._as_unknown_vector(
            computed_from_parts(dim, lambda part: self._dim(part, nearby))
        )
