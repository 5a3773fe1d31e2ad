"""Collects the moments, reads and events of a trace."""

from collections import Counter
from collections.abc import Sequence

from ....dialects.analysis.dynamic_shapes import limits_of
from ....dialects.analysis.fingerprints import Fingerprints, Pairs
from ....dialects.analysis.interface import FED_BY_NAME, file_dim_names, is_fed_by_name
from ....dialects.analysis.memory import handed_on, original_type
from ....dialects.definitions.traits import VARIABLES, Role, Trait
from ....dialects.dtypes import INTEGERS, DType
from ....dialects.frameworks.tf_conventions import FUNCTION_LIBRARY
from ....dialects.ir.bookkeeping import graph_meaning, model_meaning
from ....dialects.ir.graph import GraphOp, graphs_in, inputs_of
from ....dialects.ir.layouts import conversion_steps
from ....dialects.ir.literals import as_int, as_text, quote
from ....dialects.ir.node import NodeOp, Tensor
from ...runtime.indices import index_limits
from ..conditions import Conditions, as_term
from ..heads import Fed, Op, Variable
from ..origins import Origins
from ..terms import Term
from ..trace import (
    STORE,
    Event,
    Input,
    Moment,
    Read,
    Result,
    Significance,
    Storage,
    Trace,
    Unsupported,
)
from .operators import Operators
from .stacks import Stacks

Symbol = Term | Storage
"""What travels along a data edge: a value, or a ref to memory."""

_NO_SETTINGS = (FED_BY_NAME, FUNCTION_LIBRARY, "_graph_has_been_added")
"""The first two are compared where they take effect. The last only tells atc to refuse a file."""
_RESTATED = ("index", "dtype", "shape")
"""Attributes of an input that say what its place and its type say."""


class Recorder:
    def __init__(self, graph: GraphOp, operators: Operators) -> None:
        self.terms, self.operators, self.trace = (
            operators.terms,
            operators,
            Trace(graph, Origins(graph)),
        )
        operators.origins, self._stacks = self.trace.origins, Stacks()
        self.terms.used = self.trace.terms
        self._variables: dict[str, Storage] = {}
        self._resources: dict[Term, Storage] = {}
        self._allocations: dict[Term, object] = {}
        """For each handle whose origin is known, which memory it stands for."""
        nodes = [node for each in graphs_in(graph) for node in each.nodes()]
        self._declarations = {
            node.node_name: node.outputs[0]
            for node in nodes
            if node.role in VARIABLES and node.outputs and not node.inputs
        }
        names = Counter(node.node_name for node in nodes if node.role is Role.CONSTANT)
        operators.shared_names = {name for name, count in names.items() if count > 1}
        library = operators.fingerprints.library(graph)
        operators.library = library if isinstance(library, bytes) else b""
        self.trace.settings = _settings_of(graph, operators.fingerprints)
        inputs = inputs_of(graph)
        indices = {as_int(node.attributes.get("index")) for node in inputs} - {None}
        self._places = {node: place for place, node in enumerate(inputs)}
        self.trace.is_fed_by_name = is_fed_by_name(graph)
        self._inputs_are_numbered = len(indices) == len(inputs)
        has_integers = any(
            value.type.dtype in INTEGERS for node in inputs for value in node.outputs
        )
        self._index_limits = index_limits(graphs_in(graph)) if has_integers else {}

    def finish(self) -> Trace:
        self.terms.used = {}
        self._share_writers()
        self._stacks.drop_repeated_types()
        return self.trace

    def _share_writers(self) -> None:
        """Handles may stand for the same memory. One of unknown origin may stand for any."""
        are_known = self._resources.keys() <= self._allocations.keys()
        writers: dict[object, list[Event]] = {}
        for handle, storage in self._resources.items():
            shared = writers.setdefault(self._allocations[handle] if are_known else None, [])
            shared += storage.writers
            storage.writers = shared

    def moment(
        self, waits_for: list[Moment], conditions: Conditions, needs_all: bool = True
    ) -> Moment:
        self.trace.moments.append(moment := Moment(waits_for, conditions, needs_all))
        return moment

    def graph_input(self, node: NodeOp) -> Term:
        trace, type, where = self.trace, node.outputs[0].type.unnamed, node.describe()
        trace.origins.note(node)
        place = self._places.get(node)
        if place is not None and self._inputs_are_numbered:
            place = as_int(node.attributes.get("index"))
        term = self.terms.make(Fed(node.node_name, type.data), (), type, where)
        fingerprints = self.operators.fingerprints
        logical = fingerprints.port(type, node.output_ports[0])
        attributes = tuple([p for p in fingerprints.attributes(node) if p[0] not in _RESTATED])
        named, limit = node.outputs[0].type, self._index_limits.get(node)
        name, hints = node.node_name, file_dim_names(node)
        trace.inputs.append(
            Input(
                name,
                place,
                where,
                type,
                term,
                logical,
                attributes,
                named,
                hints,
                limit,
                limits_of(node),
            )
        )
        return term

    def note_condition(self, node: NodeOp, condition: Term) -> None:
        if condition.source is None and isinstance(condition.head, Fed | Op):
            self.trace.free_loops.add(node)

    def variable(self, name: str, use: Tensor) -> Storage:
        if name not in self._variables:
            declared, label = self._declarations.get(name, use), f"variable {quote(name)}"
            type = original_type(declared)
            initial = self.terms.make(Variable(name, type.unnamed.data), (), type, label)
            stored_type = None if type is declared.type else declared.type
            if stored_type is not None and conversion_steps(type, stored_type) is None:
                raise Unsupported(f"{label} is stored in a layout with no known conversion")
            self._variables[name] = Storage(label, initial, stored_type)
        return self._variables[name]

    def read(self, symbol: Symbol, moment: Moment, where: str) -> Term:
        if isinstance(symbol, Term):
            return symbol
        initial = symbol.initial
        term = self.terms.make(Read(symbol, moment, where), (initial,), initial.type, where)
        self.trace.reads.append(term)
        if symbol.stored_type is None or initial.type is None:
            return term
        steps = conversion_steps(initial.type, symbol.stored_type)
        return self.terms.moved(term, steps or (), where)

    def event(self, significance: Significance, node: NodeOp, moment: Moment, where: str) -> Event:
        term = as_term(moment.conditions, self.terms)
        self.trace.events.append(
            Event(significance, node.kind, node.node_name, where, moment, term)
        )
        return self.trace.events[-1]

    def results_of(self, event: Event, node: NodeOp) -> list[Term]:
        make = self.terms.make
        return [make(Result(event, v.index), (), v.type, event.where) for v in node.outputs]

    def store(self, variable: Storage, value: Term, source: NodeOp, moment: Moment) -> None:
        event = self.event(Significance.WRITE, source, moment, source.describe())
        event.kind, event.args, event.storages = STORE, [variable.initial, value], [variable]
        variable.writers.append(event)

    def _resource(self, handle: Term) -> Storage:
        if handle not in self._resources:
            self._resources[handle] = Storage(f"the resource of {handle.origin}", handle)
        return self._resources[handle]

    def effect(
        self, node: NodeOp, inputs: Sequence[Symbol], moment: Moment, where: str
    ) -> list[Symbol]:
        """Record a node that writes, or that may do anything, and give its outputs."""
        kind = node.kind
        resources = [
            self._resource(symbol)
            for operand, symbol in enumerate(inputs)
            if isinstance(symbol, Term)
            and (
                node.input_type(operand).dtype is DType.RESOURCE
                or (operand == 0 and node.role is Role.STACK and kind != "Stack")
            )
        ]
        if node.kind_has(Trait.READS_RESOURCE) and resources:
            value = self.read(resources[0], moment, where)
            args = [value, *(self.read(symbol, moment, where) for symbol in inputs[1:])]
            return [*self.operators.outputs(node, args, where)]
        storages = [symbol for symbol in inputs if isinstance(symbol, Storage)] + resources
        significance = (
            Significance.WRITE
            if storages
            else Significance.VALUE
            if node.kind_has(Trait.MAKES_RESOURCE)
            else Significance.UNKNOWN
        )
        event = self.event(significance, node, moment, where)
        # The arguments of a known writer tell its types, in whichever layout.
        is_known = bool(node.written_ports)
        event.signature = (self.operators.operation if is_known else self.operators.signature)(node)
        event.args = [
            symbol.initial if isinstance(symbol, Storage) else symbol for symbol in inputs
        ]
        event.storages = storages
        # To fit a node takes long, so it is done only where the answer can matter.
        if significance is Significance.UNKNOWN:
            event.misfit = node.misfit
        for storage in storages:
            storage.writers.append(event)
        results = self.results_of(event, node)
        if node.role is Role.STACK:
            self._stacks.note(node, event)
        if significance is Significance.VALUE and results:
            self._allocations[results[0]] = as_text(node.attributes.get("shared_name")) or event
        outputs: list[Symbol] = [*results]
        for operand, symbol in enumerate(inputs):
            for output in handed_on(node, operand) if isinstance(symbol, Storage) else ():
                outputs[output.index] = symbol
        return outputs


def _settings_of(graph: GraphOp, fingerprints: Fingerprints) -> Pairs:
    entries = [
        entry for part in (*model_meaning(graph), *graph_meaning(graph)) for entry in part.items()
    ]
    return tuple(
        [(key, fingerprints.attribute(v)) for key, v in entries if key not in _NO_SETTINGS]
    )
