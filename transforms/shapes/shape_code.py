"""Rebuild the shape code that must remain from the dims that it computes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from ...dialects.analysis.kinds import Kinds
from ...dialects.analysis.manager import AnalysisManager
from ...dialects.analysis.order import topological_order
from ...dialects.definitions import Dim, Expr, Symbolic, Trait, constant
from ...dialects.definitions.dim_formulas import computed_from_parts
from ...dialects.definitions.expressions import Result
from ...dialects.definitions.fitting import Fit
from ...dialects.definitions.traits import DATAFLOW_CONTROL, Role
from ...dialects.dtypes import ALL_FLOATS, DType
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.layouts import is_plain
from ...dialects.ir.node import NodeOp, Tensor, consumers, is_returned, producer
from ...dialects.ops import (
    ConcatD,
    GatherV2,
    Shape,
    reshaped,
)
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from ..rules.base import AsExpression, LocalRewrite, Replacement
from ..rules.driver import Driver, RuleIndex
from ..rules.matching import Match

_MAX_NODES = 64
"""Longer code is not counted to its end."""


class _Sources:
    """The earliest tensor that has each unknown dim, and each shape with such a dim."""

    def __init__(self, editor: GraphEditor, expression: AsExpression) -> None:
        nodes = editor.graph.nodes()
        inputs = [node for node in nodes if node.role is Role.INPUT and not node.all_inputs]
        order = dict.fromkeys([*inputs, *topological_order(nodes)])
        self.places = {node: place for place, node in enumerate(order)}
        self._first: dict[Dim | Sequence[Dim], Tensor] = {}
        for value in [value for node in order for value in node.outputs]:
            if value.type.size is None and is_plain(value.type.layout):
                shape = () if editor.is_mutable(value) else expression(value).shape or ()
                # Reading the shape of an attention's scores would keep it from being fused, and
                # reading that of one layer's mask would keep the next layer from sharing it.
                whole = () if editor.target and _may_be_scores(value, shape) else (shape,)
                for key in (*whole, *shape) if Symbolic in map(type, shape) else ():
                    self._first.setdefault(key, value)

    def before(self, node: NodeOp, key: Dim | Sequence[Dim]) -> Tensor | None:
        value = self._first.get(key)
        if value is None or producer(value).parent is None:
            return None
        return value if self.places[producer(value)] < self.places[node] else None


def _may_be_scores(value: Tensor, shape: Sequence[Dim]) -> bool:
    may_be = value.type.dtype in ALL_FLOATS or producer(value).kind == "Expand"
    return may_be and [*map(type, shape[-2:])] == [Symbolic] * 2


class _Code:
    """Builds the expression for one value. Equal dims get equal code, which CSE then shares."""

    def __init__(self, root: Tensor, sources: _Sources, expression: AsExpression) -> None:
        self._node, self._sources, self._expression = producer(root), sources, expression
        self._wanted = expression(root)
        self.shapes: dict[Tensor, Expr] = {}
        self._built: dict[Sequence[Dim], Expr] = {}

    def build(self) -> Expr:
        dims, shape = self._wanted.values(), self._wanted.dims
        if not shape:
            return self._dim(dims[0], is_scalar=True)
        whole = self._sources.before(self._node, dims)
        if whole is not None:
            return reshaped(self._shape_of(whole), shape)
        parts: list[Expr] = []
        for source, group in groupby(dims, self._source_of):
            run = list(group)
            if isinstance(source, bool):
                parts += [self._constant(run)] if source else map(self._dim, run)
            else:
                parts.append(self._picked(source, run))
        return reshaped(ConcatD(*parts, concat_dim=0) if parts[1:] else parts[0], shape)

    def _source_of(self, dim: Dim) -> Tensor | bool:
        """The tensor that has a dim, or else whether it is a number."""
        return isinstance(dim, int) or self._sources.before(self._node, dim) or False

    def _constant(self, numbers: Dim | Sequence[Dim]) -> Expr:
        return constant(numbers, self._wanted.dtype)

    def _shape_of(self, source: Tensor) -> Expr:
        if source not in self.shapes:
            self.shapes[source] = Shape(self._expression(source), dtype=self._wanted.dtype)
        return self.shapes[source]

    def _picked(self, source: Tensor, dims: Sequence[Dim], is_scalar: bool = False) -> Expr:
        shape, own = self._shape_of(source), self._expression(source).dims
        if tuple(dims) == own and not is_scalar:
            return shape
        if (key := tuple(dims)) not in self._built:
            axes = [own.index(dim) for dim in dims]
            self._built[key] = GatherV2(shape, axes[0] if is_scalar else axes, 0)
        return self._built[key]

    def _dim(self, dim: Dim, is_scalar: bool = False) -> Expr:
        if isinstance(dim, int):
            return self._constant(dim)
        if (source := self._sources.before(self._node, dim)) is not None:
            return self._picked(source, [dim], is_scalar)
        return computed_from_parts(dim, lambda part: self._dim(part, is_scalar))


class _Rebuilding(LocalRewrite):
    """Serves one graph, in which each node runs whenever any does."""

    name = "fold-shapes"
    changes = ()

    def __init__(self, editor: GraphEditor) -> None:
        self._editor = editor
        self._sources: _Sources | None = None

    def may_match(self, fit: Fit) -> bool:
        if len(fit.outputs) != 1 or Trait.IDENTITY in fit.definition.traits:
            return False
        type = fit.outputs[0].stored
        return type.dtype in (DType.INT32, DType.INT64) and (type.size or 0) <= _MAX_NODES

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        if self._sources is None or node in self._sources.places:
            yield Match({}, (node,), node.outputs)

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        (root,) = match.roots
        old = expression(root)
        if old.elements is None or old.is_constant or not _is_read_as_data(root, expression):
            return None
        old_count, old_sources = _code_of(producer(root), expression)
        if not old_sources and old_count < _MAX_NODES:
            return None
        self._sources = self._sources or _Sources(self._editor, expression)
        code = _Code(root, self._sources, expression)
        new = code.build()
        moves_up = code.shapes.keys() != old_sources
        is_better = _count_ops(new) < old_count + moves_up
        return new if is_better and new.elements == old.elements else None


def _is_shape_code(node: NodeOp, expression: AsExpression) -> bool:
    if node.role or not node.is_pure:
        return False
    values = (*node.outputs, *(() if node.has(Trait.READS_ONLY_SHAPES) else node.inputs))
    return all(expression(value).elements is not None for value in values)


def _is_read_as_data(value: Tensor, expression: AsExpression) -> bool:
    """Only the ends of shape code are rebuilt. The rest goes with them."""
    users = (user for user, _ in consumers(value))
    return is_returned(value) or not all(_is_shape_code(user, expression) for user in users)


def _code_of(end: NodeOp, expression: AsExpression) -> tuple[int, set[Tensor]]:
    """How many nodes compute a value, and the tensors whose shapes they read."""
    nodes, sources = [end], set[Tensor]()
    for node in nodes:
        if node.has(Trait.READS_ONLY_SHAPES):
            sources.update(node.inputs)
        elif len(nodes) < _MAX_NODES:
            above = dict.fromkeys(map(producer, node.inputs))
            nodes += [n for n in above if n not in nodes and _is_shape_code(n, expression)]
    return len(nodes), sources


def _count_ops(result: Expr) -> int:
    found = [result]
    for expr in found:
        operands = expr.application.operands if isinstance(expr, Result) else ()
        found += [x for x in dict.fromkeys(operands) if isinstance(x, Result) and x not in found]
    return len(found)


@dataclass(frozen=True)
class RebuildShapeCode(GraphPass):
    """The last step of `fold-shapes`: read each dim from the earliest tensor that has it.

    Concat(Unsqueeze(Shape(y)[0]), Unsqueeze(Shape(z)[1]), [96])  =>  Concat(Shape(ids), [96])
    """

    name = "fold-shapes"

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        # Among Switches, the earliest tensor may be in another branch or frame.
        if not editor.analyses.get(Kinds, graph).with_role(*DATAFLOW_CONTROL):
            Driver(RuleIndex([_Rebuilding(editor)]), editor, self.name).run()
