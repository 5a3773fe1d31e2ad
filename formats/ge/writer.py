"""Graphs to a binary ModelDef."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from ...dialects.definitions.traits import CANONICAL_OPS
from ...dialects.ir.attributes import Buffer, DenseAttr, list_items
from ...dialects.ir.graph import GraphOp, graphs_in
from ...dialects.ir.literals import TRUE, as_ints, as_text, to_attribute
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import meta_parts
from ...dialects.ir.types import ControlType
from ...dialects.ir.wiring import operands_of, type_of
from ..errors import FormatError
from . import conventions
from .completion import Description, completed, deciding_attributes
from .conventions import unmarked_nodes
from .decoding import Memo
from .encoding import Chunks, Encoder, as_field, field_header, varint
from .node_defs import refuse_stale_node_def
from .surroundings import PLACED_TYPES, Origins, distinct_names, lacks_origin, placed
from .templates import ORIGINALS, Originals

MAX_MODEL_BYTES = 2**31 - 1
"""Protobuf's limit."""

WeightStore = Callable[[Buffer], str]
"""Takes a constant's data, and gives the name of its file beside the model."""

_MODEL_GRAPH, _GRAPH_OP, _OP_NAME, _OP_INPUT, _OP_ATTR = 7, 6, 1, 5, 10
_OP_ID_TAG = varint(21 << 3)
_OP_HEADERS, _NAME_HEADERS, _INPUT_HEADERS = (
    Memo(partial(field_header, number)) for number in (_GRAPH_OP, _OP_NAME, _OP_INPUT)
)
_OWN_NOTES = (
    *(conventions.AS_READ, conventions.UNPLACED, conventions.INPUT_ORDER),
    *(conventions.PORTS_IN_DESCRIPTORS, "subgraph_name"),
)
_NOTHING: dict[str, Attribute] = {}


class ModelTooLarge(FormatError):
    pass


def write_model(module: ModuleOp, store: WeightStore | None = None) -> Chunks:
    """The first graph of the module is the model's root. A store gets all constants' data."""
    graphs = _graphs_to_write(module)
    op_types = {graph: {node: node.op_type for node in graph.nodes()} for graph in graphs}
    if not all(CANONICAL_OPS.isdisjoint(each.values()) for each in op_types.values()):
        from .expansion import with_bodies

        return write_model(with_bodies(module), store)
    names, meta = distinct_names(graphs), meta_parts(graphs[0].model)
    encoder = Encoder(declares_types=bool(meta.attrs) and graphs[0].is_compiled)
    fields = dict(meta.fields)
    order = as_ints(fields.pop(conventions.GRAPH_ORDER, None)) or ()
    if sorted(order) == list(range(len(graphs))) and order[:1] == (0,):
        graphs = [graphs[index] for index in sorted(range(len(graphs)), key=order.__getitem__)]
    chunks: Chunks = [encoder.message("ModelDef", fields, attr=encoder.entries(meta.attrs))]
    originals = None if store or graphs[0].is_compiled else ORIGINALS.get(module)
    writer = _Writer(encoder, names, store, originals or Originals({}, {}), unmarked_nodes(graphs))
    for graph in graphs:
        chunks += as_field(_MODEL_GRAPH, writer.graph(graph, op_types[graph]))
    if sum(map(len, chunks)) > MAX_MODEL_BYTES:
        raise ModelTooLarge(
            "the model exceeds protobuf's limit of 2 GB; write an .air or .mlir file"
        )
    return chunks


def _graphs_to_write(module: ModuleOp) -> list[GraphOp]:
    for op in module.ops:
        if not isinstance(op, GraphOp):
            raise FormatError(f"a GE file holds only graphs, and the module has a {op.name}")
    graphs = list(graphs_in(module))
    if not graphs:
        raise FormatError("the module holds no ge.graph")
    return graphs


class _Signature(NamedTuple):
    """What ops share if they differ only in names, edges and attributes that decide nothing."""

    type_field: bytes
    wire: bytes
    """The bookkeeping, the port names and the descriptors."""
    supplied: Mapping[str, Attribute]
    input_count: int


class _Writer:
    """Puts ops together from the encoded parts that they share. The caches' keys hold ids of
    objects that the module keeps alive."""

    def __init__(
        self,
        encoder: Encoder,
        names: Mapping[GraphOp, str],
        store: WeightStore | None,
        originals: Originals,
        unmarked: set[NodeOp],
    ) -> None:
        self._originals, self._unmarked = originals, unmarked
        encoder.learn_descriptors(originals.descriptors)
        self._encoder, self._names, self._store = encoder, names, store
        self._new_op = encoder.proto.OpDef
        self._origins = Origins()
        self._notes: dict[tuple[object, ...], bytes] = {}
        self._signatures: dict[tuple[object, ...], _Signature] = {}
        self._attributes: dict[tuple[str, int], tuple[bytes, Attribute]] = {}

    def graph(self, graph: GraphOp, op_types: Mapping[NodeOp, str]) -> Chunks:
        encoder, meta = self._encoder, meta_parts(graph.meta)
        attrs = encoder.entries({**meta.attrs, **graph.attributes})
        name, returned = self._names[graph], _edges(graph.returned)
        fields = {key: field for key, field in meta.fields.items() if key not in _OWN_NOTES}
        head = encoder.message("GraphDef", fields, name=name, output=returned, attr=attrs)
        to_place = [node for node, op_type in op_types.items() if op_type in PLACED_TYPES]
        in_place = {
            node: description
            for node, description in placed(graph, to_place).items()
            if not (conventions.has_note(node, conventions.UNPLACED) or node in self._unmarked)
        }
        chunks: Chunks = [head]
        for node, op_type in op_types.items():
            try:
                chunks += self._op(node, op_type, in_place.get(node))
            except FormatError as error:
                raise FormatError(f"{node.describe()}: {error}") from None
        return chunks

    def _op(self, node: NodeOp, op_type: str, in_place: Description | None) -> Chunks:
        if op_type == "FrameworkOp":
            refuse_stale_node_def(node, self._encoder)
        if in_place is None and (template := self._originals.template_of(node, op_type)):
            own, wire = self._own_fields(node, template.input_count), template.wire
            return [_OP_HEADERS[len(own) + len(wire)] + own, wire]
        type_field, signature, supplied, input_count = self._signature(node, op_type, in_place)
        # In the order of a template's fields, so that both ways give the same bytes.
        own = self._own_fields(node, input_count) + type_field
        attributes = {**node.attributes, **supplied} if supplied else node.attributes
        if self._store and op_type in ("Const", "Constant"):
            attributes = _with_value_stored(attributes, self._store)
        weights: Chunks = []
        for key, attr in sorted(attributes.items()) if attributes else ():
            entry = self._attributes.get((key, id(attr)))
            if entry is None:
                chunks = as_field(_OP_ATTR, self._encoder.entry(key, attr))
                if type(attr) is DenseAttr and attr.buffer:
                    weights += chunks
                    continue
                entry = self._attributes[key, id(attr)] = b"".join(chunks), attr
            own += entry[0]
        if weights:
            return as_field(_GRAPH_OP, [own, *weights, signature])
        return [_OP_HEADERS[len(own) + len(signature)] + own, signature]

    def _own_fields(self, node: NodeOp, input_count: int) -> bytes:
        """The fields that name the node and its neighbours. Protobuf takes twice as long."""
        properties: dict[str, Any] = node.properties
        edges, connected = _edges(operands_of(node)), properties["node_ports"].connected
        meta, number = properties.get("node_meta"), properties.get("node_id")
        noted: Mapping[str, Attribute] = _NOTHING if meta is None else meta.data.fields
        if conventions.INPUT_ORDER in noted or len(connected) < input_count:
            order = as_text(noted.get(conventions.INPUT_ORDER))
            edges = _with_slots(connected, input_count, edges, order)
        name = properties["node_name"].data.encode()
        fields = [_NAME_HEADERS[len(name)], name] if name else []
        for edge in edges:
            fields += _INPUT_HEADERS[len(edge)], edge
        if number is not None and (number := number.value.data):
            fields += _OP_ID_TAG, varint(number)
        if node.regions or "subgraph_name" in noted:
            slots = self._subgraph_slots(node, noted.get("subgraph_name"))
            fields.append(self._new_op(subgraph_name=slots).SerializeToString())
        return b"".join(fields)

    def _subgraph_slots(self, node: NodeOp, as_read: Attribute | None) -> list[str]:
        """The names of its subgraphs, with the file's gaps and repeats while those fit."""
        names = [self._names[graph] for graph in node.subgraphs]
        slots = [as_text(slot) or "" for slot in list_items(as_read)]
        renamed = dict(zip([graph.graph_name for graph in node.subgraphs], names, strict=True))
        is_current = [renamed.get(name) for name in dict.fromkeys(slots) if name] == names
        return [slot and renamed[slot] for slot in slots] if is_current else names

    def _signature(self, node: NodeOp, op_type: str, in_place: Description | None) -> _Signature:
        """The node is completed here, unless a file gave it as it is."""
        attributes, properties = node.attributes, node.properties
        meta: Any = properties.get("node_meta")
        is_as_read = meta is not None and (
            conventions.AS_READ in meta.data.fields or node in self._unmarked
        )
        ports: Any = properties["node_ports"]
        parts: list[Any] = [*map(type_of, operands_of(node))][: len(ports.connected)]
        parts += meta, ports, *map(type_of, node.results)
        if attributes and not is_as_read:
            parts += map(attributes.get, deciding_attributes(op_type))
        key = op_type, *map(id, parts)
        if in_place is None and (signature := self._signatures.get(key)) is not None:
            return signature
        description, is_shared = in_place or Description.of(node), in_place is None
        if not is_as_read:
            if any(map(lacks_origin, (*description.inputs, *description.outputs))):
                description, is_shared = self._origins.supplied(node, description), False
            description = completed(description)
        supplied = {k: v for k, v in description.attributes.items() if attributes.get(k) is not v}
        type_field = self._new_op(type=op_type).SerializeToString()
        wire = self._encoded(node, description)
        signature = _Signature(type_field, wire, supplied, len(description.inputs))
        if is_shared:
            self._signatures[key] = signature
        return signature

    def _encoded(self, node: NodeOp, description: Description) -> bytes:
        _, _, inputs, outputs = description
        encoder, meta = self._encoder, node.properties.get("node_meta")
        names = tuple([port.name for _, port in inputs]), tuple([port.name for _, port in outputs])
        if meta and conventions.PORTS_IN_DESCRIPTORS in meta_parts(node.meta).fields:
            is_named = all(p.name == conventions.descriptor_name(p) for _, p in (*inputs, *outputs))
            names = (("",) * len(inputs), ("",) * len(outputs)) if is_named else names
        if (notes := self._notes.get((id(meta), names))) is None:
            notes = self._notes[id(meta), names] = self._encoded_notes(node, names)
        descriptors = self._new_op(
            input_desc=[encoder.descriptor(*each) for each in inputs],
            output_desc=[encoder.descriptor(*each) for each in outputs],
        )
        return notes + descriptors.SerializeToString()

    def _encoded_notes(self, node: NodeOp, names: tuple[tuple[str, ...], ...]) -> bytes:
        """The bookkeeping, with the lists that name the ports."""
        meta = meta_parts(node.meta)
        fields, attrs = dict(meta.fields), dict(meta.attrs)
        untyped = fields.pop(conventions.UNTYPED_PORTS, None) is not None
        for side, side_names in zip(("input", "output"), names, strict=True):
            if conventions.port_names(attrs, side, len(side_names)) != list(side_names):
                stale = conventions.port_list_keys(side)
                attrs = {key: attr for key, attr in attrs.items() if key not in stale}
                attrs |= conventions.port_lists(side, side_names, untyped)
        for own in _OWN_NOTES:
            fields.pop(own, None)
        fields.setdefault("has_out_attr", TRUE)
        entries = self._encoder.entries(attrs)
        return self._encoder.message("OpDef", fields, attr=entries)


def _with_value_stored(
    attributes: Mapping[str, Attribute], store: WeightStore
) -> Mapping[str, Attribute]:
    value = attributes.get("value")
    if type(value) is not DenseAttr or not value.buffer:
        return attributes
    return {
        **attributes,
        "value": DenseAttr(value.data._replace(content=b"")),
        "location": to_attribute(store(value.buffer)),
        "length": to_attribute(len(value.buffer)),
    }


def _edges(values: Iterable[Any]) -> list[bytes]:
    edges: list[bytes] = []
    for value in values:
        port = -1 if type(type_of(value)) is ControlType else value.index
        edges.append(f"{value.op.properties['node_name'].data}:{port}".encode())
    return edges


def _with_slots(
    connected: Sequence[int], count: int, edges: list[bytes], order: str | None
) -> list[bytes]:
    """The `input` list with its unconnected slots, in the file's own order while that fits."""
    by_port = dict(zip(connected, edges, strict=False))
    controls = edges[len(connected) :]
    if (
        order is None
        or order.count("c") != len(controls)
        or len(order) - len(controls) <= max(connected, default=-1)
    ):
        order = "d" * count + "c" * len(controls)
    slots = (by_port.get(port, b"") for port in range(len(order)))
    tokens = iter(controls)
    return [next(tokens if kind == "c" else slots) for kind in order]
