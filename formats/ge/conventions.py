"""What GE's files leave to convention. The reader and the writer both follow it.

Where a file spells something in another way than the writer would, the reader keeps that spelling
in the bookkeeping. The writer uses it for as long as it still says what the IR says.
"""

from collections.abc import Mapping, Sequence
from typing import cast

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute

from ...dialects.attributes import ListAttr, TypedList
from ...dialects.layouts import split_layout
from ...dialects.literals import as_int, as_text, to_attribute
from ...dialects.node import STATELESS
from ...dialects.ports import PARENT_INDEX, REF_PORT_INDEX, SOURCE_VARIABLE, Port

# Fields of the bookkeeping that are no protobuf fields.
UNKNOWN_FIELDS = "wire"
INPUT_ORDER = "input_order"
"""The entries of an op's `input` list, `d` for a data slot and `c` for a control edge."""
GRAPH_ORDER = "graph_order"
"""The place in the file of each graph, taken parents first."""
HAS_SHAPE = "has_shape"
PORTS_IN_DESCRIPTORS = "ports_in_descriptors"
"""An op has no lists of port names, but each descriptor has a name, as TorchAir writes them."""
UNTYPED_PORTS = "untyped_ports"
"""The lists that name an op's ports have no list type, as GE itself mostly writes them."""

FORMAT_CODE = "format_for_int"
"""Overrides a descriptor's `layout`. Bits 0-7 are the layout, 8-23 its groups, 24-27 its C0."""

_LAYOUTS = """
    NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0
    FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN
    DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0 BN_WEIGHT FILTER_HWCK LOOKUP_LOOKUPS LOOKUP_KEYS
    LOOKUP_VALUE LOOKUP_OUTPUT LOOKUP_HITS C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ NCDHW DHWCN
    NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM FRACTAL_Z_G
    FORMAT_RESERVED ALL
""".split()  # noqa: SIM905

MEANINGFUL_DESCRIPTOR_ATTRS = frozenset(
    {PARENT_INDEX, REF_PORT_INDEX, SOURCE_VARIABLE, "__tensor_desc_data_type__"}
)

_MEANINGFUL_PRIVATE_ATTRS = frozenset(
    {PARENT_INDEX, STATELESS, "_node_need_compile", "_opt_input", "_stream_label"}
    | {"_do_not_constant_folding", "_next_iteration"}
)
_BOOKKEEPING_ATTRS = frozenset(
    """
    INPUT_IS_VAR LxFusionOptimized OUTPUT_IS_VAR OwnerGraphIsUnknown async_flag atomic_op_para_size
    atomic_output_index continuous_input continuous_output core_type_value framework_type
    fusion_failed imply_type inferred_format input_para_type_list isCheckSupported is_atomic_node
    is_first_node is_input_const is_last_node is_preprocessed op_para_size optionalInputMode
    output_alignment_vector output_memsize_vector pass_name reference support_dynamicshape
    t_in_datatype t_out_datatype topic_type ub_atomic_params workspace_reuse_flag wspMode
    """.split()  # noqa: SIM905
)
_BOOKKEEPING_PREFIXES = ("_", "automic_add_", "compile_info_", "globalworkspace_", "tbe_", "tvm_")


def is_bookkeeping(key: str, value: Attribute, has_kernel: bool = False) -> bool:
    """Whether an op's attribute is the compiler's note to itself, and not part of the op."""
    if key == "fusion_scope":
        return (as_int(value) or 0) < 0  # Kernels of one op get negative scopes.
    return key not in _MEANINGFUL_PRIVATE_ATTRS and (
        key in _BOOKKEEPING_ATTRS
        or key.startswith(_BOOKKEEPING_PREFIXES)
        or key.endswith("_kernelname")
        or (has_kernel and key.endswith("_pattern"))  # Other ops may mean a regular expression.
    )


def layout_of_code(code: int | None) -> str | None:
    if code is None or code & 0xFF >= len(_LAYOUTS):
        return None
    name, groups = _LAYOUTS[code & 0xFF], code >> 8 & 0xFFFF
    return f"{name}:{groups}" if groups else name


def code_of_layout(layout: str) -> int | None:
    name, groups = split_layout(layout)
    return _LAYOUTS.index(name) | groups << 8 if name in _LAYOUTS else None


def list_items(attr: Attribute | None) -> Sequence[Attribute]:
    if isinstance(attr, ListAttr):
        return attr.data.items
    return cast("ArrayAttr[Attribute]", attr).data if isinstance(attr, ArrayAttr) else ()


def port_list_keys(side: str) -> list[tuple[str, str]]:
    """The attributes that name the ports of one side: today's, then those of old dumps."""
    return [(f"{stem}_key", f"{stem}_value") for stem in (f"_{side}_name", f"_{side}_name_idx")]


def port_names(attrs: Mapping[str, Attribute], side: str, count: int) -> list[str]:
    names = [""] * count
    for keys, values in reversed(port_list_keys(side)):
        pairs = zip(list_items(attrs.get(keys)), list_items(attrs.get(values)), strict=False)
        for name, index in ((as_text(name), as_int(index)) for name, index in pairs):
            if name and index is not None and 0 <= index < count:
                names[index] = name
    return names


def descriptor_name(port: Port) -> str:
    return (port.meta and as_text(port.meta.data.fields.get("name"))) or ""


def port_lists(side: str, names: Sequence[str], untyped: bool) -> dict[str, Attribute]:
    """The attributes that name these ports, sorted by name as GE writes them."""
    pairs = sorted((name, index) for index, name in enumerate(names) if name)
    columns = [tuple(map(to_attribute, column)) for column in zip(*pairs, strict=True)]
    lists = [ListAttr(TypedList("untyped", c)) if untyped else ArrayAttr(c) for c in columns]
    return dict(zip(port_list_keys(side)[0], lists, strict=False))
