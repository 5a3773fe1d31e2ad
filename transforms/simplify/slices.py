"""Remove and merge slices, gathers and pads."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

from ...dialects.definitions import Application, Dim, Expr
from ...dialects.definitions.dims import at_least
from ...dialects.definitions.expressions import Literal
from ...dialects.ir.node import NodeOp
from ...dialects.ops import (
    END,
    GatherV2,
    Pad,
    PadV3,
    Slice,
    StridedSliceD,
    StridedSliceV3,
    pad_pairs,
)
from ..rules import value_of
from ..rules.base import Replacement
from ..rules.clusters import (
    application_of,
    chain_rule,
    cluster_rule,
    first_operand,
    is_a,
    node_satisfies,
    read_as,
)
from ..rules.reshape_targets import with_dims
from .concats import is_concat, parts_and_axis
from .splits import split_into

_MAX_USERS = 64
"""How many users of a tensor are searched for its other slices."""

Cuts = dict[int, slice]
"""What a slice takes of each axis that it does not take whole."""

_is_slice = is_a(StridedSliceV3, Slice)


def _numbers(op: Application, port: int, default: Sequence[int] = ()) -> Sequence[int] | None:
    operand = op.operands[port]
    return default if operand is None else operand.numbers() if operand.is_constant else None


def _cuts_of(y: Expr) -> Cuts | None:
    """None unless the value is a slice by constants."""
    x = first_operand(y)
    if x.shape is None:
        return None
    if (op := read_as(y, Slice)) is not None:
        if (starts := _numbers(op, 1)) is None or (sizes := _numbers(op, 2)) is None:
            return None
        ends = [END if n == -1 else start + n for start, n in zip(starts, sizes, strict=True)]
        axes, steps = range(x.rank), [1] * x.rank
    elif (op := read_as(y, StridedSliceV3)) is not None:
        starts, ends = _numbers(op, 1), _numbers(op, 2)
        count = len(starts or ())
        axes, steps = _numbers(op, 3, range(count)), _numbers(op, 4, [1] * count)
    else:
        return None
    if starts is None or ends is None or axes is None or steps is None:
        return None
    return {
        x.axis(axis): slice(start, end, step)
        for axis, start, end, step in zip(axes, starts, ends, steps, strict=True)
        if step < 0 or y.dims[axis] != x.dims[axis]
    }


def _run_of(y: Expr) -> tuple[int, range] | None:
    """The axis and the positions of a slice that takes neighbours on one static axis."""
    if len(cuts := _cuts_of(y) or {}) != 1:
        return None
    ((axis, cut),) = cuts.items()
    dim = first_operand(y).dims[axis]
    return (axis, range(dim)[cut]) if isinstance(dim, int) and cut.step == 1 else None


@chain_rule(_is_slice)
def idle_slice(y: Expr) -> Replacement:
    """A slice that takes all."""
    return first_operand(y) if _cuts_of(y) == {} else None


@chain_rule(_is_slice, _is_slice)
def join_slices(y: Expr) -> Replacement:
    """x[a:b][:, c:d]  =>  x[a:b, c:d]. Two cuts of one axis join if its length is known."""
    middle = first_operand(y)
    x, cuts, later = first_operand(middle), _cuts_of(middle), _cuts_of(y)
    if not cuts or not later:
        return None
    for axis, cut in later.items():
        if axis in cuts:
            dim = x.dims[axis]
            if not isinstance(dim, int) or not (left := range(dim)[cuts[axis]][cut]):
                return None
            cut = slice(left.start, left.stop if left.stop >= 0 else -END, left.step)
        cuts[axis] = cut
    if len(application_of(y).operands) == 1:  # It holds its bounds in attributes.
        return _by_attributes(x, cuts)
    bounds = [(cut.start, cut.stop, axis, cut.step) for axis, cut in cuts.items()]
    return StridedSliceV3(x, *zip(*bounds, strict=True))


def _by_attributes(x: Expr, cuts: Cuts) -> Expr:
    each = [cuts.get(axis, slice(0, END, 1)) for axis in range(x.rank)]
    is_open = [cut.stop == END and cut.step > 0 for cut in each]
    return StridedSliceD(
        x,
        begin=[cut.start for cut in each],
        end=[0 if is_open[axis] else cut.stop for axis, cut in enumerate(each)],
        strides=[cut.step for cut in each],
        end_mask=sum(is_open[axis] << axis for axis in range(x.rank)),
    )


def _with_sibling_slices(node: NodeOp) -> Iterator[Sequence[NodeOp]]:
    uses = islice(node.inputs[0].uses, _MAX_USERS)
    users = [use.operation for use in uses if use.index == 0 and use.operation is not node]
    slices = [
        user for user in users if isinstance(user, NodeOp) and node_satisfies(user, _is_slice)
    ]
    if others := [user for user in slices if 0 not in (user.outputs[0].type.shape or ())]:
        yield node, *others


@cluster_rule(_is_slice, _with_sibling_slices)
def slices_into_split(*parts: Expr) -> Replacement:
    """x[:, :4], x[:, 4:]  =>  Split(x), if the slices take each element once."""
    runs = [run for run in map(_run_of, parts) if run is not None and run[1]]
    if len(runs) != len(parts) or len({axis for axis, _ in runs}) != 1:
        return None
    x, axis = first_operand(parts[0]), runs[0][0]
    taken = sorted([run for _, run in runs], key=lambda run: run.start)
    if [0, *[run.stop for run in taken]] != [*[run.start for run in taken], x.dims[axis]]:
        return None
    split = split_into(x, list(map(len, taken)), axis)
    return [split[taken.index(run)] for _, run in runs]


@chain_rule(is_concat, _is_slice)
def slice_of_concat(y: Expr) -> Replacement:
    """Concat(a, b)[:len(a)]  =>  a"""
    joined, run = parts_and_axis(first_operand(y)), _run_of(y)
    if joined is None or run is None or joined[1] != run[0]:
        return None
    (parts, axis), taken = joined, run[1]
    if any(len(part.shape or ()) != y.rank for part in parts):
        return None
    for part, stop in zip(parts, accumulate(part.dims[axis] for part in parts), strict=True):
        if (stop - part.dims[axis], stop) == (taken.start, taken.stop):
            return part
    return None


@chain_rule(is_a(GatherV2))
def idle_gather(y: Expr) -> Replacement:
    """A gather of each position in order is at most a Reshape."""
    if (op := read_as(y, GatherV2)) is None or op.attributes["batch_dims"] or y.shape is None:
        return None
    x, indices, axis = op.operands
    if x is None or axis is None or not axis.is_constant or not isinstance(indices, Literal):
        return None
    if indices.size != x.dims[axis.number()]:
        return None
    positions = value_of(indices).ravel().tolist()
    return with_dims(x, y.dims) if positions == list(range(len(positions))) else None


def _amounts(op: Application) -> list[tuple[Dim, Dim]] | None:
    amounts = _numbers(op, 1)
    return None if amounts is None else pad_pairs(amounts, op.attributes["paddings_contiguous"])


@chain_rule(is_a(PadV3))
def idle_pad(y: Expr) -> Replacement:
    """A pad by nothing."""
    pairs = None if (op := read_as(y, PadV3)) is None else _amounts(op)
    return first_operand(y) if pairs is not None and not any(map(any, pairs)) else None


@chain_rule(is_a(PadV3), is_a(PadV3))
def join_pads(y: Expr) -> Replacement:
    """Two pads with the same constant, which cut nothing off."""
    first, second = read_as(first_operand(y), PadV3), read_as(y, PadV3)
    if first is None or second is None or (filling := _filling(first)) is None:
        return None
    before, after = _amounts(first), _amounts(second)
    if before is None or after is None or filling != _filling(second):
        return None
    if not all(at_least(amount, 0) for pair in (*before, *after) for amount in pair):
        return None
    sums = [
        [a + b for a, b in zip(*pairs, strict=True)] for pairs in zip(before, after, strict=True)
    ]
    x, value = first.operands[0], second.operands[2]
    return Pad(x, sums) if value is None else PadV3(x, [n for pair in sums for n in pair], value)


def _filling(pad: Application) -> bytes | None:
    """The bytes of the constant that a pad adds, with none for a zero."""
    value = pad.operands[2]
    if pad.attributes["mode"] != "constant" or not isinstance(value, Literal | None):
        return None
    return b"" if value is None else value.dense().content.rstrip(b"\0")


RULES = (
    idle_slice, join_slices, slice_of_concat, slices_into_split, idle_gather, idle_pad, join_pads,
)  # fmt: skip
