"""Constant and broadcast operands in another layout, and what its padding holds."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects.conversions import squeezed
from ...dialects.layouts import PLAIN_LAYOUTS, Shape, conversion_steps, packed_shape
from ...dialects.node import NodeOp
from ...dialects.types import TensorType
from ...interpreters import kernels
from ...interpreters.arrays import Array
from ...interpreters.kernels.movement import run_steps
from .regions import Layout

MAX_REPACKED_ELEMENTS = 2**24

_CHANNEL_BLOCKS = ("NC1HWC0", "NC1HWC0_C04", "NDC1HWC0")


class SmallTypes(NamedTuple):
    """The types in which a broadcast operand is converted."""

    here: TensorType
    there: TensorType


def _aligned(node: NodeOp, operand: int, layout: Layout) -> Shape:
    """An operand's shape, with the axes of `layout.here`."""
    own, full = node.input_type(operand).shape or (), node.outputs[0].type.shape or ()
    padded = (1,) * (len(full) - len(own)) + own
    dims = iter([dim for dim, size in zip(padded, full, strict=True) if size != 1])
    return tuple([1 if size == 1 else next(dims) for size in layout.here.shape or ()])


def _small_types(shape: Shape, like: TensorType, layout: Layout) -> SmallTypes:
    """An operand may stay small along the axes that the layout only reorders."""
    here, there = layout.types_like(like)
    full = here.shape or ()
    if here.layout in PLAIN_LAYOUTS and there.layout in PLAIN_LAYOUTS:
        blocked = set[int]()
    elif here.layout in PLAIN_LAYOUTS and there.layout in _CHANNEL_BLOCKS:
        blocked = {here.layout.index("C")}
    elif there.layout == "FRACTAL_NZ":
        blocked = {len(full) - 2, len(full) - 1}
    else:
        return SmallTypes(here, there)
    small = here.but([full[axis] if axis in blocked else dim for axis, dim in enumerate(shape)])
    return SmallTypes(small, there.but(packed_shape(small, there)))


def broadcast_types(node: NodeOp, operand: int, layout: Layout) -> SmallTypes | None:
    """How to convert an operand that is not constant, if it need not grow for that."""
    view = node.input_type(operand)
    types = _small_types(_aligned(node, operand, layout), view, layout)
    return types if squeezed(types.here.shape) == squeezed(view.shape) else None


def can_repack(node: NodeOp, operand: int, layout: Layout) -> bool:
    view = node.input_type(operand)
    grown = _small_types(_aligned(node, operand, layout), view, layout).there.size or 0
    return grown <= max(MAX_REPACKED_ELEMENTS, 16 * (view.size or 0))


def repacked(array: Array, node: NodeOp, operand: int, layout: Layout) -> Array:
    """A constant in the other layout, padded with zeros, and as small as broadcasting allows."""
    shape = _aligned(node, operand, layout)
    types = _small_types(shape, node.input_type(operand), layout)
    grown = np.broadcast_to(array.reshape(shape), types.here.shape or ())
    packed = np.ascontiguousarray(run_steps(conversion_steps(*types) or (), grown))
    for axis in range(packed.ndim):
        first = np.ascontiguousarray(packed.take([0], axis))
        if np.broadcast_to(first, packed.shape).tobytes() == packed.tobytes():
            packed = first
    return packed


class Unknown(Enum):
    """Padding whose value is not known. Known padding is an array of one element."""

    FINITE = auto()
    """Whatever an op outside left there, which is taken to be finite."""
    ANY = auto()


Padding = Array | Unknown

_KEEP_FINITE = ("Abs", "Neg", "Relu", "Relu6", "Sigmoid", "Tanh", "Maximum", "Minimum")


def is_zero(padding: Padding) -> bool:
    return not isinstance(padding, Unknown) and bool(padding == 0)


def output_padding(node: NodeOp, inputs: list[Padding]) -> Padding:
    """What an elementwise node makes of the padding of its inputs."""
    known = [padding for padding in inputs if not isinstance(padding, Unknown)]
    if len(known) == len(inputs):
        call = kernels.Call.of(node)
        try:
            return kernels.evaluate(
                call._replace(output_types=[call.output_types[0].but(())]), known
            )[0]
        except InterpretationError:
            return Unknown.ANY
    if (
        any(padding is Unknown.ANY for padding in inputs)
        or not np.isfinite(np.array(known, float)).all()
    ):
        return Unknown.ANY
    if node.kind == "Mul" and any(map(is_zero, inputs)):
        return next(filter(is_zero, inputs))
    is_unchanged = (
        node.kind in ("Add", "AddV2", "Sub") and len(inputs) == 2 and any(map(is_zero, inputs))
    )
    return Unknown.FINITE if is_unchanged or node.kind in _KEEP_FINITE else Unknown.ANY
