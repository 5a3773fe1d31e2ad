"""Where the least change of a float makes a result jump.

`Floor(41 * (1 / 41))` is 0 and not 1, and `1 / -0.0` is -inf and not inf. A change is followed from
a value to all that it reaches, up to a matrix product or a convolution: each runtime sums those in
its own way, so no graph can count on their last digits.
An op of which nothing is known may jump.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias, cast

from xdsl.ir import OpResult

from ...dialects.analysis.subgraph_ports import data_nodes, index_maps
from ...dialects.definitions import (
    Application,
    Definition,
    Expr,
    Facts,
    Misfit,
    NotKnown,
    Role,
    Trait,
)
from ...dialects.definitions.expressions import Leaf, Literal, interpret
from ...dialects.definitions.facts import is_small
from ...dialects.definitions.fitting import Fit
from ...dialects.definitions.traits import BRANCHES, DATAFLOW_CONTROL
from ...dialects.dtypes import ALL_FLOATS, INEXACT, INTEGERS, DType
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp, Tensor
from .constants import literal_of, value_of


class FloatChange(Enum):
    LAST_DIGIT = "a last digit"
    ZERO_SIGN = "the sign of a zero"

    __hash__ = object.__hash__


class Fate(Enum):
    """What an op makes of a change in one operand."""

    ENDS = 0
    GOES_ON = 1
    JUMPS = 2


class _Fates(NamedTuple):
    last_digit: Fate
    zero_sign: Fate

    def of(self, change: FloatChange) -> Fate:
        return self.last_digit if change is FloatChange.LAST_DIGIT else self.zero_sign


_SMOOTH = _Fates(Fate.GOES_ON, Fate.GOES_ON)
_UNSIGNED = _Fates(Fate.GOES_ON, Fate.ENDS)
_ROUNDED = _Fates(Fate.JUMPS, Fate.GOES_ON)
_COMPARED = _Fates(Fate.JUMPS, Fate.ENDS)
_DIVISOR = _Fates(Fate.GOES_ON, Fate.JUMPS)
_LOST = _Fates(Fate.ENDS, Fate.ENDS)
_UNKNOWN = _Fates(Fate.JUMPS, Fate.JUMPS)

_BY_OPERAND: dict[str, Sequence[_Fates]] = {
    name: fates
    for names, *fates in (
        ("Add Sub Mul Neg Maximum Minimum SelectV2 Cast Sqrt Expm1 Log1p Erf", _SMOOTH),
        ("Sin Tan Asin Atan Sinh Tanh Asinh Atanh Cumsum Cumprod ReduceProd", _SMOOTH),
        ("ReduceSum ReduceMean ReduceMax ReduceMin PoolMaximum PoolAverage", _SMOOTH),
        ("ScatterElements ScatterSlices", _SMOOTH),
        # Their bodies compare, but the two sides meet.
        ("LeakyRelu PRelu Elu Celu SoftplusV2 SoftShrink", _SMOOTH),
        ("Abs Erfc Cos Acos Cosh Acosh NaturalExp NaturalLog", _UNSIGNED),
        ("Floor Ceil Rint Sign TopKV2", _ROUNDED),
        ("Equal Less LessEqual NonZero ArgMaxV2 ArgMin", _COMPARED),
        ("Atan2", _DIVISOR),
        ("RealDiv", _SMOOTH, _DIVISOR),
        ("Pow", _DIVISOR, _UNSIGNED),
        ("FloorDiv FloorMod Mod", _ROUNDED, _UNKNOWN),
        ("Resize", _SMOOTH, _UNKNOWN),
        ("BatchMatMul Convolve ConvolveTransposed CommonLSTM CommonGRU", _LOST),
    )
    for name in names.split()
}
"""The last entry repeats. Any other composite goes by its body."""

_ROUNDED_ALIKE = frozenset({
    "Add", "AddV2", "Sub", "Mul", "RealDiv", "Div", "Reciprocal", "Square", "Sqrt", "Neg", "Abs",
    "Mod", "Cast", "CastLike", "Maximum", "Minimum", "Relu", "ClipByValue", "Select", "SelectV2",
    "ReduceMax", "ReduceMin",
})  # fmt: skip
"""IEEE 754 says what they give."""

_WHOLE = INTEGERS | {DType.BOOL}


def may_round(dtype: DType) -> bool:
    return dtype not in _WHOLE and dtype is not DType.STRING


def is_computed_alike(definition: Definition[Any], result: Expr) -> bool:
    """Of an op on constants. Runtimes differ in a logarithm, but not in a quotient or in 2 ** 3."""
    if definition.name in _ROUNDED_ALIKE or Trait.MOVES_DATA in definition.traits:
        return True
    return result.dtype not in INEXACT or bool(((y := value_of(result)) == y.round()).all())


class _Signs(NamedTuple):
    """What holds for all the elements of an operand."""

    is_not_zero: bool = False
    is_positive: bool = False


def _signs(x: Expr | None) -> _Signs:
    if isinstance(x, Leaf):
        return cast("Leaf[_Signs]", x).handle
    if not isinstance(x, Literal) or x.is_symbolic or x.dtype not in ALL_FLOATS | INTEGERS:
        return _Signs()
    array = value_of(x)
    return _Signs(bool(array.all()), bool((array > 0).all()))


def _fates_in_op(op: Application, index: int) -> _Fates | None:
    name, traits = op.definition.name, op.definition.traits
    if Trait.READS_ONLY_SHAPES in traits:
        return _LOST
    if Trait.MOVES_DATA in traits:
        return _SMOOTH
    if (listed := _BY_OPERAND.get(name)) is None:
        return None if op.definition.form == "composite" else _UNKNOWN
    result = op.results[0]
    if name == "Cast" and result.dtype not in INEXACT:
        return _COMPARED if result.dtype in _WHOLE else _UNKNOWN
    if name in ("Add", "Sub") and _signs(op.operands[1 - index]).is_not_zero:
        return _UNSIGNED
    if name == "Mul" and op.operands[0] is op.operands[1]:
        return _UNSIGNED
    if name == "Pow" and _signs(op.operands[1]).is_positive:
        return _SMOOTH
    return listed[min(index, len(listed) - 1)]


@lru_cache(maxsize=4096)
def _fates_in_fit(fit: Fit, constants: tuple[_Signs, ...], change: FloatChange) -> Sequence[Fate]:
    """For each input. Each value of the body is given the inputs whose change reaches it."""
    jumping: set[int] = set()

    def apply(op: Application, given: list[set[int] | None]) -> Sequence[set[int]] | None:
        reaching: set[int] = set()
        for index, (x, inputs) in enumerate(zip(op.operands, given, strict=True)):
            if x is not None and inputs and may_round(x.dtype):
                if (fates := _fates_in_op(op, index)) is None:
                    return None
                jumping.update(inputs if fates.of(change) is Fate.JUMPS else ())
                reaching.update(inputs if fates.of(change) is Fate.GOES_ON else ())
        return [reaching] * len(op.results)

    pairs = zip(fit.inputs, constants, strict=True)
    leaves = [Leaf(Facts.of(edge.logical or edge.stored, edge.value), each) for edge, each in pairs]
    known: dict[Expr, set[int]] = {leaf: {index} for index, leaf in enumerate(leaves)}
    try:
        results = interpret(fit.apply_logical(leaves), known, lambda _: set[int](), apply)
    except (Misfit, NotKnown):
        return [Fate.JUMPS] * len(leaves)
    going_on = set[int]().union(*results)
    return [
        Fate.JUMPS if index in jumping else Fate.GOES_ON if index in going_on else Fate.ENDS
        for index in range(len(leaves))
    ]


def _fates_in_node(node: NodeOp, change: FloatChange) -> Sequence[Fate]:
    inputs = node.inputs
    if node.role in DATAFLOW_CONTROL or node.only_forwards:
        return [Fate.GOES_ON] * len(inputs)
    if (fit := node.fit) is None or Trait.PURE not in fit.definition.traits:
        return [Fate.JUMPS] * len(inputs)  # What it stores, any node may read.
    literals = (literal_of(value) if is_small(value.type.shape) else None for value in inputs)
    return _fates_in_fit(fit, tuple(map(_signs, literals)), change)


_Place: TypeAlias = "Tensor | NodeOp | GraphOp"
"""A value, all the outputs of a node, or all the inputs of a subgraph."""


class Jumps:
    """Follows one kind of change, and visits each place once.

    Its answers outlast rewrites, as those give no value a way to a jump that it did not have.
    """

    def __init__(self, change: FloatChange) -> None:
        self._change = change
        self._found: dict[_Place, NodeOp | None] = {}
        self._fates: dict[NodeOp, Sequence[Fate]] = {}

    def behind(self, value: Tensor) -> NodeOp | None:
        """A node whose result may jump if this value changes."""
        found, sources = self._found, defaultdict[_Place, list[_Place]](list)
        pending: list[_Place] = [] if value in found else [value]
        found.setdefault(value, None)
        for place in pending:
            for target, jumps in self._steps(place):
                if jumps:
                    found[place] = cast(NodeOp, target)
                    break
                sources[target].append(place)
                if target not in found:
                    found[target] = None
                    pending.append(target)
        jumping = [place for place in sources if found[place]]
        for place in jumping:
            for source in sources.get(place, ()):
                if found[source] is None:
                    found[source] = found[place]
                    jumping.append(source)
        return found[value]

    def _fate(self, node: NodeOp, operand: int) -> Fate:
        if len(self._fates.get(node, ())) <= operand:
            self._fates[node] = _fates_in_node(node, self._change)
        return self._fates[node][operand]

    def _steps(self, place: _Place) -> Iterator[tuple[_Place, bool]]:
        """Where a change goes next, and whether that is a node that jumps."""
        if isinstance(place, GraphOp):
            yield from ((node, False) for node in data_nodes(place))
        elif isinstance(place, NodeOp):
            yield from ((value, False) for value in place.outputs if may_round(value.type.dtype))
        else:
            for use in cast(OpResult[Any], place).uses:
                user = use.operation
                if not isinstance(user, NodeOp) or user.role is Role.OUTPUT:
                    yield from _steps_out_of(cast(GraphOp, user.parent_op()))
                elif user.regions:
                    is_selector = use.index == 0 and user.role in BRANCHES
                    yield from [(user, True)] if is_selector else _steps_at_subgraphs(user)
                elif (fate := self._fate(user, use.index)) is not Fate.ENDS:
                    yield user, fate is Fate.JUMPS


def _steps_out_of(graph: GraphOp) -> Iterator[tuple[_Place, bool]]:
    if (parent := graph.owner) is not None:
        is_condition = parent.role is Role.WHILE and graph is parent.subgraphs[0]
        yield from [(parent, True)] if is_condition else _steps_at_subgraphs(parent, graph)


def _steps_at_subgraphs(node: NodeOp, left: GraphOp | None = None) -> Iterator[tuple[_Place, bool]]:
    """A loop hands its results to its next round, and its inputs on if it has no round."""
    runs_once = node.role in BRANCHES or node.role is Role.CALL
    if left is not None or not runs_once:
        yield node, index_maps(node, 0) is None
    if left is None or not runs_once:
        yield from ((graph, False) for graph in node.subgraphs)
