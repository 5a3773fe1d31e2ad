"""An op's ports and attributes, read from the Python function that defines it.

    def ConcatV2(*x: Expr, concat_dim: Integers, N: InputCount = 1)
    def Swish(x, *, scale=1.0)

Positional parameters are inputs: optional with the default None, and repeated with `*`. Keyword
parameters are attributes, unless they are annotated as tensors. An attribute's kind comes from its
annotation, or else from its default. `else_` stands for `else`. A keyword parameter that is a
`Sequence[Expr]` repeats as often as the input with the `*`.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import lru_cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from xdsl.utils.exceptions import DiagnosticException

from ..dtypes import DType
from ..ir.attributes import DenseAttr, NamedAttr
from ..ir.types import TensorType
from .expressions import Expr


class Mark(Enum):
    INTEGERS = auto()
    FLOATS = auto()
    AS_NUMBER = auto()
    INPUT_COUNT = auto()
    OUTPUT_COUNT = auto()
    RESULT_TYPE = auto()
    DECLARED = auto()

    __hash__ = object.__hash__  # Enum hashes its name, in Python.


Integers = Annotated[Expr, Mark.INTEGERS]
"""An input of axes, sizes or indices. The definition may ask for its elements."""
Floats = Annotated[Expr, Mark.FLOATS]
"""An input of settings, such as scales. The definition may ask for its elements."""

Ints = Sequence[int]
DTypeNumber = Annotated[DType, Mark.AS_NUMBER]
"""An element type that GE stores as an integer."""

# These attributes repeat what a node's edges say, so a node may leave them out.
InputCount = Annotated[int, Mark.INPUT_COUNT]
OutputCount = Annotated[int, Mark.OUTPUT_COUNT]
ResultType = Annotated[DType, Mark.RESULT_TYPE]
ResultTypeNumber = Annotated[DType, Mark.RESULT_TYPE, Mark.AS_NUMBER]

Declared = Annotated[TensorType, Mark.DECLARED]
"""The type that the node declares for its result, where GE's op goes by that. It is no attribute
of the node."""

REQUIRED: Any = inspect.Parameter.empty

_KINDS: dict[object, str] = {
    int: "Int",
    float: "Float",
    bool: "Bool",
    str: "String",
    DType: "Type",
    DenseAttr: "Tensor",
    NamedAttr: "NamedAttrs",
    TensorType: "TensorType",
}


class PortDefinition(NamedTuple):
    name: str
    kind: Literal["required", "optional", "dynamic"]
    marks: tuple[Mark, ...] = ()
    keyword: str | None = None
    """For an input that follows a repeated one, its Python parameter."""


class AttributeDefinition(NamedTuple):
    name: str
    kind: str
    """As GE spells it: `Int`, `ListFloat`, `ListListInt`, `Type` and so on."""
    default: Any
    choices: tuple[Any, ...]
    """The values that the definition honours, if not all."""
    marks: tuple[Mark, ...]
    keyword: str


class OpSignature(NamedTuple):
    inputs: tuple[PortDefinition, ...]
    outputs: tuple[PortDefinition, ...]
    attributes: dict[str, AttributeDefinition]


def read_signature(function: Callable[..., Any], outputs: str) -> OpSignature:
    inputs: list[PortDefinition] = []
    attributes: dict[str, AttributeDefinition] = {}
    for keyword, parameter in inspect.signature(function, eval_str=True).parameters.items():
        name, (base, marks) = keyword.removesuffix("_"), _unwrapped(parameter.annotation)
        is_keyword = parameter.kind is parameter.KEYWORD_ONLY
        if parameter.kind is parameter.VAR_POSITIONAL:
            inputs.append(PortDefinition(name, "dynamic", marks))
        elif base == Sequence[Expr]:
            inputs.append(PortDefinition(name, "dynamic", marks, keyword))
        elif base is Expr or not is_keyword:
            kind = "optional" if parameter.default is None else "required"
            inputs.append(PortDefinition(name, kind, marks, keyword if is_keyword else None))
        else:
            choices = get_args(base) if get_origin(base) is Literal else ()
            annotation = _type_of(choices[0] if choices else parameter.default)
            kind = _kind_of(annotation if choices or base is REQUIRED else base)
            if kind is None:
                raise DiagnosticException(
                    f"{function.__name__}: the attribute {name} needs a default or an annotation "
                    "that tells its kind, such as int, float or Sequence[int]"
                )
            attributes[name] = AttributeDefinition(
                name, kind, parameter.default, choices, marks, keyword
            )
    return OpSignature(tuple(inputs), tuple(map(_output, outputs.split())), attributes)


def _output(spelling: str) -> PortDefinition:
    kind = "dynamic" if spelling[-1] == "*" else "optional" if spelling[-1] == "?" else "required"
    return PortDefinition(spelling.rstrip("*?"), kind)


def _unwrapped(annotation: Any) -> tuple[Any, tuple[Mark, ...]]:
    if get_origin(annotation) in (Union, UnionType):
        annotation = next(part for part in get_args(annotation) if part is not NoneType)
    if get_origin(annotation) is Annotated:
        return get_args(annotation)[0], get_args(annotation)[1:]
    return annotation, ()


def _type_of(default: Any) -> Any:
    items: Any = default
    if type(default) in (tuple, list):
        return Sequence[_type_of(items[0]) if items else int]
    return default.__class__


def _kind_of(annotation: Any) -> str | None:
    if get_origin(annotation) in (Sequence, tuple, list):
        item = _kind_of(get_args(annotation)[0])
        return item and f"List{item}"
    return _KINDS.get(annotation)


def repeat_count(ports: Sequence[PortDefinition], count: int) -> int:
    """How many of so many inputs or outputs belong to each port that repeats."""
    repeated = sum(port.kind == "dynamic" for port in ports)
    return max(count - len(ports) + repeated, 0) // max(repeated, 1)


@lru_cache(maxsize=1024)
def port_of_each(ports: tuple[PortDefinition, ...], count: int) -> tuple[PortDefinition, ...]:
    """Which port each of so many inputs or outputs belongs to, as far as there are ports."""
    repeats = repeat_count(ports, count)
    spread = [p for port in ports for p in [port] * (repeats if port.kind == "dynamic" else 1)]
    return tuple(spread[:count])


def port_names(ports: tuple[PortDefinition, ...], count: int) -> list[str]:
    """GE's names for so many inputs or outputs. Repeated ones are numbered from 0."""
    spread = port_of_each(ports, count)
    first = {port: spread.index(port) for port in set(spread)}
    return [
        f"{port.name}{index - first[port]}" if port.kind == "dynamic" else port.name
        for index, port in enumerate(spread)
    ]
