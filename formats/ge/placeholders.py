"""Descriptors that nobody has filled in, as GE's parsers leave them for shape inference.

Such a descriptor reads as a scalar f32 with `origin_shape_initialized` false. The IR has what is
really known instead. The port notes that type, and is written back as it was until it has another.
"""

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr

from ...dialects.definitions import Trait, definition_of
from ...dialects.definitions.traits import VARIABLES
from ...dialects.dtypes import DType
from ...dialects.ir import wiring
from ...dialects.ir.attributes import DenseAttr, Descriptor, DescriptorAttr, list_items
from ...dialects.ir.bookkeeping import descriptors_of
from ...dialects.ir.layouts import is_plain
from ...dialects.ir.literals import FALSE
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ...dialects.ir.ports import PLACEHOLDER, MetaAttr, Port, PortsAttr, meta_parts
from ...dialects.ir.types import TensorType, tensor
from ...dialects.origins import HAS_ORIGIN_SHAPE, ORIGIN_KEYS
from ...dialects.support.identity_cache import cached_by_identity
from .completion import FED_TYPES

_UNKNOWN = tensor(None, DType.UNDEFINED)


def is_placeholder(descriptor: Descriptor) -> bool:
    type, port = descriptor
    is_default = type.shape == () and type.dtype is DType.FLOAT
    return is_default and meta_parts(port.meta).attrs.get(HAS_ORIGIN_SHAPE) == FALSE


def replace_placeholders(nodes: Sequence[NodeOp], is_subgraph: bool) -> None:
    """An output gets an unknown type, or that of its constant. An input gets its value's."""
    declared = {node: descriptors_of(node) for node in nodes}
    for node, (_, outputs) in declared.items():
        if (known := _known_of_outputs(node, is_subgraph)) is None:
            continue
        for index, value in enumerate(node.outputs):
            if is_placeholder(outputs[index]):
                users = [declared[user][0][user.ports.connected[i]] for user, i in consumers(value)]
                layout = _spread_layout(node, users)
                outputs[index] = _read_as(outputs[index], known.replace(layout=layout))
                wiring.set_type(value, outputs[index].type)
    shared: dict[object, PortsAttr] = {}
    for node, (inputs, outputs) in declared.items():
        pairs = zip(inputs, node.ports.by_port(node.inputs), strict=True)
        ports = [_input_port(node, each, value) for each, value in pairs]
        key = tuple(ports), tuple([port for _, port in outputs])
        node.ports_attr = shared.setdefault(key, PortsAttr.of(*key))


def as_in_file(descriptor: Descriptor) -> Descriptor:
    """The placeholder again, unless the type has changed since it was read."""
    type, port = descriptor
    fields, attrs = meta_parts(port.meta)
    if PLACEHOLDER not in fields:
        return descriptor
    match list_items(fields[PLACEHOLDER]):
        case [DescriptorAttr() as in_file, read] if read == type:
            type, meta = in_file.data.type, in_file.data.port.meta
        case _:
            meta = MetaAttr.of(fields.delete(PLACEHOLDER), attrs)
    return Descriptor(type, port._replace(meta=meta))


def _known_of_outputs(node: NodeOp, is_subgraph: bool) -> TensorType | None:
    """None where GE infers nothing, and so takes a scalar f32 at its word."""
    if node.op_type in ("Const", "Constant"):
        value = node.attributes.get("value")
        return value.type if type(value) is DenseAttr else _UNKNOWN
    is_argument = is_subgraph and node.op_type in FED_TYPES
    is_computed = (node.inputs or node.regions) and node.role not in VARIABLES
    return _UNKNOWN if is_argument or is_computed else None


def _spread_layout(node: NodeOp, users: Sequence[Descriptor]) -> str:
    """For an output that is ND. GE spreads a layout along edges, and through elementwise ops."""
    definition = definition_of(node.op_type)
    is_elementwise = definition is not None and Trait.ELEMENTWISE in definition.traits
    near = [type for type, _ in users] + [value.type for value in node.inputs if is_elementwise]
    layouts = {type.layout for type in near} - {"ND"}
    return layouts.pop() if len(layouts) == 1 else "ND"


def _input_port(node: NodeOp, descriptor: Descriptor, value: Tensor | None) -> Port:
    if value is None:
        if node.op_type in FED_TYPES and node.outputs and is_placeholder(descriptor):
            type, port = _read_as(descriptor, node.outputs[0].type)
            return port._replace(type=type)
        return descriptor.port
    # The parser copies the type of a graph's input to its users, but for the layout.
    is_copy = producer(value).op_type in FED_TYPES and descriptor.port.type is not None
    if is_placeholder(descriptor) or (
        is_copy and descriptor.type == value.type.replace(layout="ND")
    ):
        descriptor = _read_as(descriptor, value.type)
    type, port = descriptor
    return port._replace(type=None if type.is_like(value.type) else type)


def _read_as(descriptor: Descriptor, known: TensorType) -> Descriptor:
    in_file, port = descriptor
    takes_layout = in_file.layout == "ND" and is_plain(known.layout)
    type = known if takes_layout else known.replace(layout=in_file.layout)
    return Descriptor(type, port._replace(meta=_noted(port.meta, in_file, type)))


@cached_by_identity
def _noted(meta: MetaAttr | None, in_file: TensorType, read: TensorType) -> MetaAttr | None:
    """The bookkeeping with the note, and without what it says of the type in the file."""
    fields, attrs = meta_parts(meta)
    untrue = {HAS_ORIGIN_SHAPE} if read.layout == in_file.layout else ORIGIN_KEYS
    note = ArrayAttr([DescriptorAttr(Descriptor(in_file, Port(meta=meta))), read])
    kept = {key: attr for key, attr in attrs.items() if key not in untrue}
    return MetaAttr.of(fields.set(PLACEHOLDER, note), kept)
