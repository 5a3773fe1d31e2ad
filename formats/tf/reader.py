"""TensorFlow's three kinds of graph file."""

import re
from collections.abc import Generator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, message_factory, text_format
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError
from xdsl.dialects.builtin import ModuleOp

from ...dialects.support.extras import needing_extra
from ..errors import FormatError, TextError, refuse_onnx_dump
from ..source import Source

_TORCHAIR_PORT = re.compile(r'key: "\[[io]\]')
_TEXT_LOCATION = re.compile(r"^\d+(:\d+)? : ('.*': )?")


def read_graph_def(source: Source) -> ModuleOp:
    """A binary GraphDef."""
    with _decoding("GraphDef"):
        # A frozen model is in memory twice while it is split, so TensorFlow is imported later.
        shallow = _shallow_graph_def().FromString(source.read_bytes())
        wires: list[bytes] = shallow.node[::-1]
        shallow.ClearField("node")
        rest = shallow.SerializeToString()
        del shallow
        if not wires:
            raise FormatError("not a GraphDef: it holds no node (a SavedModel cannot be read)")
        v1 = _import_late("api").v1
        nodes = (v1.NodeDef.FromString(wires.pop()) for _ in range(len(wires)))
        return _import_late("graph").build_module(
            _graph_name(source), nodes, v1.GraphDef.FromString(rest)
        )


def read_graph_def_text(source: Source) -> ModuleOp:
    """A GraphDef in protobuf's text format."""
    text = source.read_text()
    refuse_onnx_dump(text)
    if _TORCHAIR_PORT.search(text):
        raise FormatError("TorchAir's .pbtxt is only a picture of the graph; open its .txt dump")
    graph = _import_late("api").v1.GraphDef()
    try:
        text_format.Parse(text, graph)
    except text_format.ParseError as error:
        cause = f"not a valid GraphDef: {_TEXT_LOCATION.sub('', str(error))[:200]}"
        raise TextError(error.GetLine() or 1, error.GetColumn() or 1, cause) from None
    with _decoding("GraphDef"):
        return _import_late("graph").build_module(_graph_name(source), graph.node, graph)


def read_meta_graph(source: Source) -> ModuleOp:
    """A binary MetaGraphDef, which brings the definitions of its ops."""
    with _decoding("MetaGraphDef"):
        meta = _import_late("api").v1.MetaGraphDef.FromString(source.read_bytes())
        graph, op_list = meta.graph_def, meta.meta_info_def.stripped_op_list.op
        return _import_late("graph").build_module(_graph_name(source), graph.node, graph, op_list)


def _import_late(name: str) -> Any:
    """A module of this package that imports TensorFlow, which takes seconds and 500 MB."""
    with needing_extra("tf", "reading this format"):
        return import_module(f".{name}", __package__)


def _graph_name(source: Source) -> str:
    return Path(source.name).stem.encode(errors="replace").decode()


@contextmanager
def _decoding(message: str) -> Generator[None]:
    try:
        yield
    except DecodeError:
        raise FormatError(f"not a {message}, or a truncated or damaged one") from None


@cache
def _shallow_graph_def() -> Any:
    """A GraphDef whose nodes stay bytes, so that each can be freed once it is read."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="shallow_graph.proto")
    file.message_type.add(name="GraphDef").field.add(
        name="node", number=1, type=field.TYPE_BYTES, label=field.LABEL_REPEATED
    )
    return message_factory.GetMessages([file], DescriptorPool())["GraphDef"]
