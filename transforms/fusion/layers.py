"""The ops that multiply by weights and add a bias, and where each keeps its channels."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from ...dialects import ops
from ...dialects.definitions import Application, Definition, Expr
from ...dialects.definitions.expressions import constant_value
from ...dialects.definitions.facts import static
from ...dialects.ir.node import NodeOp
from ...dialects.ops.channels import channel_axis, layout_channel_axis
from ...dialects.ops.convolutions import filter_layout
from ...dialects.ops.windows import image_layout
from ...interpreters.runtime.arrays import Array
from ..rules import require
from .element_types import if_ge_supports
from .links import inputs_of, one_of

_WITH_A_BIAS: dict[Definition[Any], Definition[Any]] = {
    ops.BatchMatMul: ops.BatchMatMulV2,
    ops.Conv2DBackpropInput: ops.Conv2DTranspose,
    ops.Conv2DBackpropInputD: ops.Conv2DTransposeD,
    ops.Conv3DBackpropInput: ops.Conv3DTranspose,
    ops.Conv3DBackpropInputD: ops.Conv3DTransposeD,
}
"""For ops that take no bias, the op that does the same and takes one."""

_MAX_COPIED_BYTES = 2**20


def expect_own_weights(node: NodeOp) -> None:
    """Large weights that another node reads too cannot change, as the model would hold both."""
    for value in node.inputs:
        is_large = (value.type.byte_size or 0) > _MAX_COPIED_BYTES
        if is_large and constant_value(value) is not None:
            require(value.has_one_use(), "its weights are shared")


def expect_zero_pads(convolution: Application) -> None:
    require(not convolution.attributes.get("offset_x"), "its own pads are not zeros")


def format_for(images: Expr, layout: str) -> dict[str, str]:
    """The attribute that has an op read new images in the layout that its old ones declared."""
    require(images.layout in ("ND", layout), f"its input would be {images.layout}, not {layout}")
    return {"data_format": layout}


class Layer:
    """Each channel of its result is linear in that channel's weights and bias."""

    def __init__(self, op: Application, axis: int, data: str, weights: str, bias: str | None):
        self.op, self.result, self._ports = op, op.results[0], (data, weights, bias)
        self.axis = self.result.axis(axis)
        """That of the result's channels."""
        inputs = inputs_of(op)
        require(inputs[weights] is not None, f"it has no {weights}")
        self.data, self.weights = cast(Expr, inputs[data]), cast(Expr, inputs[weights])
        self.bias = inputs.get(bias or "")

    @property
    def channels(self) -> int:
        return static([self.result.dims[self.axis]])[0]

    def by_output(self, vector: Array) -> Array:
        """A number for each channel of the result, in a shape that broadcasts to the weights."""
        has_one_each = self.weights.dims[-1:] == vector.shape
        require(has_one_each, "its last axis has no weight for each channel")
        return vector

    def rebuilt(self, data: Expr, weights: Expr, bias: Expr | None, **attributes: Any) -> Expr:
        data_port, weights_port, bias_port = self._ports
        inputs = inputs_of(self.op) | {data_port: data, weights_port: weights}
        definition = self.op.definition
        if bias is not None:
            require(bias_port, f"{definition.name} takes no bias")
            definition = _WITH_A_BIAS.get(definition, definition)
            inputs[bias_port or ""] = bias
            if "out_backprop" in inputs:
                inputs["x"] = inputs.pop("out_backprop")
        result = definition.apply([], {**inputs, **self.op.attributes, **attributes}).results[0]
        return result if definition is self.op.definition else if_ge_supports(result)


class Product(Layer, ABC):
    """It sums over the channels of its input."""

    input_axis: int

    @abstractmethod
    def by_input(self, vector: Array) -> Array:
        """Like `by_output`, for the channels of the input."""


class MatrixProduct(Product):
    def __init__(self, op: Application) -> None:
        super().__init__(op, -1, "x1", "x2", "bias")
        transposes_data, self.transposes_weights = ops.transposed_factors(op)
        require(self.weights.rank > 1, "it multiplies by a vector")
        self.input_axis = max(self.data.rank - 1 - transposes_data, 0)

    def by_output(self, vector: Array) -> Array:
        return vector[:, None] if self.transposes_weights else vector

    def by_input(self, vector: Array) -> Array:
        return vector if self.transposes_weights else vector[:, None]


class Convolution(Product):
    """Its filter's N counts the channels of the result, and its C those of a group's input."""

    def __init__(self, op: Application) -> None:
        data = "x" if "x" in (inputs := inputs_of(op)) else "out_backprop"
        expect_zero_pads(op)
        count = op.results[0].rank - 2
        self.layout = image_layout(cast(Expr, inputs[data]), count, op.attributes["data_format"])
        self.input_axis = self.layout.index("C")
        super().__init__(op, self.input_axis, data, "filter", "bias")
        self._filter_layout = filter_layout(self.weights.layout, self.layout)

    def by_output(self, vector: Array) -> Array:
        return self._in_filter(vector[:, None])

    def by_input(self, vector: Array) -> Array:
        groups = vector.reshape(-1, self._filter_dim("C"))
        return self._in_filter(np.repeat(groups, self._filter_dim("N") // len(groups), axis=0))

    def rebuilt(self, data: Expr, weights: Expr, bias: Expr | None, **attributes: Any) -> Expr:
        return super().rebuilt(data, weights, bias, **format_for(data, self.layout))

    def _filter_dim(self, axis: str) -> int:
        return static(self.weights.dims)[self._filter_layout.index(axis)]

    def _in_filter(self, by_n_and_c: Array) -> Array:
        layout = self._filter_layout
        whole = by_n_and_c.reshape(*by_n_and_c.shape, *[1] * (len(layout) - 2))
        return np.moveaxis(whole, (0, 1), (layout.index("N"), layout.index("C")))


class DepthwiseConvolution(Convolution):
    def by_output(self, vector: Array) -> Array:
        return self._in_filter(vector.reshape(self._filter_dim("C"), -1).T)


class TransposedConvolution(Convolution):
    """Its filter is that of the convolution that leads from its result to its input."""

    by_output, by_input = Convolution.by_input, Convolution.by_output


def _normalization(
    weights: str, bias: str | None, axis: Callable[[Expr, Application], int]
) -> Callable[[Application], Layer]:
    return lambda op: Layer(op, axis(cast(Expr, op.operands[0]), op), "x", weights, bias)


def _by_format(x: Expr, op: Application) -> int:
    return channel_axis(x, op.attributes["data_format"])


_MATRIX_PRODUCTS = (ops.MatMul, ops.MatMulV2, ops.BatchMatMul, ops.BatchMatMulV2)
_CONVOLUTIONS: dict[Definition[Any], type[Convolution]] = {
    ops.Conv2D: Convolution,
    ops.Conv3D: Convolution,
    ops.DepthwiseConv2D: DepthwiseConvolution,
}
_TRANSPOSED_CONVOLUTIONS = (
    ops.Conv2DTranspose, ops.Conv2DTransposeD, ops.Conv2DBackpropInput, ops.Conv2DBackpropInputD,
    ops.Conv3DTranspose, ops.Conv3DTransposeD, ops.Conv3DBackpropInput, ops.Conv3DBackpropInputD,
    ops.Deconvolution,
)  # fmt: skip

PRODUCTS: dict[Definition[Any], Callable[[Application], Product]] = {
    **dict.fromkeys(_MATRIX_PRODUCTS, MatrixProduct),
    **_CONVOLUTIONS,
    **dict.fromkeys(_TRANSPOSED_CONVOLUTIONS, TransposedConvolution),
}
LAYERS: dict[Definition[Any], Callable[[Application], Layer]] = {
    **PRODUCTS,
    ops.LayerNorm: _normalization("gamma", "beta", lambda x, op: -1),
    ops.LayerNormV3: _normalization("gamma", "beta", lambda x, op: -1),
    ops.LayerNormV4: _normalization("gamma", "beta", lambda x, op: -1),
    ops.RmsNorm: _normalization("gamma", None, lambda x, op: -1),
    ops.GroupNorm: _normalization("gamma", "beta", lambda x, op: 1),
    ops.InstanceNorm: _normalization("gamma", "beta", _by_format),
    ops.BatchNorm: _normalization("scale", "offset", _by_format),
    ops.BatchNorm3D: _normalization("scale", "offset", _by_format),
    ops.BNInfer: _normalization("scale", "offset", lambda x, op: layout_channel_axis(x)),
}

is_layer, is_product = one_of(LAYERS), one_of(PRODUCTS)
is_matrix_product, is_convolution = one_of(_MATRIX_PRODUCTS), one_of(_CONVOLUTIONS)
