"""A binary ModelDef to graphs, losing nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.message import DecodeError
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Block, OpResult, Region
from xdsl.utils.exceptions import VerifyException

from ...dialects import wiring
from ...dialects.attributes import ListAttr
from ...dialects.graph import MAX_NESTING, GraphOp, ReturnOp
from ...dialects.literals import TRUE, new_int, new_string, quote, to_attribute
from ...dialects.node import NodeOp
from ...dialects.ops import DECLARED_OPS, GenericOp, make_misfits_generic
from ...dialects.ports import NO_ENTRIES, Meta, MetaAttr, Port, PortsAttr
from ...dialects.topology import topological_order
from ...dialects.types import CONTROL, TensorType
from ..errors import FormatError
from . import conventions
from .decoding import MAX_CACHED_BYTES, Decoder, Memo
from .schema import Message

_VARYING_FIELDS = ("name", "input", "id", "subgraph_name")
_SPLIT_FIELDS = ("type", "attr", "input_desc", "output_desc")
_HEAVY_OP_BYTES = 2**20


@dataclass(slots=True)
class _Template:
    """What ops share if they differ only in name, id, edges and subgraphs."""

    op_class: type[NodeOp]
    properties: dict[str, Attribute]
    attributes: dict[str, Attribute]
    input_types: list[TensorType]
    result_types: tuple[Attribute, ...]
    ports: PortsAttr
    """The ports of a node whose inputs are all set, with the types that it expects."""
    other_ports: dict[tuple[int, ...], PortsAttr] = field(default_factory=lambda: {})


@dataclass
class _Draft:
    """A graph of the file, out of protobuf's memory."""

    position: int
    name: str
    ops: list[bytes]
    outputs: list[str]
    meta: MetaAttr | None


def read_model(data: bytes) -> ModuleOp:
    """Read a ModelDef or a bare GraphDef. The module is verified."""
    try:
        # Each step copies the weights, so each lets go of the copy before it.
        decoder = Decoder()
        model = decoder.proto.ModelOrGraph.FromString(data)
        del data
        reader = _Reader(decoder)
        reader.split(model)
        del model
        return ModuleOp(reader.build())
    except DecodeError:
        raise FormatError("not a GE model, or a truncated or damaged one") from None
    except VerifyException as error:
        raise FormatError(str(error)) from None


class _Reader:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._drafts: list[_Draft] = []
        self._unclaimed: dict[str, _Draft] = {}
        self._order: list[int] = []
        self._model_fields: dict[str, Attribute] = {}
        self._model_attrs: dict[str, Attribute] = {}
        self._templates: dict[bytes | None, _Template] = {}
        self._heads = Memo(self._head)

    def split(self, model: Message) -> None:
        decoder = self._decoder
        if model.op and not model.graph:
            self._drafts = [self._draft(0, model)]
            return
        if not model.graph:
            raise FormatError("not a GE model: it holds no graph")
        self._drafts = [self._draft(index, graph) for index, graph in enumerate(model.graph)]
        self._model_attrs = decoder.attributes(model.attr)
        model.ClearField("graph")
        model.ClearField("attr")
        self._model_fields = decoder.fields(model)

    def _draft(self, position: int, graph: Message) -> _Draft:
        name, ops, outputs = graph.name, list(graph.op), list(graph.output)
        attrs = self._decoder.attributes(graph.attr)
        for taken in ("name", "op", "output", "attr"):
            graph.ClearField(taken)
        return _Draft(position, name, ops, outputs, MetaAttr.of(self._decoder.fields(graph), attrs))

    def build(self) -> list[GraphOp]:
        """The root, then the graphs that no node names."""
        root, *others = self._drafts
        for draft in others:
            if self._unclaimed.setdefault(draft.name, draft) is not draft:
                raise FormatError(f"two subgraphs are named {quote(draft.name)}")
        graphs = [self._graph(root, ())]
        parse_op = self._decoder.proto.OpDef.FromString
        rest = list(self._unclaimed.values())
        named = {name for draft in rest for op in draft.ops for name in parse_op(op).subgraph_name}
        for draft in sorted(rest, key=lambda draft: draft.name in named):
            if self._unclaimed.pop(draft.name, None):
                graphs.append(self._graph(draft, ()))
        if self._order != sorted(self._order):
            self._model_fields[conventions.GRAPH_ORDER] = to_attribute(self._order)
        graphs[0].model = MetaAttr.of(self._model_fields, self._model_attrs)
        return graphs

    def _graph(self, draft: _Draft, ancestors: tuple[str, ...]) -> GraphOp:
        self._order.append(draft.position)
        graph = GraphOp(draft.name, meta=draft.meta)
        values: dict[str, OpResult[Any]] = {}
        rows: list[tuple[NodeOp, _Template, list[str]]] = []
        parents: list[tuple[NodeOp, list[str]]] = []
        parse_op, wires = self._decoder.proto.OpDef.FromString, draft.ops
        wires.reverse()
        while wires:
            size = len(wires[-1])
            message = parse_op(wires.pop())
            name, number, edges = message.name, message.id, message.input[:]
            subgraph_names = message.subgraph_name[:]
            try:
                attrs = None
                if size > _HEAVY_OP_BYTES:
                    entries = message.attr[:]
                    message.ClearField("attr")
                    message = parse_op(message.SerializeToString())  # Clearing frees nothing.
                    attrs = self._decoder.consume(entries)
                template = self._template(message, attrs)
            except (FormatError, VerifyException) as error:
                raise FormatError(f"{graph.describe()}, node {quote(name)}: {error}") from None
            properties = {"node_name": new_string(name), **template.properties}
            if number:
                properties["node_id"] = new_int(number)
            node = wiring.assemble(
                template.op_class, template.result_types, properties, template.attributes.copy()
            )
            *outputs, values[f"{name}:-1"] = node.results
            for index, output in enumerate(outputs):
                values[f"{name}:{index}"] = output
            rows.append((node, template, edges))
            if subgraph_names:
                parents.append((node, subgraph_names))
        nodes = [row[0] for row in rows]
        wiring.append_all(graph.block, nodes)
        graph.verify_names(nodes)
        for node, template, edges in rows:
            _connect(node, template, edges, values)
        for node, names in parents:
            self._attach_subgraphs(node, names, (*ancestors, draft.name))
        if draft.outputs:
            returned = [_resolve(edge, values, graph.describe()) for edge in draft.outputs]
            if any(value is None or value.type is CONTROL for value in returned):
                raise FormatError(f"{graph.describe()}: its outputs must be data edges")
            graph.block.add_op(ReturnOp([value for value in returned if value is not None]))
        make_misfits_generic(nodes)
        topological_order(nodes)
        return graph

    def _attach_subgraphs(self, node: NodeOp, names: list[str], ancestors: tuple[str, ...]) -> None:
        if len(ancestors) > MAX_NESTING:
            raise FormatError(f"{node.describe()}: subgraphs nest more than {MAX_NESTING} deep")
        distinct = [name for name in dict.fromkeys(names) if name]
        if distinct != names:
            _note(node, "subgraph_name", to_attribute(names))
        graphs: list[GraphOp] = []
        for name in distinct:
            draft = self._unclaimed.pop(name, None)
            if draft is None:
                is_known = any(name == other.name for other in self._drafts)
                cause = "is another node's subgraph too" if is_known else "is not in the file"
                cause = "contains itself" if name in ancestors else cause
                raise FormatError(f"{node.describe()}: subgraph {quote(name)} {cause}")
            graphs.append(self._graph(draft, ancestors))
        if graphs:
            node.add_region(Region(Block(graphs)))

    def _template(self, message: Message, attrs: dict[str, Attribute] | None) -> _Template:
        """`attrs` are the op's attributes, if they were taken out of the message."""
        clear = message.ClearField
        for name in _VARYING_FIELDS:
            clear(name)
        wire = message.SerializeToString()
        key = wire if attrs is None and len(wire) <= MAX_CACHED_BYTES else None
        if (template := self._templates.get(key)) is not None:
            return template
        op_type, entries = message.type, tuple(message.attr[:])
        descriptors = self._decoder.descriptors
        inputs = [descriptors[wire] for wire in message.input_desc[:]]
        outputs = [descriptors[wire] for wire in message.output_desc[:]]
        for name in _SPLIT_FIELDS:
            clear(name)
        head = op_type, entries, len(inputs), len(outputs), message.SerializeToString()
        op_class, properties, attributes, names = (
            self._heads[head] if key else self._head(head, attrs)
        )
        if not any(names[0] + names[1]):
            own = [
                [conventions.descriptor_name(d.port) for d in side] for side in (inputs, outputs)
            ]
            if any(own[0] + own[1]):
                names = own
                meta = _noted(properties.get("node_meta"), conventions.PORTS_IN_DESCRIPTORS, TRUE)
                properties = {**properties, "node_meta": meta}
        ports = PortsAttr.of(
            [
                Port(n, None, d.port.attrs, d.port.meta)
                for n, d in zip(names[0], inputs, strict=True)
            ],
            [
                Port(n, None, d.port.attrs, d.port.meta)
                for n, d in zip(names[1], outputs, strict=True)
            ],
        )
        template = _Template(
            op_class,
            {**properties, "node_ports": ports},
            attributes,
            [descriptor.type for descriptor in inputs],
            (*[descriptor.type for descriptor in outputs], CONTROL),
            ports,
        )
        if key:
            self._templates[key] = template
        return template

    def _head(
        self,
        head: tuple[str, tuple[bytes, ...], int, int, bytes],
        attrs: dict[str, Attribute] | None = None,
    ) -> tuple[type[NodeOp], dict[str, Attribute], dict[str, Attribute], list[list[str]]]:
        """What does not depend on the descriptors: class, properties, attributes, port names."""
        op_type, entries, input_count, output_count, rest = head
        attrs = attrs or self._decoder.attributes(entries)
        names: list[list[str]] = []
        untyped = ListAttr in (type(attrs.get(f"_{side}_name_key")) for side in ("input", "output"))
        for side, count in (("input", input_count), ("output", output_count)):
            names.append(conventions.port_names(attrs, side, count))
            usual = conventions.port_lists(side, names[-1], untyped)
            spelled = [key for keys in conventions.port_list_keys(side) for key in keys]
            if usual == {key: attrs[key] for key in spelled if key in attrs}:
                attrs = {key: attr for key, attr in attrs.items() if key not in usual}
        has_kernel = any(key.endswith("_kernelname") for key in attrs)
        notes = {k: v for k, v in attrs.items() if conventions.is_bookkeeping(k, v, has_kernel)}
        fields = self._decoder.flagged_fields(self._decoder.proto.OpDef.FromString(rest))
        if untyped:
            fields[conventions.UNTYPED_PORTS] = TRUE
        op_class = DECLARED_OPS.get(op_type, GenericOp)
        properties: dict[str, Attribute] = {}
        if op_class is GenericOp:
            properties["node_type"] = new_string(op_type)
        if (meta := MetaAttr.of(fields, notes)) is not None:
            properties["node_meta"] = meta
        return op_class, properties, {k: v for k, v in attrs.items() if k not in notes}, names


def _connect(
    node: NodeOp, template: _Template, edges: list[str], values: dict[str, OpResult[Any]]
) -> None:
    try:
        operands = [values[edge] for edge in edges]
    except KeyError:
        pass
    else:
        expected = template.input_types
        if len(operands) > len(expected):
            expected = expected + [CONTROL] * (len(operands) - len(expected))
        if [value.type for value in operands] == expected:
            wiring.connect(node, operands)
            return
    _connect_unusual(node, template, [_resolve(edge, values, node) for edge in edges])


def _connect_unusual(
    node: NodeOp, template: _Template, operands: Sequence[OpResult[Any] | None]
) -> None:
    """Connect a node with unset inputs, views of its own, or edges in another order."""
    order = "".join(["c" if value and value.type is CONTROL else "d" for value in operands])
    slots = [value for value, kind in zip(operands, order, strict=True) if kind == "d"]
    tokens = [value for value in operands if value and value.type is CONTROL]
    count = len(template.input_types)
    if any(slots[count:]):
        raise FormatError(f"{node.describe()}: {len(slots)} inputs, but {count} input descriptors")
    if order != "d" * count + "c" * len(tokens):
        _note(node, conventions.INPUT_ORDER, new_string(order))
    given = [value and value.type for value in (*slots, *[None] * count)[:count]]
    key = tuple(map(id, given))
    if key not in template.other_ports:
        inputs, outputs = template.ports.data
        viewed = [
            port if type == own else port._replace(type=own, is_set=type is not None)
            for port, own, type in zip(inputs, template.input_types, given, strict=True)
        ]
        template.other_ports[key] = PortsAttr.of(viewed, outputs)
    node.properties["node_ports"] = template.other_ports[key]
    wiring.connect(node, [value for value in (*slots, *tokens) if value])


def _resolve(
    edge: str, values: dict[str, OpResult[Any]], user: NodeOp | str
) -> OpResult[Any] | None:
    """The value that an edge names, or None for an unconnected slot."""
    name, colon, index = edge.rpartition(":")
    if edge in values or not colon:
        return values.get(edge)
    where = user if isinstance(user, str) else user.describe()
    token = values.get(f"{name}:-1")
    if token is None:
        raise FormatError(f"{where}: edge {quote(edge)} comes from a node that is not in the graph")
    if index[:1] == "-" and index[1:].isdecimal():
        return token
    raise FormatError(
        f"{where}: edge {quote(edge)} names no port of a node with {token.index} outputs"
    )


def _noted(meta: Attribute | None, key: str, value: Attribute) -> MetaAttr:
    fields, attrs = meta.data if isinstance(meta, MetaAttr) else (NO_ENTRIES, NO_ENTRIES)
    return MetaAttr(Meta(fields.set(key, value), attrs))


def _note(node: NodeOp, key: str, value: Attribute) -> None:
    node.meta = _noted(node.meta, key, value)
