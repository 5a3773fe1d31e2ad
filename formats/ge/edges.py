"""From the `node:index` strings of a file to operands."""

from collections.abc import Sequence
from typing import Any

from xdsl.ir import OpResult

from ...dialects.ir import wiring
from ...dialects.ir.literals import new_string, quote
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import PortsAttr
from ...dialects.ir.types import CONTROL
from ..errors import FormatError
from . import conventions
from .templates import OpDefTemplate, note


def connect_as_expected(
    node: NodeOp, template: OpDefTemplate, edges: list[str], values: dict[str, OpResult[Any]]
) -> bool:
    """Connect a node if all its edges are known, and give it the types that it expects."""
    try:
        operands = [*map(values.__getitem__, edges)]
    except KeyError:
        return False
    expected = template.input_types
    if len(operands) > len(expected):
        expected = expected + [CONTROL] * (len(operands) - len(expected))
    if is_expected := [*map(wiring.type_of, operands)] == expected:
        wiring.connect(node, operands)
    return is_expected


def connect(
    node: NodeOp, template: OpDefTemplate, edges: list[str], values: dict[str, OpResult[Any]]
) -> None:
    if not connect_as_expected(node, template, edges, values):
        _connect_unusual(node, template, [resolve(edge, values, node) for edge in edges])


def _connect_unusual(
    node: NodeOp, template: OpDefTemplate, operands: Sequence[OpResult[Any] | None]
) -> None:
    """Connect a node with unset inputs, views of its own, or edges in another order."""
    order = "".join(["c" if value and value.type is CONTROL else "d" for value in operands])
    slots = [value for value, kind in zip(operands, order, strict=True) if kind == "d"]
    tokens = [value for value in operands if value and value.type is CONTROL]
    count = len(template.input_types)
    if any(slots[count:]):
        raise FormatError(f"{node.describe()}: {len(slots)} inputs, but {count} input descriptors")
    if order != "d" * count + "c" * len(tokens):
        note(node, conventions.INPUT_ORDER, new_string(order))
    given: list[Any] = [value and value.type for value in (*slots, *[None] * count)[:count]]
    key = tuple(map(id, given))
    if key not in template.other_ports:
        inputs, outputs = template.ports.data
        viewed = [
            port if type and own.is_like(type) else port._replace(type=own, is_set=type is not None)
            for port, own, type in zip(inputs, template.input_types, given, strict=True)
        ]
        template.other_ports[key] = PortsAttr.of(viewed, outputs)
    node.properties["node_ports"] = template.other_ports[key]
    wiring.connect(node, [value for value in (*slots, *tokens) if value])


def resolve(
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
