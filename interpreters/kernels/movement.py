"""Ops that only move data: transposes and layout conversions."""

from collections.abc import Iterable

import numpy as np
from xdsl.utils.exceptions import InterpretationError, VerifyException

from ...dialects.layouts import PACKED_LAYOUTS, Step, conversion_steps, packed_shape, split_layout
from ...dialects.types import UNKNOWN_DIM, TensorType
from ..arrays import Array, fits
from .registry import Call, kernel

_MARK = 2**40 + 1
"""Larger than any real dim, and no multiple of a block."""


def run_steps(steps: Iterable[Step], array: Array) -> Array:
    for step in steps:
        if step.kind == "reshape":
            array = array.reshape(step.after)
        elif step.kind == "transpose":
            array = array.transpose(step.perm)
        else:
            kept = tuple(slice(min(pair)) for pair in zip(step.before, step.after, strict=True))
            resized = np.zeros(step.after, array.dtype)
            resized[kept] = array[kept]
            array = resized
    return array


@kernel("TransData")
def trans_data(call: Call, source: Array) -> Array:
    given, target = call.input_types[0].but(source.shape), call.output_types[0]
    groups = call.get("groups") or 1
    try:
        steps = conversion_steps(given, _completed(target, given, groups), groups)
    except VerifyException as error:
        raise InterpretationError(str(error)) from None
    if steps is None or not fits(result := run_steps(steps, source), target):
        raise InterpretationError(f"no kernel converts {given} to {target}")
    return result


def _completed(target: TensorType, given: TensorType, groups: int) -> TensorType:
    """The target, with the unknown dims that a static input decides."""
    if target.size is not None:
        return target
    if target.layout == given.layout:
        return given
    if split_layout(given.layout)[0] not in PACKED_LAYOUTS:
        return target.but(packed_shape(given, _grouped(target, groups)))
    if target.shape is None:
        return target
    # Padding hides a dim that is cut into blocks. Packing marks shows where the others went.
    marked = [_MARK + axis if dim == UNKNOWN_DIM else dim for axis, dim in enumerate(target.shape)]
    packed = packed_shape(target.but(marked), _grouped(given, groups))
    found = dict(zip(packed, given.shape or (), strict=False))
    return target.but([found.get(dim, UNKNOWN_DIM) if dim >= _MARK else dim for dim in marked])


def _grouped(type: TensorType, groups: int) -> TensorType:
    name, own_groups = split_layout(type.layout)
    return type.but(layout=f"{name}:{groups}") if groups > max(own_groups, 1) else type


@kernel("TransposeD")
def transpose_d(call: Call, x: Array) -> Array:
    return x.transpose(call.get("perm"))


@kernel("Transpose")
def transpose(call: Call, x: Array, perm: Array) -> Array:
    return x.transpose(perm.tolist())


@kernel("Identity", "StopGradient", "LoopCond", "IdentityN")
def identity(call: Call, *inputs: Array) -> tuple[Array, ...]:
    return inputs
