"""Ops on the boxes that a detector finds."""

from __future__ import annotations

from typing import Literal

from ..definitions import Expr, Facts, Integers, expect, primitive, unknown_dim
from ..definitions.dims import differ
from ..definitions.facts import expect_dtype, expect_rank, same_dim, same_dtype
from ..dtypes import ALL_FLOATS, DType


@primitive(outputs="selected_indices")
def NonMaxSuppressionV6(
    boxes: Expr,
    scores: Expr,
    max_output_size: Integers | None = None,
    iou_threshold: Expr | None = None,
    score_threshold: Expr | None = None,
    *,
    center_point_box: Literal[0, 1] = 0,
    max_boxes_size: Literal[0] = 0,
) -> Facts:
    """ONNX's NonMaxSuppression: a row of the batch, the class and the box for each that stays."""
    expect_dtype(boxes, ALL_FLOATS, "floats")
    same_dtype(boxes, scores)
    batch, count, coordinates = expect_rank(boxes, 3, "boxes")
    scored_batch, _, scored = expect_rank(scores, 3, "scores")
    same_dim(coordinates, 4, f"a box has 4 coordinates, not {coordinates}")
    same_dim(batch, scored_batch, f"boxes has a batch of {batch}, and scores of {scored_batch}")
    same_dim(count, scored, f"{scored} scores do not fit {count} boxes")
    for limit in (max_output_size, iou_threshold, score_threshold):
        is_one = limit is None or limit.shape is None or not differ(limit.size, 1)
        expect(is_one, "each limit must be one number")
    return Facts(DType.INT32, [unknown_dim(), 3])
