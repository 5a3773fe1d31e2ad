"""The nodes that can compute in a short float type, and which of their edges then change."""

from typing import NamedTuple

from ...dialects.analysis.interface import end_nodes
from ...dialects.analysis.memory import mutable_values, same_memory
from ...dialects.analysis.order import reachable, topological_order
from ...dialects.definitions import Facts, Misfit, NotKnown, Role, Trait
from ...dialects.definitions.expressions import Leaf
from ...dialects.definitions.fitting import Fit
from ...dialects.definitions.traits import VARIABLES
from ...dialects.dtypes import ALL_FLOATS, DType
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp, Tensor, consumers
from ...dialects.targets import Support, Target, target_of

_ARITHMETIC = """
    Abs Add AddN AddV2 Adds ClipByValue ClipByValueV2 Div Erf Exp Log Maximum Minimum Mul Muls
    Neg Pow RealDiv Reciprocal Rsqrt Sqrt Square SquaredDifference Sub Tanh
    Elu FastGelu Gelu GeluV2 HardSigmoid HardSwish LeakyRelu Mish PRelu Relu Relu6 Selu Sigmoid
    Softplus Softsign Swish GeGluV2 SwiGlu SoftmaxV2 LogSoftmaxV2
    BatchMatMul BatchMatMulV2 BiasAdd Einsum MatMul MatMulV2
    Attention RotaryMul RotaryPositionEmbedding
    Conv2D Conv2DTranspose Conv2DTransposeD Conv3D Conv3DTranspose Conv3DTransposeD
    Conv2DBackpropInput Conv2DBackpropInputD Deconvolution DepthwiseConv2D
    AdaptiveAvgPool2d AvgPool AvgPool3D AvgPoolV2 GlobalAveragePool MaxPool MaxPool3D MaxPoolV3
    ReduceMax ReduceMaxD ReduceMean ReduceMeanD ReduceMin ReduceMinD
    Resize ResizeNearestNeighborV2 ResizeNearestNeighborV2D
    AddLayerNorm AddRmsNorm GroupNorm InstanceNorm LayerNorm LayerNormV3 LayerNormV4 RmsNorm
    BatchNorm BatchNorm3D BNInfer"""
ARITHMETIC = frozenset(_ARITHMETIC.split())
"""GE declares these for f16. Long sums and products, and recurrences, are left out on purpose."""
SELECTIONS = frozenset({"Select", "SelectV2", "MaskedFill"})
EXACT = SELECTIONS | {"Cast", "Equal", "NotEqual", "IsNan", "Shape", "ZerosLike", "OnesLike"}
"""Like the ops that move data, these round nothing, so either type is as good."""
_SHORT_OPERANDS = {"BatchNorm": 1, "BatchNorm3D": 1, "BNInfer": 1, "Attention": 3}
"""The others stay f32. An attention's bias is clamped and narrowed when it is legalized."""
_WITH_BF16 = "Ascend910B"
"""Without a chip, its kernels say which ops take bf16."""


class Candidate(NamedTuple):
    """What a node would be in the short type."""

    operands: tuple[int, ...]
    results: tuple[Tensor, ...]
    rounds: bool
    has_only_short_kernel: bool


def is_f32(value: Tensor) -> bool:
    return value.type.dtype is DType.FLOAT


def is_viewed(value: Tensor) -> bool:
    """A view is of bytes, and would not fit another element type."""
    return any(user.input_type(operand) != value.type for user, operand in consumers(value))


def held_in_memory(graph: GraphOp) -> set[Tensor]:
    """What is written in place, and variables, which other graphs may write."""
    variables = (y for node in graph.nodes() if node.role in VARIABLES for y in node.outputs)
    return mutable_values(graph) | same_memory(variables)


def candidates_in(graph: GraphOp, dtype: DType) -> dict[NodeOp, Candidate]:
    """In the order of a run. None is in a loop, whose errors grow with a trip count not known."""
    target, memory = target_of(graph), held_in_memory(graph)
    nodes = topological_order(graph.nodes())
    entries = [node for node in nodes if node.role is Role.ENTER]
    fixed = reachable(entries, lambda node: () if node.role is Role.EXIT else node.users())
    fixed |= dict.fromkeys(() if graph.has_outputs() else end_nodes(graph))
    found: dict[NodeOp, Candidate] = {}
    for node in nodes:
        if node in fixed or not node.is_pure or (fit := node.fit) is None:
            continue
        own_views = (port.type for port in node.input_ports if port.is_set)
        has_views = any(own_views) or any(map(is_viewed, node.outputs))
        is_held = any(value in memory for value in (*node.inputs, *node.outputs))
        if not (has_views or is_held) and (candidate := _candidate(node, fit, dtype, target)):
            found[node] = candidate
    return found


def _candidate(node: NodeOp, fit: Fit, dtype: DType, target: Target | None) -> Candidate | None:
    rounds = node.kind in ARITHMETIC
    if not (rounds or node.kind in EXACT or node.has(Trait.MOVES_DATA)):
        return None
    data = node.inputs[: _SHORT_OPERANDS.get(node.kind)]
    operands = tuple(i for i, x in enumerate(data) if is_f32(x) and not fit.settings[i])
    inputs = [dtype if i in operands else x.type.dtype for i, x in enumerate(node.inputs)]
    if not (outputs := _result_types(node, fit, inputs, dtype)):
        return None
    results = tuple(
        y for y, new in zip(node.outputs, outputs, strict=True) if new is not y.type.dtype
    )
    if not (operands or results) or not all(map(is_f32, results)):
        return None
    if (chip := target or (Target(_WITH_BF16) if dtype is DType.BF16 else None)) is None:
        return Candidate(operands, results, rounds, False)
    wide = chip.supports(node)
    short = chip.supports_types(node.kind, node.ports.by_port(inputs), outputs)
    if short is Support.NO and not (wide is Support.NO and fit.definition.form == "composite"):
        return None  # A composite without any kernel is expanded later.
    is_needed = node.kind == "Attention" or (short is Support.YES and wide is not Support.YES)
    return Candidate(operands, results, rounds, target is not None and is_needed)


def _result_types(node: NodeOp, fit: Fit, inputs: list[DType], dtype: DType) -> list[DType] | None:
    """None if the op does not take such inputs."""
    old = [y.type.dtype for y in node.outputs]
    if node.kind == "Cast" or node.has(Trait.MAY_WIDEN):  # The node says what they give.
        is_known = old[0] in (DType.FLOAT, dtype, DType.BOOL)
        takes_floats = node.kind == "Cast" or not set(inputs).isdisjoint(ALL_FLOATS)
        return [dtype if old[0] is DType.FLOAT else old[0]] if is_known and takes_floats else None
    if not fit.has_meaning:
        return None
    leaves = [
        Leaf(Facts.of((logical or stored).replace(dtype=new), value if is_setting else None), None)
        for (stored, logical, value, _), new, is_setting in zip(
            fit.inputs, inputs, fit.settings, strict=True
        )
    ]
    try:
        new = [facts.dtype for facts in fit.output_facts(leaves)[: len(old)]]
    except (Misfit, NotKnown):
        return None
    return new if len(new) == len(old) and DType.UNDEFINED not in new else None
