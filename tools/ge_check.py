"""ge-check: say whether two graphs compute the same."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

from xdsl.dialects.builtin import ModuleOp

from ..dialects.dtypes import SHORT_FLOATS, DType
from ..dialects.ir.graph import all_nodes_in, inputs_of, root_graphs
from ..formats.files import format_of
from ..formats.source import is_stream
from ..transforms.pipeline import convert_onnx_loops
from .check_options import add_check_options, checker_for
from .command import argument_parser, run_command
from .progress import Progress
from .reading import add_reading_options, read_graph

_CANNOT_TELL = 2


def _main(arguments: Sequence[str]) -> int:
    parser = argument_parser(
        "ge-check",
        "Check that AFTER gives the outputs and variables that BEFORE gives, and keeps the order\n"
        "of its writes.",
        "exit status: 0 if the graphs agree, 1 if they differ, 2 if it cannot tell or on bad input",
    )
    parser.add_argument("before", nargs="?", metavar="BEFORE", help="the original graph")
    parser.add_argument("after", nargs="?", metavar="AFTER", help="the rewritten graph")
    parser.add_argument("--rules", metavar="FILE.py", help="test this file's rules, with no graph")
    parser.add_argument(
        "--dtype",
        choices=("f32", "f16", "bf16"),
        help="judge by the rounding of this type (default: that which AFTER's weights have got)",
    )
    add_reading_options(parser)
    add_check_options(parser)
    options = parser.parse_args(arguments)
    if (options.after is None) if options.rules is None else (options.before is not None):
        parser.error("give either BEFORE and AFTER, or --rules")
    if options.rules is not None:
        from .rule_check import check_rules_in

        return check_rules_in(options.rules)

    paths = options.before, options.after
    format = format_of(options.after, options.frontend)
    before, after = (read_graph(path, options, for_format=format) for path in paths)
    if any(node.op_type == "While" for node in all_nodes_in(after)):
        for module in (before, after):
            convert_onnx_loops(module)
    tied = _tie_dims_as_in(after, before)
    dtype = _narrowed_to(before, after, options.dtype)
    with Progress("ge-check", "comparisons") as progress:
        checker = checker_for(before, options, progress)
        report = checker.compare(after, dtype)
        is_onnx = [format_of(path, options.frontend) == "onnx" for path in paths]
        if is_onnx[0] and not report.verdict and not any(map(is_stream, paths)):
            written = paths[1] if is_onnx[1] and checker.suits_onnxruntime else after
            in_runtime = checker.compare_files(paths[0], written)
            report = in_runtime if in_runtime.verdict else replace(report, files=in_runtime.files)
    print(report)
    if tied:
        print("inputs: dims that BEFORE's file names alike are taken to be equal, as with --soc")
    if report.verdict and not (dtype or options.dtype):
        for name in sorted(each.spelling for each in _short_types(after) - _short_types(before)):
            print(f"only AFTER has values in {name}; --dtype {name} judges it by that rounding")
    return report.verdict


def _tie_dims_as_in(after: ModuleOp, before: ModuleOp) -> bool:
    """A file that was made for a chip does not name it, but has fewer free dims."""
    from ..transforms.declared_dims import trust_declared_shapes

    def count(module: ModuleOp) -> int:
        nodes = (node for graph in root_graphs(module) for node in inputs_of(graph))
        return len(
            {name for node in nodes for y in node.outputs for name in y.type.dim_names if name}
        )

    if 0 < count(after) < (free := count(before)):
        trust_declared_shapes(before)
        return count(before) < free
    return False


def _short_types(module: ModuleOp) -> frozenset[DType]:
    return SHORT_FLOATS & {y.type.dtype for node in all_nodes_in(module) for y in node.outputs}


def _narrowed_to(before: ModuleOp, after: ModuleOp, asked: str | None) -> str | None:
    from ..interpreters.check.widening import evident_dtype

    if asked is not None:
        return None if asked == "f32" else asked
    return (dtype := evident_dtype(before, after)) and dtype.spelling


def main() -> NoReturn:
    # Status 1 is a verdict, so an unreadable file must not give it.
    run_command("ge-check", _main, error_status=_CANNOT_TELL)
