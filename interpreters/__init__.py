"""Run graphs with NumPy. `xdsl_ge.interpreters.check` compares two of them."""

from .kernels import Call, computes, kernel, plain_kernel
from .runtime.arrays import to_array
from .runtime.ge_functions import GeFunctions
from .runtime.session import Session
from .runtime.state import RunError

__all__ = [
    "Call",
    "GeFunctions",
    "RunError",
    "Session",
    "computes",
    "kernel",
    "plain_kernel",
    "to_array",
]
