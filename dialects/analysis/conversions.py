"""Nodes that only move data, and when two ways of moving it are the same."""

import math
from collections.abc import Iterable
from functools import lru_cache

from ..ir.declared import TransDataOp, TransposeDOp, TransposeLikeOp, TransposeOp
from ..ir.layouts import Shape, Step, inverse, permute
from ..ir.node import NodeOp
from .kinds import Kinds

Movement = tuple[Step, ...]

CONVERSIONS = (TransDataOp, TransposeDOp, TransposeOp)


def is_conversion(node: NodeOp) -> bool:
    """Whether a node is a TransData or a transpose."""
    return type(node) in CONVERSIONS


def conversions_in(kinds: Kinds) -> list[NodeOp]:
    return [*filter(is_conversion, kinds.named(*[each.TYPE for each in CONVERSIONS]))]


def converted_bytes(node: NodeOp) -> int:
    """How many bytes a conversion writes, or 0 if that is unknown."""
    return node.outputs[0].type.byte_size or 0


def steps_of(node: NodeOp) -> Movement | None:
    """How a conversion with static shapes moves its data."""
    if type(node) is TransDataOp:
        return node.steps()
    if is_conversion(node) and isinstance(node, TransposeLikeOp):
        before, after, perm = node.input_type(0), node.outputs[0].type, node.perm
        if perm is not None and before.size is not None and node.fits(perm):
            return (Step("transpose", before.shape or (), after.shape or (), perm),)
    return None


def squeezed(shape: Iterable[int] | None) -> Shape:
    return tuple([dim for dim in shape or () if dim != 1])


def pads(steps: Movement) -> bool:
    return any(math.prod(step.after) > math.prod(step.before) for step in steps)


def crops(steps: Movement) -> bool:
    return pads(inverse(steps))


def combined(first: Step, second: Step) -> Step | None:
    """One step that does what two do, if there is one."""
    if first.kind != second.kind or first.after != second.before:
        return None
    # What a resize has cropped does not come back, so only padding combines with what follows.
    is_cropped = any(a > b for a, b in zip(first.before, first.after, strict=False))
    if first.kind == "resize" and is_cropped:
        return None
    return Step(first.kind, first.before, second.after, permute(first.perm, second.perm))


@lru_cache(maxsize=16384)
def normal_form(steps: Movement) -> Movement:
    """The steps without reshapes and unit dims, which move nothing, and without those that cancel.

    Movements with the same normal form give the same bytes. An empty one leaves them as they are.
    """
    kept: list[Step] = []
    for step in map(_without_unit_dims, steps):
        if kept and (both := combined(kept[-1], step)) is not None:
            step = _without_unit_dims(both)
            kept.pop()
        is_idle = step.before == step.after and step.perm == tuple(sorted(step.perm))
        if step.kind != "reshape" and not is_idle:
            kept.append(step)
    return tuple(kept)


def _without_unit_dims(step: Step) -> Step:
    if step.kind == "transpose":
        axes = [axis for axis, dim in enumerate(step.before) if dim != 1]
        perm = tuple([axes.index(axis) for axis in step.perm if axis in axes])
        return Step(step.kind, squeezed(step.before), squeezed(step.after), perm)
    if step.kind == "resize":
        pairs = [pair for pair in zip(step.before, step.after, strict=True) if pair != (1, 1)]
        return Step(step.kind, tuple([a for a, _ in pairs]), tuple([b for _, b in pairs]))
    return step
