"""Pair the inputs and outputs of two graphs, as their users would.

Users of ONNX and TensorFlow know them by name. Users of GE go by place, and those of ge-run by
name, so there both must hold. Only an output that nobody named may take the name of its new node,
as it does in GE's own passes.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from ....dialects.analysis.interface import DEFAULT_VALUE
from ....dialects.ir.literals import quote
from ..findings import Finding
from ..signatures import differing_entry, differing_key
from ..terms import Term
from ..trace import Trace
from .narrowing import narrows, origin_narrows


class OutputPair(NamedTuple):
    label: str
    before: int
    after: int


def paired_inputs(before: Trace, after: Trace) -> Iterator[tuple[Term, Term] | Finding]:
    by_place = not (before.is_fed_by_name and after.is_fed_by_name)
    ours, theirs = ({input.name: input for input in trace.inputs} for trace in (before, after))
    for name, input in (ours | theirs).items():
        if name not in ours or name not in theirs:
            yield Finding(True, f"{input.where}: this input is {'gone' if name in ours else 'new'}")
            continue
        one, other = ours[name], theirs[name]
        if one.type != other.type:
            yield Finding(True, f"{one.where}: the input was {one.type}, and is {other.type}")
        elif by_place and one.place != other.place:
            yield Finding(True, f"{one.where}: it was input {one.place}, and is {other.place}")
        elif not origin_narrows(one.type.data, one.logical, other.logical):
            how = differing_entry(one.logical, other.logical)
            yield Finding(True, f"{one.where}: the input's {how}")
        elif dict(one.attributes).get(DEFAULT_VALUE) != dict(other.attributes).get(DEFAULT_VALUE):
            yield Finding(True, f"{one.where}: the input's default differs")
        else:
            if (attribute := differing_key(one.attributes, other.attributes)) is not None:
                yield Finding(False, f"{one.where}: its attribute {attribute} differs")
            yield one.term, other.term


def paired_outputs(before: Trace, after: Trace) -> Iterator[OutputPair | Finding]:
    ours, theirs = before.outputs, after.outputs
    if len(ours) != len(theirs):
        yield Finding(True, f"there were {len(ours)} outputs, and are {len(theirs)}")
        return
    by_name = before.is_fed_by_name or after.is_fed_by_name
    by_place = not (before.is_fed_by_name and after.is_fed_by_name)
    places = defaultdict[str, deque[int]](deque)
    for place, output in enumerate(theirs):
        places[output.name].append(place)
    for place, (name, type, logical, is_named) in enumerate(ours):
        label = f"output {quote(name) if by_name else place}"
        if by_name and not places[name]:
            yield Finding(True, f"{label} is gone")
            continue
        other = places[name].popleft() if by_name else place
        is_renamed = theirs[other].name != name
        if is_renamed:  # Its name must not now fetch another output.
            other = next((new for new in places[name] if ours[new].name != name), place)
        if by_place and other != place:
            yield Finding(True, f"{label} was output {place}, and is {other}")
        elif is_renamed and is_named:
            new_name = quote(theirs[place].name)
            yield Finding(True, f"{label} was named {quote(name)}, and is {new_name}")
        elif not narrows(type.data, theirs[other].type.data):
            yield Finding(True, f"{label} was {type}, and is {theirs[other].type}")
        elif not origin_narrows(type.data, logical, theirs[other].logical):
            yield Finding(True, f"{label}: its {differing_entry(logical, theirs[other].logical)}")
        else:
            yield OutputPair(label, place, other)
