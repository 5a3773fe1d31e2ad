"""Compare two traces: inputs, outputs, effects, and the order of effects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ....dialects.ir.layouts import conversion_steps
from ....dialects.ir.literals import quote
from ..findings import Finding
from ..sampling.runs import Runs
from ..signatures import differing_key, differing_part
from ..terms import Term
from ..trace import STORE, End, Event, Significance, Trace
from ..tracing.operators import Operators
from .declared_types import contradicted_type
from .equalities import Equalities
from .interfaces import paired_inputs, paired_outputs
from .narrowing import narrows, signature_narrows
from .pairing import EFFECTS, Pairing, changed_order
from .prover import Prover
from .sampler import Options
from .sweep import Sweep

_LINEAR_WRITES = (STORE, "Assign", "AssignAdd", "AssignSub")
"""These write a converted variable as they write a plain one, given a converted value.

No pass shares this list.
"""


class Comparison:
    def __init__(
        self,
        before: Trace,
        after: Trace,
        operators: Operators,
        runs: Runs,
        options: Options,
    ) -> None:
        self._pairing = pairing = Pairing(before, after, operators.terms)
        self._before, self._after = pairing.traces
        self._operators, self._tolerance = operators, options.tolerance
        self.equal = Equalities(pairing.traces, runs)
        self._prover = Prover(pairing, self.equal, operators.terms, options)
        self.counts = Counter[str]()
        """How many things of each sort were compared."""

    def findings(self) -> Iterator[Finding]:
        yield from self._inputs()
        yield from self._unmatched()
        if self._tolerance is None:  # A tolerance holds for results, and not for each step.
            Sweep(self._pairing.traces, self.equal, self._prover).run()
        matched = self._pairing.matched
        for event in sorted(
            matched, key=lambda event: event.significance is not Significance.OUTPUTS
        ):
            yield from filter(None, self._event(event, matched[event]))
        yield from filter(None, self._ends())
        yield from changed_order(self._pairing, self.counts)
        if self.equal.has_other_types or _names_dims_anew(self._before, self._after):
            declared = self._before.declared, self._after.declared
            yield from filter(
                None, [contradicted_type(self.equal.runs, *declared, self.equal.original)]
            )
        if (key := differing_key(self._before.settings, self._after.settings)) is not None:
            yield Finding(False, f"the graph's attribute {key} differs, and may decide results")

    def _inputs(self) -> Iterator[Finding]:
        for pair in paired_inputs(self._before, self._after):
            if isinstance(pair, Finding):
                yield pair
            else:
                self.equal.join(*pair)

    def _unmatched(self) -> Iterator[Finding]:
        for trace, state in ((self._before, "gone"), (self._after, "new")):
            for event in trace.events:
                if event in self._pairing.paired:
                    continue
                if event.significance is Significance.OUTPUTS:
                    yield Finding(True, f"the outputs of {event.where} are {state}")
                elif event.significance is Significance.WRITE:
                    label = event.storages[0].label
                    yield Finding(True, f"{label}: the write by {event.where} is {state}")
                elif event.significance is Significance.UNKNOWN:
                    doubt = f"cannot be run: {event.misfit}" if event.misfit else "may have effects"
                    yield Finding(False, f"{event.where} is {state}, and {doubt}")
                elif (event.kind, state) == ("NoOp", "gone") and self._runs_effects(event):
                    yield Finding(True, f"{event.where}, which ran effects, is gone")

    def _runs_effects(self, event: Event) -> bool:
        return bool(self._pairing.orders[0].before(event.moment).possibly)

    def _event(self, first: Event, second: Event) -> Iterator[Finding | None]:
        subject = f"{first.storages[0].label}, in {first.where}" if first.storages else first.where
        if first.significance is Significance.OUTPUTS:
            yield from self._outputs(first, second)
        elif not _are_one_op(first, second):
            one, other = first.signature, second.signature
            how = differing_part(one, other) if one and other else "it differs"
            yield Finding(True, f"{subject}: {how}")
            return
        else:
            if first.significance in EFFECTS:
                self.counts[
                    "write" if first.significance is Significance.WRITE else "other effect"
                ] += 1
            ours, theirs = self._stored_args(first, second), self._stored_args(second, first)
            if ours is None or theirs is None:
                yield Finding(False, f"{subject}: a {first.kind} writes it in another layout")
                return
            for pair in zip(ours, theirs, strict=True):
                yield _about(subject, self._prover.prove(*pair))
        yield _about(subject, self._prover.prove(first.conditions, second.conditions))

    def _outputs(self, first: Event, second: Event) -> Iterator[Finding | None]:
        for pair in paired_outputs(self._before, self._after):
            if isinstance(pair, Finding):
                yield pair
            else:
                self.counts["output"] += 1
                terms = first.args[pair.before], second.args[pair.after]
                yield _about(pair.label, self._prover.prove(*terms))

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
        return [event.args[0], self._operators.terms.moved(value, steps, event.where)]

    def _ends(self) -> Iterator[Finding | None]:
        """Where a graph names no outputs, each value that nothing uses is one, by its name."""
        theirs = self._after.ends
        for name, end in self._before.ends.items():
            self.counts["output"] += 1
            if name in theirs:
                yield _about(end.where, self._same_end(end, theirs[name]))
            elif name in self._after.values:
                yield _about(end.where, self._prover.prove(end.term, self._after.values[name]))
            else:
                yield Finding(True, f"{end.where}: the output {quote(name)} is gone")

    def _same_end(self, first: End, second: End) -> Finding | None:
        if not narrows(first.type.data, second.type.data):
            return Finding(True, f"the output was {first.type}, and is {second.type}")
        prove = self._prover.prove
        return prove(first.term, second.term) or prove(first.conditions, second.conditions)


def _are_one_op(first: Event, second: Event) -> bool:
    is_alike = signature_narrows(first.signature, second.signature)
    return is_alike and len(first.args) == len(second.args)


def _names_dims_anew(before: Trace, after: Trace) -> bool:
    known = {each[:2] for each in before.declared if each.type.dim_names}
    return any(each.type.dim_names and each[:2] not in known for each in after.declared)


def _about(subject: str, finding: Finding | None) -> Finding | None:
    return finding and finding._replace(text=f"{subject}: {finding.text}")
