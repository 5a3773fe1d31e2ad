"""Write a graph as ONNX, and hold the model to ONNX's checker and to onnxruntime."""

import numpy as np
import pytest
from op_checks import floats

from xdsl_ge.dialects.definitions import constant
from xdsl_ge.dialects.ge import GraphBuilder
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.interpreters import Session

onnx = pytest.importorskip("onnx")
runtime = pytest.importorskip("onnxruntime")


def exported(module, opset=None):
    from xdsl_ge.formats.onnx.writer import write_onnx

    model = onnx.ModelProto.FromString(b"".join(write_onnx(module, opset=opset)))
    onnx.checker.check_model(model, full_check=True)
    return model


def session_of(model):
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return runtime.InferenceSession(source, options)


def op_types(graph):
    """Of all nodes but Constants, with those of subgraphs."""
    types = []
    for node in graph.node:
        types += [node.op_type] * (node.op_type != "Constant")
        types += [each for attribute in node.attribute for each in op_types(attribute.g)]
    return types


def assert_same(actual, expected):
    for own, other in zip(actual, expected, strict=True):
        if other.dtype.kind == "f":
            tolerance = 4e-3 if other.dtype == np.float16 else 1e-4
            np.testing.assert_allclose(own, other, tolerance, tolerance / 10, strict=True)
        else:
            np.testing.assert_array_equal(own, other, strict=True)


def module_of(function, *arrays, layout="ND", named_axes=()):
    """A graph of a function. The first input has this layout, and names for these dims."""
    g, inputs = GraphBuilder("g"), []
    for index, array in enumerate(arrays):
        dims = [f"d{a}" if a in named_axes and not index else d for a, d in enumerate(array.shape)]
        type = tensor(dims, constant(array).dtype, "ND" if index else layout)
        inputs.append(g.data(f"x{index}", type))
    results = function(*inputs)
    g.output(*(results if isinstance(results, tuple | list) else [results]))
    return g.module()


def nodes_that_compute(function, *arrays, opset=None, **types):
    """The types of the nodes that a function is written as. They give what a session gives."""
    module = module_of(function, *arrays, **types)
    feeds = {f"x{index}": array for index, array in enumerate(arrays)}
    model = exported(module, opset)
    assert_same(session_of(model).run(None, feeds), Session(module).run(feeds))
    return " ".join(op_types(model.graph))


CACHE_UNITS = {"past": 3, "total": 8}
"""A mask covers the cached tokens and five new ones."""


def sample_feeds(model, size):
    """Each dynamic axis is long enough for the strides of the network that has it."""
    random, feeds = np.random.default_rng(size), {}
    if any(info.name == "sr" for info in model.graph.input):  # A voice detector has a fixed window.
        return {"input": floats(size, 512), "state": floats(2, size, 128), "sr": np.array(16000)}
    for info in model.graph.input:
        dims = info.type.tensor_type.shape.dim
        unit = 32 if len(dims) == 4 else 2000 if "values" in info.name else 5
        shape = [
            dim.dim_value
            if dim.HasField("dim_value")
            else size * (CACHE_UNITS.get(dim.dim_param, unit) if axis else 1)
            for axis, dim in enumerate(dims)
        ]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(info.type.tensor_type.elem_type)
        numbers = (
            random.standard_normal(shape) if dtype.kind == "f" else random.integers(0, 2, shape)
        )
        feeds[info.name] = np.asarray(numbers + size * (dtype.kind == "i" and not shape), dtype)
    return feeds
