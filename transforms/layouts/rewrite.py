"""Move the chosen nodes, and put conversions where the two layouts meet."""

from ...dialects.ir.declared import new_node
from ...dialects.ir.layouts import Shape, inverse_perm
from ...dialects.ir.node import NodeOp, Tensor, consumers, is_returned, producer
from ...dialects.ir.ports import PortsAttr
from ...dialects.ir.types import TensorType
from ...dialects.ir.wiring import uses_of
from ..rewriting import stale
from ..rewriting.bypass import bypass_if_needless
from ..rewriting.constants import constant_input, insert_converted
from ..rewriting.convert import insert_conversion, insert_transpose, replace_by_identity
from ..rewriting.editor import GraphEditor
from .choice import Choice
from .demands import Demand
from .operands import Repacking, repacking


def apply_choice(choice: Choice, editor: GraphEditor) -> None:
    mover = _Mover(choice, editor)
    demands = [choice.demands[node.outputs[0]] for node in choice.moved]
    sources = {producer(value): None for node in choice.moved for value in node.inputs}
    # Operands are aligned with a node's output, so inputs move before outputs.
    for node in choice.moved:
        mover.move_inputs(node)
    for demand in demands:
        mover.move_output(demand)
    # By now, whatever reads one of these conversions is wired to it.
    for demand in demands:
        for conversion in demand.outgoing:
            if conversion.control_inputs or is_returned(conversion.outputs[0]):
                mover.copies.append(replace_by_identity(conversion, editor))
            else:
                editor.reinterpret_uses(conversion.outputs[0], demand.value)
                _remove(conversion, editor)
    for source in sources:
        if source.parent and source.is_pure and not any(v.first_use for v in source.outputs):
            _remove(source, editor)
    for node in choice.moved:
        if node.meta is not None:
            stale.forget_device_kernel(node)
        if node.kind == "BiasAdd":
            editor.replace(node, _as_add(node))
    for copy in mover.copies:
        bypass_if_needless(copy, editor)


def _remove(node: NodeOp, editor: GraphEditor) -> None:
    perms = list(map(producer, node.inputs[1:]))
    editor.remove(node)
    editor.erase_orphans(perms)


def _as_add(node: NodeOp) -> NodeOp:
    """A BiasAdd names an axis, but its bias now broadcasts like any other operand."""
    inputs = [port._replace(name=f"x{i}") for i, port in enumerate(node.input_ports, 1)]
    return new_node(
        "Add",
        node.node_name,
        node.inputs,
        [node.outputs[0].type],
        after=node.control_inputs,
        attributes={key: value for key, value in node.attributes.items() if key != "data_format"},
        ports=PortsAttr.of(inputs, node.output_ports),
    )


class _Mover:
    def __init__(self, choice: Choice, editor: GraphEditor) -> None:
        self.demands, self.layout, self.editor = choice.demands, choice.layout, editor
        self.moved = set(choice.moved)
        self.copies: list[NodeOp] = []
        """Identity nodes that keep an order, or the type that `ge.return` takes."""
        self._made: dict[tuple[Tensor, Repacking], Tensor] = {}

    def move_inputs(self, node: NodeOp) -> None:
        for operand, value in enumerate(node.inputs):
            self.editor.set_retyped_input(node, operand, *self._moved_input(node, operand))
            demand = self.demands.get(value)
            if demand is not None and demand.incoming is not None:
                self.editor.order_all(map(producer, demand.incoming.control_inputs), node)

    def _moved_input(self, node: NodeOp, operand: int) -> tuple[Tensor, TensorType]:
        """What a moved node reads in place of an operand, and how it sees that."""
        value: Tensor = node.all_inputs[operand]
        view, source = node.input_type(operand), producer(value)
        proposed, demand = (
            self.layout.proposed.replace(dtype=view.dtype),
            self.demands.get(value),
        )
        if view.size == 1:
            return value, view if len(view.shape or ()) <= 1 else view.replace((1,))
        if source in self.moved:
            return value, proposed
        if demand is not None and demand.incoming is not None:
            return demand.incoming.inputs[0], proposed
        array = constant_input(node, operand, self.editor)
        if array is None and demand is not None and demand.outgoing:
            return demand.outgoing[0].outputs[0], proposed
        way = repacking(node, operand, self.layout)
        if array is None and way.is_view:
            return value, way.proposed
        key = value, way
        if key not in self._made:
            if array is None:
                made = self._convert(value, way.current, way.proposed, self.layout.perm)
            else:
                array = way.of_constant(array)
                made = insert_converted(value, array, proposed.replace(array.shape), self.editor)
            self._made[key] = made
        return self._made[key], self._made[key].type

    def move_output(self, demand: Demand) -> None:
        value, outgoing, perm = demand.value, set(demand.outgoing), self.layout.perm
        current, proposed = self.layout.types_like(value.type)
        for user, position in uses_of(value):
            if not isinstance(user, NodeOp):
                self._return_a_copy(value, position)
        staying = [
            use for use in consumers(value) if use[0] not in self.moved and use[0] not in outgoing
        ]
        self.editor.retype(value, proposed)
        if staying:
            back = self._convert(value, proposed, current, perm and inverse_perm(perm))
            for user, operand in staying:
                self.editor.set_input(user, operand, back, user.input_type(operand))

    def _return_a_copy(self, value: Tensor, position: int) -> None:
        """Unlike `ge.return`, a node can go on seeing a value as it did."""
        source = producer(value)
        copy = new_node("Identity", f"{source.node_name}_result", [value], [value.type])
        self.copies.append(self.editor.insert(copy, source))
        self.editor.set_returned(position, copy.outputs[0])

    def _convert(
        self, value: Tensor, source: TensorType, target: TensorType, perm: Shape | None
    ) -> Tensor:
        if perm is None:
            return insert_conversion(value, source, target, self.editor).outputs[0]
        return insert_transpose(value, source, target, perm, self.editor).outputs[0]
