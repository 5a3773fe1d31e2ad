"""Turn expressions into nodes."""

import re
from collections.abc import Callable, Sequence
from typing import Any, cast

from xdsl.ir import Attribute

from ..definitions import Application, Expr, expect
from ..definitions.attribute_values import to_ir
from ..definitions.expressions import Leaf, Literal, Result, interpret
from ..definitions.signatures import Mark, port_names
from .declared import new_node
from .node import NodeOp, Tensor
from .ports import UNSET_TYPE, Port, PortsAttr

_FOLLOW_FROM_EDGES = (Mark.INPUT_COUNT, Mark.RESULT_TYPE)
_PLAIN_PORT = re.compile(r"(x|y|input)\d*")
"""Such a name says less than "Const" does."""


class Emitter:
    """Makes a node for each op and constant of some expressions, once.

    `add` gets each new node, to give it a unique name and a place in a graph.
    """

    def __init__(self, add: Callable[[NodeOp], object]) -> None:
        self._add = add
        self.values: dict[Expr, Tensor] = {}
        self.names: dict[Expr, str] = {}
        """For constants that have a better name than their place gives them."""

    def emit(self, results: Sequence[Expr], name: str | None = None) -> list[Tensor]:
        """With a name, the first result's node gets it, and other new nodes stand in its scope.

        There an op is called after its type, and a constant after the port that first reads it.
        """
        first = results[0] if results else None
        last = first.application if isinstance(first, Result) else first

        nodes: list[NodeOp] = []
        unnamed: dict[Tensor | None, NodeOp] = {}

        def named(part: object, op_type: str) -> str:
            return op_type if name is None else name if part is last else f"{name}/{op_type}"

        def source(expr: Expr) -> Tensor:
            if not isinstance(expr, Literal):
                return cast("Leaf[Tensor]", expr).handle
            attributes: dict[str, Attribute] = {"value": expr.dense()}
            node = new_node("Const", named(expr, "Const"), (), [expr.type], attributes=attributes)
            if expr is not last and expr in self.names:
                node.node_name = self.names[expr]
            elif expr is not last and name is not None:
                unnamed[node.outputs[0]] = node
            nodes.append(node)
            return node.outputs[0]

        def apply(op: Application, operands: list[Tensor | None]) -> Sequence[Tensor]:
            node = node_for(op, named(op, op.definition.name), operands)
            if unnamed:
                ports = port_names(op.definition.signature.inputs, len(operands))
                for port, operand in zip(ports, operands, strict=True):
                    if (constant := unnamed.pop(operand, None)) and not _PLAIN_PORT.fullmatch(port):
                        constant.node_name = f"{name}/{port}"
            nodes.append(node)
            return node.outputs

        try:
            return interpret(results, self.values, source, apply)
        finally:  # `values` has them, whether or not a later op is refused.
            for node in nodes:
                self._add(node)


def node_for(op: Application, name: str, operands: Sequence[Tensor | None]) -> NodeOp:
    """A node that is in no graph yet. `operands` stand by port."""
    definition, signature = op.definition, op.definition.signature
    expect(not definition.options.get("internal"), f"GE has no op {definition.name}")
    given = list(operands)
    while given and given[-1] is None:
        given.pop()
    types = [result.type for result in op.results]
    if definition.written_ports:  # Of its new values, it has outputs for those that it hands on.
        count = len(definition.written_ports)
        types = [*types[: definition.ref_output_count], *types[count:]]
    ports = None
    if definition.written_ports or any(operand is None for operand in given):
        inputs = [
            Port(name) if operand is not None else Port(name, UNSET_TYPE, is_set=False)
            for name, operand in zip(port_names(signature.inputs, len(given)), given, strict=True)
        ]
        ports = PortsAttr.of(inputs, map(Port, port_names(signature.outputs, len(types))))
    inputs = [operand for operand in given if operand is not None]
    return new_node(definition.name, name, inputs, types, attributes=_attributes(op), ports=ports)


def _attributes(op: Application) -> dict[str, Attribute]:
    """Those that differ from their defaults, and those that GE would not work out by itself."""
    attributes: dict[str, Attribute] = {}
    for name, declared in op.definition.signature.attributes.items():
        value: Any = op.attributes[name]
        is_needed = value != declared.default or any(
            m in declared.marks for m in _FOLLOW_FROM_EDGES
        )
        if is_needed and Mark.DECLARED not in declared.marks:
            attributes[name] = to_ir(declared, value)
    return attributes
