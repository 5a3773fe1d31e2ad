"""The ops that need no kernel of their own, since one of GE's passes puts another in their place.

Each pass is named in hicann/ge. Most are closed, so only their names and manuals are known.
"""

from collections.abc import Container
from typing import NamedTuple

from ..dtypes import DType


class Successor(NamedTuple):
    op_type: str
    """The op that must have a kernel for the type of the first result."""
    by_pass: str
    ranks: Container[int] | None = None
    """Of the first result, if the pass takes only some."""
    but_for: Container[DType | None] = ()


SUCCESSORS = {
    "StridedSliceV2": Successor("StridedSlice", "ConstToAttrStridedSliceV2Fusion"),
    "GlobalAveragePool": Successor("ReduceMean", "Globalavgpoolpass", ranks=(3, 4, 5)),
    "GEMM": Successor("MatMulV2", "GemmToMatmulFusionPass"),
    "Einsum": Successor("BatchMatMulV2", "EinsumPass"),
    "CommonLSTM": Successor("DynamicRNN", "CommonLSTMFusionPass"),
    "CommonGRU": Successor("DynamicGRUV2", "CommonGRUFusionPass"),
    "Permute": Successor("Transpose", "PermuteFusionPass"),
    "Concat": Successor("ConcatD", "ZConcatFusionPass"),
    "ConcatV2": Successor("ConcatD", "ZConcatExt2FusionPass"),
    "Cumprod": Successor("CumprodD", "ConstToAttrPass"),
    "TensorScatterUpdate": Successor(
        "ScatterNdUpdate", "TensorScatterUpdateFusionPass", but_for=(DType.BOOL, DType.INT32)
    ),
}
