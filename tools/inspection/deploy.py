"""ge-inspect deploy: what atc will do with a model, and what the model costs."""

import argparse
import json
from collections.abc import Iterator, Sequence

from xdsl.utils.exceptions import DiagnosticException

from ...dialects.analysis.dynamic_shapes import spelled
from ...dialects.targets import target_of
from ...formats import files
from ...formats.source import Source, is_stream
from ..reading import add_reading_options, read_graph
from .census import Record
from .deployment.survey import COSTS, survey
from .tables import Cell, counted, shown, table

WIDTH = 100
_MAX_CAUSES, _MAX_COSTS, _MAX_NAME = 3, 4, 48
_FINDINGS = {
    "refused": "Refused or misread by atc",
    "ai_cpu": "On the AI CPU",
    "unknown_kernels": "Not known to have a kernel",
    "unknown_shapes": "Shapes not known beforehand",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a graph file, or - for stdin")
    add_reading_options(parser)
    parser.add_argument("--json", action="store_true", help="print everything, as JSON")


def run(options: argparse.Namespace) -> int:
    is_onnx = files.format_of(options.model, options.frontend) == "onnx"
    if is_onnx and is_stream(options.model):
        raise DiagnosticException("an ONNX model is read twice, so it must be a file")
    module = read_graph(options.model, options)
    with files.blaming(Source(options.model).name):
        if (target := target_of(module)) is None:
            raise DiagnosticException("name its chip with --soc, as in --soc Ascend310P3")
        found = survey(module, target, options.model if is_onnx else None)
    print(json.dumps(found) if options.json else "\n".join(report(found)))
    return 0


def report(found: Record) -> list[str]:
    """A bounded number of lines of bounded width."""
    surveys = [found, found["optimized"]] if found["optimized"] else [found]
    lines = [*_findings(surveys), "", *_totals(surveys), "", *_largest(found)]
    return [line if len(line) <= WIDTH else f"{line[: WIDTH - 3]}..." for line in lines]


def _findings(surveys: Sequence[Record]) -> Iterator[str]:
    soc = surveys[0]["soc"]
    if len(surveys) == 1:
        yield "It is compiled already, so atc and ge-opt have nothing to do."
        return
    yield f"Nodes on {soc}, now and after ge-opt --soc {soc} --ge-optimize"
    rows: list[list[Cell]] = [[*(each["nodes"] for each in surveys), "In all"]]
    for key, title in _FINDINGS.items():
        now, after = ({f["cause"]: f["nodes"] for f in each[key]} for each in surveys)
        rows.append([_node_count(now), _node_count(after), title])
        causes = sorted(now | after, key=lambda cause: cause not in after)  # What stays is first.
        for cause in causes[:_MAX_CAUSES]:
            names = after.get(cause) or now.get(cause)
            example = f", as in {shown(names[0])}" if names else ""
            counts = [len(each[cause]) or 1 if cause in each else 0 for each in (now, after)]
            rows.append([*counts, f"  {shown(cause)}{example}"])
        if len(causes) > _MAX_CAUSES:
            rows[-1 - _MAX_CAUSES][2] = f"{title}: {_MAX_CAUSES} of {len(causes):,} causes"
    yield from table(["now", "after", ""], rows)


def _node_count(by_cause: dict[str, list[str]]) -> int:
    """A cause that lies in no node counts as one."""
    return len({name for cause, names in by_cause.items() for name in names or [cause]})


def _totals(surveys: Sequence[Record]) -> Iterator[str]:
    sizes, uncounted = surveys[0]["sizes"], surveys[0]["uncounted"]
    if sizes is None:
        yield "Costs are incomplete: give the inputs' sizes with --input-shape"
    elif sizes:
        firsts = {shape: name for name, shape in reversed(sizes.items())}
        distinct = {name: shape for name, shape in sizes.items() if firsts[shape] == name}
        alike = f" and {len(sizes) - len(distinct):,} more alike" * (distinct != sizes)
        yield f"Costs at {shown(spelled(distinct))}{alike}"
    else:
        yield "Costs"
    rows = [[*_costs(each), when] for each, when in zip(surveys, ("now", "after"), strict=False)]
    yield from table(["FLOPs", "weights", "peak activations", ""], rows, right=3)
    if any(uncounted.values()):
        nodes, tensors = (
            counted(uncounted["nodes"], "node"),
            counted(uncounted["tensors"], "tensor"),
        )
        yield f"  Unknown, and left out: the FLOPs of {nodes} and the size of {tensors}"


def _largest(found: Record) -> Iterator[str]:
    ops = [
        [*_costs(op), f"{op['nodes']:,} {shown(op['op'])}"] for op in found["by_op"][:_MAX_COSTS]
    ]
    nodes = [
        [*_costs(node), f"{shown(node['op'])} {_ending(shown(node['name']))}"]
        for node in found["by_node"][:_MAX_COSTS]
    ]
    header = ["FLOPs", "weights", "at the peak"]
    rows = [*ops, [*header, "Largest nodes"], *nodes]
    yield from table([*header, "Largest op types"], rows, right=3) if nodes else ()


def _ending(name: str) -> str:
    """Long names differ at their ends."""
    return name if len(name) <= _MAX_NAME else f"...{name[3 - _MAX_NAME :]}"


def _costs(record: Record) -> list[str]:
    return [_scaled(record[cost], "B" * cost.endswith("bytes")) for cost in COSTS]


def _scaled(amount: int | None, unit: str) -> str:
    if amount is None:
        return "unknown"
    power = min((len(str(amount)) - 1) // 3, 5)
    number = f"{amount / 1000**power:.1f}" if power else str(amount)
    return f"{number} {['', *'kMGTP'][power]}{unit}".rstrip()
