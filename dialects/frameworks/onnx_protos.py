"""Nodes, attributes, tensors and types as ONNX's messages, for running and for writing them."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, cast

from xdsl.ir import Attribute

from ..definitions import Facts
from ..dtypes import DType
from ..ir.attributes import BufferAttr, DenseAttr, ListAttr, decode_strings
from ..ir.literals import as_ints, to_python
from .onnx_conventions import (
    ADDED_ATTRIBUTES,
    OMITTED_OUTPUTS,
    ONNX_BY_DTYPE,
    OnnxKind,
    onnx_attribute_name,
)
from .onnx_package import AttributeProto, NodeProto, TensorProto, TypeProto

ATTRIBUTE_FIELDS: dict[int, str] = {
    AttributeProto.FLOAT: "f",
    AttributeProto.INT: "i",
    AttributeProto.STRING: "s",
    AttributeProto.TENSOR: "t",
    AttributeProto.GRAPH: "g",
    AttributeProto.FLOATS: "floats",
    AttributeProto.INTS: "ints",
    AttributeProto.STRINGS: "strings",
    AttributeProto.TENSORS: "tensors",
}
LIST_KIND_BY_ONNX: dict[int, str] = {
    AttributeProto.FLOATS: "float",
    AttributeProto.STRINGS: "string",
    AttributeProto.TENSORS: "dense",
}
"""For a list without items to tell its kind. A plain empty one holds integers."""
_ONNX_BY_LIST_KIND: dict[str, Any] = {kind: number for number, kind in LIST_KIND_BY_ONNX.items()}
_KINDS = (
    (int, AttributeProto.INT, AttributeProto.INTS),
    (int | float, AttributeProto.FLOAT, AttributeProto.FLOATS),
    (bytes, AttributeProto.STRING, AttributeProto.STRINGS),
    (TensorProto, AttributeProto.TENSOR, AttributeProto.TENSORS),
)


def to_node_proto(
    kind: OnnxKind, attributes: Mapping[str, Attribute], is_set: Sequence[bool], output_count: int
) -> NodeProto:
    """A FrameworkOp as the node that it was, with its values named by position."""
    omitted = as_ints(attributes.get(OMITTED_OUTPUTS)) or ()
    return NodeProto(
        op_type=kind.op_type,
        domain=kind.proto_domain,
        input=[f"x{index}" if present else "" for index, present in enumerate(is_set)],
        output=["" if index in omitted else f"y{index}" for index in range(output_count)],
        attribute=[
            _attribute(onnx_attribute_name(key), attributes[key])
            for key in sorted(attributes)
            # ONNX names that start with `_` are escaped, so these are notes by GE or a pass.
            if key not in ADDED_ATTRIBUTES and not key.startswith("_")
        ],
    )


def _attribute(name: str, attribute: Attribute) -> AttributeProto:
    if isinstance(attribute, BufferAttr):
        return AttributeProto.FromString(attribute.data)
    if isinstance(attribute, ListAttr):
        return AttributeProto(name=name, type=_ONNX_BY_LIST_KIND[attribute.data.kind])
    return to_attribute_proto(name, to_python(attribute))


def to_attribute_proto(name: str, value: object) -> AttributeProto:
    """Of a number, a text or a tensor, or of a tuple of them. The empty one holds integers."""
    is_list = isinstance(value, tuple)
    items = [*map(_plain, cast(tuple[object, ...], value) if is_list else [value])]
    for types, of_one, of_list in _KINDS:
        if all(isinstance(item, types) for item in items):
            kind = of_list if is_list else of_one
            fields: dict[str, Any] = {ATTRIBUTE_FIELDS[kind]: items if is_list else items[0]}
            return AttributeProto(name=name, type=kind, **fields)
    raise ValueError(f"no ONNX attribute can hold the value of {name}")


def _plain(value: object) -> object:
    if isinstance(value, DenseAttr):
        return to_tensor_proto(value)
    if isinstance(value, str):
        return value.encode()
    return int(value) if isinstance(value, bool) else value


def to_tensor_proto(value: DenseAttr) -> TensorProto:
    proto = TensorProto(data_type=ONNX_BY_DTYPE[value.type.dtype], dims=value.type.shape)
    if value.type.dtype is DType.STRING:
        proto.string_data.extend(decode_strings(value.content, value.type.size or 0))
    else:
        proto.raw_data = value.content
    return proto


def to_type_proto(facts: Facts, dim_names: Sequence[str] = ()) -> TypeProto:
    """An unknown dim gets the name in its place, if there is one."""
    inner = TypeProto.Tensor(elem_type=ONNX_BY_DTYPE.get(facts.dtype, 0))
    if facts.shape is not None:
        inner.shape.SetInParent()
    for dim, name in zip_longest(facts.shape or (), dim_names):
        if isinstance(dim, int):
            inner.shape.dim.add(dim_value=dim)
        else:
            inner.shape.dim.add(dim_param=name or None)
    return TypeProto(tensor_type=inner)
