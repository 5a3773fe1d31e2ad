"""The loop frame of each node. Enter leads into a frame, and Exit out of it."""

from collections.abc import Iterable
from typing import NamedTuple

from ..definitions.traits import Role
from ..ir.literals import as_text
from ..ir.node import NodeOp, producer

Frame = tuple[str, ...]
"""The names of the loops around a node, outermost first."""


class Frames(NamedTuple):
    running: Frame
    leaving: Frame
    """Where the node's results arrive."""


def frame_name(enter: NodeOp) -> str:
    return as_text(enter.attributes.get("frame_name")) or ""


def frames_of(ordered: Iterable[NodeOp]) -> dict[NodeOp, Frames]:
    """For nodes in topological order. Data inputs decide, since control edges may cross frames."""
    frames: dict[NodeOp, Frames] = {}
    for node in ordered:
        sources = map(producer, node.inputs or node.control_inputs)
        running = max((frames[n].leaving for n in sources if n in frames), key=len, default=())
        if node.role is Role.ENTER:
            frames[node] = Frames(running, (*running, frame_name(node)))
        else:
            frames[node] = Frames(running, running[:-1] if node.role is Role.EXIT else running)
    return frames
