"""Compute in another element type, where the chip lacks an op's own and the results stay."""

from collections.abc import Iterator, Sequence

from ...dialects import ops
from ...dialects.definitions import Application, Expr, Trait
from ...dialects.definitions.expressions import Result
from ...dialects.definitions.fitting import Fit
from ...dialects.definitions.signatures import port_of_each
from ...dialects.dtypes import SHORT_FLOATS, UP_TO_F32, DType
from ...dialects.ir.node import NodeOp, producer
from ...dialects.targets import Support, target_of
from ..rules import exact, require, value_of
from ..rules.base import Replacement
from ..rules.clusters import (
    application_of,
    cluster_rule,
    data_inputs,
    first_operand,
    is_a,
    node_satisfies,
)
from .bounds import BoundsFinder, has_bounds
from .kernel_rules import Candidates, Site, kernel_rule


def _computed_in(op: Application, old: DType, new: DType) -> list[Expr]:
    """The op between Casts. Conditions, axes and indices stay as they are."""
    ports = port_of_each(op.definition.signature.inputs, len(op.operands))
    operands = [
        x if x is None or x.dtype is not old or port.marks or port.name == "condition"
        else ops.cast(x, new)
        for x, port in zip(op.operands, ports, strict=False)
    ]  # fmt: skip
    results = op.definition.apply_checked(operands, op.attributes).results
    return [ops.cast(y, was.dtype) for y, was in zip(results, op.results, strict=True)]


@exact
@kernel_rule
def retype_integers(site: Site) -> Candidates:
    """Mod(x: i64, 7)  =>  Cast(Mod(Cast(x, i32), 7), i64), if all numbers are known to fit."""
    node, data = site.node, data_inputs(site.node)
    if not data or not has_bounds(old := data[-1].type.dtype):
        return
    require(site.op.results[0].elements is None, "it is shape arithmetic, which Casts would hide")
    finder = BoundsFinder(site.mutable.__contains__)
    if (result := finder.of_result(node)) is None:
        return
    require(result.fit(old), f"its result may wrap round in {old.spelling}")
    bounds = [result, *map(finder.of, data)]
    choices = (DType.INT8,) * (old is DType.BOOL) + (DType.INT32, DType.INT64)
    wide_enough = [new for new in choices if new is not old and all(b.fit(new) for b in bounds)]
    require(wide_enough, "its numbers are not known to fit in i32")
    yield from (_computed_in(site.op, old, new) for new in wide_enough)


@kernel_rule
def widen_floats(site: Site) -> Candidates:
    """Op(x: bf16)  =>  Cast(Op(Cast(x, f32)), bf16)"""
    for old in SHORT_FLOATS & {x.type.dtype for x in data_inputs(site.node)[-1:]}:
        yield _computed_in(site.op, old, DType.FLOAT)


_is_cast = is_a(ops.Cast)


def _is_elementwise_f64(fit: Fit) -> bool:
    dtypes = {edge.stored.dtype for edge in (*fit.inputs, *fit.outputs)}
    return Trait.ELEMENTWISE in fit.definition.traits and dtypes == {DType.DOUBLE}


def _detour_through_f64(end: NodeOp) -> Iterator[Sequence[NodeOp]]:
    """A Cast, the one op before it, and the Casts before that."""
    middle = producer(end.inputs[0])
    narrows = end.outputs[0].type.dtype in UP_TO_F32
    if not (narrows and node_satisfies(middle, _is_elementwise_f64)):
        return
    if (target := target_of(end)) is not None and target.supports(middle) is not Support.YES:
        casts = (each for each in map(producer, middle.inputs) if node_satisfies(each, _is_cast))
        if Support.NO in (target.supports(middle), target.supports(end)):
            yield [end, middle, *dict.fromkeys(casts)]


def _as_f32(x: Expr) -> Expr:
    if x.is_constant:
        is_held = (value_of(ops.cast(x, DType.FLOAT)) == value_of(x)).all()
        require(is_held, "a constant would lose digits in f32")
        return ops.cast(x, DType.FLOAT)
    is_widened = isinstance(x, Result) and first_operand(x).dtype in UP_TO_F32
    require(is_widened, "an operand may need f64")
    return ops.cast(first_operand(x), DType.FLOAT)


@cluster_rule(_is_cast, _detour_through_f64)
def narrow_floats(y: Expr) -> Replacement:
    """Cast(Pow(Cast(x: f32, f64), 0.5), f32)  =>  Pow(x, 0.5)

    Only for one op: in a row of them, f64 may be there to keep what cancels or overflows.
    """
    op = application_of(first_operand(y))
    require(op.definition.form == "primitive", "it computes in several steps")
    operands = [None if x is None else _as_f32(x) for x in op.operands]
    return ops.cast(op.definition.apply_checked(operands, op.attributes).results[0], y.dtype)


RULES = (retype_integers, widen_floats, narrow_floats)
