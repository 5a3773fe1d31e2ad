"""What each ONNX op is in GE's ops, a file for each family. They follow GE's own plug-ins."""

from . import attention as attention
from . import contrib as contrib
from . import elementwise as elementwise
from . import fused_ops as fused_ops
from . import images as images
from . import indexing as indexing
from . import layers as layers
from . import normalizations as normalizations
from . import random_numbers as random_numbers
from . import reductions as reductions
from . import rotary as rotary
from . import shapes as shapes
from . import signals as signals
from .registry import ImportContext as ImportContext
from .translation import translated as translated
