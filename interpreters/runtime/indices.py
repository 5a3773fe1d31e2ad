"""Which values end up as indices, so that random ones can stay in range."""

from collections.abc import Iterable, Iterator
from typing import Any

from ...dialects.definitions import Definition, Indexing, Role, Trait, definition_of
from ...dialects.definitions.traits import FORWARDERS, INPUTS
from ...dialects.dtypes import FLOATS
from ...dialects.frameworks.tf_conventions import without_resource
from ...dialects.ir.declared import constant_ints
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import as_int, as_ints
from ...dialects.ir.node import NodeOp, Tensor, producer

_OF_FRAMEWORKS = {
    **dict.fromkeys(("Embedding", "Scatter"), Indexing.ONE_AXIS),
    **dict.fromkeys(("GatherND", "ScatterND"), Indexing.LEADING_AXES),
    **dict.fromkeys(
        ("InTopK", "NLLLoss", "NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"),
        Indexing.CLASSES,
    ),
}
"""Ops without a definition. A framework's other ops index as GE's of the same name do."""


def index_limits(graphs: Iterable[GraphOp]) -> dict[NodeOp, int]:
    """For each node that indices are computed from, the size of the least dim that they index."""
    uses = [use for graph in graphs for node in graph.nodes() for use in _index_inputs(node)]
    limits: dict[NodeOp, int] = {}
    for value, limit in sorted(uses, key=lambda use: use[1]):
        pending = [value]
        while pending:
            if (node := producer(pending.pop())) not in limits:
                limits[node] = max(limit, 1)  # Only 0 is sure to lie in an unknown dim.
                pending += _sources(node)
    for node in [each for each in limits if each.kind == "Cumsum"]:
        counted = producer(node.inputs[0])
        while counted.kind == "Cast":
            counted = producer(counted.inputs[0])
        if counted in limits:  # It is a mask, from which a model counts positions.
            limits[counted] = min(limits[counted], 2)
    return limits


def _bare_kind(node: NodeOp) -> str:
    return without_resource(node.kind.rpartition("::")[2])


def _index_inputs(node: NodeOp) -> Iterator[tuple[Tensor, int]]:
    kind, inputs = _bare_kind(node), node.inputs
    if len(inputs) < 2:
        return
    definition = definition_of(kind)
    indexing = _OF_FRAMEWORKS.get(kind) or (definition and definition.options.get("indexes"))
    if indexing in (Indexing.ONE_AXIS, Indexing.CLASSES):
        yield inputs[1], min(_indexed_dims(node, int(indexing is Indexing.CLASSES)), default=1)
    elif indexing is Indexing.LEADING_AXES:
        yield inputs[1], min(_dims_of_first(node), default=1)
    elif indexing is not None:
        sizes = constant_ints(inputs[2]) if len(inputs) > 2 else None
        yield inputs[int(indexing is Indexing.SEGMENTS)], min(sizes or [1])
    else:  # Sparse optimizers, TensorArrays and others say it by the name of a port.
        for value, port in zip(inputs, node.ports.connected, strict=True):
            if node.input_ports[port].name in ("indices", "index"):
                yield value, min(_dims_of_first(node), default=1)


def _dims_of_first(node: NodeOp) -> tuple[int, ...]:
    source = producer(node.inputs[0])
    if source.kind == "VarHandleOp":
        return tuple(as_ints(source.attributes.get("shape")) or ())
    return tuple(node.input_type(0).shape or ())


def _indexed_dims(node: NodeOp, usual_axis: int) -> tuple[int, ...]:
    """All of them, where the axis is not known."""
    dims, attributes = _dims_of_first(node), node.attributes
    axis = as_int(attributes.get("axis", attributes.get("dim", attributes.get("batch_dims"))))
    axes = [usual_axis if axis is None else axis]
    if node.kind == "GatherV2" and len(node.inputs) > 2:
        axes = constant_ints(node.inputs[2]) or ()
    return tuple(dims[axis] for axis in axes if -len(dims) <= axis < len(dims)) or dims


def _forwards_first_input(definition: Definition[Any]) -> bool:
    """Floats that reach an index through such ops alone are indices, as Keras has them."""
    if definition.name == "Cast" or definition.role in (*FORWARDERS, Role.SWITCH):
        return True
    data = [port.kind for port in definition.signature.inputs if not port.marks]
    is_first = data == ["required"] and not definition.signature.inputs[0].marks
    return is_first and Trait.MOVES_DATA in definition.traits


def _sources(node: NodeOp) -> list[Tensor]:
    definition, values = definition_of(_bare_kind(node)), list(node.inputs)
    if definition is not None and Trait.READS_ONLY_SHAPES in definition.traits:
        return []
    if definition is not None and _forwards_first_input(definition):
        return values[:1]
    if node.role in INPUTS and (parent := node.graph.owner) is not None:
        values += parent.inputs
    return [value for value in values if value.type.dtype not in FLOATS]
