"""Run graphs with NumPy. `xdsl_ge.interpreters.check` compares two of them."""

from .kernels import Call, kernel, plain_kernel
from .session import Session
from .state import RunError

__all__ = ["Call", "RunError", "Session", "kernel", "plain_kernel"]
