"""Plain attribute values: to and from Python, and as exact, short text.

xDSL's own spelling escapes non-ASCII text, reads it back as bytes, and puts `: i64` on every
integer of a list. These helpers print what xDSL's parser reads back unchanged.
"""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    BytesAttr,
    FloatAttr,
    IntAttr,
    IntegerAttr,
    StringAttr,
    f32,
    i1,
    i64,
)
from xdsl.ir import Attribute, Data

from ..syntax.parse_cache import NotPlain, parse_cached, parse_group, resume

if TYPE_CHECKING:
    from xdsl.parser import AttrParser

Value: TypeAlias = "Attribute | bool | int | float | str | bytes | Sequence[Value]"
"""An attribute, or a Python value that stands for one."""

_Data = TypeVar("_Data", bound=Data[Any])

TRUE, FALSE = IntegerAttr(1, i1), IntegerAttr(0, i1)

_new, _set = object.__new__, object.__setattr__

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')
_INTEGER_LIST = re.compile(r"\[-?[0-9]{1,18}(?:, -?[0-9]{1,18})*+\]")
_ENTRY = r'\w++ = (?:\[[^\[\]"]{0,200}+\]|"[^"\\]{0,200}+"|[\w.-]++)'
_SIMPLE_ENTRY = re.compile(rf"{_ENTRY}(?=[,}}>])")
_SIMPLE_ENTRIES = re.compile(rf"\{{{_ENTRY}(?:, {_ENTRY})*+\}}")


def unchecked(attr_class: type[_Data], data: object) -> _Data:
    """An attribute whose data is known to be valid. xDSL's constructors check at length."""
    attr = _new(attr_class)
    _set(attr, "data", data)
    return attr


def new_int(number: int) -> Attribute:
    """An i64 attribute for a number that is known to fit."""
    attr = _new(IntegerAttr)
    _set(attr, "value", unchecked(IntAttr, number))
    _set(attr, "type", i64)
    return attr


def new_string(text: str) -> StringAttr:
    return unchecked(StringAttr, text)


def new_array(items: Iterable[Attribute]) -> Attribute:
    return unchecked(ArrayAttr, tuple(items))  # pyright: ignore


@lru_cache(maxsize=4096)
def _shared_int(number: int) -> Attribute:
    if not -(2**63) <= number < 2**63:
        raise ValueError(f"{number} does not fit in 64 bits")
    return new_int(number)


def to_attribute(value: Value) -> Attribute:
    """The attribute for a Python value. Bytes are GE's `s`: text wherever they are UTF-8."""
    match value:
        case bool():
            return TRUE if value else FALSE
        case int():
            return _shared_int(value)
        case str():
            return new_string(value)
        case float():
            return FloatAttr(value, f32)
        case bytes():
            try:
                return new_string(value.decode())
            except UnicodeDecodeError:
                return BytesAttr(value)
        case Attribute():
            return value
        case _:
            return new_array(map(to_attribute, value))


def to_python(attr: Attribute | None) -> object:
    """The Python value of a plain attribute, lists as tuples. Other attributes stay as they are."""
    kind: object = type(attr)
    plain: Any = attr
    if kind is IntegerAttr:
        is_flag = plain.type is not i64 and plain.type == i1
        return bool(plain.value.data) if is_flag else plain.value.data
    if kind is StringAttr or kind is BytesAttr:
        return plain.data
    if kind is ArrayAttr:
        return tuple(map(to_python, plain.data))
    return plain.value.data if kind is FloatAttr else attr


def as_int(attr: Attribute | None) -> int | None:
    value = to_python(attr) if type(attr) is IntegerAttr else None  # pyright: ignore
    return value if type(value) is int else None


def as_text(attr: Attribute | None) -> str | None:
    return attr.data if type(attr) is StringAttr else None


def as_ints(attr: Attribute | None) -> tuple[int, ...] | None:
    if type(attr) is not ArrayAttr:
        return None
    items: Any = to_python(attr)  # pyright: ignore[reportUnknownArgumentType]
    return items if {int}.issuperset(map(type, items)) else None


def with_text_restored(attr: Attribute) -> Attribute:
    """Undo xDSL's reading of escaped non-ASCII strings as bytes."""
    if type(attr) is BytesAttr:
        return to_attribute(attr.data)
    if type(attr) is ArrayAttr:
        return ArrayAttr([*map(with_text_restored, attr.data)])
    return attr


def _escape(byte: re.Match[bytes]) -> bytes:
    return b"\\" + byte[0] if byte[0] in b'"\\' else b"\\%02X" % byte[0][0]


def quote(text: str | bytes) -> str:
    """A string literal. Printable text stays readable, whatever its script."""
    if isinstance(text, str):
        if text.isprintable() and '"' not in text and "\\" not in text:
            return f'"{text}"'
        text = text.encode()
    return '"' + _NEEDS_ESCAPE.sub(_escape, text).decode() + '"'


@lru_cache(maxsize=4096)
def format_name(name: str) -> str:
    """A bare identifier where the name is one, else a string."""
    return name if _IDENTIFIER.fullmatch(name) else quote(name)


def format_float(number: float, struct_code: str) -> str:
    """The shortest literal that packs to the same bits as a finite number."""
    bits = struct.pack(struct_code, number)
    text = repr(number)
    for digits in range(1, 10):
        shorter = float(f"{number:.{digits}g}")
        with suppress(OverflowError):
            if struct.pack(struct_code, shorter) == bits:
                text = repr(shorter)
                break
    return text if "." in text else text.replace("e", ".0e")


def format_value(attr: Attribute, format_other: Callable[[Attribute], str] = str) -> str:
    match attr:
        case StringAttr() | BytesAttr():
            return quote(attr.data)
        case IntegerAttr() if attr.type in (i64, i1):
            return str(to_python(cast(Attribute, attr))).lower()
        case ArrayAttr():
            items = attr.data
            return f"[{', '.join([format_value(item, format_other) for item in items])}]"
        case FloatAttr(type=type, value=value) if type == f32 and math.isfinite(value.data):
            return f"{format_float(value.data, '<f')} : f32"
        case _:
            return format_other(attr)


def format_entries(entries: Mapping[str, Attribute], format_one: Callable[[Attribute], str]) -> str:
    """`key = value, ...`, sorted, so that equal dictionaries print alike."""
    return ", ".join(
        [f"{format_name(key)} = {format_one(entries[key])}" for key in sorted(entries)]
    )


def parse_optional_text(parser: AttrParser) -> str | None:
    if (text := parser.parse_optional_str_literal()) is not None:
        return text
    position = parser.pos
    if (escaped := parser.parse_optional_bytes_literal()) is None:
        return None
    try:
        return escaped.decode()
    except UnicodeDecodeError:
        parser.raise_error("a name must be UTF-8", position)


def parse_name(parser: AttrParser, expected: str) -> str:
    name = parser.parse_optional_identifier() or parse_optional_text(parser)
    if name is None:
        parser.raise_error(f"expected {expected}")
    return name


def parse_value(parser: AttrParser) -> Attribute:
    # Every shape is a new list, and xDSL builds and verifies an attribute for each of its numbers.
    if numbers := _INTEGER_LIST.match(parser.lexer.input.content, parser.pos):
        resume(parser, numbers.end())
        return to_attribute([*map(int, numbers[0][1:-1].split(","))])
    return with_text_restored(parser.parse_attribute())


def _parse_entry(parser: AttrParser) -> tuple[str, Attribute]:
    key = parse_name(parser, "an attribute name")
    parser.parse_characters("=")
    return key, parse_value(parser)


def _parse_simple_entries(parser: AttrParser) -> list[tuple[str, Attribute]] | None:
    """Without a look at each token, if all are simple."""
    if (match := _SIMPLE_ENTRIES.match(parser.lexer.input.content, parser.pos)) is None:
        return None
    entries = _SIMPLE_ENTRY.finditer(match.string, *match.span())
    try:
        pairs = [parse_group(parser, entry, 0, _parse_entry) for entry in entries]
    except NotPlain:
        return resume(parser, match.start())
    resume(parser, match.end())
    return pairs


def parse_optional_entries(
    parser: AttrParser, delimiter: AttrParser.Delimiter | None = None
) -> dict[str, Attribute]:
    """Read `{key = value, ...}`, if it comes next."""
    position = parser.pos
    pairs = None if delimiter else _parse_simple_entries(parser)
    pairs = pairs or parser.parse_optional_comma_separated_list(
        delimiter or parser.Delimiter.BRACES,
        lambda: parse_cached(parser, _SIMPLE_ENTRY, _parse_entry),
    )
    entries = dict(pairs or ())
    if pairs and len(entries) < len(pairs):
        parser.raise_error("an attribute is given twice", position)
    return entries
