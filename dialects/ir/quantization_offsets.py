"""The one case in which a node's result depends on an attribute of another node.

GE's compiler takes the `offset` of an AscendQuant out of the bias of the product behind it. Its
public source does not say across which nodes it does so, or what the product then pads with. So
neither node computes what its definition says: both are kept as they are, and are never run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ..dtypes import DType
from .literals import to_python
from .wiring import uses_of

if TYPE_CHECKING:
    from .node import NodeOp

_PRODUCTS = frozenset({
    "AvgPool", "AvgPoolV2", "BatchMatMul", "BatchMatMulV2", "Conv2D", "Conv2DTranspose",
    "Conv2DTransposeD", "Conv3D", "Conv3DTranspose", "Conv3DTransposeD", "Deconvolution",
    "DepthwiseConv2D", "FullyConnection", "GEMM", "MatMul", "MatMulV2",
})  # fmt: skip


def shares_offset(node: NodeOp) -> bool:
    """Whether it is such an AscendQuant or product. A compiled graph's biases have the offset."""
    if node.op_type in _PRODUCTS:
        is_shared = any(map(_has_offset, _reached(node, _sources)))
    else:
        is_shared = _has_offset(node) and any(
            each.op_type in _PRODUCTS for each in _reached(node, _users)
        )
    return is_shared and not (node.parent is not None and node.graph.is_compiled)


def _has_offset(node: NodeOp) -> bool:
    return node.op_type == "AscendQuant" and bool(to_python(node.attributes.get("offset")))


def _sources(node: NodeOp) -> list[Any]:
    return [x.op for x in node.inputs if x.type.dtype is DType.INT8]


def _users(node: NodeOp) -> list[Any]:
    outputs = [y for y in node.outputs if y.type.dtype is DType.INT8]
    return [user for y in outputs for user, _ in uses_of(y, but="ge.return")]


def _reached(start: NodeOp, neighbors: Callable[[NodeOp], Iterable[NodeOp]]) -> Iterator[NodeOp]:
    seen, waiting = {start}, [start]
    while waiting:
        for node in neighbors(waiting.pop()):
            if node not in seen:
                seen.add(node)
                waiting.append(node)
                yield node
