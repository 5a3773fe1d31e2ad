"""Build graphs from Python."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult

from ..definitions import Expr, Misfit, constant, definition_of
from ..definitions.expressions import Arithmetic, leaf_of
from ..dtypes import DType
from ..support.names import UniqueNames
from . import wiring
from .attributes import DenseAttr, Number
from .declared import DECLARED_OPS, GenericOp, new_node
from .emitting import Emitter
from .graph import GraphOp, ReturnOp
from .literals import Value, to_attribute
from .node import NodeOp, Tensor
from .ports import Port, PortsAttr
from .types import TensorType


class BuiltTensor(OpResult[TensorType], Arithmetic):
    """A value that a builder gave out. Python's operators on it make expressions."""


Input = Tensor | Expr


class GraphBuilder:
    """Appends nodes to a graph. Wherever it takes a value, it takes an expression too.

    g = GraphBuilder("main")
    x = g.data("x", tensor([2, 3], "f32"))
    g.output(Relu(x * 2 + 1))
    module = g.module()
    """

    def __init__(self, name: str = "main") -> None:
        self.graph = GraphOp(name)
        self._data_count = 0
        self._names = UniqueNames()
        self._emitter = Emitter(self._append_under_new_name)

    def _append(self, node: NodeOp) -> None:
        for output in node.outputs:
            output.__class__ = BuiltTensor
        self._names.taken.add(node.node_name)
        wiring.append_all(self.graph.block, [node])

    def _append_under_new_name(self, node: NodeOp) -> None:
        node.node_name = self._names.take(node.node_name)
        self._append(node)

    def add(self, value: Input, name: str | None = None) -> BuiltTensor:
        """Add the nodes of an expression. The last one gets the name, or else one from its type."""
        added = self._emitter.emit([value], name)[0] if isinstance(value, Expr) else value
        return cast(BuiltTensor, added)

    def node(
        self,
        op_type: str,
        name: str,
        inputs: Sequence[Input] | Mapping[str, Input] = (),
        outputs: Sequence[TensorType] | Mapping[str, TensorType] = (),
        *,
        after: Iterable[NodeOp] = (),
        subgraphs: Sequence[GraphOp] = (),
        **attributes: Value,
    ) -> NodeOp:
        """Add a node. Mappings name the ports; an input named like an output is a ref."""
        values = [*map(self.add, inputs.values() if isinstance(inputs, Mapping) else inputs)]
        types = list(outputs.values() if isinstance(outputs, Mapping) else outputs)
        usual = DECLARED_OPS.get(op_type, GenericOp).usual_ports(len(values), len(types)).data
        node = new_node(
            op_type,
            name,
            values,
            types,
            after=[other.token for other in after],
            attributes={key: to_attribute(value) for key, value in attributes.items()},
            ports=PortsAttr.of(
                map(Port, inputs) if isinstance(inputs, Mapping) else usual.inputs,
                map(Port, outputs) if isinstance(outputs, Mapping) else usual.outputs,
            ),
            subgraphs=subgraphs,
        )
        self._append(node)
        return node

    def op(
        self,
        op_type: str,
        name: str,
        inputs: Sequence[Input],
        type: TensorType | None = None,
        *,
        after: Iterable[NodeOp] = (),
        **attributes: Value,
    ) -> BuiltTensor:
        """Add a node with one output, and return that.

        Its type is by default the one that the op's definition gives, or else the first input's.
        """
        values = [*map(self.add, inputs)]
        outputs = [type or _inferred_type(op_type, values, attributes) or values[0].type]
        node = self.node(op_type, name, values, outputs, after=after, subgraphs=(), **attributes)
        return cast(BuiltTensor, node.outputs[0])

    def data(self, name: str, type: TensorType) -> BuiltTensor:
        self._data_count += 1
        return self.op("Data", name, [], type, index=self._data_count - 1)

    def variable(self, name: str, type: TensorType) -> BuiltTensor:
        return self.op("Variable", name, [], type)

    def const(
        self, name: str, type: TensorType | Any, content: bytes | Sequence[Number] | None = None
    ) -> BuiltTensor:
        """A constant from a NumPy array, or from a type and its elements or bytes."""
        value = constant(type).dense() if content is None else DenseAttr.of(type, content)
        return self.op("Const", name, [], value.type, value=value)

    def output(self, *values: Input, after: Iterable[NodeOp] = ()) -> GraphOp:
        """End the graph in a NetOutput node, and return the graph."""
        self.node("NetOutput", f"{self.graph.graph_name}_output", values, after=after)
        return self.graph

    def returns(self, *values: Input) -> GraphOp:
        """End the graph in `ge.return`, and return the graph."""
        self.graph.block.add_op(ReturnOp([*map(self.add, values)]))
        return self.graph

    def module(self) -> ModuleOp:
        """The graph in a module of its own, verified."""
        module = ModuleOp([self.graph])
        module.verify()
        return module


def _inferred_type(
    op_type: str, inputs: Sequence[Tensor], attributes: Mapping[str, Value]
) -> TensorType | None:
    definition = definition_of(op_type)
    if definition is None or definition.form == "declared" or definition.written_ports:
        return None
    with suppress(Misfit):  # The node is then opaque, and whatever runs it says why.
        for result in definition.apply([*map(leaf_of, inputs)], attributes).results[:1]:
            return None if result.dtype is DType.UNDEFINED else result.type
    return None
