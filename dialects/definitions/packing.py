"""Between a stored tensor and the logical one that an op's definition speaks of."""

from __future__ import annotations

from typing import Any, cast

from ..dtypes import DType
from ..ir.layouts import PACKED_LAYOUTS, is_plain, packing_steps, perm_between, split_layout
from ..ir.types import UNKNOWN_DIM, TensorType
from .dims import Dim, Symbolic, unknown_dim
from .expressions import Expr, apply_op
from .facts import Dims, Facts, NotKnown

_AXES_BY_RANK = {
    "NCHW": ("", "C", "CH", "CHW"),
    "NHWC": ("", "C", "HW", "HWC"),
    "HWCN": ("", "C", "CN", "WCN"),
    "CHWN": ("", "C", "WN", "HWN"),
    "NDHWC": ("", "C", "WC", "HWC", "DHWC"),
    "NCDHW": ("", "C", "HW", "DHW", "CDHW"),
    "DHWCN": ("", "C", "CN", "WCN", "HWCN"),
    "DHWNC": ("", "C", "NC", "WNC", "HWNC"),
}
"""Which axes of its layout GE takes a tensor of too low a rank to have."""

_BLOCK_BY_BITS = {8: 32, 4: 64, 2: 128, 1: 256}


def is_rearranged(stored: str, logical: str) -> bool:
    """Whether a tensor is stored with its elements in another order than the logical one."""
    return stored != logical and (not is_plain(stored) or perm_between(logical, stored) is not None)


def with_all_axes(logical: Facts, stored_layout: str, axes: str = "") -> Facts:
    """The logical tensor with a dim of 1 for each axis that it lacks, if the packing needs them.

    `axes` names those that it has. As in GE, it counts only if they are in the layout's order.
    """
    packing = PACKED_LAYOUTS.get(split_layout(stored_layout)[0])
    layout, dims = logical.layout, logical.dims
    if packing is not None and packing.starts_from is None:
        return logical
    if layout == "ND" and packing and (stored_layout, len(dims)) != ("FRACTAL_Z", 2):
        layout = packing.starts_from or layout
    by_rank = _AXES_BY_RANK.get(layout, ())
    if len(dims) < len(by_rank):
        is_valid = len(axes) >= len(dims) and "".join(a for a in layout if a in axes) == axes
        sizes = dict(zip(axes if is_valid else by_rank[len(dims)], dims, strict=False))
        dims = tuple([sizes.get(axis, 1) for axis in layout])
    return Facts(logical.dtype, dims, layout)


def block_width(stored: TensorType, dtype: DType) -> int:
    """C0: the last dim of the packed type if that is known, or else the chip's usual one."""
    if stored.shape and stored.shape[-1] != UNKNOWN_DIM:
        return stored.shape[-1]
    return 4 if stored.layout == "NC1HWC0_C04" else _BLOCK_BY_BITS.get(dtype.bits or 0, 16)


def stored_shape(logical: Facts, like: TensorType, groups: int = 1, axes: str = "") -> Dims:
    """The shape of a logical tensor in the layout, and with the C0, of a stored type."""
    name, own_groups = split_layout(like.layout)
    if not is_rearranged(name, logical.layout):
        return logical.dims
    whole = with_all_axes(logical, name, axes)
    if (perm := perm_between(whole.layout, name)) is not None and len(perm) == whole.rank:
        return tuple([whole.dims[axis] for axis in perm])
    groups, c0 = max(groups, own_groups), block_width(like, logical.dtype)
    needs_numbers = groups > 1 or name == "FRACTAL_Z_C04"
    if not (needs_numbers and Symbolic in map(type, whole.dims)):
        # The recipes only add, multiply and divide, which symbolic dims can do too.
        recipe = packing_steps(cast(Any, whole.dims), whole.layout, name, c0, groups)
        if recipe is not None:
            return recipe.shape
    raise NotKnown(f"how {logical.layout} is stored as {like.layout} is not known")


def logical_shape(stored: Facts, logical: TensorType, groups: int = 1, axes: str = "") -> Dims:
    """A logical type's dims. The stored tensor tells those unknown ones that no padding hides."""
    dims = Facts.of(logical).dims
    if logical.size is not None or stored.shape is None:
        return dims
    packed = stored_shape(Facts(logical.dtype, dims, logical.layout), stored.type, groups, axes)
    found: dict[Dim, Dim] = dict(zip(packed, stored.shape, strict=False))
    return tuple([dim if isinstance(dim, int) else found.get(dim, unknown_dim()) for dim in dims])


def unpacked(stored: Expr, logical: TensorType, axes: str = "") -> Expr:
    if not is_rearranged(stored.layout, logical.layout):
        return (
            stored if stored.layout == logical.layout else _seen_as(stored, stored, logical.layout)
        )
    facts = Facts(stored.dtype, logical_shape(stored, logical, axes=axes), logical.layout)
    whole = apply_op("TransData", stored, result=with_all_axes(facts, stored.layout, axes).type)
    return _seen_as(whole, facts, logical.layout)


def packed(logical: Expr, layout: str, stored: TensorType, axes: str = "") -> Expr:
    """`layout` names the axes of the logical tensor."""
    if not is_rearranged(stored.layout, layout):
        return logical
    facts = Facts(logical.dtype, logical.shape, layout)
    whole = with_all_axes(facts, stored.layout, axes)
    target = Facts(logical.dtype, stored_shape(whole, stored), stored.layout).type
    return apply_op("TransData", _seen_as(logical, whole, whole.layout), result=target)


def _seen_as(x: Expr, like: Facts, layout: str) -> Expr:
    if x.shape != like.shape:
        x = apply_op("Reshape", x, like.dims, allowzero=1)
    return x if x.layout == layout else apply_op("InLayout", x, layout=layout)
