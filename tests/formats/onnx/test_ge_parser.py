"""With a chip, the writer keeps to what GE's parser takes rightly, and the list says what that is.

With `../shared`, each written model also goes through the parser itself.
"""

import sys

import numpy as np
import pytest
from onnx_exports import assert_same, exported, module_of, onnx, op_types, session_of
from op_checks import floats, i32, i64
from support import SHARED

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.ir.graph import root_graphs
from xdsl_ge.dialects.targets import set_target
from xdsl_ge.formats import FormatError, load
from xdsl_ge.formats.onnx.ge_parser.sources import objections_in
from xdsl_ge.formats.source import Source
from xdsl_ge.interpreters import Session

sys.path.append(str(SHARED / "kit"))

X, GAMMA, IMAGE = floats(2, 3, 4), floats(4), floats(1, 2, 5, 4)


def source(folder, opset, nodes, *arrays):
    """A file with the inputs a, b and so on, and the output y."""
    feeds = dict(zip("abcdef", arrays, strict=False))
    types = {"float32": "float"}
    inputs = [f"{types.get(x.dtype.name, x.dtype)}{list(x.shape)} {n}" for n, x in feeds.items()]
    head = f'<ir_version: 10, opset_import: ["": {opset}, "npu": 1]> g ({", ".join(inputs)}) => (y)'
    model = onnx.parser.parse_model(f"{head} {{{nodes}}}")
    (y,) = session_of(model).run(None, feeds)
    element = onnx.helper.np_dtype_to_tensor_dtype(y.dtype)
    model.graph.output[0].type.CopyFrom(
        onnx.helper.make_tensor_type_proto(element, [None] * y.ndim)
    )
    onnx.save(model, folder / "source.onnx")
    return folder / "source.onnx", feeds


def written(module, folder, feeds, expected, soc="Ascend910B3"):
    set_target(module, soc)
    model = exported(module)
    onnx.save(model, path := folder / "ready.onnx")
    assert_same(session_of(model).run(None, feeds), expected)
    if SHARED.exists():
        from ge_parse import parse

        done = parse(path, folder / "parsed.air")
        assert done.returncode == 0, done.stderr
        assert_same(Session(load(folder / "parsed.air")).run(feeds), expected)
    return model


def scaled(scales, how=""):
    return f's = Constant<value = float[4] {{1, 1, {scales}}}>() y = Resize{how}(a, "", s)'


FLOOR = '<coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">'
GRU = 'y = GRU<hidden_size = 2, direction = "bidirectional", linear_before_reset = {}>(a, b, c, d)'
GRU_INPUTS = X, floats(2, 6, 4), floats(2, 6, 2), floats(2, 12)
BRANCHES = "then_branch = t () => (p) {p = Neg(a)}, else_branch = e () => (q) {q = Abs(a)}"
SCAN = """z, y = Scan<num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
    scan_output_axes = [1], body = f (float[2,4] s, float[2,4] x) => (t, u) {
    t = Add(s, x) u = Mul(t, c)}>(a, b)"""

RESPELLED = {
    "a late opset": (20, "y = Gelu(a)", [X], "refuses Gelu"),
    "rounding": (13, scaled("2, 3", '<nearest_mode = "ceil">'), [IMAGE], "misreads Resize with"),
    "odd scales": (13, scaled("1.5, 0.6", '<mode = "linear">'), [IMAGE], "misreads Resize if"),
    "cubic": (13, scaled("2, 2", '<mode = "cubic", exclude_outside = 1>'), [IMAGE],
              "misreads Resize with exclude_outside"),
    "a fed size": (13, 'y = Resize(a, "", "", b)', [X, i64([2, 5, 3])], "not known to take Resize"),
    "GRU": (14, GRU.format(1), GRU_INPUTS, "misreads GRU with linear_before_reset"),
    "a vector as condition": (16, f"y = If<{BRANCHES}>(b)", [X, np.array([False])], "misreads If"),
    "a scaled product": (13, "y = Gemm<alpha = 2.0, transB = 1>(a, a)", [X[0]], "misreads Gemm"),
    "a large window": (13, "y = MaxPool<kernel_shape = [16, 16], pads = [1, 1, 2, 2]>(a)",
                       [floats(1, 1, 17, 16)], "not known to take MaxPool"),
    "SAME in 3-D": (13, 'y = AveragePool<kernel_shape = [2, 2, 2], auto_pad = "SAME_UPPER">(a)',
                           [IMAGE[None]], "misreads AveragePool"),
    "default modes": (16, "y = GridSample(a, b)", [IMAGE, floats(1, 3, 3, 2)], "without mode"),
    "positions": (13, "y = ArgMin(a)", [X], "misreads ArgMin"),
    "from the end": (13, "i = Constant<value = int64[1,2] {-1, 0}>() y = GatherND(a, i)", [X],
                     "misreads GatherND"),
    "a threshold": (13, "y = ThresholdedRelu(a)", [np.float32([-np.inf, 2])], "misreads Thresh"),
    "fed axes": (18, 'y = Pad(a, b, "", c)', [X, i64([1, -1]), i64([-2])], "refuses Pad"),
    "cut and mirrored": (19, 'y = Pad<mode = "reflect">(a, b)', [X, i64([0, 0, -1, 0, 1, 2])],
                         "refuses Pad at opset 19"),
    "backwards": (19, "y = Slice(a, b, c, d, d)", [X, i64([-9]), i64([-20]), i64([-1])],
                  "refuses Slice"),
    "signed shift": (28, 'y = BitShift<direction = "RIGHT">(a, b)',
                     [i32([[-7], [7]]), i32([-1, 0, 1, 31, 32])], "refuses BitShift"),
    "scan": (16, SCAN, [X[:, 0], X, GAMMA], "refuses Scan"),
    "causal": (27, 'y, s = CausalConvWithState<activation = "silu">(a, b)', [X, floats(3, 1, 2)],
               "refuses CausalConvWithState"),
}  # fmt: skip


@pytest.mark.parametrize(("opset", "nodes", "arrays", "cause"), RESPELLED.values(), ids=RESPELLED)
def test_what_the_parser_objects_to_is_respelled(opset, nodes, arrays, cause, tmp_path):
    path, feeds = source(tmp_path, opset, nodes, *arrays)
    (found,) = objections_in(Source(path))
    assert cause in str(found.objection)
    written(load(path), tmp_path, feeds, session_of(path).run(None, feeds))


@pytest.mark.parametrize(
    ("nodes", "arrays", "kept"),
    [
        (scaled("2, 3", FLOOR), [IMAGE], "Resize"),
        (scaled("2, 3"), [IMAGE], "Resize"),
        (scaled("2, 0.5", '<mode = "linear">'), [IMAGE], "Resize"),
        ("p = ArgMin(a) y = Cast<to = 1>(p)", [X], "ArgMin Cast"),
        (GRU.format(0), GRU_INPUTS, "GRU"),
        ("y = MaxPool<kernel_shape = [15, 17]>(a)", [floats(1, 1, 17, 17)], "MaxPool"),
        ("y = Mod<fmod = 1>(a, b)", [i32([-7]), i32([2])], "Mod"),
    ],
)
def test_what_the_parser_takes_rightly_stays(nodes, arrays, kept, tmp_path):
    path, feeds = source(tmp_path, 17, nodes, *arrays)
    assert objections_in(Source(path)) == []
    model = written(load(path), tmp_path, feeds, session_of(path).run(None, feeds))
    assert op_types(model.graph) == kept.split()


@pytest.mark.parametrize(
    ("nodes", "operand"),
    [
        ("y = ConvTranspose<kernel_shape = [3], strides = [2]>(a, b)", floats(3, 2, 3)),
        ("y = GatherND(a, b)", i64([[-1, -2], [0, 1]])),
    ],
)
def test_a_precaution_that_the_list_does_not_ask_for(nodes, operand, tmp_path):
    path, feeds = source(tmp_path, 17, nodes, X, operand)
    written(load(path), tmp_path, feeds, session_of(path).run(None, feeds))


def test_what_cannot_be_respelled_is_an_error_that_names_the_node(tmp_path):
    module = load(source(tmp_path, 17, "[odd] y = Det(a)", floats(2, 2))[0])
    assert op_types(exported(module).graph) == ["Det"]
    set_target(module, "Ascend910B3")
    with pytest.raises(FormatError, match='node "odd": GE\'s parser is not known to take Det'):
        exported(module)
    with pytest.raises(FormatError, match="for GE's parser, the opset must be from 8 to 18"):
        exported(module, 20)


def test_the_opset_is_the_last_one_if_a_node_needs_it(tmp_path):
    module, x = module_of(lambda x: ops.BitwiseAnd(x, 6), i32([3, 12])), i32([3, 12])
    assert written(module, tmp_path, {"x0": x}, [x & 6]).opset_import[0].version == 18


FUSED = {
    "RmsNorm": lambda x, gamma: ops.RmsNorm(x, gamma),
    "AddRmsNorm": lambda x, gamma: ops.AddRmsNorm(x, x, gamma),
    "FastGelu": lambda x, gamma: ops.FastGelu(x),
    "GeluV2": lambda x, gamma: (ops.GeluV2(x), ops.GeluV2(x, approximate="tanh")),
}


def with_fused(function, folder, dtype=np.float32, gamma=GAMMA, soc="Ascend910B3"):
    feeds = {"x0": X.astype(dtype), "x1": gamma.astype(dtype)}
    module = module_of(function, *feeds.values())
    return written(module, folder, feeds, Session(module).run(feeds), soc)


@pytest.mark.parametrize(
    ("op_type", "dtype"), [*[(name, np.float32) for name in FUSED], ("RmsNorm", np.float16)]
)
def test_a_fused_op_stays_and_is_read_back(op_type, dtype, tmp_path):
    model = with_fused(FUSED[op_type], tmp_path, dtype)
    assert set(op_types(model.graph)) == {f"NPU{op_type}"}
    (graph,) = root_graphs(load(tmp_path / "ready.onnx"))
    assert {node.op_type for node in graph.nodes()} == {"Data", op_type, "NetOutput"}


@pytest.mark.parametrize(
    ("epsilon", "how"), [(1e-5, {}), (1e-6, {"gamma": X[0]}), (1e-6, {"soc": "Ascend310B1"})]
)
def test_a_norm_that_the_plugin_or_the_chip_lacks_is_spelled_out(epsilon, how, tmp_path):
    model = with_fused(lambda x, gamma: ops.RmsNorm(x, gamma, epsilon=epsilon)[0], tmp_path, **how)
    assert not model.functions
    assert "NPURmsNorm" not in op_types(model.graph)


@pytest.mark.parametrize("how", [{}, {"approximate": 0}, {"activate_left": True}, {"dim": 0}])
def test_a_gate_stays_only_as_the_plugin_would_read_it(how, tmp_path):
    model = with_fused(lambda x, gamma: ops.GeGluV2(x, **how), tmp_path)
    assert ("NPUGeglu" in op_types(model.graph)) == (not how)
    (graph,) = root_graphs(load(tmp_path / "ready.onnx"))
    assert any(node.op_type == "GeGluV2" for node in graph.nodes()) == (not how)


def test_a_fused_op_with_another_body_means_that_body(tmp_path):
    model = with_fused(FUSED["FastGelu"], tmp_path)
    next(node for node in model.functions[0].node if node.op_type == "Sigmoid").op_type = "Tanh"
    onnx.save(model, tmp_path / "other.onnx")
    (y,) = Session(load(tmp_path / "other.onnx")).run({"x0": X, "x1": GAMMA})
    assert_same([y], [X * np.tanh(X * np.float32(1.702))])
