"""Instrumentation that watches one pass: it finds all changes, and refuses the nodes they spoil.

This costs more than most passes do, so the built-in ones get it only in tests and under `--check`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, cast

from xdsl.ir import Attribute, Operation
from xdsl.utils.exceptions import PassFailedException

from ...dialects.analysis.lint import LintFinding, misfit_of
from ...dialects.definitions import Definition, Trait, definition_of
from ...dialects.definitions.expressions import constant_value
from ...dialects.definitions.node_fits import fit_of
from ...dialects.ir.graph import GraphOp, graphs_in
from ...dialects.ir.node import NodeOp, Tensor
from ...dialects.ir.ports import PortsAttr
from .snapshot import Parts, Snapshot


class Audit:
    """Make one before a pass of any kind, and `finish` it afterwards."""

    def __init__(self, module: Operation) -> None:
        self._module = module
        self._snapshots = {graph: Snapshot(graph) for graph in graphs_in(module)}

    def finish(self) -> dict[GraphOp, list[Operation]]:
        """The graphs that changed, with their new and changed ops. Raises if one is spoilt."""
        before = self._snapshots
        now: dict[GraphOp, list[Operation]] = {
            graph: [*before[graph].changed_ops()] if graph in before else [graph, *graph.nodes()]
            for graph in graphs_in(self._module)
        }
        _refuse_new_misfits((op for ops in now.values() for op in ops), before)
        erased: dict[GraphOp, list[Operation]] = {graph: [] for graph in before.keys() - now}
        return {graph: ops for graph, ops in now.items() if ops} | erased


class _NodeState(NamedTuple):
    """What decides whether a node fits."""

    ports: PortsAttr
    attributes: Mapping[str, Attribute]
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]

    @staticmethod
    def of(parts: Parts) -> "_NodeState":
        ports = cast(PortsAttr, parts.properties["node_ports"])
        inputs = cast("Sequence[Tensor]", tuple(parts.operands)[: len(ports.connected)])
        outputs = cast("Sequence[Tensor]", tuple(parts.results)[:-1])
        return _NodeState(ports, parts.attributes, inputs, outputs)

    def outline(self) -> object:
        """All but what the producers of its inputs tell."""
        ports, pairs = self.ports.data.inputs, zip(self.ports.connected, self.inputs, strict=True)
        return (
            frozenset(item for item in self.attributes.items() if item[0][:1] != "_"),
            tuple((index, ports[index].type or value.type) for index, value in pairs),
            tuple(value.type for value in self.outputs),
        )

    def has_constants_of(self, earlier: "_NodeState") -> bool:
        """An input may have become a constant, which only brings to light what was wrong."""
        return all(
            old is new or constant_value(old) in (None, constant_value(new))
            for old, new in zip(earlier.inputs, self.inputs, strict=True)
        )


class _Past:
    """The nodes as they were before the pass."""

    def __init__(self, snapshots: Mapping[GraphOp, Snapshot]) -> None:
        self._snapshots = snapshots
        self._by_type: dict[str, dict[object, _NodeState]] = {}
        self._known_to_fit: set[object] = set()
        """Outlines of the ops for which nothing else counts."""

    def is_newly_wrong(self, node: NodeOp, definition: Definition[Any]) -> bool:
        """Whether the node does not fit, and neither it nor its original was as wrong before."""
        now = _NodeState(node.ports, node.attributes, node.inputs, node.outputs)
        outline = now.outline()
        if (definition, outline) in self._known_to_fit:
            return False
        old = self._former(node)
        if old and old.outline() == outline and now.has_constants_of(old):
            return False
        if not node.misfit:
            if Trait.IGNORES_LAYOUT in definition.traits and not definition.takes_settings:
                self._known_to_fit.add((definition, outline))
            return False
        if old is None:
            originals = self._originals(node.op_type)
            if outline in originals:
                return False
            old = originals.get(node.node_name)
        before = old and fit_of(definition, *old, lambda: node.graph.is_compiled)
        return not isinstance(before, str)

    def _former(self, node: NodeOp) -> _NodeState | None:
        snapshot = self._snapshots.get(node.graph)
        is_old = snapshot is not None and node in snapshot.places
        return _NodeState.of(snapshot.former_parts(node)) if snapshot and is_old else None

    def _originals(self, op_type: str) -> dict[object, _NodeState]:
        """The former nodes of a type, by their outlines and by their names."""
        if op_type not in self._by_type:
            states = self._by_type[op_type] = {}
            for snapshot in self._snapshots.values():
                for op in snapshot.places:
                    if isinstance(op, NodeOp) and op.op_type == op_type:
                        state = _NodeState.of(snapshot.former_parts(op))
                        states[state.outline()] = states[op.node_name] = state
        return self._by_type[op_type]


def _refuse_new_misfits(
    touched: Iterable[Operation], snapshots: Mapping[GraphOp, Snapshot]
) -> None:
    past, spoilt = _Past(snapshots), list[NodeOp]()
    for op in touched:
        if isinstance(op, NodeOp) and op.parent is not None:
            definition = definition_of(op.op_type)
            if definition and not definition.role and past.is_newly_wrong(op, definition):
                spoilt.append(op)
    if spoilt:
        first = min(spoilt, key=lambda node: node.node_name)
        finding = LintFinding(first, misfit_of(first) or "")
        raise PassFailedException(f"the pass left a node that does not fit its op: {finding}")
