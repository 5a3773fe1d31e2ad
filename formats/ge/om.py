"""Compiled models (.om): their graphs and weights. Tasks and kernels are not read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from google.protobuf.message import DecodeError
from xdsl.dialects.builtin import ModuleOp

from ...dialects.graph import GraphOp, graphs_in, root_graphs
from ...dialects.literals import new_string, quote
from ...dialects.names import UniqueNames
from ..errors import FormatError
from ..source import Source
from .om_container import MAGIC, Partition, split_models
from .reader import read_model
from .schema import Message, messages
from .weights import fill_from_partition

_MODEL_DEF, _WEIGHTS, _FLOW_SUBMODEL, _BUNDLED_MODEL = 0, 1, 7, 24
_MAX_NESTED_FILES = 8
MAX_UNCODED_BYTES = 2**29
_TABLE_KEYS = ("attr_name_enum", "attr_value_enum", "attrs_use_string_value")


def read_om(source: Source) -> ModuleOp:
    graphs = _read_file(memoryview(source.read_bytes()), depth=0)
    module = ModuleOp(graphs)
    names = UniqueNames()
    for graph in list(graphs_in(module))[1:]:  # Files inside a file may use the same names.
        graph.name_attr = new_string(names.take(graph.graph_name))
    return module


def _read_file(file: memoryview, depth: int) -> list[GraphOp]:
    if depth > _MAX_NESTED_FILES:
        raise FormatError(f"models nest more than {_MAX_NESTED_FILES} deep")
    models = split_models(file)
    try:
        graphs = _read_models([model for model in models if _find(model, _MODEL_DEF) is not None])
        for inner in _inner_files([partition for model in models for partition in model]):
            graphs += _read_file(inner, depth + 1)
    except DecodeError:
        raise FormatError(
            "its model is not GE's protobuf: it is damaged, or made for another runtime"
        ) from None
    if not graphs:
        raise FormatError("it has no partition with a graph")
    return graphs


def _find(model: list[Partition], type: int) -> memoryview | None:
    return next((partition.data for partition in model if partition.type == type), None)


def _inner_files(partitions: list[Partition]) -> Iterator[memoryview]:
    """The whole .om files that flow models and bundles hold."""
    for type, data in partitions:
        if type == _FLOW_SUBMODEL:
            data = memoryview(messages(shallow=True).SubmodelDef.FromString(data).om_data)
        if type in (_FLOW_SUBMODEL, _BUNDLED_MODEL) and bytes(data[: len(MAGIC)]) == MAGIC:
            yield data


def _read_models(models: list[list[Partition]]) -> list[GraphOp]:
    """The root's graphs. A later model is the compiled form of the graphs with its names."""
    if not models:
        return []
    parse = messages(shallow=False).ModelDef.FromString
    definitions = [parse(_find(model, _MODEL_DEF)) for model in models]
    root = definitions[0]
    root_tables = _take_tables(root)
    positions = {graph.name: position for position, graph in enumerate(root.graph)}
    weights: dict[str, memoryview] = {}
    for model, definition in zip(models, definitions, strict=True):
        own_tables = _take_tables(definition)
        for graph in definition.graph:
            for tables in filter(None, (own_tables, root_tables)):
                _uncode(graph, tables)
            if (partition := _find(model, _WEIGHTS)) is not None:
                weights[graph.name] = partition
            if definition is not root:
                position = positions.setdefault(graph.name, len(root.graph))
                target = root.graph[position] if position < len(root.graph) else root.graph.add()
                target.CopyFrom(graph)
    module = read_model(root.SerializeToString())
    for graph in graphs_in(module):
        if graph.graph_name in weights:
            fill_from_partition(graph, weights[graph.graph_name])
    graphs = root_graphs(module)
    for graph in graphs:
        graph.detach()
    return graphs


@dataclass
class _Tables:
    """The dictionary with which newer compilers shorten attributes."""

    names: dict[int, bytes]
    strings: dict[int, bytes]
    has_string_value: list[bool]
    uncoded_bytes: int = 0

    def look_up(self, table: dict[int, bytes], index: int) -> bytes:
        """Counts what it hands out: many codes for one long string would fill the memory."""
        self.uncoded_bytes += len(table[index])
        if self.uncoded_bytes > MAX_UNCODED_BYTES:
            raise FormatError(f"its coded attributes exceed {MAX_UNCODED_BYTES >> 20} MB")
        return table[index]


def _numbered(items: Iterable[bytes]) -> dict[int, bytes]:
    """Unlike a list, this refuses a negative index."""
    return dict(enumerate(items))


def _take_tables(model: Message) -> _Tables | None:
    if "om_compress_version" not in model.attr:
        return None
    names, strings, flags = (model.attr[key].list for key in _TABLE_KEYS)
    tables = _Tables(_numbered(names.s), _numbered(strings.s), list(flags.b))
    for key in ("om_compress_version", *_TABLE_KEYS):
        del model.attr[key]
    return tables


def _uncode(graph: Message, tables: _Tables) -> None:
    for op in graph.op:
        try:
            for owner in (op, *op.input_desc, *op.output_desc):
                _uncode_attrs(owner.attr, tables)
        except (LookupError, UnicodeDecodeError):
            where = f"graph {quote(graph.name)}, node {quote(op.name)}"
            raise FormatError(f"{where}: an attribute is not in the model's dictionary") from None


def _uncode_attrs(attrs: Message, tables: _Tables) -> None:
    # A name may be another model's code, so take all coded ones out before any goes back in.
    coded = {key: attrs[key].SerializeToString() for key in attrs if key.startswith("\0")}
    for key in coded:
        del attrs[key]
    for key, wire in coded.items():
        digits = enumerate(key.encode()[1:9])
        index = sum((byte - 1) * 127**place for place, byte in digits)
        value = attrs[tables.look_up(tables.names, index).decode()]
        value.ParseFromString(wire)
        if not tables.has_string_value[index]:
            continue
        if value.HasField("list"):
            value.list.s.extend([tables.look_up(tables.strings, n) for n in value.list.i])
            value.list.ClearField("i")
            value.list.val_type = "VT_LIST_STRING"
        else:
            value.s = tables.look_up(tables.strings, value.i)
