"""Compiled models whose descriptors do not say how a tensor is stored.

Models of 2019, and those for phones, declare a packed tensor with its logical shape, a constant's
edge as 1x1, and quantized weights as floats. The IR has the stored type, so that every byte has its
place. The declared type stays in the bookkeeping, and the writer puts it back.
"""

from collections.abc import Iterable

from xdsl.dialects.builtin import ArrayAttr
from xdsl.utils.exceptions import VerifyException

from ....dialects.dtypes import DType
from ....dialects.ir import wiring
from ....dialects.ir.attributes import Dense, DenseAttr, Descriptor, DescriptorAttr, list_items
from ....dialects.ir.declared import ConstantLikeOp
from ....dialects.ir.layouts import ROWS, is_plain, packing_steps
from ....dialects.ir.literals import as_int, as_text, to_attribute
from ....dialects.ir.node import NodeOp, consumers
from ....dialects.ir.ports import MetaAttr, meta_parts
from ....dialects.ir.types import TensorType
from ....dialects.origins import ORIGIN_KEYS, logical_type, with_logical_type

RESTATED = "restated"
"""A port's note of its declared type, its stored one, and the attributes that were added."""

_FILTER_LAYOUTS = ("FRACTAL_Z", "FRACTAL_Z_C04")
_MAX_ALIGNMENT_BYTES = 64
"""GE rounds a size up to 32 bytes, and adds 32."""


def with_packed_shape(descriptor: Descriptor) -> Descriptor:
    """`1x3x8x8xf16, NC1HWC0` is stored as `1x1x8x8x16xf16`."""
    type, port = descriptor
    shape = type.shape or ()
    if len(shape) != 4 or not type.size or ORIGIN_KEYS & meta_parts(port.meta).attrs.keys():
        return descriptor
    if type.layout != "NC1HWC0" and (type.layout not in _FILTER_LAYOUTS or shape[2] == ROWS):
        return descriptor
    try:
        recipe = packing_steps(shape, "NCHW", type.layout, 32 if type.dtype.bits == 8 else 16, 1)
    except VerifyException:
        return descriptor
    stored = type.replace(recipe.shape) if recipe else type
    fields = meta_parts(port.meta).fields
    room = as_int(fields.get("weight_size")) or as_int(fields.get("size"))
    if room and not 0 <= room - (stored.byte_size or 0) <= _MAX_ALIGNMENT_BYTES:
        return descriptor
    return _restated(descriptor, stored, _unpacked(type))


def without_alignment(type: TensorType, data: memoryview) -> memoryview:
    """A constant's bytes, less the zeros that only separate it from the next."""
    size = type.byte_size or len(data)
    tail = bytes(data[size:])
    may_be_padding = not is_plain(type.layout) and len(tail) > _MAX_ALIGNMENT_BYTES
    return data if may_be_padding or tail.strip(b"\0") else data[:size]


def dense_with_bytes(descriptor: Descriptor, data: bytes) -> DenseAttr:
    """A tensor with all of these bytes. Too few for any reading of the type are an error."""
    if data and descriptor.type.byte_size not in (None, len(data)):
        descriptor = declared(descriptor)
        type = descriptor.type
        if type.dtype in (DType.FLOAT, DType.FLOAT16) and len(data) == type.size:
            descriptor = _restated(descriptor, type.replace(dtype=DType.INT8), None)
        elif len(data) > (type.byte_size or len(data)):
            # A packing that is not known here: one row keeps it as it is.
            count, rest = divmod(8 * len(data), type.dtype.bits or 8)
            row = type.replace([len(data)], DType.UINT8) if rest else type.replace([count])
            descriptor = _restated(descriptor, row, _unpacked(type))
    return DenseAttr(Dense(descriptor, data))


def type_constants_by_value(nodes: Iterable[NodeOp]) -> None:
    """Give the edges of constants the stored type of their values."""
    for node in nodes:
        value = node.attributes.get("value") if isinstance(node, ConstantLikeOp) else None
        if type(value) is not DenseAttr or len(node.outputs) != 1:
            continue
        (output,), (port,) = node.outputs, node.output_ports
        own, stored = declared(Descriptor(output.type, port)), value.data.descriptor
        is_placeholder = (own.type.shape, own.type.layout) == ((1, 1), "NC1HWC0")
        is_restated = RESTATED in meta_parts(stored.port.meta).fields
        if output.type == stored.type or not (is_placeholder or is_restated):
            continue
        origin = None if is_plain(stored.type.layout) else logical_type(*stored)
        for user, operand in consumers(output):
            index = user.ports.connected[operand]
            if (seen := user.input_ports[index]).type is None:
                before = declared(Descriptor(output.type, seen))
                user.set_input_port(index, _restated(before, stored.type, origin).port)
        node.set_output_port(0, _restated(own, stored.type, origin).port)
        wiring.set_type(output, stored.type)


def declared(descriptor: Descriptor) -> Descriptor:
    """The descriptor as its file gave it, unless its type has changed since."""
    type, port = descriptor
    fields, attrs = meta_parts(port.meta)
    match list_items(fields.get(RESTATED)):
        case [DescriptorAttr() as before, DescriptorAttr() as after, *added] if (
            after.data.type == type
        ):
            keys = set(map(as_text, added))
            kept = {key: attr for key, attr in attrs.items() if key not in keys}
            meta = MetaAttr.of(fields.delete(RESTATED), kept)
            return Descriptor(before.data.type, port._replace(meta=meta))
        case _:
            return descriptor


def _restated(descriptor: Descriptor, stored: TensorType, logical: TensorType | None) -> Descriptor:
    type, port = descriptor
    known = meta_parts(port.meta).attrs
    if logical is not None and not ORIGIN_KEYS & known.keys():
        port = with_logical_type(port, logical)
    fields, attrs = meta_parts(port.meta)
    types = [DescriptorAttr(Descriptor(each)) for each in (type, stored)]
    note = ArrayAttr([*types, *map(to_attribute, sorted(attrs.keys() - known.keys()))])
    return Descriptor(stored, port._replace(meta=MetaAttr.of(fields.set(RESTATED, note), attrs)))


def _unpacked(type: TensorType) -> TensorType:
    """The logical tensor of a type that is declared with its logical shape."""
    if is_plain(type.layout):
        return type
    return type.replace(layout="NCHW" if len(type.shape or ()) == 4 else "ND")
