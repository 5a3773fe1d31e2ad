"""Fold scales, shifts and BatchNorm into the weights and the bias of a layer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...dialects import ops
from ...dialects.definitions import Application, Expr, Trait, constant
from ...dialects.definitions.facts import static
from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp
from ...dialects.ops.channels import channel_axis
from ...interpreters.runtime.arrays import Array
from ..rules import RulePass, node_rule, require, value_of
from ..rules.narrowing import narrowed
from .effects import Affine, affine_effect, first_computed_operand, is_constant
from .layers import (
    LAYERS,
    PRODUCTS,
    Layer,
    expect_own_weights,
    is_layer,
    is_matrix_product,
    is_product,
)
from .links import Link, link_rule, one_of, with_trait

_is_affine = with_trait(Trait.AFFINE)


def _only_names_a_layout(node: NodeOp) -> bool:
    (x,), (y,) = node.inputs, node.outputs
    return x.type.layout == "ND" != y.type.layout and x.has_one_use()


@node_rule(lambda fit: fit.definition is ops.Identity, _only_names_a_layout)
def name_layout_of_weights(op: Application, outputs: Sequence[Expr]) -> Expr | None:
    """Identity(Const): HWCN  =>  Const: HWCN, for the filters of a frozen TensorFlow graph"""
    weights = op.operands[0]
    if weights is None or not is_constant(weights):
        return None
    return constant(value_of(weights), layout=outputs[0].layout)


@link_rule(is_layer, _is_affine)
def fold_scale_and_shift(link: Link) -> Expr | None:
    """layer(x, w, b) * s + t  =>  layer(x, w * s, b * s + t)"""
    if (effect := affine_effect(link.last, link.taken)) is None:
        return None
    layer = LAYERS[link.first.definition](link.first)
    axes = [link.source_axis(axis) for axis in effect.varying_axes(link.taken.rank)]
    require(axes in ([], [layer.axis]), "its constants differ within a channel")
    return _with_effect(link, layer, effect)


@link_rule(is_product, _is_affine, through=is_matrix_product)
def fold_scale_of_scores(link: Link) -> Expr | None:
    """(product(x, w) @ k) * s  =>  product(x, w * s) @ k, as in an attention layer"""
    effect, (_, keys, *bias) = affine_effect(link.last, link.taken), link.moves[-1].operands
    if effect is None or effect.shift.any() or is_constant(keys) or bias != [None] * len(bias):
        return None
    # A larger one could make the first product overflow, and the second one not.
    require(effect.scale.size == 1 and abs(effect.scale.item()) <= 1, "it is no scalar up to 1")
    return _with_effect(link, PRODUCTS[link.first.definition](link.first), effect)


def _with_effect(link: Link, layer: Layer, effect: Affine) -> Expr:
    scale, shift = (np.broadcast_to(each.ravel(), layer.channels) for each in effect)
    weights, bias = layer.weights, layer.bias
    if (scale != 1).any():
        weights = _scaled_weights(layer, layer.by_output(scale), link.nodes[0], link)
    if bias is not None:
        require(bias.dims[-1:] == (layer.channels,), "its bias is broadcast along the channels")
        exact = _array_of(bias).astype(np.longdouble) * scale + shift
        bias = constant(narrowed(exact, bias.dtype, "a bias"))
    elif shift.any():
        bias = constant(narrowed(shift, layer.result.dtype, "a bias"))
    return link.moved(layer.rebuilt(layer.data, weights, bias))


@link_rule(_is_affine, is_product)
def fold_input_scale(link: Link) -> Expr | None:
    """product(x * s, w)  =>  product(x, w * s)

    A shift stays in front: it often centres the input, and the sums would cancel without it.
    """
    x = first_computed_operand(link.first)
    effect = None if x is None else affine_effect(link.first, x)
    layer = PRODUCTS[link.last.definition](link.last)
    if x is None or effect is None or effect.shift.any() or link.taken is not layer.data:
        return None
    axes, channels = effect.varying_axes(x.rank), link.source_axis(layer.input_axis)
    require(axes in ([], [channels]), "its constants differ within a channel")
    scale = np.broadcast_to(effect.scale.ravel(), static([layer.data.dims[layer.input_axis]]))
    weights = _scaled_weights(layer, layer.by_input(scale), link.nodes[-1], link)
    return layer.rebuilt(link.moved(x), weights, layer.bias)


@link_rule(is_product, one_of([ops.Add, ops.AddV2, ops.BiasAdd]))
def take_in_bias(link: Link) -> Expr | None:
    """product(x, w) + b  =>  product(x, w, b), for a vector that need not be constant"""
    layer = PRODUCTS[link.first.definition](link.first)
    bias, axis = link.last.operands[1 - link.port], link.taken.rank - 1
    if bias is None or bias.shape != (layer.result.dims[layer.axis],) or axis < 0:
        return None
    if link.last.definition is ops.BiasAdd:
        require(link.port == 0, "the product is the bias")
        axis = channel_axis(link.taken, link.last.attributes["data_format"])
    require(link.source_axis(axis) == layer.axis, "it adds along another axis than the channels")
    require(layer.bias is None, "the product has a bias")
    return link.moved(layer.rebuilt(layer.data, layer.weights, bias))


def _array_of(parameter: Expr) -> Array:
    require(is_constant(parameter), "its weights or its bias are not constant")
    return value_of(parameter)


def _scaled_weights(layer: Layer, factors: Array, node: NodeOp, link: Link) -> Expr:
    weights = _array_of(layer.weights)
    expect_own_weights(node)
    # The driver would decline these too, but only after all the weights had been computed.
    for inner in link.nodes[:-1]:
        is_shared = not inner.outputs[0].has_one_use()
        require(not is_shared, f"the {inner.kind} {quote(inner.node_name)} has other users")
    with np.errstate(all="ignore"):
        # NumPy multiplies in f64 and rounds piece by piece, without a wide copy of the whole.
        scaled = np.empty_like(weights)
        np.multiply(weights, factors, out=scaled, dtype=np.float64, casting="unsafe")
        least = np.finfo(scaled.dtype if scaled.dtype.kind == "f" else np.float32).tiny
        doubtful = ~np.isfinite(scaled) | ((np.abs(scaled) < least) & (weights != 0))
        exact = weights[doubtful].astype(np.longdouble)
        exact *= np.broadcast_to(factors, weights.shape)[doubtful]
    narrowed(exact, layer.weights.dtype, "a weight")
    return constant(scaled, layout=layer.weights.layout)


@dataclass(frozen=True)
class FoldScales(RulePass):
    """Fold BatchNorm, scales and biases into convolutions, matrix products and normalizations.

        Conv2D(x, w) -> Squeeze -> Mul(s) -> Add(t)    =>    Conv2D(x, w * s, t) -> Squeeze

    A scale or shift has one number, or one for each channel. Up to four reshapes and transposes may
    stand between. New constants are computed in f64 and rounded once. Nothing is folded if one
    would overflow or lose digits, or if weights of over 1 MiB have another reader. A
    Conv2DBackpropInput that needs a bias becomes a Conv2DTranspose.
    """

    name = "fold-scales"
    rules = (
        name_layout_of_weights,
        fold_scale_and_shift,
        fold_scale_of_scores,
        take_in_bias,
        fold_input_scale,
    )
