"""Declared types that only say more than they did are no difference."""

from itertools import chain

from ....dialects.analysis.fingerprints import Pairs
from ....dialects.dtypes import DType
from ....dialects.ir.layouts import is_plain
from ....dialects.ir.types import UNKNOWN_DIM, TensorSpec
from ....dialects.origins import ORIGIN_KEYS
from ..signatures import NodeSignature

_SHAPE_AND_LAYOUT = ORIGIN_KEYS - {"origin_data_type"}


def narrows(old: TensorSpec, new: TensorSpec) -> bool:
    """Whether the new type says all that the old one does."""
    if old.layout != new.layout or old.dtype not in (new.dtype, DType.UNDEFINED):
        return False
    if old.shape is None or new.shape is None:
        return old.shape is None
    dims = zip(old.shape, new.shape, strict=False)
    return len(old.shape) == len(new.shape) and all(a in (b, UNKNOWN_DIM) for a, b in dims)


def signature_narrows(old: NodeSignature | None, new: NodeSignature | None) -> bool:
    if old is None or new is None or old == new:
        return old == new
    ours, theirs = old.ports, new.ports
    if old._replace(ports=theirs, logical=new.logical, implied=new.implied) != new:
        return False
    if any(was and now and was != now for was, now in zip(old.implied, new.implied, strict=False)):
        return False
    types = (*ours.inputs, *ours.outputs), (*theirs.inputs, *theirs.outputs)
    return (
        ours.connected == theirs.connected
        and len(types[0]) == len(types[1])
        and all(map(narrows, *types))
        and all(map(origin_narrows, types[0], chain(*old.logical), chain(*new.logical)))
    )


def origin_narrows(stored: TensorSpec, old: Pairs, new: Pairs) -> bool:
    """Whether a descriptor says the same, or only adds the origin that a packed tensor lacked.

    `Origins` tells whether that is the right one.
    """
    if old == new or is_plain(stored.layout):
        return old == new
    return old == tuple([pair for pair in new if pair[0] not in _SHAPE_AND_LAYOUT])
