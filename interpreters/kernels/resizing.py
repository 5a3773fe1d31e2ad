"""The kernel of Resize, which interpolates along one axis after another."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from ...dialects import ops
from ..runtime.arrays import Array
from .evaluation import computes

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda at: np.ceil(at - 0.5),
    "round_prefer_ceil": lambda at: np.floor(at + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def _sources(mode: str, old: int, new: int, scale: float | None, crop: Any) -> Array:
    """Where each element of a resized axis lies in the old one."""
    at = np.arange(new, dtype=np.float64)

    def shrunk(places: Array) -> Array:
        return places * old / new if scale is None else places.astype(np.float32) / scale

    match mode:
        case "asymmetric":
            return shrunk(at)
        case "tf_half_pixel_for_nn":
            return shrunk(at + 0.5)
        case "align_corners":
            return at * (old - 1) / max(new - 1, 1)
        case "tf_crop_and_resize":
            start, end = crop.astype(np.float64)
            share = at / (new - 1) if new > 1 else at + 0.5
            return (start + share * (end - start)) * (old - 1)
        case "pytorch_half_pixel" if new == 1:
            return at
        case _:
            return shrunk(at + 0.5) - 0.5


def _cubic(distance: Array, a: float) -> Array:
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    return np.where(distance <= 1, near, a * (((distance - 5) * distance + 8) * distance - 4))


def _neighbours(
    sources: Array, length: int, mode: str, cubic_coeff_a: float, exclude_outside: int
) -> tuple[Array, Array]:
    """The positions and the weights, with a row for each neighbour."""
    positions = np.floor(sources) + np.array([0, 1] if mode == "linear" else [-1, 0, 1, 2])[:, None]
    distance = np.abs(positions - sources)
    weights = 1 - distance if mode == "linear" else _cubic(distance, cubic_coeff_a)
    if exclude_outside:
        weights = weights * ((positions >= 0) & (positions < length))
        weights = weights / weights.sum(0)
    return positions, weights


@computes(ops.Resize)
def resize(
    x: Array,
    roi: Array | None,
    scales: Array | None,
    sizes: Array | None,
    *,
    coordinate_transformation_mode: str,
    cubic_coeff_a: float,
    exclude_outside: int,
    extrapolation_value: float,
    mode: str,
    nearest_mode: str,
    result_shape: tuple[int, ...],
) -> Array:
    is_crop, is_outside = coordinate_transformation_mode == "tf_crop_and_resize", np.array(False)
    scales = None if sizes is not None and sizes.size else scales
    for axis, (old, new) in enumerate(zip(x.shape, result_shape, strict=True)):
        scale = scales.item(axis) if scales is not None and scales.size else None
        if old == new and scale in (None, 1) and not is_crop:
            continue
        crop = roi.ravel()[axis :: x.ndim] if roi is not None else None
        sources = _sources(coordinate_transformation_mode, old, new, scale, crop)
        along = (new, *[1] * (x.ndim - axis - 1))
        if is_crop:
            is_outside = is_outside | ((sources < 0) | (sources > old - 1)).reshape(along)
        if mode == "nearest":
            x = x.take(_ROUNDINGS[nearest_mode](sources).astype(np.intp), axis, mode="clip")
            continue
        positions, weights = _neighbours(sources, old, mode, cubic_coeff_a, exclude_outside)
        terms = [
            x.take(at, axis, mode="clip") * weight.reshape(along)
            for at, weight in zip(positions.astype(np.intp), weights.astype(x.dtype), strict=True)
        ]
        x = reduce(np.add, terms)
    return np.where(is_outside, extrapolation_value, x) if is_crop else x
