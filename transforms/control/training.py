"""Remove what only served a framework while it built the gradients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...dialects import ops
from ...dialects.analysis.kinds import Kinds
from ...dialects.analysis.manager import AnalysisManager
from ...dialects.analysis.shapes import Shapes
from ...dialects.definitions import Application, Expr, Trait, constant
from ...dialects.definitions.facts import static
from ...dialects.definitions.fitting import Fit
from ...dialects.dtypes import INTEGERS, PLAIN
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp
from ...interpreters.runtime.arrays import numpy_dtype
from ..rewriting.constants import new_const
from ..rewriting.editor import GraphEditor
from ..rewriting.inherited_order import InheritedOrder
from ..rewriting.streams import stream_label_of
from ..rules import Rule, RulePass, exact, node_rule, require, rule, value_of
from ..rules.base import AsExpression, Replacement
from ..rules.clusters import is_a
from ..rules.constants import FREE_BYTES
from ..rules.matching import Match

_FILL_TRAITS = {Trait.ELEMENTWISE, Trait.READS_ONLY_SHAPES}

_is_identity = is_a(ops.Identity)


def _is_a_copy(fit: Fit) -> bool:
    """Its body is its one input, as that of a gradient marker or of a sum of one term is."""
    definition = fit.definition
    if len(fit.inputs) != 1 or definition.form != "composite" or definition is ops.IdentityN:
        return False
    return not definition.traits.isdisjoint((Trait.IDENTITY, Trait.ELEMENTWISE)) and _is_identity(
        fit
    )


@exact
@node_rule(_is_a_copy)
def drop_copy(op: Application, outputs: Sequence[Expr]) -> Replacement:
    """StopGradient(x)  =>  x"""
    return op.operands[0]


class _OneOfIdentityN(Rule):
    """The driver has the users wait for the other inputs, where their order or branch counts."""

    def may_match(self, fit: Fit) -> bool:
        return fit.definition is ops.IdentityN

    def matches(self, node: NodeOp, analyses: AnalysisManager) -> Iterator[Match]:
        read = [output for output in node.outputs if output.first_use is not None]
        if len(read) == 1:
            yield Match({}, (node,), tuple(read))

    def replacement(self, match: Match, expression: AsExpression) -> Replacement:
        return self.function(expression(match.nodes[0].inputs[match.roots[0].index]))


@_OneOfIdentityN
def drop_custom_gradient(x: Expr) -> Expr:
    """IdentityN(x, others)[0]  =>  x"""
    return x


@node_rule(lambda fit: fit.definition.traits >= _FILL_TRAITS and len(fit.inputs) == 1)
def fill_known_shape(op: Application, outputs: Sequence[Expr]) -> Replacement:
    """ZerosLike(x: 2)  =>  [0, 0]"""
    (y,) = outputs
    if (size := y.type.byte_size) is None or y.dtype not in PLAIN:
        return None
    require(size <= FREE_BYTES, "the model would grow")
    (element,) = op.definition.apply_checked([constant(0, y.dtype)], op.attributes).results
    return constant(np.broadcast_to(value_of(element), static(y.dims)), layout=y.layout)


@exact
@rule
def sum_over_no_axes(x: Expr, *, keep_dims: bool) -> tuple[Expr, Expr]:
    """ReduceSum(x, [])  =>  x"""
    return ops.ReduceSum(x, [], keep_dims=keep_dims), x


@dataclass(frozen=True)
class SimplifyTraining(RulePass):
    """Remove gradient markers and idle sums, and fold what only reads a known shape.

        x -> StopGradient -> y        =>    x -> y
        Variable: 2x3 -> Shape -> y   =>    Const [2, 3] -> y

    The markers are StopGradient, PreventGradient, Snapshot and IdentityN; one stays if its input is
    written in place. ZerosLike, OnesLike and Fill become constants of up to 64 KiB.
    """

    name = "simplify-training"
    rules = (drop_copy, drop_custom_gradient, fill_known_shape, sum_over_no_axes)

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        super().run(graph, editor)
        # Rules leave alone what is written in place, but a write seldom changes a shape.
        readers = editor.analyses.get(Kinds, graph).with_trait(Trait.READS_ONLY_SHAPES)
        readers = [node for node in readers if _reads_shape_of_state(node, editor)]
        if readers:
            shapes, order = editor.analyses.get(Shapes, graph), InheritedOrder(editor)
            for node in readers:
                self._fold_shape(node, shapes, order, editor)

    def _fold_shape(
        self, node: NodeOp, shapes: Shapes, order: InheritedOrder, editor: GraphEditor
    ) -> None:
        (output,) = node.outputs
        facts = shapes.facts(output)
        if not facts.is_constant or output.type.shape != facts.shape:
            return self.decline(node, "the shape is not known, or a write may change it")
        self.remark(node, "folded")
        array = np.array(facts.numbers(), numpy_dtype(facts.dtype)).reshape(static(facts.dims))
        folded = new_const(node.node_name, array, output.type, order.before(node))
        folded.attributes |= stream_label_of(node)
        editor.replace(node, folded)


def _reads_shape_of_state(node: NodeOp, editor: GraphEditor) -> bool:
    if not (node.misfit is None and node.is_pure and len(node.outputs) == 1):
        return False
    (output,) = node.outputs
    gives_fixed_integers = output.type.dtype in INTEGERS and not editor.is_mutable(output)
    return gives_fixed_integers and any(map(editor.is_mutable, node.inputs))
