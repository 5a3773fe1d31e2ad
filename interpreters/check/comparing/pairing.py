"""Pair the events of two traces, and see that they keep their order."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from ..conditions import as_term
from ..findings import Finding
from ..heads import Variable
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
        variables = [s.label for s in event.storages if isinstance(s.initial.head, Variable)]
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


def changed_order(pairing: Pairing, counts: Counter[str]) -> Iterator[Finding]:
    matched, numbered = pairing.matched, pairing.numbered
    before, after = pairing.orders
    writes = before.mask(event for event in numbered if event.significance is Significance.WRITE)
    unknown = before.mask(event for event in numbered if event.significance is Significance.UNKNOWN)
    pushes = [matched[event] for event in numbered if event.kind == "StackPush"]
    for_pops = after.mask(pushes)  # A pop cannot do without its push, and all that that needs.
    for push in pushes:
        for_pops |= after.before(push.moment).possibly
    for first, second in matched.items():
        was, now = before.before(first.moment), after.before(second.moment)
        is_target = first.significance in (Significance.OUTPUTS, Significance.MILESTONE)
        ordered = writes if is_target else 0
        for storage in first.storages:
            ordered |= before.writers(storage)
        counts["ordering"] += (was.possibly & ordered).bit_count()
        if was == now:
            continue
        lost = was.lost_in(now)
        gained = now.possibly & ~was.possibly & ~for_pops if is_target else 0
        doubtful = unknown | writes if first.significance is Significance.UNKNOWN else unknown
        for bits, is_certain, change in (
            (lost & ordered, True, "no longer waits for"),
            (gained & writes, True, "now also runs"),
            (lost & doubtful, False, "no longer waits for"),
            (gained & unknown, False, "now also runs"),
        ):
            if bits:
                other = numbered[bits.bit_length() - 1]
                yield Finding(is_certain, _reordering(first, change, other))


def _reordering(event: Event, change: str, other: Event) -> str:
    subject = (
        f"the end of {event.where}" if event.significance is Significance.OUTPUTS else event.where
    )
    what = f"writes {other.storages[0].label}" if other.storages else "may have effects"
    return f"ordering: {subject} {change} {other.where}, which {what}"
