"""Remove reductions that combine nothing."""

from ...dialects import ops
from ...dialects.definitions import Expr
from ...dialects.ops.reductions import reduced_axes
from ..rules import exact_but_for_zero_signs
from ..rules.base import Replacement
from ..rules.clusters import chain_rule, first_operand, is_a, read_as
from ..rules.reshape_targets import with_dims

_KEEP_A_LONE_ELEMENT = (ops.ReduceSum, ops.ReduceProd, ops.ReduceMean, ops.ReduceMax, ops.ReduceMin)


@exact_but_for_zero_signs
@chain_rule(is_a(*_KEEP_A_LONE_ELEMENT))
def idle_reduction(y: Expr) -> Replacement:
    """ReduceMean(x: Bx8x1x1, [2, 3])  =>  x, or a Reshape of it."""
    op = next(filter(None, [read_as(y, each) for each in _KEEP_A_LONE_ELEMENT]), None)
    if op is None or (axes := op.operands[1]) is None:
        return None
    x = first_operand(y)
    chosen = reduced_axes(x.rank, axes.numbers(), op.attributes["noop_with_empty_axes"])
    return with_dims(x, y.dims) if all(x.dims[axis] == 1 for axis in chosen) else None


RULES = (idle_reduction,)
