"""ge-opt: read a graph, run passes, and write it."""

import argparse
import logging
import sys
from collections.abc import Iterator, Sequence
from typing import NoReturn

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ..dialects.analysis.lint import lint
from ..dialects.definitions.registry import installed_universe
from ..dialects.ir.attributes import Buffer
from ..dialects.ir.file_constants import record_model_file
from ..formats import files
from ..formats.errors import FormatError, TextError
from ..formats.mlir.text import GeContext, parse_with_lines, print_mlir
from ..formats.source import STANDARD_STREAM, Source
from ..transforms import PASSES
from .check_options import add_check_options
from .command import argument_parser, run_command
from .lint_reports import MAX_SHOWN, refuse, warn_of
from .overwriting import overwrites, refuse_overwriting
from .pass_runner import REMARKS, PassRunner
from .pipeline import pass_flags_as_pipelines
from .reading import (
    add_reading_options,
    apply_reading_options,
    input_paths,
    read_graph,
)
from .summary import computing_nodes, summary
from .user_files import LOADED_PASSES, load_files_named_in, loaded_pass_summaries

_SPLIT_MARKER = "// -----"

_SWITCHES = {
    "--check": "after each pass, check that the graph still computes the same",
    "--strict": "refuse an input with mistakes, and a GE file that atc could not compile",
    "--remarks": "say on stderr what each pass changed or declined",
    "--split-input-file": f"treat each part between '{_SPLIT_MARKER}' lines as a file",
    "--verify-diagnostics": "print errors of verifiers and passes, and go on",
    "--parsing-diagnostics": "print syntax errors, and go on",
    "--print-op-generic": "print MLIR in the generic form",
    "--print-between-passes": "print the IR after each pass but the last",
    "--time-passes": "print how long each pass took",
    "--allow-unregistered-dialect": "accept ops of unknown dialects",
    "--disable-verify": "do not verify MLIR input or the results of passes",
    "--list-passes": "list all passes, xDSL's too",
}
_WITH_VALUES = ("--output-file", "--target", "--opset", "--passes", "--dtype", "--io-dtype")
_OWN_FLAGS = (*_SWITCHES, "--help", "--version", *_WITH_VALUES)
_SHORT_FLOATS = ("f16", "bf16")


def _parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    load_files_named_in(arguments)
    summaries = {name: info.summary for name, info in PASSES.items()} | loaded_pass_summaries()
    width = max(map(len, summaries)) + 2
    listing = "\n".join(f"  --{name:{width}}{text}" for name, text in summaries.items())
    parser = argument_parser(
        "ge-opt",
        "Run passes on a GraphEngine graph, in the order of their flags.",
        f"passes:\n{listing}\n\n"
        "Each of xDSL's passes is a flag too, such as --cse, --dce and --canonicalize.\n"
        "Options follow the flag: --transpose-transdata=kernels=NHWC-NC1HWC0",
    )
    parser.usage = "ge-opt [options] [--PASS ...] [input] [-o output]"
    add = parser.add_argument
    add("input", nargs="?", default="-", help="a graph file (default: stdin)")
    add("-o", "--output-file", default="-", metavar="FILE", help="where to write (default: stdout)")
    add("-t", "--target", metavar="FORMAT", help=f"write as {', '.join(files.WRITABLE_FORMATS)}")
    add("--opset", type=int, metavar="N", help="of ONNX output (default: the source's, else 17)")
    add("-p", "--passes", action="append", default=[], metavar="PIPELINE", help="a,b{option=1}")
    add("--dtype", choices=_SHORT_FLOATS, help="compute in this type where that keeps the results")
    add("--io-dtype", choices=_SHORT_FLOATS, help="with --dtype, convert inputs and outputs too")
    for switch, text in _SWITCHES.items():
        add(switch, action="store_true", help=text)
    flags = (*_OWN_FLAGS, *add_reading_options(parser), *add_check_options(parser))
    parser.set_defaults(flags=flags)
    return parser.parse_args(pass_flags_as_pipelines(arguments, flags))


class _Run:
    """One call of the command. A bad combination of options is refused before any reading."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.name = Source(options.input).name
        self.last_words: list[str] = []
        """Warnings and the summary. They are about the output, so they wait until it is written."""
        self.context = GeContext(options.allow_unregistered_dialect)
        self.passes = PassRunner(options, self.context)
        self.input_format = files.format_of(options.input, options.frontend)
        self.output_format = files.format_of(options.output_file, options.target)
        self.write = files.writer_for(options.output_file, self.output_format, options.opset)
        if options.split_input_file and {self.input_format, self.output_format} != {"mlir"}:
            raise DiagnosticException("--split-input-file reads and writes MLIR only")
        if options.strict and options.disable_verify:
            raise DiagnosticException("--strict cannot go with --disable-verify")
        if (options.rtol, options.atol) != (None, None) and not options.check:
            raise DiagnosticException("--rtol and --atol need --check")
        if options.fed and not (options.check or self.passes.converts_floats):
            raise DiagnosticException("--input needs --check or --dtype")
        if options.io_dtype not in (None, options.dtype):
            raise DiagnosticException(
                f"--io-dtype {options.io_dtype} needs --dtype {options.io_dtype}"
            )
        refuse_overwriting(options.output_file, input_paths(options.fed).values(), "a graph")
        self.is_in_place = overwrites(options.output_file, [options.input])
        if self.output_format != self.input_format:
            self._refuse_in_place("another kind of file")
        if options.outputs:
            self._refuse_in_place("a part of it")

    def _refuse_in_place(self, content: str) -> None:
        refuse_overwriting(self.options.output_file, [self.options.input], content)

    def output(self) -> Iterator[Buffer]:
        """The output file's content. Diagnostics that were asked for go to stdout meanwhile."""
        for index, (text, first_line) in enumerate(self._parts()):
            if index:
                yield f"{_SPLIT_MARKER}\n".encode()
            try:
                yield from self._process(text, first_line)
            except FormatError as error:
                options, is_syntax = self.options, isinstance(error, TextError)
                goes_on = options.parsing_diagnostics if is_syntax else options.verify_diagnostics
                if not goes_on or self.is_in_place:  # The part that failed would be lost.
                    raise
                print(error, flush=True)

    def _parts(self) -> Iterator[tuple[str | None, int]]:
        if self.input_format != "mlir":
            yield None, 1
            return
        with files.blaming(self.name):
            text = Source(self.options.input).read_text()
        line = 1
        for part in text.split(_SPLIT_MARKER) if self.options.split_input_file else [text]:
            yield part, line
            line += part.count("\n")

    def _process(self, text: str | None, first_line: int) -> Sequence[Buffer]:
        writes = [self.options.output_file]
        if text is None:
            module = read_graph(
                self.options.input, self.options, writes=writes, for_format=self.output_format
            )
            if self.options.strict:
                refuse(lint(module), self.name)
        else:
            with files.blaming(self.name, first_line):
                module, line_of = parse_with_lines(text, self.context, first_line)
                if not self.options.disable_verify:
                    module.verify()
                record_model_file(module, self.options.input)
                apply_reading_options(
                    module, self.options, writes=writes, for_format=self.output_format
                )
            if not self.options.disable_verify:
                report = refuse if self.options.strict else warn_of
                report(lint(module), self.name, line_of)
        nodes_before = computing_nodes(module) if sys.stderr.isatty() else None
        with files.blaming(self.name):
            self.passes.run(module)
            is_onnx = self.input_format == "onnx"
            draft = self.passes.check_written(module, self.output_format) if is_onnx else ()
            if self.output_format in ("air", "txt"):
                self._report_illegalities(module)
            if self.output_format == "mlir":
                chunks = [print_mlir(module, self.options.print_op_generic).encode()]
            else:
                chunks = draft or self.write(module)
        files.copy_weight_files(module, self.options.output_file, self.output_format)
        self.last_words += self.passes.measurements()
        if nodes_before is not None:
            output = self.options.output_file, self.output_format
            self.last_words += summary(module, nodes_before, self.passes.verdict(), *output)
        return chunks

    def _report_illegalities(self, module: ModuleOp) -> None:
        from ..formats.ge.legality import illegalities_in

        if self.options.disable_verify or not (illegal := illegalities_in(module)):
            return
        report = "\n  ".join(["atc cannot compile the result as it is:", *illegal[:MAX_SHOWN]])
        if len(illegal) > MAX_SHOWN:
            report += f"\n  and {len(illegal) - MAX_SHOWN:,} more"
        if self.options.strict:
            raise FormatError(report)
        self.last_words.append(f"warning: {self.name}: {report}")


def _main(arguments: Sequence[str]) -> int:
    options = _parse_arguments(arguments)
    if options.list_passes:
        print(*sorted(installed_universe().all_passes | LOADED_PASSES), sep="\n")
        return 0
    if options.remarks:
        logging.basicConfig(format="remark: %(message)s")
        REMARKS.setLevel(logging.INFO)
    run = _Run(options)
    output = run.output()
    if options.output_file == STANDARD_STREAM:
        files.write_bytes(options.output_file, output)
    elif chunks := list(output):
        files.write_bytes(options.output_file, chunks)
    for line in run.last_words:
        print(line, file=sys.stderr)
    return 0


def main() -> NoReturn:
    run_command("ge-opt", _main)
