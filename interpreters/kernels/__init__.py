"""NumPy kernels. The interpreter, the equivalence check and constant folding all use these."""

from collections.abc import Sequence

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects.definitions import Trait
from ...dialects.ir.declared import FrameworkOp
from ...dialects.ir.node import NodeOp
from ..runtime.arrays import Array, as_type

# Importing a family registers its kernels.
from . import detection as detection
from . import elementwise as elementwise
from . import indexing as indexing
from . import movement as movement
from . import recurrent as recurrent
from . import reductions as reductions
from . import resizing as resizing
from . import windows as windows
from .calling import MissingKernel, call_kernel, connected_by_port, port_label
from .evaluation import computes, evaluate_fit
from .registry import Call, kernel, plain_kernel, user_kernel

__all__ = [
    "Call", "MissingKernel", "computes", "connected_by_port", "evaluate",
    "evaluate_fit", "has_kernel", "kernel", "plain_kernel", "port_label", "user_kernel",
]  # fmt: skip


def has_kernel(node: NodeOp) -> bool:
    """Whether `evaluate` knows this node. A framework's op may mean something else by its name."""
    if user_kernel(node.kind):
        return type(node) is not FrameworkOp and node.is_genuine
    fit = node.fit
    if fit is None or fit.definition.role or Trait.PURE not in fit.definition.traits:
        return False
    return fit.has_meaning


def evaluate(call: Call, inputs: Sequence[Array]) -> list[Array]:
    """The outputs of a pure op, in their declared types, from its connected inputs."""
    if own := user_kernel(call.kind):
        results = call_kernel(own, call, inputs)
    elif call.fit is not None:
        results = evaluate_fit(call.fit, inputs)
    else:
        raise MissingKernel(call.kind)
    if len(results) < len(call.output_types):
        raise InterpretationError(f"{call.kind} gives {len(results)} outputs")
    with np.errstate(all="ignore"):
        return [as_type(*pair) for pair in zip(results, call.output_types, strict=False)]
