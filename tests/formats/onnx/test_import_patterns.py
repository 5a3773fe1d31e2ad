"""What ONNX's node tests leave out: constant operands, unknown dims, old opsets and the guards.

Each case is the body of a model of one input `x`, and onnxruntime says what it gives.
"""

import numpy as np
import onnx.parser
import pytest
from onnx_node_cases import agree, run_on_onnxruntime

from xdsl_ge.dialects.analysis.interface import outputs_of
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters import Session

ROWS, SIGNAL, IMAGE = "n, 4", "n, 2, w", "n, 2, h, w"
SIZES = {"n": 2, "h": 5, "w": 6}, {"n": 1, "h": 8, "w": 7}


def ints(name, *values):
    return f"{name} = Constant<value = int64[{len(values)}] {{{str(values)[1:-1].strip(',')}}}>()\n"


def floats(name, *shape, values=None):
    values = values or np.random.default_rng(0).uniform(0.5, 2, shape).round(2).ravel().tolist()
    dims = str(list(shape)) if shape else ""
    return f"{name} = Constant<value = float{dims} {{{str(values)[1:-1]}}}>()\n"


def backwards(start, end):
    bounds = ints("b", start) + ints("e", end) + ints("a", 1) + ints("s", -1)
    return bounds + "y = Slice(x, b, e, a, s)"


def clip(low, high):
    return floats("a", values=[low]) + floats("b", values=[high]) + "y = Clip(x, a, b)"


def pool(op, attributes, size="3, 3"):
    return f"y = {op}<kernel_shape = [{size}], {attributes}>(x)"


def convolution(attributes, *shape):
    return floats("f", *shape) + f"y = Conv<{attributes}>(x, f)"


def deconvolution(attributes):
    return floats("f", 2, 3, 3, 3) + f"y = ConvTranspose<strides = [2, 2], {attributes}>(x, f)"


def scatter(row):
    place = f"i = Constant<value = int64[1, 1] {{{row}}}>()\n"
    return place + floats("u", 1, 4) + "y = ScatterND(x, i, u)"


GEMM = floats("b", 4, 3) + floats("c", 3)
DOUBLING = floats("s", 4, values=[1, 1, 2, 2])
NORM = floats("g", 2)
SAME = 'auto_pad = "SAME_UPPER"'
STRIDED = "strides = [2, 2]"
OVERHANGING = f"{STRIDED}, ceil_mode = 1, pads = [1, 1, 1, 1]"
LEFT = "FrameworkOp"

# The opset, the dims of x, the body, and the ops that it becomes beside constants.
CASES = [
    (17, ROWS, GEMM + "y = Gemm(x, b, c)", "MatMulV2"),
    (17, ROWS, GEMM + "y = Gemm<alpha = 2.0, beta = 3.0>(x, b, c)", "MatMulV2 Muls Muls Add"),
    (17, ROWS, GEMM + "p = MatMul(x, b) q = Add(p, c) y = Relu(q)", "BatchMatMulV2 Add Relu"),
    (17, ROWS, clip(-0.5, 0.5), "ClipByValue"),
    (17, ROWS, clip(0.5, -0.5), "Maximum Minimum"),
    (9, ROWS, "y = Clip<min = 0.0>(x)", "ClipByValue"),
    (17, ROWS, "e = Constant<value_int = 3>() y = Pow(x, e)", "Pow"),
    (17, "n, 4, 4", floats("s", 4) + "y = PRelu(x, s)", "Unsqueeze PRelu"),
    (17, IMAGE, floats("s", 2, 1, 1) + "y = PRelu(x, s)", "PRelu"),
    (9, ROWS, "y, unused = Dropout(x)", "Identity"),
    (11, IMAGE, "y = Softmax(x)", "SoftmaxV2"),
    (11, IMAGE, "y = LogSoftmax<axis = 2>(x)", "LogSoftmaxV2"),
    (11, IMAGE, "y = Hardmax<axis = 3>(x)", "HardMax"),
    (11, IMAGE, "y = Hardmax(x)", LEFT),
    (17, ROWS, backwards(-1, -(2**63)), "StridedSliceV2"),
    (17, ROWS, backwards(-4, -9), "StridedSliceV2"),
    (17, ROWS, backwards(-5, -9), LEFT),
    (17, ROWS, backwards(-1, 2**63 - 1), LEFT),
    (9, IMAGE, "y = Slice<starts = [1], ends = [-1], axes = [3]>(x)", "StridedSliceV2"),
    (9, ROWS, "a = Unsqueeze<axes = [1]>(x) y = Squeeze<axes = [1]>(a)", "Unsqueeze Squeeze"),
    (11, ROWS, "a, y = Split<axis = 1, split = [1, 3]>(x)", "SplitV"),
    (18, ROWS, "a, y = Split<axis = 1, num_outputs = 2>(x)", "Split"),
    (18, SIGNAL, "a, y = Split<axis = 2, num_outputs = 2>(x)", None),
    (9, ROWS, "y = Pad<pads = [0, 1, 2, -1], value = 2.0>(x)", "PadV3"),
    (17, ROWS, ints("p", 0, 2, 0, 1) + 'y = Pad<mode = "reflect">(x, p)', "PadV3"),
    (17, ROWS, ints("p", 0, 2, 0, -1) + 'y = Pad<mode = "reflect">(x, p)', LEFT),
    (19, IMAGE, ints("p", 1, 2) + ints("a", -2) + 'y = Pad<mode = "wrap">(x, p, "", a)', "PadV3"),
    (17, ROWS, scatter(0), "TensorScatterUpdate"),
    (17, ROWS, scatter(-1), "Shape StridedSliceV2 FloorMod TensorScatterUpdate"),
    (17, IMAGE, "k = Constant<value_int = 1>() y = Trilu<upper = 0>(x, k)", "Tril"),
    (17, IMAGE, "y = ReduceMean(x)", "ReduceMean"),
    (17, IMAGE, "y = ReduceL2<axes = [1], keepdims = 0>(x)", "LpNormV2"),
    (17, IMAGE, "y = ReduceL1<axes = [-1]>(x)", "LpNormV2"),
    (17, IMAGE, "y = ReduceSumSquare<axes = [1, 2]>(x)", "SquareSumV1"),
    (18, IMAGE, "y = ReduceSum<noop_with_empty_axes = 1>(x)", "ReduceSum"),
    (17, IMAGE, "y = ArgMax<axis = 2, select_last_index = 1>(x)", None),
    (9, ROWS, "y, unused = TopK<k = 2>(x)", "TopK"),
    (17, ROWS, floats("g", 4) + "y = LayerNormalization(x, g)", "LayerNorm"),
    (17, ROWS, floats("g", 1) + "y = LayerNormalization(x, g, g)", None),
    (23, ROWS, floats("g", 4) + "y = RMSNormalization(x, g)", "RmsNorm"),
    (23, "n, 2, 4", floats("g", 4) + "y = RMSNormalization<axis = 1>(x, g)", None),
    (17, SIGNAL, NORM + "y = BatchNormalization(x, g, g, g, g)", "BatchNorm"),
    (17, SIGNAL, NORM + "y = InstanceNormalization(x, g, g)", "InstanceNorm"),
    (21, IMAGE, NORM + "y = GroupNormalization<num_groups = 1>(x, g, g)", "GroupNorm"),
    (17, IMAGE, "a = LRN<size = 3, alpha = 0.5>(x) y = Transpose(a)", "Identity LRN Transpose"),
    (17, IMAGE, convolution("group = 2, pads = [0, 1, 2, 3]", 4, 1, 3, 2), "Conv2D"),
    (17, IMAGE, convolution(f'auto_pad = "SAME_LOWER", {STRIDED}', 1, 2, 2, 3), "Conv2D"),
    (17, SIGNAL, convolution("pads = [1, 0]", 3, 2, 2), "Unsqueeze Unsqueeze Conv2D Squeeze"),
    (17, IMAGE, deconvolution("pads = [1, 0, 1, 1], output_padding = [1, 0]"), "Conv2DTranspose"),
    (17, IMAGE, deconvolution('auto_pad = "SAME_UPPER"'), "Conv2DTranspose"),
    (17, IMAGE, deconvolution('auto_pad = "SAME_LOWER"'), "Conv2DTranspose"),
    (17, "n, 2, 3, 3", deconvolution("output_shape = [6, 8]"), "Conv2DTranspose"),
    (17, IMAGE, deconvolution("output_shape = [10, 12]"), LEFT),
    (17, IMAGE, pool("MaxPool", f"{STRIDED}, ceil_mode = 1"), "MaxPoolV3"),
    (17, IMAGE, pool("MaxPool", f'{STRIDED}, auto_pad = "SAME_UPPER"'), "MaxPoolV3"),
    (17, IMAGE, pool("MaxPool", f'{STRIDED}, auto_pad = "SAME_LOWER"'), LEFT),
    (17, IMAGE, pool("MaxPool", "dilations = [2, 1]"), "Unsqueeze MaxPool3D Squeeze"),
    (17, IMAGE, "a, y = MaxPool<kernel_shape = [2, 2]>(x)", LEFT),
    (19, IMAGE, pool("AveragePool", f"{SAME}, {STRIDED}", "1, 1"), "AvgPoolV2"),
    (19, IMAGE, pool("AveragePool", f"{SAME}, strides = [3, 3]", "1, 1"), LEFT),
    (17, IMAGE, convolution(f"{SAME}, strides = [4, 4]", 1, 2, 3, 3), "Conv2D"),
    (17, IMAGE, convolution(f"{SAME}, strides = [4, 4]", 1, 2, 1, 1), LEFT),
    (17, ROWS, "y = Shrink<lambd = 1.0, bias = 0.3>(x)", "Shrink"),
    (17, ROWS, "y = Shrink<lambd = -1.0, bias = 0.3>(x)", None),
    (23, "n, 2, h, 4", "y = Attention<softcap = -1.0>(x, x, x)", LEFT),
    (17, IMAGE, "y = MeanVarianceNormalization(x)", LEFT),
    (19, IMAGE, pool("AveragePool", OVERHANGING), "AvgPoolV2"),
    (19, IMAGE, pool("AveragePool", OVERHANGING, "2, 2"), "Unsqueeze AvgPool3D Squeeze"),
    (19, IMAGE, pool("AveragePool", "dilations = [2, 1]"), LEFT),
    (9, IMAGE, floats("s", 4, values=[1, 1, 2, 1.5]) + "y = Upsample(x, s)", "Resize"),
    (10, IMAGE, DOUBLING + 'y = Resize<mode = "linear">(x, s)', "Resize"),
    (10, IMAGE, floats("s", 4, values=[1, 1, 0.6, 1]) + "y = Resize(x, s)", LEFT),
    (18, IMAGE, floats("s", 2, values=[2, 3]) + 'y = Resize<axes = [3, 2]>(x, "", s)', "Resize"),
    (18, "1, 2, h, w", ints("s", 4, 9) + 'y = Resize<axes = [2, 3]>(x, "", "", s)', "Resize"),
    (18, IMAGE, ints("s", 4, 9) + 'y = Resize<axes = [2, 3]>(x, "", "", s)', None),
]  # fmt: skip


def loaded(folder, opset, dims, body):
    header = f'<ir_version: 10, opset_import: ["" : {opset}]> g (float[{dims}] x) => (y)'
    model = onnx.parser.parse_model(f"{header} {{ {body} }}").SerializeToString()
    (folder / "model.onnx").write_bytes(model)
    return model, load(folder / "model.onnx")


@pytest.mark.parametrize(("opset", "dims", "body", "wanted"), CASES, ids=range(len(CASES)))
def test_mapping(tmp_path, opset, dims, body, wanted):
    model, module = loaded(tmp_path, opset, dims, body)
    nodes = [n for n in module.ops.first.nodes() if n.op_type not in ("Data", "Const", "NetOutput")]
    found = " ".join(node.op_type for node in nodes)
    assert found == wanted if wanted else LEFT not in found
    assert wanted == LEFT or not any(node.misfit for node in nodes)
    for sizes in SIZES:
        shape = [sizes.get(dim) or int(dim) for dim in dims.split(", ")]
        inputs = {"x": np.random.default_rng(0).standard_normal(shape, np.float32)}
        assert agree(Session(module).run(inputs)[0], run_on_onnxruntime(model, inputs)[0])


@pytest.mark.parametrize("suffix", ["onnx", "air"])
@pytest.mark.parametrize(("mode", "wanted"), [("reflect", "PadV3"), ("wrap", LEFT)])
def test_a_pad_by_computed_amounts(tmp_path, suffix, mode, wanted):
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["" : 20]>
        net (float[2, 5] x, int64[4] p) => (float[a, b] y) {{ y = Pad<mode = "{mode}">(x, p) }}""")
    onnx.save(model, source := tmp_path / "model.onnx")
    save(load(source), path := tmp_path / f"written.{suffix}")
    module = load(path)
    assert wanted in [node.op_type for node in module.ops.first.nodes()]
    if wanted == LEFT:
        return
    for amounts in [0, 4, 1, 2], [0, 3, 0, -1], [1, -2, 0, 2]:
        inputs = {"x": np.arange(10, dtype=np.float32).reshape(2, 5), "p": np.array(amounts)}
        expected = run_on_onnxruntime(model.SerializeToString(), inputs)[0]
        assert agree(Session(module).run(inputs)[0], expected)
        if suffix == "onnx":
            assert agree(run_on_onnxruntime(path.read_bytes(), inputs)[0], expected)


def output_type(folder, dims, body):
    _, module = loaded(folder, 17, dims, body)
    return outputs_of(module.ops.first)[0].type.summary


def test_dim_names_pass_through_shape_code_and_framework_ops(tmp_path):
    body = ints("rest", -1) + "s = Shape<end = 1>(x) t = Concat<axis = 0>(s, rest)"
    assert output_type(tmp_path, "n, 3, 3", body + "y = Reshape(x, t)") == "{n}x9xf32"
    assert output_type(tmp_path, "n, 3, 3", "y = Det(x)") == "{n}xf32"


def test_a_placeholder_makes_no_dims_equal(tmp_path):
    assert output_type(tmp_path, "None, None", "y = Neg(x)") == "{None}x{None_1}xf32"


def test_a_branch_that_cannot_run_does_not_count(tmp_path):
    body = ints("one", 1) + "s = Shape<start = 1>(x) c = Equal(s, one)"
    body += """ y = If(c) <then_branch = t () => (a) { a = Squeeze(x, one) },
                           else_branch = e () => (b) { b = Identity(x) }>"""
    assert output_type(tmp_path, "n, 1", body) == "{n}xf32"
    assert output_type(tmp_path, "n, 4", body) == "{n}x4xf32"
    assert output_type(tmp_path, "n, w", body) == "*xf32"


def test_a_pattern_may_need_a_number_in_bf16(tmp_path):
    _, module = loaded(tmp_path, 17, ROWS, "h = Cast<to = 16>(x) k = Size(x) y = Trilu(h, k)")
    assert LEFT not in [node.op_type for node in module.ops.first.nodes()]
