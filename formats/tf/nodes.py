"""Drafts as nodes. Each is its op's twin, or else a composition, or else a FrameworkOp."""

from collections.abc import Sequence
from itertools import count

from ...dialects.ir import wiring
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.declared import DataOp, FrameworkOp, new_node
from ...dialects.ir.literals import to_attribute
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import MetaAttr, meta_parts
from ...dialects.ir.types import TensorType, tensor
from .composing import Composer
from .drafts import Draft
from .forms import Form
from .op_types import FRAMEWORK_OP
from .values import Shape

_Types = list[TensorType]


def build_nodes(drafts: Sequence[Draft], shapes: Sequence[Sequence[Shape]]) -> list[NodeOp]:
    """Connected, and in the order of the drafts. The parts of a composition precede its result."""
    types = [
        [tensor(shape, draft.dtype(index)) for index, shape in enumerate(own)]
        for draft, own in zip(drafts, shapes, strict=True)
    ]
    forms = [_form_with_layouts(draft, types) for draft in drafts]
    nodes = list(map(_node, drafts, forms, types))
    data_indices = count()
    for draft, node in zip(drafts, nodes, strict=True):
        _connect(node, draft, nodes)
        if type(node) is DataOp:
            node.attributes["index"] = to_attribute(next(data_indices))
    composer, ordered = Composer(drafts), list[NodeOp]()
    for draft, form, node in zip(drafts, forms, nodes, strict=True):
        if form.twin is not None and form.twin.by_inputs is not None:
            node.attributes |= {k: to_attribute(v) for k, v in form.twin.by_inputs(node).items()}
        if form.twin is not None and node.misfit is not None:
            form = draft.template.framework_form
            node = _node(draft, form, types[draft.position])
            _connect(node, draft, nodes)
            _replace(nodes, draft, node)
        if form.op_type == FRAMEWORK_OP and (parts := composer.compose(node, draft)):
            *helpers, node = parts
            ordered += helpers
            _replace(nodes, draft, node)
        ordered.append(node)
    return ordered


def _form_with_layouts(draft: Draft, types: Sequence[_Types]) -> Form:
    """Gives the values around a node the layouts that its twin needs, if they have no others."""
    form = draft.template.form
    if not form.layouts:
        return form
    needs = [*zip(draft.inputs, form.layouts[:-1], strict=False), ((draft, 0), form.layouts[-1])]
    claims: dict[tuple[int, int], str] = {}
    for (source, output), layout in needs:
        if layout is not None:
            own = types[source.position][output]
            has_rank = own.shape is None or len(own.shape) == len(layout)
            is_free = claims.setdefault((source.position, output), layout) == layout
            if not (has_rank and is_free and own.layout in ("ND", layout)):
                return draft.template.framework_form
    for (position, output), layout in claims.items():
        types[position][output] = types[position][output].replace(layout=layout)
    return form


def _node(draft: Draft, form: Form, types: _Types) -> NodeOp:
    """A node without edges yet."""
    attributes = form.attributes.copy()
    if form.op_type == "Const" and types[0].layout != "ND":
        value = attributes["value"]
        assert isinstance(value, DenseAttr)
        attributes["value"] = DenseAttr.of(types[0], value.content)
    ports = form.ports or FrameworkOp.usual_ports(len(draft.inputs), len(types))
    node = new_node(form.op_type, draft.name, (), types, attributes=attributes, ports=ports)
    if meta := _with_node_def(draft) if form.op_type == FRAMEWORK_OP else draft.meta:
        node.properties["node_meta"] = meta
    return node


def _with_node_def(draft: Draft) -> MetaAttr | None:
    notes = meta_parts(draft.meta).attrs
    return MetaAttr.of({}, {**notes, **draft.template.node_def_notes})


def _connect(node: NodeOp, draft: Draft, nodes: Sequence[NodeOp]) -> None:
    """A node still waits for an input that its twin lacks, unless that is always there."""
    kept = len(node.input_ports)
    inputs = [nodes[source.position].outputs[output] for source, output in draft.inputs[:kept]]
    dropped = [
        source
        for source, _ in draft.inputs[kept:]
        if (source.after or source.template.op_type != "Const")
        and all(source is not other for other, _ in draft.inputs[:kept])
    ]
    tokens = [nodes[source.position].token for source in dict.fromkeys(draft.after + dropped)]
    wiring.connect(node, [*inputs, *tokens])


def _replace(nodes: list[NodeOp], draft: Draft, new: NodeOp) -> None:
    old, nodes[draft.position] = nodes[draft.position], new
    for old_result, new_result in zip(old.results, new.results, strict=True):
        old_result.replace_all_uses_with(new_result)
    old.drop_all_references()
