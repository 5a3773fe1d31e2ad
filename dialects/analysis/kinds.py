"""Find nodes by their type. Most passes concern few types, and then need not visit each node."""

from collections.abc import Callable
from itertools import compress

from ..definitions import Role, Trait, definition_of
from ..ir.graph import GraphOp
from ..ir.node import NodeOp


class Kinds:
    """An analysis. Each answer is in the order of the text, and has nodes that do not fit too."""

    def __init__(self, graph: GraphOp) -> None:
        self._nodes = graph.nodes()
        self._kinds = [node.kind for node in self._nodes]
        self._distinct = set(self._kinds)

    def named(self, *kinds: str) -> list[NodeOp]:
        return self._where(kinds.__contains__)

    def with_role(self, *roles: Role) -> list[NodeOp]:
        return self._where(lambda kind: (it := definition_of(kind)) and it.role in roles)

    def with_trait(self, trait: Trait) -> list[NodeOp]:
        return self._where(lambda kind: (it := definition_of(kind)) and trait in it.traits)

    def _where(self, test: Callable[[str], object]) -> list[NodeOp]:
        wanted = set(filter(test, self._distinct))
        return [*compress(self._nodes, map(wanted.__contains__, self._kinds))] if wanted else []
