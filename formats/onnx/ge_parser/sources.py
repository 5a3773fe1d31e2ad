"""What GE's parser would refuse or misread in an ONNX file as it stands."""

from collections.abc import Iterator
from typing import NamedTuple

from ....dialects.analysis.lattice import NOTHING
from ...source import Source
from ..export.drafts import DraftValue
from ..export.positions import INPUT_OF_ANY_WIDTH, OUTPUT_WITH_POSITIONS
from ..parsing import parse_model
from ..scopes import Graph, OnnxValue, Resolver
from ..tensors import TensorReader
from ..value_types import read_type
from .plugins import Objection, Spelling, Verdict, objection_to


class NodeObjection(NamedTuple):
    node_name: str
    op_type: str
    objection: Objection


def objections_in(source: Source) -> list[NodeObjection]:
    """One for each node that the parser is not known to take rightly, those of subgraphs too."""
    from onnx import shape_inference

    model, raw_data = parse_model(source)
    typed = shape_inference.infer_shapes(model)
    root = Resolver(typed, TensorReader(source)).root(typed, raw_data, keeps_defaults=False)
    return list(_objections(root))


def _objections(graph: Graph) -> Iterator[NodeObjection]:
    typed_uses = {*graph.outputs} | {
        value
        for node in graph.nodes
        for index, value in enumerate([*node.inputs, *node.captured])
        if index != INPUT_OF_ANY_WIDTH.get(node.kind.op_type)
    }
    for node in graph.nodes:
        op_type = node.kind.op_type
        inputs = [value and _operand(value) for value in node.inputs]
        attributes = {each.name: each for each in node.proto.attribute}
        objection = objection_to(Spelling(node.kind, inputs, attributes, len(node.outputs)))
        positions = OUTPUT_WITH_POSITIONS.get(op_type)
        if not objection and positions is not None and node.outputs[positions] in typed_uses:
            objection = Objection(Verdict.MISREADS, f"{op_type}, whose positions become i32")
        if objection:
            yield NodeObjection(node.name, op_type, objection)
        for subgraph in node.subgraphs.values():
            yield from _objections(subgraph)


def _operand(value: OnnxValue) -> DraftValue:
    """The parser takes an input that has a default for a constant."""
    if (dense := value.constant or value.default) is not None:
        return DraftValue(value.name, dense.type.dtype, dense.type.shape, constant=dense)
    facts = read_type(value.declared, {}) if value.declared else NOTHING
    return DraftValue(value.name, facts.dtype, facts.shape)
