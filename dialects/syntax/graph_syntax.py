"""The body of a graph in the custom syntax: its scope of names, and the names of its values."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

from xdsl.ir import Operation, SSAValue

from . import node_syntax
from .node_syntax import PrintedNode
from .text import TextCache

if TYPE_CHECKING:
    from xdsl.parser import Parser
    from xdsl.printer import Printer

_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_]+")
_WORD_START = re.compile(r"(?<=_)[A-Za-z]")
_MAX_STEM = 32


def parse_body(parser: Parser, node_base: type[Operation]) -> list[Operation]:
    """Read nodes in a scope of their own, where a use may come before its definition."""
    from .plain_nodes import PlainNodes  # Other formats spare the compiling of its patterns.

    scope = vars(parser)
    keys = ("ssa_values", "forward_ssa_references", node_syntax.PENDING)
    outer = {key: scope.get(key) for key in keys}
    pending: list[tuple[Operation, list[node_syntax.Operand]]] = []
    fresh: tuple[object, ...] = ({}, {}, pending)
    scope.update(zip(keys, fresh, strict=True))
    parser.parse_characters("{")
    plain = PlainNodes(parser, node_base)
    ops, others = plain.parse(), list[Operation]()
    while (op := parser.parse_optional_operation()) is not None:
        others.append(op)
        ops += op, *plain.parse()
    parser.parse_characters("}", " or an operation")
    for op, operands in pending:
        node_syntax.resolve_operands(parser, op, operands)
    for name in parser.forward_ssa_references:
        parser.raise_error(f"%{name} is not defined in the graph that ends here")
    # Values are named after their nodes. Stale hints would collide in the generic form.
    for op in others:
        for result in op.results:
            result.name_hint = None
    scope.update(outer)
    return ops


def _stem(name: str) -> str:
    """A long name keeps its last words, which say most, and never less than one whole word."""
    stem = _NOT_IN_NAMES.sub("_", name)
    starts = [0, *(word.start() for word in _WORD_START.finditer(stem))]
    stem = stem[next((at for at in starts if len(stem) - at <= _MAX_STEM), starts[-1]) :]
    return f"%{stem}" if stem[:1].isidentifier() else f"%_{stem}"


def _value_names(nodes: Iterable[PrintedNode]) -> dict[int, str]:
    """`%conv`, `%conv.1` and `%conv.done` for the results of a node "block/conv", by their ids."""
    names = defaultdict[int, str](lambda: "%<not in this graph>")
    counts: dict[str, int] = {}
    stems: dict[str, str] = {}
    for node in nodes:
        last_scope = node.node_name.rpartition("/")[2]
        if (stem := stems.get(last_scope)) is None:
            stem = stems[last_scope] = _stem(last_scope)
        count = counts[stem] = counts.get(stem, 0) + 1
        name = stem if count == 1 else f"{stem}-{count}"
        *outputs, token = node.results
        for index, output in enumerate(outputs):
            names[id(output)] = f"{name}.{index}" if index else name
        names[id(token)] = f"{name}.done"
    return names


def print_body(
    ops: list[Operation], node_base: type[Operation], printer: Printer, texts: TextCache
) -> None:
    """Print each op on a line of its own. xDSL's `print_op` takes three times as long."""
    node_classes = {kind for kind in set(map(type, ops)) if issubclass(kind, node_base)}
    names = _value_names(cast(list[PrintedNode], [op for op in ops if type(op) in node_classes]))

    def spelled(values: Iterable[SSAValue]) -> str:
        return ", ".join(map(names.__getitem__, map(id, values)))

    lines = [""]

    def flush() -> None:
        printer.print_string("\n".join(lines))
        lines[:] = [""]

    for op in ops:
        if type(op) in node_classes:
            node = cast(PrintedNode, op)
            text = node_syntax.format_node(node, texts, spelled)
            lines.append(f"{spelled(op.results)} = {op.name}{text}")
            if op.regions:
                flush()
                node_syntax.print_subgraphs(node, printer)
        elif op.name == "ge.return":
            lines.append(f"{op.name} {spelled(op.operands)}")
        else:
            lines.append("")
            flush()
            printer.print_op(op)
            continue
        if printer.print_debuginfo:
            flush()
            printer.print_string(" ")
            printer.print_attribute(op.location)
    flush()
