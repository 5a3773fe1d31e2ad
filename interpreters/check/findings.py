"""What a check finds, and in words why two terms are not one."""

from collections.abc import Mapping
from typing import NamedTuple

from ..runtime.arrays import Array
from .heads import NOTHING, Op, Stripped
from .signatures import differing_part
from .terms import Term


class Finding(NamedTuple):
    """Why two graphs, or two of their values, were not found equal."""

    is_certain: bool
    text: str
    is_final: bool = False
    """An op without a kernel has changed, so samples of what follows it would show nothing."""
    inputs: Mapping[str, Array] = {}
    """Values of inputs that show it, by name."""


def unlike(first: Term, second: Term) -> Finding:
    is_one_node = first.origin == second.origin
    if type(first.head) is type(second.head) is Op and is_one_node:
        if first.signature != second.signature:
            return Finding(
                True, f"{first.origin}: {differing_part(first.signature, second.signature)}"
            )
        return Finding(True, f"another output of {first.origin} is used")
    if is_one_node and first.type and second.type and first.type != second.type:
        return Finding(True, f"{first.origin} was {first.type}, and is {second.type}")
    for term in (second, first):
        if isinstance(term.head, Stripped):
            return unknown_data(term)
    if is_one_node:
        return Finding(True, f"{first.origin} has changed")
    names = ["nothing" if term.head == NOTHING else term.origin for term in (first, second)]
    return Finding(True, f"{names[0]} was replaced by {names[1]}")


def unknown_data(constant: Term) -> Finding:
    return Finding(False, f"the data of {constant.origin} was stripped, or its file is missing")
