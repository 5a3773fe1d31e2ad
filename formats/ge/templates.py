"""What the ops of a file share: converted once, and written back from its bytes if untouched."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from weakref import WeakKeyDictionary

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from ...dialects.ir.attributes import Descriptor, ListAttr
from ...dialects.ir.declared import DECLARED_OPS, GenericOp
from ...dialects.ir.literals import TRUE, new_string
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import Meta, MetaAttr, Port, PortsAttr, meta_parts
from ...dialects.ir.types import CONTROL, TensorType
from ...dialects.ir.wiring import type_of
from . import conventions
from .completion import Description, abridged, completed
from .decoding import MAX_CACHED_BYTES, Decoder, Memo
from .placeholders import is_placeholder
from .schema import Message
from .surroundings import lacks_origin

_SPLIT_FIELDS = ("type", "attr", "input_desc", "output_desc")
_type_of, _port_of = attrgetter("type"), attrgetter("port")


@dataclass(slots=True)
class OpDefTemplate:
    """What ops share if they differ only in name, id and edges."""

    op_type: str
    op_class: type[NodeOp]
    properties: dict[str, Attribute]
    attributes: dict[str, Attribute]
    input_types: list[TensorType]
    result_types: tuple[Attribute, ...]
    ports: PortsAttr
    """The ports of a node whose inputs are all set, with the types that it expects."""
    wire: bytes
    """The op without those fields and its subgraphs. Empty for one that is too large to share."""
    subgraph_names: tuple[str, ...]
    other_ports: dict[tuple[int, ...], PortsAttr] = field(default_factory=lambda: {})


class OpDefTemplates:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._templates: dict[bytes, OpDefTemplate] = {}
        self._heads = Memo(self._head)
        self._ports = Memo(self._port)
        self.have_placeholders = False
        self._lacking: dict[int, object] = {}
        self._marked = Memo[Attribute | None, MetaAttr](
            lambda meta: noted(meta, conventions.AS_READ, TRUE)
        )

    def shared(self) -> Iterable[OpDefTemplate]:
        return self._templates.values()

    def _port(self, key: tuple[str, bytes]) -> Descriptor:
        name, wire = key
        type, port = descriptor = self._decoder.descriptors[wire]
        self.have_placeholders |= is_placeholder(descriptor)
        return Descriptor(type, Port(name, *port[1:]))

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
        return template

    def _new(
        self, message: Message, wire: bytes, attrs: dict[str, Attribute] | None
    ) -> OpDefTemplate:
        clear = message.ClearField
        if subgraph_names := message.subgraph_name[:]:
            clear("subgraph_name")
            wire = wire and message.SerializeToString()
        op_type, entries = message.type, tuple(message.attr[:])
        input_wires, output_wires = message.input_desc[:], message.output_desc[:]
        for name in _SPLIT_FIELDS:
            clear(name)
        head = op_type, entries, len(input_wires), len(output_wires), message.SerializeToString()
        op_class, properties, attributes, names = (
            self._heads[head] if wire else self._head(head, attrs)
        )
        if not (any(names[0]) or any(names[1])):
            descriptors = self._decoder.descriptors
            own = [
                [conventions.descriptor_name(descriptors[each].port) for each in side]
                for side in (input_wires, output_wires)
            ]
            if any(own[0] + own[1]):
                names = own
                meta = noted(properties.get("node_meta"), conventions.PORTS_IN_DESCRIPTORS, TRUE)
                properties = {**properties, "node_meta": meta}
        port_of = self._ports.__getitem__
        inputs = [*map(port_of, zip(names[0], input_wires, strict=True))]
        outputs = [*map(port_of, zip(names[1], output_wires, strict=True))]
        read = Description(op_type, attributes, inputs, outputs)
        # To spare time, one op that lacks something speaks for all of its type and attributes.
        if self._decoder.is_compiled or id(attributes) in self._lacking or _lacks_something(read):
            self._lacking[id(attributes)] = attributes
            properties = {**properties, "node_meta": self._marked[properties.get("node_meta")]}
        elif "node_meta" not in properties:
            _, _, inputs, outputs = abridged(read, has_usual_names=op_class is not GenericOp)
        ports = PortsAttr.of(map(_port_of, inputs), map(_port_of, outputs))
        return OpDefTemplate(
            op_type,
            op_class,
            {**properties, "node_ports": ports},
            attributes,
            [*map(_type_of, inputs)],
            (*map(_type_of, outputs), CONTROL),
            ports,
            wire,
            tuple(subgraph_names),
        )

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
        notes = {k: v for k, v in attrs.items() if conventions.stands_in_meta(k, attrs)}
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


def _lacks_something(node: Description) -> bool:
    if node.op_type == "Stack" and "elem_type" not in node.attributes:
        return True
    return any(map(lacks_origin, (*node.inputs, *node.outputs))) or completed(node) is not node


def noted(meta: Attribute | None, key: str, value: Attribute) -> MetaAttr:
    fields, attrs = meta_parts(meta if isinstance(meta, MetaAttr) else None)
    return MetaAttr(Meta(fields.set(key, value), attrs))


def note(node: NodeOp, key: str, value: Attribute) -> None:
    node.meta = noted(node.meta, key, value)


class Originals:
    """The bytes that nodes were read from, so that the writer need not encode an untouched one."""

    def __init__(
        self, templates: Iterable[OpDefTemplate], descriptors: Mapping[bytes, Descriptor]
    ) -> None:
        self.descriptors = dict(descriptors)
        self._by_ports = {id(template.ports): template for template in templates}

    def template_of(self, node: NodeOp) -> OpDefTemplate | None:
        """The template of a node that still has all that it got from there."""
        template = self._by_ports.get(id(node.ports))
        is_untouched = (
            template is not None
            and node.op_type == template.op_type
            and node.properties.get("node_meta") is template.properties.get("node_meta")
            and node.attributes == template.attributes
            and (*map(type_of, node.results),) == template.result_types
            and [*map(type_of, node.inputs)] == template.input_types
        )
        return template if is_untouched else None


ORIGINALS = WeakKeyDictionary[ModuleOp, Originals]()
