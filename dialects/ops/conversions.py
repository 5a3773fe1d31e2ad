"""Conversions between layouts."""

from __future__ import annotations

from typing import Any

from xdsl.utils.exceptions import VerifyException

from ..definitions import Declared, Expr, Facts, Ints, Misfit, Trait, composite, expect, primitive
from ..definitions.facts import same_shape
from ..definitions.packing import logical_shape, stored_shape
from ..ir.layouts import Step, conversion_steps, is_plain, split_layout
from ..ir.types import TensorType, tensor
from .pads import PadV3
from .shapes import in_layout, reshaped, transposed


@composite(Trait.MOVES_DATA, internal=True)
def PadOrCrop(x: Expr, *, shape: Ints) -> Expr:
    """Adds zeros at the end of each axis, or cuts it there."""
    return PadV3(x, [[0, new - old] for new, old in zip(shape, x.dims, strict=True)])


@primitive(Trait.MOVES_DATA, internal=True)
def UnknownConversion(x: Expr, *, shape: Ints, layout: str) -> Facts:
    """Stands for a conversion of which only the type is known, so nothing computes it."""
    return Facts(x.dtype, shape, layout)


def _conversion(
    src: Expr,
    *,
    src_format: str | None,
    dst_format: str | None,
    src_subformat: int,
    dst_subformat: int,
    groups: int,
    result: TensorType | None,
) -> tuple[Facts, tuple[Step, ...] | None]:
    """What a TransData gives, and the steps that lead there if they are known."""
    expect(result or dst_format, "it needs dst_format")
    like = result or tensor(None, src.dtype, dst_format or "")
    for layout, named in ((src.layout, src_format), (like.layout, dst_format)):
        is_open = named is None or "ND" in (layout, named)
        expect(is_open or split_layout(layout)[0] == named, f"a tensor is {layout}, not {named}")
    groups = max(groups, src_subformat, dst_subformat)
    if is_plain(src.layout) or (src.layout == like.layout and like.size is None):
        shape = stored_shape(src, like, groups)
    else:
        shape = logical_shape(src, like, groups) if is_plain(like.layout) else Facts.of(like).dims
    converted = Facts(src.dtype, shape, like.layout)
    if like.size is None:  # A run holds only a static type to its result.
        same_shape(converted, Facts.of(like))
    try:
        return converted, conversion_steps(src.type, converted.type, groups)
    except VerifyException as error:
        raise Misfit(str(error)) from None


def _converted(src: Expr, **attributes: Any) -> Facts:
    return _conversion(src, **attributes)[0]


@composite(
    Trait.MOVES_DATA,
    Trait.IGNORES_LAYOUT,
    outputs="dst",
    notes="input_format output_format",
    aliases={"group": "groups"},
    types=_converted,
)
def TransData(
    src: Expr,
    *,
    src_format: str | None = None,
    dst_format: str | None = None,
    src_subformat: int = 0,
    dst_subformat: int = 0,
    groups: int = 1,
    result: Declared | None = None,
) -> Expr:
    """Converts to another layout, with zeros as padding. The two types say which layouts."""
    converted, steps = _conversion(
        src,
        src_format=src_format,
        dst_format=dst_format,
        src_subformat=src_subformat,
        dst_subformat=dst_subformat,
        groups=groups,
        result=result,
    )
    if steps is None:
        return UnknownConversion(src, shape=converted.dims, layout=converted.layout)
    for step in steps:
        if step.kind == "transpose":
            src = transposed(src, step.perm)
        elif step.kind == "reshape":
            src = reshaped(src, step.after)
        else:
            src = PadOrCrop(src, shape=step.after)
    return in_layout(src, converted.layout)
