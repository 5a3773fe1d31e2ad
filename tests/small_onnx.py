"""Small ONNX models from text, held to onnxruntime from file to file."""

import numpy as np
import onnx
import onnx.parser
from onnx_node_cases import agree, run_on_onnxruntime
from xdsl.context import Context

from xdsl_ge.dialects.ge import graphs_in
from xdsl_ge.formats import load, save
from xdsl_ge.transforms import Optimize


def model_of(opset, text, **constants):
    """`text` is a graph without its name. It may use the ops of `com.microsoft`."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "com.microsoft" : 1]>'
    model = onnx.parser.parse_model(f"{header} g {text}")
    for name, value in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    return model


def node_case(opset, op, operands, outputs, fed):
    """A model of one node, and its inputs.

    All operands but the first `fed` are constants. None is an omitted one.
    """
    names = ['""' if each is None else f"x{index}" for index, each in enumerate(operands)]
    arrays = {n: np.asarray(x) for n, x in zip(names, operands, strict=True) if x is not None}
    inputs = {name: arrays.pop(name) for name in names[:fed] if name in arrays}
    results = outputs.replace('"", ', "")
    model = model_of(
        opset, f"() => ({results}) {{ {outputs} = {op}({', '.join(names)}) }}", **arrays
    )
    for name, x in inputs.items():
        dtype = onnx.helper.np_dtype_to_tensor_dtype(x.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, x.shape))
    return model, inputs


def op_type(case):
    return case[0].graph.node[0].op_type


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def read(folder, model):
    onnx.save(model, folder / "source.onnx")
    return load(folder / "source.onnx")


def framework_ops(module):
    nodes = [node for graph in graphs_in(module) for node in graph.nodes()]
    return [node for node in nodes if node.op_type == "FrameworkOp"]


def left_in(module):
    return [node.kind.rpartition(":")[2] for node in framework_ops(module)]


def optimized(folder, module):
    Optimize().apply(Context(), module)
    save(module, folder / "result.onnx")
    return onnx.load(folder / "result.onnx")


def run(model, **inputs):
    return run_on_onnxruntime(model.SerializeToString(), inputs)


def assert_agree(results, wanted, **tolerances):
    for got, right in zip(results, wanted, strict=True):
        assert agree(got, right, **tolerances), (got, right)
