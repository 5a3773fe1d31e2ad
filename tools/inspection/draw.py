"""ge-inspect draw: draw a graph with Graphviz."""

import argparse
import shutil
import subprocess
from pathlib import Path

from xdsl.utils.exceptions import DiagnosticException

from ...formats import files
from ...formats.source import is_stream
from ..overwriting import refuse_overwriting
from ..reading import add_reading_options, read_graph
from .drawing.dot import to_dot
from .drawing.scene import Scene

_PICTURE_FORMATS = ("dot", "svg", "png", "pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="GRAPH", help="a graph file, or - for stdin")
    add("--against", metavar="OTHER", help="mark what changed since this earlier graph")
    add("--max-nodes", type=int, metavar="N", help="fold to N boxes (default: 40 if over 60)")
    add("-o", "--output-file", default="-", metavar="FILE", help="where to write (default: stdout)")
    add_reading_options(parser)
    add("-t", "--target", choices=_PICTURE_FORMATS, help="by default, as FILE's name says")


def run(options: argparse.Namespace) -> int:
    if options.max_nodes is not None and options.max_nodes < 1:
        raise DiagnosticException("--max-nodes must be 1 or more")
    target = options.target or _format_of(options.output_file)
    if target != "dot" and shutil.which("dot") is None:
        raise DiagnosticException(
            f"drawing {target} needs Graphviz's dot on the PATH; install it, or write a .dot file"
        )
    paths = [path for path in (options.input, options.against) if path is not None]
    refuse_overwriting(options.output_file, paths, "a picture")
    module, *earlier = (read_graph(path, options, writes=[options.output_file]) for path in paths)
    source = to_dot(Scene(module, next(iter(earlier), None)), options.max_nodes).encode()
    files.write_bytes(options.output_file, [source if target == "dot" else _render(source, target)])
    return 0


def _format_of(path: str) -> str:
    if is_stream(path):
        return "dot"
    if (suffix := Path(path).suffix.lower()[1:]) not in _PICTURE_FORMATS:
        choices = ", ".join(f".{name}" for name in _PICTURE_FORMATS)
        raise DiagnosticException(f"{path}: expected a name that ends in one of {choices}")
    return suffix


def _render(source: bytes, target: str) -> bytes:
    with files.blaming("Graphviz's dot"):
        result = subprocess.run(["dot", f"-T{target}"], input=source, capture_output=True)
        if result.returncode:
            cause = result.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise DiagnosticException(cause or f"it ended with status {result.returncode}")
    return result.stdout
