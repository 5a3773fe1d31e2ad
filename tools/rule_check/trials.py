"""Rewrite instances of a rule's pattern, and compare what they compute before and after."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import PassFailedException

from ...dialects.analysis.interface import DEFAULT_VALUE
from ...dialects.analysis.manager import AnalysisManager
from ...dialects.definitions import Facts, Misfit, NotKnown, Trait, all_definitions, constant
from ...dialects.ir.graph import inputs_of, root_graphs
from ...dialects.ir.node import producer
from ...dialects.targets import set_target
from ...formats import print_mlir
from ...interpreters import RunError, Session
from ...interpreters.check import Report, Verdict, check
from ...interpreters.check.sampling.samples import Kind
from ...interpreters.runtime.arrays import Array
from ...transforms.rules import Rule, pass_of
from ...transforms.rules.base import MatchFailure
from ...transforms.rules.patterns import PatternResult
from ...transforms.rules.proposals import Proposal
from ...transforms.rules.rule import PatternRule
from .choices import TensorChoice, elements
from .instances import Built, Instance, build, draw, lone_op

_MAX_DRAWS = 2000
_COUNTEREXAMPLES = 8
"""The smallest of so many is shown."""
_FEW_OPS = 20
"""Among more, the ops that fit easily would crowd out the others."""
_SHOWN_ELEMENTS = 12
_LONG = 10**9


@dataclass
class RuleReport:
    name: str
    matches: int = 0
    """How many instances the rule rewrote."""
    counterexample: str | None = None
    """A graph whose inputs have the failing values as their defaults, so that ge-run runs it."""

    @property
    def verdict(self) -> Verdict:
        if self.counterexample is not None:
            return Verdict.DIFFER
        return Verdict.AGREE if self.matches else Verdict.CANNOT_TELL

    def __str__(self) -> str:
        if self.counterexample is not None:
            return f"// {self.name}: wrong\n{self.counterexample}".rstrip()
        if not self.matches:
            return f"// {self.name}: not tested, since it rewrote no instance of its pattern"
        return f"// {self.name}: right on {self.matches} instance{'s' * (self.matches != 1)}"


def check_rule(
    rule: Rule,
    instances: int = 100,
    seed: int = 0,
    like: Rule | None = None,
    soc: str | None = None,
) -> RuleReport:
    """Test a rule on so many instances that it rewrites, as far as they are found.

    One that has no pattern can be tried on that of another, which it is `like`. One that
    legalizes needs a chip.
    """
    report, rng, rewriting = RuleReport(rule.name), Random(seed), pass_of(rule)()
    rewritten: list[Instance] = []
    failures: list[tuple[int, str]] = []
    shown = like or rule
    patterns = [shown.patterns] if isinstance(shown, PatternRule) else _lone_ops()
    for instance in instances_of(patterns, rng, rewritten):
        try:
            before = build(instance)
        except Misfit:  # It fits only where its dims are known.
            continue
        if soc is not None:
            set_target(before.module, soc)
        after = before.module.clone()
        try:
            if rewriting.rewrite(after):
                if (found := comparison(before, after)) is None:
                    continue
                failure = counterexample(before, after, found) if found.verdict else None
                failure = failure or _other_shape(rule, instance)
            elif (failure := _other_shape(rule, instance)) is None:
                continue
        except PassFailedException as error:
            failure = f"// {error}\n{print_mlir(before.module)}"
        rewritten.append(instance)
        if failure is not None:
            failures.append((sum(math.prod(shape) for shape, _ in before.inputs.values()), failure))
        if len(rewritten) == instances or len(failures) == _COUNTEREXAMPLES:
            break
    report.matches = len(rewritten)
    if failures:
        report.counterexample = min(failures, key=lambda each: (each[0], len(each[1])))[1]
    return report


def instances_of(
    patterns: Sequence[Sequence[PatternResult]], rng: Random, rewritten: Sequence[Instance]
) -> Iterator[Instance]:
    """Many are drawn near earlier ones, since an op may seldom fit, and a condition seldom hold."""
    drawn: list[Instance] = []
    are_few_ops = len({each[0].op.definition for each in patterns}) <= _FEW_OPS
    for attempt in range(_MAX_DRAWS):
        is_hard_to_fit = len(drawn) * 3 < attempt and are_few_ops
        earlier = rng.choice([rewritten, rewritten, drawn if is_hard_to_fit else (), ()])
        like = rng.choice(earlier) if earlier else None
        if instance := draw(like.patterns if like else rng.choice(patterns), rng, like):
            drawn.append(instance)
            yield instance


def _lone_ops() -> list[Sequence[PatternResult]]:
    """A rule without a pattern is tried on single nodes of every pure op."""
    definitions = [each for each in all_definitions().values() if each.form != "declared"]
    return [lone_op(each) for each in definitions if Trait.PURE in each.traits and not each.role]


def comparison(before: Built, after: ModuleOp) -> Report | None:
    """None if the instance shows nothing, as one that gives only NaN."""
    if not _runs(before):
        return None
    found = check(before.module, after)
    is_void = found.verdict is Verdict.CANNOT_TELL and _runs(before._replace(module=after))
    return None if is_void else found


def _other_shape(rule: Rule, instance: Instance) -> str | None:
    """Where a rule has just one variable, it claims to hold at every size.

    The driver would leave such an instance alone, but the rule is not what its author thinks.
    """
    if not isinstance(rule, PatternRule) or len(instance.choices) != 1:
        return None
    ((variable, own),) = instance.choices.items()
    if not isinstance(own, TensorChoice) or own.fill is not None:
        return None
    longer = [(*own.shape[:a], _LONG, *own.shape[a + 1 :]) for a in range(len(own.shape))]
    for shape in (own.shape, *longer):
        with suppress(MatchFailure, Misfit, NotKnown):
            choices = {variable: own._replace(shape=shape)}
            module = build(instance._replace(choices=choices, named_size=0)).module
            root = root_graphs(module)[0].outputs()[0]
            for match in rule.matches(producer(root), AnalysisManager()):
                proposal = Proposal(match, lambda value: Facts.of(value.type))
                if proposal.ask(rule) and (new := proposal.results[0]).shape != root.type.shape:
                    sizes = f"// before: {root.type.summary}\n// after:  {new.type.summary}"
                    return f"{sizes}\n{print_mlir(module)}"
    return None


def counterexample(before: Built, after: ModuleOp, report: Report) -> str:
    """Inputs that the check has not sampled are ordinary. A named dim has one size in all."""
    types = {n.node_name: n.outputs[0].type for n in inputs_of(root_graphs(before.module)[0])}
    given = report.counterexample
    sizes = {
        d: n
        for name, x in given.items()
        for d, n in zip(types[name].dims or (), x.shape, strict=True)
    }
    feeds = dict(given)
    for name, (shape, dtype) in before.inputs.items():
        dims = zip(types[name].dims or (), shape, strict=True)
        own = tuple(sizes.get(dim, size) for dim, size in dims)
        feeds.setdefault(name, elements(own, dtype, Kind.ORDINARY, 0))
    lines = [report.reason]
    for label, module in (("before:", before.module), ("after: ", after)):
        try:
            lines.append(f"{label} {', '.join(map(_shown, Session(module).run(feeds)))}")
        except RunError as error:
            lines.append(f"{label} {error}")
    return "".join(f"// {line}\n" for line in lines) + _with_defaults(before, feeds)


def _runs(before: Built) -> bool:
    """An instance may not, as with an index out of range."""
    feeds = {name: elements(*type, 1, 0) for name, type in before.inputs.items()}
    try:
        Session(before.module).run(feeds)
    except RunError:
        return False
    return True


def _with_defaults(before: Built, feeds: Mapping[str, Array]) -> str:
    module = before.module.clone()
    for node in inputs_of(root_graphs(module)[0]):
        layout = node.outputs[0].type.layout
        node.attributes[DEFAULT_VALUE] = constant(feeds[node.node_name], layout=layout).dense()
    given = "".join(f"// {name} = {_shown(array)}\n" for name, array in feeds.items())
    return given + print_mlir(module)


def _shown(array: Array) -> str:
    more = " ..." if array.size > _SHOWN_ELEMENTS else ""
    return f"[{', '.join(map(str, array.flat[:_SHOWN_ELEMENTS]))}{more}]"
