"""The pass that turns ONNX's quantized ops into GE's."""

from collections.abc import Iterator
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from ...dialects.analysis.manager import AnalysisManager
from ...dialects.analysis.order import topological_order
from ...dialects.definitions import Expr, Misfit, NotKnown, Trait, constant, expect
from ...dialects.definitions.fitting import Fit
from ...dialects.dtypes import DType
from ...dialects.frameworks.onnx_conventions import ADDED_ATTRIBUTES, OnnxKind
from ...dialects.frameworks.onnx_quantization import RESULT, quantized_op
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import to_python
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ...dialects.ops.convolutions import filter_window
from ...dialects.ops.products import along_axis, matrix_transposed, transposed_factors
from ...dialects.ops.quantization import AscendQuant
from ...dialects.ops.windows import IMAGE_LAYOUTS
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from ..rules.base import AsExpression, LocalRewrite, Replacement, as_list
from ..rules.constants import literal_of, value_of
from ..rules.matching import Match
from ..rules.proposals import Proposal
from ..rules.replacing import Replacer
from ..rules.rule import ConstantInput, Steps, rule
from .integer_products import (
    UNSIGNED_SHIFT,
    Quantized,
    convolution,
    integer_bias,
    matrix_product,
    shifted,
)
from .quantized_ops import MEANINGS, dequantized_by

_CONVOLUTIONS = ("Conv2D", "Conv3D")
_PRODUCTS = (*_CONVOLUTIONS, "MatMulV2", "BatchMatMulV2")
_MOVE_AXES = ("Transpose", "TransposeD", "Unsqueeze")
_PICK_ELEMENTS = ("Transpose", "TransposeD", "MaxPoolV3", "MaxPool3D", "Gather", "GatherV2")
_NEUTRAL_ATTRIBUTES = {"block_size": 0, "precision": 0, "output_dtype": 0}
_MAX_MOVES = 8


def _quantized_type(node: NodeOp) -> str | None:
    kind = OnnxKind.parse(node.kind) if node.op_type == "FrameworkOp" else None
    return kind.op_type if kind and quantized_op(kind) else None


def _signed(value: Tensor, expression: AsExpression, moves: int = _MAX_MOVES) -> Expr:
    """A ui8 value as i8. Nothing is shifted twice if a lowered op gave it, a few moves ago."""
    x, node = expression(value), producer(value)
    if x.dtype is not DType.UINT8:
        return x
    if (source := _before_shift(node)) is not None:
        return expression(source)
    if node.fit is not None and moves:
        is_pad = node.op_type == "PadV3" and len(node.inputs) == 3
        if is_pad or node.op_type in _PICK_ELEMENTS or node.has(Trait.ONLY_RESHAPES):
            operands = [_signed(each, expression, moves - 1) for each in node.inputs]
            return node.fit.apply(operands)[value.index]
    return shifted(x, -UNSIGNED_SHIFT, DType.INT8)


def _before_shift(node: NodeOp) -> Tensor | None:
    """The i8 `x` of `Cast(Cast(x, i32) + 128, ui8)`."""
    if node.op_type != "Cast" or (add := producer(node.inputs[0])).op_type != "Add":
        return None
    wide, amount = producer(add.inputs[0]), literal_of(add.inputs[1])
    if wide.op_type != "Cast" or amount is None or amount.dtype is not DType.INT32 or amount.rank:
        return None
    is_shift = value_of(amount) == UNSIGNED_SHIFT and wide.inputs[0].type.dtype is DType.INT8
    return wide.inputs[0] if is_shift else None


def _called(function: Any, node: NodeOp, expression: AsExpression) -> Any:
    """A function of `quantized_ops.py` on a FrameworkOp's inputs and attributes."""
    op = quantized_op(OnnxKind.parse(node.kind))
    assert op is not None
    values: list[Tensor | None] = [*node.ports.by_port(node.inputs)]
    values += [None] * (op.inputs - len(values))
    inputs = [value and _signed(value, expression) for value in values]
    for port, owner in op.zero_points.items():
        tensor = node.outputs[0] if owner == RESULT else values[owner]
        if inputs[port] is None and tensor and expression(tensor).dtype is DType.UINT8:
            inputs[port] = constant(-UNSIGNED_SHIFT, "i8")
    given = {k: to_python(v) for k, v in node.attributes.items() if k not in ADDED_ATTRIBUTES}
    attributes = {k: v for k, v in given.items() if _NEUTRAL_ATTRIBUTES.get(k) != v}
    try:
        signature(function).bind(*inputs, **attributes)
    except TypeError:
        raise Misfit("it has inputs or attributes that GE has no form for") from None
    return function(*inputs, **attributes)


def _lowered(node: NodeOp, op_type: str, expression: AsExpression) -> list[Expr]:
    results: list[Expr] = as_list(_called(MEANINGS[op_type], node, expression))
    for index, value in enumerate(node.outputs):
        if value.type.dtype is DType.UINT8 and results[index].dtype is DType.INT8:
            results[index] = shifted(results[index], UNSIGNED_SHIFT, DType.UINT8)
        expect(results[index].dtype is value.type.dtype, "GE has no form for its result's type")
    return results


def _dequantized(value: Tensor, expression: AsExpression) -> Quantized | None:
    """What a DequantizeLinear makes this value of."""
    node = producer(value)
    if (fit := node.fit) is not None and node.op_type in _MOVE_AXES:
        others = [*map(expression, node.inputs[1:])]
        source = _dequantized(node.inputs[0], expression)
        return source and source.moved(lambda x: fit.apply([x, *others])[0])
    is_dequantized = _quantized_type(node) == "DequantizeLinear"
    return _called(dequantized_by, node, expression) if is_dequantized else None


def _integer_product(node: NodeOp, fit: Fit, expression: AsExpression) -> Expr | None:
    x, w, *rest = [_dequantized(value, expression) for value in node.inputs]
    if x is None or w is None:
        return None
    bias = integer_bias(rest[0], x, w) if rest and rest[0] else None
    if node.op_type in _CONVOLUTIONS:
        how, layout = fit.attributes, IMAGE_LAYOUTS[w.integers.rank - 2][0]
        is_as_read = how["data_format"] == layout and not how["offset_x"]
        expect(is_as_read and {x.integers.layout, w.integers.layout} == {"ND"}, "it is not NCHW")
        steps = [how[name] for name in ("strides", "dilations", "pads", "padding", "auto_pad")]
        window = filter_window(w.integers.dims, layout, *steps)
        sums = convolution(x, w, bias, window, how["groups"])
    else:
        flags = zip((x, w), transposed_factors(fit), strict=True)
        x, w = (each.moved(matrix_transposed) if flag else each for each, flag in flags)
        sums = matrix_product(x, w, bias)
    if not rest or bias is not None:
        return sums.floats()
    floats = expression(node.inputs[2])
    is_image = node.op_type in _CONVOLUTIONS
    return sums.floats() + (along_axis(floats, 1, sums.integers.rank) if is_image else floats)


class _Lowering(LocalRewrite):
    """The driver's guards would refuse it: a FrameworkOp has no definition, and ties may move."""

    name = "lower-quantization"

    def may_match(self, fit: Fit) -> bool:
        return fit.definition.name in _PRODUCTS

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        if _quantized_type(node) or (node.fit is not None and self.may_match(node.fit)):
            yield Match({}, (node,), node.outputs)

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        (node,) = match.nodes
        if op_type := _quantized_type(node):
            return _lowered(node, op_type, expression)
        return node.fit and _integer_product(node, node.fit, expression)


@rule
def _take_in_offset(x: Any, shift: ConstantInput, *, scale: float) -> Steps:
    """Where no product follows, a zero point needs no Add."""
    y = yield AscendQuant(x + shift, scale=scale, offset=0.0)
    users = {user.op_type for user, _ in consumers(y.handle)}
    if users != {"AscendAntiQuant"} or shift.rank or x.dtype is not DType.FLOAT:
        return None
    return AscendQuant(x, scale=scale, offset=float(np.float32(value_of(shift) * scale)))


@dataclass(frozen=True)
class LowerQuantization(GraphPass):
    """Turn ONNX's quantized ops into integer products between AscendQuant and AscendDequant.

        QuantizeLinear -> DequantizeLinear -> Conv    =>    AscendQuant -> Conv2D -> AscendDequant
        QLinearConv    =>    Conv2D -> AscendDequant -> AscendQuant

    ui8 becomes i8, and zero points go into biases and pads. Each layer gives the integers that it
    gave, but a value halfway between two may round to the other. Only constant scales go into
    attributes, so `remove-identity` and `fold-constants` should come before. `ge-opt` runs the
    three first with `--soc`, and where `--ge-optimize` writes a GE file.
    """

    name = "lower-quantization"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        nodes, replacer = topological_order(graph.nodes()), Replacer(editor)
        # A DequantizeLinear stays until the products behind it have taken its integers.
        for is_first in (True, False):
            for node in nodes:
                waits = is_first == (_quantized_type(node) == "DequantizeLinear")
                if node.parent is not None and not waits:
                    self._apply(_Lowering(), node, replacer, editor)
        for node in [each for each in graph.nodes() if each.op_type == "AscendQuant"]:
            self._apply(_take_in_offset, node, replacer, editor)

    def _apply(
        self, rewrite: LocalRewrite, node: NodeOp, replacer: Replacer, editor: GraphEditor
    ) -> None:
        for match in rewrite.matches(node, editor.analyses):
            proposal = Proposal(match, replacer.facts)
            try:
                if proposal.ask(rewrite):
                    self.remark(node, "rewritten")
                    replacer.replace(proposal)
                    return
            except (Misfit, NotKnown) as reason:
                self.decline(node, str(reason))
