"""What GE needs of a node and only the graph around it tells."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from xdsl.utils.exceptions import VerifyException

from ...dialects.analysis.subgraph_ports import index_maps
from ...dialects.definitions import Role
from ...dialects.dtypes import DType
from ...dialects.ir.attributes import Descriptor, DTypeAttr
from ...dialects.ir.declared import StackPopOp, StackPushOp, TransDataOp
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.layouts import UNPACKED_LAYOUTS, is_plain
from ...dialects.ir.literals import as_int, to_attribute
from ...dialects.ir.node import NodeOp, Tensor, consumers, is_returned, producer
from ...dialects.ir.ports import PARENT_INDEX
from ...dialects.ir.types import TensorType
from ...dialects.origins import logical_type, origin_layout, with_logical_type
from ...dialects.support.names import UniqueNames
from .completion import FED_TYPES, Description
from .conventions import AS_READ, has_note

if TYPE_CHECKING:
    from ...dialects.analysis.shapes import Shapes

_NEED_NO_ORIGIN = UNPACKED_LAYOUTS | {"NCL", "FORMAT_RESERVED", ""}
PLACED_TYPES = frozenset({*FED_TYPES, "Stack"})


def distinct_names(graphs: Sequence[GraphOp]) -> dict[GraphOp, str]:
    """GE finds graphs by name. The first to have one keeps it, and a subgraph needs one."""
    unique, seen, names = UniqueNames(), set[str](), dict[GraphOp, str]()
    unique.taken.update(graph.graph_name for graph in graphs)
    for graph in graphs:
        name, parent = graph.graph_name, graph.owner
        if name in seen or (parent is not None and not name):
            name = unique.take(name or (parent and parent.node_name) or "graph")
        seen.add(name)
        names[graph] = name
    return names


def placed(graph: GraphOp, nodes: Iterable[NodeOp]) -> dict[NodeOp, Description]:
    """The nodes that lack an index, their parent's port or their stack's type, each with it.

    Of the graph's nodes, `nodes` holds at least those of `FED_TYPES`.
    """
    nodes = [node for node in nodes if node.op_type in PLACED_TYPES]
    found = _with_indices(graph, [node for node in nodes if node.op_type in FED_TYPES])
    for node in nodes:
        if (
            node.op_type == "Stack"
            and "elem_type" not in node.attributes
            and not has_note(node, AS_READ)
            and (dtype := _element_type(node)) is not None
        ):
            found[node] = Description.of(node).with_attributes({"elem_type": DTypeAttr(dtype)})
    return found


def _element_type(stack: NodeOp) -> DType | None:
    """The one type that is pushed and popped. None if the handle goes where it is not followed."""
    handles, dtypes = [*stack.outputs], set[DType]()
    for handle in handles:
        if is_returned(handle):
            return None
        for user, operand in consumers(handle):
            if operand != 0:
                return None
            if type(user) is StackPushOp:
                dtypes.add(user.input_type(1).dtype)
            elif type(user) is StackPopOp:
                dtypes |= {user.outputs[0].type.dtype} - {DType.UNDEFINED}
            elif user.only_forwards or user.role is Role.SWITCH:
                handles += user.outputs
            elif user.op_type != "StackClose":
                return None
    return dtypes.pop() if len(dtypes) == 1 and DType.UNDEFINED not in dtypes else None


def _with_indices(graph: GraphOp, fed: Sequence[NodeOp]) -> dict[NodeOp, Description]:
    indices = [as_int(node.attributes.get("index")) for node in fed]
    parent, found = graph.owner, dict[NodeOp, Description]()

    def described(node: NodeOp) -> Description:
        return found.get(node) or Description.of(node)

    def supply(node: NodeOp, key: str, index: int | None) -> None:
        if index is not None and as_int(node.attributes.get(key)) != index:
            found[node] = described(node).with_attributes({key: to_attribute(index)})

    # One input without an index puts all of a root's in file order, but none of a subgraph's.
    if None in indices and (parent is None or set(indices) == {None}):
        indices = list(range(len(fed)))
        for node, index in zip(fed, indices, strict=True):
            supply(node, "index", index)
    maps = parent and index_maps(parent, parent.subgraphs.index(graph))
    if maps is None:
        return found
    for node, index in zip(fed, indices, strict=True):
        if index is not None and PARENT_INDEX not in node.attributes:
            supply(node, PARENT_INDEX, maps.input(index))
    ends = [(node, "inputs", port) for node in graph.net_outputs() for port in node.ports.connected]
    ends = ends or [(producer(value), "outputs", value.index) for value in graph.returned]
    uses = Counter(ends)  # A descriptor holds one mark.
    for result, (node, side, place) in enumerate(ends):
        descriptors: list[Descriptor] = list(getattr(described(node), side))
        (type, port), index = descriptors[place], maps.output(result)
        if index is not None and PARENT_INDEX not in port.attrs and uses[node, side, place] == 1:
            descriptors[place] = Descriptor(type, port.with_attr(PARENT_INDEX, to_attribute(index)))
            found[node] = described(node)._replace(**{side: descriptors})
    return found


def lacks_origin(descriptor: Descriptor) -> bool:
    """GE would take the packed shape of such a tensor for the logical one."""
    type, port = descriptor
    if type.layout in _NEED_NO_ORIGIN:
        return False
    return logical_type(type, port) is None or origin_layout(port) is None


class Origins:
    """The logical tensors behind packed ones. Shapes are inferred only if no neighbour tells."""

    def __init__(self) -> None:
        self._shapes: dict[GraphOp, Shapes] = {}

    def supplied(self, node: NodeOp, description: Description) -> Description:
        def with_origin(descriptor: Descriptor, value: Tensor | None) -> Descriptor:
            type, port = descriptor
            if value is None or not lacks_origin(descriptor):
                return descriptor
            logical = logical_type(type, port) or (self.of(value) if type == value.type else None)
            return Descriptor(type, with_logical_type(port, logical)) if logical else descriptor

        values = dict(zip(node.ports.connected, node.inputs, strict=True))
        return description._replace(
            inputs=[with_origin(each, values.get(i)) for i, each in enumerate(description.inputs)],
            outputs=[*map(with_origin, description.outputs, node.outputs)],
        )

    def of(self, value: Tensor) -> TensorType | None:
        node = producer(value)
        if (own := logical_type(value.type, node.output_ports[value.index])) is not None:
            return own
        if type(node) is TransDataOp and is_plain(node.input_type(0).layout):
            return node.input_type(0)
        inferred = self._inferred(value)
        if inferred is not None and inferred.size is not None:
            return inferred
        return _unpacked_type(value) or inferred

    def _inferred(self, value: Tensor) -> TensorType | None:
        from ...dialects.analysis.shapes import Shapes

        root = producer(value).graph
        while (parent := root.owner) is not None:
            root = parent.graph
        with suppress(VerifyException):
            if root not in self._shapes:
                self._shapes[root] = Shapes(root)
            logical = self._shapes[root].facts(value).logical
            return None if logical is None or logical.shape is None else logical.type
        return None


def _unpacked_type(value: Tensor) -> TensorType | None:
    """What a value's users unpack it to, if they agree."""
    types = {
        user.outputs[0].type
        for user, _ in consumers(value)
        if type(user) is TransDataOp and user.input_type(0) == value.type
    }
    plain = [each for each in types if is_plain(each.layout)]
    return plain[0] if len(plain) == 1 else None
