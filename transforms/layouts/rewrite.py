"""Move the chosen nodes, and put conversions where the two layouts meet."""

from ...dialects.node import NodeOp, Tensor, consumers, producer
from ...dialects.types import TensorType
from .. import stale
from ..constants import constant_input, new_const
from ..convert import insert_conversion
from ..editor import GraphEditor
from .choice import Choice, Link
from .operands import broadcast_types, repacked


def apply_choice(choice: Choice, editor: GraphEditor) -> None:
    mover = _Mover(choice, editor)
    # Operands are aligned with a node's output, so all are found before any output changes.
    inputs = {n: [mover.input_there(n, i) for i in range(len(n.inputs))] for n in choice.moved}
    sources = [producer(value) for node in choice.moved for value in node.inputs]
    for node in choice.moved:
        mover.move_output(choice.links[id(node.outputs[0])])
    for node, operands in inputs.items():
        for operand, (value, view) in enumerate(operands):
            editor.set_retyped_input(node, operand, value, view)
        if node.meta is not None:
            stale.forget_kernel(node)
    for source in sources:
        if source.parent and source.is_pure and not any(v.first_use for v in source.outputs):
            editor.remove(source)


class _Mover:
    def __init__(self, choice: Choice, editor: GraphEditor) -> None:
        self.choice, self.layout, self.editor = choice, choice.layout, editor
        self.moved = set(choice.moved)
        self._converted: dict[tuple[int, TensorType], Tensor] = {}

    def input_there(self, node: NodeOp, operand: int) -> tuple[Tensor, TensorType]:
        """What a moved node reads in place of an operand, and how it sees that."""
        value, view = node.inputs[operand], node.input_type(operand)
        here, there = self.layout.types_like(view)
        source = producer(value)
        if view.size == 1:
            return value, view if len(view.shape or ()) <= 1 else view.but((1,))
        if (array := constant_input(node, operand, self.editor)) is not None:
            array = repacked(array, node, operand, self.layout)
            type = there.but(array.shape)
            constant = new_const(
                f"{source.node_name}_{there.layout}", array, type, source.predecessors()
            )
            return self.editor.insert(constant, source).outputs[0], type
        if not self.choice.region.is_full(node, operand):
            small = broadcast_types(node, operand, self.layout)
            assert small is not None
            return self._conversion(value, *small), small.there
        link = self.choice.links[id(value)]
        if source in self.moved:
            return value, there
        if link.incoming is not None:
            return link.incoming.inputs[0], there
        if link.outgoing:
            return link.outgoing[0].outputs[0], there
        return self._conversion(value, here, there), there

    def _conversion(self, value: Tensor, source: TensorType, target: TensorType) -> Tensor:
        if (id(value), source) not in self._converted:
            conversion = insert_conversion(value, source, target, self.editor)
            self._converted[id(value), source] = conversion.outputs[0]
        return self._converted[id(value), source]

    def move_output(self, link: Link) -> None:
        editor, value, outgoing = self.editor, link.value, set(link.outgoing)
        here, there = self.layout.types_like(value.type)
        staying = [
            use for use in consumers(value) if use[0] not in self.moved and use[0] not in outgoing
        ]
        editor.retype(value, there)
        if staying:
            back = insert_conversion(value, there, here, editor).outputs[0]
            for user, operand in staying:
                editor.set_input(user, operand, back)
        for conversion in link.outgoing:
            editor.replace_uses(conversion.outputs[0], value)
            perms = conversion.predecessors()[1:]
            editor.remove(conversion)
            editor.erase_orphans(perms)
