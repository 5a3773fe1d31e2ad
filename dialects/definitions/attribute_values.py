"""The values of an op's attributes: checked against their kinds, and to and from the IR."""

from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any, cast

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute

from ..dtypes import DTYPE_BY_CPP, DTYPE_BY_SPELLING, DType
from ..ir.attributes import DenseAttr, DTypeAttr, ListAttr, NamedAttr, TypedList, list_items
from ..ir.literals import quote, to_attribute, to_python
from ..ir.types import TensorType
from .dims import Symbolic
from .facts import Misfit
from .signatures import AttributeDefinition, Mark

_IN_WORDS = {
    "Int": ("an integer", "integers"),
    "Float": ("a number", "numbers"),
    "Bool": ("true or false", "booleans"),
    "String": ("a string", "strings"),
    "Type": ("an element type", "element types"),
    "Tensor": ("a tensor", "tensors"),
    "NamedAttrs": ("named attributes", "groups of named attributes"),
    "TensorType": ("a tensor type", "tensor types"),
    "ListInt": ("a list of integers", "lists of integers"),
    "ListFloat": ("a list of numbers", "lists of numbers"),
}
_EMPTY_LISTS = {
    "ListFloat": "float",
    "ListBool": "bool",
    "ListString": "string",
    "ListType": "dtype",
    "ListListInt": "int_list",
}


def _is_flag(value: object) -> bool:
    return isinstance(value, bool)


def _integer(value: Any) -> Any:
    if type(value) is int or isinstance(value, Symbolic):  # A composite's body may pass a dim on.
        return value
    return int(value) if isinstance(value, Integral) and not _is_flag(value) else None


def _element_type(value: Any) -> DType | None:
    if isinstance(value, str):
        return DTYPE_BY_SPELLING.get(value)
    return value if isinstance(value, DType) else DTYPE_BY_CPP.get(_integer(value))


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "Int": _integer,
    "Float": lambda v: float(v) if isinstance(v, Real) and not _is_flag(v) else None,
    "Bool": lambda v: bool(v) if isinstance(v, Integral) and v in (0, 1) else None,
    "String": lambda v: v if isinstance(v, str) else None,
    "Type": _element_type,
    "Tensor": lambda v: v if isinstance(v, DenseAttr) else None,
    "NamedAttrs": lambda v: v if isinstance(v, NamedAttr) else None,
    "TensorType": lambda v: v if isinstance(v, TensorType) else None,
}


def _converted(kind: str, value: Any) -> Any:
    """A value in its one Python form, with tuples for lists, or None if it is of another kind."""
    if not kind.startswith("List"):
        return _CONVERTERS[kind](value)
    if isinstance(value, (str, bytes)) or not isinstance(value, (tuple, list, Iterable)):
        return None
    items = tuple([_converted(kind[4:], item) for item in cast(Iterable[Any], value)])
    return None if None in items else items


def checked_value(attribute: AttributeDefinition, given: Any) -> Any:
    kind, value = attribute.kind, _converted(attribute.kind, given)
    if value is None:
        wanted = _IN_WORDS[kind][0] if kind in _IN_WORDS else f"a list of {_IN_WORDS[kind[4:]][1]}"
        raise Misfit(f"{attribute.name} must be {wanted}, not {spelled(given)}")
    if attribute.choices and value not in attribute.choices:
        choices = " or ".join(map(spelled, attribute.choices))
        raise Misfit(f"{attribute.name} must be {choices}, not {spelled(value)}")
    return value


def spelled(value: Any) -> str:
    """A value as MLIR text shows it, for messages and the op reference."""
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(spelled, cast(Iterable[Any], value)))}]"
    if isinstance(value, str | bytes):
        return quote(value)
    if isinstance(value, DType):
        return value.spelling
    return str(value).lower() if isinstance(value, bool) else str(value)[:80]


def from_ir(attribute: Attribute) -> Any:
    kind, given = type(attribute), cast(Any, attribute)
    if kind is ArrayAttr or kind is ListAttr:
        return tuple(map(from_ir, list_items(given)))
    return given.data if kind is DTypeAttr else to_python(attribute)


def to_ir(attribute: AttributeDefinition, value: Any) -> Attribute:
    if attribute.kind == "Type":
        return to_attribute(value.cpp) if Mark.AS_NUMBER in attribute.marks else DTypeAttr(value)
    if value == () and attribute.kind in _EMPTY_LISTS:
        return ListAttr(TypedList(_EMPTY_LISTS[attribute.kind], ()))
    return to_attribute([*map(DTypeAttr, value)] if attribute.kind == "ListType" else value)
