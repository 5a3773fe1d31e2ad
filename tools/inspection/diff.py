"""ge-inspect diff: what differs between two graphs, or between the stages of a dump folder."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path

from xdsl.utils.exceptions import DiagnosticException

from ..reading import add_reading_options, read_graph
from .diffing.changes import as_json, entries_of, lines_of, summary
from .diffing.graph_diff import compare
from .diffing.stages import Stage, history_of, stages_in
from .tables import counted, shown


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("before", metavar="A", help="a graph file, or a folder of numbered ge_proto dumps")
    add("after", metavar="B", nargs="?", help="the graph to compare A with")
    add_reading_options(parser)
    add("--bookkeeping", action="store_true", help="compare ids and all of #ge.meta too")
    add("--node", metavar="NAME", help="in a folder, show only what happens to this node")
    add("--json", action="store_true", help="print JSON")
    parser.epilog = "Exit status: 0 if nothing differs, 1 if something does, 2 on an error."


def run(options: argparse.Namespace) -> int:
    if options.after is None:
        return _diff_folder(Path(options.before), options)
    if options.node is not None:
        raise DiagnosticException("--node takes one folder of dumps, not two graphs")
    before, after = (read_graph(path, options) for path in (options.before, options.after))
    entries = entries_of(compare(before, after, options.bookkeeping))
    if options.json:
        print(json.dumps(as_json(entries)))
    elif entries:
        print("\n".join([*lines_of(entries), summary(entries)]))
    return int(bool(entries))


def _diff_folder(folder: Path, options: argparse.Namespace) -> int:
    if folder.is_file():
        raise DiagnosticException(f"{folder}: give a second graph, or one folder of dumps")
    if options.node is None:
        stages = stages_in(folder, options)
    else:
        stages = history_of(options.node, folder, options)
    return int(_print_json(stages) if options.json else _print_text(stages))


def _print_text(stages: Iterable[Stage]) -> bool:
    """Print each stage as it is read, and tell whether any differs."""
    differs, last = False, None
    for file, against, nodes, entries in stages:
        head = summary(entries) if against else f"first stage, {counted(nodes, 'node')}"
        since = "" if against in (None, last) else f" (since {shown(against or '')})"
        print("\n".join([f"{shown(file)}: {head}{since}", *lines_of(entries, "  ")]), flush=True)
        differs, last = differs or bool(against and entries), file
    return differs


def _print_json(stages: Iterable[Stage]) -> bool:
    records = [
        {"file": file, "against": against, "nodes": nodes, **as_json(entries if against else [])}
        for file, against, nodes, entries in stages
    ]
    differs = not all(record["same"] for record in records)
    print(json.dumps({"same": not differs, "stages": records}))
    return differs
