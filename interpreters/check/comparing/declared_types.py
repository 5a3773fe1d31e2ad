"""Hold the types that only the second graph declares to the values of runs."""

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ....dialects.dtypes import DTYPE_BY_NUMPY_NAME, DType
from ....dialects.ir.types import TensorType
from ...runtime.arrays import fits
from ..findings import Finding
from ..sampling.runner import Seen
from ..sampling.runs import Runs
from ..terms import Term
from ..trace import Declared

_OPERATIONS: Mapping[object, Callable[..., int]] = {
    ast.Add: int.__add__,
    ast.Sub: int.__sub__,
    ast.Mult: int.__mul__,
    ast.FloorDiv: int.__floordiv__,
    ast.Mod: int.__mod__,
    "min": min,
    "max": max,
}


def contradicted_type(
    runs: Runs, old: Sequence[Declared], new: Iterable[Declared], original: Callable[[Term], Term]
) -> Finding | None:
    """A new type that a value does not have, on inputs for which the old types hold.

    Where it can be, it is held to the first graph's value, which knows nothing of it.
    """
    known = {each[:2] for each in old}
    claims = [each for each in new if (original(each.term), each.type) not in known]
    for run in (run for run in (runs.usual if claims else ()) if run.is_valid):
        sizes: dict[str, int] = {}
        seen = ((each.type, run.before.get(each.term)) for each in old)
        wrong_names = {name for pair in seen for name in _wrong_names(*pair, sizes)}
        for term, type, where, _ in claims:
            if (value := run.before.get(original(term)) or run.after.get(term)) is None:
                continue
            dtype = DTYPE_BY_NUMPY_NAME.get(value.some.dtype.name, type.dtype)
            is_wrong = type.dtype not in (dtype, DType.UNDEFINED) or not fits(value, type)
            if is_wrong or not wrong_names.issuperset(_wrong_names(type, value, sizes)):
                given = f"{value.some.dtype}{list(value.shape)}"
                return Finding(True, f"{where} is declared as {type}, but gives {given}")
    return None


def _wrong_names(type: TensorType, value: Seen | None, sizes: dict[str, int]) -> list[str]:
    """A name that is no formula in other names has the size with which it was first seen."""
    wrong: list[str] = []
    for name, size in zip(type.dim_names, value.shape if value else (), strict=False):
        if name and name not in sizes:
            sizes[name] = size if (computed := _formula_value(name, sizes)) is None else computed
        if name and sizes[name] != size:
            wrong.append(name)
    return wrong


def _formula_value(name: str, sizes: Mapping[str, int]) -> int | None:
    def value(node: Any) -> int:
        match node:
            case ast.Constant(int(number)):
                return number
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.BinOp(left, operation, right):
                return _OPERATIONS[type(operation)](value(left), value(right))
            case ast.Call(ast.Name(function), arguments):
                return _OPERATIONS[function](map(value, arguments))
            case _:
                return sizes[ast.unparse(node)]

    try:
        return value(ast.parse(name, mode="eval").body)
    except (SyntaxError, LookupError, ArithmeticError, ValueError, RecursionError):
        return None
