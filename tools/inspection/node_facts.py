"""What a node says apart from its name and edges, in a form that compares across files."""

from collections.abc import Iterator, Mapping

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from ...dialects.attributes import DenseAttr, DescriptorAttr, NamedAttr
from ...dialects.fingerprints import Fingerprints
from ...dialects.literals import format_name
from ...dialects.node import NodeOp
from ...dialects.ports import NO_ENTRIES, Meta, MetaAttr, Port, PortsAttr
from ...dialects.text import TextCache

_MAX_SHOWN_LENGTH = 60
_NO_META = Meta(NO_ENTRIES, NO_ENTRIES)


class Numbering(dict[object, int]):
    """A small number for each distinct key, so that keys made of keys stay flat."""

    def __missing__(self, key: object) -> int:
        number = self[key] = len(self)
        return number


class Facts:
    """It knows attributes by their ids, so it must not outlive the graphs that it has seen."""

    def __init__(self, bookkeeping: bool) -> None:
        self.bookkeeping = bookkeeping
        self._fingerprints = Fingerprints()
        self._texts = TextCache()
        self._numbers = Numbering()
        self._known: dict[int, int] = {}
        self._signatures: dict[NodeOp, int] = {}

    def signature(self, node: NodeOp) -> int:
        """Equal for nodes of the same type, attributes, ports and types, bookkeeping aside."""
        if (number := self._signatures.get(node)) is None:
            types = [value.type.summary for value in node.outputs]
            parts = node.op_type, self._key(node.ports), self._entries(node.attributes), *types
            number = self._signatures[node] = self._numbers[parts]
        return number

    def _key(self, attr: Attribute) -> int:
        if (number := self._known.get(id(attr))) is None:
            number = self._known[id(attr)] = self._numbers[self._meaning(attr)]
        return number

    def _meaning(self, attr: Attribute) -> object:
        if type(attr) is PortsAttr:
            return tuple([tuple(map(self._port, side)) for side in attr.data])
        if type(attr) is DescriptorAttr:
            return attr.data.type.summary, self._port(attr.data.port)
        if type(attr) is NamedAttr:
            return "named", attr.data.name, self._entries(attr.data.attrs)
        if isa(attr, ArrayAttr):
            return "list", *map(self._key, attr.data)
        return self._fingerprints.attribute(attr)

    def _port(self, port: Port) -> object:
        view = port.type.summary if port.type and port.is_set else None
        return port.name, port.is_set, view, self._entries(port.attrs)

    def _entries(self, entries: Mapping[str, Attribute]) -> object:
        return tuple(sorted([(key, self._key(entries[key])) for key in entries])) if entries else ()

    def entry_changes(
        self, label: str, old: Mapping[str, Attribute], new: Mapping[str, Attribute]
    ) -> Iterator[str]:
        for key in sorted({*old, *new}):
            if how := self.attribute_change(old.get(key), new.get(key)):
                yield f"{label} {format_name(key)}: {how}"

    def attribute_change(self, old: Attribute | None, new: Attribute | None) -> str | None:
        if old is not None and new is not None and self._key(old) == self._key(new):
            is_same = not self.bookkeeping or self._notes(old) == self._notes(new)
            return None if is_same else "its bookkeeping differs"
        if old is new:
            return None
        if type(old) is DenseAttr and type(new) is DenseAttr and old.type == new.type:
            return _data_change(old, new)
        texts = [self._shown(old), self._shown(new)]
        pairs = enumerate(zip(*texts, strict=False))
        first = next((i for i, (a, b) in pairs if a != b), min(map(len, texts)))
        return " -> ".join(_excerpt(text, first) for text in texts)

    def meta_changes(self, label: str, old: MetaAttr | None, new: MetaAttr | None) -> Iterator[str]:
        if self.bookkeeping and (old and self._key(old)) != (new and self._key(new)):
            parts = [meta.data if meta else _NO_META for meta in (old, new)]
            for old_part, new_part in zip(*parts, strict=True):
                yield from self.entry_changes(label, old_part, new_part)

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


def _excerpt(text: str, position: int) -> str:
    """A long text is cut to the part around a position."""
    start = max(0, min(position - _MAX_SHOWN_LENGTH // 2, len(text) - _MAX_SHOWN_LENGTH))
    end = start + _MAX_SHOWN_LENGTH
    return f"{'...' if start else ''}{text[start:end]}{'...' if end < len(text) else ''}"


def _data_change(old: DenseAttr, new: DenseAttr) -> str:
    sizes = len(old.content), len(new.content)
    if sizes[0] != sizes[1]:
        return " -> ".join(f"{size} bytes" if size else "stripped" for size in sizes)
    if sizes[0] <= _MAX_SHOWN_LENGTH:
        return f"{old.format_content()} -> {new.format_content()}"
    delta = (int.from_bytes(old.content) ^ int.from_bytes(new.content)).to_bytes(sizes[0])
    first = len(delta) - len(delta.lstrip(b"\0"))
    return f"{len(delta) - delta.count(0)} of {len(delta)} bytes differ, from byte {first}"
