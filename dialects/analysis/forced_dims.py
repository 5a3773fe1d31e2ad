"""The named dims that a graph forces to equal others, because it fails otherwise.

    Reshape(x: BxSx32, [B, T, -1]) @ w: 32x8

The -1 stands for `32*S / T`, and the product takes only 32, so `T = S`. This is how an export that
took two dims for one ties them together. A Concat ties nothing: onnxruntime skips an empty part.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple, Protocol

from ..definitions.dims import Dim, Product, Symbolic, broadcast_dim, named_dim
from ..definitions.facts import Facts, size_of
from ..definitions.traits import DATAFLOW_CONTROL, Trait
from ..ir.graph import GraphOp
from ..ir.layouts import is_plain
from ..ir.node import NodeOp, Tensor, producer
from ..ops.products import transposed_factors
from .interface import outputs_of
from .order import reachable


class _Shapes(Protocol):
    def facts(self, value: Tensor) -> Facts: ...

    def input_facts(self, node: NodeOp, operand: int) -> Facts: ...


class _Quotient(NamedTuple):
    """`factor * above / below`, where nothing is left over, and `below` is not 0."""

    dim: Symbolic
    factor: Fraction
    above: Product
    below: Product


def forced_dims(graph: GraphOp, shapes: _Shapes) -> dict[Dim, Dim]:
    """For some named dims, what they equal in each run that works."""
    nodes = list(graph.nodes())
    found = {n: q for n in nodes if n.op_type == "Reshape" and (q := _quotient_of(n, shapes))}
    if not found or any(node.role in DATAFLOW_CONTROL for node in nodes):
        return {}
    needed = reachable([producer(output.value) for output in outputs_of(graph)], _data_sources)
    quotients = {_term(q.dim)[0]: q for node, q in found.items() if node in needed}
    ratios: dict[tuple[Product, Product], set[Fraction]] = {}
    for node in needed:
        for dim, allowed in _allowed_sizes(node, shapes):
            product, multiple = _term(dim)
            if (quotient := quotients.get(product)) is not None:
                own = {size / (multiple * quotient.factor) for size in allowed}
                ratios.setdefault((quotient.above, quotient.below), own).intersection_update(own)
    equals: dict[Dim, list[Dim]] = {}
    for above, below in [pair for pair, left in ratios.items() if left == {1}]:
        for name, dim in _equal_factors(above, below):
            equals.setdefault(name, []).append(dim)
    return {name: _one_symbol(name, dims) for name, dims in equals.items()}


def _one_symbol(name: Dim, equals: Sequence[Dim]) -> Dim:
    """One that does not depend on the name, or else the broadcast that takes in all of them."""
    others = (dim for dim in equals if broadcast_dim(dim, name) != dim)
    return next(others, None) or reduce(lambda a, b: broadcast_dim(a, b) or a, equals)


def _data_sources(node: NodeOp) -> Iterator[NodeOp]:
    """A pass may drop what is read only for its shape, or by a subgraph."""
    return map(producer, () if node.regions or node.has(Trait.READS_ONLY_SHAPES) else node.inputs)


def _term(dim: Dim) -> tuple[Product, int]:
    """A dim as its names and its number, or no names if it is no such product."""
    return dim.terms[0] if isinstance(dim, Symbolic) and len(dim.terms) == 1 else ((), 1)


def _operands(node: NodeOp, shapes: _Shapes) -> list[Facts]:
    """The first two, if they are plain, of known rank, and fit the op."""
    operands = [shapes.input_facts(node, index) for index in range(2)] if node.fit else []
    return operands if all(x.shape is not None and is_plain(x.layout) for x in operands) else []


def _quotient_of(reshape: NodeOp, shapes: _Shapes) -> _Quotient | None:
    """The dim of a result that is the input's size, divided by other unknown dims."""
    dims = shapes.facts(reshape.outputs[0]).shape or () if reshape.outputs else ()
    for axis, dim in enumerate(dims):
        if isinstance(dim, int) or dim.atom is None or dim.atom.function != "floordiv":
            continue
        dividend, divisor = dim.atom.arguments
        (above, times), (below, by) = _term(dividend), _term(divisor)
        if above and below and (operands := _operands(reshape, shapes)):
            (x, target), others = operands, size_of([*dims[:axis], *dims[axis + 1 :]])
            # Beside a -1, the other dims are not 0.
            is_asked = (target.elements or ())[axis : axis + 1] == (-1,) and target.size == len(
                dims
            )
            if is_asked and x.size * divisor == others * dividend:
                return _Quotient(dim, Fraction(times, by), above, below)
    return None


def _allowed_sizes(node: NodeOp, shapes: _Shapes) -> Iterator[tuple[Dim, set[int]]]:
    """The dims of operands for which a node takes only a few numbers."""
    if node.op_type == "Expand" and (operands := _operands(node, shapes)):
        yield from _broadcast_with_numbers(operands[0].dims, operands[1].elements or ())
    elif node.op_type == "BatchMatMulV2" and node.fit and (operands := _operands(node, shapes)):
        (x, w), (transposes_x, transposes_w) = operands, transposed_factors(node.fit)
        if min(x.rank, w.rank) > 1:
            yield from _broadcast_with_numbers(x.dims[:-2], w.dims[:-2])
            if isinstance(size := w.dims[-1 if transposes_w else -2], int):
                yield x.dims[-2 if transposes_x else -1], {size}


def _broadcast_with_numbers(
    dims: Sequence[Dim], others: Sequence[Dim]
) -> Iterator[tuple[Dim, set[int]]]:
    for dim, other in zip(reversed(dims), reversed(others), strict=False):
        if isinstance(other, int) and other > 1:
            yield dim, {1, other}


def _equal_factors(above: Product, below: Product) -> list[tuple[Dim, Dim]]:
    """Of two products that are equal and not 0, each name in `below` with its equal in `above`."""
    dims = [Symbolic((((atom,), 1),)) for atom in above]
    if any(atom.function for atom in below) or len(dims) != len(below):
        return []
    pairs: list[tuple[Dim, Dim]] = []
    for name in map(named_dim, below):
        # A broadcast that is not 0 is no less than its parts, so no factor makes up for another.
        dim = next((d for d in dims if len(below) == 1 or broadcast_dim(d, name) == d), None)
        if dim is None or not (dim.name and name.name):
            return []
        dims.remove(dim)
        pairs.append((name, dim))
    return pairs
