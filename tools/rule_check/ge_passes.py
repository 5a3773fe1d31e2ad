"""Test a pass of GE's Python API on all that GE's matcher would hand to it."""

import math
import re
from contextlib import redirect_stderr
from dataclasses import dataclass
from functools import cache
from io import StringIO
from random import Random
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException, PassFailedException

from ...dialects.definitions import (
    Definition,
    Misfit,
    Trait,
    all_definitions,
    constant,
    definition_of,
)
from ...dialects.definitions.attribute_values import from_ir
from ...dialects.definitions.signatures import Mark
from ...dialects.ir.graph import root_graphs
from ...formats import print_mlir
from ...interpreters.runtime.arrays import to_array
from ...transforms.ge_python import GePythonPass
from ...transforms.ge_python.graph import CONSTANTS, Node
from ...transforms.ge_python.matching import Pattern, PatternMatcherConfig
from ...transforms.ge_python.passes import DecomposePass, PatternFusionPass, patterns_of
from ...transforms.rules.patterns import (
    OTHER_ATTRIBUTES,
    Binds,
    PatternOp,
    PatternResult,
    Variable,
    parts_of,
)
from .choices import TensorChoice
from .instances import Instance, build, lone_op
from .trials import RuleReport, comparison, counterexample, instances_of

_VARIANTS = 60
"""How often the constants and ports of each pattern are chosen."""
_NUDGES = (1e-12, 1e-9, 1e-7, 9e-7, 9e-6, 9e-5, 9e-4, 9e-3)
"""Just inside the tolerances that people write."""
_LAYOUTS = ("NCHW", "NHWC")
_LISTED_FAULTS = 6
_PARTICULARS = re.compile(r'"[^"]*"|\[.*?\]|\S*\d\S*|bool|graph: \w+')
"""Faults whose messages differ only in these are one."""
_OBSCURE = re.compile(r"\b(nan|inf)\b|e\+[1-9]\d|cannot be run")
"""A counterexample without ordinary numbers hides a plain mistake, so it is the last choice."""


@dataclass
class _WholeGraphReport(RuleReport):
    def __str__(self) -> str:
        return f"// {self.name}: not tested, since it has no pattern; use ge-opt --check on a model"


@dataclass(eq=False)
class _Lookalike(PatternOp):
    """Where GE compares attributes, it compares the type of a pattern's last op only."""

    stands_for: str

    def __str__(self) -> str:
        return (
            "with enable_ir_attr_match GE does not compare the types of inner nodes, "
            f"and takes {self.definition.name} for {self.stands_for}"
        )


def check_ge_pass(tested: GePythonPass, instances: int = 100, seed: int = 0) -> RuleReport:
    """Wrong values come first. Each other way in which the pass fails gets a line."""
    with redirect_stderr(StringIO()):  # It would print the same for each instance.
        try:
            return _checked(tested, instances, Random(seed))
        except DiagnosticException as error:
            raise DiagnosticException(f"{tested.name}: {error}") from error


def _checked(tested: GePythonPass, instances: int, rng: Random) -> RuleReport:
    if (patterns := _patterns(tested, rng)) is None:
        return _WholeGraphReport(tested.name)
    report, rewritten = RuleReport(tested.name), list[Instance]()
    wrong: list[tuple[bool, int, int, str]] = []
    faults: dict[str, list[tuple[int, str, str]]] = {}
    for instance in instances_of(patterns, rng, rewritten) if patterns else ():
        try:
            if _has_two_layouts((before := build(instance)).module):
                before = build(instance._replace(layout="ND"))
        except Misfit:  # It fits only where its dims are known.
            continue
        after, size = before.module.clone(), _size(instance)
        parts = [part for result in instance.patterns for part in parts_of(result)]
        lookalike = next((part for part in parts if isinstance(part, _Lookalike)), None)
        try:
            if not tested.rewrite(after) or (found := comparison(before, after)) is None:
                continue
            if lookalike and found.verdict:
                raise PassFailedException(found.reason)
        except PassFailedException as error:
            cause = str(lookalike or error)
            kind = "" if lookalike else _PARTICULARS.sub("", cause)
            faults.setdefault(kind, []).append((size, cause, print_mlir(before.module)))
            if len(faults[kind]) == 1:  # Others near it may fit, and give wrong values.
                rewritten.append(instance)
            if not report.matches and sum(map(len, faults.values())) == instances:
                break
            continue
        rewritten.append(instance)
        report.matches += 1
        if found.verdict:
            shown = counterexample(before, after, found)
            wrong.append((bool(_OBSCURE.search(shown)), size, len(shown), shown))
        if report.matches == instances:
            break
    smallest = [min(each) for each in sorted(faults.values(), key=len, reverse=True)]
    lines = [f"// fails: {cause}\n" for _, cause, _ in smallest[:_LISTED_FAULTS]]
    if wrong:
        report.counterexample = f"{min(wrong)[-1].rstrip()}\n{''.join(lines)}"
    elif smallest:
        report.counterexample = f"{lines[0]}{smallest[0][2].rstrip()}\n{''.join(lines[1:])}"
    return report


def _size(instance: Instance) -> int:
    """The elements of its inputs and of its constants."""
    tensors = [each for each in instance.choices.values() if isinstance(each, TensorChoice)]
    return sum(math.prod(each.shape) for each in tensors)


def _has_two_layouts(module: ModuleOp) -> bool:
    """No parser makes a node whose `data_format` is not that of its image."""
    return any(
        node.input_type(0).layout not in ("ND", node.fit.attributes["data_format"])
        for node in root_graphs(module)[0].nodes()
        if node.fit and "data_format" in node.fit.attributes
    )


def _patterns(tested: GePythonPass, rng: Random) -> list[list[PatternResult]] | None:
    with tested.running():
        own = tested.registration.cls()
        if isinstance(own, DecomposePass):
            definitions = [*filter(None, map(definition_of, own.op_types))]
            known = [each for each in definitions if each.form != "declared"]
            return [_lone_variant(each, rng) for each in known for _ in range(_VARIANTS)]
        if not isinstance(own, PatternFusionPass):
            return None
        config, patterns = own.matcher_config or PatternMatcherConfig(), patterns_of(own)
    variants = [_variant(each, config, rng) for each in patterns for _ in range(_VARIANTS)]
    return [*filter(None, variants)]


def _any_attributes(definition: Definition[Any], rng: Random) -> dict[str, Any]:
    """Instances mostly keep to the defaults, while many passes wait for the other layout."""
    attributes: dict[str, Any] = {OTHER_ATTRIBUTES: Variable("attributes", Binds.OTHER_ATTRIBUTES)}
    for name, each in definition.signature.attributes.items():
        if each.default in _LAYOUTS:
            attributes[name] = rng.choice(_LAYOUTS)
    return attributes


def _lone_variant(definition: Definition[Any], rng: Random) -> list[PatternResult]:
    op = lone_op(definition)[0].op
    op.attributes = _any_attributes(definition, rng)
    return [PatternResult(op, 0)]


def _variant(pattern: Pattern, config: PatternMatcherConfig, rng: Random) -> list[PatternResult]:
    """One of our patterns, all of whose instances GE takes for this one."""

    def operand(node: Node, port: int) -> Any:
        return PatternResult(made, port) if isinstance(made := part(node), PatternOp) else made

    @cache
    def part(node: Node) -> Any:
        if node.type == "Data":
            return Variable(node.name, Binds.TENSOR)
        if node.type in CONSTANTS:
            return constant(node.attrs["value"]) if config.constants else _constant_like(node, rng)
        assert node.definition is not None
        signature, operands = node.definition.signature, [operand(*end) for end in node.sources]
        optional = [i for i, port in enumerate(signature.inputs) if port.kind == "optional"]
        for port in sorted(rng.sample(optional, max(len(signature.inputs) - len(operands), 0))):
            operands.insert(port, None)  # GE counts the inputs, and does not ask which they are.
        attributes = _any_attributes(node.definition, rng)
        if config.attributes:
            attributes = {k: from_ir(v) for k, v in node.declared_attrs().items() if v is not None}
            is_inner = all(node is not last for last, _ in pattern.results)
            if is_inner and rng.random() < 0.2 and (others := _lookalikes(node.definition)):
                return _Lookalike(rng.choice(others), operands, attributes, node.type)
        return PatternOp(node.definition, operands, attributes)

    results = [operand(*end) for end in pattern.results]
    return [each for each in results if isinstance(each, PatternResult)]


def _lookalikes(own: Definition[Any]) -> list[Definition[Any]]:
    def outline(each: Definition[Any]) -> object:
        return [port.kind for port in each.signature.inputs], each.signature.attributes.keys()

    pure = [each for each in all_definitions().values() if Trait.PURE in each.traits]
    return [each for each in pure if each is not own and outline(each) == outline(own)]


def _constant_like(node: Node, rng: Random) -> Any:
    """The same numbers, nearly the same, the same in another shape, or any."""
    dense: Any = node.attrs["value"]
    array, kind = to_array(dense), rng.randrange(6)
    user, port = next(iter(node.users[0]))
    ports = user.definition.signature.inputs if user.definition else ()
    is_setting = port < len(ports) and Mark.INTEGERS in ports[port].marks
    if kind == 0 or (is_setting and kind > 2):
        return Variable(node.name, Binds.CONSTANT)
    if not is_setting and kind in (2, 3):
        array = array.astype(float) + rng.choice(_NUDGES) * rng.choice((1, 1, -1))
    elif not is_setting and kind == 4:
        array = rng.choice((array[None], array[None, None], np.stack([array, array + 1], -1)))
    # Plain numbers take the element type of their neighbours, but make a node for each use.
    return array.tolist() if len(node.users[0]) == 1 else constant(array, dense.type.dtype)
