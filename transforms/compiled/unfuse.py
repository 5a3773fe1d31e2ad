"""Replace each fused node by its members from the source."""

from contextlib import suppress

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ...dialects.analysis.order import topological_order
from ...dialects.definitions import Facts
from ...dialects.definitions.packing import is_rearranged, with_all_axes
from ...dialects.dtypes import ALL_FLOATS, DType
from ...dialects.ir.declared import new_node
from ...dialects.ir.graph import first_graph, graphs_in
from ...dialects.ir.layouts import split_layout
from ...dialects.ir.literals import Value, to_attribute
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ir.ports import Port, PortsAttr
from ...dialects.ir.provenance import packing_of
from ...dialects.ir.types import TensorType
from ...dialects.origins import with_logical_type
from ...dialects.support.names import UniqueNames
from ...interpreters.runtime.arrays import numpy_dtype
from ..rewriting import stale
from ..rewriting.constants import new_const
from .members import copied
from .pairing import NotFromSource, SourcePairing, is_weight
from .weights import Weights, match_weights

__all__ = ["Unfused", "unfuse"]


class Unfused(SourcePairing):
    weights: dict[NodeOp, Weights]
    """For each node whose members were found, how its weights match theirs."""
    fused: dict[NodeOp, NodeOp]
    """By the node that now gives its results, each fused node. It has left the graph."""


def unfuse(module: ModuleOp, source: ModuleOp, *, matches_all: bool = False) -> Unfused:
    """Give each fused node of the first graph its members, with the compiled types and weights.

        fused "f"(x, w)    =>    TransData(x) -> Conv2D(w) -> Relu -> TransData -> IdentityN "f"

    With `matches_all`, the weights of the other nodes are compared too. If the source does not fit,
    the module is not changed.
    """
    graph = first_graph(module)
    for node in (node for each in graphs_in(graph) if each is not graph for node in each.nodes()):
        if node.is_fused:
            raise DiagnosticException(f"{node.describe()}: a subgraph cannot get its members")
    result = Unfused(graph, source)
    result.weights, result.fused = {}, {}
    nodes = dict.fromkeys(map(producer, result.origins))
    nodes.update(dict.fromkeys(node for node in graph.nodes() if node.is_fused))
    chosen = [n for n in nodes if n.is_fused or (matches_all and n not in result.conversions)]
    constants = {n for node in chosen for n in map(producer, node.inputs) if is_weight(n)}
    for node in chosen:
        # A node that is not fused runs without its members.
        with suppress(*() if node.is_fused else (DiagnosticException,)):
            result.weights[node] = match_weights(node, result)

    names = UniqueNames(node.node_name for node in graph.nodes())
    replaced: dict[Tensor, Tensor] = {}
    for node in [node for node in chosen if node.is_fused]:
        last = _Splice(node, names).insert(result.weights[node], replaced)
        replaced.update(zip(node.outputs, last.outputs, strict=True))
        result.fused[last] = node
        result.weights[last] = result.weights.pop(node)
        for old, new in zip(node.results, last.results, strict=True):
            old.replace_all_uses_with(new)
        for user in last.users():
            stale.forget_inputs(user)
    result.origins = {replaced.get(x, x): origin for x, origin in result.origins.items()}
    for node in result.fused.values():
        graph.block.detach_op(node).drop_all_references()
    for node in constants:
        if not node.is_used:
            graph.block.erase_op(node)
    return result


class _Splice:
    """Puts new nodes in front of a fused one."""

    def __init__(self, fused: NodeOp, names: UniqueNames) -> None:
        self._fused, self._names = fused, names
        edges = [*(x for x in fused.inputs if not is_weight(producer(x))), *fused.outputs]
        floats = [x.type.dtype for x in edges if x.type.dtype in ALL_FLOATS]
        self._float = max(floats, key=lambda dtype: dtype.bits or 0, default=None)

    def insert(self, weights: Weights, replaced: dict[Tensor, Tensor]) -> NodeOp:
        fused, cut, constants = self._fused, weights.cut, weights.cut.constants()
        values: dict[Tensor, Tensor] = {}
        for node in topological_order(map(producer, cut.graph.outputs())):
            name, types = node.node_name, [self._narrowed(y.type) for y in node.outputs]
            if node in cut.feeds:
                x = replaced.get(cut.feeds[node], cut.feeds[node])
                values[node.outputs[0]] = self._cast(self._unpacked(x), types[0].dtype)
                continue
            if node in constants:
                with np.errstate(over="ignore"):
                    array = weights.compiled.get(node, constants[node])
                    array = array.astype(numpy_dtype(types[0].dtype))
                new = new_const(name, array, types[0], ())
            else:
                seen = [self._narrowed(node.input_type(i)) for i in range(len(node.inputs))]
                new = copied(node, name, [values[x] for x in node.inputs], seen, types)
            values.update(zip(node.outputs, self._add(new).outputs, strict=True))
        pairs = zip(cut.graph.outputs(), fused.outputs, strict=True)
        results = [self._packed(self._cast(values[x], y.type.dtype), y) for x, y in pairs]
        types = [y.type for y in fused.outputs]
        ports = PortsAttr.of(
            [
                _port(f"x{i}", x, type)
                for i, (x, type) in enumerate(zip(results, types, strict=True))
            ],
            [port._replace(name=f"y{i}") for i, port in enumerate(fused.output_ports)],
        )
        after = fused.control_inputs
        last = new_node("IdentityN", fused.node_name, results, types, after=after, ports=ports)
        fused.graph.block.insert_op_before(last, fused)
        return last

    def _narrowed(self, type: TensorType) -> TensorType:
        return type.replace(dtype=self._float) if type.dtype in ALL_FLOATS else type

    def _add(self, node: NodeOp) -> NodeOp:
        node.node_name = self._names.take(node.node_name)
        self._fused.graph.block.insert_op_before(node, self._fused)
        return node

    def _convert(
        self, kind: str, x: Tensor, seen: TensorType, result: TensorType, **settings: Value
    ) -> Tensor:
        attributes = {key: to_attribute(value) for key, value in settings.items()}
        node = new_node(
            kind, f"{self._fused.node_name}/{kind}", [x], [result], attributes=attributes
        )
        node.set_input_port(0, _port(node.input_ports[0].name, x, seen))
        return self._add(node).outputs[0]

    def _cast(self, x: Tensor, dtype: DType) -> Tensor:
        if x.type.dtype is dtype:
            return x
        return self._convert("Cast", x, x.type, x.type.replace(dtype=dtype), dst_type=dtype.cpp)

    def _trans_data(self, x: Tensor, seen: TensorType, result: TensorType) -> Tensor:
        source, target = (split_layout(type.layout)[0] for type in (seen, result))
        return self._convert("TransData", x, seen, result, src_format=source, dst_format=target)

    def _unpacked(self, x: Tensor) -> Tensor:
        stored, plain = self._types_of(x)
        return x if plain is None else self._trans_data(x, stored, plain)

    def _packed(self, x: Tensor, like: Tensor) -> Tensor:
        stored, plain = self._types_of(like)
        if plain is None:
            return x
        node = producer(self._trans_data(x, plain, stored))
        node.set_output_port(0, with_logical_type(node.output_ports[0], plain))
        return node.outputs[0]

    def _types_of(self, value: Tensor) -> tuple[TensorType, TensorType | None]:
        """A compiled value's type, and the one that it converts to, unless it needs nothing."""
        stored, logical, _, axes = packing_of(value)
        if logical is None:
            raise NotFromSource(
                self._fused, f"it does not record what its {stored.layout} tensor holds"
            )
        if not is_rearranged(stored.layout, logical.layout):
            return stored, None
        return stored, with_all_axes(Facts.of(logical), stored.layout, axes).type


def _port(name: str, value: Tensor, seen: TensorType) -> Port:
    return Port(name, None if seen.is_like(value.type) else seen)
