"""What elementwise nodes leave in the padding of a packed layout. It is dirty unless it is zero."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects.analysis.conversions import normal_form, steps_of
from ...dialects.definitions import Application, Facts, Misfit, NotKnown
from ...dialects.definitions.expressions import Leaf, interpret
from ...dialects.definitions.traits import Trait
from ...dialects.dtypes import is_exact_cast
from ...dialects.ir.node import NodeOp, producer
from ...interpreters import kernels
from ...interpreters.runtime.arrays import Array, has_numpy_dtype, numpy_dtype
from ..rewriting.constants import constant_input
from ..rewriting.editor import GraphEditor
from .demands import Demand, Demands, Layout


class Unknown(Enum):
    """Padding whose value is not known. Known padding is an array of one element."""

    FINITE = auto()
    ANY = auto()


Padding = Array | Unknown


def dirty_now(nodes: list[NodeOp], demands: Demands, editor: GraphEditor) -> list[Demand]:
    """The outputs whose padding may not be zero now, in a cluster that is packed."""

    def given(demand: Demand | None) -> Unknown | None:
        return None if demand is not None and demand.incoming is not None else Unknown.ANY

    return _dirty_outputs(nodes, demands, given, editor)


def dirty_after_move(
    moved: list[NodeOp], demands: Demands, layout: Layout, editor: GraphEditor
) -> list[Demand]:
    """The outputs whose padding may not be zero once these nodes run packed."""

    def given(demand: Demand | None) -> Unknown | None:
        if demand is None or demand.incoming is None:
            return None  # It is repacked or converted.
        source = producer(demand.incoming.inputs[0])
        if normal_form(steps_of(source) or ()) == layout.key:
            return None
        return Unknown.FINITE if source.has(Trait.LEAVES_FINITE_PADDING) else Unknown.ANY

    return _dirty_outputs(moved, demands, given, editor)


def _dirty_outputs(
    nodes: list[NodeOp],
    demands: Demands,
    given: Callable[[Demand | None], Unknown | None],
    editor: GraphEditor,
) -> list[Demand]:
    """`given` tells the padding of a tensor that none of the nodes gives, with None for zeros."""
    found: dict[NodeOp, Padding] = {}

    def padding_of(node: NodeOp, operand: int) -> Padding:
        value, view = node.all_inputs[operand], node.input_type(operand)
        if producer(value) in found:
            return found[producer(value)]
        if not has_numpy_dtype(view.dtype):
            return Unknown.ANY
        if view.size == 1:
            scalar = constant_input(node, operand, editor)
            return Unknown.ANY if scalar is None else scalar.reshape(())
        return given(demands.get(value)) or np.zeros((), numpy_dtype(view.dtype))

    for node in nodes:
        found[node] = _output_padding(node, [padding_of(node, i) for i in range(len(node.inputs))])
    return [demands[node.outputs[0]] for node in nodes if not _is_zero(found[node])]


def may_stop_on_padding(node: NodeOp) -> bool:
    """Whether a node of integers does something, in its body or itself, that padding may break."""

    def stops(op: Application, operands: list[bool | None]) -> list[bool] | None:
        if op.definition.form == "composite":
            return None
        is_partial = Trait.PARTIAL_ON_INTEGERS in op.definition.traits
        return [is_partial or any(operands)] * len(op.results)

    if (fit := node.fit) is None:
        return True
    inputs = [Leaf(Facts.of(edge.logical or edge.stored), None) for edge in fit.inputs]
    try:
        return any(interpret(fit.apply_logical(inputs), {}, lambda _: False, stops))
    except (Misfit, NotKnown):
        return True


def _is_zero(padding: Padding) -> bool:
    return not isinstance(padding, Unknown) and bool(padding == 0)


def _output_padding(node: NodeOp, inputs: list[Padding]) -> Padding:
    known = [padding for padding in inputs if not isinstance(padding, Unknown)]
    if len(known) == len(inputs):
        if node.kind == "BiasAdd":
            return np.add(known[0], known[1])
        try:
            return kernels.evaluate_fit(node.fit, known)[0] if node.fit else Unknown.ANY
        except InterpretationError:
            return Unknown.ANY
    if any(padding is Unknown.ANY for padding in inputs) or not all(map(np.isfinite, known)):
        return Unknown.ANY
    zeros = list(filter(_is_zero, known))
    if zeros and node.has(Trait.ABSORBS_ZERO):
        return zeros[0]
    is_unchanged = bool(zeros) and node.has(Trait.SKIPS_ZERO)
    if node.kind == "Cast":
        is_unchanged = is_exact_cast(node.input_type(0).dtype, node.outputs[0].type.dtype)
    return Unknown.FINITE if is_unchanged or node.has(Trait.KEEPS_FINITE) else Unknown.ANY
