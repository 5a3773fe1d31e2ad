"""Keep inputs dynamic within ranges or gears, by the rules of atc's options of the same names."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ..dialects.analysis.dynamic_shapes import (
    BATCH_SIZE,
    DIMS,
    IMAGE_AXES,
    IMAGE_SIZE,
    DimRange,
    Gear,
    set_gears,
    set_ranges,
    spelled,
    unknown_axes,
)
from ..dialects.analysis.interface import DEFAULT_VALUE
from ..dialects.ir.graph import first_graph, inputs_of
from ..dialects.ir.literals import quote
from ..dialects.ir.types import UNKNOWN_DIM
from .input_shapes import inputs_named, set_input_shapes

_Shapes = Mapping[str, Sequence[int | str | DimRange]]


def set_input_ranges(module: ModuleOp, shapes: _Shapes) -> None:
    """`set_input_shapes`, where a dim may be a range too. The graph must take both ends."""
    nodes = inputs_named(first_graph(module), shapes)
    if _has_ranges(shapes):
        for end, which in enumerate(("lower", "upper")):
            _expect_to_take(
                module, _without_ranges(shapes, end), f"at the {which} end of the ranges"
            )
    set_input_shapes(module, _without_ranges(shapes))
    for name, dims in shapes.items():
        if ranges := {axis: dim for axis, dim in enumerate(dims) if isinstance(dim, DimRange)}:
            set_ranges(nodes[name], ranges)


def set_input_gears(
    module: ModuleOp, shapes: _Shapes, option: str, sizes: Sequence[Sequence[int]]
) -> None:
    """`set_input_shapes`, where each of `sizes` fills the unknown dims. The graph must take all.

        x:-1,3;y:-1,-1 with dynamic_dims 1,1,8;2,2,16    =>    x:1,3;y:1,8 or x:2,3;y:2,16

    With the other options, each dynamic input takes the whole of a gear.
    """
    _expect_valid_gears(shapes, option, sizes)
    graph, dynamic = first_graph(module), _without_ranges(shapes)
    nodes = inputs_named(graph, shapes)
    for node in inputs_of(graph):
        is_open = node.outputs[0].type.size is None and DEFAULT_VALUE not in node.attributes
        if is_open and node not in nodes.values():
            raise DiagnosticException(f"--{option} needs the shape of {quote(node.node_name)} too")
    gears: list[Gear] = []
    for gear in sizes:
        numbers = iter([*gear] * len(shapes))
        filled = {
            name: tuple(dim if isinstance(dim, int) and dim >= 0 else next(numbers) for dim in dims)
            for name, dims in dynamic.items()
        }
        _expect_to_take(module, filled, f"in gear {','.join(map(str, gear))}")
        gears.append({nodes[n].node_name: filled[n] for n in shapes if unknown_axes(shapes[n])})
    set_input_shapes(module, dynamic)
    set_gears(module, option, gears)


def _has_ranges(shapes: _Shapes) -> bool:
    return any(isinstance(dim, DimRange) for dims in shapes.values() for dim in dims)


def _without_ranges(shapes: _Shapes, end: int | None = None) -> dict[str, list[int | str]]:
    def size(dim: DimRange) -> int:
        return UNKNOWN_DIM if end is None else dim[end]

    return {
        name: [size(dim) if isinstance(dim, DimRange) else dim for dim in dims]
        for name, dims in shapes.items()
    }


def _expect_to_take(
    module: ModuleOp, shapes: Mapping[str, Sequence[int | str]], where: str
) -> None:
    try:
        set_input_shapes(module.clone(), shapes)
    except DiagnosticException as error:
        raise DiagnosticException(f"{where} ({spelled(shapes)}): {error}") from None


def _expect_valid_gears(shapes: _Shapes, option: str, sizes: Sequence[Sequence[int]]) -> None:
    def expect(holds: object, problem: str) -> None:
        if not holds:
            raise DiagnosticException(f"--{option} {problem}")

    axes = {name: unknown for name, dims in shapes.items() if (unknown := unknown_axes(dims))}
    expect(not _has_ranges(shapes), "cannot go with a range; write -1 for each dim that it sets")
    expect(axes, "needs an --input-shape with -1 for each dim that it sets")
    for name, unknown in axes.items():
        where = f", unlike in {quote(spelled({name: shapes[name]}))}"
        if option == BATCH_SIZE:
            expect(unknown == (0,), f"lets only the first dim be -1{where}")
        elif option == IMAGE_SIZE:
            is_image = len(shapes[name]) == 4 and unknown in IMAGE_AXES
            expect(is_image, f"needs -1 for just the H and W of NCHW or NHWC{where}")
    expect(option == DIMS or len({*axes.values()}) == 1, "needs all images in one layout")
    count = sum(map(len, axes.values())) if option == DIMS else len(next(iter(axes.values())))
    for index, gear in enumerate(sizes):
        text = ",".join(map(str, gear))
        expect(len(gear) == count, f"needs {count} numbers in each gear, one for each -1: {text}")
        expect(gear not in sizes[:index], f"has the gear {text} twice")
    expect(len(sizes) > 1, "needs at least two gears")
