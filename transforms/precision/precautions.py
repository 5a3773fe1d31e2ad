"""What stays in f32 whatever a sample shows, since other lengths and values would not fit."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from ...dialects.definitions import Role, Trait
from ...dialects.dtypes import ALL_FLOATS, INTEGERS, DType
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ...interpreters.runtime.arrays import Array
from .candidates import SELECTIONS, is_f32
from .flows import SUMS, downstream, moves_or, upstream, users_of
from .masks import Masks, carries_mask, is_attention_bias, reads_scores

_TOTALS = ("Cumsum", "CumsumD", "ReduceSum", "ReduceSumD", "Range")
_MEANS = ("ReduceMean", "ReduceMeanD", "ReduceSum", "ReduceSumD")
_BOUNDED = ("Sin", "Cos", "Tanh", "Sigmoid")
_TO_WHOLE = ("Floor", "Ceil", "Round", "Rint", "Trunc", "FloorDiv", "TruncateDiv")
_TAKE_POSITIONS = (*_TO_WHOLE, "Mod", "FloorMod", "Sin", "Cos", "Range", "GridSampler2D")
_PRODUCTS = ("BatchMatMul", "BatchMatMulV2", "MatMul", "MatMulV2", "Einsum")
_FLOORS = ("Add", "AddV2", "Maximum", "ClipByValue", "ClipByValueV2")


def _is_simple(node: NodeOp) -> bool:
    return node.has(Trait.ELEMENTWISE) or node.has(Trait.MOVES_DATA) or node.kind in _TOTALS


def _makes_mask(node: NodeOp, masks: Masks) -> bool:
    return node in masks.nodes and (node.kind == "Mul" or node.kind in SELECTIONS)


def _counts(nodes: Sequence[NodeOp], constants: Collection[Tensor], masks: Masks) -> list[Tensor]:
    """Floats that come from wide integers or from sums of booleans. Short integers are pixels."""
    fixed, counts = set(constants), dict[Tensor, None]()
    for node in nodes:
        floats = [x for x in node.inputs if x.type.dtype in ALL_FLOATS]
        if _makes_mask(node, masks) or not all(x in fixed or x in counts for x in floats):
            continue
        if _is_simple(node) or (node.kind in _PRODUCTS and _is_outer_product(node)):
            given = node.inputs[0].type.dtype if node.inputs else None
            is_source = node.kind == "Cast" and given in INTEGERS and (given.bits or 0) > 16
            is_count = is_source or node.kind in _TOTALS or any(x in counts for x in floats)
            results = filter(is_f32, node.outputs)
            if is_count and node.kind not in _BOUNDED:
                counts |= dict.fromkeys(results)
            elif node.kind != "Cast" or floats or given is DType.BOOL:
                fixed.update(results)
    return [*counts]


def _is_outer_product(node: NodeOp) -> bool:
    return (node.inputs[0].type.shape or ())[-1:] == (1,)


def _position_operands(node: NodeOp) -> Iterator[Tensor]:
    is_index = node.kind == "Cast" and node.outputs[0].type.dtype in INTEGERS
    settings = fit.settings if (fit := node.fit) else [False] * len(node.inputs)
    for x, is_setting in zip(node.inputs, settings, strict=True):
        if is_f32(x) and (is_setting or is_index or node.kind in _TAKE_POSITIONS):
            yield x


def _scores(nodes: Sequence[NodeOp]) -> Collection[Tensor]:
    """What a softmax reads, and the terms of that."""
    read = (x for n in nodes for i, x in enumerate(n.inputs) if reads_scores(n, i) and is_f32(x))
    return upstream(read, carries_mask)


def _biased(values: Sequence[Tensor], scores: Collection[Tensor], masks: Masks) -> list[NodeOp]:
    """The nodes that take these values on to a softmax, and that too."""

    def is_on_the_way(node: NodeOp) -> bool:
        is_term = carries_mask(node) and any(y in scores for y in node.outputs)
        return is_term and not _makes_mask(node, masks)

    terms = downstream((value for value in values if value in scores), is_on_the_way)
    return [node for node in users_of(terms) if not _makes_mask(node, masks)]


def on_positions(
    nodes: Sequence[NodeOp], constants: Collection[Tensor], masks: Masks
) -> Iterator[NodeOp]:
    """Arithmetic on positions, sizes and indices. f16 holds whole numbers only up to 2,048."""
    counts = dict.fromkeys(_counts(nodes, constants, masks))
    yield from (node for node in users_of(counts) if not _makes_mask(node, masks))
    yield from _biased([*counts], _scores(nodes), masks)

    def computes(node: NodeOp) -> bool:
        return _is_simple(node) or any(y in counts for y in node.outputs)

    needed = upstream([*counts, *(x for n in nodes for x in _position_operands(n))], computes)
    yield from filter(computes, map(producer, needed))


def on_fed_masks(nodes: Sequence[NodeOp], masks: Masks) -> Iterator[NodeOp]:
    """An input that is added to scores may hold a lowest value, which no Cast clamps."""
    scores = _scores(nodes)
    products = downstream((y for y in scores if producer(y).kind in _PRODUCTS), carries_mask)
    for value in (y for y in scores if producer(y).role is Role.INPUT):
        way = _biased([value], scores, masks)
        sums = (n for n in way if n.kind in SUMS and n.outputs[0] in products)
        if any(sums):
            yield from way


def on_huge_values(constants: Sequence[Tensor]) -> list[NodeOp]:
    """What a fill value reaches, though the sample may not have picked it. A divisor is none."""
    uses = (use for value in constants for use in consumers(value) if carries_mask(use[0]))
    users = (user for user, operand in uses if not (operand and user.kind in ("RealDiv", "Div")))
    reached = downstream((y for user in users for y in user.outputs), carries_mask)
    return [user for y in reached for user, i in consumers(y) if not is_attention_bias(user, i)]


def on_epsilons(constants: Mapping[Tensor, Array], smallest: float) -> Iterator[NodeOp]:
    """The users of a tiny number, the squares that it is added to, and what divides by the sum."""
    sizes = {y: np.abs(data.item()) for y, data in constants.items() if data.size == 1}
    tiny = [y for y, size in sizes.items() if 0 < size < smallest]
    yield from (users := users_of(tiny))
    floors = [node for node in users if node.kind in _FLOORS]
    roots = moves_or("Sqrt", "Rsqrt", "Reciprocal", "Pow")
    yield from users_of(downstream((node.outputs[0] for node in floors), roots))
    means = upstream((x for node in floors for x in node.inputs), moves_or("Sqrt", *_MEANS))
    for node in map(producer, means):
        is_square = node.kind == "Mul" and node.inputs[0] is node.inputs[1]
        if is_square or moves_or("Sqrt", *_MEANS, "Square", "Pow", "SquaredDifference")(node):
            yield node
