"""Choose some nodes of a graph, and make a valid graph of them."""

from collections.abc import Callable, Collection, Iterable, Sequence

from xdsl.utils.exceptions import DiagnosticException

from ...dialects.analysis.order import reachable
from ...dialects.definitions.traits import CONSTANTS, INPUTS, VARIABLES
from ...dialects.ir import wiring
from ...dialects.ir.declared import NetOutputOp, new_node
from ...dialects.ir.graph import ALREADY_ADDED, GraphOp
from ...dialects.ir.literals import TRUE, as_int, quote, to_attribute
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ...dialects.ir.ports import PARENT_INDEX, MetaAttr, Port, PortsAttr
from ...dialects.support.names import UniqueNames
from ...transforms.rewriting import stale


def around(centres: Sequence[NodeOp], depth: int) -> set[NodeOp]:
    """The nodes at most `depth` edges before a centre, or at most that many behind one."""
    return _within(centres, depth, NodeOp.predecessors) | _within(centres, depth, NodeOp.users)


def _within(
    starts: Iterable[NodeOp], depth: int, neighbours: Callable[[NodeOp], list[NodeOp]]
) -> set[NodeOp]:
    found, frontier = set(starts), set(starts)
    while frontier and depth:
        frontier = {other for node in frontier for other in neighbours(node)} - found
        found |= frontier
        depth -= 1
    return found


def between(first: NodeOp, last: NodeOp) -> set[NodeOp]:
    """The nodes on all paths from one node to another."""
    before = reachable([last], NodeOp.predecessors)
    if first not in before:
        is_swapped = last in reachable([first], NodeOp.predecessors)
        hint = "; one leads the other way" if is_swapped else ""
        raise DiagnosticException(
            f"no path leads from {quote(first.node_name)} to {quote(last.node_name)}{hint}"
        )
    return set(reachable([first], lambda node: filter(before.__contains__, node.users())))


def cut_out(graph: GraphOp, chosen: set[NodeOp], keep_sources: bool = False) -> GraphOp:
    """A graph of copies of the chosen nodes. Their subgraphs move into it.

    Each value that enters the cut is a Data node, or with `keep_sources` the constant or variable
    that it was. One new NetOutput takes the values that leave, and waits for the effects.
    """
    nodes = graph.nodes()
    old_outputs = [node for node in nodes if node.op_type == "NetOutput"]
    inside = chosen.difference(old_outputs)
    sources = _sources_of(inside) if keep_sources else set[NodeOp]()
    copies = {node: _copy(node) for node in nodes if node in inside or node in sources}
    cut = GraphOp(graph.graph_name, copies.values())
    if graph.is_compiled:
        cut.meta = MetaAttr.of({}, {ALREADY_ADDED: TRUE})
    unique_name = UniqueNames(node.node_name for node in cut.nodes()).take
    feeds: dict[Tensor, NodeOp] = {}

    def translated(value: Tensor) -> Tensor:
        if (copy := copies.get(producer(value))) is not None:
            return copy.outputs[value.index]
        if value not in feeds:
            name = producer(value).node_name + (f"_output{value.index}" if value.index else "")
            feeds[value] = new_node("Data", unique_name(name), [], [value.type])
        return feeds[value].outputs[0]

    for node, copy in copies.items():
        if inside.issuperset(node.predecessors()):
            wiring.connect(copy, [copies[producer(v)].results[v.index] for v in node.all_inputs])
            continue
        tokens = [copies[n].token for n in map(producer, node.control_inputs) if n in copies]
        wiring.connect(copy, [*map(translated, node.inputs), *tokens])
        if "node_meta" in node.properties:
            stale.forget_inputs(copy)
    _number_inputs(copies.values(), feeds.values())
    if (first := cut.block.first_op) is not None:
        cut.block.insert_ops_before(list(feeds.values()), first)

    views = {
        value: node.input_ports[port].type
        for node in old_outputs
        for value, port in zip(node.inputs, node.ports.connected, strict=True)
    }
    results, awaited = _what_leaves(graph, [node for node in copies if node in inside])
    usual = NetOutputOp.usual_ports(len(results), 0).data.inputs
    ports = [p._replace(type=views.get(v)) for p, v in zip(usual, results, strict=True)]
    output = new_node(
        "NetOutput",
        unique_name(old_outputs[0].node_name if old_outputs else "output"),
        [translated(value) for value in results],
        after=[copies[node].token for node in awaited],
        ports=PortsAttr.of(ports, ()),
    )
    cut.block.add_op(output)
    return cut


def _sources_of(nodes: Iterable[NodeOp]) -> set[NodeOp]:
    roles = VARIABLES | CONSTANTS
    feeding = {producer(value) for node in nodes for value in node.inputs}
    return {node for node in feeding if node.role in roles and not node.inputs}


def _copy(node: NodeOp) -> NodeOp:
    """The node without edges, and without the marks that tie it to its graph's parent."""
    types = map(wiring.type_of, node.results)
    copy = wiring.assemble(type(node), types, dict(node.properties), dict(node.attributes))
    copy.location, copy.model_file = node.location, node.model_file
    copy.attributes.pop(PARENT_INDEX, None)
    inputs, outputs = node.ports.data
    if any(PARENT_INDEX in port.attrs for port in inputs + outputs if port.attrs):
        copy.ports_attr = PortsAttr.of(map(_unmarked, inputs), map(_unmarked, outputs))
    if node.regions:
        copy.add_region(node.detach_region(0))
    return copy


def _unmarked(port: Port) -> Port:
    return port._replace(attrs=port.attrs.discard(PARENT_INDEX))


def _number_inputs(kept: Iterable[NodeOp], feeds: Iterable[NodeOp]) -> None:
    """Inputs that were kept come first, in their old order."""
    inputs = [
        node
        for node in kept
        if node.kind == "Data" or (node.role in INPUTS and "index" in node.attributes)
    ]
    inputs.sort(key=lambda node: as_int(node.attributes.get("index")) or 0)
    for index, node in enumerate([*inputs, *feeds]):
        node.attributes["index"] = to_attribute(index)


def _what_leaves(graph: GraphOp, nodes: Collection[NodeOp]) -> tuple[list[Tensor], list[NodeOp]]:
    """The results of a cut, with the graph's own first, and the nodes that it has to wait for."""
    inside = set(nodes)
    results = dict.fromkeys(value for value in graph.outputs() if producer(value) in inside)
    awaited: list[NodeOp] = []
    border = {n for other in graph.nodes() if other not in inside for n in other.predecessors()}
    border.update(map(producer, graph.returned))
    for node in nodes:
        if node not in border and node.is_used:
            continue
        outputs, is_end, is_awaited_outside = node.outputs, True, False
        for value in node.results:
            for user, _ in consumers(value):
                if user in inside:
                    is_end = False
                elif value is node.token:
                    is_awaited_outside = True
                else:
                    results[outputs[value.index]] = None
        if not (is_end or is_awaited_outside) or any(value in results for value in outputs):
            continue
        # Fetching what a writer hands on would add a read of the variable.
        if is_end and outputs and not node.written_operands():
            results.update(dict.fromkeys(outputs))
        elif not node.is_pure:
            awaited.append(node)
    return list(results), awaited
