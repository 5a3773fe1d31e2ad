"""Find the repeated layers of a network whose names do not tell them."""

from collections.abc import Hashable, Sequence
from itertools import groupby
from operator import eq

_MAX_PERIODS = 12


def repeated_stretch(keys: Sequence[Hashable], max_repeats: int) -> range | None:
    """Where each repeat starts, in a stretch that repeats and is at least half of the keys."""
    places: dict[Hashable, list[int]] = {}
    for index, key in enumerate(keys):
        places.setdefault(key, []).append(index)
    # What is rare comes once or twice in a layer, so its distances are the likely periods.
    rarest = sorted((found for found in places.values() if len(found) > 1), key=len)
    periods = dict.fromkeys(
        b - found[0] for found in rarest for b in found[1:4] if b - found[0] > 1
    )
    best = range(0)
    for period in sorted(list(periods)[:_MAX_PERIODS]):
        start = 0
        for is_equal, run in groupby(map(eq, keys, keys[period:])):
            length = len(list(run))
            repeats = length // period + 1
            if (
                is_equal
                and 1 < repeats <= max_repeats
                and repeats * period > best.stop - best.start
            ):
                best = range(start, start + repeats * period, period)
            start += length
    return best if best and 2 * (best.stop - best.start) >= len(keys) else None
