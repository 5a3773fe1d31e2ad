"""The kernel that reads AscendDequant's packed scales."""

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects import ops
from ..runtime.arrays import Array
from .evaluation import computes


@computes(ops.UnpackScale)
def unpack_scale(x: Array) -> Array:
    if (x >> 32).any():
        raise InterpretationError("a deq_scale with a shift or an offset is not supported")
    return x.astype(np.uint32).view(np.float32)
