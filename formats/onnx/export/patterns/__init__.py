"""How each primitive is written, and the composites that ONNX has. Importing registers them."""

from . import aliases as aliases
from . import attention as attention
from . import elementwise as elementwise
from . import fused_ops as fused_ops
from . import images as images
from . import indexing as indexing
from . import normalizations as normalizations
from . import products as products
from . import quantization as quantization
from . import random_numbers as random_numbers
from . import reductions as reductions
from . import rotary as rotary
from . import shapes as shapes
from . import signals as signals
