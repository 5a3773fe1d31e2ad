"""What a check finds."""

from typing import NamedTuple


class Finding(NamedTuple):
    """Why two graphs, or two of their values, were not found equal."""

    is_certain: bool
    text: str
    is_final: bool = False
    """An op without a kernel has changed, so samples of what follows it would show nothing."""
    is_rare: bool = False
    """Only samples that hit exact values show it."""
