"""Take a transformer's file at its word about shapes, as the chip's ops for it need."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from xdsl.dialects.builtin import ModuleOp

from ..dialects.analysis.order import topological_order
from ..dialects.analysis.shapes import Shapes
from ..dialects.definitions import Dim, Facts, Role, Trait
from ..dialects.definitions.dims import at_least, broadcast_parts
from ..dialects.frameworks.onnx_model_info import ModelInfo
from ..dialects.ir.graph import GraphOp, inputs_of, root_graphs
from ..dialects.ir.literals import to_attribute
from ..dialects.ir.node import NodeOp
from .input_shapes import set_input_shapes

__all__ = ["trust_declared_shapes"]


def trust_declared_shapes(module: ModuleOp) -> None:
    """ids: {batch}x{n}, positions: {batch_1}x{n_1}  =>  ids, positions: {batch}x{n}

    The chip's ops do not broadcast, so their operands must be known to agree. In a graph with
    attention, dims that the file names alike are tied if some node lines them up, or if they are
    the lengths of caches. A computed size of 0 is taken for a size, and not for "copy this dim".
    This is no pass, since it changes what users may feed.
    """
    graphs = root_graphs(module)
    if len(graphs) != 1 or not any(map(_weighs_values, graphs[0].nodes())):
        return
    while ties := _ties(graphs[0], _with_computed_sizes_meant(graphs[0])):
        types = {node.node_name: node.outputs[0].type for node in inputs_of(graphs[0])}
        named = {name: type.dims or () for name, type in types.items() if type.dim_names}
        tied = {n: [ties.get(str(d), d) for d in dims] for n, dims in named.items()}
        set_input_shapes(module, tied)


def _with_computed_sizes_meant(graph: GraphOp) -> Shapes:
    shapes, outdated = Shapes(graph), set[NodeOp]()
    for node in topological_order(graph.nodes()):
        if node in outdated:
            shapes.infer(node)
        if node.kind == "Reshape" and node.fit and not node.fit.attributes["allowzero"]:
            target, result = (shapes.facts(each) for each in (node.inputs[1], node.outputs[0]))
            sizes = [each for each in target.elements or () if each != -1]
            is_meant = 0 not in sizes and all(at_least(each, 0) for each in sizes)
            pairs = zip_longest(target.elements or (), result.shape or ())
            if is_meant and sizes and any(size not in (-1, dim) for size, dim in pairs):
                node.attributes["allowzero"] = to_attribute(1)
                shapes.infer(node)
                outdated.add(node)
        outdated.update(node.users() if node in outdated else ())
    return shapes


def _weighs_values(node: NodeOp) -> bool:
    """Whether it is an attention, or may be the Softmax of one that is spelled out."""
    return node.kind == "Attention" or (node.kind == "SoftmaxV2" and _leads_to_product(node, 4))


def _leads_to_product(node: NodeOp, steps: int) -> bool:
    return steps > 0 and any(
        user.kind.startswith(("BatchMatMul", "Einsum")) or _leads_to_product(user, steps - 1)
        for user in node.users()
    )


def _ties(graph: GraphOp, shapes: Shapes) -> dict[str, str]:
    in_file = ModelInfo.of(graph).input_dims
    names = [name for node in inputs_of(graph) for name in node.outputs[0].type.dim_names if name]
    declared = {name: in_file.get(name, name) for name in names}
    if len({*declared.values()}) == len(declared):
        return {}
    first = {name: name for name in declared}
    met = {dims for node in graph.nodes() for dims in _lined_up(node, shapes)}
    for dims in (*met, _cache_lengths(graph, shapes)):
        parts = {str(part) for dim in dims for part in broadcast_parts(dim)} & declared.keys()
        for one, other in pairwise(sorted(parts, key=declared.__getitem__)):
            if declared[one] == declared[other]:
                kept, lost = sorted([first[one], first[other]], key=names.index)
                first = {name: kept if own == lost else own for name, own in first.items()}
    return {name: kept for name, kept in first.items() if name != kept}


def _cache_lengths(graph: GraphOp, shapes: Shapes) -> Iterator[Dim]:
    """The dims along which the graph appends to its inputs."""
    for node in inputs_of(graph):
        for user in node.users():
            dims = shapes.facts(node.outputs[0]).shape or ()
            if user.kind == "ConcatD" and user.fit and len(dims) > 2:
                yield dims[user.fit.attributes["concat_dim"]]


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
        batched = [*operands[:3], *[shape for shape in operands[3:] if len(shape) == 4]]
        yield tuple([shape[0] for shape in batched if shape])
        return
    elif node.kind == "Einsum" and node.fit:
        terms = node.fit.attributes["equation"].replace(" ", "").split("->")[0].split(",")
        # Counted from the end, the letters behind an ellipsis are in their places too.
        named = [
            dict(zip(term.split(".")[-1][::-1], shape[::-1], strict=False))
            for term, shape in zip(terms, operands, strict=False)
        ]
        for label in {label for dims in named for label in dims}:
            yield tuple([dims[label] for dims in named if label in dims])
        return
    elif not node.has(Trait.ELEMENTWISE):
        return
    for axis in range(-max(map(len, operands), default=0), 0):
        if axis not in free:
            yield tuple([shape[axis] for shape in operands if len(shape) >= -axis])
