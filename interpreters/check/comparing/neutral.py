"""Primitives that hand on an operand as it is, as `x + 0` and a sum over no axes do.

No pass shares these lists.
"""

from collections.abc import Sequence

from ....dialects.definitions import Application, Trait
from ....dialects.dtypes import ALL_FLOATS, INTEGERS
from ....dialects.ir.attributes import DenseAttr
from ...runtime.arrays import to_array

_NEUTRAL_SECOND = {"Add": 0, "Sub": 0, "Mul": 1, "RealDiv": 1}
_NEUTRAL_FIRST = {"Add": 0, "Mul": 1}
_IDLE_IF_SHAPE_STAYS = ("Tile", "ReduceSum", "ReduceMean")
_ONLY_CHANGE_SHAPES = frozenset({Trait.ONLY_RESHAPES, Trait.ONLY_BROADCASTS})


def handed_on(op: Application, constants: Sequence[DenseAttr | None]) -> int | None:
    """The place of the operand that is also the result. `constants` has the operands' values."""
    name, result = op.definition.name, op.results[0]

    def is_like_result(place: int) -> bool:
        x = op.operands[place]
        return x is not None and x.dtype is result.dtype and x.shape == result.shape

    if name in ("Identity", "Cast"):
        return 0 if is_like_result(0) else None
    if name in _IDLE_IF_SHAPE_STAYS or not _ONLY_CHANGE_SHAPES.isdisjoint(op.definition.traits):
        is_known = result.shape is not None and len(op.results) == 1
        return 0 if is_known and is_like_result(0) else None
    for place, neutral in enumerate((_NEUTRAL_SECOND, _NEUTRAL_FIRST)):
        if name in neutral and (other := constants[1 - place]) is not None:
            keeps_rank = result.shape is not None or other.type.shape == ()
            if keeps_rank and is_like_result(place) and _is_all(other, neutral[name]):
                return place
    return None


def _is_all(constant: DenseAttr, number: int) -> bool:
    is_number = constant.type.dtype in ALL_FLOATS or constant.type.dtype in INTEGERS
    return is_number and not constant.is_stripped and bool((to_array(constant) == number).all())
