"""All that decides what a node does with its inputs."""

from typing import NamedTuple

from ...dialects.analysis.fingerprints import Pairs
from ...dialects.analysis.interface import OUTPUT_NAME
from ...dialects.ir.literals import quote
from ...dialects.ir.ports import SOURCE_VARIABLE
from ...dialects.ir.types import TensorSpec, TensorType


class PortTypes(NamedTuple):
    connected: tuple[int, ...] = ()
    inputs: tuple[TensorSpec, ...] = ()
    outputs: tuple[TensorSpec, ...] = ()


class NodeSignature(NamedTuple):
    kind: str
    is_fused: bool
    attributes: Pairs
    ports: PortTypes = PortTypes()
    logical: tuple[tuple[Pairs, ...], tuple[Pairs, ...]] = ((), ())
    """What the ports' descriptors say beyond their types, such as the shape before packing."""
    implied: tuple[Pairs, ...] = ()
    """For an op that counts axes of packed inputs, their origins, also where a producer tells."""
    functions: tuple[tuple[str, str], ...] = ()
    """Digests of the functions that it calls, by the attribute that names each."""
    results: tuple[object, ...] = ()
    """For a loop, the ports that each subgraph gives."""


def logical_part(port: Pairs) -> Pairs:
    """Without the marks that are compared as a write to a variable, and as an output's name."""
    return port and tuple([pair for pair in port if pair[0] not in (SOURCE_VARIABLE, OUTPUT_NAME)])


def differing_key(first: Pairs, second: Pairs) -> str | None:
    before, after = dict(first), dict(second)
    keys = sorted(before.keys() | after.keys())
    return next((key for key in keys if before.get(key) != after.get(key)), None)


def differing_entry(first: Pairs, second: Pairs) -> str | None:
    """In words, how two descriptors differ. Their values are short enough to quote."""
    if (key := differing_key(first, second)) is None:
        return None
    was, now = (dict(pairs).get(key, "not given") for pairs in (first, second))
    return f"{key} was {was!s:.60}, and is {now!s:.60}"


def differing_part(first: NodeSignature, second: NodeSignature) -> str:
    """In words, how two signatures differ."""
    if first.kind != second.kind:
        return f"it is a {first.kind} before, and a {second.kind} after"
    if first.is_fused != second.is_fused:
        return f"it is a fused kernel only {'before' if first.is_fused else 'after'}"
    if (key := differing_key(first.attributes, second.attributes)) is not None:
        return f"its attribute {key} differs"
    for side, ours, theirs in (
        ("input", first.ports.inputs, second.ports.inputs),
        ("output", first.ports.outputs, second.ports.outputs),
    ):
        for index, (one, other) in enumerate(zip(ours, theirs, strict=False)):
            if one != other:
                return f"its {side} {index} was {TensorType(one)}, and is {TensorType(other)}"
    for name, _ in sorted({*first.functions} ^ {*second.functions}):
        return f"its function {quote(name)} differs, or one that it calls"
    if first.logical != second.logical:
        sides = zip(("input", "output"), first.logical, second.logical, strict=True)
        for side, ours, theirs in sides:
            for index, pair in enumerate(zip(ours, theirs, strict=False)):
                if (how := differing_entry(*pair)) is not None:
                    return f"on its {side} {index}, {how}"
    return "it has other ports"
