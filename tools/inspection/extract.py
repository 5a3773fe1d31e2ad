"""ge-inspect extract: cut out a valid part of a graph."""

import argparse

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ...dialects.analysis.lookup import NodeIndex, UnknownName
from ...dialects.ir.graph import graphs_in
from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp
from ...dialects.support.suggestions import did_you_mean
from ...formats import files
from ...formats.source import Source
from ...transforms.simplify.strip_metadata import StripMetadata
from ..overwriting import refuse_overwriting
from ..reading import add_reading_options, read_graph
from .subgraph_cut import around, between, cut_out

_DEFAULT_DEPTH = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="GRAPH", help="a graph file, or - for stdin")
    add("--around", action="extend", nargs=1, metavar="NODE", help="keep this node; repeatable")
    add(
        "--depth", type=int, metavar="N", help="and all up to N edges before or behind (default: 1)"
    )
    add("--from", dest="first", metavar="A", help="keep the paths from this node")
    add("--to", dest="last", metavar="B", help="to this one")
    add("--graph", metavar="NAME", help="look for the nodes in this graph or subgraph only")
    add(
        "--keep-sources", action="store_true", help="keep constants and variables that feed the cut"
    )
    add("--strip-metadata", action="store_true", help="drop the compiler's bookkeeping")
    add("-o", "--output-file", default="-", metavar="FILE", help="where to write (default: stdout)")
    add_reading_options(parser)
    add("-t", "--target", metavar="FORMAT", help=f"write as {', '.join(files.WRITABLE_FORMATS)}")


def run(options: argparse.Namespace) -> int:
    names = _node_names(options)
    files.writer_for(options.output_file, options.target)  # Fail before a long read.
    refuse_overwriting(options.output_file, [options.input], "a part of it")
    module = read_graph(options.input, options, writes=[options.output_file])
    with files.blaming(Source(options.input).name):
        nodes = _find(module, names, options.graph)
        depth = _DEFAULT_DEPTH if options.depth is None else options.depth
        chosen = around(nodes, depth) if options.around else between(*nodes)
        result = ModuleOp([cut_out(nodes[0].graph, chosen, options.keep_sources)])
        if options.strip_metadata:
            StripMetadata().apply(Context(), result)
        result.verify()
    files.save(result, options.output_file, options.target)
    return 0


def _node_names(options: argparse.Namespace) -> list[str]:
    ends = [name for name in (options.first, options.last) if name is not None]
    if len(ends) != (0 if options.around else 2):
        raise DiagnosticException("give either --around NODE, or --from A and --to B")
    if options.depth is not None and (ends or options.depth < 0):
        raise DiagnosticException("--depth goes with --around, and is 0 or more")
    return options.around or ends


def _find(module: ModuleOp, names: list[str], graph_name: str | None) -> list[NodeOp]:
    """The named nodes, in the first graph that has them all."""
    graphs = list(graphs_in(module))
    if graph_name is not None:
        known = [graph.graph_name for graph in graphs]
        if graph_name not in known:
            hint = did_you_mean(graph_name, known)
            raise UnknownName(f"no graph is named {quote(graph_name)}{hint}")
        graphs = [graph for graph in graphs if graph.graph_name == graph_name]
    for graph in graphs:
        if {node.node_name for node in graph.nodes()}.issuperset(names):
            return list(map(NodeIndex(graph).node, names))
    places = "; ".join(node.describe() for node in map(NodeIndex(*graphs).node, names))
    raise DiagnosticException(f"the nodes are not in one graph: {places}")
