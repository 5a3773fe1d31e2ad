"""Walk through the numbered dumps that GE writes as it compiles."""

import argparse
import gc
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from ....dialects.analysis.lookup import UnknownName
from ....dialects.ir.graph import graphs_in, root_graphs
from ....dialects.ir.literals import quote
from ....dialects.support.suggestions import did_you_mean
from ....formats import FormatError
from ...reading import read_graph
from .changes import Entry, entries_of
from .graph_diff import compare

_DUMP_NAME = re.compile(r".*ge_proto_(\d+)(_.*)?\.txt")


class Stage(NamedTuple):
    file: str
    against: str | None
    """The dump that it was compared with."""
    nodes: int
    entries: list[Entry]


def dumps_in(folder: Path) -> list[Path]:
    try:
        paths = [path for path in folder.iterdir() if path.is_file()]
    except OSError as error:
        raise FormatError(f"{folder}: {error.strerror}") from None
    numbered = [(int(m[1]), path) for path in paths if (m := _DUMP_NAME.fullmatch(path.name))]
    if not numbered:
        raise FormatError(f"{folder}: no file is named like ge_proto_00000001_Stage.txt")
    return [path for _, path in sorted(numbered)]


class _Walk:
    """It keeps the latest stage of each root graph."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._latest: dict[str, tuple[str, ModuleOp]] = {}

    def step(self, path: Path) -> tuple[Stage, ModuleOp]:
        # Commands turn the collector off, and only it frees the cycles of a dropped graph.
        gc.collect()
        module = read_graph(path, self._options)
        root = root_graphs(module)[0].graph_name
        previous = self._latest.pop(root, None) or self._before_rename(module)
        self._latest[root] = path.name, module
        count = sum(len(graph.nodes()) for graph in graphs_in(module))
        if previous is None:
            return Stage(path.name, None, count, []), module
        entries = entries_of(compare(previous[1], module, self._options.bookkeeping))
        return Stage(path.name, previous[0], count, entries), module

    def _before_rename(self, module: ModuleOp) -> tuple[str, ModuleOp] | None:
        """The stage just before, if it has most of this one's nodes under another graph name."""
        last = next(reversed(self._latest.values()), None)
        if last is None:
            return None
        olds, news = ({n.node_name for n in root_graphs(m)[0].nodes()} for m in (last[1], module))
        return last if 2 * len(olds & news) > max(len(olds), len(news)) else None


def stages_in(folder: Path, options: argparse.Namespace) -> Iterator[Stage]:
    walk = _Walk(options)
    return (walk.step(path)[0] for path in dumps_in(folder))


def history_of(name: str, folder: Path, options: argparse.Namespace) -> Iterator[Stage]:
    """The stages at which something happened to a node. It is followed through its renames."""
    walk, aliases, seen = _Walk(options), {name}, dict[str, None]()
    for path in dumps_in(folder):
        stage, module = walk.step(path)
        nodes = [node for graph in graphs_in(module) for node in graph.nodes()]
        seen.update((node.node_name, None) for node in nodes)
        if stage.against is None:
            entries = [Entry.of("present", node) for node in nodes if node.node_name == name]
        else:
            aliases |= {e.name for e in stage.entries if e.name and e.old_name in aliases}
            entries = [entry for entry in stage.entries if entry.name in aliases]
        if entries:
            yield stage._replace(entries=entries)
    if name not in seen:
        hint = did_you_mean(name, list(seen))
        raise UnknownName(f"{folder}: no stage has a node named {quote(name)}{hint}")
