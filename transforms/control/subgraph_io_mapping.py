"""Tie the inputs and results of subgraphs to the ports of their parent nodes."""

from dataclasses import dataclass

from ...dialects.analysis.subgraph_ports import (
    IndexMap,
    IndexMaps,
    data_nodes,
    index_maps,
    mark_parent_ports,
    result_ports,
)
from ...dialects.ir.declared import new_node
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import Tensor, producer
from ...dialects.ir.ports import PARENT_INDEX
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from ..rewriting.snapshot import Snapshot


@dataclass(frozen=True)
class SubgraphIoMapping(GraphPass):
    """Mark each subgraph's inputs and results with the ports of the parent that they stand for.

        If { Data index 0 -> NetOutput }
    =>  If { Data index 0 {_parent_node_index = 1} -> NetOutput (x0 {_parent_node_index = 0}) }

    The maps come from `INDEX_MAPS`, by the parent's type. Other parents and fully marked subgraphs
    stay as they are. A value that is returned twice gets an Identity for the second mark. A Data
    node without an index is an error, and so is a port that the parent lacks.
    """

    name = "subgraph-io-mapping"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        for node in graph.nodes():
            for slot, subgraph in enumerate(node.subgraphs):
                if (maps := index_maps(node, slot)) is None:
                    self.decline(node, f"no index maps are registered for {node.kind}")
                elif _is_mapped(subgraph, maps):
                    # GE renumbers ports as it compiles, so its own marks beat the maps.
                    self.decline(node, f"{subgraph.describe()} is mapped already")
                else:
                    before = Snapshot(subgraph)
                    map_subgraph_io(subgraph, *maps)
                    if any(before.changed_ops()):
                        editor.notify_changed(node)
                    self.remark(node, f"mapped {subgraph.describe()}")


def _is_mapped(graph: GraphOp, maps: IndexMaps) -> bool:
    return (
        all(PARENT_INDEX in node.attributes for node in data_nodes(graph))
        and all(
            PARENT_INDEX in port.attrs or maps.output(result) is None
            for result, port in enumerate(result_ports(graph))
        )
        and (bool(graph.net_outputs()) or len(set(graph.returned)) == len(graph.returned))
    )


def map_subgraph_io(graph: GraphOp, input_map: IndexMap, output_map: IndexMap) -> None:
    """Mark a graph with these maps, from a Data node's index and from a result's position."""
    seen: set[Tensor] = set()
    with GraphEditor(graph) as editor:
        for position, value in enumerate(graph.returned):
            if value in seen:  # An output holds one mark, so each result needs its own.
                name = f"{producer(value).node_name}_result_{position}"
                copy = new_node("Identity", name, [value], [value.type])
                editor.set_returned(position, editor.insert(copy, producer(value)).outputs[0])
            seen.add(value)
    mark_parent_ports(graph, input_map, output_map)
