"""Keep the positions that ArgMin and TopK give i64 in GE's parser, which makes them i32."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from ....dialects.dtypes import DType
from ....dialects.frameworks.onnx_conventions import ONNX_BY_DTYPE
from .drafts import DraftGraph, DraftNode, DraftValue

OUTPUT_WITH_POSITIONS = {"ArgMin": 0, "TopK": 1}
INPUT_OF_ANY_WIDTH = {"Cast": 0, "Gather": 1, "GatherElements": 1}


def cast_positions(root: DraftGraph, uses: Mapping[DraftValue, int]) -> None:
    """Add a Cast to i64, which does nothing in ONNX, unless no user minds the type."""
    for graph in root.with_subgraphs():
        indifferent = Counter(
            node.inputs[INPUT_OF_ANY_WIDTH[node.op_type]]
            for node in graph.nodes
            if node.op_type in INPUT_OF_ANY_WIDTH and not node.is_verbatim
        )
        nodes, graph.nodes = graph.nodes, []
        for node in nodes:
            graph.nodes.append(node)
            index = None if node.is_verbatim else OUTPUT_WITH_POSITIONS.get(node.op_type)
            if index is None or (wide := node.outputs[index]) is None:
                continue
            if uses.get(wide, 0) > indifferent[wide]:
                narrow = node.outputs[index] = replace(wide, name=f"{wide.name}_positions")
                to = {"to": ONNX_BY_DTYPE[DType.INT64]}
                wide.node = DraftNode(f"{node.name}_Cast", "Cast", [narrow], to, [wide])
                graph.nodes.append(wide.node)
