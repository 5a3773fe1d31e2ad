"""Shape inference: the dims of each value, and the elements of small integer tensors."""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from xdsl.utils.exceptions import VerifyException

from ..definitions.dims import Dim, unknown_integer, unknowns_made
from ..definitions.expressions import constant_value
from ..definitions.facts import HOLD_DIMS, Facts, Misfit, is_small
from ..definitions.fitting import Fit
from ..definitions.traits import FORWARDERS, VARIABLES, Role
from ..dtypes import ALL_FLOATS, DType
from ..ir.attributes import DenseAttr
from ..ir.graph import GraphOp
from ..ir.literals import FALSE
from ..ir.node import NodeOp, Tensor, producer
from ..ir.wiring import type_of
from .forced_dims import forced_dims
from .interface import DEFAULT_VALUE
from .lattice import MAX_ROUNDS, NOTHING, Carried, declared_facts, join, with_logical
from .memory import mutable_values, same_memory
from .node_shapes import found_by_definition, held_to, seen_through, with_declared
from .order import is_back_edge, topological_order
from .subgraph_ports import port_bindings
from .subgraph_shapes import Results, rule_for

_MAX_SYMBOLS = 16
"""An unknown integer tensor with more elements is taken for data, and not for dims."""

_INDEX = Facts(DType.INT32, [])
_HAND_ON = FORWARDERS | {Role.SWITCH, Role.MERGE}


class _Memory(NamedTuple):
    """What holds of equal nodes in any graph. A pipeline infers much the same again and again."""

    distinct: dict[object, Facts]
    results: dict[object, tuple[Sequence[Facts], object]]
    """The keys hold ids, so each entry keeps the objects behind them alive."""


_MAX_REMEMBERED = 2**15
_memories = {is_compiled: _Memory({}, {}) for is_compiled in (False, True)}


class Shapes:
    """What is known of each value of a graph and of its subgraphs. It changes nothing.

    A dim that is a number holds whenever its node runs. In a loop, a symbol may stand for another
    number in each iteration. Where a node is opaque, its declared types stand.
    Named dims that the graph forces to be equal get one symbol.

    `fit_of` is for a caller that has changed types, and knows how the nodes fitted before.
    """

    def __init__(
        self, graph: GraphOp, fit_of: Callable[[NodeOp], Fit | None] = attrgetter("fit")
    ) -> None:
        self._fit_of, self._is_compiled = fit_of, graph.is_compiled
        self._outputs: dict[NodeOp, Sequence[Facts]] = {}
        self._arguments: dict[NodeOp, Facts] = {}
        self._carried: dict[NodeOp, list[Carried]] = {}
        self._failures: dict[GraphOp, dict[NodeOp, str]] = {}
        self._mutable: set[Tensor] = set()
        self._resized: set[Tensor] = set()
        self._distinct, self._remembered = _memories[self._is_compiled]
        self._graph = graph
        self._forced: dict[Dim, Dim] = {}
        self._infer_graph(graph)
        self._forced = forced_dims(graph, self)
        if self._forced:
            self._carried.clear()
            self._infer_graph(graph)

    def facts(self, value: Tensor) -> Facts:
        """Of the tensor as it is stored. For a node that was not inferred, what it declares."""
        node = producer(value)
        if value in self._resized:  # Each read may find another shape.
            return declared_facts(value.type.unnamed, node.output_ports[value.index])
        if (outputs := self._outputs.get(node)) is None:
            outputs = self._record(node, self._declared(node))
        return outputs[value.index]

    def input_facts(self, node: NodeOp, operand: int) -> Facts:
        """Of a data operand as its node sees it, which may be through a view."""
        port = node.input_ports[node.ports.connected[operand]]
        return seen_through(port, self.facts(node.all_inputs[operand]))

    @property
    def failure(self) -> tuple[NodeOp, str] | None:
        """The first node that fits its declared inputs, but not those that were found, and why."""
        return next(iter(self._failures[self._graph].items()), None)

    def infer(self, node: NodeOp) -> None:
        """Compute a node's outputs from what is known of its operands. Its users are left alone."""
        try:
            outputs = self._found(node)
        except VerifyException as error:
            cause = error.cause if isinstance(error, Misfit) else str(error)
            self._failures.setdefault(node.graph, {}).setdefault(node, cause)
            outputs = self._declared(node)
        self._record(node, outputs)

    # For the rules of nodes that run subgraphs.

    def enter(self, node: NodeOp, slot: int, inputs: Sequence[Facts]) -> Results:
        graph, bindings = node.subgraphs[slot], port_bindings(node, slot)
        self._arguments.update({data: inputs[port] for data, port in bindings.arguments})
        self._infer_graph(graph)
        results = [known for end in graph.net_outputs() for known in self._inputs(end)]
        results = results or list(map(self.facts, graph.returned))
        return dict(zip(bindings.results, results, strict=True))

    def can_work(self, node: NodeOp, slot: int) -> bool:
        return not self._failures[node.subgraphs[slot]]

    def carried(self, node: NodeOp, count: int) -> Sequence[Carried]:
        if len(self._carried.get(node, ())) != count:
            self._carried[node] = [Carried() for _ in range(count)]
        return self._carried.get(node, ())

    def _infer_graph(self, graph: GraphOp) -> None:
        ordered = topological_order(graph.nodes())
        if graph not in self._failures:
            self._mutable |= mutable_values(graph)
            resizing = [node for node in ordered if node.attributes.get("validate_shape") == FALSE]
            self._resized |= same_memory(value for node in resizing for value in node.inputs[:1])
        headers = [node for node in ordered if node.role is Role.MERGE and _back_edges(node)]
        rounds = 0
        while True:
            self._failures[graph] = {}
            for node in ordered:
                self.infer(node)
            holding = [
                self.carried(merge, 1)[0].holds_for(self.input_facts(merge, operand))
                for merge in headers
                for operand in _back_edges(merge)
            ]
            if all(holding):
                return
            if (rounds := rounds + 1) >= MAX_ROUNDS:
                for merge in headers:
                    self.carried(merge, 1)[0].give_up()

    def _inputs(self, node: NodeOp) -> list[Facts]:
        return [self.input_facts(node, operand) for operand in range(len(node.ports.connected))]

    def _found(self, node: NodeOp) -> Sequence[Facts]:
        role = node.role
        if node.regions:
            return self._with_declared(node, self._by_subgraphs(node))
        if role is Role.CONSTANT:
            value = node.attributes.get("value")
            if isinstance(value, DenseAttr) and not is_small(value.type.shape):
                # Its elements are not followed, and weights must not be kept alive.
                descriptor = value.data.descriptor
                return self._once(self._constant, node, descriptor.type, descriptor.port)
            return self._once(self._constant, node, value)
        if role in _HAND_ON and node.is_genuine and node.inputs:
            return self._with_declared(node, self._handed_on(node))
        if (argument := self._arguments.get(node)) is not None:
            return self._with_declared(node, [argument])
        fit = self._fit_of(node)
        if fit is None:
            return self._once(self._declared, node)
        operands = map(self.facts, node.inputs)
        return self._once(lambda node: self._by_definition(node, fit), node, fit, *operands)

    def _once(
        self, find: Callable[[NodeOp], Sequence[Facts]], node: NodeOp, *causes: object
    ) -> Sequence[Facts]:
        """Nodes with the same ports, types and causes share a result that has no new unknowns."""
        parts = node.ports, *map(type_of, node.results), *causes
        if (remembered := self._remembered.get(key := tuple(map(id, parts)))) is not None:
            return remembered[0]
        if len(self._remembered) + len(self._distinct) > _MAX_REMEMBERED:
            self._remembered.clear()
            self._distinct.clear()
        before = unknowns_made()
        outputs = find(node)
        if unknowns_made() == before:
            self._remembered[key] = outputs, parts
        return outputs

    def _by_definition(self, node: NodeOp, fit: Fit) -> Sequence[Facts]:
        before, inputs = unknowns_made(), self._inputs(node)
        found = found_by_definition(node, fit.definition, inputs, self._is_compiled)
        is_new = unknowns_made() != before
        found += [NOTHING] * (len(node.outputs) - len(found))
        return [
            self._shared(held_to(known, value.type, port, self._is_compiled, is_new))
            for known, value, port in zip(found, node.outputs, node.output_ports, strict=False)
        ]

    def _constant(self, node: NodeOp) -> Sequence[Facts]:
        value = node.attributes.get("value")
        if not isinstance(value, DenseAttr) or len(node.outputs) != 1:
            return self._declared(node)
        held = declared_facts(*value.data.descriptor, constant_value(node.outputs[0]))
        return self._with_declared(node, [held])

    def _handed_on(self, node: NodeOp) -> list[Facts]:
        if node.role is not Role.MERGE:
            return [self.input_facts(node, 0)] * len(node.outputs)
        back = _back_edges(node)
        forward = [self.input_facts(node, i) for i in range(len(node.inputs)) if i not in back]
        first = join(forward) if forward else NOTHING
        return [self.carried(node, 1)[0].enter(first) if back else first, _INDEX]

    def _by_subgraphs(self, node: NodeOp) -> list[Facts]:
        rule, results = rule_for(node), None
        if rule is not None and node.is_genuine and _has_bindings(node):
            by_port = dict(zip(node.ports.connected, self._inputs(node), strict=True))
            ports = range(len(node.input_ports))
            results = rule(self, node, [by_port.get(port, NOTHING) for port in ports])
        for graph in node.subgraphs:
            if results is None:
                self._infer_graph(graph)
            self._failures.setdefault(node.graph, {}).update(self._failures[graph])
        given: Mapping[int | None, Facts] = results or {}
        return [given.get(output, NOTHING) for output in range(len(node.outputs))]

    def _declared(self, node: NodeOp) -> list[Facts]:
        pairs = zip(node.outputs, node.output_ports, strict=True)
        return [self._shared(declared_facts(value.type, port)) for value, port in pairs]

    def _with_declared(self, node: NodeOp, found: Sequence[Facts]) -> list[Facts]:
        found = [*found, *[NOTHING] * (len(node.outputs) - len(found))]
        return [
            self._shared(with_declared(known, value.type, port))
            for known, value, port in zip(found, node.outputs, node.output_ports, strict=False)
        ]

    def _shared(self, known: Facts) -> Facts:
        """One object for equal facts, so that equal nodes are found by ids."""
        signs = repr(known.elements) if known.dtype in ALL_FLOATS else None  # 0.0 == -0.0
        key = known.key, signs, known.logical and known.logical.key
        return self._distinct.setdefault(key, known)

    def _record(self, node: NodeOp, outputs: Sequence[Facts]) -> Sequence[Facts]:
        if self._forced:
            outputs = list(map(self._with_forced_dims, outputs))
        pairs = zip(node.outputs, outputs, strict=True)
        recorded = self._outputs[node] = [self._for_users(value, known) for value, known in pairs]
        return recorded

    def _with_forced_dims(self, known: Facts) -> Facts:
        if known.shape is None or self._forced.keys().isdisjoint(known.shape):
            return known
        dims = [self._forced.get(dim, dim) for dim in known.shape]
        return self._shared(with_logical(known.with_shape(dims), known.logical))

    def _for_users(self, value: Tensor, known: Facts) -> Facts:
        """Elements that may change are not known. Other unknown integers get their symbols."""
        if known.elements is not None:
            return self._shared(known.with_elements(None)) if value in self._mutable else known
        if known.dtype not in HOLD_DIMS or not is_small(known.shape):
            return known
        node, size = producer(value), known.size
        is_memory = value in self._mutable or node.role in VARIABLES or node.forwards_ref
        if is_memory or node in self._arguments or DEFAULT_VALUE in node.attributes:
            return known
        if not isinstance(size, int) or size > _MAX_SYMBOLS:
            return known
        return known.with_elements([unknown_integer() for _ in range(size)])


def _back_edges(merge: NodeOp) -> list[int]:
    return [operand for operand, value in enumerate(merge.inputs) if is_back_edge(value)]


def _has_bindings(node: NodeOp) -> bool:
    try:
        for slot in range(len(node.subgraphs)):
            port_bindings(node, slot)
    except VerifyException:
        return False
    return True
