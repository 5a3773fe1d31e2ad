"""Each op that becomes GE's own gives TensorFlow's results, and a near miss stays a FrameworkOp."""

# ruff: noqa: SIM905

from importlib.util import find_spec

import numpy as np
import pytest

from xdsl_ge.formats import load
from xdsl_ge.interpreters import Session

if find_spec("tensorflow") is None:
    pytest.skip("needs the tf extra", allow_module_level=True)

from xdsl_ge.formats.tf.aliases import ALIASES
from xdsl_ge.formats.tf.api import tf, v1
from xdsl_ge.formats.tf.compositions import COMPOSITIONS

raw = tf.raw_ops
EDGES = np.float32([-np.inf, -7, -2.5, -1, -0.5, 0, 0.5, 1, 1.5, 6, 30, np.inf, np.nan])
WHOLE = np.int32([-7, -4, -1, 1, 2, 7])


def op(kind, *inputs, **attributes):
    """A raw op, with its inputs by position."""
    names = [arg.name for arg in v1.get_default_graph().op_def_for_type(kind).input_arg]
    keywords = [KEYWORDS.get((kind, name), name) for name in names]
    return getattr(raw, kind)(**dict(zip(keywords, inputs, strict=True)), **attributes)


KEYWORDS = {
    **{(kind, "reduction_indices"): "axis" for kind in "All Any Max Mean Min Prod Sum".split()},
    ("EuclideanNorm", "reduction_indices"): "axis",
    ("ExpandDims", "dim"): "axis",
    ("Split", "split_dim"): "axis",
    ("SplitV", "split_dim"): "axis",
    ("Where", "input"): "condition",
    ("Select", "t"): "x",
    ("Select", "e"): "y",
}


class Inputs:
    """Makes placeholders whose first dim is unknown, and keeps what to feed them."""

    def __init__(self):
        self.feeds, self._rng = {}, np.random.default_rng(0)

    def of(self, value):
        value = np.asarray(value)
        shape = [None, *value.shape[1:]][: value.ndim]
        placeholder = v1.placeholder(tf.as_dtype(value.dtype), shape)
        self.feeds[placeholder.op.name] = value
        return placeholder

    def __call__(self, *shape):
        return self.of(self._rng.standard_normal(shape, np.float32))


def elementwise(new):
    x, column, i, j = map(new.of, (EDGES, EDGES[:, None], WHOLE, WHOLE[:, None]))
    for kind in """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Elu Erf Erfc Exp Expm1 Floor
        Inv IsFinite IsInf IsNan Log Log1p Neg OnesLike PreventGradient Reciprocal Relu Relu6 Rint
        Round Rsqrt Selu Sigmoid Sign Sin Sinh Snapshot Softplus Softsign Sqrt Square StopGradient
        Tan Tanh ZerosLike""".split():
        op(kind, x)
    for kind in ("Abs", "Invert", "Neg", "Relu", "Relu6", "Round", "Sign", "Square"):
        op(kind, i)
    for kind in """Add AddV2 Div Equal FloorDiv FloorMod Greater GreaterEqual Less LessEqual Maximum
        Minimum Mod Mul NotEqual SquaredDifference Sub TruncateDiv TruncateMod""".split():
        op(kind, x, column), op(kind, i, j)
    for kind in ("Atan2", "DivNoNan", "MulNoNan", "Pow", "RealDiv", "Xdivy", "Xlog1py", "Xlogy"):
        op(kind, x, column)
    for kind in ("BitwiseAnd", "BitwiseOr", "BitwiseXor"):
        op(kind, i, j)
    y = new.of(np.float32([-2, -0.5, 0, 0.5, 6, 7]))
    for stem in """Elu LeakyRelu Relu Relu6 Selu Softplus Softsign""".split():
        op(f"{stem}Grad", new(6), y)
    for stem in ("Reciprocal", "Rsqrt", "Sigmoid", "Sqrt", "Tanh"):
        op(f"{stem}Grad", y, new(6))
    op("LeakyRelu", x), op("LeakyRelu", x, alpha=3.0), op("Pow", i, abs(j))
    op("ClipByValue", x, -1.0, 2.0), op("ClipByValue", y, 2.0, -1.0), op("AddN", [x, x, x])
    op("ApproximateEqual", y, y * 1.1, tolerance=0.1), op("AccumulateNV2", [y, y], shape=[6])
    op("LogicalOr", op("LogicalAnd", i > 0, j > 0), op("LogicalNot", i > 1))
    op("Select", y > 0, new(6, 6), new(6, 6)), op("SelectV2", y > 0, new(6, 6), 1.0)
    for dtype in (tf.int32, tf.bool, tf.half, tf.bfloat16, tf.float64):
        tf.tanh(tf.cast(tf.cast(y * 1.37, dtype), tf.half))


def reductions(new):
    x, i = new(3, 4, 5), new.of([[-7, 2, 1], [4, 4, -1]])
    for axes in (np.int32([]), -1, [0, 2], new.of(np.int32([1]))):
        for kind in ("EuclideanNorm", "Max", "Mean", "Min", "Prod", "Sum"):
            op(kind, x, axes), op(kind, x, axes, keep_dims=True)
        op("All", x > -1, axes), op("Any", x > 1, axes)
    for kind in ("Max", "Mean", "Min", "Prod", "Sum"):
        op(kind, i, 1), op(kind, new(0, 2), 0)
    op("ArgMax", i, -1), op("ArgMax", x, 0, output_type=tf.int32)
    op("ArgMin", i, -1), op("ArgMin", x, 0, output_type=tf.int32)
    op("Cumsum", x, -1, exclusive=True), op("Cumprod", x, 0, reverse=True)
    op("Softmax", x), op("LogSoftmax", x), op("L2Loss", x), op("TopKV2", i, 2)
    op("SoftmaxCrossEntropyWithLogits", new(2, 3), new(2, 3))
    op("SparseSoftmaxCrossEntropyWithLogits", new(2, 3), [2, 0])
    op("InTopKV2", new(4, 3), [2, 0, 1, 1], 2), op("InTopK", new(4, 3), [2, 0, 1, 1], k=2)
    op("Unique", new.of([3, 1, 3, 2])), op("Where", x > 0), op("Where", i)
    op("UnsortedSegmentSum", x, [1, -1, 1], 3)


def movement(new):
    x, empty = new(2, 4, 6), new(0, 3)
    op("Reshape", x, [-1, 8]), op("Reshape", empty, [0, 0]), op("Reshape", empty, new.of([0, 5]))
    op("Shape", x), op("Shape", x, out_type=tf.int64), op("Size", x, out_type=tf.int64)
    op("ShapeN", [x, empty]), op("Rank", x), op("IdentityN", [x, empty])
    op("Squeeze", op("ExpandDims", x, -2)), op("Squeeze", new(1, 2, 1), axis=[-1])
    op("Concat", 1, [x, x]), op("ConcatV2", [x, x], -1), op("Pack", [x, x], axis=-1)
    op("Unpack", x, num=4, axis=-2), op("Split", -1, x, num_split=3)
    op("SplitV", x, [1, -1], 1, num_split=2), op("Slice", x, [0, 1, 2], [-1, 2, -1])
    for y in (x[-1], x[..., None, ::-2], x[:, -9:9, 5:1:-1], x[:, 3:1]):
        tf.gradients(y, x)
    op("Transpose", x, [2, 0, 1]), op("Tile", x, [2, 1, 0]), op("ReverseV2", x, [-1, 0])
    op("ReverseV2", x, np.int32([])), op("ReverseSequence", x, [3, 0], seq_dim=1)
    op("BroadcastTo", x, [3, 2, 4, 6]), op("Fill", tf.shape(x), 2.5), op("Range", 7, -1, -3)
    op("Range", 0.0, 0.3, 0.1), op("Range", 1.0, 0.1, -0.3)
    op("Range", 0.0, 1.0, 0.1), op("OneHot", [2, -1, 9], 3, 1.0, -1.0, axis=0)
    op("Gather", x, [1, 1]), op("GatherV2", x, [[3], [0]], -2), op("GatherNd", x, [[1, 3]])
    op("GatherV2", x, [[3], [0]], 2, batch_dims=1), op("GatherV2", x, [[3], [0]], 1, batch_dims=-1)
    pads = [[0, 1], [2, 0], [1, 1]]
    op("Pad", x, pads), op("PadV2", x, pads, 7.0), op("MirrorPad", x, pads, mode="SYMMETRIC")
    op("BatchToSpaceND", op("SpaceToBatchND", x, [3], [[1, 1]]), [3], [[0, 1]])
    image, pads = new(2, 4, 6, 4), [[1, 1], [0, 2]]
    op("BatchToSpace", op("SpaceToBatch", image, pads, block_size=2), pads, block_size=2)
    op("SpaceToDepth", image, block_size=2), op("DepthToSpace", image, block_size=2)
    op("Roll", x, [1, -2, 3], [1, -1, 1]), op("MatrixBandPart", x, 1, 2)
    op("MatrixBandPart", x, -1, 0), op("MatrixBandPart", x, -1, -1)
    op("ScatterNd", [[1], [1]], x, [3, 4, 6]), op("InvertPermutation", [2, 0, 1])
    for how in ("Add", "Max", "Min", "Sub", "Update"):
        op(f"TensorScatter{how}", x, [[1, 2], [0, 0]], new(2, 6))
    op("DynamicStitch", [[2, 0], [0, 1]], [x, -x]), op("ParallelDynamicStitch", [[1, 0]], [x])
    op("BroadcastGradientArgs", [2, 1, 1], [1, 3]), op("BroadcastGradientArgs", [1, 2], [1, 2])
    op("ConcatOffset", 1, [[2, 3], [2, 5]]), op("PlaceholderWithDefault", x, shape=None)
    words = tf.constant([[b"a", b"bc"]])
    tf.unstack(tf.tile(tf.transpose(tf.concat([words, words], 0)), [1, 2]))
    tf.stack([tf.gather(tf.reshape(words, [2]), 1), words[0, 0]]), tf.shape(words)


def products(new):
    op("MatMul", new(3, 2), new(3, 4), transpose_a=True)
    op("MatMul", new.of(np.int32([[1, -2]])), new.of(np.int32([[3, 4]])), transpose_b=True)
    op("BatchMatMul", new(2, 3, 3), new(2, 3, 3), adj_x=True)
    op("BatchMatMulV2", new(2, 1, 3, 3), new(4, 3, 3), adj_y=True)
    op("BatchMatMulV3", new(2, 3, 3), new(3, 3), Tout=tf.float32)
    op("Einsum", [new(2, 3, 4), new(4, 5)], equation="...ij,jk->...ki")
    x = new(2, 3, 3)
    for layout in ("NHWC", "NCHW"):
        op("BiasAdd", x, new(3), data_format=layout), op("BiasAddGrad", x, data_format=layout)
    op("BiasAddV1", x, new(3))
    for peephole in (False, True):
        inputs = [new(2, 3), new(2, 4), new(2, 4), new(7, 16), new(4), new(4), new(4), new(16)]
        *saved, _ = op("LSTMBlockCell", *inputs, cell_clip=peephole - 0.5, use_peephole=peephole)
        op("LSTMBlockCellGrad", *inputs, *saved, new(2, 4), new(2, 4), use_peephole=peephole)


def images(new):
    x, volume, results = new(2, 7, 6, 4), new(2, 4, 5, 5, 2), []
    for padding in ("SAME", "VALID", [[0, 0], [1, 0], [0, 1], [0, 0]]):
        results += [
            tf.nn.conv2d(x, new(3, 2, 4, 5), [2, 1], padding),
            tf.nn.depthwise_conv2d(x, new(3, 3, 4, 2), [1, 2, 2, 1], padding),
        ]
        tf.nn.max_pool2d(x, [3, 2], 2, padding)
    for padding in ("SAME", "VALID"):
        results += [tf.nn.max_pool2d(x, 3, 2, padding), tf.nn.avg_pool2d(x, 3, 2, padding)]
        results += [tf.nn.conv3d(volume, new(2, 3, 2, 2, 3), [1, 1, 2, 2, 1], padding)]
        tf.nn.max_pool3d(volume, 2, 2, padding), tf.nn.avg_pool3d(volume, 3, 2, padding)
        op("MaxPoolV2", x, [1, 2, 3, 1], [1, 2, 2, 1], padding=padding)
        tf.nn.conv2d(x, new(2, 2, 2, 6), 1, padding, dilations=2)
    for result in results:
        tf.gradients(result * result, list(result.op.inputs))
    op("LRN", x, depth_radius=1, alpha=0.3)
    for size in ([3, 4], [14, 15], [1, 9], new.of(np.int32([4, 12]))):
        for how in ({}, {"align_corners": True}, {"half_pixel_centers": True}):
            op("ResizeBilinear", x, size, **how), op("ResizeNearestNeighbor", x, size, **how)


def batch_norms(new):
    for layout in ("NHWC", "NCHW"):
        x, scale, offset, mean, variance = new(2, 3, 3, 3), new(3), new(3), new(3), abs(new(3))
        for version in ("", "V2", "V3"):
            for is_training in (False, True):
                how = {"data_format": layout, "is_training": is_training}
                moments = [tf.constant([])] * 2 if is_training else [mean, variance]
                y, _, _, *saved = op(f"FusedBatchNorm{version}", x, scale, offset, *moments, **how)
                saved = saved if is_training else [mean, variance, *saved[2:]]
                if is_training or layout == "NHWC":  # TensorFlow has no kernel for the other.
                    op(f"FusedBatchNormGrad{version}", y * y, x, scale, *saved, **how)
        inputs = x, scale, offset, mean, variance
        op("FusedBatchNormV3", *inputs, exponential_avg_factor=0.25, data_format=layout)


FAMILIES = [elementwise, reductions, movement, products, images, batch_norms]


def compared(graph, new, tmp_path):
    """The nodes, after all their outputs have been held to TensorFlow's."""
    (tmp_path / "g.pb").write_bytes(graph.as_graph_def().SerializeToString())
    module = load(tmp_path / "g.pb")
    # TensorFlow does not say what a batch norm keeps for its gradient, which is compared instead.
    fetches = [
        output.name
        for each in graph.get_operations()
        for output in each.outputs[: 3 if "BatchNorm" in each.type else None]
    ]
    as_written = v1.GraphOptions(rewrite_options={"disable_meta_optimizer": True})
    with v1.Session(config=v1.ConfigProto(graph_options=as_written)) as session:
        expected = session.run(fetches, {f"{name}:0": x for name, x in new.feeds.items()})
    wrong = []
    for name, ours, theirs in zip(
        fetches, Session(module).run(new.feeds, fetches), expected, strict=True
    ):
        theirs = np.asarray(theirs, object if isinstance(theirs, bytes) else None)
        if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype) or not is_close(ours, theirs):
            wrong.append(f"{name}: {ours!r} is not {theirs!r}")
    assert not wrong, "\n".join(wrong)
    return list(module.ops.first.nodes())


def is_close(ours, theirs):
    if ours.dtype.kind != "f":
        return np.array_equal(ours, theirs)
    return np.allclose(ours, theirs, 2e-3 if ours.itemsize == 2 else 1e-4, 1e-4, equal_nan=True)


@pytest.mark.parametrize("family", FAMILIES)
def test_aliases_give_tensorflows_results(graph, tmp_path, family):
    family(new := Inputs())
    nodes = compared(graph, new, tmp_path)
    assert [node.node_name for node in nodes if node.op_type == "FrameworkOp" or node.misfit] == []
    assert not any(port.type for node in nodes for port in node.input_ports)


def test_each_pure_op_is_tried(graph):
    for family in FAMILIES:
        family(Inputs())
    listed = {*ALIASES, *COMPOSITIONS} - {"ControlTrigger"}
    untried = listed - {each.type for each in graph.get_operations()}
    assert {kind for kind in untried if not graph.op_def_for_type(kind).is_stateful} == set()


def test_near_misses_stay_framework_ops(graph, tmp_path):
    new = Inputs()
    x, image, words = new(2, 3), new(1, 4, 4, 4), tf.constant([b"a"])
    tf.nn.bias_add(image, new(4))
    op("AvgPool", image, ksize=[1, 2, 2, 1], strides=[1] * 4, padding="SAME")
    complex_x = op("Complex", x, x)
    misses = [
        complex_x,
        op("Add", words, words),
        op("Mul", complex_x, complex_x),
        op("Equal", x, new(2, 2)[0, :1], incompatible_shape_error=False),
        op("Cast", x, DstT=tf.half, Truncate=True),
        op("GatherNd", x, [[5, 5]], bad_indices_policy="IGNORE"),
        op("TopKV2", x, 1, index_type=tf.int64)[0],
        op("MaxPool", image, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding="VALID"),
        op("MatrixBandPart", x, new.of(np.int32(0)), 0),
        # The pooling has labelled this tensor NHWC, and GE would go by that.
        op("FusedBatchNorm", image, new(4), new(4), [], [], data_format="NCHW")[0],
    ]
    left = [node for node in compared(graph, new, tmp_path) if node.op_type == "FrameworkOp"]
    assert [node.node_name for node in left] == [miss.op.name for miss in misses]


def test_a_composition_runs_in_a_loop_and_on_a_branch(graph, tmp_path):
    new = Inputs()
    x, flag = new(3, 3), new.of(False)
    targets = tf.constant([0, 1, 2], name="taken/k")

    def step(i, y):
        cell = op("SpaceToBatch", y[None, ..., None], [[0, 0]] * 2, block_size=3)
        return i + 1, tf.reshape(cell, [3, 3]) + op("Roll", y, 1, 0)

    _, y = tf.while_loop(
        lambda i, _: i < 2, step, (0, x), (tf.TensorShape([]), tf.TensorShape([None, 3]))
    )
    y = tf.cond(flag, lambda: op("Roll", y, 1, 1), lambda: op("MatrixBandPart", y, 0, -1))
    with tf.control_dependencies([flag]):
        taken = op("InTopK", y, targets, k=1, name="taken")
    with v1.Session() as session:
        expected = session.run([y, taken], {f"{name}:0": x for name, x in new.feeds.items()})
    (tmp_path / "g.pb").write_bytes(graph.as_graph_def().SerializeToString())
    module = load(tmp_path / "g.pb")
    nodes = {node.node_name: node for node in module.ops.first.nodes()}
    assert "FrameworkOp" not in {node.op_type for node in nodes.values()}
    assert nodes["taken"].control_inputs == (nodes[flag.op.name].token,)
    assert all(map(is_close, Session(module).run(new.feeds, [y.name, "taken"]), expected))
