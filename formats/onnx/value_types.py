"""What the reader knows of a value's type, and what the model declares of it.

Of the declared shapes, only those of the model's inputs count. Exporters often note the shape of
one traced run on other values, which is false for another branch or iteration.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ...dialects.definitions import Dim, Facts, unknown_dim
from ...dialects.dtypes import DType
from ...dialects.frameworks.onnx_conventions import DTYPE_BY_ONNX
from ...dialects.frameworks.onnx_package import TensorShapeProto, TypeProto
from ...dialects.ir.types import MAX_RANK
from .scopes import Value


class ValueType(NamedTuple):
    facts: Facts
    container: TypeProto | None = None
    """For a sequence, a map or an optional, ONNX's type without shapes."""

    def without_shape(self) -> "ValueType":
        return ValueType(Facts(self.facts.dtype, None), self.container)


UNKNOWN = ValueType(Facts(DType.UNDEFINED, None))


def declared_type(value: Value | None) -> ValueType:
    return UNKNOWN if value is None or value.declared is None else read_type(value.declared, {})


def read_type(type: TypeProto, dims: Mapping[str, Dim]) -> ValueType:
    """`dims` says what the names of dims stand for. Any other name says nothing."""
    match type.WhichOneof("value"):
        case None:
            return UNKNOWN
        case "tensor_type":
            inner = type.tensor_type
            is_ranked = inner.HasField("shape") and len(inner.shape.dim) <= MAX_RANK
            shape = [_dim(dim, dims) for dim in inner.shape.dim] if is_ranked else None
            return ValueType(Facts(DTYPE_BY_ONNX.get(inner.elem_type, DType.UNDEFINED), shape))
        case _:
            return ValueType(Facts(DType.VARIANT, None), _without_shapes(type))


def _dim(dim: TensorShapeProto.Dimension, dims: Mapping[str, Dim]) -> Dim:
    if dim.HasField("dim_value") and dim.dim_value >= 0:
        return dim.dim_value
    return dims.get(dim.dim_param) or unknown_dim()


def _without_shapes(type: TypeProto) -> TypeProto:
    inner = copy = TypeProto()
    copy.CopyFrom(type)
    while (kind := inner.WhichOneof("value")) in ("sequence_type", "optional_type"):
        inner = getattr(inner, kind).elem_type
    if kind == "tensor_type":
        inner.tensor_type.ClearField("shape")
    return copy
