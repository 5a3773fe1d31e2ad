"""Constant and broadcast operands in another layout."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...dialects.analysis.conversions import Movement, normal_form, squeezed
from ...dialects.ir.layouts import Step, conversion_steps, packed_shape, permute
from ...dialects.ir.node import NodeOp
from ...dialects.ir.types import TensorType
from ...interpreters.kernels.movement import run_steps
from ...interpreters.runtime.arrays import Array
from ..rewriting.views import has_plain_layout
from .clusters import is_full, operand_shape
from .demands import Layout

_MAX_REPACKED_ELEMENTS = 2**24


class Repacking(NamedTuple):
    """How an operand gets to the other layout, staying small along the axes that only move."""

    given: TensorType
    """The operand, with the axes of the layout."""
    current: TensorType
    """The operand, broadcast along the axes that the layout cuts into blocks."""
    proposed: TensorType
    steps: Movement
    may_shrink: bool = False
    """Whether it grew only to be unpacked, and another operand gives the output its shape."""

    @property
    def must_grow(self) -> bool:
        """Only a constant can be broadcast before it is converted."""
        return squeezed(self.current.shape) != squeezed(self.given.shape)

    @property
    def is_too_large(self) -> bool:
        return (self.proposed.size or 0) > max(_MAX_REPACKED_ELEMENTS, 16 * (self.given.size or 0))

    @property
    def is_view(self) -> bool:
        """Whether only unit dims move, so that a node can read the operand as it is."""
        return self.current.layout == self.proposed.layout and not normal_form(self.steps)

    def of_constant(self, array: Array) -> Array:
        """A constant in the other layout, padded with zeros."""
        grown = np.broadcast_to(array.reshape(self.given.shape or ()), self.current.shape or ())
        packed = np.ascontiguousarray(run_steps(self.steps, grown))
        for axis in range(packed.ndim if self.may_shrink else 0):
            first = np.ascontiguousarray(packed.take([0], axis))
            if np.broadcast_to(first, packed.shape).tobytes() == packed.tobytes():
                packed = first
        return packed


def repacking(node: NodeOp, operand: int, layout: Layout) -> Repacking:
    current, proposed = layout.types_like(node.input_type(operand))
    pairs = zip(operand_shape(node, operand), node.outputs[0].type.shape or (), strict=True)
    dims, full = iter([dim for dim, size in pairs if size != 1]), current.shape or ()
    shape = tuple([1 if size == 1 else next(dims) for size in full])
    given = current.replace(shape)
    if layout.perm is not None:
        step = Step("transpose", shape, permute(shape, layout.perm), layout.perm)
        return Repacking(given, given, proposed.replace(step.after), (step,))
    # The chip broadcasts in two packed layouts only, and never along an axis that is in blocks.
    if has_plain_layout(current) and has_plain_layout(proposed):
        blocked = set[int]()
    elif has_plain_layout(current) and proposed.layout == "NC1HWC0":
        blocked = {current.layout.index("C")}
    elif proposed.layout == "FRACTAL_NZ":
        blocked = {len(full) - 2, len(full) - 1}
    else:
        has_full = any(is_full(node, other) for other in range(len(node.inputs)))
        may_shrink = has_plain_layout(proposed) and has_full and not is_full(node, operand)
        return Repacking(given, current, proposed, layout.steps, may_shrink)
    current = current.replace(
        [full[axis] if axis in blocked else dim for axis, dim in enumerate(shape)]
    )
    proposed = proposed.replace(packed_shape(current, proposed))
    return Repacking(given, current, proposed, conversion_steps(current, proposed) or ())
