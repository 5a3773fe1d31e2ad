"""`ge.graph`, which holds nodes, and `ge.return`, which names its outputs."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, cast

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import (
    CallableOpInterface,
    HasParent,
    IsolatedFromAbove,
    IsTerminator,
    NoTerminator,
    SymbolOpInterface,
)
from xdsl.utils.exceptions import DiagnosticException, VerifyException

from ..analysis.order import expect_no_cycle
from ..definitions.traits import INPUTS
from ..support.collector import garbage_collector_paused
from ..syntax import graph_syntax, node_syntax
from ..syntax.text import TextCache
from . import wiring
from .literals import (
    as_int,
    new_string,
    parse_optional_entries,
    parse_optional_text,
    quote,
    with_text_restored,
)
from .node import NodeOp, Tensor, names_of
from .ports import MetaAttr, parse_meta
from .types import TensorType

if TYPE_CHECKING:
    from xdsl.parser import Parser
    from xdsl.printer import Printer

ALREADY_ADDED = "_graph_has_been_added"
"""GE refuses to compile a graph that has this attribute."""

MAX_NESTING = 48
"""How deep subgraphs may nest."""


class GraphSymbol(SymbolOpInterface):
    """A graph's name is its symbol. As in GE's files, two graphs may have the same."""

    def get_sym_attr_name(self, op: Operation) -> StringAttr:
        return cast(GraphOp, op).name_attr


class GraphCallable(CallableOpInterface):
    """A graph has no block arguments: it takes a value for each of its input nodes."""

    @classmethod
    def get_callable_region(cls, op: Operation) -> Region:
        return op.regions[0]

    @classmethod
    def get_argument_types(cls, op: Operation) -> tuple[Attribute, ...]:
        return tuple(node.outputs[0].type for node in inputs_of(cast(GraphOp, op)))

    @classmethod
    def get_result_types(cls, op: Operation) -> tuple[Attribute, ...]:
        graph = cast(GraphOp, op)
        taken = [end.input_type(i) for end in graph.net_outputs() for i in range(len(end.inputs))]
        return tuple(taken or [value.type for value in graph.returned])


@irdl_op_definition
class GraphOp(IRDLOperation):
    """A graph: `ge.graph "name" [attributes {...}] [meta #meta] [model #meta] { nodes }`.

    Its nodes stand in any order. `model` is the bookkeeping of a root graph's file.
    """

    name = "ge.graph"

    name_attr = prop_def(StringAttr, prop_name="graph_name")
    meta = opt_prop_def(MetaAttr, prop_name="graph_meta")
    model = opt_prop_def(MetaAttr, prop_name="model_meta")
    body = region_def("single_block")

    traits = traits_def(IsolatedFromAbove(), NoTerminator(), GraphSymbol(), GraphCallable())

    def __init__(
        self,
        name: str,
        ops: Iterable[Operation] = (),
        attributes: Mapping[str, Attribute] | None = None,
        meta: MetaAttr | None = None,
    ) -> None:
        block = Block()
        wiring.append_all(block, ops)
        super().__init__(
            properties={"graph_name": new_string(name), "graph_meta": meta},
            attributes=attributes,
            regions=[Region(block)],
        )

    @classmethod
    def create(cls, **parts: Any) -> Self:  # pyright: ignore[reportIncompatibleMethodOverride]
        graph = super().create(**parts)
        for entries in (graph.properties, graph.attributes):
            entries.update({key: with_text_restored(attr) for key, attr in entries.items()})
        return graph

    @property
    def graph_name(self) -> str:
        return self.name_attr.data

    @property
    def block(self) -> Block:
        return self.regions[0].block

    def nodes(self) -> list[NodeOp]:
        """A snapshot of the nodes, in the order of the text."""
        ops = wiring.ops_of(self.block)
        if ops and isinstance(ops[-1], ReturnOp):
            ops.pop()
        return cast(list[NodeOp], ops)

    @property
    def owner(self) -> NodeOp | None:
        parent = self.parent_op()
        # isinstance is slow for abstract classes.
        return cast(NodeOp, parent) if NodeOp in type(parent).__mro__ else None

    @property
    def returned(self) -> Sequence[Tensor]:
        """The operands of `ge.return`."""
        last = self.block.last_op
        return cast(Sequence[Tensor], tuple(last.operands) if isinstance(last, ReturnOp) else ())

    @property
    def is_compiled(self) -> bool:
        """Whether GE is done with the graph, and so will never infer its shapes again."""
        root = self
        while (parent := root.owner) is not None:
            root = parent.graph
        meta: Any = root.properties.get("graph_meta")
        model: Any = root.properties.get("model_meta")
        if ALREADY_ADDED in root.attributes or (meta and ALREADY_ADDED in meta.data.attrs):
            return True
        return model is not None and model.shows_memory_plan

    def net_outputs(self) -> list[NodeOp]:
        return [node for node in self.nodes() if node.op_type == "NetOutput"]

    def outputs(self) -> list[Tensor]:
        """The graph's results: the inputs of its NetOutput, or else what it returns."""
        return [value for node in self.net_outputs() for value in node.inputs] or [*self.returned]

    def has_outputs(self) -> bool:
        """Whether the graph names its outputs. Only an answer of no takes a walk each time."""
        block, known = self.block, getattr(self, "_net_output", None)
        last = block.last_op
        if isinstance(last, ReturnOp) and last.operands:
            return True
        for op in (last, known):
            if isinstance(op, NodeOp) and op.parent is block and op.op_type == "NetOutput":
                return True
        self._net_output = next(iter(self.net_outputs()), None)
        return self._net_output is not None

    def lets_dead_nodes_go(self) -> bool:
        """`has_outputs` for xDSL's passes, which ask once for each node.

        A no, which only keeps nodes, stands until the graph is verified or has another last op.
        """
        last = self.block.last_op
        if last is getattr(self, "_open_end", None):
            return False
        self._open_end = None if self.has_outputs() else last
        return self._open_end is None

    def describe(self) -> str:
        return f"graph {quote(self.graph_name)}"

    def verify(self, verify_nested_ops: bool = True) -> None:
        self.verify_nodes(None, verify_nested_ops)

    @garbage_collector_paused()
    def verify_nodes(self, only: Container[NodeOp] | None, verify_nested_ops: bool) -> None:
        """Verify the graph with these of its nodes, or all. Names and cycles concern them all."""
        self._verify_declaration()
        if type(self) is not GraphOp:  # Ours needs no second walk: its nodes check their operands.
            self.verify_()
        self._open_end = None
        ops = wiring.ops_of(self.block)
        if ops and isinstance(ops[-1], ReturnOp):
            ops.pop().verify()
        nodes = cast(list[NodeOp], ops)
        strangers = {kind for kind in {type(op) for op in ops} if not issubclass(kind, NodeOp)}
        for node in nodes if only is None or strangers else filter(only.__contains__, nodes):
            if type(node) in strangers:
                expected = "last" if isinstance(node, ReturnOp) else "outside the graph"
                raise VerifyException(f"{self.describe()}: {node.name} must stand {expected}")
            node.verify_in_graph(verify_nested_ops)
        self.verify_names(names_of(nodes))
        expect_no_cycle(nodes)

    def _verify_declaration(self) -> None:
        definition = self.get_irdl_definition()
        for key in definition.properties.keys() | self.properties.keys():
            if key not in definition.properties:
                raise VerifyException(f"ge.graph has no property '{key}'")
            if key in self.properties or key == "graph_name":
                expected = StringAttr if key == "graph_name" else MetaAttr
                if not isinstance(self.properties.get(key), expected):
                    raise VerifyException(f"property '{key}' of ge.graph must be a {expected.name}")
        regions = self.regions
        if self.operands or self.results or [len(region.blocks) for region in regions] != [1]:
            raise VerifyException(f"{self.describe()}: expected one block, no operands, no results")
        depth, parent = 0, self.parent_op()
        while parent is not None:
            depth, parent = depth + isinstance(parent, GraphOp), parent.parent_op()
        if depth > MAX_NESTING:
            raise VerifyException(f"{self.describe()}: subgraphs nest more than {MAX_NESTING} deep")

    def verify_names(self, names: Sequence[str]) -> None:
        if len(set(names)) < len(names):
            seen: set[str] = set()
            twice = next(name for name in names if name in seen or seen.add(name))
            raise VerifyException(f"{self.describe()}: two nodes are named {quote(twice)}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.expect(lambda: parse_optional_text(parser), "expected a name, in quotes")
        has_attributes = parser.parse_optional_keyword("attributes")
        attributes = parse_optional_entries(parser) if has_attributes else {}
        meta = parse_meta(parser) if parser.parse_optional_keyword("meta") else None
        model = parse_meta(parser) if parser.parse_optional_keyword("model") else None
        graph = cls(name, graph_syntax.parse_body(parser, NodeOp), attributes, meta)
        graph.model = model
        return graph

    def print(self, printer: Printer) -> None:
        texts = TextCache.of(printer)
        head = f" {quote(self.graph_name)}"
        if self.attributes:
            head += f" attributes {{{texts.entries(self.attributes)}}}"
        for keyword, meta in (("meta", self.meta), ("model", self.model)):
            if meta is not None:
                head += f" {keyword} {texts.aliased(meta)}"
        printer.print_string(f"{head} {{")
        with printer.indented():
            graph_syntax.print_body(wiring.ops_of(self.block), NodeOp, printer, texts)
        printer.print_string("\n}")


@irdl_op_definition
class ReturnOp(IRDLOperation):
    """The outputs that a graph lists, beside or instead of a NetOutput node: `ge.return %y`."""

    name = "ge.return"

    values = var_operand_def(TensorType)

    traits = traits_def(IsTerminator(), HasParent(GraphOp))

    def __init__(self, values: Sequence[SSAValue]) -> None:
        super().__init__(operands=[values])

    def verify(self, verify_nested_ops: bool = True) -> None:
        self.verify_()
        for value in self.operands:
            if not isinstance(value, OpResult) or value.op.parent is not self.parent:
                raise VerifyException("ge.return takes results of its own graph's nodes")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        op = cls(())
        operands = parser.parse_list(
            parser.Delimiter.NONE, lambda: node_syntax.parse_operand(parser)
        )
        node_syntax.resolve_operands(parser, op, operands)
        return op

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_list(self.operands, printer.print_ssa_value)


def inputs_of(graph: GraphOp) -> list[NodeOp]:
    """The input nodes: by their `index` if each has one, or else in the order of the file."""
    nodes = [node for node in graph.nodes() if node.role in INPUTS]
    indices = {node: as_int(node.attributes.get("index")) for node in nodes}
    return nodes if None in indices.values() else sorted(nodes, key=lambda node: indices[node] or 0)


def graphs_in(op: Operation) -> Iterator[GraphOp]:
    """Every graph in an op, parents first. A graph may be edited before the walk goes on."""
    if isinstance(op, GraphOp):
        yield op
    for region in op.regions:
        for block in region.blocks:
            for child in wiring.ops_with_regions(block):
                yield from graphs_in(child)


def all_nodes_in(op: Operation) -> list[NodeOp]:
    """The nodes of every graph in an op."""
    return [node for graph in graphs_in(op) for node in graph.nodes()]


def root_graphs(op: Operation) -> list[GraphOp]:
    """The graphs in an op that are not subgraphs."""
    if isinstance(op, GraphOp):
        return [op]
    children = (child for region in op.regions for block in region.blocks for child in block.ops)
    return [graph for child in children for graph in root_graphs(child)]


def first_graph(module: Operation) -> GraphOp:
    for graph in root_graphs(module):
        return graph
    raise DiagnosticException("the module holds no ge.graph")
