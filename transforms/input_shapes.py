"""Give a graph's inputs other shapes, as atc's --input_shape does."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ..dialects.analysis.dynamic_shapes import forget_gears
from ..dialects.analysis.interface import DEFAULT_VALUE
from ..dialects.analysis.lattice import contradicts, implies
from ..dialects.analysis.order import reachable, topological_order
from ..dialects.analysis.shapes import Shapes
from ..dialects.analysis.subgraph_ports import data_nodes
from ..dialects.definitions.facts import Facts
from ..dialects.definitions.packing import block_width
from ..dialects.definitions.traits import VARIABLES, Role
from ..dialects.dtypes import DType
from ..dialects.frameworks.onnx_model_info import ModelInfo
from ..dialects.ir import wiring
from ..dialects.ir.attributes import DenseAttr
from ..dialects.ir.graph import GraphOp, all_nodes_in, first_graph, graphs_in, inputs_of
from ..dialects.ir.layouts import is_plain
from ..dialects.ir.literals import quote
from ..dialects.ir.node import NodeOp, consumers, producer
from ..dialects.ir.ports import Port
from ..dialects.ir.types import UNKNOWN_DIM, TensorType, tensor
from ..dialects.origins import logical_type, with_logical_type
from ..dialects.support.suggestions import did_you_mean
from .rewriting import stale
from .shapes.infer_shapes import expect_no_failure, write_types

__all__ = ["set_input_shapes"]


def set_input_shapes(module: ModuleOp, shapes: Mapping[str, Sequence[int | str]]) -> None:
    """Give the named inputs of the first graph these dims, and infer all other shapes anew.

        x: {n}x4 -> Mine: {n}x8 -> Relu: ?x?    =>    x: 2x4 -> Mine: 2x8 -> Relu: 2x8

    A dim is a number, -1 or a name, and dims of one name are equal. If a node cannot take its new
    inputs, nothing is changed.
    """
    graph = first_graph(module)
    given = {node: shapes[name] for name, node in inputs_named(graph, shapes).items()}
    sizes = _sizes_of_names(given)
    types = {node: _new_type(node, dims, sizes) for node, dims in given.items()}
    nodes = all_nodes_in(graph)
    fits = {node: node.fit for node in nodes}
    before = {node: (node.ports, [value.type for value in node.outputs]) for node in nodes}
    try:
        replaced = [
            n for n, type in types.items() if not implies(Facts.of(type), n.outputs[0].type)
        ]
        reshaped = _forget_shapes(list(reachable(replaced, _affected_by)))
        for node in nodes if sizes else ():
            for value in node.outputs:
                wiring.set_type(value, _substituted(value.type, sizes))
        for node, type in types.items():
            _retype_input(node, before[node][1][0], type)
        found = Shapes(graph, fits.get)
        _expect_same_sizes(graph, reshaped, found)
        expect_no_failure(found)
    except DiagnosticException:
        for node, (ports, old_types) in before.items():
            node.ports_attr = ports
            for value, type in zip(node.outputs, old_types, strict=True):
                wiring.set_type(value, type)
        raise
    write_types(graph, found)
    forget_gears(module)
    if replaced and (info := ModelInfo.of(graph)).output_sizes:  # They were for the old inputs.
        graph.meta = info._replace(output_sizes={}).as_meta()
    for node, (_, old_types) in before.items() if graph.is_compiled else ():
        sources = [before[producer(value)][1][value.index] for value in node.inputs]
        if [*sources, *old_types] != [value.type for value in (*node.inputs, *node.outputs)]:
            stale.forget_device_kernel(node)


def inputs_named(graph: GraphOp, names: Iterable[str]) -> dict[str, NodeOp]:
    inputs = {node.node_name: node for node in inputs_of(graph) if node.outputs}

    def named(name: str) -> NodeOp:
        if node := inputs.get(name) or inputs.get(name.removesuffix(":0")):
            return node
        hint = did_you_mean(name, list(inputs))
        raise DiagnosticException(f"{graph.describe()} has no input {quote(name)}{hint}")

    return {name: named(name) for name in names}


def _new_type(
    node: NodeOp, dims: Sequence[int | str], sizes: Mapping[str, int | str]
) -> TensorType:
    """A dim that stays unknown keeps its name."""
    old = node.outputs[0].type
    if len(old.dim_names) == len(dims):
        pairs = zip(dims, old.dim_names, strict=True)
        dims = [
            sizes.get(name, name) if name and dim == UNKNOWN_DIM else dim for dim, name in pairs
        ]
    type, default = old.replace(dims), node.attributes.get(DEFAULT_VALUE)
    if isinstance(default, DenseAttr) and contradicts(Facts.of(default.type), type):
        raise DiagnosticException(f"{node.describe()}: its default is <{default.type.summary}>")
    return type


def _sizes_of_names(given: Mapping[NodeOp, Sequence[int | str]]) -> dict[str, int | str]:
    """What each name that the inputs had becomes, if it changes."""
    sizes: dict[str, int | str] = {}
    for node, dims in given.items():
        names = node.outputs[0].type.dim_names
        for name, dim in zip(names, dims, strict=True) if len(names) == len(dims) else ():
            if name and dim != UNKNOWN_DIM and sizes.setdefault(name, dim) != dim:
                raise DiagnosticException(
                    f"{node.describe()}: the dim {name} cannot be both {sizes[name]} and {dim}"
                )
    return {name: dim for name, dim in sizes.items() if dim != name}


def _substituted(type: TensorType, sizes: Mapping[str, int | str]) -> TensorType:
    """A formula that uses one of the names is left to inference."""

    def new(dim: int | str) -> int | str:
        if isinstance(dim, int):
            return dim
        is_used = any(word in sizes for word in re.findall(r"\w+", dim))
        return sizes.get(dim, UNKNOWN_DIM if is_used else dim)

    return type.replace(map(new, type.dims or ())) if type.dim_names else type


def _retype_input(node: NodeOp, old: TensorType, type: TensorType) -> None:
    """GE repeats the shape of an input on its unconnected input port."""
    for index, port in enumerate(node.input_ports):
        if not port.is_set and port.type is not None and port.type.shape == old.shape:
            own = port.type.replace(type.dims)
            port = _without_origin_shape(port.type, port)._replace(type=own)
            origin = logical_type(own, port)
            if origin is not None and origin is not own and is_plain(own.layout):
                port = with_logical_type(port, origin.replace(own.dims))
            node.set_input_port(index, port)
    node.set_output_port(0, _without_origin_shape(old, node.output_ports[0]))
    wiring.set_type(node.outputs[0], type)


def _affected_by(node: NodeOp) -> Iterator[NodeOp]:
    """The nodes whose shapes may follow from a node's, also by way of a resource."""
    for value in node.outputs:
        yield from (user for user, _ in consumers(value) if user.role not in VARIABLES)
    for graph in node.subgraphs:
        yield from data_nodes(graph)
    for operand, value in enumerate(node.inputs):
        is_handle = operand == 0 and node.role is Role.STACK and node.kind != "Stack"
        if is_handle or value.type.dtype is DType.RESOURCE:
            yield producer(value)


def _forget_shapes(nodes: Sequence[NodeOp]) -> dict[NodeOp, list[tuple[int, TensorType]]]:
    """Returns the operands that are seen in another shape, which stays, each with its old type."""
    reshaped: dict[NodeOp, list[tuple[int, TensorType]]] = {}
    affected = set(nodes)
    for node in nodes:
        for operand, value in enumerate(node.inputs):
            if producer(value) not in affected:
                continue
            index = node.ports.connected[operand]
            port = node.input_ports[index]
            if _is_reshaping(node, operand):
                reshaped.setdefault(node, []).append((operand, value.type))
                continue
            port = _without_origin_shape(node.input_type(operand), port)
            node.set_input_port(index, port._replace(type=port.type and _shapeless(port.type)))
    for node in nodes:
        for value, port in zip(node.outputs, node.output_ports, strict=True):
            if value.type.dtype is not DType.RESOURCE and node.kind != "Stack":
                node.set_output_port(value.index, _without_origin_shape(value.type, port))
                wiring.set_type(value, _shapeless(value.type))
    return reshaped


def _is_reshaping(node: NodeOp, operand: int) -> bool:
    """GE's compiler drops a Reshape, and leaves the ends of its edge with different shapes."""
    value, view = node.all_inputs[operand], node.input_type(operand)
    given = logical_type(value.type, producer(value).output_ports[value.index])
    seen = logical_type(view, node.input_ports[node.ports.connected[operand]])
    is_other = given and seen and not is_plain(view.layout) and given.shape != seen.shape
    return bool(is_other) or view.shape not in (None, value.type.shape)


def _shapeless(type: TensorType) -> TensorType:
    """Only an unusual C0 stays, since nothing else tells it."""
    shapeless = tensor(None, type.dtype, type.layout)
    if is_plain(type.layout) or block_width(type, type.dtype) == block_width(shapeless, type.dtype):
        return shapeless
    outer = [UNKNOWN_DIM] * (len(type.shape or ()) - 1)
    return type.replace([*outer, block_width(type, type.dtype)])


def _without_origin_shape(type: TensorType, port: Port) -> Port:
    origin, port = logical_type(type, port), stale.for_new_type(port)
    if origin is None or origin is type:
        return port
    return with_logical_type(port, tensor(None, origin.dtype, origin.layout))


def _expect_same_sizes(
    graph: GraphOp, reshaped: Mapping[NodeOp, Sequence[tuple[int, TensorType]]], found: Shapes
) -> None:
    """Of the views, as far as the first node that fails for another reason."""
    failed = found.failure and found.failure[0]
    for node in (n for each in graphs_in(graph) for n in topological_order(each.nodes())):
        for operand, old in reshaped.get(node, ()):
            new = found.facts(node.all_inputs[operand]).type
            if None in (old.size, new.size) or new.size != old.size:
                raise DiagnosticException(
                    f"{node.describe()}: it cannot see <{new.summary}> "
                    f"as <{node.input_type(operand).summary}>"
                )
        if node is failed:
            return
