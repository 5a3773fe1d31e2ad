"""The sizes that a graph's dynamic inputs may have, and how atc is told of them.

A *range* bounds one dim, and stands on its input's descriptors, as in GE. A *gear* is one of a few
sets of shapes, for each of which atc compiles the graph. GE's files have no place for those, so
they are an attribute of the module.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp
from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from ..ir.graph import GraphOp, first_graph, inputs_of
from ..ir.layouts import Shape
from ..ir.literals import as_text, to_attribute, to_python
from ..ir.node import NodeOp
from ..ir.ports import MetaAttr, Port, meta_parts
from .interface import DEFAULT_VALUE

GEARS, GEAR_OPTION = "ge.gears", "ge.gear_option"
"""On a module: each dynamic input's shape in each gear, and the option of atc that lists them."""
BATCH_SIZE, IMAGE_SIZE, DIMS = "dynamic_batch_size", "dynamic_image_size", "dynamic_dims"
IMAGE_AXES: Mapping[Shape, str] = {(2, 3): "NCHW", (1, 2): "NHWC"}
_SHAPE_RANGE = "shape_range"

Gear = Mapping[str, Shape]


class DimRange(NamedTuple):
    """Both ends belong to it."""

    low: int
    high: int

    def __str__(self) -> str:
        return f"{self.low}~{self.high}"


class Limits(NamedTuple):
    """Of one input."""

    ranges: Mapping[int, DimRange] = {}
    """By axis."""
    gears: Sequence[Shape] = ()


def limits_of(node: NodeOp) -> Limits:
    return Limits(ranges_of(node), _gears_by_input(node.graph).get(node.node_name, ()))


def unknown_axes(shape: Sequence[object]) -> tuple[int, ...]:
    return tuple(axis for axis, dim in enumerate(shape) if type(dim) is not int or dim < 0)


def _rows(attr: Attribute | None, length: int) -> Sequence[Shape]:
    """A list of lists of so many integers. Anything else gives none."""
    rows = to_python(attr)
    if type(rows) is not tuple:
        return ()
    for row in cast(Sequence[object], rows):
        if type(row) is not tuple or [*map(type, cast(Sequence[object], row))] != [int] * length:
            return ()
    return cast(Sequence[Shape], rows)


def ranges_of(node: NodeOp) -> dict[int, DimRange]:
    shape, port = node.outputs[0].type.shape or (), node.output_ports[0]
    pairs = _rows(meta_parts(port.meta).attrs.get(_SHAPE_RANGE), 2)
    axes = unknown_axes(shape) if len(pairs) == len(shape) else ()
    return {axis: DimRange(*pairs[axis]) for axis in axes if 0 <= pairs[axis][0] <= pairs[axis][1]}


def set_ranges(node: NodeOp, ranges: Mapping[int, DimRange]) -> None:
    """GE has a pair for every dim, and `[0, -1]` for one without bounds."""
    dims = enumerate(node.outputs[0].type.shape or ())
    pairs = to_attribute([[*ranges.get(axis, (max(dim, 0), dim))] for axis, dim in dims])

    def with_ranges(port: Port) -> Port:
        fields, attrs = meta_parts(port.meta)
        return port._replace(meta=MetaAttr.of(fields, {**attrs, _SHAPE_RANGE: pairs}))

    node.set_output_port(0, with_ranges(node.output_ports[0]))
    for index, port in enumerate(node.input_ports):
        node.set_input_port(index, with_ranges(port))


def _gears_by_input(graph: GraphOp) -> dict[str, Sequence[Shape]]:
    module = graph.parent_op()
    stored = module.attributes.get(GEARS) if isinstance(module, ModuleOp) else None
    if not isinstance(stored, DictionaryAttr):
        return {}
    found = {
        node.node_name: _rows(stored.data[node.node_name], len(node.outputs[0].type.shape or ()))
        for node in inputs_of(graph)
        if node.node_name in stored.data
    }
    if len({*map(len, found.values())}) > 1 or not all(found.values()):
        raise VerifyException(f"{GEARS} must give each of its inputs one shape for each gear")
    return found


def gears_of(module: ModuleOp) -> list[Gear]:
    """The shapes of the dynamic inputs in each gear. `set_input_shapes` takes one."""
    by_input = _gears_by_input(first_graph(module))
    gears = dict.fromkeys(zip(*by_input.values(), strict=True))
    return [dict(zip(by_input, shapes, strict=True)) for shapes in gears]


def set_gears(module: ModuleOp, option: str, gears: Sequence[Gear]) -> None:
    shapes = {name: to_attribute([gear[name] for gear in gears]) for name in gears[0]}
    module.attributes |= {GEARS: DictionaryAttr(shapes), GEAR_OPTION: to_attribute(option)}


def forget_gears(module: ModuleOp) -> None:
    module.attributes.pop(GEARS, None)
    module.attributes.pop(GEAR_OPTION, None)


def range_ends_of(module: ModuleOp) -> list[Gear]:
    """The shapes of the inputs that have ranges: all at their least, and all at their largest."""
    inputs = [node for node in inputs_of(first_graph(module)) if node.outputs]
    ranged = {node: ranges for node in inputs if (ranges := ranges_of(node))}

    def at_end(node: NodeOp, end: int) -> Shape:
        dims = enumerate(node.outputs[0].type.shape or ())
        return tuple(ranged[node][axis][end] if axis in ranged[node] else dim for axis, dim in dims)

    return [{node.node_name: at_end(node, end) for node in ranged} for end in (0, 1) if ranged]


def spelled(shapes: Mapping[str, Sequence[object]]) -> str:
    """As in `--input_shape`."""
    return ";".join(f"{name}:{','.join(map(str, dims))}" for name, dims in shapes.items())


def atc_shape_options(module: ModuleOp) -> list[str]:
    """What atc must be told of the inputs' shapes, unquoted. Nothing if all are static."""
    shapes: dict[str, list[int | DimRange]] = {}
    for node in inputs_of(first_graph(module)):
        shape = node.outputs[0].type.shape if node.outputs else None
        if shape and DEFAULT_VALUE not in node.attributes:
            ranges = ranges_of(node)
            shapes[node.node_name] = [ranges.get(axis, dim) for axis, dim in enumerate(shape)]
    axes = {name: unknown for name, dims in shapes.items() if (unknown := unknown_axes(dims))}
    options = [f"--input_shape={spelled(shapes)}"] if axes else []
    if not (gears := gears_of(module)):
        return options
    option = as_text(module.attributes.get(GEAR_OPTION)) or DIMS
    names = [name for name in axes if name in gears[0]][: None if option == DIMS else 1]
    sizes = [",".join(str(gear[name][i]) for name in names for i in axes[name]) for gear in gears]
    options.append(f"--{option}={(',' if option == BATCH_SIZE else ';').join(sizes)}")
    if option == IMAGE_SIZE:
        options += [f"--input_format={IMAGE_AXES[axes[name]]}" for name in names]
    return options
