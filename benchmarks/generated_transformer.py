"""Build a transformer in ONNX as PyTorch would export it, with all its shape code."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

_HEADS = 4


class _Transformer:
    """Its matrices go straight into a file, so their size is not bound by memory."""

    def __init__(self, width: int, data: BinaryIO, has_cache: bool) -> None:
        self.nodes: list[NodeProto] = []
        self.weights: list[TensorProto] = []
        self._width, self._data, self._random = width, data, np.random.default_rng(0)
        self._has_cache = has_cache
        self.past: list[ValueInfoProto] = []
        self.present: list[ValueInfoProto] = []

    def op(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        name = f"{op_type}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, inputs, [name], name, **attributes))
        return name

    def constant(self, value: Any, dtype: type = np.float32) -> str:
        return self.op("Constant", value=numpy_helper.from_array(np.array(value, dtype)))

    def weight(self, *shape: int) -> str:
        array = (self._random.random(shape, np.float32) - 0.5) / shape[0] ** 0.5
        name = f"w{len(self.weights)}"
        make = self._external if array.ndim > 1 else numpy_helper.from_array
        self.weights.append(make(array, name))
        return name

    def _external(self, array: np.ndarray, name: str) -> TensorProto:
        tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=array.shape)
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": Path(self._data.name).name, "offset": self._data.tell()}
        for key, value in (place | {"length": self._data.write(array.data)}).items():
            tensor.external_data.add(key=key, value=str(value))
        return tensor

    def linear(self, x: str, rows: int, columns: int) -> str:
        product = self.op("MatMul", x, self.weight(rows, columns))
        return self.op("Add", self.weight(columns), product)

    def normalized(self, x: str) -> str:
        op = self.op
        centered = op("Sub", x, op("ReduceMean", x, axes=[-1]))
        variance = op("ReduceMean", op("Pow", centered, self.constant(2)), axes=[-1])
        y = op("Div", centered, op("Sqrt", op("Add", variance, self.constant(1e-5))))
        return op("Add", op("Mul", y, self.weight(self._width)), self.weight(self._width))

    def viewed(self, x: str, *last_dims: int) -> str:
        """`x.view(*x.shape[:2], *last_dims)`"""
        op, integer = self.op, np.int64
        dims = [op("Gather", op("Shape", x), self.constant(axis, integer)) for axis in (0, 1)]
        parts = [op("Unsqueeze", dim, self.constant([0], integer)) for dim in dims]
        parts += [self.constant([dim], integer) for dim in last_dims]
        return op("Reshape", x, op("Concat", *parts, axis=0))

    def cached(self, x: str, axis: int) -> str:
        """Behind the keys or values of earlier tokens."""
        y = self.op("Concat", past := f"past{len(self.past)}", x, axis=axis)
        for values, name, length in ((self.past, past, "past"), (self.present, y, "total")):
            dims: list[int | str] = ["batch", _HEADS, self._width // _HEADS]
            dims.insert(axis, length)
            values.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, dims))
        return y

    def attention(self, x: str) -> str:
        op, width = self.op, self._width
        q, k, v = [
            op("Transpose", self.viewed(self.linear(x, width, width), _HEADS, -1), perm=perm)
            for perm in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        ]
        if self._has_cache:
            k, v = self.cached(k, 3), self.cached(v, 2)
        scores = op("Div", op("MatMul", q, k), self.constant((width / _HEADS) ** 0.5))
        heads = op("Transpose", op("MatMul", op("Softmax", scores), v), perm=[0, 2, 1, 3])
        return self.linear(self.viewed(heads, width), width, width)

    def feed_forward(self, x: str) -> str:
        op, width = self.op, self._width
        y = self.linear(x, width, 4 * width)
        gate = op("Add", op("Erf", op("Div", y, self.constant(2**0.5))), self.constant(1))
        return self.linear(op("Mul", op("Mul", y, gate), self.constant(0.5)), 4 * width, width)


def save_transformer(path: Path, layers: int, width: int, has_cache: bool = False) -> None:
    """With unknown batch and sequence dims. Its matrices lie beside it, as external data."""
    with path.with_suffix(".weights").open("wb") as data:
        net, x = _Transformer(width, data, has_cache), "tokens"
        for _ in range(layers):
            for block in (net.attention, net.feed_forward):
                x = net.normalized(net.op("Add", x, block(x)))
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", "sequence", width])]
        for name in ("tokens", x)
    )
    inputs, outputs = inputs + net.past, outputs + net.present
    graph = helper.make_graph(net.nodes, "transformer", inputs, outputs, net.weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, path)
