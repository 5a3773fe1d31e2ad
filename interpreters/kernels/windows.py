"""The elements under a sliding window, as views of a padded batch of images."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...dialects.definitions.facts import static
from ...dialects.ops.windows import Window
from ..runtime.arrays import Array


def image_within(window: Window, image: Sequence[int]) -> tuple[Any, ...]:
    """The index of the images in their padded batch."""
    pairs = zip(static(window.pads), image, strict=False)
    return (..., *[slice(before, before + dim) for before, dim in pairs])


def padded(x: Array, window: Window, fill: Any = 0) -> Array:
    if not any(window.pads):
        return x
    pairs = zip(x.shape[2:], window.pad_pairs, strict=True)
    image = static(dim + before + behind for dim, (before, behind) in pairs)
    result = np.full((*x.shape[:2], *image), fill, x.dtype)
    result[image_within(window, x.shape[2:])] = x
    return result


def taps(x: Array, window: Window, counts: Sequence[int]) -> Iterator[Array]:
    """For each place in a window, row by row, a view of that element of all the windows."""
    for place in np.ndindex(static(window.size)):
        parts = zip(place, window.dilations, window.strides, counts, strict=True)
        slices = [slice(at * gap, at * gap + count * step, step) for at, gap, step, count in parts]
        yield x[(..., *slices)]
