"""Lower graphs to upstream MLIR: func, tensor, linalg, arith, math, scf and cf."""

from dataclasses import dataclass
from urllib.parse import quote

from xdsl.builder import ImplicitBuilder
from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Block, Operation, Region
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.utils.exceptions import PassFailedException

from ...dialects.analysis.order import topological_order
from ...dialects.ir.declared import DataOp
from ...dialects.ir.graph import GraphOp, inputs_of, root_graphs
from ...dialects.ir.literals import as_int
from ...dialects.ir.node import NodeOp
from . import primitives
from .expressions import element_of, lowers, shape_of
from .nodes import NodeLowering, blaming
from .values import Formula, Lowered, Stored, builtin_type

__all__ = ["ConvertGeToLinalg", "Formula", "lowers", "primitives"]


@dataclass(frozen=True)
class ConvertGeToLinalg(ModulePass):
    """ge.graph "g" { Data -> ... -> NetOutput }   =>   func.func @g(...) { ... func.return }

    Every node is pure, so control edges order nothing that a caller could see, and are dropped.
    """

    name = "convert-ge-to-linalg"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        # All functions are built before a graph goes, so that an error leaves the module as it was.
        functions = {graph: _function_of(graph) for graph in root_graphs(op)}
        _check_symbols(functions)
        for graph, function in functions.items():
            Rewriter.replace_op(graph, function)


def _function_of(graph: GraphOp) -> func.FuncOp:
    block, lowering = Block(), NodeLowering(graph)
    for node in _arguments_of(graph):
        with blaming(node):
            facts = lowering.shapes.facts(node.outputs[0])
            shape, dtype = shape_of(facts), element_of(facts.dtype)
            argument = block.insert_arg(builtin_type(shape, dtype), len(block.args))
            lowering.values[node.outputs[0]] = Stored(argument, shape, dtype)
    with ImplicitBuilder(block):
        results: list[Lowered] = []
        for node in topological_order(graph.nodes()):
            with blaming(node):
                lowering.add(node)
        for node in graph.net_outputs():
            with blaming(node):
                results += lowering.operands(node)
        if not graph.has_outputs():
            raise PassFailedException(f"{graph.describe()} names no outputs")
        results = results or [lowering.values[value] for value in graph.returned]
        end = func.ReturnOp(*[result.ssa for result in results])
    # xDSL reads a string that is not ASCII back as bytes, which is no symbol.
    symbol = quote(graph.graph_name, errors="surrogateescape") or "main"
    return func.FuncOp(symbol, (block.arg_types, end.operand_types), Region(block))


def _arguments_of(graph: GraphOp) -> list[NodeOp]:
    nodes: list[NodeOp] = [node for node in inputs_of(graph) if isinstance(node, DataOp)]
    taken: set[int | None] = set()
    for node in nodes:
        if (index := as_int(node.attributes.get("index"))) is not None and index in taken:
            raise PassFailedException(f"{node.describe()}: another input has the index {index}")
        taken.add(index)
    return nodes


def _check_symbols(functions: dict[GraphOp, func.FuncOp]) -> None:
    taken = {
        (block, _symbol_of(op))
        for block in {graph.parent for graph in functions}
        if block is not None
        for op in block.ops
    }
    for graph, function in functions.items():
        key = (graph.parent, symbol := _symbol_of(function))
        if key in taken:
            raise PassFailedException(f"{graph.describe()}: the symbol @{symbol} is taken")
        taken.add(key)  # pyright: ignore[reportArgumentType]


def _symbol_of(op: Operation) -> str | None:
    name = op.get_attr_or_prop("sym_name")
    return name.data if isinstance(name, StringAttr) else None
