"""Keep a FrameworkOp's `node_def`, which GE goes by, from differing from its attributes.

Only TensorFlow can write a new one, so the reader notes a checksum of each attribute that it holds.
"""

from collections.abc import Iterable, Mapping
from zlib import crc32

from xdsl.ir import Attribute

from ...dialects.frameworks.tf_conventions import NODE_DEF, NODE_DEF_CHECKSUMS
from ...dialects.ir.attributes import list_items
from ...dialects.ir.literals import as_text, new_array, new_string
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import meta_parts
from ..errors import FormatError
from .encoding import Encoder


def checksums(attributes: Mapping[str, Attribute], keys: Iterable[str]) -> Attribute:
    encoder = Encoder()
    return new_array(tuple([new_string(_checksum(encoder, k, attributes[k])) for k in keys]))


def refuse_stale_node_def(node: NodeOp, encoder: Encoder) -> None:
    attrs = {**meta_parts(node.meta).attrs, **node.attributes}
    for noted in filter(None, map(as_text, list_items(attrs.get(NODE_DEF_CHECKSUMS)))):
        key = noted.rpartition(":")[0]
        if key not in attrs or _checksum(encoder, key, attrs[key]) != noted:
            raise FormatError(
                f"its attribute {key} has changed, and GE would go by the old one in its "
                f"{NODE_DEF}; make the change in TensorFlow's graph"
            )


def _checksum(encoder: Encoder, key: str, attribute: Attribute) -> str:
    """Of its bytes in GE's files, which do not depend on how a release prints it."""
    return f"{key}:{crc32(b''.join(encoder.entry(key, attribute))):08x}"
