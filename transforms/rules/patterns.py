"""Patterns: what a rule's function builds when it is called on variables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NoReturn

from xdsl.utils.exceptions import DiagnosticException

from ...dialects.definitions import Definition
from ...dialects.definitions.expressions import Arithmetic
from ...dialects.definitions.signatures import Mark

OTHER_ATTRIBUTES = "..."
"""The key under which a `**attributes` variable reaches an op."""


class BadRule(DiagnosticException):
    """A rule is not written as rules must be."""


class Binds(Enum):
    """What a variable stands for."""

    TENSOR = auto()
    OPTIONAL_TENSOR = auto()
    CONSTANT = auto()
    OPTIONAL_CONSTANT = auto()
    REPEATED_TENSORS = auto()
    VALUE = auto()
    """An attribute, or in the place of an operand a constant number or list of integers."""
    OTHER_ATTRIBUTES = auto()


class Placeholder(Arithmetic):
    """A part of a pattern. Nothing is known of it before it is matched."""

    def _refuse(self, *_: object) -> NoReturn:
        raise BadRule("to look at what a pattern matches, `yield` the pattern first")

    __bool__ = __iter__ = __getitem__ = __len__ = _refuse
    shape = dims = rank = size = dtype = layout = elements = property(_refuse)


@dataclass(eq=False)
class Variable(Placeholder):
    name: str
    binds: Binds
    annotation: Any = None


@dataclass(eq=False)
class PatternOp:
    definition: Definition[Any]
    operands: Sequence[Any]
    """By port: placeholders, plain numbers and lists, or None for an input that must be unset."""
    attributes: Mapping[str, Any]
    """One that is left out must have its default."""


@dataclass(eq=False)
class PatternResult(Placeholder):
    op: PatternOp
    index: int


def record(
    definition: Definition[Any], operands: Sequence[Any], keywords: Mapping[str, Any]
) -> Sequence[PatternResult]:
    """What calling an op gives while a pattern is being built."""
    op, signature = (
        PatternOp(definition, *definition.arranged(operands, keywords)),
        definition.signature,
    )
    for name in op.attributes.keys() - signature.attributes.keys() - {OTHER_ATTRIBUTES}:
        raise BadRule(f"{definition.name} has no attribute {name}")
    count = len(signature.outputs)
    for name, attribute in signature.attributes.items():
        if Mark.OUTPUT_COUNT in attribute.marks:
            if not isinstance(repeats := op.attributes.get(name), int):
                raise BadRule(f"in a pattern, {definition.name} needs a number for {name}")
            count += repeats - 1
    return [PatternResult(op, index) for index in range(count)]


def parts_of(pattern: Any) -> Iterator[Variable | PatternOp]:
    """The variables and ops of a pattern, operands first. One that is used twice comes twice."""
    if isinstance(pattern, Variable):
        yield pattern
    elif isinstance(pattern, PatternResult):
        for part in (*pattern.op.operands, *pattern.op.attributes.values()):
            yield from parts_of(part)
        yield pattern.op


def depth_of(pattern: Any) -> int:
    """The most ops on a path through a pattern."""
    if not isinstance(pattern, PatternResult):
        return 0
    return 1 + max(map(depth_of, pattern.op.operands), default=0)


def repeated_variable(pattern: Any) -> Variable | None:
    """The variable by which an operand stands for any number of them."""
    if isinstance(pattern, Variable):
        return pattern if pattern.binds is Binds.REPEATED_TENSORS else None
    if not isinstance(pattern, PatternResult):
        return None
    if pattern.op.definition.repeats_input:
        return None  # It repeats inside this op.
    repeated = [each for each in map(repeated_variable, pattern.op.operands) if each is not None]
    return repeated[0] if repeated else None
