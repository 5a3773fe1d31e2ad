"""The logical tensor behind a port, which GE calls its origin."""

from functools import lru_cache
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute

from .ir.attributes import list_items
from .ir.layouts import UNPACKED_LAYOUTS, code_of_layout, is_plain, layout_of_code
from .ir.literals import TRUE, as_int, as_ints, as_text, to_attribute
from .ir.ports import NO_ENTRIES, Entries, MetaAttr, Port, meta_parts
from .ir.types import TensorType, shape_from_ints, shape_to_ints, tensor
from .support.identity_cache import cached_by_identity

_SHAPE, HAS_ORIGIN_SHAPE = "origin_shape", "origin_shape_initialized"
_LAYOUT, _LAYOUT_CODE = "origin_format", "origin_format_for_int"
_DTYPE = "origin_data_type"

ORIGIN_KEYS = frozenset({_SHAPE, HAS_ORIGIN_SHAPE, _LAYOUT, _LAYOUT_CODE, _DTYPE})

_NO_LAYOUT = (None, "", "RESERVED", "FORMAT_RESERVED")


class _Origin(NamedTuple):
    """As a port records it."""

    dims: tuple[int, ...] | None = None
    layout: str | None = None
    axes: str = ""


_NO_ORIGIN = _Origin()


def logical_type(type: TensorType, port: Port) -> TensorType | None:
    """The tensor that a port of this stored type stands for. None if it is packed and does not say.

    For input `i` of a node, pass `node.input_type(i)` and the port `node.ports.connected[i]`.
    """
    dims, layout, _ = _origin(port)
    shape, dtype, stored_layout, names = type.data
    if dims is not None and (dims != shape or names or layout != stored_layout):
        layout = layout or (stored_layout if is_plain(stored_layout) else "ND")
        type = tensor(shape_from_ints(dims), dtype, layout)
    return type if type.data.layout in UNPACKED_LAYOUTS else None


def origin_axes(port: Port) -> str:
    """Which axes of its layout a logical tensor of too low a rank has, if the port says so."""
    return _origin(port).axes


def origin_layout(port: Port) -> str | None:
    return _origin(port).layout


@lru_cache(maxsize=4096)  # Nodes that share their ports are encoded once.
def with_logical_type(port: Port, logical: TensorType) -> Port:
    """The port with this shape and layout as its origin, stored as GE stores them."""
    fields, in_meta = meta_parts(port.meta)
    origin = _shape_entries(shape_to_ints(logical.shape)) | _layout_entries(logical.layout)
    replaced = ORIGIN_KEYS - {_DTYPE}
    in_meta, attrs = (
        {key: value for key, value in entries.items() if key not in replaced}
        for entries in (in_meta, port.attrs)
    )
    return port._replace(attrs=Entries(attrs), meta=MetaAttr.of(fields, in_meta | origin))


def meaningful_origin(type: TensorType, port: Port) -> dict[str, Attribute]:
    """A port's origin in one spelling, or nothing if it only repeats the type."""
    dims, layout, _ = _origin(port)
    entries: dict[str, Attribute] = {}
    if dims not in (None, shape_to_ints(type.shape)) or layout not in (None, type.layout):
        entries |= {} if dims is None else _shape_entries(dims)
        entries |= {} if layout is None else _layout_entries(layout)
    # GE writes ND on every descriptor whose origin nobody has set.
    if dims is None and layout == "ND":
        entries.clear()
    dtype = port.attrs.get(_DTYPE) or meta_parts(port.meta).attrs.get(_DTYPE)
    if dtype and as_text(dtype) not in ("RESERVED", "DT_UNDEFINED", f"DT_{type.dtype.name}"):
        entries[_DTYPE] = dtype
    return entries


def _origin(port: Port) -> _Origin:
    is_bare = port.meta is None and port.attrs is NO_ENTRIES
    return _NO_ORIGIN if is_bare else _origin_in(port.attrs, port.meta)


@cached_by_identity
def _origin_in(shown: Entries, meta: MetaAttr | None) -> _Origin:
    stored = dict((*meta_parts(meta).attrs.items(), *shown.items()))
    dims = None
    if (shape := stored.get(_SHAPE)) is not None:
        dims = as_ints(shape) or as_ints(ArrayAttr(list_items(shape))) or ()
        if not dims and stored.get(HAS_ORIGIN_SHAPE) != TRUE:
            dims = None  # No dims are a scalar only where the file says that they were set.
    layout = layout_of_code(as_int(stored.get(_LAYOUT_CODE))) or as_text(stored.get(_LAYOUT))
    axes = as_text(stored.get("_infer_reshape_type")) or ""
    return _Origin(dims, None if layout in _NO_LAYOUT else layout, axes)


def _shape_entries(dims: tuple[int, ...]) -> dict[str, Attribute]:
    return {_SHAPE: to_attribute(dims), HAS_ORIGIN_SHAPE: TRUE}


def _layout_entries(layout: str) -> dict[str, Attribute]:
    entries = {_LAYOUT: to_attribute(layout)}
    if (code := code_of_layout(layout)) is not None:
        entries[_LAYOUT_CODE] = to_attribute(code)
    return entries
