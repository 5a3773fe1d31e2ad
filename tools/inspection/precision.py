"""ge-inspect precision: find the node where a model leaves its source."""

import argparse
import json
import math
from collections.abc import Iterator, Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ...dialects.dtypes import DTYPE_BY_SPELLING
from ...dialects.ir.graph import first_graph
from ...dialects.ir.literals import quote
from ...formats import files, npz
from ...formats.source import Source
from ...interpreters.runtime.arrays import Array
from ...transforms.precision.search import TOLERANCES, plan_narrowing
from ..overwriting import refuse_overwriting
from ..reading import add_reading_options, input_paths, read_graph
from .accuracy import kept_nodes
from .accuracy.deviations import Deviation
from .accuracy.paired_runs import PrecisionTrial, compare_with_source
from .tables import counted, shortened, shown, table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("graph", metavar="MODEL", help="a compiled model, or with --dtype its source")
    narrow = [dtype.spelling for dtype in TOLERANCES]
    add("--dtype", choices=narrow, help="find the nodes that cannot have this element type")
    add("--keep-dtype", "--keep_dtype", metavar="FILE", help="with --dtype, list them here for atc")
    add("--input", action="append", default=[], metavar="NAME=x.npy", help="others are random")
    add("--seed", type=int, default=0, metavar="N", help="the seed of random inputs (default: 0)")
    add(
        "--tolerance",
        type=float,
        metavar="X",
        help="the relative error that a node may add, or with --dtype that a result may have "
        "(default: 0.01 in f16, 0.05 in bf16, and else 0.0001)",
    )
    add("--json", action="store_true", help="print JSON, for scripts")
    add_reading_options(parser)


def run(options: argparse.Namespace) -> int:
    if (options.source is None) == (options.dtype is None):
        raise DiagnosticException("give either --source SOURCE, or --dtype f16")
    if options.tolerance is not None and not options.tolerance > 0:
        raise DiagnosticException("--tolerance must be above 0")
    if options.keep_dtype and options.dtype is None:
        raise DiagnosticException("--keep-dtype needs --dtype")
    writes = [options.keep_dtype] if options.keep_dtype else []
    for path in writes:
        read = [options.graph, *input_paths(options.input).values()]
        refuse_overwriting(path, read, "a list of nodes")
    inputs = {name: npz.read_npy(path) for name, path in input_paths(options.input).items()}
    source, options.source = options.source, None  # The comparison needs the fused nodes.
    module = read_graph(options.graph, options, writes=writes, keep=inputs)
    if first_graph(module).is_compiled != bool(source):
        wanted = "--source goes with a compiled model" if source else "--dtype goes with a source"
        raise DiagnosticException(f"{options.graph}: {wanted}, and this is none")
    if not source:
        return _advise(module, inputs, options)
    trial = PrecisionTrial(inputs, options.seed, options.tolerance)
    rows = compare_with_source(module, files.load(source), trial)
    first = next((row for row in rows if row.faults), None)
    if options.json:
        nodes = [{key: _for_json(value) for key, value in row._asdict().items()} for row in rows]
        print(json.dumps({"first_fault": first and first.node, "nodes": nodes}, indent=2))
    else:
        print(*_report(rows), sep="\n")
    return 1 if first else 0


def _advise(module: ModuleOp, inputs: Mapping[str, Array], options: argparse.Namespace) -> int:
    graph, dtype = first_graph(module), DTYPE_BY_SPELLING[options.dtype]
    with files.blaming(Source(options.graph).name):
        plan = plan_narrowing(graph, dtype, inputs, tolerance=options.tolerance, seed=options.seed)
    if options.keep_dtype:
        files.write_bytes(options.keep_dtype, [kept_nodes.keep_dtype_file(plan)])
    first = kept_nodes.first_fault(plan)
    if options.json:
        found = {
            "first_fault": first and first.node_name,
            "keep_f32": [node.node_name for node in plan.kept],
            "error_if_kept": _for_json(plan.error),
            "nodes": kept_nodes.records(plan),
        }
        print(json.dumps(found, indent=2))
    else:
        print(*kept_nodes.report(plan), sep="\n")
    return 1 if first else 0


def _report(rows: Sequence[Deviation]) -> Iterator[str]:
    header = ["node", "op", "source value", "cosine", "error", "added", "inf/NaN", ""]
    if rows:
        yield from table(header, [*map(_cells, rows)])
    for row in rows:
        yield from (f"note: {quote(row.node)}: {note}" for note in row.notes)
    faulty = [row for row in rows if row.faults]
    if not faulty:
        yield f"{counted(len(rows), 'value')}, all within tolerance"
        return
    yield f"first at fault, of {len(faulty)}: {quote(faulty[0].node)}"
    yield from (f"  {fault}" for fault in faulty[0].faults)


def _cells(row: Deviation) -> list[str | int]:
    figures = ((row.cosine, ".6f"), (row.error, ".1e"), (row.added, ".1e"))
    return [
        shortened(row.node),
        shown(row.op),
        shortened(row.source or "-"),
        *("-" if figure is None else format(figure, style) for figure, style in figures),
        row.overflows,
        "FAULT" if row.faults else "",
    ]


def _for_json(value: object) -> object:
    return "inf" if isinstance(value, float) and not math.isfinite(value) else value
