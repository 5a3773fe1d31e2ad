"""Store a variable in the layout in which it is read."""

from dataclasses import dataclass, field

from ...dialects.analysis.conversions import crops, normal_form, steps_of
from ...dialects.analysis.interface import outputs_of
from ...dialects.analysis.memory import (
    ORIGINAL_DESC,
    handed_on,
    may_be_written_through,
    variable_name,
)
from ...dialects.definitions.traits import VARIABLES, Role, Trait
from ...dialects.ir.attributes import Descriptor, DescriptorAttr
from ...dialects.ir.declared import TransDataOp, VariableOp
from ...dialects.ir.graph import GraphOp, graphs_in
from ...dialects.ir.layouts import conversion_steps
from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp, Tensor, consumers, producer
from ...dialects.ir.ports import Port
from ...dialects.ir.types import TensorType
from ...dialects.targets.conversions import DEVICE_KERNELS, DeviceKernels, no_device_kernel
from ...interpreters.kernels.movement import run_steps
from ..rewriting import stale
from ..rewriting.bypass import is_private
from ..rewriting.constants import constant_input, insert_converted
from ..rewriting.convert import insert_conversion, replace_by_identity
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass


@dataclass
class _Accesses:
    """All that a graph does with one variable."""

    memory: list[Tensor]
    """The values that are the variable."""
    readers: list[TransDataOp] = field(default_factory=lambda: [])
    stores: list[tuple[NodeOp, int]] = field(default_factory=lambda: [])
    """The operands that give it a value."""


@dataclass(frozen=True)
class VariableLayout(GraphPass):
    """If every reader converts a variable in the same way, store it converted.

        x -> Assign(w: HWCN)                          x -> TransData -> Assign(w: FRACTAL_Z)
        w -> TransData: FRACTAL_Z -> Conv2D     =>    w -> Identity -> Conv2D

    A constant is converted at once, and a write-back loses the conversion that unpacked it. The
    variable keeps its first descriptor in `original_desc`. `ge-check`, `--input` and
    `--save-variables` still use logical values; `--fetch` gives the stored ones. Run the pass
    before `variable-ref-delete`, and only if no graph in another file shares the variables. One
    stays if:

    - an op other than TransData, Assign, AssignAdd, AssignSub or a ref uses it, or it is an output;
    - it is declared in a subgraph, or another graph of the module names it;
    - its conversion crops, has groups or unknown dims, or is not in `kernels`;
    - a stored value has another type, or is written in place;
    - its writes would need more new conversions than it has readers.
    """

    name = "variable-layout"

    kernels: tuple[str, ...] = DEVICE_KERNELS

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        nodes = graph.nodes()
        variables = [node for node in nodes if type(node) is VariableOp and not node.source_name]
        if not variables or not any(type(node) is TransDataOp for node in nodes):
            return
        table, named = DeviceKernels(self.kernels, editor.target), _values_by_variable(graph)
        is_root = graph.owner is None
        shared = _used_elsewhere(graph) if is_root else set[str]()
        outputs = {*graph.returned, *(output.value for output in outputs_of(graph))}
        for variable in variables:
            if not is_root or variable.node_name in shared:
                self.decline(variable, "another graph may use it too")
            elif isinstance(accesses := _accesses(variable, named[variable.node_name]), str):
                self.decline(variable, accesses)
            elif not outputs.isdisjoint(accesses.memory):
                self.decline(variable, "it is an output of the graph")
            elif (reason := _why_not(variable, accesses, table, editor)) is not None:
                self.decline(variable, reason)
            else:
                self.remark(variable, f"now stored as {accesses.readers[0].outputs[0].type}")
                _convert(variable, accesses, editor)


def _values_by_variable(graph: GraphOp) -> dict[str, list[Tensor]]:
    named: dict[str, list[Tensor]] = {}
    for node in graph.nodes():
        if node.role in VARIABLES or node.ports.touches_variable:
            for output in node.outputs:
                named.setdefault(variable_name(output) or "", []).append(output)
    return named


def _used_elsewhere(root: GraphOp) -> set[str]:
    """The variables of all other graphs of the module, which share them by name."""
    others = (graph for graph in graphs_in(root.parent_op() or root) if graph is not root)
    return {name for graph in others for name in _values_by_variable(graph)}


def _accesses(variable: NodeOp, named: list[Tensor]) -> _Accesses | str:
    """The accesses, or why they are not all conversions and linear writes."""
    found = _Accesses([value for value in named if type(producer(value)) is VariableOp])
    plain, seen = variable.outputs[0].type, set(found.memory)
    for value in found.memory:  # It grows as ref ports lead on.
        if value.type != plain:
            return f"{quote(producer(value).node_name)} gives it as another type"
        for user, operand in consumers(value):
            onward = handed_on(user, operand)
            is_writer = operand == 0 and user.has(Trait.WRITES_LINEARLY)
            is_passed = user.forwards_ref and user.role is not Role.MERGE and bool(onward)
            if user.input_type(operand) != plain:
                return f"{quote(user.node_name)} sees it as another type"
            if type(user) is TransDataOp and user.is_pure:
                found.readers.append(user)
            elif is_writer and len(user.ports.connected) == 2:
                found.stores.append((user, 1))
            elif not is_passed or (type(user) is VariableOp and onward[0] not in seen):
                return f"{quote(user.node_name)} uses it as it is"
            found.memory += [output for output in onward if output not in seen]
            seen.update(onward)
    if any(value not in seen for value in named):
        return "an output is stored in it directly"
    refs = [node for node in map(producer, named) if type(node) is VariableOp and node.inputs]
    found.stores += [(ref, 0) for ref in refs if ref.inputs[0] not in seen]
    return found if found.readers else "no TransData reads it"


def _why_not(
    variable: NodeOp, accesses: _Accesses, table: DeviceKernels, editor: GraphEditor
) -> str | None:
    first, plain = accesses.readers[0], variable.outputs[0].type
    stored, steps = first.outputs[0].type, first.steps()
    if ORIGINAL_DESC in variable.attributes:
        return "it is stored converted already"
    if steps is None or first.groups > 1:
        return "its conversion is not known from its types alone"
    if crops(steps) or conversion_steps(stored, plain) is None:
        return "its value could not be converted back"
    if any((r.outputs[0].type, r.groups) != (stored, 1) for r in accesses.readers):
        return "its readers convert it in different ways"
    if not table.converts(plain, stored):
        return no_device_kernel(plain, stored)
    added = -len(accesses.readers)
    for node, operand in accesses.stores:
        value = node.all_inputs[operand]
        is_constant = constant_input(node, operand, editor) is not None
        needs_view = value.type != plain and not (is_constant or editor.allows_views)
        if needs_view or node.input_type(operand).replace(layout=plain.layout) != plain:
            return f"{quote(node.node_name)} stores a value of another type"
        if editor.is_end(producer(value)):
            return f"{quote(node.node_name)} stores an output of the graph"
        if _may_change(node, operand, editor):
            return f"{quote(node.node_name)} stores a value that is written in place"
        if not is_constant:
            added += _unpacking(node, operand, first, editor) is None
    return "converting its writes would cost more than its reads do" if added > 0 else None


def _may_change(node: NodeOp, operand: int, editor: GraphEditor) -> bool:
    """Whether a stored value may be overwritten between a conversion of it and the store."""
    value = node.all_inputs[operand]
    if type(node) is not VariableOp:
        return editor.is_mutable(value)
    # A ref's input always counts as mutable, since it may become the variable's memory.
    source = producer(value)
    return not source.is_pure or bool(source.ports.refs) or may_be_written_through(value)


def _unpacking(
    node: NodeOp, operand: int, reader: TransDataOp, editor: GraphEditor
) -> NodeOp | None:
    """The conversion in front of a store that the reader would undo."""
    source, steps = producer(node.all_inputs[operand]), reader.steps() or ()
    earlier = steps_of(source) if source.is_pure else None
    if earlier is None or normal_form(earlier + steps) or len(source.ports.connected) > 1:
        return None
    if source.outputs[0].type.dtype is not node.input_type(operand).dtype:
        return None
    if source.inputs[0].type != reader.outputs[0].type and not editor.allows_views:
        return None
    # The store reads what the conversion read, and later.
    return source if is_private(source) or not editor.is_mutable(source.inputs[0]) else None


def _converted(
    node: NodeOp,
    operand: int,
    reader: TransDataOp,
    plain: TensorType,
    editor: GraphEditor,
) -> Tensor:
    value, stored = node.all_inputs[operand], reader.outputs[0].type
    if (array := constant_input(node, operand, editor)) is not None:
        return insert_converted(value, run_steps(reader.steps() or (), array), stored, editor)
    if (unpacking := _unpacking(node, operand, reader, editor)) is not None:
        editor.order_all(map(producer, unpacking.control_inputs), node)
        return unpacking.inputs[0]
    return insert_conversion(value, plain, stored, editor).outputs[0]


def _convert(variable: NodeOp, accesses: _Accesses, editor: GraphEditor) -> None:
    first, plain = accesses.readers[0], variable.outputs[0].type
    stored = first.outputs[0].type
    original = Descriptor(plain, Port(meta=variable.output_ports[0].meta))
    for node, operand in accesses.stores:
        source = producer(node.all_inputs[operand])
        value = _converted(node, operand, first, plain, editor)
        editor.set_retyped_input(node, operand, value, stored)
        editor.erase_orphans([source])
    for value in accesses.memory:
        editor.retype(value, stored)
        for user, operand in consumers(value):
            editor.set_retyped_input(user, operand, value, stored)
        if producer(value).meta is not None and type(producer(value)) is not VariableOp:
            stale.forget_device_kernel(producer(value))
    variable.attributes[ORIGINAL_DESC] = DescriptorAttr(original)
    for reader in accesses.readers:
        if reader.parent is not None:  # It copies the variable when the conversion did.
            replace_by_identity(reader, editor)
