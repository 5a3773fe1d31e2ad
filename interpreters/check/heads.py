"""What a term does with its arguments. Two terms of one head and the same arguments are one."""

from collections.abc import Hashable
from dataclasses import dataclass

from ...dialects.ir.layouts import Shape, Step
from ...dialects.ir.types import TensorSpec
from .signatures import NodeSignature


class Head:
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Op(Head):
    """One output of an op that only computes."""

    signature: NodeSignature
    index: int


@dataclass(frozen=True, slots=True)
class Move(Head):
    step: Step


@dataclass(frozen=True, slots=True)
class Broadcast(Head):
    shape: Shape


@dataclass(frozen=True, slots=True)
class Constant(Head):
    key: Hashable


@dataclass(frozen=True, slots=True)
class Stripped(Head):
    """A constant without data. Its name stands for that."""

    key: Hashable


@dataclass(frozen=True, slots=True)
class Fed(Head):
    name: str
    type: TensorSpec


@dataclass(frozen=True, slots=True)
class Variable(Head):
    """The value that it has at first."""

    name: str
    type: TensorSpec


@dataclass(frozen=True, slots=True)
class Parameter(Head):
    """What a loop's subgraph gets in any round."""

    depth: int
    port: int
    type: TensorSpec


@dataclass(frozen=True, slots=True)
class Choice(Head):
    """An If or a Case. Its arguments are the selector, and the result of each branch."""

    kind: str


@dataclass(frozen=True, slots=True)
class Branch(Head):
    """The condition that a Switch on this predicate picks one output."""

    output: int


@dataclass(frozen=True, slots=True)
class InLoop(Head):
    """The condition of being in a frame of this name, or in a subgraph of this depth."""

    loop: str | int


@dataclass(frozen=True, slots=True)
class AllOf(Head):
    """Its arguments are a set of conditions. Their order means nothing."""


@dataclass(frozen=True, slots=True)
class Mark(Head):
    """Something else that nothing computes, and that only equals its like."""

    name: str
    details: Hashable = None


NOTHING = Mark("nothing")
