"""The back edges of loops, and those that each Exit waits for in earlier rounds."""

from collections.abc import Mapping

from ....dialects.analysis.frames import Frame, Frames
from ....dialects.analysis.order import is_back_edge, reachable, topological_order
from ....dialects.definitions.traits import Role
from ....dialects.ir.node import NodeOp, Tensor


def forward_inputs(merge: NodeOp) -> list[Tensor]:
    return [value for value in merge.inputs if not is_back_edge(value)]


def back_edges_of_exits(frames: Mapping[NodeOp, Frames]) -> dict[NodeOp, list[NodeOp]]:
    exits: dict[Frame, list[NodeOp]] = {}
    for node, (running, _) in frames.items():
        if running and node.role is Role.EXIT:
            exits.setdefault(running, []).append(node)
    found: dict[NodeOp, list[NodeOp]] = {}
    for frame, own in exits.items():
        found |= _in_loop(frame, own, frames)
    return found


def _in_loop(
    frame: Frame, exits: list[NodeOp], frames: Mapping[NodeOp, Frames]
) -> dict[NodeOp, list[NodeOp]]:
    """One walk of the body serves all exits. Each then follows only the back edges."""

    def inside(node: NodeOp) -> list[NodeOp]:
        return [n for n in node.predecessors() if frames[n].running[: len(frame)] == frame]

    body = reachable(exits, inside)
    back_edges = [node for node in body if node.role is Role.NEXT_ITERATION]
    bit_of = {node: 1 << index for index, node in enumerate(back_edges)}
    nearest = dict.fromkeys(body, 0)
    for node in topological_order(body, lambda n: [o for o in inside(n) if o not in bit_of]):
        for other in inside(node):
            nearest[node] |= bit_of.get(other) or nearest[other]

    def awaited(exit: NodeOp) -> list[NodeOp]:
        found, seen, pending = list[NodeOp](), 0, nearest[exit]
        while pending:
            found.append(node := back_edges[pending.bit_length() - 1])
            seen |= bit_of[node]
            pending = (pending | nearest[node]) & ~seen
        return [node for node in found if frames[node].running == frame]

    return {exit: awaited(exit) for exit in exits}
