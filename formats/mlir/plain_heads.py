"""Read the start of a node's line in one step, where it is spelled as the printer spells it.

Heads differ from node to node, so no cache helps, and token by token they take half of all the
time. Any other spelling, and every error, is left to the parser proper.
"""

import re
from typing import NamedTuple

from ...dialects.ir.declared import DECLARED_OPS, GenericOp
from ...dialects.ir.literals import new_int
from ...dialects.ir.node import NodeOp
from ...dialects.syntax.node_syntax import Head, Operand, starts_with_type

_VALUE = r"%(?:[0-9]++|[A-Za-z_][\w.-]*+)"
_VALUES = rf"{_VALUE}(?:, {_VALUE})*+"
_HEAD = re.compile(
    rf"""(?P<results>{_VALUES}) = (?P<op>ge\.\w++) (?:(?P<type>[A-Za-z_]\w*+) )?"""
    r'"(?P<name>[ !#-\[\]-~]*+)"'
    rf"(?:\((?P<inputs>{_VALUES})\))?+(?: after\((?P<tokens>{_VALUES})\))?+"
    r"(?: id (?P<id>[1-9][0-9]{0,17}+))?+"
    r"(?=\s++(?![(/]|after|id))",
    re.ASCII,
)
_OPS = {op.name: op for op in (GenericOp, *DECLARED_OPS.values())}


class PlainHead(NamedTuple):
    result_names: list[str]
    op_class: type[NodeOp]
    head: Head
    end: int


def match_plain_head(text: str, start: int) -> PlainHead | None:
    if (match := _HEAD.match(text, start)) is None:
        return None
    results, op_name, stands_for, name, inputs, tokens, id = match.groups()
    op_class = _OPS.get(op_name)
    if op_class is None or starts_with_type(op_class) != (stands_for is not None):
        return None
    head = Head(
        match.end("op") + 1,
        stands_for,
        name,
        _operands(inputs, match.start("inputs")) if inputs else [],
        _operands(tokens, match.start("tokens")) if tokens else [],
        new_int(int(id)) if id else None,
    )
    return PlainHead(results[1:].split(", %"), op_class, head, match.end())


def _operands(values: str, position: int) -> list[Operand]:
    operands: list[Operand] = []
    for value in values.split(", "):
        operands.append((value[1:], 0, position))
        position += len(value) + len(", ")
    return operands
