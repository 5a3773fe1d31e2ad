"""Effects must keep their order, and a node that users run must run the same effects."""

from collections import Counter
from collections.abc import Iterator

from ..findings import Finding
from ..trace import Event, Significance
from .pairing import Pairing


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
