"""Graphs and nodes for an `Interpreter` of xDSL's that somebody else owns."""

from typing import cast

import numpy as np
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, IntegerType
from xdsl.interpreter import Interpreter, PythonValues, impl_attr, impl_callable, register_impls
from xdsl.ir import Attribute

from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.graph import GraphOp, inputs_of
from ...dialects.ir.types import TensorType
from .arrays import Array, to_array
from .functions import NodeFunctions
from .session import Session
from .state import RunError


@register_impls
class GeFunctions(NodeFunctions):
    """`interpreter.register_implementations(GeFunctions(interpreter))`. Tensors are NumPy arrays.

    `call_op` runs a graph, which keeps its variables from one call to the next. Each node goes
    through the interpreter's `run_op`, so its listeners and overrides apply.
    """

    def __init__(self, interpreter: Interpreter) -> None:
        super().__init__(lambda node: self.session(node.graph).runtime)
        self._interpreter = interpreter
        self._sessions: dict[GraphOp, Session] = {}

    def session(self, graph: GraphOp) -> Session:
        """What holds the variables of a graph and its subgraphs."""
        while graph.owner is not None:
            graph = graph.owner.graph
        if graph not in self._sessions:
            module = self._interpreter.module
            self._sessions[graph] = Session(module, graph=graph, interpreter=self._interpreter)
        return self._sessions[graph]

    @impl_callable(GraphOp)
    def call_graph(self, interpreter: Interpreter, op: GraphOp, args: PythonValues) -> PythonValues:
        if op.owner is not None:
            raise RunError(f"{op.describe()} is a subgraph, which only its parent can run")
        names = [node.node_name for node in inputs_of(op)]
        if len(args) > len(names):
            raise RunError(f"{op.describe()} has {len(names)} inputs, not {len(args)}")
        return tuple(self.session(op).run(dict(zip(names, args, strict=False))))

    @impl_attr(TensorType)
    def tensor_value(self, interpreter: Interpreter, attr: Attribute, type: TensorType) -> Array:
        if isinstance(attr, DenseAttr):
            return to_array(attr)
        if not isinstance(attr, DenseIntOrFPElementsAttr):
            raise RunError(f"a value of {type} is a dense<...> or a #ge.dense<...>, not {attr}")
        dense = cast(DenseIntOrFPElementsAttr, attr)
        is_bool = dense.get_element_type() == IntegerType(1)  # xDSL's true is -1.
        return np.array(dense.get_values(), bool if is_bool else None).reshape(dense.get_shape())
