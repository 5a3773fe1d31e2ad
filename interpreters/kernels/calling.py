"""Hands a kernel its inputs by port, and says in a user's words why it cannot take them."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ..runtime.arrays import Array
from ..runtime.state import MISFITS
from .registry import Call, Kernel

_PACKED_MARKS = ("C0", "C1", "FRACTAL")
"""GE has many more packed layouts than `layouts` describes. Their names give them away."""

_MAX_SHOWN_INPUTS = 6


class MissingKernel(InterpretationError):
    """Nothing can run a node, whatever values it gets."""

    def __init__(self, what: str) -> None:
        super().__init__(f"no kernel runs {what}")
        self.what = what


class _Parameters(NamedTuple):
    """Those of a kernel that take inputs."""

    required: int
    named: int
    is_variadic: bool


@cache
def _parameters(function: Callable[..., Any]) -> _Parameters:
    found = inspect.signature(function).parameters.values()
    named = [p for p in found if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)][1:]
    required = sum(p.default is p.empty for p in named)
    return _Parameters(required, len(named), any(p.kind is p.VAR_POSITIONAL for p in found))


def connected_by_port(kernel: Kernel, call: Call, count: int) -> list[bool]:
    """For each argument of a kernel, whether it is one of the `count` inputs, and not `None`.

    Raises `MissingKernel` if the kernel cannot take the node's inputs.
    """
    if kernel.refuses_packed:
        for type in (*call.input_types, *call.output_types):
            if any(mark in type.layout for mark in _PACKED_MARKS):
                raise MissingKernel(f"{call.kind} in {type.layout}")
    required, named, is_variadic = _parameters(kernel.function)
    is_set = [port.is_set for port in call.input_ports] or [True] * count
    # A kernel need not know the optional inputs that nothing uses.
    while len(is_set) > required and not is_set[-1]:
        is_set.pop()
    if len(is_set) > named and not is_variadic:
        raise MissingKernel(f"{call.kind} with its input {port_label(call, len(is_set) - 1)}")
    if len(is_set) < required:
        raise MissingKernel(f"{call.kind} without its input {len(is_set)}")
    return is_set


def port_label(call: Call, index: int) -> str:
    return (call.input_ports[index].name if call.input_ports else "") or str(index)


def call_kernel(kernel: Kernel, call: Call, inputs: Sequence[Array | None]) -> list[Array]:
    """`inputs` are the connected ones."""
    remaining = iter(inputs)
    is_set = connected_by_port(kernel, call, len(inputs))
    arguments = [next(remaining) if connected else None for connected in is_set]
    try:
        with np.errstate(all="ignore"):  # A chip gives inf and NaN without a word, too.
            results: Array | Sequence[Array] = kernel.function(call, *arguments)
    except MISFITS as error:
        raise InterpretationError(
            f"{call.kind} cannot run on {_listed(call, inputs)}: {error}"
        ) from error
    arrays = results if isinstance(results, list | tuple) else [results]
    return [np.asarray(array) for array in arrays]


def _listed(call: Call, inputs: Sequence[object]) -> str:
    shown = list(map(_described, inputs[:_MAX_SHOWN_INPUTS]))
    more = ["..."] if len(inputs) > len(shown) else []
    attributes = " with its attributes" if call.attributes else ""
    return (", ".join([*shown, *more]) or "no inputs") + attributes


def _described(value: object) -> str:
    if not isinstance(value, np.ndarray):
        return "a value that is no tensor"
    array = cast(Array, value)
    # Short integer vectors are axes, shapes and permutations.
    is_short = array.dtype.kind in "iu" and array.ndim < 2 and array.size <= _MAX_SHOWN_INPUTS
    return f"{array.dtype}{list(array.shape)}" + (f" = {array.tolist()}" if is_short else "")
