"""Compare two traces: inputs, outputs, effects, and the order of effects."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from ...dialects.layouts import conversion_steps
from ...dialects.literals import quote
from .findings import Finding
from .guards import as_term
from .interfaces import paired_inputs, paired_outputs
from .narrowing import contradicted_type, narrows, signature_narrows
from .operators import Operators
from .ordering import Order
from .prover import Prover, Settings
from .recorder import STORE
from .signatures import differing_key, differing_part
from .terms import Term, Terms
from .trace import End, Event, Significance, Trace

_EFFECTS = (Significance.WRITE, Significance.UNKNOWN)
_LINEAR_WRITES = (STORE, "Assign", "AssignAdd", "AssignSub")
"""These write a converted variable as they write a plain one, given a converted value.

No pass shares this list.
"""


def _match_events(before: Trace, after: Trace) -> dict[Event, Event]:
    """Pair events of one kind by name, and renamed ones in their order."""

    def sort(event: Event) -> object:
        variables = [s.label for s in event.storages if s.initial.head[0] == "variable"]
        return event.role, event.kind, *variables

    keys: list[Callable[[Event], object]] = [
        lambda event: (sort(event), event.where),
        lambda event: (sort(event), event.name),
        lambda event: (event.role, event.where) if event.kind != STORE else None,
        lambda event: (
            sort(event) if event.role is not Significance.MILESTONE or event.ends_round else None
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


class Comparison:
    def __init__(
        self, before: Trace, after: Trace, operators: Operators, settings: Settings
    ) -> None:
        self._before, self._operators = before, operators
        self._after = after = _with_milestones_of(before, after, operators.terms)
        self._matched = _match_events(before, after)
        self._numbered = [
            event for event in self._matched if event.role in _EFFECTS or event.ends_round
        ]
        bits = {event: bit for bit, event in enumerate(self._numbered)}
        self._orders = (
            Order(before, bits),
            Order(after, {self._matched[event]: bit for event, bit in bits.items()}),
        )
        self.prover = Prover(
            (before, after), self._orders, self._matched, self._numbered, operators.terms, settings
        )
        self.counts = Counter[str]()
        """How many things of each sort were compared."""

    def findings(self) -> Iterator[Finding]:
        yield from self._inputs()
        yield from self._unmatched()
        self.prover.sweep()
        for event in sorted(
            self._matched, key=lambda event: event.role is not Significance.OUTPUTS
        ):
            yield from filter(None, self._event(event, self._matched[event]))
        yield from filter(None, self._ends())
        yield from self._orderings()
        if self.prover.has_other_types or _names_dims_anew(self._before, self._after):
            declared = self._before.declared, self._after.declared
            yield from filter(None, [contradicted_type(self.prover.runs, *declared)])
        if (key := differing_key(self._before.settings, self._after.settings)) is not None:
            yield Finding(False, f"the graph's attribute {key} differs, and may decide results")

    def _inputs(self) -> Iterator[Finding]:
        for pair in paired_inputs(self._before, self._after):
            if isinstance(pair, Finding):
                yield pair
            else:
                self.prover.join(*pair)

    def _unmatched(self) -> Iterator[Finding]:
        paired = {*self._matched, *self._matched.values()}
        for trace, state in ((self._before, "gone"), (self._after, "new")):
            for event in trace.events:
                if event in paired:
                    continue
                if event.role is Significance.OUTPUTS:
                    yield Finding(True, f"the outputs of {event.where} are {state}")
                elif event.role is Significance.WRITE:
                    label = event.storages[0].label
                    yield Finding(True, f"{label}: the write by {event.where} is {state}")
                elif event.role is Significance.UNKNOWN:
                    doubt = f"cannot be run: {event.misfit}" if event.misfit else "may have effects"
                    yield Finding(False, f"{event.where} is {state}, and {doubt}")
                elif (event.kind, state) == ("NoOp", "gone") and self._runs_effects(event):
                    yield Finding(True, f"{event.where}, which ran effects, is gone")

    def _runs_effects(self, event: Event) -> bool:
        return bool(self._orders[0].before(event.site).possibly)

    def _event(self, first: Event, second: Event) -> Iterator[Finding | None]:
        subject = f"{first.storages[0].label}, in {first.where}" if first.storages else first.where
        if first.role is Significance.OUTPUTS:
            yield from self._outputs(first, second)
        elif not signature_narrows(first.signature, second.signature) or len(first.args) != len(
            second.args
        ):
            one, other = first.signature, second.signature
            how = differing_part(one, other) if one and other else "it differs"
            yield Finding(True, f"{subject}: {how}")
            return
        else:
            if first.role in _EFFECTS:
                self.counts["write" if first.role is Significance.WRITE else "other effect"] += 1
            ours, theirs = self._stored_args(first, second), self._stored_args(second, first)
            if ours is None or theirs is None:
                yield Finding(False, f"{subject}: a {first.kind} writes it in another layout")
                return
            for pair in zip(ours, theirs, strict=True):
                yield _about(subject, self.prover.prove(*pair))
        yield _about(subject, self.prover.prove(first.guard, second.guard))

    def _outputs(self, first: Event, second: Event) -> Iterator[Finding | None]:
        for pair in paired_outputs(self._before, self._after):
            if isinstance(pair, Finding):
                yield pair
            else:
                self.counts["output"] += 1
                terms = first.args[pair.before], second.args[pair.after]
                yield _about(pair.label, self.prover.prove(*terms))

    def _stored_args(self, event: Event, other: Event) -> list[Term] | None:
        """An event's arguments, as they would be if it stored its variable as the other does."""
        types = [[storage.stored_type for storage in each.storages] for each in (event, other)]
        if types[0] == types[1] or not any(types[1]):
            return event.args
        plain, stored = event.storages[0].initial.type if event.storages else None, types[1][0]
        if event.kind not in _LINEAR_WRITES or any(types[0]) or plain is None or stored is None:
            return None
        value = self._operators.viewed(event.args[1], plain, event.where)
        steps = conversion_steps(plain, stored) or ()
        return [event.args[0], self._operators.moved(value, steps, event.where)]

    def _ends(self) -> Iterator[Finding | None]:
        """Where a graph names no outputs, each value that nothing uses is one, by its name."""
        theirs = self._after.ends
        for name, end in self._before.ends.items():
            self.counts["output"] += 1
            if name in theirs:
                yield _about(end.where, self._same_end(end, theirs[name]))
            elif name in self._after.values:
                yield _about(end.where, self.prover.prove(end.term, self._after.values[name]))
            else:
                yield Finding(True, f"{end.where}: the output {quote(name)} is gone")

    def _same_end(self, first: End, second: End) -> Finding | None:
        if not narrows(first.type.data, second.type.data):
            return Finding(True, f"the output was {first.type}, and is {second.type}")
        prove = self.prover.prove
        return prove(first.term, second.term) or prove(first.guard, second.guard)

    def _orderings(self) -> Iterator[Finding]:
        """Effects must keep their order, and a node that users run must run the same effects."""
        before, after = self._orders
        writes = before.mask(event for event in self._numbered if event.role is Significance.WRITE)
        unknown = before.mask(
            event for event in self._numbered if event.role is Significance.UNKNOWN
        )
        pushes = [self._matched[event] for event in self._numbered if event.kind == "StackPush"]
        for_pops = after.mask(pushes)  # A pop cannot do without its push, and all that that needs.
        for push in pushes:
            for_pops |= after.before(push.site).possibly
        for first, second in self._matched.items():
            was, now = before.before(first.site), after.before(second.site)
            is_target = first.role in (Significance.OUTPUTS, Significance.MILESTONE)
            ordered = writes if is_target else 0
            for storage in first.storages:
                ordered |= before.writers(storage)
            self.counts["ordering"] += (was.possibly & ordered).bit_count()
            if was == now:
                continue
            lost = was.lost_in(now)
            gained = now.possibly & ~was.possibly & ~for_pops if is_target else 0
            doubtful = unknown | writes if first.role is Significance.UNKNOWN else unknown
            for bits, is_certain, change in (
                (lost & ordered, True, "no longer waits for"),
                (gained & writes, True, "now also runs"),
                (lost & doubtful, False, "no longer waits for"),
                (gained & unknown, False, "now also runs"),
            ):
                if bits:
                    other = self._numbered[bits.bit_length() - 1]
                    yield Finding(is_certain, _reordering(first, change, other))


def _names_dims_anew(before: Trace, after: Trace) -> bool:
    known = {each[:2] for each in before.declared if each.type.dim_names}
    return any(each.type.dim_names and each[:2] not in known for each in after.declared)


def _reordering(event: Event, change: str, other: Event) -> str:
    subject = f"the end of {event.where}" if event.role is Significance.OUTPUTS else event.where
    what = f"writes {other.storages[0].label}" if other.storages else "may have effects"
    return f"ordering: {subject} {change} {other.where}, which {what}"


def _with_milestones_of(before: Trace, after: Trace, terms: Terms) -> Trace:
    """A node that users could run stays one, even if something now waits for it."""
    names = {event.name for event in after.events if event.role is Significance.MILESTONE}
    events = [*after.events]
    for event in before.events:
        is_missing = event.role is Significance.MILESTONE and event.name not in names
        if is_missing and (site := after.named_sites.get(event.name)):
            events.append(replace(event, site=site, guard=as_term(site.guard, terms)))
    return replace(after, events=events)


def _about(subject: str, finding: Finding | None) -> Finding | None:
    return finding and finding._replace(text=f"{subject}: {finding.text}")
