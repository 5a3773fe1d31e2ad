"""Trace modules, and compare their traces graph by graph."""

import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from math import inf
from operator import is_
from os import PathLike
from typing import cast

from numpy.typing import ArrayLike
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException, InterpretationError

from ...dialects.dtypes import DTYPE_BY_SPELLING, SHORT_FLOATS, DType
from ...dialects.ir.graph import GraphOp, root_graphs
from ...dialects.ir.literals import quote
from ...dialects.support.suggestions import did_you_mean
from ..runtime.arrays import Array, accepted_as, elements_limited_to
from .accuracy import Accuracy
from .comparing.comparison import Comparison
from .comparing.sampler import Options
from .findings import Finding
from .heads import Stripped
from .quantized import is_lowered
from .report import Report, Verdict
from .sampling.rounding import Tolerance
from .sampling.runs import Runs
from .terms import Terms
from .trace import Trace
from .tracing.operators import Operators
from .tracing.tracer import trace_graph
from .widening import Originals, widened

StrPath = str | PathLike[str]
_Given = Mapping[str, Array]

_MAX_ELEMENTS = 2**27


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
        self._options = Options(Tolerance(rtol or 0, atol or 0) if is_given else None, on_step)
        self._operators = Operators(Terms())
        self._parts = _parts_of(module)
        self._module = module.clone()
        self._last = self._traces(self._module)
        self._first_inputs = [] if isinstance(self._last, str) else self._last[0].inputs
        self._outputs = (
            [] if isinstance(self._last, str) else [y.name for y in self._last[0].outputs]
        )
        self._inputs = {} if isinstance(self._last, str) else _accepted(inputs or {}, self._last)
        self._accuracy: Accuracy | None = None
        """What runs are held to, once the module has been narrowed."""

    @property
    def suits_onnxruntime(self) -> bool:
        """False once the module is in bf16, for which onnxruntime has few kernels."""
        return self._accuracy is None or self._accuracy.dtype is not DType.BF16

    def _traces(self, module: ModuleOp) -> list[Trace] | str:
        for op in module.ops:
            if not isinstance(op, GraphOp):
                return f"only graphs are compared, and a module has a {op.name}"
        try:
            traces = [trace_graph(graph, self._operators) for graph in root_graphs(module)]
        except DiagnosticException as error:
            return str(error)
        return traces or "a module holds no graph"

    @elements_limited_to(_MAX_ELEMENTS)
    def compare_files(self, source: StrPath, written: StrPath | ModuleOp) -> Report:
        """Hold what was written to onnxruntime's results for the ONNX file that was read.

        No reader or writer of ours has a part in those. A module is run with our interpreter.
        This ends the checker's work: its traces are let go, since onnxruntime needs the memory.
        """
        from .files import compare_files

        self._last, self._operators = "the check has ended", Operators(Terms())
        self._module = ModuleOp([])
        gc.collect()
        return compare_files(
            source,
            written,
            self._first_inputs,
            self._outputs,
            self._inputs,
            self._options,
            self._accuracy,
        )

    @elements_limited_to(_MAX_ELEMENTS)
    def compare(self, module: ModuleOp, dtype: str | None = None) -> Report:
        """Compare a module with the one that this checker saw last. `dtype` is as for `check`."""
        if dtype is not None and DTYPE_BY_SPELLING.get(dtype) not in SHORT_FLOATS:
            raise DiagnosticException(f"dtype must be f16 or bf16, not {quote(dtype)}")
        before, seen, self._parts = self._last, self._parts, _parts_of(module)
        is_untouched = len(seen) == len(self._parts) and all(map(is_, seen, self._parts))
        if is_untouched and not isinstance(before, str):
            return Report(Verdict.AGREE, "nothing has changed")
        source, self._module = self._module, module.clone()
        after = self._last = self._traces(self._module)
        if isinstance(before, str) or isinstance(after, str):
            return Report(Verdict.CANNOT_TELL, before if isinstance(before, str) else str(after))
        if len(before) != len(after):
            return Report(Verdict.DIFFER, f"there were {len(before)} graphs, and are {len(after)}")
        given = _accepted(self._inputs, before) if self._accuracy else self._inputs
        if dtype is not None and len(before) > 1:
            return Report(Verdict.CANNOT_TELL, "rounding is measured on one graph at a time")
        if dtype is not None:
            return self._compare_narrowed(before[0], after[0], given, DTYPE_BY_SPELLING[dtype])
        if len(before) == 1 and is_lowered(source, module):
            from .files import compare_lowered

            return compare_lowered(source, module, before[0].inputs, given, self._options)
        return self._compare_traces(before, after, given, self._options)

    def _compare_narrowed(
        self, full: Trace, narrowed: Trace, given: _Given, dtype: DType
    ) -> Report:
        """First the formula, with both sides in f32. Then the rounding, in whole runs."""
        from .files import compare_narrowed

        source, module = (cast(ModuleOp, each.graph.parent_op()) for each in (full, narrowed))
        wide_source = widened(source, Originals(ModuleOp([]), dtype))
        originals = Originals(wide_source, dtype)
        before, after = self._traces(wide_source), self._traces(widened(module, originals))
        if isinstance(before, str) or isinstance(after, str):
            return Report(Verdict.CANNOT_TELL, before if isinstance(before, str) else str(after))
        rounded = {self._operators.terms.constant(each, "") for each in originals.guesses}
        for term in after[0].terms:
            is_rounded = term in rounded or any(arg in after[0].rounded for arg in term.args)
            if is_rounded and term.is_constant and term.type and term.type.dtype is DType.FLOAT:
                after[0].rounded[term] = dtype
        options = self._options._replace(tolerance=None)  # It bounds the rounding only.
        report = self._compare_traces(before, after, _accepted(given, before), options)
        if report.verdict:
            return report
        self._accuracy = accuracy = Accuracy(full.graph, dtype, self._options.tolerance)
        doubt = compare_narrowed(source, module, full.inputs, given, options, accuracy)
        report.rounding = f"on {'the given' if given else 'random'} inputs, {accuracy}"
        if _element_types(full) != _element_types(narrowed):
            report.rounding += "; inputs or outputs have changed their type"
        return doubt or report

    def _compare_traces(
        self, before: list[Trace], after: list[Trace], given: _Given, options: Options
    ) -> Report:
        pairs = [*zip(before, after, strict=True)]
        report = Report(Verdict.AGREE, given=[*given])
        report.stripped = sum(
            isinstance(term.head, Stripped) for each in before for term in each.terms
        )
        findings = (each for pair in pairs for each in self._findings(pair, given, options, report))
        gains = (new.origins.wrong_gain(old.origins) for old, new in pairs)
        doubt: Finding | None = None
        for finding in filter(None, chain(findings, gains)):
            if finding.is_certain:
                return Report(Verdict.DIFFER, finding.text, counterexample=finding.inputs)
            doubt = doubt or finding
        return report if doubt is None else Report(Verdict.CANNOT_TELL, doubt.text)

    def _findings(
        self, pair: tuple[Trace, Trace], given: _Given, options: Options, report: Report
    ) -> Iterator[Finding]:
        """What was compared goes into the report."""
        runs = Runs(pair, given, options.on_step)
        comparison = Comparison(*pair, self._operators, runs, options)
        yield from comparison.findings()
        report.compared += comparison.counts
        report.sampled += comparison.equal.sampled


def _element_types(trace: Trace) -> dict[str, DType]:
    return {each.name: each.type.dtype for each in (*trace.inputs, *trace.outputs)}


def _parts_of(module: ModuleOp) -> list[object]:
    """Attributes are immutable, so a module is unchanged while it has the same objects."""
    parts: list[object] = []
    for op in module.walk():
        entries = op.attributes, op.attributes.values(), op.properties.values()
        parts += chain([op], op.operands, op.result_types, *entries, [None])
    return parts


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
    dtype: str | None = None,
) -> Report:
    """Whether `after` may stand in for `before`.

    With `rtol` or `atol`, results must lie within `atol + rtol * abs(before)`. `inputs` gives
    values to inputs by name, which are then not sampled. With `dtype`, "f16" or "bf16", `after`
    was narrowed to that type, and is judged by its rounding.
    """
    return Checker(before, rtol=rtol, atol=atol, inputs=inputs).compare(after, dtype)
