"""A FrameworkOp as the nodes of its op's composition."""

import inspect
from collections.abc import Sequence
from functools import cached_property

from ...dialects.definitions import Expr, Misfit, NotKnown, expect
from ...dialects.definitions.attribute_values import from_ir
from ...dialects.definitions.expressions import leaf_of
from ...dialects.dtypes import DType
from ...dialects.ir.declared import new_node
from ...dialects.ir.emitting import Emitter
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.support.names import UniqueNames
from .compositions import COMPOSITIONS
from .drafts import Draft
from .import_patterns import REAL_OR_BOOL, changes_nothing
from .templates import NodeDefTemplate


class Composer:
    def __init__(self, drafts: Sequence[Draft]) -> None:
        self._drafts = drafts

    @cached_property
    def _names(self) -> UniqueNames:
        return UniqueNames(draft.name for draft in self._drafts)

    @cached_property
    def _has_loops(self) -> bool:
        return any(draft.template.op_type.endswith("Enter") for draft in self._drafts)

    def compose(self, node: NodeOp, draft: Draft) -> list[NodeOp]:
        """New nodes, of which the last can take the node's place. Empty if there are none."""
        template = draft.template
        if template.op not in COMPOSITIONS or not template.is_stateless:
            return []
        parts: list[NodeOp] = []
        try:
            values = Emitter(parts.append).emit(_results(node, template), node.node_name)
            parts.append(_stand_in(node, values, parts))
            expect(all(part.misfit is None for part in parts), "its types are not TensorFlow's")
        except (Misfit, NotKnown):
            for part in parts:
                part.drop_all_references()
            return []
        for part in parts[:-1]:
            part.node_name = self._names.take(f"{node.node_name}/{part.op_type}")
        parts[-1].meta = draft.meta
        self._add_control_edges(node, parts)
        return parts

    def _add_control_edges(self, node: NodeOp, parts: Sequence[NodeOp]) -> None:
        """The parts wait for what the node waited for, and its constants join it in its loop."""
        own, used = set(parts), {value for part in parts for value in part.inputs}
        unused = [producer(value).token for value in node.inputs if value not in used]
        in_frame = [producer(node.inputs[0]).token] if self._has_loops else []
        for part in parts:
            tokens = [] if part.inputs else in_frame.copy()
            if not own.issuperset(map(producer, part.inputs)):
                tokens += node.control_inputs
            if part is parts[-1]:
                tokens += [*node.control_inputs, *unused]
            if tokens:
                part.operands = [*part.inputs, *dict.fromkeys(tokens)]


def _results(node: NodeOp, template: NodeDefTemplate) -> Sequence[Expr]:
    function = COMPOSITIONS[template.op]
    dtypes = {argument.dtype for argument in (*template.inputs, *template.outputs)}
    expect(dtypes <= REAL_OR_BOOL, "it is composed only for numbers")
    signature = inspect.signature(function)
    values = {name: from_ir(attr) for name, attr in template.attributes.items()}
    settings = {
        name: value
        for name, value in values.items()
        if name in signature.parameters
        or not (isinstance(value, DType) or changes_nothing(name, value))
    }
    try:
        bound = signature.bind(*map(leaf_of, node.inputs), **settings)
    except TypeError:
        raise Misfit("it has other inputs or attributes than its composition") from None
    results = function(*bound.args, **bound.kwargs)
    return [results] if isinstance(results, Expr) else results


def _stand_in(node: NodeOp, values: Sequence[Tensor], parts: list[NodeOp]) -> NodeOp:
    """A node with the name and the types of the old one. It may take over from the last part."""
    expect(len(values) == len(node.outputs), "it has other outputs than its composition")
    name, types = node.node_name, [output.type for output in node.outputs]
    if not parts or tuple(values) != parts[-1].outputs:
        return new_node("IdentityN" if values[1:] else "Identity", name, values, types)
    last = parts.pop()
    same = new_node(
        last.op_type, name, last.inputs, types, attributes=last.attributes, ports=last.ports
    )
    last.drop_all_references()
    return same
