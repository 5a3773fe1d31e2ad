"""A GraphDef as a `ge.graph`. A node is its op's alias, or a composition, or a FrameworkOp."""

from collections.abc import Iterable, Sequence
from itertools import count
from operator import attrgetter

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import VerifyException

from ...dialects.analysis.interface import FED_BY_NAME
from ...dialects.frameworks.tf_conventions import FUNCTION_LIBRARY
from ...dialects.ir import wiring
from ...dialects.ir.attributes import BufferAttr, DenseAttr
from ...dialects.ir.declared import DataOp, FrameworkOp, make_misfits_generic, new_node
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import TRUE, to_attribute
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import MetaAttr, meta_parts
from ...dialects.ir.types import TensorType, tensor
from ..errors import FormatError
from .api import Message
from .composing import Composer
from .drafts import Draft, read_drafts
from .import_patterns import ImportPattern
from .shapes import infer_shapes
from .templates import FRAMEWORK_OP, NodeDefTemplates
from .values import Shape

_Types = list[TensorType]


def build_module(
    name: str, node_defs: Iterable[Message], graph_def: Message, op_list: Iterable[Message] = ()
) -> ModuleOp:
    """The verified module. `graph_def` gives the versions and the function library."""
    drafts = read_drafts(node_defs, NodeDefTemplates(op_list, graph_def.library.function))
    if not drafts:
        raise FormatError("not a TensorFlow graph: it holds no node")
    nodes = _nodes(drafts, infer_shapes(drafts, graph_def.versions.producer))
    make_misfits_generic(nodes)
    module = ModuleOp([GraphOp(name, nodes, {FED_BY_NAME: TRUE}, _graph_meta(graph_def))])
    try:
        module.verify()
    except VerifyException as error:
        raise FormatError(str(error)) from None
    return module


def _graph_meta(graph_def: Message) -> MetaAttr | None:
    notes = {"_tf_producer": to_attribute(graph_def.versions.producer)}
    graph_def.library.function.sort(key=attrgetter("signature.name"))
    if library := graph_def.library.SerializeToString(deterministic=True):
        notes[FUNCTION_LIBRARY] = BufferAttr(library)
    return MetaAttr.of({}, notes)


def _nodes(drafts: Sequence[Draft], shapes: Sequence[Sequence[Shape]]) -> list[NodeOp]:
    """Connected, and in the order of the drafts. The parts of a composition precede its result."""
    types = [
        [tensor(shape, draft.dtype(index)) for index, shape in enumerate(own)]
        for draft, own in zip(drafts, shapes, strict=True)
    ]
    patterns = [_pattern_with_layouts(draft, types) for draft in drafts]
    nodes = list(map(_node, drafts, patterns, types))
    data_indices = count()
    for draft, node in zip(drafts, nodes, strict=True):
        _connect(node, draft, nodes)
        if type(node) is DataOp:
            node.attributes["index"] = to_attribute(next(data_indices))
    composer, ordered = Composer(drafts), list[NodeOp]()
    for draft, pattern, node in zip(drafts, patterns, nodes, strict=True):
        if pattern.alias is not None and pattern.alias.by_inputs is not None:
            node.attributes |= {
                k: to_attribute(v) for k, v in pattern.alias.by_inputs(node).items()
            }
        if pattern.alias is not None and node.misfit is not None:
            pattern = draft.template.framework_pattern
            node = _node(draft, pattern, types[draft.position])
            _connect(node, draft, nodes)
            _replace(nodes, draft, node)
        if pattern.op_type == FRAMEWORK_OP and (parts := composer.compose(node, draft)):
            *helpers, node = parts
            ordered += helpers
            _replace(nodes, draft, node)
        ordered.append(node)
    return ordered


def _pattern_with_layouts(draft: Draft, types: Sequence[_Types]) -> ImportPattern:
    """Gives the values around a node the layouts that its alias needs, if they have no others."""
    pattern = draft.template.pattern
    if not pattern.layouts:
        return pattern
    needs = [
        *zip(draft.inputs, pattern.layouts[:-1], strict=False),
        ((draft, 0), pattern.layouts[-1]),
    ]
    claims: dict[tuple[int, int], str] = {}
    for (source, output), layout in needs:
        if layout is not None:
            own = types[source.position][output]
            has_rank = own.shape is None or len(own.shape) == len(layout)
            is_free = claims.setdefault((source.position, output), layout) == layout
            if not (has_rank and is_free and own.layout in ("ND", layout)):
                return draft.template.framework_pattern
    for (position, output), layout in claims.items():
        types[position][output] = types[position][output].replace(layout=layout)
    return pattern


def _node(draft: Draft, pattern: ImportPattern, types: _Types) -> NodeOp:
    """A node without edges yet."""
    attributes = pattern.attributes.copy()
    if pattern.op_type == "Const" and types[0].layout != "ND":
        value = attributes["value"]
        assert isinstance(value, DenseAttr)
        attributes["value"] = DenseAttr.of(types[0], value.content)
    ports = pattern.ports or FrameworkOp.usual_ports(len(draft.inputs), len(types))
    node = new_node(pattern.op_type, draft.name, (), types, attributes=attributes, ports=ports)
    if meta := _with_node_def(draft) if pattern.op_type == FRAMEWORK_OP else draft.meta:
        node.properties["node_meta"] = meta
    return node


def _with_node_def(draft: Draft) -> MetaAttr | None:
    notes = meta_parts(draft.meta).attrs
    return MetaAttr.of({}, {**notes, **draft.template.node_def_notes})


def _connect(node: NodeOp, draft: Draft, nodes: Sequence[NodeOp]) -> None:
    """A node still waits for an input that its alias lacks, unless that is always there."""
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
