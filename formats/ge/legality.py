"""What keeps atc from compiling a graph, and no writer can supply."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp

from ...dialects.analysis.lint import is_accepted_by_ge, misfit_of
from ...dialects.definitions import definition_of
from ...dialects.definitions.signatures import REQUIRED, port_of_each
from ...dialects.frameworks.onnx_conventions import OnnxKind
from ...dialects.frameworks.tf_conventions import NODE_DEF
from ...dialects.ir.attributes import Descriptor
from ...dialects.ir.graph import GraphOp, graphs_in, root_graphs
from ...dialects.ir.literals import quote
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import PARENT_INDEX, meta_parts
from ...dialects.ir.types import UNKNOWN_DIM, TensorType
from .completion import FED_TYPES, Description, completed
from .conventions import AS_READ, has_note
from .surroundings import Origins, lacks_origin, placed

_MAX_NAMED_NODES = 5


def illegalities_in(module: ModuleOp) -> list[str]:
    """One line for each cause, with its nodes and what to do."""
    by_cause: dict[tuple[GraphOp, str], list[NodeOp]] = {}
    for node, cause in illegal_nodes_in(module):
        graph = root_graphs(module)[0] if node is None else node.graph
        by_cause.setdefault((graph, cause), []).extend([] if node is None else [node])
    return [
        f"{graph.describe()}{f', {_named(nodes)}' if nodes else ''}: {cause}"
        for (graph, cause), nodes in by_cause.items()
    ]


def illegal_nodes_in(module: ModuleOp) -> Iterator[tuple[NodeOp | None, str]]:
    """Each cause with its node, or with None for the whole model. What came from GE has none."""
    roots = root_graphs(module)
    if not roots or _came_from_ge(roots[0]):
        return
    if not roots[0].has_outputs():
        yield None, "it names no outputs; choose them with --outputs, or end it in a ge.return"
    origins = Origins()
    for graph in graphs_in(module):
        in_place = placed(graph, nodes := graph.nodes())
        for node in nodes:
            for cause in dict.fromkeys(_causes(node, in_place.get(node), origins)):
                yield node, cause


def _came_from_ge(root: GraphOp) -> bool:
    """GE gives every model a header. TorchAir writes none, but its nodes are marked as read."""
    if root.model is not None or is_accepted_by_ge(root):
        return True
    return any(has_note(node, AS_READ) for node in root.nodes())


def _named(nodes: list[NodeOp]) -> str:
    names = ", ".join(quote(node.node_name) for node in nodes[:_MAX_NAMED_NODES])
    more = len(nodes) - _MAX_NAMED_NODES
    return f"node{'s' * (len(nodes) > 1)} {names}" + (f" and {more:,} more" if more > 0 else "")


def _causes(node: NodeOp, in_place: Description | None, origins: Origins) -> Iterator[str]:
    if node.op_type == "FrameworkOp" and not _has_node_def(node):
        if OnnxKind.parse(node.kind):
            yield f"{node.kind} was not read as GE's ops; replace it in the ONNX model"
        else:
            yield f"the FrameworkOp {node.kind} has no node_def; import it from TensorFlow"
    if misfit := misfit_of(node):
        yield f"{misfit}; make it fit its op"
    elif name := _unconnected_input(node):
        yield f"{node.op_type} needs {name} as an input; connect a constant"
    elif node.role and (name := _missing_attribute(in_place or Description.of(node))):
        yield f"{node.op_type} needs the attribute {name}; give it one"
    ports = node.input_ports
    for value, index in zip(node.inputs, node.ports.connected, strict=True):
        if (view := ports[index].type) is not None and _shapes_differ(view, value.type):
            yield "GE undoes a view that has another shape; put a Reshape in its place"
    for value, port in zip(node.outputs, node.output_ports, strict=True):
        if lacks_origin(Descriptor(value.type, port)) and origins.of(value) is None:
            yield (
                f"nothing tells the logical shape of its {value.type.layout} output; "
                "give the port an origin_shape and an origin_format"
            )
    is_argument = node.op_type in FED_TYPES and node.graph.owner is not None
    if is_argument and PARENT_INDEX not in (in_place or node).attributes:
        yield f"nothing tells which input of its parent it is; give it a {PARENT_INDEX}"


def _has_node_def(node: NodeOp) -> bool:
    """Readers put it in `#ge.meta`. Text written by hand may give it as an attribute."""
    return NODE_DEF in node.attributes or NODE_DEF in meta_parts(node.meta).attrs


def _unconnected_input(node: NodeOp) -> str | None:
    """One that stands as an attribute, as it may after GE's compiler."""
    if (definition := definition_of(node.op_type)) is None or not definition.takes_settings:
        return None
    ports = definition.signature.inputs
    connected = port_of_each(ports, len(node.input_ports))
    missing = (port for port in ports if port.kind == "required" and port not in connected)
    return next((port.name for port in missing), None)


def _missing_attribute(node: Description) -> str | None:
    definition = definition_of(node.op_type)
    declared = definition.signature.attributes.values() if definition else ()
    required = [attribute.name for attribute in declared if attribute.default is REQUIRED]
    return next((name for name in required if name not in completed(node).attributes), None)


def _shapes_differ(view: TensorType, given: TensorType) -> bool:
    if view.shape is None or given.shape is None:
        return False
    pairs = zip(view.shape, given.shape, strict=False)
    is_other = any(a != b and UNKNOWN_DIM not in (a, b) for a, b in pairs)
    return is_other or len(view.shape) != len(given.shape)
