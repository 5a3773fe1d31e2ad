"""Check that two modules compute the same.

Each graph is run once on symbols, which gives a trace. Two traces agree if they have the same
inputs, outputs and effects, and if the second keeps every order among effects that the first has.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ...dialects.graph import GraphOp, root_graphs
from .comparison import Comparison
from .terms import Terms
from .trace import Finding, Trace
from .tracer import trace_graph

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
    """The first difference, or why there is no answer."""
    compared: Counter[str] = field(default_factory=Counter[str])
    """How many outputs, writes, other effects and orderings were compared."""
    sampled: list[str] = field(default_factory=list[str])
    """The changed values whose agreement rests on random inputs."""

    def __str__(self) -> str:
        if self.verdict is not Verdict.AGREE:
            verdict = "the graphs differ" if self.verdict is Verdict.DIFFER else "cannot tell"
            return f"{verdict}: {self.reason}"
        sorts = ("output", "write", "other effect", "ordering")
        counts = [f"{n} {sort}{'s' * (n != 1)}" for sort in sorts if (n := self.compared[sort])]
        lines = [f"the graphs agree on {', '.join(counts) or 'having no outputs and no effects'}"]
        if not self.sampled:
            return f"{lines[0]}\nby structure: everything\nby sampling: nothing"
        lines += ["by structure: all but these changed values", "by sampling:"]
        lines += [f"  {where}" for where in self.sampled[:_MAX_LISTED]]
        more = len(self.sampled) - _MAX_LISTED
        return "\n".join([*lines, f"  and {more} more"] if more > 0 else lines)


class Checker:
    """Remembers what a module does, so that it can be compared with itself after a change."""

    def __init__(self, module: ModuleOp) -> None:
        self._terms = Terms()
        self._last = self._traces(module)

    def _traces(self, module: ModuleOp) -> list[Trace] | str:
        for op in module.ops:
            if not isinstance(op, GraphOp):
                return f"only graphs are compared, and a module has a {op.name}"
        try:
            traces = [trace_graph(graph, self._terms) for graph in root_graphs(module)]
        except DiagnosticException as error:
            return str(error)
        return traces or "a module holds no graph"

    def compare(self, module: ModuleOp) -> Report:
        """Compare a module with the one that this checker saw last."""
        before, after = self._last, self._traces(module)
        self._last = after
        if isinstance(before, str) or isinstance(after, str):
            return Report(Verdict.CANNOT_TELL, before if isinstance(before, str) else str(after))
        if len(before) != len(after):
            return Report(Verdict.DIFFER, f"there were {len(before)} graphs, and are {len(after)}")
        report = Report(Verdict.AGREE)
        doubt: Finding | None = None
        for pair in zip(before, after, strict=True):
            comparison = Comparison(*pair, self._terms)
            for finding in comparison.findings():
                if finding.is_certain:
                    return Report(Verdict.DIFFER, finding.text)
                doubt = doubt or finding
            report.compared += comparison.counts
            report.sampled += comparison.prover.sampled
        return report if doubt is None else Report(Verdict.CANNOT_TELL, doubt.text)


def check(before: ModuleOp, after: ModuleOp) -> Report:
    """Whether `after` may stand in for `before`."""
    return Checker(before).compare(after)
