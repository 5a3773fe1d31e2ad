"""The views that edits make, and the nodes that do their job.

GE's shape inference overwrites each input's type from its producer. So only a graph that GE has
compiled can have a node see a value as another type.
"""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from ...dialects.analysis.interface import is_variable_ref
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.declared import new_node
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.layouts import is_plain
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ir.ports import Port, PortsAttr
from ...dialects.ir.types import TensorType, tensor

View = tuple[TensorType, TensorType]
"""The type of a value, and the type as which a node sees it."""

_RESHAPE_PORTS = PortsAttr.of([Port("x"), Port("shape")], [Port("y")])
_own_type = attrgetter("type")


def has_plain_layout(type: TensorType) -> bool:
    return is_plain(type.layout)


def viewed_operands(node: NodeOp) -> Sequence[int]:
    inputs = node.input_ports
    if not any(map(_own_type, inputs)):
        return ()
    return [i for i, port in enumerate(node.ports.connected) if inputs[port].type is not None]


def view_at(node: NodeOp, operand: int) -> View:
    return node.all_inputs[operand].type.unnamed, node.input_type(operand).unnamed


def only_hides_the_shape(given: TensorType, seen: TensorType) -> bool:
    """Whether a view says nothing that shape inference could contradict."""
    return seen.shape is None and (seen.dtype, seen.layout) == (given.dtype, given.layout)


def can_reshape(given: TensorType, wanted: TensorType) -> bool:
    is_same_size = given.shape == wanted.shape or (bool(given.size) and given.size == wanted.size)
    return is_same_size and given.dtype is wanted.dtype


def new_reshape(value: Tensor, type: TensorType, after: NodeOp | None) -> list[NodeOp]:
    """The nodes, last of them the result, that give a value as another type.

    `after` keeps the constant shape in the loop frame of the value.
    """
    name = f"{producer(value).node_name}_reshaped"
    if value.type.shape == type.shape:
        return [new_node("Identity", name, [value], [type])]
    dims = type.shape or ()
    dims_type = tensor([len(dims)], "i64")
    shape = new_node(
        "Const",
        f"{name}_shape",
        output_types=[dims_type],
        after=[after.token] if after else [],
        attributes={"value": DenseAttr.of(dims_type, dims)},
    )
    inputs = [value, shape.outputs[0]]
    return [shape, new_node("Reshape", name, inputs, [type], ports=_RESHAPE_PORTS)]


class NewViews:
    """Tells the views that an editor has made from those that its graph came with."""

    def __init__(self) -> None:
        self._given: set[View] = set()
        """One is noted here at the latest when an edit meets it."""
        self._new: dict[tuple[NodeOp, int], TensorType] = {}
        """The operands that may have got a view, each with the type of the value that it had."""

    def note_given(self, node: NodeOp, operand: int) -> TensorType | None:
        """Before an edit that may drop an operand's view, which this returns."""
        ports = node.ports
        view = ports.data.inputs[ports.connected[operand]].type
        if view is not None and (node, operand) not in self._new:
            self._given.add(view_at(node, operand))
        return view

    def note_all_given(self, nodes: Iterable[NodeOp]) -> None:
        for node in nodes:
            for operand in viewed_operands(node):
                self.note_given(node, operand)

    def note_new(self, node: NodeOp, operand: int, earlier: TensorType) -> None:
        self._new.setdefault((node, operand), earlier)

    def note_inserted(self, node: NodeOp) -> None:
        for operand in viewed_operands(node):
            self._new[node, operand] = node.all_inputs[operand].type

    def clear(self) -> None:
        self._new.clear()

    def reshapes(self, graph: GraphOp) -> Iterator[tuple[NodeOp, int, TensorType]]:
        """The operands that need a Reshape in front of them, each with the type that it gives."""
        pending = {use: earlier for use, earlier in self._new.items() if _needs_reshape(*use)}
        if pending:
            self.note_all_given(graph.nodes())
        for (node, operand), earlier in pending.items():
            given, view = view_at(node, operand)
            if (given, view) not in self._given:
                yield node, operand, earlier if (earlier.unnamed, view) in self._given else view


def _needs_reshape(node: NodeOp, operand: int) -> bool:
    """A ref keeps its view as GE gives it. A node in between would make it store a copy."""
    if node.parent is None:
        return False
    given, view = view_at(node, operand)
    stays = is_variable_ref(node) and only_hides_the_shape(given, view)
    return not (view.is_like(given) or stays)
