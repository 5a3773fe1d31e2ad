"""Each op's ONNX form gives the values of its kernel, in as few nodes as an exporter takes."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from onnx_exports import exported, module_of, nodes_that_compute, onnx, runtime
from op_checks import floats, i32, i64

from xdsl_ge.dialects.definitions import Expr, all_definitions, composite, constant, registry
from xdsl_ge.dialects.definitions.registry import INTERNAL
from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.dialects.frameworks.onnx_conventions import ONNX_BY_DTYPE
from xdsl_ge.dialects.ops.shapes import reshaped
from xdsl_ge.formats.errors import FormatError
from xdsl_ge.formats.onnx import writer  # noqa: F401
from xdsl_ge.formats.onnx.export.element_types import RUNTIME_TYPES
from xdsl_ge.formats.onnx.export.emitter import EXPORT_PATTERNS

op = SimpleNamespace(**all_definitions())
X, IMAGES, MATRIX = floats(2, 3, 4), floats(2, 4, 6, 6), floats(3, 4)
SPECIAL = np.array([0.0, -0.0, 1e-9, -0.5, 3, -3, np.inf, -np.inf, np.nan], np.float32)
WHOLE = i64([7, -7, 6, -6, 0, 2**60 + 1])
VECTOR, POSITIVE = floats(4), np.abs(floats(4)) + 1
NHWC = {"strides": (1, 1, 1, 1), "pads": (1, 1, 1, 1)}
NCHW = NHWC | {"data_format": "NCHW"}


def pairs(array):
    return [array[:, None], array]


def line_convolution(x):
    image = op.Unsqueeze(x, axes=[2])
    return op.Squeeze(
        op.Conv2D(image, floats(5, 3, 1, 2), **NCHW | {"pads": (0, 0, 1, 1)}), axis=[2]
    )


def two_convolutions(x):
    hidden = op.Relu(op.BiasAdd(op.Conv2D(x, floats(3, 3, 6, 4), **NHWC), VECTOR))
    joined = op.ConcatD(hidden, hidden * hidden, concat_dim=3)
    return op.Conv2D(joined, floats(3, 3, 8, 2), **NHWC)


def product_used_twice(x):
    product = x @ floats(4, 4)
    return product + VECTOR, product


SPELLINGS = [
    (lambda x: op.MatMulV2(x, floats(4, 4), VECTOR, transpose_x2=True), [MATRIX], 9, "Gemm"),
    (lambda x: x @ floats(4, 4) + VECTOR, [MATRIX], 17, "Gemm"),
    (lambda x: x @ floats(4, 4) + VECTOR, [X], 17, "MatMul Add"),
    (lambda x: x @ floats(4, 1) + VECTOR, [MATRIX], 17, "MatMul Add"),
    (product_used_twice, [MATRIX], 17, "MatMul Add"),
    (lambda x: op.BatchMatMul(x, floats(5, 4), adj_x2=True), [X], 17, "MatMul"),
    (lambda x: op.GEMM(x, floats(4, 4), VECTOR, 0.5, 2), [MATRIX], 17, "Gemm"),
    (lambda x: op.LayerNorm(x, VECTOR, VECTOR, begin_norm_axis=-1, begin_params_axis=-1)[0],
     [X], 17, "LayerNormalization"),
    (lambda x: op.LayerNormV4(x, [4], VECTOR, VECTOR)[0], [X], 13,
     "ReduceMean Sub Pow ReduceMean Add Sqrt Div Mul Add"),
    (lambda x: op.LayerNormV4(x, [4])[:2], [X], 17, "LayerNormalization ReduceMean"),
    (lambda x: op.RmsNorm(x, VECTOR)[0], [X], 17, "Pow ReduceMean Add Sqrt Div Mul"),
    (lambda x: op.RmsNorm(x, VECTOR)[0], [X], 23, "RMSNormalization"),
    (op.GeluV2, [X], 17, "Div Erf Add Mul Mul"),
    (op.Gelu, [X], 17, "Mul Pow Mul Add Mul Tanh Add Mul"),
    (op.Gelu, [X], 20, "Gelu"),
    (op.Swish, [X], 17, "Sigmoid Mul"),
    (op.HardSwish, [X], 13, "HardSigmoid Mul"),
    (op.Relu6, [X], 9, "Clip"),
    (lambda x: op.ClipByValue(x, 1, -1), [X], 17, "Min Max"),
    (lambda x: op.Minimum(op.Maximum(x, -1), 1), [X], 17, "Clip"),
    (lambda x: op.Minimum(op.Maximum(x, 1), -1), [X], 17, "Max Min"),
    (lambda x: op.Minimum(op.Maximum(x, VECTOR), 1), [X], 17, "Max Min"),
    (lambda x: op.SquareSumV1(x, axis=[1]), [X], 17, "ReduceSumSquare"),
    (lambda x: op.SquareSumV1(x, axis=[1]), [X], 18, "Mul ReduceSum"),
    (lambda x: op.BNInfer(x, VECTOR, VECTOR, VECTOR, POSITIVE, epsilon=0.1), [IMAGES], 9,
     "BatchNormalization"),
    (lambda x: op.GroupNorm(x, VECTOR, VECTOR, num_groups=2)[0], [IMAGES], 17,
     "Reshape InstanceNormalization Reshape Mul Add"),
    (lambda x: op.SoftmaxV2(x, axes=[1]), [X], 13, "Softmax"),
    (lambda x: op.SoftmaxV2(x, axes=[1]), [X], 11, "Transpose Softmax Transpose"),
    (lambda x: op.SoftmaxV2(x, axes=[1, 2]), [X], 11, "Flatten Softmax Reshape"),
    (lambda x: op.SoftmaxV2(x, axes=[1, 2]), [X[..., :1]], 11, "Softmax"),
    (line_convolution, [X], 17, "Conv"),
    (lambda x: op.Conv2D(op.Unsqueeze(x, axes=[2]), floats(5, 3, 1, 2), **NCHW), [X], 17,
     "Unsqueeze Conv"),
    (two_convolutions, [IMAGES], 17, "Transpose Conv Add Relu Mul Concat Conv Transpose"),
    (lambda x: op.Relu(op.Transpose(x, [2, 0, 1])), [X], 17, "Transpose Relu"),
    (lambda x: op.Relu(op.Identity(op.Identity(x))), [X], 17, "Relu"),
    (op.Identity, [X], 17, "Identity"),
    (lambda x: op.SplitD(x, split_dim=-1, num_split=2), [X], 18, "Split"),
    (lambda x: op.Fill(op.Shape(x, dtype=DType.INT64), constant(1.0)), [X], 17,
     "Shape ConstantOfShape"),
    (lambda c, x: op.SelectV2(c, x, c), [X > 0, X > 1], 17, "Cast Cast Where Cast"),
    (lambda x: op.GatherV2(op.Shape(x, dtype=DType.INT64), [-1], 0, negative_index_support=True),
     [X], 15, "Shape Gather"),
    (lambda x: op.StridedSliceV3(op.Shape(x, dtype=DType.INT64), [1], [9]), [X], 15, "Shape Slice"),
    (lambda x: op.Maximum(op.Maximum(x, VECTOR), 1), [X], 17, "Max"),
    (lambda x: op.Unsqueeze(op.ArgMaxV2(x, 1), axes=[1]), [X], 17, "ArgMax"),
    (lambda x: op.Unsqueeze(op.ArgMaxV2(x, 1), axes=[0]), [X], 17, "ArgMax Unsqueeze"),
    (lambda x: op.Cast(op.TopKV2(x, 2)[1], dst_type=DType.INT64), [X], 17, "TopK Cast"),
    (lambda x: op.TopKV2(x, 2)[0], [X], 17, "TopK"),
    (lambda x: op.GatherV2(x, op.ArgMin(x, 0), 0), [X], 17, "ArgMin Gather"),
    (lambda x: op.Shape(x, dtype=DType.INT64) % 3, [X], 17, "Shape Mod"),
    (lambda x: op.Cast(op.Cast(x, dst_type=DType.INT32), dst_type=DType.INT64), [WHOLE], 17,
     "Cast Cast"),
    (lambda x: op.LpNormV2(x, axes=[-1]), [X], 17, "ReduceL2 Max"),
    (op.Relu, [WHOLE], 17, "Max"),
]  # fmt: skip


@pytest.mark.parametrize(("function", "arrays", "opset", "nodes"), SPELLINGS)
def test_the_spelling_is_short(function, arrays, opset, nodes):
    assert nodes_that_compute(function, *arrays, opset=opset) == nodes


VALUES = [
    *[(getattr(op, name), [SPECIAL]) for name in ("Expm1", "Log1p", "Erfc", "IsFinite", "Selu")],
    *[(getattr(op, name), pairs(SPECIAL)) for name in ("Atan2", "LessEqual", "Equal", "NotEqual")],
    *[(getattr(op, name), [WHOLE[:, None], i64([2, -2, 3])]) for name in ("FloorDiv", "Mod")],
    (op.FloorMod, [X, VECTOR]),
    (op.FloorMod, [WHOLE[:, None], i64([2, -2, 3])]),
    (lambda x: x % 7, [WHOLE]),
    (lambda x: x**5, [WHOLE]),
    (op.Maximum, pairs(i32([1, -2, 3]).astype(np.int16))),
    (op.Neg, [np.array([0, 1, 255], np.uint8)]),
    (op.LeftShift, pairs(np.array([0, 1, 7, 9], np.uint8))),
    (op.BatchMatMul, [np.full((2, 3), 100, np.int8), np.full((3, 2), -100, np.int8)]),
    (lambda x: op.ReduceAll(x, [1]), [X > -1]),
    (lambda x: op.ReduceSum(x, constant([], "i64")), [X]),
    (lambda x: op.ArgMaxWithValue(x, dimension=1, keep_dims=True), [X]),
    (lambda x: op.TopKV2(x, 2), [X]),
    (op.Where, [X > 0]),
    (op.Unique, [i32([3, 1, 3, 2])]),
    (lambda x: op.Tile(x, [2, 1]), [X]),
    (lambda x: op.Tile(x, [2, 1, 1, 2]), [X]),
    (lambda x: op.Slice(x, [1, 0, 1], [-1, 2, 2]), [X]),
    (op.Slice, [X, i32([1, 0, 1]), i32([-1, 2, 2])]),
    (lambda x: op.StridedSliceV3(x, [-9], [-20], [2], [-1]), [X]),
    (lambda x, at: op.StridedSlice(x, at, at, [1], shrink_axis_mask=1), [X, i32([-1])]),
    (lambda x: op.MirrorPad(x, [[0, 0], [2, 1], [0, 3]], mode="SYMMETRIC"), [X]),
    (lambda x: op.PadV3(x, [0, 0, 2, -2, 1, 1], mode="circular"), [X]),
    (op.Pad, [X, i32([[0, 1], [2, 0], [1, 1]])]),
    (lambda x: op.GatherV2(x, [[0, 3], [1, 1]], 2, batch_dims=1), [floats(2, 3, 4)]),
    (lambda x: op.TensorScatterSub(x, [[1], [1]], floats(2, 3, 4)), [X]),
    (lambda x: op.OneHot(x, 3, constant(1.0), constant(0.0)), [i32([0, 2, -1])]),
    (lambda x: op.Roll(x, shifts=[1], dims=[0]), [X]),
    (lambda x: op.SpaceToBatchND(x, [2, 2], [[0, 0], [1, 1]]), [IMAGES]),
    (lambda x: op.MaxPool(x, ksize=[1, 3, 3, 1], strides=[1, 2, 2, 1], padding="SAME"), [IMAGES]),
    (lambda x: op.AvgPool(x, ksize=[1, 3, 3, 1], strides=[1, 2, 2, 1], padding="SAME"), [IMAGES]),
    (lambda x: op.Conv2DTranspose([0] * 4, x, floats(4, 2, 3, 3), **NCHW), [IMAGES]),
    (lambda x: op.Upsample(x), [IMAGES]),
    (lambda x: op.PRelu(x, VECTOR), [IMAGES]),
    (lambda x: op.Einsum(x, floats(1, 1, 4, 2), equation="...ij,...jk->...ik"), [X]),
    (lambda x: op.CeluV2(x, alpha=2.0), [X.astype(np.float16)]),
]


@pytest.mark.parametrize(("function", "arrays"), VALUES)
@pytest.mark.parametrize("named_axes", [(), (0,)])
def test_the_values_are_the_kernels(function, arrays, named_axes):
    nodes_that_compute(function, *arrays, named_axes=named_axes)


@pytest.mark.parametrize("opset", [9, 10, 11, 12, 13, 18, 21])
def test_settings_are_attributes_at_old_opsets(opset):
    def function(x):
        padded = op.PadV2(op.Unsqueeze(x, axes=[-1]), [[0, 0], [1, 0], [0, 0], [0, 1]], 2)
        first, _ = op.SplitVD(padded, size_splits=[1, -1], split_dim=1, num_split=2)
        part = op.StridedSliceV3(op.Squeeze(first, axis=[1]), [1], [3], [-2])
        return *op.TopKV2(op.ReduceMean(op.ReduceSum(part, [-1]), [0]), 1), op.LessEqual(x, x)

    nodes_that_compute(function, X, opset=opset)


@pytest.mark.parametrize(
    ("named_axes", "target", "nodes"),
    [
        ((0,), lambda a, b, c: [a, b * c], "Reshape"),
        ((0,), lambda a, b, c: [b * c, a], "Reshape"),
        ((0, 1), lambda a, b, c: [a * b, c], "Reshape"),
        ((0, 1), lambda a, b, c: [a, b * c], "Flatten"),
        ((0, 1), lambda a, b, c: [a, 1, b, c], "Unsqueeze"),
        ((0, 1), lambda a, b, c: [a, 2, 2 * b], "Shape Gather Gather Mul Concat Reshape"),
    ],
)
@pytest.mark.parametrize("batch", [0, 2])
def test_a_made_up_reshape_holds_for_an_empty_batch(named_axes, target, nodes, batch, monkeypatch):
    monkeypatch.setitem(registry._DEFINITIONS, "made_up", None)  # Removed again afterwards.

    @composite
    def made_up(x: Expr) -> Expr:
        return reshaped(x, target(*x.dims))

    assert nodes_that_compute(made_up, floats(batch, 3, 4), named_axes=named_axes) == nodes


@pytest.mark.parametrize("opset", [9, 13, 14])
@pytest.mark.parametrize(
    ("dims", "target"),
    [((0, 4), [4, 0]), ((0, 4), [2, 3, 0]), ((3, 0), [0, 0]), ((2, 3), [3, 2]), ((2, 3), [-1, 2])],
)
def test_a_computed_zero_is_a_size(dims, target, opset):
    reshape = partial(op.Reshape, allowzero=1)
    nodes_that_compute(reshape, floats(*dims), i64(target), opset=opset, named_axes=(0, 1))


@pytest.mark.parametrize(("rest", "is_guarded"), [(-1, False), (4, True)])
def test_a_size_beside_a_minus_one_is_not_zero(rest, is_guarded):
    def function(x):
        rows = op.StridedSliceV3(op.Shape(x, dtype=DType.INT64), [0], [1])
        y = op.Reshape(x, op.ConcatD(rows, i64([rest]), concat_dim=0))
        return op.Reshape(y, op.ConcatD(i64([4]), rows, concat_dim=0), allowzero=1)

    nodes = nodes_that_compute(function, MATRIX, opset=13, named_axes=(0,))
    assert ("Expand" in nodes) == is_guarded


@pytest.mark.parametrize(
    ("function", "arrays", "opset", "cause"),
    [
        (op.BitwiseAnd, [WHOLE, WHOLE], 17, "BitwiseAnd needs opset 18"),
        (lambda x: op.TensorScatterMax(x, [[1]], X[:1]), [X], 17, "scatter needs opset 18"),
        (op.Transpose, [X, i32([2, 0, 1])], 17, "perm must be constant"),
        (op.Pad, [X, i32([[0, 1]] * 3)], 10, "the pads of Pad must be constant at opset 10"),
        (lambda x: op.PadV2(x, [[0, 1]], 0.1), [np.ones(2)], 10, "Pad would round its value"),
        (op.RandomShuffle, [X], 17, "ONNX has no RandomShuffle"),
    ],
)
def test_what_onnx_cannot_say_is_refused(function, arrays, opset, cause):
    with pytest.raises(FormatError, match=cause):
        exported(module_of(function, *arrays), opset)


@pytest.mark.parametrize(("factor", "nodes"), [(0.5, "Gemm"), (0.1, "MatMul Mul Add")])
def test_an_f64_constant_is_not_rounded_into_an_attribute(factor, nodes):
    def function(x):
        return op.GEMM(x, np.ones((4, 4)), np.ones(4), np.float64(factor), np.float64(1))

    assert nodes_that_compute(function, np.ones((3, 4))) == nodes


def test_random_numbers_are_drawn_for_each_node():
    def function(x):
        return [op.RandomUniform(op.Shape(x), dtype=x.type.dtype) for _ in range(2)]

    nodes = exported(module_of(function, X)).graph.node
    assert [node.op_type for node in nodes].count("RandomUniform") == 2


def test_each_pure_primitive_has_a_form():
    primitives = [
        each for each in (all_definitions() | INTERNAL).values()
        if each.form == "primitive" and each.function.__module__.startswith("xdsl_ge.")
    ]  # fmt: skip
    missing = {each.name for each in primitives if each.options.get("pure", True) and not each.role
               and not each.written_ports} - EXPORT_PATTERNS.keys()  # fmt: skip
    assert missing == {"RouteToMaximum", "UnknownConversion", "UnpackScale"}


def test_onnxruntime_has_the_types_that_are_listed():
    kernels = {}
    for kernel in runtime.capi._pybind_state.get_all_opkernel_def():
        first, last = kernel.version_range
        if not kernel.domain and first <= 21 <= last:
            types = [each for listed in kernel.type_constraints.values() for each in listed]
            kernels.setdefault(kernel.op_name, set()).update(types)
    for op_type in RUNTIME_TYPES.keys() & kernels.keys():
        allowed = onnx.defs.get_schema(op_type).inputs[op_type == "Where"].types
        names = (onnx.TensorProto.DataType.Name(ONNX_BY_DTYPE[t]) for t in RUNTIME_TYPES[op_type])
        listed = {f"tensor({name.lower()})" for name in names} & allowed
        # It runs f16 through f32 by itself.
        assert listed - {"tensor(float16)"} <= kernels[op_type], op_type
