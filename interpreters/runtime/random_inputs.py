"""The values that stand in for those which a run is not given."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

import numpy as np

from ...dialects.analysis.dynamic_shapes import limits_of
from ...dialects.analysis.interface import file_dim_names
from ...dialects.definitions import Role
from ...dialects.dtypes import INTEGERS, DType
from ...dialects.ir.graph import GraphOp, graphs_in, inputs_of
from ...dialects.ir.layouts import Shape
from ...dialects.ir.node import NodeOp
from ...dialects.ir.types import UNKNOWN_DIM, TensorType
from .arrays import (
    Array,
    elements_limited_to,
    expect_room_for,
    fits,
    max_elements,
    named_generator,
    numpy_dtype,
)
from .indices import index_limits
from .sizes import FreeDims, InputDims, Sizes
from .state import RunError

_Result = TypeVar("_Result")

_USUAL_DIM = 2
_SMALL_INTEGERS = 4
"""Indices stay below this, so that most stay in range if the graph adds to them."""
_MAX_FREE_ELEMENTS = 2**22
_MAX_SEARCH_ELEMENTS = 2**25


def likely_value(name: str, type: TensorType, shape: Shape, limit: int | None, seed: int) -> Array:
    """What a graph is likely to accept. With `limit`, these are whole numbers below it.

    It depends on the name, so that a rewritten graph draws the same.
    """
    with elements_limited_to(_MAX_FREE_ELEMENTS if type.size is None else max_elements()):
        expect_room_for(shape)
    rng, dtype = named_generator(seed, name), numpy_dtype(type.dtype)
    if dtype.kind == "O":
        return np.asarray(np.char.encode(rng.integers(0, 100, shape).astype(str)), object)
    if limit is not None:
        return np.asarray(rng.integers(0, limit, shape)).astype(dtype)
    if dtype.kind in "iu" and np.prod(shape) == 1:  # It may count the trips of a loop.
        return np.full(shape, (1, 0, 3, 2)[seed % 4], dtype)
    if dtype.kind in "iub":  # Most are masks, and single ones pick a branch.
        is_set = rng.random(shape) < 0.8 if np.prod(shape) > 1 or seed > 1 else not seed
        return np.broadcast_to(is_set, shape).astype(dtype)
    return np.asarray(rng.standard_normal(shape, np.float32)).astype(dtype)


class RandomInputs:
    """For inputs, stripped constants and unset variables. `shapes` are those of some inputs."""

    def __init__(self, root: GraphOp, seed: int, shapes: Mapping[str, Shape] | None = None) -> None:
        self._root, self.seed, self._shapes = root, seed, shapes or {}

    @cached_property
    def _index_limits(self) -> dict[NodeOp, int]:
        return index_limits(graphs_in(self._root))

    def value(self, node: NodeOp, name: str, type: TensorType) -> Array:
        """Without other knowledge, an unknown rank gives a vector."""
        dims = (UNKNOWN_DIM,) if type.shape is None else type.shape
        shape = tuple(_USUAL_DIM if dim == UNKNOWN_DIM else dim for dim in dims)
        if node.graph is self._root:
            shape = self._shapes.get(name, shape)
        limit = self._index_limits.get(node)
        may_be_mask = node.role is Role.INPUT and len(shape) > 1
        if limit is None and not may_be_mask and type.dtype in (*INTEGERS, DType.BOOL):
            limit = 2 if type.dtype is DType.BOOL else _SMALL_INTEGERS
        limit = limit and min(limit, _SMALL_INTEGERS)
        return likely_value(name, type.replace(shape), shape, limit, self.seed)


def at_fitting_sizes(
    graph: GraphOp, given: Mapping[str, Array], run: Callable[[Mapping[str, Shape]], _Result]
) -> _Result:
    """Call `run` with shapes for the inputs that are not given, until the graph takes them.

    In the first call unknown dims are 2, or as near as their ranges and gears allow. If all calls
    fail, its error is raised.
    """
    nodes = inputs_of(graph)
    inputs = [
        InputDims(n.node_name, n.outputs[0].type, file_dim_names(n), limits_of(n)) for n in nodes
    ]
    arrays = {name.removesuffix(":0"): array for name, array in given.items()}
    known = {n: arrays[n].shape for n, type, *_ in inputs if n in arrays and fits(arrays[n], type)}
    free = [each for each in inputs if each.name not in arrays and each.type.size is None]
    dims, usual = FreeDims(inputs, known), Sizes([_USUAL_DIM])
    try:
        return run({n: dims.shape(n, type, usual) for n, type, _, limits in free if any(limits)})
    except RunError as error:
        first_error = error

    def attempt(sizes: Sizes) -> list[_Result]:
        with suppress(RunError), elements_limited_to(_MAX_SEARCH_ELEMENTS):
            return [run({name: dims.shape(name, type, sizes) for name, type, *_ in free})]
        return []

    if not free or (found := dims.first_valid(attempt)) is None:
        raise first_error
    return found[1][0]
