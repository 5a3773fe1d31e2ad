"""What a node says about its inputs and outputs, and the bookkeeping that GE hangs on them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from immutabledict import immutabledict
from xdsl.ir import Attribute
from xdsl.irdl import irdl_attr_definition

from ..support.cached import cached_field
from ..syntax.parse_cache import parse_cached
from ..syntax.text import TextAttribute, TextCache
from .literals import (
    TRUE,
    as_int,
    as_ints,
    as_text,
    format_name,
    parse_name,
    parse_optional_entries,
    unchecked,
)
from .types import TensorType, parse_tensor_type, tensor

if TYPE_CHECKING:
    from xdsl.parser import AttrParser

_Item = TypeVar("_Item")

if TYPE_CHECKING:
    Entries = immutabledict[str, Attribute]
else:
    Entries = immutabledict  # Calling a subscripted class takes twice as long.
NO_ENTRIES = Entries()

UNSET_TYPE = tensor((), "undefined", "FORMAT_RESERVED")
"""The descriptor that GE gives an optional input which nothing is connected to."""

REF_PORT_INDEX = "ref_port_index"
SOURCE_VARIABLE = "ref_var_src_var_name"
"""On a variable ref, or on an output, the variable whose memory it is."""
PARENT_INDEX = "_parent_node_index"
"""On a subgraph's Data node or result, the port of the parent node that it stands for."""
PLACEHOLDER = "placeholder"
"""In the `#ge.meta` of a port that GE's parser left open, its type in the file and as read."""


_PORT_TEXT = re.compile(r'(?:[\w :!.#]++|<[^<>"]*+>|\{[^{}"]*+\})++(?=[,)])')

_MIN_SHARED_ATTRS = 8
"""From this many attributes that were printed before, an alias of their own pays."""


def _as_entries(given: Mapping[str, Attribute]) -> Entries:
    return cast(Entries, given) if type(given) is immutabledict else Entries(given)


class Meta(NamedTuple):
    fields: Entries
    attrs: Entries


@irdl_attr_definition
class MetaAttr(TextAttribute[Meta]):
    """What a file notes on the side: `#ge.meta<{size = 64}, {origin_format = "ND"}>`.

    Most of it is bookkeeping, but only `bookkeeping.py` says which part is harmless.

    The first dictionary holds fields of the protobuf message, the second its attributes. A third
    part may name another `#ge.meta`, whose attributes this one has as well.
    """

    name = "ge.meta"

    @staticmethod
    def of(fields: Mapping[str, Attribute], attrs: Mapping[str, Attribute]) -> MetaAttr | None:
        if not (attrs or fields):
            return None
        return unchecked(MetaAttr, Meta(_as_entries(fields), _as_entries(attrs)))

    @cached_field
    def shows_fusion(self) -> bool:
        return shows_fusion(self.data.attrs)

    @cached_field
    def shows_memory_plan(self) -> bool:
        """Every model has these two, as 0 until memory and streams are assigned."""
        return any(as_int(self.data.attrs.get(key)) for key in ("memory_size", "stream_num"))

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Meta:
        parser.parse_characters("<")
        fields = parse_optional_entries(parser)
        attrs = parse_optional_entries(parser) if parser.parse_optional_characters(",") else {}
        if parser.parse_optional_characters(","):
            attrs = {**parse_meta(parser).data.attrs, **attrs}
        parser.parse_characters(">")
        return Meta(Entries(fields), Entries(attrs))

    def format_body(self, texts: TextCache) -> str:
        fields, attrs = self.data
        parts = [f"{{{texts.entries(fields)}}}"]
        own = [f"{format_name(key)} = {texts.aliased_if_long(attrs[key])}" for key in sorted(attrs)]
        is_shared = {entry: texts.repeats(entry) for entry in own}
        shared = [entry for entry in own if is_shared[entry]]
        if len(shared) >= _MIN_SHARED_ATTRS:
            parts.append(f"{{{', '.join(entry for entry in own if not is_shared[entry])}}}")
            parts.append(texts.alias(f"#{self.name}<{{}}, {{{', '.join(shared)}}}>"))
        elif own:
            parts.append(f"{{{', '.join(own)}}}")
        return ", ".join(parts)


_NO_META = Meta(NO_ENTRIES, NO_ENTRIES)


def meta_parts(meta: MetaAttr | None) -> Meta:
    """The fields and attributes of a `#ge.meta`. Both are empty if there is none."""
    return _NO_META if meta is None else meta.data


def parse_meta(parser: AttrParser) -> MetaAttr:
    position = parser.pos
    meta = parser.parse_attribute()
    if not isinstance(meta, MetaAttr):
        parser.raise_error("expected a #ge.meta", position)
    return meta


def parse_optional_meta(parser: AttrParser) -> MetaAttr | None:
    return parse_meta(parser) if parser.lexer.input.at(parser.pos) == "#" else None


class Port(NamedTuple):
    """One input or output: `[unset] name [: type] [{attrs}] [#meta]`, with `_` for no name."""

    name: str = ""
    type: TensorType | None = None
    """How the node sees an input, where that is not the type of the value that it gets."""
    attrs: Entries = NO_ENTRIES
    """The descriptor attributes that are shown, such as `ref_port_index`."""
    meta: MetaAttr | None = None
    is_set: bool = True
    """False for an input that nothing is connected to."""

    @property
    def had_placeholder(self) -> bool:
        """Whether its file left the type to shape inference, and that has not run since."""
        return self.meta is not None and PLACEHOLDER in self.meta.data.fields

    def with_attr(self, key: str, value: Attribute) -> Port:
        return self._replace(attrs=self.attrs.set(key, value))

    def format(self, texts: TextCache, type: TensorType | None = None) -> str:
        text = _format_port_name(self.name) if self.name else "_"
        if not self.is_set:
            text = f"unset {text}"
        if (type := type or self.type) is not None:
            text = f"{text}: {type}"
        return text + self.format_details(texts)

    def format_details(self, texts: TextCache) -> str:
        text = f" {{{texts.entries(self.attrs)}}}" if self.attrs else ""
        return text if self.meta is None else f"{text} {texts.aliased(self.meta)}"

    @staticmethod
    def parse(parser: AttrParser) -> Port:
        is_set = parser.parse_optional_keyword("unset") is None
        name = "" if parser.parse_optional_keyword("_") else parse_name(parser, "a port name")
        type = parse_tensor_type(parser) if parser.parse_optional_characters(":") else None
        return Port(name, type, *Port.parse_details(parser), is_set)

    @staticmethod
    def parse_details(parser: AttrParser) -> tuple[Entries, MetaAttr | None]:
        attrs = parse_optional_entries(parser)
        return Entries(attrs) if attrs else NO_ENTRIES, parse_optional_meta(parser)


def _format_port_name(name: str) -> str:
    return f'"{name}"' if name in ("_", "unset") else format_name(name)


class Ports(NamedTuple):
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    @staticmethod
    def parse(parser: AttrParser) -> Ports:
        def parse_side() -> tuple[Port, ...]:
            side = parser.parse_comma_separated_list(
                parser.Delimiter.PAREN, lambda: parse_cached(parser, _PORT_TEXT, Port.parse)
            )
            return tuple(side)

        inputs = parse_side()
        parser.parse_characters("->")
        return Ports(inputs, parse_side())


@irdl_attr_definition
class PortsAttr(TextAttribute[Ports]):
    """A node's ports: `#ge.ports<(x, filter, unset bias) -> (y)>`."""

    name = "ge.ports"

    @staticmethod
    def of(inputs: Iterable[Port], outputs: Iterable[Port]) -> PortsAttr:
        return unchecked(PortsAttr, Ports(tuple(inputs), tuple(outputs)))

    @cached_field
    def connected(self) -> tuple[int, ...]:
        """For each data operand, the index of its port."""
        return tuple([index for index, port in enumerate(self.data.inputs) if port.is_set])

    def by_port(self, operands: Iterable[_Item]) -> list[_Item | None]:
        """From one item for each data operand to one for each input port, with None if unset."""
        items = iter(operands)
        return [next(items) if port.is_set else None for port in self.data.inputs]

    @cached_field
    def refs(self) -> dict[int, int | None]:
        """The inputs that take a variable itself, each with the output that hands it on, if any.

        GE pairs an input with the output of the same name, and marks the others.
        """
        outputs = {port.name: index for index, port in enumerate(self.data.outputs) if port.name}
        return {
            index: outputs.get(port.name)
            for index, port in enumerate(self.data.inputs)
            if port.name in outputs
            or (port.attrs is not NO_ENTRIES and as_ints(port.attrs.get(REF_PORT_INDEX)))
        }

    @cached_field
    def touches_variable(self) -> bool:
        """Whether an input is a ref, or an output is stored in a variable."""
        return bool(self.refs) or any(SOURCE_VARIABLE in port.attrs for port in self.data.outputs)

    def format_signature(self, texts: TextCache, output_types: Iterable[TensorType | None]) -> str:
        inputs = [port.format(texts) for port in self.data.inputs]
        pairs = zip(self.data.outputs, output_types, strict=True)
        outputs = [port.format(texts, type) for port, type in pairs]
        return f"({', '.join(inputs)}) -> ({', '.join(outputs)})"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Ports:
        with parser.in_angle_brackets():
            return Ports.parse(parser)

    def format_body(self, texts: TextCache) -> str:
        return self.format_signature(texts, [None] * len(self.data.outputs))


DEVICE_KERNEL_NAME = "_kernelname"
"""How the attribute that names a node's device kernel ends. It starts with the node's name."""


def shows_fusion(attrs: Mapping[str, Attribute]) -> bool:
    """Whether a compiled node does the work of several ops. Compilers differ in their signs."""
    for key, value in attrs.items():
        if key == "fusion_scope":
            scope = as_int(value)
            is_sign = scope is not None and scope >= 0  # Unfused nodes get negative scopes.
        elif key.endswith(DEVICE_KERNEL_NAME):
            is_sign = (as_text(value) or "").startswith("te_fused_op")
        elif key == "relu_flag":  # HiAI's converter, which leaves a version, folds a Relu in.
            is_sign = value == TRUE and "version" in attrs
        else:
            is_sign = key == "_is_compiled_fusion_op" and value == TRUE
        if is_sign:
            return True
    return False
