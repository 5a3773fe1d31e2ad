"""Small graphs that hold a pattern."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp

from ...dialects.definitions import Definition, Expr, Facts, Misfit, NotKnown, constant
from ...dialects.definitions.expressions import Leaf, interpret
from ...dialects.definitions.facts import static
from ...dialects.definitions.signatures import Mark, PortDefinition, port_of_each
from ...dialects.dtypes import DType
from ...dialects.ir.builder import GraphBuilder
from ...dialects.ir.layouts import Shape
from ...dialects.ir.types import tensor
from ...transforms.rules.patterns import (
    OTHER_ATTRIBUTES,
    Binds,
    PatternOp,
    PatternResult,
    Variable,
    repeated_variable,
)
from .choices import DTYPES, Chooser, TensorChoice, elements

_TRIES_FOR_AN_OP = 30
_OPTIONAL = (Binds.OPTIONAL_TENSOR, Binds.OPTIONAL_CONSTANT)
_CONSTANT = (Binds.CONSTANT, Binds.OPTIONAL_CONSTANT)
_TOLD_BY_EDGES = (Mark.INPUT_COUNT, Mark.DECLARED)


class Instance(NamedTuple):
    patterns: Sequence[PatternResult]
    choices: Mapping[object, Any]
    dtype: DType
    layout: str
    """Of the tensors with four dims."""
    named_size: int
    """Dims of this size are declared as unknown, under one name. 0 for none."""


class Built(NamedTuple):
    module: ModuleOp
    inputs: Mapping[str, tuple[Shape, DType]]


def draw(
    patterns: Sequence[PatternResult], rng: Random, like: Instance | None = None
) -> Instance | None:
    """A random instance, if one is found. One that is `like` another keeps most of its choices."""
    instance = Instance(
        patterns,
        {},
        rng.choice(DTYPES),
        rng.choice(("ND", "NCHW", "NCHW", "NHWC")),
        rng.choice((0, 0, 0, 2, 3)),
    )
    if like is not None:
        kept = {key: choice for key, choice in like.choices.items() if rng.random() < 0.7}
        dtype = rng.choice((like.dtype, instance.dtype))
        instance = instance._replace(choices=kept, layout=like.layout, dtype=dtype)
    filler = _Filler(instance, rng)
    try:
        filler.results()
    except (Misfit, NotKnown):
        return None
    return instance._replace(choices=filler.choices)


def build(instance: Instance) -> Built:
    filler, g = _Filler(instance, Random(0)), GraphBuilder("instance")
    results, inputs = filler.results(), dict[str, tuple[Shape, DType]]()

    def declared(expr: Expr) -> Expr:
        if not isinstance(expr, Leaf):
            return expr
        name, shape = filler.names[expr], static(expr.dims)
        inputs[name] = shape, expr.dtype
        dims = ["n" if dim == instance.named_size else dim for dim in shape]
        value = g.data(name, tensor(dims, expr.dtype, expr.layout))
        return Leaf(Facts.of(value.type), value)

    def applied(op: Any, operands: list[Expr | None]) -> Sequence[Expr]:
        return op.definition.apply_checked(operands, op.attributes).results

    g.output(*interpret(results, {}, declared, applied))
    return Built(g.module(), inputs)


def lone_op(definition: Definition[Any]) -> list[PatternResult]:
    """The pattern of one op on any operands, with any attributes."""
    by_kind = {"optional": Binds.OPTIONAL_TENSOR, "dynamic": Binds.REPEATED_TENSORS}
    operands = [
        Variable(port.name, by_kind.get(port.kind, Binds.TENSOR))
        for port in definition.signature.inputs
    ]
    attributes = {OTHER_ATTRIBUTES: Variable("attributes", Binds.OTHER_ATTRIBUTES)}
    return [PatternResult(PatternOp(definition, operands, attributes), 0)]


class _Filler:
    """Puts values in the place of a pattern's variables, choosing those that are still open."""

    def __init__(self, instance: Instance, rng: Random) -> None:
        self._instance, self._rng, self._chooser = instance, rng, Chooser(rng)
        self.choices = dict(instance.choices)
        self.names: dict[Expr, str] = {}
        self._tensors: dict[tuple[Variable, int, TensorChoice], Expr] = {}
        self._applied: dict[tuple[PatternOp, int], Sequence[Expr]] = {}

    def results(self) -> list[Expr]:
        results = [self._op(each.op, 0)[each.index] for each in self._instance.patterns]
        for result in results:
            static(result.dims)
        return results

    def _chosen(self, key: object, choose: Any) -> Any:
        if key not in self.choices:
            self.choices[key] = choose()
        return self.choices[key]

    def _op(self, op: PatternOp, repeat: int) -> Sequence[Expr]:
        """`repeat` counts the operands that a repeated variable stands for."""
        if (op, repeat) not in self._applied:
            parts = self._expanded_operands(op, repeat)
            inner = {
                i: self._op(p.op, r)[p.index]
                for i, (p, r) in enumerate(parts)
                if isinstance(p, PatternResult)
            }
            self._applied[op, repeat] = self._applied_with_retries(op, parts, inner)
        return self._applied[op, repeat]

    def _expanded_operands(self, op: PatternOp, repeat: int) -> list[tuple[Any, int]]:
        repeats = op.definition.repeats_input
        parts: list[tuple[Any, int]] = []
        for pattern in op.operands:
            if repeats and (variable := repeated_variable(pattern)) is not None:
                count = self._chosen(("count", variable), lambda: self._rng.randint(1, 3))
                parts += [(pattern, index) for index in range(count)]
            else:
                parts.append((pattern, repeat))
        return parts

    def _applied_with_retries(
        self, op: PatternOp, parts: Sequence[tuple[Any, int]], inner: Mapping[int, Expr]
    ) -> Sequence[Expr]:
        settled, tries = dict(self.choices), 0
        while True:
            try:
                return self._applied_once(op, parts, inner)
            except (Misfit, NotKnown):
                tries += 1
                if tries == _TRIES_FOR_AN_OP or len(self.choices) == len(settled):
                    raise
                self.choices = dict(settled)

    def _applied_once(
        self, op: PatternOp, parts: Sequence[tuple[Any, int]], inner: Mapping[int, Expr]
    ) -> Sequence[Expr]:
        signature = op.definition.signature
        beside = [static(expr.dims) for expr in inner.values()]
        operands: list[Any] = []
        ports = port_of_each(signature.inputs, len(parts))
        for index, ((pattern, repeat), port) in enumerate(zip(parts, ports, strict=False)):
            if isinstance(pattern, Variable):
                operands.append(given := self._operand(pattern, repeat, port, beside))
                beside += [static(given.dims)] if isinstance(given, Expr) else []
            else:
                operands.append(inner.get(index, pattern))
        attributes: dict[str, Any] = {}
        for name, attribute in signature.attributes.items():
            given = op.attributes.get(name, op.attributes.get(OTHER_ATTRIBUTES))
            if given is None and Mark.RESULT_TYPE in attribute.marks:
                given = Variable(name, Binds.OTHER_ATTRIBUTES)
            if isinstance(given, Variable):
                if any(mark in attribute.marks for mark in _TOLD_BY_EDGES):
                    continue
                key = given if given.binds is Binds.VALUE else (op, name)
                given = self._chosen(
                    key,
                    lambda a=attribute: self._chooser.attribute(
                        a, beside, len(signature.attributes)
                    ),
                )
            attributes[name] = given
        results = op.definition.apply(operands, attributes).results
        static(results[0].dims)
        return results

    def _operand(
        self, variable: Variable, repeat: int, port: PortDefinition, beside: Sequence[Shape]
    ) -> Any:
        repeat = repeat if variable.binds is Binds.REPEATED_TENSORS else 0
        choice = self._chosen(
            (variable, repeat) if repeat else variable, lambda: self._choice(variable, port, beside)
        )
        if not isinstance(choice, TensorChoice):
            return choice
        if (key := (variable, repeat, choice)) not in self._tensors:
            dtype = choice.dtype or self._instance.dtype
            layout = self._instance.layout if len(choice.shape) == 4 else "ND"
            if choice.fill is None:
                expr = Leaf(Facts(dtype, choice.shape, layout), None)
            else:
                expr = constant(
                    elements(choice.shape, dtype, choice.fill, choice.seed), layout=layout
                )
            self._tensors[key] = expr
            self.names[expr] = variable.name + (str(repeat) if repeat else "")
        return self._tensors[key]

    def _choice(self, variable: Variable, port: PortDefinition, beside: Sequence[Shape]) -> Any:
        rng, chooser = self._rng, self._chooser
        if variable.binds in _OPTIONAL and rng.random() < 0.5:
            return None
        if Mark.INTEGERS in port.marks:
            return chooser.integers(port.name, beside)
        if variable.binds is Binds.VALUE:
            return chooser.number()
        return chooser.tensor(beside, variable.binds in _CONSTANT or rng.random() < 0.25)
