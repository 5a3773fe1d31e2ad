"""The least and the greatest value that the elements of an integer tensor can have."""

from collections.abc import Callable
from itertools import product
from operator import add, mul, sub
from typing import NamedTuple

from ...dialects.definitions import Trait
from ...dialects.dtypes import INTEGER_RANGES, DType
from ...dialects.ir.node import NodeOp, Tensor, producer
from ..rules.clusters import data_inputs
from ..rules.constants import literal_of, value_of

_LONGEST_AXIS = 2**31 - 1
"""GE's Shape gives an i32 by default."""
_MAX_DEPTH = 16
"""How many nodes above a value are looked at, so that a question takes constant time."""
_COMPARISONS = ("Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual")
_HELD = INTEGER_RANGES | {DType.BOOL: range(2)}


class Bounds(NamedTuple):
    low: int
    high: int

    def fit(self, dtype: DType) -> bool:
        return self.low in _HELD[dtype] and self.high in _HELD[dtype]


def has_bounds(dtype: DType) -> bool:
    return dtype in _HELD


def _hull(*numbers: int) -> Bounds:
    return Bounds(min(numbers), max(numbers))


def _at_corners(function: Callable[[int, int], int]) -> Callable[[Bounds, Bounds], Bounds]:
    return lambda x, y: _hull(*[function(a, b) for a, b in product(x, y)])


def _one_of(*operands: Bounds) -> Bounds:
    """Or a zero, as padding is."""
    return _hull(0, *[end for each in operands for end in each])


def _either_sign(x: Bounds) -> Bounds:
    return _hull(*x, -x.low, -x.high)


def _quotient(x: Bounds, y: Bounds) -> Bounds:
    return _one_of(x) if y.low >= 0 else _either_sign(x)


def _remainder(x: Bounds, y: Bounds) -> Bounds:
    """The quotient on the way must not overflow either."""
    if min(x.low, y.low) >= 0:
        return _one_of(y)
    return _either_sign(y) if y.low >= 0 else _one_of(_either_sign(y), _either_sign(x))


def _power(x: Bounds, y: Bounds) -> Bounds:
    largest: int = max(_either_sign(x).high, 1) ** min(max(y.high, 0), 64)
    return Bounds(-largest, largest)


_BY_OP: dict[str, Callable[..., Bounds]] = {
    "Add": _at_corners(add),
    "Sub": _at_corners(sub),
    "Mul": _at_corners(mul),
    "Pow": _power,
    "TensorScatterUpdate": _one_of,
    **dict.fromkeys(("Neg", "Abs"), _either_sign),
    **dict.fromkeys(("Div", "RealDiv", "FloorDiv"), _quotient),
    **dict.fromkeys(("Mod", "FloorMod"), _remainder),
    **dict.fromkeys(("Maximum", "Minimum", "ClipByValue", "SelectV2", "Select", "Relu"), _one_of),
    "Sign": lambda *_: Bounds(-1, 1),
    **dict.fromkeys(_COMPARISONS, lambda *_: Bounds(0, 1)),
}
"""From the bounds of the data operands. These ops give the same in each type that holds it all."""


class BoundsFinder:
    """Valid until the graph is edited."""

    def __init__(self, is_mutable: Callable[[Tensor], bool]) -> None:
        self._is_mutable = is_mutable
        self._known: dict[Tensor, Bounds] = {}

    def of(self, value: Tensor, depth: int = _MAX_DEPTH) -> Bounds:
        if value not in self._known:
            held = _HELD[dtype := value.type.dtype]
            found = self._found(value, depth) if depth and not self._is_mutable(value) else None
            self._known[value] = found if found and found.fit(dtype) else Bounds(held[0], held[-1])
        return self._known[value]

    def of_result(self, node: NodeOp, depth: int = _MAX_DEPTH) -> Bounds | None:
        """If nothing wrapped round. None for an op whose results may depend on its type's width."""
        data = data_inputs(node)
        if not data or not all(has_bounds(x.type.dtype) for x in data):
            return None
        if node.kind == "Cumsum":
            longest = max(dim if dim >= 0 else _LONGEST_AXIS for dim in data[0].type.shape or [-1])
            return _at_corners(mul)(self.of(data[0], depth - 1), Bounds(0, longest))
        function = _one_of if node.has(Trait.MOVES_DATA) else _BY_OP.get(node.kind)
        return function and function(*[self.of(x, depth - 1) for x in data])

    def _found(self, value: Tensor, depth: int) -> Bounds | None:
        if (literal := literal_of(value)) is not None:
            array = value_of(literal)
            return Bounds(int(array.min()), int(array.max())) if array.size else Bounds(0, 0)
        node = producer(value)
        if not (node.is_pure and node.fit) or _has_views(node):
            return None
        if node.kind in ("Shape", "ArgMaxV2", "ArgMin"):
            return Bounds(0, _LONGEST_AXIS)
        if node.kind == "Cast" and has_bounds(node.inputs[0].type.dtype):
            return self.of(node.inputs[0], depth - 1)
        if node.kind == "Range" and all(has_bounds(x.type.dtype) for x in node.inputs):
            return _one_of(*[self.of(x, depth - 1) for x in node.inputs[:2]])
        return self.of_result(node, depth)


def _has_views(node: NodeOp) -> bool:
    return any(node.input_type(i).unnamed != x.type.unnamed for i, x in enumerate(node.inputs))
