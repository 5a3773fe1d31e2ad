"""Parse a model's file, and take its large initializers straight from the file.

Protobuf would hold each of them three times: in the file's bytes, in the message, and in the bytes
that it hands out. So it gets the file in pieces, without that data.
"""

import os
from collections.abc import Iterator
from typing import BinaryIO

from google.protobuf.message import DecodeError, Message

from ...dialects.frameworks.onnx_package import ModelProto
from ..errors import FormatError
from ..source import Source, is_stream

RawData = dict[str, bytes]
"""The `raw_data` that was left out of the root graph's initializers, by their names."""

_LEAST_TAKEN_BYTES = 2**16
_SIZES_READ_IN_PIECES = range(2**20, 2**31)
"""A smaller file is parsed sooner as a whole, and protobuf refuses a larger one."""

_INTEGER, _SIZED = 0, 2
"""Of protobuf's wire types, those that models, graphs and raw tensors have."""


def parse_model(source: Source) -> tuple[ModelProto, RawData]:
    model, raw_data = ModelProto(), RawData()
    size = 0 if is_stream(source.path) else os.path.getsize(source.path)
    try:
        if size not in _SIZES_READ_IN_PIECES:
            model.MergeFromString(source.read_bytes())
        else:
            with open(source.path, "rb") as file:
                for graph_end in _merge_all_but("graph", model, file, size):
                    _merge_graph(model, raw_data, file, graph_end)
    except DecodeError:
        raise FormatError(
            "not an ONNX model: it is cut short, of another format, or nests too deeply"
        ) from None
    if not model.HasField("graph"):
        raise FormatError("not an ONNX model: it has no graph")
    return model, raw_data


def _merge_graph(model: ModelProto, raw_data: RawData, file: BinaryIO, end: int) -> None:
    for tensor_end in _merge_all_but("initializer", model.graph, file, end):
        tensor, data = model.graph.initializer.add(), None
        for data_end in _merge_all_but("raw_data", tensor, file, tensor_end):
            data = file.read(data_end - file.tell())
            tensor.ClearField("raw_data")  # Of a field that is given twice, the last counts.
        if data is not None and not tensor.HasField("raw_data"):
            raw_data[tensor.name] = data


def _merge_all_but(field: str, message: Message, file: BinaryIO, end: int) -> Iterator[int]:
    """Read a message up to `end`. Stop at each large value of one field, and yield where it ends.

    The caller must read that value. What cannot be skipped is left to protobuf, errors included.
    """
    wanted = message.DESCRIPTOR.fields_by_name[field].number << 3 | _SIZED
    merged = start = file.tell()
    while start < end:
        tag = _read_integer(file)
        if tag & 7 not in (_INTEGER, _SIZED):
            break
        length, content = _read_integer(file), file.tell()
        if (stop := content + length if tag & 7 == _SIZED else content) > end:
            break
        if tag == wanted and length >= _LEAST_TAKEN_BYTES:
            file.seek(merged)
            message.MergeFromString(file.read(start - merged))
            file.seek(content)
            yield (merged := stop)
        start = file.seek(stop)
    file.seek(merged)
    message.MergeFromString(file.read(end - merged))


def _read_integer(file: BinaryIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        if not (byte := file.read(1)):
            break
        number |= (byte[0] & 127) << shift
        if byte[0] < 128:
            return number
    raise DecodeError


def text(name: str | bytes) -> str:
    """A string field. Protobuf gives bytes for one that is not UTF-8."""
    if isinstance(name, bytes):
        raise FormatError(f"the name {name[:60]!r} is not UTF-8 text")
    return name
