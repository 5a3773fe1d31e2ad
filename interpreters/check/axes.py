"""Axes in one spelling. Where the rank is known, -1 is only another name for the last axis."""

import numpy as np

from ...dialects.analysis.fingerprints import Pairs
from ...dialects.definitions.signatures import port_of_each
from .cones import constant_value
from .signatures import PortTypes
from .terms import Term

_AXIS_NAMES = ("axes", "axis", "concat_dim", "dim", "dimension", "split_dim")


def attributes_of(op: Term) -> Pairs:
    """With its axes counted from the front, also where it leaves them to their default."""
    given = op.fit.attributes if op.fit else {}
    named = [name for name in _AXIS_NAMES if given.get(name) is not None]
    axes = {name: own for name in named if (own := _from_front(op, np.ravel(given[name]).tolist()))}
    return tuple(sorted((dict(op.head[1].attributes) | axes).items()))


def operand_axes(term: Term, operand: int, constant: Term) -> tuple[int, ...] | None:
    if term.fit is None or not operand:
        return None
    ports: PortTypes = term.head[1].ports
    index = ports.connected[operand]
    port = port_of_each(term.fit.definition.signature.inputs, index + 1)[index]
    if port.name not in _AXIS_NAMES:
        return None
    axes = _from_front(term, constant_value(constant).ravel().tolist())
    # Their order matters only beside other operands, such as the bounds of a slice.
    return tuple(sorted(axes)) if axes and len(ports.inputs) == 2 else axes


def _from_front(term: Term, axes: list[int]) -> tuple[int, ...] | None:
    """As axes of the first input."""
    inputs = term.head[1].ports.inputs
    if not inputs or (shape := inputs[0].shape) is None:
        return None
    return tuple([axis + len(shape) if axis < 0 else axis for axis in axes])
