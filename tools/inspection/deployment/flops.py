"""How much arithmetic a node does. Primitives have a formula, and composites that of their body."""

from collections.abc import Callable, Sequence
from math import prod

from ....dialects.analysis.shapes import Shapes
from ....dialects.definitions import Application, Dim, Expr, Facts, Misfit, NotKnown, Trait
from ....dialects.definitions.expressions import Leaf, interpret
from ....dialects.ir.node import NodeOp

_NO_ARITHMETIC = frozenset({Trait.MOVES_DATA, Trait.READS_ONLY_SHAPES})


def flops_of(node: NodeOp, shapes: Shapes) -> int | None:
    """None if the node is opaque, or a size that counts is unknown."""
    if node.role is not None or node.has(Trait.MOVES_DATA):
        return 0
    if (fit := node.fit) is None:
        return None
    counts: list[Dim] = []

    def count(op: Application, _operands: object) -> Sequence[None] | None:
        if op.definition.traits.isdisjoint(_NO_ARITHMETIC):
            if op.definition.form == "composite":
                return None
            counts.append(_FORMULAS.get(op.definition.name, _one_for_each_element)(op))
        return [None] * len(op.results)

    operands = [Leaf(shapes.input_facts(node, i), None) for i in range(len(node.inputs))]
    try:
        interpret(fit.apply(operands), dict[Expr, None](), lambda _: None, count)
    except (NotKnown, Misfit):
        return None
    total = sum(counts)
    return total if isinstance(total, int) else None


def _given(op: Application) -> list[Facts]:
    return [x for x in op.operands if x is not None]


def _one_for_each_element(op: Application) -> Dim:
    """Of its largest tensor: the result of a broadcast, or the input of a reduction."""
    sizes = [x.size for x in (*_given(op), *op.results)]
    known = [size for size in sizes if isinstance(size, int)]
    return max(known) if known == sizes else sum(sizes)


def _product(op: Application) -> Dim:
    inner = _given(op)[0].dims[-2:][0 if op.attributes["adj_x1"] else -1]
    return 2 * op.results[0].size * inner


def _convolution(op: Application) -> Dim:
    _, filter, *bias = _given(op)
    return op.results[0].size * (2 * prod(filter.dims[1:]) + len(bias))


def _transposed_convolution(op: Application) -> Dim:
    x, filter, *bias = _given(op)
    return 2 * x.size * prod(filter.dims[1:]) + len(bias) * op.results[0].size


def _pool(op: Application) -> Dim:
    return op.results[0].size * prod(op.attributes["size"])


def _recurrence(op: Application) -> Dim:
    """Its two products, beside which the gates are little."""
    x, w, r, *_ = _given(op)
    return 2 * prod(x.dims[:2]) * (w.size + r.size)


def _scatter(op: Application) -> Dim:
    return _given(op)[2].size


_FORMULAS: dict[str, Callable[[Application], Dim]] = {
    "BatchMatMul": _product,
    "Cast": lambda _: 0,
    "CommonGRU": _recurrence,
    "CommonLSTM": _recurrence,
    "Convolve": _convolution,
    "ConvolveTransposed": _transposed_convolution,
    "PoolAverage": _pool,
    "PoolMaximum": _pool,
    "ScatterElements": _scatter,
    "ScatterSlices": _scatter,
}
