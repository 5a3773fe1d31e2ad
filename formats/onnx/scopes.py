"""Resolve the names of an ONNX model to values, and find what each subgraph captures."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from ...dialects.frameworks.onnx_conventions import STANDARD_DOMAIN, OnnxKind
from ...dialects.frameworks.onnx_package import (
    AttributeProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TypeProto,
)
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.literals import quote
from ..errors import FormatError
from .attributes import constant_value, kind_of
from .parsing import RawData, text
from .signatures import check_arity, given_inputs
from .tensors import TensorReader


@dataclass(eq=False, slots=True)
class OnnxValue:
    name: str
    declared: TypeProto | None
    constant: DenseAttr | None = None
    default: DenseAttr | None = None
    """What an input is unless it is fed. Nothing may rely on it."""
    is_used: bool = False


@dataclass(eq=False, slots=True)
class Node:
    """Omitted inputs and outputs are None."""

    name: str
    kind: OnnxKind
    proto: NodeProto
    outputs: list[OnnxValue | None]
    inputs: list[OnnxValue | None] = field(default_factory=list[OnnxValue | None])
    subgraphs: dict[str, Graph] = field(default_factory=dict[str, "Graph"])
    captured: list[OnnxValue] = field(default_factory=list[OnnxValue])

    @property
    def constant(self) -> DenseAttr | None:
        first = self.outputs[0] if self.outputs else None
        return first and first.constant

    def reads(self) -> list[OnnxValue]:
        return [*filter(None, self.inputs), *self.captured]


@dataclass(eq=False)
class Graph:
    inputs: list[OnnxValue]
    initializers: list[OnnxValue]
    nodes: list[Node]
    """Producers first."""
    outputs: list[OnnxValue]
    captured: set[OnnxValue]


Scope = ChainMap[str, OnnxValue]


class Resolver:
    def __init__(self, model: ModelProto, tensors: TensorReader) -> None:
        self._tensors = tensors
        # Opsets came with the third version of the format.
        self.opsets = {STANDARD_DOMAIN: 1} if model.ir_version < 3 else {}
        for entry in model.opset_import:
            if not 0 < entry.version < 2**31:
                raise FormatError(f"{entry.version} is not a valid opset")
            self.opsets[text(entry.domain) or STANDARD_DOMAIN] = entry.version

    def root(self, model: ModelProto, raw_data: RawData, keeps_defaults: bool) -> Graph:
        stored = self._initializers(model.graph, raw_data)
        return self._graph(
            model.graph, stored, Scope(), has_defaults=keeps_defaults and model.ir_version >= 4
        )

    def _graph(
        self,
        proto: GraphProto,
        stored: Sequence[tuple[str, DenseAttr]],
        outer: Scope,
        given: int = 0,
        has_defaults: bool = False,
    ) -> Graph:
        """The first `given` inputs come from the parent node, even if they have initializers.

        With `has_defaults`, the initializer of an input is its default, and not a constant.
        """
        scope = outer.new_child()
        own = scope.maps[0]
        infos = (*proto.value_info, *proto.output, *proto.input)
        declared = {text(info.name): info.type for info in infos}

        def define(name: str, constant: DenseAttr | None = None) -> OnnxValue:
            if name in own:
                raise FormatError(f"{quote(name)} is defined twice")
            own[name] = OnnxValue(name, declared.get(name), constant)
            return own[name]

        names = [info.name for info in proto.input]
        passed = set(names if has_defaults else names[:given])
        initializers = [define(name, value) for name, value in stored if name not in passed]
        # Some exporters list what a branch captures among its inputs, where nothing can feed it.
        fed = [*names[:given], *(name for name in names[given:] if name not in scope)]
        inputs = [*map(define, fed)]
        for name, value in stored if has_defaults else ():
            if name in passed:
                if own[name].default is not None:
                    raise FormatError(f"{quote(name)} is defined twice")
                own[name].default = value
        inputs.sort(key=lambda value: value.default is not None)  # Those that must be fed first.
        nodes: list[Node] = []
        for node in proto.node:
            outputs = [define(text(name)) if name else None for name in node.output]
            name = text(node.name) or next(filter(None, node.output), text(node.op_type))
            nodes.append(Node(name, self._kind(node, name), node, outputs))
        for node in nodes:
            try:
                self._resolve(node, scope)
            except FormatError as error:
                raise FormatError(f"node {quote(node.name)}: {error}") from None
        results = [_look_up(scope, info.name, "output") for info in proto.output]
        used = (*results, *(value for node in nodes for value in node.reads()))
        captured = {value for value in used if value.name not in own}
        return Graph(inputs, initializers, _producers_first(nodes), results, captured)

    def _initializers(self, proto: GraphProto, raw_data: RawData) -> list[tuple[str, DenseAttr]]:
        name, stored = "", list[tuple[str, DenseAttr]]()
        try:
            for dense in proto.initializer:
                name = text(dense.name)
                stored.append((name, self._tensors.dense(dense, raw_data.get(name))))
            for sparse in proto.sparse_initializer:
                name = text(sparse.values.name)
                stored.append((name, self._tensors.densified(sparse)))
        except FormatError as error:
            raise FormatError(f"initializer {quote(name)}: {error}") from None
        return stored

    def _kind(self, node: NodeProto, name: str) -> OnnxKind:
        domain = text(node.domain) or STANDARD_DOMAIN
        if domain not in self.opsets:
            raise FormatError(f"node {quote(name)}: the model imports no opset of {quote(domain)}")
        if not node.op_type:
            raise FormatError(f"node {quote(name)} has no op type")
        return OnnxKind(domain, self.opsets[domain], text(node.op_type))

    def _resolve(self, node: Node, scope: Scope) -> None:
        proto, kind = node.proto, node.kind
        node.inputs = [_look_up(scope, name, "input") if name else None for name in proto.input]
        check_arity(kind, proto)
        if kind.is_op("Constant"):
            if len(proto.attribute) != 1 or node.outputs[0] is None:
                raise FormatError("a Constant takes one attribute, and gives one output")
            node.outputs[0].constant = constant_value(proto.attribute[0], self._tensors)
            return
        graphs: dict[str, GraphProto] = {}
        names: set[str] = set()
        for attribute in proto.attribute:
            if (name := text(attribute.name)) in names:
                raise FormatError(f"attribute {quote(name)} is given twice")
            if attribute.ref_attr_name:
                raise FormatError(f"attribute {quote(name)} refers to a function's attribute")
            names.add(name)
            if kind_of(attribute) == AttributeProto.GRAPH:
                graphs[name] = attribute.g
        given = given_inputs(kind, proto, graphs)
        for name in sorted(graphs, key=lambda name: (name != "then_branch", name)):
            stored = self._initializers(graphs[name], {})
            graph = node.subgraphs[name] = self._graph(graphs[name], stored, scope, given or 0)
            if given is not None and len(graph.inputs) != given:
                raise FormatError(f"{name} must have {given} inputs, not {len(graph.inputs)}")
        if graphs:
            captured = {value for graph in node.subgraphs.values() for value in graph.captured}
            node.captured = sorted(captured, key=lambda value: value.name)


def _look_up(scope: Scope, name: str, role: str) -> OnnxValue:
    try:
        value = scope[name]
    except KeyError:
        raise FormatError(f"{role} {quote(text(name))} is not defined") from None
    value.is_used = True
    return value


def _producers_first(nodes: list[Node]) -> list[Node]:
    """ONNX demands this order, but onnxruntime does not, so files without it exist."""
    places = {value: place for place, node in enumerate(nodes) for value in node.outputs if value}
    sources = [[places[value] for value in node.reads() if value in places] for node in nodes]
    if all(source < place for place, before in enumerate(sources) for source in before):
        return nodes
    try:
        return [nodes[i] for i in TopologicalSorter(dict(enumerate(sources))).static_order()]
    except CycleError as error:
        place: int = error.args[1][0]
        raise FormatError(f"node {quote(nodes[place].name)} depends on itself") from None
