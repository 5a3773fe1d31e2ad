"""Decides which node runs when: control edges, dead branches and loop frames.

A node runs once in each iteration of its frame, when all its inputs have arrived. A Switch makes
one output dead, and a node with a dead input is dead itself. A Merge runs on its first live input.
"""

from __future__ import annotations

import random
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from xdsl.ir import OpResult

from ...dialects.analysis.frames import frame_name, frames_of
from ...dialects.analysis.order import reachable, topological_order
from ...dialects.definitions.traits import Role
from ...dialects.ir.literals import quote, to_python
from ...dialects.ir.node import NodeOp, producer
from .state import RunError

NodeResult = tuple[NodeOp, int]
"""A node and the index of one of its results."""

RunNode = Callable[[NodeOp, tuple[Any, ...]], Sequence[Any]]
"""Gives a value for each result of a node, from one for each operand."""


def node_result(result: OpResult[Any]) -> NodeResult:
    return producer(result), result.index


class Dead(NamedTuple):
    depth: int
    """How many loops are around the Switch that did not pick this branch."""


NOT_TAKEN = object()
"""What a Switch gives on the output that it did not pick, and a Merge gets on its other inputs."""


class Plan:
    """The part of a graph that some nodes need, when the values of some results are given."""

    def __init__(self, targets: Iterable[NodeOp], fed: Collection[NodeResult] = ()) -> None:
        def sources(node: NodeOp) -> list[NodeOp]:
            return [producer(v) for v in node.all_inputs if node_result(v) not in fed]

        self.nodes = reachable(targets, sources)
        self.edges: dict[NodeResult, list[tuple[NodeOp, int]]] = {}
        if self.nodes:
            ordered = [node for node in next(iter(self.nodes)).graph.nodes() if node in self.nodes]
            self.nodes = dict.fromkeys(ordered)
        for node in self.nodes:
            for operand, value in enumerate(node.all_inputs):
                self.edges.setdefault(node_result(value), []).append((node, operand))
        if any(node.role in (Role.ENTER, Role.EXIT) for node in self.nodes):
            _refuse_edges_across_frames(self.nodes, fed)


def _refuse_edges_across_frames(nodes: Collection[NodeOp], fed: Collection[NodeResult]) -> None:
    frames = frames_of(topological_order(nodes))
    for node, _ in fed:
        if node in frames and frames[node].leaving:
            raise RunError(f"{node.describe()}: it cannot be given a value inside a loop")
    for node in nodes:
        for source in node.predecessors():
            if source in frames and frames[source].leaving != frames[node].running:
                is_pair = (source.kind, node.kind) == ("StackPush", "StackPop")
                raise RunError(
                    f"{node.describe()}: its edge from {quote(source.node_name)} crosses frames"
                    + ("; run --resource-pair-remove-control first, as GE does" if is_pair else "")
                )


@dataclass(eq=False)
class _Frame:
    """One run of a loop."""

    outer: _Iteration | None
    depth: int
    iterations: list[_Iteration] = field(default_factory=lambda: [])
    invariants: list[tuple[NodeOp, Sequence[Any]]] = field(default_factory=lambda: [])
    exited: set[NodeOp] = field(default_factory=lambda: set())


@dataclass(eq=False)
class _Iteration:
    frame: _Frame
    number: int
    arrived: dict[NodeOp, dict[int, Any]] = field(default_factory=lambda: {})
    merged: set[NodeOp] = field(default_factory=lambda: set())
    loops: dict[str, _Frame] = field(default_factory=lambda: {})


class Execution:
    """One run of a plan. With `rng`, any node that is ready may go next; else they take turns."""

    def __init__(self, plan: Plan, run_node: RunNode, rng: random.Random | None) -> None:
        self._plan, self._run_node, self._rng = plan, run_node, rng
        self._ready: deque[tuple[NodeOp, _Iteration, tuple[Any, ...]]] = deque()
        self._root = self._iteration(_Frame(None, 0), 0)
        self._fed: Mapping[NodeResult, Any] = {}
        self._results: dict[NodeResult, Any] = {}

    def run(
        self, wanted: Iterable[NodeResult], fed: Mapping[NodeResult, Any]
    ) -> dict[NodeResult, Any]:
        """The values of the wanted results outside all loops, or `None` where none came."""
        self._results = dict.fromkeys(wanted)
        for result, value in fed.items():
            self._deliver(result, value, self._root)
        self._fed, ready, rng = fed, self._ready, self._rng
        ready += [(node, self._root, ()) for node in self._plan.nodes if not node.all_inputs]
        while ready:
            if rng is not None:
                pick = rng.randrange(len(ready))
                ready[0], ready[pick] = ready[pick], ready[0]
            self._fire(*ready.popleft())
        return self._results

    def _iteration(self, frame: _Frame, number: int) -> _Iteration:
        if number == len(frame.iterations):
            frame.iterations.append(_Iteration(frame, number))
            for node, results in frame.invariants:
                self._send(node, results, frame.iterations[number])
        return frame.iterations[number]

    def _fire(self, node: NodeOp, iteration: _Iteration, inputs: tuple[Any, ...]) -> None:
        frame = iteration.frame
        dead = min(v for v in inputs if type(v) is Dead) if Dead in map(type, inputs) else None
        if dead is None or node.role is Role.TRIGGER:
            results = self._run_node(node, inputs)
            results = [Dead(frame.depth) if value is NOT_TAKEN else value for value in results]
        else:
            results = [dead] * len(node.results)
        if node.role is Role.ENTER:
            self._enter(node, results, iteration)
        elif node.role is Role.NEXT_ITERATION:
            if dead is None:
                self._send(node, results, self._iteration(frame, iteration.number + 1))
        elif node.role is not Role.EXIT or frame.outer is None:
            self._send(node, results, iteration)
        # An Exit is dead in each iteration but the last. Only a dead loop has dead results.
        elif (dead is None or dead.depth < frame.depth) and node not in frame.exited:
            frame.exited.add(node)
            self._send(node, results, frame.outer)

    def _enter(self, node: NodeOp, results: Sequence[Any], outer: _Iteration) -> None:
        name = frame_name(node)
        frame = outer.loops.setdefault(name, _Frame(outer, outer.frame.depth + 1))
        first = self._iteration(frame, 0)
        is_invariant = to_python(node.attributes.get("is_constant"))
        if is_invariant:
            frame.invariants.append((node, results))
        for iteration in frame.iterations if is_invariant else [first]:
            self._send(node, results, iteration)

    def _send(self, node: NodeOp, results: Sequence[Any], iteration: _Iteration) -> None:
        for index, value in enumerate(results):
            if (node, index) not in self._fed:
                self._deliver((node, index), value, iteration)

    def _deliver(self, result: NodeResult, value: Any, iteration: _Iteration) -> None:
        if iteration is self._root and result in self._results:
            self._results[result] = value
        for node, operand in self._plan.edges.get(result, ()):
            if node in iteration.merged:
                continue
            arrived = iteration.arrived.setdefault(node, {})
            arrived[operand] = value
            if node.role is Role.MERGE:
                self._try_merge(node, arrived, iteration)
            elif len(arrived) == len(node.all_inputs):
                del iteration.arrived[node]
                self._ready.append((node, iteration, tuple(map(arrived.get, range(len(arrived))))))

    def _try_merge(self, node: NodeOp, arrived: dict[int, Any], iteration: _Iteration) -> None:
        """A Merge waits for its control inputs, but does not mind if they are dead."""
        data_count, count = len(node.ports.connected), len(node.all_inputs)
        if len(arrived) <= count - data_count:
            return
        data = {operand: value for operand, value in arrived.items() if operand < data_count}
        if len(arrived) - len(data) < count - data_count:
            return
        picked = next((operand for operand in data if type(data[operand]) is not Dead), None)
        if picked is None:
            roles = [producer(value).role for value in node.inputs]
            if len(data) < sum(role is not Role.NEXT_ITERATION for role in roles):
                return
            inputs: tuple[Any, ...] = (max(data.values()),)
        else:
            inputs = tuple(data[picked] if i == picked else NOT_TAKEN for i in range(count))
        del iteration.arrived[node]
        iteration.merged.add(node)
        self._ready.append((node, iteration, inputs))
