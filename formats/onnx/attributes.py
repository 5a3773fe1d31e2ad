"""The attributes of an ONNX node as GE's."""

from typing import Any

from xdsl.ir import Attribute

from ...dialects.definitions.attribute_values import from_ir
from ...dialects.frameworks.onnx_conventions import (
    ADDED_ATTRIBUTES,
    escape_attribute_name,
    onnx_attribute_name,
)
from ...dialects.frameworks.onnx_package import AttributeProto
from ...dialects.frameworks.onnx_protos import ATTRIBUTE_FIELDS, LIST_KIND_BY_ONNX
from ...dialects.ir.attributes import BufferAttr, DenseAttr, ListAttr, TypedList, encode_strings
from ...dialects.ir.literals import quote, to_attribute
from ...dialects.ir.types import tensor
from ..errors import FormatError
from ..ge.conventions import stands_in_meta
from .parsing import text
from .tensors import TensorReader

_KINDS = {field: kind for kind, field in ATTRIBUTE_FIELDS.items()}


def kind_of(proto: AttributeProto) -> int:
    """The first ONNX files have no `type`; the field that is set tells it."""
    if proto.type:
        return proto.type
    kinds = [_KINDS[field.name] for field, _ in proto.ListFields() if field.name in _KINDS]
    if len(kinds) != 1:
        raise FormatError(f"attribute {quote(text(proto.name))} has no type")
    return kinds[0]


def read_attribute(proto: AttributeProto, tensors: TensorReader) -> Attribute:
    """The value of an attribute that holds no graph."""
    kind = kind_of(proto)
    if kind == AttributeProto.GRAPHS:
        raise FormatError(f"attribute {quote(text(proto.name))}: lists of graphs are not supported")
    if kind not in ATTRIBUTE_FIELDS:
        return BufferAttr(proto.SerializeToString())
    field = ATTRIBUTE_FIELDS[kind]
    value: Any = getattr(proto, field)
    if field == "t":
        return tensors.dense(value)
    if kind in LIST_KIND_BY_ONNX and not value:
        return ListAttr(TypedList(LIST_KIND_BY_ONNX[kind], ()))
    return to_attribute([*map(tensors.dense, value)] if field == "tensors" else value)


def python_value(proto: AttributeProto, tensors: TensorReader) -> Any:
    """The value as a pattern gets it: text for bytes, and tuples for lists."""
    match kind_of(proto):
        case AttributeProto.INT:
            return proto.i
        case AttributeProto.INTS:
            return tuple(proto.ints)
        case _:
            return from_ir(read_attribute(proto, tensors))


def attribute_key(name: str, value: Attribute) -> str:
    """The ONNX name, unless GE would take it for one of its own."""
    is_taken = (
        name in ADDED_ATTRIBUTES or name == "fusion_scope" or stands_in_meta(name, {name: value})
    )
    return escape_attribute_name(name) if is_taken or onnx_attribute_name(name) != name else name


def constant_value(proto: AttributeProto, tensors: TensorReader) -> DenseAttr:
    """The tensor that the one attribute of a Constant node stands for."""
    match kind_of(proto):
        case AttributeProto.TENSOR:
            return tensors.dense(proto.t)
        case AttributeProto.SPARSE_TENSOR:
            return tensors.densified(proto.sparse_tensor)
        case AttributeProto.FLOAT:
            return DenseAttr.of(tensor([], "f32"), [proto.f])
        case AttributeProto.FLOATS:
            return DenseAttr.of(tensor([len(proto.floats)], "f32"), proto.floats)
        case AttributeProto.INT:
            return DenseAttr.of(tensor([], "i64"), [proto.i])
        case AttributeProto.INTS:
            return DenseAttr.of(tensor([len(proto.ints)], "i64"), proto.ints)
        case AttributeProto.STRING:
            return DenseAttr.of(tensor([], "string"), encode_strings([proto.s]))
        case AttributeProto.STRINGS:
            type = tensor([len(proto.strings)], "string")
            return DenseAttr.of(type, encode_strings(proto.strings))
        case _:
            raise FormatError("a Constant must hold a tensor, numbers or strings")
