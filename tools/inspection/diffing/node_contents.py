"""What a node says apart from its name and edges, in a form that compares across files."""

from collections.abc import Iterator, Mapping, Sequence

from xdsl.ir import Attribute

from ....dialects.analysis.fingerprints import INTERFACE_MARKS, Fingerprints, comparable
from ....dialects.ir.attributes import BufferAttr, DenseAttr, Descriptor
from ....dialects.ir.bookkeeping import (
    descriptors_of,
    graph_meaning,
    model_meaning,
    node_meaning,
    port_meaning,
)
from ....dialects.ir.graph import GraphOp
from ....dialects.ir.literals import format_name
from ....dialects.ir.node import NodeOp
from ....dialects.ir.ports import Meta, MetaAttr, Port, meta_parts
from ....dialects.ir.types import TensorType
from ....dialects.syntax.text import TextCache
from ....formats.ge.completion import names_for_ge

_MAX_SHOWN_LENGTH = 60

_Stored = tuple[Mapping[str, Attribute], MetaAttr | None]


class Numbering(dict[object, int]):
    """A small number for each distinct key, so that keys made of keys stay flat."""

    def __missing__(self, key: object) -> int:
        number = self[key] = len(self)
        return number


class Contents:
    """Compares what has a meaning, or with `bookkeeping` all that is stored, as it is stored."""

    def __init__(self, bookkeeping: bool) -> None:
        self.bookkeeping = bookkeeping
        self._fingerprints = Fingerprints()
        self._texts = TextCache()
        self._numbers = Numbering()
        self._signatures: dict[NodeOp, int] = {}

    def signature(self, node: NodeOp) -> int:
        """Equal for nodes of the same type, attributes, ports and types, bookkeeping aside."""
        if (number := self._signatures.get(node)) is None:
            inputs, outputs = named_descriptors(node)
            parts = (
                node.op_type,
                self._fingerprints.attributes(node),
                _marks(node.attributes),
                tuple(
                    [(self._port(*each), each.port.is_set and each.port.type) for each in inputs]
                ),
                tuple([(self._port(*each), each.type.summary) for each in outputs]),
            )
            number = self._signatures[node] = self._numbers[parts]
        return number

    def _port(self, type: TensorType, port: Port) -> object:
        return port.name, self._fingerprints.port(type, port), _marks(port.attrs)

    def node_changes(self, old: NodeOp, new: NodeOp) -> Iterator[str]:
        if self.bookkeeping:
            return self._stored_changes("", (old.attributes, old.meta), (new.attributes, new.meta))
        return self._meaning_changes("", node_meaning(old), node_meaning(new))

    def port_changes(self, label: str, old: Descriptor, new: Descriptor) -> Iterator[str]:
        if self.bookkeeping:
            return self._stored_changes(label, *((d.port.attrs, d.port.meta) for d in (old, new)))
        return self._meaning_changes(label, port_meaning(*old), port_meaning(*new))

    def graph_changes(self, old: GraphOp, new: GraphOp) -> Iterator[str]:
        if self.bookkeeping:
            yield from self._stored_changes("", *((g.attributes, g.meta) for g in (old, new)))
            yield from self._meta_changes("model", old.model, new.model)
        else:
            yield from self._meaning_changes("", graph_meaning(old), graph_meaning(new))
            yield from self._meaning_changes("model ", model_meaning(old), model_meaning(new))

    def _meaning_changes(self, label: str, old: Meta, new: Meta) -> Iterator[str]:
        return self._entry_changes(f"{label}attribute", comparable(old), comparable(new))

    def _stored_changes(self, label: str, old: _Stored, new: _Stored) -> Iterator[str]:
        yield from self._entry_changes(f"{label}attribute", old[0], new[0])
        yield from self._meta_changes(f"{label}meta", old[1], new[1])

    def _entry_changes(
        self, label: str, old: Mapping[str, Attribute], new: Mapping[str, Attribute]
    ) -> Iterator[str]:
        for key in sorted({*old, *new}):
            if how := self._attribute_change(old.get(key), new.get(key)):
                yield f"{label} {format_name(key)}: {how}"

    def _attribute_change(self, old: Attribute | None, new: Attribute | None) -> str | None:
        key = self._fingerprints.attribute
        if old is not None and new is not None and key(old) == key(new):
            is_same = not self.bookkeeping or self._notes(old) == self._notes(new)
            return None if is_same else "its bookkeeping differs"
        if old is new:
            return None
        if type(old) is DenseAttr and type(new) is DenseAttr and old.type == new.type:
            if old.content != new.content:
                return _data_change(old, new)
            return "; ".join(self.port_changes("its ", old.data.descriptor, new.data.descriptor))
        if type(old) is BufferAttr and type(new) is BufferAttr:
            return _bytes_change(old.data, new.data)
        texts = [self._shown(old), self._shown(new)]
        pairs = enumerate(zip(*texts, strict=False))
        first = next((i for i, (a, b) in pairs if a != b), min(map(len, texts)))
        return " -> ".join(_excerpt(text, first) for text in texts)

    def _meta_changes(
        self, label: str, old: MetaAttr | None, new: MetaAttr | None
    ) -> Iterator[str]:
        if (old and self._texts.value(old)) != (new and self._texts.value(new)):
            for old_part, new_part in zip(meta_parts(old), meta_parts(new), strict=True):
                yield from self._entry_changes(label, old_part, new_part)

    def _notes(self, attr: Attribute) -> str:
        if type(attr) is DenseAttr:
            return attr.data.descriptor.format(self._texts)
        return self._texts.value(attr)

    def _shown(self, attr: Attribute | None) -> str:
        if type(attr) is DenseAttr:
            is_short = len(attr.content) <= _MAX_SHOWN_LENGTH
            content = attr.format_content() if is_short else f"{len(attr.content)} bytes"
            return f"{content} : <{attr.type.summary}>"
        return "none" if attr is None else self._texts.value(attr)


def named_descriptors(node: NodeOp) -> Sequence[Sequence[Descriptor]]:
    """A node's inputs and outputs. A port without a name has the one that a GE file gives it."""
    sides = descriptors_of(node)
    own = [tuple([port.name for _, port in side]) for side in sides]
    if "" not in own[0] + own[1]:
        return sides
    return [
        [
            each if each.port.name else Descriptor(each.type, each.port._replace(name=name))
            for each, name in zip(side, names, strict=True)
        ]
        for side, names in zip(sides, names_for_ge(node.op_type, *own), strict=True)
    ]


def _marks(attrs: Mapping[str, Attribute]) -> object:
    return tuple(map(attrs.get, INTERFACE_MARKS))


def _excerpt(text: str, position: int) -> str:
    """A long text is cut to the part around a position."""
    start = max(0, min(position - _MAX_SHOWN_LENGTH // 2, len(text) - _MAX_SHOWN_LENGTH))
    end = start + _MAX_SHOWN_LENGTH
    return f"{'...' if start else ''}{text[start:end]}{'...' if end < len(text) else ''}"


def _data_change(old: DenseAttr, new: DenseAttr) -> str:
    if len(old.content) == len(new.content) <= _MAX_SHOWN_LENGTH:
        return f"{old.format_content()} -> {new.format_content()}"
    return _bytes_change(old.content, new.content)


def _bytes_change(old: bytes, new: bytes) -> str:
    if len(old) != len(new):
        return " -> ".join(f"{len(data)} bytes" if data else "stripped" for data in (old, new))
    delta = (int.from_bytes(old) ^ int.from_bytes(new)).to_bytes(len(old))
    first = len(delta) - len(delta.lstrip(b"\0"))
    return f"{len(delta) - delta.count(0)} of {len(delta)} bytes differ, from byte {first}"
