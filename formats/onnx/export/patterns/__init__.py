"""How each primitive is written, and the composites that ONNX has. Importing registers them."""

from . import aliases as aliases
from . import elementwise, images, indexing, normalizations, products, reductions, shapes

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
