"""What GE's files leave to convention. The reader and the writer both follow it.

Where a file spells something in another way than the writer would, the reader keeps that spelling
in the bookkeeping. The writer uses it for as long as it still says what the IR says.
"""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute

from ...dialects.analysis.interface import FED_BY_NAME, OUTPUT_NAME
from ...dialects.analysis.lint import is_accepted_by_ge
from ...dialects.frameworks.tf_conventions import NODE_DEF
from ...dialects.ir.attributes import ListAttr, TypedList, list_items
from ...dialects.ir.bookkeeping import ON_NODES, describes_device_kernel
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import as_int, as_text, to_attribute
from ...dialects.ir.node import STATELESS, NodeOp
from ...dialects.ir.ports import (
    PARENT_INDEX,
    REF_PORT_INDEX,
    SOURCE_VARIABLE,
    MetaAttr,
    Port,
    meta_parts,
)

_PHONE_MODEL = "hiai_version"
"""The one sign that such a model is compiled, as it has no memory plan."""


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
AS_READ = "as_read"
"""An op's file lacked something that the writer would supply, so the writer leaves it as it is.

On a dump's root graph, it says that each such op is marked.
"""
UNPLACED = "unplaced"
"""The same for what only the graph around an op tells, such as its parent's port."""

DIM_NAMES = "_dim_names"
"""On a descriptor, a name or nothing for each dim. It is ours, and GE ignores it."""
FORMAT_CODE = "format_for_int"
"""Overrides a descriptor's `layout`."""

SHOWN_DESCRIPTOR_ATTRS = frozenset(
    {OUTPUT_NAME, PARENT_INDEX, REF_PORT_INDEX, SOURCE_VARIABLE, "__tensor_desc_data_type__"}
)

_SHOWN_PRIVATE_ATTRS = frozenset(
    {PARENT_INDEX, STATELESS, "_node_need_compile", "_opt_input", "_stream_label"}
    | {"_do_not_constant_folding", "_next_iteration"}
)


def stands_in_meta(key: str, attrs: Mapping[str, Attribute]) -> bool:
    """Whether one of an op's attributes stands in `#ge.meta`, which keeps dumps readable.

    GE's private attributes do, so this does not say that it is harmless.
    """
    if key == "fusion_scope":
        return (as_int(attrs[key]) or 0) < 0  # Unfused nodes get negative scopes.
    if key == NODE_DEF:
        return True
    return key not in _SHOWN_PRIVATE_ATTRS and (
        key.startswith("_") or ON_NODES.lists(key) or describes_device_kernel(key, attrs)
    )


def has_note(node: NodeOp, note: str) -> bool:
    meta = node.properties.get("node_meta")
    return type(meta) is MetaAttr and note in meta.data.fields


def graph_attributes(meta: MetaAttr | None) -> tuple[dict[str, Attribute], MetaAttr | None]:
    """Of all that a file says about a graph, what is shown and what stays in `#ge.meta`."""
    if meta is None or FED_BY_NAME not in meta.data.attrs:
        return {}, meta
    fields, attrs = meta.data
    return {FED_BY_NAME: attrs[FED_BY_NAME]}, MetaAttr.of(fields, attrs.delete(FED_BY_NAME))


def port_list_keys(side: str) -> list[str]:
    """The attributes with the names and indices of one side's ports: today's, then old dumps'."""
    return [f"_{side}_name{part}" for part in ("_key", "_value", "_idx_key", "_idx_value")]


def port_names(attrs: Mapping[str, Attribute], side: str, count: int) -> list[str]:
    names, lists = [""] * count, port_list_keys(side)
    for keys, values in (lists[2:], lists[:2]):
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
    return dict(zip(port_list_keys(side), lists, strict=False))


def unmarked_nodes(graphs: Sequence[GraphOp]) -> set[NodeOp]:
    """The nodes that GE's compiler wrote, told by its bookkeeping: release 0.1 marked none."""
    fields, attrs = meta_parts(graphs[0].meta)
    if AS_READ in fields or not (is_accepted_by_ge(graphs[0]) or _PHONE_MODEL in attrs):
        return set()
    nodes = [node for graph in graphs for node in graph.nodes()]
    if any(has_note(node, AS_READ) or has_note(node, UNPLACED) for node in nodes):
        return set()
    return {node for node in nodes if ON_NODES.rest(node.meta) != meta_parts(node.meta)}
