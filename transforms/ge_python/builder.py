"""`ge.es`, with which passes build patterns and replacements. Its ops are our definitions."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum
from itertools import islice
from typing import Any, Self

import numpy as np

from ...dialects.definitions import Definition, definition_of
from ...dialects.definitions.attribute_values import checked_value, from_ir, to_ir
from ...dialects.definitions.signatures import REQUIRED
from .graph import UNKNOWN, End, Graph, Node
from .values import DataType, Format, Lacking, StandIn, Tensor, TensorDesc, attribute_for

_scopes: list[tuple[Mapping[str, Any], Sequence[TensorHolder]]] = []
"""The attributes and the control inputs that new nodes get."""


@contextmanager
def _scope(attributes: Mapping[str, Any], tensors: Sequence[TensorHolder]) -> Generator[None]:
    _scopes.append((attributes, tensors))
    try:
        yield
    finally:
        _scopes.pop()


def attr_scope(attr_maps: Mapping[str, Any]) -> Any:
    return _scope(attr_maps, ())


def control_dependency_scope(tensors: Sequence[TensorHolder]) -> Any:
    return _scope({}, tensors)


class InputType(Enum):
    DATA = "Data"
    REF_DATA = "RefData"
    AIPP_DATA = "AippData"
    ANY_DATA = "AnyData"


def _operator(op_type: str, order: int = 1) -> Callable[[Any, Any], Any]:
    return lambda self, other: op_function(op_type)(*(self, other)[::order])


class TensorHolder(StandIn):
    def __init__(self, builder: GraphBuilder, node: Node, index: int = 0) -> None:
        self.builder, self.node, self.index, self.name = builder, node, index, node.name

    add = __add__ = _operator("Add")
    sub = __sub__ = _operator("Sub")
    mul = __mul__ = _operator("Mul")
    div = __truediv__ = _operator("Div")
    __radd__, __rsub__ = _operator("Add", -1), _operator("Sub", -1)
    __rmul__, __rtruediv__ = _operator("Mul", -1), _operator("Div", -1)

    def get_owner_builder(self) -> GraphBuilder:
        return self.builder

    def _get_node_snapshot(self) -> Node:
        return self.node

    def _described(self, **fields: Any) -> Self:
        desc = self.node.get_output_desc(self.index)
        vars(desc).update(fields)
        self.node.update_output_desc(self.index, desc)
        return self

    def set_data_type(self, data_type: Any) -> Self:
        return self._described(data_type=data_type)

    def set_format(self, format: Any) -> Self:
        return self._described(format=format)

    def set_shape(self, shape: Sequence[int]) -> Self:
        return self._described(shape=shape)


def _constant_maker(data_type: Any) -> Callable[..., TensorHolder]:
    def create(self: GraphBuilder, value: Any, shape: Any = None) -> TensorHolder:
        dims = np.shape(value) if shape is None else shape
        node = self.add_node("Const", [], 1)
        node.set_attr("value", Tensor(value, None, data_type, shape=dims))
        node.infer()
        return TensorHolder(self, node)

    return create


class GraphBuilder(StandIn):
    def __init__(self, name: str | None = None) -> None:
        self._graph: Graph | None = Graph(name)
        self.name = self._graph.name
        self._outputs: dict[int, End] = {}

    @property
    def graph(self) -> Graph:
        if self._graph is None:
            raise RuntimeError(f"the builder {self.name} has built its graph, and is used up")
        return self._graph

    def add_node(self, op_type: str, operands: Sequence[Any], outputs: int) -> Node:
        sources = [None if each is None else self._end(each) for each in operands]
        name = f"{op_type}_{len(self.graph.nodes)}"
        node = Node(self.graph, op_type, name, len(sources), [UNKNOWN] * outputs)
        for port, source in enumerate(sources):
            node.connect(port, source)
        for attributes, tensors in _scopes:
            node.attrs |= {key: attribute_for(value) for key, value in attributes.items()}
            self.add_control_dependency(TensorHolder(self, node), tensors)
        return node

    def _end(self, value: Any) -> End:
        """Numbers become f32 or i64, whatever stands beside them."""
        if not isinstance(value, TensorHolder):
            kind = np.asarray(value).dtype.kind if isinstance(value, int | float | list) else "O"
            if kind not in "bif":
                raise TypeError(f"an input takes a tensor, a number or a list, not {value!r}")
            is_float = kind == "f" and value != []
            value = self.create_const_float(value) if is_float else self.create_const_int64(value)
        if value.builder is not self:
            raise ValueError(f"the tensor {value.name} belongs to another builder")
        return value.node, value.index

    def create_input(
        self,
        index: int,
        *,
        name: str | None = None,
        type_str: InputType = InputType.DATA,
        data_type: Any = DataType.DT_FLOAT,
        format: Any = Format.FORMAT_ND,
        shape: Sequence[int] | None = None,
    ) -> TensorHolder:
        if type_str is not InputType.DATA:
            raise Lacking(f"xdsl-ge lacks inputs of the type {type_str.value}")
        type = TensorDesc(shape, format, data_type).as_type()
        node = Node(self.graph, "Data", name or f"input_{index}", 0, [type])
        node.set_attr("index", index)
        return TensorHolder(self, node)

    def create_inputs(self, num: int, start_index: int = 0) -> list[TensorHolder]:
        return [self.create_input(start_index + index) for index in range(num)]

    create_const_float = create_scalar_float = _constant_maker(DataType.DT_FLOAT)
    create_const_int32 = create_scalar_int32 = _constant_maker(DataType.DT_INT32)
    create_const_int64 = create_scalar_int64 = _constant_maker(DataType.DT_INT64)
    create_const_uint32 = create_scalar_uint32 = _constant_maker(DataType.DT_UINT32)
    create_const_uint64 = create_scalar_uint64 = _constant_maker(DataType.DT_UINT64)
    create_vector_int64 = create_const_int64

    def _set_graph_attr(self, attr_name: str, value: Any) -> None:
        self.graph.set_attr(attr_name, value)

    def _set_node_attr(self, tensor: TensorHolder, attr_name: str, value: Any) -> None:
        tensor.node.set_attr(attr_name, value)

    def _set_tensor_attr(self, tensor: TensorHolder, attr_name: str, value: Any) -> None:
        tensor.node.set_output_attr(attr_name, tensor.index, value)

    set_graph_attr_int64 = set_graph_attr_string = set_graph_attr_bool = _set_graph_attr
    set_node_attr_int64 = set_node_attr_string = set_node_attr_bool = _set_node_attr
    set_tensor_attr_int64 = set_tensor_attr_string = set_tensor_attr_bool = _set_tensor_attr

    def add_control_dependency(
        self, dst_tensor: TensorHolder, src_tensors: Sequence[TensorHolder]
    ) -> None:
        for each in src_tensors:
            self.graph.add_control_edge(each.node, dst_tensor.node)

    def set_graph_output(self, tensor: TensorHolder, output_index: int) -> None:
        self._outputs[output_index] = self._end(tensor)

    def build_and_reset(self, outputs: Any = None) -> Graph:
        tensors: Any = outputs or ()
        is_list = outputs is None or isinstance(outputs, list)
        if not is_list or not all(isinstance(x, TensorHolder) for x in tensors):
            raise TypeError("the outputs of a graph must be a list of tensors")
        for index, each in enumerate(tensors):
            self.set_graph_output(each, index)
        graph, self._graph = self.graph, None
        graph.add_net_output([self._outputs[index] for index in sorted(self._outputs)])
        return graph


class _Outputs(list[Any]):
    """By position, or by the name of the port."""


def op_function(op_type: str) -> Callable[..., Any]:
    """It takes the inputs, then the number of each repeated output, and attributes by keyword."""
    definition = definition_of(op_type)
    assert definition is not None
    inputs, outputs = definition.signature.inputs, definition.signature.outputs
    counts = [f"{port.name}_num" for port in outputs if port.kind == "dynamic"]
    names = [*(port.name for port in inputs), *counts]

    def function(*positional: Any, owner_builder: Any = None, **keywords: Any) -> Any:
        named = {key.removesuffix("_"): value for key, value in keywords.items()}
        if definition.form == "declared":
            operands, sizes = [*positional], [1]
        else:
            if len(positional) > len(names):
                raise TypeError(f"{op_type} takes {', '.join(names)}, and attributes by keyword")
            given = dict(zip(names, positional, strict=False))
            given |= {name: named.pop(name, None) for name in names[len(positional) :]}
            for name in (*(port.name for port in inputs if port.kind != "optional"), *counts):
                if given[name] is None:
                    raise TypeError(f"{op_type} needs {name}")
            operands = [
                each
                for port in inputs
                for each in (given[port.name] if port.kind == "dynamic" else [given[port.name]])
            ]
            sizes = [given.get(f"{port.name}_num", 1) for port in outputs]
        builder = next((x.builder for x in operands if isinstance(x, TensorHolder)), owner_builder)
        if builder is None:
            raise ValueError(f"{op_type} needs a tensor among its inputs, or an owner_builder")
        node = builder.add_node(op_type, operands, sum(sizes))
        _set_attributes(node, definition, named)
        made, results = (TensorHolder(builder, node, i) for i in range(sum(sizes))), _Outputs()
        for port, size in zip(outputs, sizes, strict=False):
            results.append([*islice(made, size)] if port.kind == "dynamic" else next(made))
            setattr(results, port.name, results[-1])
        return results if len(results) > 1 else results[0] if results else next(made)

    function.__name__ = op_type
    return function


def _set_attributes(node: Node, definition: Definition[Any], given: Mapping[str, Any]) -> None:
    declared, options = definition.signature.attributes, definition.options
    others = (*options.get("notes", "").split(), *options.get("idle", ()))
    for name, value in given.items():
        if name not in declared and name not in others and definition.form != "declared":
            raise Lacking(f"xdsl-ge lacks the attribute {name} of {node.type}")
        if value is not None:
            node.set_attr(name, value)
        if value is not None and name in declared:
            plain = checked_value(declared[name]._replace(choices=()), from_ir(node.attrs[name]))
            node.attrs[name] = to_ir(declared[name], plain)
    for name, value in node.declared_attrs().items():
        if value is None and declared[name].default is REQUIRED and not declared[name].marks:
            raise TypeError(f"{node.type} needs the attribute {name}")
