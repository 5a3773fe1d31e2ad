"""Ops that only move data: transposes and layout conversions."""

from collections.abc import Iterable

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects.layouts import Step, conversion_steps
from ..arrays import Array
from .registry import Call, kernel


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
    steps = conversion_steps(given, target, call.get("groups") or 1)
    if steps is None:
        raise InterpretationError(f"no kernel converts {given} to {target}")
    return run_steps(steps, source)


@kernel("TransposeD")
def transpose_d(call: Call, x: Array) -> Array:
    return x.transpose(call.get("perm"))


@kernel("Transpose")
def transpose(call: Call, x: Array, perm: Array) -> Array:
    return x.transpose(perm.tolist())


@kernel("Identity", "StopGradient", "LoopCond", "IdentityN")
def identity(call: Call, *inputs: Array) -> tuple[Array, ...]:
    return inputs
