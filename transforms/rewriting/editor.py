"""The graph editor. Each edit takes constant time, however wide a node is.

It is built in layers, each on the one before: node_edits.py, control_edits.py and data_edits.py.
This file adds the edits that need all three.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from ...dialects.analysis.interface import output_name
from ...dialects.analysis.memory import mutable_values
from ...dialects.ir import wiring
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.node import NodeOp
from .control_edits import is_cheap_to_copy as is_cheap_to_copy
from .data_edits import DataEdits


def _expect_same_types(old: NodeOp, new: NodeOp) -> None:
    if [v.type.unnamed for v in old.outputs] != [v.type.unnamed for v in new.outputs]:
        raise ValueError(f"{old.describe()} is an output of its graph, and must keep its types")


class GraphEditor(DataEdits):
    """Edits one graph. Use it in a `with` block.

    Whatever the edits, outputs keep their names and types, and a graph that GE has not compiled
    gets no new view. An edit that cannot keep to this raises `ValueError`. Edits through xDSL's own
    API may stand between the editor's, and have none of these guarantees.

    A `listener`, such as a `PatternRewriter`, hears of each insertion, change, replacement and
    removal.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            if error_type is None:
                self.reshape_views()
                self._keep_ends()
        finally:
            self._open.close()

    def replace(self, old: NodeOp, new: NodeOp) -> None:
        """Put a new node in the place of one with as many outputs, and remove what that orphans.

        The new node may have the old one's name, and gets it if an output needs that.
        """
        if self.names_an_output(old):
            _expect_same_types(old, new)
            new.node_name = old.node_name
            for output, replacement in zip(old.outputs, new.outputs, strict=True):
                self._name_output(replacement, output_name(output))
        if self.is_end(old):
            self._ends.add(new)
        if new.node_name == old.node_name:
            self._names.taken.discard(old.node_name)
        self.insert(new, old)
        self._changes.replacing(old, new)
        self.take_over(old, new)
        sources = old.predecessors()
        if new.node_name != old.node_name:
            self._names.taken.discard(old.node_name)
        self._discard(old)
        self.erase_orphans(sources)

    def take_over(self, old: NodeOp, new: NodeOp) -> None:
        """Every user of one node, of its data or its token, uses another."""
        for output, replacement in zip(old.outputs, new.outputs, strict=True):
            self.replace_uses(output, replacement)
            if "_mutable" in vars(self) and self.is_mutable(output):
                self._mutable[id(replacement)] = replacement
        self.move_control_users(old, [new])

    def adopt(self, subgraph: GraphOp, nodes: Sequence[NodeOp], behind: NodeOp) -> None:
        """Move these nodes out of a subgraph, whose other ops are dropped."""
        self._note_given_views(subgraph.nodes())
        self._mutable.update(mutable_values(subgraph))
        for node in nodes:
            subgraph.block.detach_op(node)
        for op in wiring.ops_of(subgraph.block):
            self._changes.removing(op)
            op.drop_all_references()
        for node in reversed(nodes):
            self.insert(node, behind)
