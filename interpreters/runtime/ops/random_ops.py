"""The ops that draw random numbers. Each node has a generator of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....dialects.ir.node import NodeOp
from ..arrays import epsilon, numpy_dtype
from ..environment import Environment, runs, seen_by

_TRUNCATION = 2
"""TruncatedNormal draws again beyond this many standard deviations."""


@runs("RandomStandardNormal", "TruncatedNormal")
def _normal(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    rng = env.generator(node)
    shape: list[int] = seen_by(node, inputs)[0].tolist()
    values = rng.standard_normal(shape)
    while node.kind == "TruncatedNormal" and (outside := np.abs(values) > _TRUNCATION).any():
        values[outside] = rng.standard_normal(np.count_nonzero(outside))
    return [values.astype(numpy_dtype(node.outputs[0].type.dtype))]


@runs("RandomUniform")
def _uniform(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    """Whole steps of the type, so that none rounds up to 1."""
    dtype = numpy_dtype(node.outputs[0].type.dtype)
    shape: list[int] = seen_by(node, inputs)[0].tolist()
    values = env.generator(node).random(shape)
    return [np.asarray(values - values % epsilon(dtype)).astype(dtype)]


@runs("RandomUniformInt")
def _random_integers(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    shape, low, high = seen_by(node, inputs)
    return [env.generator(node).integers(low.item(), high.item(), shape.tolist(), low.dtype)]


@runs("RandomShuffle")
def _shuffle(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    (x,) = seen_by(node, inputs)
    return [env.generator(node).permutation(x) if x.ndim else x]


@runs("Multinomial")
def _multinomial(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    logits, count = seen_by(node, inputs)
    # With Gumbel noise, each class is the largest as often as the softmax says.
    noise = env.generator(node).gumbel(size=(count.item(), *logits.shape))
    classes = (logits.astype(np.float64) + noise).argmax(-1).T
    return [classes.astype(numpy_dtype(node.outputs[0].type.dtype))]


@runs("StatelessBernoulliV2")
def _bernoulli(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    chances = seen_by(node, inputs)[0]
    hits = np.less(env.generator(node).random(np.shape(chances)), chances)
    return [np.asarray(hits).astype(numpy_dtype(node.outputs[0].type.dtype))]
