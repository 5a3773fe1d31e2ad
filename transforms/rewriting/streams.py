"""The label that keeps a node in its stream."""

from __future__ import annotations

from xdsl.ir import Attribute

from ...dialects.ir.literals import as_text
from ...dialects.ir.node import NodeOp

STREAM_LABEL = "_stream_label"


def stream_label_of(node: NodeOp) -> dict[str, Attribute]:
    """The attribute that keeps a new node in this node's stream, if it has one."""
    label = node.attributes.get(STREAM_LABEL)
    return {STREAM_LABEL: label} if label is not None and as_text(label) else {}
