"""The weights that GE stores outside their nodes."""

from collections.abc import Callable, Iterable
from functools import cache

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import VerifyException

from ...dialects.ir.attributes import Buffer, DenseAttr
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import as_int, as_text
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import meta_parts
from ..errors import FormatError
from ..source import Source, release_pages
from .compiled import stored_types
from .encoding import Chunks
from .reader import read_model
from .writer import ModelTooLarge, write_model

_MAX_OVERLAP = 2
"""A graph's constants take at most this many times the bytes of the partition that holds them."""


def read_air(source: Source) -> ModuleOp:
    """A binary model. Above 2 GB, GE moves each constant's data to a file beside it."""
    read_once = cache(source.read_beside)

    def external_value(node: NodeOp, value: DenseAttr) -> DenseAttr | None:
        location, length = node.attributes.get("location"), node.attributes.get("length")
        if (name := as_text(location)) is None or as_int(length) is None:
            return None
        del node.attributes["location"], node.attributes["length"]
        return DenseAttr(value.data._replace(content=read_once(name, 0, as_int(length))))

    return read_model(source.read_bytes(), lambda nodes: _fill(nodes, external_value))


def write_air(module: ModuleOp, put_beside: Callable[[str, Buffer], None] | None) -> Chunks:
    """A weight file is named by its content, so no model that is already there loses its own."""
    try:
        return write_model(module)
    except ModelTooLarge:
        if put_beside is None:
            raise
    from hashlib import sha256

    weights: dict[str, Buffer] = {}

    def store(content: Buffer) -> str:
        name = f"air_weight/{sha256(content).hexdigest()[:32]}_file"
        weights[name] = content
        release_pages(content)
        return name

    chunks = write_model(module, store)
    for name, content in weights.items():
        put_beside(name, content)
    return chunks


def fill_from_partition(graph: GraphOp, partition: memoryview) -> None:
    """In a compiled model, a Const's descriptor says where in the weight partition it lies."""
    slices: dict[tuple[int, int], bytes] = {}  # GE stores equal constants once.
    allowance = _MAX_OVERLAP * len(partition)

    def stored_value(node: NodeOp, value: DenseAttr) -> DenseAttr | None:
        nonlocal allowance
        fields = meta_parts(value.data.descriptor.port.meta).fields
        offset, size = (as_int(fields.get(key)) or 0 for key in ("data_offset", "weight_size"))
        if node.op_type != "Const" or not size:
            return None
        if offset < 0 or size < 0 or offset + size > len(partition):
            raise FormatError(
                f"its {size} bytes from byte {offset} lie outside the {len(partition)} of weights"
            )
        size = len(stored_types.without_alignment(value.type, partition[offset : offset + size]))
        if (offset, size) not in slices:
            if (allowance := allowance - size) < 0:
                raise FormatError("its weights overlap those of too many other constants")
            slices[offset, size] = bytes(partition[offset : offset + size])
        return stored_types.dense_with_bytes(value.data.descriptor, slices[offset, size])

    _fill(graph.nodes(), stored_value)
    stored_types.type_constants_by_value(graph.nodes())


def _fill(
    nodes: Iterable[NodeOp], value_of: Callable[[NodeOp, DenseAttr], DenseAttr | None]
) -> None:
    for node in nodes:
        value = node.attributes.get("value")
        if type(value) is not DenseAttr or not value.is_stripped:
            continue
        try:
            if (filled := value_of(node, value)) is not None:
                node.attributes["value"] = filled
        except (FormatError, VerifyException) as error:
            raise FormatError(f"{node.describe()}: {error}") from None
