"""Keep the channels first from one convolution to the next.

An NHWC op is its primitive between two Transposes. The second moves behind the elementwise ops
that follow, until it meets the first of the next such op, and the two cancel.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ....dialects.definitions import constant
from ....dialects.dtypes import PLAIN
from .constants import Constants, array_of
from .drafts import DraftValue

_ELEMENTWISE = frozenset(
    "Abs Add Clip Div Elu Erf Exp HardSigmoid HardSwish LeakyRelu Log Max Min Mul Neg Pow "  # noqa: SIM905
    "Reciprocal Relu Selu Sigmoid Softplus Softsign Sqrt Sub Sum Tanh".split()
)


class Untransposed(NamedTuple):
    inputs: list[DraftValue | None]
    attributes: dict[str, Any]
    perm: tuple[int, ...]
    """Of the Transpose that must follow."""


def before_transposes(
    op_type: str,
    inputs: Sequence[DraftValue | None],
    attributes: dict[str, Any],
    constants: Constants,
) -> Untransposed | None:
    """The same op on the inputs of the Transposes that expansions put before it."""
    if op_type not in _ELEMENTWISE and op_type != "Concat":
        return None
    sources = [x.made_by("Transpose") for x in inputs if x and x.constant is None]
    perms = {node.attributes["perm"] if node and node.is_added_step else None for node in sources}
    if len(perms) != 1 or (perm := perms.pop()) is None:
        return None
    moved: list[DraftValue | None] = []
    for x in inputs:
        if x is None or (x.constant and x.shape == ()):
            moved.append(x)
        elif x.node is not None:
            moved.append(x.node.operand)
        elif x.constant and x.dtype in PLAIN and (array := array_of(x.constant)).ndim <= len(perm):
            whole = array.reshape((1,) * (len(perm) - array.ndim) + array.shape)
            back = whole.transpose([perm.index(axis) for axis in range(len(perm))])
            moved.append(constants.value(constant(back).dense(), x.name))
        else:
            return None
    if op_type == "Concat":
        attributes = {"axis": perm[attributes["axis"]]}
    return Untransposed(moved, attributes, perm)
