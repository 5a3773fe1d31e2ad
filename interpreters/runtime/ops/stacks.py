"""The ops on stacks, which carry values from a loop to its gradient."""

from collections.abc import Sequence
from typing import Any

from xdsl.utils.exceptions import InterpretationError

from ....dialects.ir.node import NodeOp
from ..environment import Environment, runs, seen_by
from ..state import Stack, read


@runs("Stack")
def _new_stack(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    return [Stack(int(read(inputs[0]).flat[0]) if inputs else -1)]


def _stack_of(handle: object) -> Stack:
    if not isinstance(handle, Stack):
        raise InterpretationError("its handle does not come from a Stack")
    return handle


@runs("StackPush")
def _push(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    stack, element = _stack_of(read(inputs[0])), seen_by(node, inputs)[1]
    if len(stack.elements) == stack.capacity:
        raise InterpretationError(f"the stack is full at {stack.capacity} elements")
    stack.elements.append(element)
    return [element][: len(node.outputs)]


@runs("StackPop")
def _pop(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    elements = _stack_of(read(inputs[0])).elements
    if not elements:
        raise InterpretationError("the stack is empty")
    return [elements.pop()]
