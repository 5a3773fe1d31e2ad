"""A model as the chunks of its file. Weights are chunks of their own, and so are never copied."""

import os
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from ....dialects.dtypes import DType
from ....dialects.frameworks.onnx_conventions import ONNX_BY_DTYPE
from ....dialects.frameworks.onnx_package import GraphProto, ModelProto, TensorProto
from ....dialects.frameworks.onnx_protos import to_tensor_proto
from ....dialects.ir.attributes import Buffer, DenseAttr
from ...errors import FormatError
from ...files import write_bytes
from ...ge.encoding import Chunks, as_field
from ...source import STANDARD_STREAM, StrPath

MAX_MODEL_BYTES = 2**31 - 2**20
"""Protobuf reads no message of 2 GB."""
_LEAST_EXTERNAL_BYTES = 1024
"""Smaller tensors stay in the model, where shape inference can read them."""
_ALIGNMENT = 4096
"""So that a runtime can map each tensor into memory."""


def chunks_of(
    model: ModelProto, graph: GraphProto, initializers: Mapping[str, DenseAttr], path: StrPath
) -> list[Buffer]:
    """If the weights do not fit, they are written to a file beside `path` right away."""
    structure = graph.SerializeToString()

    def with_tensors(tensors: Sequence[list[Buffer]]) -> list[Buffer]:
        parts = [part for each in tensors for part in _field(GraphProto, "initializer", each)]
        return [model.SerializeToString(), *_field(ModelProto, "graph", [structure, *parts])]

    inline = {name: _inline(name, dense) for name, dense in initializers.items()}
    chunks = with_tensors(list(inline.values()))
    if sum(map(len, chunks)) <= MAX_MODEL_BYTES:
        return chunks
    if path == STANDARD_STREAM or (os.path.exists(path) and not os.path.isfile(path)):
        raise FormatError("a model above 2 GB keeps its weights beside it, so it needs a file")
    data: list[Buffer] = []
    offsets, size = dict[str, int](), 0
    for name, dense in initializers.items():
        if len(dense.buffer) >= _LEAST_EXTERNAL_BYTES and dense.type.dtype is not DType.STRING:
            offsets[name] = size + -size % _ALIGNMENT
            data += [bytes(offsets[name] - size), dense.buffer]
            size = offsets[name] + len(dense.buffer)
    data_path = _path_for(data, Path(path))
    for name, offset in offsets.items():
        inline[name] = [_external(name, initializers[name], data_path.name, offset)]
    chunks = with_tensors(list(inline.values()))
    if sum(map(len, chunks)) > MAX_MODEL_BYTES:
        raise FormatError("the model is above 2 GB even without its weights")
    if not data_path.exists():
        write_bytes(data_path, data)
    return chunks


def _field(
    message: type[ModelProto | GraphProto | TensorProto], name: str, parts: list[Buffer]
) -> Chunks:
    """The parts behind the tag and the length that make them a field of a message."""
    return as_field(message.DESCRIPTOR.fields_by_name[name].number, parts)


def _without_data(name: str, dense: DenseAttr) -> TensorProto:
    return TensorProto(name=name, data_type=ONNX_BY_DTYPE[dense.type.dtype], dims=dense.type.shape)


def _inline(name: str, dense: DenseAttr) -> list[Buffer]:
    if dense.type.dtype is DType.STRING:
        proto = to_tensor_proto(dense)
        proto.name = name
        return [proto.SerializeToString()]
    header = _without_data(name, dense).SerializeToString()
    return [header, *_field(TensorProto, "raw_data", [dense.buffer])]


def _external(name: str, dense: DenseAttr, location: str, offset: int) -> bytes:
    proto = _without_data(name, dense)
    proto.data_location = TensorProto.EXTERNAL
    for key, value in {
        "location": location,
        "offset": offset,
        "length": len(dense.buffer),
    }.items():
        proto.external_data.add(key=key, value=str(value))
    return proto.SerializeToString()


def _path_for(data: Sequence[Buffer], model: Path) -> Path:
    """A name that is free, or that has this very data. Other data may be another model's."""
    names = (f"{model.name}{f'.{number}' if number else ''}.data" for number in count())
    paths = map(model.with_name, names)
    return next(path for path in paths if not os.path.lexists(path) or _has_content(path, data))


def _has_content(path: Path, data: Sequence[Buffer]) -> bool:
    if path.is_symlink() or not path.is_file() or path.stat().st_size != sum(map(len, data)):
        return False
    with path.open("rb") as file:
        return all(file.read(len(chunk)) == bytes(chunk) for chunk in data)
