"""How each primitive is written, and the composites that ONNX has. Importing registers them."""

from . import aliases as aliases
from . import attention as attention
from . import elementwise, images, indexing, normalizations, products, reductions, shapes
from . import fused_ops as fused_ops
from . import quantization as quantization
from . import random_numbers as random_numbers
from . import rotary as rotary
from . import signals as signals

__all__ = [
    "aliases",
    "elementwise",
    "images",
    "indexing",
    "normalizations",
    "products",
    "reductions",
    "shapes",
]  # fmt: skip
