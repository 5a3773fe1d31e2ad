"""Each body and shape that the reader takes from the onnx package is what onnxruntime gives."""

import numpy as np
import pytest
from small_onnx import (
    assert_agree,
    framework_ops,
    left_in,
    model_of,
    node_case,
    normal,
    op_type,
    optimized,
    read,
    run,
)  # fmt: skip

from xdsl_ge.formats.onnx import inference
from xdsl_ge.interpreters import Session

F16 = np.float16


def one_node(opset, op, *operands, outputs=1, fed=None):
    return node_case(opset, op, operands, ", ".join(f"y{index}" for index in range(outputs)), fed)


def attention(attributes, *rest, dtype=np.float32, heads=4, gain=1, opset=23, outputs=1):
    q, k, v = (normal(2, *dims, dtype=dtype) for dims in [(4, 3, 8), (heads, 5, 8), (heads, 5, 6)])
    return one_node(
        opset, f"Attention<{attributes}>", q * gain, k * gain, v, *rest, outputs=outputs
    )


LABELS, WEIGHTS = np.array([[0, 3], [2, 1], [1, 1]]), np.float32([0.5, 2, 0, 1])
SOME_KEYS = np.tril(np.ones((3, 5), bool), 1)
PAST = normal(2, 4, 2, 8), normal(2, 4, 2, 6)

BODIES = [
    attention("is_causal = 0"),
    attention("is_causal = 1", heads=2),
    attention("scale = 0.01, softcap = 2.0", normal(3, 5)),
    attention("softcap = 2.0", SOME_KEYS),
    attention("is_causal = 1", normal(2, 1, 3, 5) + 100),
    attention("is_causal = 0", SOME_KEYS & [[False], [True], [True]]),
    attention("is_causal = 0", gain=30),
    attention("is_causal = 0", SOME_KEYS, dtype=F16, heads=1),
    attention("is_causal = 1", None, *PAST, outputs=3),
    attention("qk_matmul_output_mode = 3", normal(3, 7), *PAST, outputs=4),
    attention("is_causal = 0", None, None, None, [2, 5], opset=24),
    attention("is_causal = 1", None, None, None, [4, 5], opset=24),
    one_node(23, "Attention<q_num_heads = 4, kv_num_heads = 2>", normal(2, 3, 8),
             *[normal(2, 5, 4)] * 2),
    one_node(18, "CenterCropPad", normal(5, 4, 3), [2, 7, 3], fed=1),
    one_node(18, "CenterCropPad<axes = [-1, 0]>", normal(4, 2, 3, dtype=F16), [6, 1], fed=1),
    *[
        one_node(17, f"{name}Window<periodic = {periodic}, output_datatype = {dtype}>", size)
        for name in ("Blackman", "Hamming", "Hann")
        for periodic, dtype, size in [(1, 1, 1), (0, 1, 9), (1, 11, 400)]
    ],
    *[
        one_node(13, f"{loss}<{attributes}>", normal(3, 4, 2) + offset, LABELS, *weights)
        for loss in ("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
        for attributes, offset, weights in [
            ('reduction = "none"', 1000, []),
            ("ignore_index = 1", 0, []),
            ("ignore_index = 3", 1000, [WEIGHTS]),
            ('reduction = "sum", ignore_index = -100', 0, [WEIGHTS]),
        ]
    ],
]  # fmt: skip


@pytest.mark.parametrize("case", BODIES, ids=op_type)
def test_body(tmp_path, case):
    model, inputs = case
    module, wanted = read(tmp_path, model), run(model, **inputs)
    assert left_in(module) == []
    assert_agree(Session(module).run(inputs), wanted, atol=1e-4)


IMAGE, BYTES = normal(1, 2, 5, 5), np.arange(50, dtype=np.uint8).reshape(1, 2, 5, 5)
QUANTIZED = np.float32(0.5), np.uint8(3)
OVERHANGING = "kernel_shape = [2, 2], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = 1"
DILATED = 'kernel_shape = [2, 2], dilations = [2, 2], auto_pad = "SAME_UPPER"'
SCALES = np.float32([1, 1, 0.6, 1.4])
BOXES = np.float32([[[0, 0, 1, 1], [0, 0, 1, 1.1], [5, 5, 6, 6]]])


def recurrent(op, gates, attributes, outputs):
    weights = normal(2, 3 * gates, 4), normal(2, 3 * gates, 3)
    op += f'<hidden_size = 3, direction = "bidirectional", {attributes}>'
    return one_node(14, op, normal(5, 1, 4), *weights, outputs=outputs)


SHAPES = [
    one_node(15, "Bernoulli<dtype = 6, seed = -1.0>", np.full((2, 0, 3), 0.5, np.float32)),
    one_node(19, "Cast<to = 8>", IMAGE),
    one_node(13, "DequantizeLinear<axis = -3>", BYTES, np.float32([1, 2])),
    one_node(13, "DequantizeLinear", np.uint8(7), np.float32([2])),
    one_node(11, "Det", IMAGE),
    one_node(11, "Det", IMAGE[0, 0]),
    one_node(11, "DynamicQuantizeLinear", IMAGE, outputs=3),
    one_node(13, "GatherND<batch_dims = 1>", normal(2, 3, 4), [[[0], [-1]], [[1], [1]]]),
    one_node(16, 'GridSample<mode = "bicubic">', IMAGE, normal(1, 3, 7, 2)),
    one_node(20, "GridSample", normal(1, 2, 3, 4, 5), normal(1, 2, 1, 7, 3)),
    one_node(11, "Hardmax<axis = -3>", IMAGE),
    one_node(10, "MatMulInteger", BYTES, BYTES[0, 0, 0]),
    one_node(10, "MatMulInteger", BYTES[0, 0, :3], BYTES),
    one_node(10, "QLinearMatMul", BYTES[0, 0, 0], *QUANTIZED, BYTES, *QUANTIZED, *QUANTIZED),
    one_node(13, "QuantizeLinear<axis = -3>", IMAGE, np.float32([1, 2])),
    one_node(13, "QuantizeLinear", np.float32(7), np.float32([2])),
    one_node(16, "RoiAlign<output_height = 3>", IMAGE, BOXES[0], [0, 0, 0]),
    one_node(16, 'ScatterND<reduction = "mul">', IMAGE, [[0, -1]], normal(1, 5, 5)),
    one_node(24, "TensorScatter", IMAGE, normal(1, 2, 2, 5), [1]),
]

RANKS = [
    one_node(19, "AveragePool<kernel_shape = [2, 2], dilations = [2, 1], ceil_mode = 1>", IMAGE),
    one_node(18, "Col2Im", normal(1, 4, 4), [3, 3], [2, 2], fed=1),
    one_node(10, 'ConvInteger<auto_pad = "SAME_LOWER", strides = [2, 3]>', BYTES, BYTES),
    one_node(10, 'ConvTranspose<auto_pad = "SAME_UPPER">', IMAGE, normal(2, 1, 2, 2)),
    one_node(17, "DFT<onesided = 1, axis = -2>", normal(2, 3, 7, 1), 4, fed=1),
    recurrent("GRU", 3, "clip = 1.0", outputs=2),
    recurrent("LSTM", 4, "clip = 1.0", outputs=3),
    recurrent("RNN", 1, "clip = 1.0", outputs=2),
    one_node(18, f"LpPool<{OVERHANGING}>", IMAGE),
    one_node(17, f"MaxPool<{OVERHANGING}>", IMAGE, outputs=2),
    one_node(17, f"MaxPool<{DILATED}>", IMAGE),
    one_node(11, "MaxUnpool<kernel_shape = [2, 2]>", IMAGE, BYTES.astype(np.int64)),
    one_node(18, 'Pad<mode = "reflect">', IMAGE, [2, -1], None, [-1], fed=1),
    one_node(10, "QLinearConv", BYTES, *QUANTIZED, BYTES, *QUANTIZED, *QUANTIZED),
    one_node(18, "Resize<antialias = 1, mode = \"linear\">", IMAGE, None, SCALES, fed=1),
    one_node(17, "STFT", normal(1, 16, 1), 3, None, 4, fed=2),
    one_node(13, "Slice", IMAGE, [-1], [2**63 - 1], [-1], [-1], fed=1),
    one_node(11, "Unique<axis = -1>", IMAGE, outputs=4),
    one_node(11, "Unique", IMAGE, outputs=4),
]  # fmt: skip


@pytest.mark.parametrize("case", SHAPES + RANKS, ids=op_type)
def test_shape(tmp_path, case):
    model, inputs = case
    module, wanted = read(tmp_path, model), run(model, **inputs)
    (node,) = framework_ops(module)
    for output, array in zip(node.outputs, wanted, strict=True):
        for dim, size in zip(output.type.shape, array.shape, strict=True):
            assert dim in (-1, size)


def test_each_listed_op_is_tested():
    assert set(map(op_type, BODIES)) == inference.BODIES
    assert set(map(op_type, SHAPES)) == inference.SHAPES
    assert set(map(op_type, RANKS)) == inference.RANKS


def test_another_op_has_no_body_or_shape_and_is_written_back(tmp_path):
    model, inputs = one_node(20, "AffineGrid", normal(1, 2, 3), [1, 2, 4, 5], fed=1)
    module = read(tmp_path, model)
    assert [node.outputs[0].type.summary for node in framework_ops(module)] == ["*xf32"]
    result = optimized(tmp_path, module)
    assert [node.op_type for node in result.graph.node] == ["AffineGrid"]
    assert_agree(run(result, **inputs), run(model, **inputs))


@pytest.mark.parametrize("declared", ["", "<float[1, 2, 4, 4] p>"])
def test_the_size_of_a_pool_is_not_folded(tmp_path, declared):
    body = f"p, i = MaxPool<{OVERHANGING}>(x) y = Size(p)"
    model = model_of(17, f"(float[1, 2, 5, 5] x) => (y, i) {declared} {{ {body} }}")
    assert run(optimized(tmp_path, read(tmp_path, model)), x=IMAGE)[0] == 2 * 3 * 3
