"""Run graphs with NumPy, and check that two graphs compute the same."""

from .session import Session
from .state import RunError

__all__ = ["RunError", "Session"]
