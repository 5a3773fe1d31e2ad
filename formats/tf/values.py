"""TensorFlow's attribute values as GE attributes."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from xdsl.ir import Attribute

from ...dialects.dtypes import DType
from ...dialects.frameworks.tf_conventions import TF_DTYPE_NAMES
from ...dialects.ir.attributes import (
    BufferAttr,
    DenseAttr,
    DTypeAttr,
    ListAttr,
    Named,
    NamedAttr,
    TypedList,
    encode_strings,
)
from ...dialects.ir.literals import quote, to_attribute
from ...dialects.ir.ports import Entries
from ...dialects.ir.types import MAX_RANK, UNKNOWN_DIM, TensorType, shape_to_ints, tensor
from ..errors import FormatError
from .api import DataType, Message, tf

Shape = tuple[int, ...] | None

MAX_EXPANDED_TENSOR_BYTES = 2**30
MAX_EXPANDED_BYTES = 2**31
"""A tensor may list a few elements and repeat the last. These limit one, and all of a file."""

_STRING_OVERHEAD = 32
"""About what each element of a string tensor costs beside its text."""

_DTYPES = {name: dtype for dtype, name in TF_DTYPE_NAMES.items()}
_LIST_KINDS = {
    **{f"list({kind})": kind for kind in ("string", "float", "bool")},
    "list(type)": "dtype",
    "list(shape)": "int_list",
    "list(tensor)": "dense",
    "list(func)": "named",
}
"""GE's kind for an empty list of each declared type. A plain `[]` is a list of integers."""


@cache
def dtype_of(number: int) -> DType:
    """GE's element type for one of TensorFlow's. A ref type counts as its base."""
    name = DataType.Name(number) if number in DataType.values() else str(number)
    if (dtype := _DTYPES.get(name.removesuffix("_REF"))) is None:
        raise FormatError(f"GE has no element type like {name}")
    return dtype


def is_valid_shape(shape: tuple[int, ...]) -> bool:
    return (
        len(shape) <= MAX_RANK
        and min(shape, default=0) >= UNKNOWN_DIM
        and math.prod(dim for dim in shape if dim > 0) < 2**63
    )


def _shape_of(proto: Message) -> Shape:
    if proto.unknown_rank:
        return None
    shape = tuple(dim.size for dim in proto.dim)
    if not is_valid_shape(shape):
        raise FormatError(f"no tensor can have the shape {str(list(shape))[:100]}")
    return shape


class Converter:
    """Converts the attributes of one file, and counts the bytes that its tensors expand to."""

    def __init__(self) -> None:
        self.expanded_bytes = 0
        self._items: dict[str, Callable[[Any], Attribute]] = {
            **dict.fromkeys(("s", "i", "f", "b"), to_attribute),
            "type": lambda number: DTypeAttr(dtype_of(number)),
            "shape": lambda proto: to_attribute(shape_to_ints(_shape_of(proto))),
            "tensor": self._tensor,
            "func": self._function,
        }

    def attribute(self, name: str, value: Message, declared_type: str = "") -> Attribute:
        """An empty list has no type in TensorFlow's files, so it takes the declared one."""
        try:
            field = value.WhichOneof("value")
            if field in self._items:
                return self._items[field](getattr(value, field))
            if field == "list" or (field is None and declared_type.startswith("list(")):
                return self._list(value.list, declared_type)
            raise FormatError("it has no value")
        except FormatError as error:
            raise FormatError(f"attribute {quote(name)}: {error}") from None

    def charge(self, size: int) -> None:
        """Count bytes that the file does not hold."""
        self.expanded_bytes += size
        if self.expanded_bytes > MAX_EXPANDED_BYTES:
            raise FormatError(f"the file's constants expand to over {MAX_EXPANDED_BYTES >> 30} GB")

    def _list(self, proto: Message, declared_type: str) -> Attribute:
        fields = [field for field in self._items if getattr(proto, field)]
        if len(fields) > 1:
            raise FormatError("it is a list of mixed kinds")
        if fields:
            return to_attribute([*map(self._items[fields[0]], getattr(proto, fields[0]))])
        kind = _LIST_KINDS.get(declared_type)
        return ListAttr(TypedList(kind, ())) if kind else to_attribute(())

    def _function(self, proto: Message) -> Attribute:
        attrs = {name: self.attribute(name, proto.attr[name]) for name in sorted(proto.attr)}
        return NamedAttr(Named(proto.name, Entries(attrs)))

    def _tensor(self, proto: Message) -> Attribute:
        type = tensor(_shape_of(proto.tensor_shape), dtype_of(proto.dtype))
        if type.size is None:
            raise FormatError(f"a constant cannot have the unknown dims of {type}")
        if type.dtype in (DType.VARIANT, DType.RESOURCE):  # Only TensorFlow knows their insides.
            return BufferAttr(proto.SerializeToString(deterministic=True))
        if type.dtype is DType.UNDEFINED:
            raise FormatError("a constant needs an element type")
        if content := proto.tensor_content:
            if type.dtype is DType.STRING:
                raise FormatError("strings must be given as string_val")
            if len(content) != type.byte_size:
                raise FormatError(f"{type} takes {type.byte_size} bytes, not {len(content)}")
            return DenseAttr.of(type, content)
        return DenseAttr.of(type, self._listed(proto, type, type.size) if type.size else b"")

    def _listed(self, proto: Message, type: TensorType, size: int) -> bytes:
        """The bytes of a tensor that lists its elements. The last one repeats to fill it."""
        lists = [value for field, value in proto.ListFields() if field.name.endswith("_val")]
        if len(lists) > 1:
            raise FormatError("a constant lists elements of several types")
        is_complex = type.dtype in (DType.COMPLEX64, DType.COMPLEX128)
        count = sum(map(len, lists)) // (2 if is_complex else 1)
        if count > size:
            raise FormatError(f"{type} has {size} elements, not {count}")
        strings: list[bytes] = proto.string_val[:] or [b""]
        width = (type.dtype.bits or 0) // 8 or len(strings[-1]) + _STRING_OVERHEAD
        if (size - count) * width > MAX_EXPANDED_TENSOR_BYTES:
            raise FormatError(f"{type} expands to over {MAX_EXPANDED_TENSOR_BYTES >> 30} GB")
        self.charge((size - count) * width)
        if type.dtype is DType.STRING:
            return encode_strings(strings + strings[-1:] * (size - len(strings)))
        try:
            return tf.make_ndarray(proto).tobytes()
        except (OverflowError, TypeError, ValueError):
            raise FormatError(f"its elements do not fit {type}") from None
