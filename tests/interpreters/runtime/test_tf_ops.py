"""Ops run from their attributes in the IR give what they give in a TensorFlow session."""

from importlib.util import find_spec

import numpy as np
import pytest
from xdsl.utils.exceptions import InterpretationError

from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.dialects.ir.attributes import DTypeAttr
from xdsl_ge.dialects.ir.literals import to_attribute
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters.runtime.ops.tf_ops import run_tf_op

if find_spec("tensorflow") is None:
    pytest.skip("needs the tf extra", allow_module_level=True)

from xdsl_ge.formats.tf import import_patterns
from xdsl_ge.formats.tf.api import tf, v1


@pytest.mark.parametrize("suffix", [".mlir", ".air"])
def test_ops_agree_with_a_session(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(import_patterns, "ALIASES", {})  # So that they all stay FrameworkOps.
    with tf.Graph().as_default() as graph, v1.Session() as session:
        x = tf.constant(np.arange(16, dtype="f").reshape(1, 4, 4, 1))
        results = [
            tf.nn.conv2d(x, tf.ones([2, 2, 1, 1]), 1, "SAME"),
            tf.nn.leaky_relu(-x, 0.3),
            tf.squeeze(x),
            x[0, 1:, ::2],
            tf.split(x, 2, 1)[0],
            tf.identity_n([x, tf.constant(1)])[0],
            tf.ensure_shape(x, [None, 4, 4, 1]),
            tf.strings.join([b"a", b"\0"], b"\xff"),
            tf.cast(x, tf.bfloat16),
        ]
        cases = [(r.op.name, *session.run([[*r.op.inputs], r.op.outputs])) for r in results]
    (tmp_path / "g.pb").write_bytes(graph.as_graph_def().SerializeToString())
    save(load(tmp_path / "g.pb"), tmp_path / f"g{suffix}")
    nodes = {node.node_name: node for node in load(tmp_path / f"g{suffix}").ops.first.nodes()}

    def as_array(value):
        return np.asarray(value, object if isinstance(value, bytes) else None)

    for name, inputs, expected in cases:
        node = nodes[name]
        outputs = run_tf_op(node.kind, node.attributes, [*map(as_array, inputs)], len(expected))
        for output, value in zip(outputs, expected, strict=True):
            np.testing.assert_array_equal(output, as_array(value), strict=True)


@pytest.mark.parametrize(
    ("kind", "input_count", "message"),
    [
        ("Custom", 1, "has no op"),
        ("RandomUniform", 1, "has state"),
        ("MatMul", 1, "takes 2 inputs, not 1"),
        ("MatMul", 2, "cannot run MatMul: Matrix size-incompatible"),
        ("Pack", 1, "lacks the attribute or type 'N'"),
    ],
)
def test_errors_name_the_cause(kind, input_count, message):
    with pytest.raises(InterpretationError, match=message):
        run_tf_op(kind, {"T": DTypeAttr(DType.FLOAT)}, [np.ones((2, 3), "f")] * input_count, 1)


def test_type_attribute_that_an_old_file_lacks_takes_its_default():
    inputs = [np.int32(0), np.int32([2]), np.int32([3])]
    offsets = run_tf_op("ConcatOffset", {"N": to_attribute(2)}, inputs, 2)
    assert [offset.tolist() for offset in offsets] == [[0], [2]]
