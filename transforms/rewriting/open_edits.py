"""Operands and ports as lists while a graph is edited, so that each edit takes constant time.

xDSL's own methods put a new tuple in the place of such a list. The list is then out of date, and
is read again.
"""

from __future__ import annotations

from typing import Any, cast

from xdsl.ir import Operation, Use

from ...dialects.ir import wiring
from ...dialects.ir.literals import unchecked
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import Port, Ports, PortsAttr

MAX_COPIED_PORTS = 16


class OpenEdits:
    def __init__(self) -> None:
        self._operands: dict[Operation, wiring.OpenOperands] = {}
        self._ports: dict[NodeOp, PortsAttr] = {}

    def operands(self, op: Operation) -> wiring.OpenOperands:
        operands = self._operands.get(op)
        if operands is None or not operands.is_current:
            if wiring.is_erased(op):
                raise ValueError(f"{cast(NodeOp, op).describe()} has been erased")
            operands = self._operands[op] = wiring.OpenOperands(op)
        return operands

    def controls(self, node: NodeOp) -> dict[NodeOp, list[Use]]:
        """A node's uses of tokens, by the node that gives each."""
        return self.operands(node).tail(len(node.ports.connected))

    def set_input_port(self, node: NodeOp, index: int, port: Port) -> None:
        """Change a port's view or bookkeeping."""
        inputs, outputs = node.ports.data
        if len(inputs) <= MAX_COPIED_PORTS:
            return node.set_input_port(index, port)
        if self._ports.get(node) is not node.ports:
            node.ports_attr = unchecked(PortsAttr, Ports(cast(Any, list(inputs)), outputs))
            self._ports[node] = node.ports
        cast(list[Port], node.input_ports)[index] = port

    def close(self) -> None:
        for operands in self._operands.values():
            operands.close()
        for node in self._ports:
            node.ports_attr = PortsAttr.of(*node.ports.data)
        self._operands.clear()
        self._ports.clear()
