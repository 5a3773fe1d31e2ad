"""Join two nodes that ONNX has one op for, where nothing else uses the first."""

import math
from array import array
from collections.abc import Mapping

from ....dialects.dtypes import ALL_FLOATS, DType
from .drafts import DraftGraph, DraftNode, DraftValue

_MAX_JOINED_INPUTS = 64
"""Keeps a long chain linear."""

_NORMAL, _UNIFORM = ("RandomNormal", "RandomNormalLike"), ("RandomUniform", "RandomUniformLike")
_LARGE = 2.0**126
"""The difference of two smaller numbers fits in f32."""


class _Joiner:
    def __init__(self, graph: DraftGraph, uses: Mapping[DraftValue, int], opset: int) -> None:
        self._uses, self._opset, self._own = uses, opset, set(graph.nodes)

    def _unshared_source(self, value: DraftValue | None, *op_types: str) -> DraftNode | None:
        node = value and value.made_by(*op_types)
        return node if value and node in self._own and self._uses[value] == 1 else None

    def bias(self, node: DraftNode) -> None:
        """`Add(MatMul(a, b), c)` is `Gemm(a, b, c)`, for matrices and a bias that fits in."""
        for own, bias in (node.inputs, node.inputs[::-1]):
            product = self._unshared_source(own, "MatMul", "Gemm")
            if not (own and bias and product and own.dtype in ALL_FLOATS):
                continue
            ranks = [x and x.shape and len(x.shape) for x in product.inputs]
            if ranks != [2, 2] or bias.shape is None or own.shape is None or len(bias.shape) > 2:
                continue
            if all(a in (1, b) for a, b in zip(bias.shape[::-1], own.shape[::-1], strict=False)):
                _turn_into(node, "Gemm", [*product.inputs, bias], product)
                return

    def extremes(self, node: DraftNode) -> None:
        """`Min(Max(x, low), high)` is a Clip for ordered limits, and a Max takes many inputs."""
        inner = self._unshared_source(node.operand, "Max", node.op_type)
        if inner is None or self._opset < 11:
            return
        limits = *inner.inputs[1:], *node.inputs[1:]
        has_clip = self._opset > 11 or node.operand.dtype is DType.FLOAT
        if inner.op_type == node.op_type:
            if len(limits) < _MAX_JOINED_INPUTS:
                node.inputs = [inner.operand, *limits]
        elif has_clip and len(limits) == 2 and _are_ordered_numbers(*limits):
            _turn_into(node, "Clip", [inner.operand, *limits], inner)

    def spread(self, node: DraftNode) -> None:
        """A random op scales its numbers by a positive factor, and shifts them, itself."""
        for own, other in (node.inputs, node.inputs[::-1]):
            draw = self._unshared_source(own, *_NORMAL, *_UNIFORM)
            if not (draw and other and other.constant):
                continue
            elements = other.constant.elements() if other.shape == () else None
            number = elements[0] if elements else math.nan
            scale, shift = (number, 0.0) if node.op_type == "Mul" else (1.0, number)
            law = (
                {"mean": 0.0, "scale": 1.0}
                if draw.op_type in _NORMAL
                else {"low": 0.0, "high": 1.0}
            )
            for name, default in law.items():
                law[name] = draw.attributes.get(name, default) * scale
                law[name] += 0 if name == "scale" else shift
            if scale > 0 and all(_fits_an_attribute(each, other.dtype) for each in law.values()):
                _turn_into(node, draw.op_type, draw.inputs, draw)
                node.attributes = draw.attributes | law
                return

    def kept_dim(self, node: DraftNode) -> None:
        """ONNX's ArgMax can keep its axis."""
        if (inner := self._unshared_source(node.operand, "ArgMax", "ArgMin")) is not None:
            given = node.inputs[1].constant if node.inputs[1:] and node.inputs[1] else None
            axes = given.elements() if given else node.attributes.get("axes")
            if axes == (inner.attributes["axis"],) and not inner.attributes["keepdims"]:
                _turn_into(node, inner.op_type, inner.inputs, inner)
                node.attributes = inner.attributes | {"keepdims": 1}


def _fits_an_attribute(number: float, dtype: DType) -> bool:
    """Attributes are f32, which must not round what is computed in f64."""
    return abs(number) < _LARGE and (dtype is not DType.DOUBLE or array("f", [number])[0] == number)


def _are_ordered_numbers(*limits: DraftValue | None) -> bool:
    """Where a Clip's limits cross, ONNX lets the upper one win, and GE's parser the lower."""
    scalars = [x.constant.elements() for x in limits if x and x.constant and x.shape == ()]
    numbers = [each[0] for each in scalars if each]
    return len(numbers) == 2 and numbers[0] <= numbers[1]


def _turn_into(
    node: DraftNode, op_type: str, inputs: list[DraftValue | None], like: DraftNode
) -> None:
    node.op_type, node.inputs, node.attributes = op_type, inputs, like.attributes
    node.name = like.name


def shorten(root: DraftGraph, uses: Mapping[DraftValue, int], opset: int) -> None:
    """The nodes that were joined into others stay behind, unused."""
    for graph in root.with_subgraphs():
        joiner = _Joiner(graph, uses, opset)
        rules = {
            "Add": [joiner.spread, joiner.bias], "Mul": [joiner.spread], "Min": [joiner.extremes],
            "Max": [joiner.extremes], "Unsqueeze": [joiner.kept_dim],
        }  # fmt: skip
        for node in graph.nodes:
            op_type = node.op_type
            for rule in () if node.is_verbatim else rules.get(op_type, ()):
                if node.op_type == op_type:
                    rule(node)
