"""What the ops of a file share: converted once, and written back from its bytes if untouched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from ...dialects.ir.attributes import Descriptor, ListAttr
from ...dialects.ir.declared import DECLARED_OPS, GenericOp
from ...dialects.ir.literals import TRUE, new_string, unchecked
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import Meta, MetaAttr, Port, PortsAttr, meta_parts
from ...dialects.ir.types import CONTROL, TensorType
from ...dialects.ir.wiring import operands_of, type_of
from ...dialects.support.identity_cache import cached_by_identity
from . import conventions
from .completion import FED_TYPES, Description, abridged, completed, outline
from .decoding import MAX_CACHED_BYTES, Decoder, Memo
from .placeholders import is_placeholder
from .schema import Message
from .surroundings import lacks_origin

_first, _second = itemgetter(0), itemgetter(1)
_SIDES = ("input", "output")
_PORT_LISTS = [key for side in _SIDES for key in conventions.port_list_keys(side)]


@dataclass(slots=True)
class OpDefTemplate:
    """What ops share if they differ only in name, id and edges."""

    op_type: str
    op_class: type[NodeOp]
    attributes: dict[str, Attribute]
    properties: dict[str, Attribute]
    """All but the ports, the name and the id."""
    ports: PortsAttr
    operand_types: tuple[Any, ...]
    result_types: tuple[Attribute, ...]
    input_count: int
    """How many inputs the file describes, connected or not."""
    wire: bytes
    """The op without those fields and its subgraphs. Empty for one that is too large to share."""
    subgraph_names: Sequence[str]


@dataclass(slots=True)
class _Head:
    """What does not depend on an op's descriptors."""

    op_type: str
    op_class: type[NodeOp]
    attributes: dict[str, Attribute]
    properties: dict[str, Attribute]
    names: Sequence[str]
    """Of the inputs, then of the outputs."""
    is_as_read: bool
    settled: set[object]
    """The outlines of descriptors with which there is nothing more to mark or to abridge."""


class OpDefTemplates:
    """Converts ops in layers that each are cached: the head, each port, and the two together."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._templates: dict[bytes, OpDefTemplate] = {}
        self.by_ports: dict[int, OpDefTemplate] = {}
        # Each value holds the objects whose ids are in its key.
        self._views: dict[tuple[int, ...], tuple[PortsAttr, object]] = {}
        self._port_names: dict[tuple[int, ...], tuple[_PortNames, object]] = {}
        self._heads: dict[tuple[int, int, bytes], _Head] = {}
        self._ports = Memo(self._port)
        self._fields = Memo[bytes, dict[str, Attribute]](
            lambda wire: decoder.flagged_fields(decoder.proto.OpDef.FromString(wire))
        )
        self._with_note = cached_by_identity(self._noted_properties)
        self._notes = Memo[tuple[Attribute | None, str], MetaAttr](lambda key: noted(*key, TRUE))
        self.have_placeholders = False

    def ports_given(self, template: OpDefTemplate, given: list[TensorType | None]) -> PortsAttr:
        """The ports of a node whose inputs get these types, or nothing."""
        key = id(template), *map(id, given)
        if key not in self._views:
            ports, types = list[Port](), list[TensorType]()
            inputs = template.ports.data.inputs
            for port, own, type in zip(inputs, template.operand_types, given, strict=True):
                is_set = type is not None
                is_like = is_set and own.is_like(type)
                ports.append(port if is_like else Port(port.name, own, *port[2:4], is_set))
                if is_set:
                    types.append(own if is_like else type)
            viewed = PortsAttr.of(ports, template.ports.data.outputs)
            self.respell(template.ports, viewed, types)
            self._views[key] = viewed, template
        return self._views[key][0]

    def respell(self, old: PortsAttr, new: PortsAttr, operand_types: list[TensorType]) -> None:
        """Note that other ports, with such operands, stand for the same bytes."""
        if (template := self.by_ports.get(id(old))) is not None:
            self.by_ports[id(new)] = replace(template, ports=new, operand_types=(*operand_types,))

    def _noted_properties(self, properties: dict[str, Attribute], key: str) -> dict[str, Attribute]:
        return {**properties, "node_meta": self._notes[properties.get("node_meta"), key]}

    def _port(self, key: tuple[str, bytes]) -> tuple[Descriptor, object]:
        name, wire = key
        type, port = self._decoder.descriptors[wire]
        descriptor = Descriptor(type, Port(name, None, port.attrs, port.meta))
        self.have_placeholders |= is_placeholder(descriptor)
        return descriptor, outline(descriptor)

    def of(self, message: Message, attrs: dict[str, Attribute] | None) -> OpDefTemplate:
        """This empties the message. `attrs` are its attributes, if they were taken out."""
        clear = message.ClearField
        clear("name")
        clear("id")
        clear("input")
        wire = message.SerializeToString()
        if attrs is not None or len(wire) > MAX_CACHED_BYTES:
            return self._new(message, b"", attrs)
        if (template := self._templates.get(wire)) is None:
            template = self._templates[wire] = self._new(message, wire, None)
            self.by_ports[id(template.ports)] = template
        return template

    def _new(
        self, message: Message, wire: bytes, attrs: dict[str, Attribute] | None
    ) -> OpDefTemplate:
        clear = message.ClearField
        if subgraph_names := message.subgraph_name[:] or ():
            clear("subgraph_name")
            wire = wire and message.SerializeToString()
        inputs, outputs = message.input_desc[:], message.output_desc[:]
        count, wires = len(inputs), inputs + outputs
        clear("input_desc")
        clear("output_desc")
        if not wire:
            head = self._head(message, count, len(outputs), attrs)
        elif not (head := self._heads.get(key := (count, len(wires), message.SerializeToString()))):
            head = self._heads[key] = self._head(message, count, len(outputs), None)
        properties, names = head.properties, head.names
        if not any(names):
            descriptors = self._decoder.descriptors
            names = [conventions.descriptor_name(descriptors[each].port) for each in wires]
            if any(names):
                properties = self._with_note(properties, conventions.PORTS_IN_DESCRIPTORS)
        found = [*map(self._ports.__getitem__, zip(names, wires, strict=True))]
        sides, outlines = [*map(_first, found)], (*map(_second, found),)
        # To spare time, one op that lacks something speaks for all of its type and attributes.
        head.is_as_read = head.is_as_read or any(map(lacks_origin, sides))
        if not (head.is_as_read or outlines in head.settled):
            read = Description(head.op_type, head.attributes, sides[:count], sides[count:])
            head.is_as_read = completed(read) is not read
            is_bare = not (head.is_as_read or "node_meta" in properties)
            if is_bare and (short := abridged(read, head.op_class is not GenericOp)) is not read:
                sides = [*short.inputs, *short.outputs]
            elif head.op_type not in FED_TYPES:
                head.settled.add(outlines)
        types, ports = (*map(_first, sides), CONTROL), (*map(_second, sides),)
        if head.is_as_read:
            properties = self._with_note(properties, conventions.AS_READ)
        return OpDefTemplate(
            head.op_type,
            head.op_class,
            head.attributes,
            properties,
            PortsAttr.of(ports[:count], ports[count:]),
            types[:count],
            types[count:],
            count,
            wire,
            subgraph_names,
        )

    def _head(
        self,
        message: Message,
        input_count: int,
        output_count: int,
        attrs: dict[str, Attribute] | None,
    ) -> _Head:
        op_type, attrs = message.type, attrs or self._decoder.attributes(message.attr[:])
        message.ClearField("type")
        message.ClearField("attr")
        lists = [*map(attrs.get, _PORT_LISTS)]
        key = input_count, output_count, *map(id, lists)
        if key not in self._port_names:
            self._port_names[key] = _port_names(attrs, input_count, output_count), lists
        names, implied, untyped = self._port_names[key][0]
        for name in implied:
            del attrs[name]
        notes = {k: v for k, v in attrs.items() if conventions.stands_in_meta(k, attrs)}
        fields = self._fields[message.SerializeToString()]
        if untyped:
            fields = {**fields, conventions.UNTYPED_PORTS: TRUE}
        op_class = DECLARED_OPS.get(op_type, GenericOp)
        properties: dict[str, Attribute] = {}
        if op_class is GenericOp:
            properties["node_type"] = new_string(op_type)
        if (meta := MetaAttr.of(fields, notes)) is not None:
            properties["node_meta"] = meta
        for name in notes:
            del attrs[name]
        is_as_read = self._decoder.is_compiled or (op_type == "Stack" and "elem_type" not in attrs)
        return _Head(op_type, op_class, attrs, properties, names, is_as_read, set())


class _PortNames(NamedTuple):
    names: list[str]
    implied: list[str]
    """The attributes that list them, where the writer would spell them alike."""
    is_untyped: bool


def _port_names(attrs: Mapping[str, Attribute], *counts: int) -> _PortNames:
    untyped = any(type(attrs.get(f"_{side}_name_key")) is ListAttr for side in _SIDES)
    found = _PortNames([], [], untyped)
    for side, count in zip(_SIDES, counts, strict=True):
        names = conventions.port_names(attrs, side, count)
        found.names.extend(names)
        usual = conventions.port_lists(side, names, untyped)
        if usual == {key: attrs[key] for key in conventions.port_list_keys(side) if key in attrs}:
            found.implied.extend(usual)
    return found


def noted(meta: Attribute | None, key: str, value: Attribute) -> MetaAttr:
    fields, attrs = meta_parts(meta if isinstance(meta, MetaAttr) else None)
    return unchecked(MetaAttr, Meta(fields.set(key, value), attrs))


def note(node: NodeOp, key: str, value: Attribute) -> None:
    node.meta = noted(node.meta, key, value)


class Originals(NamedTuple):
    """The bytes that nodes were read from, so that the writer need not encode an untouched one."""

    by_ports: Mapping[int, OpDefTemplate]
    descriptors: Mapping[bytes, Descriptor]

    def template_of(self, node: NodeOp, op_type: str) -> OpDefTemplate | None:
        """The template of a node that still has all that it got from there."""
        properties = node.properties
        template = self.by_ports.get(id(properties["node_ports"]))
        if template is None:
            return None
        expected = template.operand_types
        is_untouched = (
            op_type == template.op_type
            and properties.get("node_meta") is template.properties.get("node_meta")
            and node.attributes == template.attributes
            and (*map(type_of, node.results),) == template.result_types
            and (*map(type_of, operands_of(node)),)[: len(expected)] == expected
        )
        return template if is_untouched else None


ORIGINALS = WeakKeyDictionary[ModuleOp, Originals]()
