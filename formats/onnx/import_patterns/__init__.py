"""What each ONNX op is in GE's ops, a file for each family. They follow GE's own plug-ins."""

from . import attention as attention
from . import contrib as contrib
from . import elementwise, images, indexing, layers, normalizations, reductions, shapes
from . import fused_ops as fused_ops
from . import random_numbers as random_numbers
from . import rotary as rotary
from . import signals as signals
from .registry import ImportContext
from .translation import translated

__all__ = [
    "ImportContext", "elementwise", "images", "indexing", "layers", "normalizations", "reductions",
    "shapes", "translated",
]  # fmt: skip
