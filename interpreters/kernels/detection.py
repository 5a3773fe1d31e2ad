"""Kernels of the ops on boxes."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ...dialects import ops
from ..runtime.arrays import Array
from .evaluation import computes


def _survivors(low: Array, high: Array, order: Array, most_overlap: float) -> Iterator[int]:
    """The boxes with these corners, in this order, but none that overlaps one before too much."""
    areas = (high - low).prod(1)
    while order.size:
        best, order = order[0], order[1:]
        yield best
        sides = np.minimum(high[best], high[order]) - np.maximum(low[best], low[order])
        shared = sides.clip(0).prod(1)
        order = order[~(shared / (areas[best] + areas[order] - shared) > most_overlap)]


@computes(ops.NonMaxSuppressionV6)
def non_max_suppression(
    boxes: Array,
    scores: Array,
    max_output_size: Array | None,
    iou_threshold: Array | None,
    score_threshold: Array | None,
    *,
    center_point_box: int,
    **_: Any,
) -> Array:
    most = 0 if max_output_size is None else max(max_output_size.item(), 0)
    overlap = 0 if iou_threshold is None else iou_threshold.item()
    if not 0 <= overlap <= 1:
        raise InterpretationError(f"iou_threshold must be from 0 to 1, not {overlap}")
    first, second = boxes[..., :2], boxes[..., 2:]
    if center_point_box:
        low, high = first - second / 2, first + second / 2
    else:
        low, high = np.minimum(first, second), np.maximum(first, second)
    rows: list[tuple[int, int, int]] = []
    for image, label in np.ndindex(scores.shape[:2]):
        own = scores[image, label]
        order = np.argsort(-own, kind="stable")
        if score_threshold is not None:
            order = order[own[order] > score_threshold.item()]
        kept = islice(_survivors(low[image], high[image], order, overlap), most)
        rows += [(image, label, box) for box in kept]
    return np.array(rows, np.int32).reshape(-1, 3)
