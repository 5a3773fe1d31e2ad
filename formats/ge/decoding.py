"""GE's attributes and descriptors, from their bytes. Each distinct one is converted once."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute

from ...dialects.dtypes import DTYPE_BY_CPP, DTYPE_BY_PROTO, DType
from ...dialects.ir.attributes import (
    LIST_KINDS,
    BufferAttr,
    Dense,
    DenseAttr,
    Descriptor,
    DescriptorAttr,
    DTypeAttr,
    ListAttr,
    Named,
    NamedAttr,
    TypedList,
    WireAttr,
    list_items,
)
from ...dialects.ir.layouts import layout_of_code
from ...dialects.ir.literals import FALSE, as_int, as_text, new_array, to_attribute
from ...dialects.ir.ports import NO_ENTRIES, Entries, MetaAttr, Port
from ...dialects.ir.types import UNKNOWN_DIM, shape_from_ints, tensor
from ..errors import FormatError
from . import conventions
from .compiled import stored_types
from .schema import Message, messages

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

MAX_CACHED_BYTES = 4096
"""Longer attributes are weights. Their bytes must not stay alive as the keys of a cache."""

MAX_ATTRIBUTE_NESTING = 24

_PLAIN_FIELDS = ("s", "i", "f", "b")

# The field of ListValue that holds each kind of list.
LIST_FIELDS = dict(
    zip(LIST_KINDS[1:], ("s", "i", "f", "b", "bt", "td", "t", "g", "na", "dt"), strict=False)
)
_I32_SCALAR = (), DType.INT32


class Memo(dict[_Key, _Value]):
    """A dictionary that computes what it lacks. A hit costs no Python call."""

    def __init__(self, compute: Callable[[_Key], _Value]) -> None:
        super().__init__()
        self._compute = compute

    def __missing__(self, key: _Key) -> _Value:
        value = self[key] = self._compute(key)
        return value


class _NoAttribute(Exception):
    """The dialect has no attribute for this value, so it stays protobuf."""


def _with_names(dims: tuple[int, ...], attrs: dict[str, Attribute]) -> tuple[int | str, ...]:
    """Takes the names out of a descriptor's attributes, unless GE has since changed its dims."""
    names = [as_text(item) for item in list_items(attrs[conventions.DIM_NAMES])]
    if len(names) != len(dims) or not any(names) or None in names:
        return dims
    pairs = list(zip(names, dims, strict=True))
    if any(name and dim != UNKNOWN_DIM for name, dim in pairs):
        return dims
    del attrs[conventions.DIM_NAMES]
    return tuple([name or dim for name, dim in pairs])


class Decoder:
    def __init__(self) -> None:
        self.proto = messages(shallow=True)
        self.descriptors: dict[bytes, Descriptor] = Memo(self._descriptor)
        self._entries: dict[bytes, tuple[str, Attribute]] = Memo(self.entry)
        self._descriptor_fields = Memo(self._other_descriptor_fields)
        self._depth = 0
        self.is_compiled = False
        """Whether descriptors may declare other types than those that are stored."""

    def attributes(self, entries: Iterable[bytes]) -> dict[str, Attribute]:
        known = self._entries
        return dict([known[e] if len(e) <= MAX_CACHED_BYTES else self.entry(e) for e in entries])

    def consume(self, entries: list[bytes]) -> dict[str, Attribute]:
        """The same for weights. This empties the list, to free each entry once it is parsed."""
        entries.reverse()
        return dict([self.entry(entries.pop()) for _ in range(len(entries))])

    def entry(self, wire: bytes) -> tuple[str, Attribute]:
        if self._depth > MAX_ATTRIBUTE_NESTING:
            raise FormatError(f"attributes nest more than {MAX_ATTRIBUTE_NESTING} deep")
        entry = self.proto.AttrEntry.FromString(wire)
        del wire
        self._depth += 1
        try:
            return entry.key, self._value(entry.value)
        except _NoAttribute:
            return entry.key, WireAttr(entry.value.SerializeToString())
        finally:
            self._depth -= 1

    def fields(self, message: Message) -> dict[str, Attribute]:
        """The fields that are set, as bookkeeping. This empties the message."""
        fields: dict[str, Attribute] = {}
        for field, value in message.ListFields():
            fields[field.name] = to_attribute(value)
            message.ClearField(field.name)
        if unknown := message.SerializeToString():
            fields[conventions.UNKNOWN_FIELDS] = WireAttr(unknown)
        return fields

    def flagged_fields(self, message: Message) -> dict[str, Attribute]:
        """The same for an op or descriptor, where GE sets `has_out_attr` as a rule."""
        fields = self.fields(message)
        if fields.pop("has_out_attr", None) is None:
            fields["has_out_attr"] = FALSE
        return fields

    def _descriptor(self, wire: bytes) -> Descriptor:
        message = self.proto.TensorDescriptor.FromString(wire)
        if message.dtype not in DTYPE_BY_PROTO:
            raise FormatError(f"unknown data type {message.dtype}")
        attrs = self.attributes(message.attr[:])
        spelled, has_shape = message.layout, message.HasField("shape")
        layout = layout_of_code(as_int(attrs.get(conventions.FORMAT_CODE))) or spelled
        shape = shape_from_ints(message.shape.dim[:])
        dims = _with_names(shape, attrs) if shape and conventions.DIM_NAMES in attrs else shape
        type = tensor(dims, DTYPE_BY_PROTO[message.dtype], layout)
        for name in ("dtype", "shape", "layout", "attr"):
            message.ClearField(name)
        fields = self._descriptor_fields[message.SerializeToString()]
        if layout != spelled:
            fields = fields.set("layout", to_attribute(spelled))
        if not has_shape:
            fields = fields.set(conventions.HAS_SHAPE, FALSE)
        keys = conventions.SHOWN_DESCRIPTOR_ATTRS.intersection(attrs)
        meaningful = Entries({key: attrs.pop(key) for key in sorted(keys)}) if keys else NO_ENTRIES
        descriptor = Descriptor(type, Port("", None, meaningful, MetaAttr.of(fields, attrs)))
        return stored_types.with_packed_shape(descriptor) if self.is_compiled else descriptor

    def _other_descriptor_fields(self, wire: bytes) -> Entries:
        return Entries(self.flagged_fields(self.proto.TensorDescriptor.FromString(wire)))

    def _value(self, message: Message) -> Attribute:
        field = message.WhichOneof("value")
        if field == "list":
            return self._list(message.list)
        if field == "list_list_int":
            rows = [row.list_i for row in message.list_list_int.list_list_i]
            return to_attribute(rows) if rows else ListAttr(TypedList("int_list", ()))
        if field == "list_list_float":
            rows = [row.list_f for row in message.list_list_float.list_list_f]
            items = tuple(map(to_attribute, rows))
            return ArrayAttr(items) if any(rows) else ListAttr(TypedList("float_list", items))
        return self._item(field, getattr(message, field) if field else None)

    def _list(self, message: Message) -> Attribute:
        filled = [(f.name, items) for f, items in message.ListFields() if f.name != "val_type"]
        if len(filled) > 1 or not 0 <= message.val_type <= len(LIST_FIELDS):
            raise _NoAttribute
        kind = LIST_KINDS[int(message.val_type)]
        if not filled:
            return ArrayAttr(()) if kind == "int" else ListAttr(TypedList(kind, ()))
        field, values = filled[0]
        convert = to_attribute if field in _PLAIN_FIELDS else partial(self._item, field)
        items = tuple(map(convert, values[:]))
        if kind == "untyped":
            return ListAttr(TypedList(kind, items))
        if LIST_FIELDS[kind] != field:
            raise _NoAttribute
        return new_array(items)

    def _item(self, field: str | None, value: Any) -> Attribute:
        match field:
            case _ if field in _PLAIN_FIELDS:
                return to_attribute(value)
            case "bt":
                return BufferAttr(value)
            case "dt" if value in DTYPE_BY_CPP:
                return DTypeAttr(DTYPE_BY_CPP[value])
            case "td":
                return DescriptorAttr(self.descriptors[value])
            case "t" if value.desc and self.is_compiled:
                return stored_types.dense_with_bytes(self.descriptors[value.desc], value.data)
            case "t" if value.desc:
                descriptor, data = self.descriptors[value.desc], value.data
                if len(data) == 8 and (descriptor.type.shape, descriptor.type.dtype) == _I32_SCALAR:
                    data = data[:4]  # GE's parser stores an old TopK's k so, and GE reads these.
                return DenseAttr(Dense(descriptor, data))
            case "func" | "na":
                return NamedAttr(Named(value.name, Entries(self.attributes(value.attr))))
            case _:
                raise _NoAttribute
