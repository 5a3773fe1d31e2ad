"""What all nodes share. Passes see declared and generic ops through this one interface."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence, Set
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, cast

from xdsl.dialects.builtin import IntegerAttr, StringAttr
from xdsl.ir import Operation, OpResult
from xdsl.irdl import (
    IRDLOperation,
    opt_prop_def,
    opt_region_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import EffectInstance, MemoryEffect, NoTerminator
from xdsl.utils.exceptions import VerifyException

from ..definitions import Definition, Role, Trait, definition_of
from ..definitions.fitting import Fit
from ..definitions.node_fits import fit_of, told_by_sources
from ..definitions.traits import FORWARDERS, VOID_FOR
from ..syntax import node_syntax
from . import wiring
from .literals import TRUE, new_string, quote, with_text_restored
from .ports import MetaAttr, Port, PortsAttr, shows_fusion
from .quantization_offsets import shares_offset
from .types import ControlType, TensorType
from .wiring import operands_of, type_of

if TYPE_CHECKING:
    from xdsl.parser import Parser
    from xdsl.printer import Printer

    from .graph import GraphOp

Tensor = OpResult[TensorType]
Token = OpResult[ControlType]

STATELESS = "_stateless"
"""Set by a reader whose framework vouches that the op is pure."""

_first_use = attrgetter("first_use")

VERIFIED_BY_HAND: dict[type[NodeOp], object] = {}
"""The dialect's own ops, each with its traits. Their declarations say no more than which class each
property has, and what `verify_in_graph` checks several times faster than xDSL."""

_checked_property_sets: set[tuple[object, ...]] = set()


class NodeEffects(MemoryEffect):
    """A pure node has no effects. Any other has unknown ones, so stock passes keep it."""

    @classmethod
    def get_effects(cls, op: Operation) -> Set[EffectInstance] | None:
        node = cast(NodeOp, op)
        # Where a graph names no outputs, a user may fetch any node.
        return frozenset() if node.is_pure and node.graph.lets_dead_nodes_go() else None


class NodeOp(IRDLOperation):
    """A GE node. Operands are its data inputs, then its control inputs. Its last result is a token.

    `attributes` holds the node's GE attributes, and the region its subgraphs.
    """

    TYPE: ClassVar[str] = ""
    INPUTS: ClassVar[tuple[str, ...]] = ("*",)
    """The usual port names. A last name that ends in `*` repeats, numbered from 0."""
    OUTPUTS: ClassVar[tuple[str, ...]] = ("*",)
    KEYWORD: ClassVar[str | None] = None
    """An attribute that the custom syntax spells as `keyword value`."""

    edges = var_operand_def(TensorType | ControlType)
    data_results = var_result_def(TensorType)
    control_result = result_def(ControlType)
    name_attr = prop_def(StringAttr, prop_name="node_name")
    ports_attr = prop_def(PortsAttr, prop_name="node_ports")
    id_attr = opt_prop_def(IntegerAttr, prop_name="node_id")
    meta = opt_prop_def(MetaAttr, prop_name="node_meta")
    subgraph_region = opt_region_def("single_block")

    traits = traits_def(NodeEffects(), NoTerminator())

    # The same identity semantics as xDSL's, without a Python call for each lookup in a set.
    __hash__ = object.__hash__
    __eq__ = object.__eq__  # pyright: ignore[reportAssignmentType]

    @classmethod
    def create(cls, **parts: Any) -> Self:  # pyright: ignore[reportIncompatibleMethodOverride]
        node = super().create(**parts)
        for entries in (node.properties, node.attributes):
            entries.update({key: with_text_restored(attr) for key, attr in entries.items()})
        return node

    def clone_without_regions(self, *args: Any, **options: Any) -> Self:
        copy = super().clone_without_regions(*args, **options)
        copy.model_file = self.model_file
        return copy

    @property
    def model_file(self) -> str | None:
        """For a FileConstant, the file that it was read from. No writer stores this."""
        return getattr(self, "_model_file", None)

    @model_file.setter
    def model_file(self, path: str | None) -> None:
        self._model_file = path

    @classmethod
    @lru_cache(maxsize=1024)
    def usual_ports(cls, inputs: int, outputs: int) -> PortsAttr:
        return PortsAttr.of(_named(cls.INPUTS, inputs), _named(cls.OUTPUTS, outputs))

    @property
    def node_name(self) -> str:
        return self.properties["node_name"].data  # pyright: ignore

    @node_name.setter
    def node_name(self, name: str) -> None:
        self.properties["node_name"] = new_string(name)

    @property
    def op_type(self) -> str:
        """The type that GE's files give."""
        return self.TYPE

    @property
    def kind(self) -> str:
        """What the node does: its type, or the original type of a FrameworkOp."""
        return self.TYPE

    @property
    def ports(self) -> PortsAttr:
        return self.properties["node_ports"]  # pyright: ignore[reportReturnType]

    @property
    def input_ports(self) -> tuple[Port, ...]:
        return self.properties["node_ports"].data.inputs  # pyright: ignore

    @property
    def output_ports(self) -> tuple[Port, ...]:
        return self.properties["node_ports"].data.outputs  # pyright: ignore

    def set_input_port(self, index: int, port: Port) -> None:
        inputs, outputs = self.ports.data
        self.ports_attr = PortsAttr.of((*inputs[:index], port, *inputs[index + 1 :]), outputs)

    def set_output_port(self, index: int, port: Port) -> None:
        inputs, outputs = self.ports.data
        self.ports_attr = PortsAttr.of(inputs, (*outputs[:index], port, *outputs[index + 1 :]))

    @property
    def all_inputs(self) -> Sequence[OpResult[Any]]:
        return operands_of(self)  # pyright: ignore[reportReturnType]

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        """The data operands. Unset ports have none: `ports.connected` gives each one's port."""
        operands: Any = operands_of(self)
        count = len(self.properties["node_ports"].connected)  # pyright: ignore
        return tuple(operands if len(operands) == count else islice(operands, count))

    @property
    def control_inputs(self) -> Sequence[Token]:
        count = len(self.properties["node_ports"].connected)  # pyright: ignore
        return tuple(operands_of(self))[count:]  # pyright: ignore[reportReturnType]

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return tuple(self.results)[:-1]  # pyright: ignore[reportReturnType]

    @property
    def token(self) -> Token:
        return wiring.item_of(self.results, -1)

    def input_type(self, operand: int) -> TensorType:
        """How this node sees a data operand. Passes ask here, never the value."""
        ports: Any = self.properties["node_ports"]
        view = ports.data.inputs[ports.connected[operand]].type
        return view or type_of(wiring.operand_at(self, operand))

    @property
    def graph(self) -> GraphOp:
        return self.parent_op()  # pyright: ignore[reportReturnType]

    @property
    def subgraphs(self) -> list[GraphOp]:
        return cast("list[GraphOp]", wiring.ops_of(self.regions[0].block)) if self.regions else []

    def predecessors(self) -> list[NodeOp]:
        return [*map(producer, operands_of(self))]  # pyright: ignore

    def users(self) -> list[NodeOp]:
        """The nodes that use any result, each once."""
        return list({user: None for result in self.results for user, _ in consumers(result)})

    def control_users(self) -> list[NodeOp]:
        """The nodes that use the token, each once."""
        token = self.token
        return list({user: None for user, _ in consumers(token)}) if token.first_use else []

    @property
    def is_used(self) -> bool:
        return any(map(_first_use, self.results))

    @property
    def is_fused(self) -> bool:
        """Whether this does the work of several ops, and kept the type of one."""
        meta: Any = self.properties.get("node_meta")
        if meta is not None and meta.shows_fusion:
            return True
        return bool(self.attributes) and shows_fusion(self.attributes)

    @property
    def role(self) -> Role | None:
        """The node's place in the structure of its graph, by its type alone."""
        definition = definition_of(self.kind)
        return definition and definition.role

    @property
    def forwards_ref(self) -> bool:
        """Whether it hands on a variable that it gets, without reading or writing it."""
        definition = definition_of(self.kind)
        return definition is not None and definition.forwards_ref

    @property
    def is_genuine(self) -> bool:
        """False for fused nodes and other nodes that only bear the name of an op."""
        return True

    def _fitted(self, definition: Definition[Any] | None) -> Fit | str | None:
        if definition is None or definition.form == "declared":
            return None
        # Anyone may edit a node, and tell no one. So the last fit is kept with all that it read.
        attributes, inputs = self.attributes, self.inputs
        state = (
            definition, *self.properties.values(), *attributes, *attributes.values(),
            *map(type_of, (*inputs, *self.results)),
        )  # fmt: skip
        fit, earlier, told = getattr(self, "_last_fit", None) or (None, None, None)
        if state == earlier and (not told or told == told_by_sources(definition, inputs)):
            return fit
        if not self.is_genuine:
            return None
        fit = fit_of(definition, self.ports, attributes, inputs, self.outputs, self._is_compiled)
        if not (isinstance(fit, str) or fit.is_compiled):  # These depend on its graph too.
            self._last_fit = fit, state, told_by_sources(definition, inputs) or None
        return fit

    def _is_compiled(self) -> bool:
        return self.parent is not None and self.graph.is_compiled

    @property
    def fit(self) -> Fit | None:
        """The node as an application of its definition, if it has one and fits it."""
        fitted = self._fitted(definition_of(self.op_type))
        return None if isinstance(fitted, str) else fitted

    @property
    def misfit(self) -> str | None:
        """Why the node does not fit the definition of its type. Such a node is opaque."""
        fitted = None if self.role else self._fitted(definition_of(self.op_type))
        return fitted if isinstance(fitted, str) else None

    def has(self, trait: Trait) -> bool:
        """Whether its definition makes this promise, and the node fits the definition."""
        definition = definition_of(self.op_type)
        if definition is None or trait not in definition.traits:
            return False
        if trait in VOID_FOR and any(y.type.dtype in VOID_FOR[trait] for y in self.outputs):
            return False
        if definition.role or definition.form == "declared":
            return self.is_genuine
        return isinstance(self._fitted(definition), Fit) and not shares_offset(self)

    def kind_has(self, trait: Trait) -> bool:
        """Like `has`, but also for an op that GE leaves to its framework, such as RefSwitch."""
        definition = definition_of(self.kind)
        return definition is not None and trait in definition.traits and self.misfit is None

    @property
    def may_be_pure(self) -> bool:
        """A quick test by the type alone, without fitting the node."""
        definition = definition_of(self.op_type)
        return STATELESS in self.attributes or bool(definition and Trait.PURE in definition.traits)

    @property
    def is_pure(self) -> bool:
        if self.ports.touches_variable or self.regions:
            return False
        if STATELESS in self.attributes and self.attributes[STATELESS] == TRUE:
            return self.is_genuine and self.misfit is None and not shares_offset(self)
        return self.has(Trait.PURE)

    @property
    def only_forwards(self) -> bool:
        """Whether its one output is its one input."""
        return self.role in FORWARDERS or self.kind in ("Identity", "RefIdentity")

    @property
    def written_ports(self) -> tuple[int, ...]:
        """The input ports that an op of its type writes. GE's files do not mark all of them."""
        definition = definition_of(self.kind)
        return definition.written_ports if definition else ()

    def written_operands(self) -> list[int]:
        """The data operands that this node writes in place."""
        listed, ports = self.written_ports, self.ports
        if not (listed or ports.refs) or self.forwards_ref:
            return []
        return [i for i, port in enumerate(ports.connected) if port in listed or port in ports.refs]

    def describe(self) -> str:
        """Where the node is, for messages."""
        graph = self.parent_op()
        is_in_graph = graph is not None and graph.name == "ge.graph"
        where = f"{cast('GraphOp', graph).describe()}, " if is_in_graph else ""
        return f"{where}node {quote(self.node_name)}"

    def emit_error(self, message: str, underlying_error: Exception) -> NoReturn:
        # xDSL's version attaches the text of the whole module.
        underlying_error.add_note(f"{message}: {self.describe()}")
        raise underlying_error

    def verify(self, verify_nested_ops: bool = True) -> None:
        # xDSL's version prints the whole module with every error, and is three times slower.
        parent = self.parent_op()
        if parent is None or parent.name != "ge.graph":
            raise VerifyException(f"{self.name} must be directly inside a ge.graph")
        self.verify_in_graph(verify_nested_ops)

    def verify_in_graph(self, verify_nested_ops: bool) -> None:
        properties = self.properties
        signature = (type(self), *properties, *map(type, properties.values()))
        if signature not in _checked_property_sets or wiring.successors_of(self):
            self._verify_declaration()
            _checked_property_sets.add(signature)
        elif VERIFIED_BY_HAND.get(type(self)) is not self.traits.traits:
            self._verify_declaration()
        try:
            _verify_edges(self, properties["node_ports"])  # pyright: ignore[reportArgumentType]
            if self.regions:
                _verify_subgraph_region(self)
            self.verify_signature()
        except VerifyException as error:
            raise VerifyException(f"{self.describe()}: {error}") from None
        if verify_nested_ops and self.regions:
            for graph in self.subgraphs:
                graph.verify()

    def _verify_declaration(self) -> None:
        """xDSL's own checks: the IRDL definition, the traits, and a `verify_` method."""
        try:
            self.verify_()
        except VerifyException as error:
            if not isinstance(self.properties.get("node_name"), StringAttr):
                raise
            raise VerifyException(f"{self.describe()}: {error}") from None

    def verify_signature(self) -> None:
        """Check what is particular to the op type. A node that fails here can only be generic."""

    def expect_arity(self, inputs: int | range, outputs: int | range, subgraphs: int = 0) -> None:
        connected = self.ports.connected
        if (count := len(connected)) != inputs:
            _expect_within(self.TYPE, count, inputs, "input")
        if len(self.results) - 1 != outputs:
            _expect_within(self.TYPE, len(self.results) - 1, outputs, "output")
        if subgraphs or self.regions:
            _expect_within(self.TYPE, len(self.subgraphs), subgraphs, "subgraph")
        if connected and connected[-1] >= count:
            raise VerifyException(f"{self.TYPE} cannot have an unset input before a set one")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return node_syntax.parse_node(cls, cls.KEYWORD, parser)

    def print(self, printer: Printer) -> None:
        node_syntax.print_node(self, printer)


def _named(names: Sequence[str], count: int) -> Iterable[Port]:
    repeats = bool(names) and names[-1].endswith("*")
    fixed = names[:-1] if repeats else names
    stem = names[-1][:-1] if repeats else ""
    for index in range(count):
        numbered = stem and f"{stem}{index - len(fixed)}"
        yield Port(fixed[index] if index < len(fixed) else numbered)


producer: Callable[[OpResult[Any]], NodeOp] = attrgetter("op")
"""The node that gives a value."""


def names_of(nodes: Iterable[NodeOp]) -> list[str]:
    """Each `node_name`, without a Python call for each node."""
    return [node.properties["node_name"].data for node in nodes]  # pyright: ignore


def consumers(value: OpResult[Any]) -> list[tuple[NodeOp, int]]:
    """The nodes that use a value, each with its operand index. `ge.return` is not a node."""
    return wiring.uses_of(value, but="ge.return")  # pyright: ignore[reportReturnType]


def is_returned(value: OpResult[Any]) -> bool:
    """Whether `ge.return` hands a value out of its graph."""
    end = value.op.parent and value.op.parent.last_op
    if end is not None and end.name != "ge.return":  # This spares a walk of all its uses.
        return False
    return any(user.name == "ge.return" for user, _ in wiring.uses_of(value))


def _verify_edges(node: Operation, ports: PortsAttr) -> None:
    block, operands = node.parent, operands_of(node)
    data_count, outputs = len(ports.connected), ports.data.outputs
    for index, value in enumerate(operands):
        if not isinstance(value, OpResult) or value.op.parent is not block:
            raise VerifyException(f"operand {index} is not the result of a node of this graph")
        if type(type_of(value)) is not (TensorType if index < data_count else ControlType):
            wanted = "a tensor" if index < data_count else "a control token"
            raise VerifyException(f"operand {index} must be {wanted}, not {value.type}")
    if len(operands) < data_count:
        raise VerifyException(f"{data_count} ports are set, for {len(operands)} operands")
    if [*map(type, map(type_of, node.results))] != [TensorType] * len(outputs) + [ControlType]:
        raise VerifyException(f"results must be {len(outputs)} tensors, then a control token")
    for port in outputs:
        if port.type is not None or not port.is_set:
            raise VerifyException("an output port cannot be unset or have a type of its own")


def _verify_subgraph_region(node: Operation) -> None:
    blocks = [block for region in node.regions for block in region.blocks]
    if len(blocks) != 1 or {op.name for op in blocks[0].ops} != {"ge.graph"}:
        raise VerifyException("its region must hold one or more ge.graph ops, and nothing else")


def at_least(count: int) -> range:
    return range(count, 2**62)


def _expect_within(op_type: str, count: int, allowed: int | range, noun: str) -> None:
    is_allowed = count in allowed if isinstance(allowed, range) else count == allowed
    if not is_allowed:
        raise VerifyException(f"{op_type} takes {_amount(allowed, noun)}, not {count}")


def _amount(allowed: int | range, noun: str) -> str:
    if isinstance(allowed, int):
        return f"{allowed} {noun}{'' if allowed == 1 else 's'}"
    if allowed == at_least(allowed.start):
        return f"at least {_amount(allowed.start, noun)}"
    return f"{allowed.start} or {_amount(allowed[-1], noun)}"
