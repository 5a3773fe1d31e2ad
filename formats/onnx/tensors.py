"""ONNX tensors as GE's."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...dialects.dtypes import DType
from ...dialects.frameworks.onnx_conventions import DTYPE_BY_ONNX
from ...dialects.frameworks.onnx_package import SparseTensorProto, TensorProto
from ...dialects.ir.attributes import Buffer, DenseAttr, encode_strings
from ...dialects.ir.types import MAX_RANK, TensorType, tensor
from ..errors import FormatError
from ..source import Source
from .parsing import text

MAX_DENSIFIED_BYTES = 256 * 2**20
"""What all sparse tensors of a model may take once their zeros are filled in."""

_MAX_SHARED_BYTES = 64
"""Exporters repeat small constants thousands of times, and analyses remember each object."""

_LIST_FIELDS = {
    DType.FLOAT: ("float_data", "<f4"),
    DType.COMPLEX64: ("float_data", "<f4"),
    DType.DOUBLE: ("double_data", "<f8"),
    DType.COMPLEX128: ("double_data", "<f8"),
    DType.INT64: ("int64_data", "<i8"),
    DType.UINT32: ("uint64_data", "<u4"),
    DType.UINT64: ("uint64_data", "<u8"),
}
"""Where a tensor without raw data has its elements. Other types have their bits in `int32_data`."""


class TensorReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._densified_bytes = 0
        self._small: dict[tuple[TensorType, bytes], DenseAttr] = {}

    def dense(self, proto: TensorProto, raw_data: bytes | None = None) -> DenseAttr:
        """`raw_data` is that field, if the parser kept it out of the message."""
        type = _type_of(proto.dims, proto.data_type)
        if type.byte_size is None:
            if len(proto.string_data) != type.size:
                raise FormatError(f"{type} takes {type.size} strings, not {len(proto.string_data)}")
            return DenseAttr.of(type, encode_strings(proto.string_data))
        if proto.data_location == TensorProto.EXTERNAL:
            content = self._external(proto, type.byte_size)
        else:
            content = raw_data or proto.raw_data or _listed(proto, type.dtype)
        if len(content) != type.byte_size:
            raise FormatError(f"{type} takes {type.byte_size} bytes, not {len(content)}")
        if len(content) > _MAX_SHARED_BYTES:
            return DenseAttr.of(type, content)
        content = bytes(content)
        if (shared := self._small.get((type, content))) is None:
            shared = self._small[type, content] = DenseAttr.of(type, content)
        return shared

    def _external(self, proto: TensorProto, byte_size: int) -> Buffer:
        entries = {entry.key: text(entry.value) for entry in proto.external_data}
        try:
            offset, length = int(entries.get("offset", 0)), int(entries.get("length", byte_size))
        except ValueError:
            raise FormatError("the offset and length of external data must be integers") from None
        return self._source.view_beside(entries.get("location", ""), offset, length)

    def densified(self, proto: SparseTensorProto) -> DenseAttr:
        type = _type_of(proto.dims, proto.values.data_type)
        width, odd_bits = divmod(type.dtype.bits or 1, 8)
        if odd_bits:
            raise FormatError(f"sparse tensors of {type.dtype.spelling} are not supported")
        size = math.prod(proto.dims)
        self._densified_bytes += size * width
        if self._densified_bytes > MAX_DENSIFIED_BYTES:
            raise FormatError(f"sparse tensors expand to more than {MAX_DENSIFIED_BYTES >> 20} MB")
        values = np.frombuffer(self.dense(proto.values).content, f"V{width}")
        result = np.zeros(size, values.dtype)
        if values.size:
            result[self._positions(proto, values.size, size)] = values
        return DenseAttr.of(type, result.tobytes())

    def _positions(self, proto: SparseTensorProto, count: int, size: int) -> NDArray[np.intp]:
        """Indices are either positions in the flat tensor, or one row of coordinates each."""
        indices = self.dense(proto.indices)
        is_flat = indices.type.shape == (count,)
        dims = [size] if is_flat else list(proto.dims)
        expected = tensor([count] if is_flat else [count, len(dims)], DType.INT64)
        if not dims or indices.type != expected:
            raise FormatError(f"{indices.type} cannot index {count} sparse values")
        rows = np.frombuffer(indices.content, "<i8").reshape(count, len(dims))
        if (rows < 0).any() or (rows >= np.array(dims)).any():
            raise FormatError("a sparse index is out of range")
        return np.ravel_multi_index(tuple(rows.T), dims)


def _type_of(dims: Sequence[int], data_type: int) -> TensorType:
    if data_type not in DTYPE_BY_ONNX:
        is_known = data_type in TensorProto.DataType.values()
        name = TensorProto.DataType.Name(data_type) if is_known else data_type
        raise FormatError(f"GE has no element type for ONNX's {name}")
    if len(dims) > MAX_RANK:
        raise FormatError(f"a tensor has more than {MAX_RANK} dims")
    if any(dim < 0 for dim in dims):
        raise FormatError(f"a constant cannot have the shape {list(dims)}")
    type = tensor(dims, DTYPE_BY_ONNX[data_type])
    if math.prod(dims) >= 2**63:
        raise FormatError("a constant's shape has more than 2^63 elements")
    return type


def _listed(proto: TensorProto, dtype: DType) -> bytes:
    width = max((dtype.bits or 0) // 8, 1)
    field, code = _LIST_FIELDS.get(dtype, ("int32_data", f"<i{width}"))
    return np.asarray(getattr(proto, field)).astype(code).tobytes()
