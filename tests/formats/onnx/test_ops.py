"""ONNX ops run from the IR alone, also after a trip through a file."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from xdsl.utils.exceptions import InterpretationError

from xdsl_ge.dialects.frameworks.onnx_conventions import OnnxKind
from xdsl_ge.dialects.ge import FrameworkOp, to_attribute
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters.runtime.ops.onnx_ops import run_onnx_op, to_node_proto


def run(op, *inputs, outputs=1, **attributes):
    attributes = {key: to_attribute(value) for key, value in attributes.items()}
    return run_onnx_op(f"ai.onnx::17::{op}", attributes, inputs, outputs)


@pytest.mark.parametrize("suffix", ["mlir", "air"])
def test_node_is_rebuilt(tmp_path, suffix):
    tensor = numpy_helper.from_array(np.arange(3))
    texts = numpy_helper.from_array(np.array(["a", "bc"], object))
    type = helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [2])
    attributes = {
        **{"f": 0.1, "i": -1, "s": b"\xff", "t": tensor, "texts": texts, "type": type},
        **{"fs": [1.0], "is": [1], "ss": [b"a", b"\xfe"], "ts": [tensor], "_own": 1},
        **{"original_type": "mine", "a_pattern": "x", "reference": 1, "value": tensor},
    }
    node = helper.make_node("Op", ["", "x1"], ["", "y1"], domain="my", **attributes)
    for kind in ("FLOATS", "INTS", "STRINGS"):
        node.attribute.add(name=f"no_{kind}", type=kind)
    inputs, outputs = [helper.make_value_info("x1", type)], [helper.make_value_info("y1", type)]
    graph = helper.make_graph([node], "g", inputs, outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("my", 1)])
    onnx.save(model, tmp_path / "m.onnx")
    save(load(tmp_path / "m.onnx"), tmp_path / f"m.{suffix}")
    [op] = [op for op in load(tmp_path / f"m.{suffix}").walk() if isinstance(op, FrameworkOp)]
    is_set = [port.is_set for port in op.input_ports]
    rebuilt = to_node_proto(OnnxKind.parse(op.kind), op.attributes, is_set, len(op.outputs))
    for proto in (node, rebuilt):
        proto.attribute.sort(key=lambda attribute: attribute.name)
    assert rebuilt == node


def test_unset_inputs_and_omitted_outputs():
    x = np.array([3, 1, 3], np.float32)
    assert run("Clip", x, None, np.float32(2))[0].tolist() == [2, 1, 2]
    values, omitted, places = run("Unique", x, outputs=3, omitted_outputs=[1])
    assert (values.tolist(), omitted, places.tolist()) == ([1, 3], None, [1, 0, 1])


def test_sequences():
    [sequence] = run("SequenceConstruct", np.array([1]), np.array([2, 3]))
    assert run("ConcatFromSequence", sequence, axis=0)[0].tolist() == [1, 2, 3]
    [empty] = run("SequenceEmpty", dtype=onnx.TensorProto.INT64)
    assert run("SequenceLength", empty)[0] == 0
    assert run("SequenceInsert", empty, np.array([4]))[0][0].tolist() == [4]


def test_strings():
    assert run("Cast", np.array([b"1.5"], object), to=onnx.TensorProto.FLOAT)[0].tolist() == [1.5]


def test_errors_name_the_op():
    with pytest.raises(InterpretationError, match=r"ai\.onnx::17::Nope: "):
        run("Nope", np.ones(1))
    with pytest.raises(InterpretationError, match=r"MatMul: .*dimension mismatch"):
        run("MatMul", np.ones((2, 3)), np.ones((2, 3)))
    with pytest.raises(InterpretationError, match="Conv2D is not an ONNX op"):
        run_onnx_op("Conv2D", {}, [], 1)
