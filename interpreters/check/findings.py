"""What a check finds."""

from collections.abc import Mapping
from typing import NamedTuple

from ..runtime.arrays import Array


class Finding(NamedTuple):
    """Why two graphs, or two of their values, were not found equal."""

    is_certain: bool
    text: str
    is_final: bool = False
    """An op without a kernel has changed, so samples of what follows it would show nothing."""
    inputs: Mapping[str, Array] = {}
    """Values of inputs that show it, by name."""
