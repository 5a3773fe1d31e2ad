"""The values that stand in for those which a run is not given."""

from __future__ import annotations

from functools import cached_property

from ...dialects.ir.graph import GraphOp, graphs_in
from ...dialects.ir.node import NodeOp
from ...dialects.ir.types import TensorType
from .arrays import Array, named_generator, random_array
from .indices import index_limits


class RandomInputs:
    def __init__(self, root: GraphOp, seed: int) -> None:
        self._root, self.seed = root, seed

    @cached_property
    def _index_limits(self) -> dict[NodeOp, int]:
        return index_limits(graphs_in(self._root))

    def value(self, node: NodeOp, name: str, type: TensorType) -> Array:
        """It depends on the name, so that a rewritten graph draws the same."""
        rng = named_generator(self.seed, name)
        return random_array(type, rng, index_limit=self._index_limits.get(node))
