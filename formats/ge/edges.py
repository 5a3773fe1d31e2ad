"""From the `node:index` strings of a file to operands."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from xdsl.ir import OpResult

from ...dialects.ir import wiring
from ...dialects.ir.literals import new_string, quote
from ...dialects.ir.node import NodeOp
from ...dialects.ir.types import CONTROL
from ...dialects.ir.wiring import item_of, type_of
from ..errors import FormatError
from . import conventions
from .templates import OpDefTemplate, OpDefTemplates, note


def connect(
    node: NodeOp,
    template: OpDefTemplate,
    edges: list[str],
    nodes: Mapping[str, NodeOp],
    templates: OpDefTemplates,
) -> None:
    """Give a node its operands. After a `FormatError` it is as it was."""
    operands: list[OpResult[Any]] = []
    expected = template.operand_types
    try:
        for edge in edges:
            name, port = edge.rsplit(":", 1)
            operands.append(item_of(nodes[name].results, _port_index(port)))
    except (LookupError, ValueError):
        is_usual = False
    else:
        types = (*map(type_of, operands),)
        is_usual = types == expected or (
            types[: len(expected)] == expected
            and all(edge.endswith(":-1") for edge in edges[len(expected) :])
        )
    if not is_usual:
        resolved = [resolve(edge, nodes, node) for edge in edges]
        operands = _adapt_ports(node, template, resolved, templates)
    wiring.connect(node, operands)


@lru_cache(maxsize=4096)
def _port_index(text: str) -> int:
    """Any negative number is the token."""
    if not re.fullmatch(r"0|[1-9][0-9]{0,9}|-\d+", text):
        raise ValueError(text)
    return -1 if text[0] == "-" else int(text)


def _adapt_ports(
    node: NodeOp,
    template: OpDefTemplate,
    edges: Sequence[OpResult[Any] | None],
    templates: OpDefTemplates,
) -> list[OpResult[Any]]:
    """The operands of a node with unset inputs, views of its own, or edges in another order."""
    order = "".join(["c" if value and type_of(value) is CONTROL else "d" for value in edges])
    slots = [value for value, kind in zip(edges, order, strict=True) if kind == "d"]
    tokens = [value for value in edges if value and type_of(value) is CONTROL]
    count = template.input_count
    if any(slots[count:]):
        raise FormatError(f"{node.describe()}: {len(slots)} inputs, but {count} input descriptors")
    if order != "d" * count + "c" * len(tokens):
        note(node, conventions.INPUT_ORDER, new_string(order))
    given: list[Any] = [value and type_of(value) for value in (*slots, *[None] * count)[:count]]
    node.properties["node_ports"] = templates.ports_given(template, given)
    return [value for value in (*slots, *tokens) if value]


def resolve(edge: str, nodes: Mapping[str, NodeOp], user: NodeOp | str) -> OpResult[Any] | None:
    """The value that an edge names, or None for an unconnected slot."""
    name, colon, port = edge.rpartition(":")
    if not colon:
        return None
    if name in nodes:
        results = nodes[name].results
        with suppress(ValueError):
            if (index := _port_index(port)) < len(results) - 1:
                return item_of(results, index)
        cause = f"names no port of a node with {len(results) - 1} outputs"
    else:
        cause = "comes from a node that is not in the graph"
    where = user if isinstance(user, str) else user.describe()
    raise FormatError(f"{where}: edge {quote(edge)} {cause}")
