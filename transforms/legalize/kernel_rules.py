"""Rules that apply only where the chip lacks a kernel, and that give only ops that it has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from ...dialects import ops
from ...dialects.analysis.manager import AnalysisManager
from ...dialects.analysis.memory import mutable_values
from ...dialects.definitions import Application, Expr
from ...dialects.definitions.expressions import interpret
from ...dialects.definitions.fitting import Fit
from ...dialects.definitions.signatures import Mark, port_of_each
from ...dialects.dtypes import INTEGER_RANGES, DType
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp, Tensor
from ...dialects.targets import Support, Target, target_of
from ..rules import Rule
from ..rules.base import AsExpression, MatchFailure, Replacement
from ..rules.clusters import application_of
from ..rules.constants import with_constants_folded
from ..rules.equivalent_forms import families_of
from ..rules.matching import Match
from ..rules.patterns import Binds, Variable

_CHIP = Variable("chip", Binds.VALUE, None)
_LENGTHS = ("k", "size")
"""These inputs become dims of the result, and so fit in i32."""


class _Chip(NamedTuple):
    """What the rules need to know of a graph. Their edits keep it true."""

    target: Target
    mutable: frozenset[Tensor]


def _chip_of(graph: GraphOp) -> _Chip | None:
    target = target_of(graph)
    return target and _Chip(target, frozenset(mutable_values(graph)))


class Site(NamedTuple):
    """The node that a rule looks at."""

    node: NodeOp
    op: Application
    target: Target
    mutable: frozenset[Tensor]


Candidates = Iterable[Sequence[Expr]]
"""Ways to compute a node's results, the best first."""


class KernelRule(Rule):
    """Its function gives candidates for a node. The first that the chip runs takes its place."""

    def __init__(
        self,
        function: Callable[[Site], Candidates],
        is_wanted: Callable[[NodeOp, Target], bool],
    ) -> None:
        super().__init__(function)
        self._is_wanted = is_wanted

    def may_match(self, fit: Fit) -> bool:
        return bool(families_of(fit))

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        chip = analyses.preserved(_chip_of, node.graph)
        if chip is not None and self._is_wanted(node, chip.target):
            yield Match({_CHIP: chip}, (node,), node.outputs)

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        node, (target, mutable) = match.nodes[0], match.bound[_CHIP]
        op = application_of(cast(Fit, node.fit).apply_logical([*map(expression, node.inputs)])[0])
        failure = None
        for candidate in self.function(Site(node, op, target, mutable)):
            try:
                return _for_chip(with_constants_folded(candidate)[0], target)
            except MatchFailure as reason:
                failure = failure or reason
        if failure is not None:
            raise failure
        return None


def lacks_kernel(node: NodeOp, target: Target) -> bool:
    return target.supports(node) is Support.NO


def kernel_rule(function: Callable[[Site], Candidates]) -> KernelRule:
    return KernelRule(function, lacks_kernel)


def _for_chip(results: Sequence[Expr], target: Target) -> list[Expr]:
    """The same in ops that the chip has: with i32 settings, and with composites expanded."""

    def apply(op: Application, operands: list[Expr | None]) -> Sequence[Expr] | None:
        for given in (operands, _with_i32_settings(op, operands)):
            new = op.definition.apply_checked(given, op.attributes)
            if _is_runnable(new, target):
                return new.results
        if op.definition.form == "composite" and not target.lists(op.definition.name):
            return None
        raise MatchFailure(target.why_not(op.definition.apply_checked(operands, op.attributes)))

    return interpret(results, {}, lambda source: source, apply)


def _is_runnable(op: Application, target: Target) -> bool:
    """Where a table is not whole, it is enough that nothing speaks against an op."""
    if op.definition.options.get("internal"):
        return False
    support = target.supports(op)
    return support is Support.YES or (support is Support.UNKNOWN and not target.has_whole_table)


def _with_i32_settings(op: Application, operands: Sequence[Expr | None]) -> list[Expr | None]:
    """Axes, sizes and counts, which some kernels take only as i32."""
    ports = port_of_each(op.definition.signature.inputs, len(operands))
    return [
        _as_i32(x, port.name) if x is not None and Mark.INTEGERS in port.marks else x
        for x, port in zip(operands, ports, strict=False)
    ]


def _as_i32(x: Expr, port: str) -> Expr:
    fits = port in _LENGTHS
    if x.is_constant:
        fits = all(each in INTEGER_RANGES[DType.INT32] for each in x.numbers())
    return with_constants_folded([ops.cast(x, DType.INT32)])[0][0] if fits else x
