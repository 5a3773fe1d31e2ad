"""How ge-opt runs its passes: each is watched, verified, checked and timed as the options ask."""

import argparse
import logging
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.exceptions import DiagnosticException

from ..dialects.ir.attributes import Buffer, DenseAttr
from ..dialects.ir.graph import graphs_in, root_graphs
from ..formats.files import copy_weight_files, format_of, load, write_bytes, writer_for
from ..formats.mlir.text import GeContext, print_mlir
from ..formats.source import Source, is_stream
from ..transforms import get_pass, is_built_in, prepare_pipeline
from ..transforms.rewriting.edit_log import logging_edits, verify_edits
from .check_options import checker_for, given_inputs
from .overwriting import overwrites, refuse_overwriting
from .pipeline import build_passes
from .progress import Progress
from .reading import edits_graph

if TYPE_CHECKING:
    from ..interpreters.check import Checker, Report

REMARKS = logging.getLogger("xdsl_ge.remarks")


class PassCrash(Exception):
    """A fault in a pass. No handler takes it for bad input, as one would its OSError."""


class PassRunner:
    def __init__(self, options: argparse.Namespace, context: GeContext) -> None:
        self._options, self._context = options, context
        self._passes = build_passes(options.passes, options.flags)
        if options.dtype is not None:
            types = {"dtype": options.dtype, "io_dtype": options.io_dtype or "f32"}
            self._passes.append(get_pass("convert-floats")(**types))
        self._conversions: list[Any] = [p for p in self._passes if p.name == "convert-floats"]
        self._is_quantized = False
        self._checker: Checker | None = None
        self._reports: list[Report] = []
        self._progress = Progress("ge-opt", "comparisons")
        self._is_in_place = overwrites(options.output_file, [options.input])

    def run(self, module: ModuleOp) -> None:
        options = self._options
        format = format_of(options.output_file, options.target)
        passes = prepare_pipeline(module, self._passes, format, for_chip=options.soc is not None)
        self._is_quantized = any(each.name == "lower-quantization" for each in passes)
        for each in self._conversions:
            each.measuring_on(given_inputs(options)).summaries.clear()
        checker = checker_for(module, options, self._progress) if options.check else None
        self._checker, self._reports = checker, []
        if checker is None and passes and all(map(is_built_in, passes)):
            with logging_edits(module, is_verified=not edits_graph(options)):
                self._run(passes, module)
        else:
            self._run(passes, module)

    def _run(self, passes: Sequence[ModulePass], module: ModuleOp) -> None:
        options, checker = self._options, self._checker
        for position, each in enumerate(passes, 1):
            is_last = position == len(passes)
            before = _holdings(module) if self._is_in_place else None
            seconds = self._apply(each, module, is_last)
            if before is not None:
                self._refuse_losses(before, _holdings(module))
            if checker is not None:
                dtype = vars(each)["dtype"] if each.name == "convert-floats" else None
                self._check(each.name, partial(checker.compare, module, dtype))
            if options.time_passes:
                print(f"Pass {each.name} took {seconds:.6f} seconds", file=sys.stderr)
            if options.print_between_passes and not is_last:
                text = print_mlir(module, options.print_op_generic)
                # The result goes to stdout as bytes, and would overtake text that is buffered.
                print(f"IR after {each.name}:\n{text}", flush=True)

    def _apply(self, each: ModulePass, module: ModuleOp, is_last: bool) -> float:
        """Returns how many seconds the pass took."""
        options, is_ours = self._options, is_built_in(each)
        if not is_ours:
            self._context.register_all_dialects()
        start = time.perf_counter()
        try:
            self._apply_audited(each, module, is_ours)
            seconds = time.perf_counter() - start
            # Our passes edit through one editor that keeps graphs well formed: once is enough.
            if (is_last or options.check or not is_ours) and not options.disable_verify:
                verify_edits(module)
        except DiagnosticException as error:
            raise DiagnosticException(f"{each.name}: {error}") from None
        except MemoryError:
            raise
        except Exception as error:
            raise PassCrash(f"{each.name} crashed on {Source(options.input).name}") from error
        return seconds

    def _apply_audited(self, each: ModulePass, module: ModuleOp, is_ours: bool) -> None:
        from ..transforms.rewriting.graph_pass import auditing

        if is_ours:
            with auditing() if self._options.check else nullcontext():
                each.apply(self._context, module)
        else:  # It may be no `GraphPass`, which would see to this itself.
            from ..transforms.rewriting.audit import Audit

            audit = Audit(module)
            each.apply(self._context, module)
            audit.finish()

    def check_written(self, module: ModuleOp, format: str) -> Sequence[Buffer]:
        """With --check, hold a draft of the output file to the ONNX source.

        Returns the draft's content if that can serve as the output's, and else nothing.
        """
        options, checker = self._options, self._checker
        if checker is None or is_stream(options.input) or not root_graphs(module):
            return ()
        from ..interpreters.check.quantized import has_ascend_ops

        with TemporaryDirectory() as folder:
            draft = Path(folder, "model")
            chunks: Sequence[Buffer] = ()
            if format != "mlir":  # It holds the module as it is.
                # Unlike `save`, this keeps the draft's name out of the writer's errors.
                write_bytes(draft, chunks := writer_for(draft, format, options.opset)(module))
                copy_weight_files(module, draft, format)
            # onnxruntime has none of AMCT's ops, and no Conv or MatMul of i8.
            is_standard = format == "onnx" and not (self._is_quantized or has_ascend_ops(module))
            is_standard &= checker.suits_onnxruntime
            written = draft if is_standard else module if format == "mlir" else load(draft, format)
            self._check("writing", partial(checker.compare_files, options.input, written))
            return chunks if [*Path(folder).iterdir()] == [draft] else ()  # It may name others.

    def _check(self, stage: str, compare: "Callable[[], Report]") -> None:
        with self._progress as progress:
            progress.stage = f"checking {stage}"
            report = compare()
        if report.verdict:
            raise DiagnosticException(f"--check failed after {stage}: {report}")
        self._reports.append(report)
        for line in str(report).splitlines()[-1 if report.files else 0 :]:
            REMARKS.info("%s: %s", stage, line)

    @property
    def converts_floats(self) -> bool:
        return bool(self._conversions)

    def measurements(self) -> list[str]:
        """What `convert-floats` found in the last run."""
        return [line for each in self._conversions for line in each.summaries]

    def verdict(self) -> str:
        """Of all checks of the last run. Any other verdict than agreement has ended the run."""
        if not (reports := self._reports):
            return "nothing to compare" if self._options.check else "not run; --check runs it"
        grounds = "structure and sampling" if any(r.sampled for r in reports) else "structure"
        parts = [f"the graphs agree, by {grounds}"] if any(not r.files for r in reports) else []
        parts += [r.rounding for r in reports if r.rounding]
        parts += [f"against onnxruntime: {r.files}" for r in reports if r.files]
        parts += ["stripped weights were not compared"] * any(r.stripped for r in reports)
        return "; ".join(parts)

    def _refuse_losses(self, before: "_Holdings", after: "_Holdings") -> None:
        output, inputs = self._options.output_file, [self._options.input]
        if before.has_graphs and not after.has_graphs:
            refuse_overwriting(output, inputs, "another kind of file")
        if after.stripped_tensors > before.stripped_tensors:
            refuse_overwriting(output, inputs, "a copy that lacks weights")


class _Holdings(NamedTuple):
    """What a pass may not lose if the result replaces its input."""

    has_graphs: bool
    stripped_tensors: int


def _holdings(module: ModuleOp) -> _Holdings:
    graphs = list(graphs_in(module))
    attrs = (attr for g in graphs for node in g.nodes() for attr in node.attributes.values())
    return _Holdings(bool(graphs), sum(type(a) is DenseAttr and a.is_stripped for a in attrs))
