"""The lowering of Resize: along each axis, a weighted sum of neighbours from constant tables.

The tables are read off the kernel, so the modes of interpolation are written only there.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ....dialects import ops
from ....interpreters.kernels import resizing as kernels
from ....interpreters.runtime.arrays import Array
from ..expressions import lowers
from ..positions import take
from ..scalars import Scalar, where
from ..values import Constant, Formula, Lowered

_NEIGHBOURS = {"linear": (0, 1), "cubic": (-1, 0, 1, 2)}
"""Counted from the last element that is not behind the place that is sampled."""


@lowers(ops.Resize)
def resize(
    x: Lowered,
    roi: Lowered | None,
    scales: Lowered | None,
    sizes: Lowered | None,
    *,
    result: Lowered,
    **attributes: Any,
) -> Lowered:
    is_crop = attributes["coordinate_transformation_mode"] == "tf_crop_and_resize"
    crop = np.array(roi.numbers() if roi and is_crop else [])
    factors = np.array(scales.numbers() if scales and not (sizes and sizes.shape[0]) else [])
    masks: list[Lowered] = []
    for axis, (old, new) in enumerate(zip(x.shape, result.shape, strict=True)):
        resized = partial(
            kernels.resize,
            roi=crop[axis :: x.rank],
            scales=factors[axis : axis + 1],
            sizes=None,
            result_shape=(new,),
            **attributes | {"extrapolation_value": 0},
        )
        x = _along(x, axis, resized, attributes["mode"])
        if not (is_inside := resized(np.ones(old, bool), mode="nearest")).all():
            masks.append(_column(is_inside.astype(bool), axis, x.rank))

    def extrapolated(is_inside: Scalar, element: Scalar) -> Scalar:
        return where(is_inside, element, attributes["extrapolation_value"])

    for mask in masks:
        x = Formula(extrapolated, [mask, x], x.dtype)
    return x


def _column(vector: Array, axis: int, rank: int) -> Lowered:
    return Constant(vector.reshape(-1, *[1] * (rank - axis - 1)))


def _along(x: Lowered, axis: int, resized: Callable[..., Array], mode: str) -> Lowered:
    """`resized` is the kernel, for a vector along this axis."""
    positions = np.arange(x.shape[axis])
    if mode == "nearest":
        sources = resized(positions)
        return x if np.array_equal(sources, positions) else take(x, axis, sources)
    sources = resized(positions, mode="nearest", nearest_mode="floor")
    count = len(_NEIGHBOURS[mode])
    # A comb is 1 at every `count`-th element and 0 elsewhere. Exactly one neighbour of a place is
    # on it, so the resized comb gives that neighbour's weight.
    by_comb = np.array([resized(1.0 * (positions % count == tooth)) for tooth in range(count)])
    total = None
    for offset in _NEIGHBOURS[mode]:
        weights = by_comb[(sources + offset) % count, np.arange(len(sources))]
        if weights.any() or offset == 0:
            at = np.clip(sources + offset, 0, len(positions) - 1)
            term = x if np.array_equal(at, positions) else take(x, axis, at)
            if (weights != 1).any():
                column = _column(weights.astype(x.dtype), axis, x.rank)
                term = Formula(Scalar.__mul__, [term, column], x.dtype)
            total = term if total is None else Formula(Scalar.__add__, [total, term], x.dtype)
    return total or x
