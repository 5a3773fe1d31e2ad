"""The kinds of GE attribute that have no builtin equivalent."""

from __future__ import annotations

import base64
import math
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute
from xdsl.irdl import irdl_attr_definition
from xdsl.utils.exceptions import VerifyException

from ..dtypes import DType
from ..syntax.text import TextAttribute, TextCache
from .literals import format_float, parse_optional_entries, parse_optional_text, parse_value, quote
from .ports import Entries, Port
from .types import TensorType, parse_dtype, parse_tensor_type

if TYPE_CHECKING:
    from xdsl.parser import AttrParser

MAX_LISTED_ELEMENTS = 16
"""Larger tensors print as hex."""

_MAX_HASHED_BYTES = 2**18
_SAMPLES, _SAMPLE_BYTES = 3, 2**13
"""Few and long, since each sample of a mapped file brings the pages around it into memory."""

LIST_KINDS = (
    *("untyped", "string", "int", "float", "bool", "bytes", "desc", "dense", "graph", "named"),
    *("dtype", "int_list", "float_list"),
)
"""The first eleven are GE's list types, in the order of their numbers."""

Number = int | float | bool

Buffer = bytes | memoryview
"""A view is a read-only one, of a file that is mapped into memory."""


def _parse_hex(parser: AttrParser) -> bytes:
    position = parser.pos
    text = parser.parse_str_literal()
    try:
        return bytes.fromhex(text.removeprefix("0x"))
    except ValueError:
        parser.raise_error('expected bytes as "0x..."', position)


def _format_hex(data: bytes) -> str:
    return f'"0x{data.hex().upper()}"'


class Descriptor(NamedTuple):
    """A tensor's type, with the attributes and bookkeeping that a port can have."""

    type: TensorType
    port: Port = Port()

    def format(self, texts: TextCache) -> str:
        return f"{self.type}{self.port.format_details(texts)}"

    @staticmethod
    def parse(parser: AttrParser) -> Descriptor:
        return Descriptor(parse_tensor_type(parser), Port("", None, *Port.parse_details(parser)))


@irdl_attr_definition
class DescriptorAttr(TextAttribute[Descriptor]):
    """A tensor descriptor: `#ge.desc<!ge.tensor<2xf32>>`."""

    name = "ge.desc"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Descriptor:
        with parser.in_angle_brackets():
            return Descriptor.parse(parser)

    def format_body(self, texts: TextCache) -> str:
        return self.data.format(texts)


class _Sampled:
    """Large data as a key. Its hash reads only a sample, and a comparison all."""

    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer
        starts = range(0, len(buffer), len(buffer) // _SAMPLES | 1)
        self._hash = hash(b"".join([buffer[start : start + _SAMPLE_BYTES] for start in starts]))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return type(other) is _Sampled and self.buffer == other.buffer


class Dense(NamedTuple):
    descriptor: Descriptor
    content: Buffer


@irdl_attr_definition
class DenseAttr(TextAttribute[Dense]):
    """A tensor: `#ge.dense<[1, 2] : !ge.tensor<2xi32>>`, or its little-endian bytes in hex.

    A tensor whose data was stripped from the file has no bytes.
    """

    name = "ge.dense"

    @staticmethod
    def of(type: TensorType, content: Buffer | Sequence[Number]) -> DenseAttr:
        """A tensor from its bytes, or from its elements in row-major order."""
        if not isinstance(content, bytes | memoryview):
            if type.dtype.struct_code is None:
                raise VerifyException(f"give {type.dtype.spelling} elements as bytes")
            if not content and type.size:
                raise VerifyException(f'{type} has {type.size} elements; stripped data is "0x"')
            try:
                content = struct.pack(f"<{len(content)}{type.dtype.struct_code}", *content)
            except (struct.error, OverflowError):
                raise VerifyException(f"an element does not fit {type.dtype.spelling}") from None
        return DenseAttr(Dense(Descriptor(type), cast(Buffer, content)))

    @property
    def type(self) -> TensorType:
        return self.data.descriptor.type

    def named(self, name: str) -> DenseAttr:
        """The same tensor, with this name in its descriptor. The name is not printed."""
        type, port = self.data.descriptor
        return DenseAttr(Dense(Descriptor(type, port._replace(name=name)), self.buffer))

    @property
    def content(self) -> bytes:
        """A copy, if the data still lies in its file."""
        return bytes(self.buffer)

    @property
    def buffer(self) -> Buffer:
        """The same bytes, and never a copy."""
        return self.data.content

    @property
    def content_key(self) -> object:
        """Equal for equal bytes, and quick to hash however many they are."""
        return self.content if len(self.buffer) <= _MAX_HASHED_BYTES else _Sampled(self.buffer)

    @property
    def is_stripped(self) -> bool:
        return not self.data.content and self.type.size != 0

    def elements(self) -> tuple[Number, ...] | None:
        """The elements in row-major order, if they are there and Python has their type."""
        code, size = self.type.dtype.struct_code, self.type.size
        if code is None or size is None or self.is_stripped:
            return None
        return struct.unpack(f"<{size}{code}", self.buffer)

    def verify(self) -> None:
        expected = self.type.byte_size
        if self.buffer and expected is not None and len(self.buffer) != expected:
            raise VerifyException(
                f"a constant of type {self.type} takes {expected} bytes, not {len(self.buffer)}"
            )

    def format_content(self) -> str:
        is_small = (self.type.size or 0) <= MAX_LISTED_ELEMENTS
        elements = self.elements() if is_small else None
        is_listed = (
            elements is not None
            and all(map(math.isfinite, elements))
            and DenseAttr.of(self.type, elements).content == self.content
        )
        if not is_listed:
            return _format_hex(self.content)
        code = f"<{self.type.dtype.struct_code}"
        texts = (
            format_float(item, code) if isinstance(item, float) else str(item).lower()
            for item in elements or ()
        )
        return f"[{', '.join(texts)}]"

    @staticmethod
    def parse_content(parser: AttrParser) -> bytes | list[Number]:
        elements = parser.parse_optional_comma_separated_list(
            parser.Delimiter.SQUARE, lambda: parser.parse_number(allow_boolean=True)
        )
        return _parse_hex(parser) if elements is None else elements

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Dense:
        with parser.in_angle_brackets():
            position = parser.pos
            content = cls.parse_content(parser)
            parser.parse_characters(":")
            descriptor = Descriptor.parse(parser)
        try:
            return Dense(descriptor, DenseAttr.of(descriptor.type, content).content)
        except VerifyException as error:
            parser.raise_error(str(error), position)

    def format_body(self, texts: TextCache) -> str:
        return f"{self.format_content()} : {self.data.descriptor.format(texts)}"


@irdl_attr_definition
class DTypeAttr(TextAttribute[DType]):
    """An element type: `#ge.dtype<f16>`."""

    name = "ge.dtype"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> DType:
        with parser.in_angle_brackets():
            return parse_dtype(parser)

    def format_body(self, texts: TextCache) -> str:
        return self.data.spelling


class _BlobAttr(TextAttribute[bytes]):
    """Bytes that nobody reads, such as device kernels. Base64 is a third shorter than hex."""

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> bytes:
        with parser.in_angle_brackets():
            position = parser.pos
            text = parser.parse_str_literal()
        try:
            return base64.b64decode(text, validate=True)
        except ValueError:
            parser.raise_error("expected bytes in base64", position)

    def format_body(self, texts: TextCache) -> str:
        return f'"{base64.b64encode(self.data).decode()}"'


@irdl_attr_definition
class BufferAttr(_BlobAttr):
    """Bytes that are not text: `#ge.bytes<"CgE=">`."""

    name = "ge.bytes"


@irdl_attr_definition
class WireAttr(_BlobAttr):
    """Protobuf kept as it came: `#ge.wire<"agA=">`.

    It carries graphs and expressions in attributes, and whatever a newer GE adds.
    """

    name = "ge.wire"


class Named(NamedTuple):
    name: str
    attrs: Entries


@irdl_attr_definition
class NamedAttr(TextAttribute[Named]):
    """A named group of attributes: `#ge.named<"aipp" {mode = 1}>`."""

    name = "ge.named"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Named:
        with parser.in_angle_brackets():
            name = parser.expect(lambda: parse_optional_text(parser), "expected a name")
            return Named(name, Entries(parse_optional_entries(parser)))

    def format_body(self, texts: TextCache) -> str:
        return f"{quote(self.data.name)} {{{texts.entries(self.data.attrs)}}}"


class TypedList(NamedTuple):
    kind: str
    items: tuple[Attribute, ...]


@irdl_attr_definition
class ListAttr(TextAttribute[TypedList]):
    """A list whose items do not tell its kind: `#ge.list<float []>`.

    One that GE wrote without a kind is `#ge.list<[1]>`.
    Every other list is a builtin array, and the empty array is a list of integers.
    """

    name = "ge.list"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> TypedList:
        with parser.in_angle_brackets():
            position = parser.pos
            kind = parser.parse_optional_identifier() or "untyped"
            if kind not in LIST_KINDS:
                parser.raise_error(f"expected one of {', '.join(LIST_KINDS)}", position)
            items = parser.parse_comma_separated_list(
                parser.Delimiter.SQUARE, lambda: parse_value(parser)
            )
        return TypedList(kind, tuple(items))

    def format_body(self, texts: TextCache) -> str:
        kind, items = self.data
        return f"{kind} [{', '.join(map(texts.value, items))}]".removeprefix("untyped ")


def list_items(attr: Attribute | None) -> Sequence[Attribute]:
    if isinstance(attr, ListAttr):
        return attr.data.items
    return cast("ArrayAttr[Attribute]", attr).data if isinstance(attr, ArrayAttr) else ()


_HEAD = struct.Struct("<qq")
"""In a string tensor, each element's head: where its text starts, counted from the first head, and
its length. The texts follow the heads, each with a NUL behind it."""


def encode_strings(texts: Sequence[bytes]) -> bytes:
    heads: list[bytes] = []
    start = len(texts) * _HEAD.size
    for text in texts:
        heads.append(_HEAD.pack(start, len(text)))
        start += len(text) + 1
    return b"".join([*heads, *(text + b"\0" for text in texts)])


def decode_strings(content: bytes, count: int) -> list[bytes]:
    heads_end = count * _HEAD.size
    if len(content) < heads_end:
        raise VerifyException(f"{len(content)} bytes are too few for {count} strings")
    texts: list[bytes] = []
    for start, length in _HEAD.iter_unpack(content[:heads_end]):
        if not heads_end <= start <= start + length <= len(content):
            raise VerifyException(f"string {len(texts)} lies outside its tensor's data")
        texts.append(content[start : start + length])
    return texts
