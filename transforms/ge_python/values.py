"""The values of `ge.graph`: element types, formats, descriptors, tensors and attributes."""

import math
from enum import IntEnum
from typing import Any, Self, cast

import numpy as np
from xdsl.ir import Attribute

from ...dialects.definitions.attribute_values import from_ir
from ...dialects.dtypes import DTYPE_BY_CPP, DType
from ...dialects.ir.attributes import DenseAttr, DTypeAttr
from ...dialects.ir.layouts import LAYOUT_NAMES, split_layout
from ...dialects.ir.literals import to_attribute
from ...dialects.ir.types import TensorType, shape_from_ints, shape_to_ints, tensor
from ...interpreters.runtime.arrays import numpy_dtype, to_array, to_dense

DataType: Any = IntEnum("DataType", {f"DT_{each.name}": each.cpp for each in DType})
Format: Any = IntEnum(
    "Format", {f"FORMAT_{name.removeprefix('FORMAT_')}": n for n, name in enumerate(LAYOUT_NAMES)}
)
Placement: Any = IntEnum("Placement", {"PLACEMENT_HOST": 0, "PLACEMENT_DEVICE": 1})


class Lacking(AttributeError):
    """No RuntimeError, which passes catch and take for an answer."""


class StandIn:
    """A class of GE's API."""

    def __getattr__(self, name: str) -> Any:
        raise Lacking(f"xdsl-ge lacks {type(self).__name__}.{name}")


class Shape(list[int]):
    def __init__(self, dims: Any = None) -> None:
        super().__init__(dims or ())

    def is_unknown_shape(self) -> bool:
        return any(dim < 0 for dim in self)

    def get_shape_size(self) -> int:
        return -1 if self.is_unknown_shape() else math.prod(self) if self else 0


def _accessors(field: str, convert: Any) -> tuple[Any, Any]:
    def get(self: Any) -> Any:
        return convert(getattr(self, field))

    def put(self: Any, value: Any) -> Any:
        setattr(self, field, convert(value))
        return self

    return get, put


class TensorDesc(StandIn):
    def __init__(
        self, shape: Any = None, format: Any = Format.FORMAT_ND, data_type: Any = DataType.DT_FLOAT
    ) -> None:
        self.shape, self.format, self.data_type = Shape(shape), Format(format), DataType(data_type)
        self.origin_shape, self.origin_format = Shape(shape), self.format

    get_shape, set_shape = _accessors("shape", Shape)
    get_format, set_format = _accessors("format", Format)
    get_data_type, set_data_type = _accessors("data_type", DataType)
    get_origin_shape, set_origin_shape = _accessors("origin_shape", Shape)
    get_origin_format, set_origin_format = _accessors("origin_format", Format)

    @staticmethod
    def of(type: TensorType) -> "TensorDesc":
        layout = LAYOUT_NAMES.index(split_layout(type.layout)[0])
        return TensorDesc(shape_to_ints(type.shape), layout, type.dtype.cpp)

    def as_type(self) -> TensorType:
        dtype = DTYPE_BY_CPP[self.data_type]
        return tensor(shape_from_ints(self.shape), dtype, LAYOUT_NAMES[int(self.format)])

    def __repr__(self) -> str:
        return f"TensorDesc({self.shape}, {self.format.name}, {self.data_type.name})"


class Tensor(TensorDesc):
    placement = Placement.PLACEMENT_HOST

    def __init__(
        self,
        data: Any = None,
        file_path: str | None = None,
        data_type: Any = DataType.DT_FLOAT,
        format: Any = Format.FORMAT_ND,
        shape: Any = None,
        placement: Any = placement,
    ) -> None:
        if file_path is not None or placement != self.placement:
            raise Lacking("xdsl-ge lacks tensors in files and on devices")
        super().__init__(shape, format, data_type)
        self.content = DenseAttr.of(self.as_type(), b"")
        if data is not None:
            array = np.array(data, numpy_dtype(self.content.type.dtype)).reshape(self.shape)
            self.content = to_dense(array, self.content.type)

    def holding(self, dense: DenseAttr) -> Self:
        vars(self).update(vars(TensorDesc.of(dense.type)), content=dense)
        return self

    def get_data(self) -> Any:
        if self.content.is_stripped:
            raise RuntimeError("the tensor has no data")
        return to_array(self.content).tolist()

    data = property(get_data)

    def get_tensor_desc(self) -> TensorDesc:
        return TensorDesc(self.shape, self.format, self.data_type)

    def get_placement(self) -> Any:
        return self.placement


def attribute_for(value: Any) -> Attribute:
    if isinstance(value, Tensor):
        return DenseAttr.of(value.as_type(), value.content.buffer)
    if isinstance(value, DataType):
        return DTypeAttr(DTYPE_BY_CPP[value])
    if isinstance(value, list | tuple):
        return to_attribute([*map(attribute_for, cast(Any, value))])
    if not isinstance(value, int | float | str):
        raise TypeError(f"an attribute cannot hold a {type(value).__name__}")
    return to_attribute(int(value) if isinstance(value, IntEnum) else value)


def value_of(attribute: Attribute | None, name: str, owner: str) -> Any:
    def converted(value: Any) -> Any:
        if isinstance(value, tuple):
            return [*map(converted, cast(Any, value))]
        if isinstance(value, DenseAttr):
            return Tensor().holding(value)
        return DataType(value.cpp) if isinstance(value, DType) else value

    if attribute is None:
        raise RuntimeError(f"{owner} has no attribute {name}")
    return converted(from_ir(attribute))
