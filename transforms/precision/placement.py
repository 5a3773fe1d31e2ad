"""Give each node that rounds nothing the type with which the fewest bytes are moved."""

from collections.abc import Collection, Iterator, Mapping

from ...dialects.definitions import Trait
from ...dialects.ir.node import NodeOp, Tensor, consumers, is_returned, producer
from ..rewriting.cut import FORBIDDEN, Charge, cheapest_moves
from .candidates import Candidate

_WIDE, _SHORT = 4, 2
"""Bytes for each element."""


def cheapest_narrowing(
    candidates: Mapping[NodeOp, Candidate],
    required: Collection[NodeOp],
    sizes: Mapping[Tensor, int],
    constants: Collection[Tensor],
    short_interface: Collection[Tensor],
) -> dict[NodeOp, Candidate]:
    """The candidates to narrow. `short_interface` has the inputs and outputs that will be short."""

    def charges_for(value: Tensor) -> Iterator[Charge]:
        size, source, uses = sizes.get(value, 0) + 1, producer(value), consumers(value)
        users = [n for n, i in uses if n in candidates and i in candidates[n].operands]
        ends = is_returned(value) + sum(user.kind == "NetOutput" for user, _ in uses)
        wants_short = bool(ends) and value in short_interface
        wants_wide = len(uses) + is_returned(value) > len(users) + ends * wants_short
        cast = size * (_WIDE + _SHORT)
        if value in constants:
            yield Charge(size * _SHORT, users, True, is_forced=wants_short)
            yield Charge(size * _WIDE, users, False, is_forced=wants_wide)
        elif source in candidates and value in candidates[source].results:
            yield Charge(cast, users, True, source, wants_short)
            yield Charge(cast, users, False, source, wants_wide)
            if not source.has(Trait.ONLY_RESHAPES):
                yield Charge(size * (_WIDE - _SHORT), [source], False)
        elif value in short_interface and not source.inputs:
            yield Charge(cast, users, False, is_forced=wants_wide)
        else:
            yield Charge(cast, users, True, is_forced=wants_short)

    values = {
        value: None
        for node, candidate in candidates.items()
        for value in (*(node.inputs[i] for i in candidate.operands), *candidate.results)
    }
    charges = [charge for value in values for charge in charges_for(value)]
    charges += [Charge(FORBIDDEN, [node], False) for node in candidates if node in required]
    moved = cheapest_moves([*candidates], charges) if candidates else ()
    return {node: candidates[node] for node in moved}
