"""The custom syntax of nodes.

    op [Type] "name" [(inputs)] [after(tokens)] [id N]
       [keyword value] [{attributes}] [: signature] [meta #meta] [subgraphs { graphs }]

The signature is the output types alone, or `(ports) -> (ports)` where the ports are not the usual
ones. The second line, the tail, repeats from node to node, so it is parsed and printed once.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, TypeVar, cast

from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue
from xdsl.utils.exceptions import VerifyException

from ..ir import wiring
from ..ir.attributes import Dense, DenseAttr, Descriptor
from ..ir.literals import (
    format_name,
    new_int,
    new_string,
    parse_name,
    parse_optional_entries,
    parse_optional_text,
    parse_value,
    quote,
    to_python,
)
from ..ir.ports import MetaAttr, Port, Ports, PortsAttr, parse_meta, parse_optional_meta
from ..ir.types import CONTROL, TensorType, parse_tensor_type
from .parse_cache import parse_cached
from .text import TextCache

if TYPE_CHECKING:
    from xdsl.parser import Parser
    from xdsl.printer import Printer

_Node = TypeVar("_Node", bound=Operation)

END_OF_NODE = r"(?=\n\s*(?:[%}]|ge\.))"
"""The end of a line, if the next line starts another op or closes the graph."""
_TAIL = re.compile(rf"(?![%}}]|ge\.)[^\n]{{1,2000}}+{END_OF_NODE}")

PENDING = "_ge_pending_operands"
"""Where a graph keeps, on the parser, the operands to resolve once all its nodes are known."""

# These two ops start with the type that they stand for.
_GENERIC, _FRAMEWORK = "ge.node", "ge.framework_op"


class PrintedNode(Protocol):
    """What the syntax reads of a node."""

    name: ClassVar[str]
    KEYWORD: ClassVar[str | None]
    attributes: dict[str, Attribute]
    properties: dict[str, Attribute]
    regions: tuple[Region, ...]

    @property
    def node_name(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def ports(self) -> PortsAttr: ...
    @property
    def all_inputs(self) -> Sequence[OpResult[Any]]: ...
    @property
    def outputs(self) -> Sequence[OpResult[TensorType]]: ...
    @property
    def results(self) -> Sequence[OpResult]: ...
    def usual_ports(self, inputs: int, outputs: int, /) -> PortsAttr: ...


class Tail(NamedTuple):
    attributes: dict[str, Attribute]
    ports: PortsAttr | None
    result_types: tuple[Attribute, ...]
    meta: MetaAttr | None


_Attributes = tuple[dict[str, Attribute], tuple[Any, Port] | None]
"""And the content and port of a constant's value, which still needs its type."""

Operand = tuple[str, int, int]
"""A use that is not resolved yet: the value's name, its index in a tuple, and its position."""


class Head(NamedTuple):
    """The first line of the syntax."""

    position: int
    stands_for: str | None
    name: str
    inputs: list[Operand]
    tokens: list[Operand]
    id: Attribute | None


def starts_with_type(op_class: type[Operation]) -> bool:
    return op_class.name in (_GENERIC, _FRAMEWORK)


def _parse_head(op_class: type[Operation], parser: Parser) -> Head:
    position = parser.pos
    stands_for = parse_name(parser, "an op type") if starts_with_type(op_class) else None
    name = parse_optional_text(parser)
    if name is None:
        parser.raise_error("expected the node's name, in quotes")
    inputs = _parse_operands(parser)
    tokens = _parse_operands(parser) if parser.parse_optional_characters("after") else []
    id = None
    if parser.parse_optional_characters("id"):
        id = _checked_int(parser, parser.parse_integer(allow_boolean=False))
    return Head(position, stands_for, name, inputs, tokens, id)


def parse_node(op_class: type[_Node], keyword: str | None, parser: Parser) -> _Node:
    head = _parse_head(op_class, parser)
    node = build_node(op_class, head, parse_cached(parser, _TAIL, tail_parser(keyword)), parser)
    if parser.parse_optional_characters("subgraphs"):
        parser.parse_characters("{")
        node.add_region(Region(Block(list(iter(parser.parse_optional_operation, None)))))
        parser.parse_characters("}", " or an operation")
    return node


def build_node(op_class: type[_Node], head: Head, tail: Tail, parser: Parser) -> _Node:
    position, stands_for, name, inputs, tokens, id = head
    properties: dict[str, Attribute] = {"node_name": new_string(name)}
    if id is not None:
        properties["node_id"] = id
    operands, input_count = inputs + tokens, len(inputs)
    if (ports := tail.ports) is None:
        ports = cast(PrintedNode, op_class).usual_ports(input_count, len(tail.result_types) - 1)
    if len(ports.connected) != input_count:
        message = f"the node has {input_count} inputs, but {len(ports.connected)} ports are set"
        parser.raise_error(message, position)
    properties["node_ports"] = ports
    if tail.meta is not None:
        properties["node_meta"] = tail.meta
    attributes = tail.attributes.copy()
    if stands_for is not None and op_class.name == _GENERIC:
        properties["node_type"] = new_string(stands_for)
    elif stands_for is not None:
        attributes["original_type"] = new_string(stands_for)
    node = wiring.assemble(op_class, tail.result_types, properties, attributes)

    pending = parser.__dict__.get(PENDING)
    if pending is None:
        resolve_operands(parser, node, operands)
    else:
        pending.append((node, operands))
    return node


def parse_operand(parser: Parser) -> Operand:
    operand = parser.parse_unresolved_operand()
    return operand.operand_name, operand.index, operand.span.start


def _parse_operands(parser: Parser) -> list[Operand]:
    operands = parser.parse_optional_comma_separated_list(
        parser.Delimiter.PAREN, lambda: parse_operand(parser)
    )
    return operands or []


def resolve_operands(parser: Parser, op: Operation, operands: list[Operand]) -> None:
    values: list[SSAValue] = []
    for name, index, position in operands:
        try:
            values.append(parser.ssa_values[name][index])
        except LookupError:
            spelled = f"%{name}#{index}" if index else f"%{name}"
            parser.raise_error(f"{spelled} is not defined in this graph", position)
    wiring.connect(op, values)


@cache
def tail_parser(keyword: str | None) -> Callable[[Parser], Tail]:
    return lambda parser: _parse_tail(parser, keyword)


@cache
def attributes_parser(keyword: str | None) -> Callable[[Parser], _Attributes]:
    return lambda parser: _parse_attributes(parser, keyword)


def _parse_attributes(parser: Parser, keyword: str | None) -> _Attributes:
    position = parser.pos
    attributes: dict[str, Attribute] = {}
    content = None
    if keyword is not None and parser.parse_optional_keyword(keyword):
        if keyword == "value":
            content = DenseAttr.parse_content(parser), Port(meta=parse_optional_meta(parser))
        elif (number := parser.parse_optional_integer(allow_boolean=False)) is not None:
            # An attribute would take the `: type` that follows for its own.
            attributes[keyword] = _checked_int(parser, number)
        else:
            attributes[keyword] = parse_value(parser)
    entries = parse_optional_entries(parser)
    if keyword in entries and (attributes or content):
        parser.raise_error(f"{keyword} is given twice", position)
    return attributes | entries, content


def _parse_tail(parser: Parser, keyword: str | None) -> Tail:
    position = parser.pos
    attributes, content = _parse_attributes(parser, keyword)
    ports, types = _parse_signature(parser)
    if content is not None:
        try:
            if len(types) != 1:
                raise VerifyException("a value needs exactly one output type")
            data = DenseAttr.of(types[0], content[0]).content
        except VerifyException as error:
            parser.raise_error(str(error), position)
        attributes["value"] = DenseAttr(Dense(Descriptor(types[0], content[1]), data))
    meta = parse_meta(parser) if parser.parse_optional_keyword("meta") else None
    return Tail(attributes, ports, (*types, CONTROL), meta)


def _checked_int(parser: Parser, number: int) -> Attribute:
    if not -(2**63) <= number < 2**63:
        parser.raise_error(f"{number} does not fit in 64 bits")
    return new_int(number)


def _parse_signature(parser: Parser) -> tuple[PortsAttr | None, list[TensorType]]:
    if not parser.parse_optional_characters(":"):
        return None, []
    position = parser.pos
    if parser.lexer.input.at(position) != "(":
        return None, parser.parse_list(parser.Delimiter.NONE, lambda: parse_tensor_type(parser))
    inputs, outputs = Ports.parse(parser)
    types = [port.type for port in outputs if port.type is not None]
    if len(types) < len(outputs):
        parser.raise_error("every output needs a type", position)
    return PortsAttr.of(inputs, [port._replace(type=None) for port in outputs]), types


def format_node(
    node: PrintedNode, texts: TextCache, spelled: Callable[[Sequence[SSAValue]], str]
) -> str:
    """All that follows the op's name, up to its subgraphs."""
    properties, ports, operands = node.properties, node.ports, tuple(node.all_inputs)
    text = f" {quote(node.node_name)}"
    if node.name in (_GENERIC, _FRAMEWORK):
        text = f" {format_name(node.kind)}{text}"
    input_count = len(ports.connected)
    if input_count:
        text += f"({spelled(operands[:input_count])})"
    if len(operands) > input_count:
        text += f" after({spelled(operands[input_count:])})"
    if "node_id" in properties:
        text += f" id {to_python(properties['node_id'])}"
    attributes, types = node.attributes, [*map(wiring.type_of, node.results)]
    parts = (ports, properties.get("node_meta"), *types, *attributes.values())
    key = (type(node), *attributes, *map(id, parts))
    return text + texts.derived(key, parts, lambda: _format_tail(node, texts))


def _format_tail(node: PrintedNode, texts: TextCache) -> str:
    attributes = node.attributes.copy()
    if node.name == _FRAMEWORK:
        attributes.pop("original_type", None)
    types = [output.type for output in node.outputs]
    text = ""
    keyword = node.KEYWORD
    if keyword in attributes and (short := _format_keyword(keyword, node, texts)) is not None:
        text = f" {keyword} {short}"
        del attributes[keyword]
    if attributes:
        text += f" {{{texts.entries(attributes)}}}"
    ports = node.ports
    if ports.data != node.usual_ports(len(ports.connected), len(types)).data:
        text += f" : {ports.format_signature(texts, types)}"
    elif types:
        text += f" : {', '.join(map(str, types))}"
    if isinstance(meta := node.properties.get("node_meta"), MetaAttr):
        text += f" meta {texts.aliased(meta)}"
    return text


def _format_keyword(keyword: str, node: PrintedNode, texts: TextCache) -> str | None:
    attr = node.attributes[keyword]
    if keyword != "value":
        return texts.value(attr) if type(to_python(attr)) in (int, tuple) else None
    if not isinstance(attr, DenseAttr) or [attr.type] != [output.type for output in node.outputs]:
        return None
    port = attr.data.descriptor.port
    return None if port.attrs else attr.format_content() + port.format_details(texts)


def print_node(node: PrintedNode, printer: Printer) -> None:
    """Print a node by itself. The printer names the values, whose places a NUL marks."""
    text = format_node(node, TextCache.of(printer), lambda values: ", ".join("\0" * len(values)))
    first, *rest = text.split("\0")
    printer.print_string(first)
    for value, text in zip(node.all_inputs, rest, strict=True):
        printer.print_ssa_value(value)
        printer.print_string(text)
    print_subgraphs(node, printer)


def print_subgraphs(node: PrintedNode, printer: Printer) -> None:
    if node.regions:
        printer.print_string(" subgraphs ")
        printer.print_region(node.regions[0])
