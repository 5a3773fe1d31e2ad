"""Costs need numbers, so the unknown dims of a model's inputs get some."""

from contextlib import suppress
from dataclasses import replace
from math import prod

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ....dialects.analysis.dynamic_shapes import Gear, gears_of, range_ends_of
from ....dialects.analysis.interface import file_dim_names
from ....dialects.ir.graph import first_graph, inputs_of
from ....dialects.ir.layouts import Shape
from ....interpreters.runtime.sizes import FreeDims, InputDims, Sizes, suggests_a_sum
from ....transforms.input_shapes import set_input_shapes

_LENGTH = 128


def fix_input_sizes(module: ModuleOp) -> dict[str, Shape] | None:
    """The shapes that were chosen, or None if the graph takes none of those tried.

    The largest gear counts, and the upper end of a range.
    """
    named = gears_of(module) or range_ends_of(module)[1:]
    largest: Gear = max(named, key=lambda gear: sum(map(prod, gear.values()))) if named else {}
    if largest:
        set_input_shapes(module, largest)
    rest = _fix_free_dims(module)
    return None if rest is None else {**largest, **rest}


def _fix_free_dims(module: ModuleOp) -> dict[str, Shape] | None:
    """A batch is 1 and other dims are `_LENGTH`, or else they are as the check would have them."""
    nodes = [node for node in inputs_of(first_graph(module)) if node.outputs]
    inputs = [InputDims(n.node_name, n.outputs[0].type, file_dim_names(n)) for n in nodes]
    free = [each for each in inputs if each.type.size is None]
    if not free or any(each.type.shape is None for each in free):
        return None if free else {}
    dims = FreeDims(inputs, {})
    # Inference need not notice that a decoder's mask is too short.
    has_sum = any(suggests_a_sum(hint) for each in free for hint in each.hints)

    def attempt(sizes: Sizes) -> dict[str, Shape] | None:
        shapes = {name: dims.shape(name, type, sizes) for name, type, *_ in free}
        with suppress(DiagnosticException):
            set_input_shapes(module, shapes)
            return shapes

    def usual_first(sizes: Sizes) -> dict[str, Shape] | None:
        if has_sum and sizes.total is None:
            return None
        usual = replace(sizes, of_groups=[_LENGTH], of_first_axis=1, has_images=False)
        return dims.try_once(usual, attempt) or attempt(sizes)

    found = dims.first_valid(usual_first)
    return found and found[1]
