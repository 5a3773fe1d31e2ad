"""The members of a compiled node, cut from the source as a graph of their own."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from xdsl.context import Context
from xdsl.utils.exceptions import DiagnosticException

from ...dialects import ops
from ...dialects.analysis.interface import value_name
from ...dialects.analysis.order import topological_order
from ...dialects.definitions import Trait, constant
from ...dialects.ir import wiring
from ...dialects.ir.builder import GraphBuilder
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import new_string, quote
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ir.ports import Port, PortsAttr
from ...dialects.ir.types import CONTROL, TensorType
from ...interpreters.runtime.arrays import Array
from ...interpreters.runtime.functions import constant_data
from .. import get_pass
from .pairing import NotFromSource, SourcePairing, is_weight


class Cut(NamedTuple):
    graph: GraphOp
    """Its outputs are those of the compiled node."""
    feeds: dict[NodeOp, Tensor]
    """The compiled value that each of its inputs gets."""

    def constants(self) -> dict[NodeOp, Array]:
        arrays = {node: constant_data(node) for node in self.graph.nodes() if node.is_used}
        return {node: array for node, array in arrays.items() if array is not None}


def forms_of_members(node: NodeOp, pairing: SourcePairing) -> Iterator[Cut]:
    """The members as the source has them, and then as the compiler may have merged weights."""
    members, feeds = _find(node, pairing)
    yield _cut(node, members, feeds, pairing)
    if len(members) > 1:
        yield _cut(node, members, feeds, pairing, folds=True)
    if any(member.kind in ("BatchNorm", "RealDiv", "Div") for member in members):
        for vectors in (2, 4):
            yield _cut(node, members, feeds, pairing, vectors=vectors)


def _find(node: NodeOp, pairing: SourcePairing) -> tuple[list[NodeOp], dict[Tensor, Tensor]]:
    """The source nodes between a node's inputs and outputs, and the inputs by source value."""
    given = [x for x in node.inputs if not is_weight(producer(x))]
    feeds = {pairing.same(pairing.origins[x]): x for x in given if x in pairing.origins}
    listed = {member.node_name for member in pairing.members(node)}

    def inner(member: NodeOp) -> list[NodeOp]:
        name = member.node_name
        # An importer may make several nodes of one, in the scope of its name.
        is_listed = name in listed or name.rpartition("/")[0] in listed
        if not (member.is_pure and (is_listed or member.has(Trait.MOVES_DATA))):
            raise NotFromSource(
                node, f"its members need {quote(name)}, which it neither computes nor gets"
            )
        sources = [producer(x) for x in member.inputs if pairing.same(x) not in feeds]
        return [source for source in sources if source not in pairing.constant_nodes]

    if any(y not in pairing.origins for y in node.outputs):
        raise NotFromSource(node, "the source has no value that its result stands for")
    results = [pairing.origins[y] for y in node.outputs]
    # A fusion of conversions alone has no members in the source.
    members = topological_order(
        [producer(y) for y in results if pairing.same(y) not in feeds], inner
    )
    read = {pairing.same(x) for x in (*results, *(x for member in members for x in member.inputs))}
    for x in given:
        if "aipp" in producer(x).attributes and producer(x).kind != "Aipp":
            raise DiagnosticException(f"{node.describe()}: AIPP in a fused node is not supported")
        if x not in pairing.origins or pairing.same(pairing.origins[x]) not in read:
            raise NotFromSource(
                node, f"none of its members reads its input {quote(producer(x).node_name)}"
            )
    return members, feeds


def _cut(
    node: NodeOp,
    members: Sequence[NodeOp],
    feeds: dict[Tensor, Tensor],
    pairing: SourcePairing,
    folds: bool = False,
    vectors: int = 0,
) -> Cut:
    g = GraphBuilder("members")
    values: dict[Tensor, Tensor] = {}
    fed: dict[NodeOp, Tensor] = {}

    def in_cut(x: Tensor) -> Tensor:
        if x in values:
            return values[x]
        if x in pairing.constants:
            values[x] = g.add(constant(pairing.constants[x], layout=x.type.layout), value_name(x))
        else:
            values[x] = g.data(value_name(x), x.type)
            fed[producer(values[x])] = feeds[pairing.same(x)]
        return values[x]

    for member in members:
        inputs = [*map(in_cut, member.inputs)]
        weights = [pairing.constants.get(x) for x in member.inputs[1:]]
        if vectors and (y := _precomputed(member, inputs[0], weights, vectors)) is not None:
            values[member.outputs[0]] = g.add(y, member.node_name)
            continue
        seen = [*map(member.input_type, range(len(inputs)))]
        copy = copied(member, member.node_name, inputs, seen, [y.type for y in member.outputs])
        g.graph.block.add_op(copy)
        values.update(zip(member.outputs, copy.outputs, strict=True))
    g.output(*(in_cut(pairing.origins[y]) for y in node.outputs))
    if folds:
        get_pass("fold-scales")().apply(Context(), g.module())
    return Cut(g.graph, fed)


def _precomputed(
    member: NodeOp, x: Tensor, weights: Sequence[Array | None], vectors: int
) -> ops.Expr | None:
    """The compiler takes reciprocals ahead of time, and leaves a BatchNorm 2 or 4 vectors."""
    fit, arrays = member.fit, [array for array in weights if array is not None]
    if fit is None or len(arrays) < len(weights):
        return None
    with np.errstate(all="ignore"):
        if member.kind in ("RealDiv", "Div") and arrays[0].dtype.kind == "f":
            return ops.Mul(x, 1 / arrays[0])
        if member.kind != "BatchNorm" or fit.attributes["is_training"]:
            return None
        later_axes = len(x.type.shape or ()) - 2 if fit.attributes["data_format"][1] == "C" else 0
        scale, offset, mean, variance = (a.reshape(-1, *[1] * later_axes) for a in arrays)
        factor = 1 / np.sqrt(variance + fit.attributes["epsilon"])
        if vectors == 4:
            return ops.Add(x, -mean) * factor * scale + offset
        return ops.Add(x, offset / (factor * scale) - mean) * (factor * scale)


def copied(
    node: NodeOp,
    name: str,
    inputs: Sequence[Tensor],
    seen_as: Sequence[TensorType],
    results: Sequence[TensorType],
) -> NodeOp:
    """A node in no graph, with other inputs and types, and without bookkeeping."""
    ports = list(node.input_ports)
    for index, x, view in zip(node.ports.connected, inputs, seen_as, strict=True):
        ports[index] = Port(ports[index].name, None if view.is_like(x.type) else view)
    properties = {k: v for k, v in node.properties.items() if k not in ("node_meta", "node_id")}
    properties["node_name"] = new_string(name)
    properties["node_ports"] = PortsAttr.of(ports, [Port(p.name) for p in node.output_ports])
    copy = wiring.assemble(type(node), (*results, CONTROL), properties, dict(node.attributes))
    wiring.connect(copy, inputs)
    return copy
