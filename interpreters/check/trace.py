"""What a graph does: its terms, its events, and their order."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from xdsl.utils.exceptions import DiagnosticException

from ...dialects.analysis.dynamic_shapes import Limits
from ...dialects.analysis.fingerprints import Pairs
from ...dialects.definitions.registry import types_with
from ...dialects.definitions.traits import Role
from ...dialects.dtypes import DType
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp
from ...dialects.ir.types import TensorType
from .conditions import Conditions
from .heads import Head
from .origins import Origins
from .signatures import NodeSignature
from .terms import Term


class Unsupported(DiagnosticException):
    """The graph does something that a trace cannot express."""


@dataclass(eq=False, slots=True)
class Moment:
    """A point in a run. It comes after the moments that it waits for."""

    waits_for: list[Moment]
    conditions: Conditions
    needs_all: bool = True
    """False at a Merge or an Exit, which waits for one of them."""


@dataclass(eq=False)
class Storage:
    """A variable, a stack, or a tensor that is written in place."""

    label: str
    initial: Term
    stored_type: TensorType | None = None
    """For a variable that is stored converted. Its reads are then of the original type."""
    writers: list[Event] = field(default_factory=lambda: [])


STORE = "store"
"""The kind of event in which a variable ref, or a marked output, sets a variable."""
_BACK_EDGES = types_with(Role.NEXT_ITERATION)


class Significance(Enum):
    OUTPUTS = auto()
    WRITE = auto()
    UNKNOWN = auto()
    """An op that is not known to be pure, or that repeats subgraphs."""
    VALUE = auto()
    """It matters only through its results: a new stack, or the head of a loop."""
    MILESTONE = auto()
    """It matters only through what it waits for: a NoOp that users run, or a loop's back edge."""


@dataclass(eq=False)
class Event:
    """A node that is matched with one of the other graph, by its name if possible."""

    significance: Significance
    kind: str
    name: str
    where: str
    moment: Moment
    conditions: Term
    """The branches and loops under which it runs."""
    signature: NodeSignature | None = None
    args: list[Term] = field(default_factory=lambda: [])
    storages: list[Storage] = field(default_factory=lambda: [])
    """What it writes."""
    misfit: str | None = None
    """Why its node is opaque, if it is."""

    @property
    def ends_round(self) -> bool:
        return self.kind in _BACK_EDGES


@dataclass(eq=False)
class Read(Head):
    storage: Storage
    moment: Moment
    where: str


@dataclass(frozen=True, slots=True)
class Result(Head):
    event: Event
    index: int


class Input(NamedTuple):
    name: str
    place: int | None
    """None for a subgraph's input that its parent does not give."""
    where: str
    type: TensorType
    term: Term
    logical: Pairs
    """What its descriptor says beyond its type."""
    attributes: Pairs
    """Its default, and whatever else decides the value that the graph gets."""
    named_type: TensorType
    hints: tuple[str, ...]
    """The names that its file gave its dims. Those of one name are likely to be equal."""
    index_limit: int | None
    """The size of the least dim that it indexes."""
    limits: Limits


class Declared(NamedTuple):
    term: Term
    type: TensorType
    """With the names of its dims."""
    where: str
    output: int


class Output(NamedTuple):
    name: str
    type: TensorType
    logical: Pairs
    is_named: bool
    """False if it only goes by the name of the node that gives it."""


class End(NamedTuple):
    """A value that nothing uses, in a graph that names no outputs."""

    where: str
    type: TensorType
    term: Term
    conditions: Term


@dataclass
class Trace:
    graph: GraphOp
    """It must stay as it was traced."""
    origins: Origins
    moments: list[Moment] = field(default_factory=lambda: [])
    """In an order in which they can happen."""
    events: list[Event] = field(default_factory=lambda: [])
    reads: list[Term] = field(default_factory=lambda: [])
    settings: Pairs = ()
    """What the graph and its model say that may decide results, such as a precision mode."""
    is_fed_by_name: bool = False
    inputs: list[Input] = field(default_factory=lambda: [])
    outputs: list[Output] = field(default_factory=lambda: [])
    ends: dict[str, End] = field(default_factory=lambda: {})
    values: dict[str, Term] = field(default_factory=lambda: {})
    """The outputs of nodes by name, producers first. Equal names are likely equal values."""
    named_moments: dict[str, Moment] = field(default_factory=lambda: {})
    terms: dict[Term, None] = field(default_factory=lambda: {})
    """Arguments first."""
    declared: list[Declared] = field(default_factory=lambda: [])
    """The outputs of the nodes that always run."""
    sites: dict[NodeOp, list[tuple[int, Term]]] = field(default_factory=lambda: {})
    """Where a run meets terms: by the index of an output, or the complement of an operand's."""
    free_loops: set[NodeOp] = field(default_factory=lambda: set())
    """The Switches and loop ops whose condition nothing computes."""
    rounded: dict[Term, DType] = field(default_factory=lambda: {})
    """The constants that are exact only to the last digit of a short type that they had."""
