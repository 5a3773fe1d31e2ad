"""Which value of its source each value of a compiled graph stands for."""

import re
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ...dialects.analysis.interface import value_name
from ...dialects.analysis.order import reachable, topological_order
from ...dialects.definitions import Role, Trait
from ...dialects.definitions.traits import CONSTANTS
from ...dialects.ir.graph import GraphOp, first_graph, inputs_of
from ...dialects.ir.layouts import is_plain
from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ...dialects.ir.provenance import member_names, packing_of, recorded_origin
from ...dialects.ir.types import UNKNOWN_DIM, TensorType
from ...dialects.origins import logical_type
from ...interpreters import Session
from ...interpreters.runtime.arrays import Array
from ..input_shapes import set_input_shapes

_MADE_UP = re.compile(
    r"^(dynamic_const|trans|PartitionedCall)_|_huawei_aipp|_Initializer_|Constant"
)
"""Members that the compiler has named itself, and ONNX's constants, of which repeats are merged."""


class NotFromSource(DiagnosticException):
    def __init__(self, node: NodeOp, why: str) -> None:
        super().__init__(f"{node.describe()} does not fit the source: {why}")


class SourcePairing:
    """A compiled graph and its source, which gets the compiled sizes of its inputs."""

    def __init__(self, compiled: GraphOp, source: ModuleOp) -> None:
        self.source = source
        nodes = topological_order(first_graph(source).nodes())
        self.named = {node.node_name: node for node in nodes}
        self._place = {node: place for place, node in enumerate(nodes)}
        self._fix_inputs(compiled)
        self.constant_nodes: set[NodeOp] = set()
        self._same: dict[Tensor, Tensor] = {}
        self._find_constants_and_repeats(nodes)

        self.origins: dict[Tensor, Tensor] = {}
        """By compiled value, in the order of a run. Constants and partial results have none."""
        self.conversions: set[NodeOp] = set()
        """The nodes that the compiler has added, to store a value in another way."""
        for node in topological_order(compiled.nodes()):
            if node.outputs and not is_weight(node):
                self._pair(node)
        for value, origin in self.origins.items():
            if _differ(logical_of(value), origin.type, producer(value).role is Role.INPUT):
                gives = f"it gives {logical_of(value).summary}"
                why = f"{gives}, but {quote(value_name(origin))} is {origin.type.summary}"
                raise NotFromSource(producer(value), why)

    def same(self, value: Tensor) -> Tensor:
        """The first source value with these elements: the compiler drops reshapes and repeats."""
        return self._same.get(value, value)

    def members(self, node: NodeOp) -> list[NodeOp]:
        """The source nodes that a compiled one names, other than constants."""
        names = [*member_names(node), node.node_name]
        names += [recorded_origin(value)[0] or "" for value in node.outputs]
        found = [self.named[name] for name in names if name in self.named]
        return [member for member in found if member not in self.constant_nodes]

    @cached_property
    def constants(self) -> dict[Tensor, Array]:
        """The source's constant operands, computed as the compiler computes them."""
        paired = reachable(map(producer, self.origins.values()), NodeOp.predecessors)
        used = (x for n in paired if n not in self.constant_nodes for x in n.inputs)
        values = [x for x in dict.fromkeys(used) if producer(x) in self.constant_nodes]
        arrays = Session(self.source, input_seed=0).run(fetches=[*map(value_name, values)])
        return dict(zip(values, arrays, strict=True))

    def _fix_inputs(self, compiled: GraphOp) -> None:
        """The compiler fixes unknown dims, and may be given another batch size."""
        shapes: dict[str, list[int]] = {}
        for node in inputs_of(compiled):
            if node.kind == "AippData":
                continue
            if (namesake := self.named.get(node.node_name)) is None or not namesake.outputs:
                raise NotFromSource(node, "the source has no input of this name")
            last = next((user for user in node.users() if user.kind == "Aipp"), node)
            dims, own = logical_of(last.outputs[0]).shape, namesake.outputs[0].type.shape
            if namesake.role is Role.INPUT and dims and (own is None or len(own) == len(dims)):
                pairs = zip((own or dims)[1:], dims[1:], strict=True)
                fixed = (dims[0], *(new if old == UNKNOWN_DIM else old for old, new in pairs))
                shapes |= {node.node_name: [*fixed]} if fixed != own else {}
        if shapes:
            set_input_shapes(self.source, shapes)

    def _find_constants_and_repeats(self, nodes: list[NodeOp]) -> None:
        firsts: dict[object, NodeOp] = {}
        for node in nodes:
            if node.has(Trait.READS_ONLY_SHAPES):
                is_constant = all(x.type.size is not None for x in node.inputs)
            else:
                is_constant = self.constant_nodes.issuperset(map(producer, node.inputs))
            if is_weight(node) or (is_constant and node.is_pure):
                self.constant_nodes.add(node)
            if node.has(Trait.ONLY_RESHAPES):
                self._same.update(zip(node.outputs, map(self.same, node.inputs), strict=False))
            elif node.is_pure:
                operands = [(self.same(x), x.type) for x in node.inputs]
                key = (node.kind, node.ports, *node.attributes.items(), *operands)
                first = firsts.setdefault((key, *(y.type for y in node.outputs)), node)
                self._same.update(zip(node.outputs, first.outputs, strict=True))

    def _pair(self, node: NodeOp) -> None:
        members, first = self.members(node), node.outputs[0]
        # A fused node is named after its first member, which may be a conversion.
        own = [node.node_name, *(member_names(node) if node.is_fused else ())]
        if node.inputs and _is_conversion(node) and self.named.keys().isdisjoint(own):
            self.conversions.add(node)
            if (origin := self._converted(node.inputs[0], first)) is not None:
                self.origins[first] = origin
                return
        if node.kind == "Aipp" and node.inputs and node.inputs[0] in self.origins:
            members = [producer(self.origins[node.inputs[0]])]
        if node.is_fused or not (members or node in self.conversions):
            for name in member_names(node):
                if name not in self.named and not _MADE_UP.search(name):
                    raise NotFromSource(node, f"the source has no node {quote(name)}")
        if not members:
            return
        last = max(members, key=self._place.__getitem__)
        for value in node.outputs:
            name, index = recorded_origin(value)
            member = self.named.get(name or "")
            # A name that was recorded early misses what was folded in afterwards.
            if member is None or (len(node.outputs) == 1 and member is not last):
                member, index = last, value.index
            if index < len(member.outputs):
                self.origins[value] = member.outputs[index]
        if node not in self.conversions and not node.has(Trait.ONLY_RESHAPES):
            self._forget_partial_results(node)

    def _converted(self, given: Tensor, result: Tensor) -> Tensor | None:
        """A conversion keeps its source value, unless it stands for a Transpose as well."""
        origin, node = self.origins.get(given), producer(result)
        before, after = logical_of(given), logical_of(result)
        if is_plain(packing_of(given).stored.layout):  # A plain tensor may be seen in any shape.
            before = logical_type(node.input_type(0), node.input_ports[0]) or before
        if origin is None or _long_dims(before) == _long_dims(after):
            return origin
        moves = [m for m in self._readers(origin) if m.kind in ("Transpose", "TransposeD")]
        fitting = [m.outputs[0] for m in moves if m.outputs[0].type.shape == after.shape]
        is_reordered = sorted(_long_dims(before)) == sorted(_long_dims(after))
        return next(iter(fitting), None) if is_reordered else origin

    def _readers(self, value: Tensor) -> list[NodeOp]:
        users = [user for user, _ in consumers(value)]
        return [*reachable(users, lambda n: n.users() if n.has(Trait.ONLY_RESHAPES) else ())]

    def _forget_partial_results(self, node: NodeOp) -> None:
        """Of several nodes that the compiler makes of one, only the last gives its value."""
        own = {self.origins.get(value) for value in node.outputs}
        pending = list(node.inputs)
        while pending:
            value = pending.pop()
            if value in self.origins and self.origins[value] in own:
                del self.origins[value]
                pending += producer(value).inputs


def is_weight(node: NodeOp) -> bool:
    return node.role in CONSTANTS


def logical_of(value: Tensor) -> TensorType:
    return packing_of(value).logical or value.type


def _is_conversion(node: NodeOp) -> bool:
    kinds = ("Cast", "TransData", "CacheUpdate")
    return (
        node.kind in kinds or node.node_name.startswith("trans_") or node.has(Trait.ONLY_RESHAPES)
    )


def _long_dims(type: TensorType) -> list[int]:
    return [dim for dim in type.shape or () if dim != 1]


def _differ(compiled: TensorType, source: TensorType, is_input: bool) -> bool:
    """Behind the inputs, only sizes tell: the compiler drops reshapes."""
    if None in (compiled.size, source.size):
        return False
    return _long_dims(compiled) != _long_dims(source) if is_input else compiled.size != source.size
