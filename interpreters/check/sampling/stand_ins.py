"""The types of made-up results, for a node that refuses a made-up operand."""

from collections.abc import Sequence
from math import prod
from typing import Any, cast

import numpy as np

from ....dialects.definitions import Facts, Misfit, NotKnown, Trait
from ....dialects.definitions.expressions import Leaf
from ....dialects.definitions.facts import MAX_KNOWN_ELEMENTS
from ....dialects.ir.node import NodeOp
from ....dialects.ir.types import TensorType
from ...runtime.arrays import Array
from ..comparing.narrowing import narrows


def likely_types(node: NodeOp, inputs: Sequence[Any]) -> list[TensorType]:
    """The declared ones, or those that the node gives if one operand is taken to fit."""
    types = [output.type for output in node.outputs]
    if all(each.size is not None for each in types) or (fit := node.fit) is None:
        return types
    declared = [Facts.of(edge.stored) for edge in fit.inputs]
    held = [_facts(*pair) for pair in zip(declared, inputs, strict=False)]
    for free, own in enumerate(held):
        results = [own]
        if not node.has(Trait.ELEMENTWISE):
            try:
                operands = [*held[:free], declared[free], *held[free + 1 :]]
                results = fit.output_facts([Leaf(each, None) for each in operands])
            except (Misfit, NotKnown):
                continue
        for output, result in zip(node.outputs, results, strict=False):
            type = output.type.replace(result.type.shape)
            if narrows(output.type.data, type.data):
                types[output.index] = max(types[output.index], type, key=_known_size)
    return types


def _facts(declared: Facts, value: object) -> Facts:
    if not isinstance(value, np.ndarray):
        return declared
    array = cast(Array, value)
    is_list = array.dtype.kind in "iu" and array.size <= MAX_KNOWN_ELEMENTS
    elements = array.ravel().tolist() if is_list else None
    return Facts(declared.dtype, array.shape, declared.layout, elements)


def _known_size(type: TensorType) -> int:
    """Made-up dims are small, so the largest shape is the most likely one."""
    return 0 if type.shape is None else abs(prod(type.shape))
