"""The ONNX nodes that GE's parser is known to take rightly. It is held to object to all others.

The parser finds a plug-in by a node's domain, type and exact opset. A plug-in reads some of the
node's attributes, and passes over the rest in silence. The facts are from the plug-ins' sources,
and `benchmarks/parsed_nodes.py` holds them to the parser itself.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from ....dialects.dtypes import ALL_FLOATS, INTEGER_RANGES, DType
from ....dialects.frameworks.onnx_conventions import OnnxKind
from ....dialects.frameworks.onnx_package import AttributeProto
from ....dialects.frameworks.onnx_protos import ATTRIBUTE_FIELDS
from ..attributes import kind_of
from ..export.drafts import DraftValue
from ..signatures import signature_of
from .fused_ops import EPSILON, NPU_DOMAIN

OPSETS = range(8, 19)


class Verdict(Enum):
    REFUSES = "refuses"
    MISREADS = "misreads"
    """It takes the node, and some inputs then give another result."""
    UNKNOWN = "is not known to take"


class Objection(NamedTuple):
    verdict: Verdict
    cause: str
    """A noun phrase, such as `Shape with start`."""

    def __str__(self) -> str:
        return f"GE's parser {self.verdict.value} {self.cause}"


class Spelling(NamedTuple):
    """An ONNX node as the parser meets it."""

    kind: OnnxKind
    inputs: Sequence[DraftValue | None]
    attributes: Mapping[str, Any]
    """Python's values, or `AttributeProto`."""
    output_count: int

    def get(self, name: str, otherwise: Any = None) -> Any:
        """An attribute, or else its default."""
        value = self.attributes.get(name)
        value = self.default(name) if value is None else plain_value(value)
        return otherwise if value is None else value

    def default(self, name: str) -> Any:
        signature = signature_of(self.kind)
        return plain_value(signature and signature.defaults.get(name))

    def input(self, index: int) -> DraftValue | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def dtype(self, index: int = 0) -> DType:
        return x.dtype if (x := self.input(index)) else DType.UNDEFINED

    def shape(self, index: int = 0) -> Sequence[Any] | None:
        return x.shape if (x := self.input(index)) else None

    def numbers(self, index: int) -> Sequence[Any] | None:
        """Of an input that is constant."""
        return x.constant.elements() if (x := self.input(index)) and x.constant else None


def plain_value(value: Any) -> Any:
    """Of an attribute, which may be an `AttributeProto`."""
    if isinstance(value, AttributeProto) and (field := ATTRIBUTE_FIELDS.get(kind_of(value))):
        value = getattr(value, field)
        value = tuple(value) if field in ("ints", "floats", "strings") else value
    return value.decode(errors="replace") if isinstance(value, bytes) else value


class _Plugin(NamedTuple):
    opsets: range
    attributes: Sequence[str]
    """Those that it reads, or that change nothing."""


def _plugins(*groups: tuple[int, int, str]) -> dict[str, _Plugin]:
    """An entry is an op's type, and behind a colon its attributes."""
    return {
        entry.partition(":")[0]: _Plugin(range(first, last + 1), entry.partition(":")[2].split(","))
        for first, last, entries in groups
        for entry in entries.split()
    }


_WINDOW = "auto_pad,kernel_shape,pads,strides"
_REDUCE = "axes,keepdims,noop_with_empty_axes"
_STANDARD = _plugins(
    (8, 18, f"""
        Abs Acos Acosh Add And Asin Asinh Atan Atanh Ceil Cos Cosh Div Equal Erf Exp Expand Floor
        GlobalAveragePool GlobalMaxPool Greater Identity Less LessOrEqual Log MatMul Max Mean Min
        Mul Neg Not Or PRelu Pow Range Reciprocal Relu Round ScatterND Shape Sigmoid Sign Sin Sinh
        Size Softplus Softsign Sqrt Sub Sum Tan Tanh Tile Where Xor
        ArgMax:axis,keepdims ArgMin:axis,keepdims AveragePool:{_WINDOW},ceil_mode,count_include_pad
        BatchNormalization:epsilon,momentum Cast:to Celu:alpha Clip:min,max Concat:axis
        ConstantOfShape:value Conv:{_WINDOW},dilations,group CumSum:exclusive,reverse
        ConvTranspose:{_WINDOW},dilations,group,output_padding DepthToSpace:blocksize,mode
        Einsum:equation Elu:alpha Flatten:axis GRU:direction,hidden_size Gather:axis
        GatherElements:axis GatherND Gemm:alpha,beta,transA,transB GlobalLpPool:p
        HardSigmoid:alpha,beta Hardmax:axis If:then_branch,else_branch
        InstanceNormalization:epsilon LRN:alpha,beta,bias,size LSTM:direction,hidden_size
        LeakyRelu:alpha LogSoftmax:axis LpPool:{_WINDOW},p MaxPool:{_WINDOW},ceil_mode,dilations
        Multinomial:dtype,sample_size,seed Pad:mode,pads,value
        RandomNormal:dtype,mean,scale,seed,shape RandomNormalLike:dtype,mean,scale,seed
        RandomUniform:dtype,high,low,seed,shape RandomUniformLike:dtype,high,low,seed
        ReduceLogSum:{_REDUCE} ReduceLogSumExp:{_REDUCE} ReduceMax:{_REDUCE} ReduceMean:{_REDUCE}
        ReduceMin:{_REDUCE} ReduceProd:{_REDUCE} ReduceSum:{_REDUCE} ReduceSumSquare:axes,keepdims
        Reshape:allowzero Selu:alpha,gamma Slice:axes,starts,ends Softmax:axis
        RoiAlign:coordinate_transformation_mode,output_height,output_width,sampling_ratio,spatial_scale
        SpaceToDepth:blocksize Split:axis,split,num_outputs Squeeze:axes
        TopK:axis,k,largest,sorted Transpose:perm Unsqueeze:axes"""),
    (8, 17, "ReduceL1:axes,keepdims ReduceL2:axes,keepdims"),
    (8, 9, "Upsample:mode,scales"),
    (9, 11, "Scatter:axis"),
    (9, 18, "Compress:axis IsNaN MeanVarianceNormalization:axes NonZero Shrink:bias,lambd"),
    (10, 18, """
        IsInf Mod:fmod NonMaxSuppression:center_point_box ReverseSequence:batch_axis,time_axis
        Resize:coordinate_transformation_mode,mode,nearest_mode ThresholdedRelu:alpha"""),
    (11, 18, "BitShift:direction ScatterElements:axis,reduction"),
    (12, 18, "GreaterOrEqual"),
    (14, 18, "HardSwish Trilu:upper"),
    (15, 18, "Bernoulli:dtype,seed CastLike"),
    (16, 18, "GridSample:align_corners,mode,padding_mode"),
    (17, 18, "LayerNormalization:axis,epsilon,stash_type"),
    (18, 18, "BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Mish"),
    (8, 22, """
        AscendQuant:scale,offset,sqrt_mode,round_mode,dst_type,quant_bit
        AscendDequant:sqrt_mode,relu_flag,dtype AscendAntiQuant:scale,offset,dtype,sqrt_mode"""),
)  # fmt: skip
_FUSED = _plugins(
    (1, 1, "NPURmsNorm NPUAddRmsNorm NPUFastGelu NPUGeglu NPURotaryMul NPUGeluV2:approximate")
)

_UNTRIED = frozenset({
    "Col2Im", "ConcatFromSequence", "Det", "Dropout", "EyeLike", "LpNormalization", "MaxRoiPool",
    "MaxUnpool", "OneHot", "SequenceAt", "SequenceConstruct", "SequenceEmpty", "SequenceErase",
    "SequenceInsert", "SequenceLength", "SoftmaxCrossEntropyLoss", "SplitToSequence", "Unique",
})  # fmt: skip
"""The other standard ops that have a plug-in."""
_REFUSED_ATTRIBUTES = frozenset(
    {"select_last_index", "batch_dims", "storage_order", "detect_negative", "detect_positive"}
)
"""Of those that no plug-in reads, the ones of which the parser complains."""


def objection_to(node: Spelling) -> Objection | None:
    """None if the parser makes ops of the node that mean the same."""
    kind, op_type = node.kind, node.kind.op_type
    if kind.is_op("Constant"):  # The parser's own, at each opset.
        lost = node.attributes.keys() - {"value"}
        return Objection(Verdict.MISREADS, f"Constant with {min(lost)}") if lost else None
    plugins = _STANDARD if kind.is_standard else _FUSED if kind.domain == NPU_DOMAIN else {}
    if (plugin := plugins.get(op_type)) is None:
        is_custom = kind.domain == NPU_DOMAIN or signature_of(kind) is None
        may_have_one = is_custom or (op_type in _UNTRIED and kind.opset in OPSETS)
        if may_have_one and kind.domain != "com.microsoft":
            return Objection(Verdict.UNKNOWN, op_type)
        return Objection(Verdict.REFUSES, f"{op_type}, for which it has no plug-in")
    if kind.opset not in plugin.opsets:
        return Objection(Verdict.REFUSES, f"{op_type} at opset {kind.opset}")
    for name in node.attributes:
        if name not in plugin.attributes and not _says_nothing(node, name):
            verdict = Verdict.REFUSES if name in _REFUSED_ATTRIBUTES else Verdict.MISREADS
            return Objection(verdict, f"{op_type} with {name}")
    for verdict, detail in _CONDITIONS[op_type](node) if op_type in _CONDITIONS else ():
        return Objection(verdict, f"{op_type} {detail}")
    return None


def _says_nothing(node: Spelling, name: str) -> bool:
    value = node.get(name)
    if name == "epsilon" and node.kind.domain == NPU_DOMAIN:
        return math.isclose(value, EPSILON, rel_tol=1e-6)
    return value == node.default(name) or (name == "dilations" and set(value) <= {1})


_Faults = Iterator[tuple[Verdict, str]]
_Condition = Callable[[Spelling], _Faults]
_CONDITIONS: dict[str, _Condition] = {}
_REFUSES, _MISREADS, _UNKNOWN = Verdict


def _condition(op_types: str) -> Callable[[_Condition], _Condition]:
    def register(condition: _Condition) -> _Condition:
        _CONDITIONS.update(dict.fromkeys(op_types.split(), condition))
        return condition

    return register


@_condition("Mod")
def _mod(node: Spelling) -> _Faults:
    is_unsigned = node.dtype() in INTEGER_RANGES and INTEGER_RANGES[node.dtype()].start == 0
    if not (node.get("fmod") or is_unsigned):
        yield _MISREADS, "with fmod=0, if the signs differ"


@_condition("Pow")
def _pow(node: Spelling) -> _Faults:
    if len({node.dtype(0), node.dtype(1)} - {DType.UNDEFINED}) > 1:
        yield _MISREADS, "of two element types"


@_condition("Clip")
def _clip(node: Spelling) -> _Faults:
    low, high = node.numbers(1), node.numbers(2)
    if node.kind.opset < 11:
        if node.dtype() is not DType.FLOAT:
            yield _MISREADS, "of another type than f32, before opset 11"
    elif not any(node.inputs[1:]):
        yield _REFUSES, "without limits"
    elif node.input(1) and node.input(2) and not (low and high and low[0] <= high[0]):
        yield _MISREADS, "if its limits cross"


@_condition("Selu")
def _selu(node: Spelling) -> _Faults:
    if any(abs(node.get(name) - node.default(name)) > 1e-6 for name in ("alpha", "gamma")):
        yield _REFUSES, "with other factors than the usual ones"


@_condition("PRelu")
def _prelu(node: Spelling) -> _Faults:
    x, slopes = node.shape(0), node.shape(1)
    if slopes is not None and len(slopes) == 1 and slopes[0] != 1 and (x is None or len(x) > 2):
        yield _MISREADS, "with a vector for the last axis"


@_condition("LogSoftmax Hardmax")
def _along_one_axis(node: Spelling) -> _Faults:
    axis, dims = node.get("axis"), node.shape()
    is_last = axis == -1 or (dims is not None and axis == len(dims) - 1)
    is_only = "axis" in node.attributes and dims is not None and set(dims[axis:][1:]) <= {1}
    if node.kind.opset < 13 and not (is_last or is_only):
        yield _MISREADS, "over several axes"


@_condition("ReduceSumSquare Pad")
def _without_axes_input(node: Spelling) -> _Faults:
    is_pad = node.kind.op_type == "Pad"
    if node.input(3 if is_pad else 1):
        yield _REFUSES, "with an axes input"
    if is_pad and node.get("mode") == "wrap":
        yield _UNKNOWN, "that wraps"
    if is_pad and node.kind.opset < 11 and node.dtype() is not DType.FLOAT:
        yield _MISREADS, "of another type than f32, before opset 11"


@_condition("GatherND ScatterND")
def _indexing(node: Spelling) -> _Faults:
    """Of computed indices nothing is known here. The writer counts those from the front."""
    if min(node.numbers(1) or [0]) < 0:
        yield _MISREADS, "with a negative index"


@_condition("ThresholdedRelu")
def _thresholded_relu(node: Spelling) -> _Faults:
    yield _MISREADS, "if an element is -inf or NaN, since it multiplies by a mask"


@_condition("Transpose")
def _transpose(node: Spelling) -> _Faults:
    if "perm" not in node.attributes:
        yield _REFUSES, "without perm"


@_condition("Split")
def _split(node: Spelling) -> _Faults:
    if "num_outputs" in node.attributes:
        yield _UNKNOWN, "with num_outputs, for which it needs the input's shape"


@_condition("DepthToSpace SpaceToDepth")
def _blocks(node: Spelling) -> _Faults:
    if node.get("blocksize", 0) < 2:
        yield _REFUSES, "with blocks of 1"


@_condition("Gemm")
def _gemm(node: Spelling) -> _Faults:
    if node.input(2) is None and node.get("alpha") != 1:
        yield _MISREADS, "with alpha and without C"


@_condition("If")
def _if(node: Spelling) -> _Faults:
    if node.shape():
        yield _MISREADS, "with a condition that is no scalar"


@_condition("LayerNormalization")
def _layer_normalization(node: Spelling) -> _Faults:
    if node.input(2) is None and node.dtype() in ALL_FLOATS - {DType.FLOAT}:
        yield _MISREADS, "without a bias, in another type than f32"


@_condition("LRN")
def _lrn(node: Spelling) -> _Faults:
    if node.get("size", 0) % 2 == 0:
        yield _MISREADS, "with an even size"


@_condition("GridSample")
def _grid_sample(node: Spelling) -> _Faults:
    for name in sorted({"mode", "padding_mode"} - node.attributes.keys()):
        yield _MISREADS, f"without {name}"


@_condition("Conv")
def _conv(node: Spelling) -> _Faults:
    if not node.attributes.keys() & {"kernel_shape", "strides", "dilations", "pads"}:
        yield _REFUSES, "without kernel_shape"
    count = len(node.get("kernel_shape") or node.get("strides") or node.get("dilations", ()))
    if count == 3 and node.get("auto_pad").startswith("SAME"):
        yield _REFUSES, "of three axes with SAME padding"


@_condition("ConvTranspose")
def _conv_transpose(node: Spelling) -> _Faults:
    if "kernel_shape" not in node.attributes:
        yield _REFUSES, "without kernel_shape"


def is_large_window(size: Sequence[int], strides: Sequence[int]) -> bool:
    """Of such a MaxPool, the parser makes TensorFlow's op, which has no pads of its own."""
    return len(size) < 3 and (math.prod(size) > 255 or max(strides, default=1) > 63)


@_condition("MaxPool AveragePool LpPool")
def _pool(node: Spelling) -> _Faults:
    size, padding = node.get("kernel_shape", ()), node.get("auto_pad")
    strides, pads = node.get("strides", [1] * len(size)), node.get("pads", [0, 0] * len(size))
    if node.output_count > 1:
        yield _REFUSES, "with positions"
    if len(size) > 3:
        yield _REFUSES, "of more than three axes"
    if padding == "SAME_LOWER":
        yield _MISREADS, "with SAME_LOWER"
    if node.kind.op_type == "MaxPool":
        if len(size) < 3 and set(node.get("dilations", ())) - {1}:
            yield _MISREADS, "with dilations"
        if is_large_window(size, strides) and (padding == "NOTSET" or node.get("ceil_mode")):
            yield _UNKNOWN, "with a large window and no auto_pad"
    elif len(size) == 3:
        if padding == "SAME_UPPER":
            yield _MISREADS, "of three axes with SAME padding"
    elif node.get("ceil_mode"):
        parts = zip(size, strides, pads[len(size) :], strict=False)
        if any(length < step + pad for length, step, pad in parts):
            yield _MISREADS, "if its last window starts behind the image"


_NEAREST = {
    "asymmetric": "floor",
    "half_pixel": "round_prefer_ceil",
    "align_corners": "round_prefer_ceil",
}
"""How TensorFlow's op, which the parser makes of a nearest Resize, rounds."""


@_condition("Resize Upsample")
def _resize(node: Spelling) -> _Faults:
    """The parser turns scales into sizes, and GE takes the positions from those."""
    is_old, dims = node.kind.opset < 11, node.shape()
    positions = node.get("coordinate_transformation_mode", "asymmetric")
    scales = node.get("scales") or node.numbers(1 if is_old else 2)
    sizes = None if node.shape(3) == (0,) else node.input(3)
    if dims is not None and len(dims) != 4:
        yield _UNKNOWN, "of other tensors than images of two axes"
    if sizes is None and not (scales and all(map(_scales_exactly, dims or [None] * 4, scales))):
        yield _MISREADS, "if a dim times its scale is no integer"
    if positions == "tf_crop_and_resize":
        yield _MISREADS, "that crops"
    if node.get("mode") == "nearest":
        wanted = node.numbers(3) or (sizes and sizes.elements)
        keeps = scales[:2] == (1, 1) if scales else dims and wanted and wanted[:2] == dims[:2]
        rounding = node.get("nearest_mode", "floor")
        is_repeat = scales and all(scale % 1 == 0 for scale in scales)
        # Whole scales put no half pixel midway between two others.
        has_no_ties = is_repeat and positions == "half_pixel" and rounding.startswith("round")
        if not (_NEAREST.get(positions) == rounding or has_no_ties):
            yield _MISREADS, f"with {positions} and {rounding}"
        if not keeps:
            yield _UNKNOWN, "that may change the first two axes"
    elif is_old:
        yield _UNKNOWN, "that interpolates, before opset 11"


def _scales_exactly(dim: object, scale: float) -> bool:
    return scale % 1 == 0 or (isinstance(dim, int) and dim * scale % 1 == 0)
