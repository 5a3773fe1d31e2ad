"""Pair the events of two traces, and number those whose order matters."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace

from ..conditions import as_term
from ..terms import Terms
from ..trace import STORE, Event, Significance, Trace
from .ordering import Order

EFFECTS = (Significance.WRITE, Significance.UNKNOWN)


class Pairing:
    def __init__(self, before: Trace, after: Trace, terms: Terms) -> None:
        after = _with_milestones_of(before, after, terms)
        self.traces = before, after
        self.matched = _match_events(before, after)
        """For each event of the first trace that the second still has, that one."""
        self.paired = {*self.matched, *self.matched.values()}
        self.numbered = [e for e in self.matched if e.significance in EFFECTS or e.ends_round]
        """Events of the first trace, by their bit in both orders."""
        bits = {event: bit for bit, event in enumerate(self.numbered)}
        theirs = {self.matched[event]: bit for event, bit in bits.items()}
        self.orders = Order(before, bits), Order(after, theirs)


def _match_events(before: Trace, after: Trace) -> dict[Event, Event]:
    """Pair events of one kind by name, and renamed ones in their order."""

    def sort(event: Event) -> object:
        variables = [s.label for s in event.storages if s.initial.head[0] == "variable"]
        return event.significance, event.kind, *variables

    keys: list[Callable[[Event], object]] = [
        lambda event: (sort(event), event.where),
        lambda event: (sort(event), event.name),
        lambda event: (event.significance, event.where) if event.kind != STORE else None,
        lambda event: (
            sort(event)
            if event.significance is not Significance.MILESTONE or event.ends_round
            else None
        ),
    ]
    matched: dict[Event, Event] = {}
    for key in keys:
        if len(matched) == len(before.events):
            break
        taken, free = set(matched.values()), defaultdict[object, deque[Event]](deque)
        for event in after.events:
            if event not in taken:
                free[key(event)].append(event)
        for event in before.events:
            if event not in matched and (found := key(event)) is not None and free[found]:
                matched[event] = free[found].popleft()
    return {event: matched[event] for event in before.events if event in matched}


def _with_milestones_of(before: Trace, after: Trace, terms: Terms) -> Trace:
    """A node that users could run stays one, even if something now waits for it."""
    names = {event.name for event in after.events if event.significance is Significance.MILESTONE}
    events = [*after.events]
    for event in before.events:
        is_missing = event.significance is Significance.MILESTONE and event.name not in names
        if is_missing and (moment := after.named_moments.get(event.name)):
            events.append(
                replace(event, moment=moment, conditions=as_term(moment.conditions, terms))
            )
    return replace(after, events=events)
