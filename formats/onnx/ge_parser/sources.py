"""What GE's parser would refuse or misread in an ONNX file as it stands."""

from collections.abc import Iterator
from typing import NamedTuple

from ....dialects.analysis.lattice import NOTHING
from ...source import Source
from ..export.drafts import DraftValue
from ..parsing import parse_model
from ..scopes import Graph, OnnxValue, Resolver
from ..tensors import TensorReader
from ..value_types import read_type
from .plugins import Objection, Spelling, objection_to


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
    for node in graph.nodes:
        inputs = [value and _operand(value) for value in node.inputs]
        attributes = {each.name: each for each in node.proto.attribute}
        if objection := objection_to(Spelling(node.kind, inputs, attributes, len(node.outputs))):
            yield NodeObjection(node.name, node.kind.op_type, objection)
        for subgraph in node.subgraphs.values():
            yield from _objections(subgraph)


def _operand(value: OnnxValue) -> DraftValue:
    """The parser takes an input that has a default for a constant."""
    if (dense := value.constant or value.default) is not None:
        return DraftValue(value.name, dense.type.dtype, dense.type.shape, constant=dense)
    facts = read_type(value.declared, {}) if value.declared else NOTHING
    return DraftValue(value.name, facts.dtype, facts.shape)
