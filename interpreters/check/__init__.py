"""Check that two modules compute the same.

Each graph is run once on symbols, which gives a trace. Two traces agree if they have the same
inputs, outputs and effects, and if the second keeps every order among effects that the first has.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from math import inf

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException, InterpretationError

from ...dialects.graph import GraphOp, root_graphs
from ...dialects.literals import quote
from ...dialects.suggestions import did_you_mean
from ..arrays import Array, accepted_as, elements_limited_to
from .comparison import Comparison
from .cones import MAX_SAMPLED_ELEMENTS
from .findings import Finding
from .narrowing import contradicted_type
from .operators import Operators
from .outlines import Outline
from .prover import Settings
from .rounding import Tolerance
from .runs import Runs
from .terms import Term, Terms
from .trace import Trace
from .tracer import trace_graph

__all__ = ["Report", "Verdict", "check"]

_MAX_LISTED = 5


class Verdict(IntEnum):
    """The values are ge-check's exit statuses."""

    AGREE = 0
    DIFFER = 1
    CANNOT_TELL = 2


@dataclass
class Report:
    verdict: Verdict
    reason: str = ""
    """The first difference, why there is no answer, or why none had to be looked for."""
    compared: Counter[str] = field(default_factory=Counter[str])
    """How many outputs, writes, other effects and orderings were compared."""
    sampled: list[str] = field(default_factory=list[str])
    """The changed values whose agreement rests on random inputs."""
    stripped: int = 0
    """How many constants have no data, so that only their names and types were compared."""
    given: list[str] = field(default_factory=list[str])
    """The inputs that had only the values that were given."""

    def __str__(self) -> str:
        if self.verdict is not Verdict.AGREE:
            verdict = "the graphs differ" if self.verdict is Verdict.DIFFER else "cannot tell"
            return f"{verdict}: {self.reason}"
        lines = [f"the graphs agree: {self.reason}"] if self.reason else self._grounds()
        if self.given and self.sampled:
            lines.append(f"inputs: only the given values of {', '.join(map(quote, self.given))}")
        if self.stripped:
            constants = "1 constant is" if self.stripped == 1 else f"{self.stripped} constants are"
            lines.append(
                f"weights: {constants} stripped or missing, and none of these were compared"
            )
        return "\n".join(lines)

    def _grounds(self) -> list[str]:
        sorts = ("output", "write", "other effect", "ordering")
        counts = [f"{n} {sort}{'s' * (n != 1)}" for sort in sorts if (n := self.compared[sort])]
        lines = [f"the graphs agree on {', '.join(counts) or 'having no outputs and no effects'}"]
        if not self.sampled:
            rest = "everything but the weights" if self.stripped else "everything"
            return [*lines, f"by structure: {rest}", "by sampling: nothing"]
        lines += ["by structure: all but these changed values", "by sampling:"]
        lines += [f"  {where}" for where in self.sampled[:_MAX_LISTED]]
        more = len(self.sampled) - _MAX_LISTED
        return [*lines, f"  and {more} more"] if more > 0 else lines


class Checker:
    """Remembers what a module does, so that it can be compared with itself after a change."""

    def __init__(
        self,
        module: ModuleOp,
        on_step: Callable[[], None] = lambda: None,
        *,
        rtol: float | None = None,
        atol: float | None = None,
        inputs: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """`on_step` is called for each pair of values that is compared, and for each trial."""
        if not all(0 <= (each or 0) < inf for each in (rtol, atol)):
            raise DiagnosticException("a tolerance must be a finite number, and not negative")
        is_given = rtol is not None or atol is not None
        self._tolerance = Tolerance(rtol or 0, atol or 0) if is_given else None
        self._on_step = on_step
        self._operators = Operators(Terms())
        self._outline = Outline(module)
        self._last = self._traces(module)
        self._inputs = {} if isinstance(self._last, str) else _accepted(inputs or {}, self._last)

    def _traces(self, module: ModuleOp) -> list[Trace] | str:
        for op in module.ops:
            if not isinstance(op, GraphOp):
                return f"only graphs are compared, and a module has a {op.name}"
        try:
            traces = [trace_graph(graph, self._operators) for graph in root_graphs(module)]
        except DiagnosticException as error:
            return str(error)
        return traces or "a module holds no graph"

    @elements_limited_to(MAX_SAMPLED_ELEMENTS)
    def compare(self, module: ModuleOp) -> Report:
        """Compare a module with the one that this checker saw last."""
        before, seen, self._outline = self._last, self._outline, Outline(module)
        if seen.is_untouched_in(self._outline) and not isinstance(before, str):
            return Report(Verdict.AGREE, "nothing has changed")
        after = self._last = self._traces(module)
        if isinstance(before, str) or isinstance(after, str):
            return Report(Verdict.CANNOT_TELL, before if isinstance(before, str) else str(after))
        if len(before) != len(after):
            return Report(Verdict.DIFFER, f"there were {len(before)} graphs, and are {len(after)}")
        pairs = [*zip(before, after, strict=True)]
        report = Report(Verdict.AGREE, given=[*self._inputs])
        report.stripped = sum(term.head[0] == "stripped" for each in before for term in each.terms)
        doubt = next(
            filter(None, (new.origins.wrong_gain(old.origins) for old, new in pairs)), None
        )
        has_same_data = all(_data_of(old) == _data_of(new) for old, new in pairs)
        if (
            has_same_data
            and not doubt
            and seen.is_narrowed_in(self._outline, self._operators.fingerprints)
        ):
            report.reason = "only declared types have changed, and no run contradicts them"
            finding = next(filter(None, (self._wrong_type(*pair) for pair in pairs)), None)
            return report if finding is None else Report(Verdict.DIFFER, finding.text)
        for old, new in pairs:
            settings = Settings(self._tolerance, self._given(old), self._on_step)
            comparison = Comparison(old, new, self._operators, settings)
            for finding in comparison.findings():
                if finding.is_certain:
                    return Report(Verdict.DIFFER, finding.text)
                doubt = doubt or finding
            report.compared += comparison.counts
            report.sampled += comparison.prover.sampled
        if doubt is None:
            return report
        return Report(Verdict.DIFFER if doubt.is_certain else Verdict.CANNOT_TELL, doubt.text)

    def _given(self, trace: Trace) -> dict[Term, Array]:
        named = (input for input in trace.inputs if input.name in self._inputs)
        return {input.term: self._inputs[input.name] for input in named}

    def _wrong_type(self, before: Trace, after: Trace) -> Finding | None:
        """The new types are held to the values of the old graph, which knows nothing of them."""
        values = {(where, index): term for term, _, where, index in before.declared}
        claims = [
            claim._replace(term=values[claim.where, claim.output])
            for claim in after.declared
            if (claim.where, claim.output) in values
        ]
        runs = Runs((before, before), self._given(before))
        return contradicted_type(runs, before.declared, claims)


def _data_of(trace: Trace) -> object:
    """The inputs, and the weights, which may lie in files beside the module."""
    weights = {term for term in trace.terms if term.head[0] in ("constant", "file", "stripped")}
    return [input.type for input in trace.inputs if input.place is not None], weights


def _accepted(given: Mapping[str, ArrayLike], traces: Sequence[Trace]) -> dict[str, Array]:
    types = {input.name: input.named_type for trace in traces for input in trace.inputs}
    arrays: dict[str, Array] = {}
    for name, value in given.items():
        if name not in types:
            hint = did_you_mean(name, [*types], 0.6)
            raise DiagnosticException(f"no input is named {quote(name)}{hint}")
        try:
            arrays[name] = accepted_as(value, types[name])
        except InterpretationError as error:
            raise DiagnosticException(f"input {quote(name)}: {error}") from None
    return arrays


def check(
    before: ModuleOp,
    after: ModuleOp,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    inputs: Mapping[str, ArrayLike] | None = None,
) -> Report:
    """Whether `after` may stand in for `before`.

    With `rtol` or `atol`, results must lie within `atol + rtol * abs(before)`. `inputs` gives
    values to inputs by name, which are then not sampled.
    """
    return Checker(before, rtol=rtol, atol=atol, inputs=inputs).compare(after)
