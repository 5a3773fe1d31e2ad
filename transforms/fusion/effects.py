"""What an op with constants does to its one other input, as its definition tells."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from ...dialects import ops
from ...dialects.definitions import Application, Definition, Expr
from ...dialects.definitions.expressions import Literal, interpret
from ...dialects.dtypes import ALL_FLOATS
from ...interpreters.runtime.arrays import Array
from ..rules import value_of

_Effect = TypeVar("_Effect")
_Step = Callable[[_Effect, Array, bool], _Effect | None]
"""From the effect so far, a constant, and whether that is the op's first operand."""


class _OtherEffect(Exception):
    """The op does something that the steps do not describe."""


def is_constant(x: Expr | None) -> bool:
    return isinstance(x, Literal) and not x.is_symbolic


def first_computed_operand(op: Application) -> Expr | None:
    return next((x for x in op.operands if x is not None and not is_constant(x)), None)


def _followed(
    op: Application, x: Expr, start: _Effect, steps: Mapping[Definition[Any], _Step[_Effect]]
) -> _Effect | None:
    """The effect of the primitives between `x` and the op's first result."""
    if not all(each is None or each is x or is_constant(each) for each in op.operands):
        return None

    def apply(inner: Application, operands: list[Any]) -> Sequence[Any] | None:
        effects = [each for each in operands if not isinstance(each, Expr | None)]
        if not effects:
            return inner.results
        if inner.definition.form == "composite":
            return None
        if inner.definition is ops.Cast and inner.results[0].dtype in ALL_FLOATS:
            return effects  # A body computes short floats in a wider type.
        if inner.definition not in steps or len(effects) != 1:
            raise _OtherEffect
        is_first = isinstance(operands[0], Expr)
        effect = steps[inner.definition](effects[0], value_of(operands[not is_first]), is_first)
        if effect is None:
            raise _OtherEffect
        return [effect]

    result = op.results[0]
    if (result.dtype, result.shape) != (x.dtype, x.shape):
        return None
    try:
        with np.errstate(all="ignore"):
            known: dict[Expr, Any] = {x: start}
            return cast(_Effect, interpret([result], known, lambda source: source, apply)[0])
    except _OtherEffect:
        return None


class Affine(NamedTuple):
    """`x * scale + shift`, where the two broadcast to `x`."""

    scale: Array
    shift: Array

    def plus(self, addend: Array) -> Affine:
        return Affine(self.scale, self.shift + addend.astype(np.float64))

    def times(self, factor: Array | float) -> Affine:
        wide = np.asarray(factor).astype(np.float64)
        return Affine(self.scale * wide, self.shift * wide)

    def varying_axes(self, rank: int) -> list[int]:
        shape = np.broadcast_shapes(self.scale.shape, self.shift.shape)
        return [axis for axis, dim in enumerate(shape, rank - len(shape)) if dim != 1]


_AFFINE_STEPS: dict[Definition[Any], _Step[Affine]] = {
    ops.Add: lambda x, c, _: x.plus(c),
    ops.Sub: lambda x, c, is_first: x.times(-1).plus(c) if is_first else x.plus(-c),
    ops.Mul: lambda x, c, _: x.times(c),
    ops.RealDiv: lambda x, c, is_first: None if is_first else x.times(1 / c.astype(np.float64)),
}


def affine_effect(op: Application, x: Expr) -> Affine | None:
    if x.dtype not in ALL_FLOATS:
        return None
    return _followed(op, x, Affine(np.ones(()), np.zeros(())), _AFFINE_STEPS)


class Limits(NamedTuple):
    """`x`, but no less than `low` and no more than `high`."""

    low: float = -np.inf
    high: float = np.inf


def _limiting(choose: Callable[[float, float], float]) -> _Step[Limits]:
    def step(limits: Limits, constant: Array, _: bool) -> Limits | None:
        if constant.size != 1 or np.isnan(constant).any():
            return None
        return Limits(*[choose(limit, constant.item()) for limit in limits])

    return step


_LIMITING_STEPS = {ops.Maximum: _limiting(max), ops.Minimum: _limiting(min)}


def limits_after(op: Application, x: Expr, before: Limits) -> Limits | None:
    return _followed(op, x, before, _LIMITING_STEPS)
