"""In words, why two terms are not one."""

from ..findings import Finding
from ..signatures import differing_part
from ..terms import Term


def unlike(first: Term, second: Term) -> Finding:
    is_one_node = first.origin == second.origin
    if first.head[0] == second.head[0] == "op" and is_one_node:
        if first.head[1] != second.head[1]:
            return Finding(True, f"{first.origin}: {differing_part(first.head[1], second.head[1])}")
        return Finding(True, f"another output of {first.origin} is used")
    if is_one_node and first.type and second.type and first.type != second.type:
        return Finding(True, f"{first.origin} was {first.type}, and is {second.type}")
    for term in (second, first):
        if term.head[0] == "stripped":
            return unknown_data(term)
    if is_one_node:
        return Finding(True, f"{first.origin} has changed")
    names = ["nothing" if term.head[0] == "nothing" else term.origin for term in (first, second)]
    return Finding(True, f"{names[0]} was replaced by {names[1]}")


def unknown_data(constant: Term) -> Finding:
    return Finding(False, f"the data of {constant.origin} was stripped, or its file is missing")
