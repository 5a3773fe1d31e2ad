"""Aliases: the GE op that does what one TensorFlow op does, as GE's own plug-ins choose it.

A row says how the two differ. An attribute that no row accounts for leaves a node without an alias.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...dialects.definitions import expect
from ...dialects.dtypes import INTEGERS, DType
from ...dialects.ir.declared import constant_ints
from ...dialects.ir.node import NodeOp

Settings = dict[str, Any]
"""Attributes as Python values."""

IMAGE, FILTER = "image", "filter"
"""The layouts that follow from a node's `data_format`, which is NHWC if it has none."""


class TfAlias(NamedTuple):
    op_type: str
    renamed: Mapping[str, str] = {}
    """GE's names for TensorFlow's attributes."""
    added: Mapping[str, Any] = {}
    adapt: Callable[[Settings], int | None] | None = None
    """Edits the attributes, or raises `Misfit`. It may return how many of the inputs stay."""
    layouts: tuple[str | None, ...] = ()
    """What the op needs of its first inputs, and last of its first output."""
    by_inputs: Callable[[NodeOp], Settings] | None = None
    """Attributes that depend on what the node is connected to."""


IDLE_ATTRIBUTES: Mapping[str, tuple[Any, ...]] = {
    "Truncate": (False,),
    "bad_indices_policy": ("", "DEFAULT", "ERROR"),
    "explicit_paddings": ((),),
    "incompatible_shape_error": (True,),
    **dict.fromkeys(("grad_a", "grad_b", "grad_x", "grad_y", "use_cudnn_on_gpu"), (False, True)),
}
"""Attributes that GE's ops lack, with the values at which they change nothing."""


def image_pads(settings: Settings) -> tuple[int, ...]:
    """Takes out `explicit_paddings`, and gives a pair for each of the image's axes."""
    layout: str = settings.get("data_format", "NHWC")
    pads: tuple[int, ...] = settings.pop("explicit_paddings", ())
    expect((type(layout), type(pads)) == (str, tuple), "its padding is malformed")
    pads = pads or (0, 0) * len(layout)
    expect(len(pads) == 2 * len(layout), "it needs a pair of pads for each axis")
    pairs = dict(zip(layout, zip(pads[::2], pads[1::2], strict=True), strict=True))
    expect(pairs.pop("N", None) == pairs.pop("C", None) == (0, 0), "it pads the batch or channels")
    return tuple([pad for pair in pairs.values() for pad in pair])


def _with_pads(settings: Settings) -> None:
    settings["pads"] = image_pads(settings)


def _batch_norm(settings: Settings) -> int | None:
    factor, is_training = settings.pop("exponential_avg_factor", 1), settings.get("is_training")
    expect(factor == 1 or not is_training, "it updates the moving averages")
    return 3 if is_training else None


def _without_third_reserve(settings: Settings) -> int:
    """GE's op takes the first five inputs."""
    return 5


def _zero_is_a_size(reshape: NodeOp) -> Settings:
    """GE would copy a dim of the input there."""
    shape = constant_ints(reshape.inputs[1])
    return {"allowzero": 1} if shape is None or 0 in shape else {}


def _only_of_integers(settings: Settings) -> None:
    expect(settings.get("Tidx", DType.INT32) in INTEGERS, "GE counts floats otherwise")


def _without(name: str) -> Callable[[Settings], None]:
    """For an attribute that repeats what the edges say."""

    def drop(settings: Settings) -> None:
        settings.pop(name, None)

    return drop


def _windowed(op_type: str, *layouts: str | None, **added: Any) -> TfAlias:
    return TfAlias(op_type, added=added, adapt=_with_pads, layouts=layouts)


def _convolutions(op: str, op_type: str, version: str = "") -> dict[str, TfAlias]:
    to_input, to_filter = "BackpropInput", "BackpropFilter"
    return {
        op: _windowed(op_type, IMAGE, FILTER, IMAGE),
        op + to_input + version: _windowed(op_type + to_input, None, FILTER, IMAGE, IMAGE),
        op + to_filter + version: _windowed(op_type + to_filter, IMAGE, None, IMAGE, FILTER),
    }


_ALIKE_IN_GE = """
    Abs Acos Acosh Add AddN ApproximateEqual Asin Asinh Atan Atan2 Atanh Ceil
    ClipByValue Cos Cosh Div DivNoNan Erf Erfc Exp Expm1 Floor FloorDiv FloorMod Inv Log Log1p
    Maximum Minimum Mod Mul MulNoNan Neg Pow RealDiv Reciprocal Rint Round Rsqrt Sign Sin Sinh Sqrt
    Square SquaredDifference Sub Tan Tanh TruncateDiv TruncateMod Xdivy Xlog1py Xlogy

    BitwiseAnd BitwiseOr BitwiseXor Equal Greater GreaterEqual Invert IsFinite IsInf IsNan Less
    LessEqual LogicalAnd LogicalNot LogicalOr NotEqual Select SelectV2

    Elu Relu Relu6 Selu Sigmoid Softplus Softsign BiasAdd Einsum L2Loss InTopKV2 TopKV2
    SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits

    BiasAddGrad BroadcastGradientArgs ConcatOffset EluGrad ReciprocalGrad Relu6Grad ReluGrad
    RsqrtGrad SeluGrad SigmoidGrad SoftplusGrad SoftsignGrad SqrtGrad StridedSliceGrad TanhGrad

    BatchToSpaceND BroadcastTo Concat ConcatV2 Cumprod Cumsum DynamicStitch EuclideanNorm ExpandDims
    Fill Gather GatherNd GatherV2 IdentityN InvertPermutation MirrorPad OneHot OnesLike Pack Pad
    PadV2 PreventGradient Rank ReverseSequence ReverseV2 ScatterNd Slice Snapshot
    SpaceToBatchND Split SplitV StopGradient StridedSlice TensorScatterAdd TensorScatterMax
    TensorScatterMin TensorScatterSub TensorScatterUpdate Tile Transpose Unique Unpack
    UnsortedSegmentSum Where ZerosLike

    Assert ControlTrigger PlaceholderWithDefault RandomShuffle RandomStandardNormal RandomUniform
    RandomUniformInt TruncatedNormal"""

_ON_IMAGES = "AvgPool DepthToSpace LRN MaxPool SpaceToDepth"
_TENSOR_ARRAY_OPS = "Close Concat Gather Grad Read Scatter Size Split Write"
_ADJOINTS = {"adj_x": "adj_x1", "adj_y": "adj_x2"}
_RESULT_TYPE = {"out_type": "dtype", "output_type": "dtype", "output_dtype": "dtype"}
_SLOPE = {"alpha": "negative_slope"}

ALIASES: Mapping[str, TfAlias] = {
    **{op: TfAlias(op) for op in _ALIKE_IN_GE.split()},
    **{op: TfAlias(op, layouts=(IMAGE, IMAGE)) for op in _ON_IMAGES.split()},
    **{op: TfAlias(f"Reduce{op}") for op in ("All", "Any", "Max", "Mean", "Min", "Prod", "Sum")},
    **{op: TfAlias(op, _RESULT_TYPE) for op in ("ArgMin", "Multinomial", "Shape", "Size")},
    **{f"TensorArray{op}V3": TfAlias(f"TensorArray{op}") for op in _TENSOR_ARRAY_OPS.split()},
    "TensorArrayV3": TfAlias("TensorArray"),
    "TensorArrayGradWithShape": TfAlias("TensorArrayGradWithShape"),
    **_convolutions("Conv2D", "Conv2D"),
    **_convolutions("Conv3D", "Conv3D", "V2"),
    **_convolutions("DepthwiseConv2dNative", "DepthwiseConv2D"),
    **{
        f"FusedBatchNorm{version}": TfAlias("BatchNorm", adapt=_batch_norm, layouts=(IMAGE, IMAGE))
        for version in ("", "V2", "V3")
    },
    **{
        f"FusedBatchNormGrad{version}": TfAlias(
            "BatchNormGrad", adapt=_without_third_reserve, layouts=(IMAGE, IMAGE, IMAGE)
        )
        for version in ("", "V2", "V3")
    },
    "AccumulateNV2": TfAlias("AccumulateNV2", adapt=_without("shape")),
    "AddV2": TfAlias("Add"),
    "ArgMax": TfAlias("ArgMaxV2", _RESULT_TYPE),
    "AvgPool3D": _windowed("AvgPool3D", IMAGE, IMAGE, count_include_pad=False),
    "AvgPoolGrad": TfAlias("AvgPoolGrad", layouts=(None, IMAGE, IMAGE)),
    "BatchMatMul": TfAlias("BatchMatMul", _ADJOINTS),
    "BatchMatMulV2": TfAlias("BatchMatMulV2", _ADJOINTS),
    "BatchMatMulV3": TfAlias("BatchMatMulV2", _ADJOINTS),
    "BiasAddV1": TfAlias("BiasAdd"),
    "Cast": TfAlias("Cast", {"DstT": "dst_type"}),
    "LeakyRelu": TfAlias("LeakyRelu", _SLOPE),
    "LeakyReluGrad": TfAlias("LeakyReluGrad", _SLOPE),
    "LogSoftmax": TfAlias("LogSoftmaxV2", added={"axes": (-1,)}),
    "MatMul": TfAlias("MatMulV2", {"transpose_a": "transpose_x1", "transpose_b": "transpose_x2"}),
    "MaxPool3D": _windowed("MaxPool3D", IMAGE, IMAGE),
    "MaxPoolGrad": TfAlias("MaxPoolGrad", layouts=(IMAGE,) * 4),
    "MaxPoolV2": TfAlias("MaxPoolV2", layouts=(IMAGE, IMAGE)),
    "ParallelDynamicStitch": TfAlias("DynamicStitch"),
    "Range": TfAlias("Range", adapt=_only_of_integers),
    "Reshape": TfAlias("Reshape", by_inputs=_zero_is_a_size),
    "ResizeBilinear": TfAlias("ResizeBilinearV2", layouts=(IMAGE, IMAGE)),
    "ResizeNearestNeighbor": TfAlias("ResizeNearestNeighborV2", layouts=(IMAGE, IMAGE)),
    "ShapeN": TfAlias("ShapeN", _RESULT_TYPE, adapt=_without("N")),
    "Softmax": TfAlias("SoftmaxV2", added={"axes": (-1,)}),
    "Squeeze": TfAlias("Squeeze", {"squeeze_dims": "axis"}),
}
