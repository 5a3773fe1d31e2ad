"""The most memory that a graph's computed tensors take at one time, with GE's rounding."""

from collections import Counter
from itertools import accumulate
from typing import NamedTuple, cast

from ....dialects.analysis.interface import outputs_of
from ....dialects.definitions import Role, Trait
from ....dialects.definitions.traits import FORWARDERS, INPUTS
from ....dialects.ir.graph import GraphOp
from ....dialects.ir.literals import to_python
from ....dialects.ir.node import NodeOp, Tensor
from ....dialects.ir.ports import meta_parts
from .stages import Stages, is_weight


class _Block(NamedTuple):
    owner: NodeOp
    size: int
    first: int
    """The step that writes it."""


def block_size(byte_size: int) -> int:
    """GE rounds a tensor up to 32 bytes, adds 32, and aligns its block to 512."""
    return -(-(byte_size + 32) // 512) * 512 if byte_size else 0


def peak_of(graph: GraphOp, stages: Stages) -> Counter[NodeOp]:
    """The bytes that each node holds at the peak, if the nodes run in their order.

    A model's inputs and outputs have memory of their own, and tensors of unknown size count as 0.
    """
    nodes = stages.order[graph]
    blocks: list[_Block] = []
    last_use: list[int] = []
    block_of: dict[Tensor, int] = {}

    def allocate(owner: NodeOp, size: int, step: int) -> int:
        blocks.append(_Block(owner, size, step))
        last_use.append(step)
        return len(blocks) - 1

    for step, node in enumerate(nodes):
        for value in node.inputs:
            if value in block_of:
                last_use[block_of[value]] = step
        is_argument = node.role in INPUTS and graph.owner is not None
        if node in stages.folded or is_weight(node) or is_argument or node.role is Role.OUTPUT:
            continue
        for value in node.outputs:
            if (source := _shared_input(node, value)) is None:
                size = stages.shapes.facts(value).type.byte_size
                block_of[value] = allocate(node, block_size(size or 0), step)
            elif source in block_of:
                block_of[value] = block_of[source]
        allocate(node, _workspace(node, stages), step)

    kept = [value for node in nodes if node.role in INPUTS for value in node.outputs]
    for value in (*kept, *(output.value for output in outputs_of(graph))):
        if (index := block_of.get(value)) is not None:
            blocks[index], last_use[index] = blocks[index]._replace(first=0), len(nodes) - 1
    changes = [0] * (len(nodes) + 1)
    for block, last in zip(blocks, last_use, strict=True):
        changes[block.first] += block.size
        changes[last + 1] -= block.size
    live = [*accumulate(changes)]
    peak, held = live.index(max(live)), Counter[NodeOp]()
    for block, last in zip(blocks, last_use, strict=True):
        if block.first <= peak <= last:
            held[block.owner] += block.size
    return held


def _shared_input(node: NodeOp, output: Tensor) -> Tensor | None:
    """The input whose memory an output has."""
    if node.role in FORWARDERS or node.role is Role.SWITCH or node.has(Trait.ONLY_RESHAPES):
        return node.inputs[output.index if node.has(Trait.IDENTITY) else 0] if node.inputs else None
    written = [*node.written_operands()]
    return node.inputs[written[output.index]] if output.index < len(written) else None


def _workspace(node: NodeOp, stages: Stages) -> int:
    """What a node needs while it runs: as a compiled model records it, or for its subgraphs."""
    if node.subgraphs and isinstance(whole := to_python(node.attributes.get("memory_size")), int):
        return whole  # A subgraph that is compiled into one node.
    recorded = to_python(meta_parts(node.meta).fields.get("workspace_bytes"))
    own = sum(block_size(size) for size in cast(list[int], recorded or []) if size > 0)
    return own + max((peak_of(each, stages).total() for each in node.subgraphs), default=0)
