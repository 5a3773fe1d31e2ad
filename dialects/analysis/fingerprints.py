"""Keys that are equal for nodes that do the same, whatever their names and bookkeeping."""

from collections.abc import Callable, Mapping

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute

from ..frameworks.tf_conventions import FUNCTION_LIBRARY
from ..ir.attributes import BufferAttr, DenseAttr, DescriptorAttr, NamedAttr, list_items
from ..ir.bookkeeping import descriptors_of, graph_meaning, node_meaning, port_meaning
from ..ir.graph import GraphOp
from ..ir.literals import TRUE
from ..ir.node import NodeOp
from ..ir.ports import DEVICE_KERNEL_NAME, PARENT_INDEX, Meta, Port
from ..ir.types import TensorType
from ..syntax.text import TextCache
from .interface import OUTPUT_NAME

Pairs = tuple[tuple[str, object], ...]
"""Names and the keys of their values, sorted by name."""

INTERFACE_MARKS = frozenset({OUTPUT_NAME, PARENT_INDEX})
"""They say where a value goes, and not what it is. No fingerprint has them."""


class Fingerprints:
    """Each method covers all that `bookkeeping` does not list, wherever it is stored."""

    def __init__(self) -> None:
        self._texts = TextCache()
        self._known: dict[object, tuple[Pairs, object]] = {}

    def attribute(self, attr: Attribute) -> object:
        if type(attr) is DenseAttr:
            return attr.type, attr.content_key, self.port(*attr.data.descriptor)
        if type(attr) is DescriptorAttr:
            return attr.data.type, self.port(*attr.data)
        if type(attr) is NamedAttr:
            return attr.data.name, self._pairs(attr.data.attrs)
        if (items := list_items(attr)) and type(items[0]) in (DenseAttr, DescriptorAttr, NamedAttr):
            return tuple(map(self.attribute, items))
        # Text tells -0.0 from 0.0, and finds NaN equal to itself.
        return self._texts.value(attr)

    def attributes(self, node: NodeOp) -> Pairs:
        """A node's attributes, with its precision mode and the members of a fused node."""
        return self._known_pairs(
            (id(node.meta), *node.attributes, *map(id, node.attributes.values())),
            (node.meta, *node.attributes.values()),
            lambda: node_meaning(node),
        )

    def port(self, type: TensorType, port: Port) -> Pairs:
        """What a port says beside its name and type, such as its origin. Mostly nothing."""
        if port.meta is None and not port.attrs:
            return ()
        key = id(type), id(port.attrs), id(port.meta)
        return self._known_pairs(key, (type, port), lambda: port_meaning(type, port))

    def ports(self, node: NodeOp) -> tuple[tuple[Pairs, ...], tuple[Pairs, ...]]:
        """`port` for each data operand, and for each output."""
        inputs, outputs = descriptors_of(node)
        operands = [self.port(*inputs[port]) for port in node.ports.connected]
        return tuple(operands), tuple([self.port(*output) for output in outputs])

    def library(self, graph: GraphOp) -> object:
        """The TensorFlow functions that the nodes of a graph can call, or None."""
        while graph.owner is not None:
            graph = graph.owner.graph
        library = graph_meaning(graph).attrs.get(FUNCTION_LIBRARY)
        return library.data if isinstance(library, BufferAttr) else library

    def _known_pairs(self, key: object, owners: object, meaning: Callable[[], Meta]) -> Pairs:
        """Computed once for each key, which holds ids of `owners`. They are kept alive with it."""
        if key not in self._known:
            self._known[key] = self._pairs(comparable(meaning())), owners
        return self._known[key][0]

    def _pairs(self, entries: Mapping[str, Attribute]) -> Pairs:
        names = sorted(entries.keys() - INTERFACE_MARKS)
        return tuple([(name, self.attribute(entries[name])) for name in names])


def comparable(meaning: Meta) -> dict[str, Attribute]:
    """A meaning as one dictionary, without what two compilations of a node spell differently."""
    entries = {f"field {name}": value for name, value in meaning.fields.items()}
    for name, value in meaning.attrs.items():
        if name == "_datadump_original_op_names":  # GE lists them in no fixed order.
            entries[name] = ArrayAttr(sorted(list_items(value), key=str))
        elif name == "fusion_scope":  # Its number only tells device kernels apart.
            entries[name] = TRUE
        else:
            entries[DEVICE_KERNEL_NAME if name.endswith(DEVICE_KERNEL_NAME) else name] = value
    return entries
