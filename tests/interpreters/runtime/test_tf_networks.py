"""Frozen networks come in as GE's own ops, the ones that atc picks, and keep their results."""

from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest
from support import SHARED, apply_passes, needs_shared

from xdsl_ge.dialects.ir.literals import as_text, to_python
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters import Session
from xdsl_ge.transforms.outputs import select_outputs

if find_spec("tensorflow") is None:
    pytest.skip("needs the tf extra", allow_module_level=True)

from xdsl_ge.formats.tf.api import tf, v1


def noise(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32) / 2


def mobile_net(x):
    def normalized(y):
        scale, offset, mean, variance = noise(4, y.shape[-1])
        return v1.nn.fused_batch_norm(y, scale, offset, mean, abs(variance), is_training=False)[0]

    x = tf.nn.relu6(normalized(tf.nn.conv2d(x, noise(3, 3, 3, 8), 2, "SAME")))
    y = tf.nn.relu6(normalized(tf.nn.depthwise_conv2d(x, noise(3, 3, 8, 2), [1] * 4, "SAME")))
    y *= tf.sigmoid(tf.reduce_mean(y, [1, 2], keepdims=True))
    x += normalized(tf.nn.conv2d(y, noise(1, 1, 16, 8), 1, "VALID"))
    x = tf.nn.avg_pool2d(tf.pad(x, [[0, 0], [0, 1], [0, 1], [0, 0]]), 2, 2, "SAME")
    return tf.nn.softmax(tf.nn.bias_add(tf.reduce_mean(x, [1, 2]) @ noise(8, 5), noise(5)))


def attention(x):
    def heads(seed):
        return tf.einsum("abc,cde->abde", x, noise(8, 2, 4) * seed)

    scores = tf.einsum("aecd,abcd->acbe", heads(1), heads(2)) / 2
    mask = tf.linalg.band_part(tf.ones(tf.shape(scores)[2:]), -1, 0)
    weights = tf.nn.softmax(tf.where(mask > 0, scores, -1e9))
    mixed = tf.transpose(weights @ tf.transpose(heads(-1), [0, 2, 1, 3]), [0, 2, 1, 3])
    x += tf.nn.gelu(tf.tensordot(tf.reshape(mixed, tf.shape(x)), noise(8, 8), 1))
    return tf.nn.batch_normalization(x, *tf.nn.moments(x, -1, keepdims=True), noise(8), 1.5, 1e-3)


def lstm_step(state, x):
    gates = tf.nn.bias_add(x @ noise(8, 12) + state[0] @ noise(3, 12), noise(12))
    i, f, g, o = tf.split(gates, 4, 1)
    cell = tf.sigmoid(f) * state[1] + tf.sigmoid(i) * tf.tanh(g)
    return tf.sigmoid(o) * tf.tanh(cell), cell


def unrolled_lstm(x):
    state = (tf.zeros([tf.shape(x)[0], 3]),) * 2
    for step in tf.unstack(x, axis=1):
        state = lstm_step(state, step)
    return state[0]


def looped_lstm(x):
    zeros = tf.zeros([tf.shape(x)[0], 3])
    return tf.scan(lstm_step, tf.transpose(x, [1, 0, 2]), (zeros, zeros))[0]


def by_tensorflow(graph, inputs, output):
    with v1.Session(graph=graph) as session:
        return session.run(f"{output}:0", {f"{name}:0": x for name, x in inputs.items()})


def in_each_form(path, output, tmp_path):
    """Functions that run the graph: as it is read, from an .air, optimized, and as ONNX."""
    module = load(path)
    select_outputs(module, [output])
    assert [n for n in module.ops.first.nodes() if n.op_type == "FrameworkOp" or n.misfit] == []
    save(module, tmp_path / "g.air")
    optimized = apply_passes(load(tmp_path / "g.air"), "ge-optimize")
    runs = [Session(each).run for each in (module, load(tmp_path / "g.air"), optimized)]
    if any(node.op_type == "Enter" for node in module.ops.first.nodes()):
        return runs  # ONNX has no loops of Switch and Merge.
    onnxruntime = pytest.importorskip("onnxruntime")
    save(module, tmp_path / "g.onnx")
    return [*runs, partial(onnxruntime.InferenceSession(tmp_path / "g.onnx").run, None)]


@pytest.mark.parametrize(
    ("model", "shape"),
    [(mobile_net, [9, 8, 3]), (attention, [5, 8]), (unrolled_lstm, [3, 8]), (looped_lstm, [4, 8])],
)
def test_network_with_any_batch(graph, tmp_path, model, shape):
    tf.identity(model(v1.placeholder(tf.float32, [None, *shape], "x")), "y")
    (tmp_path / "g.pb").write_bytes(graph.as_graph_def().SerializeToString())
    runs = in_each_form(tmp_path / "g.pb", "y", tmp_path)
    for batch in (1, 3):
        inputs = {"x": noise(batch, *shape)}
        expected = by_tensorflow(graph, inputs, "y")
        for run in runs:
            np.testing.assert_allclose(run(inputs)[0], expected, 1e-4, 1e-5, strict=True)


PONG, AUTOENCODER = "modelzoo_a3c_pong", "modelzoo_autoencoder"


@needs_shared
@pytest.mark.parametrize(
    ("name", "output"),
    [(PONG, "W_0/actor/ap/Softmax"), (PONG, "out_a"), (AUTOENCODER, "generation/output")],
)
def test_frozen_graph(graph, tmp_path, name, output):
    graph_def = v1.GraphDef.FromString((SHARED / f"compiled/{name}.pb").read_bytes())
    for node in graph_def.node:
        if node.name == "random_normal/stddev":  # No two programs draw the same numbers.
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(0.0))
    (tmp_path / "g.pb").write_bytes(graph_def.SerializeToString())
    tf.import_graph_def(graph_def, name="")
    (x,) = [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]
    inputs = {x.op.name: noise(*[dim or 100 for dim in x.shape])}
    expected = by_tensorflow(graph, inputs, output)
    for run in in_each_form(tmp_path / "g.pb", output, tmp_path):
        np.testing.assert_allclose(run(inputs)[0], expected, 1e-4, 1e-5, strict=True)


# atc's later passes turn a constant input into an attribute.
BEFORE_COMPILING = {"ArgMaxD": "ArgMaxV2", "Conv2DBackpropInputD": "Conv2DBackpropInput"}


@needs_shared
@pytest.mark.parametrize(
    ("name", "folder", "count"), [(PONG, "compiled", 3), (AUTOENCODER, "corpus/ge", 9)]
)
def test_the_choices_are_those_of_atc(name, folder, count):
    ours = {n.node_name: n for n in load(SHARED / f"compiled/{name}.pb").ops.first.nodes()}
    compared = 0
    for theirs in load(SHARED / f"{folder}/{name}.om").ops.first.nodes():
        node = ours.get(theirs.node_name)
        if node is None or node.role or theirs.is_fused:
            continue
        compared += 1
        assert node.op_type == BEFORE_COMPILING.get(theirs.kind, theirs.kind)
        if theirs.kind == node.op_type:
            names = [[port.name for port in each.input_ports] for each in (node, theirs)]
            assert names[0] == names[1][: len(node.inputs)]
        # Its shape inference has also worked out the pads of SAME padding.
        is_same = as_text(node.attributes.get("padding")) == "SAME"
        for key in node.attributes.keys() - ({"pads"} if is_same else set()):
            assert to_python(node.attributes[key]) == to_python(theirs.attributes[key])
    assert compared == count
