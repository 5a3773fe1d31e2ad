"""A Resize as Gathers along one axis after another, for those that GE's parser would misread."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any

from .....dialects.definitions import Expr, constant
from .....dialects.dtypes import DType
from .....dialects.ops.arithmetic import Ceil, Floor, Maximum, Minimum
from .....dialects.ops.elementwise import cast
from .....dialects.ops.indexing import GatherV2
from .....dialects.ops.logic import SelectV2
from .....dialects.ops.shapes import Range, Unsqueeze
from ..emitter import require

_ROUNDINGS: dict[str, Callable[[Expr], Expr]] = {
    "round_prefer_floor": lambda at: Ceil(at - 0.5),
    "round_prefer_ceil": lambda at: Floor(at + 0.5),
    "floor": Floor,
    "ceil": Ceil,
}


def resized_by_gathers(
    x: Expr, roi: Expr | None, given: Expr, are_scales: bool, result: Expr, **how: Any
) -> Expr:
    """`given` has scales or sizes. Positions are computed in f32, as runtimes do."""
    mode, y = how["coordinate_transformation_mode"], x
    crop = roi if mode == "tf_crop_and_resize" else None
    for axis, (old_dim, new_dim) in enumerate(zip(x.dims, result.dims, strict=True)):
        scale = _element(given, axis) if are_scales else None
        is_unscaled = scale is None or (scale.is_constant and scale.number() == 1)
        if old_dim == new_dim and is_unscaled and crop is None:
            continue
        is_static = isinstance(old_dim, int) and isinstance(new_dim, int)
        require(is_static or mode != "tf_half_pixel_for_nn", f"{mode} needs known dims")
        old = cast(constant(old_dim, DType.INT64), DType.FLOAT)
        if isinstance(new_dim, int):
            new, at = constant(new_dim, DType.FLOAT), constant(range(new_dim), DType.FLOAT)
        else:
            new = _element(given, axis) if scale is None else Floor(old * scale)
            at = cast(Range(0, cast(new, DType.INT64), 1), DType.FLOAT)
        if crop is None:
            sources = _sources(mode, at, old, new, scale)
        else:
            start, end = _element(crop, axis), _element(crop, axis + x.rank)
            share = SelectV2(new > 1, at / Maximum(new - 1, 1), 0.5)
            sources = (start + share * (end - start)) * (old - 1)
        y = _sampled(y, axis, sources, old - 1, **how)
        if crop is not None:
            is_outside = _along((sources < 0) | (sources > old - 1), axis, x)
            y = SelectV2(is_outside, constant(how["extrapolation_value"], x.dtype), y)
    return y


def _element(vector: Expr, index: int) -> Expr:
    if vector.is_constant:
        return constant(vector.numbers()[index], DType.FLOAT)
    return cast(GatherV2(vector, index, 0), DType.FLOAT)


def _along(vector: Expr, axis: int, x: Expr) -> Expr:
    return Unsqueeze(vector, axes=range(1, x.rank - axis))


def _sources(mode: str, at: Expr, old: Expr, new: Expr, scale: Expr | None) -> Expr:
    """Where each element of a resized axis lies in the old one."""
    if mode == "align_corners":
        return at * (old - 1) / Maximum(new - 1, 1)
    at = at if mode == "asymmetric" else at + 0.5
    shrunk = at * old / new if scale is None else at / scale
    if mode == "pytorch_half_pixel":
        return SelectV2(new > 1, shrunk - 0.5, 0)
    return shrunk - 0.5 if mode == "half_pixel" else shrunk


def _sampled(x: Expr, axis: int, sources: Expr, last: Expr, *, mode: str, **how: Any) -> Expr:
    def taken(places: Expr) -> Expr:
        return GatherV2(x, cast(Minimum(Maximum(places, 0), last), DType.INT32), axis)

    if mode == "nearest":
        return taken(_ROUNDINGS[how["nearest_mode"]](sources))
    first = Floor(sources)
    share, a = sources - first, how["cubic_coeff_a"]
    weights = {0: 1 - share, 1: share}
    if mode == "cubic":
        near = {0: share, 1: 1 - share}
        far = {-1: share + 1, 2: 2 - share}
        weights = {step: (d * (a + 2) - (a + 3)) * d * d + 1 for step, d in near.items()}
        weights |= {step: (((d - 5) * d + 8) * d - 4) * a for step, d in far.items()}
    if how["exclude_outside"]:
        for step, weight in weights.items():
            weights[step] = SelectV2((first + step < 0) | (first + step > last), 0, weight)
        total = reduce(add, weights.values())
        weights = {step: weight / total for step, weight in weights.items()}
    terms = [taken(first + step) * _along(cast(w, x.dtype), axis, x) for step, w in weights.items()]
    return reduce(add, terms)
