"""Print a Markdown table of what ge-optimize saves: savings.py GRAPH..."""

import sys
from pathlib import Path

from report import row
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.dialects.analysis.conversions import converted_bytes, is_conversion
from xdsl_ge.dialects.ir.graph import graphs_in
from xdsl_ge.formats import load
from xdsl_ge.transforms.optimize import Optimize


def _counts(module: ModuleOp) -> tuple[int, int, int]:
    nodes = [node for graph in graphs_in(module) for node in graph.nodes()]
    conversions = list(filter(is_conversion, nodes))
    return len(nodes), len(conversions), sum(map(converted_bytes, conversions))


def _savings(path: Path) -> list[str]:
    module = load(path)
    before = _counts(module)
    Optimize().apply(Context(), module)
    return [f"{old:,} → {new:,}" for old, new in zip(before, _counts(module), strict=True)]


def main(paths: list[str]) -> int:
    print(row(["Graph", "Nodes", "Conversions", "Converted bytes"]))
    print(row(["---", "---:", "---:", "---:"]))
    status = 0
    for path in map(Path, paths):
        try:
            print(row([f"`{path.name}`", *_savings(path)]), flush=True)
        except DiagnosticException as error:
            print(f"error: {path.name}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
