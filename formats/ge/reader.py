"""A binary ModelDef to graphs, losing nothing."""

from collections.abc import Callable
from dataclasses import dataclass

from google.protobuf.message import DecodeError
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Block, Region
from xdsl.utils.exceptions import VerifyException

from ...dialects.analysis.lint import is_accepted_by_ge
from ...dialects.analysis.order import expect_no_cycle
from ...dialects.ir import wiring
from ...dialects.ir.declared import make_misfits_generic
from ...dialects.ir.graph import MAX_NESTING, GraphOp, ReturnOp
from ...dialects.ir.literals import TRUE, new_int, new_string, quote, to_attribute
from ...dialects.ir.node import NodeOp, names_of
from ...dialects.ir.ports import MetaAttr, PortsAttr, meta_parts
from ...dialects.ir.types import CONTROL
from ..errors import FormatError
from . import conventions
from .compiled import stored_types
from .completion import FED_TYPES, Description, completed
from .decoding import Decoder
from .edges import connect, resolve
from .placeholders import replace_placeholders
from .schema import Message
from .surroundings import placed
from .templates import ORIGINALS, OpDefTemplate, OpDefTemplates, Originals, note, noted

_HEAVY_OP_BYTES = 2**20


@dataclass
class _Draft:
    """A graph of the file, out of protobuf's memory."""

    position: int
    name: str
    ops: list[bytes]
    outputs: list[str]
    meta: MetaAttr | None


def read_model(data: bytes, fill: Callable[[list[NodeOp]], None] | None = None) -> ModuleOp:
    """Read a ModelDef or a bare GraphDef. The module is verified.

    `fill` gets the nodes that have a `location`, as those do whose data is in another file.
    """
    try:
        # Each step copies the weights, so each lets go of the copy before it.
        decoder = Decoder()
        model = decoder.proto.ModelOrGraph.FromString(data)
        del data
        reader = _Reader(decoder)
        reader.split(model)
        del model
        module = ModuleOp(reader.build())
        if not decoder.is_compiled:  # Its descriptors are not taken at their word.
            ORIGINALS[module] = Originals(reader.templates.by_ports, dict(decoder.descriptors))
        if fill:
            fill(reader.located)
        return module
    except DecodeError:
        raise FormatError("not a GE model, or a truncated or damaged one") from None
    except VerifyException as error:
        raise FormatError(str(error)) from None


class _Reader:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._drafts: list[_Draft] = []
        self._unclaimed: dict[str, _Draft] = {}
        self._order: list[int] = []
        self._model_fields: dict[str, Attribute] = {}
        self._model_attrs: dict[str, Attribute] = {}
        self.templates = OpDefTemplates(decoder)
        self.located: list[NodeOp] = []
        self._to_place: dict[GraphOp, list[NodeOp]] = {}

    def split(self, model: Message) -> None:
        decoder = self._decoder
        if model.op and not model.graph:
            self._drafts = [self._draft(0, model)]
            return
        if not model.graph:
            raise FormatError("not a GE model: it holds no graph")
        self._model_attrs = decoder.attributes(model.attr)
        self._drafts = [self._draft(index, graph) for index, graph in enumerate(model.graph)]
        model.ClearField("graph")
        model.ClearField("attr")
        self._model_fields = decoder.fields(model)

    def _draft(self, position: int, graph: Message) -> _Draft:
        name, ops, outputs = graph.name, list(graph.op), list(graph.output)
        attrs = self._decoder.attributes(graph.attr)
        for taken in ("name", "op", "output", "attr"):
            graph.ClearField(taken)
        return _Draft(position, name, ops, outputs, MetaAttr.of(self._decoder.fields(graph), attrs))

    def build(self) -> list[GraphOp]:
        """The root, then the graphs that no node names."""
        root, *others = self._drafts
        for draft in others:
            if self._unclaimed.setdefault(draft.name, draft) is not draft:
                raise FormatError(f"two subgraphs are named {quote(draft.name)}")
        graphs = [self._graph(root, ())]
        parse_op = self._decoder.proto.OpDef.FromString
        rest = list(self._unclaimed.values())
        named = {name for draft in rest for op in draft.ops for name in parse_op(op).subgraph_name}
        for draft in sorted(rest, key=lambda draft: draft.name in named):
            if self._unclaimed.pop(draft.name, None):
                graphs.append(self._graph(draft, ()))
        for graph, nodes in self._to_place.items():
            for node in placed(graph, nodes):
                note(node, conventions.UNPLACED, TRUE)
            for node in nodes:
                self._drop_fed_input(node)
        if self._order != sorted(self._order):
            self._model_fields[conventions.GRAPH_ORDER] = to_attribute(self._order)
        graphs[0].model = MetaAttr.of(self._model_fields, self._model_attrs)
        if is_accepted_by_ge(graphs[0]) and not graphs[0].is_compiled:
            graphs[0].meta = noted(graphs[0].meta, conventions.AS_READ, TRUE)
        return graphs

    def _drop_fed_input(self, node: NodeOp) -> None:
        """Leave out the unconnected input of a Data node, if the writer gives it back."""
        if not meta_parts(node.meta).fields and not node.inputs:
            read = Description.of(node)
            if completed(read._replace(inputs=[])) == completed(read):
                ports, node.ports_attr = node.ports, PortsAttr.of((), node.output_ports)
                self.templates.respell(ports, node.ports, [])

    def _graph(self, draft: _Draft, ancestors: tuple[str, ...]) -> GraphOp:
        self._order.append(draft.position)
        graph = GraphOp(draft.name, (), *conventions.graph_attributes(draft.meta))
        if draft.position == 0:
            graph.model = MetaAttr.of({}, self._model_attrs)
            self._decoder.is_compiled = graph.is_compiled
        by_name: dict[str, NodeOp] = {}
        nodes, templates = list[NodeOp](), self.templates
        waiting: list[tuple[NodeOp, OpDefTemplate, list[str]]] = []
        parents: list[tuple[NodeOp, OpDefTemplate]] = []
        to_place = self._to_place[graph] = []
        samples: dict[int, NodeOp] = {}
        draft.ops.reverse()
        while draft.ops:
            name, number, edges, template = self._next_op(graph, draft.ops)
            properties = {"node_name": new_string(name), **template.properties}
            properties["node_ports"] = template.ports
            if number:
                properties["node_id"] = new_int(number)
            attributes = template.attributes.copy()
            node = wiring.assemble(template.op_class, template.result_types, properties, attributes)
            # Most files list each node behind its producers. Uses stay in the order of the file.
            if waiting:
                waiting.append((node, template, edges))
            else:
                try:
                    connect(node, template, edges, by_name, templates)
                    samples[id(properties["node_ports"])] = node
                except FormatError:
                    waiting.append((node, template, edges))
            by_name[name] = node
            nodes.append(node)
            if template.op_type in FED_TYPES:
                to_place.append(node)
            if template.subgraph_names:
                parents.append((node, template))
            if "location" in attributes:
                self.located.append(node)
        wiring.append_all(graph.block, nodes)
        if len(by_name) < len(nodes):
            graph.verify_names(names_of(nodes))
        for node, template, edges in waiting:
            connect(node, template, edges, by_name, templates)
            samples[id(node.ports)] = node
        for node, template in parents:
            self._attach_subgraphs(node, list(template.subgraph_names), (*ancestors, draft.name))
        if draft.outputs:
            returned = [resolve(edge, by_name, graph.describe()) for edge in draft.outputs]
            if any(value is None or value.type is CONTROL for value in returned):
                raise FormatError(f"{graph.describe()}: its outputs must be data edges")
            graph.block.add_op(ReturnOp([value for value in returned if value is not None]))
        if self._decoder.is_compiled:
            stored_types.type_constants_by_value(nodes)
        elif self.templates.have_placeholders:
            replace_placeholders(nodes, is_subgraph=bool(ancestors))
        is_retyped = self._decoder.is_compiled or self.templates.have_placeholders
        # Nodes that share their ports are of one template, and so fit alike.
        if is_retyped or make_misfits_generic(samples.values()):
            make_misfits_generic(nodes)
        if waiting:
            expect_no_cycle(nodes)
        return graph

    def _next_op(
        self, graph: GraphOp, wires: list[bytes]
    ) -> tuple[str, int, list[str], OpDefTemplate]:
        """The name, id, edges and template of the last op. Popping it frees its bytes."""
        parse_op = self._decoder.proto.OpDef.FromString
        is_heavy = len(wires[-1]) > _HEAVY_OP_BYTES
        message = parse_op(wires.pop())
        name, number, edges = message.name, message.id, message.input[:]
        try:
            attrs = None
            if is_heavy:
                entries = message.attr[:]
                message.ClearField("attr")
                message = parse_op(message.SerializeToString())  # Clearing frees nothing.
                attrs = self._decoder.consume(entries)
            return name, number, edges, self.templates.of(message, attrs)
        except (FormatError, VerifyException) as error:
            raise FormatError(f"{graph.describe()}, node {quote(name)}: {error}") from None

    def _attach_subgraphs(self, node: NodeOp, names: list[str], ancestors: tuple[str, ...]) -> None:
        if len(ancestors) > MAX_NESTING:
            raise FormatError(f"{node.describe()}: subgraphs nest more than {MAX_NESTING} deep")
        distinct = [name for name in dict.fromkeys(names) if name]
        if distinct != names:
            note(node, "subgraph_name", to_attribute(names))
        graphs: list[GraphOp] = []
        for name in distinct:
            draft = self._unclaimed.pop(name, None)
            if draft is None:
                is_known = any(name == other.name for other in self._drafts)
                cause = "is another node's subgraph too" if is_known else "is not in the file"
                cause = "contains itself" if name in ancestors else cause
                raise FormatError(f"{node.describe()}: subgraph {quote(name)} {cause}")
            graphs.append(self._graph(draft, ancestors))
        if graphs:
            node.add_region(Region(Block(graphs)))
