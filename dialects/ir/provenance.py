"""What a compiled node records of the model that it was compiled from."""

from typing import cast

from ..definitions.facts import Facts
from ..definitions.fitting import Edge
from ..definitions.packing import stored_shape
from ..origins import logical_type, origin_axes
from .layouts import is_plain
from .literals import as_int, as_text, to_python
from .node import NodeOp, Tensor, producer
from .ports import meta_parts


def member_names(node: NodeOp) -> list[str]:
    """The source nodes behind a node, in no fixed order."""
    attrs = {**meta_parts(node.meta).attrs, **node.attributes}
    names = to_python(attrs.get("_datadump_original_op_names"))
    listed = cast(tuple[object, ...], names) if isinstance(names, tuple) else ()
    return [name for name in dict.fromkeys(listed) if isinstance(name, str)]


def recorded_origin(value: Tensor) -> tuple[str | None, int]:
    """The source node whose output a value holds, and the index of that output."""
    port = producer(value).output_ports[value.index]
    attrs = {**meta_parts(port.meta).attrs, **port.attrs}
    index = as_int(attrs.get("_datadump_origin_output_index"))
    return as_text(attrs.get("_datadump_origin_name")), index or 0


def packing_of(value: Tensor) -> Edge:
    """How a value is stored, and the logical tensor that it stands for."""
    stored, port = value.type, producer(value).output_ports[value.index]
    logical, axes = logical_type(stored, port), origin_axes(port)
    # Around some nodes, the compiler leaves the logical layout's name on a packed shape.
    if logical and logical.size and is_plain(stored.layout) and len(stored.shape or ()) == 5:
        packed = stored.replace(layout="NC1HWC0")
        is_image = logical.layout in ("NCHW", "NHWC") and len(logical.shape or ()) == 4
        if is_image and stored_shape(Facts.of(logical), packed) == stored.shape:
            stored = packed
    return Edge(stored, logical, axes=axes)
