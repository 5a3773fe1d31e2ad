"""Inputs in the formats that ge-opt cannot write.

generate.py AIR OUT.om|OUT.json      the same graph in that format
generate.py NODES OUT.onnx|OUT.pb    a chain of layers, each a weight, MatMul, Add and Relu
"""

import json
import os
import struct
import sys
from pathlib import Path

_WIDTH = 4
_WEIGHT = struct.pack(f"<{_WIDTH**2}f", *range(_WIDTH**2))
_NODES_PER_LAYER = 4


def om(air: str) -> bytes:
    """One partition, behind a 32-bit table."""
    model = Path(air).read_bytes()
    body = struct.pack("<4I", 1, 0, 0, len(model)) + model
    return struct.pack("<4sII64xI176x", b"IMOD", 256, 0x10000000, len(body)) + body


def atc_json(air: str) -> bytes:
    from xdsl_ge.formats.ge.schema import messages

    model = messages(shallow=False).ModelDef.FromString(Path(air).read_bytes())
    return json.dumps(_document(model)).encode()


def _document(value: object) -> object:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, str | int | float):
        return value
    if hasattr(value, "ListFields"):  # atc leaves out the data of tensors.
        return {f.name: _document(item) for f, item in value.ListFields() if f.name != "data"}
    if hasattr(value, "items"):
        return [{"key": key, "value": _document(item)} for key, item in value.items()]
    return [_document(item) for item in value]


def _layers(nodes: str) -> list[tuple[str, str, list[str]]]:
    """The type, name and inputs of each node. The chain starts from `x`."""
    rows, last = [], "x"
    for n in range(max(int(nodes) // _NODES_PER_LAYER, 1)):
        rows += [("Const", f"w{n}", []), ("MatMul", f"m{n}", [last, f"w{n}"])]
        rows += [("Add", f"a{n}", [f"m{n}", last]), ("Relu", f"r{n}", [f"a{n}"])]
        last = f"r{n}"
    return rows


def onnx_model(nodes: str) -> bytes:
    from onnx import TensorProto, helper

    rows, matrix = _layers(nodes), (TensorProto.FLOAT, [_WIDTH, _WIDTH])
    graph = helper.make_graph(
        [helper.make_node(op, inputs, [name], name) for op, name, inputs in rows if inputs],
        "chain",
        [helper.make_tensor_value_info("x", *matrix)],
        [helper.make_tensor_value_info(rows[-1][1], *matrix)],
        [helper.make_tensor(name, *matrix, _WEIGHT, True) for op, name, _ in rows if op == "Const"],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()


def graph_def(nodes: str) -> bytes:
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    from tensorflow.core.framework.graph_pb2 import GraphDef
    from tensorflow.core.framework.types_pb2 import DT_FLOAT

    graph, f32, shape = GraphDef(), {"type": DT_FLOAT}, {"dim": [{"size": _WIDTH}] * 2}
    tensor = {"dtype": DT_FLOAT, "tensor_shape": shape, "tensor_content": _WEIGHT}
    graph.node.add(name="x", op="Placeholder", attr={"dtype": f32, "shape": {"shape": shape}})
    for op, name, inputs in _layers(nodes):
        attrs = {"T": f32} if inputs else {"dtype": f32, "value": {"tensor": tensor}}
        graph.node.add(name=name, op=op, input=inputs, attr=attrs)
    return graph.SerializeToString()


if __name__ == "__main__":
    source, target = sys.argv[1], Path(sys.argv[2])
    make = {".om": om, ".json": atc_json, ".onnx": onnx_model, ".pb": graph_def}[target.suffix]
    target.write_bytes(make(source))
