"""Take an ONNX file at its word where it gives one name to dims that the graph combines."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from xdsl.dialects.builtin import ModuleOp

from ..dialects.analysis.shapes import Shapes
from ..dialects.definitions import Dim, Facts, Role, Trait
from ..dialects.definitions.dims import broadcast_parts
from ..dialects.frameworks.onnx_model_info import ModelInfo
from ..dialects.ir.graph import GraphOp, inputs_of, root_graphs
from ..dialects.ir.node import NodeOp
from .input_shapes import set_input_shapes

__all__ = ["tie_declared_dims"]


def tie_declared_dims(module: ModuleOp) -> dict[str, str]:
    """ids: {batch}x{n}, positions: {batch_1}x{n_1}  =>  ids, positions: {batch}x{n}

    The chip's ops for transformers do not broadcast, so their operands must be known to agree.
    Two dims are tied if the file gives them one name and some node lines them up, where they
    could only differ if one were 1. This is no pass, since it changes what users may feed.
    Returns the new name of each dim that has lost its own.
    """
    graphs, tied = root_graphs(module), dict[str, str]()
    if len(graphs) != 1 or not any(map(_is_attention, graphs[0].nodes())):
        return tied
    while found := _ties(graphs[0]):  # Once some are tied, more shapes are known.
        types = {node.node_name: node.outputs[0].type for node in inputs_of(graphs[0])}
        named = {name: type.dims or () for name, type in types.items() if type.dim_names}
        set_input_shapes(module, {n: [found.get(d, d) for d in dims] for n, dims in named.items()})
        tied = {old: found.get(new, new) for old, new in tied.items()} | found
    return tied


def _is_attention(node: NodeOp) -> bool:
    return node.kind == "Attention" or (node.kind == "SoftmaxV2" and _leads_to_product(node, 4))


def _leads_to_product(node: NodeOp, steps: int) -> bool:
    return steps > 0 and any(
        user.kind.startswith("BatchMatMul") or _leads_to_product(user, steps - 1)
        for user in node.users()
    )


def _ties(graph: GraphOp) -> dict[str, str]:
    in_file = ModelInfo.of(graph).input_dims
    names = [name for node in inputs_of(graph) for name in node.outputs[0].type.dim_names if name]
    declared = {name: in_file.get(name, name) for name in names}
    if len({*declared.values()}) == len(declared):
        return {}
    shapes, first = Shapes(graph), {name: name for name in declared}
    met = {dims for node in graph.nodes() for dims in _lined_up(node, shapes)}
    for dims in met:
        parts = {str(part) for dim in dims for part in broadcast_parts(dim)} & declared.keys()
        for one, other in combinations(parts, 2):
            if declared[one] == declared[other]:
                kept, lost = sorted([first[one], first[other]], key=names.index)
                first = {name: kept if own == lost else own for name, own in first.items()}
    return {name: kept for name, kept in first.items() if name != kept}


def _lined_up(node: NodeOp, shapes: Shapes) -> Iterator[tuple[Dim, ...]]:
    """The dims of a node's operands that must be equal, or 1."""
    operands = [shapes.facts(value).shape or () for value in node.inputs]
    free: Sequence[int] = ()
    if node.role is Role.INPUT:  # Inference may know already that the graph forces two to agree.
        (value,) = node.outputs
        yield from zip(
            Facts.of(value.type).shape or (), shapes.facts(value).shape or (), strict=False
        )
    if node.kind.startswith("BatchMatMul"):
        operands, free = operands[:2], (-1, -2)
    elif node.kind == "ConcatD" and node.fit and operands[0]:
        free = [node.fit.attributes["concat_dim"] % -len(operands[0]) or -len(operands[0])]
    elif node.kind == "Attention":
        yield tuple([shape[0] for shape in operands[:3] if shape])
        return
    elif not node.has(Trait.ELEMENTWISE):
        return
    for axis in range(-max(map(len, operands), default=0), 0):
        if axis not in free:
            yield tuple([shape[axis] for shape in operands if len(shape) >= -axis])
