"""The logical tensors behind packed ones."""

from xdsl.utils.exceptions import InterpretationError

from ...dialects.definitions import Facts, NotKnown
from ...dialects.definitions.expressions import Leaf
from ...dialects.definitions.packing import unpacked
from ...dialects.ir.node import Tensor, producer
from ...dialects.ir.provenance import packing_of
from ..kernels.evaluation import Program
from .arrays import Array
from .state import blaming


def logical_array(value: Tensor, array: Array) -> Array:
    """What a run gave for a value, in the shape and layout of its origin and without padding."""
    stored, logical, _, axes = packing_of(value)
    if logical is not None and logical.layout == stored.layout:
        return array.reshape(logical.shape or ()) if logical.size == array.size else array
    with blaming(producer(value)):
        if logical is None:
            raise InterpretationError(f"it does not record what its {stored.layout} tensor holds")
        leaf = Leaf(Facts(stored.dtype, array.shape, stored.layout), None)
        try:
            return Program([leaf], [unpacked(leaf, logical, axes)]).run([array])[0]
        except NotKnown as error:
            raise InterpretationError(str(error)) from None
