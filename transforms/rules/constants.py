"""The constants that rules read, and those that their replacements compute."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from xdsl.utils.exceptions import InterpretationError

from ...dialects.definitions import Application, Expr, Facts, NotKnown, Trait
from ...dialects.definitions.expressions import Literal, constant_value, interpret
from ...dialects.definitions.facts import is_small
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.node import Tensor
from ...interpreters.kernels.evaluation import Program
from ...interpreters.runtime.arrays import Array, has_numpy_dtype, to_array, to_dense

FREE_BYTES = 2**16
_MAX_GROWTH = 2
MAX_FOLDED_BYTES = 2**30
"""A constant is computed ahead of time if it is small, or not much larger than its sources."""


def literal_of(value: Tensor) -> Literal | None:
    """A value that a Const gives with all its data."""
    dense, type = constant_value(value), value.type
    if dense is None or (dense.type.shape, dense.type.dtype) != (type.shape, type.dtype):
        return None
    return Literal(Facts.of(type, dense), dense) if has_numpy_dtype(type.dtype) else None


def value_of(constant: Expr) -> Array:
    """The NumPy array of a constant, or of an expression of constants."""
    if isinstance(constant, Literal) and isinstance(constant.content, DenseAttr):
        return to_array(constant.content)
    return Program([], [constant]).run([])[0]


def with_constants_folded(results: Sequence[Expr]) -> tuple[list[Expr], dict[Expr, Expr]]:
    """The expressions with a constant for each part that depends on nothing else.

    The second result has each such part, with its constant.
    """
    source_bytes: dict[Expr, int | None] = {}

    def of_source(expr: Expr) -> int | None:
        is_constant = isinstance(expr, Literal) and not expr.is_symbolic
        return (expr.type.byte_size or 0) if is_constant else None

    def of_op(op: Application, operands: list[int | None]) -> Sequence[int | None]:
        given = [size for x, size in zip(op.operands, operands, strict=True) if x is not None]
        is_constant = Trait.PURE in op.definition.traits and None not in given
        return [sum(cast(list[int], given)) if is_constant else None] * len(op.results)

    interpret(results, source_bytes, of_source, of_op)
    wanted = _outermost_constants(results, source_bytes)
    if not wanted:
        return list(results), {}
    try:
        arrays = Program([], wanted).run([])
    except (InterpretationError, NotKnown):  # The nodes will say so when they run.
        return list(results), {}
    folded: dict[Expr, Expr] = {}
    for expr, array in zip(wanted, arrays, strict=True):
        dense = to_dense(array, Facts(expr.dtype, array.shape, expr.layout).type)
        folded[expr] = Literal(Facts.of(dense.type, dense), dense)
    return interpret(results, dict(folded), lambda source: source, _applied_again), folded


def _outermost_constants(
    results: Sequence[Expr], source_bytes: dict[Expr, int | None]
) -> list[Expr]:
    found: list[Expr] = []
    pending, seen = list(results), set(results)
    for expr in pending:
        op: Application | None = getattr(expr, "application", None)
        if op is not None and _is_worth_folding(expr, source_bytes[expr]):
            found.append(expr)
        elif op is not None:
            pending += (new := {x: None for x in op.operands if x is not None and x not in seen})
            seen.update(new)
    return found


def _is_worth_folding(expr: Expr, source_bytes: int | None) -> bool:
    if source_bytes is None or not has_numpy_dtype(expr.dtype):
        return False
    size = expr.type.byte_size
    if size is None:  # Strings, and results whose shape depends on the elements.
        return source_bytes <= FREE_BYTES and (expr.type.size is None or is_small(expr.shape))
    return size <= min(max(FREE_BYTES, _MAX_GROWTH * source_bytes), MAX_FOLDED_BYTES)


def _applied_again(op: Application, operands: list[Expr | None]) -> Sequence[Expr]:
    is_same = operands == list(op.operands)
    return (op if is_same else op.definition.apply_checked(operands, op.attributes)).results
