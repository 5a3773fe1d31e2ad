"""Read whole lines of nodes without the lexer, where they are spelled as the printer spells them.

Token by token, they take more than twice as long. Any other spelling, and every error, is left to
the parser proper.
"""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from xdsl.ir import Operation

from ..ir.literals import new_int
from ..ir.ports import Port, PortsAttr, parse_meta
from ..ir.types import CONTROL, parse_tensor_type
from . import node_syntax
from .node_syntax import END_OF_NODE, Head, Operand, Tail
from .parse_cache import NotPlain, parse_group, pieces_of, resume

if TYPE_CHECKING:
    from xdsl.parser import Parser

STARTS = "_ge_starts"
"""Where a parser may keep a dictionary from each op to its position."""

_NAME = r"[A-Za-z_]\w*+"
_VALUE = r"%(?:[0-9]++|[A-Za-z_][\w.-]*+)"
_VALUES = rf"{_VALUE}(?:, {_VALUE})*+"
_NODE = re.compile(
    rf"\s*+(?P<results>{_VALUES}) = (?P<op>ge\.\w++) (?:(?P<type>{_NAME}) )?"
    r'"(?P<name>[ !#-\[\]-~]*+)"'
    rf"(?:\((?P<inputs>{_VALUES})\))?+(?: after\((?P<tokens>{_VALUES})\))?+"
    r"(?: id (?P<id>[1-9][0-9]{0,17}+))?+"
    rf"(?P<tail>(?: [^\n]{{0,2000}}+)?+){END_OF_NODE}",
    re.ASCII,
)
_TAIL = re.compile(
    r"(?P<attributes>[^(]*) : \((?P<inputs>[^()]*+)\) -> \((?P<outputs>[^()]*+)\)"
    r"(?: meta (?P<meta>#\w++))?",
    re.ASCII,
)
_PORT = re.compile(
    rf"(?P<unset>unset )?+(?!unset)(?P<name>{_NAME})(?:: (?P<type>!ge\.tensor<[^<>]*+>))?"
    r"(?P<details>(?: \{[^{}]*+\})?(?: #\w++)?)(?:, (?!$)|$)",
    re.ASCII,
)


class PlainNodes:
    def __init__(self, parser: Parser, node_base: type[Operation]) -> None:
        self.parser, self.node_base = parser, node_base
        self.source = parser.lexer.input.content
        self.seen = pieces_of(parser)

    def parse(self) -> list[Operation]:
        """As many as come next, in the body of a graph."""
        parser, nodes = self.parser, list[Operation]()
        if parser.forward_ssa_references:
            return nodes
        position, starts = parser.pos, getattr(parser, STARTS, {})
        with suppress(NotPlain):
            while match := _NODE.match(self.source, position):
                nodes.append(node := self._node(match))
                starts[node], position = match.start("results"), match.end()
        resume(parser, position)
        return nodes

    def _node(self, match: re.Match[str]) -> Operation:
        parser, seen = self.parser, self.seen
        results, op_name, stands_for, name, inputs, tokens, id, text = match.groups()
        op_class: Any = seen.get((Operation, op_name)) or self._op_class(op_name)
        if node_syntax.starts_with_type(op_class) != (stands_for is not None):
            raise NotPlain
        if (tail := seen.get(key := (op_class, text))) is None:
            tail = seen[key] = self._tail(match, op_class.KEYWORD)
        names, values = results[1:].split(", %"), parser.ssa_values
        is_one_each = len(names) == len(set(names)) == len(tail.result_types)
        if not is_one_each or not values.keys().isdisjoint(names):
            raise NotPlain
        head = Head(
            match.end("op") + 1,
            stands_for,
            name,
            _operands(inputs, match.start("inputs")) if inputs else [],
            _operands(tokens, match.start("tokens")) if tokens else [],
            new_int(int(id)) if id else None,
        )
        node = node_syntax.build_node(op_class, head, tail, parser)
        values.update(zip(names, zip(node.results), strict=False))
        return node

    def _op_class(self, name: str) -> type[Operation]:
        op_class = self.parser.ctx.get_optional_op(name)
        if op_class is None or not issubclass(op_class, self.node_base):
            raise NotPlain
        return self.seen.setdefault((Operation, name), op_class)

    def _tail(self, line: re.Match[str], keyword: str | None) -> Tail:
        """A new tail is mostly made of known parts."""
        if match := _TAIL.fullmatch(self.source, *line.span("tail")):
            with suppress(NotPlain):
                return self._tail_of_parts(match, keyword)
        return parse_group(self.parser, line, "tail", node_syntax.tail_parser(keyword))

    def _tail_of_parts(self, match: re.Match[str], keyword: str | None) -> Tail:
        parser = self.parser
        parse_attributes = node_syntax.attributes_parser(keyword)
        attributes, content = parse_group(parser, match, "attributes", parse_attributes)
        inputs = [port for port, _ in self._ports(*match.span("inputs"))]
        outputs = self._ports(*match.span("outputs"))
        types = [port.type for port, _ in outputs if port.type is not None]
        if content is not None or len(types) < len(outputs):
            raise NotPlain
        ports = PortsAttr.of(inputs, [untyped for _, untyped in outputs])
        meta = parse_group(parser, match, "meta", parse_meta) if match["meta"] else None
        return Tail(attributes, ports, (*types, CONTROL), meta)

    def _ports(self, position: int, end: int) -> list[tuple[Port, Port]]:
        """Each with its type and without."""
        ports: list[tuple[Port, Port]] = []
        while position < end:
            if (match := _PORT.match(self.source, position, end)) is None:
                raise NotPlain
            if (port := self.seen.get(key := (Port, match[0]))) is None:
                port = self.seen[key] = self._port(match)
            ports.append(port)
            position = match.end()
        return ports

    def _port(self, match: re.Match[str]) -> tuple[Port, Port]:
        parser = self.parser
        name, is_set = "" if match["name"] == "_" else match["name"], not match["unset"]
        type = parse_group(parser, match, "type", parse_tensor_type) if match["type"] else None
        attrs, meta = parse_group(parser, match, "details", Port.parse_details)
        return Port(name, type, attrs, meta, is_set), Port(name, None, attrs, meta, is_set)


def _operands(values: str, position: int) -> list[Operand]:
    operands: list[Operand] = []
    for value in values.split(", "):
        operands.append((value[1:], 0, position))
        position += len(value) + len(", ")
    return operands
