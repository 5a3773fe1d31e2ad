"""Drop the bookkeeping that a rewrite makes false: memory offsets and device kernels."""

from collections.abc import Callable, Collection

from ...dialects.ir.literals import TRUE
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import PLACEHOLDER, MetaAttr, Port

NEEDS_COMPILING = "_node_need_compile"

_INPUT_FIELDS = frozenset({"input_i", "input_name", "src_name", "src_index", "is_input_const"})
_MEMORY_FIELDS = _INPUT_FIELDS | {"output_i", "workspace", "workspace_bytes"}
_DESCRIPTOR_FIELDS = frozenset({"size", "weight_size", "data_offset", "real_dim_cnt", PLACEHOLDER})
_DEVICE_KERNEL_KEYS = ("kernelname", "kernel_name", "tvm_", "tbe_", "_tbeKernel", "compile_info_")


def _without(
    meta: MetaAttr | None, fields: Collection[str], drops: Callable[[str], bool]
) -> MetaAttr | None:
    if meta is None:
        return None
    own, attrs = meta.data
    kept_fields = {key: attr for key, attr in own.items() if key not in fields}
    kept_attrs = {key: attr for key, attr in attrs.items() if not drops(key)}
    is_same = len(kept_fields) == len(own) and len(kept_attrs) == len(attrs)
    return meta if is_same else MetaAttr.of(kept_fields, kept_attrs)


def _describes_device_kernel(key: str) -> bool:
    return any(part in key for part in _DEVICE_KERNEL_KEYS)


def forget_inputs(node: NodeOp) -> None:
    """For a node that reads other values than it did."""
    meta = node.meta
    if meta is not None and not _INPUT_FIELDS.isdisjoint(meta.data.fields):
        node.meta = _without(meta, _INPUT_FIELDS, lambda _: False)


def forget_device_kernel(node: NodeOp) -> None:
    """For a node that must be compiled again, since its types or attributes have changed."""
    node.meta = _without(node.meta, _MEMORY_FIELDS, _describes_device_kernel)
    node.attributes[NEEDS_COMPILING] = TRUE


def for_new_type(port: Port) -> Port:
    """A port without what depends on its shape. Its origin, the logical tensor, stays true."""
    meta = _without(port.meta, _DESCRIPTOR_FIELDS, lambda key: key == "shape_range")
    return port._replace(meta=meta)


def for_inferred_type(port: Port) -> Port:
    """A port that is written with its type, and no more with the placeholder of GE's parser."""
    return for_new_type(port) if port.had_placeholder else port
