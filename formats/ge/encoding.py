"""The bytes of attributes and descriptors. Each distinct one is converted once."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute

from ...dialects.ir.attributes import (
    LIST_KINDS,
    Buffer,
    BufferAttr,
    DenseAttr,
    Descriptor,
    DescriptorAttr,
    DTypeAttr,
    ListAttr,
    NamedAttr,
    WireAttr,
    list_items,
)
from ...dialects.ir.layouts import code_of_layout, layout_of_code
from ...dialects.ir.literals import TRUE, as_int, as_ints, to_attribute, to_python
from ...dialects.ir.ports import Port, meta_parts
from ...dialects.ir.types import TensorType, shape_to_ints
from ..errors import FormatError
from . import conventions, placeholders
from .compiled import stored_types
from .decoding import LIST_FIELDS
from .schema import messages

Chunks = list[Buffer]
"""Bytes in pieces, so that weights reach the file without being copied."""

_LIST_TYPES = {field: LIST_KINDS.index(kind) for kind, field in LIST_FIELDS.items()}
_PLAIN_FIELDS: dict[type, str] = {bool: "b", int: "i", float: "f", str: "s", bytes: "s"}


def varint(number: int) -> bytes:
    """Seven bits to a byte, the lowest first. A negative number is taken as 64 bits."""
    number &= 2**64 - 1
    groups: list[int] = []
    while number > 0x7F:
        groups.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes((*groups, number))


@lru_cache(maxsize=4096)
def field_header(number: int, size: int) -> bytes:
    """What stands before a field of `size` bytes. Fields may follow each other in any order."""
    return varint(number << 3 | 2) + varint(size)


def as_field(number: int, chunks: Chunks) -> Chunks:
    return [field_header(number, sum(map(len, chunks))), *chunks]


class Encoder:
    def __init__(self, declares_types: bool = False) -> None:
        """`declares_types` is for a whole compiled model, whose reader finds the stored types."""
        self._declares_types = declares_types
        self.proto = messages(shallow=True)
        # Each value holds the objects whose ids are in its key.
        self._entries: dict[tuple[str, int], tuple[bytes, object]] = {}
        self._descriptors: dict[tuple[int, int, int], tuple[bytes, object]] = {}

    def message(self, name: str, fields: Mapping[str, Attribute], /, **known: object) -> bytes:
        """A message from bookkeeping fields, and from those that the IR holds."""
        values = {key: to_python(attr) for key, attr in fields.items()}
        unknown = values.pop(conventions.UNKNOWN_FIELDS, None)
        try:
            wire = getattr(self.proto, name)(**values | known).SerializeToString()
        except (TypeError, ValueError) as error:
            raise FormatError(f"its bookkeeping does not fit a {name}: {error}") from None
        return wire + unknown.data if isinstance(unknown, WireAttr) else wire

    def entries(self, attrs: Mapping[str, Attribute]) -> list[bytes]:
        wires: list[bytes] = []
        for key in sorted(attrs):
            attr = attrs[key]
            known = self._entries.get((key, id(attr)))
            if known is None:
                known = self._entries[key, id(attr)] = b"".join(self.entry(key, attr)), attr
            wires.append(known[0])
        return wires

    def entry(self, key: str, attr: Attribute) -> Chunks:
        if type(attr) is WireAttr:
            value: Chunks = [attr.data]
        elif type(attr) is DenseAttr:
            descriptor = self.descriptor(*attr.data.descriptor)
            data = as_field(2, [attr.buffer]) if attr.buffer else []
            value = as_field(12, as_field(1, [descriptor]) + data)
        else:
            try:
                return [self.proto.AttrEntry(key=key, value=self._value(attr)).SerializeToString()]
            except (TypeError, ValueError):
                raise FormatError(f"GE has no attribute like {key} = {attr}") from None
        return as_field(1, [key.encode()]) + as_field(2, value)

    def learn_descriptors(self, read: Mapping[bytes, Descriptor]) -> None:
        """These are written as they were read."""
        for wire, descriptor in read.items():
            type, port = descriptor
            self._descriptors[id(type), id(port.attrs), id(port.meta)] = wire, descriptor

    def descriptor(self, type: TensorType, port: Port) -> bytes:
        key = id(type), id(port.attrs), id(port.meta)
        known = self._descriptors.get(key)
        if known is None:
            known = self._descriptors[key] = self._descriptor(type, port), (type, port)
        return known[0]

    def _descriptor(self, type: TensorType, port: Port) -> bytes:
        type, port = placeholders.as_in_file(Descriptor(type, port))
        if self._declares_types:
            type, port = stored_types.declared(Descriptor(type, port))
        meta = meta_parts(port.meta)
        fields, attrs = dict(meta.fields.items()), dict([*meta.attrs.items(), *port.attrs.items()])
        coded = layout_of_code(as_int(attrs.get(conventions.FORMAT_CODE)))
        if coded != type.layout:
            fields.pop("layout", None)
        if coded not in (None, type.layout):
            del attrs[conventions.FORMAT_CODE]
            if (code := code_of_layout(type.layout)) is not None:
                attrs[conventions.FORMAT_CODE] = to_attribute(code)
        if type.dim_names:
            attrs[conventions.DIM_NAMES] = to_attribute(type.dim_names)
        known: dict[str, object] = {"dtype": type.dtype.proto, "attr": self.entries(attrs)}
        if fields.pop(conventions.HAS_SHAPE, None) is None or type.shape != ():
            known["shape"] = {"dim": shape_to_ints(type.shape)}
        if "layout" not in fields:
            known["layout"] = type.layout
        fields.pop(stored_types.RESTATED, None)
        fields.setdefault("has_out_attr", TRUE)
        return self.message("TensorDescriptor", fields, **known)

    def _value(self, attr: Attribute) -> dict[str, Any]:
        if type(attr) is ListAttr:
            return self._list(*attr.data)
        if (numbers := as_ints(attr)) is not None:
            return {"list": {"i": numbers, "val_type": _LIST_TYPES["i"]}}
        if type(attr) is not ArrayAttr:
            field, value = self._item(attr)
            return {"func" if field == "na" else field: value}
        items = list_items(attr)
        if items and all(type(item) is ArrayAttr for item in items):
            rows = map(list_items, items)
            has_floats = any(type(to_python(item)) is float for row in rows for item in row)
            return self._list("float_list" if has_floats else "int_list", items)
        return self._list(None, items)

    def _list(self, kind: str | None, items: Sequence[Attribute]) -> dict[str, Any]:
        if kind in ("int_list", "float_list"):
            letter = kind[0]
            rows = [{f"list_{letter}": to_python(row)} for row in items]
            return {f"list_list_{kind.removesuffix('_list')}": {f"list_list_{letter}": rows}}
        pairs = [self._item(item) for item in items]
        fields = {field for field, _ in pairs} or {"i"}
        if len(fields) > 1:
            raise TypeError("a list of mixed kinds")
        field = fields.pop()
        list_type = _LIST_TYPES[field] if kind is None else LIST_KINDS.index(kind)
        return {"list": {field: [value for _, value in pairs], "val_type": list_type}}

    def _item(self, attr: Attribute) -> tuple[str, object]:
        value = to_python(attr)
        if (field := _PLAIN_FIELDS.get(type(value))) is not None:
            return field, value.encode() if isinstance(value, str) else value
        match attr:
            case BufferAttr():
                return "bt", attr.data
            case DTypeAttr():
                return "dt", attr.data.cpp
            case DescriptorAttr():
                return "td", self.descriptor(*attr.data)
            case DenseAttr():
                return "t", {"desc": self.descriptor(*attr.data.descriptor), "data": attr.content}
            case NamedAttr():
                return "na", {"name": attr.data.name, "attr": self.entries(attr.data.attrs)}
            case _:
                raise TypeError("not a GE attribute")
