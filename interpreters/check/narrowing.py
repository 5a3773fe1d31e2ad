"""Declared types that only narrow are no difference, unless a run contradicts them."""

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from ...dialects.analysis.fingerprints import Pairs
from ...dialects.dtypes import DTYPE_BY_NUMPY_NAME, DType
from ...dialects.layouts import is_plain
from ...dialects.origins import ORIGIN_KEYS
from ...dialects.types import UNKNOWN_DIM, TensorSpec, TensorType
from ..arrays import fits
from .findings import Finding
from .runs import Run, Runs
from .signatures import Signature
from .trace import Declared

_SHAPE_AND_LAYOUT = ORIGIN_KEYS - {"origin_data_type"}
_OPERATIONS: Mapping[object, Callable[..., int]] = {
    ast.Add: int.__add__,
    ast.Sub: int.__sub__,
    ast.Mult: int.__mul__,
    ast.FloorDiv: int.__floordiv__,
    ast.Mod: int.__mod__,
    "min": min,
    "max": max,
}


def narrows(old: TensorSpec, new: TensorSpec) -> bool:
    """Whether the new type says all that the old one does."""
    if old.layout != new.layout or old.dtype not in (new.dtype, DType.UNDEFINED):
        return False
    if old.shape is None or new.shape is None:
        return old.shape is None
    dims = zip(old.shape, new.shape, strict=False)
    return len(old.shape) == len(new.shape) and all(a in (b, UNKNOWN_DIM) for a, b in dims)


def signature_narrows(old: Signature | None, new: Signature | None) -> bool:
    if old is None or new is None or old == new:
        return old == new
    ours, theirs = old.ports, new.ports
    if old._replace(ports=theirs, logical=new.logical, implied=new.implied) != new:
        return False
    if any(was and now and was != now for was, now in zip(old.implied, new.implied, strict=False)):
        return False
    types = (*ours.inputs, *ours.outputs), (*theirs.inputs, *theirs.outputs)
    return (
        ours.connected == theirs.connected
        and len(types[0]) == len(types[1])
        and all(map(narrows, *types))
        and all(map(origin_narrows, types[0], chain(*old.logical), chain(*new.logical)))
    )


def origin_narrows(stored: TensorSpec, old: Pairs, new: Pairs) -> bool:
    """Whether a descriptor says the same, or only adds the origin that a packed tensor lacked.

    `Origins` tells whether that is the right one.
    """
    if old == new or is_plain(stored.layout):
        return old == new
    return old == tuple([pair for pair in new if pair[0] not in _SHAPE_AND_LAYOUT])


def contradicted_type(
    runs: Runs, old: Sequence[Declared], new: Iterable[Declared]
) -> Finding | None:
    """A new type that a value does not have, on inputs for which the old types hold."""
    known = {each[:2] for each in old}
    claims = [each for each in new if (runs.original(each.term), each.type) not in known]
    for run in filter(runs.is_valid, runs.chosen if claims else ()):
        sizes: dict[str, int] = {}
        wrong_names = {name for each in old for name in _wrong_names(run, each, sizes)}
        for claim in claims:
            if (value := run.value(claim.term)) is None:
                continue
            dtype = DTYPE_BY_NUMPY_NAME.get(value.dtype.name, claim.type.dtype)
            is_wrong = not fits(value, claim.type) or claim.type.dtype not in (
                dtype,
                DType.UNDEFINED,
            )
            if is_wrong or not wrong_names.issuperset(_wrong_names(run, claim, sizes)):
                given = f"{value.dtype}{list(value.shape)}"
                return Finding(
                    True, f"{claim.where} is declared as {claim.type}, but gives {given}"
                )
    return None


def _wrong_names(run: Run, declared: Declared, sizes: dict[str, int]) -> list[str]:
    """A name that is no formula in other names has the size with which it was first seen."""
    type: TensorType = declared.type
    if not type.dim_names or (value := run.value(declared.term)) is None:
        return []
    wrong: list[str] = []
    for name, size in zip(type.dim_names, value.shape, strict=False):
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
