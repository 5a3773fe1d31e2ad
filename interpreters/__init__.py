"""Run graphs with NumPy. `xdsl_ge.interpreters.check` compares two of them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .kernels import Call, computes, kernel, plain_kernel
from .runtime.arrays import to_array
from .runtime.state import RunError

if TYPE_CHECKING:
    from .runtime.ge_functions import GeFunctions
    from .runtime.session import Session
else:  # Passes need only the kernels, and spare the import of the rest.
    _MODULES = {"GeFunctions": ".runtime.ge_functions", "Session": ".runtime.session"}

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __package__), name)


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
