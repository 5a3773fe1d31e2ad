"""Compiled models (.om): their graphs and weights. Tasks and device kernels are not read."""

from collections.abc import Iterable
from dataclasses import dataclass

from google.protobuf.message import DecodeError
from xdsl.dialects.builtin import ModuleOp
from xdsl.rewriter import Rewriter

from ....dialects.ir.file_constants import file_constants_in
from ....dialects.ir.graph import ALREADY_ADDED, GraphOp, graphs_in, root_graphs
from ....dialects.ir.literals import as_text, new_string, quote
from ....dialects.support.names import UniqueNames
from ...errors import FormatError
from ...source import Source
from ..reader import read_model
from ..schema import Message, messages
from ..weights import fill_from_partition
from .container import MAGIC, Partition, split_models

_MODEL_DEF, _WEIGHTS, _FLOW_SUBMODEL, _BUNDLED_MODEL = 0, 1, 7, 24
_MAX_NESTED_FILES = 8
MAX_UNCODED_BYTES = 2**29
_WEIGHT_OFFSET = "graphop_weight_offset"
_TABLE_KEYS = ("attr_name_enum", "attr_value_enum", "attrs_use_string_value")


def read_om(source: Source) -> ModuleOp:
    graphs = _read_file(memoryview(source.read_bytes()), depth=0)
    module = ModuleOp(graphs)
    names = UniqueNames()
    for graph in graphs_in(module):  # Files inside a file may use the same names.
        graph.name_attr = new_string(names.take(graph.graph_name))
    for node in file_constants_in(module):
        if location := as_text(node.attributes.get("location")):
            # Whatever folder the compiler had, GE's loader looks in this one beside the model.
            node.attributes["location"] = new_string(f"weight/{location.rpartition('/')[2]}")
    return module


def _read_file(file: memoryview, depth: int) -> list[GraphOp]:
    if depth > _MAX_NESTED_FILES:
        raise FormatError(f"models nest more than {_MAX_NESTED_FILES} deep")
    models = split_models(file)
    try:
        inner = [g for model in models for part in model for g in _inner_graphs(part, depth)]
        own = [model for model in models if _find(model, _MODEL_DEF) is not None]
        graphs = _read_models(own, inner) if own else inner
    except DecodeError:
        raise FormatError(
            "its model is not GE's protobuf: it is damaged, or made for another runtime"
        ) from None
    if not graphs:
        raise FormatError("it has no partition with a graph")
    return graphs


def _find(model: list[Partition], type: int) -> memoryview | None:
    return next((partition.data for partition in model if partition.type == type), None)


def _inner_graphs(partition: Partition, depth: int) -> list[GraphOp]:
    """Flow models and bundles hold whole .om files. A user's function is only a graph."""
    type, data = partition
    if type == _FLOW_SUBMODEL:
        submodel = messages(shallow=True).SubmodelDef.FromString(data)
        data = memoryview(submodel.om_data)
        if submodel.graph.op and not _is_om(data):
            return _detached(read_model(submodel.graph.SerializeToString()))
    is_file = type in (_FLOW_SUBMODEL, _BUNDLED_MODEL) and _is_om(data)
    return _read_file(data, depth + 1) if is_file else []


def _is_om(data: memoryview) -> bool:
    return bytes(data[: len(MAGIC)]) == MAGIC


def _detached(module: ModuleOp) -> list[GraphOp]:
    graphs = root_graphs(module)
    for graph in graphs:
        graph.detach()
    return graphs


def _read_models(models: list[list[Partition]], inner: list[GraphOp]) -> list[GraphOp]:
    """The root's graphs, then those inner ones that are not its subgraphs.

    A later model is the compiled form of the graphs with its names.
    """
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
                _decode_names(graph, tables)
            if (partition := _find(model, _WEIGHTS)) is not None:
                weights[graph.name] = partition
            if definition is not root:
                position = positions.setdefault(graph.name, len(root.graph))
                target = root.graph[position] if position < len(root.graph) else root.graph.add()
                target.CopyFrom(graph)
    _lift_graph_ops(root, weights)
    called = _reserve_subgraphs(root, inner)
    if root.graph:  # atc would compile a fused node as the one op whose type it has.
        root.graph[0].attr[ALREADY_ADDED].b = True
    module = read_model(root.SerializeToString(deterministic=True))
    for graph in list(graphs_in(module)):
        if (body := called.get(graph.graph_name)) is not None:
            body.model = None
            Rewriter.replace_op(graph, body)
        elif graph.graph_name in weights:
            fill_from_partition(graph, weights[graph.graph_name])
    return _detached(module) + [graph for graph in inner if graph.parent is None]


def _reserve_subgraphs(root: Message, inner: list[GraphOp]) -> dict[str, GraphOp]:
    """Add an empty graph for each subgraph that only an inner file has. Gives those files' own."""
    missing = {name for graph in root.graph for op in graph.op for name in op.subgraph_name}
    missing -= {graph.name for graph in root.graph}
    called = {graph.graph_name: graph for graph in reversed(inner) if graph.graph_name in missing}
    for name in reversed(called):
        root.graph.add(name=name)
    return called


def _lift_graph_ops(root: Message, weights: dict[str, memoryview]) -> None:
    """A phone's model has its network in an attribute of a GraphOp. Make it a subgraph."""
    names = UniqueNames(graph.name for graph in root.graph)
    pending = list(root.graph)
    while pending:
        graph = pending.pop()
        for op in graph.op:
            if op.type != "GraphOp" or "subgraph" not in op.attr or not op.attr["subgraph"].g.op:
                continue
            body = root.graph.add()
            body.CopyFrom(op.attr["subgraph"].g)
            del op.attr["subgraph"]
            body.name = names.take(body.name or op.name)
            op.subgraph_name.append(body.name)
            _number_inputs(body)
            pending.append(body)
            if graph.name in weights:
                offset = op.attr[_WEIGHT_OFFSET].i if _WEIGHT_OFFSET in op.attr else 0
                if offset < 0:
                    raise FormatError(f"node {quote(op.name)}: its {_WEIGHT_OFFSET} is negative")
                weights[body.name] = weights[graph.name][offset:]


def _number_inputs(graph: Message) -> None:
    """Such a graph only lists its inputs, where other subgraphs give each an index."""
    indices = {edge.rpartition(":")[0]: index for index, edge in enumerate(graph.input)}
    for op in graph.op:
        if op.name in indices and "index" not in op.attr:
            op.attr["index"].i = indices[op.name]


@dataclass
class _Tables:
    """The dictionary with which newer compilers shorten attributes."""

    names: dict[int, bytes]
    strings: dict[int, bytes]
    has_string_value: list[bool]
    decoded_bytes: int = 0

    def look_up(self, table: dict[int, bytes], index: int) -> bytes:
        """Counts what it hands out: many codes for one long string would fill the memory."""
        self.decoded_bytes += len(table[index])
        if self.decoded_bytes > MAX_UNCODED_BYTES:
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


def _decode_names(graph: Message, tables: _Tables) -> None:
    for op in graph.op:
        try:
            for owner in (op, *op.input_desc, *op.output_desc):
                _decode_attrs(owner.attr, tables)
        except (LookupError, UnicodeDecodeError):
            where = f"graph {quote(graph.name)}, node {quote(op.name)}"
            raise FormatError(f"{where}: an attribute is not in the model's dictionary") from None


def _decode_attrs(attrs: Message, tables: _Tables) -> None:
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
