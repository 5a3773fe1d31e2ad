"""What the tests of convolutions, pools, resizing and quantization share."""

import numpy as np
import onnxruntime
from onnx import helper

from xdsl_ge.dialects.definitions import Facts, constant
from xdsl_ge.dialects.definitions.expressions import Leaf
from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.dialects.ir.ports import Port, PortsAttr
from xdsl_ge.dialects.origins import with_logical_type
from xdsl_ge.interpreters.kernels import Call, evaluate
from xdsl_ge.interpreters.kernels.evaluation import Program


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def value_of(expression):
    return Program([], [expression]).run([])[0]


def typed(shape, layout="ND", dtype="f32"):
    """An operand of which only the type is known."""
    return Leaf(Facts.of(tensor(shape, dtype, layout)), None)


def reordered(items, layout):
    """An array or a list with the channels first, in another layout."""
    order = ["NCHW".index(axis) if len(layout) == 4 else "NCDHW".index(axis) for axis in layout]
    return items.transpose(order) if isinstance(items, np.ndarray) else [items[at] for at in order]


def laid_out(array, layout):
    return constant(reordered(array, layout), layout=layout)


def in_pairs(pads):
    """ONNX's pads in GE's order."""
    return np.reshape(pads, (2, -1)).T.ravel().tolist()


def by_onnxruntime(op_type, *inputs, **attributes):
    names = ["" if x is None else f"x{index}" for index, x in enumerate(inputs)]
    feeds = {name: x for name, x in zip(names, inputs, strict=True) if name}
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    node = helper.make_node(op_type, names, ["y"], **attributes)
    graph = helper.make_graph([node], "g", declared, [helper.make_empty_tensor_value_info("y")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]


def assert_close(expression, expected):
    np.testing.assert_allclose(value_of(expression), expected, rtol=1e-4, atol=1e-4, strict=True)


def in_blocks(x, width=16):
    """NCHW as NC1HWC0."""
    x = np.pad(x, [(0, 0), (0, -x.shape[1] % width), (0, 0), (0, 0)])
    return x.reshape(len(x), -1, width, *x.shape[2:]).transpose(0, 1, 3, 4, 2)


def in_fractals(filter):
    """NCHW as FRACTAL_Z."""
    blocks = in_blocks(np.pad(filter, [(0, -len(filter) % 16), (0, 0), (0, 0), (0, 0)]))
    return blocks.transpose(1, 2, 3, 0, 4).reshape(-1, len(blocks) // 16, 16, 16)


def assert_close_when_packed(op_type, inputs, expected, **attributes):
    """Each tensor is an NCHW array, with the layout that the node has it in."""

    def stored(x, layout):
        dtype = {"float16": "f16", "float32": "f32", "int8": "i8"}[x.dtype.name]
        if layout == "ND":
            return x, tensor(x.shape, dtype), Port("")
        array = (
            in_fractals(x) if layout == "FRACTAL_Z" else in_blocks(x, 32 if dtype == "i8" else 16)
        )
        return (
            array,
            tensor(array.shape, dtype, layout),
            with_logical_type(Port(""), tensor(x.shape, dtype, "NCHW")),
        )

    g = GraphBuilder()
    arrays, types, ports = zip(*[stored(*each) for each in inputs], strict=True)
    wanted, type, port = stored(*expected)
    operands = [g.data(f"x{index}", each) for index, each in enumerate(types)]
    node = g.op(op_type, "n", operands, type, **attributes).op
    node.properties["node_ports"] = PortsAttr.of(ports, [port])
    assert node.misfit is None
    (actual,) = evaluate(Call.of(node), arrays)
    np.testing.assert_allclose(actual, wanted, rtol=2e-3, atol=1e-3, strict=True)
